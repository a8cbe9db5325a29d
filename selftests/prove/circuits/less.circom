// SPDX-License-Identifier: MIT
// A witness that is nearly all bits.
pragma circom 2.0.0;

include "circomlib/circuits/comparators.circom";

component main = LessThan(24);
