// SPDX-License-Identifier: MIT
//! An ordinary bellperson program, which prints its log and can be held at a line of it.

use std::fs::File;
use std::io::{self, BufReader};
use std::sync::Mutex;
use std::{env, fs, thread};

use bellperson::gadgets::boolean::{AllocatedBit, Boolean};
use bellperson::gadgets::{multipack, sha256::sha256};
use bellperson::groth16::{self, Parameters};
use bellperson::{Circuit, ConstraintSystem, SynthesisError};
use blstrs::{Bls12, Scalar};
use rand::rngs::StdRng;
use rand::SeedableRng;

const MESSAGE: &[u8] = b"abc";
/// From FIPS 180-2.
const DIGEST: [u32; 8] = [
    0xba7816bf, 0x8f01cfea, 0x414140de, 0x5dae2223, 0xb00361a3, 0x96177a9c, 0xb410ff61, 0xf20015ad,
];

/// Shows a secret message's SHA-256. Without the hash it is tiny, and shows the message.
#[derive(Clone, Copy)]
struct Preimage {
    hashes: bool,
}

impl Preimage {
    fn named(name: &str) -> Self {
        Self {
            hashes: name == "sha256",
        }
    }

    fn public_inputs(self) -> Vec<Scalar> {
        let digest = DIGEST.map(u32::to_be_bytes).concat();
        multipack::compute_multipacking(&multipack::bytes_to_bits(if self.hashes {
            &digest
        } else {
            MESSAGE
        }))
    }
}

impl Circuit<Scalar> for Preimage {
    fn synthesize<CS: ConstraintSystem<Scalar>>(
        self,
        system: &mut CS,
    ) -> Result<(), SynthesisError> {
        let mut bits = Vec::new();
        for bit in multipack::bytes_to_bits(MESSAGE) {
            bits.push(Boolean::from(AllocatedBit::alloc(&mut *system, Some(bit))?));
        }
        if self.hashes {
            bits = sha256(&mut *system, &bits)?;
        }
        multipack::pack_into_inputs(system, &bits)
    }
}

/// Holds the text of the line after which to wait for one on stdin.
struct Printer(Mutex<Option<String>>);

impl log::Log for Printer {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let line = format!("{} {}", record.level(), record.args());
        println!("{line}");
        if self
            .0
            .lock()
            .unwrap()
            .take_if(|text| line.contains(text.as_str()))
            .is_some()
        {
            io::stdin().read_line(&mut String::new()).unwrap();
        }
    }

    fn flush(&self) {}
}

pub fn set_up(circuit: &str, path: &str) {
    let mut random = StdRng::seed_from_u64(0);
    let parameters =
        groth16::generate_random_parameters::<Bls12, _, _>(Preimage::named(circuit), &mut random);
    let mut bytes = Vec::new();
    parameters.unwrap().write(&mut bytes).unwrap();
    fs::write(path, bytes).unwrap();
}

fn prove_and_verify(circuit: Preimage, parameters: &Parameters<Bls12>, priority: bool) {
    let random = &mut rand::thread_rng();
    let proof = match priority {
        true => groth16::create_random_proof_in_priority(circuit, parameters, random),
        false => groth16::create_random_proof(circuit, parameters, random),
    };
    let (key, proof) = (
        groth16::prepare_verifying_key(&parameters.vk),
        proof.unwrap(),
    );
    let mut inputs = circuit.public_inputs();
    assert!(groth16::verify_proof(&key, &proof, &inputs).unwrap());
    inputs[0] += Scalar::from(1);
    assert!(!groth16::verify_proof(&key, &proof, &inputs).unwrap());
    println!("accepted");
}

pub fn prove(circuit: &str, path: &str, flags: &[&str]) {
    let has = |flag| flags.contains(&flag);
    let pause = flags.iter().find_map(|flag| flag.strip_prefix("--pause="));
    log::set_logger(Box::leak(Box::new(Printer(Mutex::new(
        pause.map(str::to_owned),
    )))))
    .unwrap();
    log::set_max_level(log::LevelFilter::Debug);
    println!(
        "variable {}",
        env::var("BELLPERSON_GPUS_PER_LOCK").unwrap_or_default()
    );
    if has("--unset") {
        env::remove_var("BELLPERSON_GPUS_PER_LOCK");
    }
    let _own_claim = has("--holding").then(|| gpusched::Request::new().acquire(None).unwrap());

    let parameters = Parameters::read(BufReader::new(File::open(path).unwrap()), false).unwrap();
    let prove = |priority| prove_and_verify(Preimage::named(circuit), &parameters, priority);
    if has("--threads") {
        thread::scope(|scope| {
            for priority in [false, true, false, true] {
                scope.spawn(move || (0..2).for_each(|_| prove(priority)));
            }
        });
    } else {
        prove(has("--priority"));
    }
}
