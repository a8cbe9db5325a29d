// SPDX-License-Identifier: MIT
//! gpusched's compute calls on arkworks' types, and inputs whose results arkworks can predict.

pub mod device;
mod ffi;
pub mod groups;
pub mod inputs;
pub mod parallel;
mod profile;

/// An error is a message for the user.
pub type Result<T> = std::result::Result<T, String>;
