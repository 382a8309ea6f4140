//! A short run of the benchmark of `select`, on other seeds.

use stagefit_benches::problems::kinds::choices::{ASIDE, TUNED};
use stagefit_benches::problems::kinds::{Colour, Dice};

#[test]
fn the_formula_that_made_the_data_is_chosen() {
    for (name, draw) in TUNED.iter().chain(&ASIDE) {
        let is_wrong =
            |&seed: &u64| !draw(&mut Dice::new(seed), Colour::White).is_made_rightly(seed).unwrap();
        let wrong = Vec::from_iter((1000..1008).filter(is_wrong));
        let allowed = if *name == "two decays" { 0 } else { 2 };
        assert!(wrong.len() <= allowed, "{name}: wrong on seeds {wrong:?}");
    }
}
