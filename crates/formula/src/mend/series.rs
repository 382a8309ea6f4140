//! Expands nodes in powers of a small step `h` away from a place, with nodes as coefficients.

use std::collections::HashMap;

use crate::graph::{Binary, Function, Graph, Id, Node, ONE, Probe, ZERO};

/// The terms that a series keeps, which lets all but the last cancel.
const TERMS: usize = 5;
/// A logarithm grows more slowly than any power of `1/h`, and so than this one.
const LOGARITHMIC: f64 = -1.0 / 1024.0;
/// Coefficients have cancelled if their sum is less than this share of their sizes.
const CANCELLED: f64 = 1e-12;

/// `Σ coefficient·h^power + O(h^rest)`, with the powers ascending.
#[derive(Clone)]
struct Series {
    terms: Vec<(f64, Id)>,
    rest: f64,
}

impl Series {
    fn exact(id: Id) -> Self {
        Self { terms: Vec::from_iter((id != ZERO).then_some((0.0, id))), rest: f64::INFINITY }
    }

    fn lead(&self) -> f64 {
        self.terms.first().map_or(self.rest, |&(power, _)| power)
    }

    fn limit(&self) -> Option<Id> {
        let constant = self.terms.first().filter(|(power, _)| *power == 0.0);
        (self.lead() >= 0.0 && self.rest > 0.0).then(|| constant.map_or(ZERO, |&(_, id)| id))
    }

    /// Times `h^by`.
    fn shifted(mut self, by: f64) -> Self {
        self.terms.iter_mut().for_each(|(power, _)| *power += by);
        Self { rest: self.rest + by, ..self }
    }
}

/// The series of a graph's nodes along one direction from a place.
pub(super) struct Expansion {
    probe: Probe,
    /// How fast each column of the place moves with the step.
    paces: Vec<(usize, f64)>,
    /// The index of a parameter that the formula lacks, which stands for a function's argument.
    spare: usize,
    known: HashMap<Id, Option<Series>>,
}

impl Expansion {
    pub fn new(place: Vec<(usize, f64)>, paces: Vec<(usize, f64)>, parameters: usize) -> Self {
        Self { probe: Probe::new(place), paces, spare: parameters, known: HashMap::new() }
    }

    /// What a node tends to, if that is finite and can be found.
    pub fn limit(&mut self, graph: &mut Graph, id: Id) -> Option<Id> {
        self.series(graph, id)?.limit()
    }

    fn series(&mut self, graph: &mut Graph, id: Id) -> Option<Series> {
        if !self.known.contains_key(&id) {
            let series = self.expand(graph, id);
            self.known.insert(id, series);
        }
        self.known[&id].clone()
    }

    fn expand(&mut self, graph: &mut Graph, id: Id) -> Option<Series> {
        match graph.nodes[id].clone() {
            _ if !graph.is_varying(id) => Some(Series::exact(id)),
            Node::Column(index) => {
                let Some(value) = self.probe.column(index) else { return Some(Series::exact(id)) };
                let (_, pace) = *self.paces.iter().find(|(moved, _)| *moved == index)?;
                let terms = vec![(0.0, graph.number(value)), (1.0, graph.number(pace))];
                Some(self.collect(graph, terms, f64::INFINITY))
            }
            Node::Sum(terms) => terms.into_iter().try_fold(Series::exact(ZERO), |sum, term| {
                let term = self.series(graph, term)?;
                Some(self.add(graph, sum, term))
            }),
            Node::Mul([a, b]) => {
                let (a, b) = (self.series(graph, a)?, self.series(graph, b)?);
                Some(self.multiply(graph, &a, &b))
            }
            Node::Binary(Binary::Div, [a, b]) => {
                let (a, b) = (self.series(graph, a)?, self.series(graph, b)?);
                let inverse = self.power(graph, b, -1.0)?;
                Some(self.multiply(graph, &a, &inverse))
            }
            Node::Binary(Binary::Pow, [base, exponent]) => match graph.as_number(exponent) {
                Some(power) => self.series(graph, base).and_then(|u| self.power(graph, u, power)),
                None => {
                    let log = graph.call(Function::Ln, base);
                    let product = graph.mul(exponent, log);
                    self.call(graph, Function::Exp, product)
                }
            },
            Node::Call(function, argument) => self.call(graph, function, argument),
            _ => None,
        }
    }

    fn call(&mut self, graph: &mut Graph, function: Function, argument: Id) -> Option<Series> {
        use Function::*;
        let u = self.series(graph, argument)?;
        match function {
            Recip => self.power(graph, u, -1.0),
            Sqrt => self.power(graph, u, 0.5),
            Power(power) => self.power(graph, u, power.into()),
            Abs => self.power(graph, u, 2.0).and_then(|square| self.power(graph, square, 0.5)),
            Ln | Log10 | Log2 if u.lead() != 0.0 && !u.terms.is_empty() => {
                Some(Series { terms: Vec::new(), rest: LOGARITHMIC })
            }
            _ if function.jumps() => None,
            _ => self.taylor(graph, u, |graph, u| graph.call(function, u)),
        }
    }

    fn power(&mut self, graph: &mut Graph, base: Series, power: f64) -> Option<Series> {
        let (lead, exponent) = (base.terms.first()?.0, graph.number(power));
        let unit = self.taylor(graph, base.shifted(-lead), |graph, u| graph.pow(u, exponent))?;
        Some(unit.shifted(lead * power))
    }

    /// A smooth `function` of a series that has a limit.
    fn taylor(
        &mut self,
        graph: &mut Graph,
        mut step: Series,
        function: impl FnOnce(&mut Graph, Id) -> Id,
    ) -> Option<Series> {
        let centre = step.limit()?;
        step.terms.retain(|&(power, _)| power > 0.0);
        let argument = graph.insert(Node::Parameter(self.spare));
        let mut derivative = function(graph, argument);
        let (mut sum, mut power, mut factorial) = (Series::exact(ZERO), Series::exact(ONE), 1.0);
        for order in 1..=TERMS {
            let value =
                graph.rewrite(derivative, |_, _, id| if id == argument { centre } else { id });
            if !self.probe.value(graph, value).is_finite() {
                break;
            }
            let coefficient = Series::exact(graph.scale(1.0 / factorial, value));
            let term = self.multiply(graph, &coefficient, &power);
            sum = self.add(graph, sum, term);
            (power, factorial) = (self.multiply(graph, &power, &step), factorial * order as f64);
            derivative = graph.derivative(derivative, self.spare);
        }
        let rest = sum.rest.min(power.lead());
        (rest > 0.0).then(|| self.collect(graph, sum.terms, rest))
    }

    fn add(&mut self, graph: &mut Graph, a: Series, b: Series) -> Series {
        self.collect(graph, [a.terms, b.terms].concat(), a.rest.min(b.rest))
    }

    fn multiply(&mut self, graph: &mut Graph, a: &Series, b: &Series) -> Series {
        let pairs = a.terms.iter().flat_map(|a| b.terms.iter().map(move |b| (a, b)));
        let terms = pairs.map(|(a, b)| (a.0 + b.0, graph.mul(a.1, b.1))).collect();
        self.collect(graph, terms, (a.rest + b.lead()).min(b.rest + a.lead()))
    }

    /// Adds up the terms of each power, and drops those that cancel or are too high.
    fn collect(&mut self, graph: &mut Graph, mut all: Vec<(f64, Id)>, rest: f64) -> Series {
        all.retain(|&(power, _)| power < rest);
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut terms = Vec::new();
        for alike in all.chunk_by(|a, b| a.0 == b.0) {
            if terms.len() == TERMS {
                return Series { terms, rest: alike[0].0 };
            }
            let size: f64 = alike.iter().map(|&(_, id)| self.probe.value(graph, id).abs()).sum();
            let sum = graph.sum(alike.iter().map(|&(_, id)| id));
            let has_cancelled = self.probe.value(graph, sum).abs() < CANCELLED * size;
            terms.extend((sum != ZERO && !has_cancelled).then_some((alike[0].0, sum)));
        }
        Series { terms, rest }
    }
}
