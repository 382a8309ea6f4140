//! Plans: what to optimize, with what, in which order.

mod automatic;
mod limits;
mod stage;

use std::time::Duration;

pub(crate) use automatic::automatic;
pub(crate) use limits::Limits;
use metrics_core::Metric;

pub use stage::{MAX_STARTS, Stage};

use crate::method::Optimizer;
use crate::problem::Goal;

/// A list of stages, each of which refines the best starts of the one before.
///
/// A [`Search`](crate::Search) that is given no plan chooses one from what the model offers.
///
/// ```
/// use search::{Metric, Optimizer, Parameter, Plan, Search, Stage};
///
/// let wave = |p: &[f64], out: &mut [f64]| {
///     out.iter_mut().zip(0..).for_each(|(out, i)| *out = p[0] * (p[1] * f64::from(i)).sin());
/// };
/// let mut observed = [0.0; 50];
/// wave(&[2.0, 0.3], &mut observed);
/// let model = search::from_fn([Parameter::new("a", 0.0..=9.0), Parameter::new("w", 0.1..=1.0)], wave);
///
/// let plan = Plan::new([
///     Stage::new(Metric::EmcCentred, Optimizer::RandomDescent).starts(16).race(),
///     Stage::new(Metric::Cc, Optimizer::RandomDescent).starts(3),
///     Stage::new(Metric::Rmse, Optimizer::LeastSquares),
/// ]);
/// let fit = Search::new(&model, &observed).plan(plan).run()?;
/// assert!((fit.values()[0] - 2.0).abs() < 1e-6);
/// # Ok::<(), search::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) stages: Vec<Stage>,
    pub(crate) is_checked: bool,
}

impl Plan {
    /// Runs exactly these stages.
    pub fn new(stages: impl IntoIterator<Item = Stage>) -> Self {
        Self { stages: stages.into_iter().collect(), is_checked: false }
    }

    /// Many starts scout on `emc_centred`, the best few are refined on `cc`, and least squares
    /// restores scale and offset. The method is Paul Pukite's.
    pub fn emc_then_cc() -> Self {
        Self::staged([Metric::EmcCentred, Metric::Cc, Metric::Rmse], Optimizer::RandomDescent)
    }

    /// One least-squares descent from the parameters' starts, with no global search. A parameter
    /// without a [`start`](crate::Parameter::start) begins at a random guess.
    pub fn local() -> Self {
        Self::new([Stage::new(Metric::Rmse, Optimizer::LeastSquares)])
    }

    /// One stage per goal: 32 starts race on the first, and the best 4 go on.
    ///
    /// Goals such as EMC and CC ignore scale and offset, so the fit needs a stage that restores
    /// them. A squared-error stage after such a goal therefore uses least squares, whatever
    /// `optimizer` is, and one is added to a list that ends without restoring them.
    ///
    /// The plan is [checked](Self::checked).
    pub fn staged<G: Into<Goal>>(goals: impl IntoIterator<Item = G>, optimizer: Optimizer) -> Self {
        let mut plan = Self::new([]).checked(true);
        for goal in goals {
            plan = plan.refine(goal.into(), optimizer);
        }
        if plan.ends_without_scale() { plan.refine(Metric::Rmse.into(), optimizer) } else { plan }
    }

    /// Whether the default plan runs afterwards, on what is left of the budget. Its fit is taken if
    /// it is better on this plan's last goal, and [`Account::check`](crate::Account::check) says so.
    pub fn checked(self, is_checked: bool) -> Self {
        Self { is_checked, ..self }
    }

    /// Sets how many starts enter the first stage.
    pub fn starts(mut self, starts: usize) -> Self {
        self.stages.iter_mut().take(1).for_each(|stage| stage.starts = starts);
        self
    }

    /// Sets how many starts enter each later stage.
    pub fn keep(mut self, starts: usize) -> Self {
        self.stages.iter_mut().skip(1).for_each(|stage| stage.starts = starts);
        self
    }

    /// Stops each start of the first stage after this long.
    pub fn scout_time(mut self, each: Duration) -> Self {
        self.stages.iter_mut().take(1).for_each(|stage| stage.time = Some(each));
        self
    }

    fn ends_without_scale(&self) -> bool {
        self.stages.last().is_some_and(|stage| stage.goal.ignores_scale())
    }

    fn refine(mut self, goal: Goal, optimizer: Optimizer) -> Self {
        let stage = if self.stages.is_empty() {
            Stage::new(goal, optimizer).starts(32).race()
        } else if !self.ends_without_scale() || goal.ignores_scale() {
            Stage::new(goal, optimizer).starts(4)
        } else if goal.is_squared_error() {
            Stage::new(goal, Optimizer::LeastSquares).starts(4)
        } else {
            return self.refine(Metric::Rmse.into(), optimizer).refine(goal, optimizer);
        };
        self.stages.push(stage);
        self
    }

    /// The plan, extended if need be so that its last stage optimizes `goal`.
    pub(crate) fn ending_on(mut self, goal: &Goal) -> Self {
        if self.stages.last().is_some_and(|last| last.goal != *goal) {
            let optimizer =
                if goal.is_squared_error() { Optimizer::LeastSquares } else { Optimizer::CmaEs };
            self.stages.push(Stage::new(goal.clone(), optimizer));
        }
        self
    }
}
