//! Multiplies a formula through by its denominators, which takes its poles away.

use crate::graph::{Binary, Function, Graph, Id, Node, ONE};

/// A product of more denominators weighs the rows too unevenly to be of use.
const MOST_DENOMINATORS: usize = 8;

/// A node whose miss of `observed` is that of `root` times each denominator that a fit could bring to
/// zero among the rows. `None` if there is no such denominator.
pub(crate) fn cleared(graph: &mut Graph, root: Id, observed: Node) -> Option<Id> {
    let below = |id: Id| match graph.nodes[id] {
        Node::Call(Function::Recip, below) | Node::Binary(Binary::Div, [_, below]) => Some(below),
        _ => None,
    };
    let mut denominators = Vec::from_iter(graph.reachable([root]).into_iter().filter_map(below));
    denominators.retain(|&id| graph.is_varying(id) && may_vanish(graph, id));
    denominators.sort_unstable();
    denominators.dedup();
    (1..=MOST_DENOMINATORS).contains(&denominators.len()).then(|| {
        let product = denominators.iter().fold(ONE, |product, &next| graph.mul(product, next));
        let observed = graph.insert(observed);
        let miss = graph.sub(root, observed);
        let scaled = graph.mul(product, miss);
        graph.sum([observed, scaled])
    })
}

fn may_vanish(graph: &Graph, id: Id) -> bool {
    match graph.nodes[id] {
        _ if graph.is_constant(id) => false,
        Node::Call(Function::Power(_) | Function::Abs, inner) => may_vanish(graph, inner),
        _ => !is_never_negative(graph, id),
    }
}

fn is_never_negative(graph: &Graph, id: Id) -> bool {
    use Function::{Abs, Exp, Power, Sqrt};
    match &graph.nodes[id] {
        Node::Call(Power(power), _) => power.is_multiple_of(2),
        Node::Call(Exp | Abs | Sqrt, _) | Node::Binary(Binary::Pow, _) => true,
        node @ (Node::Sum(_) | Node::Mul(_)) if graph.facts[id].size < super::LARGEST => {
            node.operands().all(|operand| is_never_negative(graph, operand))
        }
        _ => graph.as_number(id).is_some_and(|number| number >= 0.0),
    }
}
