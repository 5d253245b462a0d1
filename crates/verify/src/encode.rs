//! Turns a function into terms that describe all its executions within a loop bound.
//!
//! Blocks are visited in topological order, with loops unrolled as they are met, and states are
//! merged where paths join. Undefined behaviour does not end a path: it is only recorded.

mod access;
mod aliasing;
mod allocation;
mod attributes;
mod behaviour;
mod calls;
mod compute;
mod constants;
mod contract;
mod control;
mod escape;
mod footprint;
mod frame;
mod intrinsics;
mod library;
mod marks;
mod order;
mod ordered;
mod resume;
mod segment;
mod shape;
mod state;
mod undef;
mod varargs;

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{Value, View};
use theriac_semantics::{FloatEnvironment, Inexact};
use theriac_smt::{Limits, Term, Terms};

pub(crate) use allocation::allocates;
pub(crate) use attributes::ParameterPromises;
pub(crate) use behaviour::{Behaviour, Call, Callee, Exit, Passed};
pub(crate) use calls::{COPY, EXCEPTION_LANE, is_copy};
pub(crate) use escape::Secret;
pub(crate) use footprint::TagNames;
pub(crate) use intrinsics::is_beyond_calls;
pub(crate) use order::{Order, has_loops};
pub(crate) use resume::{Combination, Definedness, Initial, Origin, Resumption, Unknown};
pub(crate) use segment::{Arrival, Cell, End, Segment, Survey, Trace, encode_segments};
pub(crate) use shape::{Leaf, element_count, leaves};
pub(crate) use varargs::may_reach_variable_arguments;

use crate::model::{Environment, Family, Lane, Lanes, Store};
use crate::pair::Role;
use crate::{Approximation, Stop, Symbolic};
use state::State;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How often each loop may go round again, in the source and in the target.
    pub unroll: [u32; 2],
    /// Whether arguments, the caller's memory and the results of calls may have undef bits.
    pub undef_inputs: bool,
    pub poison_inputs: bool,
    /// Whether to hold the target to what no run can show: other threads, devices, the
    /// floating-point environment, and promises that are not modelled. A proof needs this, and a
    /// counterexample must do without.
    pub is_strict: bool,
    pub vscale: u32,
    pub limits: Limits,
}

/// The encodings of the source and the target.
pub struct Encoding {
    pub source: Behaviour,
    pub target: Behaviour,
    pub store: Store,
}

pub fn encode(env: &Environment, settings: &Settings) -> Result<Encoding, Stop> {
    let (mut store, mut domain) = (Store::default(), Symbolic::new(env.t));
    domain.approximation = Approximation::Chosen;
    let source = Encoder::new(env, settings, &mut store, &mut domain, None).run()?;
    domain.approximation = Approximation::Always;
    let target = Encoder::new(env, settings, &mut store, &mut domain, Some(&source)).run()?;
    Ok(Encoding { source, target, store })
}

#[derive(Clone)]
struct Slot {
    lanes: Lanes,
    /// The first use takes the value's own undef variables, and each later one takes copies.
    is_used: bool,
}

struct Encoder<'e, 'a> {
    t: &'a Terms,
    env: &'e Environment<'a>,
    settings: &'e Settings,
    store: &'e mut Store,
    domain: &'e mut Symbolic<'a>,
    view: View<'a>,
    role: Role,
    /// The source's encoding, which is there only while the target is encoded.
    source: Option<&'e Behaviour>,
    environment: FloatEnvironment,
    order: order::Order,
    state: State,
    /// The instruction being encoded, or the argument.
    inst: Value,
    /// Each value, as it was last encoded.
    values: Vec<Option<Slot>>,
    /// Each value that is used after its loop, as the last iteration to run left it.
    exported: FxHashMap<Value, Lanes>,
    edges: Vec<Vec<control::Edge>>,
    returns: Vec<(State, Lanes)>,
    unwinds: Vec<(State, Lanes)>,
    accesses: Vec<aliasing::Access>,
    /// The arguments and results that are marked `dereferenceable`.
    lasting: Vec<crate::model::Provenance>,
    /// How often each allocation and scope declaration has been encoded.
    times: FxHashMap<Value, u32>,
    /// Whether the source has taken the address of a local as an integer.
    has_exposed_locals: bool,
    /// The condition that no argument is poison or has an undef bit.
    arguments_are_defined: Term,
    /// The source's calls that are tied to a place and have been paired with the target's.
    claimed_calls: FxHashSet<usize>,
    tags: footprint::TagNames,
    /// The part of the function to encode, if not all of it.
    segment: Option<&'e Segment<'e>>,
    trace: Trace,
    steps: u64,
    /// How many edges a constant condition has ruled out.
    folded_branches: u64,
    out: Behaviour,
}

impl<'e, 'a> Encoder<'e, 'a> {
    fn new(
        env: &'e Environment<'a>,
        settings: &'e Settings,
        store: &'e mut Store,
        domain: &'e mut Symbolic<'a>,
        source: Option<&'e Behaviour>,
    ) -> Self {
        let role = if source.is_some() { Role::Target } else { Role::Source };
        let view = env.views[role as usize];
        let mode = |key| std::str::from_utf8(view.function_attrs().string(key)?).ok();
        Encoder {
            t: env.t,
            env,
            settings,
            store,
            domain,
            view,
            role,
            source,
            environment: FloatEnvironment::from_attributes(
                mode("denormal-fp-math"),
                mode("denormal-fp-math-f32"),
            ),
            order: order::Order::new(view.function),
            state: State::initial(env.t),
            inst: Value::FALSE,
            values: vec![None; view.value_count()],
            exported: FxHashMap::default(),
            edges: (0..view.block_count()).map(|_| Vec::new()).collect(),
            returns: Vec::new(),
            unwinds: Vec::new(),
            accesses: Vec::new(),
            lasting: Vec::new(),
            times: FxHashMap::default(),
            has_exposed_locals: false,
            arguments_are_defined: Term::TRUE,
            claimed_calls: FxHashSet::default(),
            tags: footprint::TagNames::new(env, role),
            segment: None,
            trace: Trace::default(),
            steps: 0,
            folded_branches: 0,
            out: Behaviour::new(env.t, view.block_count()),
        }
    }

    fn run(mut self) -> Result<Behaviour, Stop> {
        self.enter()?;
        self.start_at_entry();
        self.run_blocks()?;
        self.leave();
        Ok(self.out)
    }

    fn instruction(&mut self, inst: Value) -> Result<(), Stop> {
        self.inst = inst;
        self.steps += 1;
        self.settings.limits.check(self.t)?;
        if self.out.choices.all.len() > MAX_CHOICES {
            return Err(Stop::Unknown("too many uses of values that may be undef".into()));
        }
        self.mark_metadata()?;
        if let Some(result) = self.segment_instruction()? {
            self.define(inst, result);
            return Ok(());
        }
        let result = match self.view.op(inst) {
            op if op.is_intrinsic() && op != Op::Assume && self.view.has_bundles(inst) => {
                Err(Stop::unsupported("operand bundles on an intrinsic"))
            }
            _ if self.uses_float_environment() => self.strict_float_operation(),
            op if op.is_pure() => self.pure_instruction(),
            Op::Phi => return Ok(()),
            Op::Alloca => self.alloca(),
            Op::Load => self.load_instruction(),
            Op::Store => self.store_instruction(),
            Op::AtomicRmw => self.read_modify_write(),
            Op::CmpXchg => self.compare_exchange(),
            Op::Fence => self.fence(),
            Op::Call => self.call(),
            Op::VaArg => self.variable_argument(),
            Op::LandingPad => self.landing_pad(),
            op if op.is_terminator() => return self.terminator(),
            op if op.is_intrinsic() => self.intrinsic(),
            _ => Err(self.unsupported_instruction()),
        };
        let result = self.apply_accuracy(result?);
        self.define(inst, result);
        Ok(())
    }

    fn unsupported_instruction(&self) -> Stop {
        let op = self.view.op(self.inst);
        Stop::unsupported(format!(
            "`{}{}`",
            if op.is_intrinsic() { "llvm." } else { "" },
            op.name()
        ))
    }

    fn define(&mut self, value: Value, lanes: Lanes) {
        if self.order.is_exported(self.view, value) {
            let (t, guard) = (self.t, self.guard());
            let latest = |old: &mut Lanes| {
                for (old, &new) in old.iter_mut().zip(&lanes) {
                    *old = Lane::ite(t, guard, new, *old);
                }
            };
            self.exported.entry(value).and_modify(latest).or_insert_with(|| lanes.clone());
        }
        let is_used = self.exported.contains_key(&value);
        self.values[value.index()] = Some(Slot { lanes, is_used });
    }

    /// What this use of `value` sees.
    fn operand(&mut self, value: Value) -> Result<Lanes, Stop> {
        if !value.is_local() {
            return self.constant(value);
        }
        let is_outside = self.order.is_read_from_outside(self.view, value, self.inst);
        let slot = match self.exported.get(&value).filter(|_| is_outside) {
            Some(lanes) => Slot { lanes: lanes.clone(), is_used: true },
            None => {
                let slot = self.values[value.index()].as_mut();
                let slot = slot.ok_or_else(|| Stop::unsupported("a use before its definition"))?;
                Slot {
                    lanes: slot.lanes.clone(),
                    is_used: std::mem::replace(&mut slot.is_used, true),
                }
            }
        };
        let mut lanes = slot.lanes;
        if slot.is_used {
            let at = self.site();
            self.out.choices.refresh(self.t, lanes.iter_mut().flat_map(Lane::terms_mut), at);
        }
        Ok(lanes)
    }

    fn operand_at(&mut self, index: usize) -> Result<Lanes, Stop> {
        self.operand(self.view.operand(self.inst, index))
    }

    /// An operand of one lane that must be neither poison nor undef.
    fn defined_operand(&mut self, index: usize) -> Result<Lane, Stop> {
        let lanes = self.operand_at(index)?;
        Ok(self.require_defined(lanes)[0])
    }

    /// Tells instructions apart, in a way that tends to survive optimization.
    fn site(&self) -> u64 {
        match self.inst.is_local().then(|| self.view.name(self.inst)).flatten() {
            Some(name) => FxBuildHasher.hash_one(name),
            None => self.view.op(self.inst) as u64,
        }
    }

    fn choose(&mut self, width: u32, family: Family, varies: bool) -> Term {
        let (variable, at) = (self.t.var("choice", width), self.site());
        self.out.choices.add(variable, family, at, varies)
    }

    /// When the current point is reached.
    fn guard(&self) -> Term {
        self.state.guard(self.t)
    }

    /// `condition` at the current point, with one value chosen for each undef in it.
    fn here(&mut self, mut condition: Term) -> Term {
        let at = self.site();
        self.out.choices.fix(self.t, [&mut condition].into_iter(), at);
        self.t.and(self.guard(), condition)
    }

    fn undefined_if(&mut self, condition: Term) {
        if condition != Term::FALSE {
            let condition = self.here(condition);
            self.out.undefined.push(condition);
        }
    }

    /// No counterexample may pass through here while `condition` holds.
    fn doubt_if(&mut self, condition: Term, why: impl Into<String>) {
        if condition != Term::FALSE {
            let condition = self.here(condition);
            self.out.doubts.push((condition, why.into()));
        }
    }

    /// No proof may pass through here while `condition` holds.
    fn unmodelled_if(&mut self, condition: Term, what: impl Into<String>) {
        if condition != Term::FALSE {
            let condition = self.here(condition);
            self.out.unmodelled.push((condition, what.into()));
        }
    }

    /// The target may not pass through here while `condition` holds, though no run shows why.
    fn object_if(&mut self, condition: Term, why: impl Into<String>) {
        if condition != Term::FALSE && self.settings.is_strict && self.role == Role::Target {
            let condition = self.here(condition);
            self.out.objections.push((condition, why.into()));
        }
    }

    /// Notes that the strict model asks more here than a run can check.
    fn note_constraint(&mut self, what_may_differ: &'static str) {
        self.out.constraints.insert(what_may_differ);
    }

    /// For what may or may not be undefined: the target must avoid it, and the source neither
    /// gains from it nor is refuted through it.
    fn perhaps_undefined_if(&mut self, condition: Term, why: &str) {
        match self.role {
            Role::Source => self.doubt_if(condition, why),
            Role::Target => self.undefined_if(condition),
        }
    }

    /// Takes over what the domain has collected.
    fn drain_domain(&mut self) {
        for (variable, why) in std::mem::take(&mut self.domain.choices) {
            let at = self.site();
            self.out.choices.add(variable, Family::Operation(why), at, false);
        }
        let undefined = std::mem::replace(&mut self.domain.ub, Term::FALSE);
        self.undefined_if(undefined);
        for (condition, why) in std::mem::take(&mut self.domain.inexact) {
            match why {
                Inexact::Rewrite(_) if self.role == Role::Target => self.out.approximates = true,
                Inexact::Rewrite(_) | Inexact::Library => self.doubt_if(condition, why.describe()),
                _ => self.unmodelled_if(condition, why.describe()),
            }
        }
    }

    fn next_time(&mut self, key: Value) -> u32 {
        let time = self.times.entry(key).or_insert(0);
        *time += 1;
        *time
    }
}

const MAX_CHOICES: usize = 20_000;
