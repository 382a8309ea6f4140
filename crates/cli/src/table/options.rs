//! The reading flags that every command shares.

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::{TimeScale, TimeUnit};

/// Settles what a file leaves open. The default works everything out from the file.
#[derive(Debug, Clone, Default, Args)]
#[command(next_help_heading = "Reading the table")]
pub struct Options {
    /// A number or word that means "no value"; `none` keeps numbers such as -999 as data
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    pub missing: Vec<String>,

    /// The unit that dates are counted in [default: by the step between rows]
    #[arg(long, value_name = "UNIT", ignore_case = true)]
    pub time_unit: Option<TimeUnit>,

    /// How to read dates such as 01/02/2024
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    pub date_order: Option<DateOrder>,

    /// The decimal mark, for numbers such as 1,234
    #[arg(long, value_name = "MARK", ignore_case = true)]
    pub decimal: Option<DecimalMark>,

    /// What stands between fields
    #[arg(long, value_name = "NAME", ignore_case = true)]
    pub separator: Option<Separator>,

    /// The line that names the columns, or 0 if none does
    #[arg(long, value_name = "LINE")]
    pub header: Option<usize>,

    /// Puts dates on the scale of an earlier read, whatever `time_unit` says.
    #[arg(skip)]
    pub time_scale: Option<TimeScale>,
}

/// The `--missing` value that turns off the search for fill values.
const NO_SENTINELS: &str = "none";

impl Options {
    pub(super) fn finds_sentinels(&self) -> bool {
        !self.missing.iter().any(|word| word.eq_ignore_ascii_case(NO_SENTINELS))
    }
}

/// What stands between fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Separator {
    #[value(alias = "\t", alias = "\\t")]
    Tab,
    #[value(alias = ";")]
    Semicolon,
    #[value(alias = "|")]
    Bar,
    #[value(alias = ",")]
    Comma,
    #[value(alias = " ")]
    Space,
}

impl Separator {
    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Bar => b'|',
            Self::Comma => b',',
            Self::Space => b' ',
        }
    }
}

/// What stands before a number's fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum DecimalMark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

/// The order of day and month in a date that ends with its year.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum DateOrder {
    #[value(alias = "dmy")]
    DayFirst,
    #[value(alias = "mdy")]
    MonthFirst,
}
