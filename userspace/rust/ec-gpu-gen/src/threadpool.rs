// SPDX-License-Identifier: MIT
//! The threads on which bellperson does its own arithmetic.

use std::sync::mpsc::{self, Receiver};
use std::sync::LazyLock;
use std::{env, thread};

use yastl::{Pool, Scope};

/// Several, so that a thread which starts late or shares its core holds up the others less.
const JOBS_A_THREAD: usize = 4;

static THREADS: LazyLock<usize> = LazyLock::new(|| {
    let asked = env::var("EC_GPU_NUM_THREADS")
        .ok()
        .and_then(|count| count.parse().ok());
    asked
        .or_else(|| thread::available_parallelism().ok())
        .map_or(1, usize::from)
});

/// A thread for each core, or `EC_GPU_NUM_THREADS` of them.
pub static THREAD_POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new(*THREADS));

/// A handle on [`THREAD_POOL`].
#[derive(Clone, Debug, Default)]
pub struct Worker {}

impl Worker {
    /// Makes a handle.
    pub fn new() -> Self {
        Self {}
    }

    /// The logarithm of the count of threads, rounded down.
    pub fn log_num_threads(&self) -> u32 {
        THREADS.ilog2()
    }

    /// Starts a job on the pool.
    pub fn compute<R: Send + 'static>(
        &self,
        job: impl FnOnce() -> R + Send + 'static,
    ) -> Waiter<R> {
        let (sender, result) = mpsc::channel();
        // Nobody need be waiting any more.
        THREAD_POOL.spawn(move || drop(sender.send(job())));
        Waiter(result)
    }

    /// Like [`scoped`](Self::scoped), and tells `body` each job's share of `elements`.
    pub fn scope<'a, F, R>(&self, elements: usize, body: F) -> R
    where
        F: FnOnce(&Scope<'a>, usize) -> R,
    {
        self.scoped(|scope| body(scope, elements.div_ceil(JOBS_A_THREAD * *THREADS).max(1)))
    }

    /// Runs `body`, and waits for the jobs that it starts in the scope.
    pub fn scoped<'a, F, R>(&self, body: F) -> R
    where
        F: FnOnce(&Scope<'a>) -> R,
    {
        THREAD_POOL.scoped(body)
    }
}

/// A result that may not be there yet.
pub struct Waiter<T>(Receiver<T>);

impl<T> Waiter<T> {
    /// A result that is there already.
    pub fn done(value: T) -> Self {
        let (sender, result) = mpsc::channel();
        drop(sender.send(value));
        Self(result)
    }

    /// Takes the result, once.
    pub fn wait(&self) -> T {
        self.0
            .recv()
            .expect("the job panicked, or its result was taken")
    }
}
