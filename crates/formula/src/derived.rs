//! Values that follow from the parameters alone, such as `half_life = ln(2)/k`.

use std::collections::HashSet;

use search::Fit;

use crate::graph::{Graph, Id};
use crate::lower::Lowering;

/// A value that follows from a fit's parameters: a definition made of them, or a peak's area.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Derived {
    /// Its name.
    pub name: String,
    /// Its value at the fit.
    pub value: f64,
    /// Its linearized standard error. `None` if it rests on a free parameter that has none.
    pub stderr: Option<f64>,
}

/// What becomes of a formula's definitions.
#[derive(Clone, Default)]
pub(crate) struct Definitions {
    /// Each derived value's name and node.
    pub derived: Vec<(String, Id)>,
    /// Those that are neither derived values nor used.
    pub unused: Vec<String>,
}

impl Lowering<'_> {
    /// Sorts out the definitions, once the model is lowered and so all its parameters are known.
    pub fn definitions(&mut self) -> Definitions {
        let (formula, mut derived) = (self.formula, Vec::new());
        for (number, &area) in (1..).zip(&self.areas) {
            let name = format!("area{number}");
            if !self.known.contains_key(&name) && formula.defined.iter().all(|d| d.0 != name) {
                self.known.insert(name.clone(), area);
                derived.push((name, area));
            }
        }
        let mut fitted: HashSet<String> = self.parameters.iter().map(|p| p.name().into()).collect();
        fitted.extend(derived.iter().map(|(name, _)| name.clone()));
        for (name, value) in &formula.every_definition {
            let names = value.names();
            let is_known = |name: &str| self.known.contains_key(name) || self.is_euler(name);
            let is_arithmetic = value.is_arithmetic() && names.iter().all(|used| is_known(used.0));
            let id = is_arithmetic.then(|| self.expr(value).ok()).flatten();
            let Some(id) = id.filter(|&id| !self.graph.is_varying(id)) else { continue };
            self.known.insert(name.clone(), id);
            if names.iter().any(|used| fitted.contains(used.0)) {
                fitted.insert(name.clone());
                derived.push((name.clone(), id));
            }
        }
        let mut used = HashSet::<&str>::from_iter(formula.definitions.iter().map(|d| &*d.0));
        for (name, value) in formula.every_definition.iter().rev() {
            if fitted.contains(name) || used.contains(name.as_str()) {
                used.extend(value.names().into_iter().map(|(name, _)| name).chain([&**name]));
            }
        }
        let names = formula.defined.iter().map(|(name, _)| name);
        let unused = names.filter(|name| !used.contains(name.as_str())).chain(&formula.uncalled);
        Definitions { derived, unused: unused.cloned().collect() }
    }
}

impl Definitions {
    pub fn at(&self, graph: &Graph, fit: &Fit) -> Vec<Derived> {
        let (mut graph, mut values) = (graph.clone(), Vec::new());
        // The search for holes leaves nodes of a spare parameter behind.
        let parameter = |index: usize| fit.parameters.get(index).map_or(f64::NAN, |own| own.value);
        let derive = |(name, id): &(String, Id)| {
            let held = Vec::from_iter(graph.facts[*id].parameters.ones());
            let slopes = Vec::from_iter(held.iter().map(|&index| graph.derivative(*id, index)));
            for node in &graph.nodes[values.len()..] {
                values.push(node.scalar(parameter, |id| values[id]));
            }
            let effects = held
                .into_iter()
                .zip(slopes)
                .map(|(index, slope)| Some((index, values[slope] * fit.parameters[index].stderr?)));
            let effects = effects.collect::<Option<Vec<_>>>().filter(|_| graph.check().is_ok());
            let stderr = effects.and_then(|effects| combined(&effects, fit));
            Derived { name: name.clone(), value: values[*id], stderr }
        };
        self.derived.iter().map(derive).collect()
    }
}

/// The error of a sum, given how far one standard error of each parameter moves it.
fn combined(effects: &[(usize, f64)], fit: &Fit) -> Option<f64> {
    let correlations = &fit.statistics.as_ref()?.correlations;
    let unit = effects.iter().fold(f64::MIN_POSITIVE, |most, effect| most.max(effect.1.abs()));
    let pairs = effects.iter().flat_map(|a| effects.iter().map(move |b| (a, b)));
    let shares = pairs.map(|(a, b)| Some(a.1 / unit * (b.1 / unit) * correlations[a.0][b.0]?));
    let variance = shares.sum::<Option<f64>>().filter(|variance| variance.is_finite())?;
    Some(unit * variance.max(0.0).sqrt())
}
