//! Finds the parameters that enter linearly, from which parameters their derivatives hold.

use std::collections::HashMap;

use search::{Parameter, Scale, Structure, Term};

use super::Analysis;
use super::sinusoids::Sinusoid;
use crate::graph::{Binary, Node, ZERO};

impl Analysis<'_> {
    pub(super) fn terms(&mut self, parameters: &[Parameter], sinusoids: &[Sinusoid]) -> Structure {
        let shape = |index: usize| &self.graph.facts[self.derivative(self.root, index)].parameters;
        // A jump leaves no trace in a derivative, so the parameters that move one only seem linear.
        let mut smooth = self.graph.facts[self.root].parameters.clone();
        for &id in &self.nodes {
            let jumping = match self.graph.nodes[id] {
                Node::Call(function, _) if function.jumps() => id,
                Node::Binary(Binary::Equal | Binary::Mod, _) => id,
                Node::Binary(Binary::Gate, [test, _]) => test,
                _ => continue,
            };
            smooth.difference_with(&self.graph.facts[jumping].parameters);
        }
        let mut candidates = Vec::from_iter(smooth.ones());
        candidates.retain(|&index| {
            matches!(parameters[index].scale(), Scale::Linear | Scale::Log)
                && !shape(index).contains(index)
        });
        // Of two parameters that multiply each other only one can be linear. Prefer the one that
        // rules out fewer, and then the one that multiplies more of the formula.
        let rivals =
            |index: usize| candidates.iter().filter(|&&other| shape(index).contains(other)).count();
        let mut ranked = candidates.clone();
        ranked.sort_by_cached_key(|&index| {
            (
                rivals(index),
                std::cmp::Reverse(self.graph.facts[self.derivative(self.root, index)].size),
            )
        });
        let mut linear: Vec<usize> = Vec::new();
        for index in ranked {
            if !linear
                .iter()
                .any(|&chosen| shape(index).contains(chosen) || shape(chosen).contains(index))
            {
                linear.push(index);
            }
        }
        linear.sort_unstable();

        let term =
            |&index: &usize| match sinusoids.iter().find(|sinusoid| sinusoid.amplitude == index) {
                Some(sinusoid) => Term::sinusoid(
                    index,
                    sinusoid.phase,
                    Vec::from_iter(shape(index).ones().filter(|&other| other != sinusoid.phase)),
                ),
                None => Term::linear(index, Vec::from_iter(shape(index).ones())),
            };
        let terms = linear.iter().map(term).collect();
        let inner = sinusoids.iter().filter(|sinusoid| !linear.contains(&sinusoid.amplitude));
        let inner_sinusoids = inner.map(|sinusoid| (sinusoid.amplitude, sinusoid.phase)).collect();

        let mut zeroed = HashMap::new();
        for &id in &self.nodes {
            let node = self.graph.nodes[id].clone();
            let is_linear = matches!(node, Node::Parameter(index) if linear.contains(&index));
            let replacement = if is_linear {
                ZERO
            } else {
                self.graph.rebuild(&node, |operand| zeroed[&operand])
            };
            zeroed.insert(id, replacement);
        }
        let rest = zeroed[&self.root];
        // A parameter that cancels out of the formula still has to be listed somewhere.
        let is_in_a_term = |index: usize| {
            let shape =
                |&own: &usize| self.graph.depends_on(self.derivative(self.root, own), index);
            linear.contains(&index) || linear.iter().any(shape)
        };
        let idle = (0..parameters.len()).filter(|&index| {
            !parameters[index].is_fixed()
                && !self.graph.depends_on(rest, index)
                && !is_in_a_term(index)
        });
        let remainder = Vec::from_iter(self.graph.facts[rest].parameters.ones().chain(idle));
        Structure {
            terms,
            remainder: (rest != ZERO || !remainder.is_empty()).then_some(remainder),
            frequencies: Vec::new(),
            inner_sinusoids,
        }
    }
}
