//! The files that a fit leaves behind.

use std::path::Path;

use crate::output::{Destination, Outputs};
use crate::report::Fitted;
use crate::saved::SavedFit;

/// The checked values of `--out` and `--plot`.
pub struct Keep {
    fit: Option<Destination>,
    plot: Option<Destination>,
}

impl Keep {
    pub fn check(
        mut outputs: Outputs,
        fit: Option<&Path>,
        plot: Option<&Path>,
    ) -> anyhow::Result<Self> {
        Ok(Self { fit: outputs.file(fit)?, plot: outputs.plot(plot)? })
    }

    /// Tries both files, so that the failure of one does not lose the other.
    pub fn write(
        &self,
        fitted: &Fitted,
        draw: impl FnOnce() -> anyhow::Result<String>,
    ) -> anyhow::Result<()> {
        let fit = self.fit.as_ref().map(|file| file.write(|out| SavedFit::new(fitted)?.write(out)));
        let plot =
            self.plot.as_ref().map(|file| file.write(|out| Ok(out.write_all(draw()?.as_bytes())?)));
        fit.into_iter().chain(plot).collect()
    }
}
