use std::sync::{Mutex, PoisonError};

use super::{Instance, Model, ModelError, Parameter, Structure};

/// What a model's closure may return: nothing, or a `Result` with no value.
pub trait IntoModelResult {
    /// The failure, if there was one.
    fn into_result(self) -> Result<(), ModelError>;
}

impl IntoModelResult for () {
    fn into_result(self) -> Result<(), ModelError> {
        Ok(())
    }
}

impl<E: Into<ModelError>> IntoModelResult for Result<(), E> {
    fn into_result(self) -> Result<(), ModelError> {
        self.map_err(Into::into)
    }
}

type Predict<'a> = dyn Fn(&[f64], &mut [f64]) -> Result<(), ModelError> + Send + Sync + 'a;
type Derivative<'a> = dyn Fn(&[f64], usize, &mut [f64]) + Send + Sync + 'a;

/// A [`Model`] made of closures, by [`from_fn`] or [`from_simulator`].
pub struct FnModel<'a> {
    parameters: Vec<Parameter>,
    predict: Box<Predict<'a>>,
    derivative: Option<Box<Derivative<'a>>>,
    structure: Option<Structure>,
}

/// A model whose closure takes the parameters' values and fills in one prediction per row.
///
/// The slice is as long as the observations and arrives holding stale numbers, so the closure must
/// overwrite all of it. It may return a `Result`; an error costs that candidate, and a
/// [`Fatal`](crate::Fatal) one ends the search.
///
/// ```
/// use search::Parameter;
///
/// let times = [0.0, 1.0, 2.0, 3.0];
/// let parameters = [Parameter::new("a", 0.0..=5.0), Parameter::new("k", 0.0..=2.0)];
/// let decay = search::from_fn(parameters, |p, out| {
///     for (out, t) in out.iter_mut().zip(times) {
///         *out = p[0] * (-p[1] * t).exp();
///     }
/// });
/// ```
pub fn from_fn<'a, R: IntoModelResult>(
    parameters: impl IntoIterator<Item = Parameter>,
    predict: impl Fn(&[f64], &mut [f64]) -> R + Send + Sync + 'a,
) -> FnModel<'a> {
    let predict =
        Box::new(move |values: &[f64], out: &mut [f64]| predict(values, out).into_result());
    FnModel {
        parameters: parameters.into_iter().collect(),
        predict,
        derivative: None,
        structure: None,
    }
}

/// A model with mutable state. `make` is called at most once per thread, and `run` has a state to
/// itself. What `run` writes must not depend on earlier runs.
pub fn from_simulator<'a, S: Send + 'a, R: IntoModelResult>(
    parameters: impl IntoIterator<Item = Parameter>,
    make: impl Fn() -> S + Send + Sync + 'a,
    run: impl Fn(&mut S, &[f64], &mut [f64]) -> R + Send + Sync + 'a,
) -> FnModel<'a> {
    let idle = Mutex::new(Vec::new());
    from_fn(parameters, move |values, out| {
        let lock = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let state = lock().pop();
        let mut state = state.unwrap_or_else(&make);
        let outcome = run(&mut state, values, out);
        lock().push(state);
        outcome
    })
}

impl<'a> FnModel<'a> {
    /// Offers exact derivatives. The closure takes the values and a parameter's index, and fills in
    /// the derivative of every row by that parameter.
    pub fn with_derivative(
        self,
        derivative: impl Fn(&[f64], usize, &mut [f64]) + Send + Sync + 'a,
    ) -> Self {
        Self { derivative: Some(Box::new(derivative)), ..self }
    }

    /// Offers linear terms and frequencies.
    pub fn with_structure(self, structure: Structure) -> Self {
        Self { structure: Some(structure), ..self }
    }
}

impl std::fmt::Debug for FnModel<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("FnModel")
            .field("parameters", &self.parameters)
            .field("structure", &self.structure)
            .finish_non_exhaustive()
    }
}

impl Model for FnModel<'_> {
    fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn instance(&self) -> Box<dyn Instance + '_> {
        Box::new(FnInstance { predict: &*self.predict, derivative: self.derivative.as_deref() })
    }

    fn has_derivatives(&self) -> bool {
        self.derivative.is_some()
    }

    fn structure(&self) -> Option<&Structure> {
        self.structure.as_ref()
    }
}

struct FnInstance<'a> {
    predict: &'a Predict<'a>,
    derivative: Option<&'a Derivative<'a>>,
}

impl Instance for FnInstance<'_> {
    fn predict(&mut self, values: &[f64], out: &mut [f64]) -> Result<(), ModelError> {
        // A closure that stops short must fail, and not be scored on what the buffer last held.
        out.last_mut().into_iter().for_each(|last| *last = f64::NAN);
        (self.predict)(values, out)
    }

    fn derivative(
        &mut self,
        values: &[f64],
        parameter: usize,
        out: &mut [f64],
    ) -> Result<(), ModelError> {
        self.derivative.ok_or("the model has no derivatives")?(values, parameter, out);
        Ok(())
    }
}

/// A plain cost function, made by [`from_cost`] for [`Search::minimize`](crate::Search::minimize).
#[derive(Debug)]
pub struct CostModel<'a>(pub(crate) FnModel<'a>);

/// A function of the parameters alone, with no series. NaN marks a candidate as unusable.
pub fn from_cost<'a>(
    parameters: impl IntoIterator<Item = Parameter>,
    cost: impl Fn(&[f64]) -> f64 + Send + Sync + 'a,
) -> CostModel<'a> {
    CostModel(from_fn(parameters, move |values, out| out[0] = cost(values)))
}
