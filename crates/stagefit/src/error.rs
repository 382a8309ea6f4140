//! What can go wrong, each with the way to put it right.

use std::{fmt, io};

use search::Failure;
use search::select::SelectError;
use table::{Dialect, Place, TimeUnit};

/// The result of a job.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done. Rows are given by their [`Place`] in the user's own table.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum Error {
    Table(table::Error),
    Formula(formula::Error),
    Search(search::Error),
    Folds(SelectError),
    Io(io::Error),
    /// `cause` concerns this one of several formulas.
    InFormula {
        formula: String,
        cause: Box<Error>,
    },
    /// An option's value makes no sense, alone or beside another.
    Option {
        option: &'static str,
        problem: String,
    },
    Cancelled,

    EmptyColumn(String),
    /// A column and the text that it is compared with do not go together.
    Text {
        column: String,
        problem: String,
    },
    Slip {
        name: String,
        column: String,
    },
    RunTogether {
        name: String,
        meant: String,
    },
    NoColumnUsed {
        parameters: Vec<String>,
        columns: String,
    },
    NoParameter(String),
    XIsResponse(String),
    /// `by` names a column that seems to separate records.
    UnevenRows {
        cause: table::Error,
        by: Option<String>,
    },
    HoldoutNeedsX,
    Response {
        place: Place,
        values: Vec<(String, String)>,
    },
    LeakyGap(Place),
    LagGap(Place),
    NoValue {
        place: Place,
        fault: String,
    },
    Value {
        what: &'static str,
        rule: &'static str,
        place: Place,
        value: f64,
    },
    NegativeWeight(Place),
    NoRows,
    AllMissing,
    /// No candidate could be scored, in this many evaluations if a search tried.
    NotFinite {
        place: Place,
        evaluations: Option<u64>,
    },
    ZeroObservation(Place),
    /// The best fit needs a value of this parameter that no `f64` holds.
    BeyondF64(String),

    NoGridValues(String),
    TooManyFormulas {
        limit: usize,
    },
    DifferentResponses(String, String),
    SeesResponse,
    DefaultPlanIsFixed,

    /// Every group failed, and the first for this `cause`.
    NoGroupFitted {
        group: String,
        cause: Box<Error>,
    },
    /// The saved fit has not seen this group.
    UnknownGroup {
        group: String,
        place: Place,
    },

    NotAFit,
    ReportIsNotAFit,
    Version {
        found: u64,
        known: u64,
    },
    FitTooLarge {
        limit: u64,
    },
    Damaged(String),
    TimeUnit(TimeUnit),
    MissingInput {
        name: String,
        is_x: bool,
        cause: Box<table::Error>,
    },
    /// A column's values would be on another scale than the fitted ones.
    Scale {
        column: String,
        problem: String,
    },
    BeforeFirstRow(Place),
    OtherSpacing(table::Error),
    Gap {
        first: String,
        last: String,
        time: String,
        place: Place,
    },
}

impl Error {
    pub(crate) fn option(option: &'static str, problem: impl Into<String>) -> Self {
        Self::Option { option, problem: problem.into() }
    }

    /// A search's error, with any row given by its `place`.
    pub(crate) fn of_search(error: search::Error, place: impl Fn(usize) -> Place) -> Self {
        use search::Error::*;
        match error {
            Value { what, row, value, rule } => {
                let what = if what == "observed" { "the response" } else { what };
                Self::Value { what, rule, place: place(row), value }
            }
            NoRows => Self::NoRows,
            NoFiniteCost { evaluations, reason: Some(Failure::NotFinite { row }) } => {
                Self::NotFinite { place: place(row), evaluations: Some(evaluations) }
            }
            Undefined { reason: Failure::ZeroObservation { row }, .. } => {
                Self::ZeroObservation(place(row))
            }
            other => Self::Search(other),
        }
    }

    /// The whole message, with any option written in `dialect`.
    #[rustfmt::skip]
    pub fn message(&self, dialect: Dialect) -> String {
        let option = |name, value: &str| dialect.option(name, value);
        match self {
            Self::Table(error) => error.message(dialect),
            Self::Formula(error) => error.to_string(),
            Self::Search(error) => error.to_string(),
            Self::Folds(error) => error.to_string(),
            Self::Io(error) => error.to_string(),
            Self::InFormula { formula, cause } => format!("in `{formula}`: {}", cause.message(dialect)),
            Self::Option { option: name, problem } => format!("{} {problem}", option(name, "")),
            Self::Cancelled => "cancelled before any run had ended".into(),

            Self::EmptyColumn(name) => format!("column `{name}` has no values"),
            Self::Slip { name, column } => format!(
                "`{name}` is not a column, but is much like the column `{column}`; write that name{}, or if \
                 `{name}` is a parameter, say so with {}",
                if column.chars().all(|c| c.is_alphanumeric() || c == '_') { "" } else { " in its backticks" },
                option("param", &format!("{name}=..")),
            ),
            Self::RunTogether { name, meant } => format!(
                "`{name}` is not a column, but has the name of one in it; if it is a parameter, say so with {}, or \
                 else\nwrite it as: {meant}",
                option("param", &format!("{name}=..")),
            ),
            Self::NoColumnUsed { parameters, columns } => format!(
                "the model uses no column, so all of `{}` would be parameters; the columns are {columns}",
                parameters.join("`, `"),
            ),
            Self::NoParameter(name) => format!("no formula has a parameter `{name}`"),
            Self::XIsResponse(column) => format!(
                "`x` and the left side are both the column `{column}`; give {}", option("x", "COL"),
            ),
            Self::UnevenRows { cause, by: Some(by) } => format!(
                "a formula that runs along the rows needs one record at a time, and `{by}` seems to separate \
                 several; fit each with {}, or write a parameter as name[{by}]: {}",
                option("by", by), cause.message(dialect),
            ),
            Self::UnevenRows { cause, by: None } => format!(
                "a formula that runs along the rows needs them evenly spaced ({} takes the rows as they \
                 stand): {}",
                option("order", "none"), cause.message(dialect),
            ),
            Self::HoldoutNeedsX => format!(
                "{} takes a range of x; say which column with {}", option("holdout", ""), option("x", "COL"),
            ),
            Self::Response { place, values } => format!(
                "the formula's left side is not a finite number on {place}, where {}",
                Vec::from_iter(values.iter().map(|(name, value)| format!("`{name}` is {value}"))).join(" and "),
            ),
            Self::LeakyGap(place) => format!(
                "the input of `leaky` is missing on {place}, so its later values are unknown; fill that value in",
            ),
            Self::LagGap(place) => format!(
                "the input of a fitted `lag` is missing on {place}; fill that value in, or fix the lag",
            ),
            Self::NoValue { place, fault } => format!(
                "the model on {place} is not a finite number, because it {fault}; leave such rows out with {}, or \
                 give them a value with if(...)",
                option("where", ""),
            ),
            Self::Value { what, rule, place, value } => format!("{what} must be {rule}, but {place} has {value}"),
            Self::NegativeWeight(place) => format!("the weight on {place} is negative"),
            Self::AllMissing => "every row has a missing value".into(),
            Self::NoRows => "no rows are left to fit: each is held out, lacks a value or has no weight".into(),
            Self::NotFinite { place, evaluations } => format!(
                "{}the model on {place} is not a finite number",
                evaluations.map_or(String::new(), |n| format!("no finite objective value found in {n} evaluations: ")),
            ),
                        Self::BeyondF64(name) => format!(
                "the best fit needs a value of `{name}` beyond what a 64-bit number holds; divide the input by a \
                 typical value or subtract one from it, or bound the shape with {}",
                option("param", ""),
            ),
            Self::ZeroObservation(place) => format!("the objective divides by the data, which is zero on {place}"),

            Self::NoGridValues(name) => format!(
                "a formula has {{{name}}}; give its values, as in {}", option("grid", &format!("{name}=1..8")),
            ),
            Self::TooManyFormulas { limit } => format!("there are more formulas than the limit of {limit}"),
            Self::DifferentResponses(first, other) => format!(
                "the formulas must share one response for their errors to compare, but they fit `{first}` and \
                 `{other}`",
            ),
            Self::SeesResponse => "the right side reads the values that it predicts, so it would always win".into(),
            Self::DefaultPlanIsFixed => format!(
                "the default plan takes no {} or {}; add a list such as {}",
                ["optimizer", "starts", "keep"].map(|name| option(name, "")).join(", "),
                option("scout_time", ""), option("stages", "rmse"),
            ),

            Self::NoGroupFitted { group, cause } => format!(
                "no group could be fitted; for {group}, {}", cause.message(dialect),
            ),
            Self::UnknownGroup { group, place } => format!("{place} has {group}, a group that the fit has not seen"),

            Self::NotAFit => "it is not a fit saved by stagefit".into(),
            Self::ReportIsNotAFit => format!("it is a report; save the fit with {} instead", option("out", "FIT.json")),
            Self::Version { found, known } => format!(
                "it has version {found} of the format, and this release reads up to version {known}",
            ),
            Self::FitTooLarge { limit } => format!("the saved fit is larger than the limit of {limit} bytes"),
            Self::Damaged(problem) => format!("the saved fit is damaged: {problem}"),
            Self::TimeUnit(unit) => format!("the fit counts time in {unit}, so leave out {}", option("time_unit", "")),
            Self::MissingInput { name, is_x, cause } => format!(
                "the fit needs the column `{name}`{}: {}",
                if *is_x { format!(" (or give {})", option("x", "COL")) } else { String::new() },
                cause.message(dialect),
            ),
            Self::Scale { column, problem } | Self::Text { column, problem } => format!("column `{column}` {problem}"),
            Self::BeforeFirstRow(place) => format!("{place} comes before the first fitted row, where `leaky` begins"),
            Self::OtherSpacing(cause) => format!(
                "the rows must be spaced as the fitted ones were: {}", cause.message(dialect),
            ),
            Self::Gap { first, last, time, place } => format!(
                "the fitted rows run from {first} to {last}, and {time} on {place} neither is among them nor \
                 follows them; a formula that runs along the rows cannot cross a gap, so add the rows between",
            ),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message(Dialect::PLAIN))
    }
}

impl std::error::Error for Error {}

macro_rules! wrap {
    ($($variant:ident($cause:ty)),*) => {$(
        impl From<$cause> for Error {
            fn from(cause: $cause) -> Self {
                Self::$variant(cause)
            }
        }
    )*};
}

wrap!(
    Table(table::Error),
    Formula(formula::Error),
    Search(search::Error),
    Folds(SelectError),
    Io(io::Error)
);

/// Returns `error` unless `condition` holds.
macro_rules! ensure {
    ($condition:expr, $error:expr $(,)?) => {
        if !$condition {
            return Err($error);
        }
    };
}
pub(crate) use ensure;
