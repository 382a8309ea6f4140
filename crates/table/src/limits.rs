//! The limits that keep memory in bounds, whatever the input.

/// The longest line, in bytes.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The most columns in a table.
pub const MAX_COLUMNS: usize = 10_000;
/// The most cells in a table. Each takes eight bytes.
pub const MAX_CELLS: usize = 1_000_000_000;
