//! Rewrites a graph so that it has a value wherever its mathematics has one.

mod fault;
mod holes;
mod series;
mod tails;

pub(crate) use fault::fault;

use crate::graph::{Graph, Id};

/// A node equal to `root`, which neither overflows in `exp·erfc` nor has holes on these `columns`.
pub(crate) fn mended(
    graph: &mut Graph,
    root: Id,
    columns: &[&[f64]],
    rows: usize,
    parameters: usize,
) -> Id {
    let filled = holes::filled(graph, root, columns, rows, parameters);
    tails::joined(graph, filled)
}
