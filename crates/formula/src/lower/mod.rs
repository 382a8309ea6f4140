//! Turns the syntax tree into a graph, and expands the shorthand.

mod peaks;

use std::collections::HashMap;
use std::f64::consts::{E, TAU};
use std::ops::{Range, RangeInclusive};

use metrics_core::Backend;
use search::{MAX_PARAMETERS, Parameter};

use crate::evaluate::{Program, Tape};
use crate::graph::{Function, Graph, Id, Node, ONE};
use crate::missing::Missing;
use crate::syntax::{Expr, Kind, Meaning};
use crate::{Error, Formula, Standardization};

const MAX_ROWS_APART: f64 = 1e9;
/// Far above any order in use, and with room in a `u8` for the orders of its slopes.
const MAX_BESSEL_ORDER: f64 = 200.0;

pub(crate) struct Lowering<'a> {
    pub formula: &'a Formula,
    names: &'a [&'a str],
    columns: &'a [&'a [f64]],
    /// The caller's bounds and starts.
    given: &'a [Parameter],
    /// The rows that statistics may be taken from.
    fitted: &'a [bool],
    pub graph: Graph,
    pub missing: Missing<'a>,
    pub parameters: Vec<Parameter>,
    /// One per input of each `net`, in order. Those present beforehand are used as they are.
    pub standardizations: Vec<Standardization>,
    /// Rows at which the input of a `leaky` goes missing after it has begun.
    pub leaky_gaps: Vec<usize>,
    /// The area of each peak of shorthand.
    pub areas: Vec<Id>,
    pub known: HashMap<String, Id>,
    /// Shorthand by its place and arguments. An own function may copy it, but not its parameters.
    expanded: HashMap<(Range<usize>, Vec<Id>), Id>,
    sinusoids: usize,
    units: usize,
    inputs: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(
        formula: &'a Formula,
        names: &'a [&'a str],
        columns: &'a [&'a [f64]],
        given: &'a [Parameter],
        fitted: &'a [bool],
    ) -> Self {
        Self {
            formula,
            names,
            columns,
            given,
            fitted,
            graph: Graph::new(),
            missing: Missing::new(columns, fitted.len()),
            parameters: Vec::new(),
            standardizations: Vec::new(),
            leaky_gaps: Vec::new(),
            areas: Vec::new(),
            known: HashMap::new(),
            expanded: HashMap::new(),
            sinusoids: 0,
            units: 0,
            inputs: 0,
        }
    }

    /// Lowers one side of the formula, after the definitions that it uses.
    pub fn side(&mut self, expr: &Expr) -> Result<Id, Error> {
        let used: std::collections::HashSet<&str> =
            self.formula.reach([expr]).into_iter().collect();
        for (name, value) in
            self.formula.definitions.iter().filter(|(name, _)| used.contains(name.as_str()))
        {
            let id = self.expr(value)?;
            self.known.insert(name.clone(), id);
        }
        self.expr(expr)
    }

    /// The values of a node that no free parameter reaches, with NaN where its data are missing.
    pub fn evaluate(&mut self, id: Id) -> Result<Vec<f64>, Error> {
        let mut values = vec![0.0; self.fitted.len()];
        match self.graph.nodes[id] {
            Node::Column(index) => values.copy_from_slice(self.columns[index]),
            _ => Tape::new(&Program::new(
                &self.graph,
                &[id],
                self.columns,
                values.len(),
                0,
                Backend::detect(),
            )?)
            .write(id, &mut values),
        }
        self.missing.rows(&self.graph, id).for_each(|row| values[row] = f64::NAN);
        Ok(values)
    }

    /// Its finite values on the rows that statistics may be taken from.
    fn fitted_values(&mut self, id: Id) -> Result<Vec<f64>, Error> {
        let (mut values, mut fitted) = (self.evaluate(id)?, self.fitted.iter());
        values.retain(|value| fitted.next() == Some(&true) && value.is_finite());
        Ok(values)
    }

    pub fn is_euler(&self, name: &str) -> bool {
        self.formula.may_be_euler(name)
            && !self.names.contains(&name)
            && self.given.iter().all(|given| given.name() != name)
    }

    fn refuse(&self, expr: &Expr, problem: impl Into<String>) -> Error {
        Error::at(&self.formula.text, expr.span.clone(), problem)
    }

    pub fn expr(&mut self, expr: &Expr) -> Result<Id, Error> {
        let id = match &expr.kind {
            Kind::Number(number) => self.graph.number(*number),
            Kind::Name(name) => match self.names.iter().position(|known| known == name) {
                Some(column) => self.graph.insert(Node::Column(column)),
                None if self.is_euler(name) => self.graph.number(E),
                None => self.parameter(name, expr)?,
            },
            Kind::Sum(terms) => {
                let signed = terms.iter().map(|(negated, term)| {
                    self.expr(term)
                        .map(|id| self.graph.scale(if *negated { -1.0 } else { 1.0 }, id))
                });
                let terms = signed.collect::<Result<Vec<_>, _>>()?;
                self.graph.sum(terms)
            }
            Kind::Product(factors) => {
                factors.iter().try_fold(ONE, |product, (divides, factor)| {
                    self.expr(factor).map(|id| {
                        if *divides {
                            self.graph.div(product, id)
                        } else {
                            self.graph.mul(product, id)
                        }
                    })
                })?
            }
            Kind::Call(meaning, arguments) => {
                let ids = arguments
                    .iter()
                    .map(|argument| self.expr(argument))
                    .collect::<Result<Vec<_>, _>>()?;
                let key = meaning.adds_parameters().then(|| (expr.span.clone(), ids.clone()));
                let id = match key.as_ref().and_then(|key| self.expanded.get(key)) {
                    Some(&id) => id,
                    None => self.call(*meaning, &ids, arguments, expr)?,
                };
                self.expanded.extend(key.map(|key| (key, id)));
                id
            }
        };
        self.graph.check().map(|()| id)
    }

    /// A definition, or else a parameter. A fixed parameter is just a number.
    fn parameter(&mut self, name: &str, expr: &Expr) -> Result<Id, Error> {
        if let Some(&id) = self.known.get(name) {
            return Ok(id);
        }
        if self.parameters.len() == MAX_PARAMETERS {
            return Err(self.refuse(
                expr,
                format!("this takes the formula past its limit of {MAX_PARAMETERS} parameters"),
            ));
        }
        let parameter = self
            .given
            .iter()
            .find(|given| given.name() == name)
            .cloned()
            .unwrap_or_else(|| Parameter::free(name));
        let id = if parameter.is_fixed() {
            self.graph.number(*parameter.bounds().start())
        } else {
            self.graph.insert(Node::Parameter(self.parameters.len()))
        };
        self.parameters.push(parameter);
        self.known.insert(name.into(), id);
        Ok(id)
    }

    /// A parameter that shorthand adds.
    fn numbered(&mut self, name: String, call: &Expr) -> Result<Id, Error> {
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

    fn call(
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

    /// The first row on which a node has a value, and the first later one on which it has none.
    fn record(&mut self, id: Id) -> (usize, Option<usize>) {
        let mut gaps = self.missing.rows(&self.graph, id).enumerate().peekable();
        let start = std::iter::from_fn(|| gaps.next_if(|(count, row)| count == row)).count();
        (start, gaps.next().map(|(_, row)| row))
    }

    fn leaky(&mut self, input: Id, decay: Id) -> Id {
        let both = self.graph.insert(Node::Mul([input, decay]));
        let (start, gap) = self.record(both);
        self.leaky_gaps.extend(gap);
        self.graph.along_rows(input, |input| Node::Leaky { operands: [input, decay], start })
    }

    /// A known lag leaves out the rows that it cannot fill. A fitted one must keep them all.
    fn lag(&mut self, input: Id, rows: Id, written: &Expr) -> Result<Id, Error> {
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

    /// `exp(sharpness·(cos(2π(t − phase)) − 1))`.
    fn pulse(&mut self, t: Id, phase: Id, sharpness: Id) -> Id {
        let shifted = self.graph.sub(t, phase);
        let angle = self.graph.scale(TAU, shifted);
        let cos = self.graph.call(Function::Cos, angle);
        let dip = self.graph.sub(cos, ONE);
        let exponent = self.graph.mul(sharpness, dip);
        self.graph.call(Function::Exp, exponent)
    }

    /// `amp·sin(2π·freq·x + phase)`, with `1/period` in place of `freq` if that is known.
    fn sinusoid(&mut self, x: Id, period: Option<Id>, call: &Expr) -> Result<Id, Error> {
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
    fn unit(&mut self, inputs: &[Id], call: &Expr) -> Result<Id, Error> {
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

    fn standardize(&mut self, input: Id, expr: &Expr) -> Result<Id, Error> {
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
