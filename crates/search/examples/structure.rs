//! A hand-written model that tells the search what a formula would: which parameters are linear,
//! which one is a frequency, and its derivatives. It then needs no bounds and no starts.

use std::f64::consts::{PI, TAU};

use search::{Frequency, Parameter, Search, Structure, Term};

const LEVEL: usize = 0;
const AMPLITUDE: usize = 1;
const PHASE: usize = 2;
const HERTZ: usize = 3;
const DAMPING: usize = 4;

fn main() -> Result<(), search::Error> {
    let times: Vec<f64> = (0..2000).map(|sample| f64::from(sample) / 48_000.0).collect();
    // The sine and cosine of the ringing at time `t`, under its envelope.
    let ringing = |p: &[f64], t: f64| {
        let (envelope, (sin, cos)) =
            ((-p[DAMPING] * t).exp(), (TAU * p[HERTZ] * t + p[PHASE]).sin_cos());
        (envelope * sin, envelope * cos)
    };
    let signal = |p: &[f64], t: f64| p[LEVEL] + p[AMPLITUDE] * ringing(p, t).0;
    let noise = |sample: u32| 0.1 * f64::from(sample * sample).sin();
    let observed: Vec<f64> = times
        .iter()
        .zip(0..)
        .map(|(&t, sample)| signal(&[0.2, 0.8, 1.0, 7350.0, 90.0], t) + noise(sample))
        .collect();

    let parameters = [
        Parameter::free("level"),
        Parameter::free("amplitude"),
        Parameter::new("phase", -PI..=PI).periodic(),
        Parameter::free("hertz"),
        Parameter::free("damping").likely(0.0..=500.0),
    ];
    let model = search::from_fn(parameters, |p, out| {
        out.iter_mut().zip(&times).for_each(|(out, &t)| *out = signal(p, t))
    })
    .with_derivative(|p, parameter, out| {
        for (out, &t) in out.iter_mut().zip(&times) {
            let (sin, cos) = ringing(p, t);
            *out = match parameter {
                LEVEL => 1.0,
                AMPLITUDE => sin,
                PHASE => p[AMPLITUDE] * cos,
                HERTZ => p[AMPLITUDE] * cos * TAU * t,
                _ => -p[AMPLITUDE] * sin * t,
            };
        }
    })
    .with_structure(Structure {
        terms: vec![Term::linear(LEVEL, []), Term::sinusoid(AMPLITUDE, PHASE, [HERTZ, DAMPING])],
        frequencies: vec![Frequency::cycles(HERTZ, times.clone())],
        ..Structure::default()
    });

    let fit = Search::new(&model, &observed).run()?;
    for estimate in &fit.parameters {
        println!(
            "{:>9} = {:9.3} ± {:.3}",
            estimate.name,
            estimate.value,
            estimate.stderr.unwrap_or(f64::NAN)
        );
    }
    fit.account.agreement.inspect(|agreement| println!("{agreement}"));
    Ok(())
}
