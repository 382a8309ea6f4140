//! Every way of saving a table gives the same values, or a message that names the cause.

use table::{DecimalMark, MAX_COLUMNS, MAX_LINE_BYTES, Note, Options, Table};

use crate::support::{assert_refused, read, read_with, values};

#[track_caller]
fn assert_usual(text: impl AsRef<[u8]>, [x, y]: [&str; 2]) {
    let table = read(&text);
    let shown = String::from_utf8_lossy(text.as_ref());
    let column =
        |name| table.column(name).and_then(|column| column.values()).map_err(|e| e.to_string());
    assert_eq!(column(x), Ok(&[1.0, 2.0, 3.0][..]), "{shown}");
    assert_eq!(column(y), Ok(&[0.5, -1.25, 1200.0][..]), "{shown}");
}

#[test]
fn tables_with_a_header() {
    for text in [
        "x,y\n1,0.5\n2,-1.25\n3,1200\n",
        "\u{feff}x,y\r\n1,0.5\r\n2,-1.25\r\n3,1200",
        "x,y\r1,.5\r2,\u{2212}1.25\r3,1.2D3\r",
        "X , Y \n1 , 0.5\n\n  \n2 , -1.25\n3 , 1.2e3\n,\n,\n",
        "x;y\n1;0,5\n2;-1,25\n3;1.200,0\n",
        "x\ty\n1\t0,5\n2\t-1,25\n3\t1\u{a0}200\n",
        "x\ty\n1\t\t0.5\n2\t\t-1.25\n3\t\t1200\n",
        "  x     y\n---  ----\n  1   0,5\n  2 -1,25 # checked\n  3  1200\n",
        "\"x\", \"y\"\n\"1\", \"0.5\"\n\"2\", \"-1.25\"\n\"3\", \"1,200\"\n",
        "x,y\n1,\"0,5\"\n2,\"-1,25\"\n3,1200\n",
        "x,y,\n1,0.5,\n2,-1.25,\n3,1200,\n",
        "x,y\n1,0.5,\n2,-1.25,\n3,1200,\n",
        "x,y,note\n1,0.5\n2,-1.25,\"two\nlines, \"\"quoted\"\"\"\n3,1200,5\" pipe\n",
        "```\n| x | y |\n|---|--:|\n| 1 | 0.5 |\n| 2 | -1.25 |\n| 3 | 1200 |\n```\n",
        "sep=;\nx;y\n1;0.5\n2;-1.25\n3;1200\n",
        "Run 7, \"cold\nStation,1234\nExported,2024-01-31\n\nx,y\n1,0.5\n2,-1.25\n3,1200\n",
        "Title,\n,\nx,y\n(s),mm\n1,0.5\n2,-1.25\n3,1200\nTotal,1199.25\n\nSource: a gauge\n",
        "x,y\nseconds,metres\n1,0.5\n2,-1.25\n3,1200\n,1199.25\n",
        "x,y\n-,-\n1,0.5\n2,-1.25\n3,1200\n",
        "Input,Output\nx,y\n1,0.5\n2,-1.25\n3,1200\n",
        "# made by a script\n# x y\n1 0.5\n# a pause\n2 -1.25\n3 1200\n",
        "\"x\" \"y\"\n\"1\" 1 0.5\n\"2\" 2 -1.25\n\"3\" 3 1200\n",
        ",x,y\n0,1,0.5\n1,2,-1.25\n2,3,1200\n",
        "site\tx\ty\nPier 12 north\t1\t0.5\nPier 3 east\t2\t-1.25\nPier 9 west\t3\t1200\nTotal\t6\t9\n",
    ] {
        assert_usual(text, ["x", "y"]);
    }
    assert_usual("Age (s)  Level (m)\n1 0.5\n2 -1.25\n3 1200\n", ["Age (s)", "level_m"]);
    assert_usual("id,2019,2020\n7,1,0.5\n8,2,-1.25\n9,3,1200\n", ["2019", "2020"]);
    assert_usual(b"x,T \xb0C\n1,0.5\n2,-1.25\n3,1200\n", ["x", "2"]);
    let utf16 = "\u{feff}x\ty\r\n1\t0.5\r\n2\t-1.25\r\n3\t1200\r\n".encode_utf16();
    assert_usual(utf16.flat_map(u16::to_le_bytes).collect::<Vec<_>>(), ["x", "y"]);
}

#[test]
fn row_labels_and_logger_lines_leave_the_defaults_as_they_are() {
    for text in [
        "\"conc\" \"abs\"\n0 1 0.5\n1 2 -1.25\n2 3 1200\n",
        "\"conc\" \"abs\"\n\"a\" 1 0.5\n\"b\" 2 -1.25\n\"c\" 3 1200\n",
        "conc\tabs\n1\t1\t0.5\n2\t2\t-1.25\n3\t3\t1200\n",
        "   conc    abs\n7     1    0.5\n4     2  -1.25\n9     3   1200\n",
        ",conc,abs\n0,1,0.5\n1,2,-1.25\n2,3,1200\n",
        "Unnamed: 0,conc,abs\n0,1,0.5\n1,2,-1.25\n2,3,1200\n",
        "TOA5,Pier,CR1000,1234\nconc,abs\nRN,Deg C\n,Avg\n1,0.5\n2,-1.25\n3,1200\n",
        "conc,abs\nmg/l,%\nSmp,Avg\n1,0.5\n2,-1.25\n3,1200\n",
        "Site,North\nNote,\nconc,abs\n1,0.5\n2,-1.25\n3,1200\n",
    ] {
        assert_usual(text, ["conc", "abs"]);
        let table = read(text);
        let x = table.x(None).unwrap();
        assert_eq!([x.name(), table.y(None, Some(x)).unwrap().name()], ["conc", "abs"], "{text}");
    }
    assert_usual("Annual flows\n1990 1 0.5\n1991 2 -1.25\n1992 3 1200\n", ["column2", "column3"]);
    assert_refused("x,y\n1,5,2\n2,5,3\n", "x", "needs quotes");
    assert!(read(",a,b\n0.5,1,2\n0.7,3,4\n").x(None).is_err());
}

#[test]
fn tables_without_a_header() {
    for text in [
        "1,0.5\n2,-1.25\n3,1200\n",
        "1 ,0.5\n2 ,-1.25\n3 ,1200\n",
        "1;0,5\n2;-1,25\n3;1200\n",
        "1 0,5\n2 -1,25\n3 1200\n",
        "Levels at the north pier\n1 0.5\n2-1.25\n3 1200\n",
    ] {
        assert_usual(text, ["1", "column2"]);
    }
    assert_eq!(values(&read("1,5\n2,7\n"), "2"), [Some(5.0), Some(7.0)]);
    assert_eq!(values(&read("flow\n1,5\n2,7\n"), "flow"), [Some(1.5), Some(2.7)]);
}

#[test]
fn a_bad_cell_in_any_row_faults_only_its_column() {
    for (bad, cause) in [("about 2", "`about 2`"), ("inf", "infinite"), ("1e999", "infinite")] {
        for (row, column) in (0..3).flat_map(|row| [(row, 0), (row, 1)]) {
            let mut cells = [["1", "2"]; 3];
            cells[row][column] = bad;
            let text = format!("a,b\n{}", cells.map(|row| row.join(",")).join("\n"));
            assert_refused(&text, ["a", "b"][column], cause);
            assert_refused(&text, ["a", "b"][column], &format!("line {}", row + 2));
            assert_eq!(values(&read(&text), ["b", "a"][column]).len(), 3);
        }
    }
}

#[test]
fn misshapen_tables_are_refused() {
    for (text, cause) in [
        ("", "empty"),
        ("x,y\n", "no rows"),
        ("PK\x03\x04\0\0", "not a text table"),
        ("x,y\n1,5,2,5\n2,5,3,5\n", "needs quotes"),
        ("x,y\n1,2\n3,4\n5,6,7\n", "line 4 has 3 fields"),
        ("x,y,z\n1,2\n3,4,5\n6,7,8\n", "line 2 has 2 fields"),
        ("1 2\n3 4 5\n6 7 8\n", "line 1 has 2 fields"),
        ("x y z\n1 2 3\n4 5 6\n7   9\n", "line 4 has 2 fields"),
        ("x,y\n1,2\n3\n5,6\n", "line 3"),
        ("x,y\n1,2\n\nSecond run\nx,y\n3,4\n", "two tables"),
        ("x;y\n1.234;5\n2.345;6\n", "`decimal = comma`"),
        ("x,y\n\"1,234\",5\n987,6\n", "`decimal = comma`"),
        ("x;y\n1,5;5\n2,5;6\n3.5;7\n", "`decimal = comma`"),
    ] {
        assert_refused(text, "1", cause);
    }
}

#[test]
fn options_settle_what_is_open() {
    let comma = Options { decimal: Some(DecimalMark::Comma), ..Options::default() };
    assert_eq!(values(&read_with("x;y\n1.234;5\n", &comma), "x"), [Some(1234.0)]);
    let header = |line| Options { header: Some(line), ..Options::default() };
    let text = "title\nsite,2019,2020\nnorth,1,2\n";
    assert_eq!(values(&read_with(text, &header(2)), "2020"), [Some(2.0)]);
    assert_eq!(read_with("a b\n1 2\n", &header(0)).columns()[0].name(), "column1");
}

#[test]
fn rows_keep_their_lines_across_blocks() {
    let rows = (0..40_000).map(|row| format!("{row},\"a\r\nb\"\r\n"));
    let table = read(format!("# note\r\nn,text\r\n{}", rows.collect::<String>()));
    let numbers = table.column("n").unwrap().values().unwrap();
    assert!(numbers.iter().copied().eq((0..40_000).map(f64::from)));
    assert_eq!([0, 1, 39_999].map(|row| table.line(row)), [3, 5, 80_001]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let endless = Table::read(std::io::repeat(b'7'), &Options::default());
    assert!(endless.unwrap_err().to_string().contains("line 1 is longer"));
    let unclosed = format!("x,y\n1,\"open\n{}", "2,3\n".repeat(MAX_LINE_BYTES));
    assert_refused(unclosed, "x", "line 2 is longer");
    assert_refused(format!("{}\n1,2\n", "a,".repeat(5000)), "1", "line 2 has 2 fields");
    assert_eq!(read(vec!["1"; MAX_COLUMNS].join(",")).columns().len(), MAX_COLUMNS);
    assert_refused(vec!["1"; MAX_COLUMNS + 1].join(","), "1", "limit of 10000 columns");
}

#[test]
fn late_changes_in_a_long_file_are_seen() {
    const ROWS: usize = 400_000;
    let row = |n: usize| {
        let late = if n < 300_000 { "" } else { "2.5" };
        let bad = if n == 350_000 { "?x" } else { "1" };
        let day = if n == 390_000 { 13 } else { 2 };
        let pause = if n == 100_000 { "# a pause\n" } else { "" };
        format!("{pause}{n},{late},{bad},1/{day}/2024\n")
    };
    let text = format!("n,late,bad,day\n{}Total,9,9,\n", (0..ROWS).map(row).collect::<String>());
    let table = read(&text);
    assert!(values(&table, "n").into_iter().eq((0..ROWS).map(|n| Some(n as f64))));
    assert!(
        values(&table, "late").into_iter().eq((0..ROWS).map(|n| (n >= 300_000).then_some(2.5)))
    );
    assert!(values(&table, "day").into_iter().eq((0..ROWS).map(|n| Some(if n == 390_000 {
        11.0
    } else {
        0.0
    }))));
    assert!(table.column("bad").unwrap().values().unwrap_err().to_string().contains("line 350003"));
    assert_eq!([99_999, 100_000, ROWS - 1].map(|row| table.line(row)), [100_001, 100_003, 400_002]);
    assert_eq!(table.notes(&[]), [Note::LeftOut { first: 400_003, last: 400_003 }]);
    assert_refused(text.replace("\n200000,", "\nPart two\n200000,"), "n", "line 200003");
}
