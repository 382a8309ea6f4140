use search::{Agreement, Stop};
use table::{Dialect, Place};

use crate::text::count;

/// A reason to doubt a result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum Warning {
    /// One of the search's own.
    Search(search::Warning),
    /// The data cannot determine these parameters, perhaps because an input lies far from zero.
    FarFromZero {
        undetermined: Vec<String>,
        input: String,
        origin: f64,
    },
    /// Every search that there can be has run within the user's budget, so more would not help.
    NoAgreement(Agreement),
    UndefinedOnHoldout(Place),
    SeesResponse,
    RewardsWorseFit,
    KeepUnused,
    NoBetterThanSurrogates {
        as_good: usize,
        count: usize,
    },
    SurrogatesNotRun(String),
    SelectionCancelled,
    FormulasFailed {
        count: usize,
        example: String,
        reason: String,
    },
    GridEdge(String),
    ComparisonCancelled,
    TargetMissed,
    GroupsCancelled {
        left: usize,
    },
    GroupsFailed {
        count: usize,
        of: usize,
    },
}

impl Warning {
    /// Its text and what to do, with any option written in `dialect`.
    #[rustfmt::skip]
    pub fn message(&self, dialect: Dialect) -> String {
        let option = |name| dialect.option(name, "");
        match self {
            Self::Search(warning) => match advice(warning, dialect) {
                Some(advice) => format!("{warning}; {advice}"),
                None => warning.to_string(),
            },
            Self::FarFromZero { undetermined, input, origin } => {
                let warning = search::Warning::Undetermined(undetermined.clone());
                format!(
                    "{warning}; `{input}` is far from zero for its range, so subtract an origin near {origin} from \
                     it if the formula has none; or else {}",
                    advice(&warning, dialect).unwrap_or_default(),
                )
            }
                        Self::NoAgreement(agreement) => format!(
                "only {agreement}, so a better fit may exist; add bounds with {}, or drop a term", option("param"),
            ),
            Self::UndefinedOnHoldout(place) => format!(
                "the held-out rows have no scores, because the model on {place} is not a finite number; use {} to \
                 keep the model defined there",
                option("param"),
            ),
            Self::SeesResponse => "the right side reads the values that it is fitted to, which flatters every \
                score; use earlier rows alone, as in lag(y, 1)".into(),
            Self::RewardsWorseFit => format!(
                "an {} expression is minimized, and this one rates a perfect prediction worse than this fit; put a \
                 minus sign before scores that should be high, as in -nse - kge",
                option("objective"),
            ),
            Self::KeepUnused => format!(
                "{} had no effect, as only one stage ran; list another in {}", option("keep"), option("stages"),
            ),
            Self::NoBetterThanSurrogates { as_good, count } => format!(
                "{as_good} of {count} random series with the same spectrum were fitted as well as the data, so the \
                 in-sample CC is no evidence for the model; judge it with {}",
                option("holdout"),
            ),
            Self::SurrogatesNotRun(reason) => format!("the test against surrogates was not run: {reason}"),
            Self::SelectionCancelled => "the selection was cancelled; this is the best formula that had finished, \
                refitted from its last fold with no new search".into(),
            Self::FormulasFailed { count: failed, example, reason } => format!(
                "{} failed and took no part, such as `{example}`: {reason}", count(*failed, "formula"),
            ),
            Self::GridEdge(name) => format!(
                "the best {name} is the largest that was tried; widen {}", dialect.option("grid", name),
            ),
            Self::ComparisonCancelled => "the comparison was cancelled; these are the runs that had ended".into(),
            Self::GroupsCancelled { left } => format!("the run was cancelled with {} still to fit", count(*left, "group")),
            Self::GroupsFailed { count, of } => format!("{count} of {of} groups could not be fitted"),
            Self::TargetMissed => format!(
                "no run reached the target; give an easier {}, or more {}", option("target"), option("starts"),
            ),
        }
    }
}

#[rustfmt::skip]
fn advice(warning: &search::Warning, dialect: Dialect) -> Option<String> {
    use search::Warning::*;
    let option = |name| dialect.option(name, "");
    let param = option("param");
    Some(match warning {
        NoSkill { .. } => "do not use it to predict, and try fewer terms or another model".into(),
        CutShort(Stop::Cancelled) => return None,
        CutShort(Stop::Time) => format!("allow more with {} or {}", option("time"), option("scout_time")),
        CutShort(_) => format!("allow more with {}", option("evaluations")),
        Disagreement(_) => format!(
            "search for longer with {}, try another {}, or add bounds with {param}", option("time"), option("seed"),
        ),
        Unconverged(_) => format!("if a parameter is drifting without limit, bound it with {param}"),
                Unchecked => format!("run the default search, with more {} if it is limited", option("time")),
        AtEdge(_) => format!("drop its term, or bound its shape with {param}"),
        Faint { .. } => format!("drop it, or say where it should be with {param}"),
        Outweighed { .. } => format!("add a term, or point this one there with {}", option("start")),
                Rugged(_) => format!("judge it with {}, or give {} near what you expect", option("holdout"), option("start")),
        Overdispersed(_) => format!("check the model, or give 1/sigma² as {} to rescale them", option("weights")),
        WorseThanMean => "check the units and bounds, and that the formula has a constant".into(),
        TooFewRows => "use fewer parameters or more rows".into(),
        Undetermined(_) => format!("fix one with {}, or drop its term", dialect.option("param", "NAME=VALUE")),
        Cancelling(_) => format!("drop one of them, or keep them apart with {param}"),
        Narrow(_) => format!("drop it, or bound its width with {param}"),
        OnBound { name, .. } => format!("widen {}, or fix it at that value", dialect.option("param", name)),
        Unscaled => "end on an error such as rmse to restore them".into(),
        _ => return None,
    })
}
