// SPDX-License-Identifier: MIT
//! The C interface, as `userspace/include/gpusched` declares it.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::time::Duration;

pub const CAN_YIELD: u32 = 1 << 0;
pub const NO_LOCK: u32 = 1 << 1;
pub const IGNORE_LOCK_FILES: u32 = 1 << 4;
pub const START_BROKER: c_uint = 1;
pub const MSM_MONTGOMERY: u64 = 1 << 0;
pub const NTT_INVERSE: u64 = 1 << 0;
pub const NTT_COSET: u64 = 1 << 1;
pub const NTT_UNSCALED: u64 = 1 << 2;
pub const NTT_REVERSED_INPUT: u64 = 1 << 3;
pub const NTT_REVERSED_OUTPUT: u64 = 1 << 4;
pub const RUNTIME_KEEP_CONTEXTS: u64 = 1 << 0;

/// Any of the library's opaque types.
pub type Handle = *mut c_void;

/// Declares structs whose default is all zero, but for their size in the first field.
macro_rules! sized {
    ($($name:ident { $($field:ident: $type:ty,)* })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Debug)]
        pub struct $name {
            pub size: usize,
            $(pub $field: $type,)*
        }

        impl Default for $name {
            fn default() -> Self {
                // SAFETY: the fields are integers and raw pointers.
                Self { size: size_of::<Self>(), ..unsafe { std::mem::zeroed() } }
            }
        }
    )*};
}

sized! {
    ClaimOptions {
        flags: u32,
        priority: i32,
        min_cards: u32,
        max_cards: u32,
        candidates: *const u32,
        candidate_count: usize,
        group: *const c_char,
        memory: u64,
        lease_ns: u64,
        name: *const c_char,
    }
    RuntimeOptions {
        backend: c_uint,
        devices: u32,
        cpu_threads: u64,
        memory_budget: u64,
        memory_wait_ms: u64,
        flags: u64,
    }
    Points {
        curve: c_uint,
        group: c_uint,
        data: *const c_void,
        count: usize,
        stride: usize,
    }
    MsmArgs {
        flags: u64,
        count: usize,
        points: *const Points,
        bases: Handle,
        first_point: usize,
        scalars: *const c_void,
        scalar_buffer: Handle,
        first_scalar: usize,
        batch: usize,
    }
    NttArgs {
        flags: u64,
        curve: c_uint,
        log_size: u32,
        batch: usize,
        values: *mut c_void,
        buffer: Handle,
        first_value: usize,
        root: *const c_void,
        shift: *const c_void,
    }
    Sample {
        curve: c_uint,
        group: c_uint,
        seed: u64,
        first: u64,
        count: usize,
    }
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
    pub render_minor: u32,
}

#[repr(C)]
pub struct EventEntry {
    pub size: u32,
    pub kind: u32,
    pub seq: u64,
    pub time_ns: u64,
    pub claim: u64,
    pub why: u32,
    pub reserved: u32,
    pub card_count: u32,
    pub cards_reserved: u32,
    pub cards: [u32; 64],
}

/// The C library's deadline for a time-out.
pub fn deadline(timeout: Option<Duration>) -> u64 {
    // SAFETY: it takes any number.
    timeout.map_or(u64::MAX, |time| unsafe {
        gpusched_deadline_after(time.as_secs_f64())
    })
}

extern "C" {
    pub fn gpusched_last_error() -> *const c_char;
    pub fn gpusched_deadline_after(seconds: f64) -> u64;

    pub fn gpusched_claim_defaults(options: *mut ClaimOptions) -> c_int;
    pub fn gpusched_claim_submit(options: *const ClaimOptions, claim: *mut Handle) -> c_int;
    pub fn gpusched_claim_wait(claim: Handle, deadline: u64) -> c_int;
    pub fn gpusched_claim_should_yield(claim: Handle) -> bool;
    pub fn gpusched_claim_yield(claim: Handle, deadline: u64) -> c_int;
    pub fn gpusched_claim_renew(claim: Handle) -> c_int;
    pub fn gpusched_claim_release(claim: Handle);
    pub fn gpusched_claim_fd(claim: Handle) -> c_int;
    pub fn gpusched_claim_update(claim: Handle) -> c_int;
    pub fn gpusched_claim_card(claim: Handle, index: usize) -> *const Card;
    pub fn gpusched_claim_id(claim: Handle) -> u64;
    pub fn gpusched_claim_notice(claim: Handle) -> *const c_char;

    pub fn gpusched_arbiter_open(path: *const c_char, flags: c_uint, arbiter: *mut Handle)
        -> c_int;
    pub fn gpusched_arbiter_close(arbiter: Handle);
    pub fn gpusched_events_open(arbiter: Handle, events: *mut Handle) -> c_int;
    pub fn gpusched_events_read(events: Handle, deadline: u64, event: *mut EventEntry) -> c_int;
    pub fn gpusched_events_fd(events: Handle) -> c_int;
    pub fn gpusched_events_close(events: Handle);

    pub fn gpusched_runtime_open(
        claim: Handle,
        options: *const RuntimeOptions,
        runtime: *mut Handle,
    ) -> c_int;
    pub fn gpusched_runtime_close(runtime: Handle);
    pub fn gpusched_runtime_devices(runtime: Handle) -> c_uint;
    pub fn gpusched_runtime_backend(runtime: Handle) -> c_uint;
    pub fn gpusched_runtime_fallback(runtime: Handle) -> *const c_char;
    pub fn gpusched_runtime_stream(runtime: Handle, device: c_uint) -> Handle;
    pub fn gpusched_runtime_cancel(runtime: Handle);
    pub fn gpusched_runtime_resume(runtime: Handle);
    pub fn gpusched_runtime_yield(runtime: Handle) -> c_int;
    pub fn gpusched_runtime_yields(runtime: Handle) -> u64;
    pub fn gpusched_stream_create(runtime: Handle, device: c_uint, stream: *mut Handle) -> c_int;
    pub fn gpusched_stream_free(stream: Handle);

    pub fn gpusched_bases_create(
        stream: Handle,
        points: *const Points,
        flags: u32,
        bases: *mut Handle,
    ) -> c_int;
    pub fn gpusched_bases_precompute(
        stream: Handle,
        bases: Handle,
        memory_limit: usize,
        memory_used: *mut usize,
    ) -> c_int;
    pub fn gpusched_bases_free(bases: Handle);
    pub fn gpusched_msm(stream: Handle, args: *const MsmArgs, result: *mut c_void) -> c_int;
    pub fn gpusched_ntt(stream: Handle, args: *const NttArgs) -> c_int;

    pub fn gpusched_sample_points(
        stream: Handle,
        sample: *const Sample,
        points: *mut c_void,
    ) -> c_int;
    pub fn gpusched_sample_scalars(
        stream: Handle,
        sample: *const Sample,
        scalars: *mut c_void,
    ) -> c_int;
    pub fn gpusched_sample_sum(
        stream: Handle,
        sample: *const Sample,
        scalars: *const c_void,
        flags: u64,
        result: *mut c_void,
    ) -> c_int;
}
