// SPDX-License-Identifier: MIT
//! Timing calls that are already warm, and printing what was found.

use std::time::{Duration, Instant};

use reference::device::Device;
use reference::Result;

use crate::row::Row;

/// Short calls are repeated for this long, which steadies their median at little cost.
const LEAST_TIME: Duration = Duration::from_millis(30);
const MOST_EXTRA_CALLS: usize = 50;

/// Prints the milliseconds of each call, by the host's clock.
pub fn time(side: &str, row: &Row, mut call: impl FnMut() -> Result<()>) -> Result<()> {
    let first_start = Instant::now();
    let mut times = Vec::new();

    while times.len() < row.repeats
        || (first_start.elapsed() < LEAST_TIME && times.len() < row.repeats + MOST_EXTRA_CALLS)
    {
        let start = Instant::now();
        call()?;
        times.push((start.elapsed().as_secs_f64() * 1e3).to_string());
    }
    println!("{side} {}", times.join(" "));
    Ok(())
}

/// Times our call, then profiles one more, since the profile's events take time of their own.
pub fn time_ours(device: &Device, row: &Row, mut call: impl FnMut() -> Result<()>) -> Result<()> {
    device.reset_peak_memory()?;
    time("ours", row, &mut call)?;
    println!("memory {}", device.peak_memory()?);
    for (phase, milliseconds) in device.profile(call)? {
        println!("phase {milliseconds} {phase}");
    }
    Ok(())
}

pub fn report_check(what: &str, passed: bool) {
    println!("check {} {what}", u8::from(passed));
}
