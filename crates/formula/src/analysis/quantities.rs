//! Finds the numbers that shape a formula, such as `R + T` in `sin(x*(R + T))`.

use std::sync::Arc;

use search::{Quantity, Structure};

use super::LARGEST;
use super::scalar::{invert, value};
use crate::graph::{Graph, Id, Node};

/// One quantity for each nonlinear parameter that can have one, in the order written. A parameter
/// that is used alone anywhere is its own.
pub(crate) fn quantities(graph: &Arc<Graph>, root: Id, structure: &Structure) -> Vec<Quantity> {
    // Wherever scalars meet the rows, in a product or a function or together in a sum.
    let mut slots: Vec<Vec<Id>> = Vec::new();
    for id in graph.reachable([root]).into_iter().filter(|&id| graph.is_varying(id)) {
        let node = &graph.nodes[id];
        let scalars =
            node.operands().filter(|&own| !graph.is_varying(own) && !graph.is_constant(own));
        match node {
            Node::Sum(_) => slots.push(scalars.collect()),
            _ => slots.extend(scalars.map(|scalar| vec![graph.split_number(scalar).1])),
        }
    }
    let held = |slot: &[Id]| {
        let mut all = Vec::from_iter(slot.iter().flat_map(|&id| graph.facts[id].parameters.ones()));
        all.sort_unstable();
        all.dedup();
        all
    };
    let is_shape = |index: &usize| {
        let mut shapes = structure.terms.iter().map(|term| &term.shape).chain(&structure.remainder);
        shapes.any(|shape| shape.contains(index))
    };
    let alone =
        Vec::from_iter(slots.iter().map(|slot| held(slot)).filter(|all| all.len() == 1).flatten());
    let (mut taken, mut quantities) = (Vec::new(), Vec::new());
    for slot in &slots {
        let all = held(slot);
        let is_small = slot.iter().all(|&id| graph.facts[id].size <= LARGEST);
        let open = all.iter().copied().filter(|index| !taken.contains(index));
        let found = match all[..] {
            _ if !is_small || !all.iter().all(is_shape) => None,
            [only] => (!taken.contains(&only)).then(|| (only, Quantity::plain(only))),
            _ => (open.filter(|index| !alone.contains(index)))
                .find_map(|index| Some((index, compound(graph, slot, index)?))),
        };
        if let Some((index, quantity)) = found {
            taken.push(index);
            quantities.push(quantity);
        }
    }
    quantities
}

/// The sum of the `slot`, made positive, if `parameter` can be solved for it.
fn compound(graph: &Arc<Graph>, slot: &[Id], parameter: usize) -> Option<Quantity> {
    let (own, others): (Vec<Id>, Vec<Id>) =
        slot.iter().partition(|&&id| graph.depends_on(id, parameter));
    let [own] = own[..] else { return None };
    let typical = |index: usize| 1.0 + 0.01 * index as f64;
    invert(graph, own, parameter, 1.0, &typical)?;
    let total = |graph: &Graph, ids: &[Id], values: &dyn Fn(usize) -> f64| -> f64 {
        ids.iter().map(|&id| value(graph, id, values)).sum()
    };
    let sign = total(graph, slot, &typical).signum();
    let (forward, backward, slot) = (graph.clone(), graph.clone(), slot.to_vec());
    Some(Quantity::new(
        parameter,
        move |values| sign * total(&forward, &slot, &|index| values[index]),
        move |wanted, values| {
            let rest = sign * wanted - total(&backward, &others, &|index| values[index]);
            invert(&backward, own, parameter, rest, &|index| values[index]).unwrap_or(f64::NAN)
        },
    ))
}
