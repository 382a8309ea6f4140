//! The order in which rows are fitted.
//!
//! Row operators, standard errors, surrogates and folds all take neighbouring rows to be neighbours
//! in time. So rows are sorted by a column that tells the time, here called the clock.

use std::borrow::Cow;

use formula::Formula;
use search::Segments;

use table::{Column, Error, Fault, Kind, Place, Table, median_step};

/// How far a step may be from the usual one: enough for calendar months and rounded times, and far
/// short of a skipped row.
pub const STEP_TOLERANCE: f64 = 0.25;

/// A table's rows, in order.
pub struct Rows<'a> {
    table: &'a Table,
    clock: Option<&'a Column>,
    /// The table's row at each place, unless those are all of its rows in the file's own order.
    sources: Option<Vec<usize>>,
    were_sorted: bool,
}

impl<'a> Rows<'a> {
    /// Sorts by `clock`. Rows with no time go last.
    pub fn new(table: &'a Table, clock: Option<&'a Column>) -> Result<Self, Error> {
        Self::among(table, clock, None)
    }

    /// The same, of only the `kept` rows if there are such. They ascend, and are not none.
    pub fn among(
        table: &'a Table,
        clock: Option<&'a Column>,
        kept: Option<Vec<usize>>,
    ) -> Result<Self, Error> {
        let given = Self { table, clock, sources: kept, were_sorted: false };
        let times = clock.map(|clock| given.values(clock)).transpose()?;
        let sorted = times.filter(|times| !times.is_sorted()).and_then(|times| {
            let key = |row: usize| if times[row].is_nan() { f64::INFINITY } else { times[row] };
            let mut rows = Vec::from_iter(0..times.len());
            rows.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
            // Several records over the same times, one below another, are not to be interleaved.
            let restarts = times.windows(2).filter(|pair| pair[1] < pair[0]).count();
            let repeats = rows.windows(2).filter(|pair| times[pair[0]] == times[pair[1]]).count();
            let is_stacked = 10 * restarts < rows.len() && 4 * repeats > rows.len();
            (!is_stacked && !rows.is_sorted()).then_some(rows)
        });
        let Some(sorted) = sorted else { return Ok(given) };
        let sources = Some(sorted.into_iter().map(|row| given.source(row)).collect());
        Ok(Self { sources, were_sorted: true, ..given })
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

    /// Where the clock goes back, as it does between records that stand one below another.
    pub fn segments(&self) -> Segments {
        let times =
            self.clock.filter(|_| !self.were_sorted).and_then(|clock| self.values(clock).ok());
        let times = times.unwrap_or_default();
        let restarts = times.windows(2).zip(1..).filter(|(pair, _)| pair[1] < pair[0]);
        Segments::starting_at(restarts.map(|(_, row)| row))
    }

    /// The latest `count` rows of a time series, or else the file's last.
    pub fn last(&self, count: usize) -> Vec<usize> {
        let mut rows = Vec::from_iter(0..self.len());
        if !self.clock.is_some_and(is_time) {
            rows.sort_by_key(|&row| self.source(row));
        }
        let mut last = rows.split_off(self.len().saturating_sub(count));
        last.sort_unstable();
        last
    }

    /// Checks that the clock rises in even steps: those of `usual`, or else its own.
    pub fn check_even_steps(&self, usual: Option<f64>) -> Result<(), Error> {
        let Some(clock) = self.clock else { return Ok(()) };
        let refuse = |fault| Err(Error::Column { name: clock.name(), fault });
        let times = self.values(clock)?;
        if let Some(row) = times.iter().position(|time| time.is_nan()) {
            return refuse(Fault::NoValue { place: self.place(row) });
        }
        let usual = usual.or_else(|| median_step(&times)).unwrap_or(1.0);
        let Some(before) = times.windows(2).position(|pair| !is_step(pair, usual)) else {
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

/// The column that tells the time: by its kind or name, or else by how its values are spaced.
pub(super) fn find_clock<'a>(
    table: &'a Table,
    x: Option<&'a Column>,
    response: &[&Column],
    formulas: &[Formula],
) -> Option<&'a Column> {
    let runs_along = formulas.iter().any(Formula::depends_on_row_order);
    let candidates = || x.into_iter().chain(table.time()).chain(table.columns());
    // A clock that cannot be read matters only to a formula that runs along the rows.
    let is_usable = |column: &&Column| {
        response.iter().all(|response| response.number() != column.number())
            && (column.fault().is_none() || column.kind() == Kind::Time && runs_along)
    };
    let time = candidates().filter(is_usable).find(|column| column.kind() == Kind::Time);
    let oscillates = formulas.iter().any(Formula::oscillates);
    let x_is_clock = |x: &&Column| {
        let values = x.values().unwrap_or_default();
        values.is_sorted()
            || values.is_sorted_by(|a, b| a >= b)
            || oscillates && table.variables().len() == 2 && !runs_along
            || is_regular(x)
    };
    time.or_else(|| candidates().filter(is_usable).find(|column| is_time(column)))
        .or_else(|| x.filter(is_usable).filter(x_is_clock))
        .or_else(|| table.variables().first().filter(is_usable).filter(|first| is_regular(first)))
}

fn is_time(column: &Column) -> bool {
    // A capital T is as often a temperature.
    let is_named = column.name() == "t" || column.keyword().split('_').next() == Some("time");
    column.kind() == Kind::Time || column.kind() == Kind::Number && is_named
}

/// Whether most values, once sorted, are one usual step apart.
fn is_regular(column: &Column) -> bool {
    let mut values = column.values().unwrap_or_default().to_vec();
    values.sort_unstable_by(f64::total_cmp);
    let usual = median_step(&values).unwrap_or(1.0);
    4 * values.windows(2).filter(|pair| is_step(pair, usual)).count() >= 3 * values.len().max(1)
}

fn is_step(pair: &[f64], usual: f64) -> bool {
    (pair[1] - pair[0] - usual).abs() <= STEP_TOLERANCE * usual
}
