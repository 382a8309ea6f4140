//! Formulas that compete on the same response and the same rows.

use std::sync::Mutex;

use formula::{Formula, FormulaModel};
use search::select::{Fold, folds};
use search::{Intervals, Model, Parameter, Search, Stop};

use super::SelectTask;
use crate::error::{Error, Result, ensure};
use crate::job::Job;
use crate::problem::{Data, Problem};

/// With fewer, a block's middle lies so far from the fitted rows that good models fail.
const FOLDS: usize = 10;
/// The share of the rows, at each end, that is always fitted and never scored. It pins a curve down
/// there, and hides little.
const END: f64 = 0.05;
/// A block's length over the default gap.
const GAPS_IN_A_BLOCK: usize = 5;

pub struct Candidates<'a> {
    data: &'a Data<'a>,
    pub problems: Vec<Problem<'a>>,
    /// The rows on which every formula can be scored.
    pub rows: Vec<usize>,
    /// Each formula's number of free parameters.
    pub sizes: Vec<usize>,
    /// A mean squared error below this is rounding.
    pub rounding: f64,
    mean_weight: f64,
    /// Each formula's values on the fold that it finished last.
    last_values: Vec<Mutex<Option<Vec<f64>>>>,
}

impl<'a> Candidates<'a> {
    /// Each formula takes those of `given` that it has.
    pub fn new(data: &'a Data, formulas: &'a [Formula], given: &[Parameter]) -> Result<Self> {
        let mut rows =
            Vec::from_iter((0..data.rows.len()).filter(|&row| data.noise().weight(row) > 0.0));
        let (mut problems, mut sizes, mut response) = (Vec::new(), Vec::new(), Vec::new());
        for formula in formulas {
            let (problem, model) =
                entrant(data, formula, given).map_err(|error| within(formula, error))?;
            let observed = model.observed();
            rows.retain(|&row| !observed[row].is_nan());
            if response.is_empty() {
                response = observed.to_vec();
            }
            ensure!(
                rows.iter().all(|&row| observed[row] == response[row]),
                Error::DifferentResponses(
                    formulas[0].response_text().into(),
                    formula.response_text().into()
                )
            );
            problems.push(problem);
            sizes.push(model.parameters().iter().filter(|parameter| !parameter.is_fixed()).count());
        }
        let is_used =
            |name: &str| problems.iter().flat_map(|p| &p.given).any(|used| used.name() == name);
        if let Some(stray) = given.iter().find(|parameter| !is_used(parameter.name())) {
            return Err(Error::NoParameter(stray.name().into()));
        }
        let mean_weight =
            rows.iter().map(|&row| data.noise().weight(row)).sum::<f64>() / rows.len() as f64;
        let largest = rows.iter().map(|&row| response[row].abs()).fold(0.0, f64::max);
        let last_values = problems.iter().map(|_| Mutex::default()).collect();
        Ok(Self {
            data,
            problems,
            rows,
            sizes,
            rounding: (1e-11 * largest).powi(2),
            mean_weight,
            last_values,
        })
    }

    /// Blocks of neighbouring rows, the gap that was left around each, and the rows at each end that
    /// are in none.
    pub fn folds(
        &self,
        count: Option<usize>,
        gap: Option<usize>,
    ) -> Result<(Vec<Fold>, usize, usize)> {
        let rows = self.rows.len();
        let ends = (END * rows as f64).round() as usize;
        let count = count.unwrap_or((rows - 2 * ends).clamp(2, FOLDS));
        let ends = ends.min(rows.saturating_sub(count) / 2);
        let gap = gap.unwrap_or(rows.div_ceil(GAPS_IN_A_BLOCK.saturating_mul(count.max(1))));
        let mut folds = folds::inner_blocks(rows, count, gap, ends)?;
        // A block takes the same stretch of every group, so that none loses all of its rows.
        let mut along = self.rows.clone();
        along.sort_by(|&a, &b| self.data.rows.share(a).total_cmp(&self.data.rows.share(b)));
        for rows in folds.iter_mut().flat_map(|Fold { train, test }| [train, test]) {
            rows.iter_mut().for_each(|row| *row = along[*row]);
            rows.sort_unstable();
        }
        Ok((folds, gap, ends))
    }

    /// The squared error on the `test` rows, after a fit to the `train` rows.
    pub fn loss<Task>(
        &self,
        job: &Job<Task>,
        formula: usize,
        train: &[usize],
        test: &[usize],
    ) -> Result<f64> {
        let (data, problem) = (self.data, &self.problems[formula]);
        let mut model = self.model(formula, train)?;
        let seen = model.visible();
        let found = job.prepare(Search::new(&model, &seen), data).threads(1).solve();
        let found = found.map_err(|error| data.explain(error))?;
        ensure!(found.account.interruption() != Some(Stop::Cancelled), Error::Cancelled);
        if problem.reads_response() {
            // The parameters are settled, so `lag` may now read the test rows.
            model = problem.bind().standardizations(model.standardizations()).build()?;
        }
        let (predicted, observed) = (model.predict(&found.values)?, model.observed());
        if let Some(&row) = test.iter().find(|&&row| !predicted[row].is_finite()) {
            return Err(Error::NotFinite { place: data.rows.place(row), evaluations: None });
        }
        let error = |&row: &usize| {
            data.noise().weight(row) / self.mean_weight * (predicted[row] - observed[row]).powi(2)
        };
        if let Ok(mut last) = self.last_values[formula].lock() {
            *last = Some(found.values);
        }
        Ok(test.iter().map(error).sum())
    }

    /// A formula's fit to all the rows that the formulas share.
    pub fn fit(&self, job: &Job<SelectTask>, formula: usize) -> Result<search::Fit> {
        ensure!(!job.is_cancelled(), Error::Cancelled);
        let model = self.model(formula, &self.rows)?;
        let fit = job
            .prepare(Search::new(&model, &model.visible()), self.data)
            .errors(job.task.errors)
            .intervals(Intervals::Linear)
            .run()?;
        ensure!(fit.account.interruption() != Some(Stop::Cancelled), Error::Cancelled);
        Ok(fit)
    }

    /// The least RMSE with which a formula follows the curve of `other` at these `values`.
    pub fn imitate<Task>(
        &self,
        job: &Job<Task>,
        formula: usize,
        (other, values): (usize, &[f64]),
    ) -> Result<f64> {
        let (model, whole) =
            (self.model(formula, &self.rows)?, self.model(other, &self.rows)?.predict(values)?);
        let mut curve = vec![f64::NAN; whole.len()];
        self.rows.iter().for_each(|&row| curve[row] = whole[row]);
        Ok(job.prepare(Search::new(&model, &curve), self.data).solve()?.value)
    }

    /// A formula's model, with the response hidden on all but the `seen` rows.
    fn model(&self, formula: usize, seen: &[usize]) -> Result<FormulaModel> {
        let unseen = (0..self.data.rows.len()).filter(|row| seen.binary_search(row).is_err());
        self.problems[formula].model(Some(&Vec::from_iter(unseen)))
    }

    pub fn last_values(&self, formula: usize) -> Option<Vec<f64>> {
        self.last_values[formula].lock().ok()?.clone()
    }
}

pub fn within(formula: &Formula, cause: Error) -> Error {
    Error::InFormula { formula: formula.to_string(), cause: Box::new(cause) }
}

fn entrant<'a>(
    data: &'a Data,
    formula: &'a Formula,
    given: &[Parameter],
) -> Result<(Problem<'a>, FormulaModel)> {
    let mut problem = Problem::new(data, formula, given.to_vec())?;
    ensure!(!problem.sees_response(), Error::SeesResponse);
    let model = match problem.model(None) {
        Err(Error::Formula(formula::Error::NotAParameter { parameters, .. })) => {
            let grouped = formula.grouped_parameters();
            let has = |name: &str| {
                let whole = name.split_once('[').map_or(name, |own| own.0);
                parameters.iter().any(|own| own == name) || grouped.iter().any(|own| own.0 == whole)
            };
            problem.given.retain(|given| has(given.name()));
            problem.model(None)
        }
        model => model,
    };
    Ok((problem, model?))
}
