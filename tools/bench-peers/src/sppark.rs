// SPDX-License-Identifier: MIT
//! The libraries built from ../sppark, which lie beside this program.

use std::ffi::{c_char, c_void, CStr, CString};
use std::mem::{size_of_val, transmute_copy};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;

use ark_ec::short_weierstrass::{Affine, Projective};
use ark_ec::CurveGroup;
use ark_ff::Zero;
use reference::groups::Group;
use reference::Result;

use crate::row::{Placement, Row};

pub type Address = *mut c_void;

/// Calls a function of the library, whose parameters are as given and which returns a message.
macro_rules! call {
    ($library:expr, $name:literal $(, $argument:expr => $kind:ty)*) => {
        $library.symbol($name).and_then(|symbol| {
            // SAFETY: the types are those in ../sppark, and callers pass memory of the stated size.
            unsafe {
                let function: unsafe extern "C" fn($($kind),*) -> *const c_char =
                    transmute_copy(&symbol);
                failure(function($($argument),*))
            }
        })
    };
}

unsafe fn failure(message: *const c_char) -> Result<()> {
    if message.is_null() {
        return Ok(());
    }
    Err(format!(
        "sppark: {}",
        CStr::from_ptr(message).to_string_lossy()
    ))
}

fn found(handle: Address) -> Result<Address> {
    if handle.is_null() {
        // SAFETY: dlerror() gives a string after a failure.
        unsafe { failure(libc::dlerror()) }?;
    }
    Ok(handle)
}

pub fn host_address<T>(items: &[T]) -> Address {
    items.as_ptr().cast_mut().cast()
}

/// Never unloaded, since sppark keeps threads.
#[derive(Clone, Copy)]
pub struct Sppark(Address);

impl Sppark {
    pub fn load(row: &Row) -> Result<Sppark> {
        let program = std::env::current_exe().map_err(|error| error.to_string())?;
        let path = program.with_file_name(format!("libsppark-{}-{}.so", row.curve, row.group));
        let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;

        // SAFETY: the path is a C string.
        found(unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW) }).map(Sppark)
    }

    fn symbol(self, name: &CStr) -> Result<Address> {
        // SAFETY: the handle is dlopen()'s.
        found(unsafe { libc::dlsym(self.0, name.as_ptr()) })
    }

    fn copy(self, to: Address, from: Address, size: usize) -> Result<()> {
        call!(self, c"peer_copy", to => Address, from => Address, size => usize)
    }

    pub fn upload<T>(self, items: &[T]) -> Result<Memory> {
        let mut memory = Memory {
            library: self,
            address: null_mut(),
            size: size_of_val(items),
        };

        call!(self, c"peer_allocate", memory.size => usize, &mut memory.address => *mut Address)?;
        self.copy(memory.address, host_address(items), memory.size)?;
        Ok(memory)
    }

    pub fn plan_msm(self, count: usize) -> Result<Plan> {
        let mut plan = Plan {
            library: self,
            handle: null_mut(),
            count,
        };

        call!(self, c"peer_msm_plan", count => usize, &mut plan.handle => *mut Address)?;
        Ok(plan)
    }

    pub fn ntt(self, row: &Row, values: Address, reversed_output: bool) -> Result<()> {
        let on_device = row.placement == Placement::Device;

        call!(self, c"peer_ntt", values => Address, row.log_size => u32, on_device => bool,
              reversed_output => bool)
    }
}

/// On the device.
pub struct Memory {
    library: Sppark,
    pub address: Address,
    size: usize,
}

impl Memory {
    pub fn read<T>(&self, items: &mut [T]) -> Result<()> {
        assert_eq!(size_of_val(items), self.size);
        self.library
            .copy(items.as_mut_ptr().cast(), self.address, self.size)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // A failure here shows again in the next call.
        let _ = call!(self.library, c"peer_free", self.address => Address);
    }
}

pub struct Plan {
    library: Sppark,
    handle: Address,
    count: usize,
}

impl Plan {
    pub fn msm<G: Group>(
        &self,
        placement: Placement,
        points: Address,
        scalars: Address,
    ) -> Result<Affine<G>> {
        let mut jacobian = [G::BaseField::zero(); 3];

        call!(self.library, c"peer_msm", self.handle => Address, placement => Placement,
              points => Address, scalars => Address, self.count => usize,
              jacobian.as_mut_ptr().cast() => Address)?;
        let [x, y, z] = jacobian;
        Ok(Projective::new_unchecked(x, y, z).into_affine())
    }

    /// Freeing a plan after a fault would end the process before the fault is reported.
    pub fn free(self) -> Result<()> {
        call!(self.library, c"peer_msm_plan_free", self.handle => Address)
    }
}
