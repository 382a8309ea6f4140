//! Turns a list of objectives into a plan.

use std::time::Duration;

use search::{Goal, Metric, Objective, Optimizer, Plan, Stage};

/// How a list of stages is run. With no list, any of these replaces the default plan with two
/// stages: the starts scout on RMSE, and the best are refined by least squares.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Staging {
    /// What runs the stages. The default is random descent, or with no list, redrawing.
    pub optimizer: Option<Optimizer>,
    /// The seeded starts that run the first stage. The default is 32.
    pub starts: Option<usize>,
    /// The best starts that go on to later stages. The default is 4.
    pub keep: Option<usize>,
    /// The most time for each start in the first stage.
    pub scout_time: Option<Duration>,
    /// Whether to report the stages' own fit, without checking it against the default plan's. One
    /// start of least squares is a local fit, and is never checked.
    pub unchecked: bool,
}

impl Staging {
    /// The plan for a list of stages, or `None` for an empty one, which is the default plan.
    pub(crate) fn staged(&self, goals: &[Goal]) -> Option<Plan> {
        let optimizer = self.optimizer.unwrap_or(Optimizer::RandomDescent);
        (!goals.is_empty()).then(|| self.shape(Plan::staged(goals.iter().cloned(), optimizer)))
    }

    /// The plan that these options ask for with no list of stages, if any is given.
    pub(crate) fn alone(&self, objective: Option<&Objective>) -> Option<Plan> {
        let plan = || match (self.optimizer, objective) {
            (Some(optimizer), Some(goal)) => Plan::staged([goal.clone(), goal.clone()], optimizer),
            (optimizer, _) => Plan::new([
                Stage::new(Metric::Rmse, optimizer.unwrap_or(Optimizer::Redraw)).starts(32),
                Stage::new(Metric::Rmse, Optimizer::LeastSquares).starts(4),
            ]),
        };
        (Self { unchecked: false, ..*self } != Self::default()).then(|| self.shape(plan()))
    }

    fn shape(&self, plan: Plan) -> Plan {
        let is_local = self.optimizer == Some(Optimizer::LeastSquares) && self.starts == Some(1);
        let plan = plan.checked(!self.unchecked && !is_local);
        let plan = self.starts.into_iter().fold(plan, Plan::starts);
        let plan = self.keep.into_iter().fold(plan, Plan::keep);
        self.scout_time.into_iter().fold(plan, Plan::scout_time)
    }
}
