//! Fills removable holes, such as that of `sin(b*x)/(b*x)` at x = 0, with their limits.
//!
//! A limit is an expression in the parameters, so it keeps its derivatives and its linear terms.

use metrics_core::Backend;

use super::series::Expansion;
use crate::analysis::LARGEST;
use crate::evaluate::{Program, Tape};
use crate::graph::{Binary, Function, Graph, Id, Node, ONE, Probe, generic};

/// The most places that are examined. More zeros than this are underflow, and not holes.
const MOST_PLACES: usize = 16;
/// Limits from two directions are the same if they differ by less than this share.
const SAME: f64 = 1e-9;

/// Some columns, each with a value.
type Place = Vec<(usize, f64)>;

pub(super) fn filled(
    graph: &mut Graph,
    root: Id,
    columns: &[&[f64]],
    rows: usize,
    parameters: usize,
) -> Id {
    places(graph, root, columns, rows, parameters).into_iter().fold(root, |root, place| {
        // A series that outgrows the graph's limits must not cost the formula its fit.
        let mut trial = graph.clone();
        let filled = fill(&mut trial, root, &place, columns, parameters);
        if filled == root || trial.check().is_err() {
            return root;
        }
        *graph = trial;
        filled
    })
}

/// Where a divisor or the argument of a logarithm is zero, whatever the parameters are.
fn places(
    graph: &Graph,
    root: Id,
    columns: &[&[f64]],
    rows: usize,
    parameters: usize,
) -> Vec<Place> {
    let critical = |id: Id| match graph.nodes[id] {
        Node::Call(Function::Recip | Function::Ln | Function::Log10 | Function::Log2, zero)
        | Node::Binary(Binary::Div, [_, zero]) => Some(zero),
        _ => None,
    };
    let mut zeros = Vec::from_iter(graph.reachable([root]).into_iter().filter_map(critical));
    zeros.retain(|&id| graph.is_varying(id) && graph.facts[id].size <= LARGEST);
    let mut places = Vec::new();
    let program = || Program::new(graph, &zeros, columns, rows, parameters, Backend::detect()).ok();
    let Some(program) = (!zeros.is_empty()).then(program).flatten() else { return places };
    let mut tape = Tape::new(&program);
    tape.set_all(&Vec::from_iter((0..parameters).map(generic)));
    for &zero in &zeros {
        let read = Vec::from_iter(graph.reachable([zero]).into_iter().filter_map(|id| {
            if let Node::Column(index) = graph.nodes[id] { Some(index) } else { None }
        }));
        let mut zero_rows = Vec::new();
        for rows in program.windows() {
            tape.window(rows.clone());
            let values = tape.column(zero);
            if values.contains(&0.0) {
                zero_rows.extend(rows.zip(values).filter(|(_, v)| **v == 0.0).map(|(row, _)| row));
            }
        }
        for row in zero_rows {
            let place = Place::from_iter(read.iter().map(|&index| (index, columns[index][row])));
            if places.len() < MOST_PLACES && !places.contains(&place) {
                places.push(place);
            }
        }
    }
    places
}

/// The paces of the columns on three ways out of `place`: two that lead up if any rows lie there,
/// and one that leads down if any lie there. A jump, as in `sin(abs(x))/x`, differs between them.
fn approaches(place: &Place, columns: &[&[f64]]) -> [Vec<(usize, f64)>; 3] {
    let towards = |sense: f64| {
        let pace = |&(index, value): &(usize, f64)| {
            let has_rows = |sense: &f64| columns[index].iter().any(|x| sense * (x - value) > 0.0);
            (index, [sense, -sense].into_iter().find(has_rows).unwrap_or(1.0))
        };
        Vec::from_iter(place.iter().map(pace))
    };
    let (up, down) = (towards(1.0), towards(-1.0));
    let aslant = up.iter().map(|&(index, pace)| (index, pace * generic(index))).collect();
    [up, aslant, down]
}

/// Gives its limit to each node that is NaN at `place`, from the innermost outwards.
fn fill(graph: &mut Graph, root: Id, place: &Place, columns: &[&[f64]], parameters: usize) -> Id {
    let mut probe = Probe::new(place.clone());
    let mut sides =
        approaches(place, columns).map(|paces| Expansion::new(place.clone(), paces, parameters));
    graph.rewrite(root, |graph, written, id| {
        let is_hole = probe.value(graph, id).is_nan() && graph.facts[written].size <= LARGEST;
        let mut limit = || {
            let [limit, aslant, opposite] = sides.each_mut().map(|side| side.limit(graph, written));
            let [value, aslant] = [limit?, aslant?].map(|limit| probe.value(graph, limit));
            // The other side may have no values at all, as in a branch that is not taken there.
            let opposite = opposite.map(|limit| probe.value(graph, limit)).filter(|v| !v.is_nan());
            let is_same = |other: f64| (value - other).abs() <= SAME * value.abs();
            limit.filter(|_| is_same(aslant) && opposite.is_none_or(is_same))
        };
        let Some(limit) = is_hole.then(&mut limit).flatten() else { return id };
        let is_there = place.iter().fold(ONE, |test, &(index, value)| {
            let [column, value] = [graph.insert(Node::Column(index)), graph.number(value)];
            let is_equal = graph.binary(Binary::Equal, column, value);
            graph.mul(test, is_equal)
        });
        graph.choose(is_there, limit, id)
    })
}
