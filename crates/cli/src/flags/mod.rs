//! The flags that several commands share, and what users may type in them.

mod grid;
mod holdout;
mod input;
mod model;
mod parameters;
mod plan;
mod reading;
mod search;

pub use grid::GridAxis;
pub use holdout::holdout;
pub use input::Input;
pub use model::ModelText;
use parameters::ParameterFlags;
pub use plan::{PlanFlags, Stages};
use reading::ReadingFlags;
pub use search::SearchFlags;

use anyhow::{Context, bail};

/// Splits `NAME=VALUE`. `shape` shows the flag's form in an error.
pub fn assignment<'a>(text: &'a str, shape: &str) -> anyhow::Result<(&'a str, &'a str)> {
    match text.split_once('=').map(|(name, value)| (name.trim().trim_matches('`'), value.trim())) {
        Some((name, value)) if !name.is_empty() && !value.is_empty() => Ok((name, value)),
        _ => bail!("write {shape}"),
    }
}

/// Reads a number, or arithmetic on numbers such as `2*pi`.
pub fn constant(text: &str) -> anyhow::Result<f64> {
    stagefit::formula::constant(text).with_context(|| format!("`{text}` is not a number"))
}

/// Reads a level of confidence, such as `0.9` or `90%`.
pub fn level(text: &str) -> anyhow::Result<f64> {
    text.trim().strip_suffix('%').map_or_else(|| constant(text), |own| Ok(constant(own)? / 100.0))
}

/// The two ends of `FROM..TO`, either of which may be empty, or `None` if it is not a range.
pub fn range_ends(text: &str) -> Option<(&str, &str)> {
    // In `0...5` the third dot could belong to either number, or to neither.
    let ends = text.split_once("..").filter(|_| !text.contains("..."));
    ends.map(|(from, to)| (from.trim(), to.trim()))
}
