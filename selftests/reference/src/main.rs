// SPDX-License-Identifier: MIT
//! Prints TAP: MSM and NTT agree with arkworks, on the back end that the argument names.

use std::process::ExitCode;

use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ec::{CurveGroup, VariableBaseMSM};
use ark_ff::{FftField, Field};
use ark_poly::{EvaluationDomain, Radix2EvaluationDomain};
use reference::device::{ntt_flags, Backend, Device, PointSource, Source, Transform};
use reference::groups::{unpack, Bls, BlsG1, BlsG2, Bn, BnG1, BnG2, Curve, Fr, Group, Scalar};
use reference::inputs::{self, Points, Spread};
use reference::Result;

/// Sizes that take a few seconds in all on each back end.
struct Sizes {
    /// Up to where arkworks runs its own MSM.
    direct_terms: usize,
    g1_terms: usize,
    g2_terms: usize,
    /// Of the transforms that get every combination of flags.
    ntt_logs: &'static [u32],
    large_ntt_log: u32,
}

const CPU_SIZES: Sizes = Sizes {
    direct_terms: 1025,
    g1_terms: (1 << 17) + 3,
    g2_terms: (1 << 15) + 3,
    ntt_logs: &[0, 1, 2, 5, 10, 13],
    large_ntt_log: 20,
};

const GPU_SIZES: Sizes = Sizes {
    direct_terms: 1025,
    g1_terms: (1 << 22) + 3,
    g2_terms: (1 << 20) + 3,
    ntt_logs: &[0, 1, 2, 5, 10, 13],
    large_ntt_log: 21,
};

const SIMULATOR_SIZES: Sizes = Sizes {
    direct_terms: 33,
    g1_terms: 515,
    g2_terms: 131,
    ntt_logs: &[0, 1, 5, 9],
    large_ntt_log: 13,
};

struct Run<'a> {
    device: Device,
    place: &'a str,
    sizes: Sizes,
    tests: usize,
    failures: usize,
}

impl Run<'_> {
    fn report(&mut self, name: &str, outcome: Result<()>) {
        self.tests += 1;
        if let Err(reason) = &outcome {
            self.failures += 1;
            println!("# {reason}");
        }
        let verdict = if outcome.is_ok() { "ok" } else { "not ok" };
        println!("{verdict} {} {}: {name}", self.tests, self.place);
    }
}

fn expect(same: bool, case: String) -> Result<()> {
    same.then_some(())
        .ok_or(format!("differs from arkworks: {case}"))
}

/// Terms with infinity, a repeated point, P beside -P, and the scalars 0, 1 and r - 1.
fn awkward_terms<G: Group>(count: usize) -> (Vec<Affine<G>>, Vec<Scalar>) {
    let packed = Points::<G>::new(count).packed;
    let mut points: Vec<_> = packed.into_iter().map(unpack).collect();
    let mut scalars = inputs::scalars::<G::Curve>(Spread::Uniform, count);
    let minus_one = (-Fr::<G::Curve>::ONE).into();

    for (points, scalars) in points
        .chunks_exact_mut(16)
        .zip(scalars.chunks_exact_mut(16))
    {
        points[1] = Affine::identity();
        (points[3], scalars[3]) = (points[2], scalars[2]);
        (points[5], scalars[5]) = (-points[4], scalars[4]);
        scalars[6..9].copy_from_slice(&[Scalar::zero(), Scalar::one(), minus_one]);
    }
    (points, scalars)
}

/// Passes arkworks' own vectors, so this checks the layouts too.
fn msm_of_arkworks_vectors<G>(device: &Device, most: usize) -> Result<()>
where
    G: Group<ScalarField = Fr<<G as Group>::Curve>>,
{
    let (points, scalars) = awkward_terms::<G>(most);

    for count in [0, 1, 2, 31, most] {
        let (points, scalars) = (&points[..count], &scalars[..count]);
        let expected = Projective::<G>::msm_bigint(points, scalars).into_affine();
        let montgomery: Vec<Fr<G::Curve>> = scalars.iter().map(|&plain| Fr::new(plain)).collect();
        let points = PointSource::Arkworks(points);

        let sum = device.msm(&points, &Source::Host(scalars))?;
        expect(sum == expected, format!("{count} terms"))?;
        let sum = device.msm(&points, &Source::Host(&montgomery))?;
        expect(sum == expected, format!("{count} terms in Montgomery form"))?;
    }
    Ok(())
}

fn msm_of_known_logarithms<G: Group>(device: &Device, count: usize) -> Result<()> {
    let points = Points::<G>::new(count);
    let bases = device.bases::<G>(&points.packed)?;

    for spread in [Spread::Uniform, Spread::Witness, Spread::Equal] {
        let scalars = inputs::scalars::<G::Curve>(spread, count);
        let expected = points.sum(&scalars);
        let buffer = device.buffer(&scalars)?;

        let sum = device.msm(&PointSource::Resident(&bases), &Source::Device(&buffer))?;
        expect(sum == expected, format!("{spread:?} scalars on the device"))?;
        if spread == Spread::Uniform {
            let sum = device.msm(
                &PointSource::Packed(&points.packed),
                &Source::Host(&scalars),
            )?;
            expect(sum == expected, "inputs in host memory".into())?;
        }
    }
    Ok(())
}

fn batch_with_and_without_tables<G: Group>(device: &Device, count: usize) -> Result<()> {
    const BATCH: usize = 3;
    let points = Points::<G>::new(count);
    let scalars = inputs::scalars::<G::Curve>(Spread::Uniform, BATCH * count);
    let expected: Vec<_> = scalars.chunks(count).map(|each| points.sum(each)).collect();
    let (bases, buffer) = (device.bases::<G>(&points.packed)?, device.buffer(&scalars)?);
    let sums = || {
        device.msm_batch(
            &PointSource::Resident(&bases),
            &Source::Device(&buffer),
            BATCH,
        )
    };

    expect(sums()? == expected, "without tables".into())?;
    device.precompute(&bases)?;
    expect(sums()? == expected, "with tables".into())
}

fn check_group<G: Group<ScalarField = Fr<<G as Group>::Curve>>>(run: &mut Run) {
    let name = format!("{} G{} MSM", G::Curve::NAME, G::ID);
    let count = [run.sizes.g1_terms, run.sizes.g2_terms][G::ID as usize - 1];

    let outcome = msm_of_arkworks_vectors::<G>(&run.device, run.sizes.direct_terms);
    run.report(
        &format!("{name} of awkward terms equals arkworks'"),
        outcome,
    );
    let outcome = msm_of_known_logarithms::<G>(&run.device, count);
    run.report(
        &format!("{name} of {count} terms has the right logarithm"),
        outcome,
    );
    let outcome = batch_with_and_without_tables::<G>(&run.device, run.sizes.direct_terms);
    run.report(
        &format!("{name} in a batch has the right logarithms"),
        outcome,
    );
}

fn reverse_bits<T>(values: &mut [T]) {
    let log = values.len().ilog2();

    for i in 1..values.len() {
        let mirror = i.reverse_bits() >> (usize::BITS - log);
        if i < mirror {
            values.swap(i, mirror);
        }
    }
}

fn arkworks_ntt<C: Curve>(input: &[Fr<C>], flags: u64) -> Vec<Fr<C>> {
    let has = |flag| flags & flag != 0;
    let shift = if has(ntt_flags::COSET) {
        Fr::<C>::GENERATOR
    } else {
        Fr::ONE
    };
    let domain = Radix2EvaluationDomain::new_coset(input.len(), shift).unwrap();
    let mut values = input.to_vec();

    if has(ntt_flags::REVERSED_INPUT) {
        reverse_bits(&mut values);
    }
    if has(ntt_flags::INVERSE) {
        domain.ifft_in_place(&mut values);
    } else {
        domain.fft_in_place(&mut values);
    }
    if has(ntt_flags::UNSCALED) {
        values
            .iter_mut()
            .for_each(|value| *value *= domain.size_as_field_element);
    }
    if has(ntt_flags::REVERSED_OUTPUT) {
        reverse_bits(&mut values);
    }
    values
}

fn ntt_agrees<C: Curve>(device: &Device, transform: Transform, batch: usize) -> Result<()> {
    let mut values = inputs::values::<C>(batch << transform.log_size);
    let each = values.chunks(1 << transform.log_size);
    let expected: Vec<_> = each
        .flat_map(|input| arkworks_ntt(input, transform.flags))
        .collect();
    let buffer = device.buffer(&values)?;

    device.ntt_in_host_memory(transform, &mut values)?;
    expect(values == expected, format!("{transform:?} in host memory"))?;
    values.fill(Fr::ONE);
    device.ntt_in_buffer(transform, &buffer)?;
    buffer.read(&mut values)?;
    expect(values == expected, format!("{transform:?} on the device"))
}

fn check_ntt<C: Curve>(run: &mut Run) {
    let makes_sense =
        |flags: &u64| flags & ntt_flags::UNSCALED == 0 || flags & ntt_flags::INVERSE != 0;

    for &log_size in run.sizes.ntt_logs {
        let outcome = (0..=ntt_flags::ALL)
            .filter(makes_sense)
            .try_for_each(|flags| {
                let batch = if log_size < 8 { 3 } else { 1 };
                ntt_agrees::<C>(&run.device, Transform { log_size, flags }, batch)
            });
        run.report(
            &format!(
                "{} NTT of 2^{log_size} equals arkworks' under all flags",
                C::NAME
            ),
            outcome,
        );
    }
    let log_size = run.sizes.large_ntt_log;
    let outcome = ntt_agrees::<C>(&run.device, Transform { log_size, flags: 0 }, 1);
    run.report(
        &format!("{} NTT of 2^{log_size} equals arkworks'", C::NAME),
        outcome,
    );
}

fn main() -> ExitCode {
    let place = std::env::args().nth(1).unwrap_or_default();
    let (backend, sizes) = match place.as_str() {
        "cpu" => (Backend::Cpu, CPU_SIZES),
        "gpu" => (Backend::Cuda, GPU_SIZES),
        "cudasim" => (Backend::Cuda, SIMULATOR_SIZES),
        _ => {
            eprintln!("usage: agrees-with-arkworks cpu|gpu|cudasim");
            return ExitCode::from(2);
        }
    };

    println!("TAP version 13");
    let device = match Device::open(backend, 0) {
        Ok(device) => device,
        Err(reason) => {
            println!("Bail out! {reason}");
            return ExitCode::FAILURE;
        }
    };
    let mut run = Run {
        device,
        place: &place,
        sizes,
        tests: 0,
        failures: 0,
    };
    check_group::<BlsG1>(&mut run);
    check_group::<BlsG2>(&mut run);
    check_group::<BnG1>(&mut run);
    check_group::<BnG2>(&mut run);
    check_ntt::<Bls>(&mut run);
    check_ntt::<Bn>(&mut run);
    println!("1..{}", run.tests);
    ExitCode::from(u8::from(run.failures != 0))
}
