//! Fits a formula about another origin, where its parameters cannot be held at x = 0.

use formula::{Formula, FormulaModel, Origins};
use search::{Errors, Metric, Model, Parameter, Search, Warning};

use crate::error::{Error, Result};
use crate::job::Spent;
use crate::problem::Problem;

/// Where along the rows an origin is tried, if a parameter ends at the edge of `f64`.
const PLACES: [f64; 3] = [0.0, 0.5, 1.0];
/// Fits whose RMSEs differ by less than this share are one.
const SAME: f64 = 1e-6;
/// No term that only drifted towards a spike gets a value beyond this, or nearer zero than its inverse.
const EDGE: f64 = 1e300;
/// The parameter that moves the origins in a test.
const SLACK: &str = "`origin of the exponentials`";

/// A fit, and the formula that it is of.
pub(crate) struct Placed {
    /// The formula with its origin moved, or `None` if it is as written.
    pub moved: Option<Formula>,
    pub model: FormulaModel,
    pub fit: search::Fit,
}

/// The fits of one formula about different origins, which share a budget.
pub(crate) struct Placing<'p, Run> {
    problem: &'p Problem<'p>,
    held_out: Option<&'p [usize]>,
    run: Run,
    spent: Spent,
}

impl<'p, Run: Fn(&FormulaModel, Spent) -> Result<search::Fit>> Placing<'p, Run> {
    pub fn new(problem: &'p Problem, held_out: Option<&'p [usize]>, run: Run) -> Self {
        Self { problem, held_out, run, spent: Spent::default() }
    }

    /// Fits the formula as written if it can be held so, and otherwise about an origin among the rows.
    pub fn fit(mut self) -> Result<Placed> {
        let model = self.problem.model(self.held_out)?;
        let binding = self.problem.bind();
        let origins = binding.origins()?;
        let near = origins.are_far().then(|| self.about(&origins, PLACES[0])).flatten();
        let mut placed = match near {
            Some(near) if !origins.hold(&fixed(&near.fit))? => near,
            Some(near) => {
                let rmse = |placed: &Placed| placed.fit.train.get(Metric::Rmse).unwrap_or(f64::NAN);
                let is_as_good = |plain: &Placed| {
                    at_edge(&plain.fit).is_none() && rmse(plain) <= (1.0 + SAME) * rmse(&near)
                };
                self.attempt(None, model).ok().filter(is_as_good).unwrap_or(near)
            }
            None => self.attempt(None, model)?,
        };
        if let Some(name) = at_edge(&placed.fit).cloned() {
            let is_harmless = placed.fit.leftover.is_none()
                && placed
                    .fit
                    .parameter(&name)
                    .is_some_and(|p| (EDGE.recip()..EDGE).contains(&p.value.abs()));
            placed = match PLACES.iter().find_map(|&place| self.about(&origins, place)) {
                Some(moved) => moved,
                None if is_harmless => placed,
                None => return Err(Error::BeyondF64(name)),
            };
        }
        placed.fit.account.evaluations = self.spent.evaluations;
        placed.fit.account.seconds = self.spent.time.as_secs_f64();
        Ok(placed)
    }

    fn attempt(&mut self, moved: Option<Formula>, model: FormulaModel) -> Result<Placed> {
        let fit = (self.run)(&model, self.spent)?;
        self.spent.add(&fit.account);
        Ok(Placed { moved, model, fit })
    }

    /// The fit about an origin at this place, if that is the same model and within `f64`.
    fn about(&mut self, origins: &Origins, place: f64) -> Option<Placed> {
        let moved = origins.moved(place, None).ok()?;
        (moved.to_string() != self.problem.formula.to_string()).then_some(())?;
        let model = self.problem.of(&moved).ok()?.model(self.held_out).ok()?;
        let placed = self.attempt(Some(moved), model).ok()?;
        let loose = origins.moved(place, Some(SLACK)).ok()?;
        (at_edge(&placed.fit).is_none() && self.is_same_model(&loose, &placed.fit)?)
            .then_some(placed)
    }

    /// Whether other parameters can make up for any move of the origins, and none of those has bounds
    /// that would change their meaning.
    fn is_same_model(&self, loose: &Formula, fit: &search::Fit) -> Option<bool> {
        let model = self.problem.of(loose).ok()?.model(self.held_out).ok()?;
        let value = |own: &Parameter| fit.parameter(own.name()).map_or(0.0, |found| found.value);
        let values = Vec::from_iter(model.parameters().iter().map(value));
        let search: Search =
            model.search().noise(self.problem.data.noise()).errors(Errors::Independent).threads(1);
        let test = search.refit(&values).ok().filter(|test| test.statistics.is_some())?;
        let is_as_needed = |(own, found): (&Parameter, &search::Estimate)| {
            let (low, high) = own.bounds().into_inner();
            match fit.parameter(own.name()) {
                None => found.stderr.is_none(),
                Some(before) => {
                    found.stderr.is_some()
                        || before.stderr.is_none()
                        || !(low.is_normal() || high.is_normal())
                }
            }
        };
        Some(model.parameters().iter().zip(&test.parameters).all(is_as_needed))
    }
}

fn fixed(fit: &search::Fit) -> Vec<Parameter> {
    fit.parameters.iter().map(|found| Parameter::fixed(&found.name, found.value)).collect()
}

fn at_edge(fit: &search::Fit) -> Option<&String> {
    fit.warnings.iter().find_map(|w| if let Warning::AtEdge(name) = w { Some(name) } else { None })
}
