//! What a callee would cost at one call.
//!
//! The walk follows the call's constant arguments through the callee, and skips the blocks that they
//! make dead. An access to one of the caller's allocas is free unless the callee lets the pointer
//! escape, since `sroa` will then remove it. The walk ends as soon as the cost is too high.

mod instructions;

use super::threshold::Limits;
use crate::utils::inline::Folded;
use crate::utils::marks::Marks;
use instructions::{INSTRUCTION, call_cost, instruction_cost};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use theriac_analysis::{fold_constant, load_from_constant, strip_constant_offsets};
use theriac_base::{IntPredicate, Op};
use theriac_ir::{AttrKind, Block, Detail, GlobalId, Value, View};

/// Even free instructions take time to copy, so there may be only so many for each unit of cost.
const MAX_INSTRUCTIONS_PER_UNIT: i64 = 2;

/// Inlining reads all of a callee, however little it copies. So there is a limit on the values in
/// it, which rises with the threshold.
const MAX_SKIPPED_VALUES: i64 = 4000;

/// What the call's arguments tell of a value in the callee.
#[derive(Clone, Copy, PartialEq)]
enum Known {
    Nothing,
    Constant(Value),
    /// It is a fixed offset from the argument with this index, which points into an alloca.
    IntoAlloca(usize),
}

/// What is the same for a callee at every call.
struct Outline {
    version: u64,
    /// The blocks in reverse postorder, and the place of each in that order.
    blocks: Vec<Block>,
    ranks: Vec<u32>,
    has_vectors: bool,
}

impl Outline {
    fn new(callee: View) -> Outline {
        let (blocks, mut ranks) = (callee.reverse_postorder(), vec![0; callee.block_count()]);
        blocks.iter().zip(0..).for_each(|(block, rank)| ranks[block.index()] = rank);
        let has_vectors = callee.all_insts().any(|inst| callee.local_type(inst).is_vector());
        Outline { version: callee.version(), blocks, ranks, has_vectors }
    }
}

/// The tables that last from one walk to the next.
#[doc(alias = "InlineCostCallAnalyzer")]
#[derive(Default)]
pub(super) struct CostAnalyzer {
    /// A large callee may have many calls, each of which looks at little of it.
    outlines: FxHashMap<GlobalId, Outline>,
    state: State,
}

#[derive(Default)]
struct State {
    has_entry: Marks,
    known: Vec<Known>,
    is_live: Marks,
    /// The one successor of each live block that has been walked, if it is known.
    taken: Vec<Option<Block>>,
    /// The ranks of the live blocks that are still to be walked.
    queue: BinaryHeap<Reverse<u32>>,
}

struct Walk<'a> {
    callee: View<'a>,
    outline: &'a Outline,
    state: &'a mut State,
    limits: Limits,
    cost: i64,
    /// For each argument that points into an alloca and has not escaped, the cost that it saved.
    savings: SmallVec<[Option<i64>; 8]>,
    stack: u64,
    instructions: i64,
    vector_instructions: i64,
    folded: Folded,
}

impl CostAnalyzer {
    /// Returns what folds in the copy, if its cost is within the limits.
    pub fn analyze(
        &mut self,
        caller: View,
        call: Value,
        callee: View,
        limits: Limits,
    ) -> Option<Folded> {
        let max_values = MAX_SKIPPED_VALUES + MAX_INSTRUCTIONS_PER_UNIT * limits.threshold;
        (callee.value_count() as i64 <= max_values).then_some(())?;
        let outline = self.outlines.entry(callee.id()).or_insert_with(|| Outline::new(callee));
        if outline.version != callee.version() {
            *outline = Outline::new(callee);
        }
        let state = &mut self.state;
        state.has_entry.clear();
        state.is_live.clear();
        state.queue.clear();
        state.known.resize(state.known.len().max(callee.value_count()), Known::Nothing);
        state.taken.resize(state.taken.len().max(callee.block_count()), None);
        let mut walk = Walk {
            callee,
            outline,
            state,
            limits: Limits {
                vector_bonus: limits.vector_bonus * i64::from(outline.has_vectors),
                ..limits
            },
            cost: -call_cost(caller, call),
            savings: SmallVec::new(),
            stack: 0,
            instructions: 0,
            vector_instructions: 0,
            folded: Folded::default(),
        };
        walk.pass_arguments(caller, call)?;
        walk.run()
    }
}

impl Walk<'_> {
    fn known(&self, value: Value) -> Known {
        match value.is_local() && self.state.has_entry.contains(value.index()) {
            true => self.state.known[value.index()],
            false if value.is_constant() => Known::Constant(value),
            false => Known::Nothing,
        }
    }

    fn constant(&self, value: Value) -> Option<Value> {
        if let Known::Constant(constant) = self.known(value) { Some(constant) } else { None }
    }

    fn learn(&mut self, value: Value, known: Known) {
        self.state.has_entry.insert(value.index());
        self.state.known[value.index()] = known;
    }

    fn pass_arguments(&mut self, caller: View, call: Value) -> Option<()> {
        (caller.call_site(call)?.function_type == self.callee.global().value_type).then_some(())?;
        for (parameter, &argument) in self.callee.arguments().zip(caller.call_arguments(call)) {
            let is_alloca = argument.is_local()
                && caller.ty(argument).is_pointer()
                && caller.op(strip_constant_offsets(caller, argument).0) == Op::Alloca;
            let is_copied = || {
                self.callee
                    .argument_attrs(parameter)
                    .is_some_and(|attrs| attrs.has(AttrKind::ByVal))
            };
            if is_alloca {
                self.learn(parameter, Known::IntoAlloca(self.savings.len()));
            } else if argument.is_constant() && !is_copied() {
                self.learn(parameter, Known::Constant(argument));
            }
            self.savings.push(is_alloca.then_some(0));
        }
        Some(())
    }

    fn run(mut self) -> Option<Folded> {
        self.reach(self.callee.entry(), 0)?;
        while let Some(Reverse(rank)) = self.state.queue.pop() {
            let block = self.outline.blocks[rank as usize];
            for inst in self.callee.function.insts(block) {
                self.visit(inst, rank)?;
                self.instructions += 1;
                self.vector_instructions += i64::from(self.callee.ty(inst).is_vector());
                let Limits { threshold, single_block_bonus, vector_bonus, .. } = self.limits;
                let limit = threshold + single_block_bonus + vector_bonus;
                if self.cost >= limit || self.instructions > MAX_INSTRUCTIONS_PER_UNIT * limit + 16
                {
                    return None;
                }
            }
        }
        let vector_bonus = match self.vector_instructions {
            count if count <= self.instructions / 10 => 0,
            count if count <= self.instructions / 2 => self.limits.vector_bonus / 2,
            _ => self.limits.vector_bonus,
        };
        let limit = self.limits.threshold + self.limits.single_block_bonus + vector_bonus;
        (self.cost < limit).then_some(self.folded)
    }

    /// Fails for a block that was passed over as dead, which takes irreducible control flow.
    fn reach(&mut self, block: Block, from_rank: u32) -> Option<()> {
        let rank = self.outline.ranks[block.index()];
        if self.state.is_live.insert(block.index()) {
            (rank >= from_rank).then_some(())?;
            self.state.queue.push(Reverse(rank));
        }
        Some(())
    }

    /// Fails for an instruction that is a reason not to inline, whatever the cost.
    fn visit(&mut self, inst: Value, rank: u32) -> Option<()> {
        let callee = self.callee;
        if callee.op(inst).is_terminator() && self.follow(inst, rank)? {
            return Some(());
        }
        if let Some(constant) = self.fold(inst, rank) {
            self.learn(inst, Known::Constant(constant));
            self.folded.constants.push((inst, constant));
            return Some(());
        }
        if let Detail::Alloca { ty, .. } = callee.detail(inst) {
            // A dynamic alloca would make the caller's whole frame slower.
            let count = callee.cx.unsigned_value(self.constant(callee.operand(inst, 0))?)?;
            self.stack =
                self.stack.saturating_add(callee.cx.min_alloc_size(ty)?.saturating_mul(count));
            return (rank == 0 && self.stack <= self.limits.stack).then_some(());
        }
        if !self.vanishes_with_alloca(inst) {
            callee.operands(inst).iter().for_each(|&operand| self.escape(operand));
            self.cost += instruction_cost(callee, inst, |value| self.constant(value).is_some());
        }
        Some(())
    }

    /// Makes a terminator's possible successors live. Returns true if only one is possible.
    fn follow(&mut self, terminator: Value, rank: u32) -> Option<bool> {
        let (callee, block) = (self.callee, self.outline.blocks[rank as usize]);
        let taken = self.taken_successor(terminator);
        self.state.taken[block.index()] = taken;
        if let Some(taken) = taken {
            self.folded.branches.insert(block, taken);
            self.reach(taken, rank)?;
            return Some(true);
        }
        if callee.successors(block).nth(1).is_some() {
            self.limits.single_block_bonus = 0;
        }
        callee.function.successors(block).try_for_each(|next| self.reach(next, rank))?;
        Some(false)
    }

    fn taken_successor(&self, terminator: Value) -> Option<Block> {
        let callee = self.callee;
        let op = Some(callee.op(terminator)).filter(|op| matches!(op, Op::CondBr | Op::Switch))?;
        let condition = self.constant(callee.operand(terminator, 0))?;
        callee.cx.int_value(condition)?;
        if op == Op::CondBr {
            return callee
                .operand(terminator, if condition == Value::TRUE { 1 } else { 2 })
                .as_block();
        }
        let case = callee.cases(terminator).find(|case| case.0 == condition);
        case.map(|case| case.1).or(callee.operand(terminator, 1).as_block())
    }

    fn fold(&self, inst: Value, rank: u32) -> Option<Value> {
        let callee = self.callee;
        let (op, operands) = (callee.op(inst), callee.operands(inst));
        match op {
            Op::Phi => self.fold_phi(inst, rank),
            Op::Load if callee.access(inst)?.is_unordered() => {
                load_from_constant(callee.cx, self.constant(operands[0])?, callee.ty(inst))
            }
            Op::IsConstant => callee.cx.int_value(self.constant(operands[0])?).map(|_| Value::TRUE),
            Op::Select => match self.constant(operands[0])? {
                Value::TRUE => self.constant(operands[1]),
                Value::FALSE => self.constant(operands[2]),
                _ => None,
            },
            _ if op.is_pure() && !callee.is_strict(op) && !operands.is_empty() => {
                let constants = operands.iter().map(|&operand| self.constant(operand));
                let constants: SmallVec<[Value; 4]> = constants.collect::<Option<_>>()?;
                let flags = callee.flags(inst).when(op == Op::GetElementPtr);
                fold_constant(callee, op, callee.ty(inst), flags, callee.detail(inst), &constants)
            }
            _ => None,
        }
    }

    /// A phi folds if all its live edges are known by now, and bring one constant.
    fn fold_phi(&self, phi: Value, rank: u32) -> Option<Value> {
        let (block, mut common) = (self.outline.blocks[rank as usize], None);
        for (value, from) in self.callee.incoming(phi) {
            (self.outline.ranks[from.index()] < rank).then_some(())?;
            if self.state.is_live.contains(from.index())
                && self.state.taken[from.index()].is_none_or(|taken| taken == block)
            {
                let constant = self.constant(value)?;
                (*common.get_or_insert(constant) == constant).then_some(())?;
            }
        }
        common
    }

    /// Whether `sroa` would remove this instruction. Its cost is then kept for the case that the
    /// pointer escapes later.
    fn vanishes_with_alloca(&mut self, inst: Value) -> bool {
        let callee = self.callee;
        let (op, operands) = (callee.op(inst), callee.operands(inst));
        let is_simple = callee.access(inst).is_some_and(|access| access.is_simple());
        let is_constant = |&value: &Value| self.constant(value).is_some();
        let pointer = match op {
            Op::Load if is_simple => operands[0],
            Op::Store if is_simple => operands[1],
            Op::GetElementPtr if operands[1..].iter().all(is_constant) => operands[0],
            Op::ICmp if is_null_test(callee, inst) => operands[0],
            Op::Memcpy | Op::Memmove | Op::Memset if is_constant(&operands[2]) => {
                self.cost += INSTRUCTION;
                return true;
            }
            _ => return false,
        };
        if op == Op::Store {
            self.escape(operands[0]);
        }
        let known @ Known::IntoAlloca(argument) = self.known(pointer) else { return false };
        if op == Op::GetElementPtr {
            self.learn(inst, known);
            return true;
        }
        self.savings[argument].as_mut().map(|saved| *saved += INSTRUCTION).is_some()
    }

    fn escape(&mut self, value: Value) {
        if let Known::IntoAlloca(argument) = self.known(value) {
            self.cost += self.savings[argument].take().unwrap_or(0);
        }
    }
}

fn is_null_test(view: View, compare: Value) -> bool {
    matches!(view.int_predicate(compare), Some(IntPredicate::Eq | IntPredicate::Ne))
        && view.cx.is_zero(view.operand(compare, 1))
}
