//! Exact derivatives, as more nodes of the same graph.

use std::collections::HashMap;
use std::f64::consts::FRAC_2_SQRT_PI;

use super::{Binary, Function, Graph, Id, Node, ONE, ZERO};

impl Graph {
    /// The derivative by `parameter` of each node that depends on it, among `nodes` (ascending).
    pub fn derivatives(&mut self, nodes: &[Id], parameter: usize) -> HashMap<Id, Id> {
        let mut known = HashMap::new();
        for &id in nodes {
            if self.depends_on(id, parameter) && !self.overflowed {
                let derivative =
                    self.chain_rule(id, |operand| known.get(&operand).copied().unwrap_or(ZERO));
                known.insert(id, derivative);
            }
        }
        known
    }

    pub fn derivative(&mut self, id: Id, parameter: usize) -> Id {
        let nodes = self.reachable([id]);
        self.derivatives(&nodes, parameter).get(&id).copied().unwrap_or(ZERO)
    }

    /// A node's derivative, given its operands'.
    fn chain_rule(&mut self, id: Id, d: impl Fn(Id) -> Id) -> Id {
        let node = self.nodes[id].clone();
        match node {
            Node::Number(_) | Node::Column(_) => ZERO,
            Node::Parameter(_) => ONE,
            Node::Sum(_) | Node::Lag(..) | Node::Smooth(..) => self.rebuild(&node, d),
            Node::Mul([a, b]) => self.mix([(d(a), b), (d(b), a)]),
            Node::Call(function, a) => {
                let slope = function.slope(self, a, id);
                self.mul(d(a), slope)
            }
            Node::Binary(Binary::Div, [a, b]) => {
                let (inverse, quotient) = (self.call(Function::Recip, b), self.div(id, b));
                let falling = self.scale(-1.0, quotient);
                self.mix([(d(a), inverse), (d(b), falling)])
            }
            Node::Binary(Binary::Pow, [base, exponent]) => {
                let (lowered, log) = (self.div(id, base), self.call(Function::Ln, base));
                let (by_base, by_exponent) = (self.mul(exponent, lowered), self.mul(id, log));
                self.mix([(d(base), by_base), (d(exponent), by_exponent)])
            }
            Node::Binary(binary @ (Binary::Min | Binary::Max), [a, b]) => {
                let first = if binary == Binary::Min {
                    self.binary(Binary::Less, a, b)
                } else {
                    self.binary(Binary::Less, b, a)
                };
                let second = self.sub(ONE, first);
                self.mix([(d(a), first), (d(b), second)])
            }
            Node::Binary(Binary::Less | Binary::Equal, _) => ZERO,
            Node::Binary(Binary::Gate, [test, value]) => self.gate(test, d(value)),
            Node::Binary(Binary::Atan2, [a, b]) => {
                let squares = [a, b].map(|side| self.call(Function::Power(2), side));
                let (radius, opposite) = (self.sum(squares), self.scale(-1.0, a));
                let turn = self.mix([(d(a), b), (d(b), opposite)]);
                self.div(turn, radius)
            }
            Node::Binary(Binary::Mod, [a, b]) => {
                let removed = self.sub(id, a);
                let turns = self.div(removed, b);
                self.mix([(d(a), ONE), (d(b), turns)])
            }
            Node::Binary(Binary::ExpErfc, [a, b]) => {
                let square = self.call(Function::Power(2), b);
                let exponent = self.sub(a, square);
                let bell = self.call(Function::Exp, exponent);
                let falling = self.scale(-FRAC_2_SQRT_PI, bell);
                self.mix([(d(a), id), (d(b), falling)])
            }
            Node::Binary(Binary::Voigt, [a, b]) => {
                let by_real = self.binary(Binary::VoigtByReal, a, b);
                let by_imaginary = self.binary(Binary::VoigtByImaginary, a, b);
                self.mix([(d(a), by_real), (d(b), by_imaginary)])
            }
            // No formula can name these, so no fit needs their slopes.
            Node::Binary(Binary::VoigtByReal | Binary::VoigtByImaginary, _) => {
                self.number(f64::NAN)
            }
            Node::Delay { operands: [input, rows], start } => {
                let near = self.call(Function::Floor, rows);
                let far = self.sum([near, ONE]);
                let [near, far] = [near, far].map(|rows| self.delay(input, rows, start));
                let (slope, delayed) = (self.sub(far, near), self.delay(d(input), rows, start));
                self.mix([(delayed, ONE), (d(rows), slope)])
            }
            Node::Leaky { operands: [input, decay], start } => {
                let previous = self.insert(Node::Lag(id, 1));
                let input = self.mix([(d(input), ONE), (d(decay), previous)]);
                self.along_rows(input, |input| Node::Leaky { operands: [input, decay], start })
            }
        }
    }

    fn mix(&mut self, products: [(Id, Id); 2]) -> Id {
        let products = products.map(|(a, b)| self.mul(a, b));
        self.sum(products)
    }
}
