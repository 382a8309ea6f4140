//! The libraries count rows from 0 in the fitted order. Users know them as lines of their file.

use anyhow::anyhow;

use super::{Data, Problem};

impl Problem<'_> {
    /// A formula's error, with any row given as its line.
    pub fn explain(&self, error: formula::Error) -> anyhow::Error {
        let formula::Error::Response { row } = error else {
            return self.data.explain_formula(error);
        };
        let response = &self.columns[..self.formula.response_names().len()];
        let values = response.iter().map(|(_, series)| {
            format!("`{}` is {}", series.column.name(), series.column.display(series.values[row]))
        });
        anyhow!(
            "{}, where {}",
            self.data.explain_formula(error),
            Vec::from_iter(values).join(" and ")
        )
    }
}

impl Data<'_> {
    /// A formula's error, with any row given as its line.
    pub fn explain_formula(&self, error: formula::Error) -> anyhow::Error {
        match error {
            formula::Error::Response { row } => {
                anyhow!(
                    "the formula's left side is not a finite number on line {}",
                    self.rows.line(row)
                )
            }
            formula::Error::LeakyGap { row } => anyhow!(
                "the input of `leaky` is missing on line {}, so its later values are unknown; fill \
                 that value in",
                self.rows.line(row)
            ),
            error => error.into(),
        }
    }

    /// A search's error, with any row given as its line.
    pub fn explain(&self, error: search::Error) -> anyhow::Error {
        match error {
            search::Error::Value { what, row, value, rule } => {
                anyhow!("{what} must be {rule}, but line {} has {value}", self.rows.line(row))
            }
            search::Error::NoRows => {
                anyhow!("no rows are left to fit: each is held out, lacks a value or has no weight")
            }
            error => anyhow!(self.with_lines(&error.to_string())),
        }
    }

    /// `text` with a `model[3]` written as `the model on line 5`.
    pub fn with_lines(&self, text: &str) -> String {
        let rewritten = text.split_once("model[").and_then(|(before, rest)| {
            let (row, after) = rest.split_once(']')?;
            Some(format!("{before}the model on line {}{after}", self.rows.line(row.parse().ok()?)))
        });
        rewritten.unwrap_or_else(|| text.into())
    }
}
