//! Dot products of columns, the hot loop of a least-squares fit.
//!
//! The output is cut into small tiles whose sums stay in registers, so that each load serves
//! several products. The rows are cut into slabs that stay in cache while every tile visits them.
//! Columns are read where they lie: with few of them, packing would cost more than it saves.

use std::ops::Range;

use super::job::{Job, last_lanes};
use super::rows::Rows;
use super::sum::sum;
use super::terms;
use crate::backend::{Backend, align_stack};
use crate::number::Vector;

const LANES: usize = 8;
const SLAB: usize = 512;

impl Backend {
    /// The dot product of `a` and `b`, or NaN if their lengths differ.
    pub fn dot(self, a: &[f64], b: &[f64]) -> f64 {
        if a.len() != b.len() {
            return f64::NAN;
        }
        let [dot] = sum(terms::Dot, self, Rows { x: a, y: b, weights: None }, []);
        dot
    }

    /// Sets `out[i * right.len() + j]` to the dot product of `left[i]` and `right[j]`.
    ///
    /// If the columns differ in length or `out` is too short, `out` is filled with NaN.
    pub fn cross_products(self, left: &[&[f64]], right: &[&[f64]], out: &mut [f64]) {
        self.products(left, right, false, out);
    }

    /// Sets `out` to the symmetric matrix of the dot products of `columns`, computing each once.
    ///
    /// If the columns differ in length or `out` is too short, `out` is filled with NaN.
    pub fn gram(self, columns: &[&[f64]], out: &mut [f64]) {
        self.products(columns, columns, true, out);
    }

    fn products(self, left: &[&[f64]], right: &[&[f64]], symmetric: bool, out: &mut [f64]) {
        let rows = left.iter().chain(right).next().map_or(0, |column| column.len());
        let size = left.len() * right.len();
        if out.len() < size || left.iter().chain(right).any(|column| column.len() != rows) {
            return out.fill(f64::NAN);
        }
        let job = Products { left, right, symmetric, rows, out: &mut out[..size] };
        if rows < LANES { job.plain() } else { self.run(job) }
    }
}

struct Products<'a> {
    left: &'a [&'a [f64]],
    right: &'a [&'a [f64]],
    symmetric: bool,
    rows: usize,
    out: &'a mut [f64],
}

impl Job<f64> for Products<'_> {
    type Output = ();

    fn plain(mut self) {
        for (i, left) in self.left.iter().enumerate() {
            for (j, right) in self.right.iter().enumerate().skip(self.first_column(i)) {
                let dot = left.iter().zip(*right).fold(0.0, |dot, (a, b)| dot + a * b);
                self.out[i * self.right.len() + j] = dot;
            }
        }
        self.mirror();
    }

    #[inline(always)]
    fn vectorized<V: Vector<Element = f64>>(mut self, token: V::Token) {
        align_stack();
        self.out.fill(0.0);
        for start in (0..self.rows).step_by(SLAB) {
            let slab = start..self.rows.min(start + SLAB);
            // Narrow registers leave room for fewer sums. The shape does not change the bits.
            if V::AT_HAND >= 4 * 4 {
                self.add_slab::<V, 4, 4>(token, slab);
            } else {
                self.add_slab::<V, 2, 3>(token, slab);
            }
        }
        self.mirror();
    }
}

impl Products<'_> {
    /// Where the part of row `i` of the output that must be computed begins.
    #[inline(always)]
    fn first_column(&self, i: usize) -> usize {
        if self.symmetric { i } else { 0 }
    }

    fn mirror(&mut self) {
        let size = if self.symmetric { self.left.len() } else { 0 };
        for i in 1..size {
            for j in 0..i {
                self.out[i * size + j] = self.out[j * size + i];
            }
        }
    }

    /// Covers the output with tiles of at most `HEIGHT` by `WIDTH` sums.
    #[inline(always)]
    fn add_slab<V: Vector<Element = f64>, const HEIGHT: usize, const WIDTH: usize>(
        &mut self,
        token: V::Token,
        slab: Range<usize>,
    ) {
        for i in (0..self.left.len()).step_by(HEIGHT) {
            match HEIGHT.min(self.left.len() - i) {
                1 => self.add_band::<V, 1, WIDTH>(token, &slab, i),
                2 => self.add_band::<V, 2, WIDTH>(token, &slab, i),
                3 => self.add_band::<V, 3, WIDTH>(token, &slab, i),
                _ => self.add_band::<V, 4, WIDTH>(token, &slab, i),
            }
        }
    }

    #[inline(always)]
    fn add_band<V: Vector<Element = f64>, const H: usize, const WIDTH: usize>(
        &mut self,
        token: V::Token,
        slab: &Range<usize>,
        i: usize,
    ) {
        if self.symmetric {
            self.add_tile::<V, H, H, true>(token, slab, i, i);
        }
        for j in (self.first_column(i + H)..self.right.len()).step_by(WIDTH) {
            match WIDTH.min(self.right.len() - j) {
                1 => self.add_tile::<V, H, 1, false>(token, slab, i, j),
                2 => self.add_tile::<V, H, 2, false>(token, slab, i, j),
                3 => self.add_tile::<V, H, 3, false>(token, slab, i, j),
                _ => self.add_tile::<V, H, 4, false>(token, slab, i, j),
            }
        }
    }

    /// Adds a slab to the `H` by `W` sums from `(i, j)`, or to their upper triangle on the diagonal.
    #[inline(always)]
    fn add_tile<V: Vector<Element = f64>, const H: usize, const W: usize, const DIAGONAL: bool>(
        &mut self,
        token: V::Token,
        slab: &Range<usize>,
        i: usize,
        j: usize,
    ) {
        let (left, right) = (&self.left[i..][..H], &self.right[j..][..W]);
        let right = if DIAGONAL { left } else { right };
        let zero = V::splat(token, 0.0);
        let mut sums = [[zero; W]; H];

        let count = slab.len() / LANES;
        let (a, b) =
            (vectors::<H>(left, slab.start, count), vectors::<W>(right, slab.start, count));
        for at in 0..count {
            add_outer::<V, H, W, DIAGONAL>(&mut sums, load(token, a, at), load(token, b, at));
        }
        if !slab.len().is_multiple_of(LANES) {
            let gate = last_lanes::<f64, V>(token, slab.len() % LANES);
            let mut a: [V; H] = load(token, vectors(left, slab.end - LANES, 1), 0);
            let mut b: [V; W] = load(token, vectors(right, slab.end - LANES, 1), 0);
            for vector in &mut a {
                *vector = vector.gated(gate);
            }
            for vector in &mut b {
                *vector = vector.gated(gate);
            }
            add_outer::<V, H, W, DIAGONAL>(&mut sums, a, b);
        }

        for (h, sums) in sums.iter().enumerate() {
            let out = &mut self.out[(i + h) * self.right.len() + j..][..W];
            for w in 0..W {
                if !DIAGONAL || w >= h {
                    out[w] += sums[w].total();
                }
            }
        }
    }
}

/// `count` vectors of each column, from row `start`.
#[inline(always)]
fn vectors<'a, const N: usize>(
    columns: &[&'a [f64]],
    start: usize,
    count: usize,
) -> [&'a [[f64; LANES]]; N] {
    let mut vectors = [&[][..]; N];
    for i in 0..N {
        vectors[i] = &columns[i][start..].as_chunks().0[..count];
    }
    vectors
}

#[inline(always)]
fn load<V: Vector<Element = f64>, const N: usize>(
    token: V::Token,
    columns: [&[[f64; LANES]]; N],
    at: usize,
) -> [V; N] {
    let mut loaded = [V::splat(token, 0.0); N];
    for i in 0..N {
        loaded[i] = V::load(token, &columns[i][at]);
    }
    loaded
}

#[inline(always)]
fn add_outer<V: Vector, const H: usize, const W: usize, const DIAGONAL: bool>(
    sums: &mut [[V; W]; H],
    left: [V; H],
    right: [V; W],
) {
    for w in 0..W {
        for h in 0..H {
            if !DIAGONAL || w >= h {
                sums[h][w] = sums[h][w].add_product(left[h], right[w]);
            }
        }
    }
}
