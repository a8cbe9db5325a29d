// SPDX-License-Identifier: MIT
use std::ffi::{c_char, c_int, CStr};
use std::{fmt, io};

use crate::sys;

const EINVAL: i32 = 22;

/// A failure: an errno, whose meaning the C call's manual page gives, and a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    errno: i32,
    message: String,
}

/// What this crate's calls return.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The positive errno.
    pub fn errno(&self) -> i32 {
        self.errno
    }

    /// The errno as the standard library classes it, such as `TimedOut` or `WouldBlock`.
    pub fn kind(&self) -> io::ErrorKind {
        io::Error::from_raw_os_error(self.errno).kind()
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self {
            errno: EINVAL,
            message: message.into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(error.kind(), error)
    }
}

/// Copies a C string.
///
/// # Safety
/// `text` is null or ends in a zero.
pub(crate) unsafe fn copy_text(text: *const c_char) -> Option<String> {
    (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy().into_owned())
}

pub(crate) fn last_message() -> String {
    // SAFETY: the string lasts until this thread's next call.
    unsafe { copy_text(sys::gpusched_last_error()) }.unwrap_or_default()
}

/// Takes the result of this thread's last call.
pub(crate) fn check(result: c_int) -> Result<c_int> {
    if result < 0 {
        return Err(Error {
            errno: -result,
            message: last_message(),
        });
    }
    Ok(result)
}
