//! Puts rows in groups, by the values of some columns.

use std::collections::HashMap;
use std::ops::Range;

use table::{Column, Error};

use super::rows::Rows;

/// The number of a row that lacks a value, and so is in no group.
const NONE: u32 = u32::MAX;

/// Rows with each group's together, in the order of the groups' first rows. Those in no group come last.
pub struct Partition {
    /// The table's row at each place, unless those are all of its rows as they stand.
    pub sources: Option<Vec<usize>>,
    /// The places of each group's rows.
    pub groups: Vec<Range<usize>>,
}

impl Partition {
    /// Of the `kept` rows if there are such, which ascend. With no `columns` there are no groups.
    pub fn new(columns: &[&Column], kept: Option<Vec<usize>>, rows: usize) -> Result<Self, Error> {
        let source = |at: usize| kept.as_ref().map_or(at, |kept| kept[at]);
        let (len, mut numbers) = (kept.as_ref().map_or(rows, Vec::len), Vec::new());
        for (at, column) in columns.iter().enumerate() {
            let labels = column.categories()?;
            let code = |at: usize| labels.code(source(at)).map_or(NONE, |code| code as u32);
            numbers = match at {
                // A whole column's levels are in the order of their first rows already.
                0 if kept.is_none() => (0..len).map(code).collect(),
                0 => numbered((0..len).map(|at| (0, code(at)))),
                _ => numbered(numbers.into_iter().enumerate().map(|(at, own)| (own, code(at)))),
            };
        }
        let mut sizes = Vec::new();
        for run in numbers.chunk_by(|a, b| a == b).filter(|run| run[0] != NONE) {
            sizes.resize(sizes.len().max(run[0] as usize + 1), 0);
            sizes[run[0] as usize] += run.len();
        }
        let ends =
            sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size)..*end));
        let groups = Vec::from_iter(ends);
        if numbers.is_sorted() {
            return Ok(Self { sources: kept, groups });
        }
        let mut next = Vec::from_iter(groups.iter().map(|rows| rows.start));
        next.push(groups.last().map_or(0, |last| last.end));
        let mut sources = vec![0; len];
        for (at, &number) in numbers.iter().enumerate() {
            let next = &mut next[groups.len().min(number as usize)];
            sources[*next] = source(at);
            *next += 1;
        }
        Ok(Self { sources: Some(sources), groups })
    }
}

/// Numbers the different pairs in the order of their first coming.
fn numbered(pairs: impl Iterator<Item = (u32, u32)>) -> Vec<u32> {
    let (mut known, mut last) = (HashMap::new(), ((NONE, NONE), NONE));
    let number = |pair: (u32, u32)| {
        if pair != last.0 {
            let next = known.len() as u32;
            last = (
                pair,
                if pair.0.max(pair.1) == NONE { NONE } else { *known.entry(pair).or_insert(next) },
            );
        }
        last.1
    };
    pairs.map(number).collect()
}

/// A column that gives a formula's parameters their groups, on some rows.
pub struct Index<'a> {
    /// Its name in the formula.
    pub name: String,
    pub column: &'a Column,
    /// The levels that the rows have, in their order, and each row's place among those.
    pub levels: Vec<String>,
    pub codes: Vec<f64>,
}

impl<'a> Index<'a> {
    pub fn new(name: &str, column: &'a Column, rows: &Rows) -> Result<Self, Error> {
        let labels = column.categories()?;
        let code = |row: usize| labels.code(rows.source(row)).map_or(NONE, |code| code as u32);
        let (numbers, mut levels) =
            (numbered((0..rows.len()).map(|row| (0, code(row)))), Vec::new());
        for (row, &number) in numbers.iter().enumerate() {
            if number as usize == levels.len() {
                levels.extend(labels.get(rows.source(row)).map(String::from));
            }
        }
        let codes = numbers.iter().map(|&own| if own == NONE { f64::NAN } else { f64::from(own) });
        Ok(Self { name: name.into(), column, levels, codes: codes.collect() })
    }
}
