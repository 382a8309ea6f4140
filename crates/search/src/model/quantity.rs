use std::fmt;

type Read = Box<dyn Fn(&[f64]) -> f64>;
type Solve = Box<dyn Fn(f64, &[f64]) -> f64>;

/// A number that shapes a model, such as the outer radius `R + T`, and the parameter that sets it.
pub struct Quantity {
    pub(crate) parameter: usize,
    pub(crate) read: Read,
    pub(crate) solve: Solve,
}

impl Quantity {
    /// A parameter's own value.
    pub fn plain(parameter: usize) -> Self {
        Self::new(parameter, move |values| values[parameter], |wanted, _| wanted)
    }

    /// `read` gives the quantity from the values of all parameters. `solve` gives the value of
    /// `parameter` that makes it as wanted, with the others as they are.
    pub fn new(
        parameter: usize,
        read: impl Fn(&[f64]) -> f64 + 'static,
        solve: impl Fn(f64, &[f64]) -> f64 + 'static,
    ) -> Self {
        Self { parameter, read: Box::new(read), solve: Box::new(solve) }
    }
}

impl fmt::Debug for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Quantity").field("parameter", &self.parameter).finish_non_exhaustive()
    }
}
