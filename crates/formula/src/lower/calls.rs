//! Gives each function of the language its nodes.

use std::ops::RangeInclusive;

use search::MAX_PARAMETERS;

use super::Lowering;
use super::rows::MAX_ROWS_APART;
use crate::Error;
use crate::graph::{Function, Id, Node};
use crate::syntax::{Expr, Meaning};

/// Far above any order in use, and with room in a `u8` for the orders of its slopes.
const MAX_BESSEL_ORDER: f64 = 200.0;

impl Lowering<'_> {
    pub(super) fn call(
        &mut self,
        meaning: Meaning,
        ids: &[Id],
        arguments: &[Expr],
        call: &Expr,
    ) -> Result<Id, Error> {
        let first = ids[0];
        let whole = |at: usize, range| self.whole_number(ids[at], &arguments[at], range);
        let counts = 0.0..=MAX_PARAMETERS as f64;
        let terms: Result<Vec<Id>, Error> = match meaning {
            Meaning::Unary(function) => return Ok(self.graph.call(function, first)),
            Meaning::Power if arguments[0].name().is_some_and(|name| self.is_euler(name)) => {
                return Ok(self.graph.call(Function::Exp, ids[1]));
            }
            Meaning::Compare(comparison) => {
                return Ok(self.graph.compare(comparison, first, ids[1]));
            }
            Meaning::And => return Ok(ids[1..].iter().fold(first, |a, &b| self.graph.and(a, b))),
            Meaning::Or => return Ok(ids[1..].iter().fold(first, |a, &b| self.graph.or(a, b))),
            Meaning::Not => return Ok(self.graph.not(first)),
            Meaning::If => return Ok(self.graph.choose(first, ids[1], ids[2])),
            Meaning::Bessel(kind) => {
                let order = whole(0, 0.0..=MAX_BESSEL_ORDER)? as u8;
                return Ok(self.graph.call(Function::Bessel(kind, order), ids[1]));
            }
            Meaning::Voigt => return Ok(self.voigt(first, ids[1], ids[2])),
            Meaning::Peaks(_)
                if !self.graph.is_varying(first) || !self.graph.is_constant(first) =>
            {
                return Err(
                    self.refuse(&arguments[0], "this must be made of columns, with no parameters")
                );
            }
            Meaning::Peaks(shape) => self.peaks(shape, first, whole(1, counts)? as usize, call),
            Meaning::Power => return Ok(self.graph.pow(first, ids[1])),
            Meaning::Tan => {
                let [sin, cos] =
                    [Function::Sin, Function::Cos].map(|function| self.graph.call(function, first));
                return Ok(self.graph.div(sin, cos));
            }
            Meaning::Fold(binary) => {
                return Ok(ids[1..]
                    .iter()
                    .fold(first, |so_far, &next| self.graph.binary(binary, so_far, next)));
            }
            Meaning::Leaky => return Ok(self.leaky(first, ids[1])),
            Meaning::Lag => return self.lag(first, ids[1], &arguments[1]),
            Meaning::Smooth => {
                let rows = whole(1, 1.0..=MAX_ROWS_APART)? as usize;
                return Ok(self.graph.along_rows(first, |input| Node::Smooth(input, rows)));
            }
            Meaning::Pulse => return Ok(self.pulse(first, ids[1], ids[2])),
            Meaning::Net => {
                let units = whole(0, counts)? as usize;
                let inputs =
                    ids.iter().zip(arguments).skip(1).map(|(&id, expr)| self.standardize(id, expr));
                let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
                (0..units).map(|_| self.unit(&inputs, call)).collect()
            }
            Meaning::Sines | Meaning::Waves if !self.graph.is_varying(first) => {
                return Err(self.refuse(&arguments[0], "this must be a column, or depend on one"));
            }
            Meaning::Sines => {
                (0..whole(1, counts)? as usize).map(|_| self.sinusoid(first, None, call)).collect()
            }
            Meaning::Waves => {
                ids[1..].iter().map(|&period| self.sinusoid(first, Some(period), call)).collect()
            }
        };
        Ok(self.graph.sum(terms?))
    }

    fn whole_number(&self, id: Id, expr: &Expr, range: RangeInclusive<f64>) -> Result<f64, Error> {
        let number = self
            .graph
            .as_number(id)
            .filter(|number| number.fract() == 0.0 && range.contains(number));
        number.ok_or_else(|| {
            self.refuse(
                expr,
                format!("this must be a whole number from {} to {}", range.start(), range.end()),
            )
        })
    }
}
