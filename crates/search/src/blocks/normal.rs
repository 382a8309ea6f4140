//! Normal equations in every lane, and their solution by `LDLᵀ` elimination.

use std::ops::{Index, IndexMut, Range};

use super::lane::Lane;
use crate::model::row_by_row;

/// A column with less than this share of its squares left by those before it is rounding error.
const DEPENDENT: f64 = 1e-14;

/// The dot products of some columns, of which the last is the residual.
///
/// Eliminating the first columns leaves, in the corner after them, the equations of the others with
/// those solved for. Its last cell is the sum of squares that they would leave.
#[derive(Clone, Default)]
pub(super) struct Normal {
    /// The lower triangle, by rows.
    pub cells: Vec<Lane>,
    /// Each column's sum of squares, before any elimination.
    pub norms: Vec<Lane>,
    /// The inverse of each pivot, or zero where its column takes no part.
    inverses: Vec<Lane>,
}

impl Index<(usize, usize)> for Normal {
    type Output = Lane;

    #[inline(always)]
    fn index(&self, (row, column): (usize, usize)) -> &Lane {
        &self.cells[row * (row + 1) / 2 + column]
    }
}

impl IndexMut<(usize, usize)> for Normal {
    #[inline(always)]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut Lane {
        &mut self.cells[row * (row + 1) / 2 + column]
    }
}

impl Normal {
    /// The place of the residual.
    #[inline(always)]
    pub fn last(&self) -> usize {
        self.norms.len() - 1
    }

    #[inline(always)]
    pub fn squares(&self) -> Lane {
        self.cells[self.cells.len() - 1]
    }

    /// Takes the products of `columns` of so many `rows`, which stand end to end.
    #[inline(always)]
    pub fn fill(&mut self, columns: &[Lane], rows: usize) {
        self.cells.clear();
        self.norms.clear();
        for (at, column) in columns.chunks_exact(rows).enumerate() {
            for other in columns.chunks_exact(rows).take(at + 1) {
                self.cells.push(Lane::dot(column, other));
            }
            self.norms.push(self.squares());
        }
    }

    #[inline(always)]
    pub fn copy(&mut self, other: &Self) {
        self.cells.clone_from(&other.cells);
        self.norms.clone_from(&other.norms);
        self.inverses.clone_from(&other.inverses);
    }

    /// Eliminates the next `columns`, with something `added` to each one's pivot. Adding infinity
    /// holds its parameter still.
    #[inline(always)]
    pub fn eliminate(&mut self, columns: Range<usize>, added: &[Lane]) {
        self.inverses.truncate(columns.start);
        for column in columns {
            let (pivot, norm) = (self[(column, column)] + added[column], self.norms[column]);
            let counts = Lane::test(|lane| pivot[lane] > DEPENDENT * norm[lane]);
            let inverse = counts.choose(Lane::of(|lane| pivot[lane].recip()), Lane::ZERO);
            self.inverses.push(inverse);
            for row in column + 1..self.norms.len() {
                let factor = self[(row, column)] * inverse;
                for other in row_by_row(column + 1..row + 1) {
                    let change = factor * self[(other, column)];
                    self[(row, other)] -= change;
                }
            }
        }
    }

    /// The multiples of the eliminated columns that come nearest to a later one, the `target`.
    #[inline(always)]
    pub fn solve(&self, target: usize, multiples: &mut Vec<Lane>) {
        self.solve_first(self.inverses.len(), target, multiples);
    }

    #[inline(always)]
    fn solve_first(&self, count: usize, target: usize, multiples: &mut Vec<Lane>) {
        multiples.resize(count, Lane::ZERO);
        for column in (0..count).rev() {
            let mut rest = self[(target, column)];
            for (later, &multiple) in row_by_row(multiples.iter().enumerate().skip(column + 1)) {
                rest -= self[(later, column)] * multiple;
            }
            multiples[column] = rest * self.inverses[column];
        }
    }

    /// A root `R` of the inverse of the eliminated block, which is `RRᵀ`, by rows.
    #[inline(always)]
    pub fn root(&self, root: &mut Vec<Lane>, scratch: &mut Vec<Lane>) {
        let count = self.inverses.len();
        root.clear();
        root.resize(count * count, Lane::ZERO);
        for (source, inverse) in self.inverses.iter().enumerate() {
            let size = Lane::of(|lane| inverse[lane].sqrt());
            self.solve_first(source, source, scratch);
            root[source * count + source] = size;
            for (row, &multiple) in scratch.iter().enumerate() {
                root[row * count + source] -= multiple * size;
            }
        }
    }
}
