//! Reads a modulation from the lines that it splits a wave into.
//!
//! The lines lie one modulating rate apart, and there is about one on each side for each radian of
//! its depth (Carson's rule).

use super::spectrum::Peak;

/// A peak below this share of the highest may be a side lobe.
const LINE: f64 = 0.3;

pub(crate) struct Sidebands {
    /// The modulating rate.
    pub spacing: f64,
    /// About how many radians deep it is.
    pub depth: f64,
}

impl Sidebands {
    /// The peaks that it takes to see a deep modulation whole.
    pub const PEAKS: usize = 32;

    /// Each reading of these peaks, which are highest first: one for every gap between neighbours,
    /// and one for each faint line that a shallow modulation puts beside its carrier.
    pub fn all(peaks: &[Peak]) -> Vec<Self> {
        let lines = peaks.iter().filter(|peak| peak.height > LINE * peaks[0].height);
        let mut rates = Vec::from_iter(lines.map(|peak| peak.rate));
        rates.sort_by(f64::total_cmp);
        let reading = |pair: &[f64]| {
            // The error of one gap is shared among all that the lines span.
            let width = rates[rates.len() - 1] - rates[0];
            let gaps = (width / (pair[1] - pair[0])).round();
            Self { spacing: width / gaps, depth: 0.5 * gaps }
        };
        let shallow = peaks.iter().skip(1).take(2).map(|side| Self {
            spacing: (side.rate - peaks[0].rate).abs(),
            depth: 2.0 * side.height / peaks[0].height,
        });
        rates
            .windows(2)
            .map(reading)
            .chain(shallow)
            .filter(|found| found.spacing.is_normal())
            .collect()
    }
}
