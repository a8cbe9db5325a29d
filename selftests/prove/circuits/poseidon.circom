// SPDX-License-Identifier: MIT
pragma circom 2.0.0;

include "circomlib/circuits/poseidon.circom";

component main = Poseidon(2);
