//! Finds the input that gives an observed response, as from a calibration curve.
//!
//! The curve is scanned along that input for the places where it passes the response, and for those
//! where the response leaves the band of a new observation. Each is then narrowed by halving, on all
//! rows at once.

use table::{Dialect, Table};

use super::bands::Bands;
use super::reading::Reading;
use super::{Band, Prediction, SavedColumn, SavedFit};
use crate::advice::{Note, Remarks};
use crate::error::{Error, Result, ensure};
use crate::problem::Tested;

/// Steps of the scan over the fitted range: about so many evenly, and as many again by factors.
const STEPS: u32 = 200;
/// Its places are the multiples of this, less whole numbers, which no cycle keeps in step with.
const GOLDEN: f64 = 0.618_033_988_749_895;
/// Beyond that range the steps double, from and to these powers of two of its width.
const BEYOND: (i32, i32) = (-5, 12);
/// Halvings that narrow a step to the last digits.
const HALVINGS: usize = 50;

/// The model along one of its inputs.
struct Curve<'c> {
    fit: &'c SavedFit,
    reading: Reading<'c>,
    sought: &'c SavedColumn,
    bands: Bands<'c>,
    observed: Vec<f64>,
}

/// What holds for one row at one place.
#[derive(Clone, Copy)]
struct Side {
    /// The curve less the response.
    excess: f64,
    /// Whether the response is within the band, unless there is none.
    is_within: Option<bool>,
}

/// The first step in which the curve passes a response, and their count: within the fitted range, and
/// beyond it.
type Crossings = [(Option<(f64, f64)>, usize); 2];

impl SavedFit {
    /// For each row of `table`, the value of the input `column` at which the model gives the observed
    /// response, and the values at which that response is within the band of a new observation.
    ///
    /// `x` and `level` are as for [`bands`](Self::bands). A row has no solution if the curve reaches its
    /// response more than once among the fitted rows.
    pub fn solve<'a>(
        &self,
        table: &'a Table,
        column: &str,
        x: Option<&str>,
        level: Option<f64>,
    ) -> Result<Prediction<'a>> {
        self.in_groups(table, &|fit, table| fit.solve_whole(table, column, x, level))
    }

    fn solve_whole<'a>(
        &self,
        table: &'a Table,
        column: &str,
        x: Option<&str>,
        level: Option<f64>,
    ) -> Result<Prediction<'a>> {
        let refusal = |problem: String| Error::option("solve", problem);
        let no_covariance =
            || refusal("needs a covariance, and this saved fit holds none; fit again".into());
        let ranges = &self.uncertainty.as_ref().ok_or_else(no_covariance)?.ranges;
        ensure!(
            self.history.is_none(),
            refusal("cannot undo a formula that runs along the rows".into())
        );
        let inputs = || {
            ranges.iter().filter_map(|(name, range)| Some((name, self.columns.get(name)?, *range)))
        };
        let found = inputs().find(|(name, own, _)| *name == column || own.name == column);
        let found =
            found.or_else(|| inputs().find(|(_, own, _)| own.name.eq_ignore_ascii_case(column)));
        let (_, sought, range) = found.ok_or_else(|| {
            let names = Vec::from_iter(inputs().map(|(_, own, _)| format!("`{}`", own.name)));
            refusal(format!(
                "takes an input of the formula, which has {}, and not `{column}`",
                names.join(", ")
            ))
        })?;

        let table = self.on_scale(table)?;
        let mut reading = self.read_rows(&table, x, Some(sought))?;
        let observed = self.observed(&reading)?;
        let bands =
            Bands::new(self, &mut reading, level, Some(sought))?.ok_or_else(no_covariance)?;
        let mut curve = Curve { fit: self, reading, sought, bands, observed };
        let places = scan(range);
        let crossings = curve.crossings(&places, range)?;
        let single = |own: &Crossings| match own {
            [(found, 1), _] | [(_, 0), (found, 1)] => *found,
            _ => None,
        };
        let brackets = Vec::from_iter(crossings.iter().map(single));
        let values = curve.roots(&brackets)?;
        let [lower, upper] = [-1.0, 1.0].map(|sense| curve.limits(&places, &values, sense));
        let interval = Some(Band { lower: lower?, upper: upper? });

        let mut reading = curve.reading;
        let is_ambiguous =
            |row: usize| brackets[row].is_none() && crossings[row][0].1 + crossings[row][1].1 > 1;
        let is_beyond = |row: usize| values[row] < range.0 || values[row] > range.1;
        reading.note(is_ambiguous, |rows, first| Note::SeveralSolutions { rows, first });
        reading.note(
            |row| values[row].is_nan() && !is_ambiguous(row),
            |rows, first| Note::NoSolution { rows, first },
        );
        reading.note(is_beyond, |rows, first| Note::Extrapolated { rows, first });
        let labels = reading.labels();
        let Reading { columns, notes, .. } = reading;
        let (notes, solved) = (Remarks::notes(notes, Dialect::PLAIN), Some(sought.name.clone()));
        Ok(Prediction {
            values,
            interval,
            prediction_interval: None,
            notes,
            solved,
            table,
            columns,
            labels,
        })
    }

    /// The left side on each row.
    fn observed(&self, reading: &Reading) -> Result<Vec<f64>> {
        let Reading { table, formula, rows, .. } = reading;
        let left = formula::Formula::parse(formula.response_text())?;
        let (tested, mut columns) = (Tested::of(&left), Vec::new());
        for name in left.input_names() {
            let Some(saved) = self.columns.get(name) else { continue };
            let is_lone = table.columns().len() == 1 && !table.has_header();
            let column = if is_lone { Ok(&table.columns()[0]) } else { saved.by_name(table) };
            columns.push((name, tested.values(name, column?, rows)?));
        }
        let binding =
            columns.iter().fold(left.bind(), |all, (name, own)| tested.bind(all, name, own));
        Ok(binding.build_without_response()?.predict(&[])?)
    }
}

/// The places that are scanned, ascending.
fn scan((least, most): (f64, f64)) -> Vec<f64> {
    let width = if most > least { most - least } else { least.abs().max(1.0) };
    // Doses and concentrations span decades, often from a blank of zero.
    let smallest = if least > 0.0 { least } else { 1e-6 * most };
    let shares = (0..=STEPS).map(|step| (f64::from(step) * GOLDEN).fract());
    let by_factor = shares.clone().map(|share| smallest * (most / smallest).powf(share));
    let reaches = (BEYOND.0..=BEYOND.1).map(|power| GOLDEN * width * 2f64.powi(power));
    let towards_zero = (1..=BEYOND.1).map(|power| smallest * 0.25f64.powi(power));
    let mut places =
        Vec::from_iter(shares.map(|share| least + share * (most - least)).chain([most]));
    places.extend(reaches.flat_map(|reach| [least - reach, most + reach]));
    places.extend(by_factor.chain(towards_zero).filter(|&place| least >= 0.0 && place < most));
    places.retain(|place| place.is_finite());
    places.sort_by(f64::total_cmp);
    places.dedup();
    places
}

impl Curve<'_> {
    /// What holds on each row with the sought input at `places`. The band is worked out only if `banded`.
    fn at(&mut self, places: Vec<f64>, banded: bool) -> Result<Vec<Side>> {
        if banded {
            self.bands.follow(&self.reading, (self.sought, &places));
        }
        let (fit, inputs) = (self.fit, &mut self.reading.inputs);
        let is_sought = |name: &str| fit.columns[name].number == self.sought.number;
        inputs
            .iter_mut()
            .filter(|own| is_sought(own.0))
            .for_each(|own| own.1 = places.clone().into());
        let (model, values) = fit.model(&self.reading, places.len())?;
        let predicted = model.predict(&values)?;
        let bands = banded
            .then(|| self.bands.on(&model, &values, &predicted, &self.reading.inputs))
            .transpose()?;
        let side = |(row, observed): (usize, &f64)| {
            let band = bands.as_ref().map(|[_, new]| new.lower[row]..=new.upper[row]);
            let is_within =
                band.filter(|band| !band.is_empty()).map(|band| band.contains(observed));
            Side { excess: predicted[row] - observed, is_within }
        };
        Ok(self.observed.iter().enumerate().map(side).collect())
    }

    fn crossings(&mut self, places: &[f64], range: (f64, f64)) -> Result<Vec<Crossings>> {
        let rows = self.observed.len();
        let mut crossings = vec![Crossings::default(); rows];
        let within = |test: &dyn Fn(f64) -> bool| {
            Vec::from_iter(places.iter().copied().filter(|&own| test(own)))
        };
        let mut below = within(&|place| place <= range.0);
        below.reverse();
        let fitted = within(&|place| (range.0..=range.1).contains(&place));
        for (zone, walk) in [(0, fitted), (1, below), (1, within(&|place| place >= range.1))] {
            let (mut last, mut is_done) = (vec![f64::NAN; rows], vec![false; rows]);
            for (at, &place) in walk.iter().enumerate() {
                for (row, side) in self.at(vec![place; rows], false)?.into_iter().enumerate() {
                    let (before, now) =
                        (std::mem::replace(&mut last[row], side.excess), side.excess);
                    // Far beyond the fitted rows, an exact hit is a curve that underflows.
                    let is_hit = now == 0.0 && zone == 0;
                    let is_across = now != 0.0 && before.signum() * now.signum() < 0.0;
                    let passes = before != 0.0 && (is_hit || is_across);
                    if passes && !is_done[row] {
                        let (first, count) = &mut crossings[row][zone];
                        first.get_or_insert((if now == 0.0 { place } else { walk[at - 1] }, place));
                        *count += 1;
                    }
                    // Beyond the fitted rows, the curve is followed only while it nears the response.
                    is_done[row] |= zone == 1 && (passes || now.abs() > before.abs());
                }
                if !is_done.contains(&false) {
                    break;
                }
            }
        }
        Ok(crossings)
    }

    /// Narrows each row's bracket to where `is_near` stops holding, which it does at the first end.
    fn narrow(
        &mut self,
        mut brackets: Vec<(f64, f64)>,
        banded: bool,
        is_near: impl Fn(usize, Side) -> bool,
    ) -> Result<Vec<f64>> {
        for _ in 0..HALVINGS {
            let middles = Vec::from_iter(brackets.iter().map(|(near, far)| near.midpoint(*far)));
            for (row, side) in self.at(middles.clone(), banded)?.into_iter().enumerate() {
                let (near, far) = &mut brackets[row];
                *if is_near(row, side) { near } else { far } = middles[row];
            }
        }
        Ok(brackets.into_iter().map(|(near, _)| near).collect())
    }

    fn roots(&mut self, brackets: &[Option<(f64, f64)>]) -> Result<Vec<f64>> {
        let brackets =
            Vec::from_iter(brackets.iter().map(|own| own.unwrap_or((f64::NAN, f64::NAN))));
        let first = self.at(brackets.iter().map(|ends| ends.0).collect(), false)?;
        let last = self.at(brackets.iter().map(|ends| ends.1).collect(), false)?;
        let is_near = |row: usize, side: Side| side.excess.signum() == first[row].excess.signum();
        let mut roots = self.narrow(brackets, false, is_near)?;
        // The curve also changes sides at a pole or a jump.
        for (row, side) in self.at(roots.clone(), false)?.into_iter().enumerate() {
            if side.excess.abs() > 1e-6 * (last[row].excess - first[row].excess).abs() {
                roots[row] = f64::NAN;
            }
        }
        Ok(roots)
    }

    /// Where the response leaves the band, going from each of the `roots` in this `sense`. It is infinite
    /// if it never does.
    fn limits(&mut self, places: &[f64], roots: &[f64], sense: f64) -> Result<Vec<f64>> {
        let at_roots = self.at(roots.into(), true)?;
        let start = |(&root, side): (&f64, Side)| match side.is_within {
            Some(_) => (root, sense * f64::INFINITY),
            None => (f64::NAN, f64::NAN),
        };
        let mut brackets = Vec::from_iter(roots.iter().zip(at_roots).map(start));
        for at in 0..places.len() {
            let place = places[if sense > 0.0 { at } else { places.len() - 1 - at }];
            let is_ahead =
                |(near, far): (f64, f64)| far.is_infinite() && sense * (place - near) > 0.0;
            if !brackets.iter().copied().any(is_ahead) {
                continue;
            }
            for (ends, side) in brackets.iter_mut().zip(self.at(vec![place; roots.len()], true)?) {
                if is_ahead(*ends) {
                    *if side.is_within == Some(true) { &mut ends.0 } else { &mut ends.1 } = place;
                }
            }
        }
        let open =
            |(near, far): (f64, f64)| if far.is_infinite() { (far, far) } else { (near, far) };
        self.narrow(brackets.into_iter().map(open).collect(), true, |_, side| {
            side.is_within == Some(true)
        })
    }
}
