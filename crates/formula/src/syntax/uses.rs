//! What a formula names and calls.

use std::collections::HashSet;

use super::{Builtin, Expr, Formula, Kind, Meaning};

impl Formula {
    /// The columns of the left side, or `y` if it was left out.
    pub fn response_names(&self) -> Vec<&str> {
        self.response.as_ref().map_or(vec!["y"], |response| self.open_names(response))
    }

    /// The names on the right side that must be columns or parameters. Those that shorthand such
    /// as `sines` adds are not among them.
    pub fn input_names(&self) -> Vec<&str> {
        self.open_names(&self.prediction)
    }

    /// Whether a left side is written.
    pub fn has_response(&self) -> bool {
        self.response.is_some()
    }

    /// The left side as written, or `y` if it was left out.
    pub fn response_text(&self) -> &str {
        self.response.as_ref().map_or("y", |response| &self.text[response.span.clone()])
    }

    /// Whether the formula calls the function `name`.
    pub fn calls(&self, name: &str) -> bool {
        Builtin::all()
            .any(|known| known.name == name && self.has_call(|call| call == known.meaning))
    }

    /// The column on the left side, if that is all there is.
    pub fn plain_response(&self) -> Option<&str> {
        self.response.as_ref().map_or(Some("y"), Expr::name)
    }

    /// The name on the right side, if that is all there is.
    pub fn plain_prediction(&self) -> Option<&str> {
        self.prediction.name()
    }

    /// Whether `name` is Euler's number, provided that it is neither a column nor given bounds or a
    /// start. That is so for an `e` that is only raised to powers.
    pub fn may_be_euler(&self, name: &str) -> bool {
        name == "e" && self.only_raises_e && self.column_of(name).is_none()
    }

    /// Whether `name` is the base of a power.
    pub fn raises(&self, name: &str) -> bool {
        self.powers_of(name) > 0
    }

    fn powers_of(&self, name: &str) -> usize {
        let powers = self.calls_of(|call| call == Meaning::Power).into_iter();
        powers
            .filter(
                |call| matches!(&call.kind, Kind::Call(_, both) if both[0].name() == Some(name)),
            )
            .count()
    }

    pub(super) fn only_raises(&self, name: &str) -> bool {
        let uses = self.statements().flat_map(Expr::names).filter(|used| used.0 == name).count();
        uses == self.powers_of(name) && self.defined.iter().all(|defined| defined.0 != name)
    }

    /// Whether the formula has a sine, a cosine or shorthand for them.
    pub fn oscillates(&self) -> bool {
        self.has_call(Meaning::oscillates)
    }

    /// Whether the formula carries a state on from its first row, as `leaky` does.
    pub fn has_state(&self) -> bool {
        self.has_call(|call| call == Meaning::Leaky)
    }

    /// Whether shorthand takes bounds or scales from the rows that are fitted, as peaks and `net` do.
    pub fn adapts_to_rows(&self) -> bool {
        self.has_call(|call| matches!(call, Meaning::Peaks(_) | Meaning::Net))
    }

    /// The names that set how far its calls of `lag` reach.
    pub fn lag_names(&self) -> Vec<&str> {
        let lags = self.calls_of(|call| call == Meaning::Lag).into_iter();
        lags.filter_map(|lag| lag.operands().last())
            .flat_map(|rows| self.open_names(rows))
            .collect()
    }

    /// Whether the formula uses `leaky`, `lag` or `smooth`, which take the rows to be in order and
    /// evenly spaced.
    pub fn depends_on_row_order(&self) -> bool {
        self.has_call(Meaning::runs_along_rows)
    }

    /// The columns that hold the observations, and so must be hidden on held-out rows. Of several on
    /// the left side, those that the right side reads only in place are inputs, as `x` is in `y/x ~ x`.
    pub(crate) fn observation_names(&self) -> Vec<&str> {
        let (mut names, carried) =
            (self.response_names(), self.reach(self.calls_of(Meaning::runs_along_rows)));
        if names.len() > 1 {
            names.retain(|name| carried.contains(name));
        }
        names
    }

    pub(crate) fn has_call(&self, wanted: impl Fn(Meaning) -> bool) -> bool {
        !self.calls_of(wanted).is_empty()
    }

    pub(crate) fn calls_of(&self, wanted: impl Fn(Meaning) -> bool) -> Vec<&Expr> {
        let mut calls = Vec::new();
        for expr in self.statements() {
            expr.walk(&mut |expr| {
                calls.extend(
                    matches!(expr.kind, Kind::Call(call, _) if wanted(call)).then_some(expr),
                )
            });
        }
        calls
    }

    /// The model's two sides, after the definitions that they use.
    pub(super) fn statements(&self) -> impl Iterator<Item = &Expr> {
        let definitions = self.definitions.iter().map(|(_, value)| value);
        definitions.chain(&self.response).chain([&self.prediction])
    }

    fn open_names<'a>(&'a self, expr: &'a Expr) -> Vec<&'a str> {
        let defined: HashSet<&str> = self.defined.iter().map(|(name, _)| name.as_str()).collect();
        let picked = self.picked_names();
        let is_open =
            |name: &&str| !defined.contains(name) && !picked.iter().any(|own| own == name);
        self.reach([expr]).into_iter().filter(is_open).collect()
    }

    /// Every name that the expressions use, directly or through definitions, in the order written.
    pub(crate) fn reach<'a>(&'a self, exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<&'a str> {
        let mut uses = Vec::from_iter(exprs.into_iter().flat_map(Expr::names));
        let mut reached: HashSet<&str> = uses.iter().map(|&(name, _)| name).collect();
        for (name, value) in self.definitions.iter().rev() {
            if reached.contains(name.as_str()) {
                reached.extend(value.names().into_iter().map(|(name, _)| name));
                uses.extend(value.names());
            }
        }
        uses.sort_by_key(|(_, span)| span.start);
        uses.into_iter().map(|(name, _)| name).filter(|name| reached.remove(name)).collect()
    }
}
