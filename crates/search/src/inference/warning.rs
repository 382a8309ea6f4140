use std::fmt;

use serde::Serialize;

use crate::driver::Agreement;
use crate::evidence::Pattern;
use crate::stop::Stop;

/// With a value for each group, thousands of parameters can be undetermined.
const NAMES_SHOWN: usize = 20;

/// A reason to doubt a fit.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Warning {
    /// This parameter ended at the edge of what an `f64` holds, where the best fit would pass it.
    AtEdge(String),
    /// On the held-out rows the model does no better than the mean of the fitted rows.
    NoSkill {
        /// The model's RMSE there.
        rmse: f64,
        /// The mean's.
        baseline: f64,
    },
    /// Even on the fitted rows, the model's squared error is more than that of their mean.
    WorseThanMean,
    /// The model's prediction is not finite on this held-out row, so those rows have no scores.
    UndefinedOnHoldout(usize),
    /// A limit or the caller ended the search before it had finished.
    CutShort(Stop),
    /// The search used up its own allowance before enough independent searches agreed.
    Disagreement(Agreement),
    /// The last descent ended short of a minimum, for this reason.
    Unconverged(Stop),
    /// The residuals hold a pattern, and no global search has settled that no better fit takes it up.
    Unchecked,
    /// A term explains no more than a search would find in noise.
    Faint {
        /// The term's size.
        name: String,
        /// The chance that noise alone gives one as strong.
        chance: f64,
    },
    /// The residuals hold something of a term's own kind, and stronger than the term.
    Outweighed {
        /// The term's coefficient.
        name: String,
        /// What the residuals hold.
        pattern: Pattern,
    },
    /// The term of this coefficient is a wave modulated by others, and leaves much of a pattern.
    /// Such a term has so many minima that searches can agree on a wrong one.
    Rugged(String),
    /// The residuals are this many times the size that the known errors allow.
    Overdispersed(f64),
    /// There are no more rows than parameters.
    TooFewRows,
    /// The data cannot determine these parameters.
    Undetermined(Vec<String>),
    /// The terms of these coefficients are much larger than the data, and cancel each other.
    Cancelling(Vec<String>),
    /// The term of this coefficient is confined to a row or two, so it may be fitting noise.
    Narrow(String),
    /// A parameter ended on a bound.
    OnBound {
        /// The parameter's name.
        name: String,
        /// The bound.
        bound: f64,
    },
    /// The last stage's goal ignores scale, so predictions need not be in the data's units.
    Unscaled,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSkill { rmse, baseline } => write!(
                f,
                "the fit has no skill on the held-out rows: its RMSE there is {:.2} times that of predicting the training mean",
                rmse / baseline
            ),
            Self::UndefinedOnHoldout(row) => write!(
                f,
                "the held-out rows have no scores, because model[{row}] is not a finite number"
            ),
            Self::CutShort(Stop::Cancelled) => {
                write!(f, "the search was cancelled; this is its best fit so far")
            }
            Self::CutShort(stop) => {
                write!(f, "the search ran out of budget ({stop}), so a better fit may exist")
            }
            Self::Disagreement(agreement) => write!(
                f,
                "the search ran out of budget when only {agreement}, so a better fit may exist"
            ),
            Self::Unconverged(stop) => write!(
                f,
                "the last descent did not converge ({stop}), so a better fit may lie near this one"
            ),
            Self::AtEdge(name) => write!(
                f,
                "{name} is at the edge of what a 64-bit number holds, and the best fit may lie beyond it"
            ),
            Self::Unchecked => write!(
                f,
                "the residuals hold a pattern, and no global search has ruled out a better fit"
            ),
            Self::Faint { name, chance } => write!(
                f,
                "the term of {name} explains no more than a search finds in noise: noise alone would do as well with a chance of {:.0}%",
                100.0 * chance
            ),
            Self::Outweighed { name, pattern } => {
                let kind = match pattern {
                    Pattern::Wave { .. } => "wave",
                    Pattern::Bump { .. } => "bump",
                    Pattern::Burst { .. } => "burst",
                };
                write!(
                    f,
                    "the residuals hold a {kind} that is stronger than the term of {name}, so a better fit may exist"
                )
            }
            Self::Rugged(name) => write!(
                f,
                "the modulated term of {name} leaves a strong pattern, and has so many minima that a better fit may exist"
            ),
            Self::Overdispersed(ratio) => write!(
                f,
                "the residuals are {ratio:.1} times the size that sigma allows, so the standard errors are too small"
            ),
            Self::WorseThanMean => {
                write!(f, "the fit is worse than predicting the mean, even on the fitted rows")
            }
            Self::TooFewRows => {
                write!(f, "there are no more rows than parameters, so a close fit means nothing")
            }
            Self::Undetermined(names) => {
                let (shown, hidden) = names.split_at(names.len().min(NAMES_SHOWN));
                write!(f, "the data cannot determine {}", shown.join(", "))?;
                if hidden.is_empty() { Ok(()) } else { write!(f, " and {} more", hidden.len()) }
            }
            Self::Cancelling(names) => write!(
                f,
                "the terms of {} are far larger than the data, and cancel",
                names.join(", ")
            ),
            Self::Narrow(name) => {
                write!(f, "the term of {name} spans only a row or two, so it may be fitting noise")
            }
            Self::OnBound { name, bound } => {
                write!(f, "{name} ended on its bound, {bound}, so its standard error is unreliable")
            }
            Self::Unscaled => write!(
                f,
                "the last objective ignores scale, so predictions need not be in the data's units"
            ),
        }
    }
}
