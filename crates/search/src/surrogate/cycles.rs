//! Recognizes a model that is only waves of known period, beside a constant or a trend.
//!
//! Such a model fits a cycle at any phase, so it fits a series with the data's spectrum as well as
//! it fits the data.

use std::f64::consts::TAU;
use std::ops::Range;

use crate::model::Model;

/// A sinusoid is in proportion to its second differences. Calendar months leave them this close.
const PURE: f64 = 0.9;

/// The cycles that the fastest wave makes over the `rows`, if the model is of that kind.
pub(super) fn known(
    model: &dyn Model,
    values: &[f64],
    predicted: &[f64],
    rows: Range<usize>,
) -> Option<f64> {
    let structure = model.structure()?;
    let is_fixed = |&index: &usize| model.parameters()[index].is_fixed();
    let shapes = structure.terms.iter().map(|term| &term.shape).chain(&structure.remainder);
    shapes.flatten().all(is_fixed).then_some(())?;
    let (mut instance, mut fastest) = (model.instance(), None);
    for size in structure.terms.iter().map(|term| term.size()).filter(|size| !is_fixed(size)) {
        let (mut without, mut curve) = (values.to_vec(), predicted.to_vec());
        without[size] = 0.0;
        instance.predict(&without, &mut curve).ok()?;
        let curve = Vec::from_iter(rows.clone().map(|row| predicted[row] - curve[row]));
        if !is_trend(&curve) {
            fastest = Some(cycles(&curve)?.max(fastest.unwrap_or(0.0)));
        }
    }
    fastest
}

/// Whether a curve's steps are smaller than those of one cycle over the record.
fn is_trend(curve: &[f64]) -> bool {
    let steps: f64 = curve.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum();
    steps
        <= (TAU / curve.len() as f64).powi(2) * curve.iter().map(|value| value * value).sum::<f64>()
}

/// The cycles over the record, if the curve is a sinusoid.
fn cycles(curve: &[f64]) -> Option<f64> {
    let sum = |part: fn(f64, f64) -> f64| {
        curve.windows(3).map(|near| part(near[1], 2.0 * near[1] - near[0] - near[2])).sum::<f64>()
    };
    let (own, both, bends) =
        (sum(|y, _| y * y), sum(|y, bend| y * bend), sum(|_, bend| bend * bend));
    let angle = (1.0 - 0.5 * both / own).clamp(-1.0, 1.0).acos();
    (both / own * both / bends > PURE).then_some(angle / TAU * curve.len() as f64)
}
