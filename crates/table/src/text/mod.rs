//! Input to blocks, blocks to lines, and lines to fields.

mod blocks;
mod fields;
mod lines;

pub use blocks::Blocks;
pub use fields::{Fields, Splitter};
pub use lines::{Line, Lines};
