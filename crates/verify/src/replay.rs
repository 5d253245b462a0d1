//! A solver's model as inputs and a world for the interpreter.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::{ApInt, Op};
use theriac_interp::{
    Answer, Birth, Byte, Call, Doubt, Layout, ObjectId, ObjectKind, OuterObject, Place,
};
use theriac_interp::{Pointer, Provenance, Reply, Val, Wanted, World};
use theriac_ir::{Context, Type, View};
use theriac_smt::{Model, Term};

use crate::encode::{self, Behaviour, EXCEPTION_LANE, element_count};
use crate::model::{Environment, Escapes, Family, LOCAL, OBJECT_BITS, Storage, Symbol};
use crate::{Certainty, Counterexample, Trial};

/// The epoch, object and address of a byte.
type Cell = (u64, u64, u64);

struct Modelled<'m, 'a> {
    env: &'m Environment<'a>,
    sides: [&'m Behaviour; 2],
    model: &'m Model,
    vscale: u32,
    /// `None` for poison.
    bytes: FxHashMap<Cell, Option<u8>>,
    /// The bits of each byte that are undef.
    undef_bits: FxHashMap<Cell, u8>,
    /// The origin of each pointer that was read, by its first byte.
    origins: FxHashMap<Cell, u64>,
    /// The bytes of the caller's that are part of a pointer, and were read alone.
    fragments: FxHashSet<Cell>,
    /// The model's address for each of the target's allocas whose address is looked at.
    addresses: FxHashMap<Place, u64>,
    /// Whether to use those two. Most models have arbitrary ones, which only spoil a run.
    is_exact: bool,
    objects: Vec<u64>,
    read_only: Vec<u64>,
    /// The model's number for each of the source's locals that a callee has met, and its address.
    locals: FxHashMap<u32, (u64, u64)>,
    /// The instructions whose calls have been answered in this run, with the event and the call's id.
    answered: Vec<(Place, usize, Term)>,
    /// Globals that the encoder never met.
    strangers: Vec<(Box<[u8]>, Layout)>,
}

const FIRST_STRANGER: u32 = LOCAL as u32;
const MAX_HINTS: usize = 12;

/// The solver has found that no choice of the source matches `model`.
pub fn replay(
    trial: &Trial,
    env: &Environment,
    sides: [&Behaviour; 2],
    model: &Model,
    formulas: &[Term],
) -> Result<Counterexample, String> {
    let t = env.t;
    let mut world = Modelled::new(env, sides, model, formulas, trial.vscale);
    let arguments = world.arguments();
    let chosen =
        sides[1].choices.all.iter().filter(|chosen| !matches!(chosen.family, Family::Address(_)));
    let inputs = chosen.clone().filter_map(|chosen| chosen.defined);
    let mut hints: Vec<ApInt> = Vec::new();
    for value in inputs.chain(chosen.map(|chosen| chosen.variable)).map(|term| model.eval(t, term))
    {
        if hints.len() < MAX_HINTS && !value.is_zero() && !hints.contains(&value) {
            hints.push(value);
        }
    }
    let mut found = trial.replay(&arguments, &mut world, &hints);
    if found.is_none() && !(world.fragments.is_empty() && world.addresses.is_empty()) {
        world.is_exact = true;
        found = trial.replay(&arguments, &mut world, &hints);
    }
    let mut found =
        found.ok_or("the solver found a difference that does not show in the interpreter")?;
    let is_placed = |&number: &u64| env.observed_reach().has(number);
    if found.source.doubts.contains(&Doubt::Address)
        && !sides[0].objects.locals.keys().any(is_placed)
    {
        return Err("it depends on where local objects are placed".into());
    }
    match &found.certainty {
        Certainty::Confirmed => found = trial.shrink(&arguments, &mut world, found),
        Certainty::Doubtful(why) => return Err(why.clone()),
        Certainty::Unenumerated => {}
    }
    Ok(found)
}

/// The addresses of the allocas that `target` makes once and looks at. The model keeps these apart
/// while they are alive, and only then.
fn alloca_addresses(env: &Environment, target: &Behaviour, model: &Model) -> FxHashMap<Place, u64> {
    let (view, locals) = (env.views[1], &target.objects.locals);
    let is_alone = |origin| locals.values().filter(|local| local.origin == origin).count() == 1;
    let observed = target.objects.locals_in(env.observed_reach()).map(|entry| entry.1);
    observed
        .filter(|local| local.storage == Storage::Stack && is_alone(local.origin))
        .map(|local| {
            let at = Place { function: view.id(), value: local.origin };
            (at, model.eval(env.t, local.base).low_u64())
        })
        .filter(|entry| entry.1 != 0)
        .collect()
}

impl<'m, 'a> Modelled<'m, 'a> {
    fn new(
        env: &'m Environment<'a>,
        sides: [&'m Behaviour; 2],
        model: &'m Model,
        formulas: &[Term],
        vscale: u32,
    ) -> Self {
        let (t, width) = (env.t, env.width);
        let (bytes, origins, objects, read_only, locals, answered, strangers) = Default::default();
        let mut world = Modelled {
            env,
            sides,
            model,
            vscale,
            bytes,
            undef_bits: FxHashMap::default(),
            origins,
            fragments: FxHashSet::default(),
            addresses: alloca_addresses(env, sides[1], model),
            is_exact: false,
            objects,
            read_only,
            locals,
            answered,
            strangers,
        };
        world.objects.extend(1..=env.globals().len() as u64);
        for term in t.applications(formulas) {
            let Some((symbol, argument)) = env.symbols.application(term) else { continue };
            let (at, value) = (model.eval(t, argument), model.eval(t, term));
            let cell = |index: u32| {
                let address = at.trunc(width).low_u64().wrapping_add(index.into());
                (
                    at.lshr(width + OBJECT_BITS).low_u64(),
                    at.extract(width, OBJECT_BITS).low_u64(),
                    address,
                )
            };
            match symbol {
                Symbol::Contents(size) => {
                    let byte = |i| {
                        (!value.bit(8 * size + i)).then(|| value.extract(8 * i, 8).low_u64() as u8)
                    };
                    world.bytes.extend((0..size).map(|index| (cell(index), byte(index))));
                }
                Symbol::UndefBits => drop(world.undef_bits.insert(cell(0), value.low_u64() as u8)),
                Symbol::Origin(size) if size == env.pointer_bytes() => {
                    world.origins.insert(cell(0), value.low_u64());
                }
                Symbol::Origin(1) if cell(0).0 == 0 && !value.low_u64().is_multiple_of(LOCAL) => {
                    world.fragments.insert(cell(0));
                }
                Symbol::Writable if value.is_zero() => world.read_only.push(at.low_u64()),
                Symbol::Base | Symbol::Size if (1..LOCAL).contains(&at.low_u64()) => {
                    world.objects.push(at.low_u64())
                }
                _ => {}
            }
        }
        world
    }

    fn number(&self, term: Term) -> u64 {
        self.model.eval(self.env.t, term).low_u64()
    }

    fn object_term(&self, object: u64) -> Term {
        self.env.t.int(OBJECT_BITS, object)
    }

    /// Puts `leaves` together as a value of type `ty`.
    fn assemble(&self, cx: &Context, ty: Type, leaves: &mut dyn Iterator<Item = Val>) -> Val {
        match element_count(cx, ty, self.vscale) {
            Some(count) => {
                let types = (0..count).filter_map(|index| cx.element_type(ty, index));
                Val::list(types.map(|ty| self.assemble(cx, ty, leaves)).collect::<Vec<_>>())
            }
            None => leaves.next().unwrap_or_else(Val::void),
        }
    }

    fn pointer(&self, address: u64, origin: u64) -> Pointer {
        let object = origin % (2 * LOCAL);
        let local =
            self.locals.iter().filter(|entry| entry.1.0 == object).max_by_key(|entry| *entry.0);
        match (local, object % LOCAL) {
            _ if address == 0 && self.env.null_is_valid => Pointer::new(0, Provenance::Wild),
            _ if address == 0 => Pointer::NULL,
            (Some((&index, &(_, placed))), _) => {
                let offset = address.wrapping_sub(self.base(object));
                Pointer::into_object(ObjectId::Local(index), placed).offset_by(offset)
            }
            (None, 0) => Pointer::new(address, Provenance::None),
            (None, outer) => Pointer::into_object(ObjectId::Outer(outer as u32), address),
        }
    }

    fn base(&self, object: u64) -> u64 {
        // The source's objects lie where the target's do, if the target has them.
        let local = self.sides.iter().rev().find_map(|side| side.objects.locals.get(&object));
        self.number(
            local.map_or_else(|| self.env.outer_base(self.object_term(object)), |local| local.base),
        )
    }

    /// A pointer with any undef bit is undef as a whole.
    fn scalar(&self, ty: Type, bits: Term, undef: Option<Term>, origin: Term) -> Val {
        let t = self.env.t;
        let undef = self.model.eval(t, undef.unwrap_or(t.zero(t.width(bits))));
        match ty.is_pointer() {
            true if undef.is_zero() => {
                Val::Pointer(self.pointer(self.number(bits), self.number(origin)))
            }
            true => Val::Undef,
            false => Val::partly_undef(self.model.eval(t, bits), undef),
        }
    }

    fn arguments(&self) -> Vec<Val> {
        let (t, view, symbols) = (self.env.t, self.env.views[0], self.env.symbols);
        let argument = |(index, lanes): (usize, &crate::model::Lanes)| {
            let ty = view.ty(theriac_ir::Value::local(index));
            let leaves = encode::leaves(view.cx, ty, self.vscale).unwrap_or_default();
            let mut leaves = lanes.iter().zip(leaves).enumerate().map(|(lane, (value, leaf))| {
                let bits = symbols.variable(Symbol::Input(index, lane), leaf.width);
                let mask = self.sides[0].choices.partly_undef(value.bits).map(|parts| parts[1]);
                if self.model.holds(t, value.poison) {
                    return Val::POISON;
                }
                self.scalar(leaf.ty, bits, mask, value.provenance.object)
            });
            self.assemble(view.cx, ty, &mut leaves)
        };
        self.sides[0].arguments.iter().enumerate().map(argument).collect()
    }

    fn reply(&self, cx: &Context, id: Term, first_lane: u64, ty: Type) -> Val {
        let (t, symbols) = (self.env.t, self.env.symbols);
        let leaves = encode::leaves(cx, ty, self.vscale).unwrap_or_default();
        let mut leaves = (first_lane..).zip(leaves).map(|(lane, leaf)| {
            let part = |symbol, width| symbols.apply(symbol, width, &[id, t.int(16, lane)]);
            if first_lane == 0 && self.model.holds(t, part(Symbol::ReplyIsPoison, 1)) {
                return Val::POISON;
            }
            let may_be_undef = first_lane == 0 && self.env.undef_inputs;
            let undef = may_be_undef.then(|| part(Symbol::ReplyUndefBits, leaf.width));
            let origin = part(Symbol::ReplyOrigin, Escapes::ORIGIN_BITS);
            self.scalar(leaf.ty, part(Symbol::Reply, leaf.width), undef, origin)
        });
        self.assemble(cx, ty, &mut leaves)
    }

    fn byte(&self, epoch: u64, object: u64, offset: u64) -> Byte {
        let (address, size) =
            (self.base(object).wrapping_add(offset), u64::from(self.env.pointer_bytes()));
        let bits = |address| self.bytes.get(&(epoch, object, address)).copied().unwrap_or(Some(0));
        let Some(own) = bits(address) else { return Byte::Poison(Birth::INPUT) };
        if let Some(&undef) = self.undef_bits.get(&(epoch, object, address)).filter(|&&x| x != 0) {
            return Byte::partly_undef(own, undef);
        }
        let in_pointer = (0..size).find_map(|position| {
            let start = address.wrapping_sub(position);
            let origin = *self.origins.get(&(epoch, object, start))?;
            let significance =
                |position| if self.env.big_endian { size - 1 - position } else { position };
            let part = |position| {
                u64::from(bits(start.wrapping_add(position)).unwrap_or(0))
                    << (8 * significance(position))
            };
            let origin = if epoch == 0 { origin % LOCAL } else { origin };
            let pointer = self.pointer((0..size).map(part).sum(), origin);
            (pointer.address != 0)
                .then_some(Byte::Pointer { pointer, index: significance(position) as u8 })
        });
        // Any object will do for the pointer, and this one is sure to exist.
        let fragment = || {
            let is_fragment = self.is_exact && self.fragments.contains(&(epoch, object, address));
            let pointer = self.pointer(address & !0xff | u64::from(own), object);
            (is_fragment && pointer.address != 0).then_some(Byte::Pointer { pointer, index: 0 })
        };
        in_pointer.or_else(fragment).unwrap_or(Byte::Bits(own))
    }

    /// Pairs the locals that a callee can reach with the model's.
    fn meet_locals(&mut self, call: &Call) {
        let (t, mut times) = (self.env.t, FxHashMap::default());
        for (id, object) in call.memory.objects() {
            let (ObjectId::Local(index), Some(origin)) = (id, object.origin) else { continue };
            let time: &mut usize =
                times.entry(origin.value).and_modify(|time| *time += 1).or_default();
            let all = self.sides[0].objects.locals.iter();
            let mut made = all.filter(|(_, local)| {
                local.origin == origin.value && self.model.holds(t, local.guard)
            });
            if let Some((&number, _)) =
                made.nth(*time).filter(|_| object.escaped || object.access.writes())
            {
                self.locals.insert(index, (number, object.address));
            }
        }
    }

    /// The encoder's record of the call that is being made.
    fn record(&self, call: &Call) -> Option<&'m encode::Call> {
        let is_caller = |view: &View| std::ptr::eq(view.function, call.view.function);
        let side = self.env.views.iter().position(is_caller)?;
        let all = self.sides[side].calls.iter().filter(|record| record.inst == call.at.value);
        let earlier = self.answered.iter().filter(|entry| entry.0 == call.at).count();
        let mut made = all.clone().filter(|record| self.model.holds(self.env.t, record.guard));
        made.nth(earlier).or_else(|| all.clone().next())
    }
}

impl World for Modelled<'_, '_> {
    fn global(&mut self, name: &[u8], layout: Layout) -> u32 {
        if let Some(index) = self.env.globals().iter().position(|global| *global.name == *name) {
            return index as u32 + 1;
        }
        let known = self.strangers.iter().position(|stranger| *stranger.0 == *name);
        FIRST_STRANGER
            + known.unwrap_or_else(|| {
                self.strangers.push((name.into(), layout));
                self.strangers.len() - 1
            }) as u32
    }

    fn object(&mut self, object: u32) -> OuterObject {
        let (t, env) = (self.env.t, self.env);
        if let Some(index) = object.checked_sub(FIRST_STRANGER) {
            let address = (1 << (env.width - 1)) + (u64::from(index) << (env.width / 2));
            let size = self.strangers[index as usize].1.size;
            return OuterObject {
                address,
                size,
                kind: ObjectKind::Global,
                alive: true,
                writable: true,
            };
        }
        let term = self.object_term(object.into());
        let kind = match self.model.holds(t, env.outer_is_on_heap(term)) {
            true => ObjectKind::Heap,
            false if env.global(object.into()).is_some() => ObjectKind::Global,
            false => ObjectKind::Stack,
        };
        let (address, size) = (self.base(object.into()), self.number(env.outer_size(term)));
        OuterObject {
            address,
            size,
            kind,
            alive: true,
            writable: !self.read_only.contains(&object.into()),
        }
    }

    fn object_at(&mut self, address: u64) -> Option<u32> {
        let holds = |&object: &u64| {
            address.wrapping_sub(self.base(object))
                < self.number(self.env.outer_size(self.object_term(object)))
        };
        self.objects.iter().copied().find(holds).map(|object| object as u32)
    }

    fn initial_byte(&mut self, object: u32, offset: u64, _: Wanted) -> Byte {
        if object >= FIRST_STRANGER { Byte::Bits(0) } else { self.byte(0, object.into(), offset) }
    }

    fn call(&mut self, call: &Call) -> Answer {
        let (t, symbols) = (self.env.t, self.env.symbols);
        self.answered.retain(|entry| entry.1 < call.event);
        let Some(record) = self.record(call) else {
            // The model says nothing of a call from a callee, so any answer will do.
            let no_call = t.zero(t.width(self.sides[0].events));
            let result = self.reply(call.view.cx, no_call, 0, call.result_type);
            return if call.may_return { Reply::Return(result) } else { Reply::Exit }.into();
        };
        self.answered.push((call.at, call.event, record.id));
        self.meet_locals(call);
        let holds = |symbol| self.model.holds(t, symbols.apply(symbol, 1, &[record.id]));
        let reply = if holds(Symbol::Exits) && call.may_exit {
            Reply::Exit
        } else if holds(Symbol::Unwinds) && call.may_unwind {
            Reply::Unwind
        } else {
            Reply::Return(self.reply(call.view.cx, record.id, 0, call.result_type))
        };
        let calls = record.before.freeing_calls;
        let dies = |object: u64| {
            let lifespan =
                symbols.apply(Symbol::Lifespan, t.width(calls), &[self.object_term(object)]);
            self.number(lifespan) == self.number(calls)
        };
        let on_heap = |&&object: &&u64| {
            self.model.holds(t, self.env.outer_is_on_heap(self.object_term(object)))
        };
        let outer = self
            .objects
            .iter()
            .filter(on_heap)
            .map(|&object| (ObjectId::Outer(object as u32), object));
        let is_on_heap = |number| {
            self.sides[0].objects.locals.get(&number).is_some_and(|x| x.storage == Storage::Heap)
        };
        let locals = self
            .locals
            .iter()
            .filter(|entry| is_on_heap(entry.1.0))
            .map(|(&index, &(number, _))| (ObjectId::Local(index), number));
        let frees =
            outer.chain(locals).filter(|entry| dies(entry.1)).map(|entry| entry.0).collect();
        Answer { clobber: Some(self.number(record.id) as u32), frees, ..reply.into() }
    }

    fn clobbered_byte(&mut self, token: u32, object: ObjectId, offset: u64, _: Wanted) -> Byte {
        let object = match object {
            ObjectId::Outer(object) => {
                Some(object).filter(|&object| object < FIRST_STRANGER).map(u64::from)
            }
            ObjectId::Local(index) => self.locals.get(&index).map(|local| local.0),
        };
        object.map_or(Byte::Bits(0), |object| self.byte(token.into(), object, offset))
    }

    fn place(&mut self, _: u32, at: Place, layout: Layout) -> Option<u64> {
        let fits = |address: &u64| address.checked_add(layout.size).is_some();
        self.addresses.get(&at).copied().filter(|address| self.is_exact && fits(address))
    }

    fn stops_at_volatile_store(&mut self, earlier: usize) -> bool {
        let (t, source) = (self.env.t, self.env.views[0]);
        let is_made =
            |x: &&encode::Call| source.op(x.inst) == Op::Store && self.model.holds(t, x.guard);
        let record = self.sides[0].calls.iter().filter(is_made).nth(earlier);
        record
            .is_some_and(|x| self.model.holds(t, self.env.symbols.apply(Symbol::Exits, 1, &[x.id])))
    }

    fn exception(&mut self, event: usize, cx: &Context, ty: Type) -> Option<Val> {
        let id = self.answered.iter().find(|entry| entry.1 == event)?.2;
        Some(self.reply(cx, id, EXCEPTION_LANE, ty))
    }
}
