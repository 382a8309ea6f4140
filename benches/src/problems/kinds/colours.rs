//! Noise of several colours, each a linear filter of white noise so that true errors are exact.

use super::Dice;

/// How noise depends on its past.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Colour {
    /// Not at all.
    White,
    /// By this correlation from row to row.
    Rows(f64),
    /// By this correlation over the mean gap, fading with distance.
    Time(f64),
    /// A random walk in time.
    Walk,
    /// With a spectrum of 1/f.
    Flicker,
    /// A correlation of 0.95 from row to row, under white noise of the same size.
    Buried,
    /// A running mean of five rows.
    Smoothed,
}

impl Colour {
    /// The colours that tuning saw.
    pub const TUNED: [Self; 7] = [
        Self::White,
        Self::Rows(0.5),
        Self::Time(0.8),
        Self::Rows(0.9),
        Self::Time(0.95),
        Self::Walk,
        Self::Flicker,
    ];

    /// Its name in a table.
    pub fn name(self) -> String {
        match self {
            Self::White => "white".into(),
            Self::Rows(memory) => format!("AR(1) {memory} by row"),
            Self::Time(memory) => format!("AR(1) {memory} in time"),
            Self::Walk => "random walk".into(),
            Self::Flicker => "1/f".into(),
            Self::Buried => "AR(1) 0.95 and white".into(),
            Self::Smoothed => "running mean of 5".into(),
        }
    }

    /// Noise at the ascending positions `x`.
    pub fn draw(self, x: &[f64], dice: &mut Dice) -> Vec<f64> {
        let shocks = Vec::from_iter(x.iter().map(|_| dice.normal(1.0)));
        let mut noise = match self.kernel(x.len()) {
            Some(kernel) => convolve(&kernel, &shocks),
            None => {
                let steps = self.steps(x).zip(shocks);
                Vec::from_iter(steps.scan(0.0, |last, ((memory, size), shock)| {
                    *last = memory * *last + size * shock;
                    Some(*last)
                }))
            }
        };
        if self == Self::Buried {
            noise.iter_mut().for_each(|value| *value += dice.normal(1.0));
        }
        noise
    }

    /// The standard deviation of the noise's dot product with `weights`.
    pub fn deviation(self, x: &[f64], weights: &[f64]) -> f64 {
        let backwards = Vec::from_iter(weights.iter().rev().copied());
        let mut pulls = match self.kernel(x.len()) {
            Some(kernel) => convolve(&kernel, &backwards),
            None => {
                let steps = self.steps(x).rev().zip(&backwards);
                Vec::from_iter(steps.scan(0.0, |later, ((memory, size), weight)| {
                    let total = *later + weight;
                    *later = memory * total;
                    Some(size * total)
                }))
            }
        };
        pulls.extend(weights.iter().filter(|_| self == Self::Buried));
        pulls.iter().map(|pull| pull * pull).sum::<f64>().sqrt()
    }

    /// What each row keeps of the one before, and the size of its own shock.
    fn steps(self, x: &[f64]) -> impl DoubleEndedIterator<Item = (f64, f64)> {
        let mean_gap = (x[x.len() - 1] - x[0]) / (x.len() - 1) as f64;
        (0..x.len()).map(move |row| {
            let Some(before) = row.checked_sub(1) else { return (0.0, 1.0) };
            let gap = (x[row] - x[before]) / mean_gap;
            let memory = match self {
                Self::Walk => return (1.0, gap.sqrt()),
                Self::Rows(memory) => memory,
                Self::Time(memory) => memory.powf(gap),
                Self::Buried => 0.95,
                _ => 0.0,
            };
            (memory, (1.0 - memory * memory).sqrt())
        })
    }

    fn kernel(self, rows: usize) -> Option<Vec<f64>> {
        match self {
            // Half an integration.
            Self::Flicker => Some(Vec::from_iter((0..rows).scan(1.0, |weight, lag| {
                let next = *weight * (lag as f64 + 0.5) / (lag as f64 + 1.0);
                Some(std::mem::replace(weight, next))
            }))),
            Self::Smoothed => Some(vec![0.2f64.sqrt(); 5]),
            _ => None,
        }
    }
}

fn convolve(kernel: &[f64], series: &[f64]) -> Vec<f64> {
    let at = |row: usize| kernel.iter().zip(series[..=row].iter().rev()).map(|(a, b)| a * b).sum();
    (0..series.len()).map(at).collect()
}
