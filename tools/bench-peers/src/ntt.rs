// SPDX-License-Identifier: MIT
//! Rows of forward NTT. The warm-up call's output is checked; timed calls go on from it in place.

use ark_ff::{FftField, Field, Zero};
use reference::device::{ntt_flags, Device, Transform};
use reference::groups::{Curve, Fr};
use reference::parallel::{self, CHUNK};
use reference::{inputs, Result};

use crate::row::{largest_count, Placement, Row};
use crate::sppark::Sppark;
use crate::timing::{report_check, time, time_ours};

fn is_reversed(row: &Row) -> bool {
    row.variant == "reversed"
}

fn evaluate<C: Curve>(coefficients: &[Fr<C>], point: Fr<C>) -> Fr<C> {
    let parts = parallel::map(coefficients.chunks(CHUNK).enumerate(), |(number, chunk)| {
        let horner = chunk
            .iter()
            .rev()
            .fold(Fr::zero(), |sum, term| sum * point + term);
        horner * point.pow([(number * CHUNK) as u64])
    });
    parts.into_iter().sum()
}

/// Needs no peer: the outputs sum to n times the first input, and one is evaluated directly.
fn passes_spot_checks<C: Curve>(row: &Row, input: &[Fr<C>], output: &[Fr<C>]) -> bool {
    let count = input.len() as u64;
    let index = (0x2b5c_93a7 % count) as u32;
    let mirror = index
        .reverse_bits()
        .checked_shr(32 - row.log_size)
        .unwrap_or(0);
    let place = if is_reversed(row) { mirror } else { index };
    let point = Fr::<C>::get_root_of_unity(count)
        .unwrap()
        .pow([u64::from(index)]);
    let sums = parallel::map(output.chunks(CHUNK), |chunk| chunk.iter().sum::<Fr<C>>());

    sums.iter().sum::<Fr<C>>() == input[0] * Fr::from(count)
        && output[place as usize] == evaluate(input, point)
}

/// Leaves the transform of `input` in `output`. `scratch` takes the timed calls in host memory.
fn run_ours<C: Curve>(
    device: &Device,
    row: &Row,
    input: &[Fr<C>],
    output: &mut [Fr<C>],
    scratch: &mut [Fr<C>],
) -> Result<()> {
    let flags = if is_reversed(row) {
        ntt_flags::REVERSED_OUTPUT
    } else {
        0
    };
    let transform = Transform {
        log_size: row.log_size,
        flags,
    };

    parallel::copy(output, input);
    if row.placement == Placement::Host {
        device.ntt_in_host_memory(transform, output)?;
        return time_ours(device, row, || {
            device.ntt_in_host_memory(transform, scratch)
        });
    }
    let buffer = device.buffer(input)?;
    device.ntt_in_buffer(transform, &buffer)?;
    buffer.read(output)?;
    // The card was idle during that copy.
    device.ntt_in_buffer(transform, &buffer)?;
    time_ours(device, row, || device.ntt_in_buffer(transform, &buffer))
}

fn run_sppark<C: Curve>(
    row: &Row,
    input: &[Fr<C>],
    ours: &[Fr<C>],
    scratch: &mut [Fr<C>],
) -> Result<()> {
    let library = Sppark::load(row)?;
    let on_device = (row.placement == Placement::Device)
        .then(|| library.upload(input))
        .transpose()?;
    let ntt = |values| library.ntt(row, values, is_reversed(row));

    parallel::copy(scratch, input);
    let Some(memory) = on_device else {
        ntt(scratch.as_mut_ptr().cast())?;
        report_check("peer", parallel::equal(scratch, ours));
        return time("peer", row, || ntt(scratch.as_mut_ptr().cast()));
    };
    ntt(memory.address)?;
    memory.read(scratch)?;
    report_check("peer", parallel::equal(scratch, ours));
    ntt(memory.address)?;
    time("peer", row, || ntt(memory.address))
}

pub fn measure<C: Curve>(device: &Device, rows: &[Row]) -> Result<()> {
    let [input, mut output, mut scratch] =
        [(); 3].map(|()| inputs::values::<C>(largest_count(rows)));

    for row in rows {
        let input = &input[..row.count()];
        let (output, scratch) = (&mut output[..row.count()], &mut scratch[..row.count()]);

        run_ours(device, row, input, output, scratch)?;
        report_check("ours", passes_spot_checks(row, input, output));
        device.trim()?;
        if row.peer == "sppark" {
            run_sppark(row, input, output, scratch)?;
        }
        println!("done");
    }
    Ok(())
}
