//! The values that `{k}` takes in a formula.

use crate::error::{Error, Result, ensure};

/// The most formulas that one selection may try.
const MAX_FORMULAS: usize = 10_000;

/// A name and its values.
pub type Axis = (String, Vec<f64>);

/// A formula with its `{k}` filled in.
pub struct Filled {
    pub text: String,
    /// Which of the given formulas it was made from.
    pub template: usize,
    /// The value that each name took.
    pub grid: Vec<(String, f64)>,
}

/// Each of `templates`, with each set of values for the names that it has in braces.
pub fn fill(axes: &[Axis], templates: &[String]) -> Result<Vec<Filled>> {
    let refusal = |problem: String| Error::option("grid", problem);
    for (index, (name, values)) in axes.iter().enumerate() {
        ensure!(
            axes[..index].iter().all(|(other, _)| other != name),
            refusal(format!("names `{name}` twice"))
        );
        ensure!(
            templates.iter().any(|text| text.contains(&slot(name))),
            refusal(format!("gives `{name}`, but no formula has {{{name}}}"))
        );
        ensure!(!values.is_empty(), Error::NoGridValues(name.clone()));
        ensure!(
            values.iter().all(|value| value.is_finite()),
            refusal(format!("{name} has a value that is not finite"))
        );
    }
    let mut all = Vec::new();
    for (index, template) in templates.iter().enumerate() {
        let used = Vec::from_iter(axes.iter().filter(|(name, _)| template.contains(&slot(name))));
        let size = used.iter().fold(1_usize, |size, (_, values)| size.saturating_mul(values.len()));
        ensure!(size <= MAX_FORMULAS - all.len(), Error::TooManyFormulas { limit: MAX_FORMULAS });
        let mut filled = vec![Filled { text: template.clone(), template: index, grid: Vec::new() }];
        for (name, values) in used {
            let each = filled
                .iter()
                .flat_map(|formula| values.iter().map(|&value| formula.with(name, value)));
            filled = each.collect::<Result<_>>()?;
        }
        let mut outside_backticks = filled[0].text.split('`').step_by(2);
        if let Some((name, _)) =
            outside_backticks.find_map(|text| text.split_once('{')?.1.split_once('}'))
        {
            return Err(Error::NoGridValues(name.into()));
        }
        all.extend(filled);
    }
    Ok(all)
}

fn slot(name: &str) -> String {
    format!("{{{name}}}")
}

impl Filled {
    fn with(&self, name: &str, value: f64) -> Result<Self> {
        // Brackets keep `{k}^2` positive.
        let number = if value < 0.0 { format!("({value})") } else { value.to_string() };
        let text = self.text.replace(&slot(name), &number);
        let too_long = || {
            formula::Error::TooLarge(format!(
                "it is longer than the limit of {} bytes",
                formula::MAX_LENGTH
            ))
        };
        ensure!(text.len() <= formula::MAX_LENGTH, too_long().into());
        Ok(Self {
            text,
            template: self.template,
            grid: [&self.grid[..], &[(name.into(), value)]].concat(),
        })
    }
}
