//! The README's commands run as written.

use crate::support::{Folder, data, stdout};

#[test]
fn every_command_runs_and_the_first_prints_what_is_shown() {
    let (readme, folder) = (std::fs::read_to_string(data("../README.md")).unwrap(), Folder::new());
    let commands = readme.lines().filter_map(|line| {
        line.strip_prefix("cargo run --release -- ")
            .or(line.strip_prefix("stagefit ").filter(|rest| rest.contains(" --model ")))
    });
    let reports = Vec::from_iter(commands.map(|command| {
        let pieces = command.split('\'').enumerate();
        let words = pieces.flat_map(|(at, piece)| {
            if at % 2 == 1 { vec![piece] } else { piece.split_whitespace().collect() }
        });
        let arguments = Vec::from_iter(words.map(|word| match word.strip_prefix("data/") {
            Some(name) => data(name),
            None if word.ends_with(".svg") => folder.path(word),
            None => word.into(),
        }));
        stdout(&Vec::from_iter(arguments.iter().map(String::as_str)), "")
    }));
    assert_eq!(reports.len(), 6);
    assert!(reports[5].contains("no skill"));

    // The numbers depend on the CPU, but the words do not.
    let shown = readme.split("```text").nth(1).unwrap().split("```").next().unwrap();
    for word in shown.split_whitespace().filter(|word| word.chars().all(char::is_alphabetic)) {
        assert!(reports[0].contains(word), "the report lacks `{word}`");
    }
}
