// SPDX-License-Identifier: MIT
// Public inputs and outputs, and a constraint long enough for a whole warp to share it.
pragma circom 2.0.0;

template Weighted(n) {
    signal input factor;
    signal input values[n];
    signal output product;
    signal output square;

    var sum = 0;
    for (var i = 0; i < n; i++) {
        sum += (i - 3) * values[i];
    }
    product <== sum * (factor + 1);
    square <== product * product;
}

component main { public [factor] } = Weighted(75);
