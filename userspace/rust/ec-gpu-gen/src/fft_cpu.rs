// SPDX-License-Identifier: MIT
//! Transforms over any field, for key generation and for `BELLMAN_NO_GPU`.

use ff::{Field, PrimeField};
use rayon::prelude::*;

use crate::threadpool::Worker;

/// Butterflies in a thread's job: enough to hide the cost of handing it out.
const JOB_SIZE: usize = 1 << 10;

/// Evaluates 2^`log_size` coefficients at the powers of `root`, in place.
pub fn serial_fft<F: PrimeField>(values: &mut [F], root: &F, log_size: u32) {
    assert_eq!(
        values.len(),
        1 << log_size,
        "a transform's size is not the count of its values"
    );
    transform(values, root);
}

/// The same as [`serial_fft`]. Both use as many threads as the size is worth.
pub fn parallel_fft<F: PrimeField>(
    values: &mut [F],
    _pool: &Worker,
    root: &F,
    log_size: u32,
    _log_threads: u32,
) {
    serial_fft(values, root, log_size);
}

pub(crate) fn transform<F: Field>(values: &mut [F], root: &F) {
    let count = values.len();
    if count < 2 {
        return;
    }
    let powers = std::iter::successors(Some(F::ONE), |power| Some(*power * root));
    split(values, &powers.take(count / 2).collect::<Vec<_>>(), 1);
    for index in 0..count {
        let reversed = index.reverse_bits() >> (usize::BITS - count.ilog2());
        if index < reversed {
            values.swap(index, reversed);
        }
    }
}

/// Decimation in frequency, whose output is in bit-reversed order.
fn split<F: Field>(values: &mut [F], powers: &[F], stride: usize) {
    let half = values.len() / 2;
    if half == 0 {
        return;
    }
    let (low, high) = values.split_at_mut(half);
    let butterflies = |(job, (low, high)): (usize, (&mut [F], &mut [F]))| {
        for index in 0..low.len() {
            let difference = low[index] - high[index];
            low[index] += high[index];
            high[index] = difference * powers[(job * JOB_SIZE + index) * stride];
        }
    };
    if half <= JOB_SIZE {
        butterflies((0, (low, high)));
        split(low, powers, 2 * stride);
        split(high, powers, 2 * stride);
    } else {
        low.par_chunks_mut(JOB_SIZE)
            .zip(high.par_chunks_mut(JOB_SIZE))
            .enumerate()
            .for_each(butterflies);
        rayon::join(
            || split(low, powers, 2 * stride),
            || split(high, powers, 2 * stride),
        );
    }
}
