//! What a search needs from a model, and what more it can use.

mod closure;
mod groups;
mod parameter;
mod quantity;
mod row_list;
mod sharing;
mod structure;

pub use closure::{CostModel, FnModel, IntoModelResult, from_cost, from_fn, from_simulator};
pub use groups::{Groups, LANES, Lanes, row_by_row};
pub use parameter::{Parameter, Scale};
pub use quantity::Quantity;
pub use row_list::RowList;
pub use sharing::Sharing;
pub use structure::{Coefficient, Frequency, Structure, Term};

/// Why a model could not evaluate one candidate. It costs that candidate and nothing more, unless
/// it is a [`Fatal`](crate::Fatal).
pub type ModelError = Box<dyn std::error::Error + Send + Sync>;

/// The most rows in a [window](Instance::window). A few dozen columns of them fit in cache.
pub const WINDOW: usize = 1024;

/// A series of predictions that depends on named parameters.
///
/// Most callers need only [`from_fn`] or [`from_simulator`]. A model must only predict; the search
/// uses whatever else it offers.
pub trait Model: Sync {
    /// The parameters, in the order in which every slice of values lists them.
    fn parameters(&self) -> &[Parameter];

    /// Makes the state that one thread evaluates the model with.
    fn instance(&self) -> Box<dyn Instance + '_>;

    /// How many rows the model predicts. `None` if it fills a slice of any length.
    fn rows(&self) -> Option<usize> {
        None
    }

    /// Whether [`Instance::derivative`] works. If not, finite differences stand in.
    fn has_derivatives(&self) -> bool {
        false
    }

    /// Whether [`Instance::window`] works, and there are enough rows for it to pay. A model with
    /// derivatives is then fitted on all threads, and without whole columns of them.
    fn has_windows(&self) -> bool {
        false
    }

    /// The model's linear terms and frequencies. If `None`, the search probes for linear terms.
    fn structure(&self) -> Option<&Structure> {
        None
    }

    /// The same model over only `rows` (ascending), if that is cheaper than predicting every row.
    /// Long series are then searched on a sample, and polished on all rows.
    fn restrict(&self, rows: &[usize]) -> Option<Box<dyn Model + '_>> {
        let _ = rows;
        None
    }

    /// The inputs, each with a value for every row. Residuals are tested for patterns along them, or
    /// if there are none, in the order of the rows.
    fn inputs(&self) -> Vec<&[f64]> {
        Vec::new()
    }

    /// An easier model with the same parameters and rows, whose best fit lies near this one's. A
    /// ratio multiplied through by its denominator is one: it has no poles to stop a descent.
    fn relaxed(&self) -> Option<Box<dyn Model + '_>> {
        None
    }

    /// The quantities that shape the model, in the order written. Fits that predict the same are
    /// found by swapping and negating them. If there are none, the nonlinear parameters stand in.
    fn quantities(&self) -> Vec<Quantity> {
        Vec::new()
    }

    /// The parameters that move a jump in the prediction, ascending. No slope shows where a jump
    /// belongs, so the search tries the gaps between their [`Instance::jumps`].
    fn step_positions(&self) -> Vec<usize> {
        Vec::new()
    }

    /// If the model is one curve on several groups of rows, with some parameters for each group:
    /// those groups, and where their parameters stand among this model's.
    fn groups(&self) -> Option<(Box<dyn Groups + '_>, &Sharing)> {
        None
    }

    /// The most points that [`Instance::predict_batch`] is given at once. Time limits and
    /// cancellation are checked between batches.
    fn batch_size(&self) -> usize {
        1
    }

    /// A hash of all that the predictions rest on besides the parameters, which tells this model's
    /// checkpoints from another's. If `None`, the model is known by its output at one point.
    fn identity(&self) -> Option<u64> {
        None
    }
}

/// One thread's means of evaluating a [`Model`]. Its results must depend on the arguments alone.
pub trait Instance: Send {
    /// Writes the prediction for every row into `out`.
    fn predict(&mut self, values: &[f64], out: &mut [f64]) -> Result<(), ModelError>;

    /// Writes the predictions for several `points` into `out`, one whole series after another, and
    /// returns a result for each. Populations and finite differences come this way.
    fn predict_batch(
        &mut self,
        points: &[Vec<f64>],
        out: &mut [f64],
    ) -> Vec<Result<(), ModelError>> {
        let series = out.chunks_mut(out.len() / points.len().max(1));
        points.iter().zip(series).map(|(values, out)| self.predict(values, out)).collect()
    }

    /// Writes the derivative of every row's prediction by one parameter into `out`.
    fn derivative(
        &mut self,
        values: &[f64],
        parameter: usize,
        out: &mut [f64],
    ) -> Result<(), ModelError> {
        let _ = (values, parameter, out);
        Err("the model has no derivatives".into())
    }

    /// Confines later predictions and derivatives to these neighbouring `rows`, so that `out` holds
    /// only those. It is called only if the model [has windows](Model::has_windows).
    fn window(&mut self, rows: std::ops::Range<usize>) {
        let _ = rows;
    }

    /// The values of one of the [step positions](Model::step_positions) at which some row's
    /// prediction jumps, with the others as they are. They may be estimates, in any order.
    fn jumps(&mut self, values: &[f64], parameter: usize) -> Vec<f64> {
        let _ = (values, parameter);
        Vec::new()
    }

    /// Overwrites the `parameters` in `values` with a likely random guess, given the others, and
    /// returns whether it did. `row` is one that the fit so far explains badly.
    fn suggest(
        &mut self,
        values: &mut [f64],
        parameters: &[usize],
        row: usize,
        rng: &mut dyn rand::Rng,
    ) -> bool {
        let _ = (values, parameters, row, rng);
        false
    }
}
