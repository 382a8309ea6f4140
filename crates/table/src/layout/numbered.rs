//! Keeps a header of numbers, such as `site,2019,2020`, from passing for a row.

use super::sample::{Row, Sample};
use crate::cell::number;
use crate::choice::DecimalMark;
use crate::column::range;
use crate::error::{Error, excerpt};
use crate::kind::Kind;
use crate::scale::LIKELY_YEARS;

/// The most years between neighbouring columns. A census comes every ten.
const MAX_YEAR_STEP: f64 = 10.0;
/// A name lies this many times its column's range outside that range, which a first value seldom does.
const FAR: f64 = 10.0;
/// Fewer numbers show neither a range nor an even step.
const FEWEST: usize = 3;

/// Refuses a first row whose numbers look like names, unlike those below it: a run of years, or
/// years or evenly stepped numbers that lie far from their columns' values.
pub fn check(sample: &Sample, first_row: usize) -> Result<(), Error> {
    let Some((first, below)) = sample.rows[first_row..].split_first() else { return Ok(()) };
    let numbers = |row: &Row| {
        let cells = row.cells.iter().zip(&sample.kinds).filter(|(_, kind)| **kind == Kind::Number);
        let read = |text, mark| number::parse(text, Some(mark));
        Vec::from_iter(cells.map(|(cell, _)| {
            let value = read(&cell.text, DecimalMark::Point);
            value.or_else(|| read(&cell.text, DecimalMark::Comma)).unwrap_or(f64::NAN)
        }))
    };
    let (names, below) = (numbers(first), Vec::from_iter(below.iter().map(numbers)));
    let runs_below = below.iter().filter(|row| is_run_of_years(row)).count();
    let is_far = |(index, &name): (usize, &f64)| {
        let column = below.iter().filter_map(|row| row.get(index).copied());
        range(column).is_some_and(|(low, high)| {
            (low - name).max(name - high) > FAR * (high - low) && !LIKELY_YEARS.contains(&low)
        })
    };
    let is_even = names.len() >= FEWEST
        && steps(&names).all(|step| step != 0.0 && step == names[1] - names[0]);
    let stands_apart = below.len() >= FEWEST && names.iter().enumerate().all(is_far);
    if is_run_of_years(&names) && 2 * runs_below < below.len()
        || stands_apart && (is_even || are_years(&names))
    {
        return Err(Error::HeaderOrRow {
            line: first.line.number,
            text: excerpt(&first.line.text),
        });
    }
    Ok(())
}

fn are_years(numbers: &[f64]) -> bool {
    !numbers.is_empty() && numbers.iter().all(|n| LIKELY_YEARS.contains(n) && n.fract() == 0.0)
}

fn is_run_of_years(numbers: &[f64]) -> bool {
    let goes = |way: f64| steps(numbers).all(|step| (1.0..=MAX_YEAR_STEP).contains(&(way * step)));
    numbers.len() > 1 && are_years(numbers) && (goes(1.0) || goes(-1.0))
}

fn steps(numbers: &[f64]) -> impl Iterator<Item = f64> {
    numbers.windows(2).map(|pair| pair[1] - pair[0])
}
