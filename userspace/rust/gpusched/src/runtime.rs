// SPDX-License-Identifier: MIT
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{check, copy_text};
use crate::{sys, Claim, Error, Result};

/// What computes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Backend {
    /// CUDA where the driver can open the cards, else the CPU.
    #[default]
    Auto = 0,
    /// CUDA, or an error.
    Cuda = 1,
    /// The CPU.
    Cpu = 2,
}

/// How to open a runtime. Zero gives each field its default.
#[derive(Clone, Copy, Debug, Default)]
pub struct RuntimeOptions {
    /// What computes.
    pub backend: Backend,
    /// Logical devices to spread over the cards; by default one for each.
    pub devices: u32,
    /// Threads for CPU devices and for staging; by default one a core.
    pub cpu_threads: u64,
    /// Bytes to use on each card, if less than the claim allows.
    pub memory_budget: u64,
    /// Keeps CUDA's contexts, and the memory that they take, until the process ends.
    /// The next runtime then opens sooner.
    pub keep_contexts: bool,
}

/// The devices of a claim. Dropping it frees their memory, and then releases the claim.
#[derive(Debug)]
pub struct Runtime {
    handle: sys::Handle,
    /// A bit for each device whose first stream is in a [`Stream`].
    lent: AtomicU64,
    claim: Option<Claim>,
}

// SAFETY, here and in each call: the handle is live until the drop, and any number of threads
// may use a runtime, each with streams of its own.
unsafe impl Send for Runtime {}
unsafe impl Sync for Runtime {}

impl Runtime {
    /// Starts computing on a held claim's cards.
    pub fn open(claim: Claim, options: &RuntimeOptions) -> Result<Self> {
        Self::open_on(Some(claim), options)
    }

    /// Starts computing on the CPU, under no claim.
    pub fn on_cpu() -> Result<Self> {
        Self::open_on(None, &RuntimeOptions::default())
    }

    fn open_on(claim: Option<Claim>, options: &RuntimeOptions) -> Result<Self> {
        let options = sys::RuntimeOptions {
            backend: options.backend as u32,
            devices: options.devices,
            cpu_threads: options.cpu_threads,
            memory_budget: options.memory_budget,
            flags: u64::from(options.keep_contexts) * sys::RUNTIME_KEEP_CONTEXTS,
            ..Default::default()
        };
        let held = claim.as_ref().map_or(ptr::null_mut(), |claim| claim.handle);
        let mut handle = ptr::null_mut();
        check(unsafe { sys::gpusched_runtime_open(held, &options, &mut handle) })?;
        Ok(Self {
            handle,
            lent: AtomicU64::new(0),
            claim,
        })
    }

    /// How many logical devices there are.
    pub fn devices(&self) -> u32 {
        unsafe { sys::gpusched_runtime_devices(self.handle) }
    }

    /// The kind of all the devices, which is never [`Backend::Auto`].
    pub fn backend(&self) -> Backend {
        if unsafe { sys::gpusched_runtime_backend(self.handle) } == Backend::Cuda as u32 {
            Backend::Cuda
        } else {
            Backend::Cpu
        }
    }

    /// Why [`Backend::Auto`] chose the CPU, which a program should tell its user.
    pub fn fallback(&self) -> Option<String> {
        unsafe { copy_text(sys::gpusched_runtime_fallback(self.handle)) }
    }

    /// A queue of work on a device. Each thread takes its own.
    pub fn stream(&self, device: u32) -> Result<Stream<'_>> {
        let mut handle = unsafe { sys::gpusched_runtime_stream(self.handle, device) };
        if handle.is_null() {
            let count = self.devices();
            return Err(Error::invalid(format!(
                "there is no device {device}, of {count}"
            )));
        }
        let is_first = self.lent.fetch_or(1 << device, Ordering::Acquire) & (1 << device) == 0;
        if !is_first {
            check(unsafe { sys::gpusched_stream_create(self.handle, device, &mut handle) })?;
        }
        Ok(Stream {
            runtime: self,
            handle,
            device,
            is_first,
        })
    }

    /// Makes work on any thread end with `ECANCELED`, until [`resume`](Self::resume).
    pub fn cancel(&self) {
        unsafe { sys::gpusched_runtime_cancel(self.handle) }
    }

    /// Takes work again after [`cancel`](Self::cancel).
    pub fn resume(&self) {
        unsafe { sys::gpusched_runtime_resume(self.handle) }
    }

    /// Gives way if a higher priority is asking, and returns once it has cards again.
    ///
    /// Each MSM and NTT does so too. Call this between long steps of your own.
    pub fn yield_if_asked(&self) -> Result<()> {
        check(unsafe { sys::gpusched_runtime_yield(self.handle) }).map(drop)
    }

    /// How many times it has given its cards back.
    pub fn yields(&self) -> u64 {
        unsafe { sys::gpusched_runtime_yields(self.handle) }
    }

    /// Starts its claim's lease afresh.
    pub fn renew(&self) -> Result<()> {
        self.claim.as_ref().map_or(Ok(()), Claim::renew)
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        unsafe { sys::gpusched_runtime_close(self.handle) }
    }
}

/// A queue of work on one device. Its calls return when their work is done.
#[derive(Debug)]
pub struct Stream<'runtime> {
    pub(crate) runtime: &'runtime Runtime,
    pub(crate) handle: sys::Handle,
    pub(crate) device: u32,
    is_first: bool,
}

// SAFETY: a stream serves one thread at a time, and its calls need `&mut self`.
unsafe impl Send for Stream<'_> {}

impl Stream<'_> {
    /// The `struct gpusched_stream *`, for C calls that this crate doesn't wrap.
    pub fn as_raw(&self) -> *mut std::ffi::c_void {
        self.handle
    }
}

impl Drop for Stream<'_> {
    fn drop(&mut self) {
        if self.is_first {
            self.runtime
                .lent
                .fetch_and(!(1 << self.device), Ordering::Release);
        } else {
            unsafe { sys::gpusched_stream_free(self.handle) }
        }
    }
}
