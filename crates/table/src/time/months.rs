//! Turns a table of years by months into one monthly series.

use super::values::{holds_whole, is_monotonic};
use crate::cell::date;
use crate::column::Column;
use crate::kind::Kind;
use crate::note::Note;
use crate::scale::LIKELY_YEARS;
use crate::table::Table;

/// If each row is a year with its twelve months, replaces the columns by `time` and `value`.
/// Other columns, such as annual means, are not part of the series.
pub fn unfold_months(table: &mut Table) {
    let Some((years, months)) = find(&table.columns) else { return };
    let times = years.values.iter().flat_map(|&year| {
        (1..=12).map(move |month| date::mid_month(year as i16, month).unwrap_or(f64::NAN))
    });
    let values = (0..table.rows).flat_map(|row| {
        months.iter().map(move |month| month.values.get(row).copied().unwrap_or(f64::NAN))
    });
    let time = Column::new("time".into(), 1, Kind::Time, times.collect());
    let mut value = Column::new("value".into(), 2, Kind::Number, values.collect());
    value.fault = months.iter().find_map(|month| month.fault.clone());

    table.columns = vec![time, value];
    table.rows *= 12;
    table.row_lines.rows_per_line = 12;
    table.notes.insert(0, Note::YearByMonth);
}

fn find(columns: &[Column]) -> Option<(&Column, &[Column])> {
    let is_month = |(column, month): (&Column, i8)| {
        date::month(column.heading.as_bytes()).or(column.heading.parse().ok()) == Some(month)
    };
    let headed = columns.windows(12).position(|twelve| twelve.iter().zip(1..).all(is_month));
    let bare = columns.len() == 13 && columns.iter().all(|column| column.heading.is_empty());
    let first = headed.or(bare.then_some(1))?;
    let is_years = |column: &&Column| {
        let by_name = date::month(columns[first].heading.as_bytes()).is_some();
        let consecutive = || column.values.windows(2).all(|pair| (pair[1] - pair[0]).abs() == 1.0);
        holds_whole(column, if by_name { 1000.0..=9999.0 } else { LIKELY_YEARS })
            && column.missing == 0
            && is_monotonic(&column.values)
            && (!bare || consecutive())
    };
    Some((columns[..first].iter().find(is_years)?, &columns[first..first + 12]))
}
