//! The rows to keep out of a fit.

use std::ops::Range;

use super::data::{Data, range_of};
use crate::error::{Error, Result, ensure};

/// Rows that no part of a fit sees, and on which it is then scored.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Holdout {
    /// The latest rows of a time series, or else the table's last, in percent. With groups,
    /// those of each.
    Percent(f64),
    /// The rows whose `x` is in this range.
    Range(Range<f64>),
    /// The same, with ends that may be dates, such as `2024-06-01`. An empty end is open.
    Between(String, String),
}

impl Holdout {
    /// The rows of `data` that any of `all` holds, ascending. `None` if there are no holdouts.
    pub(crate) fn union(all: &[Self], data: &Data) -> Result<Option<Vec<usize>>> {
        let mut held = all.iter().map(|one| one.rows(data)).collect::<Result<Vec<_>>>()?.concat();
        held.sort_unstable();
        held.dedup();
        ensure!(held.len() < data.rows.len(), Error::option("holdout", "leaves no rows to fit"));
        Ok((!all.is_empty()).then_some(held))
    }

    fn rows(&self, data: &Data) -> Result<Vec<usize>> {
        let refusal = |problem: String| Error::option("holdout", problem);
        let x = || data.x.or(data.rows.clock()).ok_or(Error::HoldoutNeedsX);
        let within = |range: Range<f64>, written: String| {
            let (x, values) = (x()?, data.rows.values(x()?)?);
            let held =
                Vec::from_iter((0..values.len()).filter(|&row| range.contains(&values[row])));
            match held.is_empty().then(|| range_of(&*values)).flatten() {
                Some((first, last)) => {
                    let (name, first, last) = (x.name(), x.display(first), x.display(last));
                    Err(refusal(format!(
                        "{written} holds no rows: `{name}` runs from {first} to {last}"
                    )))
                }
                None => Ok(held),
            }
        };
        let rows = data.rows.len();
        let held = match self {
            Self::Percent(percent) => data.rows.last(percent / 100.0),
            Self::Range(range) => within(range.clone(), format!("{range:?}"))?,
            Self::Between(from, to) => {
                let end = |text: &str, open| {
                    Result::<f64>::Ok(if text.is_empty() { open } else { x()?.parse(text)? })
                };
                within(
                    end(from, f64::NEG_INFINITY)?..end(to, f64::INFINITY)?,
                    format!("{from}..{to}"),
                )?
            }
        };
        ensure!(!held.is_empty(), refusal(format!("holds none of the {rows} rows")));
        Ok(held)
    }
}
