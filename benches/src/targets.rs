//! Measured figures beside their targets.

use anyhow::ensure;

use crate::{Flags, Table};

/// The targets of one suite. A measurement of NaN misses its target.
#[derive(Clone, Debug)]
pub struct Targets {
    table: Table,
    count: usize,
    missed: usize,
}

impl Default for Targets {
    fn default() -> Self {
        Self { table: Table::new(["Target", "Measured", "Wanted", "Result"]), count: 0, missed: 0 }
    }
}

impl Targets {
    /// Records a figure that should not exceed `limit`.
    pub fn at_most(&mut self, name: impl ToString, measured: f64, limit: f64) {
        self.record(name, figure(measured), format!("≤ {}", figure(limit)), measured <= limit);
    }

    /// Records a figure that should reach `limit`.
    pub fn at_least(&mut self, name: impl ToString, measured: f64, limit: f64) {
        self.record(name, figure(measured), format!("≥ {}", figure(limit)), measured >= limit);
    }

    /// Records any other kind of target.
    pub fn record(
        &mut self,
        name: impl ToString,
        measured: impl ToString,
        wanted: impl ToString,
        met: bool,
    ) {
        let result = if met { "met" } else { "MISSED" };
        self.table.row([name.to_string(), measured.to_string(), wanted.to_string(), result.into()]);
        self.count += 1;
        self.missed += usize::from(!met);
    }

    /// Prints the targets. Under `--check` a miss is an error, for `main` to return.
    pub fn finish(self, flags: &Flags) -> anyhow::Result<()> {
        let Self { table, count, missed } = self;
        println!("{table}\n{} of {count} targets met.", count - missed);
        ensure!(!flags.check || missed == 0, "{missed} of {count} targets missed");
        Ok(())
    }
}

/// `value` to four significant figures, or as a whole number if it has more.
fn figure(value: f64) -> String {
    if value.abs() >= 1e3 {
        return format!("{value:.0}");
    }
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if rounded != 0.0 && rounded.abs() < 1e-4 {
        format!("{rounded:e}")
    } else {
        rounded.to_string()
    }
}
