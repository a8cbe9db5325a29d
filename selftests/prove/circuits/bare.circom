// SPDX-License-Identifier: MIT
// No private signal at all, so that the key has an empty section.
pragma circom 2.0.0;

template Bare() {
    signal input a;
    signal output square;

    square <== a * a;
}

component main { public [a] } = Bare();
