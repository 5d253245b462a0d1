//! Phi translation: carries an address backwards over an edge, where phis become their incoming
//! values.

use smallvec::SmallVec;
use theriac_analysis::fold_constant;
use theriac_base::{Flags, Op};
use theriac_ir::{Block, DominatorTree, Editor, Position, Value, View};

const MAX_DEPTH: u32 = 4;
const MAX_USERS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: Block,
    pub to: Block,
}

type Operands = SmallVec<[Value; 4]>;

fn is_address_arithmetic(op: Op) -> bool {
    matches!(
        op,
        Op::GetElementPtr
            | Op::Add
            | Op::Sub
            | Op::Shl
            | Op::SExt
            | Op::ZExt
            | Op::BitCast
            | Op::AddrSpaceCast
    )
}

/// What `inst` would be with these operands, if that is at hand at the end of `from`.
fn existing(
    view: View,
    tree: &DominatorTree,
    inst: Value,
    operands: &[Value],
    from: Block,
) -> Option<Value> {
    let (op, ty, detail) = (view.op(inst), view.ty(inst), view.detail(inst));
    let Some(&local) = operands.iter().rev().find(|operand| operand.is_local()) else {
        return fold_constant(view, op, ty, Flags::NONE, detail, operands);
    };
    if !op.is_cast()
        && view.ty(operands[0]) == ty
        && operands[1..].iter().all(|&operand| view.cx.is_zero(operand))
    {
        return Some(operands[0]);
    }
    view.users(local).take(MAX_USERS).find(|&user| {
        (view.op(user), view.ty(user), view.detail(user)) == (op, ty, detail)
            && view.operands(user) == operands
            && view.block_of(user).is_some_and(|home| tree.dominates(home, from))
    })
}

impl Edge {
    /// Whether `value` is computed only after the edge is taken.
    fn precedes(self, view: View, tree: &DominatorTree, value: Value) -> bool {
        view.block_of(value).is_some_and(|home| !tree.strictly_dominates(home, self.to))
    }

    fn is_phi_of_end(self, view: View, value: Value) -> bool {
        view.op(value) == Op::Phi && view.block_of(value) == Some(self.to)
    }

    /// The value that, at the end of `from`, equals what `value` will be in `to`.
    pub fn translate(self, view: View, tree: &DominatorTree, value: Value) -> Option<Value> {
        self.translate_within(view, tree, value, MAX_DEPTH)
    }

    fn translate_within(
        self,
        view: View,
        tree: &DominatorTree,
        value: Value,
        depth: u32,
    ) -> Option<Value> {
        match view.op(value) {
            _ if !self.precedes(view, tree, value) => Some(value),
            _ if self.is_phi_of_end(view, value) => view.incoming_value(value, self.from),
            op if depth > 0 && is_address_arithmetic(op) => {
                let operands = view
                    .operands(value)
                    .iter()
                    .map(|&operand| self.translate_within(view, tree, operand, depth - 1));
                existing(view, tree, value, &operands.collect::<Option<Operands>>()?, self.from)
            }
            _ => None,
        }
    }

    /// Whether [`Edge::materialize`] would succeed.
    pub fn can_materialize(self, view: View, tree: &DominatorTree, value: Value) -> bool {
        self.can_materialize_within(view, tree, value, MAX_DEPTH)
    }

    fn can_materialize_within(
        self,
        view: View,
        tree: &DominatorTree,
        value: Value,
        depth: u32,
    ) -> bool {
        !self.precedes(view, tree, value)
            || self.is_phi_of_end(view, value)
            || depth > 0
                && is_address_arithmetic(view.op(value))
                && view
                    .operands(value)
                    .iter()
                    .all(|&operand| self.can_materialize_within(view, tree, operand, depth - 1))
    }

    /// As [`Edge::translate`], computing what is missing at the end of `from`.
    pub fn materialize(self, editor: &mut Editor, tree: &DominatorTree, value: Value) -> Value {
        if !self.precedes(editor.view(), tree, value) {
            return value;
        }
        if editor.op(value) == Op::Phi {
            return editor
                .incoming_value(value, self.from)
                .expect("a phi has an entry for each edge");
        }
        let mut operands = Operands::from_slice(editor.operands(value));
        for operand in &mut operands {
            *operand = self.materialize(editor, tree, *operand);
        }
        if let Some(found) = existing(editor.view(), tree, value, &operands, self.from) {
            if editor.is_instruction(found) && editor.operands(found) == &operands[..] {
                editor.merge_into(found, value, false);
            }
            return found;
        }
        let copy = editor.duplicate(value);
        editor.set_operands(copy, &operands);
        editor.insert(copy, Position::Before(editor.terminator(self.from)));
        editor.names().derive_name(copy, value, ".phi.trans.insert");
        copy
    }
}
