//! Always run the setting with the least lower bound, until a finished setting is ahead of them all.
//!
//! Two additions change the work, but never the winner. Each setting takes the fold that looks
//! hardest, which lifts its bound soonest. And one promising setting, the pacemaker, is run to the
//! end early: it shows which folds are hard, and gives other trials a loss at which to stop.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Schedule;
use crate::select::ledger::{Ledger, Standing, Status, Task};

/// The first setting to lead with this many folds behind it becomes the pacemaker.
const PACEMAKER_FOLDS: usize = 2;

/// How much older losses on a fold fade with each new one. The settings that still run are the
/// close contenders, and theirs are the hard folds that matter.
const FADE: f64 = 0.7;

pub struct LeastLossFirst {
    /// Open settings with no fold running, least bound first.
    idle: BinaryHeap<Reverse<Standing>>,
    /// Settings with a fold running: at most one for each thread.
    busy: Vec<usize>,
    pacemaker: Option<usize>,
    hardness: Vec<Hardness>,
}

/// A fading mean of the losses on one fold.
#[derive(Clone)]
struct Hardness {
    mean: f64,
    weight: f64,
}

impl Hardness {
    /// An untried fold counts as the hardest, so each is tried early.
    const UNTRIED: Self = Self { mean: f64::INFINITY, weight: 0.0 };

    fn add(&mut self, loss: f64) {
        let earlier = if self.weight > 0.0 { FADE * self.weight * self.mean } else { 0.0 };
        self.weight = FADE * self.weight + 1.0;
        self.mean = (earlier + loss) / self.weight;
    }
}

impl LeastLossFirst {
    pub fn new(ledger: &Ledger) -> Self {
        Self {
            idle: (0..ledger.settings()).map(|setting| Reverse(ledger.bound(setting))).collect(),
            busy: Vec::new(),
            pacemaker: None,
            hardness: vec![Hardness::UNTRIED; ledger.folds()],
        }
    }

    fn next_setting(&mut self, ledger: &Ledger) -> Option<usize> {
        if let Some(pacemaker) = self.pacemaker.filter(|&setting| ledger.is_open(setting)) {
            return Some(pacemaker);
        }
        let can_win = |standing: &Standing| ledger.best().is_none_or(|best| *standing < best);
        if let Some(Reverse(leader)) = self.idle.pop().filter(|leader| can_win(&leader.0)) {
            if self.pacemaker.is_none() && ledger.started(leader.setting) == PACEMAKER_FOLDS {
                self.pacemaker = Some(leader.setting);
            }
            self.busy.push(leader.setting);
            return Some(leader.setting);
        }
        // The best only improves, so what cannot win now never will.
        self.idle.clear();
        // With more threads than contenders, a setting runs several folds at once.
        let open = self.busy.iter().filter(|&&setting| ledger.is_open(setting));
        let contenders = open.map(|&setting| ledger.bound(setting)).filter(can_win);
        Some(contenders.min_by_key(|&bound| (ledger.running(bound.setting), bound))?.setting)
    }
}

impl Schedule for LeastLossFirst {
    fn next(&mut self, ledger: &Ledger) -> Option<Task> {
        let setting = self.next_setting(ledger)?;
        let hardness = |task: &Task| self.hardness[task.fold].mean;
        (0..ledger.folds())
            .map(|fold| Task { setting, fold })
            .filter(|&task| ledger.status(task) == Status::Waiting)
            .min_by(|a, b| hardness(b).total_cmp(&hardness(a)))
    }

    fn finished(&mut self, ledger: &Ledger, task: Task) {
        let setting = task.setting;
        if ledger.status(task) == Status::Scored {
            self.hardness[task.fold].add(ledger.share(task));
        }
        if ledger.running(setting) == 0 {
            self.busy.retain(|&other| other != setting);
            if ledger.is_open(setting) && self.pacemaker != Some(setting) {
                self.idle.push(Reverse(ledger.bound(setting)));
            }
        }
    }

    fn stop_above(&self, ledger: &Ledger, task: Task) -> f64 {
        ledger.stop_above(task)
    }
}
