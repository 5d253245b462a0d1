//! A part of a function that runs from one cut point to the next ones, and where it arrives.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{AttrKind, Block, MemoryEffects, Type, Value};
use theriac_smt::Term;

use super::attributes::CallPromises;
use super::escape::Secret;
use super::resume::{Resumption, Unknown};
use super::state::{State, merge};
use super::{Behaviour, Callee, Encoder, Encoding, Settings, Slot, TagNames};
use crate::model::{Environment, Escapes, Family, Lane, Lanes, Snapshot, Storage, Store, Symbol};
use crate::{Approximation, Stop, Symbolic};

pub struct Segment<'s> {
    /// `None` starts at the entry.
    pub resumption: Option<Resumption>,
    pub ends: FxHashMap<Block, End<'s>>,
    /// How many trips it makes round the loop at whose header it starts.
    pub trips: u32,
    /// The headers of loops that are known to end and to do nothing. Only their last trip is run.
    pub idle_loops: &'s FxHashSet<Block>,
    /// The allocas that only hold a value, with its type.
    pub slots: &'s FxHashMap<Value, Type>,
    /// The alignment of each stack object that lies at one address in both functions.
    pub alignments: &'s FxHashMap<Value, u64>,
    /// Every stack object and tracked argument.
    pub anywhere: &'s Escapes,
    pub tags: &'s TagNames,
}

/// A block at which a segment ends.
pub struct End<'s> {
    /// Whether only a back edge ends it.
    pub is_peeled: bool,
    /// The values and slots to take along.
    pub carried: &'s [Value],
    pub survey: &'s Survey,
}

/// What to work out at a cut point from the values that are carried there.
#[derive(Clone, Default)]
pub struct Survey {
    /// Pure instructions, each after its operands.
    pub recomputed: Vec<Value>,
    pub values: Vec<Value>,
    pub cells: Vec<Cell>,
}

/// A place in memory, named by a pointer of the source.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell {
    pub pointer: Value,
    pub ty: Type,
    pub align: u64,
    /// Whether the source stores there, so that the target may be behind.
    pub is_stored: bool,
}

impl Cell {
    pub(super) fn size(&self, env: &Environment) -> Term {
        env.address(env.views[0].cx.store_size(self.ty).expect("a cell holds a scalar"))
    }

    /// When `pointer` is fit to name it. No refinement changes such a pointer.
    fn is_at(&self, env: &Environment, pointer: Lane) -> Term {
        let t = env.t;
        let is_aligned = t.is_zero(t.and(pointer.bits, env.address(self.align - 1)));
        t.and(is_aligned, t.not(t.or(pointer.poison, t.is_zero(pointer.provenance.object))))
    }
}

pub type Readings = FxHashMap<Value, Lanes>;

/// A cell as a segment leaves it.
pub struct CellState {
    pub pointer: Lane,
    pub size: Term,
    /// When the pointer is fit to name it.
    pub is_named: Term,
    pub contents: Lanes,
}

pub struct Arrival {
    pub block: Block,
    pub guard: Term,
    pub carried: Readings,
    pub surveyed: Readings,
    /// Each cell, unless its pointer may vary.
    pub cells: Vec<Option<CellState>>,
    pub snapshot: Snapshot,
    /// The same, with poison in the cells that are stored to.
    pub outside_cells: Snapshot,
    /// When each local and argument has escaped, or is held by something that may.
    pub revealed: BTreeMap<Secret, Term>,
}

#[derive(Default)]
pub struct Trace {
    /// What the survey finds at the start.
    pub surveyed: Readings,
    /// What is known at the start of the target.
    pub premises: Vec<Term>,
    pub arrivals: Vec<Arrival>,
    /// The pointer of each cell at the start of the source.
    pub(super) cell_pointers: Vec<Lane>,
    pub(super) edges: BTreeMap<Block, Vec<(State, Lanes)>>,
    pub(super) trips: u32,
}

pub fn encode_segments(
    env: &Environment,
    settings: &Settings,
    segments: &[Segment; 2],
) -> Result<(Encoding, [Trace; 2]), Stop> {
    let (mut store, mut domain) = (Store::default(), Symbolic::new(env.t));
    domain.approximation = Approximation::Chosen;
    let encoder = Encoder::new(env, settings, &mut store, &mut domain, None);
    let (source, first) = encoder.run_segment(&segments[0], Vec::new())?;
    domain.approximation = Approximation::Always;
    let encoder = Encoder::new(env, settings, &mut store, &mut domain, Some(&source));
    let (target, second) = encoder.run_segment(&segments[1], first.cell_pointers.clone())?;
    Ok((Encoding { source, target, store }, [first, second]))
}

impl<'e> Encoder<'e, '_> {
    fn run_segment(
        mut self,
        segment: &'e Segment<'e>,
        cell_pointers: Vec<Lane>,
    ) -> Result<(Behaviour, Trace), Stop> {
        (self.segment, self.trace.cell_pointers) = (Some(segment), cell_pointers);
        self.order.exports_all = true;
        self.tags = segment.tags.clone();
        self.enter()?;
        match &segment.resumption {
            Some(resumption) => self.resume(resumption)?,
            None => self.start_at_entry(),
        }
        self.run_blocks()?;
        self.leave();
        for (block, edges) in std::mem::take(&mut self.trace.edges) {
            let arrival = self.arrival(block, &segment.ends[&block], edges)?;
            self.trace.arrivals.push(arrival);
        }
        Ok((self.out, self.trace))
    }

    /// Encodes the current instruction, if it means something else in a segment.
    pub(super) fn segment_instruction(&mut self) -> Result<Option<Lanes>, Stop> {
        let (view, inst) = (self.view, self.inst);
        let Some(segment) = self.segment else { return Ok(None) };
        let op = view.op(inst);
        let pointer = match op {
            Op::Alloca => inst,
            Op::Load | Op::LifetimeStart | Op::LifetimeEnd => view.operand(inst, 0),
            Op::Store => view.operand(inst, 1),
            Op::NoAliasScopeDecl => return self.order_scope_declaration().map(|()| None),
            _ => return Ok(None),
        };
        let Some(&ty) = segment.slots.get(&pointer) else {
            let alloca = (op == Op::Alloca).then(|| self.alloca()).transpose()?;
            return Ok(alloca.map(|lanes| [self.placed(lanes[0])].into()));
        };
        let contents = match op {
            Op::Load => {
                let lanes = self.slot_contents(pointer)?;
                return self.apply_result_promises(lanes).map(Some);
            }
            Op::Store => self.operand_at(0)?,
            _ => self.constant(view.cx.undef(ty))?,
        };
        self.state.slots.insert(pointer.index(), contents);
        Ok(Some(Lanes::new()))
    }

    fn slot_contents(&mut self, slot: Value) -> Result<Lanes, Stop> {
        let contents = self.state.slots.get(&slot.index()).cloned();
        let mut lanes = contents.ok_or_else(|| Stop::unsupported("a use before its definition"))?;
        let at = self.site();
        self.out.choices.refresh(self.t, lanes.iter_mut().flat_map(Lane::terms_mut), at);
        Ok(lanes)
    }

    /// Moves a new stack object to an address that the source cannot choose anew in each segment.
    pub(super) fn placed(&mut self, pointer: Lane) -> Lane {
        let (t, env, number) = (self.t, self.env, pointer.provenance.known_object(self.t));
        let Some((segment, number)) = self.segment.zip(number) else { return pointer };
        let local = self.out.objects.locals.get_mut(&number).expect("it has been allocated");
        debug_assert_ne!(local.storage, Storage::Heap);
        let align = segment.alignments.get(&local.origin).copied().unwrap_or(local.align);
        let zeros = align.ilog2().min(env.width - 1);
        let high = env.symbols.variable(Symbol::Choice(Family::Address(number)), env.width - zeros);
        local.base = if zeros == 0 { high } else { t.concat(high, t.zero(zeros)) };
        Lane { bits: local.base, ..pointer }
    }

    /// A scope speaks of the accesses between two of its declarations, in whichever segments they
    /// are. So the declarations of the scopes that the target uses are events.
    fn order_scope_declaration(&mut self) -> Result<(), Stop> {
        for scope in self.tags.declared(self.view, self.inst) {
            use AttrKind::*;
            let callee = Callee::Special(format!("scope {scope}").into_bytes().into());
            let flags = [NoUnwind, WillReturn, NoFree, NoSync, NoCallback, NoRecurse];
            let promises = CallPromises::new(MemoryEffects::NONE, &flags);
            let promises = CallPromises { keeps_its_place: true, ..promises };
            self.hidden_call(callee, Vec::new(), promises, Type::VOID)?;
        }
        Ok(())
    }

    /// Takes an edge that is the segment's last, or that it leaves out. Returns whether it is one.
    pub(super) fn leaves_segment(&mut self, state: &State, to: Block) -> Result<bool, Stop> {
        let (t, view) = (self.t, self.view);
        let Some((segment, from)) = self.segment.zip(view.block_of(self.inst)) else {
            return Ok(false);
        };
        let is_back = self.order.position(from) >= self.order.position(to);
        if is_back && segment.idle_loops.contains(&to) {
            self.out.undefined.push(state.guard(t));
            return Ok(true);
        }
        let is_start = segment.resumption.as_ref().is_some_and(|start| start.block == to);
        let goes_round = is_back && is_start && self.trace.trips < segment.trips;
        let Some(end) = segment.ends.get(&to).filter(|end| is_back || !end.is_peeled) else {
            return Ok(false);
        };
        if goes_round {
            return Ok(false);
        }
        let mut lanes = Lanes::new();
        for &value in end.carried {
            let is_phi = view.op(value) == Op::Phi && view.block_of(value) == Some(to);
            lanes.extend(match is_phi.then(|| view.incoming_value(value, from)).flatten() {
                Some(incoming) => self.operand(incoming)?,
                None if segment.slots.contains_key(&value) => self.slot_contents(value)?,
                None => self.operand(value)?,
            });
        }
        self.out.events = t.ite(state.guard(t), state.events, self.out.events);
        self.trace.edges.entry(to).or_default().push((state.clone(), lanes));
        Ok(true)
    }

    /// What a phi is on entering its block, given the value that comes in.
    pub(super) fn entering(&mut self, phi: Value, incoming: Lanes) -> Result<Lanes, Stop> {
        let is_idle = |segment: &&Segment| {
            self.view.block_of(phi).is_some_and(|block| segment.idle_loops.contains(&block))
        };
        match self.segment.filter(is_idle) {
            Some(segment) => {
                let id = usize::MAX - (phi.index() << 16) - self.next_time(phi) as usize;
                let mut anywhere = segment.anywhere.clone();
                let made = self.out.objects.locals.iter().filter(|x| x.1.storage == Storage::Heap);
                anywhere.locals.extend(made.map(|(&number, _)| (number, Term::TRUE)));
                self.unknown(&Unknown::anything(id, anywhere), &self.leaves(self.view.ty(phi))?)
            }
            None => Ok(incoming),
        }
    }

    /// The type of a value, or of what a slot holds.
    pub(super) fn carried_type(&self, value: Value) -> Type {
        let held = self.segment.and_then(|segment| segment.slots.get(&value));
        held.copied().unwrap_or(self.view.ty(value))
    }

    fn arrival(
        &mut self,
        block: Block,
        end: &End,
        edges: Vec<(State, Lanes)>,
    ) -> Result<Arrival, Stop> {
        let t = self.t;
        let (state, lanes) = merge(t, self.store, edges).expect("an end is listed with its edge");
        (self.state, self.exported) = (state, FxHashMap::default());
        let (mut rest, mut carried) = (&lanes[..], Readings::default());
        for &value in end.carried {
            let own;
            (own, rest) = rest.split_at(self.leaves(self.carried_type(value))?.len());
            self.values[value.index()] = Some(Slot { lanes: own.into(), is_used: true });
            carried.insert(value, own.into());
        }
        let surveyed = self.survey(end.survey)?;
        let (snapshot, mut cells) = (self.state.snapshot.clone(), Vec::new());
        for cell in &end.survey.cells {
            let pointer = surveyed[&cell.pointer][0];
            if self.out.varies(t, &[pointer]) {
                cells.push(None);
                continue;
            }
            let (size, is_named) = (cell.size(self.env), cell.is_at(self.env, pointer));
            let contents = self.read(snapshot.memory, pointer, cell.ty, cell.align)?;
            cells.push(Some(CellState { pointer, size, is_named, contents }));
            if cell.is_stored {
                let size = t.ite(is_named, size, self.env.address(0));
                self.poison_range(pointer.provenance, pointer.bits, size);
            }
        }
        let locals = snapshot.escaped.iter().map(|(&x, &when)| (Secret::Local(x), when));
        let arguments = self.state.escaped_arguments.iter();
        let mut revealed: BTreeMap<Secret, Term> =
            arguments.map(|(&x, &when)| (Secret::Basis(x as usize), when)).chain(locals).collect();
        for (&(_, secret), &when) in &self.state.held {
            revealed.entry(secret).and_modify(|old| *old = t.or(*old, when)).or_insert(when);
        }
        let (guard, outside_cells) = (self.guard(), self.state.snapshot.clone());
        Ok(Arrival { block, guard, carried, surveyed, cells, snapshot, outside_cells, revealed })
    }

    pub(super) fn survey(&mut self, survey: &Survey) -> Result<Readings, Stop> {
        self.recompute(&survey.recomputed)?;
        let wanted = survey.values.iter().copied().chain(survey.cells.iter().map(|x| x.pointer));
        self.without_effects(|this| wanted.map(|x| Ok((x, this.operand(x)?))).collect())
    }

    pub(super) fn recompute(&mut self, instructions: &[Value]) -> Result<(), Stop> {
        self.without_effects(|this| {
            for &inst in instructions {
                this.inst = inst;
                let lanes = this.pure_instruction()?;
                this.define(inst, lanes);
            }
            Ok(())
        })
    }

    /// Works something out that the function does not do here.
    fn without_effects<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (state, out) = (self.state.clone(), &self.out);
        let lengths = (out.undefined.len(), out.objections.len(), out.marks.len());
        let result = work(self);
        self.state = state;
        self.out.undefined.truncate(lengths.0);
        self.out.objections.truncate(lengths.1);
        self.out.marks.truncate(lengths.2);
        result
    }
}
