//! Gives each outcome of an invariant test its own copy of the loop.

use super::{frozen_before, invariant_terms, is_back_edge, jump_to, logical_operands};
use crate::loops::metadata::LoopProperties;
use crate::loops::{Loops, SimpleLoop};
use crate::utils::clone_loop::{can_clone, clone_blocks, forget_outside_debug_uses};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{
    Arch, AttrKind, Block, Editor, MetadataKind, Position, Type, Value, ValueMap, View,
};

/// How many instructions one loop may grow by in each round. A round unswitches each loop once, so
/// later rounds meet more copies and allow each less.
pub(super) const BUDGETS: [usize; 3] = [64, 40, 20];
/// Larger loops are not examined.
const MAX_LOOP_SIZE: usize = 512;
const MAX_COPIES: usize = 8;

pub(super) fn is_allowed(view: View) -> bool {
    view.may_speculate_branches()
        && !view.function_has(AttrKind::OptSize)
        && !view.function_has(AttrKind::MinSize)
        // The threads of a GPU that disagree about the condition would run every copy in turn.
        && !matches!(view.cx.triple.arch(), Arch::Gpu | Arch::Nvptx)
}

/// Unswitches loops that do not contain each other, and returns their number. Blocks may then be
/// unreachable.
pub(super) fn unswitch_all(editor: &mut Editor, loops: &Loops, budget: usize) -> usize {
    let mut left_alone = FxHashSet::default();
    let mut copied = 0;
    for id in loops.forest.innermost_first() {
        let view = editor.view();
        let simple = loops.simple(view, id).filter(|_| !left_alone.contains(&id));
        let simple = simple.filter(|simple| simple.insts(view).nth(MAX_LOOP_SIZE).is_none());
        match simple.map(|simple| (simple, cheapest_test(view, simple, budget))) {
            Some((_, None)) => continue,
            Some((simple, Some(test))) => {
                unswitch(editor, simple, test);
                copied += 1;
            }
            None => {}
        }
        left_alone.extend(loops.forest.parent(id));
    }
    copied
}

#[derive(Clone, Copy)]
struct Test {
    condition: Value,
    /// The branch, switch or select that the condition decides, wholly or as one of several terms.
    user: Value,
}

fn distinct_successors(view: View, block: Block) -> SmallVec<[Block; 4]> {
    let mut seen = FxHashSet::default();
    view.successors(block).filter(|&to| seen.insert(to)).collect()
}

fn cheapest_test(view: View, simple: SimpleLoop, budget: usize) -> Option<Test> {
    let own_insts = simple.forest.own_blocks(simple.id).iter().flat_map(|&block| view.insts(block));
    let tests = own_insts.filter_map(|inst| test_of(view, simple, inst));
    let priced = tests.filter_map(|test| Some((growth(view, simple, test)?, test)));
    let (growth, test) = priced.min_by_key(|entry| entry.0)?;
    let can_copy = || {
        can_clone(view, simple.forest.blocks(simple.id))
            && simple.insts(view).all(|inst| view.may_change_control_dependence(inst))
            && !is_disabled(view, simple)
    };
    (growth <= budget && can_copy()).then_some(test)
}

fn is_disabled(view: View, simple: SimpleLoop) -> bool {
    let properties = LoopProperties::of(view, simple.latch);
    properties.has("unswitch.nontrivial.disable") || properties.allows_only_forced()
}

fn test_of(view: View, simple: SimpleLoop, user: Value) -> Option<Test> {
    let is_invariant = |value| simple.is_invariant(view, value);
    let whole = *view.operands(user).first()?;
    let condition = match view.op(user) {
        Op::CondBr if !is_invariant(whole) => [true, false]
            .into_iter()
            .find_map(|decisive| invariant_terms(view, whole, decisive, is_invariant).pop())?,
        Op::CondBr | Op::Switch => whole,
        Op::Select if view.ty(whole) == Type::I1 && view.ty(user) != Type::I1 => whole,
        _ => return None,
    };
    (condition.is_local() && is_invariant(condition)).then_some(Test { condition, user })
}

/// Returns how many instructions the copies add. What only one outcome reaches is in one copy only.
fn growth(view: View, simple: SimpleLoop, test: Test) -> Option<usize> {
    let block = view.block_of(test.user)?;
    let outcomes = match view.op(test.user) {
        Op::Select => SmallVec::new(),
        _ => Some(distinct_successors(view, block)).filter(|all| all.len() > 1)?,
    };
    if outcomes.len() > MAX_COPIES {
        return None;
    }
    let copies = outcomes.len().max(2) - 1;
    let is_whole = view.operand(test.user, 0) == test.condition;
    let mut private = outcomes;
    private.retain(|&mut to| {
        is_whole && to != simple.header && view.unique_predecessor(to) == Some(block)
    });
    let is_shared =
        |&block: &Block| !private.iter().any(|&p| simple.dominators.dominates(p, block));
    let shared = simple.forest.blocks(simple.id).filter(is_shared).flat_map(|b| view.insts(b));
    let takes_space = |&inst: &Value| !matches!(view.op(inst), Op::Phi | Op::Br | Op::Freeze);
    Some(shared.filter(takes_space).count() * copies)
}

fn unswitch(editor: &mut Editor, simple: SimpleLoop, test: Test) {
    let mut blocks: Vec<Block> = simple.forest.blocks(simple.id).collect();
    blocks.sort_by_key(|&block| simple.dominators.preorder_index(block));
    forget_outside_debug_uses(editor, &blocks, |block| simple.contains(block));
    let entry = editor.terminator(simple.preheader);
    let condition = frozen_before(editor, test.condition, entry);
    let test_block = editor.block_of(test.user).expect("the test is in the loop");
    let is_switch = editor.op(test.user) == Op::Switch;
    let outcomes: SmallVec<[Value; 4]> = match is_switch {
        true => {
            distinct_successors(editor.view(), test_block).into_iter().map(Into::into).collect()
        }
        false => smallvec::smallvec![Value::TRUE, Value::FALSE],
    };

    // The last outcome keeps the original blocks.
    let mut maps = vec![ValueMap::default(); outcomes.len()];
    for map in &mut maps[..outcomes.len() - 1] {
        clone_blocks(editor, &blocks, map, Some(simple.header), ".us");
    }
    let preheaders: Vec<Block> =
        maps.iter().map(|map| add_preheader(editor, simple, map)).collect();
    if is_switch {
        let switch = editor.duplicate(test.user);
        editor.retain_attachments(switch, |kind| kind == MetadataKind::PROF);
        editor.insert(switch, Position::Before(entry));
        editor.set_operand(switch, 0, condition);
        for index in 1..editor.operands(switch).len() {
            if let Some(at) = outcomes.iter().position(|&to| to == editor.operand(switch, index)) {
                editor.set_operand(switch, index, preheaders[at].into());
            }
        }
    } else {
        let is_whole = editor.operand(test.user, 0) == test.condition;
        let weights = editor.attachment(test.user, MetadataKind::PROF).filter(|_| is_whole);
        let branch = editor.before(entry).cond_br(condition, preheaders[0], preheaders[1]);
        editor.set_attachment(branch, MetadataKind::PROF, weights);
    }
    editor.erase(entry);

    for (map, outcome) in maps.iter().zip(outcomes) {
        let version = Version { simple, map };
        match outcome.as_block() {
            Some(target) => version.jump(editor, test_block, target),
            None => version.specialize(editor, &blocks, test.condition, outcome),
        }
    }
}

fn add_preheader(editor: &mut Editor, simple: SimpleLoop, map: &ValueMap) -> Block {
    let header = map.block(simple.header).unwrap_or(simple.header);
    let preheader = editor.add_block(Some(header));
    editor.names().derive_name(preheader, header, ".preheader");
    let location = editor.debug_location(editor.terminator(simple.preheader));
    editor.at(Position::End(preheader)).located(location).br(header);
    editor.rename_phi_entries(header, simple.preheader, preheader);
    preheader
}

/// One copy of the loop. Its methods take the original's blocks.
struct Version<'a> {
    simple: SimpleLoop<'a>,
    map: &'a ValueMap,
}

impl Version<'_> {
    fn block(&self, original: Block) -> Block {
        self.map.block(original).unwrap_or(original)
    }

    fn jump(&self, editor: &mut Editor, from: Block, to: Block) {
        jump_to(
            editor,
            self.block(from),
            self.block(to),
            is_back_edge(self.simple.forest, from, to),
        );
    }

    /// Replaces `condition` by `truth` and folds what that decides, so that the next round does not
    /// unswitch tests that no longer matter. `blocks` lists dominators first.
    fn specialize(&self, editor: &mut Editor, blocks: &[Block], condition: Value, truth: Value) {
        for &block in blocks {
            for inst in editor.insts(self.block(block)).collect::<Vec<_>>() {
                for index in 0..editor.operands(inst).len() {
                    if editor.operand(inst, index) == condition {
                        editor.set_operand(inst, index, truth);
                    }
                }
                if let Some(value) = decided(editor.view(), inst) {
                    editor.replace(inst, value);
                } else if let Some([known @ (Value::TRUE | Value::FALSE), ..]) =
                    editor.matches::<3>(inst, Op::CondBr)
                {
                    let side = usize::from(known == Value::FALSE);
                    let target = editor.successors(block).nth(side).expect("two successors");
                    self.jump(editor, block, target);
                }
            }
        }
    }
}

/// Returns the operand that a `select`, `and` or `or` is equal to because of a constant condition.
fn decided(view: View, inst: Value) -> Option<Value> {
    if let Some([Value::TRUE, picked, _] | [Value::FALSE, _, picked]) =
        view.matches(inst, Op::Select)
    {
        return Some(picked);
    }
    [true, false].into_iter().find_map(|decisive| {
        let operands = logical_operands(view, inst, decisive)?;
        let neutral = operands.iter().position(|&term| term == Value::bool(!decisive));
        let absorbing = operands.into_iter().find(|&term| term == Value::bool(decisive));
        absorbing.or(neutral.map(|index| operands[1 - index]))
    })
}
