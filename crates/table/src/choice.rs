//! The options that take one of a few words.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What stands between fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Separator {
    Tab,
    Semicolon,
    Bar,
    Comma,
    Space,
}

impl Separator {
    pub(crate) fn byte(self) -> u8 {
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// The order of day and month in a date that ends with its year.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// The unit that time is counted in. A year is 365.2422 days.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum TimeUnit {
    Years,
    Days,
    Hours,
    Minutes,
    Seconds,
}

/// A word that is none of an option's choices.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnknownChoice {
    text: String,
    names: &'static [&'static str],
}

impl fmt::Display for UnknownChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` is not one of {}", self.text, self.names.join(", "))
    }
}

impl std::error::Error for UnknownChoice {}

/// Gives an enum `ALL`, `Display` and `FromStr`, from each variant's name and other spellings.
macro_rules! spellings {
    ($choice:ident { $($variant:ident: $name:literal $(| $alias:literal)*),+ }) => {
        impl $choice {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl fmt::Display for $choice {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $name),+ })
            }
        }

        impl FromStr for $choice {
            type Err = UnknownChoice;

            fn from_str(text: &str) -> Result<Self, UnknownChoice> {
                match text.to_lowercase().as_str() {
                    $($name $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err(UnknownChoice { text: text.into(), names: &[$($name),+] }),
                }
            }
        }
    };
}

// Of two separators that suit a file equally well, the earlier is taken.
spellings!(Separator {
    Tab: "tab" | "\t" | "\\t",
    Semicolon: "semicolon" | ";",
    Bar: "bar" | "|",
    Comma: "comma" | ",",
    Space: "space" | " "
});
spellings!(DecimalMark { Point: "point" | ".", Comma: "comma" | "," });
spellings!(DateOrder { DayFirst: "day-first" | "dmy", MonthFirst: "month-first" | "mdy" });
spellings!(TimeUnit {
    Years: "years" | "year",
    Days: "days" | "day",
    Hours: "hours" | "hour",
    Minutes: "minutes" | "minute",
    Seconds: "seconds" | "second"
});
