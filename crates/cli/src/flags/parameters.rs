//! Bounds, fixed values and starts.

use anyhow::{bail, ensure};
use clap::Args;
use stagefit::search::Parameter;

use super::{assignment, constant, range_ends};

/// `--param` and `--start`.
#[derive(Debug, Args)]
pub struct ParameterFlags {
    /// Bound or fix a parameter: k=0..5, k=0.., k=2, k=1e-6..1:log, n=1..9:integer or
    /// p=0..2*pi:periodic
    #[arg(long = "param", value_name = "NAME=LO..HI", value_parser = bounded, value_delimiter = ',')]
    bounded: Vec<Parameter>,

    /// Begin the first search with a parameter at this value
    #[arg(long = "start", value_name = "NAME=VALUE", value_parser = start, value_delimiter = ',')]
    start_values: Vec<(String, f64)>,
}

impl ParameterFlags {
    /// One parameter for each name, with all that the flags say about it.
    pub fn combined(&self) -> anyhow::Result<Vec<Parameter>> {
        let mut all: Vec<Parameter> = Vec::new();
        for parameter in &self.bounded {
            let name = parameter.name();
            ensure!(all.iter().all(|known| known.name() != name), "--param names `{name}` twice");
            all.push(parameter.clone());
        }
        for (name, value) in &self.start_values {
            let known = all.iter().position(|known| known.name() == name);
            let parameter = known.map_or_else(|| Parameter::free(name), |at| all.remove(at));
            ensure!(parameter.start_value().is_none(), "--start names `{name}` twice");
            all.push(parameter.start(*value));
        }
        Ok(all)
    }
}

fn bounded(text: &str) -> anyhow::Result<Parameter> {
    let (name, value) = assignment(text, "NAME=LO..HI or NAME=VALUE")?;
    let (range, scale) = value.split_once(':').unwrap_or((value, "linear"));
    let Some((low, high)) = range_ends(range) else {
        return match constant(value) {
            Ok(value) => Ok(Parameter::fixed(name, value)),
            Err(error) => bail!("{error}; write a range as LO..HI"),
        };
    };
    let end = |text: &str, open| if text.is_empty() { Ok(open) } else { constant(text) };
    let bounds = end(low, f64::NEG_INFINITY)?..=end(high.trim_start_matches('='), f64::INFINITY)?;
    let parameter = Parameter::new(name, bounds);
    Ok(match scale.trim().to_lowercase().as_str() {
        "linear" => parameter,
        "log" => parameter.log(),
        "integer" | "int" => parameter.integer(),
        "periodic" => parameter.periodic(),
        _ => bail!("there is no scale `{scale}`; choose from log, integer and periodic"),
    })
}

fn start(text: &str) -> anyhow::Result<(String, f64)> {
    let (name, value) = assignment(text, "NAME=VALUE")?;
    Ok((name.into(), constant(value)?))
}
