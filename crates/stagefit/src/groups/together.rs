//! Many groups fitted side by side, and the report of each on demand.

use std::ops::Range;

use formula::{Formula, FormulaModel};
use search::{Agreement, GroupFits, GroupSearch, Intervals, Model, Outcome};
use table::Place;

use super::FEW;
use crate::error::{Error, Result};
use crate::fit::{Fit, FitTask, Heading};
use crate::job::Job;
use crate::plot::Curve;
use crate::problem::{Data, Order, Problem, range_of};
use crate::saved::SavedFit;
use crate::scores::ScoreBlock;

/// The groups that are tried for a model that stands for all.
const TRIES: usize = 16;

#[derive(Debug)]
pub(super) struct Together {
    fits: GroupFits,
    /// Whether each group is to be assessed alone, for intervals that are not linear.
    are_only_found: bool,
    model: FormulaModel,
    heading: Heading,
    blank: SavedFit,
    /// The name of each input, unless it holds text.
    inputs: Vec<Option<String>>,
    /// A curve with no rows, whose axis is the input at this place or else the row's number.
    curve: (Curve, Option<usize>),
    /// For each group that has one, the first observation of zero, which some scores divide by.
    zeros: Vec<(usize, Place)>,
}

impl Job<'_, FitTask> {
    /// Fits the groups of the `data` together, if they are many and the job allows. It refuses a
    /// job that would fail on every group. `chosen` are the same data before they were arranged.
    pub(super) fn fit_together(
        &self,
        data: &mut Data,
        chosen: &Data,
        formula: &[Formula; 1],
    ) -> Result<Option<Together>> {
        let (roles, [own], count) = (&self.roles, formula, data.rows.groups().len());
        let first_input = Problem::named(data, own, self.parameters.clone())?
            .inputs()
            .next()
            .map(|own| own.1.column.number());
        let is_suited = count > FEW && self.task.is_default_search() && self.evaluations.is_none();
        // Residuals are tested along the rows, so those must be in some order.
        if let Some(number) = first_input
            .filter(|_| is_suited && data.rows.clock().is_none() && roles.order == Order::Time)
        {
            data.rows.sort(&data.table.columns()[number - 1])?;
        }
        match data.weigh(roles) {
            Err(error @ (Error::Table(_) | Error::Formula(_))) => return Err(error),
            weighed if weighed.is_err() || !is_suited || !own.group_names().is_empty() => {
                return Ok(None);
            }
            _ => {}
        }

        let (data, groups) = (&*data, data.rows.groups());
        let stand_in = |rows: &Range<usize>| {
            let part =
                chosen.arranged(roles, formula, Some(data.rows.sources(rows.clone())), &[])?;
            let problem = Problem::started(&part, own, self.parameters.clone(), &self.task.start)?;
            let model = problem.model(None)?;
            let is_usable = model.observed().iter().any(|own| !own.is_nan())
                && model.standardizations().is_empty();
            let is_near = !problem.bind().origins()?.are_far();
            Ok((is_usable && is_near).then_some(model))
        };
        let mut tries =
            groups.iter().step_by(count.div_ceil(TRIES)).map(|rows| (rows, stand_in(rows)));
        let (rows, model) =
            match tries.find(|own| matches!(own.1, Ok(Some(_)) | Err(Error::Formula(_)))) {
                Some((rows, model)) => (rows, model?),
                None => return Ok(None),
            };
        let problem = Problem::named(data, own, self.parameters.clone())?;
        let are_alike = || {
            problem.inputs().all(|(_, own)| {
                groups.iter().all(|other| own.values[other.clone()] == own.values[rows.clone()])
            })
        };
        let Some(model) = model.filter(|_| !own.adapts_to_rows() || are_alike()) else {
            return Ok(None);
        };
        let Some(all) = problem.bind().groups(&model, groups)? else { return Ok(None) };

        let report = |done| self.report(done, count);
        let search = GroupSearch::new(&all, all.observed())
            .noise(data.noise().likelihood(self.task.likelihood));
        let search = search.errors(self.task.errors).seed(self.seed).observer(&report);
        let search = data.times.as_deref().into_iter().fold(search, GroupSearch::times);
        let search = self.task.level.into_iter().fold(search, GroupSearch::level);
        let Some(fits) = self.cancel.iter().fold(search, GroupSearch::cancel).run()? else {
            return Ok(None);
        };

        let is_zero = |row: &usize| all.observed()[*row] == 0.0 && data.noise().weight(*row) > 0.0;
        let has_zeros = all.observed().iter().fold(false, |any, &own| any | (own == 0.0));
        let zeros = groups.iter().enumerate().filter(|_| has_zeros);
        let zeros = zeros
            .filter_map(|(group, rows)| Some((group, data.rows.place(rows.clone().find(is_zero)?))))
            .collect();
        let names = (0..).map_while(|place| problem.input_name(place));
        let inputs = Vec::from_iter(
            names.map(|name| problem.inputs().any(|own| own.0 == name).then(|| name.to_owned())),
        );
        let axis = problem
            .axis()
            .and_then(|axis| problem.inputs().find(|own| own.1.column.number() == axis.number()));
        let place =
            axis.and_then(|axis| inputs.iter().position(|own| own.as_deref() == Some(axis.0)));
        Ok(Some(Together {
            fits,
            are_only_found: self.task.intervals.is_some_and(|own| own != Intervals::Linear),
            heading: Heading::new(&problem, self.dialect),
            blank: SavedFit::blank(&problem),
            curve: (problem.blank_curve(axis.map(|own| own.1.column)), place),
            inputs,
            zeros,
            model,
        }))
    }
}

impl Together {
    pub fn outcome(&self, group: usize) -> Outcome {
        match self.fits.outcomes()[group] {
            Outcome::Fitted if self.are_only_found => Outcome::Found,
            outcome => outcome,
        }
    }

    /// A group's values, if they need no more search.
    pub fn found(&self, group: usize) -> Option<(&[f64], Option<Agreement>)> {
        self.fits.values(group).filter(|_| self.outcome(group) == Outcome::Found)
    }

    pub fn estimate(&self, group: usize, name: &str) -> Option<(f64, Option<f64>)> {
        let index = self.model.parameters().iter().position(|own| own.name() == name)?;
        Some((self.fits.values(group)?.0[index], self.fits.stderr(group, index)))
    }

    /// The report of a group that is fitted.
    pub fn fit(&self, group: usize) -> Result<Fit> {
        let (fit, (observed, inputs)) =
            (self.fits.fit(group)?, self.fits.data(group).unwrap_or_default());
        let zero = self.zeros.get(self.zeros.partition_point(|own| own.0 < group));
        let mut train =
            ScoreBlock::new(&fit.train, None, |_| zero.map_or(Place::Row(0), |own| own.1));
        train.skipped = observed.len() - train.rows;
        let is_scored = Vec::from_iter(observed.iter().map(|own| !own.is_nan()));
        let ranges = self.inputs.iter().zip(&inputs).filter_map(|(name, values)| {
            Some((
                name.as_deref()?,
                range_of(values.iter().zip(&is_scored).filter(|own| *own.1).map(|own| own.0)),
            ))
        });
        let labels = [&self.heading.weights, &self.heading.sigma].map(Option::as_deref);
        let saved = self.blank.filled((&self.model, &fit), labels, ranges);
        let (curve, axis) = &self.curve;
        let x = axis.map_or_else(
            || (1..=observed.len()).map(|row| row as f64).collect(),
            |at| inputs[at].into(),
        );
        let curve = Curve {
            x,
            observed: observed.into(),
            predicted: fit.predicted.clone(),
            is_scored,
            ..curve.clone()
        };
        Ok(Fit::plain(self.heading.clone(), &self.model, &fit, train, curve, saved))
    }
}
