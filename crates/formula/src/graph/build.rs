//! Constructors that simplify as they go.

use std::collections::HashMap;

use super::{Binary, Function, Graph, Id, Node, ONE, ZERO};

/// A longer sum stays nested in another, or definitions could double its length on every line.
const FLATTENED: usize = 32;
/// Powers up to this are multiplied out, which is several times quicker than `pow`.
const SMALL_POWER: f64 = 12.0;

impl Graph {
    pub fn number(&mut self, value: f64) -> Id {
        self.insert(Node::Number((value + 0.0).to_bits()))
    }

    /// Adds a node, or its value if it is a constant scalar.
    fn fold(&mut self, node: Node) -> Id {
        if node.operands().all(|operand| self.as_number(operand).is_some()) {
            let value =
                node.scalar(|_| f64::NAN, |operand| self.as_number(operand).unwrap_or(f64::NAN));
            return self.number(value);
        }
        self.insert(node)
    }

    pub fn sum(&mut self, terms: impl IntoIterator<Item = Id>) -> Id {
        let mut flat = Vec::new();
        for term in terms {
            match &self.nodes[term] {
                Node::Sum(inner) if inner.len() <= FLATTENED && !self.is_constant(term) => {
                    flat.extend(inner)
                }
                _ => flat.push(term),
            }
        }
        // Constants are added to each other first, so that `x - 1950 + b` loses no digits of `b`.
        flat.retain(|&term| term != ZERO);
        let constants: Vec<Id> = flat.extract_if(.., |term| self.is_constant(*term)).collect();
        let constant =
            if let [only] = constants[..] { only } else { self.fold(Node::Sum(constants)) };
        flat.splice(0..0, (constant != ZERO).then_some(constant));
        if flat.len() > 1 { self.insert(Node::Sum(flat)) } else { flat.pop().unwrap_or(ZERO) }
    }

    pub fn scale(&mut self, factor: f64, id: Id) -> Id {
        let factor = self.number(factor);
        self.mul(factor, id)
    }

    pub fn sub(&mut self, a: Id, b: Id) -> Id {
        let negated = self.scale(-1.0, b);
        self.sum([a, negated])
    }

    pub fn mul(&mut self, a: Id, b: Id) -> Id {
        let ((a_factor, a_rest), (b_factor, b_rest)) = (self.split(a), self.split(b));
        let ((a_number, a_factor), (b_number, b_factor)) =
            (self.split_number(a_factor), self.split_number(b_factor));
        let number = self.number(a_number * b_number);
        let factor = self.join(a_factor.min(b_factor), a_factor.max(b_factor));
        let factor = self.join(number, factor);
        let rest = self.join(a_rest.min(b_rest), a_rest.max(b_rest));
        self.join(factor, rest)
    }

    fn join(&mut self, a: Id, b: Id) -> Id {
        match (a, b) {
            (ZERO, _) | (_, ZERO) => ZERO,
            (ONE, other) | (other, ONE) => other,
            _ => self.insert(Node::Mul([a, b])),
        }
    }

    /// A scalar as a number times the rest.
    pub fn split_number(&self, id: Id) -> (f64, Id) {
        match self.nodes[id] {
            Node::Mul([number, rest]) => {
                self.as_number(number).map_or((1.0, id), |number| (number, rest))
            }
            _ => self.as_number(id).map_or((1.0, id), |number| (number, ONE)),
        }
    }

    pub fn div(&mut self, a: Id, b: Id) -> Id {
        if a == ZERO || b == ONE {
            return a;
        }
        // Constants divide as written: `x/10` must be exactly 1 at 10, for `sqrt(1 - x/10)`.
        if self.is_constant(a) && self.is_constant(b) {
            return self.fold(Node::Binary(Binary::Div, [a, b]));
        }
        let ((a_factor, a_rest), (b_factor, b_rest)) = (self.split(a), self.split(b));
        let inverse = self.call(Function::Recip, b_factor);
        let factor = self.mul(a_factor, inverse);
        let rest = match (a_rest, b_rest) {
            (_, ONE) => a_rest,
            (ONE, _) => self.call(Function::Recip, b_rest),
            // As a sign, the step is known for one.
            _ if self.nodes[b_rest] == Node::Call(Function::Abs, a_rest) => {
                self.call(Function::Sign, a_rest)
            }
            _ if self.nodes[a_rest] == Node::Call(Function::Abs, b_rest) => {
                self.call(Function::Sign, b_rest)
            }
            _ => self.insert(Node::Binary(Binary::Div, [a_rest, b_rest])),
        };
        self.mul(factor, rest)
    }

    pub fn pow(&mut self, base: Id, exponent: Id) -> Id {
        match self.as_number(exponent) {
            Some(0.0) => ONE,
            Some(1.0) => base,
            Some(0.5) => self.call(Function::Sqrt, base),
            Some(power) if (2.0..=SMALL_POWER).contains(&power) && power.fract() == 0.0 => {
                self.call(Function::Power(power as u8), base)
            }
            Some(power)
                if power == -0.5
                    || (-SMALL_POWER..0.0).contains(&power) && power.fract() == 0.0 =>
            {
                let positive = self.number(-power);
                let positive = self.pow(base, positive);
                self.call(Function::Recip, positive)
            }
            _ => self.binary(Binary::Pow, base, exponent),
        }
    }

    pub fn binary(&mut self, binary: Binary, a: Id, b: Id) -> Id {
        self.fold(Node::Binary(binary, [a, b]))
    }

    pub fn call(&mut self, function: Function, operand: Id) -> Id {
        self.fold(Node::Call(function, operand))
    }

    /// A row operator on `input`. They are all linear, so a scalar factor moves outside.
    pub fn along_rows(&mut self, input: Id, operator: impl FnOnce(Id) -> Node) -> Id {
        let (factor, rest) = self.split(input);
        let applied = self.insert(operator(rest));
        self.mul(factor, applied)
    }

    pub fn delay(&mut self, input: Id, rows: Id, start: usize) -> Id {
        self.along_rows(input, |input| Node::Delay { operands: [input, rows], start })
    }

    /// Rebuilds `root` from the leaves up. `replace` is given each node as written, and as it is with
    /// its operands replaced.
    pub fn rewrite(&mut self, root: Id, mut replace: impl FnMut(&mut Self, Id, Id) -> Id) -> Id {
        let mut changed = HashMap::new();
        for written in self.reachable([root]) {
            let node = self.nodes[written].clone();
            let id = if node.operands().any(|operand| changed.contains_key(&operand)) {
                self.rebuild(&node, |operand| *changed.get(&operand).unwrap_or(&operand))
            } else {
                written
            };
            changed.extend(Some((written, replace(self, written, id))).filter(|(a, b)| a != b));
        }
        *changed.get(&root).unwrap_or(&root)
    }

    /// The same operation on other operands.
    pub fn rebuild(&mut self, node: &Node, operand: impl Fn(Id) -> Id) -> Id {
        match *node {
            Node::Number(_) | Node::Parameter(_) | Node::Column(_) => self.insert(node.clone()),
            Node::Sum(ref terms) => self.sum(terms.iter().map(|&term| operand(term))),
            Node::Mul([a, b]) => self.mul(operand(a), operand(b)),
            Node::Binary(Binary::Div, [a, b]) => self.div(operand(a), operand(b)),
            Node::Binary(Binary::Gate, [a, b]) => self.gate(operand(a), operand(b)),
            Node::Binary(binary, [a, b]) => self.binary(binary, operand(a), operand(b)),
            Node::Call(function, a) => self.call(function, operand(a)),
            Node::Leaky { operands: [input, decay], start } => {
                self.along_rows(operand(input), |input| Node::Leaky {
                    operands: [input, operand(decay)],
                    start,
                })
            }
            Node::Delay { operands: [input, rows], start } => {
                self.delay(operand(input), operand(rows), start)
            }
            Node::Lag(input, rows) => {
                self.along_rows(operand(input), |input| Node::Lag(input, rows))
            }
            Node::Smooth(input, rows) => {
                self.along_rows(operand(input), |input| Node::Smooth(input, rows))
            }
        }
    }
}
