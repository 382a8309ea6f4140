//! NIST's models and their gradients, written out.

use std::f64::consts::{PI, TAU};

use crate::{Case, Timing};

/// Times `$case` with a row function that is sure to be inlined.
macro_rules! model {
    ($case:ident, |$values:pat_param, $inputs:pat_param| $body:expr) => {
        $case.time(
            #[inline(always)]
            |$values, $inputs| $body,
        )
    };
}

pub fn time(name: &str, case: &Case) -> Timing {
    match name {
        "Bennett5" => model!(case, |[a, b, c], [x, _]| {
            let log = (b + x).ln();
            let power = (-log / c).exp();
            (a * power, [power, -a * power / (c * (b + x)), a * power * log / (c * c)])
        }),
        "BoxBOD" | "Misra1a" => model!(case, |[a, k], [x, _]| {
            let decay = (-k * x).exp();
            (a * (1.0 - decay), [1.0 - decay, a * x * decay])
        }),
        "Chwirut1" | "Chwirut2" => model!(case, |[k, b, c], [x, _]| {
            let inverse = 1.0 / (b + c * x);
            let y = (-k * x).exp() * inverse;
            (y, [-x * y, -y * inverse, -x * y * inverse])
        }),
        "DanWood" => model!(case, |[a, b], [x, _]| {
            let power = x.powf(b);
            (a * power, [power, a * power * x.ln()])
        }),
        "ENSO" => model!(case, |[c, a0, b0, period1, a1, b1, period2, a2, b2], [x, _]| {
            let (y0, [_, cos0, sin0]) = cycle(12.0, a0, b0, x);
            let (y1, [by_period1, cos1, sin1]) = cycle(period1, a1, b1, x);
            let (y2, [by_period2, cos2, sin2]) = cycle(period2, a2, b2, x);
            (c + y0 + y1 + y2, [1.0, cos0, sin0, by_period1, cos1, sin1, by_period2, cos2, sin2])
        }),
        "Eckerle4" => model!(case, |[a, width, centre], [x, _]| {
            let z = (x - centre) / width;
            let shape = (-0.5 * z * z).exp() / width;
            (a * shape, [shape, a * shape * (z * z - 1.0) / width, a * shape * z / width])
        }),
        "Gauss1" | "Gauss2" | "Gauss3" => model!(case, |[a, k, a1, c1, w1, a2, c2, w2], [x, _]| {
            let (y0, d0) = decay(a, k, x);
            let ((y1, d1), (y2, d2)) = (peak(a1, c1, w1, x), peak(a2, c2, w2, x));
            (y0 + y1 + y2, [d0[0], d0[1], d1[0], d1[1], d1[2], d2[0], d2[1], d2[2]])
        }),
        "Hahn1" | "Thurber" => model!(case, |[a, b, c, d, e, f, g], [x, _]| {
            let r = 1.0 / (1.0 + x * (e + x * (f + x * g)));
            let y = (a + x * (b + x * (c + x * d))) * r;
            let (r1, r2, r3) = (r * x, r * x * x, r * x * x * x);
            (y, [r, r1, r2, r3, -y * r1, -y * r2, -y * r3])
        }),
        "Kirby2" => model!(case, |[a, b, c, d, e], [x, _]| {
            let r = 1.0 / (1.0 + x * (d + x * e));
            let y = (a + x * (b + x * c)) * r;
            (y, [r, r * x, r * x * x, -y * r * x, -y * r * x * x])
        }),
        "Lanczos1" | "Lanczos2" | "Lanczos3" => model!(case, |[a0, k0, a1, k1, a2, k2], [x, _]| {
            let ((y0, d0), (y1, d1), (y2, d2)) =
                (decay(a0, k0, x), decay(a1, k1, x), decay(a2, k2, x));
            (y0 + y1 + y2, [d0[0], d0[1], d1[0], d1[1], d2[0], d2[1]])
        }),
        "MGH09" => model!(case, |[a, b, c, d], [x, _]| {
            let r = 1.0 / (x * (x + c) + d);
            let shape = x * (x + b) * r;
            (a * shape, [shape, a * x * r, -a * shape * x * r, -a * shape * r])
        }),
        "MGH10" => model!(case, |[a, b, c], [x, _]| {
            let r = 1.0 / (x + c);
            let shape = (b * r).exp();
            (a * shape, [shape, a * shape * r, -a * shape * b * r * r])
        }),
        "MGH17" => model!(case, |[c, a0, a1, k0, k1], [x, _]| {
            let ((y0, d0), (y1, d1)) = (decay(a0, k0, x), decay(a1, k1, x));
            (c + y0 + y1, [1.0, d0[0], d1[0], d0[1], d1[1]])
        }),
        "Misra1b" => model!(case, |[a, b], [x, _]| {
            let r = 1.0 / (1.0 + b * x / 2.0);
            (a * (1.0 - r * r), [1.0 - r * r, a * x * r * r * r])
        }),
        "Misra1c" => model!(case, |[a, b], [x, _]| {
            let r = 1.0 / (1.0 + 2.0 * b * x).sqrt();
            (a * (1.0 - r), [1.0 - r, a * x * r * r * r])
        }),
        "Misra1d" => model!(case, |[a, b], [x, _]| {
            let r = 1.0 / (1.0 + b * x);
            (a * b * x * r, [b * x * r, a * x * r * r])
        }),
        "Nelson" => model!(case, |[c, a, k], [time, heat]| {
            let shape = time * (-k * heat).exp();
            (c - a * shape, [1.0, -shape, a * shape * heat])
        }),
        "Rat42" => model!(case, |[a, b, c], [x, _]| {
            let r = 1.0 / (1.0 + (b - c * x).exp());
            let slope = a * r * (1.0 - r);
            (a * r, [r, -slope, x * slope])
        }),
        "Rat43" => model!(case, |[a, b, c, d], [x, _]| {
            let growth = (b - c * x).exp();
            let log = (1.0 + growth).ln();
            let shape = (-log / d).exp();
            let slope = a * shape * growth / (d * (1.0 + growth));
            (a * shape, [shape, -slope, x * slope, a * shape * log / (d * d)])
        }),
        "Roszman1" => model!(case, |[a, b, c, d], [x, _]| {
            let r = 1.0 / (PI * ((x - d) * (x - d) + c * c));
            (a - b * x - (c / (x - d)).atan() / PI, [1.0, -x, -(x - d) * r, -c * r])
        }),
        _ => panic!("no model is written for {name}"),
    }
}

#[inline(always)]
fn decay(size: f64, rate: f64, x: f64) -> (f64, [f64; 2]) {
    let shape = (-rate * x).exp();
    (size * shape, [shape, -x * size * shape])
}

#[inline(always)]
fn peak(height: f64, centre: f64, width: f64, x: f64) -> (f64, [f64; 3]) {
    let z = (x - centre) / width;
    let shape = (-z * z).exp();
    let slope = 2.0 * height * shape * z / width;
    (height * shape, [shape, slope, slope * z])
}

#[inline(always)]
fn cycle(period: f64, a: f64, b: f64, x: f64) -> (f64, [f64; 3]) {
    let angle = TAU * x / period;
    let (sin, cos) = angle.sin_cos();
    (a * cos + b * sin, [(a * sin - b * cos) * angle / period, cos, sin])
}
