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
}
