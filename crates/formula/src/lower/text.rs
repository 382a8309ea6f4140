//! Tests on columns of text, whose values are the places of their texts among some levels.

use super::Lowering;
use crate::Error;
use crate::graph::{Comparison, Id, Node};
use crate::syntax::Expr;

/// The name and the levels of each column of text.
pub(crate) type Levels<'a> = [(&'a str, &'a [String])];

/// The code of a text that no row holds.
const ABSENT: f64 = -1.0;

impl Lowering<'_> {
    pub(super) fn levels_of(&self, name: &str) -> Option<&[String]> {
        self.levels.iter().find(|(known, _)| *known == name).map(|&(_, levels)| levels)
    }

    /// `name == "text"`, or another `comparison`, which `test` is the whole of.
    pub(super) fn text_test(
        &mut self,
        comparison: Comparison,
        (name, text): (&str, &str),
        test: &Expr,
    ) -> Result<Id, Error> {
        let column = self.names.iter().position(|known| *known == name);
        let Some((column, levels)) = column.zip(self.levels_of(name)) else {
            return Err(self.refuse(test, format!("`{name}` is not a column of text")));
        };
        if test.equated().is_none() {
            return Err(self.refuse(test, "text has no order; compare it by `==` or `!=`"));
        }
        let code = levels.iter().position(|level| level == text).map_or(ABSENT, |at| at as f64);
        let [column, code] = [self.graph.insert(Node::Column(column)), self.graph.number(code)];
        Ok(self.graph.compare(comparison, column, code))
    }

    /// The error for text, or a column of it, that stands anywhere but in such a test.
    pub(super) fn stray_text(&self, expr: &Expr) -> Error {
        let problem = match expr.name() {
            Some(name) => format!(
                "`{name}` holds text, so it can only be compared with text in double quotes, as \
                 in {name} == \"...\""
            ),
            None => "text in quotes can only be compared with a column of text, by `==` or `!=`; \
                     put odd column names in backticks"
                .into(),
        };
        self.refuse(expr, problem)
    }
}
