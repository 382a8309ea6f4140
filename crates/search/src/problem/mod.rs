//! A model and its data, checked and prepared for searching.

mod bandwidth;
mod data;
mod goal;
mod lattice;
mod order;
mod sampling;
mod segments;
mod space;
mod variants;
mod windows;

use std::borrow::Cow;

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use metrics_core::Backend;

use crate::error::{Error, MAX_PARAMETERS};
use crate::model::{Model, Structure};
pub use data::Series;
pub(crate) use data::{Data, noise_floor};
pub use goal::Goal;
pub(crate) use lattice::Stray;
pub(crate) use order::Order;
pub(crate) use sampling::{CELLS_PER_CYCLE, Sampling};
pub use segments::Segments;
pub(crate) use space::{Range, Space};
pub(crate) use windows::Window;

/// Every random stream. Its state is small and serializable.
pub(crate) type Stream = rand_xoshiro::Xoshiro256PlusPlus;

/// Rows in a sample, or this many per parameter if that is more.
const SAMPLE_ROWS: usize = 4096;
const SAMPLE_ROWS_PER_PARAMETER: usize = 64;
/// The share of a sample that is drawn evenly. The rest favours rows far from the mean.
const EVENLY: f64 = 0.7;

/// From this many shapes, of at most this many parameters, moving a few at a time is quicker than all.
const CROWD: (usize, usize) = (10, 4);

pub(crate) struct Problem<'a> {
    pub model: ModelRef<'a>,
    /// How many rows the model writes.
    pub outputs: usize,
    /// The rows to fit, or `None` for a plain cost function.
    pub data: Option<Arc<Data>>,
    pub structure: Cow<'a, Structure>,
    /// Whether `structure` was inferred from a few evaluations, and so may be wrong.
    pub probed: bool,
    pub space: Space,
    /// How the axis of each of the structure's frequencies is sampled.
    pub samplings: Vec<Arc<Sampling>>,
    pub backend: Backend,
    /// Whether the windows of a long series are spread over threads.
    pub parallel: bool,
    /// A much shorter problem with nearly the same optima, if the series is long and the model can
    /// be evaluated on some rows alone.
    pub sample: Option<Box<Problem<'a>>>,
    orders: OnceLock<Vec<Order>>,
}

pub(crate) enum ModelRef<'a> {
    Whole(&'a dyn Model),
    Restricted(Box<dyn Model + 'a>),
}

impl<'a> Deref for ModelRef<'a> {
    type Target = dyn Model + 'a;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Whole(model) => *model,
            Self::Restricted(model) => &**model,
        }
    }
}

impl<'a> Problem<'a> {
    pub fn new(
        model: &'a dyn Model,
        outputs: usize,
        data: Option<Arc<Data>>,
        backend: Backend,
    ) -> Result<Self, Error> {
        let parameters = model.parameters();
        if parameters.len() > MAX_PARAMETERS {
            return Err(Error::TooManyParameters(parameters.len()));
        }
        for (index, parameter) in parameters.iter().enumerate() {
            parameter.check()?;
            if parameters[..index].iter().any(|earlier| earlier.name == parameter.name) {
                return Err(Error::Parameter {
                    name: parameter.name.clone(),
                    problem: "the name is used twice".into(),
                });
            }
        }
        if let Some(found) = model.rows().filter(|&rows| rows != outputs) {
            return Err(Error::Length { what: "the model", found, expected: outputs });
        }
        if let Some(input) = model.inputs().iter().find(|input| input.len() != outputs) {
            return Err(Error::Length { what: "an input", found: input.len(), expected: outputs });
        }
        let structure = match model.structure() {
            Some(structure) => {
                structure.check(parameters, outputs).map(|()| Cow::Borrowed(structure))?
            }
            None => Cow::Owned(Structure {
                remainder: Some((0..parameters.len()).collect()),
                ..Structure::default()
            }),
        };
        let samplings = share_by_axis(&structure, |axis, _| {
            Sampling::new(match &data {
                Some(data) if data.len() == axis.len() => axis.clone(),
                Some(data) => data.among(axis).into(),
                None => Arc::default(),
            })
        });
        let space = Space::new(parameters, &structure, &samplings);
        let whole = Self {
            model: ModelRef::Whole(model),
            outputs,
            data,
            structure,
            probed: false,
            space,
            samplings,
            backend,
            parallel: false,
            sample: None,
            orders: OnceLock::new(),
        };
        Ok(Self { sample: whole.draw_sample(model).map(Box::new), ..whole })
    }

    /// The rows to fit. Stages that read them are refused on a plain cost function.
    pub fn data(&self) -> &Data {
        self.data.as_ref().expect("the plan was checked against the problem")
    }

    pub fn rows(&self) -> usize {
        self.data.as_ref().map_or(1, |data| data.len())
    }

    /// The rows beyond one for each free parameter.
    pub fn spare_rows(&self) -> f64 {
        self.rows().saturating_sub(self.space.free.len()) as f64
    }

    /// The orders in which rows are neighbours. There is at least one.
    pub fn orders(&self) -> &[Order] {
        self.orders.get_or_init(|| Order::all(&*self.model, self.data()))
    }

    /// The places, in the structure, of those `parameters` that are frequencies.
    pub fn frequencies_among(&self, parameters: &[usize]) -> impl Iterator<Item = usize> {
        let frequencies = &self.structure.frequencies;
        (0..frequencies.len()).filter(move |&at| parameters.contains(&frequencies[at].parameter))
    }

    /// The frequency that is a group's own rate, and not one that modulates it or makes it chirp.
    pub fn leading_frequency(&self, group: &[usize]) -> Option<usize> {
        self.frequencies_among(group).min_by_key(|&at| {
            (!self.structure.frequencies[at].outermost, self.samplings[at].step().is_none())
        })
    }

    /// Scales a column as least squares scales the residuals.
    pub fn weigh(&self, column: &mut [f64]) {
        self.weigh_from(0, column);
    }

    /// The same for a column that begins at the packed row `first`.
    fn weigh_from(&self, first: usize, column: &mut [f64]) {
        if let Some(factors) = &self.data().factors {
            self.backend.vectorize(
                #[inline(always)]
                || {
                    column
                        .iter_mut()
                        .zip(&factors[first..])
                        .for_each(|(value, factor)| *value *= factor)
                },
            );
        }
    }

    /// The nonlinear parameters, grouped by the terms that they belong to.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        self.structure.by_terms(&self.space.nonlinear)
    }

    /// The least and greatest rate worth trying for a frequency, whatever its sign.
    pub fn band(&self, at: usize, values: &[f64]) -> (f64, f64) {
        self.band_to(at, values, self.samplings[at].top)
    }

    /// The same, where a frequency with no bound of its own goes up to `top`.
    pub fn band_to(&self, at: usize, values: &[f64], top: f64) -> (f64, f64) {
        let frequency = &self.structure.frequencies[at];
        let range = &self.space.ranges[frequency.parameter];
        let rate = |value: f64| frequency.rate_at(value, values).abs();
        let zero = if range.contains(0.0) { 0.0 } else { range.lo };
        let rates = [rate(range.lo), rate(range.hi), rate(zero)];
        let lo = rates.into_iter().filter(|rate| rate.is_finite()).reduce(f64::min).unwrap_or(0.0);
        let hi = rates.into_iter().fold(0.0, f64::max);
        let is_idle = self.samplings[at].is_narrowed && 2.0 * lo < top && top < hi;
        (lo, if hi.is_finite() && hi > lo && !is_idle { hi } else { top.max(2.0 * lo) })
    }

    /// Sets a frequency to this rate, or to its opposite if only that is allowed. Returns whether
    /// either was.
    pub fn tune(&self, at: usize, rate: f64, values: &mut [f64]) -> bool {
        let frequency = &self.structure.frequencies[at];
        let range = &self.space.ranges[frequency.parameter];
        let value = [rate, -rate]
            .into_iter()
            .map(|rate| frequency.value_for(rate, values))
            .find(|&value| range.contains(value));
        value.map(|value| values[frequency.parameter] = range.confine(value)).is_some()
    }

    /// Whether all that is not linear is the frequencies of plain sinusoids, whose basins scans show.
    pub fn is_scannable(&self) -> bool {
        let shapes = &self.space.nonlinear;
        !shapes.is_empty() && shapes.iter().all(|&index| self.structure.is_plain(index))
    }

    /// Whether there are many terms that each have a small shape of their own, as a spectrum's peaks do.
    pub fn is_crowded(&self) -> bool {
        let Structure { terms, remainder, frequencies, .. } = &*self.structure;
        let is_free = |index: &&usize| self.space.nonlinear.binary_search(index).is_ok();
        let shapes = || terms.iter().map(|term| term.shape.iter().filter(is_free).count());
        shapes().filter(|&count| count > 0).count() >= CROWD.0
            && shapes().all(|count| count <= CROWD.1)
            && shapes().sum::<usize>() == self.space.nonlinear.len()
            && remainder.iter().flatten().find(is_free).is_none()
            && terms.iter().all(|term| term.phase().is_none())
            && frequencies.is_empty()
            && self.model.has_derivatives()
            && self.model.step_positions().is_empty()
    }

    /// For each term, that it takes part in a fit.
    pub fn all_terms(&self) -> Vec<bool> {
        vec![true; self.structure.terms.len()]
    }

    /// The sample if there is one, or else the whole problem.
    pub fn shortest(&self) -> &Self {
        self.sample.as_deref().unwrap_or(self)
    }

    fn draw_sample(&self, source: &'a dyn Model) -> Option<Self> {
        let data = self.data.as_ref()?;
        let size = SAMPLE_ROWS.max(SAMPLE_ROWS_PER_PARAMETER * self.space.free.len());
        if data.len() < 4 * size || source.structure().is_none() {
            return None;
        }
        let (packed, weights) = importance_sample(data, size);
        let mut sample = self.restricted(source, &packed, weights, EVENLY.recip())?;
        if let Some(cycles) = self
            .samplings
            .iter()
            .min_by_key(|axis| axis.lattice.is_none())
            .and_then(|axis| bandwidth::cycles(data, axis))
        {
            sample.samplings = share_by_axis(&self.structure, |_, frequency| {
                self.samplings[frequency].subset(&packed).up_to(cycles)
            });
        }
        Some(sample)
    }

    /// The problem on some `packed` rows with these `weights`, if the model can be had on those alone.
    /// `source` is the whole model. See [`Data::inflation`].
    pub fn restricted(
        &self,
        source: &'a dyn Model,
        packed: &[usize],
        weights: Vec<f64>,
        inflation: f64,
    ) -> Option<Self> {
        let data = self.data();
        let rows: Vec<usize> = packed.iter().map(|&at| data.rows.at(at)).collect();
        let observed = packed.iter().map(|&at| data.observed[at]).collect();
        Some(Problem {
            model: ModelRef::Restricted(source.restrict(&rows)?),
            outputs: rows.len(),
            data: Some(Arc::new(Data {
                inflation,
                ..Data::new((0..rows.len()).collect(), observed, Some(weights))
            })),
            structure: self.structure.clone(),
            probed: false,
            space: self.space.clone(),
            samplings: share_by_axis(&self.structure, |_, frequency| {
                self.samplings[frequency].subset(packed)
            }),
            backend: self.backend,
            parallel: self.parallel,
            sample: None,
            orders: OnceLock::new(),
        })
    }
}

/// One sampling per frequency, made once for each distinct axis.
fn share_by_axis(
    structure: &Structure,
    make: impl Fn(&Arc<[f64]>, usize) -> Sampling,
) -> Vec<Arc<Sampling>> {
    let mut samplings: Vec<Arc<Sampling>> = Vec::new();
    for (index, frequency) in structure.frequencies.iter().enumerate() {
        let twin = structure.frequencies[..index]
            .iter()
            .position(|other| Arc::ptr_eq(&other.axis, &frequency.axis));
        samplings.push(twin.map_or_else(
            || Arc::new(make(&frequency.axis, index)),
            |twin| samplings[twin].clone(),
        ));
    }
    samplings
}

/// About `size` packed rows, with weights that keep sums of squares unbiased. Rows far from the
/// mean are favoured, so that a narrow peak is not missed.
fn importance_sample(data: &Data, size: usize) -> (Vec<usize>, Vec<f64>) {
    use rand::{RngExt, SeedableRng};
    let mut stream = Stream::seed_from_u64(0);
    let even = size as f64 * EVENLY / data.total_weight;
    let far = (size as f64 * (1.0 - EVENLY) / data.variation).min(f64::MAX);
    let rows = data.observed.iter().enumerate().filter_map(|(at, y)| {
        let share = even + far * (data.unit * (y - data.mean)).powi(2);
        let chance = (data.weight(at) * share).min(1.0);
        (stream.random::<f64>() < chance).then(|| (at, data.weight(at) / chance))
    });
    rows.unzip()
}
