//! A tree of `and`, `or` and `xor` over at most four values, as a truth table.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Value, View};

/// Bit `n` of a table is the result where leaf `i` has the value of bit `i` of `n`.
pub(crate) const LEAF_TABLES: [u16; 4] = [0xaaaa, 0xcccc, 0xf0f0, 0xff00];
const MAX_PARTS: usize = 16;
const MAX_DEPTH: u32 = 5;

#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub value: Value,
    pub table: u16,
    /// A bit for each leaf that it reads.
    pub reads: u8,
    /// Each read of an undef leaf may differ, so the table is exact only if no leaf is read twice.
    pub reads_each_once: bool,
    pub is_leaf: bool,
}

/// The leaves and instructions of the tree, each after its operands. The root is not among them.
pub(crate) struct Tree {
    pub parts: SmallVec<[Part; MAX_PARTS]>,
    pub table: u16,
    leaves: usize,
}

fn is_bitwise(op: Op) -> bool {
    matches!(op, Op::And | Op::Or | Op::Xor)
}

impl Tree {
    /// Gives `None` unless some leaf is read twice, since only then can the tree be much smaller.
    pub fn new(view: View, op: Op, operands: &[Value]) -> Option<Tree> {
        if !operands.iter().any(|&operand| is_bitwise(view.op(operand))) {
            return None;
        }
        let (mut tree, root) = (2..=MAX_DEPTH).rev().find_map(|depth| {
            let mut tree = Tree { parts: SmallVec::new(), table: 0, leaves: 0 };
            let root = tree.combine(view, op, operands, depth)?;
            Some((tree, root))
        })?;
        tree.table = root.table;
        (!root.reads_each_once).then_some(tree)
    }

    fn combine(&mut self, view: View, op: Op, operands: &[Value], depth: u32) -> Option<Part> {
        let (a, b) =
            (self.part(view, operands[0], depth - 1)?, self.part(view, operands[1], depth - 1)?);
        let table = match op {
            Op::And => a.table & b.table,
            Op::Or => a.table | b.table,
            _ => a.table ^ b.table,
        };
        let reads_each_once = a.reads_each_once && b.reads_each_once && a.reads & b.reads == 0;
        Some(Part { table, reads: a.reads | b.reads, reads_each_once, is_leaf: false, ..a })
    }

    fn part(&mut self, view: View, value: Value, depth: u32) -> Option<Part> {
        if let Some(&known) = self.parts.iter().find(|part| part.value == value) {
            return Some(known);
        }
        let leaf =
            |table, reads| Part { value, table, reads, reads_each_once: true, is_leaf: true };
        let number =
            view.cx.splat_value_allowing_poison(value).and_then(|lane| view.cx.signed_value(lane));
        let part = if number == Some(-1) {
            return Some(leaf(u16::MAX, 0));
        } else if depth > 0 && is_bitwise(view.op(value)) {
            Part { value, ..self.combine(view, view.op(value), view.operands(value), depth)? }
        } else {
            self.leaves += 1;
            leaf(*LEAF_TABLES.get(self.leaves - 1)?, 1 << (self.leaves - 1))
        };
        self.parts.push(part);
        (self.parts.len() < MAX_PARTS).then_some(part)
    }
}

/// The table with one leaf fixed.
pub(crate) fn restrict(table: u16, leaf: usize, value: bool) -> u16 {
    let (mask, distance) = (LEAF_TABLES[leaf], 1 << leaf);
    let kept = if value { (table & mask) >> distance } else { table & !mask };
    kept | kept << distance
}

/// A bit for each leaf that the table depends on.
pub(crate) fn support(table: u16) -> u8 {
    (0..4).filter(|&leaf| restrict(table, leaf, true) != table).fold(0, |set, leaf| set | 1 << leaf)
}
