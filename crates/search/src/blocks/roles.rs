//! What the block solver does with each of a curve's parameters.

use crate::model::{Groups, Parameter, Scale, Sharing};
use crate::problem::Space;

/// The most parameters of its own that a group may have. A set of them is the bits of a word.
const MOST_OWN: usize = u64::BITS as usize;

#[derive(Clone)]
pub(crate) struct Roles {
    /// The free parameters as the normal equations list them: the sizes, the shapes, and those that
    /// the groups share.
    pub order: Vec<usize>,
    /// A group's own that are solved exactly.
    pub sizes: Vec<usize>,
    /// The amplitude and phase of each sinusoid among those.
    pub waves: Vec<(usize, usize)>,
    /// A group's own that are searched for.
    pub shapes: Vec<usize>,
    pub shared: Vec<usize>,
    /// Whether the curve is other than zero when the sizes are.
    pub has_rest: bool,
    pub has_bounded_sizes: bool,
}

impl Roles {
    /// `None` if a group has too many parameters of its own.
    pub fn new(
        groups: &dyn Groups,
        space: &Space,
        sharing: Option<(&Sharing, &[Parameter])>,
    ) -> Option<Self> {
        let structure = groups.structure();
        let is_own = |index: usize| {
            space.free.contains(&index) && sharing.is_none_or(|(sharing, _)| sharing.is_own(index))
        };
        let in_all_groups = |index: usize, test: fn(&Parameter) -> bool| match sharing {
            Some((sharing, all)) => all[sharing.places(index)].iter().all(test),
            None => test(&groups.parameters()[index]),
        };
        let (mut sizes, mut waves, mut solved, mut has_bounded_sizes) =
            (Vec::new(), Vec::new(), 0, false);
        for term in structure.terms.iter().filter(|term| is_own(term.size())) {
            let phase = term.phase().filter(|&phase| {
                is_own(phase)
                    && in_all_groups(phase, |own| own.scale == Scale::Periodic && !own.is_fixed())
                    && in_all_groups(term.size(), |own| own.lo <= 0.0 && own.hi == f64::INFINITY)
            });
            has_bounded_sizes |= phase.is_none()
                && !in_all_groups(term.size(), |own| own.lo.is_infinite() && own.hi.is_infinite());
            sizes.extend([term.size()].into_iter().chain(phase));
            waves.extend(phase.map(|phase| (term.size(), phase)));
            solved += 1;
        }
        let others = space.free.iter().filter(|index| !sizes.contains(index));
        let (shapes, shared): (Vec<usize>, Vec<usize>) = others.partition(|&&index| is_own(index));
        let order = [&sizes[..], &shapes, &shared].concat();
        let has_rest = structure.remainder.is_some() || solved < structure.terms.len();
        let roles = Self { order, sizes, waves, shapes, shared, has_rest, has_bounded_sizes };
        (roles.own().len() <= MOST_OWN).then_some(roles)
    }

    /// The sizes and the shapes.
    pub fn own(&self) -> &[usize] {
        &self.order[..self.sizes.len() + self.shapes.len()]
    }
}
