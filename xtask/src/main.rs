//! Workspace commands.

fn main() {}
