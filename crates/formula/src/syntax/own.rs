//! A formula's own functions. A call is replaced by a copy of the body, so none can recurse.

use super::{Expr, Kind, MAX_LENGTH, MAX_NESTING};

/// Copies may add as many parts as the longest formula can have.
const MOST_PARTS: usize = MAX_LENGTH;
/// A level of brackets holds a few levels of the tree: a sum, a product, a call.
const MOST_LEVELS: usize = 4 * MAX_NESTING;

pub(super) struct OwnFunction {
    pub name: String,
    pub arguments: Vec<String>,
    pub body: Expr,
    pub is_called: bool,
}

/// Copies expressions, within one allowance for the whole formula.
#[derive(Default)]
pub(super) struct Copier {
    parts: usize,
}

impl Copier {
    /// `expr`, with its arguments replaced by any `values`. `None` if that would be too large.
    pub fn copy(&mut self, expr: &Expr, values: &[Expr]) -> Option<Expr> {
        self.copy_at(expr, values, 0)
    }

    fn copy_at(&mut self, expr: &Expr, values: &[Expr], level: usize) -> Option<Expr> {
        self.parts += 1;
        if self.parts > MOST_PARTS || level > MOST_LEVELS {
            return None;
        }
        if let Kind::Argument(at) = expr.kind
            && let Some(value) = values.get(at)
        {
            return self.copy_at(value, &[], level);
        }
        let mut copy = |inner: &Expr| self.copy_at(inner, values, level + 1);
        let mut signed = |operands: &[(bool, Expr)]| {
            operands.iter().map(|(sign, inner)| Some((*sign, copy(inner)?))).collect::<Option<_>>()
        };
        let kind = match &expr.kind {
            Kind::Sum(terms) => Kind::Sum(signed(terms)?),
            Kind::Product(factors) => Kind::Product(signed(factors)?),
            Kind::Call(meaning, all) => {
                Kind::Call(*meaning, all.iter().map(copy).collect::<Option<_>>()?)
            }
            leaf => leaf.clone(),
        };
        Some(Expr { kind, span: expr.span.clone() })
    }
}
