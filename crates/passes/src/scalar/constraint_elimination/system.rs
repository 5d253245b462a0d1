//! The variables, and the stack of inequalities that hold in the block being visited.

use super::linear::{Linear, Variable};
use crate::utils::marks::Marks;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_ir::{DominatorTree, Value, View};

/// The constants of wider integers could overflow the arithmetic here.
const MAX_WIDTH: u32 = 64;
/// How many steps of search any function gets, and how many more each of its values adds.
const MIN_STEPS: usize = 4000;
const STEPS_PER_VALUE: usize = 8;

pub(super) struct VariableData {
    pub value: Value,
    pub signed: bool,
    /// The facts in which it has a positive coefficient, and those in which it has a negative one.
    pub facts: [SmallVec<[u32; 4]>; 2],
    /// The inequalities that follow from its definition, once they have been asked for.
    pub axioms: Option<Vec<Linear>>,
    bounds: Option<(i128, i128)>,
}

#[doc(alias = "ConstraintSystem")]
#[derive(Default)]
pub(super) struct System {
    pub variables: Vec<VariableData>,
    names: FxHashMap<(Value, bool), Variable>,
    /// Each of these is at most zero.
    pub facts: Vec<Linear>,
    /// For each fact, whether its variables are known not to be poison.
    is_tested: Vec<bool>,
    /// The locals that a signed operation reads, directly or through arithmetic.
    read_as_signed: Marks,
    pub steps_left: usize,
}

impl System {
    pub fn start(&mut self, view: View) {
        self.variables.clear();
        self.names.clear();
        self.facts.clear();
        self.is_tested.clear();
        self.steps_left = MIN_STEPS + STEPS_PER_VALUE * view.value_count();
        self.read_as_signed.clear();
        let is_signed = |&inst: &Value| match view.op(inst) {
            Op::ICmp => view.int_predicate(inst).is_some_and(|predicate| predicate.is_signed()),
            op => matches!(op, Op::SExt | Op::SMin | Op::SMax | Op::SCmp | Op::Abs),
        };
        let mut pending: SmallVec<[Value; 16]> = view.all_insts().filter(is_signed).collect();
        while let Some(value) = pending.pop() {
            use Op::*;
            let goes_on =
                matches!(view.op(value), Add | Sub | Mul | Shl | Phi | ZExt) || is_signed(&value);
            if value.is_local() && self.read_as_signed.insert(value.index()) && goes_on {
                pending.extend_from_slice(view.operands(value));
            }
        }
    }

    /// Returns whether the signed reading of a value may have facts or a definition to go by.
    pub fn has_signed_reading(&self, view: View, value: Value) -> bool {
        value.is_local()
            && (self.read_as_signed.contains(value.index())
                || view.flags(value).contains(Flags::NSW))
    }

    pub fn mark(&self) -> usize {
        self.facts.len()
    }

    pub fn rewind(&mut self, mark: usize) {
        self.is_tested.truncate(mark);
        for fact in self.facts.drain(mark..) {
            for &(variable, coefficient) in &fact.terms {
                let list =
                    &mut self.variables[variable.0 as usize].facts[usize::from(coefficient < 0)];
                if list.last().is_some_and(|&last| last as usize >= mark) {
                    list.pop();
                }
            }
        }
    }

    /// Adds `fact <= 0`. With `only`, it serves just to bound that variable, since it is known to
    /// hold only while that one is not poison.
    pub fn add(&mut self, fact: Linear, only: Option<Variable>) {
        let fact = fact.reduced();
        let is_newest = |&(variable, coefficient): &(Variable, i64)| {
            let newest = self[variable].facts[usize::from(coefficient < 0)].last();
            newest.is_some_and(|&index| self.facts[index as usize] == fact)
        };
        if fact.terms.iter().all(is_newest) {
            return;
        }
        self.is_tested.push(only.is_none());
        for &(variable, coefficient) in
            fact.terms.iter().filter(|term| only.is_none_or(|only| only == term.0))
        {
            self.variables[variable.0 as usize].facts[usize::from(coefficient < 0)]
                .push(self.facts.len() as u32);
        }
        self.facts.push(fact);
    }

    pub fn variable(&mut self, value: Value, signed: bool) -> Variable {
        *self.names.entry((value, signed)).or_insert_with(|| {
            let data = VariableData {
                value,
                signed,
                facts: Default::default(),
                axioms: None,
                bounds: None,
            };
            self.variables.push(data);
            Variable(self.variables.len() as u32 - 1)
        })
    }

    pub fn has_facts(&self, variable: Variable) -> bool {
        self[variable].facts.iter().any(|list| !list.is_empty())
    }

    /// Returns whether a branch or an assumption has used the variable, which is then not poison.
    pub fn is_tested(&self, variable: Variable) -> bool {
        self[variable]
            .facts
            .iter()
            .flat_map(|list| list.last())
            .any(|&index| self.is_tested[index as usize])
    }

    /// Returns the variable for a value, if some fact mentions it.
    pub fn constrained(&self, value: Value, signed: bool) -> Option<Variable> {
        self.names.get(&(value, signed)).copied().filter(|&variable| self.has_facts(variable))
    }
}

impl std::ops::Index<Variable> for System {
    type Output = VariableData;

    fn index(&self, variable: Variable) -> &VariableData {
        &self.variables[variable.0 as usize]
    }
}

/// The system together with the function that it describes.
pub(super) struct Prover<'p> {
    pub view: View<'p>,
    pub tree: &'p DominatorTree,
    pub system: &'p mut System,
    /// How many proofs are waiting for the one under way.
    pub nesting: u32,
}

/// Returns the least and the greatest number of this width.
pub(super) fn limits(width: u32, signed: bool) -> (i128, i128) {
    if signed { (-1 << (width - 1), (1 << (width - 1)) - 1) } else { (0, (1 << width) - 1) }
}

impl<'p> Prover<'p> {
    pub fn new(view: View<'p>, tree: &'p DominatorTree, system: &'p mut System) -> Self {
        Prover { view, tree, system, nesting: 0 }
    }

    /// Returns the width of an integer or an address, if the value can be a variable.
    pub fn width(&self, value: Value) -> Option<u32> {
        let (cx, ty) = (self.view.cx, self.view.ty(value));
        let of_address = || {
            let space = ty.address_space().filter(|_| cx.is_plain_address(ty))?;
            Some(cx.layout().pointer(space).bits)
        };
        ty.int_width().or_else(of_address).filter(|&width| width <= MAX_WIDTH)
    }

    /// Returns the least and the greatest value of a variable that is not poison.
    pub fn bounds(&mut self, variable: Variable) -> (i128, i128) {
        let VariableData { value, signed, bounds, .. } = self.system[variable];
        bounds.unwrap_or_else(|| {
            let width = self.width(value).expect("a variable has a width");
            let range =
                self.view.ty(value).is_int().then(|| Query::new(self.view).shallow().range(value));
            let bounds = match range.filter(|range| !range.is_empty()) {
                Some(range) if signed => (range.signed_min(), range.signed_max()),
                Some(range) => (range.unsigned_min() as i128, range.unsigned_max() as i128),
                None => limits(width, signed),
            };
            self.system.variables[variable.0 as usize].bounds = Some(bounds);
            bounds
        })
    }
}
