//! Names the operation that leaves a row without a value.

use crate::graph::{Binary, Function, Graph, Id, Node, Probe};

/// The innermost operation under `root` that is not finite where the columns have these `values`.
pub(crate) fn fault(graph: &Graph, root: Id, values: impl Iterator<Item = f64>) -> Option<String> {
    let mut probe = Probe::new(values.enumerate().collect());
    let mut fails = |id: &Id| !probe.value(graph, *id).is_finite();
    let first = Some(root).filter(&mut fails);
    let culprit =
        std::iter::successors(first, |&id| graph.nodes[id].operands().find(&mut fails)).last()?;
    let operand = graph.nodes[culprit].operands().next()?;
    // The probe's parameters are arbitrary, so a value that rests on them would mislead.
    let shown = match probe.value(graph, operand) {
        value if graph.is_constant(operand) || value == 0.0 => format!("{}", value + 0.0),
        ..0.0 => "a negative number".into(),
        _ => "a number beyond its range".into(),
    };
    match graph.nodes[culprit] {
        Node::Call(Function::Recip, _) | Node::Binary(Binary::Div | Binary::Mod, _) => {
            Some("divides by zero".into())
        }
        Node::Binary(Binary::Pow, _) => Some(format!("takes a power of {shown}")),
        Node::Call(function, _) => Some(format!("takes `{}` of {shown}", function.name()?)),
        _ => None,
    }
}
