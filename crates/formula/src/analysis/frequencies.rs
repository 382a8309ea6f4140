//! Finds the parameters that set how fast an angle grows along a column.

use std::f64::consts::TAU;
use std::sync::Arc;

use search::{Coefficient, Frequency, Structure};

use super::scalar::{invert, value};
use super::sinusoids::Sinusoid;
use super::{Analysis, LARGEST, is_proportional};
use crate::graph::{Graph, Id, Node, ONE};

/// An angle's part `rate·axis`, where only `rate` holds parameters.
pub(crate) struct Oscillation {
    parameter: usize,
    rate: Id,
    pub axis: Id,
    /// Signs that make the rate positive, and a phase add to the angle.
    rate_sign: f64,
    pub axis_sign: f64,
    outermost: bool,
}

impl Analysis<'_> {
    pub(super) fn oscillations(
        &mut self,
        structure: &Structure,
        sinusoids: &[Sinusoid],
    ) -> Vec<Oscillation> {
        let mut found: Vec<(Oscillation, f64)> = Vec::new();
        let linear = self.linear_positions();
        for node in self.nodes.clone() {
            let Some(angle) = self.angle(node) else { continue };
            let own = sinusoids.iter().find(|sinusoid| sinusoid.node == node);
            for (rate, axis) in self.rates(angle) {
                let typical = value(self.graph, rate, &|index| 1.0 + 0.01 * index as f64);
                let tunable =
                    |&index: &usize| invert(self.graph, rate, index, 1.0, &|_| 1.0).is_some();
                let options =
                    Vec::from_iter(self.graph.facts[rate].parameters.ones().filter(tunable));
                let unclaimed = options
                    .iter()
                    .find(|&&index| found.iter().all(|(other, _)| other.parameter != index));
                let Some(&parameter) = unclaimed.or(options.first()) else { continue };
                let foreign = structure.terms.iter().any(|term| {
                    matches!(term.coefficient, Coefficient::Sinusoid { phase, .. } if own.is_none_or(|own| own.phase != phase)) && term.shape.contains(&parameter)
                });
                let (rate_sign, outermost) =
                    (if typical < 0.0 { -1.0 } else { 1.0 }, linear[node] && !foreign);
                let axis_sign = rate_sign * own.map_or(1.0, |own| own.sense);
                let oscillation =
                    Oscillation { parameter, rate, axis, rate_sign, axis_sign, outermost };
                // Of a parameter's harmonics, the slowest stands for it.
                match found.iter_mut().find(|(other, _)| other.parameter == parameter) {
                    Some(other) if typical.abs() < other.1 => *other = (oscillation, typical.abs()),
                    Some(_) => {}
                    None => found.push((oscillation, typical.abs())),
                }
            }
        }
        found.into_iter().map(|(oscillation, _)| oscillation).collect()
    }

    /// Whether each node reaches the root through sums and products alone.
    fn linear_positions(&self) -> Vec<bool> {
        let mut linear = vec![true; self.root + 1];
        for &id in self.nodes.iter().rev() {
            let passes = |&parent: &Id| {
                matches!(self.graph.nodes[parent], Node::Sum(_))
                    || is_proportional(&self.graph.nodes[parent], id)
            };
            linear[id] = self.parents[id].iter().all(|parent| linear[*parent] && passes(parent));
        }
        linear
    }

    /// The parts of an angle that are a free scalar times a constant column.
    fn rates(&mut self, angle: Id) -> Vec<(Id, Id)> {
        let (mut pending, mut rates) = (vec![(ONE, angle)], Vec::new());
        for _ in 0..LARGEST {
            let Some((outer, id)) = pending.pop() else { break };
            let (factor, rest) = self.graph.split(id);
            let factor = self.graph.mul(outer, factor);
            match &self.graph.nodes[rest] {
                _ if rest == ONE || self.graph.facts[factor].size > LARGEST => {}
                _ if self.graph.is_constant(rest) => {
                    rates.extend((!self.graph.is_constant(factor)).then_some((factor, rest)))
                }
                Node::Sum(terms) => pending.extend(terms.iter().rev().map(|&term| (factor, term))),
                _ => {}
            }
        }
        rates
    }
}

impl Oscillation {
    /// The frequency, given the values of its axis times `axis_sign`.
    pub fn frequency(&self, graph: &Arc<Graph>, axis: Arc<[f64]>) -> Frequency {
        let Self { parameter, rate, rate_sign, .. } = *self;
        let (forward, backward) = (graph.clone(), graph.clone());
        let to_rate = move |own: f64, values: &[f64]| {
            rate_sign
                * value(&forward, rate, &|index| {
                    if index == parameter { own } else { values[index] }
                })
                / TAU
        };
        let to_value = move |cycles: f64, values: &[f64]| {
            invert(&backward, rate, parameter, rate_sign * cycles * TAU, &|index| values[index])
                .unwrap_or(f64::NAN)
        };
        let frequency = Frequency::new(parameter, axis, to_rate, to_value);
        if self.outermost { frequency } else { frequency.inner() }
    }
}
