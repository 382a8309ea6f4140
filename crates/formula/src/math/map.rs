//! The one loop that applies a scalar formula to slices.

use metrics_core::{Backend, Vectorized};

/// The values in the widest vector.
const LANES: usize = 8;

/// A branch-free function from `IN` numbers to `OUT`. All of it must be `#[inline(always)]`.
pub trait Elementwise<const IN: usize, const OUT: usize> {
    fn at<const FMA: bool>(x: [f64; IN]) -> [f64; OUT];

    /// Whether `x` is beyond what [`Self::at`] gets right.
    #[inline(always)]
    fn is_beyond(_x: [f64; IN]) -> bool {
        false
    }
}

/// Fills `outputs`, and returns whether any input was beyond the function's reach.
#[inline]
pub fn map<F: Elementwise<IN, OUT>, const IN: usize, const OUT: usize>(
    backend: Backend,
    function: F,
    inputs: [&[f64]; IN],
    outputs: [&mut [f64]; OUT],
) -> bool {
    let len = inputs[0].len();
    debug_assert!(inputs.iter().all(|input| input.len() == len));
    debug_assert!(outputs.iter().all(|output| output.len() == len));
    len > 0 && backend.dispatch(Map { _function: function, inputs, outputs })
}

struct Map<'a, F, const IN: usize, const OUT: usize> {
    _function: F,
    inputs: [&'a [f64]; IN],
    outputs: [&'a mut [f64]; OUT],
}

impl<F: Elementwise<IN, OUT>, const IN: usize, const OUT: usize> Vectorized
    for Map<'_, F, IN, OUT>
{
    type Output = bool;

    #[inline(always)]
    fn run<const FMA: bool>(mut self) -> bool {
        let len = self.inputs[0].len();
        if len < LANES {
            let mut x = [[1.0; LANES]; IN];
            for (x, input) in x.iter_mut().zip(self.inputs) {
                *x = std::array::from_fn(|lane| input.get(lane).copied().unwrap_or(1.0));
            }
            let (y, beyond) = block::<FMA, F, IN, OUT>(&x);
            for (y, output) in y.iter().zip(self.outputs) {
                output.copy_from_slice(&y[..len]);
            }
            return beyond;
        }
        let mut any_beyond = false;
        for index in 0..len.div_ceil(LANES) {
            // The last block overlaps the one before it, which spares a scalar tail.
            let start = (index * LANES).min(len - LANES);
            let mut x = [[0.0; LANES]; IN];
            for (x, input) in x.iter_mut().zip(&self.inputs) {
                x.copy_from_slice(&input[start..][..LANES]);
            }
            let (y, beyond) = block::<FMA, F, IN, OUT>(&x);
            for (y, output) in y.iter().zip(&mut self.outputs) {
                output[start..][..LANES].copy_from_slice(y);
            }
            any_beyond |= beyond;
        }
        any_beyond
    }
}

#[inline(always)]
fn block<const FMA: bool, F: Elementwise<IN, OUT>, const IN: usize, const OUT: usize>(
    x: &[[f64; LANES]; IN],
) -> ([[f64; LANES]; OUT], bool) {
    let mut y = [[0.0; LANES]; OUT];
    let mut beyond = false;
    for lane in 0..LANES {
        let arguments = std::array::from_fn(|input| x[input][lane]);
        let results = F::at::<FMA>(arguments);
        for output in 0..OUT {
            y[output][lane] = results[output];
        }
        beyond |= F::is_beyond(arguments);
    }
    (y, beyond)
}
