//! The `stagefit` command: tables in, reports out.
//!
//! This library exists for the command, its tests and its fuzzers. To fit or score from Rust, link
//! `stagefit-search` or `stagefit-metrics-core`.

pub mod commands;
mod contest;
mod flags;
pub mod output;
mod plot;
mod problem;
mod report;
pub mod saved;

pub use table;
