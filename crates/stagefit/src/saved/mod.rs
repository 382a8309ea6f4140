//! A fit as a file, which every later release must still open.
//!
//! These types are the format that `docs/saved-fits.md` describes. They hold no type of the
//! libraries', so that nothing changes the format by accident.

mod bands;
mod groups;
mod predict;
mod prediction;
mod reading;
mod replay;
mod solve;
mod uncertainty;
mod weights;

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};

use formula::FormulaModel;
use search::Model;
use serde::{Deserialize, Serialize};

use groups::{SavedGroup, SavedIndex};
pub use prediction::{Band, Prediction};
use uncertainty::SavedUncertainty;
pub(crate) use uncertainty::confidence;

use crate::error::{Error, Result, ensure};
use crate::problem::{Problem, range_of};
use table::{Column, DayScale, Kind, Options, TimeScale, TimeUnit};

const FORMAT: &str = "stagefit-fit";
/// A fit with groups has the later version, so that a release which cannot read it says why.
const VERSIONS: [u64; 2] = [1, 2];
/// The most bytes in a saved fit.
const MAX_BYTES: u64 = 1 << 30;

/// All that it takes to apply a fit to other rows.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedFit {
    format: String,
    version: u64,
    formula: String,
    /// Each name in the formula that is a column.
    columns: BTreeMap<String, SavedColumn>,
    parameters: BTreeMap<String, SavedParameter>,
    time: Option<SavedTime>,
    /// Present if the fit rests on times of day.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    time_of_day: Option<SavedTimeOfDay>,
    /// The words that meant no value in the fitted table.
    #[serde(default)]
    missing: Vec<String>,
    /// The mean and deviation of each input of each `net`.
    #[serde(default)]
    standardizations: Vec<(f64, f64)>,
    /// Present if the formula runs along the rows.
    history: Option<History>,
    /// Present if the fit has standard errors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    uncertainty: Option<SavedUncertainty>,
    /// Each column that gives parameters their groups, by its name in the formula.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    indexes: BTreeMap<String, SavedIndex>,
    /// The columns whose groups were fitted apart, and those fits. There is then none at this level.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    by: Vec<SavedColumn>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    groups: Vec<SavedGroup>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedColumn {
    name: String,
    /// Its place in the table, which tells apart columns of one name.
    number: usize,
    holds: Holds,
}

/// What a column's cells were, before any time scale was applied.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Holds {
    Numbers,
    Years,
    Dates,
    Text,
}

impl Holds {
    fn is_time(self) -> bool {
        matches!(self, Self::Years | Self::Dates)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedParameter {
    value: f64,
    stderr: Option<f64>,
    #[serde(default)]
    fixed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedTime {
    unit: String,
    origin: String,
    date_order: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct SavedTimeOfDay {
    column: String,
    unit: String,
    /// The earliest and latest hour of a column that runs as a clock.
    span: Option<(f64, f64)>,
}

/// The fitted rows' inputs, in order. Text is coded by the texts that the formula compares it with.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct History {
    clock: Option<SavedColumn>,
    /// The clock's values. Empty if there is no clock.
    times: Vec<f64>,
    inputs: BTreeMap<String, Vec<Option<f64>>>,
}

impl SavedFit {
    /// The record of a fit.
    pub(crate) fn new(
        problem: &Problem,
        model: &FormulaModel,
        fit: &search::Fit,
        fitted_rows: &[usize],
    ) -> Result<Self> {
        let (rows, clock) = (&problem.data.rows, problem.data.rows.clock());
        let history = || {
            let inputs = problem.all_inputs().map(|(name, series)| {
                (
                    (*name).into(),
                    series.values.iter().map(|&v| (!v.is_nan()).then_some(v)).collect(),
                )
            });
            let times = clock.map(|clock| rows.values(clock)).transpose()?.unwrap_or_default();
            Result::<_>::Ok(History {
                clock: clock.map(Into::into),
                times: times.into(),
                inputs: inputs.collect(),
            })
        };
        let ranges = problem.inputs().map(|(name, series)| {
            (*name, range_of(fitted_rows.iter().map(|&row| &series.values[row])))
        });
        let indexes = SavedIndex::all(problem, model, fitted_rows);
        let labels = [&problem.data.weights, &problem.data.sigma]
            .map(|own| Some(own.as_ref()?.label.as_str()));
        Ok(Self {
            version: VERSIONS[usize::from(!indexes.is_empty())],
            standardizations: model
                .standardizations()
                .iter()
                .map(|s| (s.mean, s.deviation))
                .collect(),
            history: problem.formula.depends_on_row_order().then(history).transpose()?,
            uncertainty: SavedUncertainty::new(fit, labels, ranges, |place| {
                problem.input_name(place)
            }),
            indexes,
            ..Self::blank(problem).with_values(model, fit)
        })
    }

    /// The record of a `fit` under plain noise, of the problem that this one is a [blank](Self::blank) of.
    /// `labels` are those of its weights and its sigma, and `ranges` those of its inputs.
    pub(crate) fn filled<'n>(
        &self,
        (model, fit): (&FormulaModel, &search::Fit),
        labels: [Option<&str>; 2],
        ranges: impl Iterator<Item = (&'n str, Option<(f64, f64)>)>,
    ) -> Self {
        Self {
            uncertainty: SavedUncertainty::new(fit, labels, ranges, |_| None),
            ..self.clone().with_values(model, fit)
        }
    }

    fn with_values(self, model: &FormulaModel, fit: &search::Fit) -> Self {
        let parameters = fit.parameters.iter().zip(model.parameters()).map(|(found, parameter)| {
            let (value, stderr, fixed) = (found.value, found.stderr, parameter.is_fixed());
            (found.name.clone(), SavedParameter { value, stderr, fixed })
        });
        Self { parameters: parameters.collect(), ..self }
    }

    /// How a `problem` reads its table, with no fit.
    pub(crate) fn blank(problem: &Problem) -> Self {
        let columns =
            problem.columns.iter().map(|(name, series)| ((*name).into(), series.column.into()));
        let time = problem.time_scale().map(|scale| SavedTime {
            unit: scale.unit.to_string(),
            origin: scale.origin.to_string(),
            date_order: problem
                .data
                .table
                .time()
                .and_then(Column::date_order)
                .map(|order| order.to_string()),
        });
        let time_of_day = problem.day_scale().map(|(column, scale)| SavedTimeOfDay {
            column: column.name(),
            unit: scale.unit.to_string(),
            span: scale.span,
        });
        let (parameters, standardizations, history, uncertainty, indexes, by, groups) =
            Default::default();
        Self {
            format: FORMAT.into(),
            version: VERSIONS[0],
            formula: problem.formula.to_string(),
            columns: columns.collect(),
            missing: problem.data.table.missing_words().into(),
            time,
            time_of_day,
            parameters,
            standardizations,
            history,
            uncertainty,
            indexes,
            by,
            groups,
        }
    }

    /// Whether it holds a fit for each of several groups, and so no values of its own.
    pub fn has_groups(&self) -> bool {
        !self.by.is_empty()
    }

    /// Each parameter's name and value.
    pub fn values(&self) -> impl Iterator<Item = (&str, f64)> {
        self.parameters.iter().map(|(name, saved)| (name.as_str(), saved.value))
    }

    /// Writes it as JSON.
    pub fn write(&self, mut out: impl Write) -> Result<()> {
        // Nobody reads the fits of thousands of groups, and the layout would double their size.
        let text = if self.groups.len() > 100 {
            serde_json::to_string(self)
        } else {
            serde_json::to_string_pretty(self)
        };
        let text = text.map_err(std::io::Error::from)? + "\n";
        ensure!(text.len() as u64 <= MAX_BYTES, Error::FitTooLarge { limit: MAX_BYTES });
        Ok(out.write_all(text.as_bytes())?)
    }

    /// Reads a saved fit of this release or any earlier one.
    pub fn read(input: impl Read) -> Result<Self> {
        #[derive(Deserialize)]
        struct Label {
            format: Option<String>,
            version: Option<u64>,
            /// A report of `fit` has stages or groups, and one of `select` has candidates.
            #[serde(alias = "candidates", alias = "groups")]
            stages: Option<serde::de::IgnoredAny>,
        }
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(input);
        let mut bytes = Vec::new();
        let mut text = BufReader::new(text.take(MAX_BYTES + 1));
        // A look at the start spares reading the whole of a large file of another kind.
        let start = text.fill_buf()?.trim_ascii_start();
        ensure!(start.first().is_none_or(|&byte| byte == b'{'), Error::NotAFit);
        text.read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, Error::FitTooLarge { limit: MAX_BYTES });
        match serde_json::from_slice(&bytes).map_err(|_| Error::NotAFit)? {
            Label { format: Some(format), version: Some(found), .. } if format == FORMAT => {
                ensure!(VERSIONS.contains(&found), Error::Version { found, known: VERSIONS[1] });
                serde_json::from_slice(&bytes).map_err(damaged)
            }
            Label { stages: Some(_), .. } => Err(Error::ReportIsNotAFit),
            _ => Err(Error::NotAFit),
        }
    }

    /// `options`, completed so that a table is read as the fitted one was.
    pub fn reading(&self, options: &Options) -> Result<Options> {
        let mut options = options.clone();
        if options.missing.is_empty() {
            options.missing.clone_from(&self.missing);
        }
        options.labels.extend(self.label_columns().map(|column| column.name.clone()));
        // A fit with no scale for times of day takes them in hours, as they are written.
        options.day_scale = Some(DayScale::HOURS);
        if let Some(SavedTimeOfDay { column, unit, span }) = &self.time_of_day {
            // Beside dates, the option is about those.
            let unit = saved_unit(unit, options.time_unit.filter(|_| self.time.is_none()))?;
            options.day_scale = Some(DayScale { unit, span: *span });
            options.clock = Some(column.clone());
        }
        let Some(time) = &self.time else { return Ok(options) };
        let unit = saved_unit(&time.unit, options.time_unit)?;
        let origin = time.origin.parse().map_err(|_| damaged("its time origin is not a date"))?;
        let order = time.date_order.as_ref().and_then(|order| order.parse().ok());
        options.time_scale = Some(TimeScale { unit, origin });
        options.date_order = options.date_order.or(order);
        Ok(options)
    }
}

impl From<&Column> for SavedColumn {
    fn from(column: &Column) -> Self {
        let holds = match column.time_scale() {
            None if column.kind() == Kind::Text => Holds::Text,
            None => Holds::Numbers,
            Some(_) if column.is_decimal_years() => Holds::Years,
            Some(_) => Holds::Dates,
        };
        Self { name: column.name(), number: column.number(), holds }
    }
}

/// The unit called `name`, which any that the user has `given` must match.
fn saved_unit(name: &str, given: Option<TimeUnit>) -> Result<TimeUnit> {
    let unit = name.parse().map_err(|_| damaged("its time unit is unknown"))?;
    ensure!(given.is_none_or(|given| given == unit), Error::TimeUnit(unit));
    Ok(unit)
}

fn damaged(problem: impl ToString) -> Error {
    Error::Damaged(problem.to_string())
}
