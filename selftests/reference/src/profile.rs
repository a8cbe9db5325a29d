// SPDX-License-Identifier: MIT
//! Where a device's time and memory go.

use std::mem::size_of;
use std::ptr::null;

use crate::device::{check, text, Device};
use crate::{ffi, Result};

const MOST_PHASES: usize = 32;

impl Device {
    /// Gives idle memory back to the driver.
    pub fn trim(&self) -> Result<()> {
        self.wait()?;
        check(unsafe { ffi::gpusched_memory_trim(self.stream, ffi::MEMORY_DEVICE) })
    }

    pub fn reset_peak_memory(&self) -> Result<()> {
        check(unsafe { ffi::gpusched_memory_reset_peaks(self.stream, ffi::MEMORY_DEVICE) })
    }

    /// The most bytes held from the driver, used or not.
    pub fn peak_memory(&self) -> Result<u64> {
        let mut stats = ffi::MemoryStats {
            size: size_of::<ffi::MemoryStats>(),
            ..Default::default()
        };

        check(unsafe {
            ffi::gpusched_memory_get_stats(self.stream, ffi::MEMORY_DEVICE, &mut stats)
        })?;
        Ok(stats.peak_reserved)
    }

    /// The name and the milliseconds of each phase of `work`.
    pub fn profile(&self, work: impl FnOnce() -> Result<()>) -> Result<Vec<(String, f64)>> {
        let mut phases = [ffi::Phase {
            name: null(),
            milliseconds: 0.0,
        }; MOST_PHASES];
        let mut count = 0;

        unsafe { ffi::gpusched_profile_start(self.stream) };
        work()?;
        check(unsafe {
            ffi::gpusched_profile_stop(self.stream, phases.as_mut_ptr(), MOST_PHASES, &mut count)
        })?;
        Ok(phases[..count]
            .iter()
            .map(|phase| (text(phase.name), phase.milliseconds))
            .collect())
    }
}
