//! The Gram matrix of a least-squares fit, at the shapes that fits have.

use std::hint::black_box;

use anyhow::Result;
use metrics_core::{AlignedVec, Backend};
use serde_json::json;
use stagefit_benches::series::pair;
use stagefit_benches::{Flags, Table, duration, peers};

use crate::race::{Race, Timing};

const SHAPES: [(usize, usize); 8] =
    [(14, 3), (250, 8), (1800, 3), (1800, 13), (1800, 35), (9000, 35), (2000, 200), (1_000_000, 8)];

pub fn run(flags: &Flags) -> Result<()> {
    let peer_names = ["OpenBLAS dsyrk", "OpenBLAS dgemm"].into_iter().filter(|_| flags.peers);
    let mut table = Table::new(["Rows × columns", "GFLOP/s", "gram"].into_iter().chain(peer_names));
    for (rows, count) in SHAPES {
        let owned: Vec<AlignedVec> = (0..count).map(|variant| pair(rows, variant).0).collect();
        let columns: Vec<&[f64]> = owned.iter().map(|column| &column[..]).collect();
        let corner = columns[0].iter().zip(columns[count - 1]).map(|(a, b)| a * b).sum();
        let mut out = vec![0.0; count * count];

        let mut race = Race::default();
        race.enter("gram", corner, || {
            Backend::detect().gram(black_box(&columns), &mut out);
            out[count - 1]
        })?;
        let mut timings = race.run();
        if flags.peers {
            let request = json!({ "rows": rows, "columns": count });
            timings.extend(peers::rust::<Vec<Timing>>("kernels", &request)?);
        }
        timings.iter().try_for_each(|timing| timing.check(corner, 1e-9))?;

        let rate = (rows * count * (count + 1)) as f64 / timings[0].seconds / 1e9;
        let labels = [format!("{rows} × {count}"), format!("{rate:.1}")];
        table.row(labels.into_iter().chain(timings.iter().map(|timing| duration(timing.seconds))));
    }
    println!("{table}");
    Ok(())
}
