//! Moves the origin of what exponentials grow along.
//!
//! `a*exp(-k*x)` on calendar years needs an `a` beyond `f64`, where `a*exp(-k*(x - 2020))` does not.

use std::collections::HashSet;
use std::ops::Range;

use search::Parameter;

use crate::graph::{Function, Node};
use crate::lower::Lowering;
use crate::syntax::{Expr, Kind, Meaning};
use crate::{Binding, Error, Formula};

/// An axis is far from zero if it lies more than this many of its own spans away. Nearer, an
/// exponential that the rows can follow stays within `f64`.
const FAR: f64 = 5.0;
/// An origin is rounded by up to this share of its axis' span.
const ROUNDING: f64 = 0.03;
/// An exponential that is further than this from 1 on every row leaves its coefficient little room.
const LARGEST: f64 = 1e250;

/// The exponentials of a formula, and the axes that they grow along. Made by [`Binding::origins`].
#[derive(Debug)]
pub struct Origins<'b> {
    binding: &'b Binding<'b>,
    exponentials: Vec<&'b Expr>,
    /// Where each axis is written, and its least and greatest value.
    axes: Vec<(Range<usize>, f64, f64)>,
    /// The parameters that may take up a move, and so change their meaning.
    unsettled: HashSet<String>,
}

impl Binding<'_> {
    /// Finds the exponentials whose origins could be moved.
    pub fn origins(&self) -> Result<Origins<'_>, Error> {
        let (exponentials, axes, unsettled) = Default::default();
        let mut origins = Origins { binding: self, exponentials, axes, unsettled };
        let grows = |call| matches!(call, Meaning::Unary(Function::Exp) | Meaning::Power);
        self.lower(&self.given, |lowering| {
            for call in self.formula.calls_of(grows) {
                let (Kind::Call(_, arguments), id) = (&call.kind, lowering.side(call)?) else {
                    continue;
                };
                let known = origins.axes.len();
                if let Some(exponent) = arguments.last().filter(|_| !lowering.graph.is_constant(id))
                {
                    origins.find_axes(lowering, exponent, true)?;
                }
                origins.exponentials.extend((origins.axes.len() > known).then_some(call));
            }
            origins.find_unsettled(lowering)
        })?;
        origins.axes.sort_by_key(|(span, ..)| span.start);
        origins.axes.dedup_by(|later, earlier| later.0.start < earlier.0.end);
        Ok(origins)
    }
}

impl Origins<'_> {
    /// Adds the factors of an exponent that are made of columns. A sum inside a product, such as
    /// `x - m`, has an origin of its own, and so has an exponent with a free term, such as `b - k*x`.
    fn find_axes(
        &mut self,
        lowering: &mut Lowering,
        expr: &Expr,
        is_whole: bool,
    ) -> Result<(), Error> {
        let id = lowering.side(expr)?;
        let is_negation = matches!(&expr.kind, Kind::Sum(terms) if terms.len() == 1);
        if lowering.graph.is_constant(id) && lowering.graph.is_varying(id) && !is_negation {
            let values = lowering.evaluate(id)?.into_iter().filter(|value| value.is_finite());
            let (least, most) = values.fold((f64::MAX, f64::MIN), |(a, b), v| (a.min(v), b.max(v)));
            self.axes.extend((least < most).then(|| (expr.span.clone(), least, most)));
            return Ok(());
        }
        match &expr.kind {
            Kind::Sum(terms) if is_whole || is_negation => {
                for (_, term) in terms {
                    let id = lowering.side(term)?;
                    if !lowering.graph.is_varying(id) && !lowering.graph.is_constant(id) {
                        return Ok(());
                    }
                }
                terms.iter().try_for_each(|(_, term)| self.find_axes(lowering, term, is_whole))
            }
            Kind::Product(factors) => (factors.iter().filter(|(divides, _)| !divides))
                .try_for_each(|(_, factor)| self.find_axes(lowering, factor, false)),
            Kind::Name(name) => (self.binding.formula.definitions.iter())
                .filter(|(defined, _)| defined == name)
                .try_for_each(|(_, value)| self.find_axes(lowering, value, is_whole)),
            _ => Ok(()),
        }
    }

    /// Adds the parameters of each term that has an exponential, but for the exponentials' own.
    fn find_unsettled(&mut self, lowering: &mut Lowering) -> Result<(), Error> {
        let formula = self.binding.formula;
        if self.exponentials.is_empty()
            || formula.every_definition.len() == formula.definitions.len()
        {
            return Ok(());
        }
        let moved = self.exponentials.iter().map(|call| lowering.side(call));
        let moved = moved.collect::<Result<HashSet<_>, _>>()?;
        let root = lowering.side(&formula.prediction)?;
        let graph = &lowering.graph;
        let terms = if let Node::Sum(terms) = &graph.nodes[root] { &terms[..] } else { &[root] };
        let is_moved = |&&term: &&_| graph.reachable([term]).iter().any(|id| moved.contains(id));
        let parameters = |&id: &usize| graph.facts[id].parameters.ones();
        let rates = HashSet::<_>::from_iter(moved.iter().flat_map(parameters));
        let others = terms.iter().filter(is_moved).flat_map(parameters);
        let name = |index: usize| lowering.parameters[index].name().to_owned();
        self.unsettled = others.filter(|index| !rates.contains(index)).map(name).collect();
        Ok(())
    }

    /// The derived values that were written for parameters about the old origin, with their places.
    fn outdated(&self) -> Vec<(&str, Range<usize>)> {
        let formula = self.binding.formula;
        let mut unsettled = HashSet::<&str>::from_iter(self.unsettled.iter().map(String::as_str));
        let in_model = HashSet::<&str>::from_iter(formula.definitions.iter().map(|own| &*own.0));
        let mut outdated = Vec::new();
        for ((name, value), span) in formula.every_definition.iter().zip(&formula.definition_spans)
        {
            if value.names().iter().any(|(used, _)| unsettled.contains(used)) {
                unsettled.insert(name);
                outdated.extend((!in_model.contains(&**name)).then(|| (&**name, span.clone())));
            }
        }
        outdated
    }

    /// Whether there is no origin to move.
    pub fn is_empty(&self) -> bool {
        self.axes.is_empty()
    }

    /// Whether some axis lies far from zero for its span.
    pub fn are_far(&self) -> bool {
        self.axes.iter().any(|&(_, least, most)| least.max(-most) > FAR * (most - least))
    }

    /// The formula with each origin at a round number, about this `share` of the way along its axis.
    ///
    /// It is the same model only if a free coefficient takes up the change, as in `a*exp(-k*x)`. To
    /// test that, name a `slack` parameter that moves the origins: the data must not determine it.
    ///
    /// A derived value that rests on such a coefficient is left out, and a comment says so.
    pub fn moved(&self, share: f64, slack: Option<&str>) -> Result<Formula, Error> {
        let mut text = self.binding.formula.text.clone();
        let mut edits = Vec::new();
        for (span, least, most) in &self.axes {
            let (exact, reach) = (least + share * (most - least), ROUNDING * (most - least));
            let rounded = (0..17).filter_map(|digits| format!("{exact:.digits$e}").parse().ok());
            let origin: f64 = [0.0]
                .into_iter()
                .chain(rounded)
                .find(|at| (at - exact).abs() <= reach)
                .unwrap_or(exact);
            let slack = slack.map_or(String::new(), |name| format!(" + {name}*{reach:e}"));
            if origin != 0.0 {
                let sign = if origin < 0.0 { '+' } else { '-' };
                let moved = format!("({} {sign} {}{slack})", &text[span.clone()], origin.abs());
                edits.push((span.clone(), moved));
            }
        }
        let outdated = if edits.is_empty() { Vec::new() } else { self.outdated() };
        for (_, span) in &outdated {
            let after = text[span.end..].trim_start_matches([';', ' ']);
            edits.push((span.start..text.len() - after.len(), String::new()));
        }
        edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
        edits.into_iter().for_each(|(span, new)| text.replace_range(span, &new));
        if !outdated.is_empty() {
            let names = Vec::from_iter(outdated.iter().map(|(name, _)| *name)).join(", ");
            text = format!(
                "{}  # left out: {names}; to derive such values, write this origin yourself",
                text.trim_end_matches([';', ' ', '\n'])
            );
        }
        Formula::parse(&text)
    }

    /// Whether the exponentials, as written, stay well within `f64` at these fixed `parameters`.
    pub fn hold(&self, parameters: &[Parameter]) -> Result<bool, Error> {
        // Of a parameter with groups, the largest value is the first to overflow.
        let largest = |(name, _): (&str, &str)| {
            let own = parameters.iter().filter(|own| own.name().starts_with(&format!("{name}[")));
            let size = |own: &Parameter| own.bounds().start().abs();
            Some(own.max_by(|a, b| size(a).total_cmp(&size(b)))?.renamed(name))
        };
        let largest = self.binding.formula.grouped_parameters().into_iter().filter_map(largest);
        let parameters = Vec::from_iter(largest.chain(parameters.iter().cloned()));
        self.binding.lower(&parameters, |lowering| {
            self.exponentials.iter().try_fold(true, |hold, call| {
                let values = lowering.side(call).and_then(|id| lowering.evaluate(id))?;
                Ok(hold
                    && values.iter().any(|value| (LARGEST.recip()..LARGEST).contains(&value.abs()))
                    && !values.iter().any(|value| value.is_infinite()))
            })
        })
    }
}
