//! Takes starts from fits of an easier model, if the model offers one.

use super::{Explore, Point, Task};
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Effort, Solver};
use crate::problem::Problem;

/// Fresh searches of the easier model, beside one descent from the best fit.
const SEARCHES: usize = 2;

impl Task<'_, '_, '_> {
    pub(super) fn relaxed_starts(&mut self, best: &Point) -> Result<Vec<Vec<f64>>, Halt> {
        let problem = self.evaluator.problem;
        let Some(model) = problem.model.relaxed() else { return Ok(Vec::new()) };
        let easier = Problem::new(&*model, problem.outputs, problem.data.clone(), problem.backend);
        let Some(easier) = easier.ok().filter(|p| p.space.ranges.len() == best.values.len()) else {
            return Ok(Vec::new());
        };
        let Self { evaluator, scanner, stream, .. } = self;
        let mut starts = Evaluator::apart(&easier, &mut evaluator.meter, |evaluator| {
            let (solver, mut values) = (&mut Solver::default(), best.values.clone());
            let all = easier.all_terms();
            easier.space.confine(&mut values);
            solver.descend(evaluator, &mut values, &all, Effort::SEARCH)?;
            let mut starts = vec![values];
            for index in 1..=SEARCHES {
                let mut search = Explore::once(index);
                while search.step(evaluator, solver, scanner, stream)?.is_continue() {}
                starts.extend(search.best.map(|found| found.values));
            }
            Ok(starts)
        })?;
        starts.iter_mut().for_each(|values| problem.space.confine(values));
        Ok(starts)
    }
}
