//! Tells one search from another, so that a checkpoint resumes only its own.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Driver;

impl Driver<'_> {
    /// A hash of all that decides the search's course. A model with no identity of its own is run
    /// at `witness`, and known by its output there.
    pub(super) fn fingerprint(&self, witness: &[f64]) -> u64 {
        let Self { problem, plan, limits, seed, .. } = self;
        let mut hasher = DefaultHasher::new();
        let (parameters, structure) = (problem.model.parameters(), &problem.structure);
        let settings = (env!("CARGO_PKG_VERSION"), seed, plan, limits.evaluations, &limits.target);
        format!("{settings:?} {parameters:?} {structure:?}").hash(&mut hasher);

        let identity = problem.model.identity();
        let mut output = vec![0.0; if identity.is_none() { problem.outputs } else { 0 }];
        let can_run = identity.is_none() && witness.len() == parameters.len();
        if can_run && problem.model.instance().predict(witness, &mut output).is_err() {
            output.clear();
        }
        let data = problem.data.as_deref();
        (identity, data.map(|data| &data.rows[..])).hash(&mut hasher);
        let observed = data
            .into_iter()
            .flat_map(|data| data.observed.iter().chain(data.weights.iter().flatten()));
        observed.chain(&output).for_each(|value| hasher.write_u64(value.to_bits()));
        hasher.finish()
    }
}
