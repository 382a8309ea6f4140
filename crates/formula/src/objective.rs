//! Objectives written as expressions over metric names.

use metrics_core::{Metric, Objective, Undefined};

use crate::graph::Node;
use crate::lower::Lowering;
use crate::syntax::Kind;
use crate::{Error, Formula};

/// Reads an objective such as `100*rmse + (slope-1)^2`.
///
/// A bare metric is optimized in its own direction. Any other expression is minimized as written,
/// and computes only the sums that its metrics need.
///
/// ```
/// use formula::search::metrics_core::Pairs;
///
/// let objective = formula::objective("rmse + (slope - 1)^2")?;
/// let scores = Pairs::new(&[2.0, 3.0, 5.0], &[1.0, 2.0, 4.0]).scores(objective.needs())?;
/// assert!((objective.value(&scores)? - 1.0).abs() < 1e-12);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn objective(text: &str) -> Result<Objective, Error> {
    let formula = Formula::parse(text)?;
    let refuse = |span: &std::ops::Range<usize>, problem: &dyn ToString| {
        Error::at(text, span.clone(), problem.to_string())
    };
    let (whole, row_wise) =
        (&formula.prediction.span, ["leaky", "lag", "smooth", "sines", "waves", "net"]);
    if formula.response.is_some()
        || row_wise.into_iter().any(|name| formula.calls(name))
        || formula.input_names().is_empty()
    {
        return Err(refuse(
            whole,
            &"an objective is arithmetic on metrics, such as `rmse + (slope-1)^2`",
        ));
    }
    let mut lowering = Lowering::new(&formula, &[], &[], &[], &[]);
    let root = lowering.side(&formula.prediction)?;
    let metric = |name: &str| {
        let start = text.find(name).unwrap_or(0);
        name.parse::<Metric>().map_err(|error| refuse(&(start..start + name.len()), &error))
    };
    let metrics = lowering
        .parameters
        .iter()
        .map(|parameter| metric(parameter.name()))
        .collect::<Result<Vec<_>, _>>()?;
    if let (Kind::Name(_), Node::Parameter(index)) =
        (&formula.prediction.kind, &lowering.graph.nodes[root])
    {
        return Objective::new(metrics[*index]).map_err(|error| refuse(whole, &error));
    }
    let nodes = lowering.graph.nodes;
    Ok(Objective::custom(text.trim(), metrics.iter().copied().collect(), move |scores| {
        let mut values = Vec::with_capacity(root + 1);
        for node in &nodes[..=root] {
            values.push(match *node {
                Node::Parameter(index) => scores.get(metrics[index])?,
                _ => node.scalar(|_| f64::NAN, |operand| values[operand]),
            });
        }
        Some(values[root]).filter(|value| value.is_finite()).ok_or(Undefined::NotFinite)
    }))
}
