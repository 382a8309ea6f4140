//! Expressions with no columns: objectives over metric names, and plain arithmetic.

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
    let whole = &formula.prediction.span;
    if formula.response.is_some()
        || formula.has_call(|call| !call.takes_numbers())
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
    let needs = metrics.iter().copied().collect();
    let definition = (lowering.graph.nodes, root, metrics);
    Ok(Objective::defined(
        text.trim(),
        needs,
        definition,
        |&(ref nodes, root, ref metrics), scores| {
            let mut values = Vec::with_capacity(root + 1);
            for node in &nodes[..=root] {
                values.push(match *node {
                    Node::Parameter(index) => scores.get(metrics[index])?,
                    _ => node.scalar(|_| f64::NAN, |operand| values[operand]),
                });
            }
            Some(values[root]).filter(|value| value.is_finite()).ok_or(Undefined::NotFinite)
        },
    ))
}

/// Reads a number, or arithmetic on numbers such as `2*pi`.
pub fn constant(text: &str) -> Option<f64> {
    let arithmetic = || {
        let formula = Formula::parse(text).ok().filter(|formula| formula.response.is_none())?;
        let mut lowering = Lowering::new(&formula, &[], &[], &[], &[]);
        let root = lowering.side(&formula.prediction).ok()?;
        lowering.graph.as_number(root)
    };
    text.trim().parse().ok().or_else(arithmetic).filter(|value| !value.is_nan())
}
