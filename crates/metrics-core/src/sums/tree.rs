//! Pairwise merging of blocks.

use std::ops::Range;

use crate::number::Real;

/// Merges the results of a non-empty range of blocks. The tree's shape depends on the range alone,
/// so threads cannot change the bits.
pub(crate) fn reduce<S: Send>(
    blocks: Range<usize>,
    parallel: bool,
    block: &(impl Fn(usize) -> S + Sync),
    merge: &(impl Fn(&mut S, &S) + Sync),
) -> S {
    if blocks.len() == 1 {
        return block(blocks.start);
    }
    let middle = blocks.start + blocks.len().div_ceil(2);
    let half = |half: Range<usize>| reduce(half, parallel, block, merge);
    #[cfg(feature = "rayon")]
    if parallel && blocks.len() >= BLOCKS_WORTH_A_THREAD {
        let (mut first, second) =
            rayon::join(|| half(blocks.start..middle), || half(middle..blocks.end));
        merge(&mut first, &second);
        return first;
    }
    let mut first = half(blocks.start..middle);
    merge(&mut first, &half(middle..blocks.end));
    first
}

/// Fewer blocks than this take less time than waking a thread does.
#[cfg(feature = "rayon")]
const BLOCKS_WORTH_A_THREAD: usize = 128;

#[inline(always)]
pub(crate) fn add<R: Real, const N: usize>(a: [R; N], b: [R; N]) -> [R; N] {
    std::array::from_fn(|i| a[i] + b[i])
}
