//! The errors of a fit with shared parameters, under the noise that its groups show.

use super::{Shared, Solved};
use crate::blocks::{Blocks, JointErrors, Report};
use crate::error::Error;
use crate::inference::{Along, Errors, Fit, Uneven, Warning, is_overdispersed};
use crate::noise::Likelihood;
use crate::search::groups::{has_plain_noise, study};
use crate::search::run::confidence;

impl Shared<'_> {
    /// The fit, with errors from the block structure.
    pub(super) fn assess(&self, solved: &Solved) -> Result<Fit, Error> {
        let (search, parameters) = (self.search, self.search.model.parameters());
        let unusable =
            || Error::NoFiniteCost { evaluations: solved.ending.evaluations, reason: None };
        let blocks = self.blocks(solved.weights.as_deref()).ok_or_else(unusable)?;
        let errors = JointErrors::new(&blocks, &solved.by_group).ok_or_else(unusable)?;
        let names = Vec::from_iter(
            errors
                .undetermined(self.sharing)
                .into_iter()
                .map(|place| parameters[place].name.clone()),
        );
        let report = Report {
            parameters,
            values: &solved.values,
            series: &search.data,
            predicted: self.predict(&solved.values)?,
            ending: solved.ending,
            warnings: Vec::from_iter((!names.is_empty()).then_some(Warning::Undetermined(names))),
            covariance: errors.classical(self.sharing, parameters.len()),
            squares: errors.squares,
            spare: errors.spare,
            confidence: confidence(search.level)?,
            backend: search.backend,
        };
        let mut fit = report.fit()?;
        for frequency in search.model.structure().iter().flat_map(|own| &own.frequencies) {
            let period = frequency.rate(&solved.values).abs().recip();
            fit.parameters[frequency.parameter].period = period.is_finite().then_some(period);
        }

        let study = |group: usize| study(&blocks, &self.visible(), group, &solved.by_group[group]);
        let is_open = search.errors == Errors::Auto && self.halt().is_none();
        let is_noisier = is_open
            && (!blocks.known_errors && errors.is_uneven() || !has_plain_noise(&blocks, study));
        if is_noisier || !blocks.has_smooth_shapes() {
            let alone = Vec::from_iter(
                (0..blocks.count()).map(|group| self.halt().map_or_else(|| study(group), |_| None)),
            );
            self.take_findings(&mut fit, &blocks, &alone);
            if is_noisier {
                self.take_noise(&mut fit, &errors, &alone);
            }
        }
        let (ratio, spare) = (errors.squares / errors.spare as f64, errors.spare as f64);
        if blocks.known_errors && !is_noisier && is_overdispersed(ratio, spare) {
            fit.warnings.push(Warning::Overdispersed(ratio.sqrt()));
        }
        fit.account.seconds = self.monitor.began.elapsed().as_secs_f64();
        Ok(fit)
    }

    /// Mends the errors of a `fit` whose own study cannot see that its groups' noise differs in size.
    pub(super) fn allow_for_sizes(&self, fit: &mut Fit) -> Option<()> {
        let (search, statistics) = (self.search, fit.statistics.as_ref()?);
        let is_open =
            search.errors == Errors::Auto && search.data.noise.likelihood == Likelihood::Normal;
        (is_open && statistics.covariance.is_some() && statistics.uneven.is_none()).then_some(())?;
        let (weights, values) = (self.own_weights(), fit.values());
        let blocks = self.blocks(weights.as_deref()).filter(|blocks| !blocks.known_errors)?;
        let by_group =
            Vec::from_iter((0..blocks.count()).map(|group| self.sharing.values_of(group, &values)));
        let errors = JointErrors::new(&blocks, &by_group).filter(JointErrors::is_uneven)?;
        let alone = by_group
            .iter()
            .enumerate()
            .map(|(group, values)| study(&blocks, &self.visible(), group, values));
        self.take_noise(fit, &errors, &Vec::from_iter(alone))
    }

    /// Gives a `fit` the errors that follow from the noise of each group `alone`.
    fn take_noise(&self, fit: &mut Fit, errors: &JointErrors, alone: &[Option<Fit>]) -> Option<()> {
        let parameters = self.search.model.parameters();
        let mut covariance = errors.studied(self.sharing, parameters.len(), alone)?;
        let lacking = covariance
            .parameters
            .iter_mut()
            .zip(&fit.parameters)
            .filter(|(_, own)| own.stderr.is_none());
        lacking.for_each(|(loadings, _)| *loadings = None);
        fit.take_errors(parameters, covariance, confidence(self.search.level).ok()?);
        let (statistics, sizes) = (fit.statistics.as_mut()?, errors.sizes());
        let (least, most) =
            sizes.iter().fold((f64::MAX, 0.0f64), |(a, b), &size| (a.min(size), b.max(size)));
        statistics.uneven = Some(Uneven { ratio: most / least, along: Along::Group, power: 0.0 });
        let spread = statistics.spread.as_mut()?;
        spread.freedom = (errors.spare as f64 / sizes.len() as f64).max(1.0);
        (spread.along, spread.knots) = (Along::Group, (0..).map(f64::from).zip(sizes).collect());
        Some(())
    }

    /// Takes over what only a group's fit `alone` shows: its steps' gaps, and its terms' false alarms.
    fn take_findings(&self, fit: &mut Fit, blocks: &Blocks, alone: &[Option<Fit>]) {
        for (group, own) in
            alone.iter().enumerate().filter_map(|(group, own)| Some((group, own.as_ref()?)))
        {
            for &index in blocks.roles.own() {
                let (whole, part) =
                    (&mut fit.parameters[self.sharing.place(index, group)], &own.parameters[index]);
                (whole.false_alarm, whole.gap) = (part.false_alarm, part.gap);
                let gap = part.gap.filter(|&(lo, hi)| (lo..=hi).contains(&whole.value));
                let middle = gap.map(|(lo, hi)| lo.midpoint(hi)).filter(|own| own.is_finite());
                whole.value = middle.unwrap_or(whole.value);
                let is_faint = |warning: &Warning| matches!(warning, Warning::Faint { name, .. } if *name == part.name);
                let chance = part.false_alarm.filter(|_| own.warnings.iter().any(is_faint));
                fit.warnings.extend(
                    chance.map(|chance| Warning::Faint { name: whole.name.clone(), chance }),
                );
            }
        }
    }
}
