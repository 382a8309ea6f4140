//! Finds each group's own best fit, with any shared parameters held.
//!
//! Every group gets a few independent searches. Those that disagree, or whose verdict leaves doubt, are
//! packed into fresh lanes and get more.

use std::ops::Range;

use super::Blocks;
use super::batch::Batch;
use super::descent::{Descent, Effort, Rest};
use super::lane::Lane;
use super::shapes::{POOLS, Pools, Ranking, SHAPES};
use super::symmetry::{self, Symmetries};
use super::verdict::{Examiner, Verdict};
use crate::evidence::{PLAIN, SUSPECT};
use crate::model::{LANES, Quantity};

/// The effort of a search and of the polish after it: in the first wave, where a slow lane holds up
/// fifteen that are done, and in later ones.
const EFFORTS: [[Effort; 2]; 2] = [
    [Effort { steps: 7, tolerance: 1e-4 }, Effort { steps: 8, tolerance: 1e-10 }],
    [Effort { steps: 24, tolerance: 1e-4 }, Effort { steps: 200, tolerance: 1e-11 }],
];
/// Searches agree if their sums of squares differ by less than this share, well above a search's tolerance.
const AGREEMENT: f64 = 1e-3;
/// A fit is at rest if a full step promises less than this share of its squares.
const AT_REST: f64 = 1e-8;
/// Where noise can sway a shape, it can make other minima too. A sway above these sends a group on from
/// the first wave and from the second.
const SWAYED: [f64; 2] = [0.02, 0.1];
/// The searches in the second wave. The third takes all that are left.
const SECOND_WAVE: usize = 4;

/// How one group's searches stand.
#[derive(Clone, Copy, Default)]
pub(super) struct Standing {
    pub squares: f64,
    /// The least sum of squares at another minimum.
    pub rival: f64,
    pub agreed: usize,
    pub searches: usize,
    pub evaluations: u64,
    pub is_at_rest: bool,
    pub verdict: Verdict,
}

/// The fits of some groups. Each list has one stretch for each of them, in their order.
pub(super) struct Settled {
    pub standings: Vec<Standing>,
    /// The values of all of the curve's parameters, and then those of each form that is listed.
    pub values: Vec<f64>,
    /// See [`Examiner::root`].
    pub roots: Vec<f64>,
    /// The curve on each row from the first group's first, if that was asked for.
    pub predicted: Vec<f64>,
}

impl Settled {
    pub fn values_of(&self, place: usize) -> &[f64] {
        let each = self.values.len() / self.standings.len();
        &self.values[place * each..][..each]
    }
}

pub(super) struct Seeker<'a> {
    blocks: &'a Blocks<'a>,
    ranking: Ranking<'a>,
    symmetries: &'a Symmetries,
    /// The values of the parameters that are not a group's own.
    values: &'a [f64],
    /// How many searches must agree on a fit that leaves no doubt.
    pub needed: usize,
    has_kinks: bool,
}

/// One thread's state.
struct Worker<'a> {
    seeker: &'a Seeker<'a>,
    groups: &'a [usize],
    batch: Batch<'a>,
    descent: Descent,
    examiner: Examiner,
    parts: Vec<Vec<Quantity>>,
    forms: Vec<Vec<Lane>>,
    settled: Settled,
}

/// Fits a sample of the `groups`, adds their shapes to the `pools`, and finds the curve's symmetries.
pub(super) fn explore(
    blocks: &Blocks,
    groups: &[usize],
    pools: &mut Pools,
    values: &[f64],
) -> Symmetries {
    let (none, groups) = (Symmetries::default(), &groups[..groups.len().min(SHAPES)]);
    let settled = Seeker::new(blocks, pools, &none, values).settle(groups, false);
    let mut places =
        Vec::from_iter((0..groups.len()).filter(|&at| settled.standings[at].squares.is_finite()));
    places.sort_by_key(|&at| !settled.standings[at].verdict.is_sound());
    let is_right =
        |Standing { verdict, .. }: &Standing| verdict.is_sound() && verdict.pattern < PLAIN;
    let sound = places.iter().filter(|&&at| is_right(&settled.standings[at]));
    pools.learn(sound.map(|&at| settled.values_of(at)));
    places.first().map_or(none, |&at| Symmetries::find(blocks, groups[at], settled.values_of(at)))
}

impl<'a> Seeker<'a> {
    pub fn new(
        blocks: &'a Blocks,
        pools: &'a Pools,
        symmetries: &'a Symmetries,
        values: &'a [f64],
    ) -> Self {
        // Each term after the first opens more minima, and so does a shape with more to it than a place
        // and a width.
        let terms = blocks.groups.structure().by_terms(&blocks.roles.shapes);
        let needed = match terms.iter().map(|shapes| 1 + usize::from(shapes.len() > 2)).sum() {
            0 => 0,
            votes => usize::min(1 + votes, POOLS / 2 - 2),
        };
        Self {
            blocks,
            ranking: Ranking::new(blocks, pools, values),
            symmetries,
            values,
            needed,
            has_kinks: blocks.groups.has_kinks(),
        }
    }

    /// Fits these `groups`, which must be neighbours if their rows are to be `predicted`.
    pub fn settle(&self, groups: &[usize], predicts: bool) -> Settled {
        let (blocks, count) = (self.blocks, groups.len());
        let rows = if predicts {
            blocks.rows(groups[count - 1]).end - blocks.rows(groups[0]).start
        } else {
            0
        };
        let open = Standing { squares: f64::INFINITY, rival: f64::INFINITY, ..Standing::default() };
        let settled = Settled {
            standings: vec![open; count],
            values: self.values.repeat(count * (1 + self.symmetries.listed())),
            roots: vec![0.0; count * blocks.roles.own().len().pow(2)],
            predicted: vec![f64::NAN; rows],
        };
        let (batch, examiner, parts) =
            (Batch::new(blocks, self.values), Examiner::new(blocks), symmetry::parts(blocks));
        let mut worker = Worker {
            seeker: self,
            groups,
            batch,
            descent: Descent::default(),
            examiner,
            parts,
            forms: Vec::new(),
            settled,
        };

        // Groups of one length waste no rows beside each other.
        let kind =
            |at: usize| (self.ranking.is_common(groups[at]), blocks.rows(groups[at]).len(), at);
        let mut open = Vec::from_iter((0..count).map(kind));
        open.sort_unstable();
        let ends = [0, self.needed, self.needed + SECOND_WAVE, POOLS];
        for wave in 0..ends.len() - 1 {
            for alike in open.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| alike.chunks(LANES)) {
                let places =
                    smallvec::SmallVec::<[usize; LANES]>::from_iter(alike.iter().map(|own| own.2));
                worker.search(&places, ends[wave]..ends[wave + 1], alike[0].0);
            }
            open.retain(|own| !self.is_settled(&worker.settled.standings[own.2], wave));
        }
        worker.settled
    }

    fn is_settled(
        &self,
        Standing { agreed, is_at_rest, verdict, .. }: &Standing,
        wave: usize,
    ) -> bool {
        let needed = self.needed + usize::from(wave > 0) + usize::from(verdict.pattern > SUSPECT);
        self.needed == 0
            || verdict.rows == 0
            || *is_at_rest
                && verdict.is_sound()
                && verdict.sway < SWAYED[wave.min(1)]
                && !self.has_kinks
                && *agreed >= needed
    }
}

impl Worker<'_> {
    /// Runs a search from each of some `pools` on the groups at these `places`, and judges their best fits.
    fn search(&mut self, places: &[usize], pools: Range<usize>, is_common: bool) {
        let Self { seeker, groups, batch, descent, settled, .. } = self;
        let ([rough, fine], began) = (EFFORTS[usize::from(pools.start > 0)], batch.evaluations);
        let (blocks, count) = (seeker.blocks, batch.values.len());
        batch.load(places.iter().map(|&at| groups[at]));
        for lane in 0..LANES {
            batch.write(lane, &settled.values_of(places[lane.min(places.len() - 1)])[..count]);
        }
        let (mut best, mut known) = (batch.values.clone(), None::<Rest>);
        for pool in pools {
            seeker.ranking.choose(batch, pool, is_common);
            // The second search begins where the caller said.
            for &index in blocks.roles.shapes.iter().filter(|_| pool == 1) {
                let start = |lane: usize| blocks.parameter(index, groups[*places.get(lane)?]).start;
                batch.confine(
                    index,
                    Lane::of(|lane| start(lane).unwrap_or(batch.values[index][lane])),
                );
            }
            // The first search mostly wins, and then needs no polish.
            let effort = if pool == 0 { fine } else { rough };
            let rest =
                descent.run_beside(batch, effort, known.map_or(Lane::ZERO, |known| known.squares));
            let beats = |known: Rest| {
                Lane::test(|lane| rest.squares[lane] < known.squares[lane] * (1.0 - fine.tolerance))
                    .any()
            };
            known = if pool == 0 { Some(rest) } else { known.filter(|&known| !beats(known)) };
            let is_best = Lane::of(|lane| {
                let standing = &mut settled.standings[places[lane.min(places.len() - 1)]];
                let is_minimum = rest.promise[lane] <= rough.tolerance * rest.squares[lane];
                f64::from(
                    lane >= places.len()
                        || standing.count(rest.squares[lane], is_minimum, batch.floor[lane]),
                )
            });
            best.iter_mut()
                .zip(&batch.values)
                .for_each(|(best, &own)| *best = is_best.choose(own, *best));
        }
        // A spare lane that was still far from rest would hold up the others.
        for values in &mut best {
            let last = values[places.len() - 1];
            values.0[places.len()..].fill(last);
        }
        batch.values = best;
        let rest = known.unwrap_or_else(|| descent.run(batch, fine));
        seeker.symmetries.prefer(batch, &self.parts, rest.squares, &mut self.forms);
        self.examiner.examine(batch, blocks.roles.own());
        for (lane, &at) in places.iter().enumerate() {
            let standing = &mut settled.standings[at];
            let squares = self.examiner.squares[lane];
            // The polish went on to where no search had been.
            if squares < (1.0 - AGREEMENT) * standing.squares - batch.floor[lane] {
                standing.agreed = 1;
            }
            (standing.squares, standing.evaluations) =
                (squares, standing.evaluations + batch.evaluations - began);
            standing.is_at_rest = rest.promise[lane] <= AT_REST * squares + batch.floor[lane];
            standing.verdict =
                self.examiner.verdict(batch, lane, blocks.known_errors.then_some(1.0));
        }
        self.record(places);
    }

    fn record(&mut self, places: &[usize]) {
        let Self { seeker: Seeker { blocks, .. }, groups, batch, examiner, forms, settled, .. } =
            self;
        let Settled { standings, values, roots, predicted } = settled;
        let (each, first) = (values.len() / standings.len(), blocks.rows(groups[0]).start);
        for (lane, &at) in places.iter().enumerate() {
            let (values, all) =
                (&mut values[at * each..], batch.values.iter().chain(forms.iter().flatten()));
            values.iter_mut().zip(all).for_each(|(value, all)| *value = all[lane]);
            for &(_, phase) in &blocks.roles.waves {
                values[phase] = blocks.space.ranges[phase].confine(values[phase]);
            }
            let root = roots[at * examiner.root.len()..].iter_mut().zip(&examiner.root);
            root.for_each(|(part, all)| *part = all[lane]);
        }
        if !predicted.is_empty() {
            let curve = batch.predicted();
            for (lane, &at) in places.iter().enumerate() {
                let rows = blocks.rows(groups[at]);
                let rows = predicted[rows.start - first..rows.end - first].iter_mut().zip(curve);
                rows.for_each(|(row, all)| *row = all[lane]);
            }
        }
    }
}

impl Standing {
    /// Counts a search that ended with these `squares`, and gives whether they are the least so far.
    fn count(&mut self, squares: f64, is_minimum: bool, floor: f64) -> bool {
        let (lesser, greater) = (squares.min(self.squares), squares.max(self.squares));
        let is_best = squares < self.squares;
        if greater <= (1.0 + AGREEMENT) * lesser + floor {
            self.agreed += usize::from(greater.is_finite());
        } else if is_best {
            self.rival = if self.is_at_rest { self.rival.min(self.squares) } else { self.rival };
            self.agreed = 1;
        } else if is_minimum {
            self.rival = self.rival.min(squares);
        }
        if is_best {
            (self.squares, self.is_at_rest) = (squares, is_minimum);
        }
        self.searches += 1;
        is_best
    }
}
