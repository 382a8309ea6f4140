//! The rows to keep out of a fit.

use anyhow::bail;
use stagefit::Holdout;

use super::range_ends;

/// Reads the value of `--holdout`.
pub fn holdout(text: &str) -> anyhow::Result<Holdout> {
    let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok());
    match (percent, range_ends(text)) {
        (Some(percent), _) if 0.0 < percent && percent < 100.0 => Ok(Holdout::Percent(percent)),
        (_, Some((from, to))) => Ok(Holdout::Between(from.into(), to.into())),
        _ => bail!("write a range of x such as 1940..1970, or a share below 100% such as 20%"),
    }
}
