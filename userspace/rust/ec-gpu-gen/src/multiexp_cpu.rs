// SPDX-License-Identifier: MIT
//! Multi-scalar multiplication in any group, for `BELLMAN_NO_GPU` and after a failure.

use std::io;
use std::sync::Arc;

use ff::PrimeField;
use group::prime::PrimeCurveAffine;
use group::Group;
use rayon::prelude::*;

pub use crate::density::{DensityTracker, FullDensity, QueryDensity};
use crate::threadpool::{Waiter, Worker};
use crate::EcResult;

/// A canonical, little-endian scalar of the group `G`.
pub type Exponent<G> = <<G as PrimeCurveAffine>::Scalar as PrimeField>::Repr;

/// Where a query's bases are.
pub trait SourceBuilder<G: PrimeCurveAffine>: Clone + Send + Sync + 'static {
    /// The points, and how many of them come before the query's first.
    fn get(self) -> (Arc<Vec<G>>, usize);
}

impl<G: PrimeCurveAffine> SourceBuilder<G> for (Arc<Vec<G>>, usize) {
    fn get(self) -> Self {
        self
    }
}

pub(crate) fn bases_from<G>(bases: &[G], skip: usize, count: usize) -> io::Result<&[G]> {
    let wanted = bases.get(skip..).and_then(|rest| rest.get(..count));
    wanted.ok_or_else(|| {
        let cause = format!(
            "a sum needs {count} bases from index {skip}, but there are {}",
            bases.len()
        );
        io::Error::new(io::ErrorKind::UnexpectedEof, cause)
    })
}

/// Sums the exponents that `density` selects, each times the next base.
pub fn multiexp_cpu<Q, D, G, S>(
    _pool: &Worker,
    bases: S,
    density: D,
    exponents: Arc<Vec<Exponent<G>>>,
) -> Waiter<EcResult<G::Curve>>
where
    for<'a> &'a Q: QueryDensity,
    D: AsRef<Q> + Clone + Send + Sync + 'static,
    G: PrimeCurveAffine,
    S: SourceBuilder<G>,
{
    if density
        .as_ref()
        .get_query_size()
        .is_some_and(|size| size != exponents.len())
    {
        return Waiter::done(Err(crate::EcError::Simple(
            "the density and the exponents differ in length",
        )));
    }
    let exponents = density.as_ref().generate_exps::<G::Scalar>(exponents);
    let (bases, skip) = bases.get();
    let sum = bases_from(&bases, skip, exponents.len()).map(|bases| bucket_sum(bases, &exponents));
    Waiter::done(sum.map_err(Into::into))
}

fn digit(exponent: &[u8], first_bit: usize, width: usize) -> usize {
    let (first, mut word) = (first_bit / 8, [0; 4]);
    let length = word.len().min(exponent.len() - first);
    word[..length].copy_from_slice(&exponent[first..first + length]);
    (u32::from_le_bytes(word) as usize >> (first_bit % 8)) & ((1 << width) - 1)
}

/// Pippenger's method, with a job for each window.
fn bucket_sum<G: PrimeCurveAffine>(bases: &[G], exponents: &[Exponent<G>]) -> G::Curve {
    let zero = G::Curve::identity();
    // bellperson asks for an empty sum beside each one on the cards.
    if bases.is_empty() {
        return zero;
    }
    let width = (bases.len().ilog2() as usize * 2 / 3).clamp(2, 18);
    let window_sum = |window: usize| {
        let mut buckets = vec![zero; (1 << width) - 1];
        for (base, exponent) in bases.iter().zip(exponents) {
            if let Some(bucket) = digit(exponent.as_ref(), window * width, width).checked_sub(1) {
                buckets[bucket] += base;
            }
        }
        let (mut above, mut sum) = (zero, zero);
        for bucket in buckets.iter().rev() {
            above += bucket;
            sum += above;
        }
        sum
    };
    let windows = (G::Scalar::NUM_BITS as usize).div_ceil(width);
    let sums: Vec<G::Curve> = (0..windows).into_par_iter().map(window_sum).collect();
    let shift = |sum: G::Curve| (0..width).fold(sum, |sum, _| sum.double());
    sums.iter()
        .rev()
        .fold(zero, |total, sum| shift(total) + sum)
}
