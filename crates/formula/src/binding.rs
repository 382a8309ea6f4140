//! Binds a formula's names to columns and bounds.

use std::borrow::Cow;
use std::collections::HashSet;

use metrics_core::Backend;
use search::Parameter;

use crate::groups::Block;
use crate::lower::{Index, Lowering};
use crate::model::{FormulaModel, Rows};
use crate::syntax::{Expr, Kind};
use crate::{Error, Formula};

/// The mean and population standard deviation by which `net` standardizes one input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Standardization {
    /// What is subtracted.
    pub mean: f64,
    /// What the rest is divided by. It is 1 for a constant input.
    pub deviation: f64,
}

impl Standardization {
    pub(crate) fn of(values: &[f64]) -> Self {
        let zeros = vec![0.0; values.len()];
        let mean = metrics_core::bias(values, &zeros).unwrap_or(0.0);
        let deviation = metrics_core::rmse(values, &vec![mean; values.len()]).unwrap_or(0.0);
        Self { mean, deviation: if deviation > 1e-14 * mean.abs() { deviation } else { 1.0 } }
    }
}

/// A formula on its way to becoming a [`FormulaModel`]. A name is a column if it is given as one,
/// and otherwise a parameter.
#[derive(Clone, Debug)]
pub struct Binding<'a> {
    pub(crate) formula: &'a Formula,
    pub(crate) names: Vec<&'a str>,
    pub(crate) columns: Vec<&'a [f64]>,
    pub(crate) levels: Vec<(&'a str, &'a [String])>,
    pub(crate) indexes: Vec<Index<'a>>,
    pub(crate) given: Vec<Parameter>,
    pub(crate) held_out: Option<Vec<usize>>,
    pub(crate) standardizations: Vec<Standardization>,
    pub(crate) backend: Backend,
}

impl Formula {
    /// Begins to bind the formula to data.
    pub fn bind(&self) -> Binding<'_> {
        Binding {
            formula: self,
            names: Vec::new(),
            columns: Vec::new(),
            levels: Vec::new(),
            indexes: Vec::new(),
            given: Vec::new(),
            held_out: None,
            standardizations: Vec::new(),
            backend: Backend::detect(),
        }
    }
}

impl<'a> Binding<'a> {
    /// Makes `name` a column, with NaN for missing values. The formula need not use it.
    /// Names are case-sensitive, and a later column replaces an earlier one of its name. Names that
    /// are given the very same slice are one column, so a holdout hides it under all of them.
    pub fn column(mut self, name: &'a str, values: &'a [f64]) -> Self {
        self.names.push(name);
        self.columns.push(values);
        self.levels.retain(|(known, _)| *known != name);
        self
    }

    /// Makes `name` a column of text, for tests such as `site == "Brest"`. Each of `codes` is the
    /// place of a row's text among `levels`, or NaN if it is missing. Any other number stands for a
    /// text that is not among them, and a test for such a text holds on no row.
    pub fn text_column(mut self, name: &'a str, codes: &'a [f64], levels: &'a [String]) -> Self {
        self = self.column(name, codes);
        self.levels.push((name, levels));
        self
    }

    /// Puts the rows in groups, for parameters such as `ec50[name]`. Each of `codes` is the place of a
    /// row's group among `levels`, or NaN if it has none.
    ///
    /// Of such columns whose groups have their rows together, the one with most levels may have any
    /// number of them, and row operators stay within each of its groups.
    ///
    /// ```
    /// let (x, y) = ([1.0, 2.0, 3.0, 1.0, 2.0, 3.0], [3.0, 5.0, 7.0, 6.0, 8.0, 10.0]);
    /// let (codes, levels) = ([0.0, 0.0, 0.0, 1.0, 1.0, 1.0], ["north".into(), "south".into()]);
    ///
    /// let formula = formula::Formula::parse("y ~ a[site] + b*x")?;
    /// let model = formula.bind().column("x", &x).column("y", &y).levels("site", &codes, &levels).build()?;
    /// assert!((model.search().run()?.parameter("a[south]").unwrap().value - 4.0).abs() < 1e-9);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn levels(mut self, name: &'a str, codes: &'a [f64], levels: &'a [String]) -> Self {
        self.indexes.retain(|known| known.name != name);
        self.indexes.push(Index { name, codes, levels });
        self
    }

    /// Gives a parameter bounds, a start, a scale or a fixed value. None of these is needed. Those of
    /// `ec50` hold for all of its groups, and those of `ec50[Bentazone]` for that one.
    pub fn parameter(mut self, parameter: Parameter) -> Self {
        self.given.retain(|given| given.name() != parameter.name());
        self.given.push(parameter);
        self
    }

    /// Holds these rows out. Their observations are missing inside the formula, so that nothing
    /// leaks through `lag(y, 1)` on either side, and [`FormulaModel::search`] scores them separately.
    pub fn holdout(
        self,
        rows: impl IntoIterator<Item = usize, IntoIter: DoubleEndedIterator>,
    ) -> Self {
        let mut rows = Vec::from_iter(rows);
        rows.sort_unstable();
        Self { held_out: Some(rows), ..self }
    }

    /// Makes `net` use the [standardizations](FormulaModel::standardizations) of an earlier fit,
    /// instead of those of these rows.
    pub fn standardizations(self, standardizations: &[Standardization]) -> Self {
        Self { standardizations: standardizations.to_vec(), ..self }
    }

    /// Forces a SIMD backend.
    pub fn backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The model, ready to be fitted.
    pub fn build(&self) -> Result<FormulaModel, Error> {
        self.check_picks()?;
        self.with_groups(|binding| binding.observed())
    }

    /// The left side's value on each row: NaN where it is missing, and infinite where it has none.
    pub(crate) fn observed(&self) -> Result<Vec<f64>, Error> {
        let rows = self.rows()?;
        if let Some(&name) =
            self.formula.response_names().iter().find(|name| !self.names.contains(name))
        {
            return Err(Error::NoColumn(name.into()));
        }
        let (names, columns) = self.used(&self.formula.response_names());
        let mut observed = self.response(&names, &columns, rows)?;
        if self.held_out.is_some() && self.formula.depends_on_row_order() {
            // A fitted row whose left side reads a held-out row has no observation.
            let hidden = Vec::from_iter(columns.iter().map(|column| self.hide(column)));
            let hidden = Vec::from_iter(hidden.iter().map(|column| &**column));
            let mut visible = self.response(&names, &hidden, rows)?;
            self.held(rows).for_each(|row| visible[row] = observed[row]);
            observed = visible;
        }
        Ok(observed)
    }

    /// A model that only predicts, for rows that have no observations. It reproduces a fit exactly
    /// if the same parameters are fixed, and `net` is given the fit's standardizations.
    pub fn build_without_response(&self) -> Result<FormulaModel, Error> {
        self.with_groups(|binding| Ok(vec![f64::NAN; binding.rows()?]))
    }

    fn held(&self, rows: usize) -> impl Iterator<Item = usize> {
        self.held_out.iter().flatten().copied().filter(move |&row| row < rows)
    }

    /// `values` with the held-out rows missing.
    fn hide<'v>(&self, values: &'v [f64]) -> Cow<'v, [f64]> {
        let mut values = Cow::from(values);
        self.held(values.len()).for_each(|row| values.to_mut()[row] = f64::NAN);
        values
    }

    /// The left side's value on each row.
    fn response(&self, names: &[&str], columns: &[&[f64]], rows: usize) -> Result<Vec<f64>, Error> {
        let all = vec![true; rows];
        let mut lowering = self.lowering(names, columns, &[], &all);
        let implied = Expr { kind: Kind::Name("y".into()), span: 0..0 };
        let expr = self.formula.response.as_ref().unwrap_or(&implied);
        let response = lowering.side(expr)?;
        if !lowering.parameters.is_empty() || !lowering.graph.is_varying(response) {
            return Err(Error::at(
                &self.formula.text,
                expr.span.clone(),
                "the left side must be made of columns, with no parameters",
            ));
        }
        let mut observed = lowering.evaluate(response)?;
        let mut missing = lowering.missing.rows(&lowering.graph, response).peekable();
        for (row, value) in observed.iter_mut().enumerate() {
            if missing.next_if_eq(&row).is_none() && value.is_nan() {
                *value = f64::INFINITY;
            }
        }
        Ok(observed)
    }

    pub(crate) fn rows(&self) -> Result<usize, Error> {
        if let Some((name, span)) =
            self.formula.defined.iter().find(|(name, _)| self.names.contains(&name.as_str()))
        {
            return Err(Error::at(
                &self.formula.text,
                span.clone(),
                format!("`{name}` is a column, so it cannot be defined"),
            ));
        }
        let indexes = self.indexes.iter().map(|index| (&index.name, &index.codes));
        let mut all = self.names.iter().zip(&self.columns).chain(indexes).peekable();
        let expected = all.peek().map_or(0, |(_, column)| column.len());
        match all.find(|(_, column)| column.len() != expected) {
            Some((&name, column)) => {
                Err(Error::Length { name: name.into(), found: column.len(), expected })
            }
            None => Ok(expected),
        }
    }

    pub(crate) fn used(&self, wanted: &[&str]) -> (Vec<&'a str>, Vec<&'a [f64]>) {
        let last = |name| self.names.iter().rposition(|known| known == name);
        wanted.iter().filter_map(last).map(|at| (self.names[at], self.columns[at])).unzip()
    }

    /// The model of all rows as one record, and the parameters that the `block`'s groups each have a
    /// value of. If it only stands for those groups, it `may_have_gaps` where they meet.
    pub(crate) fn model(
        &self,
        mut observed: Vec<f64>,
        block: Option<&Block>,
        may_have_gaps: bool,
    ) -> Result<(FormulaModel, Vec<usize>), Error> {
        if let Some(row) = observed.iter().position(|value| value.is_infinite()) {
            return Err(Error::Response { row });
        }
        let rows = observed.len();
        let mut fitted = Vec::from_iter(self.hide(&observed).iter().map(|y| !y.is_nan()));

        let (names, columns) = self.used(&self.formula.input_names());
        let (observations, (left_names, left)) =
            (self.formula.observation_names(), self.used(&self.formula.response_names()));
        let is_observation = |name, column: &[f64]| {
            let is_alias =
                !left_names.contains(name) && left.iter().any(|&own| std::ptr::eq(own, column));
            is_alias || observations.contains(name)
        };
        let visible = Vec::from_iter(names.iter().zip(columns).map(|(name, column)| {
            if is_observation(name, column) { self.hide(column) } else { column.into() }
        }));
        let codes = self.indexes.iter().map(|index| index.codes);
        let columns = Vec::from_iter(visible.iter().map(|column| &**column).chain(codes));
        let mut lowering = self.lowering(&names, &columns, &self.given, &fitted);
        (lowering.indexes, lowering.block) = (&self.indexes, block.map(|block| block.index));
        lowering.standardizations.clone_from(&self.standardizations);
        let root = lowering.side(&self.formula.prediction)?;
        let definitions = lowering.definitions();
        let Lowering { graph, mut missing, parameters, standardizations, leaky_gaps, own, .. } =
            lowering;
        self.check_given(&parameters, &own, block)?;
        let undefined = Vec::from_iter(missing.rows(&graph, root));
        let hidden_from = self
            .held(rows)
            .min()
            .filter(|_| visible.iter().any(|column| matches!(column, Cow::Owned(_))));
        if let Some(row) = leaky_gaps.into_iter().find(|&gap| {
            !may_have_gaps
                && fitted[gap..].contains(&true)
                && hidden_from.is_none_or(|first| gap < first)
        }) {
            return Err(Error::LeakyGap { row });
        }
        undefined.iter().for_each(|&row| (observed[row], fitted[row]) = (f64::NAN, false));

        let fitted = (0..rows).filter(|&row| fitted[row]).collect();
        let inputs = columns.iter().map(|column| std::sync::Arc::new((*column).into())).collect();
        let has_order = self.formula.depends_on_row_order();
        let codes = names.len()..columns.len();
        let rows = Rows { inputs, codes, has_order, observed, fitted, undefined };
        let model = FormulaModel::new(graph, root, parameters, rows, self.backend)?;
        Ok((
            FormulaModel {
                held_out: self.held_out.clone(),
                standardizations,
                definitions,
                ..model
            },
            own,
        ))
    }

    /// Lends `work` a lowering of this formula on these columns, with other `given` parameters.
    pub(crate) fn lower<R>(
        &self,
        given: &[Parameter],
        work: impl FnOnce(&mut Lowering) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let all = vec![true; self.rows()?];
        work(&mut self.lowering(&self.names, &self.columns, given, &all))
    }

    fn lowering<'l>(
        &'l self,
        names: &'l [&'l str],
        columns: &'l [&'l [f64]],
        given: &'l [Parameter],
        fitted: &'l [bool],
    ) -> Lowering<'l> {
        let mut lowering = Lowering::new(self.formula, names, columns, given, fitted);
        lowering.levels = &self.levels;
        lowering
    }

    fn check_given(
        &self,
        parameters: &[Parameter],
        own: &[usize],
        block: Option<&Block>,
    ) -> Result<(), Error> {
        if self.given.is_empty() {
            return Ok(());
        }
        let grouped = self.formula.grouped_parameters().into_iter().map(|(name, _)| name);
        let known =
            HashSet::<&str>::from_iter(parameters.iter().map(Parameter::name).chain(grouped));
        let levels = block.iter().flat_map(|block| self.indexes[block.index].levels);
        let levels = HashSet::<&str>::from_iter(levels.map(String::as_str));
        let is_known = |name: &str| {
            let level = |&at: &usize| {
                name.strip_prefix(parameters[at].name())?.strip_prefix('[')?.strip_suffix(']')
            };
            known.contains(name) || own.iter().filter_map(level).any(|level| levels.contains(level))
        };
        let Some(stray) = self.given.iter().find(|given| !is_known(given.name())) else {
            return Ok(());
        };
        let what = if self.names.contains(&stray.name()) {
            "a column"
        } else if self.formula.defined.iter().any(|(name, _)| name == stray.name()) {
            "a definition"
        } else if stray.name().split_once('[').is_some_and(|(name, _)| known.contains(name)) {
            "not of a group that the rows have"
        } else {
            "not in the formula"
        };
        Err(Error::NotAParameter {
            name: stray.name().into(),
            what,
            parameters: parameters.iter().map(|p| p.name().into()).collect(),
        })
    }
}
