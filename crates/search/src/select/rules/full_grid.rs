//! Every fold of every setting, in order.

use super::Schedule;
use crate::select::ledger::{Ledger, Task};

#[derive(Default)]
pub struct FullGrid {
    setting: usize,
}

impl Schedule for FullGrid {
    fn next(&mut self, ledger: &Ledger) -> Option<Task> {
        self.setting =
            (self.setting..ledger.settings()).find(|&setting| ledger.is_open(setting))?;
        Some(Task { setting: self.setting, fold: ledger.started(self.setting) })
    }
}
