//! Tells how near what was typed is to a name.

/// Longer texts take too long to compare.
const LONGEST: usize = 100;

/// `name` in lower case, with one space for each run of spaces, underscores and brackets.
pub fn words(name: &str) -> String {
    let words = name.split(|c: char| c.is_whitespace() || "_()[]".contains(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
}

/// The typing errors that part the [`words`] of two texts, if they are few for their length.
pub fn slips(typed: &str, actual: &str) -> Option<usize> {
    let (typed, actual) = (words(typed), words(actual));
    let length = typed.chars().count();
    let allowed = match length {
        0..4 => 0,
        4..8 => 1,
        _ => 2,
    };
    let comparable = actual.chars().count().abs_diff(length) <= allowed && length <= LONGEST;
    comparable.then(|| strsim::osa_distance(&typed, &actual)).filter(|&count| count <= allowed)
}
