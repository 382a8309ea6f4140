//! The order in which blocks are merged: one after another within a run, and runs pairwise. It
//! depends on the number of blocks alone, so threads cannot change the bits.

use std::ops::Range;

use crate::number::Real;

/// Blocks that are added in turn, to sums that can stay in registers.
const RUN: usize = 32;

/// Fewer blocks than this take less time than waking a thread does.
#[cfg(feature = "rayon")]
const BLOCKS_WORTH_A_THREAD: usize = 128;

/// Adds blocks `0..count` to `empty`.
#[inline(always)]
pub(crate) fn reduce<S: Copy + Send + Sync>(
    count: usize,
    parallel: bool,
    empty: S,
    add_block: impl Fn(&mut S, usize) + Sync,
    merge: impl Fn(&mut S, &S) + Sync,
) -> S {
    if count <= RUN {
        return fold(0..count, empty, &add_block);
    }
    pairwise(0..count, parallel, &move |run| fold(run, empty, &add_block), &merge)
}

/// Adds a run of blocks to `sums`.
#[inline(always)]
fn fold<S>(run: Range<usize>, mut sums: S, add_block: &impl Fn(&mut S, usize)) -> S {
    for block in run {
        add_block(&mut sums, block);
    }
    sums
}

#[cfg_attr(not(feature = "rayon"), expect(clippy::only_used_in_recursion))]
fn pairwise<S: Send>(
    blocks: Range<usize>,
    parallel: bool,
    run: &(dyn Fn(Range<usize>) -> S + Sync),
    merge: &(dyn Fn(&mut S, &S) + Sync),
) -> S {
    if blocks.len() <= RUN {
        return run(blocks);
    }
    let middle = blocks.start + blocks.len() / 2;
    let first = || pairwise(blocks.start..middle, parallel, run, merge);
    let second = || pairwise(middle..blocks.end, parallel, run, merge);
    let (mut first, second) = match () {
        #[cfg(feature = "rayon")]
        () if parallel && blocks.len() >= BLOCKS_WORTH_A_THREAD => rayon::join(first, second),
        () => (first(), second()),
    };
    merge(&mut first, &second);
    first
}

#[inline(always)]
pub(crate) fn add<R: Real, const N: usize>(sums: &mut [R; N], more: &[R; N]) {
    for (sum, &more) in sums.iter_mut().zip(more) {
        *sum = *sum + more;
    }
}
