//! The values that `{k}` takes in a formula.

use std::str::FromStr;

use anyhow::{Context, bail, ensure};
use search::select::grid;

use super::{assignment, constant, range_ends};
use crate::output::rounded;

/// The most formulas that one selection may try.
const MAX_FORMULAS: usize = 10_000;

/// The value of `--grid`.
#[derive(Debug, Clone)]
pub struct GridAxis {
    name: String,
    values: Vec<f64>,
}

/// A formula with its `{k}` filled in.
#[derive(Debug)]
pub struct Filled {
    /// The formula.
    pub text: String,
    /// Which of the typed formulas it was made from.
    pub template: usize,
    /// The value that each name took.
    pub grid: Vec<(String, f64)>,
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
        Ok(Self {
            name: name.into(),
            values: spread.into_iter().map(|value| rounded(value, 12)).collect(),
        })
    }
}

impl GridAxis {
    /// Each of `templates`, with each set of values for the names that it has in braces.
    pub fn fill(axes: &[Self], templates: &[String]) -> anyhow::Result<Vec<Filled>> {
        for (index, axis) in axes.iter().enumerate() {
            let name = &axis.name;
            ensure!(
                axes[..index].iter().all(|other| other.name != *name),
                "--grid names `{name}` twice"
            );
            ensure!(
                templates.iter().any(|text| text.contains(&axis.slot())),
                "--grid gives `{name}`, but no formula has {{{name}}}"
            );
        }
        let mut all = Vec::new();
        for (index, template) in templates.iter().enumerate() {
            let used = Vec::from_iter(axes.iter().filter(|axis| template.contains(&axis.slot())));
            let size =
                used.iter().fold(1_usize, |size, axis| size.saturating_mul(axis.values.len()));
            ensure!(
                size <= MAX_FORMULAS - all.len(),
                "there are more formulas than the limit of {MAX_FORMULAS}"
            );
            let mut filled =
                vec![Filled { text: template.clone(), template: index, grid: Vec::new() }];
            for axis in used {
                let each = filled
                    .iter()
                    .flat_map(|formula| axis.values.iter().map(|&value| axis.put(formula, value)));
                filled = each.collect::<anyhow::Result<_>>()?;
            }
            let outside_backticks = filled[0].text.split('`').step_by(2);
            if let Some((name, _)) =
                outside_backticks.filter_map(|text| text.split_once('{')?.1.split_once('}')).next()
            {
                bail!("a formula has {{{name}}}; give its values, as in --grid {name}=1..8");
            }
            all.extend(filled);
        }
        Ok(all)
    }

    fn slot(&self) -> String {
        format!("{{{}}}", self.name)
    }

    fn put(&self, formula: &Filled, value: f64) -> anyhow::Result<Filled> {
        ensure!(value.is_finite(), "--grid {} has a value that is not finite", self.name);
        // Brackets keep `{k}^2` positive.
        let number = if value < 0.0 { format!("({value})") } else { value.to_string() };
        let text = formula.text.replace(&self.slot(), &number);
        ensure!(
            text.len() <= formula::MAX_LENGTH,
            "a formula is longer than the limit of {} bytes",
            formula::MAX_LENGTH
        );
        let grid = [&formula.grid[..], &[(self.name.clone(), value)]].concat();
        Ok(Filled { text, template: formula.template, grid })
    }
}
