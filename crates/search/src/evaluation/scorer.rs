//! Scores a prediction on a stage's goal and on those it looks ahead to, in one pass.

use std::ops::Range;

use metrics_core::{MetricSet, Objective, Target};

use super::meter::Halt;
use crate::error::{Error, Failure};
use crate::problem::{Goal, Problem};

/// What a stage scores.
#[derive(Default)]
pub(crate) struct Goals<'g> {
    /// The stage's goal, unless its optimizer works on residuals and nothing else needs the score.
    pub own: Option<&'g Goal>,
    /// The goal by which a start chooses the point that it hands over.
    pub next: Option<&'g Goal>,
    /// The value of the stage's goal that ends the stage.
    pub stage_target: Option<f64>,
    /// The goal and value that end the search.
    pub search_target: Option<&'g (Goal, f64)>,
}

/// The default has no goals, for evaluations outside any stage.
#[derive(Default)]
pub(crate) struct Scorer {
    passes: Vec<Pass>,
    /// Whether a start hands over its best point for the next goal, not for its own.
    pub looks_ahead: bool,
    /// The cost of a perfect score on a goal that ignores scale, or else minus infinity.
    pub perfect: f64,
    /// Costs at or below these end the stage and the search.
    stage_target: Option<f64>,
    search_target: Option<f64>,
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

impl Scorer {
    pub fn new(problem: &Problem, goals: Goals) -> Result<Self, Error> {
        let mut scorer = Self {
            passes: Vec::new(),
            looks_ahead: goals.next.is_some(),
            perfect: (goals.own.filter(|goal| goal.ignores_scale()))
                .map_or(f64::NEG_INFINITY, |goal| {
                    -goal.parts.iter().map(|part| part.weight).sum::<f64>()
                }),
            stage_target: goals
                .own
                .zip(goals.stage_target)
                .map(|(goal, value)| goal.sign() * value),
            search_target: goals.search_target.map(|(goal, value)| goal.sign() * value),
        };
        let slots: [(_, Slot); 3] = [
            (goals.own, |costs| &mut costs.own),
            (goals.next, |costs| &mut costs.next),
            (goals.search_target.map(|(goal, _)| goal), |costs| &mut costs.target),
        ];
        for (goal, slot) in slots {
            goal.map_or(Ok(()), |goal| scorer.add(problem, goal, slot))?;
        }
        Ok(scorer)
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

    /// Halts if these costs meet a target.
    pub fn check_targets(&self, costs: Costs) -> Result<(), Halt> {
        if costs.own.is_finite() && self.search_target.is_some_and(|target| costs.target <= target)
        {
            Err(Halt::SearchTarget)
        } else if self.stage_target.is_some_and(|target| costs.own <= target) {
            Err(Halt::StageTarget)
        } else {
            Ok(())
        }
    }

    /// The costs of a prediction on the packed rows. `undefined` may ask why a goal has no value.
    pub fn costs(
        &self,
        problem: &Problem,
        predicted: &[f64],
        mut undefined: impl FnMut(&dyn Fn() -> Failure),
    ) -> Costs {
        let finite = |cost: f64| if cost.is_finite() { cost } else { f64::INFINITY };
        let Some(data) = &problem.data else {
            let cost = finite(predicted[0]);
            return Costs { own: cost, next: cost, target: cost };
        };
        let mut costs = Costs::default();
        for pass in &self.passes {
            let scores = pass.target.scores(&predicted[pass.rows.clone()], pass.needs);
            for (slot, weight, objective) in &pass.parts {
                let cost = scores
                    .as_ref()
                    .map_err(Clone::clone)
                    .and_then(|scores| Ok(objective.cost(scores)?));
                *slot(&mut costs) += cost.map_or_else(
                    |error| {
                        undefined(&|| {
                            Failure::of_scoring(error.clone(), &data.rows[pass.rows.clone()])
                        });
                        f64::INFINITY
                    },
                    |cost| weight * finite(cost),
                );
            }
        }
        costs
    }
}
