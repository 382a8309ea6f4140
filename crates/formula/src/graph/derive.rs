//! Exact derivatives, as more nodes of the same graph.

use std::collections::HashMap;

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

    /// A node's derivative, given its operands'.
    fn chain_rule(&mut self, id: Id, d: impl Fn(Id) -> Id) -> Id {
        let node = self.nodes[id].clone();
        match node {
            Node::Number(_) | Node::Column(_) => ZERO,
            Node::Parameter(_) => ONE,
            Node::Sum(_) | Node::Lag(..) | Node::Smooth(..) => self.rebuild(&node, d),
            Node::Mul([a, b]) => self.mix([(d(a), b), (d(b), a)]),
            Node::Call(function, a) => {
                let slope = self.slope(function, a, id);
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
            Node::Binary(Binary::Less, _) => ZERO,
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

    /// The slope of `function` at `operand`, where its value is `value`.
    fn slope(&mut self, function: Function, operand: Id, value: Id) -> Id {
        let (factor, shape) = match function {
            Function::Sin => (1.0, self.call(Function::Cos, operand)),
            Function::Cos => (-1.0, self.call(Function::Sin, operand)),
            Function::Exp => (1.0, value),
            Function::Ln => (1.0, self.call(Function::Recip, operand)),
            Function::Log10 => (std::f64::consts::LOG10_E, self.call(Function::Recip, operand)),
            Function::Sqrt => (0.5, self.call(Function::Recip, value)),
            Function::Recip => (-1.0, self.call(Function::Power(2), value)),
            Function::Power(2) => (2.0, operand),
            Function::Power(power) => {
                (f64::from(power), self.call(Function::Power(power - 1), operand))
            }
            Function::Atan => {
                let square = self.call(Function::Power(2), operand);
                let denominator = self.sum([ONE, square]);
                (1.0, self.call(Function::Recip, denominator))
            }
            Function::Tanh => {
                let square = self.call(Function::Power(2), value);
                (1.0, self.sub(ONE, square))
            }
            Function::Abs => {
                let (positive, negative) = (
                    self.binary(Binary::Less, ZERO, operand),
                    self.binary(Binary::Less, operand, ZERO),
                );
                (1.0, self.sub(positive, negative))
            }
        };
        self.scale(factor, shape)
    }
}
