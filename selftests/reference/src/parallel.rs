// SPDX-License-Identifier: MIT
//! Loops over slices on every core. Chunks are the same whatever the count of cores.

use std::sync::Mutex;
use std::thread;

/// Items in a chunk: enough to hide taking it, and an inversion for each.
pub const CHUNK: usize = 4096;

/// Gives the results in no particular order.
pub fn map<I, R>(items: I, task: impl Fn(I::Item) -> R + Sync) -> Vec<R>
where
    I: Iterator + Send,
    R: Send,
{
    let items = Mutex::new(items);
    let next = || items.lock().unwrap().next();
    let work = || std::iter::from_fn(next).map(&task).collect::<Vec<R>>();
    let cores = thread::available_parallelism().map_or(1, usize::from);

    thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        let results = workers.into_iter().map(|worker| worker.join().unwrap());
        results.flatten().collect()
    })
}

/// Builds a vector from `chunk(number, length)`. The page faults are spread over the cores too.
pub fn build<T: Send>(count: usize, chunk: impl Fn(usize, usize) -> Vec<T> + Sync) -> Vec<T> {
    let mut result = Vec::with_capacity(count);
    let places = result.spare_capacity_mut()[..count].chunks_mut(CHUNK);

    map(places.enumerate(), |(number, places)| {
        let items = chunk(number, places.len());
        assert_eq!(items.len(), places.len());
        for (place, item) in places.iter_mut().zip(items) {
            place.write(item);
        }
    });
    // SAFETY: every chunk was written in full.
    unsafe { result.set_len(count) };
    result
}

pub fn copy<T: Copy + Send + Sync>(to: &mut [T], from: &[T]) {
    let pairs = to.chunks_mut(CHUNK).zip(from.chunks(CHUNK));
    map(pairs, |(to, from)| to.copy_from_slice(from));
}

pub fn equal<T: PartialEq + Sync>(a: &[T], b: &[T]) -> bool {
    let pairs = a.chunks(CHUNK).zip(b.chunks(CHUNK));
    a.len() == b.len() && !map(pairs, |(a, b)| a == b).contains(&false)
}
