//! Whether terms that are fitted to noise are told from real ones.

use anyhow::Result;
use stagefit_benches::problems::kinds::Colour;
use stagefit_benches::problems::kinds::findings::{
    ASIDE, Design, PROBES, STEP, Shape, TUNED, against_surrogates,
};
use stagefit_benches::{Table, Targets};

use crate::Arguments;

/// A chance above this draws the warning.
const LEVEL: f64 = 0.05;
const ROWS: [usize; 4] = [30, 100, 400, 2000];
/// Each design is run once for so many of `--seeds`, as there are hundreds of designs.
const SEEDS_PER_RUN: u64 = 5;
/// Each test against surrogates is run so many times for each of `--seeds`.
const TESTS_PER_SEED: u64 = 10;

/// The counts for the designs that have something in common.
#[derive(Default)]
struct Tally {
    in_noise: usize,
    in_noise_warned: usize,
    found: usize,
    found_warned: usize,
    elsewhere: usize,
}

impl Tally {
    fn add(&mut self, in_noise: &[f64], planted: Option<f64>) {
        self.in_noise += in_noise.len();
        self.in_noise_warned += in_noise.iter().filter(|&&chance| chance > LEVEL).count();
        self.found += usize::from(planted.is_some());
        self.found_warned += usize::from(planted.is_some_and(|chance| chance > LEVEL));
        self.elsewhere += usize::from(planted.is_none());
    }

    fn warned(&self) -> [f64; 2] {
        [percent(self.in_noise_warned, self.in_noise), percent(self.found_warned, self.found)]
    }
}

fn percent(part: usize, whole: usize) -> f64 {
    100.0 * part as f64 / whole as f64
}

pub fn false_alarms(arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let aside = [Colour::White, Colour::Rows(0.7), Colour::Walk, Colour::Buried, Colour::Smoothed];
    let sets = [
        ("tuned", designs(&TUNED, &Colour::TUNED, false)),
        ("step", designs(&[STEP], &Colour::TUNED, false)),
        ("set-aside", designs(&ASIDE, &aside, true)),
    ];
    for (set, designs) in sets.iter().filter(|(set, _)| arguments.wants(set)) {
        let mut tallies: Vec<((usize, String), Tally)> = Vec::new();
        let runs = (0..arguments.seeds.div_ceil(SEEDS_PER_RUN)).flat_map(|_| designs);
        for (seed, design) in (0..).zip(runs) {
            let (in_noise, planted) = (design.in_noise(seed)?, design.planted(seed)?);
            if arguments.verbose {
                println!("{design:?}, seed {seed}: in noise {in_noise:?}, planted {planted:?}");
            }
            for key in groups(design).into_iter().enumerate() {
                let at = tallies.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
                    tallies.push((key, Tally::default()));
                    tallies.len() - 1
                });
                tallies[at].1.add(&in_noise, planted);
            }
        }
        tallies.sort_by_key(|((kind, _), _)| *kind);
        let mut table = Table::new([
            "",
            "Terms in noise",
            "Warned",
            "Planted and found",
            "Warned",
            "Not found",
        ]);
        for ((_, name), tally) in &tallies {
            let [noise, real] = tally.warned().map(|share| format!("{share:.1}%"));
            let [in_noise, found, elsewhere] =
                [tally.in_noise, tally.found, tally.elsewhere].map(|n| n.to_string());
            table.row([name.clone(), in_noise, noise, found, real, elsewhere]);
        }
        println!("False alarms on the {set} designs:\n\n{table}");
        let [noise, real] = tallies[0].1.warned();
        targets.at_least(format!("{set} designs: % of terms in noise warned of"), noise, 92.0);
        // A small step has the spectrum of a random walk, so no such limit can be promised for it.
        if *set != "step" {
            targets.at_most(format!("{set} designs: % of planted terms warned of"), real, 3.0);
        }
    }
    Ok(())
}

/// Every combination. With `weights`, every other length has them.
fn designs(formulas: &[(&'static str, Shape)], colours: &[Colour], weights: bool) -> Vec<Design> {
    let mut designs = Vec::new();
    for (&formula, &colour) in formulas.iter().flat_map(|f| colours.iter().map(move |c| (f, c))) {
        for (at, rows) in ROWS.into_iter().enumerate() {
            designs.extend([true, false].map(|is_even| {
                let is_weighted = weights && (at % 2 == 0) == is_even;
                Design { formula, rows, is_even, is_weighted, colour }
            }));
        }
    }
    designs
}

/// The lines of the table that a design counts in.
fn groups(design: &Design) -> [String; 6] {
    [
        "All".into(),
        format!("`{}`", design.formula.0),
        design.colour.name(),
        format!("{} rows", design.rows),
        if design.is_even { "even" } else { "uneven" }.into(),
        if design.is_weighted { "weighted" } else { "unweighted" }.into(),
    ]
}

pub fn surrogates(arguments: &Arguments, targets: &mut Targets) -> Result<()> {
    let noises = [
        (Colour::White, false),
        (Colour::Rows(0.8), false),
        (Colour::White, true),
        (Colour::Rows(0.8), true),
    ];
    let mut table =
        Table::new(["", "Noise", "p ≤ 0.05 in noise", "p ≤ 0.05 when planted", "No test"]);
    let (runs, mut worst) = (TESTS_PER_SEED * arguments.seeds, 0.0);
    for (probe, noise) in PROBES.into_iter().flat_map(|probe| noises.map(|noise| (probe, noise))) {
        let mut refused = 0;
        let mut passed = |is_planted: bool| {
            let tests = (0..runs).map(|seed| against_surrogates(probe, noise, is_planted, seed));
            let p_values = Vec::from_iter(tests.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            refused += runs as usize - p_values.len();
            anyhow::Ok(percent(p_values.iter().filter(|&&p| p <= LEVEL).count(), p_values.len()))
        };
        let (size, power) = (passed(false)?, passed(true)?);
        worst = size.max(worst);
        table.row([
            format!("`{}`", probe.0),
            format!("{}{}", noise.0.name(), if noise.1 { ", skewed" } else { "" }),
            format!("{size:.1}%"),
            format!("{power:.1}%"),
            refused.to_string(),
        ]);
    }
    println!("Tests against 19 surrogates, {runs} of each:\n\n{table}");
    // Twice the level leaves room for the luck of the worst of twelve.
    targets.at_most("surrogates: most % of noise passed", worst, 200.0 * LEVEL);
    Ok(())
}
