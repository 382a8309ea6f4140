//! Real powers.

use super::arithmetic::{exact_product, flip_sign, mul_add, select};
use super::exponential::{SATURATION, exp_of_sum};
use super::logarithm::extended_ln;
use super::map::Elementwise;

pub struct Pow;

impl Elementwise<2, 1> for Pow {
    /// `exp(y·ln|x|)`. An ulp of that product can be 700 of the result, hence the extra precision.
    #[inline(always)]
    fn at<const FMA: bool>([x, y]: [f64; 2]) -> [f64; 1] {
        if !FMA {
            // Exact products cost so much here that the standard library is twice as fast.
            return [x.powf(y)];
        }
        let (ln, ln_low) = extended_ln::<FMA>(x.abs());
        let (product, error) = exact_product::<FMA>(y, ln);
        let low = select(product.abs() < SATURATION, mul_add::<FMA>(y, ln_low, error), 0.0);
        let size = exp_of_sum::<FMA>(product, low);
        let size = select((y == 0.0) | (x.abs() == 1.0), 1.0, size);

        let whole = y.trunc() == y;
        let odd = whole & ((0.5 * y).trunc() != 0.5 * y);
        let undefined = (x < 0.0) & (x > f64::NEG_INFINITY) & !whole;
        [select(undefined, f64::NAN, flip_sign(size, select(odd, x.to_bits(), 0)))]
    }
}
