// SPDX-License-Identifier: MIT
//! MSM and NTT on blstrs's and arkworks's slices, against those libraries.

use std::fmt::Debug;
use std::io::ErrorKind;

use ark_ec::{AffineRepr, CurveGroup, VariableBaseMSM};
use ark_ff::{FftField, UniformRand};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use blstrs::{G1Affine, G1Projective, G2Affine, G2Projective, Scalar};
use ff::{Field, PrimeField};
use gpusched::{Multiplier, Ntt, Point, Request, Runtime, RuntimeOptions};
use group::prime::PrimeCurveAffine;
use group::Group;
use rand::rngs::StdRng;
use rand::SeedableRng;

crate::tests![
    msm_agrees_with_blstrs_in_g1,
    msm_agrees_with_blstrs_in_g2,
    msm_agrees_with_arkworks::<ark_bls12_381::G1Affine>,
    msm_agrees_with_arkworks::<ark_bls12_381::G2Affine>,
    msm_agrees_with_arkworks::<ark_bn254::G1Affine>,
    msm_agrees_with_arkworks::<ark_bn254::G2Affine>,
    ntt_agrees_with_arkworks::<ark_bls12_381::Fr>,
    ntt_agrees_with_arkworks::<ark_bn254::Fr>,
    ntt_evaluates_blstrs_polynomials,
    scalars_need_no_alignment,
    misuse_is_refused,
];

fn runtime() -> Runtime {
    let options = RuntimeOptions {
        devices: 2,
        ..Default::default()
    };
    Runtime::open(Request::new().acquire(None).unwrap(), &options).unwrap()
}

pub fn scalars(count: usize) -> Vec<Scalar> {
    let mut random = StdRng::seed_from_u64(count as u64);
    (0..count).map(|_| Scalar::random(&mut random)).collect()
}

/// Distinct points, but for infinity in second place.
pub fn points<G: Group>(count: usize) -> Vec<G> {
    let walk = std::iter::successors(Some(G::generator()), |point| Some(point.double()));
    let mut points: Vec<G> = walk.take(count).collect();
    points[1] = G::identity();
    points
}

pub fn evaluate(coefficients: &[Scalar], at: Scalar) -> Scalar {
    coefficients
        .iter()
        .rfold(Scalar::ZERO, |sum, next| sum * at + next)
}

pub fn root_of_unity(log_size: u32) -> Scalar {
    Scalar::ROOT_OF_UNITY.pow_vartime([1 << (Scalar::S - log_size)])
}

/// The second point is infinity.
fn check_msm<P: Point + Debug + PartialEq, S: Multiplier<P::Scalar>>(
    points: &[P],
    scalars: &[P::Scalar],
    canonical: &[S],
    expected: P,
) {
    let runtime = runtime();
    let mut stream = runtime.stream(1).unwrap();
    assert_eq!(stream.msm(points, scalars).unwrap(), expected);
    assert_eq!(stream.msm(points, canonical).unwrap(), expected);
    assert_eq!(stream.msm(&points[..0], &scalars[..0]).unwrap(), points[1]);
    assert_eq!(
        stream.msm(&points[1..2], &scalars[1..2]).unwrap(),
        points[1]
    );

    let mut bases = stream.upload(&[&points[..3], points].concat()).unwrap();
    assert_eq!(stream.msm_resident(&bases, 3, scalars).unwrap(), expected);
    stream.precompute(&mut bases, 0).unwrap();
    let mut second_stream = runtime.stream(1).unwrap();
    assert_ne!(second_stream.as_raw(), stream.as_raw());
    assert_eq!(
        second_stream.msm_resident(&bases, 3, canonical).unwrap(),
        expected
    );
}

fn check_blstrs<P: Point<Scalar = Scalar> + PrimeCurveAffine + From<P::Curve>>(
    multi_exp: fn(&[P::Curve], &[Scalar]) -> P::Curve,
) {
    let (points, scalars) = (points(300), scalars(300));
    let canonical: Vec<_> = scalars.iter().map(Scalar::to_repr).collect();
    let affine: Vec<P> = points.iter().map(|&point| P::from(point)).collect();
    // blst's batch conversion to affine can't take infinity.
    let expected = multi_exp(&points[..1], &scalars[..1]) + multi_exp(&points[2..], &scalars[2..]);
    check_msm(&affine, &scalars, &canonical, expected.into());
}

fn msm_agrees_with_blstrs_in_g1() {
    check_blstrs::<G1Affine>(G1Projective::multi_exp);
}

fn msm_agrees_with_blstrs_in_g2() {
    check_blstrs::<G2Affine>(G2Projective::multi_exp);
}

/// Few terms, since arkworks is not optimised here. selftests/reference has the large sizes.
fn msm_agrees_with_arkworks<P>()
where
    P: AffineRepr + Point<Scalar = <P as AffineRepr>::ScalarField>,
    P::ScalarField: gpusched::Field + ark_ff::PrimeField<BigInt = ark_ff::BigInt<4>>,
{
    let (mut random, one) = (StdRng::seed_from_u64(1), P::generator());
    let two = (one + one).into_affine();
    let points = [one, P::zero(), two, (one + two).into_affine(), two];
    let scalars = points.map(|_| P::ScalarField::rand(&mut random));
    let canonical = scalars.map(ark_ff::PrimeField::into_bigint);
    let expected = P::Group::msm_bigint(&points, &canonical);
    check_msm(&points, &scalars, &canonical, expected.into_affine());
}

fn ntt_agrees_with_arkworks<F: FftField + gpusched::Field>() {
    let (runtime, mut random) = (runtime(), StdRng::seed_from_u64(2));
    let mut stream = runtime.stream(0).unwrap();
    for size in [1, 2, 512] {
        let input: Vec<F> = (0..size).map(|_| F::rand(&mut random)).collect();
        let (domain, shift) = (Radix2EvaluationDomain::<F>::new(size).unwrap(), input[0]);
        let coset = domain.get_coset(shift).unwrap();
        for (ntt, expected) in [
            (Ntt::forward(), domain.fft(&input)),
            (Ntt::inverse(), domain.ifft(&input)),
            (Ntt::forward().coset(shift), coset.fft(&input)),
            (Ntt::inverse().coset(shift), coset.ifft(&input)),
        ] {
            let mut values = input.clone();
            stream.ntt(&mut values, &ntt).unwrap();
            assert_eq!(values, expected);
        }
    }
}

fn ntt_evaluates_blstrs_polynomials() {
    let (runtime, input, root) = (runtime(), scalars(64), root_of_unity(6).pow_vartime([5]));
    let mut stream = runtime.stream(0).unwrap();
    let mut values = input.clone();
    stream
        .ntt(&mut values, &Ntt::forward().root(root).reversed_output())
        .unwrap();
    for (index, value) in (0u64..).zip(&values) {
        assert_eq!(
            *value,
            evaluate(&input, root.pow_vartime([index.reverse_bits() >> 58]))
        );
    }
    stream
        .ntt(
            &mut values,
            &Ntt::inverse().root(root).reversed_input().unscaled(),
        )
        .unwrap();
    assert!(values
        .into_iter()
        .eq(input.iter().map(|value| value * Scalar::from(64))));
}

fn scalars_need_no_alignment() {
    #[repr(C, align(8))]
    struct Skewed(u8, [[u8; 32]; 2]);

    let values = scalars(2);
    let skewed = Skewed(0, [values[0].to_repr(), values[1].to_repr()]);
    let sum = runtime()
        .stream(0)
        .unwrap()
        .msm(&[G1Affine::generator(); 2], &skewed.1);
    assert_eq!(
        sum.unwrap(),
        (G1Affine::generator() * (values[0] + values[1])).into()
    );
}

fn misuse_is_refused() {
    let (runtime, other) = (runtime(), Runtime::on_cpu().unwrap());
    let (points, mut values) = ([G1Affine::generator(); 4], scalars(4));
    let mut stream = runtime.stream(0).unwrap();
    let bases = stream.upload(&points).unwrap();
    for error in [
        runtime.stream(64).unwrap_err(),
        stream.msm(&points[1..], &values).unwrap_err(),
        stream.msm_resident(&bases, 1, &values).unwrap_err(),
        stream
            .msm_resident(&bases, usize::MAX, &values)
            .unwrap_err(),
        runtime
            .stream(1)
            .unwrap()
            .msm_resident(&bases, 0, &values)
            .unwrap_err(),
        other
            .stream(0)
            .unwrap()
            .msm_resident(&bases, 0, &values)
            .unwrap_err(),
        stream.ntt(&mut values[..3], &Ntt::forward()).unwrap_err(),
        stream.ntt(&mut values[..0], &Ntt::forward()).unwrap_err(),
        stream
            .ntt(&mut values, &Ntt::forward().root(Scalar::ONE))
            .unwrap_err(),
    ] {
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
    }
    runtime.cancel();
    assert!(stream
        .ntt(&mut values, &Ntt::forward())
        .unwrap_err()
        .to_string()
        .contains("cancelled"));
    assert_eq!(values, scalars(4));
    runtime.resume();
    assert!(stream.msm(&points, &values).is_ok());
}
