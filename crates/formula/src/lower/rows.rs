//! Operators that run along the rows.

use super::Lowering;
use crate::Error;
use crate::graph::{Id, Node};
use crate::syntax::Expr;

/// More than any table has, and within an `isize` on every platform.
pub(super) const MAX_ROWS_APART: f64 = 1e9;

impl Lowering<'_> {
    /// The first row on which a node has a value, and the first later one on which it has none.
    fn record(&mut self, id: Id) -> (usize, Option<usize>) {
        let mut gaps = self.missing.rows(&self.graph, id).enumerate().peekable();
        let start = std::iter::from_fn(|| gaps.next_if(|(count, row)| count == row)).count();
        (start, gaps.next().map(|(_, row)| row))
    }

    pub(super) fn leaky(&mut self, input: Id, decay: Id) -> Id {
        let both = self.graph.insert(Node::Mul([input, decay]));
        let (start, gap) = self.record(both);
        self.leaky_gaps.extend(gap);
        self.graph.along_rows(input, |input| Node::Leaky { operands: [input, decay], start })
    }

    /// A known lag leaves out the rows that it cannot fill. A fitted one must keep them all.
    pub(super) fn lag(&mut self, input: Id, rows: Id, written: &Expr) -> Result<Id, Error> {
        if !self.graph.is_varying(rows) && !self.graph.is_constant(rows) {
            return match self.record(input) {
                (start, None) => Ok(self.graph.delay(input, rows, start)),
                (_, Some(row)) => Err(Error::LagGap { row }),
            };
        }
        let Some(rows) = self.graph.as_number(rows).filter(|n| n.abs() <= MAX_ROWS_APART) else {
            let problem = format!("this must be a parameter, or at most {MAX_ROWS_APART} rows");
            return Err(self.refuse(written, problem));
        };
        let (near, share) = (rows.floor() as isize, rows - rows.floor());
        let terms = [(near, 1.0 - share), (near + 1, share)].map(|(rows, weight)| {
            let lagged = self.graph.along_rows(input, |input| Node::Lag(input, rows));
            self.graph.scale(weight, lagged)
        });
        Ok(if share == 0.0 { terms[0] } else { self.graph.sum(terms) })
    }
}
