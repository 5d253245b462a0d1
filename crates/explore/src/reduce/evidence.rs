//! What a counterexample's two runs say about the instructions that they executed.

use std::ops::Range;

use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_interp::{ObjectId, Outcome, Val};
use theriac_ir::{Block, Value, View};

/// Bytes of one of the caller's objects, by address.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) struct Footprint {
    object: u32,
    bytes: Range<u64>,
}

impl Footprint {
    fn overlaps(&self, other: &Footprint) -> bool {
        self.object == other.object
            && self.bytes.start < other.bytes.end
            && other.bytes.start < self.bytes.end
    }
}

/// One side's run. Where an instruction ran more than once, the last time counts.
pub(super) struct Evidence<'a> {
    view: View<'a>,
    results: FxHashMap<Value, Option<&'a Val>>,
    /// Where each terminator led.
    successors: FxHashMap<Value, Block>,
}

impl<'a> Evidence<'a> {
    pub fn new(view: View<'a>, outcome: Option<&'a Outcome>) -> Evidence<'a> {
        let mut evidence =
            Evidence { view, results: FxHashMap::default(), successors: FxHashMap::default() };
        let mut terminator = None;
        for step in outcome.iter().flat_map(|outcome| &outcome.trace).filter(|x| x.depth == 0) {
            let value = step.at.value;
            evidence.results.insert(value, step.result.as_ref());
            if let Some(block) = view.block_of(value) {
                evidence.successors.extend(terminator.map(|branch| (branch, block)));
                terminator = view.op(value).is_terminator().then_some(value);
            }
        }
        evidence
    }

    pub fn result(&self, value: Value) -> Option<&'a Val> {
        self.results.get(&value).copied().flatten()
    }

    pub fn has_run(&self, value: Value) -> bool {
        self.results.contains_key(&value)
    }

    /// The operand that names the block to which a branch went.
    pub fn taken(&self, branch: Value) -> Option<usize> {
        let successor = Value::from(*self.successors.get(&branch)?);
        self.view.operands(branch).iter().position(|&operand| operand == successor)
    }

    /// What a load read, or a store or a transfer wrote, if that is memory of the caller's.
    pub fn footprint(&self, inst: Value) -> Option<Footprint> {
        let (view, operands) = (self.view, self.view.operands(inst));
        let (pointer, size) = match view.op(inst) {
            Op::Load => (operands[0], view.cx.store_size(view.ty(inst))?),
            Op::Store => (operands[1], view.cx.store_size(view.ty(operands[0]))?),
            Op::Memcpy | Op::Memmove | Op::Memset => {
                let traced = || self.result(operands[2])?.as_bits().cloned();
                (operands[0], view.cx.int_value(operands[2]).or_else(traced)?.low_u64())
            }
            _ => return None,
        };
        let pointer = self.result(pointer).filter(|_| self.has_run(inst))?.as_pointer()?;
        let ObjectId::Outer(object) = pointer.object()? else { return None };
        Some(Footprint { object, bytes: pointer.address..pointer.address.saturating_add(size) })
    }

    fn writes(&self) -> impl Iterator<Item = (Value, Footprint)> {
        let writers = self.view.all_insts().filter(|&inst| self.view.op(inst) != Op::Load);
        writers.filter_map(|inst| Some((inst, self.footprint(inst)?)))
    }
}

/// The writes of both sides, in groups that share no byte with each other. However a side spells
/// them, those of one group do one job.
pub(super) fn write_groups(sides: &[Evidence; 2]) -> Vec<[Vec<Value>; 2]> {
    let mut writes: Vec<(Footprint, usize, Value)> = (0..2)
        .flat_map(|side| sides[side].writes().map(move |(inst, bytes)| (bytes, side, inst)))
        .collect();
    writes.sort_by_key(|write| (write.0.object, write.0.bytes.start));
    let mut groups: Vec<(Footprint, [Vec<Value>; 2])> = Vec::new();
    for (footprint, side, inst) in writes {
        if groups.last().is_none_or(|group| !group.0.overlaps(&footprint)) {
            groups.push((footprint.clone(), Default::default()));
        }
        let (covered, members) = groups.last_mut().expect("a group was just made");
        covered.bytes.end = covered.bytes.end.max(footprint.bytes.end);
        members[side].push(inst);
    }
    groups.into_iter().map(|group| group.1).collect()
}
