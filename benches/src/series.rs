//! The inputs of the kernel benchmarks, and the plain loops that they are checked and timed against.

use metrics_core::{AlignedVec, Metric};

/// A model and data of `len` rows, from a formula that the peers can repeat in any language.
/// `variant` picks one of many models.
pub fn pair(len: usize, variant: usize) -> (AlignedVec, AlignedVec) {
    let data = |row: usize| (0.37 * row as f64).sin() + 0.25;
    let model = |row: usize| 0.8 * data(row) + 0.5 * (1.13 * (row + variant) as f64).cos();
    ((0..len).map(model).collect(), (0..len).map(data).collect())
}

/// The textbook formula as iterator loops, with no checks.
#[inline(always)]
pub fn plain_loop(metric: Metric, x: &[f64], y: &[f64]) -> f64 {
    #[inline(always)]
    fn sums<const N: usize>(
        x: &[f64],
        y: &[f64],
        terms: impl Fn(f64, f64) -> [f64; N],
    ) -> [f64; N] {
        x.iter().zip(y).fold([0.0; N], |sums, (&x, &y)| {
            let terms = terms(x, y);
            std::array::from_fn(|i| sums[i] + terms[i])
        })
    }
    let n = x.len() as f64;
    let means = || sums(x, y, |x, y| [x, y]).map(|sum| sum / n);
    let moments = |[a, b]: [f64; 2]| {
        sums(x, y, |x, y| [(x - a) * (x - a), (y - b) * (y - b), (x - a) * (y - b)])
    };
    let excursions = |[a, b]: [f64; 2]| {
        let [signed, absolute] = sums(x, y, |x, y| [(x - a) * (y - b), ((x - a) * (y - b)).abs()]);
        signed / absolute
    };
    let correlation = |[xx, yy, xy]: [f64; 3]| xy / (xx * yy).sqrt();
    let squared = || sums(x, y, |x, y| [(x - y) * (x - y)])[0];
    let absolute = || sums(x, y, |x, y| [(x - y).abs()])[0];
    let relative = || sums(x, y, |x, y| [((x - y) / y).abs()])[0];
    let gap = |value: f64| (value - 1.0) * (value - 1.0);
    match metric {
        Metric::Emc => return excursions([0.0; 2]),
        Metric::EmcCentred => return excursions(means()),
        Metric::Cosine => return correlation(moments([0.0; 2])),
        Metric::Mse => return squared() / n,
        Metric::Rmse => return (squared() / n).sqrt(),
        Metric::Mae => return absolute() / n,
        Metric::Bias => return sums(x, y, |x, y| [x - y])[0] / n,
        Metric::RelativeError => return relative(),
        Metric::Mape => return relative() / n,
        _ => {}
    }
    let [x_mean, y_mean] = means();
    let [xx, yy, xy] = moments([x_mean, y_mean]);
    let cc = correlation([xx, yy, xy]);
    let shape = gap(xy / xx) + gap(cc * cc);
    match metric {
        Metric::Nrmse => (squared() / yy).sqrt(),
        Metric::Slope => xy / xx,
        Metric::Intercept => y_mean - xy / xx * x_mean,
        Metric::RSquared => cc * cc,
        Metric::Nse => 1.0 - squared() / yy,
        Metric::Kge => 1.0 - (gap(cc) + gap((xx / yy).sqrt()) + gap(x_mean / y_mean)).sqrt(),
        Metric::Composite => (squared() / n).sqrt() + shape,
        Metric::Ncomposite => (squared() / yy).sqrt() + shape,
        Metric::Hybrid => 1.0 - cc + absolute() / sums(x, y, |_, y| [(y - y_mean).abs()])[0],
        _ => cc,
    }
}
