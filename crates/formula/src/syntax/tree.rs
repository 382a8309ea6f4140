//! The tree of an expression.

use std::ops::Range;

use super::Meaning;

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: Kind,
    pub span: Range<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Number(f64),
    Name(String),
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
        match &self.kind {
            Kind::Number(_) | Kind::Name(_) => {}
            Kind::Sum(operands) | Kind::Product(operands) => {
                operands.iter().for_each(|(_, operand)| operand.walk(visit))
            }
            Kind::Call(_, arguments) => arguments.iter().for_each(|argument| argument.walk(visit)),
        }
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
