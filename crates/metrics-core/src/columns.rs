//! Arithmetic on whole columns, for the crates that evaluate and fit models.

use crate::{Backend, Vectorized};

struct Closure<F>(F);

impl<R, F: FnOnce() -> R> Vectorized for Closure<F> {
    type Output = R;

    #[inline(always)]
    fn run<const FMA: bool>(self) -> R {
        (self.0)()
    }
}

impl Backend {
    /// Runs a closure with this backend's target features on, so that the compiler vectorizes its
    /// loops. Mark the closure `#[inline(always)]`.
    #[inline]
    pub fn vectorize<R>(self, closure: impl FnOnce() -> R) -> R {
        self.dispatch(Closure(closure))
    }

    /// Sets `out[i]` to `constant + Σ factor·column[i]`, adding the terms in order. Rows past the
    /// end of a column are left unspecified.
    ///
    /// Products are not fused, so every backend gives the same bits.
    pub fn combine<'a>(
        self,
        constant: f64,
        terms: impl IntoIterator<Item = (f64, &'a [f64])>,
        out: &mut [f64],
    ) {
        let mut start = Some(constant);
        let (mut group, mut len): ([(f64, &[f64]); 4], usize) = ([(0.0, &[]); 4], 0);
        for term in terms {
            if len == group.len() {
                self.add_group(start.take(), &group, out);
                len = 0;
            }
            group[len] = term;
            len += 1;
        }
        self.add_group(start, &group[..len], out);
    }

    fn add_group(self, start: Option<f64>, group: &[(f64, &[f64])], out: &mut [f64]) {
        self.vectorize(
            #[inline(always)]
            || match *group {
                [a] => add(start, [a], out),
                [a, b] => add(start, [a, b], out),
                [a, b, c] => add(start, [a, b, c], out),
                [a, b, c, d] => add(start, [a, b, c, d], out),
                _ => add(start, [], out),
            },
        );
    }
}

/// Adds the terms to `start`, or to `out` itself, in one pass.
#[inline(always)]
fn add<const N: usize>(start: Option<f64>, mut terms: [(f64, &[f64]); N], out: &mut [f64]) {
    let rows = terms.iter().fold(out.len(), |rows, (_, column)| rows.min(column.len()));
    for (_, column) in &mut terms {
        *column = &column[..rows];
    }
    for (row, out) in out[..rows].iter_mut().enumerate() {
        let mut sum = start.unwrap_or(*out);
        for (factor, column) in terms {
            sum += factor * column[row];
        }
        *out = sum;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_number_of_columns_combine_exactly() {
        let column: Vec<f64> = (0..37).map(f64::from).collect();
        for backend in Backend::available() {
            for count in 0..=9 {
                let mut out = vec![f64::NAN; column.len()];
                backend.combine(
                    0.5,
                    (1..=count).map(|factor| (f64::from(factor), &column[..])),
                    &mut out,
                );
                let expected: Vec<f64> =
                    column.iter().map(|x| 0.5 + f64::from(count * (count + 1) / 2) * x).collect();
                assert_eq!(out, expected, "{backend}, {count} columns");
            }
        }
    }
}
