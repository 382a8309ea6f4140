//! The one vector loop behind every metric.
//!
//! Vectors of rows are dealt in turn to a fixed number of chains. Which lane of which chain a row
//! joins depends on its position alone, so no backend, loop order or grouping changes the bits.

use std::marker::PhantomData;

use super::job::last_lanes;
use super::rows::Group;
use super::summand::{CHAINS, Terms, Total, Unit, Weight, Weighted, add};
use crate::backend::align_stack;
use crate::number::{Float, Vector};

/// Rounds dealt at a time when the sums outnumber the registers, so that each is fetched less often.
const DEPTH: usize = 4;

/// The `N` sums of `K` for each of `M` models.
pub(super) struct Chains<K, V: Vector, const N: usize, const C: usize, const M: usize> {
    token: V::Token,
    sums: [[[V; N]; M]; CHAINS],
    constants: [[V; C]; M],
    terms: PhantomData<K>,
}

impl<K, T, V, const N: usize, const C: usize, const M: usize> Chains<K, V, N, C, M>
where
    K: Terms<N, C>,
    T: Float,
    V: Vector<Element = T>,
{
    #[inline(always)]
    pub fn new(token: V::Token, values: [[f64; C]; M]) -> Self {
        let zero = V::splat(token, T::default());
        let mut constants = [[zero; C]; M];
        for m in 0..M {
            for i in 0..C {
                constants[m][i] = V::splat(token, T::nearest(values[m][i]));
            }
        }
        Self { token, sums: [[[zero; N]; M]; CHAINS], constants, terms: PhantomData }
    }

    /// The sums over `rows`, which must fill at least one vector.
    #[inline(always)]
    pub fn total(mut self, rows: Group<T, M>) -> [[Total; N]; M] {
        let (token, len) = (self.token, rows.len());
        let mut rest = rows;
        if K::CHAINS * N * M > V::AT_HAND {
            align_stack();
        }
        // A group's rows come from beyond the first-level cache, and prefetch best in order.
        if M == 1 && K::CHAINS * N > V::AT_HAND {
            rest = self.add_rounds::<DEPTH>(rest);
        }
        rest = self.add_rounds::<1>(rest);
        self.add_leftover(0, rest);
        self.add_leftover(1, rest);
        self.add_leftover(2, rest);
        if !len.is_multiple_of(V::LANES) {
            let mut gate = last_lanes::<T, V>(token, len % V::LANES);
            if let Some(weights) = rows.weights {
                gate = V::load(token, &weights[len - V::LANES..]).gated(gate);
            }
            self.add_vector(CHAINS - 1, rows, len - V::LANES, Weighted(gate));
        }

        let [a, b, c, d] = self.sums;
        let mut totals = [[[0.0; 2]; N]; M];
        for m in 0..M {
            for (total, lanes) in totals[m].iter_mut().zip(add(add(a[m], b[m]), add(c[m], d[m]))) {
                *total = [lanes.total().into(); 2];
            }
        }
        totals
    }

    /// Deals `ROUNDS` vectors to each chain for as long as `rows` last, and returns the rest. One
    /// chain takes all of its vectors before the next, so only its sums need be in registers.
    #[inline(always)]
    fn add_rounds<'a, const ROUNDS: usize>(
        &mut self,
        mut rows: Group<'a, T, M>,
    ) -> Group<'a, T, M> {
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

    /// Gives `chain` its vector of a last, partial round.
    #[inline(always)]
    fn add_leftover(&mut self, chain: usize, rows: Group<T, M>) {
        if rows.len() >= (chain + 1) * V::LANES {
            self.add_to_chain::<1>(chain, rows);
        }
    }

    #[inline(always)]
    fn add_to_chain<const ROUNDS: usize>(&mut self, chain: usize, rows: Group<T, M>) {
        for round in 0..ROUNDS {
            let at = (round * CHAINS + chain) * V::LANES;
            match rows.weights {
                None => self.add_vector(chain, rows, at, Unit),
                Some(w) => {
                    self.add_vector(chain, rows, at, Weighted(V::load(self.token, &w[at..])))
                }
            }
        }
    }

    #[inline(always)]
    fn add_vector(&mut self, chain: usize, rows: Group<T, M>, at: usize, weight: impl Weight<V>) {
        let (chain, y) = (chain % K::CHAINS, V::load(self.token, &rows.y[at..]));
        for m in 0..M {
            let x = V::load(self.token, &rows.models[m][at..]);
            self.sums[chain][m] = K::add(self.sums[chain][m], x, y, weight, self.constants[m]);
        }
    }
}
