// SPDX-License-Identifier: MIT
//! Which of a circuit's variables have a base in a query.

use std::iter;
use std::sync::Arc;

use bitvec::prelude::{BitVec, Lsb0};
use bitvec::slice::BitValIter;
use ff::PrimeField;
use rayon::prelude::*;

/// Variables in a thread's job: enough to hide the cost of handing it out.
const JOB_SIZE: usize = 1 << 14;

/// Says for each variable whether it has a base.
pub trait QueryDensity: Sized {
    /// The answers.
    type Iter: Iterator<Item = bool>;

    /// The answers, in order.
    fn iter(self) -> Self::Iter;
    /// How many variables there are, if that is fixed.
    fn get_query_size(self) -> Option<usize>;
    /// Keeps the exponents of the variables that have a base.
    fn generate_exps<F: PrimeField>(self, exponents: Arc<Vec<F::Repr>>) -> Arc<Vec<F::Repr>>;
}

/// Every variable has a base.
#[derive(Clone, Debug)]
pub struct FullDensity;

impl AsRef<Self> for FullDensity {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl QueryDensity for &FullDensity {
    type Iter = iter::Repeat<bool>;

    fn iter(self) -> Self::Iter {
        iter::repeat(true)
    }

    fn get_query_size(self) -> Option<usize> {
        None
    }

    fn generate_exps<F: PrimeField>(self, all: Arc<Vec<F::Repr>>) -> Arc<Vec<F::Repr>> {
        all
    }
}

/// Notes during synthesis which variables a query uses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DensityTracker {
    /// A bit for each variable.
    pub bv: BitVec,
    /// How many are set.
    pub total_density: usize,
}

impl DensityTracker {
    /// Starts with no variables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an unused variable.
    pub fn add_element(&mut self) {
        self.bv.push(false);
    }

    /// Notes that a variable is used.
    pub fn inc(&mut self, variable: usize) {
        self.total_density += usize::from(!self.bv.replace(variable, true));
    }

    /// How many variables are used.
    pub fn get_total_density(&self) -> usize {
        self.total_density
    }

    /// Appends another part's variables. Among inputs, both parts' first is the same constant one.
    pub fn extend(&mut self, other: &Self, are_inputs: bool) {
        let shared = usize::from(are_inputs && !self.bv.is_empty() && !other.bv.is_empty());
        if other.bv[..shared].any() {
            self.inc(0);
        }
        self.total_density += other.bv[shared..].count_ones();
        self.bv.extend_from_bitslice(&other.bv[shared..]);
    }
}

impl<'a> QueryDensity for &'a DensityTracker {
    type Iter = BitValIter<'a, usize, Lsb0>;

    fn iter(self) -> Self::Iter {
        self.bv.iter().by_vals()
    }

    fn get_query_size(self) -> Option<usize> {
        Some(self.bv.len())
    }

    /// On all cores, since one would take longer over this than a card takes over the sum.
    fn generate_exps<F: PrimeField>(self, all: Arc<Vec<F::Repr>>) -> Arc<Vec<F::Repr>> {
        let used = &self.bv[..all.len().min(self.bv.len())];
        let count = used.count_ones();
        if count == all.len() {
            return all;
        }
        let mut kept = Vec::new();
        kept.par_extend(
            (0..count)
                .into_par_iter()
                .with_min_len(JOB_SIZE)
                .map(|_| F::Repr::default()),
        );
        let mut rest = kept.as_mut_slice();
        let mut jobs = Vec::new();
        for (used, from) in used.chunks(JOB_SIZE).zip(all.chunks(JOB_SIZE)) {
            let to;
            (to, rest) = rest.split_at_mut(used.count_ones());
            jobs.push((used, from, to));
        }
        jobs.into_par_iter().for_each(|(used, from, to)| {
            for (slot, variable) in to.iter_mut().zip(used.iter_ones()) {
                *slot = from[variable];
            }
        });
        Arc::new(kept)
    }
}
