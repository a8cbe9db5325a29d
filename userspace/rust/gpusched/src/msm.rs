// SPDX-License-Identifier: MIT
use std::marker::PhantomData;
use std::ptr;

use crate::error::check;
use crate::{sys, Error, Field, Multiplier, Point, Result, Runtime, Stream, POINT_LIMBS};

/// Points that stay on a device from one sum to the next, and survive a yield.
#[derive(Debug)]
pub struct Bases<'a, P: Point> {
    runtime: &'a Runtime,
    device: u32,
    handle: sys::Handle,
    points: PhantomData<P>,
}

// SAFETY: sums only read the bases, and precomputing needs `&mut`.
unsafe impl<P: Point> Send for Bases<'_, P> {}
unsafe impl<P: Point> Sync for Bases<'_, P> {}

impl<P: Point> Drop for Bases<'_, P> {
    fn drop(&mut self) {
        // SAFETY: the runtime is still open, since it is borrowed.
        unsafe { sys::gpusched_bases_free(self.handle) }
    }
}

fn describe<P: Point>(points: &[P]) -> sys::Points {
    sys::Points {
        curve: P::Scalar::CURVE as u32,
        group: P::GROUP as u32,
        data: points.as_ptr().wrapping_byte_add(P::OFFSET).cast(),
        count: points.len(),
        stride: size_of::<P>(),
        ..Default::default()
    }
}

impl<'runtime> Stream<'runtime> {
    /// Sums each scalar times its point. The terms may exceed the device's memory.
    ///
    /// The slices must be equally long. Points are not checked to be in their group.
    pub fn msm<P: Point, S: Multiplier<P::Scalar>>(
        &mut self,
        points: &[P],
        scalars: &[S],
    ) -> Result<P> {
        if points.len() != scalars.len() {
            let (points, scalars) = (points.len(), scalars.len());
            return Err(Error::invalid(format!(
                "the MSM has {points} points but {scalars} scalars"
            )));
        }
        let points = describe(points);
        self.sum(
            sys::MsmArgs {
                points: &points,
                ..Default::default()
            },
            scalars,
        )
    }

    /// Puts points on this stream's device. The slice may be dropped afterwards.
    pub fn upload<P: Point>(&mut self, points: &[P]) -> Result<Bases<'runtime, P>> {
        let mut handle = ptr::null_mut();
        // SAFETY: the points have the layout that `Point` promises, and are copied before it returns.
        check(unsafe {
            sys::gpusched_bases_create(self.handle, &describe(points), 0, &mut handle)
        })?;
        Ok(Bases {
            runtime: self.runtime,
            device: self.device,
            handle,
            points: PhantomData,
        })
    }

    /// Spends device memory on tables that make sums over `bases` quicker, and returns how much.
    ///
    /// A `memory_limit` of 0 allows half of what is free. A yield drops the tables.
    pub fn precompute<P: Point>(
        &mut self,
        bases: &mut Bases<'_, P>,
        memory_limit: usize,
    ) -> Result<usize> {
        let (bases, mut used) = (self.own(bases)?, 0);
        // SAFETY: the bases are live, on this device, and in no other thread's use.
        check(unsafe {
            sys::gpusched_bases_precompute(self.handle, bases, memory_limit, &mut used)
        })?;
        Ok(used)
    }

    /// Sums each scalar times its resident point, starting at the point with index `first_point`.
    pub fn msm_resident<P: Point, S: Multiplier<P::Scalar>>(
        &mut self,
        bases: &Bases<'_, P>,
        first_point: usize,
        scalars: &[S],
    ) -> Result<P> {
        let bases = self.own(bases)?;
        self.sum(
            sys::MsmArgs {
                bases,
                first_point,
                ..Default::default()
            },
            scalars,
        )
    }

    fn own<P: Point>(&self, bases: &Bases<'_, P>) -> Result<sys::Handle> {
        if !ptr::eq(bases.runtime, self.runtime) || bases.device != self.device {
            return Err(Error::invalid(
                "the bases are on another device than the stream",
            ));
        }
        Ok(bases.handle)
    }

    fn sum<P: Point, S: Multiplier<P::Scalar>>(
        &mut self,
        points: sys::MsmArgs,
        scalars: &[S],
    ) -> Result<P> {
        let args = sys::MsmArgs {
            flags: u64::from(S::MONTGOMERY) * sys::MSM_MONTGOMERY,
            count: scalars.len(),
            scalars: scalars.as_ptr().cast(),
            ..points
        };
        let mut limbs = [0; POINT_LIMBS];
        // SAFETY: the library checks the count against the points, and any point fits the limbs.
        check(unsafe { sys::gpusched_msm(self.handle, &args, limbs.as_mut_ptr().cast()) })?;
        Ok(P::from_limbs(&limbs))
    }
}
