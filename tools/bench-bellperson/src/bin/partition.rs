// SPDX-License-Identifier: MIT
//! The work of one Filecoin partition, from and to ordinary host memory, with every result checked.
//!
//! usage: partition LOG_SIZE BUDGET_MIB...
//! A real one has a LOG_SIZE of 27. A budget of 0 is the whole card. Prints a line for each budget:
//! that, the back end, and the seconds of the NTTs, the MSM of H, those of the witness, and G2's.

use std::error::Error;
use std::time::Instant;
use std::{env, thread};

use blstrs::{G1Affine, G2Affine, Scalar};
use ff::{Field, PrimeField};
use gpusched::{sys, Curve, Multiplier, Ntt, Point, Request, Runtime, RuntimeOptions, Stream};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Of each hundred values of the witness, this many are uniform. The others are 0 or 1.
const UNIFORM_PERCENT: u8 = 5;

fn sample(group: gpusched::Group, seed: u64, count: usize) -> sys::Sample {
    sys::Sample {
        curve: Curve::Bls12_381 as u32,
        group: group as u32,
        seed,
        count,
        ..Default::default()
    }
}

fn points<P: Point>(host: &Stream, seed: u64, count: usize) -> Vec<P> {
    let mut points = Vec::<P>::with_capacity(count);
    // SAFETY: blstrs's points are packed, and the call fills them all.
    unsafe {
        let sample = sample(P::GROUP, seed, count);
        assert_eq!(
            sys::gpusched_sample_points(host.as_raw(), &sample, points.as_mut_ptr().cast()),
            0
        );
        points.set_len(count);
    }
    points
}

fn scalars<S: Multiplier<Scalar>>(host: &Stream, seed: u64, count: usize) -> Vec<S> {
    let mut scalars = Vec::<S>::with_capacity(count);
    // SAFETY: the call fills them all with values under r.
    unsafe {
        let sample = sample(gpusched::Group::G1, seed, count);
        assert_eq!(
            sys::gpusched_sample_scalars(host.as_raw(), &sample, scalars.as_mut_ptr().cast()),
            0
        );
        scalars.set_len(count);
    }
    scalars
}

/// An MSM, and its result as the points' known logarithms give it.
struct Sum<'a, P> {
    points: Vec<P>,
    scalars: &'a [[u8; 32]],
    expected: P,
}

impl<'a, P: Point<Scalar = Scalar> + PartialEq> Sum<'a, P> {
    fn new(host: &Stream, seed: u64, scalars: &'a [[u8; 32]]) -> Self {
        let (sample, mut limbs) = (
            sample(P::GROUP, seed, scalars.len()),
            [0; gpusched::POINT_LIMBS],
        );
        // SAFETY: there is a scalar for each point, and any point fits the limbs.
        let error = unsafe {
            sys::gpusched_sample_sum(
                host.as_raw(),
                &sample,
                scalars.as_ptr().cast(),
                0,
                limbs.as_mut_ptr().cast(),
            )
        };
        assert_eq!(error, 0);
        Self {
            points: points(host, seed, scalars.len()),
            scalars,
            expected: P::from_limbs(&limbs),
        }
    }

    fn time(&self, stream: &mut Stream) -> Outcome<f64> {
        let start = Instant::now();
        let sum = stream.msm(&self.points, self.scalars)?;
        let seconds = start.elapsed().as_secs_f64();
        (sum == self.expected)
            .then_some(seconds)
            .ok_or("an MSM is wrong".into())
    }
}

fn share(count: usize) -> usize {
    count.div_ceil(thread::available_parallelism().map_or(1, usize::from))
}

/// Horner's rule, on every core.
fn evaluate(coefficients: &[Scalar], at: Scalar) -> Scalar {
    let each = share(coefficients.len());
    let horner = |at| move |sum: Scalar, next: &Scalar| sum * at + next;
    let parts: Vec<Scalar> = thread::scope(|scope| {
        let start =
            |part| scope.spawn(move || <[Scalar]>::iter(part).rfold(Scalar::ZERO, horner(at)));
        let jobs: Vec<_> = coefficients.chunks(each).map(start).collect();
        jobs.into_iter().map(|job| job.join().unwrap()).collect()
    });
    parts
        .iter()
        .rfold(Scalar::ZERO, horner(at.pow_vartime([each as u64])))
}

/// Seven transforms as bellperson asks for them. One output of each is checked by the definition.
fn time_transforms(stream: &mut Stream, values: &mut [Scalar]) -> Outcome<f64> {
    let mut root = Scalar::ROOT_OF_UNITY.pow_vartime([1 << (Scalar::S - values.len().ilog2())]);
    let mut seconds = 0.0;
    for turn in 1..=7 {
        let index = (values.len() / 8 * turn - turn) | 1;
        let expected = evaluate(values, root.pow_vartime([index as u64]));
        let start = Instant::now();
        stream.ntt(values, &Ntt::forward().root(root))?;
        seconds += start.elapsed().as_secs_f64();
        if values[index] != expected {
            return Err("an NTT is wrong".into());
        }
        if turn % 3 == 0 {
            root = root.invert().unwrap();
        }
    }
    Ok(seconds)
}

fn make_mostly_bits(witness: &mut [[u8; 32]]) {
    let each = share(witness.len());
    let thin = |value: &mut [u8; 32]| {
        if u16::from_le_bytes([value[1], value[2]]) % 100 >= UNIFORM_PERCENT.into() {
            value[0] &= 1;
            value[1..].fill(0);
        }
    };
    thread::scope(|scope| {
        for part in witness.chunks_mut(each) {
            scope.spawn(move || part.iter_mut().for_each(thin));
        }
    });
}

fn main() -> Outcome<()> {
    let numbers: Vec<u64> = env::args()
        .skip(1)
        .map(|word| word.parse())
        .collect::<Result<_, _>>()?;
    let [log_size @ 6..=28, ref budgets @ ..] = numbers[..] else {
        return Err("usage: partition LOG_SIZE BUDGET_MIB...".into());
    };
    let size = 1usize << log_size;
    // At 2^27, 130 million variables, of which 33 million are in B.
    let (variables, in_b) = (size / 32 * 31, size / 256 * 63);

    let host = Runtime::on_cpu()?;
    let host = host.stream(0)?;
    let mut values = scalars(&host, 1, size);
    let (quotient, mut witness) = (scalars(&host, 2, size - 1), scalars(&host, 3, variables));
    make_mostly_bits(&mut witness);
    let h = Sum::<G1Affine>::new(&host, 4, &quotient);
    let l_a_b = [(5, variables), (6, variables), (7, in_b)]
        .map(|(seed, count)| Sum::<G1Affine>::new(&host, seed, &witness[..count]));
    let b_g2 = Sum::<G2Affine>::new(&host, 8, &witness[..in_b]);

    for budget in budgets {
        let claim = Request::new()
            .name("partition")
            .memory(budget << 20)
            .acquire(None)?;
        let runtime = Runtime::open(claim, &RuntimeOptions::default())?;
        let stream = &mut runtime.stream(0)?;
        let transforms = time_transforms(stream, &mut values)?;
        let h = h.time(stream)?;
        let l_a_b = l_a_b
            .iter()
            .map(|sum| sum.time(stream))
            .sum::<Outcome<f64>>()?;
        let b_g2 = b_g2.time(stream)?;
        println!(
            "{budget} {:?} {transforms} {h} {l_a_b} {b_g2}",
            runtime.backend()
        );
    }
    Ok(())
}
