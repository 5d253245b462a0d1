//! Runs that begin with the program, so that local variables hold only what they really can.
//!
//! Such a variable starts with its initializer, changes only in calls that the run makes, and is
//! compared only once it has escaped. So another module could bring about the run, and would see its
//! difference.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Rounding;
use theriac_interp::{Action, Answer, Byte, Call, Layout, Object, ObjectId, ObjectKind};
use theriac_interp::{OuterObject, Reply, Val, Wanted, World};
use theriac_ir::GlobalId;

use super::values::Values;
use super::{Certainty, Counterexample, Trial};
use crate::Side;
use crate::model::global_name;

/// What only the two modules themselves can see and change. Globals are given by name.
#[derive(Clone, Default)]
pub struct Start {
    /// The variables that start with their initializers, out of reach of any other code.
    pub variables: FxHashSet<Box<[u8]>>,
    /// The functions that others can call to change them.
    pub writers: Vec<Box<[u8]>>,
    /// Whether constructors may have changed them before anything else runs.
    pub has_constructors: bool,
    /// The source's constants that may share the address of another, which a run does not try.
    pub merged: Vec<GlobalId>,
}

/// Returns each object that a run has met, with the name of the global that it is.
fn objects<'f>(
    sides: [Side<'f>; 2],
    found: &'f Counterexample,
) -> impl Iterator<Item = (ObjectId, &'f Object, Option<Box<[u8]>>)> {
    sides.into_iter().zip([&found.source, &found.target]).flat_map(|(side, outcome)| {
        let name = move |object: &Object| Some(global_name(&side.module.context, object.global?));
        outcome.memory.objects().map(move |(id, object)| (id, object, name(object)))
    })
}

impl Start {
    pub fn is_empty(&self) -> bool {
        self.variables.is_empty()
    }

    /// Whether a counterexample may fall if it is run from this start.
    pub fn bears_on(&self, sides: [Side; 2], found: &Counterexample) -> bool {
        self.meets_variable(sides, found) || self.meets_merged(found)
    }

    fn meets_variable(&self, sides: [Side; 2], found: &Counterexample) -> bool {
        !self.is_empty()
            && objects(sides, found).filter_map(|x| x.2).any(|name| self.variables.contains(&name))
    }

    fn meets_merged(&self, found: &Counterexample) -> bool {
        let mut met = found.source.memory.objects().filter_map(|(_, object)| object.global);
        met.any(|id| self.merged.contains(&id))
    }

    fn allows(&self, trial: &Trial, found: &Counterexample) -> bool {
        found.certainty == Certainty::Confirmed
            && !(self.has_constructors && self.meets_variable([trial.source, trial.target], found))
            && !self.meets_merged(found)
    }
}

impl Trial<'_> {
    /// As [`Trial::search`], after up to two calls of the writers.
    pub(crate) fn search_from(&self, start: &Start, steps: u64) -> Option<Counterexample> {
        let (cx, mut values) = (&self.source.module.context, Values::of(self));
        values.variables.retain(|&id| !start.variables.contains(&global_name(cx, id)));
        self.search_among(&values, start, steps, 0).filter(|found| start.allows(self, found))
    }

    /// Runs this pair on the inputs of a counterexample for `sides`, which are other forms of it.
    pub(crate) fn repeat(
        &self,
        start: &Start,
        sides: [Side; 2],
        found: &Counterexample,
    ) -> Option<Counterexample> {
        let mut world = Recorded { found, start, objects: Vec::new(), globals: Default::default() };
        for (id, object, name) in objects(sides, found) {
            let ObjectId::Outer(index) = id else { continue };
            let Object { address, size, kind, writable, .. } = *object;
            world.objects.push((index, OuterObject { address, size, kind, alive: true, writable }));
            world.globals.extend(name.map(|name| (name, index)));
        }
        let again = self.replay(&found.arguments, &mut world, &[])?;
        start.allows(self, &again).then_some(again)
    }
}

/// A world that answers as it did for a counterexample, but whose callees write nothing.
struct Recorded<'r> {
    found: &'r Counterexample,
    start: &'r Start,
    objects: Vec<(u32, OuterObject)>,
    globals: FxHashMap<Box<[u8]>, u32>,
}

impl Recorded<'_> {
    /// Makes up an object that overlaps no other.
    fn add(&mut self, index: u32, Layout { size, align }: Layout, alive: bool) -> OuterObject {
        let end = |object: &OuterObject| object.address.saturating_add(object.size);
        let starts = [0x1000].into_iter().chain(self.objects.iter().map(|known| end(&known.1)));
        let is_free = |&address: &u64| {
            let overlaps = |x: &OuterObject| address < end(x) && x.address < address + size.max(1);
            address.checked_add(size.max(1)).is_some()
                && !self.objects.iter().any(|known| overlaps(&known.1))
        };
        let address = starts.filter_map(|x| x.checked_next_multiple_of(align)).find(is_free);
        let (kind, alive) = (ObjectKind::Global, alive && address.is_some());
        let object =
            OuterObject { address: address.unwrap_or(0), size, kind, alive, writable: true };
        self.objects.push((index, object));
        object
    }
}

impl World for Recorded<'_> {
    fn global(&mut self, name: &[u8], layout: Layout) -> u32 {
        if !self.globals.contains_key(name) {
            let index = u32::MAX - self.globals.len() as u32;
            self.add(index, layout, true);
            self.globals.insert(name.into(), index);
        }
        self.globals[name]
    }

    fn object(&mut self, object: u32) -> OuterObject {
        let known = self.objects.iter().find(|known| known.0 == object).map(|known| known.1);
        known.unwrap_or_else(|| self.add(object, Layout { size: 0, align: 1 }, false))
    }

    fn object_at(&mut self, address: u64) -> Option<u32> {
        let holds =
            |known: &&(u32, OuterObject)| address.wrapping_sub(known.1.address) < known.1.size;
        self.objects.iter().find(holds).map(|known| known.0)
    }

    fn initial_byte(&mut self, object: u32, offset: u64, _: Wanted) -> Byte {
        let read = self.found.initial_bytes.iter().find(|x| (x.0, x.1) == (object, offset));
        read.map_or(Byte::Bits(0), |read| read.2.clone())
    }

    fn rounding(&mut self) -> Rounding {
        let asked = self.found.source.rounding.or(self.found.target.rounding);
        asked.unwrap_or(Rounding::NearestEven)
    }

    fn is_private(&self, name: &[u8]) -> bool {
        self.start.variables.contains(name)
    }

    fn call(&mut self, call: &Call) -> Answer {
        // Local objects are numbered in another order in another form.
        let names_local = |result: &Val| {
            let local = |id: &ObjectId| matches!(id, ObjectId::Local(_));
            result.find_leaf(&mut |leaf| leaf.as_pointer()?.object().filter(local)).is_some()
        };
        match self.found.source.events.get(call.event).map(|event| &event.action) {
            Some(Action::Call { callee, reply, .. })
                if callee == call.callee
                    && !matches!(reply, Reply::Return(x) if names_local(x)) =>
            {
                reply.clone().into()
            }
            _ => Reply::Refuse("a call that the counterexample does not make".into()).into(),
        }
    }
}
