// SPDX-License-Identifier: MIT
//! The calls of userspace/include/gpusched that are used here. The headers document them.

use std::ffi::{c_char, c_int, c_void};

/// Any of the libraries' opaque pointers.
pub type Handle = *mut c_void;

pub const MSM_MONTGOMERY: u64 = 1;
pub const MEMORY_DEVICE: u32 = 3;

#[repr(C)]
pub struct RuntimeOptions {
    pub size: usize,
    pub backend: u32,
    pub devices: u32,
    pub cpu_threads: u64,
    pub memory_budget: u64,
}

#[repr(C)]
pub struct ClaimOptions {
    pub size: usize,
    /// All zero asks for any one card.
    pub rest: [u64; 8],
}

#[repr(C)]
pub struct Card {
    pub id: u32,
    pub is_virtual: bool,
    pub last_holder_died: bool,
    pub has_uuid: bool,
    pub memory: u64,
    pub uuid_bytes: [u8; 16],
    pub uuid: [c_char; 48],
    pub pci: [c_char; 24],
    pub name: [c_char; 64],
}

#[repr(C)]
pub struct Points {
    pub size: usize,
    pub curve: u32,
    pub group: u32,
    pub data: *const c_void,
    pub count: usize,
    pub stride: usize,
}

#[repr(C)]
pub struct MsmArgs {
    pub size: usize,
    pub flags: u64,
    pub count: usize,
    pub points: *const Points,
    pub bases: Handle,
    pub first_point: usize,
    pub scalars: *const c_void,
    pub scalar_buffer: Handle,
    pub first_scalar: usize,
    pub batch: usize,
}

#[repr(C)]
pub struct NttArgs {
    pub size: usize,
    pub flags: u64,
    pub curve: u32,
    pub log_size: u32,
    pub batch: usize,
    pub values: *mut c_void,
    pub buffer: Handle,
    pub first_value: usize,
    pub root: *const c_void,
    pub shift: *const c_void,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Phase {
    pub name: *const c_char,
    pub milliseconds: f64,
}

#[derive(Default)]
#[repr(C)]
pub struct MemoryStats {
    pub size: usize,
    pub cap: u64,
    pub in_use: u64,
    pub peak_in_use: u64,
    pub reserved: u64,
    pub peak_reserved: u64,
    pub counts: [u64; 5],
}

#[link(name = "gpusched")]
extern "C" {
    pub fn gpusched_last_error() -> *const c_char;
    pub fn gpusched_claim_acquire(
        options: &ClaimOptions,
        deadline: u64,
        claim: &mut Handle,
    ) -> c_int;
    pub fn gpusched_claim_card(claim: Handle, index: usize) -> *const Card;
    pub fn gpusched_claim_release(claim: Handle);
}

#[link(name = "gpusched-compute")]
extern "C" {
    pub fn gpusched_runtime_open(
        claim: Handle,
        options: &RuntimeOptions,
        runtime: &mut Handle,
    ) -> c_int;
    pub fn gpusched_runtime_close(runtime: Handle);
    pub fn gpusched_runtime_stream(runtime: Handle, device: u32) -> Handle;
    pub fn gpusched_stream_wait(stream: Handle) -> c_int;
    pub fn gpusched_buffer_create(stream: Handle, size: usize, buffer: &mut Handle) -> c_int;
    pub fn gpusched_buffer_free(stream: Handle, buffer: Handle) -> c_int;
    pub fn gpusched_buffer_write(
        stream: Handle,
        buffer: Handle,
        offset: usize,
        source: *const c_void,
        size: usize,
    ) -> c_int;
    pub fn gpusched_buffer_read(
        stream: Handle,
        buffer: Handle,
        offset: usize,
        destination: *mut c_void,
        size: usize,
    ) -> c_int;
    pub fn gpusched_bases_create(
        stream: Handle,
        points: &Points,
        flags: u32,
        bases: &mut Handle,
    ) -> c_int;
    pub fn gpusched_bases_precompute(
        stream: Handle,
        bases: Handle,
        memory_limit: usize,
        memory_used: &mut usize,
    ) -> c_int;
    pub fn gpusched_bases_free(bases: Handle);
    pub fn gpusched_msm(stream: Handle, args: &MsmArgs, result: *mut c_void) -> c_int;
    pub fn gpusched_ntt(stream: Handle, args: &NttArgs) -> c_int;
    pub fn gpusched_memory_trim(stream: Handle, kind: u32) -> c_int;
    pub fn gpusched_memory_reset_peaks(stream: Handle, kind: u32) -> c_int;
    pub fn gpusched_memory_get_stats(stream: Handle, kind: u32, stats: &mut MemoryStats) -> c_int;
    pub fn gpusched_profile_start(stream: Handle);
    pub fn gpusched_profile_stop(
        stream: Handle,
        phases: *mut Phase,
        capacity: usize,
        count: &mut usize,
    ) -> c_int;
}
