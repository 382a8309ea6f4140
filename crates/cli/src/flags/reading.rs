//! The reading flags that every command shares.

use clap::Args;
use stagefit::table::{DateOrder, DecimalMark, Options, Separator, TimeUnit};

/// Settles what a file leaves open.
#[derive(Debug, Args)]
#[command(next_help_heading = "Reading the table")]
pub struct ReadingFlags {
    /// A number or word that means "no value"; `none` keeps numbers such as -999 as data
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    missing: Vec<String>,

    /// The unit of time: years, days, hours, minutes or seconds [default: by the step between
    /// dates; hours for times of day]
    #[arg(long, value_name = "UNIT")]
    time_unit: Option<TimeUnit>,

    /// How to read dates such as 01/02/2024: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    date_order: Option<DateOrder>,

    /// The decimal mark, for numbers such as 1,234: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,

    /// What stands between fields: tab, semicolon, bar, comma or space
    #[arg(long, value_name = "NAME")]
    separator: Option<Separator>,

    /// The line that names the columns, or 0 if none does
    #[arg(long, value_name = "LINE")]
    header: Option<usize>,
}

impl ReadingFlags {
    /// The same, as the reader takes them.
    pub fn options(&self) -> Options {
        let Self { time_unit, date_order, decimal, separator, header, .. } = *self;
        let missing = self.missing.clone();
        Options { missing, time_unit, date_order, decimal, separator, header, ..Options::default() }
    }
}
