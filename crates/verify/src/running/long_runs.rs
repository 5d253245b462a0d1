//! Looking for a difference that shows only after many trips round a loop.

use std::time::Instant;

use super::random_world::RandomWorld;
use super::values::Values;
use super::{Attempt, Counterexample, Effort, Start, Trial};

/// Fewer trips than the first are left to unrolling, and more than the second take too long.
const TRIPS: std::ops::Range<u64> = 16..1 << 18;
const STEPS_PER_TRIP: u64 = 64;
const WORLDS_PER_COUNT: u64 = 5;
const MAX_STEPS: u64 = 12_000_000;

impl Trial<'_> {
    /// The numbers that may be special to the pair: its constants, and where its narrow types,
    /// or products of halves, wrap.
    fn thresholds(&self, values: &Values) -> Vec<u64> {
        let widths = [self.source, self.target].into_iter().flat_map(|side| {
            side.function.all_insts().filter_map(move |inst| side.view().ty(inst).int_width())
        });
        let constants = values.integers.iter().filter_map(|constant| constant.to_u64());
        let shifts = constants.clone().filter_map(|amount| u32::try_from(amount).ok());
        let powers =
            widths.chain(shifts).chain([8, 16]).filter_map(|exponent| 1u64.checked_shl(exponent));
        let mut all: Vec<u64> = constants.chain(powers).collect();
        all.sort_unstable();
        all
    }

    /// Runs loops to just past each of the `suspects`, and then to just past each threshold.
    pub(crate) fn search_long_runs(&self, suspects: &[u64]) -> Option<Counterexample> {
        let start = &Start::default();
        let (values, mut counts, mut spent) = (Values::of(self), Vec::new(), 0);
        for count in [suspects, &self.thresholds(&values)].concat() {
            counts.extend((TRIPS.contains(&count) && !counts.contains(&count)).then_some(count));
        }
        for (seed, count) in
            (0..WORLDS_PER_COUNT).flat_map(|seed| counts.iter().map(move |x| (seed, x)))
        {
            if spent > MAX_STEPS || Instant::now() >= self.deadline {
                break;
            }
            // With nested loops, only one of them may be long.
            let (trips, only) = (count + 1 + seed.min(1), (seed as usize).checked_sub(2));
            let mut world = RandomWorld::new(self, &values, start, seed).for_trips(trips, only);
            // In an odd round the arguments are not counted through.
            let arguments = world.arguments(1)?;
            let steps_per_run = STEPS_PER_TRIP * trips;
            let effort =
                Effort { steps_per_run, source_runs: 2, target_runs: 1, only_confirmed: true };
            let mut attempt = Attempt {
                trial: self,
                arguments: &arguments,
                world: &mut world,
                hints: &[],
                effort,
                spent,
            };
            let found = attempt.refute();
            spent = attempt.spent;
            if let Some(found) = found.filter(|_| world.is_sound()) {
                return Some(self.shrink(&arguments, &mut world, found));
            }
        }
        None
    }
}
