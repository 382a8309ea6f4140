//! A search's result, beside all that it was made from.

use formula::FormulaModel;
use search::{Objective, Scores};
use table::Column;

use crate::error::Result;
use crate::plot::Curve;
use crate::problem::Problem;
use crate::scores::ScoreBlock;

pub(crate) struct Fitted<'a> {
    pub problem: &'a Problem<'a>,
    pub model: &'a FormulaModel,
    /// The rows that were kept out, ascending.
    pub held_out: &'a [usize],
    pub objective: Option<&'a Objective>,
    pub fit: &'a search::Fit,
    /// Whether the formula's origin was moved from where the user wrote it.
    pub is_moved: bool,
    /// Whether the user limited the time or the evaluations.
    pub has_budget: bool,
}

impl Fitted<'_> {
    fn is_scored(&self, row: usize) -> bool {
        !self.model.observed()[row].is_nan() && self.problem.data.noise().weight(row) > 0.0
    }

    /// The rows that were scored, among those held out or among the others.
    pub fn scored_rows(&self, held_out: bool) -> impl Iterator<Item = usize> {
        let rows = 0..self.problem.data.rows.len();
        rows.filter(move |row| {
            self.held_out.binary_search(row).is_ok() == held_out && self.is_scored(*row)
        })
    }

    pub fn block(&self, scores: &Scores, held_out: bool) -> ScoreBlock {
        let rows = &self.problem.data.rows;
        let offered = if held_out { self.held_out.len() } else { rows.len() - self.held_out.len() };
        let place = |packed| rows.place(self.scored_rows(held_out).nth(packed).unwrap_or(0));
        let mut block = ScoreBlock::new(scores, self.objective, place);
        block.skipped = offered - block.rows;
        block
    }

    /// The first and last held-out time or place, if the rows between are all held out.
    pub fn held_span(&self) -> Option<String> {
        let (rows, first, last) =
            (&self.problem.data.rows, *self.held_out.first()?, *self.held_out.last()?);
        (last - first < self.held_out.len()).then_some(())?;
        let Some(clock) = rows.clock() else {
            return Some(format!("{} to {}", rows.place(first), rows.place(last)));
        };
        let time = |row| Some(clock.display(clock.values().ok()?[rows.source(row)]));
        Some(format!("`{}` from {} to {}", clock.name(), time(first)?, time(last)?))
    }

    /// The rows along the problem's axis, or else their number.
    pub fn curve(&self) -> Result<Curve> {
        let (problem, rows) = (self.problem, &self.problem.data.rows);
        let axis = problem.axis();
        let x = match axis {
            Some(column) => rows.values(column)?.into(),
            None => (1..=rows.len()).map(|row| row as f64).collect(),
        };
        Ok(Curve {
            x,
            observed: self.model.observed().into(),
            predicted: self.fit.predicted.clone(),
            is_scored: (0..rows.len()).map(|row| self.is_scored(row)).collect(),
            held_out: self.held_out.into(),
            groups: self
                .model
                .grouping()
                .into_iter()
                .flat_map(|own| own.1)
                .map(|(level, rows)| (level.into(), rows))
                .collect(),
            ..problem.blank_curve(axis)
        })
    }
}

impl<'a> Problem<'a> {
    /// What its rows are drawn along: the model's only input, or else the time.
    pub(crate) fn axis(&self) -> Option<&'a Column> {
        match Vec::from_iter(self.inputs())[..] {
            [(_, series)] if !self.formula.depends_on_row_order() => Some(series.column),
            _ => self.data.rows.clock(),
        }
    }

    /// A curve along any `axis`, with its labels and no rows.
    pub(crate) fn blank_curve(&self, axis: Option<&Column>) -> Curve {
        let scale = axis.and_then(Column::time_scale).filter(|scale| !scale.in_years());
        let x_label =
            scale.map(|scale| scale.to_string()).or(axis.map(Column::name)).unwrap_or("row".into());
        Curve {
            title: self.formula.to_string(),
            x_label,
            y_label: self.response_label(),
            ..Curve::default()
        }
    }
}
