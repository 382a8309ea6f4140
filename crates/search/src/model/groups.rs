//! One curve on many groups of rows, evaluated for several groups at once.

use std::ops::Range;

use super::{Model, Parameter, Quantity, Structure};

/// How many groups are evaluated side by side: two of the widest vectors, so that each step of a
/// formula is worth the call that starts it.
pub const LANES: usize = 16;

/// The same `rows`, for a loop whose body works on all [`LANES`] of one. Left to itself, the compiler
/// fills its vectors with one lane of several rows, and gathering those takes five times as long.
#[inline(always)]
pub fn row_by_row<Rows: IntoIterator>(rows: Rows) -> impl Iterator<Item = Rows::Item> {
    rows.into_iter().inspect(|_| std::hint::black_box(()))
}

/// A curve with exact derivatives, and the groups of rows that it is fitted to.
///
/// Its parameters, structure, quantities and steps are those of the curve on any one group, and mean
/// what they do in a [`Model`].
pub trait Groups: Sync {
    /// The curve's parameters.
    fn parameters(&self) -> &[Parameter];

    /// Its linear terms and frequencies.
    fn structure(&self) -> &Structure;

    /// The quantities that shape it.
    fn quantities(&self) -> Vec<Quantity>;

    /// The parameters that move a jump in it.
    fn step_positions(&self) -> Vec<usize>;

    /// Whether a parameter moves a kink in it. Each gap between rows may then hold a minimum.
    fn has_kinks(&self) -> bool;

    /// Each group's rows, ascending. A row may be in no group.
    fn rows(&self) -> &[Range<usize>];

    /// The inputs on all rows. Groups whose inputs are the same must have the same curve, so give none
    /// if that is not so.
    fn inputs(&self) -> Vec<&[f64]>;

    /// Makes the state that one thread evaluates the curve with.
    fn lanes(&self) -> Box<dyn Lanes + '_>;

    /// The curve on the rows of some neighbouring `groups`, from the first one's first to the last
    /// one's last, with the `held` parameters fixed at those values.
    fn model(&self, groups: Range<usize>, held: &[(usize, f64)]) -> Option<Box<dyn Model + '_>>;
}

/// One thread's means of evaluating [`Groups`], with a group and its own values in each lane.
pub trait Lanes {
    /// Gives each lane one of the `groups`, and some `rows` of that group, which may repeat.
    fn load(&mut self, groups: &[usize; LANES], rows: &[[usize; LANES]]);

    /// Gives a parameter a value in each lane, which it keeps until it is set again.
    fn set(&mut self, parameter: usize, values: &[f64; LANES]);

    /// The prediction on each of the loaded rows, or its derivative `by` a parameter.
    fn column(&mut self, by: Option<usize>) -> &[[f64; LANES]];
}
