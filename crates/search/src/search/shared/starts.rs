//! Finds the best fit of groups that share parameters, from no starting values.
//!
//! Each search begins from some shared values, finds every group's own for those, and descends in all.
//! The first take theirs from fits of some groups alone and of all as one, and later ones draw them.
//! They run on a sample of the groups, and the best goes on to all of them.

use rand::SeedableRng;
use rand::seq::IndexedRandom;

use super::Shared;
use crate::blocks::{Blocks, Ending, Joint, Point, Pools};
use crate::driver::Agreement;
use crate::evaluation::Progress;
use crate::inference::Errors;
use crate::model::Model;
use crate::problem::Stream;
use crate::search::groups::alone;
use crate::stop::Stop;

/// The groups that the searches run on, and the most rows of each.
const SAMPLE: (usize, usize) = (32, 1024);
/// The groups that are fitted alone.
const APART: usize = 6;
/// The searches that must agree, and the most that may run.
const SEARCHES: (usize, usize) = (3, 40);

impl Shared<'_> {
    /// The best point over all groups, on at most a sample's rows of each, and how it was found.
    pub(super) fn search(&self, blocks: &Blocks) -> (Point, Ending) {
        let blocks = &Blocks { most_rows: SAMPLE.1, ..blocks.clone() };
        let solve = |group: usize, held: &[(usize, f64)]| {
            let model = blocks.groups.model(group..group + 1, held)?;
            Some(self.alone(&*model, blocks.rows(group)).solve().ok()?.values)
        };
        let halt = || self.halt();
        let mut joint = Joint {
            blocks,
            groups: blocks.sample(SAMPLE.0),
            alone: &solve,
            halt: &halt,
            evaluations: 0,
        };
        let mut pools = Pools::draw(blocks, self.search.seed);
        let (starts, mut stream) = (self.starts(blocks), Stream::seed_from_u64(self.search.seed));
        pools.learn(starts.iter().map(Vec::as_slice));

        // With nothing shared, each group's own searches are all that there are.
        let needed = if blocks.roles.shared.is_empty() { 1 } else { SEARCHES.0 };
        let mut best = joint.search(&starts[0], &pools);
        let mut agreement =
            Agreement { agreed: usize::from(best.squares.is_finite()), searches: 1, needed };
        let first = if blocks.roles.shared.is_empty() { 1 } else { starts.len() };
        while (agreement.searches < first || !agreement.is_enough())
            && agreement.searches < SEARCHES.1
            && halt().is_none()
        {
            self.report(joint.evaluations / blocks.count() as u64);
            // Draws know nothing of sizes, so those come from an earlier start.
            let mut start = starts
                .get(agreement.searches)
                .or(starts.choose(&mut stream))
                .cloned()
                .unwrap_or_default();
            if agreement.searches >= starts.len() {
                pools.redraw(blocks, &mut start, &mut stream);
            }
            let found = joint.search(&start, &pools);
            agreement.searches += 1;
            if found.agrees_with(&best) {
                agreement.agreed += 1;
            } else if found.squares < best.squares {
                (best, agreement.agreed) = (found, 1);
            }
        }
        if joint.groups.len() < blocks.count() {
            pools.learn(best.values.iter().map(Vec::as_slice));
            joint.groups = (0..blocks.count()).collect();
            best = joint.search(&best.values[0], &pools);
        }
        let stop =
            halt().unwrap_or(if agreement.is_enough() { Stop::Agreed } else { Stop::Disagreed });
        let (evaluations, seconds) =
            (joint.evaluations / blocks.count() as u64, self.monitor.began.elapsed().as_secs_f64());
        (best, Ending { agreement: Some(agreement), stop, evaluations, seconds })
    }

    /// Values of the curve's parameters: any that the caller gave, the median over some groups alone,
    /// each of those, and the fit of a sample's groups as one. There is at least one set.
    fn starts(&self, blocks: &Blocks) -> Vec<Vec<f64>> {
        let fit = |groups: std::ops::Range<usize>| {
            let rows = blocks.rows(groups.start).start..blocks.rows(groups.end - 1).end;
            let model = blocks.groups.model(groups, &[]).filter(|_| self.halt().is_none())?;
            Some(self.alone(&*model, rows).run().ok()?.values())
        };
        let apart = if blocks.roles.shared.is_empty() { Vec::new() } else { blocks.sample(APART) };
        let apart = Vec::from_iter(apart.into_iter().filter_map(|group| fit(group..group + 1)));
        let median = |index: usize| {
            let mut all = Vec::from_iter(apart.iter().map(|values| values[index]));
            *all.select_nth_unstable_by(apart.len() / 2, f64::total_cmp).1
        };
        let (blank, parameters) = (blocks.any_values(), blocks.groups.parameters());
        let median = (apart.len() > 2).then(|| (0..blank.len()).map(median).collect());
        let pooled = (!blocks.roles.shared.is_empty() && blocks.count() > 1)
            .then(|| fit(0..blocks.count().min(SAMPLE.0)));
        let mut starts = Vec::from_iter(median.into_iter().chain(pooled.flatten()).chain(apart));
        if starts.is_empty()
            || blocks.roles.shared.iter().any(|&index| parameters[index].start.is_some())
        {
            let given = starts.first().unwrap_or(&blank).iter().zip(parameters);
            starts.insert(
                0,
                given.map(|(&value, parameter)| parameter.start.unwrap_or(value)).collect(),
            );
        }
        starts
    }

    /// A search of some `rows` under the search's own limits, for its values.
    fn alone<'s>(
        &'s self,
        model: &'s dyn Model,
        rows: std::ops::Range<usize>,
    ) -> crate::search::Search<'s> {
        let search = alone(model, self.visible().part(rows))
            .errors(Errors::Independent)
            .seed(self.search.seed);
        let left = self
            .search
            .limits
            .time
            .map(|limit| limit.saturating_sub(self.monitor.began.elapsed()) / 4);
        let search = left.into_iter().fold(search, |search, left| search.time(left));
        self.search.cancel.iter().fold(search, |search, cancel| search.cancel(cancel))
    }

    fn report(&self, evaluations: u64) {
        self.monitor.round(|| Progress {
            stages: 1,
            objective: "rmse".into(),
            evaluations,
            ..Progress::default()
        });
    }
}
