//! Values that follow from the parameters alone, such as `half_life = ln(2)/k`.

use std::collections::HashSet;

use search::{Confidence, Fit};

use crate::graph::{Graph, Id};
use crate::lower::Lowering;

/// A value that follows from a fit's parameters: a definition made of them, or a peak's area.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Derived {
    /// Its name.
    pub name: String,
    /// Its value at the fit.
    pub value: f64,
    /// Its linearized standard error. `None` if it rests on a free parameter that has none.
    pub stderr: Option<f64>,
    /// Its interval. That of a value made of one parameter follows from the parameter's, and so may be
    /// lopsided, or have an infinite end.
    pub interval: Option<(f64, f64)>,
}

/// The steps in which a value is followed along a parameter's interval.
const STEPS: i32 = 16;

/// What becomes of a formula's definitions.
#[derive(Clone, Default)]
pub(crate) struct Definitions {
    /// Each derived value's name and node.
    pub derived: Vec<(String, Id)>,
    /// Those that are neither derived values nor used.
    pub unused: Vec<String>,
}

impl Lowering<'_> {
    /// Sorts out the definitions, once the model is lowered and so all its parameters are known.
    pub fn definitions(&mut self) -> Definitions {
        let (formula, mut derived) = (self.formula, Vec::new());
        for (number, &area) in (1..).zip(&self.areas) {
            let name = format!("area{number}");
            if !self.known.contains_key(&name) && formula.defined.iter().all(|d| d.0 != name) {
                self.known.insert(name.clone(), area);
                derived.push((name, area));
            }
        }
        let mut fitted: HashSet<String> = self.parameters.iter().map(|p| p.name().into()).collect();
        fitted.extend(derived.iter().map(|(name, _)| name.clone()));
        for (name, value) in &formula.every_definition {
            let names = value.names();
            let is_known = |name: &str| self.known.contains_key(name) || self.is_euler(name);
            let is_arithmetic = value.is_arithmetic() && names.iter().all(|used| is_known(used.0));
            let id = is_arithmetic.then(|| self.expr(value).ok()).flatten();
            let Some(id) = id.filter(|&id| !self.graph.is_varying(id)) else { continue };
            self.known.insert(name.clone(), id);
            if names.iter().any(|used| fitted.contains(used.0)) {
                fitted.insert(name.clone());
                derived.push((name.clone(), id));
            }
        }
        let mut used = HashSet::<&str>::from_iter(formula.definitions.iter().map(|d| &*d.0));
        for (name, value) in formula.every_definition.iter().rev() {
            if fitted.contains(name) || used.contains(name.as_str()) {
                used.extend(value.names().into_iter().map(|(name, _)| name).chain([&**name]));
            }
        }
        let names = formula.defined.iter().map(|(name, _)| name);
        let unused = names.filter(|name| !used.contains(name.as_str())).chain(&formula.uncalled);
        Definitions { derived, unused: unused.cloned().collect() }
    }
}

impl Definitions {
    pub fn at(&self, graph: &Graph, fit: &Fit) -> Vec<Derived> {
        if self.derived.is_empty() {
            return Vec::new();
        }
        let (mut graph, fitted, statistics) =
            (graph.clone(), fit.values(), fit.statistics.as_ref());
        let slopes = Vec::from_iter(self.derived.iter().map(|&(_, id)| {
            let held = Vec::from_iter(graph.facts[id].parameters.ones());
            Vec::from_iter(held.into_iter().map(|index| (index, graph.derivative(id, index))))
        }));
        let values = evaluate(&graph, &fitted);
        let covariance =
            statistics.and_then(|own| own.covariance.as_ref()).filter(|_| graph.check().is_ok());
        let mut confidence = statistics.and_then(|own| Confidence::new(own.level));
        let derive = |((name, id), slopes): (&(String, Id), Vec<(usize, Id)>)| {
            let (value, by_each) =
                (values[*id], slopes.iter().map(|&(at, slope)| (at, values[slope])));
            let error =
                covariance.filter(|_| value.is_finite()).and_then(|own| own.error_of(by_each));
            let interval = match slopes[..] {
                _ if !value.is_finite() => None,
                [(index, _)] => fit.parameters[index].interval.map(|ends| {
                    let mut moved = fitted.clone();
                    let step = fit.parameters[index].stderr.unwrap_or(fitted[index].abs());
                    image(fitted[index], ends, step, |own| {
                        moved[index] = own;
                        evaluate(&graph, &moved)[*id]
                    })
                }),
                _ => error.zip(confidence.as_mut()).map(|(error, own)| own.interval(value, error)),
            };
            Derived { name: name.clone(), value, stderr: error.map(|error| error.size), interval }
        };
        self.derived.iter().zip(slopes).map(derive).collect()
    }
}

/// The value of each node that is made of parameters alone.
fn evaluate(graph: &Graph, parameters: &[f64]) -> Vec<f64> {
    // The search for holes leaves nodes of a spare parameter behind.
    let parameter = |index: usize| parameters.get(index).copied().unwrap_or(f64::NAN);
    let mut values = Vec::with_capacity(graph.nodes.len());
    graph.nodes.iter().for_each(|node| values.push(node.scalar(parameter, |id| values[id])));
    values
}

/// The least and greatest value of `function` from `centre` to each of the `ends`. Towards an infinite
/// end the steps grow from `step`. A pole or an undefined value on the way leaves that side open.
fn image(
    centre: f64,
    ends: (f64, f64),
    step: f64,
    mut function: impl FnMut(f64) -> f64,
) -> (f64, f64) {
    let middle = function(centre);
    let (mut least, mut most) = (middle, middle);
    for end in [ends.0, ends.1] {
        let (mut value, mut change, mut is_quickening) = (middle, 0.0f64, false);
        for count in 1..=STEPS {
            let next = function(match count {
                STEPS => end,
                _ if end.is_finite() => {
                    centre + (end - centre) * f64::from(count) / f64::from(STEPS)
                }
                _ => centre + (step * 2f64.powi(count)).copysign(end),
            });
            let turns_at_pole = (next - value) * change < 0.0 && is_quickening;
            if next.is_nan() && change == 0.0 {
                return (f64::NEG_INFINITY, f64::INFINITY);
            }
            let is_open = turns_at_pole || next.is_nan();
            let next = if is_open { change * f64::INFINITY } else { next };
            (least, most) = (least.min(next), most.max(next));
            if next.is_infinite() {
                break;
            }
            is_quickening = (next - value).abs() > change.abs();
            (value, change) = (next, next - value);
        }
    }
    (least, most)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_carried_through_turns_poles_and_open_ends() {
        assert_eq!(image(2.0, (1.0, 4.0), 1.0, f64::recip), (0.25, 1.0));
        assert_eq!(image(2.0, (1.0, f64::INFINITY), 1.0, f64::recip), (0.0, 1.0));
        assert_eq!(image(2.0, (-0.7, 4.0), 1.0, f64::recip), (0.25, f64::INFINITY));
        assert_eq!(image(2.0, (-0.7, 4.0), 1.0, f64::ln), (f64::NEG_INFINITY, 4f64.ln()));
        assert_eq!(image(1.0, (-1.0, 3.0), 1.0, |k| k * k), (0.0, 9.0));
    }
}
