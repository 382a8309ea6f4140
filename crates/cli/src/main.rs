//! The `stagefit` command.

fn main() {}
