//! What each kernel adds up for one row: `x` is the model, `y` the data and `w` the weight.

use super::rows::Rows;
use super::sum::on_backend;
use super::summand::{Terms, Total, Weight};
use crate::backend::Backend;
use crate::number::Number;

macro_rules! terms {
    ($(#[$doc:meta])* $name:ident<$n:literal, $c:literal> $(in $chains:literal chains)?
     |$sums:pat_param, $x:pat_param, $y:pat_param, $w:ident, $constants:pat_param| $body:block) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub(crate) struct $name;

        impl Terms<$n, $c> for $name {
            $(const CHAINS: usize = $chains;)?

            #[inline(always)]
            fn add<V: Number>(
                $sums: [V; $n], $x: V, $y: V, $w: impl Weight<V>, $constants: [V; $c],
            ) -> [V; $n] $body

            #[inline(never)]
            fn over_f64(backend: Backend, rows: Rows<f64>, constants: [f64; $c]) -> [[Total; $n]; 1] {
                on_backend::<Self, f64, $n, $c, 1>(backend, rows.into(), [constants])
            }

            #[inline(never)]
            fn over_f32(backend: Backend, rows: Rows<f32>, constants: [f64; $c]) -> [[Total; $n]; 1] {
                on_backend::<Self, f32, $n, $c, 1>(backend, rows.into(), [constants])
            }
        }
    };
}

terms! {
    /// Σ xy.
    Dot<1, 0> |[sum], x, y, w, []| {
        [sum.add_product(w.times(w.gate(x)), w.gate(y))]
    }
}

terms! {
    /// Σ (x − y)².
    SquaredError<1, 0> |[squared], x, y, w, []| {
        let error = w.gate(x - y);
        [squared.add_product(w.times(error), error)]
    }
}

terms! {
    /// Σ |x − y|.
    AbsoluteError<1, 0> |[absolute], x, y, w, []| {
        [absolute + w.times(w.gate(x - y)).abs()]
    }
}

terms! {
    /// Σ (x − y), Σ |x − y| and Σ (x − y)².
    Errors<3, 0> |[signed, absolute, squared], x, y, w, []| {
        let error = w.gate(x - y);
        let weighted = w.times(error);
        [signed + weighted, absolute + weighted.abs(), squared.add_product(weighted, error)]
    }
}

terms! {
    /// Σ |x − y| / |y|.
    RelativeError<1, 0> |[relative], x, y, w, []| {
        [relative + w.times(w.gate((x - y) / y)).abs()]
    }
}

terms! {
    /// Σ xy and Σ |xy|. Both round alike, so their ratio is exactly 1 when all signs agree.
    Excursions<2, 0> |[signed, absolute], x, y, w, []| {
        let product = w.times(w.gate(x * y));
        [signed + product, absolute + product.abs()]
    }
}

terms! {
    /// [`Excursions`] about two means, each given as a rounded value and its remainder.
    CentredExcursions<2, 4> |sums, x, y, w, [x_mean, x_rest, y_mean, y_rest]| {
        Excursions::add(sums, x - x_mean - x_rest, y - y_mean - y_rest, w, [])
    }
}

terms! {
    /// [`CentredExcursions`] where `y` is centred already.
    ///
    /// Fusing both sums takes work off the adders, which the subtractions keep busy.
    PreparedExcursions<2, 2> |[signed, absolute], x, y, w, [x_mean, x_rest]| {
        let u = w.times(w.gate(x - x_mean - x_rest));
        [signed.add_product(u, y), absolute.add_product(u.abs(), y.abs())]
    }
}

terms! {
    /// Σ |y − ȳ|, with the mean given as a rounded value and its remainder.
    Deviation<1, 2> |sums, _, y, w, [y_mean, y_rest]| {
        AbsoluteError::add(sums, y - y_mean, y_rest, w, [])
    }
}

terms! {
    /// Σ y and Σ |y|.
    Values<2, 0> |[signed, absolute], _, y, w, []| {
        let weighted = w.times(w.gate(y));
        [signed + weighted, absolute + weighted.abs()]
    }
}

terms! {
    /// Σ x², Σ xy and Σ y².
    Squares<3, 0> |[xx, xy, yy], x, y, w, []| {
        let (x, y) = (w.gate(x), w.gate(y));
        [xx.add_product(w.times(x), x), xy.add_product(w.times(x), y), yy.add_product(w.times(y), y)]
    }
}

terms! {
    /// Σ u, Σ u² and Σ uy, where u is x less a pivot.
    PreparedMoments<3, 1> |[u_sum, uu, uy], x, y, w, [x_pivot]| {
        let u = w.gate(x - x_pivot);
        let weighted = w.times(u);
        [u_sum + weighted, uu.add_product(weighted, u), uy.add_product(weighted, y)]
    }
}

terms! {
    /// [`PreparedMoments`] for a long series. Two chains keep up with memory, and leave registers
    /// for the sums of a whole group.
    LongMoments<3, 1> in 2 chains |sums, x, y, w, pivot| {
        PreparedMoments::add(sums, x, y, w, pivot)
    }
}

terms! {
    /// Σ u, Σ u², Σ uv, Σ v and Σ v², where u and v are x and y less a pivot each.
    Moments<5, 2> |[u_sum, uu, uv, v_sum, vv], x, y, w, [x_pivot, y_pivot]| {
        let v = w.gate(y - y_pivot);
        let [u_sum, uu, uv] = PreparedMoments::add([u_sum, uu, uv], x, v, w, [x_pivot]);
        let weighted = w.times(v);
        [u_sum, uu, uv, v_sum + weighted, vv.add_product(weighted, v)]
    }
}

terms! {
    /// For weights passed as `x`: their sum, how many are not zero, and twice the negative ones.
    Tally<3, 1> |[sum, count, negative], x, _, w, [one]| {
        let x = w.gate(x);
        [sum + x, count + one.gated(x), negative + (x.abs() - x)]
    }
}

terms! {
    /// Σ |x| and Σ 1/|x| over the nonzero `x`, which bound the largest and the smallest.
    Extremes<2, 1> |[large, small], x, _, w, [one]| {
        let size = w.gate(x).abs();
        [large + size, small + (one / size).gated(size)]
    }
}
