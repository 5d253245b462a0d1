//! The rule of an example with every constant a symbol and every type open. It does not hold: it is
//! the shape that formulas and conditions are then filled into.

use std::rc::Rc;

use theriac_base::{ApInt, Float, Op};
use theriac_rules::{ExprKind, NodeId, NodeKind, Rule};
use theriac_semantics::Scalar;

use crate::fold::{Draft, mentions};
use crate::instance::{Instance, fixed_type};
use crate::learn::Condition;
use crate::learn::bank::{Vocabulary, literal_formula};
use crate::learn::formula::Formula;

/// A constant of the result is written as its index plus this, by which its node is then found.
const FIRST_HOLE: usize = 1000;

pub(super) struct Skeleton {
    draft: Draft,
    pub rule: Rule,
    pub example: Instance,
    /// The constants of the pattern: their nodes in the rule, and in the fold.
    constants: Vec<(NodeId, usize)>,
    /// The same for the constants of the result.
    holes: Vec<(NodeId, usize)>,
}

/// Whether a constant is 0, 1, -1, an end of the signed range or the like, which often is what
/// makes a fold work.
fn is_special(ty: Scalar, bits: &ApInt) -> bool {
    match ty {
        Scalar::Int(_) => {
            bits.significant_bits() <= 1
                || bits.is_one()
                || bits.is_signed_min()
                || bits.is_signed_max()
        }
        Scalar::Float(kind) => {
            let size = Float::from_apint(kind, bits).to_f64().abs();
            size == 0.0 || size == 1.0 || !size.is_finite()
        }
    }
}

/// Those of these nodes that become symbols. Truth values, null and class masks never do.
fn symbols(draft: &Draft, mut side: Vec<usize>, frees_special: bool) -> Vec<usize> {
    let nodes = &draft.fold.nodes;
    let is_mask =
        |index| nodes.iter().any(|x| x.op() == Some(Op::IsFPClass) && x.operands[1] == index);
    side.retain(|&index| {
        let node = &nodes[index];
        let is_free =
            node.constant().is_some_and(|bits| frees_special || !is_special(node.ty, bits));
        is_free && node.ty != Scalar::Int(1) && !node.is_pointer && !is_mask(index)
    });
    side
}

impl Skeleton {
    /// Unless it `frees_special`, constants such as 0 and -1 stay as they are.
    pub fn new(exact: &Draft, frees_special: bool) -> Option<Skeleton> {
        let mut draft = exact.clone().typed_if(|ty| ty == Scalar::Int(1));
        let (fold, pattern) = (&exact.fold, exact.fold.pattern());
        let (constants, holes) = (
            symbols(exact, pattern.clone(), frees_special),
            symbols(exact, fold.new_nodes(), frees_special),
        );
        draft.constants.extend(constants.iter().map(|&index| (index, exact.name_of(index))));
        let mut marked = Draft { names_all: true, ..draft.clone() };
        marked.constants.extend(holes.iter().map(|&index| {
            let point = if matches!(fold.nodes[index].ty, Scalar::Float(_)) { ".0" } else { "" };
            (index, format!("{}{point}", FIRST_HOLE + index))
        }));
        let rule = marked.written()?.rule;

        let named = |index: usize| {
            let name = exact.name_of(index);
            Some((rule.pattern_ids().find(|&id| rule.node(id).name == name)?, index))
        };
        let numbered = |index: usize| {
            let number = FIRST_HOLE + index;
            let marks = [ExprKind::Int(number as i64), ExprKind::Float((number as f64).to_bits())];
            let is_marked = |&id: &NodeId| matches!(rule.node(id).kind, NodeKind::Literal(x) if marks.contains(&rule.expr(x).kind));
            Some((rule.node_ids().find(is_marked)?, index))
        };
        let constants: Vec<_> = constants.into_iter().map(named).collect::<Option<_>>()?;
        let holes: Vec<_> = holes.into_iter().map(numbered).collect::<Option<_>>()?;
        let mut types: Vec<Option<Scalar>> = rule.types.iter().map(fixed_type).collect();
        for (id, index) in pattern.into_iter().filter_map(named) {
            types[rule.node(id).ty.index()].get_or_insert(fold.nodes[index].ty);
        }
        let mut example = Instance::new(&rule, types.into_iter().collect::<Option<_>>()?);
        example.evaluate_literals(&rule);
        for &(id, index) in constants.iter().chain(&holes) {
            example.values[id.index()] = fold.nodes[index].constant()?.clone();
        }
        Some(Skeleton { draft, rule, example, constants, holes })
    }

    pub fn symbol_count(&self) -> usize {
        self.constants.len() + self.holes.len()
    }

    /// Whether some constant that is 0, -1 or the like in the example is something else here.
    pub fn varies_special(&self, instance: &Instance) -> bool {
        self.constants.iter().chain(&self.holes).any(|&(id, _)| {
            let (ty, bits) = (self.example.ty(&self.rule, id), &self.example.values[id.index()]);
            let same = || literal_formula(ty, bits).value(instance.ty(&self.rule, id), instance);
            is_special(ty, bits) && same() != instance.values[id.index()]
        })
    }

    pub fn holes(&self) -> Vec<NodeId> {
        self.holes.iter().map(|hole| hole.0).collect()
    }

    /// The constants of the pattern, and those of the result that `is_wanted`.
    pub fn vocabulary(&self, is_wanted: impl Fn(NodeId) -> bool) -> Vocabulary<'_> {
        let all = self.constants.iter().chain(self.holes.iter().filter(|hole| is_wanted(hole.0)));
        let constants = all.map(|&(id, index)| (id, self.draft.name_of(index))).collect();
        Vocabulary { rule: &self.rule, example: &self.example, constants }
    }

    /// A constant of the result gets a name only if a condition reads it.
    pub fn filled(&self, formulas: &[(NodeId, Rc<Formula>)], conditions: &[Condition]) -> Draft {
        let mut draft = self.draft.clone();
        draft.conditions = conditions.iter().map(|condition| condition.text.clone()).collect();
        for (&(_, index), (_, formula)) in self.holes.iter().zip(formulas) {
            let name = draft.name_of(index);
            if draft.conditions.iter().any(|condition| mentions(condition, &name)) {
                draft.bindings.push(format!("{name} = {formula}"));
                draft.constants.insert(index, name);
            } else {
                draft.constants.insert(index, formula.to_string());
            }
        }
        draft
    }

    /// Writes `add(x, -A)` for `add(x, B) if B == -A`, unless that would repeat a long formula.
    pub fn with_definitions_inlined(&self, draft: &Draft, conditions: &[Condition]) -> Draft {
        let (mut draft, mut inlined) = (draft.clone(), 0u64);
        for (position, condition) in conditions.iter().enumerate() {
            let Some((id, formula)) = &condition.definition else { continue };
            let Some(&(_, index)) = self.constants.iter().find(|entry| entry.0 == *id) else {
                continue;
            };
            let name = draft.name_of(index);
            if (formula.is_leaf()
                || draft.formulas().filter(|text| mentions(text, &name)).count() == 2)
                && !formula.looks_like_instruction()
                && (formula.reads | 1 << id.0) & inlined == 0
                && formula.reads >> self.rule.root.0 == 0
            {
                inlined |= 1 << id.0;
                draft.conditions[position].clear();
                draft.replace_name(&name, &formula.to_string());
            }
        }
        draft.conditions.retain(|text| !text.is_empty());
        draft
    }
}
