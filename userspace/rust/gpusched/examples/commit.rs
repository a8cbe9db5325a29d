// SPDX-License-Identifier: MIT
//! Commits to polynomials with a key that stays on the card.

use blstrs::{G1Affine, Scalar};
use gpusched::{Ntt, Request, Runtime, RuntimeOptions};
use group::prime::PrimeCurveAffine;

const DEGREE: u64 = 256;

fn main() -> gpusched::Result<()> {
    // A real key comes from a ceremony.
    let key: Vec<G1Affine> = (1..=DEGREE)
        .map(|i| (G1Affine::generator() * Scalar::from(i)).into())
        .collect();

    let claim = Request::new().name("commit").can_yield().acquire(None)?;
    let runtime = Runtime::open(claim, &RuntimeOptions::default())?;
    if let Some(reason) = runtime.fallback() {
        eprintln!("computing on the CPU: {reason}");
    }
    let mut stream = runtime.stream(0)?;
    let key = stream.upload(&key)?;

    for power in 0..3 {
        let mut values: Vec<Scalar> = (0..DEGREE).map(|i| Scalar::from(i.pow(power))).collect();
        stream.ntt(&mut values, &Ntt::inverse())?;
        let commitment = stream.msm_resident(&key, 0, &values)?.to_compressed();
        println!("{}", commitment.map(|byte| format!("{byte:02x}")).concat());
    }
    Ok(())
}
