//! Serializes the types of other crates that results hold.

use std::fmt::Display;

use metrics_core::Scores;
use serde::Serializer;

pub(crate) fn as_text<S: Serializer>(value: &impl Display, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(value)
}

/// Each metric's name and value, which is null if it has none.
pub(crate) fn as_scores<S: Serializer>(scores: &Scores, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(scores.iter().map(|(metric, value)| (metric.name(), value.ok())))
}
