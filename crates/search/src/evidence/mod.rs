//! What a fit's residuals say about it.
//!
//! Searches share their blind spots, so their agreement proves little. But a wrong fit leaves a
//! pattern behind: a wave, a bump, a burst, or residuals that resemble their neighbours. Each test
//! here looks at every row, owes nothing to the formula's guesses, and gives a [`Lead`] to follow.

mod bumps;
mod bursts;
mod glance;
mod harmonics;
mod residual;
mod sidebands;
mod spectrum;
mod verdict;

pub(crate) use harmonics::Fold;
pub(crate) use residual::{Depth, Lead, PLAIN, Residual, SUSPECT, surprise};
pub use residual::{Leftover, Pattern};
pub(crate) use sidebands::Sidebands;
pub(crate) use spectrum::{Grid, Peak, Scanner};
pub(crate) use verdict::{Doubt, Verdict, WEAK, trials};
