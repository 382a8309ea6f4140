//! Streams the rows into columns, and tells them from comments, notes and totals.

mod builder;
mod comments;
mod parallel;
mod rows;
mod totals;

use std::io::Read;
use std::sync::OnceLock;

use crate::choice::DecimalMark;
use crate::error::{Error, excerpt};
use crate::kind::Kind;
use crate::layout::{Head, Layout};
use crate::note::Note;
use crate::options::Options;
use crate::table::{Format, Table};
use crate::text::{Blocks, Lines};
use builder::ColumnBuilder;
use rows::Body;
use totals::LastRow;

pub fn read(
    head: &Head,
    blocks: &mut Blocks<impl Read>,
    layout: &Layout,
    options: &Options,
) -> Result<Table, Error> {
    let new_column = |(index, &kind): (usize, &Kind)| {
        ColumnBuilder::new(
            kind,
            layout.decimal,
            options,
            options.is_label(&layout.headings[index], index),
        )
    };
    let mut body =
        Body::new(layout, options, layout.kinds.iter().enumerate().map(new_column).collect());
    for (number, block) in &head.blocks {
        let mut lines = Lines { rest: block, number: *number };
        while lines.number < layout.first_line && lines.next()?.is_some() {}
        body.next_line = lines.number;
        body.take_block(lines.rest)?;
    }
    body.take_blocks(blocks)?;
    match head.lines.last() {
        Some(last) if body.rows == 0 => {
            Err(Error::NoRows { line: last.number, text: excerpt(&last.text) })
        }
        _ => finish(body),
    }
}

fn finish(body: Body) -> Result<Table, Error> {
    let Body { layout, options, mut columns, mut rows, row_lines, comments, trailer, .. } = body;
    let mut notes = Vec::from_iter(comments::notes(&comments));
    let mut left_out = trailer.map(|trailer| (trailer.first, trailer.last));
    let line = row_lines.line(rows - 1);
    match totals::judge(&columns, rows) {
        LastRow::Data => {}
        LastRow::Doubtful => notes.push(Note::PossibleTotals { line }),
        LastRow::Totals => {
            columns.iter_mut().for_each(|column| column.pop(line));
            rows -= 1;
            left_out = Some((line, left_out.map_or(line, |(_, last)| last)));
        }
    }
    notes.extend(left_out.map(|(first, last)| Note::LeftOut { first, last }));

    let builders = columns.into_iter().zip(&layout.headings).zip(1..);
    let mut columns: Vec<_> =
        builders.map(|((column, heading), number)| column.finish(heading, number)).collect();
    // Separators at the ends of the lines do not make columns.
    while columns.pop_if(|c| c.heading.is_empty() && c.kind == Kind::Empty).is_some() {}
    comments::check_one_table(&comments, &columns, rows)?;
    let format = Some(Format {
        separator: layout.separator,
        decimal: layout.decimal.unwrap_or(DecimalMark::Point),
        header: layout.header_line,
    });
    let missing_words = options.missing.clone();
    let has_row_labels = OnceLock::new();
    Ok(Table { columns, rows, row_lines, time: None, format, missing_words, notes, has_row_labels })
}
