//! Proves a segment with the solver, and finds out what holds where it arrives.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_ir::{Block, Value};
use theriac_smt::{Model, Term, Terms};

use super::cuts::{Cuts, Region};
use super::meeting::{Claim, Meeting};
use super::pair::{Pair, align_of};
use super::scene::Scene;
use super::start::Start;
use super::{Place, Relations, guesses};
use crate::encode::{Encoding, End, Segment, Settings, TagNames, Trace, encode_segments};
use crate::model::{Environment, Symbols};
use crate::refinement::{Difference, differences};
use crate::solve::{Budget, Lemmas, Problem, Sieve, Sifted};
use crate::{Mismatch, Stop};

/// How often a loop without a cut may go round. It is one that the other function has unrolled.
const MAX_UNROLLED: u32 = 16;

pub struct Step<'s, 'a> {
    pub pair: &'s Pair<'a>,
    pub cuts: &'s Cuts,
    pub tags: &'s [TagNames; 2],
    pub settings: &'s Settings,
    pub budget: &'s Budget,
    pub relations: &'s Relations,
    pub place: Place,
    /// The classes whose members are worked out again rather than given the class's value.
    pub recomputed_classes: Vec<usize>,
}

pub enum Failure {
    /// The solver has no answer, or the segment has what is not modelled.
    Stopped,
    Differs {
        /// The cuts at which the two functions may disagree, each with its side.
        cuts: Vec<(usize, Block)>,
        /// Whether the target makes an access or a promise that the source does not make here.
        is_unmatched_access: bool,
        /// The integers with which a trip round a loop fails.
        suspects: Vec<u64>,
    },
}

impl From<Stop> for Failure {
    fn from(_: Stop) -> Failure {
        Failure::Stopped
    }
}

/// What is to blame if a difference is possible.
#[derive(Clone, Copy, PartialEq)]
enum Blame {
    Cut(usize, Block),
    Access,
    Body,
}

type Requirement = (Blame, Difference);

/// A claim of the meeting with this index, and the condition that it fails.
struct Entry {
    meeting: usize,
    claim: Claim,
    fails: Term,
}

/// The meetings that share neither block with another. They are taken to be reached, unasked.
fn unrivalled(meetings: &[Meeting]) -> Vec<usize> {
    let is_alone = |&index: &usize| {
        let shares = |other: &&Meeting| (0..2).any(|x| other.place[x] == meetings[index].place[x]);
        meetings.iter().filter(shares).count() == 1
    };
    (0..meetings.len()).filter(is_alone).collect()
}

impl Step<'_, '_> {
    pub fn run(&self) -> Result<Relations, Failure> {
        let (pair, terms) = (self.pair, Terms::new());
        let regions =
            [0, 1].map(|side| self.cuts.region(&pair.flows[side], side, self.place[side]));
        let is_whole = self.place == pair.entry()
            && regions.iter().all(|region| region.ends.is_empty())
            && self.cuts.idle_loops.is_empty();
        if is_whole {
            return Err(Failure::Stopped);
        }
        if pair.needs_lockstep {
            // The two may yet be alike in a longer segment.
            let (cuts, suspects) = Default::default();
            return Err(Failure::Differs { cuts, is_unmatched_access: false, suspects });
        }
        let symbols = Symbols::new(&terms);
        // Whatever the caller's memory is like, the function's own may be undef at a cut.
        let mut env = Environment::new(
            &symbols,
            pair.views(),
            &Settings { undef_inputs: true, ..*self.settings },
        )?;
        env.holds_sets = self.place != pair.entry();
        env.may_tear_sets = env.holds_sets && pair.may_tear_sets;
        for &object in &pair.flows[1].locals.objects {
            env.pairing.set_partner(object, pair.partners[1].get(&object).copied());
        }
        let relation = &self.relations[&self.place];
        let start = Start { step: self, env: &env, relation, classes: relation.class_indices() };
        let (mut encoding, traces) = self.encode(&start, &regions)?;
        let mut scene = Scene { start: &start, regions: &regions, encoding: &mut encoding };
        scene.assume_facts(&traces);
        let required = self.requirements(&mut scene, &traces)?;
        self.weaken(scene, &traces, required)
    }

    fn encode(&self, start: &Start, regions: &[Region; 2]) -> Result<(Encoding, [Trace; 2]), Stop> {
        let (pair, cuts, anywhere) = (self.pair, self.cuts, start.anywhere());
        let crossings = [0, 1].map(|side| {
            regions[side]
                .ends
                .iter()
                .map(|&x| (x, pair.crossing(cuts, side, x)))
                .collect::<Vec<_>>()
        });
        let target = pair.views()[1];
        let alignments: FxHashMap<Value, u64> = pair.partners[0]
            .iter()
            .map(|(&ours, &theirs)| (ours, align_of(target, theirs)))
            .collect();
        let (no_loops, own_alignments) = (FxHashSet::default(), FxHashMap::default());
        let trips = guesses::trips(pair, cuts, self.place);
        let segment = |side: usize| {
            let (flow, is_entry) = (&pair.flows[side], self.place == pair.entry());
            let ends = crossings[side].iter().map(|(block, crossing)| {
                let is_peeled = cuts.is_peeled(flow, side, *block);
                (*block, End { is_peeled, carried: &crossing.carried, survey: &crossing.survey })
            });
            Ok::<_, Stop>(Segment {
                resumption: (!is_entry)
                    .then(|| start.resumption(side, &regions[side]))
                    .transpose()?,
                ends: ends.collect(),
                trips: [trips, 1][side],
                idle_loops: [&cuts.idle_loops, &no_loops][side],
                slots: &flow.locals.slots,
                alignments: [&alignments, &own_alignments][side],
                anywhere: &anywhere,
                tags: &self.tags[side],
            })
        };
        let settings = Settings { unroll: [trips.max(MAX_UNROLLED); 2], ..*self.settings };
        encode_segments(start.env, &settings, &[segment(0)?, segment(1)?])
    }

    /// What must be ruled out whatever holds at the cuts.
    fn requirements(
        &self,
        scene: &mut Scene,
        traces: &[Trace; 2],
    ) -> Result<Vec<Requirement>, Stop> {
        let (env, t, encoding) = (scene.start.env, scene.start.env.t, &mut *scene.encoding);
        // Elsewhere a run that goes past the bound is left out. Here it is a failure.
        let cuts = [&mut encoding.source.cut, &mut encoding.target.cut];
        let mut required: Vec<Requirement> = cuts
            .map(|x| (Blame::Body, (Mismatch::Undefined, std::mem::replace(x, Term::FALSE))))
            .into();
        for side in 0..2 {
            for arrival in &traces[side].arrivals {
                let partners = traces[1 - side].arrivals.iter().filter(|other| {
                    let blocks = [arrival.block, other.block];
                    self.cuts.allow([blocks[side], blocks[1 - side]])
                });
                let is_alone = t.and(arrival.guard, t.not(t.or_all(partners.map(|x| x.guard))));
                required.push((Blame::Cut(side, arrival.block), (Mismatch::Undefined, is_alone)));
            }
        }
        // Another segment may look at the addresses.
        let [source, target] = [&encoding.source.objects, &encoding.target.objects];
        let may_overlap = source.are_apart_only_here(t, target, |_, local| !local.is_only_loaded);
        required.push((Blame::Body, (Mismatch::Memory, may_overlap)));
        for found in differences(env, encoding, self.budget.limits())? {
            let is_objection = encoding.target.objections.iter().any(|x| x.0 == found.1);
            required.push((if is_objection { Blame::Access } else { Blame::Body }, found));
        }
        Ok(required)
    }

    /// Each place at which the two functions may arrive together.
    fn meetings<'t>(&self, t: &Terms, [source, target]: &'t [Trace; 2]) -> Vec<Meeting<'t>> {
        let pairs =
            source.arrivals.iter().flat_map(|a| target.arrivals.iter().map(move |b| [a, b]));
        let pairs = pairs.filter(|pair| self.cuts.allow(pair.map(|arrival| arrival.block)));
        pairs.map(|pair| Meeting::new(t, pair)).collect()
    }

    fn sieve(
        &self,
        scene: &Scene,
        meetings: &[Meeting],
        required: usize,
        claims: &[Entry],
    ) -> Sieve {
        let care = |entry: &Entry| meetings[entry.meeting].care(self.pair, entry.claim);
        let weakens_start = |meeting: &Meeting| {
            meeting.place == self.place
                && meeting.relation.as_ref().is_some_and(|new| new != scene.start.relation)
        };
        // What an idle loop computes depends on the source's choices, so they may not depend on it.
        let may_search = !self.cuts.idle_loops.iter().any(|&x| scene.regions[0].contains(x));
        // A segment that weakens its own start is checked again anyway.
        let is_final = !meetings.iter().any(weakens_start);
        Sieve { required, claims: claims.iter().map(care).collect(), may_search, is_final }
    }

    /// Drops claims until the source has one way to meet the rest and all that is `required`.
    fn weaken(
        &self,
        mut scene: Scene,
        traces: &[Trace; 2],
        mut required: Vec<Requirement>,
    ) -> Result<Relations, Failure> {
        let (env, mut lemmas) = (scene.start.env, Lemmas::default());
        let mut meetings = self.meetings(env.t, traces);
        let mut newly_reached = unrivalled(&meetings);
        loop {
            for index in newly_reached.drain(..) {
                let blame = Blame::Cut(0, meetings[index].place[0]);
                let found = meetings[index].reach(&mut scene).into_iter();
                required.extend(found.map(|term| (blame, (Mismatch::Memory, term))));
            }
            let mut claims = Vec::new();
            for (index, meeting) in meetings.iter_mut().enumerate() {
                let entry = |(claim, fails)| Entry { meeting: index, claim, fails };
                claims.extend(meeting.claims(&mut scene).into_iter().map(entry));
            }
            let optional = claims.iter().map(|entry| (Mismatch::Value, entry.fails));
            let all = required.iter().map(|requirement| requirement.1).chain(optional).collect();
            let problem = Problem::with_differences(env, scene.encoding, self.budget, all)?;
            let sieve = self.sieve(&scene, &meetings, required.len(), &claims);
            let (failed, models) = match problem.sift(&sieve, &mut lemmas)? {
                Sifted::Holds => break,
                Sifted::Drops(failed, models) => (failed, models),
                Sifted::Fails(shown, model) => {
                    let blames: Vec<Blame> = shown.iter().map(|&index| required[index].0).collect();
                    return Err(self.failure(&problem, &blames, &traces[0], &model));
                }
            };
            for (index, meeting) in meetings.iter_mut().enumerate() {
                let own = failed.iter().map(|&x| &claims[x]).filter(|entry| entry.meeting == index);
                let own: Vec<Claim> = own.map(|entry| entry.claim).collect();
                newly_reached.extend(own.contains(&Claim::Unreached).then_some(index));
                meeting.drop_claims(&mut scene, &own, &models);
            }
        }
        let reached = |meeting: Meeting| Some((meeting.place, meeting.relation?));
        Ok(meetings.into_iter().filter_map(reached).collect())
    }

    fn failure(
        &self,
        problem: &Problem,
        blames: &[Blame],
        source: &Trace,
        model: &Model,
    ) -> Failure {
        let cut = |blame: &Blame| match *blame {
            Blame::Cut(side, block) => Some((side, block)),
            _ => None,
        };
        let is_unmatched_access = blames.contains(&Blame::Access);
        let mut suspects = Vec::new();
        if self.pair.is_guessing(self.cuts, self.place) && !is_unmatched_access {
            let flow = &self.pair.flows[0];
            let integers = source.surveyed.iter().filter(|entry| flow.ty(*entry.0).is_int());
            let variables =
                integers.filter(|entry| entry.0.is_local()).map(|entry| entry.1[0].bits);
            suspects = problem.small_failure(&variables.collect::<Vec<_>>(), model);
        }
        Failure::Differs {
            cuts: blames.iter().filter_map(cut).collect(),
            is_unmatched_access,
            suspects,
        }
    }
}
