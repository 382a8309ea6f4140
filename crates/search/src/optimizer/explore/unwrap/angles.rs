//! A sine's angle on each row, and what the data say of it.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use nalgebra::{DMatrix, DVector};

/// The depth in radians that each wave is expected to have.
pub(super) const DEPTH: f64 = 4.0;
/// Neighbouring rows are averaged, which cuts their noise, if their angles are expected to differ by
/// less than this. Few waves are as deep as expected, so the angles differ less.
const SAME_ANGLE: f64 = 1.0;
/// The share of the steps between rows that show the noise.
const STILL_SHARE: f64 = 0.75;
/// A mean whose noise is above this share of the amplitude says too little of its angle.
const NOISIEST: f64 = 0.25;
/// The variance that averaging adds to an angle.
const BLUR: f64 = 0.01;
/// Near a crest a sine is taken to be at most the first of these, and its angle's variance at most the
/// second times the share of noise.
const AT_CREST: (f64, f64) = (0.985, 0.7);

/// The angle on each row, as a known part plus a sum of columns with unknown factors.
pub(super) struct Angles {
    known: Vec<f64>,
    /// Centred, of unit amplitude, and followed by a constant for the phase.
    columns: DMatrix<f64>,
    /// What each column was divided by.
    scales: Vec<f64>,
}

/// The mean of a run of rows, as an angle.
pub(super) struct Sighting {
    run: Range<usize>,
    /// The two in each turn that have its sine. Once resolved, the first is the one.
    pub angles: [f64; 2],
    pub variance: f64,
}

impl Angles {
    /// `None` if some column is constant.
    pub fn new(known: Vec<f64>, mut columns: DMatrix<f64>) -> Option<Self> {
        let mut scales = Vec::new();
        for mut column in columns.column_iter_mut() {
            scales.push(Some((2.0 * column.variance()).sqrt()).filter(|scale| scale.is_normal())?);
            column.add_scalar_mut(-column.mean());
            column /= *scales.last()?;
        }
        Some(Self { known, columns: columns.insert_column(scales.len(), 1.0), scales })
    }

    /// The columns and the known part, over a sighting's rows.
    pub fn at(&self, Sighting { run, .. }: &Sighting) -> (DVector<f64>, f64) {
        (
            self.columns.rows(run.start, run.len()).row_mean_tr(),
            self.known[run.start.midpoint(run.end)],
        )
    }

    /// About how far the angles of two rows are expected to differ.
    fn apart(&self, a: usize, b: usize) -> f64 {
        let unknown = DEPTH * self.columns.row(a).metric_distance(&self.columns.row(b));
        unknown.hypot(nearest(self.known[a] - self.known[b]))
    }

    /// The variance of the data, from their steps between the neighbours whose angles differ least.
    pub fn noise(&self, data: &[f64]) -> f64 {
        let step = |row: usize| (self.apart(row - 1, row), (data[row] - data[row - 1]).powi(2));
        let mut steps = Vec::from_iter((1..data.len()).map(step));
        let count = (STILL_SHARE * steps.len() as f64) as usize;
        let stillest = steps.select_nth_unstable_by(count, |a, b| a.0.total_cmp(&b.0)).0;
        0.5 * stillest.iter().map(|step| step.1).sum::<f64>() / count as f64
    }

    pub fn sightings(&self, data: &[f64], noise: f64) -> Vec<Sighting> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for row in 0..data.len() {
            match runs.last_mut().filter(|run| self.apart(run.start, row) < SAME_ANGLE) {
                Some(run) => run.end += 1,
                None => runs.push(row..row + 1),
            }
        }
        let all = DVector::from_column_slice(data);
        let (mean, amplitude) = (all.mean(), (2.0 * (all.variance() - noise)).sqrt());
        let sighting = |run: Range<usize>| {
            let blur = (noise / run.len() as f64).sqrt() / amplitude;
            let sine = (all.rows(run.start, run.len()).mean() - mean) / amplitude;
            let sine = sine.clamp(-AT_CREST.0, AT_CREST.0);
            (blur <= NOISIEST).then(|| Sighting {
                run,
                angles: [sine.asin(), PI - sine.asin()],
                variance: (blur * blur / (1.0 - sine * sine)).min(AT_CREST.1 * blur) + BLUR,
            })
        };
        runs.into_iter().filter_map(sighting).collect()
    }

    /// Gives each sighting the angle that is nearest to what these `factors` predict.
    pub fn resolve(&self, sightings: &mut [Sighting], factors: &DVector<f64>) {
        for sighting in sightings {
            let (row, known) = self.at(sighting);
            let expected = known + row.dot(factors);
            let [a, b] = sighting.angles.map(|angle| nearest(angle - expected));
            sighting.angles[0] = expected + if a.abs() < b.abs() { a } else { b };
        }
    }

    /// The factors of the columns, as they were given, that fit resolved sightings best.
    pub fn fit(&self, sightings: &[Sighting]) -> Option<Vec<f64>> {
        let unknowns = self.columns.ncols();
        let (mut normal, mut pull) = (DMatrix::zeros(unknowns, unknowns), DVector::zeros(unknowns));
        for sighting in sightings {
            let (row, known) = self.at(sighting);
            normal += &row * row.transpose() / sighting.variance;
            pull += row * (sighting.angles[0] - known) / sighting.variance;
        }
        let factors = normal.cholesky()?.solve(&pull);
        Some(factors.iter().zip(&self.scales).map(|(factor, scale)| factor / scale).collect())
    }
}

/// The same angle, within half a turn of zero.
pub(super) fn nearest(angle: f64) -> f64 {
    angle - TAU * (angle / TAU).round()
}
