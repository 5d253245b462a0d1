//! Single changes to a pair.

use theriac_base::{ApInt, Flags, FloatPredicate, IntPredicate, Op};
use theriac_ir::{Attr, AttrKind, Constant, Context, Detail, Editor, Type, Value, View};

use crate::editing::{Annotation, PairModule, edit, edit_header, label};

/// One change to a pair. All kinds but the last change the target alone.
#[derive(Clone, PartialEq, Debug)]
pub(super) enum Change {
    Withdraw(Annotation),
    Freeze(Value),
    /// Gives the poison and undef lanes of a constant operand this value.
    Fill(Value, usize, i64),
    /// Makes an `and` or `or` of booleans a `select` on this operand, which stops the other's poison.
    ShortCircuit(Value, usize),
    Swap(Value),
    Operation(Value, Op),
    Predicate(Value, Detail),
    /// Adds to a constant operand.
    Offset(Value, usize, i64),
    AddFlag(Value, Flags),
    Unfreeze(Value),
    NoUndef(usize),
}

fn has_gaps(cx: &Context, constant: Value) -> bool {
    let lanes = matches!(cx.constant(constant), Some(Constant::Aggregate(_)))
        .then(|| cx.constant_operands(constant));
    lanes.unwrap_or(&[constant]).iter().any(|&lane| cx.is_undef_or_poison(lane))
}

fn constant_operands(view: View<'_>) -> impl Iterator<Item = (Value, usize, Value)> {
    view.function.all_insts().flat_map(move |inst| {
        let operands = view.function.operands(inst).iter().enumerate();
        operands
            .filter(|(_, operand)| operand.is_constant())
            .map(move |(index, &operand)| (inst, index, operand))
    })
}

pub(super) fn fills(view: View, value: i64) -> Vec<Change> {
    constant_operands(view)
        .filter(|entry| has_gaps(view.cx, entry.2))
        .map(|(inst, index, _)| Change::Fill(inst, index, value))
        .collect()
}

/// The freezes that could be added. Those furthest from the result come last, and so are the last
/// to be given up.
pub(super) fn freezes(view: View) -> Vec<Change> {
    let can_freeze = |value: &Value| {
        let is_plain =
            !view.op(*value).is_terminator() && !matches!(view.op(*value), Op::Freeze | Op::Alloca);
        is_plain && !view.is_unused(*value) && view.cx.is_sized(view.ty(*value))
    };
    let mut all: Vec<Change> =
        view.arguments().chain(view.all_insts()).filter(can_freeze).map(Change::Freeze).collect();
    all.reverse();
    all
}

pub(super) fn noundefs(source: View) -> Vec<Change> {
    let lacks = |argument: &Value| {
        source.argument_attrs(*argument).is_some_and(|set| !set.has(AttrKind::NoUndef))
    };
    source.arguments().filter(lacks).map(|argument| Change::NoUndef(argument.index())).collect()
}

/// Slips of the kind that one token makes.
pub(super) fn corrections(view: View) -> Vec<Change> {
    use Op::*;
    const RELATIVES: [&[Op]; 9] = [
        &[ZExt, SExt],
        &[LShr, AShr, Shl],
        &[UDiv, SDiv],
        &[URem, SRem],
        &[Add, Sub, And, Or, Xor],
        &[UMin, UMax, SMin, SMax],
        &[MinNum, MinimumNum, Minimum],
        &[MaxNum, MaximumNum, Maximum],
        &[UIToFP, SIToFP],
    ];
    let mut all = Vec::new();
    for inst in view.all_insts() {
        let op = view.op(inst);
        if matches!(op, And | Or) && view.cx.scalar_type(view.ty(inst)) == Type::I1 {
            all.extend([0, 1].map(|index| Change::ShortCircuit(inst, index)));
        }
        if op.is_binary() && !op.is_commutative() || matches!(op, Select | CondBr) {
            all.push(Change::Swap(inst));
        }
        let relatives =
            RELATIVES.iter().filter(|group| group.contains(&op)).flat_map(|group| group.iter());
        all.extend(
            relatives.filter(|&&other| other != op).map(|&other| Change::Operation(inst, other)),
        );
        let predicates: Vec<Detail> = match op {
            ICmp => IntPredicate::ALL.map(Detail::IntCompare).into(),
            FCmp => FloatPredicate::ALL.map(Detail::FloatCompare).into(),
            _ => Vec::new(),
        };
        all.extend(
            predicates
                .into_iter()
                .filter(|&other| other != view.detail(inst))
                .map(|other| Change::Predicate(inst, other)),
        );
    }
    for (inst, index, _) in constant_operands(view)
        .filter(|entry| view.op(entry.0).is_pure() && view.cx.splat_int(entry.2).is_some())
    {
        all.extend([1, -1].map(|by| Change::Offset(inst, index, by)));
    }
    all
}

/// What a right target might do without, or promise besides.
pub(super) fn improvements(view: View) -> Vec<Change> {
    let mut all: Vec<Change> = view
        .all_insts()
        .filter(|&inst| view.op(inst) == Op::Freeze)
        .map(Change::Unfreeze)
        .collect();
    for inst in view.all_insts() {
        let mut possible = view.op(inst).allowed_flags() & (Flags::POISON_GENERATING | Flags::NSZ);
        if view.op(inst) != Op::FCmp && !view.cx.supports_fast_math(view.ty(inst)) {
            possible = possible - Flags::FAST;
        }
        // `nsz` means nothing on a comparison.
        let missing = possible - view.flags(inst) - Flags::NSZ.when(view.op(inst) == Op::FCmp);
        all.extend(missing.iter().map(|(flag, _)| Change::AddFlag(inst, flag)));
    }
    all
}

fn filled(cx: &Context, constant: Value, value: i64) -> Value {
    let ty = cx.constant_type(constant);
    match cx.constant(constant) {
        Some(Constant::Aggregate(lanes)) => {
            cx.aggregate(ty, &lanes.iter().map(|&lane| filled(cx, lane, value)).collect::<Vec<_>>())
        }
        Some(Constant::Undef | Constant::Poison) if cx.scalar_width(ty).is_some() => {
            cx.small_int(ty, value)
        }
        Some(Constant::Undef | Constant::Poison) => cx.zero(ty),
        _ => constant,
    }
}

impl Change {
    pub fn apply(&self, pair: &mut PairModule) {
        match *self {
            Change::Withdraw(promise) => promise.withdraw(&mut pair.module, pair.target),
            Change::NoUndef(index) => {
                for id in pair.functions() {
                    edit_header(&mut pair.module, id, |cx, attrs| {
                        attrs.set_param(
                            index,
                            cx.with_attr(attrs.param(index), Attr::Flag(AttrKind::NoUndef)),
                        );
                    });
                }
            }
            _ => edit(&mut pair.module, pair.target, |editor| self.apply_in(editor)),
        }
    }

    fn apply_in(&self, editor: &mut Editor) {
        let cx = editor.cx;
        match *self {
            Change::Freeze(value) => {
                let next = match editor.block_of(value).filter(|_| editor.is_instruction(value)) {
                    Some(_) => editor.insts_after(value).find(|&inst| {
                        editor.op(inst) != Op::Phi && !editor.op(inst).is_exception_pad()
                    }),
                    None => editor.first_inst(editor.entry()),
                };
                let Some(next) = next else { return };
                let frozen = editor.before(next).freeze(value);
                let name = [editor.name(value).unwrap_or(b"value"), b".frozen"].concat();
                editor.names().set_name(frozen, &name);
                editor.replace_all_uses(value, frozen);
                editor.set_operand(frozen, 0, value);
            }
            Change::Fill(inst, index, value) => {
                let is_mask = editor.op(inst) == Op::ShuffleVector && index == 2;
                editor.set_operand(
                    inst,
                    index,
                    filled(
                        cx,
                        editor.operand(inst, index),
                        if is_mask { value.max(0) } else { value },
                    ),
                );
            }
            Change::ShortCircuit(inst, index) => {
                let (first, second) =
                    (editor.operand(inst, index), editor.operand(inst, 1 - index));
                let constant = |value| cx.small_int(editor.ty(inst), value);
                let operands = if editor.op(inst) == Op::And {
                    [first, second, constant(0)]
                } else {
                    [first, constant(1), second]
                };
                editor.set_op(inst, Op::Select);
                editor.set_flags(inst, Flags::NONE);
                editor.set_operands(inst, &operands);
            }
            Change::Swap(inst) => {
                let last = editor.operands(inst).len() - 1;
                editor.swap_operands(inst, last - 1, last);
            }
            Change::Operation(inst, op) => {
                editor.set_op(inst, op);
                editor.set_flags(inst, editor.flags(inst) & op.allowed_flags());
            }
            Change::Predicate(inst, detail) => editor.set_detail(inst, detail),
            Change::Offset(inst, index, by) => {
                let operand = editor.operand(inst, index);
                if let Some(value) = cx.splat_int(operand) {
                    editor.set_operand(
                        inst,
                        index,
                        cx.int(editor.ty(operand), &(ApInt::from_i64(value.width(), by) + value)),
                    );
                }
            }
            Change::AddFlag(inst, flag) => editor.set_flags(
                inst,
                editor.flags(inst) | flag | Flags::NUSW.when(flag == Flags::INBOUNDS),
            ),
            Change::Unfreeze(inst) => editor.replace(inst, editor.operand(inst, 0)),
            Change::Withdraw(_) | Change::NoUndef(_) => {
                unreachable!("{self:?} may change a header")
            }
        }
    }

    /// `view` is the target before any change.
    pub fn describe(&self, view: View) -> String {
        let name = |value| label(view, value);
        match *self {
            Change::Withdraw(promise) => promise.describe(view),
            Change::Freeze(value) => format!("freeze {}", name(value)),
            Change::Fill(inst, index, _) => {
                format!("define the poison or undef in operand {index} of {}", name(inst))
            }
            Change::ShortCircuit(inst, _) => format!("make {} a select", name(inst)),
            Change::Swap(inst) => format!("swap the operands of {}", name(inst)),
            Change::Operation(inst, op) => format!("use `{}` for {}", op.name(), name(inst)),
            Change::Predicate(inst, Detail::IntCompare(predicate)) => {
                format!("use `{}` for {}", predicate.name(), name(inst))
            }
            Change::Predicate(inst, Detail::FloatCompare(predicate)) => {
                format!("use `{}` for {}", predicate.name(), name(inst))
            }
            Change::Predicate(..) => unreachable!("only comparisons have predicates"),
            Change::Offset(inst, index, by) => {
                format!("add {by} to operand {index} of {}", name(inst))
            }
            Change::AddFlag(inst, flag) => format!(
                "add `{}` to {}",
                flag.iter().next().map_or("", |named| named.1),
                name(inst)
            ),
            Change::Unfreeze(inst) => format!("remove the freeze {}", name(inst)),
            Change::NoUndef(index) => format!("require `noundef` of {}", name(Value::local(index))),
        }
    }
}
