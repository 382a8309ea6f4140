//! Sets new rows among the fitted ones, so that `leaky`, `lag` and `smooth` carry on from those.

use formula::Formula;

use super::reading::Inputs;
use super::{History, damaged};
use crate::advice::Note;
use crate::error::{Error, Result, ensure};
use crate::problem::{Rows, STEP_TOLERANCE};
use table::{Column, median_step};

impl History {
    /// Extends `inputs` with the fitted rows that come before and after them, and returns how many
    /// come before. Where the two overlap, a fitted value only fills in for a missing one.
    pub(super) fn surround(
        &self,
        inputs: &mut Inputs,
        rows: &Rows,
        formula: &Formula,
        notes: &mut Vec<Note>,
    ) -> Result<usize> {
        let fitted = self.inputs.values().next().map_or(self.times.len(), Vec::len);
        let is_whole = inputs
            .iter()
            .all(|(name, _)| self.inputs.get(*name).is_some_and(|old| old.len() == fitted));
        ensure!(
            is_whole && (self.clock.is_none() || self.times.len() == fitted),
            damaged("its history is not whole")
        );

        // The new rows' first place, counted from the first fitted row.
        let offset = match rows.clock() {
            Some(clock) => self.offset_in_time(clock, rows)?,
            None if self.begins_as(inputs) => 0,
            None => {
                notes.push(Note::FollowsFittedRows);
                fitted as isize
            }
        };
        ensure!(offset >= 0 || !formula.has_state(), Error::BeforeFirstRow(rows.place(0)));
        let (before, early) = (offset.max(0).unsigned_abs(), offset.min(0).unsigned_abs());
        for (name, values) in inputs {
            let old = self.inputs[*name].iter().map(|value| value.unwrap_or(f64::NAN));
            let mut all = Vec::from_iter(std::iter::repeat_n(f64::NAN, early).chain(old));
            all.resize(all.len().max(before + values.len()), f64::NAN);
            for (slot, &new) in
                all[before..].iter_mut().zip(values.iter()).filter(|(_, new)| !new.is_nan())
            {
                *slot = new;
            }
            *values = all.into();
        }
        Ok(before)
    }

    fn offset_in_time(&self, clock: &Column, rows: &Rows) -> Result<isize> {
        let step = median_step(&self.times)
            .ok_or_else(|| damaged("it has too few rows to carry on from"))?;
        rows.check_even_steps(Some(step)).map_err(Error::OtherSpacing)?;
        let (old, new) = (&self.times, rows.values(clock)?);
        let tolerance = STEP_TOLERANCE * step;
        // The place of `time` among `times`, or just after them.
        let place = |times: &[f64], time: f64| {
            let at = times.partition_point(|&known| known < time - tolerance);
            let expected = times.get(at).copied().unwrap_or(times[times.len() - 1] + step);
            ((time - expected).abs() <= tolerance).then_some(at as isize)
        };
        place(old, new[0]).or_else(|| place(&new, old[0]).map(|at| -at)).ok_or_else(|| {
            let [first, last, time] =
                [old[0], old[old.len() - 1], new[0]].map(|time| clock.display(time));
            Error::Gap { first, last, time, place: rows.place(0) }
        })
    }

    /// Whether the new rows begin with all of the fitted ones.
    fn begins_as(&self, inputs: &Inputs) -> bool {
        inputs.iter().all(|(name, new)| {
            let old = &self.inputs[*name];
            new.len() >= old.len()
                && old.iter().zip(new.iter()).all(|(old, new)| old.is_none_or(|old| old == *new))
        })
    }
}
