//! Columns of text.

use table::{Options, Table};

use crate::support::{read, read_with};

fn texts<'a>(table: &'a Table, name: &str) -> Vec<Option<&'a str>> {
    let labels = table.column(name).unwrap().labels().unwrap();
    (0..table.rows()).map(|row| labels.get(row)).collect()
}

#[test]
fn each_row_has_its_text_as_written() {
    let table =
        read("n,site\n1, Brest \n2,\"Le \"\"Havre\"\", port\"\n3,\n4,brest\n5,07\n6,Brest\n");
    let [brest, havre] = [Some("Brest"), Some("Le \"Havre\", port")];
    assert_eq!(texts(&table, "site"), [brest, havre, None, Some("brest"), Some("07"), brest]);
    assert_eq!(table.column("site").unwrap().labels().unwrap().levels().len(), 4);
    assert!(table.column("n").unwrap().labels().is_none());
}

#[test]
fn none_and_a_dash_are_labels_among_words() {
    let text = "n,drug\n1,none\n2,-\n3,NA\n4,+\n";
    assert_eq!(texts(&read(text), "drug"), [Some("none"), Some("-"), None, Some("+")]);
    assert_eq!(read(text).column("drug").unwrap().missing(), 1);
    let options = Options { missing: vec!["-".into()], ..Options::default() };
    assert_eq!(texts(&read_with(text, &options), "drug")[1], None);
}

#[test]
fn a_row_of_totals_leaves_no_level() {
    let table = read("site,n\na,120\nb,231\nc,347\nall,698\n");
    assert_eq!(table.column("site").unwrap().labels().unwrap().levels(), ["a", "b", "c"]);
}

#[test]
fn labels_keep_to_their_rows_in_a_long_file() {
    // The column seems empty for many blocks, and the rest is read on several threads.
    let label = |row| if row < 100_000 { "none".into() } else { format!("well {}", row % 96) };
    let rows = String::from_iter((0..400_000).map(|row| format!("{row},{}\n", label(row))));
    let table = read(format!("n,well\n{rows}"));
    let found = texts(&table, "well");
    assert!((0..400_000).all(|row| found[row] == Some(&label(row))));
}
