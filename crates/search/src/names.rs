//! Choices that users make by name.

use std::fmt::Display;

use crate::error::Error;

/// The one among `all` that `text` names, whatever its letter case, hyphens and underscores.
pub(crate) fn by_name<T: Copy + Display>(kind: &str, all: &[T], text: &str) -> Result<T, Error> {
    let letters = |name: &str| name.to_lowercase().replace(['-', '_', ' '], "");
    all.iter().copied().find(|own| letters(&own.to_string()) == letters(text)).ok_or_else(|| {
        let names = Vec::from_iter(all.iter().map(T::to_string));
        Error::Plan(format!("there is no {kind} `{text}`; choose from {}", names.join(", ")))
    })
}
