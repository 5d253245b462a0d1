//! The facts about tracked arguments, results and variables, through which the solvers of
//! different functions meet.

use super::uses::{Uses, is_opaque};
use crate::scalar::sccp::{Boundary, Solver, field_count, grow};
use theriac_analysis::{Lattice, LatticeCell, LatticeTable, ValueSet};
use theriac_base::Op;
use theriac_ir::{AttrKind, GlobalId, Module, Type, Value, View};

/// How often the range in a summary may grow before it is given up.
const MAX_GROWTH: usize = 10;
/// With one of these, the callee does not see the pointer that the caller passes.
const PASSED_IN_MEMORY: [AttrKind; 4] =
    [AttrKind::ByVal, AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError];

/// What a function has found out about a global. The last number is a field.
pub(super) enum Message {
    Called(GlobalId),
    Argument(GlobalId, usize, usize, Lattice),
    /// A function's result, or a value that is stored in a variable.
    Content(GlobalId, usize, Lattice),
}

#[derive(Clone, Copy, Default)]
struct Tracked {
    /// The first slot of the result or of the variable's value.
    content: Option<u32>,
    /// Where the arguments start in [`Summaries::arguments`].
    arguments: Option<u32>,
    is_called: bool,
    is_variable: bool,
}

#[derive(Default)]
pub(super) struct Summaries {
    globals: Vec<Tracked>,
    /// The first slot of each tracked argument.
    arguments: Vec<u32>,
    /// A fact for each field, and how often it has grown.
    slots: Vec<(LatticeCell, u8)>,
    table: LatticeTable,
}

impl Summaries {
    pub fn new(module: &Module, uses: &Uses) -> Summaries {
        let cx = &module.context;
        let mut this = Summaries {
            globals: vec![Tracked::default(); cx.globals.len()],
            ..Summaries::default()
        };
        let is_private = |id| cx.global(id).linkage.is_local() && !uses.has_escaped(id);
        for function in &module.functions {
            let (view, id) = (View::new(cx, function), function.id());
            if is_opaque(view) || !cx.has_exact_definition(view.global()) {
                continue;
            }
            // The lowering of a coroutine changes what it returns.
            if view.result_type() != Type::VOID && !view.function_has(AttrKind::PresplitCoroutine) {
                this.globals[id.0 as usize].content =
                    Some(this.add_slots(view, view.result_type()));
            }
            if is_private(id) {
                this.globals[id.0 as usize].arguments = Some(this.arguments.len() as u32);
                for argument in view.arguments() {
                    let first = this.add_slots(view, view.ty(argument));
                    this.arguments.push(first);
                }
            }
        }
        let Some(view) = module.functions.first().map(|function| View::new(cx, function)) else {
            return this;
        };
        for id in cx.global_ids().filter(|&id| is_private(id)) {
            let global = cx.global(id);
            // Code elsewhere may reach a variable through the bounds of its section.
            if let Some(initializer) = cx.definitive_initializer(global)
                && cx.constant_initializer(global).is_none()
                && global.section.is_none()
                && !global.value_type.is_aggregate()
            {
                let content = Some(this.add_slots(view, global.value_type));
                this.globals[id.0 as usize] =
                    Tracked { content, is_variable: true, ..Tracked::default() };

                let initial = shareable(view, Lattice::of_constant(view, initializer));
                this.receive(view, &Message::Content(id, 0, initial));
            }
        }
        this
    }

    fn add_slots(&mut self, view: View, ty: Type) -> u32 {
        let first = self.slots.len();
        self.slots.resize(first + field_count(view.cx, ty), Default::default());
        first as u32
    }

    fn argument_slot(&self, id: GlobalId, index: usize, field: usize) -> Option<usize> {
        Some(
            self.arguments[self.globals[id.0 as usize].arguments? as usize + index] as usize
                + field,
        )
    }

    fn content_slot(&self, id: GlobalId, field: usize) -> Option<usize> {
        Some(self.globals[id.0 as usize].content? as usize + field)
    }

    fn fact(&self, slot: usize) -> Lattice {
        self.table.get(self.slots[slot].0)
    }

    pub fn has_arguments(&self, id: GlobalId) -> bool {
        self.globals[id.0 as usize].arguments.is_some()
    }

    /// Returns the fact about an argument, or about its first field.
    pub fn argument(&self, id: GlobalId, index: usize) -> Option<Lattice> {
        self.argument_slot(id, index, 0).map(|slot| self.fact(slot))
    }

    /// Returns the fact about a result or a variable, or about its first field.
    pub fn content(&self, id: GlobalId) -> Option<Lattice> {
        self.content_slot(id, 0).map(|slot| self.fact(slot))
    }

    fn variable(&self, pointer: Value) -> Option<GlobalId> {
        pointer.as_global().filter(|id| self.globals[id.0 as usize].is_variable)
    }

    /// Returns whether every load of this variable has been replaced by a constant.
    pub fn is_constant_variable(&self, pointer: Value) -> bool {
        self.variable(pointer).and_then(|id| self.content(id)).is_some_and(Lattice::is_constant)
    }

    /// Returns whether a constant has replaced the result at every call of a function.
    pub fn is_result_needless(&self, view: View, id: GlobalId) -> bool {
        let Some(first) = self.content_slot(id, 0).filter(|_| self.has_arguments(id)) else {
            return false;
        };
        let result = view.cx.signature(view.cx.global(id).value_type).expect("a function").result;
        let mut facts = (first..first + field_count(view.cx, result)).map(|slot| self.fact(slot));
        facts.clone().any(Lattice::is_constant)
            && facts.all(|fact| fact.is_constant() || fact.is_empty())
    }

    /// Appends what an [output](Boundary::is_output) says that the summaries do not yet.
    pub fn describe(
        &self,
        view: View,
        solver: &mut Solver,
        inst: Value,
        messages: &mut Vec<Message>,
    ) {
        let mut news = |value, field, slot: Option<usize>| {
            let old = self.fact(slot?);
            let new =
                (!old.is_overdefined()).then(|| solver.operand_field(view, value, field, inst))?;
            (old.join(view, new) != old).then(|| shareable(view, new))
        };
        let fields = |value| 0..field_count(view.cx, view.ty(value));
        match (view.op(inst), view.operands(inst)) {
            (Op::Ret, &[result]) => messages.extend(fields(result).filter_map(|field| {
                let fact = news(result, field, self.content_slot(view.id(), field))?;
                Some(Message::Content(view.id(), field, fact))
            })),
            (Op::Store, &[value, pointer]) => {
                let id = pointer.as_global().expect("a tracked variable");
                // Memory may keep one choice of an undef for all loads, so each cannot make its own.
                let is_kept =
                    |fact: &Lattice| !fact.may_be_undef || fact.is_constant() || fact.is_empty();
                let fact = news(value, 0, self.content_slot(id, 0));
                let fact =
                    fact.map(|fact| if is_kept(&fact) { fact } else { Lattice::OVERDEFINED });
                messages.extend(fact.map(|fact| Message::Content(id, 0, fact)));
            }
            _ => {
                let id = direct_callee(view, inst).expect("a tracked function");
                messages.extend(
                    (!self.globals[id.0 as usize].is_called).then_some(Message::Called(id)),
                );
                let count = view
                    .cx
                    .signature(view.cx.global(id).value_type)
                    .map_or(0, |ty| ty.params.len());
                for (index, &argument) in view.operands(inst)[..count].iter().enumerate() {
                    let is_copied = || {
                        view.ty(argument).is_pointer()
                            && PASSED_IN_MEMORY
                                .iter()
                                .any(|&kind| view.param_attr(inst, index, kind).is_some())
                    };
                    for field in fields(argument) {
                        if let Some(fact) =
                            news(argument, field, self.argument_slot(id, index, field))
                        {
                            let fact = if fact.is_overdefined() || is_copied() {
                                Lattice::OVERDEFINED
                            } else {
                                fact
                            };
                            messages.push(Message::Argument(id, index, field, fact));
                        }
                    }
                }
            }
        }
    }

    /// Returns true if the message was news.
    pub fn receive(&mut self, view: View, message: &Message) -> bool {
        let (slot, fact) = match *message {
            Message::Called(id) => {
                return !std::mem::replace(&mut self.globals[id.0 as usize].is_called, true);
            }
            Message::Argument(id, index, field, fact) => {
                (self.argument_slot(id, index, field), fact)
            }
            Message::Content(id, field, fact) => (self.content_slot(id, field), fact),
        };

        let (cell, changes) = &mut self.slots[slot.expect("only what is tracked is described")];
        let grown = grow(view, self.table.get(*cell), fact, changes, MAX_GROWTH);
        grown.map(|grown| self.table.set(cell, grown)).is_some()
    }
}

/// The address of a thread-local variable is not the same constant in another thread.
fn shareable(view: View, fact: Lattice) -> Lattice {
    let ValueSet::Constant(constant) = fact.set else { return fact };
    let is_thread_local = |id| view.cx.global(id).thread_local.is_some();
    let depends_on_thread = match constant.as_global() {
        Some(id) => is_thread_local(id),
        None => view.cx.globals_in([constant]).into_iter().any(is_thread_local),
    };
    if depends_on_thread { Lattice::OVERDEFINED } else { fact }
}

pub(super) fn direct_callee(view: View, call: Value) -> Option<GlobalId> {
    view.called_function(call).and(view.callee(call)?.as_global())
}

impl Boundary for Summaries {
    fn input(&self, view: View, value: Value, field: usize) -> Option<Lattice> {
        let slot = match view.op(value) {
            Op::Argument => self.argument_slot(view.id(), view.argument_index(value)?, field),
            Op::Load => self.content_slot(self.variable(view.operand(value, 0))?, field),
            Op::Call | Op::Invoke => self.content_slot(direct_callee(view, value)?, field),
            _ => None,
        };
        slot.map(|slot| self.fact(slot))
    }

    fn is_output(&self, view: View, inst: Value) -> bool {
        match view.op(inst) {
            Op::Ret => self.content_slot(view.id(), 0).is_some(),
            Op::Store => self.variable(view.operand(inst, 1)).is_some(),
            _ => direct_callee(view, inst).is_some_and(|id| self.has_arguments(id)),
        }
    }
}
