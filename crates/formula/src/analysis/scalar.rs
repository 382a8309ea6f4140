//! Evaluates a node that has no rows, and solves it for a parameter.

use crate::graph::{Graph, Id, Node};

pub(super) fn value(graph: &Graph, id: Id, parameter: &dyn Fn(usize) -> f64) -> f64 {
    graph.nodes[id].scalar(parameter, |operand| value(graph, operand, parameter))
}

/// The value of `parameter` that gives a scalar node the value `wanted`, if it is used only once.
pub(super) fn invert(
    graph: &Graph,
    id: Id,
    parameter: usize,
    wanted: f64,
    values: &dyn Fn(usize) -> f64,
) -> Option<f64> {
    let node = &graph.nodes[id];
    if let Node::Parameter(_) = node {
        return Some(wanted);
    }
    let mut holding = node.operands().filter(|&operand| graph.depends_on(operand, parameter));
    let inner = holding.next().filter(|_| holding.next().is_none())?;
    let others = node
        .operands()
        .filter(|&operand| operand != inner)
        .map(|operand| value(graph, operand, values));
    let wanted = match *node {
        Node::Sum(_) => wanted - others.sum::<f64>(),
        Node::Mul(_) => wanted / others.product::<f64>(),
        Node::Call(function, _) => function.invert(wanted)?,
        _ => return None,
    };
    invert(graph, inner, parameter, wanted, values)
}
