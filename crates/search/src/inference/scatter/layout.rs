//! The ways in which rows are repeats and neighbours of each other.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::ops::Range;

use crate::problem::Problem;

/// The rows in order, in groups of repeats.
#[derive(PartialEq)]
pub(crate) struct Layout {
    len: usize,
    /// The packed rows, unless they come in their own order and without repeats.
    rows: Vec<usize>,
    /// Where each group begins among them, and then their number. There are none without repeats.
    starts: Vec<usize>,
    /// The groups of each separate record. There are none if the groups have no order.
    pub records: Vec<Range<usize>>,
}

impl Layout {
    /// Along the time and along each input, and by all inputs together. With a single input and no
    /// time, the rows' own order is none of them.
    pub fn all(problem: &Problem) -> Vec<Self> {
        let (data, inputs) = (problem.data(), problem.model.inputs());
        let (whole, mut layouts) = (0..data.len(), Vec::new());
        let mut add = |layout: Self| {
            if !layouts.contains(&layout) {
                layouts.push(layout);
            }
        };
        if data.times.is_some() || inputs.len() != 1 || data.segments.len() > 1 {
            let is_repeat = |a: usize, b: usize| data.times.as_ref().is_some_and(|t| t[a] == t[b]);
            add(Self::new(|place| place, &data.segments, is_repeat));
        }
        let value = |input: usize, packed: usize| inputs[input][data.rows.at(packed)];
        let mut all_repeat = inputs.len() > 1;
        for (order, input) in problem.orders().iter().filter_map(|own| Some((own, own.input?))) {
            let values = data.among(inputs[input]);
            let is_repeat = |a: usize, b: usize| values[a] == values[b];
            let layout =
                Self::new(|place| order.row(place), std::slice::from_ref(&whole), is_repeat);
            all_repeat &= layout.has_repeats();
            add(layout);
        }
        if all_repeat {
            let compare = |a: usize, b: usize| {
                let mut each = (0..inputs.len()).map(|at| value(at, a).total_cmp(&value(at, b)));
                each.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
            };
            let mut rows = Vec::from_iter(whole.clone());
            rows.sort_by(|&a, &b| compare(a, b));
            let layout = Self::new(|place| rows[place], &[whole], |a, b| compare(a, b).is_eq());
            if layout.has_repeats() && layouts.iter().all(|own| own.groups() != layout.groups()) {
                layouts.push(Self { records: Vec::new(), ..layout });
            }
        }
        layouts
    }

    fn new(
        row: impl Fn(usize) -> usize,
        segments: &[Range<usize>],
        is_repeat: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let len = segments.last().map_or(0, |last| last.end);
        let repeats = |at: usize| is_repeat(row(at - 1), row(at));
        if !segments.iter().any(|segment| (segment.start + 1..segment.end).any(repeats)) {
            let is_natural = (0..len).all(|place| row(place) == place);
            let rows = if is_natural { Vec::new() } else { (0..len).map(row).collect() };
            return Self { len, rows, starts: Vec::new(), records: segments.into() };
        }
        let (mut starts, mut records) = (Vec::new(), Vec::new());
        for segment in segments {
            let first = starts.len();
            starts.extend(segment.clone().filter(|&at| at == segment.start || !repeats(at)));
            records.push(first..starts.len());
        }
        starts.push(len);
        Self { len, rows: (0..len).map(row).collect(), starts, records }
    }

    pub fn groups(&self) -> usize {
        self.starts.len().checked_sub(1).unwrap_or(self.len)
    }

    pub fn has_repeats(&self) -> bool {
        !self.starts.is_empty()
    }

    /// The first of the [parts](Self::part): one for each group.
    pub fn sums<'s>(&self, series: &'s [f64]) -> Cow<'s, [f64]> {
        if self.rows.is_empty() {
            return series.into();
        }
        let mut sums = self.part(series);
        sums.truncate(self.groups());
        sums.into()
    }

    /// Each group's packed rows, if there are repeats.
    pub fn members(&self) -> impl Iterator<Item = &[usize]> {
        self.starts.windows(2).map(|ends| &self.rows[ends[0]..ends[1]])
    }

    /// Each group's sum over the root of its size; then, if there are repeats, what each row holds
    /// beyond its group's mean. Dot products stay as they were.
    pub fn part(&self, series: &[f64]) -> Vec<f64> {
        if self.rows.is_empty() {
            return series.into();
        } else if !self.has_repeats() {
            return self.rows.iter().map(|&row| series[row]).collect();
        }
        let mut parts = vec![0.0; self.groups() + self.rows.len()];
        let (sums, rests) = parts.split_at_mut(self.groups());
        for (sum, rows) in sums.iter_mut().zip(self.members()) {
            let count = rows.len() as f64;
            let mean = rows.iter().map(|&row| series[row]).sum::<f64>() / count;
            *sum = mean * count.sqrt();
            rows.iter().for_each(|&row| rests[row] = series[row] - mean);
        }
        parts
    }

    /// The series that has these parts.
    pub fn join(&self, parts: &[f64]) -> Vec<f64> {
        let (sums, rests) = parts.split_at(self.groups());
        let mut series = rests.to_vec();
        series.resize(self.len, 0.0);
        if !self.has_repeats() {
            let row = |place: usize| self.rows.get(place).copied().unwrap_or(place);
            sums.iter().enumerate().for_each(|(place, &sum)| series[row(place)] = sum);
        }
        for (sum, rows) in sums.iter().zip(self.members()) {
            rows.iter().for_each(|&row| series[row] += sum / (rows.len() as f64).sqrt());
        }
        series
    }
}
