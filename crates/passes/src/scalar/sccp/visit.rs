//! What each kind of instruction adds to the solver's facts.

use super::solver::{Boundary, Solver, field_count, split_fields};
use theriac_analysis::{Lattice, Query, ValueSet, load_from_constant, overflow_operation};
use theriac_base::Op;
use theriac_ir::{Block, TailKind, Type, Value, View};

/// Nothing is learnt from a phi with more incoming values.
const MAX_INCOMING: usize = 64;

/// Returns whether another value may stand for the result of a call.
pub(crate) fn is_replaceable(view: View, call: Value) -> bool {
    !view.has_bundles(call)
        && view.call_site(call).is_none_or(|site| site.tail != TailKind::MustTail)
}

impl Solver {
    /// Returns true if the fact about the value grew.
    pub(super) fn visit(&mut self, view: View, boundary: &impl Boundary, value: Value) -> bool {
        let op = view.op(value);
        if matches!(op, Op::Call | Op::Invoke | Op::Ret | Op::Store)
            && boundary.is_output(view, value)
        {
            self.outputs.push(value);
        }
        if op.is_terminator() {
            self.visit_terminator(view, value);
        }
        match op {
            _ if view.local_type(value) == Type::VOID => false,
            Op::Phi => self.visit_phi(view, value),
            Op::Load if !view.is_volatile(value) => self.visit_load(view, boundary, value),
            Op::Freeze => self.visit_freeze(view, value),
            _ if op.is_pure() && !view.has_bundles(value) => self.visit_operation(view, value),
            Op::Load => self.merge_whole(view, value, Lattice::OVERDEFINED),
            _ => self.visit_input(view, boundary, value),
        }
    }

    pub(super) fn visit_input(
        &mut self,
        view: View,
        boundary: &impl Boundary,
        value: Value,
    ) -> bool {
        let annotated = Lattice::of_annotations(view, value);
        if !is_replaceable(view, value) {
            return self.merge_whole(view, value, Lattice::OVERDEFINED);
        }
        (0..field_count(view.cx, view.local_type(value))).fold(false, |grew, field| {
            let fact = boundary
                .input(view, value, field)
                .map_or(annotated, |fact| fact.meet(view, annotated));
            self.merge(view, value, field, fact) | grew
        })
    }

    fn visit_load(&mut self, view: View, boundary: &impl Boundary, load: Value) -> bool {
        let pointer = self.fact(view, view.operand(load, 0));
        let loaded = match pointer.set {
            ValueSet::Empty => return false,
            ValueSet::Constant(pointer) => load_from_constant(view.cx, pointer, view.ty(load)),
            _ => None,
        };
        match loaded {
            Some(loaded) => {
                let fact = Lattice::of_constant(view, loaded).or_undef(pointer.may_be_undef);
                self.merge_whole(view, load, fact)
            }
            None => self.visit_input(view, boundary, load),
        }
    }

    /// A constant will replace the operand, which is then neither undef nor poison.
    fn visit_freeze(&mut self, view: View, freeze: Value) -> bool {
        let fact = self.fact(view, view.operand(freeze, 0));
        let constant = fact.constant(view.cx, view.ty(freeze));
        let is_frozen = constant.is_some_and(|constant| Query::new(view).is_well_defined(constant));
        self.merge_whole(view, freeze, if is_frozen { fact } else { Lattice::OVERDEFINED })
    }

    fn visit_phi(&mut self, view: View, phi: Value) -> bool {
        if view.operands(phi).len() > MAX_INCOMING {
            return self.merge_whole(view, phi, Lattice::OVERDEFINED);
        }
        let (block, ty) = (view.block_of(phi).expect("a phi is in a block"), view.local_type(phi));
        (0..field_count(view.cx, ty)).fold(false, |grew, field| {
            let mut joined = Lattice::UNKNOWN;
            for (value, from) in view.incoming(phi) {
                if self.is_feasible(from, block) && !joined.is_overdefined() {
                    let fact = match self.has_conditions() && value.is_local() && !ty.is_struct() {
                        true => self.read_on_edge(view, value, (from, block), phi),
                        false => self.field(view, value, field),
                    };
                    joined = joined.join(view, fact);
                }
            }
            self.merge(view, phi, field, joined) | grew
        })
    }

    fn read_on_edge(
        &mut self,
        view: View,
        value: Value,
        edge: (Block, Block),
        phi: Value,
    ) -> Lattice {
        let fact = self.read_at(view, value, view.terminator(edge.0), phi);
        match view.has_one_use(value) {
            true => fact,
            false => fact.along_edge(view, value, edge, &mut |bound| self.read(view, bound, phi)),
        }
    }

    fn visit_operation(&mut self, view: View, inst: Value) -> bool {
        let (op, operands) = (view.op(inst), view.operands(inst));
        let is_split = |value| split_fields(view.cx, view.ty(value)).is_some();
        let index = |index| view.cx.unsigned_value(index).expect("a constant index") as usize;
        let fields = 0..field_count(view.cx, view.local_type(inst));
        match (op, operands) {
            (Op::ExtractValue, &[whole, place]) if is_split(whole) => {
                self.merge_whole(view, inst, self.field(view, whole, index(place)))
            }
            (Op::InsertValue, &[whole, part, place]) if is_split(whole) => {
                fields.fold(false, |grew, field| {
                    let fact = match field == index(place) {
                        true => self.read_at(view, part, inst, inst),
                        false => self.field(view, whole, field),
                    };
                    self.merge(view, inst, field, fact) | grew
                })
            }
            (Op::Select, &[condition, if_true, if_false]) if is_split(inst) => {
                let chooser = self.read_at(view, condition, inst, inst);
                fields.fold(false, |grew, field| {
                    let [first, second] =
                        [if_true, if_false].map(|arm| self.field(view, arm, field));
                    let fact = match chooser.number() {
                        Some(holds) => {
                            if holds == 1 { first } else { second }.or_undef(chooser.may_be_undef)
                        }
                        None if chooser.is_unknown() => chooser,
                        None => first.join(view, second),
                    };
                    self.merge(view, inst, field, fact) | grew
                })
            }
            _ if overflow_operation(op).is_some() => {
                let of = &mut |operand| self.read_at(view, operand, inst, inst);
                let [result, flag] = Lattice::of_overflow_fields(view, inst, of);
                self.merge(view, inst, 0, result) | self.merge(view, inst, 1, flag)
            }
            _ => {
                let needed = if op == Op::Select { &operands[..1] } else { operands };
                let is_structural =
                    matches!(op, Op::InsertElement | Op::ShuffleVector | Op::InsertValue);
                // Choosing a result for undef now could conflict with the operand's later value.
                if !is_structural && needed.iter().any(|&operand| self.is_empty(view, operand)) {
                    self.unresolved.push(inst);
                    return false;
                }
                let fact = Lattice::transfer(view, inst, &mut |operand| {
                    self.read_at(view, operand, inst, inst)
                });
                self.merge_whole(view, inst, fact)
            }
        }
    }

    /// Marks the edges that may be taken. A branch on undef or poison takes none.
    fn visit_terminator(&mut self, view: View, terminator: Value) {
        let block = view.block_of(terminator).expect("a terminator is in a block");
        let (op, operands) = (view.op(terminator), view.operands(terminator));
        if self.is_open(block) {
            return;
        }
        if !matches!(op, Op::CondBr | Op::Switch | Op::IndirectBr) {
            return self.mark_all_edges(view, block);
        }
        let target = |index: usize| operands[index].as_block().expect("a successor");
        match (op, self.read_at(view, operands[0], terminator, terminator).set) {
            (_, ValueSet::Empty) => {}
            (Op::CondBr, ValueSet::Range(range)) => {
                self.mark_edge(view, block, target(if range.contains(1) { 1 } else { 2 }));
            }
            (Op::Switch, ValueSet::Range(range)) => {
                let mut possible = 0;
                for (case, to) in view.cases(terminator) {
                    if view.cx.int_value(case).is_some_and(|case| range.contains(case.low_u128())) {
                        possible += 1;
                        self.mark_edge(view, block, to);
                    }
                }
                if range.has_more_than(possible) {
                    self.mark_edge(view, block, target(1));
                }
            }
            (Op::Switch, ValueSet::Constant(known)) if view.cx.int_value(known).is_some() => {
                let case = view.cases(terminator).find(|case| case.0 == known);
                self.mark_edge(view, block, case.map_or(target(1), |case| case.1));
            }
            (Op::IndirectBr, ValueSet::Constant(address)) => {
                match view.successors(block).find(|&to| view.block_address(to) == Some(address)) {
                    Some(to) => self.mark_edge(view, block, to),
                    None => self.mark_all_edges(view, block),
                }
            }
            _ => self.mark_all_edges(view, block),
        }
    }
}
