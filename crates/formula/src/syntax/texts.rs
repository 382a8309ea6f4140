//! The text in a formula's double quotes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Expr, Formula, Kind};

/// Text in double quotes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Quoted<'a> {
    /// What stands between the quotes.
    pub text: &'a str,
    /// Its bytes in the formula, with the quotes.
    pub span: Range<usize>,
    /// The name that it is compared with, if any.
    pub name: Option<&'a str>,
}

impl Formula {
    /// The texts that the model uses, in the order written. One in an own function comes once for
    /// each name that it is compared with.
    pub fn quoted(&self) -> Vec<Quoted<'_>> {
        let mut found = BTreeMap::new();
        let mut visit = |expr| {
            let name = Expr::text_test(expr).map(|(name, _)| name);
            for operand in Expr::operands(expr) {
                if let Kind::Text(text) = &operand.kind {
                    let span = operand.span.clone();
                    found.insert((span.start, name), Quoted { text, span, name });
                }
            }
        };
        self.statements().for_each(|expr| expr.walk(&mut visit));
        found.into_values().collect()
    }

    /// Whether `name` stands alone on a side of `==` or `!=`.
    pub fn equates(&self, name: &str) -> bool {
        let mut sides = self.calls_of(|_| true).into_iter().filter_map(Expr::equated).flatten();
        sides.any(|side| side.name() == Some(name))
    }
}
