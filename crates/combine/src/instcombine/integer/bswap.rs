//! Recognizes shifts and masks that together reverse the bytes or the bits of one value.

use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Type, Value, View};

use crate::instcombine::Combiner;

const MAX_WIDTH: u32 = 128;
const MAX_STEPS: u32 = 512;
const MAX_DEPTH: u32 = 48;

/// For each bit, the bit of the source that it copies, or `None` if it is zero.
type Bits = Vec<Option<u8>>;

struct Tracer<'a> {
    view: View<'a>,
    source: Option<Value>,
    steps: u32,
}

impl Tracer<'_> {
    fn trace(&mut self, value: Value, depth: u32) -> Option<Bits> {
        let view = self.view;
        let width =
            view.cx.scalar_width(view.ty(value)).filter(|&width| width <= MAX_WIDTH)? as usize;
        self.steps += 1;
        if self.steps > MAX_STEPS || depth > MAX_DEPTH {
            return None;
        }
        let constant = view.operands(value).last().and_then(|&last| view.cx.splat_int(last));
        let amount = constant.as_ref().and_then(ApInt::shift_amount).map(|amount| amount as usize);
        let mut operand = |index| self.trace(view.operand(value, index), depth + 1);
        let pick = |from: Bits, index: &dyn Fn(usize) -> Option<usize>| {
            Some((0..width).map(|bit| *from.get(index(bit)?)?).collect())
        };
        match (view.op(value), amount) {
            (Op::Or, _) => {
                let merge = |(a, b): (Option<u8>, Option<u8>)| {
                    (a.is_none() || b.is_none() || a == b).then(|| a.or(b))
                };
                operand(0)?.into_iter().zip(operand(1)?).map(merge).collect()
            }
            (Op::And, _) if let Some(mask) = &constant => {
                pick(operand(0)?, &|bit| mask.bit(bit as u32).then_some(bit))
            }
            (Op::Shl, Some(amount)) => pick(operand(0)?, &|bit| bit.checked_sub(amount)),
            (Op::LShr, Some(amount)) => pick(operand(0)?, &|bit| Some(bit + amount)),
            (Op::ZExt | Op::Trunc, _) => pick(operand(0)?, &Some),
            (Op::Bswap, _) => pick(operand(0)?, &|bit| Some(byte_mirror(bit, width))),
            (Op::BitReverse, _) => pick(operand(0)?, &|bit| Some(width - 1 - bit)),
            (Op::Fshl, Some(amount)) => {
                pick([operand(1)?, operand(0)?].concat(), &|bit| Some(bit + width - amount))
            }
            _ => (value.is_local() && *self.source.get_or_insert(value) == value)
                .then(|| (0..width).map(|bit| Some(bit as u8)).collect()),
        }
    }
}

fn byte_mirror(bit: usize, width: usize) -> usize {
    width - 8 - (bit & !7) + (bit & 7)
}

#[doc(alias = "recognizeBSwapOrBitReverseIdiom")]
pub(crate) fn reversal(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let is_piece = |&value: &Value| {
        matches!(
            view.op(value),
            Op::Or | Op::And | Op::Shl | Op::LShr | Op::ZExt | Op::Trunc | Op::Fshl | Op::Bswap
        )
    };
    if !view.operands(inst)[..2].iter().all(is_piece) {
        return None;
    }
    let mut tracer = Tracer { view, source: None, steps: 0 };
    let (bits, source) = (tracer.trace(inst, 0)?, tracer.source?);
    let width = bits.iter().rposition(Option::is_some)? + 1;
    let copies =
        || bits.iter().enumerate().filter_map(|(bit, from)| Some((bit, usize::from((*from)?))));
    let op = if width.is_multiple_of(16)
        && copies().all(|(bit, from)| from == byte_mirror(bit, width))
    {
        Op::Bswap
    } else if width > 1 && copies().all(|(bit, from)| from == width - 1 - bit) {
        Op::BitReverse
    } else {
        return None;
    };
    let mask = copies().fold(0u128, |mask, (bit, _)| mask | 1 << bit);
    // A few bits that happen to be mirrored are cheaper to move by themselves.
    if 2 * (mask.count_ones() as usize) < width {
        return None;
    }
    let narrow = cx.with_scalar(ty, Type::int(width as u32));
    let source = c.resize(Op::ZExt, source, narrow);
    let reversed = c.op(op, narrow, Flags::NONE, &[source]);
    let masked = c.binary(
        Op::And,
        Flags::NONE,
        reversed,
        cx.int(narrow, &ApInt::from_u128(width as u32, mask)),
    );
    Some(c.resize(Op::ZExt, masked, ty))
}
