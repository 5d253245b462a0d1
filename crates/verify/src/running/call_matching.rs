//! Stands between a run and the world, so that both sides meet the same callees.
//!
//! Calls that may write memory must come in the same order on both sides. Any other call is a
//! function of its arguments and of the memory that it can read.

use theriac_base::Rounding;
use theriac_interp::{
    Answer, Byte, Call, Callee, Layout, Memory, ObjectId, OuterObject, Place, Pointer, Reply, Val,
    Wanted, World,
};
use theriac_ir::{Attr, AttrKind, Captures, Context, MemoryEffects, MemoryKind, ModRef, Type};

use super::Trial;
use super::compare::{Comparison, Pairing, Written, callee_name, part_of};

/// Matching takes time that is quadratic in the number of calls.
const MAX_CALLS: usize = 1000;

/// A call of the source, and its answer.
pub(super) struct Answered {
    pub callee: Callee,
    event: usize,
    arguments: Vec<Val>,
    /// What it may do through each argument, and the bits of what it may capture.
    parameters: Vec<(ModRef, u8)>,
    memory: Memory,
    effects: MemoryEffects,
    may_free: bool,
    is_ordered: bool,
    answer: Answer,
}

#[derive(Default)]
pub(super) struct Transcript {
    calls: Vec<Answered>,
    pub initial_bytes: Vec<(u32, u64, Byte)>,
    /// How many of the source's ordered calls the target has made.
    pub ordered_calls: usize,
    pub pairing: Pairing,
    pub written: Written,
    /// Why the target's last call is not allowed.
    pub objection: Option<String>,
    /// Why that objection may not hold.
    pub doubt: Option<String>,
}

impl Transcript {
    pub fn ordered(&self) -> impl Iterator<Item = &Answered> {
        self.calls.iter().filter(|call| call.is_ordered)
    }
}

/// How a call stands for an earlier one.
enum Match {
    Exact(Pairing),
    /// Only if the callee takes other memory for a stack object that it was given.
    Exchanged,
}

pub(super) struct CallMatcher<'r> {
    trial: &'r Trial<'r>,
    world: &'r mut dyn World,
    /// What the source did, if this is the target's run.
    leader: Option<&'r Transcript>,
    own: Transcript,
    /// The event of the source's call that was last matched.
    last_event: usize,
    /// The allocas to which the world has given an address.
    placed: Vec<Place>,
}

pub(super) fn is_ordered(call: &Call) -> bool {
    let elsewhere = call.effects.with(MemoryKind::Argument, ModRef::NONE);
    let only_arguments = elsewhere == MemoryEffects::NONE && !call.may_exit;
    call.effects.overall().writes() && !only_arguments
}

impl<'r> CallMatcher<'r> {
    pub fn new(
        trial: &'r Trial<'r>,
        world: &'r mut dyn World,
        leader: Option<&'r Transcript>,
    ) -> Self {
        CallMatcher {
            trial,
            world,
            leader,
            own: Transcript::default(),
            last_event: 0,
            placed: Vec::new(),
        }
    }

    pub fn finish(self) -> Transcript {
        self.own
    }

    /// Records a call of the source. One that repeats an earlier one gets the same answer.
    fn lead(&mut self, call: &Call) -> Answer {
        let mut answer = None;
        let since = self
            .own
            .calls
            .iter()
            .rposition(|earlier| earlier.is_ordered)
            .map_or(0, |index| index + 1);
        for (index, earlier) in self.own.calls.iter().enumerate().filter(|_| !is_ordered(call)) {
            let sees_hidden_change =
                index < since && call.effects.get(MemoryKind::Inaccessible).reads();
            if !earlier.is_ordered
                && !sees_hidden_change
                && earlier.callee == *call.callee
                && let Ok(Match::Exact(pairing)) =
                    matches(self.trial, self.world, earlier, call, &Transcript::default())
            {
                answer = Some(translate(earlier, call, &pairing));
                break;
            }
        }
        let mut answer = answer.unwrap_or_else(|| self.world.call(call));
        if let (Reply::Return(result), Some(argument)) = (&mut answer.reply, returned(call)) {
            *result = argument.clone();
        }
        let narrowed = |index: usize| {
            let (access, captures) = parameter(call, index);
            (call.limits.get(index).map_or(access, |&limit| access.intersect(limit)), captures)
        };
        self.own.calls.push(Answered {
            callee: call.callee.clone(),
            event: call.event,
            arguments: call.arguments.to_vec(),
            parameters: (0..call.arguments.len()).map(narrowed).collect(),
            memory: call.memory.clone(),
            effects: call.effects,
            may_free: call.may_free,
            is_ordered: is_ordered(call),
            answer: answer.clone(),
        });
        answer
    }

    /// Answers a call of the target as its counterpart in the source was answered.
    fn follow(&mut self, leader: &Transcript, call: &Call) -> Result<Answer, String> {
        let name = callee_name(call.callee);
        let mut objection = format!("the source makes no such call of {name}");
        // Unordered calls, from those made at the same point of the sequence outwards.
        let mut position = 0;
        let mut candidates: Vec<(usize, &Answered)> = Vec::new();
        for earlier in &leader.calls {
            let distance = usize::abs_diff(position, self.own.ordered_calls);
            let may_move =
                !earlier.is_ordered && !earlier.effects.get(MemoryKind::Inaccessible).reads();
            if earlier.callee == *call.callee && (distance == 0 || may_move) {
                candidates.push((distance, earlier));
            }
            position += usize::from(earlier.is_ordered);
        }
        candidates
            .sort_by_key(|(distance, earlier)| (earlier.is_ordered != is_ordered(call), *distance));
        let mut is_exchanged = false;
        for (rank, (_, earlier)) in candidates.into_iter().enumerate() {
            let matched = matches(self.trial, self.world, earlier, call, &self.own);
            match matched.and_then(|found| self.promises_no_more(earlier, call).map(|()| found)) {
                Ok(Match::Exchanged) => is_exchanged = true,
                Ok(Match::Exact(pairing)) => {
                    self.note_written(earlier, &pairing);
                    self.own.ordered_calls += usize::from(earlier.is_ordered);
                    (self.own.pairing, self.last_event) = (pairing, earlier.event);
                    return Ok(translate(earlier, call, &self.own.pairing));
                }
                Err(what) if rank == 0 => {
                    objection = format!("the call of {name} differs in {what}")
                }
                Err(_) => {}
            }
        }
        if call.view.call_has(call.at.value, AttrKind::Speculatable) {
            return Ok(self.world.call(call));
        }
        self.own.doubt = is_exchanged.then(|| {
            format!("{name} is given other memory in place of a local, and may be unable to tell")
        });
        Err(objection)
    }

    fn note_written(&mut self, earlier: &Answered, pairing: &Pairing) {
        let Some(token) = earlier.answer.clobber else { return };
        let is_written = |id| earlier.memory.object(id).is_some_and(|x| x.access.writes());
        let written = pairing.iter().filter(|pair| is_written(*pair.0));
        self.own.written.extend(written.map(|(&own, &other)| ((token, other), own)));
    }

    fn promises_no_more(&self, earlier: &Answered, call: &Call) -> Result<(), String> {
        let lends = |val: &Val| val.find_leaf(&mut |leaf| leaf.as_pointer()?.object()).is_some();
        let mut allowed = call.effects;
        if !earlier.arguments.iter().any(lends) {
            allowed = allowed.with(MemoryKind::Argument, ModRef::READ_WRITE);
        }
        if earlier.effects.union(allowed) != allowed {
            return Err("its `memory` attribute".into());
        }
        if earlier.may_free && !call.may_free && allowed == call.effects {
            return Err("`nofree`".into());
        }
        let promised = call.view.first_param_with(call.at.value, AttrKind::Returned);
        if let (Reply::Return(result), Some(index)) = (&earlier.answer.reply, promised)
            && returned(call).is_some()
            && [result, &earlier.arguments[index]]
                .iter()
                .all(|x| x.is_fixed() && x.poison().is_none())
            && *result != earlier.arguments[index]
        {
            return Err("`returned`".into());
        }
        let access = earlier.effects.get(MemoryKind::Argument);
        for index in (0..earlier.arguments.len()).filter(|&index| lends(&earlier.arguments[index]))
        {
            let (own, other) = (earlier.parameters[index], parameter(call, index));
            if own.0.intersect(access).union(other.0) != other.0 {
                return Err(format!("what it may do through argument {index}"));
            }
            if own.1 & !other.1 != 0 && earlier.effects.overall().writes() {
                return Err(format!("what it may capture of argument {index}"));
            }
        }
        Ok(())
    }
}

/// The argument that a call promises to return as it is.
fn returned<'c>(call: &Call<'c>) -> Option<&'c Val> {
    let (view, inst) = (call.view, call.at.value);
    let index = view.first_param_with(inst, AttrKind::Returned)?;
    call.arguments.get(index).filter(|_| view.ty(view.operand(inst, index)) == call.result_type)
}

/// What a call may do through an argument, and the bits of what it may capture.
fn parameter(call: &Call, index: usize) -> (ModRef, u8) {
    let (view, call) = (call.view, call.at);
    let has = |kind| view.param_attr(call.value, index, kind).is_some();
    if has(AttrKind::ByVal) {
        return (ModRef::READ, 0);
    }
    let limits = [
        (AttrKind::ReadNone, ModRef::NONE),
        (AttrKind::ReadOnly, ModRef::READ),
        (AttrKind::WriteOnly, ModRef::WRITE),
    ];
    let access = limits
        .iter()
        .filter(|limit| has(limit.0))
        .fold(ModRef::READ_WRITE, |all, limit| all.intersect(limit.1));
    match view.param_attr(call.value, index, AttrKind::Captures) {
        Some(&Attr::Int(_, bits)) => (access, bits as u8),
        _ => (access, Captures::ALL.0),
    }
}

/// Whether `call` refines an earlier one to the same callee; if not, in what it differs.
fn matches(
    trial: &Trial,
    world: &mut dyn World,
    earlier: &Answered,
    call: &Call,
    so_far: &Transcript,
) -> Result<Match, String> {
    if earlier.arguments.len() != call.arguments.len() {
        return Err("the number of arguments".into());
    }
    let (pairing, written) = (so_far.pairing.clone(), &so_far.written);
    let mut comparison =
        Comparison { trial, world, source: &earlier.memory, target: call.memory, pairing, written };
    let arguments = earlier.arguments.iter().zip(call.arguments).enumerate();
    let differing: Vec<(usize, Vec<usize>)> = arguments
        .filter_map(|(index, (own, other))| Some((index, comparison.values(own, other)?.1)))
        .collect();
    for &(index, ref path) in &differing {
        let pointers =
            earlier.arguments[index].as_pointer().zip(call.arguments[index].as_pointer());
        let captures = Captures(earlier.parameters[index].1);
        if !pointers.is_some_and(|(own, other)| comparison.may_exchange(own, other, captures)) {
            return Err(part_of(path, &format!("argument {index}")));
        }
        // What it was paired with before has no part in this call.
        comparison.pairing.retain(|id, _| Some(*id) != pointers.and_then(|both| both.0.object()));
    }
    match comparison
        .memories(|object| object.access.reads(), earlier.memory.access_to_others.reads())
    {
        Some(difference) => Err(difference),
        None if differing.is_empty() => Ok(Match::Exact(comparison.pairing)),
        None => Ok(Match::Exchanged),
    }
}

/// The answer to `earlier`, for the objects of `call`. It writes what it did there.
fn translate(earlier: &Answered, call: &Call, pairing: &Pairing) -> Answer {
    let object = |id: ObjectId| {
        if let ObjectId::Outer(_) = id { Some(id) } else { pairing.get(&id).copied() }
    };
    let pointer = |pointer: Pointer| {
        let moved = pointer.object().filter(|id| matches!(id, ObjectId::Local(_))).and_then(|id| {
            let offset = pointer.address.wrapping_sub(earlier.memory.object(id)?.address);
            Some(
                Pointer::into_object(object(id)?, call.memory.object(object(id)?)?.address)
                    .offset_by(offset),
            )
        });
        moved.unwrap_or(pointer)
    };
    let byte = |byte: &Byte| match *byte {
        Byte::Pointer { pointer: own, index } => Byte::Pointer { pointer: pointer(own), index },
        _ => byte.clone(),
    };
    let wrote = |id| {
        earlier
            .memory
            .object(id)
            .map_or(earlier.memory.access_to_others, |object| object.access)
            .writes()
    };
    let is_spared = |id: &ObjectId| match id {
        ObjectId::Outer(_) => !wrote(*id),
        ObjectId::Local(_) => !pairing.iter().any(|(own, other)| other == id && wrote(*own)),
    };
    let outer =
        earlier.memory.objects().map(|(id, _)| id).filter(|id| matches!(id, ObjectId::Outer(_)));
    let answer = &earlier.answer;
    Answer {
        reply: match &answer.reply {
            Reply::Return(Val::Pointer(result)) => Reply::Return(Val::Pointer(pointer(*result))),
            other => other.clone(),
        },
        clobber: answer.clobber,
        spared: call.memory.objects().map(|(id, _)| id).chain(outer).filter(is_spared).collect(),
        trespassed: call
            .memory
            .objects()
            .filter_map(|(id, object)| match id {
                ObjectId::Outer(index) if wrote(id) && !object.access.writes() => Some(index),
                _ => None,
            })
            .collect(),
        spares_others: !earlier.memory.access_to_others.writes(),
        writes: answer
            .writes
            .iter()
            .filter_map(|(id, at, bytes)| {
                Some((object(*id)?, *at, bytes.iter().map(byte).collect()))
            })
            .collect(),
        frees: answer
            .frees
            .iter()
            .filter(|_| earlier.may_free)
            .filter_map(|&id| object(id))
            .collect(),
    }
}

impl World for CallMatcher<'_> {
    fn global(&mut self, name: &[u8], layout: Layout) -> u32 {
        self.world.global(name, layout)
    }

    fn rounding(&mut self) -> Rounding {
        self.world.rounding()
    }

    fn is_private(&self, name: &[u8]) -> bool {
        self.world.is_private(name)
    }

    fn earlier_calls(&self) -> Vec<(Box<[u8]>, Vec<Val>)> {
        self.world.earlier_calls()
    }

    fn object(&mut self, object: u32) -> OuterObject {
        self.world.object(object)
    }

    fn object_at(&mut self, address: u64) -> Option<u32> {
        self.world.object_at(address)
    }

    fn initial_byte(&mut self, object: u32, offset: u64, wanted: Wanted) -> Byte {
        let byte = self.world.initial_byte(object, offset, wanted);
        if self.own.initial_bytes.len() < 4096 {
            self.own.initial_bytes.push((object, offset, byte.clone()));
        }
        byte
    }

    fn call(&mut self, call: &Call) -> Answer {
        if call.event >= MAX_CALLS {
            return Reply::Refuse("too many calls".into()).into();
        }
        let Some(leader) = self.leader else { return self.lead(call) };
        self.follow(leader, call).unwrap_or_else(|objection| {
            self.own.objection = Some(objection);
            Reply::Undefined.into()
        })
    }

    fn clobbered_byte(
        &mut self,
        token: u32,
        object: ObjectId,
        offset: u64,
        wanted: Wanted,
    ) -> Byte {
        let in_source = self.own.written.get(&(token, object)).copied().unwrap_or(object);
        self.world.clobbered_byte(token, in_source, offset, wanted)
    }

    fn stops_at_volatile_store(&mut self, earlier: usize) -> bool {
        self.world.stops_at_volatile_store(earlier)
    }

    fn exception(&mut self, event: usize, context: &Context, ty: Type) -> Option<Val> {
        self.world.exception(
            if self.leader.is_some() { self.last_event } else { event },
            context,
            ty,
        )
    }

    fn place(&mut self, local: u32, at: Place, layout: Layout) -> Option<u64> {
        // An address is given once, so not to the source, nor to a function that calls itself.
        let is_first = self.leader.is_some() && !self.placed.contains(&at);
        let address = self.world.place(local, at, layout).filter(|_| is_first)?;
        self.placed.push(at);
        Some(address)
    }
}
