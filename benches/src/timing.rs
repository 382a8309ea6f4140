//! Timing. Other work on a machine only ever adds time, so the figure is the best of many samples.

use std::hint::black_box;
use std::time::Instant;

/// A sample repeats the work until it lasts this many seconds, far above the clock's resolution.
const SAMPLE: f64 = 200e-6;

/// The seconds that one call of `work` takes, and its result.
pub fn time_once<R>(work: impl FnOnce() -> R) -> (f64, R) {
    let start = Instant::now();
    let result = black_box(work());
    (start.elapsed().as_secs_f64(), result)
}

/// The best seconds per call of `work`, over at least three samples and a tenth of a second.
/// Pass the inputs through [`black_box`], or the compiler may do the work only once.
pub fn time<R>(work: impl FnMut() -> R) -> f64 {
    Stopwatch::new(work).run_for(0.1)
}

/// Times one piece of work in several sittings, so that rivals can take turns.
pub struct Stopwatch<'a> {
    repeat: Box<dyn FnMut(u32) + 'a>,
    calls: u32,
    best: f64,
}

impl<'a> Stopwatch<'a> {
    /// A stopwatch for `work`, which has not run yet.
    pub fn new<R>(mut work: impl FnMut() -> R + 'a) -> Self {
        let repeat = move |calls| (0..calls).for_each(|_| drop(black_box(work())));
        Self { repeat: Box::new(repeat), calls: 1, best: f64::INFINITY }
    }

    /// Takes at least three samples, for at least `seconds`. Returns the best seconds per call yet.
    pub fn run_for(&mut self, seconds: f64) -> f64 {
        let (start, mut samples) = (Instant::now(), 0);
        while samples < 3 || start.elapsed().as_secs_f64() < seconds {
            let (elapsed, ()) = time_once(|| (self.repeat)(self.calls));
            if elapsed < SAMPLE && self.calls < 1 << 30 {
                self.calls *= 2;
            } else {
                self.best = self.best.min(elapsed / f64::from(self.calls));
                samples += 1;
            }
        }
        self.best
    }
}

/// `seconds` to three figures, in a unit that suits it.
pub fn duration(seconds: f64) -> String {
    let units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)];
    let (unit, size) = units.into_iter().find(|&(_, size)| seconds >= size).unwrap_or(("ns", 1e-9));
    let value = seconds / size;
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}
