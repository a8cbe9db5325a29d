// SPDX-License-Identifier: MIT
// No public signal at all.
pragma circom 2.0.0;

template Hidden() {
    signal input a;
    signal input b;

    a * b === 33;
}

component main = Hidden();
