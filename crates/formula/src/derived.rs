//! Values that follow from the parameters alone, such as `half_life = ln(2)/k`.

use std::collections::HashSet;
use std::sync::Arc;

use search::{Confidence, Fit};

use crate::graph::{Graph, Id, Node};
use crate::groups::Stack;
use crate::lower::Lowering;
use crate::syntax::at_level;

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
    derived: Vec<Derivation>,
    /// The graph of those, if there are any.
    graph: Option<Arc<Graph>>,
    /// The model's own parameters come first in it, and then these: each one of them for one level.
    parameters: usize,
    picks: Vec<(usize, String)>,
    /// Those that are neither derived values nor used.
    pub unused: Vec<String>,
}

#[derive(Clone)]
struct Derivation {
    name: String,
    value: Id,
    /// The parameters that it rests on, each with its slope by that one.
    slopes: Vec<(usize, Id)>,
    /// The nodes that the value needs, and that the slopes do.
    nodes: [Vec<Id>; 2],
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
        let mut picks = Vec::new();
        for (pick, level) in formula.picks() {
            let whole = self.parameters.iter().position(|own| own.name() == pick.name);
            let Some(whole) = whole.filter(|_| fitted.insert(pick.written())) else { continue };
            let id = match self.parameters[whole].is_fixed() {
                true => self.known[&pick.name],
                false => self.graph.insert(Node::Parameter(self.parameters.len() + picks.len())),
            };
            self.known.insert(pick.written(), id);
            picks.push((whole, level.into()));
        }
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
        let mut graph = (!derived.is_empty()).then(|| self.graph.clone());
        let derived = graph
            .as_mut()
            .map(|graph| derived.into_iter().map(|own| Derivation::new(graph, own)).collect());
        Definitions {
            derived: derived.unwrap_or_default(),
            graph: graph.map(Arc::new),
            parameters: self.parameters.len(),
            picks,
            unused: unused.cloned().collect(),
        }
    }
}

impl Definitions {
    /// With a `stack`, a value that rests on a group's own parameters is given for each group.
    pub fn at(&self, fit: &Fit, stack: Option<&Stack>) -> Vec<Derived> {
        let Some(graph) = &self.graph else { return Vec::new() };
        let Some(stack) = stack else {
            return self.derived.iter().map(|own| own.at(graph, fit, &|index| index)).collect();
        };
        let picked = Vec::from_iter(self.picks.iter().map(|(index, level)| {
            stack
                .sharing
                .place(*index, stack.levels.iter().position(|own| own == level).unwrap_or(0))
        }));
        let place = |index: usize, group: usize| match index.checked_sub(self.parameters) {
            Some(pick) => picked[pick],
            None => stack.sharing.place(index, group),
        };
        let mut all = Vec::new();
        for own in &self.derived {
            let at = |group: usize| own.at(graph, fit, &|index| place(index, group));
            if own
                .slopes
                .iter()
                .any(|&(index, _)| index < self.parameters && stack.sharing.is_own(index))
            {
                let levels = stack.levels.iter().enumerate();
                all.extend(levels.map(|(group, level)| Derived {
                    name: at_level(&own.name, level),
                    ..at(group)
                }));
            } else {
                all.push(at(0));
            }
        }
        all
    }
}

impl Derivation {
    fn new(graph: &mut Graph, (name, value): (String, Id)) -> Self {
        let held = Vec::from_iter(graph.facts[value].parameters.ones());
        let slopes =
            Vec::from_iter(held.into_iter().map(|index| (index, graph.derivative(value, index))));
        let nodes = [graph.reachable([value]), graph.reachable(slopes.iter().map(|slope| slope.1))];
        Self { name, value, slopes, nodes }
    }

    /// `place` finds each of the graph's parameters among those of the `fit`.
    fn at(&self, graph: &Graph, fit: &Fit, place: &dyn Fn(usize) -> usize) -> Derived {
        let last = self.nodes.iter().filter_map(|nodes| nodes.last()).max();
        let mut values = vec![f64::NAN; last.map_or(0, |last| last + 1)];
        let evaluate = |nodes: &[Id], values: &mut [f64], parameter: &dyn Fn(usize) -> f64| {
            nodes
                .iter()
                .for_each(|&id| values[id] = graph.nodes[id].scalar(parameter, |own| values[own]));
        };
        self.nodes
            .iter()
            .for_each(|nodes| evaluate(nodes, &mut values, &|at| fit.parameters[place(at)].value));
        let (value, statistics) = (values[self.value], fit.statistics.as_ref());
        let covariance = statistics.and_then(|own| own.covariance.as_ref());
        let covariance = covariance.filter(|_| value.is_finite() && graph.check().is_ok());
        let error = covariance.and_then(|own| {
            own.error_of(self.slopes.iter().map(|&(at, id)| (place(at), values[id])))
        });
        let interval = match self.slopes[..] {
            _ if !value.is_finite() => None,
            [(index, _)] => {
                let own = &fit.parameters[place(index)];
                own.interval.map(|ends| {
                    image(own.value, ends, own.stderr.unwrap_or(own.value.abs()), |moved| {
                        evaluate(&self.nodes[0], &mut values, &|_| moved);
                        values[self.value]
                    })
                })
            }
            _ => error
                .and_then(|error| Some(Confidence::new(statistics?.level)?.interval(value, error))),
        };
        Derived { name: self.name.clone(), value, stderr: error.map(|error| error.size), interval }
    }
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
