//! Problems that differ from another in one way.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::{Data, ModelRef, Problem, Sampling, Space, share_by_axis};
use crate::model::{Model, Structure, Term};

impl Problem<'_> {
    /// The same problem with a structure that a probe found.
    pub fn with_probed(&self, structure: Structure) -> Problem<'_> {
        let space = Space::new(self.model.parameters(), &structure, &[]);
        Problem {
            structure: Cow::Owned(structure),
            probed: true,
            space,
            ..self.with_data(self.data.clone())
        }
    }

    /// The same rows of the same model, with other observations.
    pub fn with_data(&self, data: Option<Arc<Data>>) -> Problem<'_> {
        Problem {
            model: ModelRef::Whole(&*self.model),
            outputs: self.outputs,
            data,
            structure: Cow::Borrowed(&self.structure),
            probed: self.probed,
            space: self.space.clone(),
            samplings: self.samplings.clone(),
            backend: self.backend,
            parallel: self.parallel,
            sample: None,
            orders: OnceLock::new(),
        }
    }

    /// The same model, on `data` that hold some or all of its fitted rows.
    pub fn with_some_rows(&self, data: Arc<Data>) -> Problem<'_> {
        let mut problem = self.with_data(Some(data.clone()));
        if data.len() < self.rows() && !self.samplings.is_empty() {
            let place = |&row: &usize| self.data().rows.before(row);
            let packed = Vec::from_iter(data.rows.iter().map(place));
            problem.samplings = share_by_axis(&self.structure, |_, frequency| {
                self.samplings[frequency].subset(&packed)
            });
        }
        problem.sample = problem.draw_sample(&*self.model).map(Box::new);
        problem
    }

    /// Some `packed` rows with these `weights`, as a record of their own with its own rates.
    pub fn excerpt(&self, packed: &[usize], weights: Vec<f64>) -> Option<Problem<'_>> {
        let mut excerpt =
            self.with_data(self.data.clone()).restricted(&*self.model, packed, weights, 1.0)?;
        excerpt.samplings = share_by_axis(&self.structure, |_, frequency| {
            Sampling::new(excerpt.samplings[frequency].positions.clone())
        });
        Some(excerpt)
    }

    /// The same, with a parameter left at whatever value it is given.
    pub fn holding(&self, parameter: usize) -> Problem<'_> {
        let mut held = self.with_data(self.data.clone());
        held.dissolve(|term| term.coefficients().any(|own| own == parameter));
        let Space { ranges, free, nonlinear } = &mut held.space;
        free.retain(|&index| index != parameter);
        nonlinear.retain(|&index| index != parameter);
        // With either held, an amplitude can no longer pass through zero by turning its phase.
        let own = ranges[parameter];
        let pair = own.phase.map(|phase| (parameter, phase));
        if let Some((amplitude, phase)) = pair.or(own.amplitude.map(|size| (size, parameter))) {
            (ranges[amplitude].phase, ranges[phase].amplitude) = (None, None);
            ranges[amplitude].lo = ranges[amplitude].lo.max(0.0);
        }
        held
    }

    /// The same parameters in a `model` that is linear in none of them.
    pub fn without_terms<'m>(&'m self, model: &'m dyn Model, data: Data) -> Problem<'m> {
        let model = ModelRef::Whole(model);
        let mut problem = Problem { model, probed: false, ..self.with_data(Some(Arc::new(data))) };
        problem.dissolve(|_| true);
        problem
    }

    /// Makes some terms part of the remainder, so that their coefficients are no longer solved for.
    fn dissolve(&mut self, is_chosen: impl Fn(&Term) -> bool) {
        if !self.structure.terms.iter().any(&is_chosen) {
            return;
        }
        let Structure { terms, remainder, .. } = self.structure.to_mut();
        for term in terms.extract_if(.., |term| is_chosen(term)) {
            let is_free = |index: &usize| self.space.free.contains(index);
            self.space.nonlinear.extend(term.coefficients().filter(is_free));
            remainder.get_or_insert_default().extend(term.coefficients().chain(term.shape));
        }
        self.space.nonlinear.sort_unstable();
    }
}
