// SPDX-License-Identifier: MIT
//! The claim and runtime behind a kernel.
//!
//! bellperson makes three kernels for a proof, one straight after another. Each hands its claim
//! to the next, so that a proof queues once. The last releases it.

use std::cell::RefCell;
use std::fs::File;
use std::io::ErrorKind;
use std::sync::mpsc::{self, SyncSender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use gpusched::{Claim, Priority, Request, Runtime, RuntimeOptions};
use log::{debug, info, warn};

use crate::{lock_files, EcError, EcResult};

/// How long cards may idle for a next kernel that never comes, against a second wait in the queue.
const HAND_OVER_TIME: Duration = Duration::from_millis(250);

/// bellperson's test for a priority proof. Only ordinary proofs have one.
pub type AbortHook<'a> = &'a (dyn Fn() -> bool + Send + Sync);

/// A proof's kernels, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Fft,
    G1,
    G2,
}

struct Grant {
    runtime: Runtime,
    stage: Stage,
    is_priority: bool,
    _priority_mark: Option<File>,
}

/// A thread that holds a grant until it is recalled, or the time is up.
struct Keeper {
    recall: SyncSender<()>,
    thread: JoinHandle<Option<Grant>>,
}

thread_local! {
    static KEEPER: RefCell<Option<Keeper>> = const { RefCell::new(None) };
}

impl Grant {
    fn acquire(stage: Stage, is_priority: bool) -> EcResult<Self> {
        lock_files::warn_if_malformed();
        lock_files::undo_lock_on_all_cards()?;
        let request = Request::from_env()?;
        let (claim, priority_mark) = if is_priority {
            claim_urgently(request)?
        } else {
            (request.can_yield().acquire(None)?, None)
        };
        if let Some(notice) = claim.notice() {
            info!("{notice}");
        }
        debug!("claim {} holds {} cards", claim.id(), claim.cards().len());
        let options = RuntimeOptions {
            keep_contexts: true,
            ..Default::default()
        };
        let runtime = Runtime::open(claim, &options)?;
        if let Some(reason) = runtime.fallback() {
            warn!("computing on the CPU: {reason}");
        }
        Ok(Self {
            runtime,
            stage,
            is_priority,
            _priority_mark: priority_mark,
        })
    }

    fn hand_over(self) {
        let (recall, recalled) = mpsc::sync_channel(1);
        let keep = move || {
            let outcome = recalled.recv_timeout(HAND_OVER_TIME);
            outcome.ok().map(|()| self)
        };
        // Each failure here just releases the claim.
        if let Ok(thread) = thread::Builder::new().spawn(keep) {
            let _ = KEEPER.try_with(|keeper| keeper.replace(Some(Keeper { recall, thread })));
        }
    }

    /// On return, what this thread handed over is either back or released.
    fn take_over() -> Option<Self> {
        let keeper = KEEPER.try_with(RefCell::take).ok()??;
        let _ = keeper.recall.send(());
        keeper.thread.join().ok()?
    }
}

fn claim_urgently(request: Request) -> EcResult<(Claim, Option<File>)> {
    match request.clone().priority(Priority::Urgent).acquire(None) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            warn!("{error}; queueing as an ordinary proof");
            // Otherwise the claim would wait for the priority file, which its own proof holds.
            let mark = lock_files::mark_priority_file().ok();
            Ok((request.acquire(None)?, mark))
        }
        urgent => Ok((urgent?, None)),
    }
}

pub struct Session<'a> {
    grant: Option<Grant>,
    abort_hook: Option<AbortHook<'a>>,
    aborted: bool,
}

impl<'a> Session<'a> {
    /// Waits for cards.
    pub fn open(stage: Stage, abort_hook: Option<AbortHook<'a>>) -> EcResult<Self> {
        let is_priority = abort_hook.is_none();
        let follows = |grant: &Grant| grant.stage < stage && grant.is_priority == is_priority;
        let grant = match Grant::take_over().filter(follows) {
            Some(grant) => Grant { stage, ..grant },
            None => Grant::acquire(stage, is_priority)?,
        };
        Ok(Self {
            grant: Some(grant),
            abort_hook,
            aborted: false,
        })
    }

    /// Starts a call. Only here, before anything has changed, may the call be aborted.
    /// Later the runtime yields between its pieces, and goes on where it was.
    pub fn begin(&mut self) -> EcResult<&Runtime> {
        self.aborted = self.abort_hook.is_some_and(|hook| hook());
        let grant = self.grant.as_ref().filter(|_| !self.aborted);
        grant.map(|grant| &grant.runtime).ok_or(EcError::Aborted)
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        let Some(grant) = self.grant.take() else {
            return;
        };
        // The next kernel's lock on all cards would wait for this claim.
        let is_in_the_way = lock_files::bellperson_locks_all_cards();
        if grant.stage != Stage::G2 && !is_in_the_way && !self.aborted {
            grant.hand_over();
        }
    }
}

/// Runs each share on a device of its own, and returns the results in order.
///
/// It keeps off the thread pools: a share that has yielded blocks its thread, and the
/// priority proof that it waits for may need those pools.
pub fn on_each_device<S: Send, R: Send>(
    shares: impl Iterator<Item = S>,
    work: impl Fn(u32, S) -> R + Sync,
) -> Vec<R> {
    let (mut shares, work) = ((0..).zip(shares), &work);
    let first = shares.next();
    thread::scope(|scope| {
        let others: Vec<_> = shares
            .map(|(device, share)| scope.spawn(move || work(device, share)))
            .collect();
        let first = first.map(|(device, share)| work(device, share));
        let others = others.into_iter().map(|other| {
            other
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        first.into_iter().chain(others).collect()
    })
}
