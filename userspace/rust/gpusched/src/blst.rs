// SPDX-License-Identifier: MIT
//! blstrs's types are transparent wrappers of blst's C structs.

use crate::{Curve, Field, Group, Point, POINT_LIMBS};

unsafe impl Field for blstrs::Scalar {
    const CURVE: Curve = Curve::Bls12_381;
}

macro_rules! point {
    ($type:ty, $group:ident) => {
        unsafe impl Point for $type {
            type Scalar = blstrs::Scalar;
            const GROUP: Group = Group::$group;

            fn from_limbs(limbs: &[u64; POINT_LIMBS]) -> Self {
                // SAFETY: the point is nothing but limbs, and no longer than these.
                unsafe { std::mem::transmute_copy(limbs) }
            }
        }
    };
}

point!(blstrs::G1Affine, G1);
point!(blstrs::G2Affine, G2);
