//! The whole command, from reading a file to writing each of its outputs.

use std::fs::File;
use std::process::{Command, Stdio};

use anyhow::Result;
use stagefit_benches::problems::groups::{ASIDE, Design};
use stagefit_benches::{Table, duration, peers, time_once, workspace_root};

pub fn run() -> Result<()> {
    let (binary, folder) = (peers::build_command()?, workspace_root().join("target/groups"));
    std::fs::create_dir_all(&folder)?;
    let (family, mut table) =
        (ASIDE[1], Table::new(["Groups", "Terminal", "--table", "--json", "--out", "predict"]));
    for count in [12, 96, 1000, 100_000] {
        let (planted, mut file) = (
            family.plant(count, Design::Common, &[], 3),
            csv::Writer::from_writer(File::create(folder.join("data.csv"))?),
        );
        file.write_record(["well", "x", "y"])?;
        for (group, row) in planted
            .groups
            .iter()
            .enumerate()
            .flat_map(|(group, rows)| rows.clone().map(move |row| (group, row)))
        {
            file.write_record([
                format!("W{group}"),
                format!("{:.4}", planted.x[row]),
                format!("{:.4}", planted.y[row]),
            ])?;
        }
        file.flush()?;
        let fit = ["fit", "data.csv", "--model", family.formula, "--by", "well"];
        let flags: [&[&str]; 4] = [
            &[],
            &["--table", "table.csv"],
            &["--json"],
            &["--table", "table.csv", "--out", "fit.json"],
        ];
        let runs = flags
            .iter()
            .map(|flags| [&fit[..], flags].concat())
            .chain([vec!["predict", "fit.json", "data.csv"]]);
        let mut row = vec![count.to_string()];
        for arguments in runs {
            let mut command = Command::new(&binary);
            let (seconds, ended) = time_once(|| {
                peers::run(command.args(arguments).current_dir(&folder).stdout(Stdio::null()))
            });
            row.push(ended.map(|()| duration(seconds))?);
        }
        table.row(row);
    }
    println!("The command on growth curves of 24 rows, on all threads:\n\n{table}");
    Ok(())
}
