//! The one vector loop behind every metric.
//!
//! Vectors of rows are dealt in turn to a fixed number of chains. Which lane of which chain a row
//! joins depends on its position alone, so no backend or loop order changes the bits.

use std::marker::PhantomData;

use super::last_lanes;
use super::sum::{Rows, Total, add};
use super::terms::{Terms, Unit, Weighted};
use crate::backend::align_stack;
use crate::number::{Float, Vector};

/// Vectors summed side by side, enough to hide the latency of a fused multiply-add.
pub(super) const CHAINS: usize = 4;

/// Rounds dealt at a time when the sums outnumber the registers, so that each is fetched less often.
const DEPTH: usize = 4;

pub(super) struct Chains<K, V: Vector, const N: usize, const C: usize> {
    token: V::Token,
    sums: [[V; N]; CHAINS],
    constants: [V; C],
    terms: PhantomData<K>,
}

impl<K: Terms<N, C>, T: Float, V: Vector<Element = T>, const N: usize, const C: usize>
    Chains<K, V, N, C>
{
    #[inline(always)]
    pub fn new(token: V::Token, values: [f64; C]) -> Self {
        let zero = V::splat(token, T::default());
        let mut constants = [zero; C];
        for i in 0..C {
            constants[i] = V::splat(token, T::nearest(values[i]));
        }
        Self { token, sums: [[zero; N]; CHAINS], constants, terms: PhantomData }
    }

    /// Deals `ROUNDS` vectors to each chain for as long as `rows` last, and returns the rest. One
    /// chain takes all of its vectors before the next, so only its sums need be in registers.
    #[inline(always)]
    fn add_rounds<'a, const ROUNDS: usize>(&mut self, mut rows: Rows<'a, T>) -> Rows<'a, T> {
        let step = ROUNDS * CHAINS * V::LANES;
        while rows.len() >= step {
            // Written out, because the compiler will not unroll a loop this large.
            self.add_to_chain::<ROUNDS>(0, rows);
            self.add_to_chain::<ROUNDS>(1, rows);
            self.add_to_chain::<ROUNDS>(2, rows);
            self.add_to_chain::<ROUNDS>(3, rows);
            rows = rows.slice(step..rows.len());
        }
        rows
    }

    #[inline(always)]
    fn add_to_chain<const ROUNDS: usize>(&mut self, chain: usize, rows: Rows<T>) {
        let Self { token, constants, .. } = *self;
        let mut sums = self.sums[chain];
        for round in 0..ROUNDS {
            let at = (round * CHAINS + chain) * V::LANES;
            let (x, y) = (V::load(token, &rows.x[at..]), V::load(token, &rows.y[at..]));
            sums = match rows.weights {
                None => K::add(sums, x, y, Unit, constants),
                Some(w) => K::add(sums, x, y, Weighted(V::load(token, &w[at..])), constants),
            };
        }
        self.sums[chain] = sums;
    }

    /// The sums over `rows`, which must fill at least one vector.
    #[inline(always)]
    pub fn total(mut self, rows: Rows<T>) -> [Total; N] {
        let (token, len) = (self.token, rows.len());
        let mut rest = rows;
        if CHAINS * N > V::AT_HAND {
            align_stack();
            rest = self.add_rounds::<DEPTH>(rest);
        }
        rest = self.add_rounds::<1>(rest);
        for chain in 0..CHAINS - 1 {
            if rest.len() >= (chain + 1) * V::LANES {
                self.add_to_chain::<1>(chain, rest);
            }
        }
        let [a, b, c, mut d] = self.sums;
        if !len.is_multiple_of(V::LANES) {
            let last = rows.slice(len - V::LANES..len);
            let mut gate = last_lanes::<T, V>(token, len % V::LANES);
            if let Some(weights) = last.weights {
                gate = V::load(token, weights).gated(gate);
            }
            let (x, y) = (V::load(token, last.x), V::load(token, last.y));
            d = K::add(d, x, y, Weighted(gate), self.constants);
        }

        let mut totals = [[0.0; 2]; N];
        for (total, lanes) in totals.iter_mut().zip(add(add(a, b), add(c, d))) {
            *total = [lanes.total().into(); 2];
        }
        totals
    }
}
