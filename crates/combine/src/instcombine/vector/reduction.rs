//! Simplifies reductions.

use theriac_base::{Flags, Op};
use theriac_ir::{Type, Value};

use crate::instcombine::Combiner;

/// A reduction of `<N x i1>` becomes a test of its `bitcast` to an integer.
pub(crate) fn reduce_booleans(c: &mut Combiner, inst: Value) -> Option<Value> {
    use theriac_base::IntPredicate::{Eq, Ne};
    let (cx, op, ty, vector) = (c.cx, c.editor.op(inst), c.ty(inst), c.editor.operand(inst, 0));
    let extension = Some(c.editor.op(vector)).filter(|op| matches!(op, Op::ZExt | Op::SExt));
    let vector = extension.map_or(vector, |_| c.editor.operand(vector, 0));
    let bits =
        Type::int(cx.lanes(c.ty(vector)).filter(|_| cx.scalar_type(c.ty(vector)) == Type::I1)?);
    let packed = c.op(Op::BitCast, bits, Flags::NONE, &[vector]);
    let is_signed = extension != Some(Op::ZExt);
    let is_any = match op {
        Op::ReduceAdd | Op::ReduceXor => None,
        Op::ReduceSMin => Some(is_signed),
        Op::ReduceSMax => Some(!is_signed),
        _ => Some(matches!(op, Op::ReduceOr | Op::ReduceUMax)),
    };
    let bit = match is_any {
        Some(true) => c.icmp(Ne, packed, cx.zero(bits)),
        Some(false) => c.icmp(Eq, packed, cx.small_int(bits, -1)),
        None => {
            let count = c.op(Op::Ctpop, bits, Flags::NONE, &[packed]);
            let count = c.resize(Op::ZExt, count, if op == Op::ReduceAdd { ty } else { Type::I1 });
            if op == Op::ReduceAdd {
                return Some(if is_signed {
                    c.binary(Op::Sub, Flags::NONE, cx.zero(ty), count)
                } else {
                    count
                });
            }
            count
        }
    };
    // An even number of minus ones multiply to one.
    let is_signed = is_signed && (op != Op::ReduceMul || bits.int_width()? % 2 == 1);
    Some(c.resize(if is_signed { Op::SExt } else { Op::ZExt }, bit, ty))
}

/// A reduction of a scalable vector of `i1` becomes that by `and`, `or` or `xor`.
pub(crate) fn as_logic(c: &mut Combiner, inst: Value) -> Option<Value> {
    let op = match Some(c.editor.op(inst)).filter(|_| c.ty(inst) == Type::I1)? {
        Op::ReduceMul | Op::ReduceUMin | Op::ReduceSMax => Op::ReduceAnd,
        Op::ReduceUMax | Op::ReduceSMin => Op::ReduceOr,
        Op::ReduceAdd => Op::ReduceXor,
        _ => return None,
    };
    Some(c.op(op, Type::I1, Flags::NONE, &[c.editor.operand(inst, 0)]))
}

/// `reduce.add a - reduce.add b -> reduce.add (a - b)`
pub(crate) fn difference_of_sums(c: &mut Combiner, inst: Value) -> Option<Value> {
    let summed = |index| {
        let sum = c.editor.operand(inst, index);
        c.editor.matches(sum, Op::ReduceAdd).filter(|_| c.editor.has_one_use(sum))
    };
    let ([a], [b]) = (summed(0)?, summed(1)?);
    let lanes = (c.ty(a) == c.ty(b)).then(|| c.binary(Op::Sub, Flags::NONE, a, b))?;
    Some(c.op(Op::ReduceAdd, c.ty(inst), Flags::NONE, &[lanes]))
}
