//! A paired race, in rounds of one fold.
//!
//! After each round, a setting that leads on the folds so far is run to the end. The best finished
//! setting is the champion. Every other is compared with it fold by fold, and dropped when the
//! remaining folds are unlikely to make up the difference.
//!
//! Decisions wait for their round and read only its folds, so timing cannot change them. A thread
//! that would wait runs the next round's folds instead.

use super::Schedule;
use crate::select::ledger::{Ledger, Standing, Status, Task};

/// A setting stays while it is within this many standard errors: one chance in ten, if normal.
const STANDARD_ERRORS: f64 = 1.28;

pub struct Race {
    /// The folds, from the middle outwards. In time series the ends are the least typical.
    order: Vec<usize>,
    /// How many folds of `order` the current round covers.
    round: usize,
    /// The unfinished settings still in the race, best first.
    survivors: Vec<usize>,
    /// The setting being run to the end, if that is the current step.
    leader: Option<usize>,
    /// The tasks that the current step needs, and how many are known to have begun and ended.
    needed: Vec<Task>,
    begun: usize,
    ended: usize,
    /// How many survivors have been offered the next round's fold.
    ahead: usize,
}

impl Race {
    pub fn new(ledger: &Ledger) -> Self {
        let mut order: Vec<_> = (0..ledger.folds()).collect();
        order.sort_by_key(|fold| fold.abs_diff(ledger.folds() / 2));
        let survivors = (0..ledger.settings()).collect();
        let needed = Vec::new();
        let mut race =
            Self { order, round: 0, survivors, leader: None, needed, begun: 0, ended: 0, ahead: 0 };
        race.begin_round();
        race
    }

    fn begin_round(&mut self) {
        let fold = self.order[self.round];
        self.round += 1;
        self.ahead = 0;
        self.require(self.survivors.iter().map(|&setting| Task { setting, fold }).collect());
    }

    fn require(&mut self, tasks: Vec<Task>) {
        (self.needed, self.begun, self.ended) = (tasks, 0, 0);
    }

    /// Plans the next step, once all of this one has ended.
    fn advance(&mut self, ledger: &Ledger) {
        let round_just_ended = self.leader.take().is_none();
        if round_just_ended {
            self.rank(ledger);
        }
        let (Some(&first), true) = (self.survivors.first(), self.round < self.order.len()) else {
            return self.require(Vec::new());
        };
        let mean = |setting| self.so_far(ledger, setting).loss;
        match ledger.best() {
            Some(champion) if !round_just_ended || mean(champion.setting) <= mean(first) => {
                self.cull(ledger, champion.setting);
                self.begin_round();
            }
            _ => {
                self.leader = Some(self.survivors.remove(0));
                self.ahead = 0;
                let rest = &self.order[self.round..];
                self.require(rest.iter().map(|&fold| Task { setting: first, fold }).collect());
            }
        }
    }

    /// Removes the survivors that failed in this round, and sorts the rest.
    fn rank(&mut self, ledger: &Ledger) {
        let fold = self.order[self.round - 1];
        let mut standings: Vec<_> = (self.survivors.iter())
            .filter(|&&setting| ledger.status(Task { setting, fold }) == Status::Scored)
            .map(|&setting| self.so_far(ledger, setting))
            .collect();
        standings.sort_unstable();
        self.survivors = standings.iter().map(|standing| standing.setting).collect();
    }

    fn so_far(&self, ledger: &Ledger, setting: usize) -> Standing {
        let shares =
            self.order[..self.round].iter().map(|&fold| ledger.share(Task { setting, fold }));
        Standing { loss: shares.sum(), setting }
    }

    /// Drops the survivors that are unlikely to beat `champion`.
    fn cull(&mut self, ledger: &Ledger, champion: usize) {
        let rate = |setting, fold| ledger.rate(Task { setting, fold });
        let (seen, unseen) = self.order.split_at(self.round);
        let importance = |folds: &[usize]| folds.iter().map(|&f| ledger.importance(f)).sum::<f64>();
        let (seen_part, unseen_part) = (importance(seen), importance(unseen));

        // One difference has no spread, so the champion's own variance counts as one more sample.
        let own = self.order.iter().map(|&fold| rate(champion, fold));
        let prior = squared_deviations(own) / (self.order.len() - 1) as f64;
        let most_to_regain: f64 = unseen
            .iter()
            .map(|&f| ledger.importance(f) * (rate(champion, f) - ledger.floor_rate(f)))
            .sum();
        self.survivors.retain(|&setting| {
            let difference = |&fold: &usize| rate(setting, fold) - rate(champion, fold);
            let deficit: f64 = seen.iter().map(|f| ledger.importance(*f) * difference(f)).sum();
            let count = seen.len() as f64;
            let variance = (prior + squared_deviations(seen.iter().map(difference))) / count;
            // The error shrinks to nothing as the unseen folds run out.
            let error = (variance / count * unseen_part).sqrt();
            // Wild losses have a wild error too, so the certain test is needed beside the likely.
            deficit <= most_to_regain && deficit / seen_part <= STANDARD_ERRORS * error
        });
    }

    /// A fold of the next round. Never the last, since a finished setting could become champion.
    fn run_ahead(&mut self, ledger: &Ledger) -> Option<Task> {
        let &fold = self.order[..self.order.len() - 1].get(self.round)?;
        let task = |index: usize| Task { setting: self.survivors[index], fold };
        self.ahead = (self.ahead..self.survivors.len()).find(|&index| {
            ledger.is_open(self.survivors[index]) && ledger.status(task(index)) == Status::Waiting
        })?;
        Some(task(self.ahead))
    }
}

impl Schedule for Race {
    fn next(&mut self, ledger: &Ledger) -> Option<Task> {
        while !self.needed.is_empty() {
            while let Some(&task) = self.needed.get(self.begun) {
                self.begun += 1;
                let is_failed_leader = self.leader.is_some() && !ledger.is_open(task.setting);
                if ledger.status(task) == Status::Waiting && !is_failed_leader {
                    return Some(task);
                }
            }
            let pending = &self.needed[self.ended..];
            let Some(ended) =
                pending.iter().position(|&task| ledger.status(task) == Status::Running)
            else {
                self.advance(ledger);
                continue;
            };
            self.ended += ended;
            return self.run_ahead(ledger);
        }
        None
    }
}

fn squared_deviations(values: impl ExactSizeIterator<Item = f64> + Clone) -> f64 {
    let mean = values.clone().sum::<f64>() / values.len() as f64;
    values.map(|value| (value - mean).powi(2)).sum()
}
