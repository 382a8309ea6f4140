//! Bounds, fixed values and starts.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use clap::Args;
use stagefit::SavedFit;
use stagefit::search::Parameter;

use super::{assignment, constant, range_ends};

/// `--param` and `--start`.
#[derive(Debug, Args)]
pub struct ParameterFlags {
    /// Bound or fix a parameter: k=0..5, k=0.., k=2, k=1e-6..1:log, n=1..9:integer or
    /// p=0..2*pi:periodic
    #[arg(long = "param", value_name = "NAME=LO..HI", value_parser = bounded, value_delimiter = ',')]
    bounded: Vec<Parameter>,

    /// Begin the first search with a parameter at this value, or with `fit`, from a saved FIT.json
    #[arg(long = "start", value_name = "NAME=VALUE", value_parser = start, value_delimiter = ',')]
    start_values: Vec<Start>,
}

#[derive(Clone, Debug)]
enum Start {
    Value(String, f64),
    Saved(PathBuf),
}

impl ParameterFlags {
    /// Reads the saved fit among the starts, if there is one, and takes it out of them.
    pub fn take_saved(&mut self) -> anyhow::Result<Option<SavedFit>> {
        let files = self.start_values.extract_if(.., |start| matches!(start, Start::Saved(_)));
        match &Vec::from_iter(files)[..] {
            [] => Ok(None),
            [Start::Saved(path)] => {
                let saved = File::open(path).map_err(Into::into).and_then(SavedFit::read);
                let saved = saved.with_context(|| format!("cannot read {}", path.display()))?;
                ensure!(
                    !saved.has_groups(),
                    "--start takes one fit, and {} has one for each group",
                    path.display()
                );
                Ok(Some(saved))
            }
            _ => bail!("--start takes one saved fit"),
        }
    }

    /// One parameter for each name, with all that the flags say about it.
    pub fn combined(&self) -> anyhow::Result<Vec<Parameter>> {
        let mut all: Vec<Parameter> = Vec::new();
        for parameter in &self.bounded {
            let name = parameter.name();
            ensure!(all.iter().all(|known| known.name() != name), "--param names `{name}` twice");
            all.push(parameter.clone());
        }
        for start in &self.start_values {
            let Start::Value(name, value) = start else {
                bail!("only `fit` can begin from a saved fit; write --start NAME=VALUE");
            };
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

fn start(text: &str) -> anyhow::Result<Start> {
    if Path::new(text).is_file() || text.ends_with(".json") {
        return Ok(Start::Saved(text.into()));
    }
    let (name, value) = assignment(text, "NAME=VALUE")?;
    Ok(Start::Value(name.into(), constant(value)?))
}
