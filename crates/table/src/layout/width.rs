//! The error for a row of the wrong width.

use crate::choice::Separator;
use crate::error::{Error, excerpt};
use crate::text::Line;

pub fn width_error(line: Line, found: usize, expected: usize, separator: Separator) -> Error {
    let advice = match separator {
        Separator::Space => {
            "fixed-width columns with blanks cannot be split at spaces, so give every row one entry for each column, with NA for no value"
        }
        Separator::Comma if found > expected => {
            "a comma inside a number or text needs quotes around the field"
        }
        _ => "give every row one field for each column, left empty for no value",
    };
    Error::Width { line: line.number, found, expected, text: excerpt(line.text), advice }
}
