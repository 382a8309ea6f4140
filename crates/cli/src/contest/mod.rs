//! Formulas that compete on the same response and the same rows.

mod standings;

use anyhow::{Context, bail, ensure};
use formula::{Formula, FormulaModel};
use search::select::{Fold, folds};
use search::{Model, Parameter, Search};

pub use standings::{Standing, Standings};

use crate::flags::Budget;
use crate::problem::{Data, Problem};

/// With fewer, the first and last blocks lie so far from the fitted rows that good models fail.
const FOLDS: usize = 10;
/// A block's length over the default gap.
const GAPS_IN_A_BLOCK: usize = 5;

pub struct Contest<'a> {
    data: &'a Data<'a>,
    pub problems: Vec<Problem<'a>>,
    /// The rows on which every formula can be scored.
    pub rows: Vec<usize>,
    /// Each formula's number of free parameters.
    pub sizes: Vec<usize>,
    /// A mean squared error below this is rounding.
    pub rounding: f64,
    mean_weight: f64,
}

impl<'a> Contest<'a> {
    /// Each formula takes those of `given` that it has.
    pub fn new(
        data: &'a Data,
        formulas: &'a [Formula],
        given: &[Parameter],
    ) -> anyhow::Result<Self> {
        let mut rows = Vec::from_iter((0..data.rows.len()).filter(|&row| data.weight(row) > 0.0));
        let (mut problems, mut sizes, mut response) = (Vec::new(), Vec::new(), Vec::new());
        for formula in formulas {
            let (problem, model) =
                entrant(data, formula, given).with_context(|| format!("in `{formula}`"))?;
            let observed = model.observed();
            rows.retain(|&row| !observed[row].is_nan());
            if response.is_empty() {
                response = observed.to_vec();
            }
            ensure!(
                rows.iter().all(|&row| observed[row] == response[row]),
                "the formulas must share one response for their errors to compare, but they fit \
                 `{}` and `{}`",
                formulas[0].response_text(),
                formula.response_text()
            );
            problems.push(problem);
            sizes.push(model.parameters().iter().filter(|parameter| !parameter.is_fixed()).count());
        }
        let is_used =
            |name: &str| problems.iter().flat_map(|p| &p.given).any(|used| used.name() == name);
        if let Some(stray) = given.iter().find(|parameter| !is_used(parameter.name())) {
            bail!("no formula has a parameter `{}`", stray.name());
        }
        let mean_weight = rows.iter().map(|&row| data.weight(row)).sum::<f64>() / rows.len() as f64;
        let largest = rows.iter().map(|&row| response[row].abs()).fold(0.0, f64::max);
        Ok(Self { data, problems, rows, sizes, rounding: (1e-11 * largest).powi(2), mean_weight })
    }

    /// Blocks of neighbouring rows, and the gap that was left around each.
    pub fn folds(
        &self,
        count: Option<usize>,
        gap: Option<usize>,
    ) -> anyhow::Result<(Vec<Fold>, usize)> {
        let count = count.unwrap_or(self.rows.len().clamp(2, FOLDS));
        let gap =
            gap.unwrap_or(self.rows.len().div_ceil(GAPS_IN_A_BLOCK.saturating_mul(count.max(1))));
        let mut folds = folds::blocks(self.rows.len(), count, gap)?;
        for Fold { train, test } in &mut folds {
            train.iter_mut().chain(test).for_each(|row| *row = self.rows[*row]);
        }
        Ok((folds, gap))
    }

    /// The squared error on the `test` rows, after a fit to the `train` rows.
    pub fn loss(
        &self,
        problem: &Problem,
        (train, test): (&[usize], &[usize]),
        budget: &Budget,
    ) -> anyhow::Result<f64> {
        let data = self.data;
        let unseen =
            Vec::from_iter((0..data.rows.len()).filter(|row| train.binary_search(row).is_err()));
        let mut model = problem.model(Some(&unseen)).map_err(|error| problem.explain(error))?;
        let mut seen = model.observed().to_vec();
        unseen.iter().for_each(|&row| seen[row] = f64::NAN);
        let search = budget.limit(data.weigh(Search::new(&model, &seen))).threads(1);
        let values = search.solve().map_err(|error| data.explain(error))?.values;
        if problem.reads_response() {
            // The parameters are settled, so `lag` may now read the test rows.
            model = problem.bind().standardizations(model.standardizations()).build()?;
        }
        let (predicted, observed) = (model.predict(&values)?, model.observed());
        if let Some(&row) = test.iter().find(|&&row| !predicted[row].is_finite()) {
            bail!("the model on line {} is not a finite number", data.rows.line(row));
        }
        let error = |&row: &usize| {
            data.weight(row) / self.mean_weight * (predicted[row] - observed[row]).powi(2)
        };
        Ok(test.iter().map(error).sum())
    }
}

fn entrant<'a>(
    data: &'a Data,
    formula: &'a Formula,
    given: &[Parameter],
) -> anyhow::Result<(Problem<'a>, FormulaModel)> {
    let mut problem = Problem::new(data, formula, given.to_vec())?;
    ensure!(
        !problem.sees_response(),
        "the right side reads the values that it predicts, so it would always win"
    );
    let model = match problem.model(None) {
        Err(formula::Error::NotAParameter { parameters, .. }) => {
            problem.given.retain(|given| parameters.iter().any(|name| name == given.name()));
            problem.model(None)
        }
        model => model,
    };
    let model = model.map_err(|error| problem.explain(error))?;
    Ok((problem, model))
}
