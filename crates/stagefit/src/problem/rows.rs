//! The order in which rows are fitted.
//!
//! Row operators, standard errors, surrogates and folds all take neighbouring rows to be neighbours
//! in time. So rows are sorted by a column that tells the time, here called the clock.

use std::borrow::Cow;
use std::ops::Range;

use formula::Formula;
use search::Segments;

use table::{Column, Error, Fault, Kind, Place, Table, median_step};

use super::partition::Partition;

/// How far a step may be from the usual one: enough for calendar months and rounded times, and far
/// short of a skipped row.
pub const STEP_TOLERANCE: f64 = 0.25;

/// A table's rows, in order.
pub struct Rows<'a> {
    table: &'a Table,
    clock: Option<&'a Column>,
    /// The table's row at each place, unless those are all of its rows in the file's own order.
    sources: Option<Vec<usize>>,
    /// The places of each group's rows, if they are in groups. They are in order within each.
    groups: Vec<Range<usize>>,
    were_sorted: bool,
}

impl<'a> Rows<'a> {
    /// Sorts by `clock`. Rows with no time go last.
    pub fn new(table: &'a Table, clock: Option<&'a Column>) -> Result<Self, Error> {
        Self::of(table, Partition { sources: None, groups: Vec::new() }).by_clock(clock)
    }

    /// These rows, which are not none, as they stand.
    pub fn of(table: &'a Table, Partition { sources, groups }: Partition) -> Self {
        Self { table, clock: None, sources, groups, were_sorted: false }
    }

    /// The same, in order of any `clock`.
    pub fn by_clock(mut self, clock: Option<&'a Column>) -> Result<Self, Error> {
        self.were_sorted = clock.map(|clock| self.sort(clock)).transpose()?.unwrap_or(false);
        Ok(Self { clock, ..self })
    }

    /// Sorts each group by a `column`, and gives whether any row moved.
    pub fn sort(&mut self, column: &'a Column) -> Result<bool, Error> {
        let (times, mut sources) = (self.values(column)?, None);
        for rows in self.records().iter().filter(|&rows| !times[rows.clone()].is_sorted()) {
            let Some(sorted) = in_order(&times[rows.clone()]) else { continue };
            let sources = sources
                .get_or_insert_with(|| Vec::from_iter((0..self.len()).map(|row| self.source(row))));
            sources[rows.clone()]
                .iter_mut()
                .zip(sorted)
                .for_each(|(own, at)| *own = self.source(rows.start + at));
        }
        Ok(sources.map(|sources| self.sources = Some(sources)).is_some())
    }

    /// The places of each group's rows.
    pub fn groups(&self) -> &[Range<usize>] {
        &self.groups
    }

    /// The same, or else all the rows as one.
    fn records(&self) -> Cow<'_, [Range<usize>]> {
        if self.groups.is_empty() {
            Cow::Owned(std::iter::once(0..self.len()).collect())
        } else {
            self.groups[..].into()
        }
    }

    /// The table's rows at these places, ascending.
    pub fn sources(&self, places: Range<usize>) -> Vec<usize> {
        let mut rows = Vec::from_iter(places.map(|row| self.source(row)));
        rows.sort_unstable();
        rows
    }

    /// How far along its group each row is, from 0 to 1.
    pub fn share(&self, row: usize) -> f64 {
        let within = self.groups.get(self.groups.partition_point(|own| own.end <= row));
        let within = within.filter(|own| own.contains(&row)).cloned().unwrap_or(0..self.len());
        ((row - within.start) as f64 + 0.5) / within.len() as f64
    }

    /// The number of rows, which is at least one.
    pub fn len(&self) -> usize {
        self.sources.as_ref().map_or(self.table.rows(), Vec::len)
    }

    /// The column that the rows are in order of.
    pub fn clock(&self) -> Option<&'a Column> {
        self.clock
    }

    /// Whether the order differs from the file's.
    pub fn were_sorted(&self) -> bool {
        self.were_sorted
    }

    /// The table's row at `row` of this order.
    pub fn source(&self, row: usize) -> usize {
        self.sources.as_ref().map_or(row, |sources| sources[row])
    }

    /// Where the user can find `row`.
    pub fn place(&self, row: usize) -> Place {
        self.table.place(self.source(row.min(self.len() - 1)))
    }

    /// A column's values in this order.
    pub fn values(&self, column: &'a Column) -> Result<Cow<'a, [f64]>, Error> {
        let values = column.values()?;
        Ok(match &self.sources {
            Some(sources) => sources.iter().map(|&row| values[row]).collect(),
            None => values.into(),
        })
    }

    /// Where a group begins, or the clock goes back, as it does between records that stand one below another.
    pub fn segments(&self) -> Segments {
        let times = self
            .clock
            .filter(|_| !self.were_sorted || !self.groups.is_empty())
            .and_then(|clock| self.values(clock).ok());
        let times = times.unwrap_or_default();
        let restarts = times.windows(2).zip(1..).filter(|(pair, _)| pair[1] < pair[0]);
        Segments::starting_at(
            restarts.map(|(_, row)| row).chain(self.groups.iter().map(|own| own.start)),
        )
    }

    /// This `share` of each group's rows: the latest of a time series, or else the file's last.
    pub fn last(&self, share: f64) -> Vec<usize> {
        let mut last = Vec::new();
        for group in self.records().iter() {
            let mut rows = Vec::from_iter(group.clone());
            if !self.clock.is_some_and(is_time) {
                rows.sort_by_key(|&row| self.source(row));
            }
            last.extend(
                &rows[rows.len().saturating_sub((rows.len() as f64 * share).round() as usize)..],
            );
        }
        last.sort_unstable();
        last
    }

    /// Checks that the clock rises in even steps within each group: those of `usual`, or else its own.
    pub fn check_even_steps(&self, usual: Option<f64>) -> Result<(), Error> {
        let Some(clock) = self.clock else { return Ok(()) };
        let refuse = |fault| Err(Error::Column { name: clock.name(), fault });
        let (times, records) = (self.values(clock)?, self.records());
        if let Some(row) = records.iter().cloned().flatten().find(|&row| times[row].is_nan()) {
            return refuse(Fault::NoValue { place: self.place(row) });
        }
        let usual =
            usual.or_else(|| records.iter().find_map(|rows| median_step(&times[rows.clone()])));
        let mut befores = records.iter().flat_map(|rows| rows.start..rows.end - 1);
        let Some(before) = befores.find(|&row| !is_step(&times[row..], usual.unwrap_or(1.0)))
        else {
            return Ok(());
        };
        let (place, from, to) = (
            self.place(before + 1),
            clock.display(times[before]),
            clock.display(times[before + 1]),
        );
        refuse(if times[before + 1] > times[before] {
            Fault::Uneven { place, from, to }
        } else {
            Fault::Unsorted { place, from, to }
        })
    }
}

/// The places of these `times` in order, unless they should stay as they are.
fn in_order(times: &[f64]) -> Option<Vec<usize>> {
    let key = |row: usize| if times[row].is_nan() { f64::INFINITY } else { times[row] };
    let mut rows = Vec::from_iter(0..times.len());
    rows.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
    // Several records over the same times, one below another, are not to be interleaved.
    let restarts = times.windows(2).filter(|pair| pair[1] < pair[0]).count();
    let repeats = rows.windows(2).filter(|pair| times[pair[0]] == times[pair[1]]).count();
    let is_stacked = 10 * restarts < rows.len() && 4 * repeats > rows.len();
    (!is_stacked && !rows.is_sorted()).then_some(rows)
}

/// The column that tells the time on these `rows`: by its kind or name, or else by how its values are
/// spaced in the largest group. None of the `others` does.
pub(super) fn find_clock<'a>(
    rows: &Rows<'a>,
    x: Option<&'a Column>,
    others: &[&Column],
    formulas: &[Formula],
) -> Option<&'a Column> {
    let (table, largest) = (rows.table, rows.groups.iter().rev().max_by_key(|own| own.len()));
    let largest = largest.map(|own| {
        Rows::of(table, Partition { sources: Some(rows.sources(own.clone())), groups: Vec::new() })
    });
    let values =
        |column: &'a Column| largest.as_ref().unwrap_or(rows).values(column).unwrap_or_default();
    let runs_along = formulas.iter().any(Formula::depends_on_row_order);
    let candidates = || x.into_iter().chain(table.time()).chain(table.columns());
    // A clock that cannot be read matters only to a formula that runs along the rows.
    let is_usable = |column: &&Column| {
        others.iter().all(|other| other.number() != column.number())
            && (column.fault().is_none() || column.kind() == Kind::Time && runs_along)
    };
    let time = candidates().filter(is_usable).find(|column| column.kind() == Kind::Time);
    let oscillates = formulas.iter().any(Formula::oscillates);
    let x_is_clock = |x: &&'a Column| {
        let values = values(x);
        values.is_sorted()
            || values.is_sorted_by(|a, b| a >= b)
            || oscillates && table.variables().len() == 2 && !runs_along
            || is_regular(&values)
    };
    time.or_else(|| candidates().filter(is_usable).find(|column| is_time(column)))
        .or_else(|| x.filter(is_usable).filter(x_is_clock))
        .or_else(|| {
            table.variables().first().filter(is_usable).filter(|first| is_regular(&values(first)))
        })
}

fn is_time(column: &Column) -> bool {
    // A capital T is as often a temperature.
    let is_named = column.name() == "t" || column.keyword().split('_').next() == Some("time");
    column.kind() == Kind::Time || column.kind() == Kind::Number && is_named
}

/// Whether most values, once sorted, are one usual step apart.
fn is_regular(values: &[f64]) -> bool {
    let mut values = values.to_vec();
    values.sort_unstable_by(f64::total_cmp);
    let usual = median_step(&values).unwrap_or(1.0);
    4 * values.windows(2).filter(|pair| is_step(pair, usual)).count() >= 3 * values.len().max(1)
}

fn is_step(pair: &[f64], usual: f64) -> bool {
    (pair[1] - pair[0] - usual).abs() <= STEP_TOLERANCE * usual
}
