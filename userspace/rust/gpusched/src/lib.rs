// SPDX-License-Identifier: MIT
//! Claims on GPUs, and MSM and NTT under them.
//!
//! A [`Claim`] holds cards until it is dropped or its process dies. A [`Runtime`] computes
//! on a claim's cards, through [`Stream`]s. [`Events`] tells what the arbiter does.
//!
//! ```no_run
//! use gpusched::{Ntt, Point, Request, Runtime, RuntimeOptions};
//!
//! fn commit<P: Point>(key: &[P], evaluations: &mut [P::Scalar]) -> gpusched::Result<P> {
//!     let claim = Request::new().name("commit").can_yield().acquire(None)?;
//!     let runtime = Runtime::open(claim, &RuntimeOptions::default())?;
//!     let mut stream = runtime.stream(0)?;
//!     stream.ntt(evaluations, &Ntt::inverse())?;
//!     stream.msm(key, evaluations)
//! }
//! ```
//!
//! The features `blstrs` and `arkworks` implement [`Point`] and [`Field`] for those libraries'
//! types, whose slices the C library then reads where they lie.

#![warn(missing_docs)]

#[cfg(feature = "arkworks")]
mod arkworks;
#[cfg(feature = "blstrs")]
mod blst;
mod claim;
mod error;
mod events;
mod layout;
mod msm;
mod ntt;
mod request;
mod runtime;
#[doc(hidden)]
pub mod sys;

pub use claim::{Card, Claim, Phase};
pub use error::{Error, Result};
pub use events::{Event, EventKind, Events};
pub use layout::{Curve, Field, Group, Multiplier, Point, POINT_LIMBS};
pub use msm::Bases;
pub use ntt::Ntt;
pub use request::{Priority, Request};
pub use runtime::{Backend, Runtime, RuntimeOptions, Stream};
