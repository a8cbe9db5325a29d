// SPDX-License-Identifier: MIT
//! Stands in for `ec-gpu-gen` 0.7, so that an unchanged bellperson proves on gpusched's kernels,
//! under its claims. It has the part of that crate's interface that bellperson uses.
//!
//! ```toml
//! [dependencies]
//! bellperson = { version = "0.27", features = ["cuda"] }
//!
//! [patch.crates-io]
//! ec-gpu-gen = { git = "URL of this repository" }
//! ```

#![warn(missing_docs)]

use std::{fmt, io};

mod density;
#[cfg(feature = "gpu")]
pub mod fft;
pub mod fft_cpu;
#[cfg(feature = "gpu")]
mod lock_files;
#[cfg(feature = "gpu")]
pub mod multiexp;
pub mod multiexp_cpu;
#[cfg(feature = "gpu")]
pub mod rust_gpu_tools;
#[cfg(feature = "gpu")]
mod session;
pub mod threadpool;

/// Why a call failed.
#[derive(Debug)]
pub enum EcError {
    /// A fixed reason.
    Simple(&'static str),
    /// A priority proof wants the cards. Nothing was changed: drop the kernel, and try again.
    Aborted,
    /// Missing bases, or a failure in gpusched.
    Io(io::Error),
}

/// What this crate's calls return.
pub type EcResult<T> = Result<T, EcError>;

impl fmt::Display for EcError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Simple(reason) => formatter.write_str(reason),
            Self::Aborted => formatter.write_str("a priority proof wants the cards"),
            Self::Io(error) => error.fmt(formatter),
        }
    }
}

impl std::error::Error for EcError {}

impl From<io::Error> for EcError {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

#[cfg(feature = "gpu")]
impl From<gpusched::Error> for EcError {
    fn from(error: gpusched::Error) -> Self {
        Self::Io(error.into())
    }
}

/// Takes a build script's list of kernels. gpusched's are compiled already, so it keeps nothing.
#[derive(Debug, Default)]
pub struct SourceBuilder;

impl SourceBuilder {
    /// An empty list.
    pub fn new() -> Self {
        Self
    }

    /// Asks for transforms over the field `F`.
    pub fn add_fft<F>(self) -> Self {
        self
    }

    /// Asks for sums of the points `G`, whose coordinates are in `F`.
    pub fn add_multiexp<G, F>(self) -> Self {
        self
    }
}

/// Compiles nothing, which is why bellperson's build needs no nvcc.
pub fn generate(_kernels: &SourceBuilder) {}
