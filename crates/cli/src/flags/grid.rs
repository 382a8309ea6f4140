//! The values that `{k}` takes in a formula.

use std::str::FromStr;

use anyhow::{Context, bail, ensure};
use stagefit::search::select::grid;

use super::{assignment, constant, range_ends};

/// The value of `--grid`.
#[derive(Debug, Clone)]
pub struct GridAxis {
    pub name: String,
    pub values: Vec<f64>,
}

impl FromStr for GridAxis {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let (name, values) = assignment(text, "NAME=1..8, NAME=1,2,5 or NAME=LO..HI:COUNT")?;
        let parts = Vec::from_iter(values.split(':').map(str::trim));
        let Some((low, high)) = range_ends(parts[0]) else {
            let values = values.split(',').map(constant).collect::<Result<_, _>>()?;
            return Ok(Self { name: name.into(), values });
        };
        let (low, high) = (constant(low)?, constant(high.trim_start_matches('='))?);
        ensure!(low <= high, "the range is reversed");
        let count = |text: &str| text.parse().with_context(|| format!("`{text}` is not a count"));
        let spread = match parts[1..] {
            [] if low.fract() == 0.0 && high.fract() == 0.0 => {
                let values = grid::integers(low as i64..=high as i64)?;
                return Ok(Self {
                    name: name.into(),
                    values: values.into_iter().map(|v| v as f64).collect(),
                });
            }
            [steps] => grid::linear(low..=high, count(steps)?)?,
            [steps, "log"] => grid::logarithmic(low..=high, count(steps)?)?,
            _ => bail!(
                "say how many values, as in {name}={low}..{high}:5 or {name}={low}..{high}:5:log"
            ),
        };
        // Twelve digits keep 0.3 from being written as 0.30000000000000004.
        let values = spread.into_iter().map(|value| format!("{value:.11e}").parse());
        Ok(Self { name: name.into(), values: values.collect::<Result<_, _>>()? })
    }
}
