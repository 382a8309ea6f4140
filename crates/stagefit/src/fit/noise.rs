//! What a fit says of its noise.

use search::{Along, Likelihood, Statistics};
use serde::Serialize;
use table::Dialect;

use super::fitted::Fitted;
use crate::text::{count, significant};

/// The outliers that the text names. JSON has them all.
const OUTLIERS_SHOWN: usize = 12;

/// The noise that a fit assumes, and what its errors allow for besides. Serial correlation is in
/// [`Fit::serial_correlation`](super::Fit::serial_correlation).
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Noise {
    /// The kind that was fitted.
    pub model: Likelihood,
    /// Its largest size over its smallest, if it is uneven.
    pub uneven: Option<f64>,
    /// The share of its variance that repeats have in common, if they do.
    pub shared: Option<f64>,
    /// Whether it wanders, as a random walk does.
    pub wanders: bool,
    /// How many times their stated variance counts show, if that is clearly not once.
    pub dispersion: Option<f64>,
    /// A kind that would fit better.
    pub better: Option<Likelihood>,
    /// The table's rows, from 1, that a robust fit takes for outliers.
    pub outliers: Vec<usize>,
    /// The same in sentences.
    #[serde(skip)]
    pub(super) lines: Vec<String>,
}

impl Noise {
    pub(super) fn new(fitted: &Fitted, dialect: Dialect) -> Self {
        let (fit, rows) = (fitted.fit, &fitted.problem.data.rows);
        let statistics = fit.statistics.as_ref().filter(|own| own.covariance.is_some());
        let mut outliers = fit.outliers.clone();
        outliers.sort_by_key(|&row| rows.source(row));
        let mut lines = Vec::from_iter(statistics.and_then(|own| finding(fitted, own, dialect)));
        if fit.likelihood == Likelihood::Robust {
            let shown =
                outliers.iter().take(OUTLIERS_SHOWN).map(|&row| rows.place(row).to_string());
            let shown = Vec::from_iter(shown).join(", ");
            lines.push(match outliers.len() {
                0 => "No row is an outlier.".into(),
                all @ 1..=OUTLIERS_SHOWN => format!("{}: {shown}.", count(all, "outlier")),
                all => format!("{all} outliers: {shown} and {} more.", all - OUTLIERS_SHOWN),
            });
        }
        Self {
            model: fit.likelihood,
            uneven: statistics.and_then(|own| Some(own.uneven?.ratio)),
            shared: statistics.and_then(|own| own.shared),
            wanders: statistics.and_then(|own| own.serial).is_some_and(|serial| serial.wanders),
            dispersion: statistics.and_then(|own| own.dispersion),
            better: statistics.and_then(|own| own.better_noise),
            outliers: outliers.iter().map(|&row| rows.source(row) + 1).collect(),
            lines,
        }
    }
}

/// What the residuals showed, and the kind of noise that would fit better, if there is either.
fn finding(fitted: &Fitted, statistics: &Statistics, dialect: Dialect) -> Option<String> {
    let uneven = statistics.uneven.map(|uneven| {
        let along = match uneven.along {
            Along::Prediction => "with the prediction".into(),
            Along::Input(place) => {
                format!("along `{}`", fitted.problem.input_name(place).unwrap_or_default())
            }
            Along::Group => "between the groups".into(),
            Along::Weight => "beyond what the weights say".into(),
        };
        format!("noise whose size varies {} times {along}", significant(uneven.ratio, 2))
    });
    let shared = (statistics.shared).map(|share| {
        format!("an error that repeats share ({:.0}% of the variance)", 100.0 * share)
    });
    let serial = statistics.serial.map(|serial| {
        let kind = if serial.wanders { "noise that wanders" } else { "serial correlation" };
        format!("{kind} ({:.2} between neighbouring residuals)", serial.lag_one)
    });
    let dispersion = (statistics.dispersion).map(|ratio| {
        format!("{} times the variance of {} noise", significant(ratio, 2), fitted.fit.likelihood)
    });
    let found = Vec::from_iter([uneven, shared, serial, dispersion].into_iter().flatten());
    let better = statistics.better_noise.map(|better| dialect.option("noise", better.name()));
    match (found.join(", and for "), better) {
        (found, None) if found.is_empty() => None,
        (found, None) => Some(format!("The errors allow for {found}.")),
        (found, Some(better)) if found.is_empty() => {
            Some(format!("{better} would suit these data better."))
        }
        (found, Some(better)) => {
            Some(format!("The errors allow for {found}; {better} would fit better."))
        }
    }
}
