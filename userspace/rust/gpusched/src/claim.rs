// SPDX-License-Identifier: MIT
use std::os::fd::BorrowedFd;
use std::time::Duration;

use crate::error::{check, copy_text};
use crate::{sys, Result};

/// A granted card.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Card {
    /// Its number, which the arbiter never reuses.
    pub id: u32,
    /// As `CUDA_VISIBLE_DEVICES` takes it, or empty.
    pub uuid: String,
    /// Such as `0000:3b:00.0`, or empty.
    pub pci: String,
    /// The model.
    pub name: String,
    /// Bytes in all, or 0 if unknown.
    pub memory: u64,
    /// No hardware is behind it, so a runtime computes on the CPU.
    pub is_virtual: bool,
    /// The driver may not have freed the last holder's memory yet.
    pub last_holder_died: bool,
}

/// Where a claim stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// In the queue.
    Waiting,
    /// It has its cards.
    Held,
    /// It has its cards, and a higher priority wants them.
    AskedToYield,
}

/// Cards, or a place in the queue for them, until this is dropped or the process dies.
///
/// A [`Request`](crate::Request) makes one.
#[derive(Debug)]
#[must_use = "dropping a claim releases its cards"]
pub struct Claim {
    pub(crate) handle: sys::Handle,
}

// SAFETY, here and in each call: the handle is live until the drop, the library takes calls
// from any thread, and those that change the cards need `&mut self`.
unsafe impl Send for Claim {}
unsafe impl Sync for Claim {}

impl Claim {
    /// Its number in the status and in events.
    pub fn id(&self) -> u64 {
        unsafe { sys::gpusched_claim_id(self.handle) }
    }

    /// What a program should tell its user, such as that a broker was started for it.
    pub fn notice(&self) -> Option<String> {
        unsafe { copy_text(sys::gpusched_claim_notice(self.handle)) }
    }

    /// The cards that it holds; none while it waits.
    pub fn cards(&self) -> Vec<Card> {
        let card = |index| unsafe {
            let card = sys::gpusched_claim_card(self.handle, index).as_ref()?;
            Some(Card {
                id: card.id,
                uuid: copy_text(card.uuid.as_ptr())?,
                pci: copy_text(card.pci.as_ptr())?,
                name: copy_text(card.name.as_ptr())?,
                memory: card.memory,
                is_virtual: card.is_virtual,
                last_holder_died: card.last_holder_died,
            })
        };
        (0..).map_while(card).collect()
    }

    /// Waits until it is held; with `None`, for ever.
    ///
    /// It keeps its place after `TimedOut`, or `WouldBlock` for a time-out of zero. A wait
    /// without end for cards that this thread holds fails with `Deadlock`.
    pub fn wait(&mut self, timeout: Option<Duration>) -> Result<()> {
        check(unsafe { sys::gpusched_claim_wait(self.handle, sys::deadline(timeout)) }).map(drop)
    }

    /// Takes in the arbiter's news, without waiting.
    pub fn update(&mut self) -> Result<Phase> {
        Ok(
            match check(unsafe { sys::gpusched_claim_update(self.handle) })? {
                0 => Phase::Waiting,
                1 => Phase::Held,
                _ => Phase::AskedToYield,
            },
        )
    }

    /// A descriptor for an event loop, readable when it is time to [`update`](Self::update).
    pub fn descriptor(&self) -> Result<BorrowedFd<'_>> {
        let descriptor = check(unsafe { sys::gpusched_claim_fd(self.handle) })?;
        Ok(unsafe { BorrowedFd::borrow_raw(descriptor) })
    }

    /// Whether a higher priority wants the cards. It is cheap enough for an inner loop.
    pub fn should_yield(&mut self) -> bool {
        unsafe { sys::gpusched_claim_should_yield(self.handle) }
    }

    /// Gives the cards back, and waits in its old place. The next cards may be others.
    pub fn yield_cards(&mut self, timeout: Option<Duration>) -> Result<()> {
        check(unsafe { sys::gpusched_claim_yield(self.handle, sys::deadline(timeout)) }).map(drop)
    }

    /// Starts its lease afresh.
    pub fn renew(&self) -> Result<()> {
        check(unsafe { sys::gpusched_claim_renew(self.handle) }).map(drop)
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        unsafe { sys::gpusched_claim_release(self.handle) }
    }
}
