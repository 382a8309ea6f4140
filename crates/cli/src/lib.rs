//! The `stagefit` command: tables in, reports out.
//!
//! This library exists for the command, its tests and its fuzzers. To fit or score from Rust, link
//! `stagefit-search` or `stagefit-metrics-core`.

pub mod commands;
pub mod output;
pub mod table;
