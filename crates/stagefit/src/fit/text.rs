//! A fit's report as text.

use std::fmt::{self, Display, Formatter};

use search::{Intervals, Likelihood, Metric};

use super::report::Fit;
use crate::scores::ScoreBlock;
use crate::text::Align::{Left, Right};
use crate::text::{Grid, count, number, seconds, significant, write_line};

/// The scores that the text shows. JSON has them all.
const SHOWN: [Metric; 7] = [
    Metric::Rmse,
    Metric::Mae,
    Metric::Bias,
    Metric::Cc,
    Metric::Nse,
    Metric::Emc,
    Metric::EmcCentred,
];
const CORRELATIONS_SHOWN: usize = 6;

impl Display for Fit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_problem(f)?;
        self.write_stages(f)?;
        self.write_parameters(f)?;
        self.write_derived(f)?;
        if !self.alternatives.is_empty() {
            writeln!(f, "\nAlternatives")?;
            self.alternatives.iter().try_for_each(|other| other.write(f, self.digits))?;
        }
        self.write_scores(f)?;
        writeln!(
            f,
            "\n{}{}, SIMD backend {}",
            count(self.evaluations as usize, "evaluation"),
            if self.seconds.is_nan() {
                String::new()
            } else {
                format!(" in {}", seconds(self.seconds))
            },
            self.backend
        )?;
        self.notes.write(f, "Notes")?;
        self.warnings.write(f, "Warnings")
    }
}

impl Fit {
    /// The lines that say what was fitted to which columns.
    pub(crate) fn write_heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut line = |label: &str, text: &str| write_line(f, label, text);
        line("Model", &self.model.replace('\n', "\n          "))?;
        let columns = self.columns.iter().map(|(name, column)| {
            if name == column { format!("`{name}`") } else { format!("{name} = `{column}`") }
        });
        let weights = self.weights.iter().map(|column| format!("weights `{column}`"));
        let sigma = self.sigma.iter().map(|column| format!("sigma `{column}`"));
        line("Columns", &Vec::from_iter(columns.chain(weights).chain(sigma)).join(", "))?;
        self.filter.iter().try_for_each(|condition| line("Where", condition))?;
        if self.noise.model != Likelihood::Normal {
            line("Noise", self.noise.model.name())?;
        }
        self.time.iter().try_for_each(|time| line("Time", &time.text))
    }

    fn write_problem(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write_heading(f)?;
        let mut line = |label: &str, text: &str| write_line(f, label, text);
        let counts = |block: &ScoreBlock| block.counts(self.weights.is_some());
        line("Fitted", &counts(&self.train))?;
        match (&self.holdout, &self.held_span) {
            (None, _) => Ok(()),
            (Some(holdout), None) => line("Held out", &counts(holdout)),
            (Some(holdout), Some(span)) => {
                line("Held out", &format!("{}; {span}", counts(holdout)))
            }
        }
    }

    fn write_stages(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut grid = Grid::new([Left, Left, Right, Right, Right, Left]);
        grid.row(["objective", "optimizer", "starts", "evaluations", "best", "stop"]);
        for stage in &self.stages {
            grid.row([
                stage.objective.clone(),
                stage.optimizer.to_string(),
                stage.starts.to_string(),
                stage.evaluations.to_string(),
                stage.best.map_or("none".into(), number),
                stage.stop.to_string(),
            ]);
        }
        write!(f, "\nStages\n{grid}")?;
        let on = match &self.stages[..] {
            [first, .., last] if first.goal != last.goal => {
                format!(" on {}", first.objective)
            }
            _ => String::new(),
        };
        self.agreement.iter().try_for_each(|agreement| writeln!(f, "  {agreement}{on}."))?;
        self.write_check(f)?;
        self.write_periods(f)
    }

    fn write_check(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some((check, last)) = self.check.as_ref().and_then(|c| Some((c, c.stages.last()?)))
        else {
            return Ok(());
        };
        let agreement =
            check.agreement.map_or(String::new(), |agreement| format!(" ({agreement})"));
        match last.best.filter(|_| check.replaced.is_some()) {
            Some(best) => writeln!(
                f,
                "  The default search then reached {} {}{agreement}, and that is the fit below.",
                last.objective,
                number(best)
            ),
            None => writeln!(f, "  The default search then found no better fit{agreement}."),
        }
    }

    fn write_periods(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let searched =
            self.parameters.iter().filter_map(|(name, e)| Some((name, e.periods_searched?)));
        let searched = Vec::from_iter(searched);
        let alike = Vec::from_iter(searched.chunk_by(|a, b| a.1 == b.1));
        for run in &alike {
            let names = Vec::from_iter(run.iter().map(|(name, _)| name.as_str())).join(", ");
            let whose = if alike.len() > 1 { format!(" for {names}") } else { String::new() };
            let [shortest, longest] = run[0].1.map(|end| end.map(|period| significant(period, 4)));
            let longest = longest.map_or("up".into(), |longest| format!("to {longest}"));
            let shortest = shortest.unwrap_or("0".into());
            writeln!(f, "  Periods from {shortest} {longest} were searched{whose}.")?;
        }
        Ok(())
    }

    fn write_parameters(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.parameters.is_empty() {
            return writeln!(f, "\nThe model has no parameters.");
        }
        let has_periods = self.parameters.iter().any(|(_, estimate)| estimate.period.is_some());
        let has_classical =
            self.parameters.iter().any(|(_, own)| own.stderr != own.stderr_independent);
        let has_findings = self.parameters.iter().any(|(_, own)| own.false_alarm.is_some());
        let shown =
            [true, true, true, has_classical, self.intervals.is_some(), has_periods, has_findings];
        let mut grid = Grid::new([Left, Right, Right, Right, Right, Right, Right]);
        let mut row = |cells: [String; 7]| {
            grid.row(
                cells
                    .into_iter()
                    .zip(shown)
                    .filter_map(|(cell, is_shown)| is_shown.then_some(cell)),
            );
        };
        let way = match self.intervals {
            Some(Intervals::Linear) | None => "interval".into(),
            Some(way) => format!("{way} interval"),
        };
        row([
            "name",
            "value",
            "std. error",
            "classical",
            &self.at_level(&way),
            "period",
            "false alarm",
        ]
        .map(Into::into));
        for (name, estimate) in &self.parameters {
            let error = match (estimate.stderr, estimate.gap) {
                (Some(error), _) => significant(error, 3),
                (_, Some((low, high))) => format!("gap ±{}", significant(0.5 * (high - low), 3)),
                _ => if estimate.fixed { "fixed" } else { "none" }.into(),
            };
            let period =
                estimate.period.map_or(String::new(), |period| significant(period, self.digits));
            let classical =
                estimate.stderr_independent.map_or(String::new(), |own| significant(own, 3));
            let (value, interval) = (estimate.value, estimate.interval);
            row([
                name.clone(),
                significant(value, self.digits),
                error,
                classical,
                ends(value, interval),
                period,
                estimate.false_alarm.map_or(String::new(), |chance| significant(chance, 2)),
            ]);
        }
        write!(f, "\nParameters\n{grid}")?;
        self.noise.lines.iter().try_for_each(|line| writeln!(f, "  {line}"))?;
        if !self.correlations.is_empty() {
            let shown = self.correlations.iter().take(CORRELATIONS_SHOWN);
            let pairs = Vec::from_iter(shown.map(|(a, b, r)| format!("{a}/{b} {r:.3}")));
            write!(f, "  Strongly correlated: {}", pairs.join(", "))?;
            match self.correlations.len() - pairs.len() {
                0 => writeln!(f, ".")?,
                more => writeln!(f, " and {more} more.")?,
            }
        }
        Ok(())
    }

    fn at_level(&self, what: &str) -> String {
        self.level.map_or(what.into(), |level| format!("{}% {what}", number(100.0 * level)))
    }

    fn write_derived(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut grid = Grid::new([Left, Right, Right, Right]);
        let interval = self.intervals.map_or(String::new(), |_| self.at_level("interval"));
        grid.row(["name", "value", "std. error", &interval]);
        for (name, derived) in &self.derived {
            let error = derived.stderr.map_or("none".into(), |error| significant(error, 3));
            let interval = ends(derived.value, derived.interval);
            grid.row([name.clone(), significant(derived.value, self.digits), error, interval]);
        }
        if self.derived.is_empty() { Ok(()) } else { write!(f, "\nDerived\n{grid}") }
    }

    fn write_scores(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let blocks = [Some(&self.train), self.holdout.as_ref(), self.baseline.as_ref()];
        let blocks = Vec::from_iter(blocks.into_iter().flatten());
        let mut grid = Grid::new([Left, Right, Right, Right]);
        grid.row(&["", "in-sample", "held out", "held out, by training mean"][..=blocks.len()]);
        let is_a_goal =
            |metric: &Metric| self.stages.iter().any(|stage| stage.goal.metric() == Some(*metric));
        let others =
            Metric::ALL.into_iter().filter(|metric| !SHOWN.contains(metric) && is_a_goal(metric));
        let mut row = |name: &str, score: &dyn Fn(&ScoreBlock) -> Option<f64>| {
            let cells = blocks.iter().map(|block| score(block).map_or("undefined".into(), number));
            grid.row([name.to_owned()].into_iter().chain(cells));
        };
        SHOWN
            .into_iter()
            .chain(others)
            .for_each(|metric| row(metric.name(), &|block| block.get(metric)));
        if self.train.objective().is_some() {
            row("objective", &ScoreBlock::objective);
        }
        write!(f, "\nScores\n{grid}")?;
        let misfits = [("χ²", self.chi_square), ("Deviance", self.deviance)];
        for (name, misfit, dof) in
            misfits.into_iter().filter_map(|own| Some((own.0, own.1?, self.dof?)))
        {
            writeln!(
                f,
                "  {name} {} on {} of freedom.",
                significant(misfit, 5),
                count(dof, "degree")
            )?;
        }
        if let (Some(aic), Some(bic)) = (self.aic, self.bic) {
            let aicc = self.aicc.map_or(String::new(), |aicc| format!(", AICc {aicc:.1}"));
            writeln!(f, "  AIC {aic:.1}{aicc}, BIC {bic:.1}.")?;
        }
        let rmse = |block: &Option<ScoreBlock>| block.as_ref()?.get(Metric::Rmse);
        match rmse(&self.holdout).zip(rmse(&self.baseline)).map(|(own, baseline)| own / baseline) {
            Some(ratio) if ratio < 1.0 => writeln!(
                f,
                "  On the held-out rows its RMSE is {} times that of predicting the training mean.",
                significant(ratio, 3)
            )?,
            Some(ratio) if ratio >= 1.0 => writeln!(
                f,
                "  The fit has no skill on the held-out rows: the training mean predicts them as \
                 well or better."
            )?,
            _ => {}
        }
        let Some(test) = &self.surrogates else { return Ok(()) };
        writeln!(
            f,
            "  Beside {} of like noise (best CC {:.3}), the in-sample CC ranks {} of \
             {}: p = {}.",
            count(test.count, "surrogate"),
            test.scores.iter().copied().fold(-1.0, f64::max),
            test.rank,
            test.count + 1,
            significant(test.p_value, 2)
        )
    }
}

/// An interval, with the digits that tell each end from the `value`.
fn ends(value: f64, interval: Option<(f64, f64)>) -> String {
    let Some((low, high)) = interval else { return String::new() };
    let reach = (value - low).min(high - value).max(if (high - low).is_finite() {
        0.05 * (high - low)
    } else {
        0.0
    });
    let end = |end: f64| {
        let shared = (end.abs() / reach).log10().ceil().clamp(1.0, 13.0);
        if end.is_finite() { significant(end, 2 + shared.max(1.0) as usize) } else { "open".into() }
    };
    format!("{} to {}", end(low), end(high))
}
