use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::parameter::{Parameter, Scale};
use crate::error::Error;

/// What a model knows about its own form, so that the search can solve instead of guess.
///
/// The prediction must equal the sum of the terms plus the remainder. Parameters are named by
/// their index in [`Model::parameters`](crate::Model::parameters).
#[derive(Clone, Debug, Default)]
pub struct Structure {
    /// The parts of the prediction that are proportional to a coefficient, which is solved exactly.
    pub terms: Vec<Term>,
    /// The parameters that the prediction depends on when every coefficient is zero.
    /// `None` if the prediction is then zero.
    pub remainder: Option<Vec<usize>>,
    /// Parameters that set a rate of oscillation, which is found by a scan.
    pub frequencies: Vec<Frequency>,
    /// `(amplitude, phase)` of sinusoids that are not terms, such as those inside a function.
    pub inner_sinusoids: Vec<(usize, usize)>,
}

/// A coefficient times a shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    /// The parameters that enter linearly.
    pub coefficient: Coefficient,
    /// The other parameters that the term depends on.
    pub shape: Vec<usize>,
}

/// The linear part of a [`Term`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Coefficient {
    /// The term is proportional to this parameter.
    Linear(usize),
    /// The term is proportional to `amplitude·sin(u + phase)`, so it is linear in a sine and a
    /// cosine. The phase must be [periodic](Parameter::periodic), and the amplitude ends positive.
    Sinusoid {
        /// The amplitude's index.
        amplitude: usize,
        /// The phase's index.
        phase: usize,
    },
}

impl Term {
    /// A term that is proportional to one parameter.
    pub fn linear(coefficient: usize, shape: impl Into<Vec<usize>>) -> Self {
        Self { coefficient: Coefficient::Linear(coefficient), shape: shape.into() }
    }

    /// A [sinusoid](Coefficient::Sinusoid) of free amplitude and phase.
    pub fn sinusoid(amplitude: usize, phase: usize, shape: impl Into<Vec<usize>>) -> Self {
        Self { coefficient: Coefficient::Sinusoid { amplitude, phase }, shape: shape.into() }
    }

    /// The parameter that the term is proportional to.
    pub(crate) fn size(&self) -> usize {
        match self.coefficient {
            Coefficient::Linear(size) | Coefficient::Sinusoid { amplitude: size, .. } => size,
        }
    }

    pub(crate) fn phase(&self) -> Option<usize> {
        match self.coefficient {
            Coefficient::Linear(_) => None,
            Coefficient::Sinusoid { phase, .. } => Some(phase),
        }
    }

    /// The size, then the phase if there is one.
    pub(crate) fn coefficients(&self) -> impl Iterator<Item = usize> + use<> {
        std::iter::once(self.size()).chain(self.phase())
    }
}

type Conversion = Arc<dyn Fn(f64, &[f64]) -> f64 + Send + Sync>;

/// A parameter that sets how fast the model oscillates along an axis.
#[derive(Clone)]
pub struct Frequency {
    pub(crate) parameter: usize,
    pub(crate) axis: Arc<[f64]>,
    /// Whether the oscillation is that of a term's own sinusoid, and not one inside it.
    pub(crate) outermost: bool,
    to_rate: Conversion,
    to_value: Conversion,
}

impl Frequency {
    /// The parameter is `f` in `sin(2π·f·x)`, and `axis` holds `x` for every row.
    pub fn cycles(parameter: usize, axis: impl Into<Arc<[f64]>>) -> Self {
        Self::new(parameter, axis, |value, _| value, |rate, _| rate)
    }

    /// The parameter is `w` in `sin(w·x)`.
    pub fn angular(parameter: usize, axis: impl Into<Arc<[f64]>>) -> Self {
        Self::new(parameter, axis, |value, _| value / TAU, |rate, _| rate * TAU)
    }

    /// The parameter is `T` in `sin(2π·x/T)`.
    pub fn period(parameter: usize, axis: impl Into<Arc<[f64]>>) -> Self {
        Self::new(parameter, axis, |value, _| value.recip(), |rate, _| rate.recip())
    }

    /// Any other relation. `to_rate` turns the parameter's value into cycles per unit of `axis`,
    /// and `to_value` turns them back. Both also get the values of all parameters.
    pub fn new(
        parameter: usize,
        axis: impl Into<Arc<[f64]>>,
        to_rate: impl Fn(f64, &[f64]) -> f64 + Send + Sync + 'static,
        to_value: impl Fn(f64, &[f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self {
            parameter,
            axis: axis.into(),
            outermost: true,
            to_rate: Arc::new(to_rate),
            to_value: Arc::new(to_value),
        }
    }

    /// Marks a frequency that modulates its term's sinusoid instead of being its rate, as `v` does
    /// in `a·sin(w·x + m·sin(v·x) + p)`.
    pub fn inner(self) -> Self {
        Self { outermost: false, ..self }
    }

    /// The same frequency in a larger model, which holds this one's parameters at these `places`.
    pub(super) fn at_places(&self, places: Arc<[usize]>) -> Self {
        let through = |convert: &Conversion| -> Conversion {
            let (convert, places) = (convert.clone(), places.clone());
            Arc::new(move |value, all| {
                convert(value, &Vec::from_iter(places.iter().map(|&place| all[place])))
            })
        };
        let (to_rate, to_value) = (through(&self.to_rate), through(&self.to_value));
        Self { parameter: places[self.parameter], to_rate, to_value, ..self.clone() }
    }

    /// Cycles per unit of the axis at these parameter values.
    pub(crate) fn rate(&self, values: &[f64]) -> f64 {
        self.rate_at(values[self.parameter], values)
    }

    pub(crate) fn rate_at(&self, value: f64, values: &[f64]) -> f64 {
        (self.to_rate)(value, values)
    }

    pub(crate) fn value_for(&self, rate: f64, values: &[f64]) -> f64 {
        (self.to_value)(rate, values)
    }
}

impl fmt::Debug for Frequency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frequency").field("parameter", &self.parameter).finish_non_exhaustive()
    }
}

impl Structure {
    /// Every `(amplitude, phase)` pair, in a term or not.
    pub(crate) fn sinusoids(&self) -> impl Iterator<Item = (usize, usize)> {
        let in_terms = self.terms.iter().filter_map(|term| Some((term.size(), term.phase()?)));
        in_terms.chain(self.inner_sinusoids.iter().copied())
    }

    /// Parameters of shapes, grouped by the terms that they belong to.
    pub(crate) fn by_terms(&self, shapes: &[usize]) -> Vec<Vec<usize>> {
        let mut groups: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
        for &index in shapes {
            let within = (0..self.terms.len()).filter(|&at| self.terms[at].shape.contains(&index));
            groups.entry(within.collect()).or_default().push(index);
        }
        groups.into_values().collect()
    }

    /// Whether a parameter is the frequency of one sinusoid of free amplitude and phase, and
    /// nothing more.
    pub(crate) fn is_plain(&self, frequency: usize) -> bool {
        let terms = || self.terms.iter().filter(|term| term.shape.contains(&frequency));
        self.frequencies.iter().any(|known| known.parameter == frequency && known.outermost)
            && terms().all(|term| term.shape.len() == 1)
            && terms().map(|term| term.coefficients().count()).sum::<usize>() == 2
            && !self.remainder.iter().flatten().any(|&index| index == frequency)
    }

    /// Whether a group of parameters is nothing but the frequency of such a sinusoid.
    pub(crate) fn is_plain_group(&self, group: &[usize]) -> bool {
        matches!(group, &[index] if self.is_plain(index))
    }

    pub(crate) fn check(&self, parameters: &[Parameter], rows: usize) -> Result<(), Error> {
        let coefficients = || self.terms.iter().flat_map(Term::coefficients);
        let others = || {
            let shapes = self
                .terms
                .iter()
                .flat_map(|term| &term.shape)
                .chain(self.remainder.iter().flatten());
            let inner =
                self.inner_sinusoids.iter().flat_map(|&(amplitude, phase)| [amplitude, phase]);
            shapes.copied().chain(inner).chain(self.frequencies.iter().map(|f| f.parameter))
        };
        if let Some(index) = coefficients().chain(others()).find(|&index| index >= parameters.len())
        {
            return Err(Error::Structure(format!("there is no parameter {index}")));
        }
        let refuse = |index: usize, problem| {
            Err(Error::Structure(format!("`{}` {problem}", parameters[index].name)))
        };
        let mut used = vec![false; parameters.len()];
        others().for_each(|index| used[index] = true);
        if let Some(index) = coefficients().find(|&index| std::mem::replace(&mut used[index], true))
        {
            return refuse(index, "is a term's coefficient, so it can have no other role");
        }
        if let Some(index) =
            (0..used.len()).find(|&index| !used[index] && !parameters[index].is_fixed())
        {
            return refuse(index, "is in no term, and not in the remainder");
        }
        let continuous =
            |index: usize| matches!(parameters[index].scale, Scale::Linear | Scale::Log);
        if let Some(term) = self.terms.iter().find(|term| !continuous(term.size())) {
            return refuse(
                term.size(),
                "is a term's coefficient, so it cannot be periodic or an integer",
            );
        }
        for (amplitude, phase) in self.sinusoids() {
            if parameters[phase].scale != Scale::Periodic || parameters[phase].is_fixed() {
                return refuse(phase, "is a phase, so it must be periodic and free");
            }
            if parameters[amplitude].hi < -parameters[amplitude].lo {
                return refuse(
                    amplitude,
                    "is an amplitude, so its bounds must allow its positive values",
                );
            }
        }
        match self.frequencies.iter().find(|frequency| frequency.axis.len() != rows) {
            Some(frequency) => Err(Error::Length {
                what: "a frequency's axis",
                found: frequency.axis.len(),
                expected: rows,
            }),
            None => Ok(()),
        }
    }
}
