//! A world that is made up as it is asked about, and then stays the same.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use theriac_base::{ApInt, Op, Rounding};
use theriac_interp::{
    Answer, Byte, Call, Layout, ObjectId, ObjectKind, OuterObject, Pointer, ROUNDING_MODES, Reply,
    Val, Wanted, World, constrained_operation,
};
use theriac_ir::{AttrKind, Attrs, Context, Type, View};

use super::call_matching::is_ordered;
use super::values::Values;
use super::{Start, Trial};
use crate::{Side, same_signatures};

const MAX_LANES: u64 = 4096;
/// Arguments with at most this many bits in all are also counted through.
const COUNTED_BITS: u32 = 16;

pub(super) struct RandomWorld<'w> {
    trial: &'w Trial<'w>,
    values: &'w Values,
    start: &'w Start,
    history: Vec<(Box<[u8]>, Vec<Val>)>,
    random: Rng,
    /// Whether this world has poison, undef, null, aliasing and callees that do not return.
    is_unruly: bool,
    objects: Vec<OuterObject>,
    /// The size of an object about which nothing is known.
    roomy: u64,
    /// Local objects start here.
    address_limit: u64,
    globals: FxHashMap<Box<[u8]>, u32>,
    pointers: Vec<Pointer>,
    integers: Vec<ApInt>,
    bytes: FxHashMap<(Option<u32>, ObjectId, u64), Byte>,
    answers: FxHashMap<(u32, usize), Answer>,
    /// Whether each volatile store so far ends the run.
    stops: Vec<bool>,
    rounding: Option<Rounding>,
    /// The number of trips that loops are meant to make, if they are to run long.
    trips: Option<u64>,
    only: Option<usize>,
}

/// Whether a function has constrained operations, and nothing that may assume the default mode.
fn runs_in_any_rounding_mode(view: View) -> bool {
    let is_constrained = |inst| constrained_operation(view, inst).is_some();
    let may_assume = |inst| match view.op(inst) {
        Op::Phi | Op::Select | Op::Load | Op::Store | Op::Ret | Op::BitCast | Op::FNeg => false,
        op if op.has_callee() => !is_constrained(inst),
        _ => {
            let values = view.operands(inst).iter().chain([&inst]);
            let mut types = values.filter(|x| x.as_block().is_none()).map(|&x| view.ty(x));
            types.any(|ty| view.cx.scalar_type(ty).is_float())
        }
    };
    view.all_insts().any(is_constrained) && !view.all_insts().any(may_assume)
}

impl<'w> RandomWorld<'w> {
    pub fn new(trial: &'w Trial<'w>, values: &'w Values, start: &'w Start, seed: u64) -> Self {
        let layout = trial.source.module.context.layout();
        let narrowest =
            (0..8).map(|space| layout.pointer(space).index_bits).min().unwrap_or(64).clamp(2, 64);
        let mut random = Rng::with_seed(seed);
        RandomWorld {
            trial,
            values,
            start,
            history: Vec::new(),
            is_unruly: random.u8(..3) == 0,
            random,
            objects: Vec::new(),
            roomy: if narrowest < 32 { 16 } else { 4096 },
            address_limit: 1 << (narrowest - 2),
            globals: FxHashMap::default(),
            pointers: Vec::new(),
            integers: Vec::new(),
            bytes: FxHashMap::default(),
            answers: FxHashMap::default(),
            stops: Vec::new(),
            rounding: None,
            trips: None,
            only: None,
        }
    }

    /// An orderly world in which arrays, strings and lists have at least `trips` elements. Each
    /// integer argument is `trips`, or `only` the one of that rank is and the others are one.
    pub fn for_trips(self, trips: u64, only: Option<usize>) -> Self {
        let roomy = (16 * trips).next_power_of_two().min(self.address_limit >> 4).max(self.roomy);
        RandomWorld { is_unruly: false, roomy, trips: Some(trips), only, ..self }
    }

    /// False if its objects ran into the addresses of local ones.
    pub fn is_sound(&self) -> bool {
        self.objects
            .last()
            .is_none_or(|last| last.address.saturating_add(last.size) < self.address_limit)
    }

    /// `None` if a parameter has a type that has no values here.
    pub fn arguments(&mut self, round: u64) -> Option<Vec<Val>> {
        let view = View::new(&self.trial.source.module.context, self.trial.source.function);
        for _ in 0..round % 3 {
            let call = self.call_of_writer();
            self.history.extend(call);
        }
        let widths: Option<Vec<u32>> =
            view.arguments().map(|argument| view.ty(argument).int_width()).collect();
        if let Some(widths) =
            widths.filter(|widths| widths.iter().all(|&width| width <= COUNTED_BITS))
            && widths.iter().sum::<u32>() <= COUNTED_BITS
            && round.is_multiple_of(2)
            && round / 2 < 1 << widths.iter().sum::<u32>()
        {
            let mut rest = round / 2;
            let next = |&width: &u32| {
                let val = Val::int(width, rest);
                rest >>= width;
                val
            };
            return Some(widths.iter().map(next).collect());
        }
        self.random_arguments(view)
    }

    fn call_of_writer(&mut self) -> Option<(Box<[u8]>, Vec<Val>)> {
        let name = self.random.choice(&self.start.writers)?;
        let [source, target] = [self.trial.source, self.trial.target]
            .map(|side| Some(Side { function: side.module.function_named(name)?, ..side }));
        same_signatures(source?, target?).then_some(())?;
        Some((name.clone(), self.random_arguments(source?.view())?))
    }

    fn random_arguments(&mut self, view: View) -> Option<Vec<Val>> {
        view.arguments()
            .map(|argument| {
                self.value(view.cx, view.ty(argument), &[view.argument_attrs(argument)?], &mut {
                    MAX_LANES
                })
            })
            .collect()
    }

    fn rarely(&mut self, one_in: u8) -> bool {
        self.is_unruly && self.random.u8(..one_in) == 0
    }

    fn value(
        &mut self,
        cx: &Context,
        ty: Type,
        sets: &[&Attrs],
        lanes_left: &mut u64,
    ) -> Option<Val> {
        *lanes_left = lanes_left.checked_sub(1)?;
        let scale = if ty.is_scalable_vector() { self.trial.vscale } else { 1 };
        if let Some(count) = cx
            .min_lanes(ty)
            .map(|lanes| u64::from(lanes) * u64::from(scale))
            .or(cx.element_count(ty))
        {
            let elements = (0..count)
                .map(|index| self.value(cx, cx.element_type(ty, index)?, sets, lanes_left));
            return elements.collect::<Option<Vec<_>>>().map(Val::list);
        }
        // The LangRef leaves open whether it captures a pointer that is not well defined.
        if !sets.iter().any(|set| set.has(AttrKind::NoUndef) || set.has(AttrKind::Captures))
            && ty != Type::VOID
        {
            if self.trial.poison_inputs && self.rarely(5) {
                return Some(Val::POISON);
            }
            if self.trial.undef_inputs && self.rarely(5) {
                return Some(Val::Undef);
            }
        }
        Some(match (ty.int_width(), ty.float_kind()) {
            (Some(width), _) => Val::Bits(self.integer(width, sets)),
            (_, Some(kind)) => Val::Bits(self.values.float(&mut self.random, kind)),
            _ if ty.is_pointer() => Val::Pointer(self.pointer(sets)),
            _ if ty == Type::VOID => Val::void(),
            _ => return None,
        })
    }

    fn integer(&mut self, width: u32, sets: &[&Attrs]) -> ApInt {
        let mut value = self.values.integer(&mut self.random, width);
        if !self.integers.is_empty() && self.random.u8(..6) == 0 {
            let earlier =
                self.integers[self.random.usize(..self.integers.len())].sext_or_trunc(width);
            value = [earlier.clone(), earlier.clone(), -&earlier, !&earlier, earlier.incremented()]
                [self.random.usize(..5)]
            .clone();
        }
        if let Some(trips) = self.trips {
            let is_long = self.only.is_none_or(|rank| rank == self.integers.len());
            let largest = ApInt::all_ones(width).low_u64();
            value = ApInt::from_u64(width, if is_long { trips.min(largest) } else { 1 });
        }
        if let Some((low, high)) =
            sets.iter().find_map(|set| set.range()).filter(|range| range.0 != range.1)
        {
            value = low + (value - low).urem(&(high - low));
        }
        self.integers.push(value.clone());
        value
    }

    fn add_object(&mut self, kind: ObjectKind, Layout { size, align }: Layout) -> u32 {
        let end = self
            .objects
            .last()
            .map_or(self.roomy, |last| last.address.saturating_add(last.size).saturating_add(1));
        let address = end.checked_next_multiple_of(align).unwrap_or(end) | align;
        self.objects.push(OuterObject { address, size, kind, alive: true, writable: true });
        self.objects.len() as u32 - 1
    }

    fn pointer(&mut self, sets: &[&Attrs]) -> Pointer {
        let most = |kind| sets.iter().filter_map(|set| set.int(kind)).max().unwrap_or(0);
        let needed = most(AttrKind::Dereferenceable).max(most(AttrKind::DereferenceableOrNull));
        if most(AttrKind::Dereferenceable) == 0 && self.rarely(5) {
            return Pointer::NULL;
        }
        if !self.pointers.is_empty() && self.rarely(2) {
            let earlier = self.pointers[self.random.usize(..self.pointers.len())];
            return earlier.offset_by([0, 0, 0, 1, 4, 8][self.random.usize(..6)]);
        }
        if !self.values.variables.is_empty() && self.rarely(3) {
            let cx = &self.trial.source.module.context;
            let name = &cx
                .global(self.values.variables[self.random.usize(..self.values.variables.len())])
                .name;
            if !name.is_empty() {
                let index = self.global(name, Layout { size: 0, align: 1 });
                return Pointer::into_object(
                    ObjectId::Outer(index),
                    self.objects[index as usize].address,
                );
            }
        }
        let (mut size, mut align, mut offset) = (self.roomy, self.roomy, 0);
        if self.rarely(3) {
            (size, align) = (1 << self.random.u8(..5), 1 << self.random.u8(..4));
        } else if self.random.u8(..4) == 0 {
            (size, offset) = (2 * self.roomy, self.roomy);
        }
        let layout = Layout {
            size: size.max(needed.saturating_add(offset)),
            align: align.max(most(AttrKind::Align)),
        };
        let index = self.add_object(ObjectKind::Heap, layout);
        let pointer =
            Pointer::into_object(ObjectId::Outer(index), self.objects[index as usize].address)
                .offset_by(offset);
        self.pointers.push(pointer);
        pointer
    }

    /// Makes up the whole scalar that a byte is in.
    fn byte(&mut self, token: Option<u32>, object: ObjectId, offset: u64, wanted: Wanted) -> Byte {
        if let Some(byte) = self.bytes.get(&(token, object, offset)) {
            return byte.clone();
        }
        let mut bytes: Vec<Byte> = if self.trial.poison_inputs && self.rarely(12) {
            vec![Byte::Poison(theriac_interp::Birth::INPUT); wanted.size as usize]
        } else if self.trial.undef_inputs && self.rarely(12) {
            vec![Byte::Undef; wanted.size as usize]
        } else if wanted.is_pointer {
            let ends_list = self.trips.is_some_and(|trips| self.objects.len() as u64 > trips);
            let pointer = if ends_list { Pointer::NULL } else { self.pointer(&[]) };
            (0..wanted.size as u8).map(|index| Byte::Pointer { pointer, index }).collect()
        } else if let Some(trips) = self.trips {
            let ends_string = wanted.start % self.roomy == (trips + 1) * wanted.size;
            let low = if ends_string { 0 } else { self.random.u8(1..8) };
            (0..wanted.size).map(|index| Byte::Bits(if index == 0 { low } else { 0 })).collect()
        } else {
            self.integer(8 * wanted.size as u32, &[])
                .to_le_bytes()
                .into_iter()
                .map(Byte::Bits)
                .collect()
        };
        if self.trial.source.module.context.layout().big_endian {
            bytes.reverse();
        }
        for (offset, byte) in (wanted.start..).zip(bytes) {
            self.bytes.entry((token, object, offset)).or_insert(byte);
        }
        self.bytes[&(token, object, offset)].clone()
    }

    /// Now and then a callee returns a pointer that it was given, and may capture.
    fn returned_argument(&mut self, call: &Call) -> Option<Pointer> {
        let (view, inst) = (call.view, call.at.value);
        let is_free =
            call.result_type.is_pointer() && view.result_attr(inst, AttrKind::NoAlias).is_none();
        (is_free && !call.arguments.is_empty() && self.rarely(3)).then_some(())?;
        let index = self.random.usize(..call.arguments.len());
        let is_kept_back = |&kind: &AttrKind| view.param_attr(inst, index, kind).is_some();
        (![AttrKind::Captures, AttrKind::ByVal].iter().any(is_kept_back)).then_some(())?;
        call.arguments[index]
            .as_pointer()
            .filter(|_| view.ty(view.operand(inst, index)) == call.result_type)
    }

    fn answer(&mut self, call: &Call) -> Answer {
        let (view, cx) = (call.view, call.view.cx);
        let sets = view.call_attr_lists(call.at.value).map(|list| cx.attrs(list.result));
        // Optimizers do not keep the order of exceptions among calls that may be reordered.
        let may_unwind =
            call.may_unwind && (is_ordered(call) || view.op(call.at.value).is_terminator());
        let reply = if may_unwind && self.rarely(6) {
            Reply::Unwind
        } else if !call.may_return || call.may_exit && self.rarely(8) {
            Reply::Exit
        } else if let Some(pointer) = self.returned_argument(call) {
            Reply::Return(Val::Pointer(pointer))
        } else {
            let result = self.value(cx, call.result_type, &sets, &mut { MAX_LANES });
            result.map_or_else(|| Reply::Refuse("a result of this type".into()), Reply::Return)
        };
        let mut answer = Answer::from(reply);
        answer.clobber = self.random.bool().then_some(self.answers.len() as u32);
        if call.may_free && self.rarely(8) {
            answer
                .frees
                .extend(self.pointers.iter().filter_map(|pointer| pointer.object()).take(1));
        }
        answer
    }
}

impl World for RandomWorld<'_> {
    fn global(&mut self, name: &[u8], mut layout: Layout) -> u32 {
        if let Some(&index) = self.globals.get(name) {
            return index;
        }
        let mut writable = true;
        // It must suit the declarations of both sides.
        for cx in [&self.trial.source.module.context, &self.trial.target.module.context] {
            let Some(global) = cx.global_named(name).map(|id| cx.global(id)) else { continue };
            let size = cx.alloc_size(global.value_type);

            layout.align = layout.align.max(cx.global_align(global).bytes());
            // The definition that the program ends up with may be larger.
            let is_open = global.as_variable().is_some() && !cx.has_known_size(global);
            let excess =
                if is_open && (size == Some(0) || self.rarely(2)) { self.roomy } else { 0 };
            layout.size = layout.size.max(size.unwrap_or(1).saturating_add(excess));
            writable &= global.as_variable().is_some_and(|variable| !variable.is_constant);
        }
        let index = self.add_object(ObjectKind::Global, layout);
        self.objects[index as usize].writable = writable;
        self.globals.insert(name.into(), index);
        index
    }

    fn rounding(&mut self) -> Rounding {
        *self.rounding.get_or_insert_with(|| {
            let count = if runs_in_any_rounding_mode(self.trial.source.view()) { 4 } else { 1 };
            // Most machines cannot round ties away, which is the fifth mode.
            ROUNDING_MODES[self.random.usize(..count)].0
        })
    }

    fn is_private(&self, name: &[u8]) -> bool {
        self.start.variables.contains(name)
    }

    fn earlier_calls(&self) -> Vec<(Box<[u8]>, Vec<Val>)> {
        self.history.clone()
    }

    fn object(&mut self, object: u32) -> OuterObject {
        self.objects[object as usize]
    }

    fn object_at(&mut self, address: u64) -> Option<u32> {
        self.objects
            .iter()
            .position(|object| address.wrapping_sub(object.address) < object.size)
            .map(|index| index as u32)
    }

    fn initial_byte(&mut self, object: u32, offset: u64, wanted: Wanted) -> Byte {
        self.byte(None, ObjectId::Outer(object), offset, wanted)
    }

    fn clobbered_byte(
        &mut self,
        token: u32,
        object: ObjectId,
        offset: u64,
        wanted: Wanted,
    ) -> Byte {
        self.byte(Some(token), object, offset, wanted)
    }

    fn stops_at_volatile_store(&mut self, earlier: usize) -> bool {
        while self.stops.len() <= earlier {
            let stops = self.rarely(3);
            self.stops.push(stops);
        }
        self.stops[earlier]
    }

    fn call(&mut self, call: &Call) -> Answer {
        let key = (call.at.value.bits() ^ call.at.function.0 << 20, call.event);
        if !self.answers.contains_key(&key) {
            let answer = self.answer(call);
            self.answers.insert(key, answer);
        }
        self.answers[&key].clone()
    }
}
