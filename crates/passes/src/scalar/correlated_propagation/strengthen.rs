//! Adds the flags that the ranges of an instruction's operands prove, and makes signed operations
//! unsigned. The instruction keeps its identity and its value. `sccp` does this too.

use theriac_analysis::{MAX_WIDTH, Range, low_mask};
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Editor, Value, View};

/// Returns the width of the first operand's lanes, if they are integers that have ranges.
pub(crate) fn operand_width(view: View, inst: Value) -> Option<u32> {
    view.cx.scalar_width(view.ty(view.operand(inst, 0))).filter(|&width| width <= MAX_WIDTH)
}

pub(crate) fn may_strengthen(view: View, inst: Value) -> bool {
    use Op::*;
    let (op, flags) = (view.op(inst), view.flags(inst));
    match op {
        Add | Sub | Mul | Shl | Trunc => !flags.contains(Flags::WRAP),
        ZExt | UIToFP | SIToFP => !flags.contains(Flags::NNEG) && !view.is_strict(op),
        SExt | AShr | SDiv | SRem | SMin | SMax | SCmp => true,
        ICmp => view.int_predicate(inst).is_some_and(|predicate| {
            predicate.is_signed() || predicate.is_unsigned() && !flags.contains(Flags::SAMESIGN)
        }),
        _ => false,
    }
}

fn fits_signed(range: Range, width: u32) -> bool {
    let most = low_mask(width - 1) as i128;
    !most <= range.signed_min() && range.signed_max() <= most
}

/// Returns the flags of a `trunc` that keeps this many bits.
fn of_truncation(range: Range, width: u32) -> Flags {
    Flags::NUW.when(range.unsigned_max() <= low_mask(width))
        | Flags::NSW.when(fits_signed(range, width))
}

/// Returns the `nuw` and `nsw` flags that an `add`, `sub`, `mul` or `shl` of these may have.
pub(super) fn wrap_flags(op: Op, a: Range, b: Range) -> Flags {
    if op == Op::Shl {
        // A larger amount gives poison anyway.
        let amounts = b.intersect(Range::unsigned(a.width(), 0, (a.width() - 1).into()));
        let most = amounts.unsigned_max().min((a.width() - 1).into()) as u32;
        return of_truncation(a, a.width() - most);
    }
    let never_wraps = |signed| Range::overflows(op, signed, a, b) == Some(false);
    Flags::NUW.when(never_wraps(false)) | Flags::NSW.when(never_wraps(true))
}

/// The ranges must hold for every choice of `undef`, and not be empty. A cast's operand comes twice.
/// Returns true if the instruction changed.
pub(crate) fn strengthen(editor: &mut Editor, inst: Value, [a, b]: [Range; 2]) -> bool {
    use Op::*;
    if !may_strengthen(editor.view(), inst) {
        return false;
    }
    let (op, version) = (editor.op(inst), editor.version());
    let (is_non_negative, is_negative) =
        (|range: Range| range.signed_min() >= 0, |range: Range| range.signed_max() < 0);
    let are_non_negative = is_non_negative(a) && is_non_negative(b);
    let have_same_sign = are_non_negative || is_negative(a) && is_negative(b);
    let (unsigned, flags) = match op {
        Add | Sub | Mul | Shl => (op, wrap_flags(op, a, b)),
        Trunc => {
            (op, of_truncation(a, editor.cx.scalar_width(editor.ty(inst)).expect("an integer")))
        }
        ZExt | SExt if are_non_negative => (ZExt, Flags::NNEG),
        UIToFP | SIToFP if are_non_negative => (UIToFP, Flags::NNEG),
        AShr if is_non_negative(a) => (LShr, Flags::NONE),
        SDiv if are_non_negative => (UDiv, Flags::NONE),
        SRem if are_non_negative => (URem, Flags::NONE),
        SMin if have_same_sign => (UMin, Flags::NONE),
        SMax if have_same_sign => (UMax, Flags::NONE),
        SCmp if have_same_sign => (UCmp, Flags::NONE),
        ICmp if have_same_sign => {
            if let Some(predicate) = editor.int_predicate(inst).filter(|found| found.is_signed()) {
                editor.set_detail(inst, Detail::IntCompare(predicate.flipped_signedness()));
            }
            (op, Flags::SAMESIGN)
        }
        _ => return false,
    };
    if unsigned != op {
        editor.set_op(inst, unsigned);
    }
    editor.set_flags(inst, editor.flags(inst) | flags);
    editor.version() != version
}
