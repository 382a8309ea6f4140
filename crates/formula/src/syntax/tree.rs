//! The tree of an expression.

use std::ops::Range;

use super::Meaning;
use crate::graph::Comparison;

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Number(f64),
    Name(String),
    /// An argument in the body of an own function, by its place. It has no name, so that it cannot
    /// be taken for a parameter or column in a function that the body calls.
    Argument(usize),
    /// What stands in double quotes.
    Text(String),
    /// Terms, each with whether it is subtracted.
    Sum(Vec<(bool, Expr)>),
    /// Factors, each with whether it divides.
    Product(Vec<(bool, Expr)>),
    /// A function, or `^`.
    Call(Meaning, Vec<Expr>),
}

impl Expr {
    /// Visits this expression and all within it, in the order written.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        self.operands().for_each(|operand| operand.walk(visit));
    }

    /// The expressions that it is made of.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        let (signed, arguments): (&[_], &[_]) = match &self.kind {
            Kind::Number(_) | Kind::Name(_) | Kind::Text(_) | Kind::Argument(_) => (&[], &[]),
            Kind::Sum(operands) | Kind::Product(operands) => (operands, &[]),
            Kind::Call(_, arguments) => (&[], arguments),
        };
        signed.iter().map(|(_, operand)| operand).chain(arguments)
    }

    /// Whether it needs no rows, and adds no parameters.
    pub fn is_arithmetic(&self) -> bool {
        let mut is = true;
        self.walk(&mut |expr| {
            is &= !matches!(expr.kind, Kind::Call(call, _) if !call.takes_numbers())
        });
        is
    }

    pub fn name(&self) -> Option<&str> {
        if let Kind::Name(name) = &self.kind { Some(name) } else { None }
    }

    /// The two sides of `==` or `!=`.
    pub fn equated(&self) -> Option<[&Expr; 2]> {
        use Comparison::{Equal, Unequal};
        match &self.kind {
            Kind::Call(Meaning::Compare(Equal | Unequal), sides) => Some([&sides[0], &sides[1]]),
            _ => None,
        }
    }

    /// The name and the text of a comparison such as `site == "Brest"`, in either order.
    pub fn text_test(&self) -> Option<(&str, &str)> {
        let Kind::Call(Meaning::Compare(_), sides) = &self.kind else { return None };
        match [&sides[0].kind, &sides[1].kind] {
            [Kind::Name(name), Kind::Text(text)] | [Kind::Text(text), Kind::Name(name)] => {
                Some((name, text))
            }
            _ => None,
        }
    }

    pub fn names(&self) -> Vec<(&str, &Range<usize>)> {
        let mut names = Vec::new();
        self.walk(&mut |expr| {
            if let Kind::Name(name) = &expr.kind {
                names.push((name.as_str(), &expr.span));
            }
        });
        names
    }
}
