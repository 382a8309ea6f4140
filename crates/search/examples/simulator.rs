//! Calibrates a simulator that the search cannot see into: a catchment of two stores.

use search::{Metric, Parameter, Search};

const WARM_UP: usize = 120;

/// The simulator's working state. Each thread gets its own.
#[derive(Default)]
struct Catchment {
    soil: f64,
    quick: f64,
    slow: f64,
}

impl Catchment {
    fn run(&mut self, values: &[f64], rain: &[f64], flow: &mut [f64]) {
        let &[capacity, split, quick_rate, slow_rate] = values else {
            unreachable!("there are four parameters")
        };
        *self = Self::default();
        for (flow, rain) in flow.iter_mut().zip(rain) {
            let runoff = rain * (self.soil / capacity).min(1.0).powi(2);
            self.soil = (self.soil + rain - runoff) * (1.0 - 2.0 / capacity);
            self.quick = (1.0 - quick_rate) * self.quick + split * runoff;
            self.slow = (1.0 - slow_rate) * self.slow + (1.0 - split) * runoff;
            *flow = quick_rate * self.quick + slow_rate * self.slow;
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Made-up weather, and a gauge that reads the true catchment with an error of up to 10%.
    let scatter = |day: u32| f64::from(day * day).sin();
    let rain: Vec<f64> = (0..1500).map(|day| 20.0 * scatter(day).max(0.0).powi(6)).collect();
    let mut gauged = vec![0.0; rain.len()];
    Catchment::default().run(&[180.0, 0.6, 0.45, 0.02], &rain, &mut gauged);
    gauged.iter_mut().zip(5000..).for_each(|(flow, day)| *flow *= 1.0 + 0.1 * scatter(day));
    // Rows with no observation are simulated but not scored.
    gauged[..WARM_UP].fill(f64::NAN);

    let parameters = [
        Parameter::new("capacity", 10.0..=2000.0).log(),
        Parameter::new("split", 0.05..=0.95),
        Parameter::new("quick_rate", 0.1..=0.99),
        Parameter::new("slow_rate", 0.001..=0.1).log(),
    ];
    let model =
        search::from_simulator(parameters, Catchment::default, |catchment, values, flow| {
            catchment.run(values, &rain, flow)
        });
    let fit = Search::new(&model, &gauged).holdout(1200..1500).evaluations(2000).run()?;

    for estimate in &fit.parameters {
        println!(
            "{:>10} = {:8.4} ± {:.4}",
            estimate.name,
            estimate.value,
            estimate.stderr.unwrap_or(f64::NAN)
        );
    }
    println!("{} runs; in-sample NSE {:.4}", fit.account.evaluations, fit.train.get(Metric::Nse)?);
    if let Some(holdout) = &fit.holdout {
        println!("held-out NSE {:.4}", holdout.scores.get(Metric::Nse)?);
    }
    fit.warnings.iter().for_each(|warning| println!("warning: {warning}"));
    Ok(())
}
