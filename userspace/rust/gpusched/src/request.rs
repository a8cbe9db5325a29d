// SPDX-License-Identifier: MIT
use std::ffi::CString;
use std::ptr;
use std::time::Duration;

use crate::error::{check, last_message};
use crate::{sys, Claim, Error, Result};

/// A claim's rank in the queue. A higher one asks lower holders to yield.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// Behind all others.
    Background = -1,
    /// The default.
    #[default]
    Normal = 0,
    /// Ahead of normal claims.
    High = 1,
    /// Ahead of all others, and of provers that use bellperson's lock files.
    Urgent = 2,
}

/// What to claim. By default, any one card, whole.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Request {
    flags: u32,
    priority: Priority,
    min_cards: u32,
    max_cards: u32,
    candidates: Vec<u32>,
    group: Option<String>,
    memory: u64,
    lease: Duration,
    name: Option<String>,
    warning: Option<String>,
}

fn c_text(what: &str, text: &Option<String>) -> Result<Option<CString>> {
    let text = text.as_deref().map(CString::new).transpose();
    text.map_err(|_| Error::invalid(format!("the claim's {what} has a zero byte")))
}

impl Request {
    /// Asks for any one card.
    pub fn new() -> Self {
        Self::default()
    }

    /// Asks for what `BELLPERSON_GPUS_PER_LOCK` and `BELLMAN_NO_GPU` say: by default, all cards.
    pub fn from_env() -> Result<Self> {
        let mut options = sys::ClaimOptions::default();
        // SAFETY: the options carry their size.
        let warned = check(unsafe { sys::gpusched_claim_defaults(&mut options) })? > 0;
        Ok(Self {
            flags: options.flags,
            min_cards: options.min_cards,
            max_cards: options.max_cards,
            warning: warned.then(last_message),
            ..Self::default()
        })
    }

    /// Why [`from_env`](Self::from_env) ignored a variable, which a program should tell its user.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }

    /// Asks for at least `min_cards`, and up to `max_cards` if they are free.
    pub fn cards(self, min_cards: u32, max_cards: u32) -> Self {
        Self {
            min_cards,
            max_cards,
            ..self
        }
    }

    /// Asks for every candidate.
    pub fn all_cards(self) -> Self {
        self.cards(u32::MAX, 0)
    }

    /// Narrows the candidates to cards with these numbers.
    pub fn among(self, cards: &[u32]) -> Self {
        Self {
            candidates: cards.to_vec(),
            ..self
        }
    }

    /// Narrows the candidates to a named group.
    pub fn group(self, group: &str) -> Self {
        Self {
            group: Some(group.to_owned()),
            ..self
        }
    }

    /// Asks for this many bytes of each card, and shares it with like claims.
    pub fn memory(self, memory: u64) -> Self {
        Self { memory, ..self }
    }

    /// Sets the rank in the queue.
    pub fn priority(self, priority: Priority) -> Self {
        Self { priority, ..self }
    }

    /// Promises to [renew](Claim::renew) or end within this time, or have the process ended.
    pub fn lease(self, lease: Duration) -> Self {
        Self { lease, ..self }
    }

    /// Names the claim in the status, in under 64 bytes.
    pub fn name(self, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            ..self
        }
    }

    /// Promises to give way to a higher priority. A [`Runtime`](crate::Runtime) does so by itself.
    pub fn can_yield(self) -> Self {
        self.flag(sys::CAN_YIELD)
    }

    /// Excludes nobody and waits for nobody, but shows in the status.
    pub fn no_lock(self) -> Self {
        self.flag(sys::NO_LOCK)
    }

    /// Neither takes nor heeds bellperson's lock files.
    pub fn ignore_lock_files(self) -> Self {
        self.flag(sys::IGNORE_LOCK_FILES)
    }

    fn flag(self, flag: u32) -> Self {
        Self {
            flags: self.flags | flag,
            ..self
        }
    }

    /// Joins the queue without waiting.
    pub fn submit(&self) -> Result<Claim> {
        let group = c_text("group", &self.group)?;
        let name = c_text("name", &self.name)?;
        let options = sys::ClaimOptions {
            flags: self.flags,
            priority: self.priority as i32,
            min_cards: self.min_cards,
            max_cards: self.max_cards,
            candidates: self.candidates.as_ptr(),
            candidate_count: self.candidates.len(),
            group: group.as_ref().map_or(ptr::null(), |text| text.as_ptr()),
            memory: self.memory,
            lease_ns: self.lease.as_nanos().try_into().unwrap_or(u64::MAX),
            name: name.as_ref().map_or(ptr::null(), |text| text.as_ptr()),
            ..Default::default()
        };
        let mut handle = ptr::null_mut();
        // SAFETY: all that the options point to outlives the call.
        check(unsafe { sys::gpusched_claim_submit(&options, &mut handle) })?;
        Ok(Claim { handle })
    }

    /// Claims cards and waits for them, as [`Claim::wait`] does. On failure it leaves the queue.
    pub fn acquire(&self, timeout: Option<Duration>) -> Result<Claim> {
        let mut claim = self.submit()?;
        claim.wait(timeout)?;
        Ok(claim)
    }
}
