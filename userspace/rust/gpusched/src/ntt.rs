// SPDX-License-Identifier: MIT
use std::ffi::c_void;
use std::ptr;

use crate::error::check;
use crate::{sys, Error, Field, Result, Stream};

/// Which transform to make.
///
/// Unless it says otherwise, the order is natural and the root is g^((r-1)/n), where g is 7 for
/// BLS12-381 and 5 for BN254. Those are the roots of blstrs and arkworks.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Ntt<F> {
    flags: u64,
    root: Option<F>,
    shift: Option<F>,
}

impl<F: Field> Ntt<F> {
    /// From coefficients to evaluations.
    pub fn forward() -> Self {
        Self {
            flags: 0,
            root: None,
            shift: None,
        }
    }

    /// From evaluations to coefficients: undoes the forward transform with the same settings.
    pub fn inverse() -> Self {
        Self::forward().flag(sys::NTT_INVERSE)
    }

    /// Uses this primitive n-th root of unity.
    pub fn root(self, root: F) -> Self {
        Self {
            root: Some(root),
            ..self
        }
    }

    /// Evaluates at `shift` times the powers of the root.
    pub fn coset(self, shift: F) -> Self {
        Self {
            shift: Some(shift),
            ..self
        }
        .flag(sys::NTT_COSET)
    }

    /// Leaves out the inverse's division by n.
    pub fn unscaled(self) -> Self {
        self.flag(sys::NTT_UNSCALED)
    }

    /// Takes the input in bit-reversed order.
    pub fn reversed_input(self) -> Self {
        self.flag(sys::NTT_REVERSED_INPUT)
    }

    /// Leaves the output in bit-reversed order.
    pub fn reversed_output(self) -> Self {
        self.flag(sys::NTT_REVERSED_OUTPUT)
    }

    fn flag(self, flag: u64) -> Self {
        Self {
            flags: self.flags | flag,
            ..self
        }
    }
}

fn address<F>(value: &Option<F>) -> *const c_void {
    value.as_ref().map_or(ptr::null(), ptr::from_ref).cast()
}

impl Stream<'_> {
    /// Transforms values in place. Their count is a power of two, up to 2^28.
    ///
    /// After `EIO` from the driver, they may be partly overwritten.
    pub fn ntt<F: Field>(&mut self, values: &mut [F], ntt: &Ntt<F>) -> Result<()> {
        let count = values.len();
        if !count.is_power_of_two() {
            return Err(Error::invalid(format!(
                "the NTT has {count} values, which is no power of two"
            )));
        }
        let args = sys::NttArgs {
            flags: ntt.flags,
            curve: F::CURVE as u32,
            log_size: count.ilog2(),
            values: values.as_mut_ptr().cast(),
            root: address(&ntt.root),
            shift: address(&ntt.shift),
            ..Default::default()
        };
        // SAFETY: the values have the layout that `Field` promises, and the call waits for them.
        check(unsafe { sys::gpusched_ntt(self.handle, &args) }).map(drop)
    }
}
