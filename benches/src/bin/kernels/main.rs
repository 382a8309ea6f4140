//! The metrics and the column products, beside a dot product, plain loops and other libraries.

mod metrics;
mod products;
mod race;
mod short;

use anyhow::Result;
use stagefit_benches::{Flags, Targets, print_header};

fn main() -> Result<()> {
    let flags = Flags::from_command_line();
    print_header("Kernels");
    let mut targets = Targets::default();
    metrics::run(&flags, &mut targets)?;
    short::run(&mut targets)?;
    products::run(&flags)?;
    targets.finish(&flags)
}
