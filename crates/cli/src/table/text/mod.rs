//! Input to lines, and lines to fields.

mod fields;
mod lines;

pub use fields::{Fields, Splitter};
pub use lines::{Line, Lines};
