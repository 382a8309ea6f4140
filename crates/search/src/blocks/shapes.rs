//! The shapes that searches start from, which all groups share.
//!
//! Plainly put: a search tries a pool of likely shapes on a group, with the sizes solved, and descends
//! from the best. Groups that have the same inputs have the same columns for a shape, so those are
//! worked out once, and trying a shape takes a few dot products.

use std::sync::{Arc, OnceLock};

use rand::{RngExt, SeedableRng};

use super::Blocks;
use super::batch::Batch;
use super::lane::Lane;
use crate::evaluation::{Evaluator, Meter, Monitor};
use crate::model::{LANES, row_by_row};
use crate::optimizer::redraw;
use crate::problem::{Data, Problem, Stream};

/// The most searches that a group gets, each from a pool of its own.
pub(super) const POOLS: usize = 16;
/// The shapes in a pool. With fewer, the best of them is too often outside the best fit's basin.
pub(super) const SHAPES: usize = 3 * LANES;
/// The groups whose rows the shapes are drawn to suit. Every pool has some from each.
const MODELS: usize = 8;
/// Fewer fitted shapes would mix into pools that all start from the same place.
const MIXED_FROM: usize = 12;
/// A column with less than this share of its length left by those before it adds nothing.
const DEPENDENT: f64 = 1e-7;

/// For each pool, its shapes, each as values of all of the curve's parameters.
#[derive(Clone)]
pub(crate) struct Pools(Vec<Vec<Vec<f64>>>);

impl Pools {
    pub fn draw(blocks: &Blocks, seed: u64) -> Self {
        let (mut pools, mut stream) = (vec![Vec::new(); POOLS], Stream::seed_from_u64(seed));
        // Some groups may have no rows to go by.
        let has_rows = |&group: &usize| {
            blocks.rows(group).filter(|&row| blocks.factor(row) > 0.0).nth(1).is_some()
        };
        let mut groups = blocks.sample(8 * MODELS);
        groups.retain(has_rows);
        let groups = Vec::from_iter(groups.iter().step_by(groups.len().div_ceil(MODELS).max(1)));
        for &&group in groups.iter().filter(|_| blocks.roles.sizes.len() < blocks.roles.order.len())
        {
            draw_for(blocks, group, SHAPES.div_ceil(groups.len()), &mut pools, &mut stream);
        }
        for pool in &mut pools {
            pool.resize(SHAPES, blocks.any_values());
        }
        Self(pools)
    }

    /// Gives the shared shapes among `values` those of any shape in the pools.
    pub fn redraw(&self, blocks: &Blocks, values: &mut [f64], stream: &mut Stream) {
        let drawn = &self.0[stream.random_range(1..POOLS)][stream.random_range(0..SHAPES)];
        let shapes =
            blocks.roles.shared.iter().filter(|index| blocks.space.nonlinear.contains(index));
        shapes.for_each(|&index| values[index] = drawn[index]);
    }

    /// Puts shapes that have been fitted in the first pool, as one group's often suit the next. If there
    /// are enough, half of each pool after it gets mixtures of them, up to the last few. Those and the other
    /// halves keep their draws, for the odd group.
    pub fn learn<'v>(&mut self, fitted: impl IntoIterator<Item = &'v [f64]>) {
        let fitted = Vec::from_iter(fitted);
        self.0[0].iter_mut().zip(&fitted).for_each(|(shape, fitted)| shape.copy_from_slice(fitted));
        let mut stream = Stream::seed_from_u64(0);
        let pools = self.0[1..POOLS / 2].iter_mut().filter(|_| fitted.len() >= MIXED_FROM);
        let mixed = pools.flat_map(|pool| pool.iter_mut().step_by(2));
        for (index, value) in mixed.flat_map(|shape| shape.iter_mut().enumerate()) {
            *value = fitted[stream.random_range(0..fitted.len())][index];
        }
    }
}

fn draw_for(
    blocks: &Blocks,
    group: usize,
    count: usize,
    pools: &mut [Vec<Vec<f64>>],
    stream: &mut Stream,
) -> Option<()> {
    let (rows, model) = (blocks.rows(group), blocks.groups.model(group..group + 1, &[])?);
    let used = Vec::from_iter((0..rows.len()).filter(|at| blocks.factor(rows.start + at) > 0.0));
    let observed = used.iter().map(|at| blocks.observed[rows.start + at]).collect();
    let data = Arc::new(Data::new(used.into_iter().collect(), observed, None));
    let problem = Problem::new(&*model, rows.len(), Some(data), blocks.backend).ok()?;
    let mut which = [&problem.space.nonlinear[..], &blocks.roles.shapes].concat();
    which.sort_unstable();
    which.dedup();
    let (monitor, blank) = (Monitor::new(None, None), blocks.any_values());
    Evaluator::apart(&problem, &mut Meter::new(&monitor, u64::MAX, None), |evaluator| {
        for pool in pools {
            pool.extend((0..count).map(|_| {
                let (mut values, row) = (blank.clone(), stream.random_range(0..problem.rows()));
                redraw(evaluator, &mut values, &which, row, stream);
                values
            }));
        }
    });
    Some(())
}

/// Finds each lane's best shape in a pool.
pub(super) struct Ranking<'a> {
    blocks: &'a Blocks<'a>,
    pools: &'a Pools,
    /// The values of the parameters that are not a group's own.
    values: &'a [f64],
    /// A group whose inputs and weights many others have.
    common: Option<usize>,
    inputs: Vec<&'a [f64]>,
    /// For each pool and each of its shapes: on the common rows, orthonormal columns for the sizes,
    /// and then the curve without them.
    tables: [OnceLock<Vec<f64>>; POOLS],
}

impl<'a> Ranking<'a> {
    pub fn new(blocks: &'a Blocks, pools: &'a Pools, values: &'a [f64]) -> Self {
        let (inputs, tables) = (blocks.groups.inputs(), Default::default());
        let ranking = Self { blocks, pools, values, common: None, inputs, tables };
        let sample = blocks.sample(MODELS);
        let likes =
            |&group: &usize| sample.iter().filter(|&&own| ranking.are_alike(own, group)).count();
        // A table knows nothing of bounds.
        let is_plain = !ranking.inputs.is_empty() && !blocks.roles.has_bounded_sizes;
        let common =
            sample.iter().copied().max_by_key(likes).filter(|own| is_plain && likes(own) > 1);
        Self { common, ..ranking }
    }

    pub fn is_common(&self, group: usize) -> bool {
        self.common.is_some_and(|common| self.are_alike(common, group))
    }

    fn are_alike(&self, a: usize, b: usize) -> bool {
        let (blocks, a, b) = (self.blocks, self.blocks.rows(a), self.blocks.rows(b));
        self.inputs.iter().all(|input| input[a.clone()] == input[b.clone()])
            && a.zip(b).all(|(a, b)| blocks.factor(a) == blocks.factor(b))
    }

    /// Gives each lane of the `batch` its best shape in a `pool`.
    pub fn choose(&self, batch: &mut Batch, pool: usize, is_common: bool) {
        let (shapes, all) = (&self.blocks.roles.shapes, &self.pools.0[pool]);
        let table = self
            .common
            .filter(|_| is_common)
            .map(|common| self.tables[pool].get_or_init(|| self.table(common, pool)));
        let chosen = self.blocks.backend.vectorize(
            #[inline(always)]
            || {
                let (mut least, mut chosen) = (Lane::all(f64::INFINITY), Lane::ZERO);
                for (at, shape) in all.iter().enumerate() {
                    let squares = match table {
                        Some(table) => left_by(batch, &table[at * table.len() / SHAPES..]),
                        None => {
                            for &index in shapes {
                                batch.confine(index, Lane::all(shape[index]));
                            }
                            batch.project()
                        }
                    };
                    let is_better = Lane::test(|lane| squares[lane] < least[lane]);
                    (least, chosen) = (
                        is_better.choose(squares, least),
                        is_better.choose(Lane::all(at as f64), chosen),
                    );
                }
                chosen
            },
        );
        for &index in shapes {
            batch.confine(index, Lane::of(|lane| all[chosen[lane] as usize][index]));
        }
    }

    fn table(&self, common: usize, pool: usize) -> Vec<f64> {
        let (roles, backend) = (&self.blocks.roles, self.blocks.backend);
        let (mut batch, mut table) = (Batch::new(self.blocks, self.values), Vec::new());
        batch.load([common]);
        for shapes in self.pools.0[pool].chunks(LANES) {
            for &index in &roles.shapes {
                batch.confine(index, Lane::of(|lane| shapes[lane][index]));
            }
            batch.project();
            let columns = batch.columns.clone();
            let squares = batch.linearize(&[]);
            for lane in 0..LANES {
                let first = table.len();
                for column in columns.chunks(batch.len()).take(roles.sizes.len()) {
                    let mut column = Vec::from_iter(column.iter().map(|row| row[lane]));
                    let length = backend.dot(&column, &column).sqrt();
                    for earlier in table[first..].chunks(batch.len()) {
                        let overlap = backend.dot(earlier, &column);
                        column
                            .iter_mut()
                            .zip(earlier)
                            .for_each(|(own, other)| *own -= overlap * other);
                    }
                    let left = backend.dot(&column, &column).sqrt();
                    table.extend(
                        column
                            .iter()
                            .map(|own| if left > DEPENDENT * length { own / left } else { 0.0 }),
                    );
                }
                let unexplained =
                    columns[roles.sizes.len() * batch.len()..].iter().zip(&batch.scaled);
                table.extend(unexplained.map(|(left, scaled)| scaled[lane] - left[lane]));
                if !squares[lane].is_finite() {
                    table[first..].fill(f64::NAN);
                }
            }
        }
        table
    }
}

/// The sum of squares that a shape leaves, by its `columns` in a table.
#[inline(always)]
fn left_by(batch: &Batch, columns: &[f64]) -> Lane {
    let (roles, rows) = (&batch.blocks.roles, batch.len());
    let (sized, rest) = columns.split_at(roles.sizes.len() * rows);
    let mut squares = batch.total;
    if roles.has_rest {
        squares = Lane::ZERO;
        for (&scaled, &rest) in row_by_row(batch.scaled.iter().zip(rest)) {
            let left = scaled - Lane::all(rest);
            squares += left * left;
        }
    }
    for column in sized.chunks_exact(rows) {
        let mut overlap = Lane::ZERO;
        for (&scaled, &own) in row_by_row(batch.scaled.iter().zip(column)) {
            overlap += scaled * Lane::all(own);
        }
        if roles.has_rest {
            overlap -= Lane::all(column.iter().zip(rest).map(|(own, rest)| own * rest).sum());
        }
        squares -= overlap * overlap;
    }
    squares
}
