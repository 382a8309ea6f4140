//! Joins `exp(a)·erfc(b)` into one operation, since one factor overflows where the other vanishes.

use crate::analysis::LARGEST;
use crate::graph::{Binary, Function, Graph, Id, Node, ONE};

pub(super) fn joined(graph: &mut Graph, root: Id) -> Id {
    let is_tail = |id: Id| matches!(graph.nodes[id], Node::Call(Function::Erf | Function::Erfc, _));
    if !graph.reachable([root]).into_iter().any(is_tail) {
        return root;
    }
    graph.rewrite(root, |graph, _, id| join(graph, id).unwrap_or(id))
}

fn join(graph: &mut Graph, product: Id) -> Option<Id> {
    let (mut pending, mut others, mut exponents) = (vec![product], Vec::new(), Vec::new());
    let mut tail = None;
    while let Some(factor) = pending.pop() {
        match graph.nodes[factor] {
            _ if others.len() + exponents.len() > LARGEST as usize => return None,
            Node::Mul(operands) => pending.extend(operands),
            Node::Binary(Binary::Div, [above, below]) => {
                pending.push(above);
                others.push((true, below));
            }
            Node::Call(Function::Exp, exponent) => exponents.push(exponent),
            Node::Binary(Binary::ExpErfc, [exponent, argument]) if tail.is_none() => {
                exponents.push(exponent);
                tail = Some(argument);
            }
            _ => match erfc_argument(graph, factor).filter(|_| tail.is_none()) {
                Some(argument) => tail = Some(argument),
                None => others.push((false, factor)),
            },
        }
    }
    let tail = tail.filter(|_| !exponents.is_empty())?;
    let exponent = graph.sum(exponents);
    let joined = match graph.nodes[exponent] {
        Node::Call(Function::Power(2), base) if base == tail => graph.call(Function::Erfcx, tail),
        _ => graph.binary(Binary::ExpErfc, exponent, tail),
    };
    Some(others.into_iter().fold(joined, |product, (divides, factor)| {
        if divides { graph.div(product, factor) } else { graph.mul(product, factor) }
    }))
}

/// The `u` of `erfc(u)`, of `1 − erf(u)` or of `1 + erf(−u)`.
fn erfc_argument(graph: &mut Graph, id: Id) -> Option<Id> {
    match graph.nodes[id] {
        Node::Call(Function::Erfc, argument) => Some(argument),
        Node::Sum(ref terms) => {
            let ([ONE, term] | [term, ONE]) = terms[..] else { return None };
            let (sign, erf) = graph.split_number(term);
            let Node::Call(Function::Erf, argument) = graph.nodes[erf] else { return None };
            (sign.abs() == 1.0).then(|| graph.scale(-sign, argument))
        }
        _ => None,
    }
}
