// SPDX-License-Identifier: MIT
//! Seeded inputs. A shorter run of a seed is the start of a longer one.

use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ec::{AffineRepr, CurveGroup};
use ark_ff::{batch_inversion, BigInt, Field};

use crate::groups::{Curve, Fr, Group, Point, Scalar};
use crate::parallel::{self, CHUNK};

/// SplitMix64.
struct Random(u64);

impl Random {
    fn new(seed: u32, stream: usize) -> Self {
        Random(Random(u64::from(seed) << 32 | stream as u64).word())
    }

    fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn scalar<C: Curve>(&mut self) -> Scalar {
        let spare_bits = C::MODULUS.0[3].leading_zeros();
        loop {
            let mut scalar = BigInt([(); 4].map(|()| self.word()));
            scalar.0[3] >>= spare_bits;
            if scalar < C::MODULUS {
                return scalar;
            }
        }
    }
}

fn random_items<T: Send>(
    seed: u32,
    count: usize,
    item: impl Fn(&mut Random) -> T + Sync,
) -> Vec<T> {
    parallel::build(count, |number, length| {
        let mut random = Random::new(seed, number);
        (0..length).map(|_| item(&mut random)).collect()
    })
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spread {
    Uniform,
    /// 45% zeros, 45% ones, and the rest uniform.
    Witness,
    Equal,
}

pub fn scalars<C: Curve>(spread: Spread, count: usize) -> Vec<Scalar> {
    let only = Random::new(1, 0).scalar::<C>();

    random_items(2, count, |random| match (spread, random.word() % 100) {
        (Spread::Equal, _) => only,
        (Spread::Witness, 0..45) => Scalar::zero(),
        (Spread::Witness, 45..90) => Scalar::one(),
        _ => random.scalar::<C>(),
    })
}

pub fn values<C: Curve>(count: usize) -> Vec<Fr<C>> {
    random_items(3, count, |random| Fr::new_unchecked(random.scalar::<C>()))
}

/// Points of the prime-order group whose logarithms are known.
///
/// Each is the sum of a random point for its row and one for its column, so it costs one affine
/// addition. In an arithmetic progression, by contrast, sums in a bucket would often be equal.
pub struct Points<G: Group> {
    pub packed: Vec<Point<G>>,
    row_logs: Vec<u64>,
    column_logs: Vec<u64>,
}

fn multiples<G: Group>(logs: &[u64]) -> Vec<Affine<G>> {
    let mut result = vec![Affine::identity(); logs.len()];

    parallel::map(result.chunks_mut(64).zip(logs.chunks(64)), |(out, logs)| {
        let points = logs.iter().map(|&log| G::GENERATOR.mul_bigint([log]));
        out.copy_from_slice(&Projective::normalize_batch(&points.collect::<Vec<_>>()));
    });
    result
}

fn add_to_each<G: Group>(row: Affine<G>, columns: &[Affine<G>]) -> Vec<Point<G>> {
    let mut inverses: Vec<_> = columns.iter().map(|column| column.x - row.x).collect();

    batch_inversion(&mut inverses);
    let sums = columns.iter().zip(inverses).map(|(column, inverse)| {
        let slope = (column.y - row.y) * inverse;
        let x = slope.square() - row.x - column.x;
        [x, slope * (row.x - x) - row.y]
    });
    sums.collect()
}

impl<G: Group> Points<G> {
    pub fn new(count: usize) -> Self {
        // Rows are odd and columns even, so that no sum is a doubling; nor does one overflow.
        let row_logs = random_items(4, count.div_ceil(CHUNK), |random| random.word() >> 1 | 1);
        let column_logs = random_items(5, count.min(CHUNK), |random| random.word() >> 2 << 1);
        let (rows, columns) = (multiples::<G>(&row_logs), multiples::<G>(&column_logs));
        let packed = parallel::build(count, |row, length| {
            add_to_each(rows[row], &columns[..length])
        });

        Points {
            packed,
            row_logs,
            column_logs,
        }
    }

    /// The MSM of the first points, from their logarithms and one multiplication of a point.
    pub fn sum(&self, scalars: &[Scalar]) -> Affine<G> {
        let columns: Vec<Fr<G::Curve>> = self.column_logs.iter().map(|&log| log.into()).collect();
        let rows = scalars.chunks(CHUNK).zip(&self.row_logs);
        let parts = parallel::map(rows, |(scalars, &row)| {
            let row = Fr::<G::Curve>::from(row);
            let terms = scalars.iter().zip(&columns);
            terms
                .map(|(&scalar, column)| Fr::new_unchecked(scalar) * (row + column))
                .sum::<Fr<G::Curve>>()
        });
        // The scalars were read as if in Montgomery form, so the sum's limbs are plain too.
        let log = parts.into_iter().sum::<Fr<G::Curve>>().0;

        G::GENERATOR.mul_bigint(log).into_affine()
    }
}
