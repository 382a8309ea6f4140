//! Columns of text.

use table::{Options, Table};

use crate::support::{read, read_with, values};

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

#[test]
fn the_names_of_groups_keep_their_spelling_in_any_file() {
    let names = ["ctrl", "1.1", "1.10", "2", "1e3"];
    for (text, column) in [
        ("Site,n\nctrl,5\n1.1,6\n1.10,7\n2.0,8\n1e3,9\n", "site"),
        ("A title\n\nn;site\n5;ctrl\n6;1,1\n7;1,10\n8;2,0\n9;1e3\n", "site"),
        ("ctrl 5\n1.1 6\n1.10 7\n2 8\n1e3 9\n", "1"),
    ] {
        let table = read_with(text, &Options { labels: vec![column.into()], ..Options::default() });
        assert_eq!(table.column(column).unwrap().categories().unwrap().levels(), names, "{text}");
    }
}

#[test]
fn stacked_columns_go_one_below_another() {
    let wide = read("x,a,b\n1,10,30\n2,20,\n");
    let stacked = ["a", "b"].map(|name| wide.column(name).unwrap());
    let long = wide.stack(&stacked, "well", "y").unwrap();
    assert_eq!(texts(&long, "well"), ["a", "a", "b", "b"].map(Some));
    assert_eq!(values(&long, "x"), [1.0, 2.0, 1.0, 2.0].map(Some));
    assert_eq!(values(&long, "y"), [Some(10.0), Some(20.0), Some(30.0), None]);
    assert_eq!(long.place(3), wide.place(1));
}
