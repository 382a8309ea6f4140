use super::MAX_TRIALS;
use super::folds::MAX_FOLD_ROWS;
use super::grid::MAX_SETTINGS;

/// Why folds or a grid could not be made, or a selection has no winner.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message is its variant's documentation")]
pub enum SelectError {
    #[error("there are no settings to choose among")]
    NoSettings,
    #[error("the grid has more than {MAX_SETTINGS} settings")]
    GridTooLarge,
    #[error("cannot spread values from {start} to {end}: {reason}")]
    BadRange { start: f64, end: f64, reason: &'static str },
    #[error("{settings} settings on {folds} folds are more than {MAX_TRIALS} trials")]
    TooManyTrials { settings: usize, folds: usize },
    #[error("too few folds: {folds} given, and the least is {least}")]
    TooFewFolds { folds: usize, least: usize },
    #[error("{folds} folds of {rows} rows would list more than {MAX_FOLD_ROWS} rows in all")]
    FoldsTooLarge { folds: usize, rows: usize },
    #[error("{rows} rows are too few for {folds} folds")]
    TooFewRows { rows: usize, folds: usize },
    #[error("{groups} groups are too few for {folds} folds")]
    TooFewGroups { groups: usize, folds: usize },
    #[error("a gap of {gap} rows leaves a fold with nothing to train on")]
    GapTooWide { gap: usize },
    #[error("fold {fold} has no test rows")]
    EmptyFold { fold: usize },
    #[error(
        "the folds test from {least} to {most} rows, so pooling rows and averaging folds can \
         disagree; choose with `Select::combine`"
    )]
    UnequalFolds { least: usize, most: usize },
    #[error("the lower bound on a loss cannot be {floor}")]
    BadFloor { floor: f64 },
    #[error(
        "loss below the declared lower bound: setting {setting} has {loss} on fold {fold}, and \
         the bound is {floor}"
    )]
    BelowFloor { setting: usize, fold: usize, loss: f64, floor: f64 },
    #[error("no candidate completed all folds; the first failed on fold {fold}: {reason}")]
    AllFailed { fold: usize, reason: String },
    #[error("cancelled before any setting had completed all folds")]
    Cancelled,
}
