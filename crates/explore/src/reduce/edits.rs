//! The steps by which a pair shrinks. Each does the same to both sides.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{Context, Editor, GlobalId, Module, Type, Value, View};

use super::evidence::{Evidence, write_groups};
use crate::editing::{Annotation, PairModule, Plan, annotations, edit, rebuild};
use crate::widths::{main_width, with_width};

/// A value of the source, and what stands in its place in the target.
pub(super) type Counterparts = [Value; 2];

#[derive(Clone, Debug)]
pub(super) enum Edit {
    /// Returns these instead.
    Return(Counterparts),
    /// Erases these instructions of the source, and these of the target.
    Erase([Vec<Value>; 2]),
    /// Makes each branch go to the destination that is this operand of it.
    Branch(Counterparts, [usize; 2]),
    /// Makes them a new last parameter.
    Abstract(Counterparts),
    /// Replaces each by this operand.
    Bypass(Counterparts, usize),
    /// Replaces both by a constant.
    Fix(Counterparts, Value),
    DropArgument(usize),
    /// Drops an annotation from the source, from the target, or from both.
    Withdraw([Option<Annotation>; 2]),
    /// Makes vectors this one lane.
    Lane(u64),
    Width(u32),
}

/// The edits worth trying on a pair with these counterparts, the boldest first.
pub(super) fn candidates(
    pair: &PairModule,
    all: &[(Counterparts, bool)],
    runs: &[Evidence; 2],
) -> Vec<Edit> {
    let counterparts: Vec<Counterparts> = all.iter().map(|entry| entry.0).collect();
    let [source, target] = pair.views();
    let cx = source.cx;
    let has_value = |values: &&Counterparts| {
        source.ty(values[0]) != Type::VOID && !source.op(values[0]).is_terminator()
    };
    let is_result = |value| source.users(value).any(|user| source.op(user) == Op::Ret);
    let mut edits: Vec<Edit> = all
        .iter()
        .filter(|entry| entry.1)
        .map(|entry| &entry.0)
        .filter(has_value)
        .filter(|values| !is_result(values[0]))
        .map(|&values| Edit::Return(values))
        .collect();
    edits.extend(write_groups(runs).into_iter().map(Edit::Erase));
    for &values in counterparts.iter().rev() {
        let (op, operands) = (source.op(values[0]), source.operands(values[0]));
        if op.is_terminator() {
            let forks = matches!(op, Op::CondBr | Op::Switch | Op::Invoke);
            let destinations =
                (0..operands.len()).filter(|&index| forks && operands[index].as_block().is_some());
            // A pass may have inverted the condition, so the runs say best which ways correspond.
            match runs[0].taken(values[0]).zip(runs[1].taken(values[1])).filter(|_| forks) {
                Some(taken) => edits.push(Edit::Branch(values, taken.into())),
                None => edits.extend(destinations.map(|index| Edit::Branch(values, [index; 2]))),
            }
        } else if source.is_unused(values[0]) && target.is_unused(values[1]) {
            edits.push(Edit::Erase(values.map(|inst| vec![inst])));
        } else {
            edits.push(Edit::Abstract(values));
            edits.extend(
                (0..operands.len().min(4))
                    .filter(|&index| source.ty(operands[index]) == source.ty(values[0]))
                    .map(|index| Edit::Bypass(values, index)),
            );
            edits.push(Edit::Fix(values, cx.zero(source.ty(values[0]))));
        }
    }
    for (side, view) in [source, target].into_iter().enumerate() {
        let paired: FxHashSet<Value> = counterparts.iter().map(|values| values[side]).collect();
        let is_single = |inst: &Value| !paired.contains(inst);
        for inst in view.all_insts().filter(|&inst| only_promises(view, inst)).filter(is_single) {
            let mut erased = [Vec::new(), Vec::new()];
            erased[side].push(inst);
            edits.push(Edit::Erase(erased));
        }
    }
    let is_unused = |argument: &Value| source.is_unused(*argument) && target.is_unused(*argument);
    edits.extend(
        source
            .arguments()
            .rev()
            .filter(is_unused)
            .map(|argument| Edit::DropArgument(argument.index())),
    );
    // The target may lose a promise on its own: that cannot make a right pair wrong.
    edits.extend(
        annotations(target).into_iter().map(|promise| Edit::Withdraw([None, Some(promise)])),
    );
    let partners: FxHashMap<Value, Value> =
        counterparts.iter().map(|&values| values.into()).collect();
    for promise in annotations(source).into_iter().filter(|_| pair.source != pair.target) {
        let counterpart = promise
            .instruction()
            .map_or(Some(promise), |inst| partners.get(&inst).map(|&other| promise.of(other)));
        edits.extend(
            counterpart.map(|counterpart| Edit::Withdraw([Some(promise), Some(counterpart)])),
        );
    }
    let lanes = source
        .arguments()
        .chain(source.all_insts())
        .filter_map(|value| cx.lanes(source.ty(value)))
        .max();
    edits.extend((0..lanes.unwrap_or(0).min(16)).map(|lane| Edit::Lane(lane.into())));
    let width = main_width(pair).unwrap_or(0);
    edits.extend([8, 16, 32].into_iter().filter(|&narrow| narrow < width).map(Edit::Width));
    edits
}

fn is_never_read(view: View, pointer: Value) -> bool {
    let only_writes = |user| match view.op(user) {
        Op::Store => view.operand(user, 0) != pointer,
        Op::Memcpy | Op::Memmove | Op::Memset => view.operand(user, 1) != pointer,
        op => matches!(op, Op::LifetimeStart | Op::LifetimeEnd),
    };
    view.is_instruction(pointer)
        && view.op(pointer) == Op::Alloca
        && view.users(pointer).all(only_writes)
}

/// Whether all that an instruction does is to be undefined at times. A pass may drop it, so it
/// often has no counterpart.
fn only_promises(view: View, inst: Value) -> bool {
    match view.op(inst) {
        Op::Assume | Op::LifetimeStart | Op::LifetimeEnd | Op::NoAliasScopeDecl => true,
        Op::Load => view.is_unused(inst) && !view.is_volatile(inst),
        Op::Store => is_never_read(view, view.operand(inst, 1)),
        Op::Memcpy | Op::Memmove | Op::Memset => is_never_read(view, view.operand(inst, 0)),
        _ => false,
    }
}

struct Parameters(Vec<Value>);

impl Plan for Parameters {
    fn parameters(&self, _: View) -> Vec<Value> {
        self.0.clone()
    }
}

struct OneLane(u64);

impl Plan for OneLane {
    fn ty(&self, cx: &Context, ty: Type) -> Option<Type> {
        Some(cx.scalar_type(ty))
    }

    fn constant(&self, view: View, inst: Value, index: usize) -> Option<Value> {
        let constant = view.operand(inst, index);
        if view.ty(constant).is_vector() {
            view.cx.element(constant, self.0)
        } else {
            Some(constant)
        }
    }
}

/// The pair after one edit, or after several of one kind. `None` if that
/// does not apply, or leaves the pair ill-formed.
pub(super) fn apply(edits: &[Edit], pair: &PairModule) -> Option<PairModule> {
    match *edits {
        [Edit::Lane(lane)] => return pair.rebuilt(&OneLane(lane)),
        [Edit::Width(width)] => return with_width(pair, width),
        _ => {}
    }
    let mut copy = pair.clone();
    for (id, side) in pair.functions().into_iter().rev().zip([1, 0]) {
        let mut parameters: Vec<Value> = copy.module.body(id)?.arguments().collect();
        for each in edits {
            each.apply_to(&mut copy.module, id, side, &mut parameters)?;
        }
        if matches!(edits[0], Edit::Return(_) | Edit::Abstract(_) | Edit::DropArgument(_)) {
            rebuild(&mut copy.module, id, &Parameters(parameters))?;
        } else {
            edit(&mut copy.module, id, |editor| editor.remove_unreachable_blocks());
        }
    }
    let signatures = copy.views().map(|view| view.global().value_type);
    if signatures[0] != signatures[1] || !copy.is_well_formed() {
        return None;
    }
    for id in pair.functions() {
        edit(&mut copy.module, id, tidy);
    }
    Some(copy)
}

impl Edit {
    fn apply_to(
        &self,
        module: &mut Module,
        id: GlobalId,
        side: usize,
        parameters: &mut Vec<Value>,
    ) -> Option<()> {
        match *self {
            Edit::Abstract(values) => parameters.push(values[side]),
            Edit::DropArgument(index) => drop(parameters.remove(index)),
            Edit::Withdraw(each) => {
                each[side].into_iter().for_each(|promise| promise.withdraw(module, id))
            }
            _ => edit(module, id, |editor| self.apply_in_place(editor, side))?,
        }
        Some(())
    }

    /// What an earlier edit of the same batch has erased is passed over.
    fn apply_in_place(&self, editor: &mut Editor, side: usize) -> Option<()> {
        match *self {
            Edit::Return(values) => return_early(editor, values[side])?,
            Edit::Erase(ref each) => {
                for &inst in &each[side] {
                    if editor.is_instruction(inst) {
                        editor.erase(inst);
                    }
                }
            }
            Edit::Fix(values, _) | Edit::Bypass(values, _) | Edit::Branch(values, _)
                if !editor.is_instruction(values[side]) => {}
            Edit::Fix(values, constant) => editor.replace(values[side], constant),
            Edit::Bypass(values, index) => {
                let inst = values[side];
                let operand = *editor
                    .operands(inst)
                    .get(index)
                    .filter(|&&operand| operand != inst && editor.ty(operand) == editor.ty(inst))?;
                editor.replace(inst, operand);
            }
            Edit::Branch(values, indices) => always_take(editor, values[side], indices[side])?,
            _ => unreachable!("{self:?} changes more than the body"),
        }
        Some(())
    }
}

/// Makes a branch go to the destination that is its operand `index`.
fn always_take(editor: &mut Editor, branch: Value, index: usize) -> Option<()> {
    let block = editor.block_of(branch)?;
    let destination = editor
        .operands(branch)
        .get(index)?
        .as_block()
        .filter(|&to| !editor.is_exception_pad(to))?;
    let mut others: Vec<_> = editor.successors(block).collect();
    others.remove(others.iter().position(|&other| other == destination)?);
    others.into_iter().for_each(|other| editor.remove_phi_entries(other, block));
    editor.before(branch).br(destination);
    if editor.is_unused(branch) {
        editor.erase(branch)
    } else {
        editor.erase_with_poison(branch)
    }
    Some(())
}

/// Returns `value` as soon as it is known, and makes every other return unreachable.
fn return_early(editor: &mut Editor, value: Value) -> Option<()> {
    let block = editor.block_of(value)?;
    let next = editor.insts_after(value).find(|&inst| editor.op(inst) != Op::Phi)?;
    editor.split_block(next);
    let returns: Vec<Value> =
        editor.all_insts().filter(|&inst| editor.op(inst) == Op::Ret).collect();
    for ret in returns {
        editor.before(ret).unreachable();
        editor.erase(ret);
    }
    let branch = editor.terminator(block);
    editor.before(branch).op(Op::Ret, Type::VOID, theriac_base::Flags::NONE, &[value]);
    editor.erase(branch);
    Some(())
}

/// Removes what cannot matter. An unused division can: it may be undefined.
fn tidy(editor: &mut Editor) {
    for block in editor.blocks().collect::<Vec<_>>() {
        let branch = editor.terminator(block);
        if editor.op(branch) == Op::CondBr
            && let Some(condition) = editor.cx.int_value(editor.operand(branch, 0))
        {
            always_take(editor, branch, if condition.is_one() { 1 } else { 2 });
        }
    }
    editor.remove_unreachable_blocks();
    editor.merge_block_chains();
    let mut pending: Vec<Value> = editor.all_insts().collect();
    while let Some(inst) = pending.pop() {
        if editor.is_instruction(inst) && editor.is_unused(inst) && is_harmless(editor.view(), inst)
        {
            pending.extend(editor.operands(inst));
            editor.erase(inst);
        }
    }
}

fn is_harmless(view: View, inst: Value) -> bool {
    let op = view.op(inst);
    let annotated = view.call_site(inst).is_some_and(|site| {
        view.cx.attrs(view.cx.call_attrs(site.attributes).result).has(theriac_ir::AttrKind::NoUndef)
    });
    (op.is_pure() || matches!(op, Op::Phi | Op::Alloca)) && !op.is_division() && !annotated
}
