//! The groups as a table with a row for each, in text and in CSV.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display, Formatter};
use std::io::Write;

use search::Metric;

use super::report::{AT_A_TIME, Group, Groups};
use crate::advice::{Note, Warning};
use crate::error::Result;
use crate::fit::Fit;
use crate::text::Align::{Left, Right};
use crate::text::{Grid, bare, count, inert, seconds, significant, write_line};

/// The scores in the CSV. The text has the first, and JSON has them all.
const SCORES: [Metric; 4] = [Metric::Rmse, Metric::Mae, Metric::Cc, Metric::Nse];
/// What follows a name in the headings of its value, error and interval.
const ENDINGS: [&str; 4] = ["", "_stderr", "_lower", "_upper"];

/// What the table has besides the groups' labels.
struct Layout {
    /// The parameters and derived values of any group, and the place of each among those.
    names: Vec<String>,
    places: HashMap<String, usize>,
    has_holdout: bool,
    /// Whether some group's formula was written about another origin.
    has_models: bool,
}

impl Layout {
    fn new(groups: &Groups) -> Self {
        let first = groups.iter().find_map(|group| group.fit().ok());
        let fits = || {
            first.as_deref().into_iter().chain(groups.alone.values().flatten().map(|fit| &**fit))
        };
        let parameters = fits().flat_map(|fit| fit.parameters.iter().map(|own| &own.0));
        let derived = fits().flat_map(|fit| fit.derived.iter().map(|own| &own.0));
        let mut seen = HashSet::new();
        let names =
            Vec::from_iter(parameters.chain(derived).filter(|name| seen.insert(*name)).cloned());
        Self {
            places: names.iter().cloned().zip(0..).collect(),
            names,
            has_holdout: fits().any(|fit| fit.holdout.is_some()),
            has_models: fits().any(|fit| fit.model != groups.model),
        }
    }

    /// For each name, its value, its error and the ends of its interval.
    fn figures(&self, fit: &Fit) -> Vec<[Option<f64>; 4]> {
        let parameters =
            fit.parameters.iter().map(|(name, own)| (name, own.value, own.stderr, own.interval));
        let derived =
            fit.derived.iter().map(|(name, own)| (name, own.value, own.stderr, own.interval));
        let mut figures = vec![[None; 4]; self.names.len()];
        for (name, value, stderr, interval) in parameters.chain(derived) {
            if let Some(&place) = self.places.get(name) {
                figures[place] =
                    [Some(value), stderr, interval.map(|own| own.0), interval.map(|own| own.1)];
            }
        }
        figures
    }
}

impl Groups {
    /// Writes a row for each group: its values with their errors and intervals, its scores, and its
    /// warnings or why it failed.
    pub fn write_csv(&self, mut out: impl Write) -> Result<()> {
        let layout = Layout::new(self);
        let figures =
            layout.names.iter().flat_map(|name| ENDINGS.map(|ending| format!("{name}{ending}")));
        let scores = SCORES
            .iter()
            .map(|metric| metric.name())
            .chain(layout.has_holdout.then_some("holdout_rmse"));
        let texts = layout
            .has_models
            .then_some("model")
            .into_iter()
            .chain(["notes", "warnings", "failure"]);
        let others = ["rows"].into_iter().chain(scores).chain(texts).map(String::from);
        let (mut seen, mut headings) = (HashSet::new(), Vec::new());
        for mut heading in self.by.iter().cloned().chain(figures).chain(others) {
            while !seen.insert(heading.clone()) {
                heading.push('_');
            }
            headings.push(inert(&heading));
        }
        let mut writer = csv::WriterBuilder::new().has_headers(false).from_writer(&mut out);
        writer.write_record(&headings).map_err(bare)?;
        for (labels, figures, rows, scores, texts) in self.each(|group| self.cells(group, &layout))
        {
            writer.serialize((labels, figures, rows, scores, texts)).map_err(bare)?;
        }
        Ok(writer.flush()?)
    }

    #[allow(clippy::type_complexity, reason = "it is the row, in its order")]
    fn cells(
        &self,
        group: Group,
        layout: &Layout,
    ) -> (Vec<String>, Vec<[Option<f64>; 4]>, Option<usize>, Vec<Option<f64>>, Vec<String>) {
        let (fit, labels) =
            (group.fit(), group.labels().iter().map(|label| inert(label)).collect());
        let (fit, failure) = (fit.as_deref().ok(), fit.as_ref().err());
        let figures =
            fit.map_or_else(|| vec![[None; 4]; layout.names.len()], |fit| layout.figures(fit));
        let held_out = layout.has_holdout.then(|| fit?.holdout.as_ref()?.get(Metric::Rmse));
        let scores = SCORES.iter().map(|&metric| fit?.train.get(metric)).chain(held_out).collect();
        let model = layout.has_models.then(|| fit.map(|fit| fit.model.clone()));
        let notes = fit.map(|fit| {
            let own = fit
                .notes
                .iter()
                .zip(fit.notes.messages())
                .filter(|(note, _)| !self.notes.contains(note));
            Vec::from_iter(own.map(|own| own.1)).join(" | ")
        });
        let texts = [
            notes,
            fit.map(|fit| fit.warnings.messages().join(" | ")),
            failure.map(|own| own.to_string()),
        ];
        let texts = model.into_iter().chain(texts).map(|text| inert(&text.unwrap_or_default()));
        (labels, figures, fit.map(|fit| fit.train.rows), scores, texts.collect())
    }

    /// The report with the rows of only the `first` few groups.
    pub fn abridged(&self, first: usize) -> impl Display {
        fmt::from_fn(move |f| self.write(f, first))
    }

    fn write(&self, f: &mut Formatter<'_>, most: usize) -> fmt::Result {
        let (layout, all) = (Layout::new(self), self.iter().len());
        if let Some(mut first) = self.iter().find_map(|group| group.fit().ok()) {
            first.to_mut().model.clone_from(&self.model);
            first.write_heading(f)?;
        }
        let by = Vec::from_iter(self.by.iter().map(|name| format!("`{name}`"))).join(", ");
        write_line(f, "By", &format!("{by}: {}", count(all, "group")))?;

        let figures = layout.names.iter().flat_map(|name| [name.as_str(), "±"]);
        let scores = ["rmse"].into_iter().chain(layout.has_holdout.then_some("held out"));
        let headings = Vec::from_iter(
            self.by
                .iter()
                .map(String::as_str)
                .chain(["rows"])
                .chain(figures)
                .chain(scores)
                .chain([""]),
        );
        let is_number = |at: usize| (self.by.len()..headings.len() - 1).contains(&at);
        let aligns =
            Vec::from_iter((0..headings.len()).map(|at| if is_number(at) { Right } else { Left }));
        let mut lines = self.each(|group| line(group, &layout)).take(most).peekable();
        while lines.peek().is_some() {
            let mut grid = Grid::new(aligns.clone());
            grid.row(&headings);
            lines.by_ref().take(AT_A_TIME).for_each(|line| grid.row(line));
            write!(f, "\n{grid}")?;
        }
        if most < all {
            writeln!(f, "  and {} more.", all - most)?;
        }
        writeln!(
            f,
            "\nEach ± is a standard error. {} in {}.",
            count(all, "group"),
            seconds(self.seconds)
        )?;
        self.notes.write(f, "Notes")?;
        self.warnings.write(f, "Warnings")
    }
}

impl Display for Groups {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, usize::MAX)
    }
}

/// A group's cells in the text, which end with what there is to say against its fit.
fn line(group: Group, layout: &Layout) -> Vec<String> {
    let mut cells = Vec::from_iter(group.labels().iter().map(|label| label.replace('\n', " ")));
    let fit = match group.fit() {
        Ok(fit) => fit,
        Err(failure) => {
            cells.resize(
                cells.len() + 2 * layout.names.len() + 2 + usize::from(layout.has_holdout),
                String::new(),
            );
            cells.push(format!("failed: {}", failure.replace('\n', " ")));
            return cells;
        }
    };
    let shown = |value: Option<f64>, digits| {
        value.map_or(String::new(), |value| significant(value, digits))
    };
    cells.push(fit.train.rows.to_string());
    cells.extend(
        layout
            .figures(&fit)
            .into_iter()
            .flat_map(|[value, error, ..]| [shown(value, fit.digits - 1), shown(error, 3)]),
    );
    cells.push(shown(fit.train.get(Metric::Rmse), 4));
    cells.extend(
        layout
            .has_holdout
            .then(|| shown(fit.holdout.as_ref().and_then(|own| own.get(Metric::Rmse)), 4)),
    );
    let brief = |(warning, message): (&Warning, String)| {
        if let Warning::Search(own) = warning { own.to_string() } else { message }
    };
    let mut remarks = Vec::from_iter(fit.warnings.iter().zip(fit.warnings.messages()).map(brief));
    remarks.extend(fit.notes.iter().filter_map(|note| match note {
        Note::OriginMoved => Some(format!("fitted as {}", fit.model.replace('\n', "; "))),
        Note::LackOfFit { .. } => Some(note.to_string()),
        _ => None,
    }));
    cells.push(remarks.join("; "));
    cells
}
