//! Shorthand for pulses, sinusoids and networks.

use std::f64::consts::TAU;

use search::MAX_PARAMETERS;

use super::Lowering;
use crate::graph::{Function, Id, ONE};
use crate::syntax::Expr;
use crate::{Error, Standardization};

impl Lowering<'_> {
    /// A parameter that shorthand adds.
    pub(super) fn numbered(&mut self, name: String, call: &Expr) -> Result<Id, Error> {
        if self.names.contains(&name.as_str())
            || self.formula.defined.iter().any(|(defined, _)| *defined == name)
        {
            return Err(self.refuse(
                call,
                format!("this needs a parameter named `{name}`, but that name is taken"),
            ));
        }
        self.parameter(&name, call)
    }

    /// `exp(sharpness·(cos(2π(t − phase)) − 1))`.
    pub(super) fn pulse(&mut self, t: Id, phase: Id, sharpness: Id) -> Id {
        let shifted = self.graph.sub(t, phase);
        let angle = self.graph.scale(TAU, shifted);
        let cos = self.graph.call(Function::Cos, angle);
        let dip = self.graph.sub(cos, ONE);
        let exponent = self.graph.mul(sharpness, dip);
        self.graph.call(Function::Exp, exponent)
    }

    /// `amp·sin(2π·freq·x + phase)`, with `1/period` in place of `freq` if that is known.
    pub(super) fn sinusoid(&mut self, x: Id, period: Option<Id>, call: &Expr) -> Result<Id, Error> {
        self.sinusoids += 1;
        let number = self.sinusoids;
        let amplitude = self.numbered(format!("amp{number}"), call)?;
        let cycles = match period {
            Some(period) => self.graph.div(x, period),
            None => self
                .numbered(format!("freq{number}"), call)
                .map(|frequency| self.graph.mul(frequency, x))?,
        };
        let terms = [self.graph.scale(TAU, cycles), self.numbered(format!("phase{number}"), call)?];
        let angle = self.graph.sum(terms);
        let sine = self.graph.call(Function::Sin, angle);
        Ok(self.graph.mul(amplitude, sine))
    }

    /// `out·tanh(bias + Σ w·input)`.
    pub(super) fn unit(&mut self, inputs: &[Id], call: &Expr) -> Result<Id, Error> {
        self.units += 1;
        let number = self.units;
        let out = self.numbered(format!("out{number}"), call)?;
        let mut terms = vec![self.numbered(format!("bias{number}"), call)?];
        for (at, &input) in inputs.iter().enumerate() {
            let weight = self.numbered(format!("w{number}_{}", at + 1), call)?;
            terms.push(self.graph.mul(weight, input));
        }
        let activation = self.graph.sum(terms);
        let activation = self.graph.call(Function::Tanh, activation);
        Ok(self.graph.mul(out, activation))
    }

    pub(super) fn standardize(&mut self, input: Id, expr: &Expr) -> Result<Id, Error> {
        if !self.graph.is_varying(input) || !self.graph.is_constant(input) {
            return Err(
                self.refuse(expr, "an input of `net` must be made of columns, with no parameters")
            );
        }
        // Each input costs a pass over the graph, and a `net` of no units adds no parameter to count.
        if self.inputs == MAX_PARAMETERS {
            let problem = format!("`net` may have {MAX_PARAMETERS} inputs in all");
            return Err(self.refuse(expr, problem));
        }
        if self.inputs == self.standardizations.len() {
            let values = self.fitted_values(input)?;
            self.standardizations.push(Standardization::of(&values));
        }
        let Standardization { mean, deviation } = self.standardizations[self.inputs];
        self.inputs += 1;
        let [mean, deviation] = [mean, deviation].map(|number| self.graph.number(number));
        let centred = self.graph.sub(input, mean);
        Ok(self.graph.div(centred, deviation))
    }
}
