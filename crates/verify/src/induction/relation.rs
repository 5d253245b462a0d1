//! What is claimed of the two functions when they are at a pair of cut points.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::{ApInt, IntPredicate};
use theriac_ir::Value;
use theriac_smt::{Term, Terms};

use crate::encode::{Combination, Definedness};
use crate::pair::Role;

/// An instruction, or what a slot holds. In a [`Fact`], any value that can be worked out.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable {
    pub role: Role,
    pub value: Value,
}

impl Variable {
    pub fn side(self) -> usize {
        self.role as usize
    }
}

/// Variables with one value between them: it refines those of the source, and those of the target
/// refine it.
#[derive(Clone, PartialEq)]
pub struct Class {
    /// The target's come first.
    pub members: Vec<Variable>,
    pub definedness: Definedness,
}

impl Class {
    pub fn has_both_roles(&self) -> bool {
        self.members.iter().any(|member| member.role != self.members[0].role)
    }
}

/// A value that refines a variable of the source, or that one of the target refines.
#[derive(Clone, PartialEq)]
pub enum Formula {
    /// An argument, a constant or a stack object of the variable's own function.
    Same(Value),
    /// What the source has in the cell with this index.
    Load(usize),
    /// It is computed from the values of these variables' classes.
    Combined(Combination, Vec<Variable>),
}

/// Two sums of multiples compare like this, and are neither poison nor undef.
#[derive(Clone, PartialEq)]
pub struct Fact {
    pub predicate: IntPredicate,
    pub sums: [Vec<(i64, Variable)>; 2],
    /// Each value is truncated to this, or extended: by zeros if the predicate is an unsigned order.
    pub width: u32,
}

impl Fact {
    pub fn holds(&self, t: &Terms, bits: impl Fn(Variable) -> Term) -> Term {
        let (width, is_signed) =
            (self.width, self.predicate.is_signed() || self.predicate.is_equality());
        let multiple = |&(factor, variable): &(i64, Variable)| {
            let value = match is_signed {
                true => t.sext_or_trunc(bits(variable), width),
                false => t.zext_or_trunc(bits(variable), width),
            };
            t.mul(value, t.constant(ApInt::from_i64(width, factor)))
        };
        let [left, right] = self
            .sums
            .each_ref()
            .map(|sum| sum.iter().map(multiple).fold(t.zero(width), |a, b| t.add(a, b)));
        t.compare(self.predicate, left, right)
    }

    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.sums.iter().flatten().map(|multiple| multiple.1)
    }
}

#[derive(Clone, PartialEq, Default)]
pub struct Relation {
    pub classes: Vec<Class>,
    pub formulas: Vec<(Variable, Formula)>,
    pub facts: Vec<Fact>,
    /// The cells that the source stores to, and in which the target's memory is up to date. In the
    /// others it may hold anything.
    pub current_cells: Vec<usize>,
}

impl Relation {
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.classes.iter().flat_map(|class| class.members.iter().copied())
    }

    pub fn class_indices(&self) -> FxHashMap<Variable, usize> {
        let classes = self.classes.iter().enumerate();
        classes.flat_map(|(index, class)| class.members.iter().map(move |&x| (x, index))).collect()
    }

    pub fn formula_of(&self, variable: Variable) -> Option<&Formula> {
        self.formulas.iter().find(|entry| entry.0 == variable).map(|entry| &entry.1)
    }

    /// Whether formulas say more of a class than that its members have one value.
    pub fn is_given_by_formulas(&self, class: &Class) -> bool {
        let kind = |&member: &Variable| self.formula_of(member).map(std::mem::discriminant);
        let first = self.formula_of(class.members[0]);
        first.is_some_and(|first| {
            class.members.len() == 1 || !matches!(first, Formula::Combined(..))
        }) && class.members.iter().all(|member| kind(member) == first.map(std::mem::discriminant))
    }

    /// Gives members of both functions with the same `key` a class of their own. The rest stay together.
    pub fn separate_pairs<K: Hash + Eq>(&mut self, key: impl Fn(Variable) -> K) {
        let classes = self.class_indices();
        let present: FxHashSet<_> =
            self.variables().map(|x| (classes[&x], x.side(), key(x))).collect();
        self.split(|x| present.contains(&(classes[&x], 1 - x.side(), key(x))).then(|| key(x)));
    }

    /// Gives up that variables are equal among which none is the other function's.
    pub fn dissolve_one_sided(&mut self) {
        let one_sided = self.classes.iter().filter(|class| !class.has_both_roles());
        let one_sided: FxHashSet<Variable> = one_sided.flat_map(|x| x.members.clone()).collect();
        self.split(|variable| one_sided.contains(&variable).then_some(variable));
    }

    /// Divides each class into those members for which `key` is the same.
    pub fn split<K: PartialEq>(&mut self, mut key: impl FnMut(Variable) -> K) {
        for Class { members, definedness } in std::mem::take(&mut self.classes) {
            let mut parts: Vec<(K, Vec<Variable>)> = Vec::new();
            for member in members {
                let key = key(member);
                match parts.iter_mut().find(|part| part.0 == key) {
                    Some(part) => part.1.push(member),
                    None => parts.push((key, vec![member])),
                }
            }
            self.classes
                .extend(parts.into_iter().map(|part| Class { members: part.1, definedness }));
        }
    }
}
