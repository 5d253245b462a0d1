//! Rebuilds a tree of `and`, `or` and `xor` as the smallest one that reads each leaf once.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::Value;

use crate::instcombine::Combiner;
use crate::truth_table::{Part, Tree, restrict, support};

enum Formula {
    Existing(Value),
    Not(Box<Formula>),
    Binary(Op, Box<[Formula; 2]>),
}

impl Formula {
    fn size(&self) -> usize {
        match self {
            Formula::Existing(_) => 0,
            Formula::Not(inner) => 1 + inner.size(),
            Formula::Binary(_, sides) => 1 + sides[0].size() + sides[1].size(),
        }
    }

    fn build(&self, c: &mut Combiner) -> Value {
        match self {
            Formula::Existing(value) => *value,
            Formula::Not(inner) => {
                let inner = inner.build(c);
                c.not(inner)
            }
            Formula::Binary(op, sides) => {
                let [a, b] = sides.each_ref().map(|side| side.build(c));
                c.binary(*op, Flags::NONE, a, b)
            }
        }
    }
}

fn smallest(table: u16, free: &[Part]) -> Option<Formula> {
    let complement = || Some(Formula::Not(smallest_without_not(!table, free)?.into()));
    [smallest_without_not(table, free), complement()]
        .into_iter()
        .flatten()
        .min_by_key(Formula::size)
}

fn smallest_without_not(table: u16, free: &[Part]) -> Option<Formula> {
    let leaves = support(table);
    if let Some(part) = free.iter().find(|part| part.table == table && part.reads == leaves) {
        return Some(Formula::Existing(part.value));
    }
    let without = |dropped: u8, merge: fn(u16, u16) -> u16| {
        let each = (0..4).filter(|leaf| dropped >> leaf & 1 != 0);
        each.fold(table, |table, leaf| {
            merge(restrict(table, leaf, false), restrict(table, leaf, true))
        })
    };
    // The left side has the first leaf, so that each split comes up once.
    let is_split =
        |&left: &u8| left & !leaves == 0 && left.trailing_zeros() == leaves.trailing_zeros();
    let splits = (1..leaves).filter(is_split).flat_map(|left| {
        let sides = |merge| [without(leaves & !left, merge), without(left, merge)];
        let (some, all, [first, _]) = (sides(|a, b| a | b), sides(|a, b| a & b), sides(|a, _| a));
        let is_exclusive = support(table ^ first) & left == 0;
        [
            (Op::And, some, some[0] & some[1] == table),
            (Op::Or, all, all[0] | all[1] == table),
            (Op::Xor, [first, table ^ first], is_exclusive),
            (Op::Xor, [!first, table ^ !first], is_exclusive),
        ]
    });
    let build = |(op, [a, b], _): (Op, [u16; 2], bool)| {
        Some(Formula::Binary(op, [smallest(a, free)?, smallest(b, free)?].into()))
    };
    splits.filter(|split| split.2).filter_map(build).min_by_key(Formula::size)
}

pub(crate) fn minimize(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let tree = Tree::new(view, view.op(inst), view.operands(inst))?;
    let mut dying: SmallVec<[Value; 16]> = smallvec::smallvec![inst];
    for part in tree.parts.iter().rev().filter(|part| !part.is_leaf) {
        if view.users(part.value).all(|user| dying.contains(&user)) {
            dying.push(part.value);
        }
    }
    let is_free = |part: &Part| part.reads_each_once && !dying.contains(&part.value);
    let free: SmallVec<[Part; 16]> = tree.parts.iter().copied().filter(is_free).collect();
    let formula = smallest(tree.table, &free).filter(|formula| formula.size() < dying.len())?;
    Some(formula.build(c))
}
