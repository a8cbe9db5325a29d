// SPDX-License-Identifier: MIT
//! One device of a runtime. Each unsafe block is a call of the C API with live handles, and with
//! pointers and sizes that come from one slice.

use std::ffi::{c_char, c_int, c_void, CStr};
use std::marker::PhantomData;
use std::mem::{offset_of, size_of, size_of_val};
use std::ptr::{from_ref, null, null_mut};

use ark_ec::short_weierstrass::Affine;
use ark_ff::Field;

use crate::ffi::{self, Handle};
use crate::groups::{unpack, Curve, Fr, Group, Point, Scalar};
use crate::Result;

pub mod ntt_flags {
    pub const INVERSE: u64 = 1;
    pub const COSET: u64 = 2;
    pub const UNSCALED: u64 = 4;
    pub const REVERSED_INPUT: u64 = 8;
    pub const REVERSED_OUTPUT: u64 = 16;
    pub const ALL: u64 = 31;
}

pub(crate) fn text(start: *const c_char) -> String {
    unsafe { CStr::from_ptr(start) }.to_string_lossy().into()
}

pub(crate) fn check(status: c_int) -> Result<()> {
    if status < 0 {
        return Err(text(unsafe { ffi::gpusched_last_error() }));
    }
    Ok(())
}

pub struct Card {
    pub name: String,
    pub uuid: String,
    pub is_virtual: bool,
}

pub struct Claim(Handle);

impl Claim {
    /// Waits for any one card.
    pub fn acquire() -> Result<Claim> {
        let options = ffi::ClaimOptions {
            size: size_of::<ffi::ClaimOptions>(),
            rest: [0; 8],
        };
        let mut claim = Claim(null_mut());

        check(unsafe { ffi::gpusched_claim_acquire(&options, u64::MAX, &mut claim.0) })?;
        Ok(claim)
    }

    pub fn card(&self) -> Card {
        let card = unsafe { &*ffi::gpusched_claim_card(self.0, 0) };

        Card {
            name: text(card.name.as_ptr()),
            uuid: text(card.uuid.as_ptr()),
            is_virtual: card.is_virtual,
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        unsafe { ffi::gpusched_claim_release(self.0) }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Backend {
    Cuda = 1,
    Cpu = 2,
}

pub struct Device {
    runtime: Handle,
    pub(crate) stream: Handle,
    _claim: Claim,
}

impl Drop for Device {
    fn drop(&mut self) {
        unsafe { ffi::gpusched_runtime_close(self.runtime) }
    }
}

pub struct Buffer<'a, T> {
    device: &'a Device,
    handle: Handle,
    count: usize,
    item: PhantomData<T>,
}

impl<T> Buffer<'_, T> {
    pub fn read(&self, items: &mut [T]) -> Result<()> {
        let (start, size) = (items.as_mut_ptr().cast(), size_of_val(items));

        check(unsafe { ffi::gpusched_buffer_read(self.device.stream, self.handle, 0, start, size) })
    }
}

impl<T> Drop for Buffer<'_, T> {
    fn drop(&mut self) {
        unsafe { ffi::gpusched_buffer_free(self.device.stream, self.handle) };
    }
}

pub struct Bases<'a, G>(Handle, PhantomData<(&'a Device, G)>);

impl<G> Drop for Bases<'_, G> {
    fn drop(&mut self) {
        unsafe { ffi::gpusched_bases_free(self.0) }
    }
}

pub enum PointSource<'a, G: Group> {
    Packed(&'a [Point<G>]),
    Arkworks(&'a [Affine<G>]),
    Resident(&'a Bases<'a, G>),
}

pub enum Source<'a, T> {
    Host(&'a [T]),
    Device(&'a Buffer<'a, T>),
}

/// A type that can hold an MSM's scalars.
pub trait ScalarForm {
    const FLAGS: u64;
}

impl ScalarForm for Scalar {
    const FLAGS: u64 = 0;
}

impl<C: Curve> ScalarForm for Fr<C> {
    const FLAGS: u64 = ffi::MSM_MONTGOMERY;
}

#[derive(Clone, Copy, Debug)]
pub struct Transform {
    pub log_size: u32,
    pub flags: u64,
}

/// `items` must each start with x and y.
fn describe_points<G: Group, T>(items: &[T]) -> ffi::Points {
    ffi::Points {
        size: size_of::<ffi::Points>(),
        curve: G::Curve::ID,
        group: G::ID,
        data: items.as_ptr().cast(),
        count: items.len(),
        stride: size_of::<T>(),
    }
}

impl Device {
    /// CUDA claims a card. With 0 `cpu_threads`, the runtime chooses.
    pub fn open(backend: Backend, cpu_threads: usize) -> Result<Device> {
        let claim = if backend == Backend::Cuda {
            Claim::acquire()?
        } else {
            Claim(null_mut())
        };
        let options = ffi::RuntimeOptions {
            size: size_of::<ffi::RuntimeOptions>(),
            backend: backend as u32,
            devices: 1,
            cpu_threads: cpu_threads as u64,
            memory_budget: 0,
        };
        let mut runtime = null_mut();

        check(unsafe { ffi::gpusched_runtime_open(claim.0, &options, &mut runtime) })?;
        let stream = unsafe { ffi::gpusched_runtime_stream(runtime, 0) };
        Ok(Device {
            runtime,
            stream,
            _claim: claim,
        })
    }

    pub(crate) fn wait(&self) -> Result<()> {
        check(unsafe { ffi::gpusched_stream_wait(self.stream) })
    }

    pub fn buffer<T>(&self, items: &[T]) -> Result<Buffer<'_, T>> {
        let (start, size) = (items.as_ptr().cast(), size_of_val(items));
        let mut handle = null_mut();

        check(unsafe { ffi::gpusched_buffer_create(self.stream, size, &mut handle) })?;
        let buffer = Buffer {
            device: self,
            handle,
            count: items.len(),
            item: PhantomData,
        };
        check(unsafe { ffi::gpusched_buffer_write(self.stream, handle, 0, start, size) })?;
        self.wait()?;
        Ok(buffer)
    }

    pub fn bases<G: Group>(&self, points: &[Point<G>]) -> Result<Bases<'_, G>> {
        let points = describe_points::<G, _>(points);
        let mut handle = null_mut();

        check(unsafe { ffi::gpusched_bases_create(self.stream, &points, 0, &mut handle) })?;
        Ok(Bases(handle, PhantomData))
    }

    /// Gives the tables' bytes.
    pub fn precompute<G>(&self, bases: &Bases<G>) -> Result<usize> {
        let mut used = 0;

        check(unsafe { ffi::gpusched_bases_precompute(self.stream, bases.0, 0, &mut used) })?;
        Ok(used)
    }

    pub fn msm<G: Group, T: ScalarForm>(
        &self,
        points: &PointSource<G>,
        scalars: &Source<T>,
    ) -> Result<Affine<G>> {
        Ok(self.msm_batch(points, scalars, 1)?[0])
    }

    /// Shares the scalars out among `batch` sums over the same points.
    pub fn msm_batch<G: Group, T: ScalarForm>(
        &self,
        points: &PointSource<G>,
        scalars: &Source<T>,
        batch: usize,
    ) -> Result<Vec<Affine<G>>> {
        let (points, bases) = match *points {
            PointSource::Packed(items) => (Some(describe_points::<G, _>(items)), null_mut()),
            PointSource::Arkworks(items) => {
                assert_eq!(offset_of!(Affine<G>, x), 0);
                (Some(describe_points::<G, _>(items)), null_mut())
            }
            PointSource::Resident(bases) => (None, bases.0),
        };
        let (count, scalars, scalar_buffer) = match *scalars {
            Source::Host(items) => (items.len(), items.as_ptr().cast(), null_mut()),
            Source::Device(buffer) => (buffer.count, null(), buffer.handle),
        };
        let args = ffi::MsmArgs {
            size: size_of::<ffi::MsmArgs>(),
            flags: T::FLAGS,
            count: count / batch,
            points: points.as_ref().map_or(null(), from_ref),
            bases,
            first_point: 0,
            scalars,
            scalar_buffer,
            first_scalar: 0,
            batch,
        };
        // Poisoned: (1, 1) is on none of the curves.
        let mut sums = vec![[G::BaseField::ONE; 2]; batch];

        check(unsafe { ffi::gpusched_msm(self.stream, &args, sums.as_mut_ptr().cast()) })?;
        Ok(sums.into_iter().map(unpack).collect())
    }

    fn ntt<C: Curve>(
        &self,
        transform: Transform,
        count: usize,
        values: *mut c_void,
        buffer: Handle,
    ) -> Result<()> {
        let args = ffi::NttArgs {
            size: size_of::<ffi::NttArgs>(),
            flags: transform.flags,
            curve: C::ID,
            log_size: transform.log_size,
            batch: count >> transform.log_size,
            values,
            buffer,
            first_value: 0,
            root: null(),
            shift: null(),
        };

        assert_ne!(args.batch, 0);
        check(unsafe { ffi::gpusched_ntt(self.stream, &args) })
    }

    pub fn ntt_in_host_memory<C: Curve>(
        &self,
        transform: Transform,
        values: &mut [Fr<C>],
    ) -> Result<()> {
        self.ntt::<C>(
            transform,
            values.len(),
            values.as_mut_ptr().cast(),
            null_mut(),
        )
    }

    /// Waits for the end.
    pub fn ntt_in_buffer<C: Curve>(
        &self,
        transform: Transform,
        buffer: &Buffer<Fr<C>>,
    ) -> Result<()> {
        self.ntt::<C>(transform, buffer.count, null_mut(), buffer.handle)?;
        self.wait()
    }
}
