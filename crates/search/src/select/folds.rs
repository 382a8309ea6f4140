//! Ways to divide rows into folds. Each lists a fold's rows in ascending order.
//!
//! Neighbouring rows of a time series are alike, so shuffling them flatters a model that overfits.
//! Use [`blocks`] or [`forward`] there.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::hash::Hash;
use std::ops::Range;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::SelectError;

/// The most that folds times rows may come to: enough to leave each of 10,000 rows out in turn.
pub const MAX_FOLD_ROWS: usize = 100_000_000;

/// One division of the rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    /// The rows to learn from.
    pub train: Vec<usize>,
    /// The rows to measure the loss on.
    pub test: Vec<usize>,
}

/// Deals `rows` rows at random into `count` folds.
pub fn shuffled(rows: usize, count: usize, seed: u64) -> Result<Vec<Fold>, SelectError> {
    check(rows, count, 2)?;
    Ok(deal(vec![(0..rows).collect()], count, seed))
}

/// Deals the rows at random, giving each fold the same number of each label, to within one.
pub fn stratified<T: Eq + Hash>(
    labels: &[T],
    count: usize,
    seed: u64,
) -> Result<Vec<Fold>, SelectError> {
    check(labels.len(), count, 2)?;
    Ok(deal(rows_by_key(labels), count, seed))
}

/// Keeps the rows of each group together, in folds of nearly equal size where the groups allow.
pub fn grouped<T: Eq + Hash>(groups: &[T], count: usize) -> Result<Vec<Fold>, SelectError> {
    check(groups.len(), count, 2)?;
    let mut members = rows_by_key(groups);
    if members.len() < count {
        return Err(SelectError::TooFewGroups { groups: members.len(), folds: count });
    }
    members.sort_by_key(|rows| Reverse(rows.len()));
    let mut sizes: BinaryHeap<_> = (0..count).map(|fold| Reverse((0, fold))).collect();
    let mut fold_of_row = vec![0; groups.len()];
    for rows in members {
        if let Some(mut smallest) = sizes.peek_mut() {
            let Reverse((size, fold)) = &mut *smallest;
            *size += rows.len();
            rows.into_iter().for_each(|row| fold_of_row[row] = *fold);
        }
    }
    Ok(partition(&fold_of_row, count))
}

/// Tests on `count` contiguous blocks, and trains on all rows more than `gap` rows from the block.
pub fn blocks(rows: usize, count: usize, gap: usize) -> Result<Vec<Fold>, SelectError> {
    inner_blocks(rows, count, gap, 0)
}

/// Like [`blocks`], but the first and last `ends` rows are in no block, and are always trained on.
/// No block is then an extrapolation, where a true model can fail by more than a false one does
/// on all the others.
pub fn inner_blocks(
    rows: usize,
    count: usize,
    gap: usize,
    ends: usize,
) -> Result<Vec<Fold>, SelectError> {
    let inner = rows.saturating_sub(ends.saturating_mul(2));
    check(inner, count, 2).and(check(rows, count, 2))?;
    let fold = |index| {
        let Range { start, end } = block(inner, count, index);
        let before = 0..ends + start.saturating_sub(gap);
        let after = ends + end.saturating_add(gap).min(inner)..rows;
        with_gap(before.chain(after).collect(), ends + start..ends + end, gap)
    };
    (0..count).map(fold).collect()
}

/// Cuts the rows into `count + 1` blocks and tests on all but the first. Each fold trains on the
/// rows before its block, less the last `gap` of them.
pub fn forward(rows: usize, count: usize, gap: usize) -> Result<Vec<Fold>, SelectError> {
    check(rows, count, 1)?;
    if rows == count {
        return Err(SelectError::TooFewRows { rows, folds: count });
    }
    let fold = |index| {
        let test = block(rows, count + 1, index);
        with_gap((0..test.start.saturating_sub(gap)).collect(), test, gap)
    };
    (1..=count).map(fold).collect()
}

fn check(rows: usize, folds: usize, least: usize) -> Result<(), SelectError> {
    if folds < least {
        Err(SelectError::TooFewFolds { folds, least })
    } else if rows < folds {
        Err(SelectError::TooFewRows { rows, folds })
    } else if rows.saturating_mul(folds) > MAX_FOLD_ROWS {
        Err(SelectError::FoldsTooLarge { folds, rows })
    } else {
        Ok(())
    }
}

fn block(rows: usize, count: usize, index: usize) -> Range<usize> {
    index * rows / count..(index + 1) * rows / count
}

fn with_gap(train: Vec<usize>, test: Range<usize>, gap: usize) -> Result<Fold, SelectError> {
    if train.is_empty() {
        return Err(SelectError::GapTooWide { gap });
    }
    Ok(Fold { train, test: test.collect() })
}

/// The rows that share each key, in the order that the keys first appear.
fn rows_by_key<T: Eq + Hash>(keys: &[T]) -> Vec<Vec<usize>> {
    let mut rows: HashMap<&T, Vec<usize>> = HashMap::new();
    for (row, key) in keys.iter().enumerate() {
        rows.entry(key).or_default().push(row);
    }
    let mut rows: Vec<_> = rows.into_values().collect();
    rows.sort_unstable_by_key(|rows| rows[0]);
    rows
}

/// Shuffles each pile and deals them round the folds, each going on where the last one stopped.
fn deal(mut piles: Vec<Vec<usize>>, count: usize, seed: u64) -> Vec<Fold> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    piles.iter_mut().for_each(|pile| pile.shuffle(&mut random));
    let mut fold_of_row = vec![0; piles.iter().map(Vec::len).sum()];
    for (turn, row) in piles.into_iter().flatten().enumerate() {
        fold_of_row[row] = turn % count;
    }
    partition(&fold_of_row, count)
}

fn partition(fold_of_row: &[usize], count: usize) -> Vec<Fold> {
    let fold = |index| {
        let (test, train) = (0..fold_of_row.len()).partition(|&row| fold_of_row[row] == index);
        Fold { train, test }
    };
    (0..count).map(fold).collect()
}
