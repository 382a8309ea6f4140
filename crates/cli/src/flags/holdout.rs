//! The rows to keep out of a fit.

use std::str::FromStr;

use anyhow::{Context, bail, ensure};

use super::range_ends;
use crate::problem::Data;

/// The value of `--holdout`.
#[derive(Debug, Clone)]
pub enum Holdout {
    /// The last rows, in percent.
    Share(f64),
    /// A half-open range of `x`, as typed. An empty end is open.
    Range(String, String),
}

impl FromStr for Holdout {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok());
        match (percent, range_ends(text)) {
            (Some(percent), _) if 0.0 < percent && percent < 100.0 => Ok(Self::Share(percent)),
            (_, Some((from, to))) => Ok(Self::Range(from.into(), to.into())),
            _ => bail!("write a range of x such as 1940..1970, or a share below 100% such as 20%"),
        }
    }
}

impl Holdout {
    /// The held-out rows of `data`, ascending.
    pub fn rows(&self, data: &Data) -> anyhow::Result<Vec<usize>> {
        let held = match self {
            Self::Share(percent) => {
                data.rows.last((data.rows.len() as f64 * percent / 100.0).round() as usize)
            }
            Self::Range(from, to) => {
                let x = data.x.or(data.rows.clock());
                let x = x.context("--holdout takes a range of x; say which column with --x COL")?;
                let end = |text: &str, open| if text.is_empty() { Ok(open) } else { x.parse(text) };
                let range = end(from, f64::NEG_INFINITY)?..end(to, f64::INFINITY)?;
                let values = data.rows.values(x)?;
                let held =
                    Vec::from_iter((0..values.len()).filter(|&row| range.contains(&values[row])));
                if let (true, Some((first, last))) = (held.is_empty(), x.range()) {
                    let (name, first, last) = (x.name(), x.display(first), x.display(last));
                    bail!(
                        "--holdout {from}..{to} holds no rows: `{name}` runs from {first} to {last}"
                    );
                }
                held
            }
        };
        ensure!(!held.is_empty(), "--holdout holds none of the {} rows", data.rows.len());
        ensure!(held.len() < data.rows.len(), "--holdout leaves no rows to fit");
        Ok(held)
    }
}
