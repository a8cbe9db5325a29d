// SPDX-License-Identifier: MIT
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;
use std::{mem, ptr};

use crate::error::check;
use crate::{sys, Result};

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A claim joined the queue.
    Queued,
    /// A claim got its cards.
    Granted,
    /// A claim was released, or its owner died.
    Ended,
    /// A holder was asked to yield.
    YieldAsked,
    /// That request no longer stands.
    YieldWithdrawn,
    /// A holder gave way.
    Yielded,
    /// A holder gave its cards back unasked.
    GaveBack,
    /// A claim's owner gets SIGTERM.
    Evicting,
    /// A claim's owner gets SIGKILL.
    Killing,
    /// A card was registered.
    CardAdded,
    /// A card was removed.
    CardRemoved,
    /// A card is no longer granted.
    CardDrained,
    /// A card is granted again.
    CardResumed,
    /// The groups, reservations or permits changed.
    PolicySet,
    /// A kind that is newer than this crate.
    Other(u32),
}

impl EventKind {
    fn from_number(number: u32) -> Self {
        use EventKind::*;
        // In the order of enum gpusched_event_type.
        let kinds = [
            Other(0),
            Queued,
            Granted,
            Ended,
            YieldAsked,
            YieldWithdrawn,
            Yielded,
            GaveBack,
            Evicting,
            Killing,
            CardAdded,
            CardRemoved,
            CardDrained,
            CardResumed,
            PolicySet,
        ];
        *kinds.get(number as usize).unwrap_or(&Other(number))
    }
}

/// Something that happened at the arbiter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What it was.
    pub kind: EventKind,
    /// Counts from 1, so a gap shows how many events were missed.
    pub sequence: u64,
    /// When, on `CLOCK_MONOTONIC`.
    pub time: Duration,
    /// The [`Claim::id`](crate::Claim::id) concerned.
    pub claim: Option<u64>,
    /// The numbers of the cards concerned.
    pub cards: Vec<u32>,
}

/// A listener to the host's arbiter.
#[derive(Debug)]
pub struct Events {
    handle: sys::Handle,
}

// SAFETY, here and in each call: the handle is live until the drop, and serves one thread at a time.
unsafe impl Send for Events {}

impl Events {
    /// Listens from now on, to the arbiter that a claim would ask.
    pub fn open() -> Result<Self> {
        let (mut arbiter, mut handle) = (ptr::null_mut(), ptr::null_mut());
        check(unsafe { sys::gpusched_arbiter_open(ptr::null(), sys::START_BROKER, &mut arbiter) })?;
        let opened = check(unsafe { sys::gpusched_events_open(arbiter, &mut handle) });
        unsafe { sys::gpusched_arbiter_close(arbiter) };
        opened.map(|_| Self { handle })
    }

    /// Takes the next event; with `None`, it waits for ever.
    ///
    /// A listener that was too slow gets `ENOBUFS` once, and may then read on.
    pub fn read(&mut self, timeout: Option<Duration>) -> Result<Event> {
        let mut entry: sys::EventEntry = unsafe { mem::zeroed() };
        entry.size = size_of_val(&entry) as u32;
        check(unsafe {
            sys::gpusched_events_read(self.handle, sys::deadline(timeout), &mut entry)
        })?;
        Ok(Event {
            kind: EventKind::from_number(entry.kind),
            sequence: entry.seq,
            time: Duration::from_nanos(entry.time_ns),
            claim: (entry.claim != 0).then_some(entry.claim),
            cards: entry
                .cards
                .into_iter()
                .take(entry.card_count as usize)
                .collect(),
        })
    }
}

impl AsFd for Events {
    fn as_fd(&self) -> BorrowedFd<'_> {
        unsafe { BorrowedFd::borrow_raw(sys::gpusched_events_fd(self.handle)) }
    }
}

impl Drop for Events {
    fn drop(&mut self) {
        unsafe { sys::gpusched_events_close(self.handle) }
    }
}
