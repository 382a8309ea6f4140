//! Turns a series into cosine waves of its groups' means, and what lies within the groups.

use metrics_core::Backend;
use nalgebra::DMatrix;
use rustdct::DctPlanner;

use super::bands::Bands;
use super::layout::Layout;
use crate::inference::cosines::Cosines;

/// The transform from rows to waves.
pub(super) struct Waves<'l> {
    pub layout: &'l Layout,
    /// The size of each group's part, which is larger where more rows share its error.
    pub sizes: Vec<f64>,
    plans: Vec<Cosines>,
}

impl<'l> Waves<'l> {
    pub fn new(
        layout: &'l Layout,
        residual: &[f64],
        rank: usize,
        planner: &mut DctPlanner<f64>,
    ) -> Self {
        let plans =
            layout.records.iter().map(|record| Cosines::new(planner, record.len())).collect();
        let (rows, groups) = (residual.len() as f64, layout.groups() as f64);
        let mut sizes = Vec::new();
        if layout.members().any(|members| members.len() as f64 != rows / groups) {
            let parts = layout.part(residual);
            let squares = |parts: &[f64]| parts.iter().map(|part| part * part).sum::<f64>();
            let (means, rests) = parts.split_at(layout.groups());
            let total = squares(means) / (groups - rank as f64).max(1.0);
            let own = (squares(rests) / (rows - groups) / total).min(1.0);
            let size = |count: usize| (own + (1.0 - own) * count as f64 * groups / rows).sqrt();
            sizes.extend(layout.members().map(|members| size(members.len())));
        }
        Self { layout, sizes, plans }
    }

    /// Multiplies each group's part by a `factor` of its size, and transforms each record.
    pub fn forward(
        &self,
        series: &[f64],
        factor: fn(f64) -> f64,
        scratch: &mut Vec<f64>,
    ) -> Vec<f64> {
        let mut parts = self.layout.part(series);
        parts.iter_mut().zip(&self.sizes).for_each(|(part, &size)| *part *= factor(size));
        for (record, plan) in self.layout.records.iter().zip(&self.plans) {
            plan.forward(&mut parts[record.clone()], scratch);
        }
        parts
    }

    pub fn backward(&self, mut parts: Vec<f64>) -> Vec<f64> {
        for (record, plan) in self.layout.records.iter().zip(&self.plans) {
            plan.backward(&mut parts[record.clone()]);
        }
        parts.iter_mut().zip(&self.sizes).for_each(|(part, size)| *part *= size);
        self.layout.join(&parts)
    }

    pub fn grams(
        &self,
        backend: Backend,
        bands: &Bands,
        columns: &[&[f64]],
        factor: fn(f64) -> f64,
    ) -> Vec<DMatrix<f64>> {
        let scratch = &mut Vec::new();
        let waves =
            Vec::from_iter(columns.iter().map(|column| self.forward(column, factor, scratch)));
        bands.grams(backend, &Vec::from_iter(waves.iter().map(Vec::as_slice)))
    }

    pub fn lag_one(&self, backend: Backend, residual: &[f64]) -> f64 {
        let means = &self.layout.sums(residual);
        let records = self.layout.records.iter().map(|record| &means[record.clone()]);
        let overlap = records.map(|own| backend.dot(&own[1..], &own[..own.len() - 1]));
        overlap.sum::<f64>() / backend.dot(means, means)
    }
}
