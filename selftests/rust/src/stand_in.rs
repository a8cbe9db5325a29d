// SPDX-License-Identifier: MIT
//! The stand-in's interface, called as bellperson calls it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::Arc;
use std::time::Duration;

use blstrs::{G1Affine, G1Projective, Scalar};
use ec_gpu_gen::fft::FftKernel;
use ec_gpu_gen::multiexp::MultiexpKernel;
use ec_gpu_gen::multiexp_cpu::{multiexp_cpu, DensityTracker, QueryDensity};
use ec_gpu_gen::threadpool::Worker;
use ec_gpu_gen::{fft_cpu, EcError};
use ff::{Field, PrimeField};
use gpusched::Request;
use group::prime::PrimeCurveAffine;

use crate::arithmetic::{evaluate, points, root_of_unity, scalars};

crate::tests![
    a_refused_or_aborted_batch_is_unchanged,
    a_sum_is_spread_over_the_cards,
    a_claim_that_no_kernel_takes_over_is_released,
    the_cpu_transform_evaluates,
    the_cpu_sum_heeds_density_and_skip,
    densities_select_and_join,
];

fn tracker(bits: impl IntoIterator<Item = bool>) -> DensityTracker {
    let mut tracker = DensityTracker::new();
    for (index, used) in bits.into_iter().enumerate() {
        tracker.add_element();
        (0..2 * u8::from(used)).for_each(|_| tracker.inc(index));
    }
    tracker
}

fn exponents(scalars: &[Scalar]) -> Arc<Vec<[u8; 32]>> {
    Arc::new(scalars.iter().map(Scalar::to_repr).collect())
}

fn a_refused_or_aborted_batch_is_unchanged() {
    let abort = AtomicBool::new(true);
    let hook = || abort.load(Ordering::Relaxed);
    let mut kernel = FftKernel::create_with_abort(Vec::new(), &hook).unwrap();
    let (input, root) = (scalars(8), root_of_unity(3));
    let (mut first, mut second) = (input.clone(), input.clone());
    let mut run =
        |roots: &[Scalar]| kernel.radix_fft_many(&mut [&mut first, &mut second], roots, &[3, 3]);
    assert!(matches!(run(&[root, root]), Err(EcError::Aborted)));
    abort.store(false, Ordering::Relaxed);
    assert!(matches!(
        run(&[root, root.square()]),
        Err(EcError::Simple(_))
    ));
    run(&[root, root.cube()]).unwrap();
    assert_eq!(
        [first[1], second[1]],
        [root, root.cube()].map(|at| evaluate(&input, at))
    );
}

fn a_sum_is_spread_over_the_cards() {
    let (scalars, pool) = (scalars(9001), Worker::new());
    let bases = Arc::new(vec![G1Affine::generator(); 9003]);
    let mut kernel = MultiexpKernel::create(Vec::new(), &[]).unwrap();
    let sum = kernel
        .multiexp(&pool, bases.clone(), exponents(&scalars), 2)
        .unwrap();
    assert_eq!(sum, G1Affine::generator() * scalars.iter().sum::<Scalar>());
    assert!(kernel
        .multiexp(&pool, bases, exponents(&scalars), 3)
        .is_err());
}

fn a_claim_that_no_kernel_takes_over_is_released() {
    let kernel = FftKernel::<Scalar>::create(Vec::new()).unwrap();
    assert!(Request::new().acquire(Some(Duration::ZERO)).is_err());
    drop(kernel);
    assert!(Request::new()
        .all_cards()
        .acquire(Some(Duration::from_secs(60)))
        .is_ok());
}

fn the_cpu_transform_evaluates() {
    for log_size in [0, 1, 5, 13] {
        let (input, root) = (scalars(1 << log_size), root_of_unity(log_size));
        let mut values = input.clone();
        fft_cpu::parallel_fft(&mut values, &Worker::new(), &root, log_size, 0);
        for index in (0..values.len()).rev().step_by(values.len() / 32 + 1) {
            assert_eq!(
                values[index],
                evaluate(&input, root.pow_vartime([index as u64]))
            );
        }
    }
}

fn the_cpu_sum_heeds_density_and_skip() {
    let (points, scalars) = (points::<G1Projective>(52), scalars(100));
    let bases = Arc::new(points.iter().map(G1Affine::from).collect::<Vec<_>>());
    let density = Arc::new(tracker((0..100).map(|index| index % 2 == 0)));
    let sum = |skip| {
        multiexp_cpu(
            &Worker::new(),
            (bases.clone(), skip),
            density.clone(),
            exponents(&scalars),
        )
        .wait()
    };
    let used: Vec<_> = scalars.iter().step_by(2).copied().collect();
    assert_eq!(
        sum(2).unwrap(),
        G1Projective::multi_exp(&points[2..], &used)
    );
    assert!(sum(3)
        .unwrap_err()
        .to_string()
        .contains("needs 50 bases from index 3"));
}

fn densities_select_and_join() {
    let all = exponents(&scalars(40_000));
    let used = || (0..all.len()).map(|index| index % 3 == 0 || index % 7 == 1);
    let kept = tracker(used()).generate_exps::<Scalar>(all.clone());
    assert!(kept.iter().eq(all
        .iter()
        .zip(used())
        .filter(|pair| pair.1)
        .map(|pair| pair.0)));

    let bits = |text: &str| tracker(text.bytes().map(|digit| digit == b'1'));
    for (left, right, are_inputs, whole) in [
        ("01", "101", false, "01101"),
        ("01", "101", true, "1101"),
        ("11", "101", true, "1101"),
        ("00", "011", true, "0011"),
        ("", "10", true, "10"),
        ("10", "", true, "10"),
    ] {
        let mut joined = bits(left);
        joined.extend(&bits(right), are_inputs);
        assert_eq!(joined, bits(whole));
    }
}
