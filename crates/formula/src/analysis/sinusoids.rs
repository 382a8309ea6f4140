//! Finds phases, and the amplitudes that go with them.

use std::collections::HashSet;
use std::f64::consts::{PI, TAU};

use search::{Parameter, Scale};

use super::{Analysis, is_proportional};
use crate::graph::{Id, Node};

/// `amplitude·sin(u ± phase)`, where neither parameter is used anywhere else.
pub(super) struct Sinusoid {
    pub amplitude: usize,
    pub phase: usize,
    pub node: Id,
    /// The sign with which the phase enters the angle.
    pub sense: f64,
}

impl Analysis<'_> {
    /// Marks every phase periodic, unless its bounds hold less than a turn, and returns the pairs.
    pub(super) fn sinusoids(&self, parameters: &mut [Parameter]) -> Vec<Sinusoid> {
        let mut sinusoids: Vec<Sinusoid> = Vec::new();
        for phase in 0..parameters.len() {
            let Some(uses) = self.uses_as_phase(phase) else { continue };
            let slowest = uses.iter().map(|(_, rate)| rate.abs()).fold(f64::INFINITY, f64::min);
            let harmonic = uses
                .iter()
                .all(|(_, rate)| (rate / slowest - (rate / slowest).round()).abs() < 1e-12);
            let Some(periodic) = one_turn(&parameters[phase], TAU / slowest).filter(|_| harmonic)
            else {
                continue;
            };
            parameters[phase] = periodic;
            let [(node, rate)] = uses[..] else { continue };
            let usable = |&index: &usize| {
                let (bounds, scale) = (parameters[index].bounds(), parameters[index].scale());
                *bounds.end() >= -bounds.start()
                    && scale == Scale::Linear
                    && sinusoids.iter().all(|s| s.amplitude != index && s.node != node)
            };
            if let Some(amplitude) = self.sole_multipliers(node).into_iter().find(usable) {
                sinusoids.push(Sinusoid { amplitude, phase, node, sense: rate.signum() });
            }
        }
        sinusoids
    }

    /// The sines and cosines whose angle a parameter shifts, with the radians per unit, if it does
    /// nothing else.
    fn uses_as_phase(&self, parameter: usize) -> Option<Vec<(Id, f64)>> {
        let (mut uses, mut pending, mut seen) = (Vec::new(), vec![self.root], HashSet::new());
        while let Some(id) = pending.pop() {
            if !self.graph.depends_on(id, parameter) || !seen.insert(id) {
                continue;
            }
            match self
                .angle(id)
                .and_then(|angle| self.graph.as_number(self.derivative(angle, parameter)))
            {
                Some(rate) if rate.is_normal() => uses.push((id, rate)),
                _ if matches!(self.graph.nodes[id], Node::Parameter(_)) => return None,
                _ => pending.extend(self.graph.nodes[id].operands()),
            }
        }
        Some(uses).filter(|uses| !uses.is_empty())
    }

    /// The parameters that multiply `node` wherever it is used, and have no other use.
    fn sole_multipliers(&self, mut node: Id) -> Vec<usize> {
        let mut factors = Vec::new();
        while let [parent] = self.parents[node][..]
            && is_proportional(&self.graph.nodes[parent], node)
        {
            if let Node::Mul(operands) = self.graph.nodes[parent] {
                factors.extend(operands.into_iter().filter(|&operand| operand != node));
            }
            node = parent;
        }
        let mut multipliers = Vec::new();
        while let Some(factor) = factors.pop() {
            match self.graph.nodes[factor] {
                _ if self.parents[factor].len() != 1 => {}
                Node::Parameter(index) => multipliers.push(index),
                Node::Mul(operands) => factors.extend(operands),
                _ => {}
            }
        }
        multipliers
    }
}

/// The parameter as a periodic one, if its bounds hold a whole `period`. An angle in radians runs
/// from −π, and any other phase from zero, unless the bounds or the start lie elsewhere.
fn one_turn(parameter: &Parameter, period: f64) -> Option<Parameter> {
    let (lo, hi) = parameter.bounds().into_inner();
    let start = parameter.start_value();
    if !(parameter.scale() == Scale::Linear
        && period.is_normal()
        && hi - lo >= period * (1.0 - 1e-12))
        || start.is_some_and(|start| !(lo..=hi).contains(&start))
    {
        return None;
    }
    let usual = if period == TAU { -PI } else { 0.0 };
    let from = start
        .filter(|start| !(usual..=usual + period).contains(start))
        .map_or(usual, |start| start - 0.5 * period);
    let from = from.min(hi - period).max(lo);
    (from + period > from).then(|| parameter.clone().within(from..=from + period).periodic())
}
