//! Proves a segment with the solver, and finds out what holds where it arrives.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_ir::{Block, Value};
use theriac_smt::{Model, Term, Terms};

use super::cuts::{Cuts, Region};
use super::meeting::{Claim, Meeting, Scene};
use super::pair::{Pair, align_of};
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
        let symbols = Symbols::new(&terms);
        // Whatever the caller's memory is like, the function's own may be undef at a cut.
        let mut env = Environment::new(
            &symbols,
            pair.views(),
            &Settings { undef_inputs: true, ..*self.settings },
        )?;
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
        for found in differences(env, encoding, self.budget.limits())? {
            let is_objection = encoding.target.objections.iter().any(|x| x.0 == found.1);
            required.push((if is_objection { Blame::Access } else { Blame::Body }, found));
        }
        Ok(required)
    }

    /// Drops claims until the source has one way to meet the rest and all that is `required`.
    fn weaken(
        &self,
        mut scene: Scene,
        [source, target]: &[Trace; 2],
        mut required: Vec<Requirement>,
    ) -> Result<Relations, Failure> {
        let (env, mut lemmas) = (scene.start.env, Lemmas::default());
        let pairs =
            source.arrivals.iter().flat_map(|a| target.arrivals.iter().map(move |b| [a, b]));
        let pairs: Vec<_> = pairs.filter(|pair| self.cuts.allow(pair.map(|x| x.block))).collect();
        let mut meetings: Vec<Meeting> = pairs.iter().map(|&x| Meeting::new(env.t, x)).collect();
        let is_sole = |place: Place| {
            let is_rival =
                |x: &&[&crate::encode::Arrival; 2]| (0..2).any(|side| x[side].block == place[side]);
            pairs.iter().filter(is_rival).count() == 1
        };
        let mut reached: Vec<bool> = meetings.iter().map(|x| is_sole(x.place)).collect();
        loop {
            let mut claims: Vec<(usize, Claim, Term)> = Vec::new();
            for (index, meeting) in meetings.iter_mut().enumerate() {
                if std::mem::take(&mut reached[index]) {
                    let blame = Blame::Cut(0, meeting.place[0]);
                    let found = meeting.reach(&mut scene).into_iter();
                    required.extend(found.map(|term| (blame, (Mismatch::Memory, term))));
                }
                claims.extend(meeting.claims(&mut scene).into_iter().map(|x| (index, x.0, x.1)));
            }
            // A segment that weakens its own start is checked again anyway.
            let is_final = meetings.iter().all(|meeting| {
                meeting.place != self.place
                    || meeting.relation.as_ref().is_none_or(|x| x == scene.start.relation)
            });
            let optional = claims.iter().map(|claim| (Mismatch::Value, claim.2));
            let all = required.iter().map(|entry| entry.1).chain(optional).collect();
            let problem = Problem::with_differences(env, scene.encoding, self.budget, all)?;
            let sieve = Sieve {
                required: required.len(),
                claims: claims
                    .iter()
                    .map(|claim| meetings[claim.0].care(self.pair, claim.1))
                    .collect(),
                // What an idle loop computes depends on the source's choices, so they may not depend on it.
                may_search: !scene.regions[0]
                    .entered
                    .iter()
                    .any(|x| self.cuts.idle_loops.contains(x)),
                is_final,
            };
            match problem.sift(&sieve, &mut lemmas)? {
                Sifted::Holds => {
                    return Ok(meetings
                        .into_iter()
                        .filter_map(|x| Some((x.place, x.relation?)))
                        .collect());
                }
                Sifted::Fails(shown, model) => {
                    let blames: Vec<Blame> = shown.iter().map(|&index| required[index].0).collect();
                    return Err(self.failure(&problem, &blames, [source, target], model));
                }
                Sifted::Drops(failed, models) => {
                    for (index, meeting) in meetings.iter_mut().enumerate() {
                        let own =
                            failed.iter().map(|&x| &claims[x]).filter(|claim| claim.0 == index);
                        let own: Vec<Claim> = own.map(|claim| claim.1).collect();
                        reached[index] = own.contains(&Claim::Unreached);
                        meeting.drop_claims(&mut scene, &own, &models);
                    }
                }
            }
        }
    }

    fn failure(
        &self,
        problem: &Problem,
        blames: &[Blame],
        traces: [&Trace; 2],
        model: Model,
    ) -> Failure {
        let cut = |blame: &Blame| match *blame {
            Blame::Cut(side, block) => Some((side, block)),
            _ => None,
        };
        let is_unmatched_access = blames.contains(&Blame::Access);
        let mut suspects = Vec::new();
        if self.pair.is_guessing(self.cuts, self.place) && !is_unmatched_access {
            let flow = &self.pair.flows[0];
            let integers = traces[0].surveyed.iter().filter(|entry| flow.ty(*entry.0).is_int());
            let variables =
                integers.filter(|entry| entry.0.is_local()).map(|entry| entry.1[0].bits);
            suspects = problem.small_failure(&variables.collect::<Vec<_>>(), &model);
        }
        Failure::Differs {
            cuts: blames.iter().filter_map(cut).collect(),
            is_unmatched_access,
            suspects,
        }
    }
}
