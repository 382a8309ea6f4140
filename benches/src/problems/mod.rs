//! The problems that the fitting suites solve.

pub mod groups;
mod hymod;
pub mod kinds;
pub mod nist;
pub mod planted;
mod series;

use std::path::Path;

use anyhow::{Context, Result};
use formula::{Binding, Formula};
use serde::de::DeserializeOwned;
pub use series::{Kind, Problem};

/// Named columns of numbers.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Columns(Vec<(String, Vec<f64>)>);

impl Columns {
    /// Reads a CSV file with a header. A cell that holds no number is NaN.
    fn read(path: &Path) -> Result<Self> {
        let mut file = csv::Reader::from_path(path).with_context(|| path.display().to_string())?;
        let mut columns = Vec::from_iter(file.headers()?.iter().map(|name| (name.into(), vec![])));
        for record in file.records() {
            for ((_, column), cell) in columns.iter_mut().zip(&record?) {
                column.push(cell.parse().unwrap_or(f64::NAN));
            }
        }
        Ok(Self(columns))
    }

    /// The values of the column at `index`.
    fn at(&self, index: usize) -> &[f64] {
        &self.0[index].1
    }

    /// `formula` with every column bound.
    fn bind<'a>(&'a self, formula: &'a Formula) -> Binding<'a> {
        self.0.iter().fold(formula.bind(), |binding, (name, values)| binding.column(name, values))
    }
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
    read().with_context(|| path.display().to_string())
}

/// The mean squared error over the rows that have an observation, by a plain loop, so that the
/// product does not mark its own work.
pub fn plain_mse(predicted: &[f64], observed: &[f64]) -> f64 {
    let rows = predicted.iter().zip(observed).filter(|(_, observed)| !observed.is_nan());
    rows.clone().map(|(p, o)| (p - o) * (p - o)).sum::<f64>() / rows.count() as f64
}
