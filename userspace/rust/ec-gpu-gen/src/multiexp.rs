// SPDX-License-Identifier: MIT
//! Multi-scalar multiplication under a claim.

use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::sync::{Arc, PoisonError, RwLock};

use blstrs::{G1Affine, G2Affine};
use gpusched::Point;
use group::prime::PrimeCurveAffine;
use group::Group;
use yastl::Scope;

use crate::multiexp_cpu::{bases_from, Exponent};
use crate::rust_gpu_tools::{Device, Program};
use crate::session::{on_each_device, AbortHook, Session, Stage};
use crate::threadpool::Worker;
use crate::{EcError, EcResult};

/// Fewer terms than this are not worth another card's launches.
const LEAST_SHARE: usize = 1 << 12;

/// Sums in blstrs's G1 or G2. It holds a claim while it lives.
pub struct MultiexpKernel<'a, G> {
    session: Session<'a>,
    group: PhantomData<G>,
}

fn cast<From: Any, To: Any>(values: &[From]) -> Option<&[To]> {
    // SAFETY: the types are one.
    (TypeId::of::<From>() == TypeId::of::<To>())
        .then(|| unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), values.len()) })
}

impl<'a, G: PrimeCurveAffine> MultiexpKernel<'a, G> {
    /// Waits for an urgent claim, as a priority proof does.
    pub fn create(_programs: Vec<Program>, _devices: &[&Device]) -> EcResult<Self> {
        Self::open(None)
    }

    /// Waits for a claim that yields. A call fails with [`EcError::Aborted`] if the hook says so
    /// at its start.
    pub fn create_with_abort(
        _programs: Vec<Program>,
        _devices: &[&Device],
        abort_hook: AbortHook<'a>,
    ) -> EcResult<Self> {
        Self::open(Some(abort_hook))
    }

    fn open(abort_hook: Option<AbortHook<'a>>) -> EcResult<Self> {
        let stage = match TypeId::of::<G>() {
            group if group == TypeId::of::<G1Affine>() => Stage::G1,
            group if group == TypeId::of::<G2Affine>() => Stage::G2,
            _ => {
                return Err(EcError::Simple(
                    "gpusched's stand-in sums only blstrs's points",
                ))
            }
        };
        Ok(Self {
            session: Session::open(stage, abort_hook)?,
            group: PhantomData,
        })
    }

    /// How many results [`parallel_multiexp`](Self::parallel_multiexp) needs room for.
    pub fn num_kernels(&self) -> usize {
        1
    }

    /// Puts the sum in the first result, or the failure in `error`, before it returns.
    pub fn parallel_multiexp<'s>(
        &'s mut self,
        _scope: &Scope<'s>,
        bases: &'s [G],
        exponents: &'s [Exponent<G>],
        results: &'s mut [G::Curve],
        error: Arc<RwLock<EcResult<()>>>,
    ) {
        match self.sum(bases, exponents) {
            Ok(sum) => results[0] = sum,
            Err(cause) => *error.write().unwrap_or_else(PoisonError::into_inner) = Err(cause),
        }
    }

    /// Sums each exponent times its base, after skipping `skip` bases.
    pub fn multiexp(
        &mut self,
        _pool: &Worker,
        bases: Arc<Vec<G>>,
        exponents: Arc<Vec<Exponent<G>>>,
        skip: usize,
    ) -> EcResult<G::Curve> {
        self.sum(bases_from(&bases, skip, exponents.len())?, &exponents)
    }

    fn sum(&mut self, bases: &[G], exponents: &[Exponent<G>]) -> EcResult<G::Curve> {
        let bases = bases_from(bases, 0, exponents.len())?;
        match cast::<G, G1Affine>(bases) {
            Some(_) => self.sum_as::<G1Affine>(bases, exponents),
            None => self.sum_as::<G2Affine>(bases, exponents),
        }
    }

    fn sum_as<P: Point + Any>(
        &mut self,
        bases: &[G],
        exponents: &[Exponent<G>],
    ) -> EcResult<G::Curve> {
        let (Some(points), Some(scalars)) = (cast::<_, P>(bases), cast::<_, [u8; 32]>(exponents))
        else {
            return Err(EcError::Simple(
                "this version of blstrs has unknown exponents",
            ));
        };
        let runtime = self.session.begin()?;
        let each = points
            .len()
            .div_ceil(runtime.devices() as usize)
            .max(LEAST_SHARE);
        let shares = points.chunks(each).zip(scalars.chunks(each));
        let sums = on_each_device(shares, |device, (points, scalars)| {
            runtime.stream(device)?.msm(points, scalars)
        });
        let sums = sums.into_iter().collect::<Result<Vec<P>, _>>()?;
        let sums = cast::<P, G>(&sums).into_iter().flatten();
        Ok(sums.fold(G::Curve::identity(), |total, sum| total + sum))
    }
}
