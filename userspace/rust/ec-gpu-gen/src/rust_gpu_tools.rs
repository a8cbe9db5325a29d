// SPDX-License-Identifier: MIT
//! bellperson sees one device, which stands for whichever cards its claim will get.

use std::fmt;

/// The cards of a claim that is yet to be made.
#[derive(Debug)]
pub struct Device(());

impl Device {
    /// The one device. Asking for it makes no claim.
    pub fn all() -> Vec<&'static Device> {
        crate::lock_files::keep_constructor();
        vec![&Device(())]
    }

    /// Names the lock file that bellperson tries without blocking, and goes on without.
    pub fn unique_id(&self) -> UniqueId {
        // SAFETY: it can't fail.
        UniqueId(unsafe { libc::geteuid() })
    }
}

/// It is no card's, so no claim heeds its file; and it is the user's own, since bellperson
/// panics at another user's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct UniqueId(u32);

impl fmt::Display for UniqueId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "gpusched-{}", self.0)
    }
}

/// Stands for compiled kernels. gpusched loads its own once a claim is granted.
#[derive(Debug)]
pub struct Program;

/// Gives the [`Program`] of a [`Device`].
#[macro_export]
macro_rules! program {
    ($device:ident) => {{
        let _ = $device;
        $crate::EcResult::Ok($crate::rust_gpu_tools::Program)
    }};
}
