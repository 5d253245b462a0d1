//! What one function's text says about the values at the start of a block.

use rustc_hash::FxHashSet;
use theriac_base::{Flags, Op};
use theriac_ir::{AttrKind, Block, DominatorTree, Loop, LoopForest, Type, Value, View};

use super::locals::Locals;
use crate::encode::Order;
use crate::model::has_wrong_convention;

/// How many of the branches that lead to a block are remembered there.
const MAX_CONDITIONS: usize = 6;
const MAX_DEPTH: u32 = 6;

pub struct Flow<'a> {
    pub view: View<'a>,
    pub dominators: DominatorTree,
    pub loops: LoopForest,
    pub order: Order,
    pub locals: Locals,
    /// For each block, the instructions and slots that may be read once its phis are done.
    live: Vec<Vec<Value>>,
    recomputable: FxHashSet<Value>,
    /// The instructions and slots on which something that the function does depends.
    useful: FxHashSet<Value>,
}

/// Whether an instruction is a function of its operands that is never undefined. Wherever it is
/// available, they still have the values from which it was computed.
fn is_recomputable(view: View, value: Value) -> bool {
    let op = view.op(value);
    if !op.is_pure() || !view.attachments(value).is_empty() {
        return false;
    }
    let is_float = |&x: &Value| view.cx.scalar_type(view.ty(x)).is_float();
    let has_floats = view.call_arguments(value).iter().chain([&value]).any(is_float);
    let [site, declared] = view.call_attr_lists(value);
    let sets = site.params.iter().chain([&site.result, &site.function]);
    let promises = sets.into_iter().any(|&set| !view.cx.attrs(set).all().is_empty())
        || (declared.params.iter().chain([&declared.result]))
            .any(|&set| view.cx.attrs(set).has(AttrKind::NoUndef));
    match op {
        Op::Freeze | Op::IntToPtr => false,
        _ if promises || view.has_bundles(value) || has_wrong_convention(view, value) => false,
        _ if op.is_division() => {
            view.cx.signed_value(view.operand(value, 1)).is_some_and(|x| x != 0 && x != -1)
        }
        Op::Select | Op::BitCast | Op::InsertElement | Op::ExtractElement => {
            !view.flags(value).intersects(Flags::FAST)
        }
        Op::ShuffleVector | Op::ExtractValue | Op::InsertValue => true,
        _ => !has_floats,
    }
}

fn useful_values(view: View, locals: &Locals) -> FxHashSet<Value> {
    let has_effect = |&inst: &Value| match view.op(inst) {
        _ if locals.slot_of(view, inst).is_some() => false,
        Op::Load => view.access(inst).is_some_and(|access| !access.is_simple()),
        op => !op.is_pure() && op != Op::Phi,
    };
    let (mut open, mut useful): (Vec<Value>, _) =
        (view.all_insts().filter(has_effect).collect(), FxHashSet::default());
    while let Some(value) = open.pop() {
        if view.is_instruction(value) && useful.insert(value) {
            open.extend(view.operands(value));
            if locals.slots.contains_key(&value) {
                open.extend(view.users(value).filter(|&user| view.op(user) == Op::Store));
            }
        }
    }
    useful
}

impl<'a> Flow<'a> {
    pub fn new(view: View<'a>) -> Flow<'a> {
        let dominators = DominatorTree::new(view.function);
        let loops = LoopForest::new(view.function, &dominators);
        let (order, locals) =
            (Order::new(view.function), Locals::new(view, dominators.reverse_postorder()));
        let recomputable = view.all_insts().filter(|&inst| is_recomputable(view, inst)).collect();
        let (live, useful) = (Vec::new(), useful_values(view, &locals));
        let mut flow = Flow { view, dominators, loops, order, locals, live, recomputable, useful };
        flow.live = flow.liveness();
        flow
    }

    fn liveness(&self) -> Vec<Vec<Value>> {
        let (view, mut live) = (self.view, vec![Vec::new(); self.view.block_count()]);
        let is_variable =
            |&x: &Value| view.op(x) != Op::Alloca || self.locals.slots.contains_key(&x);
        for value in view.all_insts().filter(is_variable) {
            let writes: Vec<Value> = match view.op(value) {
                Op::Alloca => view.users(value).filter(|&x| view.op(x) != Op::Load).collect(),
                _ => Vec::new(),
            };
            let homes: Vec<Block> =
                writes.iter().chain([&value]).filter_map(|&x| view.block_of(x)).collect();
            let mut open = Vec::new();
            for found in view.uses(value).filter(|found| !writes.contains(&found.user)) {
                let block = view.reading_block(found);
                let comes_first = |&write: &Value| {
                    view.block_of(write) == block && view.comes_before(write, found.user)
                };
                let is_local = block == view.block_of(value) && view.op(value) != Op::Phi
                    || writes.iter().any(comes_first);
                open.extend(block.filter(|_| !is_local));
            }
            let is_phi = view.op(value) == Op::Phi;
            while let Some(block) = open.pop() {
                let list: &mut Vec<Value> = &mut live[block.index()];
                if list.last() != Some(&value) && self.dominators.is_reachable(block) {
                    list.push(value);
                    let is_home = is_phi && homes.contains(&block);
                    let goes_on = |from: &Block| !is_home && (is_phi || !homes.contains(from));
                    open.extend(view.predecessors(block).filter(goes_on));
                }
            }
        }
        live
    }

    pub fn live(&self, block: Block) -> &[Value] {
        &self.live[block.index()]
    }

    /// The type of a value, or of what a slot holds.
    pub fn ty(&self, value: Value) -> Type {
        self.locals.slots.get(&value).copied().unwrap_or(self.view.ty(value))
    }

    /// Whether a call may come to an object in this function's frame, or to its variable arguments.
    pub fn may_reach_stack(&self, call: Value) -> bool {
        let (view, locals) = (self.view, &self.locals);
        if view.call_site(call).is_none() {
            return true;
        }
        let operands = view.operands(call).iter();
        let mut arguments =
            view.call_arguments(call).iter().map(|&x| view.cx.scalar_type(view.ty(x)));
        let is_arithmetic = arguments.all(|ty| ty.is_int() || ty.is_float())
            && !view.may_read_memory(call)
            && !view.may_write_memory(call);
        let is_object = |x: Value| locals.objects.contains(&x);
        !is_arithmetic
            && (view.cx.signature(view.global().value_type).is_none_or(|x| x.variadic)
                || locals.captured.iter().copied().any(is_object)
                || operands.filter_map(|&x| locals.origin(x)).any(is_object))
    }

    /// Whether it is an argument, a constant or a stack object, and so the same everywhere.
    pub fn is_permanent(&self, value: Value) -> bool {
        !self.view.is_instruction(value)
            || self.view.op(value) == Op::Alloca && !self.locals.slots.contains_key(&value)
    }

    /// Whether `value` has been computed once the phis of `block` are done.
    pub fn is_available(&self, value: Value, block: Block) -> bool {
        let first = self.view.first_non_phi(block).expect("a block has a terminator");
        self.dominators.is_available(self.view.function, value, first)
    }

    pub fn is_recomputable(&self, value: Value) -> bool {
        self.recomputable.contains(&value)
    }

    pub fn is_useful(&self, value: Value) -> bool {
        self.useful.contains(&value)
    }

    /// Whether `value` can be worked out at the start of `block`, wherever it is defined.
    pub fn is_computable(&self, value: Value, block: Block) -> bool {
        self.is_computable_within(value, block, MAX_DEPTH)
    }

    fn is_computable_within(&self, value: Value, block: Block, depth: u32) -> bool {
        let is_computable = |&x: &Value| self.is_computable_within(x, block, depth - 1);
        !self.locals.slots.contains_key(&value) && self.is_available(value, block)
            || depth > 0
                && self.is_recomputable(value)
                && self.view.call_arguments(value).iter().all(is_computable)
    }

    /// The variables from which `values` are computed, and the instructions that do it, each after
    /// its operands. What `is_given` picks counts as a variable.
    pub fn ingredients(
        &self,
        values: impl IntoIterator<Item = Value>,
        is_given: impl Fn(Value) -> bool,
    ) -> [Vec<Value>; 2] {
        let (mut roots, mut recomputed, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut stack: Vec<(Value, bool)> = values.into_iter().map(|x| (x, false)).collect();
        stack.reverse();
        while let Some((value, has_operands)) = stack.pop() {
            if has_operands {
                recomputed.push(value);
            } else if self.is_permanent(value) || !seen.insert(value) {
            } else if self.is_recomputable(value) && !is_given(value) {
                stack.push((value, true));
                stack.extend(self.view.call_arguments(value).iter().map(|&x| (x, false)));
            } else {
                roots.push(value);
            }
        }
        [roots, recomputed]
    }

    /// The values that the nearest branches on every way to `block` have found to be constants.
    pub fn conditions(&self, block: Block) -> Vec<[Value; 2]> {
        let (view, above) = (self.view, |&x: &Block| self.dominators.immediate_dominator(x));
        let condition = |to: Block| {
            let from = above(&to)?;
            let branch = view.terminator(from);
            let constant = match view.op(branch) {
                Op::CondBr => Value::bool(view.operand(branch, 1) == to.into()),
                Op::Switch => view.cases(branch).find(|case| case.1 == to)?.0,
                _ => return None,
            };
            let is_only_way = view.successors(from).filter(|&x| x == to).count() == 1
                && self.dominators.edge_dominates(view.function, from, to, block);
            is_only_way.then(|| [view.operand(branch, 0), constant])
        };
        std::iter::successors(Some(block), above)
            .filter_map(condition)
            .take(MAX_CONDITIONS)
            .collect()
    }

    /// The loops that `block` is in, from the inside out.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.loops.loop_of(block), |&inner| self.loops.parent(inner))
    }

    pub fn latches(&self, id: Loop) -> impl Iterator<Item = Block> {
        let entries = self.view.function.predecessors(self.loops.header(id));
        entries.filter(move |&from| self.loops.contains(id, from))
    }

    /// The loop whose header `block` is.
    pub fn loop_at(&self, block: Block) -> Option<Loop> {
        self.loops.loop_of(block).filter(|&id| self.loops.header(id) == block)
    }

    /// The loop each of whose trips passes `block` once.
    pub fn loop_through(&self, block: Block) -> Option<Loop> {
        let is_passed = |&id: &Loop| self.latches(id).all(|x| self.dominators.dominates(block, x));
        self.loops.loop_of(block).filter(is_passed)
    }
}
