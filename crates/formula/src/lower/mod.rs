//! Turns the syntax tree into a graph, and expands the shorthand.

mod calls;
mod levels;
mod peaks;
mod rows;
mod shorthand;
mod text;

use std::collections::HashMap;
use std::f64::consts::E;
use std::ops::Range;

pub(crate) use levels::{Index, for_level};
use metrics_core::Backend;
use search::{MAX_PARAMETERS, Parameter};

use crate::evaluate::{Program, Tape};
use crate::graph::{Graph, Id, Node, ONE};
use crate::missing::Missing;
use crate::syntax::{Expr, Kind, Meaning};
use crate::{Error, Formula, Standardization};

pub(crate) struct Lowering<'a> {
    pub formula: &'a Formula,
    names: &'a [&'a str],
    columns: &'a [&'a [f64]],
    pub levels: &'a text::Levels<'a>,
    /// The columns that give parameters groups, which come after the named ones. With none, every
    /// parameter has one value.
    pub indexes: &'a [Index<'a>],
    /// The one among them whose groups the block solver keeps apart.
    pub block: Option<usize>,
    /// The parameters that each of those groups has a value of.
    pub own: Vec<usize>,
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
            levels: &[],
            indexes: &[],
            block: None,
            own: Vec::new(),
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
        if let (Kind::Call(Meaning::Compare(comparison), _), Some(sides)) =
            (&expr.kind, expr.text_test())
        {
            return self.text_test(*comparison, sides, expr);
        }
        let id = match &expr.kind {
            Kind::Text(_) => return Err(self.stray_text(expr)),
            Kind::Name(name) if self.formula.column_of(name).is_some() => {
                self.grouped(name, expr)?
            }
            Kind::Name(name) if self.levels_of(name).is_some() => return Err(self.stray_text(expr)),
            Kind::Argument(_) => unreachable!("the parser writes out every call"),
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

    /// A definition, or else a parameter.
    fn parameter(&mut self, name: &str, expr: &Expr) -> Result<Id, Error> {
        match self.known.get(name) {
            Some(&id) => Ok(id),
            None => self.add(self.picked(name).unwrap_or_else(|| self.declared(name)), expr),
        }
    }

    fn given(&self, name: &str) -> Option<&'a Parameter> {
        self.given.iter().find(|given| given.name() == name)
    }

    fn declared(&self, name: &str) -> Parameter {
        self.given(name).cloned().unwrap_or_else(|| Parameter::free(name))
    }

    /// A fixed parameter is just a number.
    fn add(&mut self, parameter: Parameter, expr: &Expr) -> Result<Id, Error> {
        if self.parameters.len() == MAX_PARAMETERS {
            return Err(self.refuse(
                expr,
                format!("this takes the formula past its limit of {MAX_PARAMETERS} parameters"),
            ));
        }
        let id = if parameter.is_fixed() {
            self.graph.number(*parameter.bounds().start())
        } else {
            self.graph.insert(Node::Parameter(self.parameters.len()))
        };
        self.known.insert(parameter.name().into(), id);
        self.parameters.push(parameter);
        Ok(id)
    }
}
