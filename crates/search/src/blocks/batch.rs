//! Some groups loaded into lanes, and the curve's columns on them.

use super::Blocks;
use super::lane::Lane;
use super::normal::Normal;
use crate::model::{LANES, Lanes, row_by_row};
use crate::problem::noise_floor;

pub(super) struct Batch<'a> {
    pub blocks: &'a Blocks<'a>,
    lanes: Box<dyn Lanes + 'a>,
    /// The rows in each lane. A shorter group repeats its last, with no weight.
    rows: Vec<[usize; LANES]>,
    /// What multiplies each row, and the observations times that.
    factors: Vec<Lane>,
    pub scaled: Vec<Lane>,
    /// How many rows are fitted, and their sums of squares about zero and about their mean.
    pub counts: Lane,
    pub total: Lane,
    pub variation: Lane,
    /// A sum of squared residuals below this is rounding error.
    pub floor: Lane,
    /// By parameter: its value, and its least and greatest.
    pub values: Vec<Lane>,
    pub walls: Vec<[Lane; 2]>,
    /// The weighted columns that `normal` holds the products of, end to end.
    pub columns: Vec<Lane>,
    pub normal: Normal,
    /// How often the curve has been evaluated in each lane.
    pub evaluations: u64,
    work: Normal,
    held: Vec<Lane>,
    solution: Vec<Lane>,
}

impl<'a> Batch<'a> {
    /// Every lane begins with these `values`.
    pub fn new(blocks: &'a Blocks<'a>, values: &[f64]) -> Self {
        Self {
            blocks,
            lanes: blocks.groups.lanes(),
            rows: Vec::new(),
            factors: Vec::new(),
            scaled: Vec::new(),
            counts: Lane::ZERO,
            total: Lane::ZERO,
            variation: Lane::ZERO,
            floor: Lane::ZERO,
            values: values.iter().map(|&value| Lane::all(value)).collect(),
            walls: vec![[Lane::ZERO; 2]; values.len()],
            columns: Vec::new(),
            normal: Normal::default(),
            evaluations: 0,
            work: Normal::default(),
            held: Vec::new(),
            solution: Vec::new(),
        }
    }

    /// Gives each lane a group. Spare lanes repeat the last.
    pub fn load(&mut self, groups: impl IntoIterator<Item = usize>) {
        let (blocks, mut groups, mut last) = (self.blocks, groups.into_iter(), 0);
        let groups = [(); LANES].map(|()| {
            last = groups.next().unwrap_or(last);
            last
        });
        let (ranges, most) = (groups.map(|group| blocks.rows(group)), blocks.most_rows);
        let len = ranges.iter().fold(1, |len, range| len.max(range.len().min(most)));
        self.rows.resize(len, [0; LANES]);
        self.factors.resize(len, Lane::ZERO);
        self.scaled.resize(len, Lane::ZERO);
        for (lane, range) in ranges.iter().enumerate() {
            let slots = self.rows.iter_mut().zip(self.factors.iter_mut().zip(&mut self.scaled));
            for (at, (rows, (factors, scaled))) in slots.enumerate() {
                let step = if range.len() > most { at * range.len() / most } else { at };
                let row = (range.start + step).min(range.end - 1);
                let factor = if at < range.len() { blocks.factor(row) } else { 0.0 };
                (rows[lane], factors[lane]) = (row, factor);
                scaled[lane] = if factor == 0.0 { 0.0 } else { factor * blocks.observed[row] };
            }
        }
        for &index in blocks.roles.own() {
            let (first, walls) = (blocks.walls(index, groups[0]), &mut self.walls[index]);
            *walls = [Lane::all(first.0), Lane::all(first.1)];
            for (lane, &group) in groups.iter().enumerate().filter(|_| blocks.sharing.is_some()) {
                (walls[0][lane], walls[1][lane]) = blocks.walls(index, group);
            }
        }
        self.lanes.load(&groups, &self.rows);
        blocks.backend.vectorize(
            #[inline(always)]
            || self.measure(),
        );
    }

    #[inline(always)]
    fn measure(&mut self) {
        let (sum, weight) =
            (Lane::dot(&self.scaled, &self.factors), Lane::dot(&self.factors, &self.factors));
        let mean = Lane::of(|lane| sum[lane] / weight[lane].max(f64::MIN_POSITIVE));
        let (mut counts, mut variation) = (Lane::ZERO, Lane::ZERO);
        for (&scaled, &factor) in row_by_row(self.scaled.iter().zip(&self.factors)) {
            let excursion = scaled - mean * factor;
            variation += excursion * excursion;
            counts += factor.choose(Lane::all(1.0), Lane::ZERO);
        }
        let total = Lane::dot(&self.scaled, &self.scaled);
        self.floor = Lane::of(|lane| noise_floor(total[lane], variation[lane]));
        (self.counts, self.total, self.variation) = (counts, total, variation);
    }

    /// The rows in a column.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn read(&self, lane: usize, values: &mut [f64]) {
        values.iter_mut().zip(&self.values).for_each(|(value, all)| *value = all[lane]);
    }

    pub fn write(&mut self, lane: usize, values: &[f64]) {
        values.iter().zip(&mut self.values).for_each(|(value, all)| all[lane] = *value);
    }

    /// Moves a parameter to the nearest of its allowed `values`.
    #[inline(always)]
    pub fn confine(&mut self, index: usize, values: Lane) {
        let [least, most] = self.walls[index];
        self.values[index] = Lane::of(|lane| values[lane].max(least[lane]).min(most[lane]));
    }

    /// The curve on each row, as it was last linearized.
    pub fn predicted(&mut self) -> &[[f64; LANES]] {
        self.lanes.column(None)
    }

    /// The residuals, as they were last linearized.
    pub fn residual(&self) -> &[Lane] {
        &self.columns[self.columns.len() - self.len()..]
    }

    /// Solves the sizes for the shapes as they are, and gives the sum of squares to about half its digits.
    pub fn project(&mut self) -> Lane {
        let Blocks { roles, space, backend, .. } = self.blocks;
        let count = roles.sizes.len();
        self.columns.resize((count + 1) * self.len(), Lane::ZERO);
        if roles.has_rest {
            roles.sizes.iter().for_each(|&size| self.values[size] = Lane::ZERO);
            self.send();
            self.take(count, None);
        } else {
            self.columns[count * self.rows.len()..].copy_from_slice(&self.scaled);
        }
        for &(amplitude, phase) in &roles.waves {
            (self.values[amplitude], self.values[phase]) = (Lane::all(1.0), Lane::ZERO);
        }
        self.send();
        roles.sizes.iter().enumerate().for_each(|(at, &size)| self.take(at, Some(size)));
        self.evaluations += 1;
        let squares = backend.vectorize(
            #[inline(always)]
            || self.solve_sizes(),
        );
        for &(amplitude, phase) in &roles.waves {
            let (sine, cosine, radians) =
                (self.values[amplitude], self.values[phase], space.radians(phase));
            self.values[amplitude] = Lane::of(|lane| sine[lane].hypot(cosine[lane] * radians));
            self.values[phase] =
                Lane::of(|lane| (cosine[lane] * radians).atan2(sine[lane]) / radians);
        }
        squares
    }

    /// A size that would pass a bound stays on it, and the others make up for that.
    #[inline(always)]
    fn solve_sizes(&mut self) -> Lane {
        let Self { blocks: Blocks { roles, .. }, normal, work, held, solution, values, .. } = self;
        let count = roles.sizes.len();
        normal.fill(&self.columns, self.rows.len());
        held.clear();
        held.resize(count, Lane::ZERO);
        loop {
            work.copy(normal);
            work.eliminate(0..count, held);
            work.solve(count, solution);
            let mut is_within = true;
            for (at, &size) in roles.sizes.iter().enumerate() {
                values[size] = held[at].choose(values[size], solution[at]);
                let ([least, most], value) = (self.walls[size], values[size]);
                let passes =
                    Lane::test(|lane| (value[lane] < least[lane]) | (value[lane] > most[lane]));
                if !roles.has_bounded_sizes || !passes.any() {
                    continue;
                }
                let wall = passes.choose(
                    Lane::of(|lane| value[lane].max(least[lane]).min(most[lane])),
                    Lane::ZERO,
                );
                let pull = normal[(count, at)];
                let lost = wall * (pull + pull - wall * normal[(at, at)]);
                normal[(count, count)] -= lost;
                for other in 0..count {
                    let change = wall * normal[(at.max(other), at.min(other))];
                    normal[(count, other)] -= change;
                }
                (values[size], held[at]) =
                    (passes.choose(wall, value), passes.choose(Lane::all(f64::INFINITY), held[at]));
                is_within = false;
            }
            if is_within {
                return work.squares();
            }
        }
    }

    /// Fills the normal equations of these `parameters`, and gives the sum of squares. That is
    /// infinite where the curve has no value.
    pub fn linearize(&mut self, parameters: &[usize]) -> Lane {
        self.linearize_after(0, parameters)
    }

    /// Solves the sizes, and linearizes in a group's own parameters.
    pub fn evaluate(&mut self) -> Lane {
        let roles = &self.blocks.roles;
        if !roles.sizes.is_empty() {
            self.project();
        }
        // The columns of the sizes still hold, unless a phase has turned them.
        self.linearize_after(
            if roles.waves.is_empty() { roles.sizes.len() } else { 0 },
            roles.own(),
        )
    }

    fn linearize_after(&mut self, kept: usize, parameters: &[usize]) -> Lane {
        self.columns.resize((parameters.len() + 1) * self.len(), Lane::ZERO);
        self.send();
        parameters
            .iter()
            .enumerate()
            .skip(kept)
            .for_each(|(at, &index)| self.take(at, Some(index)));
        self.take(parameters.len(), None);
        self.evaluations += 1;
        self.blocks.backend.vectorize(
            #[inline(always)]
            || {
                self.normal.fill(&self.columns, self.rows.len());
                let squares = self.normal.squares();
                Lane::of(|lane| squares[lane].min(f64::INFINITY))
            },
        )
    }

    /// For each of a group's own parameters, infinity where the residuals press it against a bound.
    #[inline(always)]
    pub fn pressed(&self, values: &[Lane], normal: &Normal, held: &mut Vec<Lane>) {
        held.clear();
        for (at, &index) in self.blocks.roles.own().iter().enumerate() {
            let ([least, most], value, pull) =
                (self.walls[index], values[index], normal[(normal.last(), at)]);
            let is_pressed = Lane::test(|lane| {
                (value[lane] <= least[lane]) & (pull[lane] <= 0.0)
                    | (value[lane] >= most[lane]) & (pull[lane] >= 0.0)
            });
            held.push(is_pressed.choose(Lane::all(f64::INFINITY), Lane::ZERO));
        }
    }

    fn send(&mut self) {
        self.values.iter().enumerate().for_each(|(index, values)| self.lanes.set(index, &values.0));
    }

    /// Puts the derivative `by` a parameter, or else the residual, in the column `at`.
    fn take(&mut self, at: usize, by: Option<usize>) {
        let Self { rows, factors, scaled, .. } = self;
        let (out, column) = (&mut self.columns[at * rows.len()..], self.lanes.column(by));
        self.blocks.backend.vectorize(
            #[inline(always)]
            || {
                let slots = out.iter_mut().zip(column).zip(factors.iter());
                if by.is_some() {
                    // Where the curve is finite and its slope is not, as for 0·ln 0, the limit is zero.
                    for ((out, &slope), &factor) in row_by_row(slots) {
                        let slope = Lane(slope) * factor;
                        *out = Lane::test(|lane| slope[lane].abs() < f64::INFINITY)
                            .choose(slope, Lane::ZERO);
                    }
                } else {
                    for (((out, &curve), &factor), &scaled) in row_by_row(slots.zip(scaled.iter()))
                    {
                        *out = factor.choose(scaled - Lane(curve) * factor, Lane::ZERO);
                    }
                }
            },
        );
    }
}
