//! `lower-expect`: turns `llvm.expect` into weights on the branches, switches and selects that it
//! feeds, and replaces it by its first operand.

use crate::PassContext;
use smallvec::SmallVec;
use theriac_analysis::fold_constant;
use theriac_base::Op;
use theriac_ir::{Editor, MetadataKind, Type, Value, View};

/// The weights of the expected destination and of each other one.
const DEFAULT_WEIGHTS: (u32, u32) = (2000, 1);
/// How many casts and comparisons may lie between the call and what it decides.
const MAX_STEPS: usize = 3;
/// The most edges of a phi that are weighed.
const MAX_EDGES: usize = 32;

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let is_hint = |&inst: &Value| matches!(editor.op(inst), Op::Expect | Op::ExpectWithProbability);
    let calls: Vec<Value> = (0..editor.value_count()).map(Value::local).filter(is_hint).collect();
    context.count("calls lowered", calls.len());
    for call in calls {
        let (value, expected) = (editor.operand(call, 0), editor.operand(call, 1));
        if editor.cx.int_value(expected).is_some() {
            weigh_users(editor, call, expected);
            weigh_incoming_edges(editor, call, expected);
        }
        if value == call {
            editor.erase_with_poison(call);
        } else {
            editor.replace(call, value);
        }
    }
}

/// Returns the result of a cast, or of an operation with a constant, if `input` is `value`.
fn evaluate(view: View, inst: Value, input: Value, value: Value) -> Option<Value> {
    let op = view.op(inst);
    if !matches!(op, Op::ICmp | Op::Xor | Op::ZExt | Op::SExt | Op::Trunc) {
        return None;
    }
    let substitute = |&operand: &Value| if operand == input { value } else { operand };
    let operands: SmallVec<[Value; 2]> = view.operands(inst).iter().map(substitute).collect();
    fold_constant(view, op, view.ty(inst), view.flags(inst), view.detail(inst), &operands)
        .filter(|&result| view.cx.int_value(result).is_some())
}

fn weigh_users(editor: &mut Editor, call: Value, expected: Value) {
    let mut pending = vec![(call, expected, 0)];
    while let Some((value, expected, steps)) = pending.pop() {
        for found in editor.uses(value).filter(|found| found.index == 0).collect::<Vec<_>>() {
            let user = found.user;
            match editor.op(user) {
                Op::CondBr | Op::Select => {
                    set_weights(editor, user, call, 2, usize::from(expected == Value::FALSE));
                }
                Op::Switch => {
                    let case = editor.cases(user).position(|(case, _)| case == expected);
                    let count = editor.cases(user).len() + 1;
                    set_weights(editor, user, call, count, case.map_or(0, |case| case + 1));
                }
                _ if steps < MAX_STEPS => {
                    let result = evaluate(editor.view(), user, value, expected);
                    pending.extend(result.map(|result| (user, result, steps + 1)));
                }
                _ => {}
            }
        }
    }
}

/// In `expect(a && b, 1)` the operand is a phi. An edge that brings it another constant than the
/// expected one is unlikely, and so is the side of the branch that leads to that edge.
fn weigh_incoming_edges(editor: &mut Editor, call: Value, expected: Value) {
    let source = |&value: &Value| editor.operands(value).first().copied();
    let chain = std::iter::successors(Some(editor.operand(call, 0)), source).take(MAX_STEPS + 2);
    let chain: SmallVec<[Value; 8]> = chain.collect();
    let Some(length) = chain.iter().position(|&value| editor.op(value) == Op::Phi) else { return };
    // If the expected value is improbable, that says nothing about any one of the others.
    let (likely, unlikely) = weights(editor.view(), call, 2);
    if likely <= unlikely {
        return;
    }
    let join = editor.block_of(chain[length]).expect("a phi is in a block");
    for (value, from) in editor.incoming(chain[length]).take(MAX_EDGES).collect::<Vec<_>>() {
        let step =
            |value, index: usize| evaluate(editor.view(), chain[index], chain[index + 1], value);
        let result = (0..length).rev().try_fold(value, step);
        if result.is_none_or(|result| result == expected || editor.cx.int_value(result).is_none()) {
            continue;
        }
        let (block, avoided) = match editor.single_predecessor(from) {
            Some(above) if editor.op(editor.terminator(from)) == Op::Br => (above, from),
            _ => (from, join),
        };
        let branch = editor.terminator(block);
        if let Some([_, if_true, if_false]) = editor.matches(branch, Op::CondBr)
            && if_true != if_false
        {
            set_weights(editor, branch, call, 2, usize::from(if_true == avoided.into()));
        }
    }
}

/// Returns the weight of the expected one of `count` destinations, and that of each other one.
fn weights(view: View, call: Value, count: usize) -> (u32, u32) {
    let Some([_, _, probability]) = view.matches(call, Op::ExpectWithProbability) else {
        return DEFAULT_WEIGHTS;
    };
    let bits = view.cx.float_bits(probability).and_then(|bits| bits.to_u64());
    let probability = bits.map_or(0.5, f64::from_bits).clamp(0.0, 1.0);
    let scale = |share: f64| (share * f64::from(i32::MAX - 1) + 1.0).ceil() as u32;
    (scale(probability), scale((1.0 - probability) / (count.max(2) - 1) as f64))
}

fn set_weights(editor: &mut Editor, inst: Value, call: Value, count: usize, expected: usize) {
    let (cx, (likely, unlikely)) = (editor.cx, weights(editor.view(), call, count));
    let tags = [&b"branch_weights"[..], b"expected"].map(|tag| cx.metadata.intern_string(tag));
    let numbers = (0..count).map(|index| {
        let weight = if index == expected { likely } else { unlikely };
        cx.metadata.intern_constant(cx.small_int(Type::I32, weight.into()))
    });
    let operands: Vec<_> = tags.into_iter().chain(numbers).map(Some).collect();
    editor.set_attachment(inst, MetadataKind::PROF, Some(cx.metadata.intern_tuple(&operands)));
}
