//! A table's time: where it is found, and the scale that it is put on.

mod axis;
mod clock;
mod months;
mod values;

pub use axis::find_axis;
pub use clock::scale_times_of_day;
pub use months::unfold_months;
