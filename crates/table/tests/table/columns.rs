//! Missing values, and finding columns.

use table::Options;

use crate::support::{assert_refused, read, read_with, values};

fn column(cells: &str) -> String {
    let rows = cells.split(' ').enumerate().map(|(row, cell)| format!("{row},{cell}\n"));
    format!("n,v\n{}", rows.collect::<String>())
}

#[test]
fn words_for_no_value_are_counted() {
    let table = read(column("1  NaN NA n/a *** - #N/A #DIV/0! 2"));
    assert_eq!((table.rows(), table.column("v").unwrap().missing()), (10, 8));
    assert_eq!(values(&read("a,b\n#N/A,1\n2,3\n"), "a"), [None, Some(2.0)]);
}

#[test]
fn far_sentinels_are_missing_and_near_ones_are_data() {
    for (cells, missing) in [
        ("25.1 -99.99 27.3 26", 1),
        ("19 63400 -9999 207", 1),
        ("-2 1.5 -999 -9999 0.3", 2),
        ("21 22 9999 24 23 20", 1),
        ("-9999 -9999", 2),
        ("-950 -999 -700 -20", 0),
        ("997 998 999", 0),
        ("12 57 99 80 33 4", 0),
        ("-1 1 -1 -1 1", 0),
        ("-1 0 1 2 3", 0),
        ("-1 -1 -1", 0),
        ("-2000 -999 500", 0),
    ] {
        let read = values(&read(column(cells)), "v");
        assert_eq!(read.iter().filter(|value| value.is_none()).count(), missing, "{cells}");
    }
}

#[test]
fn a_doubtful_sentinel_is_the_users_to_settle() {
    let text = column("-42 35 -99.9 3");
    assert_refused(
        &text,
        "v",
        "-99.9 on line 4 may stand for a missing value; give `missing = -99.9`",
    );
    assert_refused(column("-1 -1 -1 22 30 27"), "v", "`missing = -1`");
    assert_refused(column("-99 0 99"), "v", "`missing = -99`");
    let with = |word: &str| {
        let options = Options { missing: vec![word.into()], ..Options::default() };
        values(&read_with(&text, &options), "v")[2]
    };
    assert_eq!((with("-99.90"), with("none")), (None, Some(-99.9)));
}

#[test]
fn columns_are_found_by_name_then_number_then_case() {
    let text = "t,T,Flow,1,dup,dup\n1,2,3,4,5,6\n";
    let table = read(text);
    assert_eq!(
        ["t", "T", "FLOW", "1", "5"].map(|n| table.column(n).unwrap().number()),
        [1, 2, 3, 4, 5]
    );
    assert_refused(text, "dup", "columns 5, 6");
    assert_refused(text, "flwo", "did you mean `Flow`?");
    assert_refused(text, "7", "no column `7`");
}

#[test]
fn near_misses_spare_short_parameter_names() {
    let table = read("AT,rainfall_mm,V (mV),Level\n1,2,3,4\n");
    let near = |name| table.near_miss(name).map(|column| column.number());
    assert_eq!(["rainfal_mm", "rainfall", "V", "level"].map(near), [2, 2, 3, 4].map(Some));
    assert_eq!(["a", "at", "v", "decay", "amp1"].map(near), [None; 5]);
}

#[test]
fn x_and_y_have_defaults() {
    let defaults = |text| {
        let table = read(text);
        let x = table.x(None).ok();
        (x.map(|x| x.number()), table.y(None, x).ok().map(|y| y.number()))
    };
    assert_eq!(defaults("a,b\n1,2\n"), (Some(1), Some(2)));
    assert_eq!(defaults("y,x\n1,2\n"), (Some(2), Some(1)));
    assert_eq!(defaults("flow,day,flag\n1,2020-01-01,A\n"), (Some(2), Some(1)));
    assert_eq!(defaults("year,month,flow\n2020,1,5\n"), (Some(4), Some(3)));
    assert_eq!(defaults("a,b,c\n1,2,3\n"), (None, None));
}
