use search::Intervals;
use table::{DayScale, Dialect, Place};

use crate::text::count;

/// Residuals less than this many times the noise between neighbours are not worth that figure.
const SMOOTH: f64 = 1.15;

/// Something to know about a result, which is no reason to doubt it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum Note {
    Reading(table::Note),
    TimesOfDay { column: String, scale: DayScale },
    Sorted { by: String },
    NoClock,
    Pooled { clock: String, by: String },
    Ungrouped { rows: usize, first: Place },
    GroupFailed { rows: usize, first: Place },
    FittedTogether { groups: usize },
    HeldOutInputs,
    NoErrors { objective: String },
    FromProfile,
    LinearInstead(Intervals),
    OriginMoved,
    LackOfFit { pattern: Option<String>, scatter: f64 },
    PhaseFarFromData,
    NotAConstant { name: String, instead: &'static str },
    Euler,
    UnusedDefinition(String),
    NoPrediction { rows: usize, first: Place },
    PredictsLeftSide(String),
    FollowsFittedRows,
    NoCovariance,
    NoBand { rows: usize, first: Place },
    NoWeights { expression: String },
    NoSolution { rows: usize, first: Place },
    SeveralSolutions { rows: usize, first: Place },
    Extrapolated { rows: usize, first: Place },
}

impl Note {
    /// Adds it to the `notes` of other rows, with the count of any that says the same of those.
    pub(crate) fn join(mut self, notes: &mut Vec<Self>) {
        let kind = std::mem::discriminant(&self);
        let known = notes.iter_mut().find(|own| std::mem::discriminant(*own) == kind);
        if let Some(((rows, first), (more, other))) = known.and_then(Self::rows).zip(self.rows()) {
            (*rows, *first) = (*rows + *more, *first.min(other));
        } else if !notes.contains(&self) {
            notes.push(self);
        }
    }

    fn rows(&mut self) -> Option<(&mut usize, &mut Place)> {
        match self {
            Self::NoPrediction { rows, first }
            | Self::NoBand { rows, first }
            | Self::NoSolution { rows, first }
            | Self::SeveralSolutions { rows, first }
            | Self::Extrapolated { rows, first }
            | Self::GroupFailed { rows, first } => Some((rows, first)),
            _ => None,
        }
    }

    /// Its text, with any option written in `dialect`.
    #[rustfmt::skip]
    pub fn message(&self, dialect: Dialect) -> String {
        match self {
            Self::Reading(note) => note.to_string(),
            Self::TimesOfDay { column, scale } => format!("`{column}` is in {scale}"),
            Self::Sorted { by } => format!("the rows were put in order of `{by}`"),
            Self::NoClock => "no column gives the time, so the rows were taken as evenly spaced, in the file's \
                order".into(),
            Self::Pooled { clock, by } => format!(
                "`{clock}` repeats for each `{by}`, and all were fitted as one curve; {} fits each apart, and a \
                 parameter written as name[{by}] has a value for each",
                dialect.option("by", by),
            ),
            Self::Ungrouped { rows, first } => format!(
                "{} had no group and took no part, the first on {first}", count(*rows, "row"),
            ),
            Self::GroupFailed { rows, first } => format!(
                "no value for {}, the first on {first}: that group has no fit", count(*rows, "row"),
            ),
                        Self::FittedTogether { groups } => format!(
                "{} showed plain noise, so they have classical errors and linear intervals; {} is slower",
                count(*groups, "group"), dialect.option("intervals", "profile"),
            ),
            Self::HeldOutInputs => "rows have no score where the formula needs a held-out observation".into(),
            Self::NoErrors { objective } => format!(
                "there are no standard errors, as none that is known holds for this fit on {objective}; fit by \
                 least squares, or with {}, to get them",
                dialect.option("noise", ""),
            ),
            Self::LinearInstead(asked) => format!(
                "the intervals are linear, as a {asked} does not suit this fit or was cut short",
            ),
            Self::FromProfile => "a profile met a better fit than the stages had, and that is the one shown".into(),
            Self::OriginMoved => "the origin was moved as the model shows, since about zero a parameter would be at \
                or near the edge of what a 64-bit number holds".into(),
            Self::LackOfFit { pattern, scatter } => {
                let size = format!("are {scatter:.1} times the noise between neighbouring rows");
                let what = match pattern {
                    Some(pattern) if *scatter >= SMOOTH => format!("{size}, and hold {pattern}"),
                    Some(pattern) => format!("hold {pattern}"),
                    None if *scatter >= SMOOTH => size,
                    None => "resemble their neighbours".into(),
                };
                format!("the residuals are not plain noise: they {what}")
            }
            Self::PhaseFarFromData => "a phase's error is large because it is given at time 0, far from the data; \
                to avoid that, subtract a time within the record from x".into(),
            Self::NotAConstant { name, instead } => format!("`{name}` is a parameter here; {instead}"),
            Self::Euler => format!("`e` is Euler's number here; to fit it, give {}", dialect.option("param", "e=..")),
            Self::UnusedDefinition(name) => format!(
                "`{name}` is defined, but is neither used nor made of the model's parameters alone",
            ),
            Self::NoPrediction { rows, first } => format!(
                "no prediction for {}, the first on {first}: an input is missing, or the model is not finite",
                count(*rows, "row"),
            ),
            Self::PredictsLeftSide(side) => format!("the predictions are of the left side, {side}"),
            Self::FollowsFittedRows => "no column gives the time, so these rows were taken to follow the fitted \
                ones".into(),
            Self::NoCovariance => "this saved fit holds no covariance, so there are no intervals; fit again with a \
                method that gives standard errors".into(),
            Self::NoBand { rows, first } => format!(
                "no interval for {}, the first on {first}: the model there rests on a parameter with no standard error",
                count(*rows, "row"),
            ),
            Self::NoWeights { expression } => format!(
                "the noise on a new row rests on `{expression}`, so rows without it have no interval for an observation",
            ),
            Self::NoSolution { rows, first } => format!(
                "no solution for {}, the first on {first}: a value is missing, or the curve never reaches it",
                count(*rows, "row"),
            ),
            Self::SeveralSolutions { rows, first } => format!(
                "no solution for {}, the first on {first}: the curve reaches that value more than once",
                count(*rows, "row"),
            ),
            Self::Extrapolated { rows, first } => format!(
                "the solution lies beyond the fitted rows for {}, the first on {first}", count(*rows, "row"),
            ),
        }
    }
}

impl From<table::Note> for Note {
    fn from(note: table::Note) -> Self {
        Self::Reading(note)
    }
}
