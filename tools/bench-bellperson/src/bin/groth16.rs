// SPDX-License-Identifier: MIT
//! Times bellperson's Groth16 prover. It uses nothing of gpusched's, so it builds on the peers too.
//!
//! usage: groth16 LOG_SIZE RUNS
//! Prints a line for each run: the seconds after synthesis, and the proof.

use std::sync::{Arc, Mutex};
use std::time::Instant;
use std::{env, thread};

use bellperson::groth16::{create_proof_batch, Parameters, VerifyingKey};
use bellperson::{Circuit, ConstraintSystem, SynthesisError};
use blstrs::{Bls12, G1Affine, G2Affine, Scalar};
use ff::Field;
use group::prime::PrimeCurveAffine;
use group::Curve;

/// Distinct points in a query, which repeats them. No prover's time depends on that.
const DISTINCT_POINTS: usize = (1 << 16) + 1;
/// The constant one, and the public input.
const INPUTS: usize = 2;

/// x' = (x + 1) x, so the witness is uniform. Every variable is in A and in B.
struct Chain {
    links: usize,
}

impl Circuit<Scalar> for Chain {
    fn synthesize<CS: ConstraintSystem<Scalar>>(
        self,
        system: &mut CS,
    ) -> Result<(), SynthesisError> {
        let mut value = Scalar::from(3);
        let mut link = system.alloc(|| "", || Ok(value))?;
        for index in 1..=self.links {
            value *= value + Scalar::ONE;
            let next = if index < self.links {
                system.alloc(|| "", || Ok(value))?
            } else {
                system.alloc_input(|| "", || Ok(value))?
            };
            system.enforce(|| "", |a| a + link + CS::one(), |b| b + link, |c| c + next);
            link = next;
        }
        Ok(())
    }
}

fn query<G: PrimeCurveAffine<Scalar = Scalar>>(seed: u64, count: usize) -> Arc<Vec<G>> {
    let step = G::generator() * Scalar::from(seed).invert().unwrap();
    let multiples = std::iter::successors(Some(step), |point| Some(*point + step));
    let distinct: Vec<G> = multiples
        .take(DISTINCT_POINTS.min(count))
        .map(|point| point.to_affine())
        .collect();
    Arc::new(distinct.into_iter().cycle().take(count).collect())
}

/// Points of the right groups and counts. Proofs under them can be compared, but not verified.
fn made_up_parameters(links: usize) -> Parameters<Bls12> {
    let (g1, g2) = (query::<G1Affine>(2, 3 + INPUTS), query::<G2Affine>(3, 3));
    let vk = VerifyingKey {
        alpha_g1: g1[0],
        beta_g1: g1[1],
        delta_g1: g1[2],
        beta_g2: g2[0],
        gamma_g2: g2[1],
        delta_g2: g2[2],
        ic: g1[3..].to_vec(),
    };
    thread::scope(|scope| {
        let sizes = [
            (5, links + INPUTS - 1),
            (7, links),
            (11, links + INPUTS),
            (13, links),
        ];
        let queries = sizes.map(|(seed, count)| scope.spawn(move || query(seed, count)));
        let b_g2 = query(13, links);
        let [h, l, a, b_g1] = queries.map(|query| query.join().unwrap());
        Parameters {
            vk,
            h,
            l,
            a,
            b_g1,
            b_g2,
        }
    })
}

/// supraseal reads its parameters only from a file.
#[cfg(feature = "cuda-supraseal")]
fn load(parameters: Parameters<Bls12>) -> bellperson::groth16::SuprasealParameters<Bls12> {
    use std::io::{BufWriter, Write};

    let path = env::temp_dir().join(format!("groth16-{}.params", std::process::id()));
    let mut file = BufWriter::new(std::fs::File::create_new(&path).unwrap());
    parameters
        .write(&mut file)
        .and_then(|()| file.flush())
        .unwrap();
    let loaded = bellperson::groth16::SuprasealParameters::new(path.clone());
    std::fs::remove_file(path).unwrap();
    loaded.unwrap()
}

/// Notes when bellperson starts its own timer, and passes on warnings, such as a fall to the CPU.
struct Listener(Mutex<Option<Instant>>);

static LISTENER: Listener = Listener(Mutex::new(None));

impl log::Log for Listener {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let (mut start, message) = (self.0.lock().unwrap(), record.args().to_string());
        if message == "starting proof timer" {
            *start = Some(Instant::now());
        } else if record.level() <= log::Level::Warn {
            eprintln!("warning: {message}");
        } else if let (Some(start), Some(_)) = (*start, env::var_os("TIMELINE")) {
            eprintln!("{:9.1?} {message}", start.elapsed());
        }
    }

    fn flush(&self) {}
}

fn main() {
    let numbers: Vec<usize> = env::args()
        .skip(1)
        .map_while(|word| word.parse().ok())
        .collect();
    let [log_size @ 2..=27, runs] = numbers[..] else {
        eprintln!("usage: groth16 LOG_SIZE RUNS");
        std::process::exit(2);
    };
    log::set_logger(&LISTENER).unwrap();
    log::set_max_level(log::LevelFilter::Debug);

    // The prover adds a constraint for each input.
    let links = (1 << log_size) - INPUTS;
    let parameters = made_up_parameters(links);
    #[cfg(feature = "cuda-supraseal")]
    let parameters = load(parameters);

    for _ in 0..runs {
        let (r, s) = (vec![Scalar::from(17)], vec![Scalar::from(19)]);
        let proofs = create_proof_batch(vec![Chain { links }], &parameters, r, s).unwrap();
        let time = LISTENER
            .0
            .lock()
            .unwrap()
            .take()
            .expect("bellperson logs its timer")
            .elapsed();
        let mut bytes = Vec::new();
        proofs[0].write(&mut bytes).unwrap();
        let digits: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        println!("{} {}", time.as_secs_f64(), digits.concat());
    }
}
