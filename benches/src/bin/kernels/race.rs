//! Times rivals in turns, so that a slow spell of the machine favours none of them.

use anyhow::{Result, ensure};
use serde::Deserialize;
use stagefit_benches::Stopwatch;

const TURNS: usize = 3;
const SECONDS_A_TURN: f64 = 0.008;

/// One rival's result. The peers reply with a list of these.
#[derive(Deserialize)]
pub struct Timing {
    pub name: String,
    pub seconds: f64,
    pub value: f64,
}

impl Timing {
    pub fn check(&self, expected: f64, tolerance: f64) -> Result<()> {
        let Self { name, value, .. } = self;
        let right = (value - expected).abs() <= tolerance * expected.abs();
        ensure!(right, "{name} gives {value}, not {expected}");
        Ok(())
    }
}

#[derive(Default)]
pub struct Race<'a>(Vec<(Timing, Stopwatch<'a>)>);

impl<'a> Race<'a> {
    /// Enters `work`, once it has given the `expected` answer.
    pub fn enter(
        &mut self,
        name: impl ToString,
        expected: f64,
        mut work: impl FnMut() -> f64 + 'a,
    ) -> Result<()> {
        let timing = Timing { name: name.to_string(), seconds: f64::NAN, value: work() };
        timing.check(expected, if timing.name.contains("f32") { 1e-5 } else { 1e-9 })?;
        self.0.push((timing, Stopwatch::new(work)));
        Ok(())
    }

    pub fn run(mut self) -> Vec<Timing> {
        for _ in 0..TURNS {
            for (timing, stopwatch) in &mut self.0 {
                timing.seconds = stopwatch.run_for(SECONDS_A_TURN);
            }
        }
        self.0.into_iter().map(|(timing, _)| timing).collect()
    }
}
