//! Short runs of the benchmarks of false alarms and surrogates, on other seeds.

use stagefit_benches::problems::kinds::Colour;
use stagefit_benches::problems::kinds::findings::{
    ASIDE, Design, PROBES, STEP, TUNED, against_surrogates,
};

const FIRST_SEED: u64 = 1_000_000;

fn share(of: &[f64], test: fn(f64) -> bool) -> f64 {
    of.iter().filter(|&&value| test(value)).count() as f64 / of.len() as f64
}

#[test]
fn terms_in_noise_are_doubted_and_planted_ones_are_not() {
    let colours = [Colour::White, Colour::Time(0.8), Colour::Walk, Colour::Flicker];
    let (mut in_noise, mut planted, mut seeds) = (Vec::new(), Vec::new(), FIRST_SEED..);
    for (formula, colour) in
        TUNED.into_iter().chain(ASIDE).chain([STEP]).flat_map(|f| colours.map(|c| (f, c)))
    {
        for ((rows, is_even), seed) in [(120, true), (60, false)].into_iter().zip(&mut seeds) {
            let design = Design { formula, rows, is_even, is_weighted: seed % 3 == 0, colour };
            in_noise.extend(design.in_noise(seed).unwrap());
            planted.extend(design.planted(seed).unwrap());
        }
    }
    assert!(in_noise.len() > 100 && share(&in_noise, |p| p > 0.05) >= 0.9, "{in_noise:?}");
    assert!(planted.len() > 60 && share(&planted, |p| p > 0.05) <= 0.07, "{planted:?}");
}

#[test]
fn surrogates_pass_little_noise_and_every_plain_cycle() {
    let p_values = |probe, noise, is_planted, runs| {
        let test = |seed| against_surrogates(probe, noise, is_planted, seed).unwrap();
        Vec::from_iter((FIRST_SEED..FIRST_SEED + runs).filter_map(test))
    };
    let ([cycle, _, peak], red, skewed) =
        (PROBES, (Colour::Rows(0.8), false), (Colour::White, true));
    for (probe, noise) in [(cycle, red), (cycle, skewed), (peak, skewed)] {
        let in_noise = p_values(probe, noise, false, 20);
        assert!(share(&in_noise, |p| p <= 0.05) <= 0.2, "{}: {in_noise:?}", probe.0);
    }
    assert_eq!(p_values(cycle, red, true, 5), [0.05; 5]);
}
