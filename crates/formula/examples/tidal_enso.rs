//! Fits the tidal model of ENSO to NINO3.4, and tests it on years that the fit never saw.
//!
//! Takes a CSV file of decimal years and monthly anomalies, or uses the repository's own.

use formula::Formula;
use formula::search::{Metric, Parameter};

/// Lunar tides, sampled by a yearly pulse, feed a leaky store whose level acts through a sine.
const MODEL: &str = "
    t = x - 1950
    tide = waves(t*365.2422, 27.212221, 27.321662, 27.554550, 13.660791, 13.633396, 9.132933)
    y ~ c + a*sin(leaky(tide*pulse(t, t0, 20), decay) + p)";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args()
        .nth(1)
        .unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/nino34.csv").into());
    let rows = csv::Reader::from_path(path)?.into_deserialize::<(f64, f64)>();
    let (years, anomalies): (Vec<f64>, Vec<f64>) = rows.collect::<Result<_, _>>()?;

    let formula = Formula::parse(MODEL)?;
    let amplitudes = (1..=6).map(|wave| Parameter::new(format!("amp{wave}"), 0.0..=3.0));
    let bounds = amplitudes.chain([Parameter::new("decay", 0.5..=0.999)]);
    let binding = formula
        .bind()
        .column("x", &years)
        .column("y", &anomalies)
        .holdout(years.len() * 4 / 5..years.len());
    let model = bounds.fold(binding, |binding, bound| binding.parameter(bound)).build()?;

    let search = model.search().evaluations(40_000);
    let fit = search.run()?;
    println!("in-sample CC {:.2}", fit.train.get(Metric::Cc)?);
    if let Some(holdout) = &fit.holdout {
        println!("held-out CC {:.2}", holdout.scores.get(Metric::Cc)?);
    }
    let surrogates = search.surrogates(&fit, 9)?;
    println!(
        "rank {} of 10 beside random series of the same spectrum: {:.2?}",
        surrogates.rank(),
        surrogates.scores
    );
    fit.warnings.iter().for_each(|warning| println!("warning: {warning}"));
    Ok(())
}
