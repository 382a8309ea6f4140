use table::{DayScale, Dialect, Place};

use crate::text::count;

/// Something to know about a result, which is no reason to doubt it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum Note {
    Reading(table::Note),
    TimesOfDay { column: String, scale: DayScale },
    Sorted { by: String },
    NoClock,
    HeldOutInputs,
    ErrorsAreAGuide { objective: String },
    PhaseFarFromData,
    NotAConstant { name: String, instead: &'static str },
    NoPrediction { rows: usize, first: Place },
    PredictsLeftSide(String),
    FollowsFittedRows,
}

impl Note {
    /// Its text, with any option written in `dialect`.
    #[rustfmt::skip]
    pub fn message(&self, _dialect: Dialect) -> String {
        match self {
            Self::Reading(note) => note.to_string(),
            Self::TimesOfDay { column, scale } => format!("`{column}` is in {scale}"),
            Self::Sorted { by } => format!("the rows were put in order of `{by}`"),
            Self::NoClock => "no column gives the time, so the rows were taken as evenly spaced, in the file's \
                order".into(),
            Self::HeldOutInputs => "rows have no score where the formula needs a held-out observation".into(),
            Self::ErrorsAreAGuide { objective } => format!(
                "the standard errors are those of least squares, so for {objective} they are only a guide",
            ),
            Self::PhaseFarFromData => "a phase's error is large because it is given at time 0, far from the data; \
                to avoid that, subtract a time within the record from x".into(),
            Self::NotAConstant { name, instead } => format!("`{name}` is a parameter here; {instead}"),
            Self::NoPrediction { rows, first } => format!(
                "no prediction for {}, the first on {first}: an input is missing, or the model is not finite",
                count(*rows, "row"),
            ),
            Self::PredictsLeftSide(side) => format!("the predictions are of the left side, {side}"),
            Self::FollowsFittedRows => "no column gives the time, so these rows were taken to follow the fitted \
                ones".into(),
        }
    }
}

impl From<table::Note> for Note {
    fn from(note: table::Note) -> Self {
        Self::Reading(note)
    }
}
