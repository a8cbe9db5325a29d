// SPDX-License-Identifier: MIT
//! Transforms under a claim.

use std::any::TypeId;
use std::marker::PhantomData;

use blstrs::Scalar;
use ff::Field;
use gpusched::{Ntt, Runtime};
use log::{debug, warn};

use crate::rust_gpu_tools::Program;
use crate::session::{on_each_device, AbortHook, Session, Stage};
use crate::{fft_cpu, EcError, EcResult};

/// Values between those that are saved to notice a broken download. Its pieces are far longer.
const SAMPLE_STEP: usize = 1024;

/// Transforms over blstrs's scalar field. It holds a claim while it lives.
pub struct FftKernel<'a, F> {
    session: Session<'a>,
    field: PhantomData<F>,
}

impl<'a, F: Field> FftKernel<'a, F> {
    /// Waits for an urgent claim, as a priority proof does.
    pub fn create(_programs: Vec<Program>) -> EcResult<Self> {
        Self::open(None)
    }

    /// Waits for a claim that yields. A call fails with [`EcError::Aborted`] if the hook says so
    /// at its start.
    pub fn create_with_abort(_programs: Vec<Program>, abort_hook: AbortHook<'a>) -> EcResult<Self> {
        Self::open(Some(abort_hook))
    }

    fn open(abort_hook: Option<AbortHook<'a>>) -> EcResult<Self> {
        if TypeId::of::<F>() != TypeId::of::<Scalar>() {
            return Err(EcError::Simple(
                "gpusched's stand-in transforms only blstrs's scalars",
            ));
        }
        Ok(Self {
            session: Session::open(Stage::Fft, abort_hook)?,
            field: PhantomData,
        })
    }

    /// Evaluates 2^`log_size` coefficients at the powers of `root`, in place.
    pub fn radix_fft(&mut self, values: &mut [F], root: &F, log_size: u32) -> EcResult<()> {
        self.radix_fft_many(&mut [values], &[*root], &[log_size])
    }

    /// Makes several transforms, spread over the cards. After an error, no input has changed.
    ///
    /// # Panics
    /// If the driver fails halfway through overwriting an input. bellperson would answer an error
    /// by transforming the remains on the CPU, and return a false proof.
    pub fn radix_fft_many(
        &mut self,
        inputs: &mut [&mut [F]],
        roots: &[F],
        log_sizes: &[u32],
    ) -> EcResult<()> {
        let count = inputs.len();
        if roots.len() != count || log_sizes.len() != count {
            return Err(EcError::Simple(
                "each transform needs one root and one size",
            ));
        }
        for ((values, root), log_size) in inputs.iter().zip(roots).zip(log_sizes) {
            check_transform(values.len(), root, *log_size)?;
        }
        let runtime = self.session.begin()?;
        let each = count.div_ceil(runtime.devices() as usize).max(1);
        on_each_device(
            inputs.chunks_mut(each).zip(roots.chunks(each)),
            |device, (inputs, roots)| {
                for (values, root) in inputs.iter_mut().zip(roots) {
                    // SAFETY: the kernel exists only if F is Scalar.
                    let (values, root) = unsafe {
                        (
                            &mut *(std::ptr::from_mut::<[F]>(values) as *mut [Scalar]),
                            std::mem::transmute_copy(root),
                        )
                    };
                    transform(runtime, device, values, root);
                    debug!(
                        "made a transform of a batch of {count}, with {} yields so far",
                        runtime.yields()
                    );
                }
            },
        );
        Ok(())
    }
}

fn check_transform<F: Field>(count: usize, root: &F, log_size: u32) -> EcResult<()> {
    if 1usize.checked_shl(log_size) != Some(count) {
        return Err(EcError::Simple(
            "a transform's size is not the count of its values",
        ));
    }
    let is_primitive = match count {
        1 => *root == F::ONE,
        _ => root.pow_vartime([count as u64 / 2]) == -F::ONE,
    };
    is_primitive
        .then_some(())
        .ok_or(EcError::Simple("a transform's root is not of its order"))
}

/// It can't return an error, since the batch's other inputs may have changed already.
fn transform(runtime: &Runtime, device: u32, values: &mut [Scalar], root: Scalar) {
    let sample = |values: &[Scalar]| -> Vec<Scalar> {
        values.iter().step_by(SAMPLE_STEP).copied().collect()
    };
    let before = sample(values);
    let ntt = Ntt::forward().root(root);
    if let Err(error) = runtime
        .stream(device)
        .and_then(|mut stream| stream.ntt(values, &ntt))
    {
        assert!(
            sample(values) == before,
            "a transform's input was lost: {error}"
        );
        warn!("computing a transform on the CPU: {error}");
        fft_cpu::transform(values, &root);
    }
}
