use std::time::Duration;

use crate::problem::Goal;

/// Limits on a whole search.
#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub evaluations: Option<u64>,
    pub time: Option<Duration>,
    pub target: Option<(Goal, f64)>,
}
