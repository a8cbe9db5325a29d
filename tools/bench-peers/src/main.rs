// SPDX-License-Identifier: MIT
//! Measures the rows that bench-peers names. Each fact is a line, printed as soon as it is known,
//! so that a crash loses only its own row.

mod msm;
mod ntt;
mod row;
mod sppark;
mod timing;

use std::process::ExitCode;

use reference::device::{Backend, Claim, Device};
use reference::groups::{Bls, BlsG1, BlsG2, Bn, BnG1, BnG2};
use reference::Result;

use row::Row;

fn describe_card() -> Result<()> {
    let card = Claim::acquire()?.card();

    println!(
        "name {}\nuuid {}\nvirtual {}",
        card.name,
        card.uuid,
        u8::from(card.is_virtual)
    );
    println!("threads {}", num_cpus::get());
    Ok(())
}

/// The rows share their work, curve and group, and so one set of inputs.
fn measure(rows: &[Row]) -> Result<()> {
    let first = rows
        .first()
        .ok_or("no rows: tools/bench-peers/run is the command to use")?;
    let device = match first.work.as_str() {
        // As many threads as blst takes.
        "cpu" => Device::open(Backend::Cpu, num_cpus::get()),
        _ => Device::open(Backend::Cuda, 0),
    }?;

    match (first.curve.as_str(), first.group.as_str()) {
        ("bls12-381", "g1") => msm::measure::<BlsG1>(&device, rows),
        ("bls12-381", "g2") => msm::measure::<BlsG2>(&device, rows),
        ("bls12-381", "fr") => ntt::measure::<Bls>(&device, rows),
        ("bn254", "g1") => msm::measure::<BnG1>(&device, rows),
        ("bn254", "g2") => msm::measure::<BnG2>(&device, rows),
        ("bn254", "fr") => ntt::measure::<Bn>(&device, rows),
        (curve, group) => Err(format!("there is no group {curve} {group}")),
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let outcome = if arguments == ["card"] {
        describe_card()
    } else {
        let rows: Result<Vec<Row>> = arguments.iter().map(|text| text.parse()).collect();
        rows.and_then(|rows| measure(&rows))
    };

    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            println!("error {}", reason.replace('\n', " "));
            ExitCode::FAILURE
        }
    }
}
