//! Comparisons and choices. A test gives 1 or 0, or NaN if what it tests is NaN.

use super::{Binary, Function, Graph, Id, ONE, ZERO};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Comparison {
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
}

impl Graph {
    pub fn compare(&mut self, comparison: Comparison, a: Id, b: Id) -> Id {
        use Comparison::*;
        let test = match comparison {
            Less | AtLeast => self.less(a, b),
            Greater | AtMost => self.less(b, a),
            Equal | Unequal => self.binary(Binary::Equal, a, b),
        };
        if matches!(comparison, AtLeast | AtMost | Unequal) { self.not(test) } else { test }
    }

    /// A threshold with parameters is a difference, in which they are seen as any location is.
    fn less(&mut self, a: Id, b: Id) -> Id {
        if self.is_constant(a) && self.is_constant(b) {
            return self.binary(Binary::Less, a, b);
        }
        let margin = self.sub(b, a);
        self.call(Function::Positive, margin)
    }

    pub fn not(&mut self, test: Id) -> Id {
        self.binary(Binary::Equal, test, ZERO)
    }

    /// `b` counts only where `a` holds, so it need have no value elsewhere.
    pub fn and(&mut self, a: Id, b: Id) -> Id {
        let b = self.compare(Comparison::Unequal, b, ZERO);
        self.gate(a, b)
    }

    pub fn or(&mut self, a: Id, b: Id) -> Id {
        let b = self.compare(Comparison::Unequal, b, ZERO);
        self.choose(a, ONE, b)
    }

    /// As a sum, so that each branch keeps its linear terms.
    pub fn choose(&mut self, test: Id, then: Id, otherwise: Id) -> Id {
        let fails = self.not(test);
        let branches = [self.gate(test, then), self.gate(fails, otherwise)];
        self.sum(branches)
    }

    /// `value` where `test` holds, and zero elsewhere, even if `value` is NaN there.
    pub fn gate(&mut self, test: Id, value: Id) -> Id {
        match self.as_number(test) {
            _ if value == ZERO || test == ZERO => ZERO,
            Some(number) if !number.is_nan() => value,
            _ => self.binary(Binary::Gate, test, value),
        }
    }
}
