//! Scores a prediction on a stage's goal and on those it looks ahead to, in one pass.

use std::ops::Range;

use metrics_core::{Metric, MetricSet, Objective, Target};

use super::Problem;
use crate::{Error, Goal, Stage};

pub(crate) struct Judge {
    passes: Vec<Pass>,
    /// Whether a start hands over its best point for the next goal, not for its own.
    pub looks_ahead: bool,
    /// Costs at or below these end the stage and the search.
    pub stage_target: Option<f64>,
    pub search_target: Option<f64>,
}

/// A prediction's costs. Lower is better, and infinity stands for undefined.
#[derive(Clone, Copy, Default)]
pub(crate) struct Costs {
    pub own: f64,
    pub next: f64,
    pub target: f64,
}

type Slot = fn(&mut Costs) -> &mut f64;

/// Everything that is scored on one range of rows.
struct Pass {
    rows: Range<usize>,
    target: Target,
    needs: MetricSet,
    parts: Vec<(Slot, f64, Objective)>,
}

impl Judge {
    pub fn new(
        problem: &Problem,
        stage: &Stage,
        next: Option<&Stage>,
        target: Option<&(Goal, f64)>,
    ) -> Result<Self, Error> {
        // The error of an unscaled prediction means nothing; CC is that error once it is scaled.
        let ahead = next
            .map(|next| &next.goal)
            .filter(|_| !stage.optimizer.needs_residuals() && problem.data.is_some());
        let ahead = ahead.map(|goal| {
            if stage.goal.ignores_scale() && !goal.ignores_scale() {
                Metric::Cc.into()
            } else {
                goal.clone()
            }
        });
        let mut judge = Self {
            passes: Vec::new(),
            looks_ahead: ahead.is_some(),
            stage_target: stage.target.map(|value| stage.goal.sign() * value),
            search_target: target.map(|(goal, value)| goal.sign() * value),
        };
        if !stage.optimizer.needs_residuals() || stage.target.is_some() {
            judge.add(problem, &stage.goal, |costs| &mut costs.own)?;
        }
        if let Some(goal) = &ahead {
            judge.add(problem, goal, |costs| &mut costs.next)?;
        }
        if let Some((goal, _)) = target {
            judge.add(problem, goal, |costs| &mut costs.target)?;
        }
        Ok(judge)
    }

    /// A judge with no goals, for evaluations outside any stage.
    pub fn idle() -> Self {
        Self { passes: Vec::new(), looks_ahead: false, stage_target: None, search_target: None }
    }

    fn add(&mut self, problem: &Problem, goal: &Goal, slot: Slot) -> Result<(), Error> {
        for part in &goal.parts {
            let objective = part.objective.clone()?;
            let rows = problem.data().packed(part.rows.as_ref().unwrap_or(&(0..problem.outputs)));
            let at =
                self.passes.iter().position(|pass| pass.rows == rows).unwrap_or(self.passes.len());
            if at == self.passes.len() {
                let target = problem.data().target(rows.clone(), problem.backend)?;
                self.passes.push(Pass { rows, target, needs: MetricSet::EMPTY, parts: Vec::new() });
            }
            self.passes[at].needs |= objective.needs();
            self.passes[at].parts.push((slot, part.weight, objective));
        }
        Ok(())
    }

    pub fn has_target(&self) -> bool {
        self.stage_target.is_some() || self.search_target.is_some()
    }

    /// The costs of a prediction on the packed rows. `undefined` is told why a goal has no value.
    pub fn costs(
        &self,
        predicted: &[f64],
        mut undefined: impl FnMut(&dyn std::fmt::Display),
    ) -> Costs {
        let mut costs = Costs::default();
        for pass in &self.passes {
            let scores = pass.target.scores(&predicted[pass.rows.clone()], pass.needs);
            for (slot, weight, objective) in &pass.parts {
                let cost = match &scores {
                    Ok(scores) => objective.cost(scores).map_err(|reason| undefined(&reason)),
                    Err(error) => Err(error).map_err(|error| undefined(error)),
                };
                *slot(&mut costs) += cost
                    .ok()
                    .filter(|cost| cost.is_finite())
                    .map_or(f64::INFINITY, |cost| weight * cost);
            }
        }
        costs
    }
}

/// Refuses a goal that no prediction could give a meaningful value on this problem.
pub(crate) fn check_goal(problem: &Problem, goal: &Goal) -> Result<(), Error> {
    goal.check()?;
    let Some(data) = &problem.data else {
        let refusal =
            || Error::Plan(format!("a plain cost function has no series to score with {goal}"));
        return if goal.parts.is_empty() { Ok(()) } else { Err(refusal()) };
    };
    if goal.parts.is_empty() {
        return Err(Error::Plan(
            "a fit to a series needs a metric or an objective, not a plain cost".into(),
        ));
    }
    for part in &goal.parts {
        let range = part.rows.clone().unwrap_or(0..problem.outputs);
        let rows = data.packed(&range);
        if range.end > problem.outputs || rows.is_empty() {
            return Err(Error::Plan(format!(
                "the rows {range:?} of {goal} hold nothing to fit, or end past the data"
            )));
        }
        let (objective, observed) =
            (part.objective.as_ref().map_err(Clone::clone)?, &data.observed[rows.clone()]);
        if objective.needs().contains(Metric::Emc)
            && !(observed.iter().any(|&y| y < 0.0) && observed.iter().any(|&y| y > 0.0))
        {
            return Err(Error::OneSign);
        }
        for metric in
            objective.needs().iter().filter(|metric| !matches!(metric, Metric::Mse | Metric::Rmse))
        {
            if let Err(reason) =
                data.target(rows.clone(), problem.backend)?.scores(observed, metric)?.get(metric)
            {
                return Err(Error::Undefined {
                    objective: metric.to_string(),
                    reason: reason.to_string(),
                });
            }
        }
    }
    Ok(())
}
