//! Reading and writing `!prof` branch weights.

use smallvec::SmallVec;
use theriac_ir::{Editor, MetadataKind, Type, Value, View};

const TAG: &[u8] = b"branch_weights";

/// Returns one weight for each successor, in the order of the operands.
pub(crate) fn of(view: View, inst: Value) -> Option<SmallVec<[u64; 2]>> {
    let table = &view.cx.metadata;
    let (tag, rest) = table.tuple(view.attachment(inst, MetadataKind::PROF)?)?.split_first()?;
    let numbers =
        rest.iter().filter_map(|operand| view.cx.unsigned_value(table.constant((*operand)?)?));
    (table.string((*tag)?)? == TAG)
        .then(|| numbers.map(|weight| weight.min(u32::MAX.into())).collect())
}

/// Returns the two weights of a conditional branch or a select.
pub(crate) fn pair(view: View, inst: Value) -> Option<[u64; 2]> {
    of(view, inst)?[..].try_into().ok()
}

/// Scales the weights down to 32 bits. Weights that are all zero are removed.
pub(crate) fn set(editor: &mut Editor, inst: Value, weights: impl Iterator<Item = u128> + Clone) {
    let (cx, largest) = (editor.cx, weights.clone().max().unwrap_or(0));
    let node = largest.checked_ilog2().map(|log2| {
        let number =
            |weight: u128| cx.small_int(Type::I32, (weight >> log2.saturating_sub(31)) as i64);
        let numbers = weights.map(|weight| Some(cx.metadata.intern_constant(number(weight))));
        let operands: Vec<_> =
            [Some(cx.metadata.intern_string(TAG))].into_iter().chain(numbers).collect();
        cx.metadata.intern_tuple(&operands)
    });
    editor.set_attachment(inst, MetadataKind::PROF, node);
}

/// Whether a branch takes `side` so surely that computing the other side too would be waste.
pub(crate) fn is_predictable(view: View, branch: Value, side: usize) -> bool {
    view.attachment(branch, MetadataKind::UNPREDICTABLE).is_none()
        && pair(view, branch)
            .is_some_and(|weights| weights[side] > 0 && weights[side] >= 99 * weights[1 - side])
}

/// For a branch that stands for two in a row: the weights of the target that they share, which is
/// on `sides` of them, and of the second's other target.
pub(crate) fn in_sequence(
    view: View,
    branches: [Value; 2],
    sides: [usize; 2],
) -> Option<[u128; 2]> {
    let known = branches.map(|branch| pair(view, branch));
    let [(first_shared, onward), (second_shared, other)] = [0, 1].map(|index| {
        let weights = known[index].unwrap_or([1, 1]).map(u128::from);
        (weights[sides[index]], weights[1 - sides[index]])
    });
    let shared = first_shared * (second_shared + other) + onward * second_shared;
    (known != [None, None]).then_some([shared, onward * other])
}
