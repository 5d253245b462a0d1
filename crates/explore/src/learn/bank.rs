//! Enumerates the formulas of one type, smallest first, and one for each meaning.

use std::rc::Rc;

use rustc_hash::FxHashSet;
use theriac_base::{ApInt, Float, Op};
use theriac_rules::{Constraint, ExprKind, NodeId, NodeKind, Rule, TypeId};
use theriac_semantics::Scalar;

use super::formula::{
    FLOAT_FUNCTIONS, Formula, Function, INTEGER_FUNCTIONS, Leaf, arity, function_of,
};
use crate::fold::literal;
use crate::instance::Instance;

/// The type of a formula: one of the rule's, or `None` for the `i32` that the rule language gives to
/// an expression of widths alone.
pub(crate) type Sort = Option<TypeId>;

pub(crate) fn scalar(sort: Sort, instance: &Instance) -> Scalar {
    sort.map_or(Scalar::Int(32), |ty| instance.types[ty.index()])
}

/// The constants that formulas may read, each with its name.
pub(crate) struct Vocabulary<'a> {
    pub rule: &'a Rule,
    pub example: &'a Instance,
    pub constants: Vec<(NodeId, String)>,
}

/// The formula that has these bits at this type, and what they mean at others.
pub(crate) fn literal_formula(ty: Scalar, bits: &ApInt) -> Rc<Formula> {
    let leaf = match ty {
        Scalar::Float(kind) => Leaf::Float(Float::from_apint(kind, bits).to_f64()),
        Scalar::Int(2..) if bits.is_signed_min() => Leaf::SignedMin,
        Scalar::Int(3..) if bits.is_signed_max() => Leaf::SignedMax,
        Scalar::Int(_) => Leaf::Number(bits.clone()),
    };
    Formula::leaf(leaf, literal(ty, bits))
}

impl Vocabulary<'_> {
    pub fn literals(&self, sort: Sort) -> Vec<Rc<Formula>> {
        let ty = Scalar::Int(32);
        let number = |value| literal_formula(ty, &ApInt::from_i64(32, value));
        match scalar(sort, self.example) {
            _ if sort.is_none() => [1, 2, 3, 4, 8].map(number).into(),
            Scalar::Int(_) => [0, 1, -1, 2, i32::MIN.into(), i32::MAX.into()].map(number).into(),
            ty @ Scalar::Float(kind) => [0.0, 1.0, -1.0, 0.5, f64::INFINITY]
                .map(|value| literal_formula(ty, &Float::from_f64(kind, value).to_apint()))
                .into(),
        }
    }

    /// The constants, converted if need be, and the widths.
    pub fn leaves(&self, sort: Sort) -> Vec<Rc<Formula>> {
        let (rule, mut own, mut others) = (self.rule, Vec::new(), Vec::new());
        for (node, name) in &self.constants {
            let from = rule.node(*node).ty;
            match sort {
                Some(to) if to == from => {
                    let leaf = if rule.in_pattern(*node) { Leaf::Constant } else { Leaf::Derived };
                    own.push(Formula::leaf(leaf(*node), name.clone()))
                }
                Some(to) => others.extend(self.conversions(from, to).iter().map(|&op| {
                    Formula::converted(op, Formula::leaf(Leaf::Constant(*node), name.clone()), from)
                })),
                None if matches!(self.example.types[from.index()], Scalar::Float(_)) => {
                    others.push(Formula::leaf(Leaf::Precision(from), format!("precision({name})")));
                }
                None => {}
            }
        }
        match scalar(sort, self.example) {
            Scalar::Int(_) => {
                let all = (0..rule.types.len() as u16).map(TypeId);
                others.extend(all.filter_map(|ty| self.width(ty)));
            }
            Scalar::Float(_) => others.extend(self.bounds()),
        }
        own.into_iter().chain(others).collect()
    }

    /// Where the ranges end of the integers that the pattern converts to floats.
    fn bounds(&self) -> Vec<Rc<Formula>> {
        type Bound = (&'static str, fn(u32) -> f64);
        let unsigned: [Bound; 2] = [
            ("uitofp(low_bits($): i128)", |width| 2f64.powi(width as i32) - 1.0),
            ("uitofp((1 << $): i128)", |width| 2f64.powi(width as i32)),
        ];
        let signed: [Bound; 3] = [
            ("sitofp((-1 << ($ - 1)): i128)", |width| -2f64.powi(width as i32 - 1)),
            ("uitofp(low_bits($ - 1): i128)", |width| 2f64.powi(width as i32 - 1) - 1.0),
            ("uitofp((1 << ($ - 1)): i128)", |width| 2f64.powi(width as i32 - 1)),
        ];
        let mut leaves = Vec::new();
        for kind in self.rule.pattern_ids().map(|id| &self.rule.node(id).kind) {
            let bounds: &[Bound] = match kind.op() {
                Some(Op::UIToFP) => &unsigned,
                Some(Op::SIToFP) => &signed,
                _ => continue,
            };
            let ty = self.rule.node(kind.operands()[0]).ty;
            let Some(width) = self.width(ty).map(|width| width.to_string()) else { continue };
            let leaf = |&(text, bound): &Bound| {
                Formula::leaf(Leaf::Bound(ty, bound), text.replace('$', &width))
            };
            leaves.extend(bounds.iter().map(leaf));
        }
        leaves
    }

    /// The values of the matched operations where all the variables are 0, and where all are -1.
    /// Conditions often bound those, and they can be larger than any formula that is enumerated.
    pub fn extremes(&self, sort: Sort, points: &[Instance]) -> Vec<Rc<Formula>> {
        let (rule, leaves, mut found) = (self.rule, self.leaves(sort), Vec::new());
        let values = |x: &Formula| -> Vec<ApInt> {
            points.iter().map(|at| x.value(scalar(sort, at), at)).collect()
        };
        let number = |value| literal_formula(Scalar::Int(32), &ApInt::from_i64(32, value));
        for input in [0, -1].map(number) {
            let mut formulas: Vec<Option<Rc<Formula>>> = Vec::new();
            for id in rule.pattern_ids() {
                let operand = |id: NodeId| formulas[id.index()].clone();
                let formula = || match &rule.node(id).kind {
                    _ if Some(rule.node(id).ty) != sort => None,
                    NodeKind::Variable => Some(input.clone()),
                    NodeKind::Constant => {
                        leaves.iter().find(|x| x.as_constant() == Some(id)).cloned()
                    }
                    &NodeKind::Literal(expr) if let ExprKind::Int(value) = rule.expr(expr).kind => {
                        Some(number(value))
                    }
                    NodeKind::Operation(operation) => {
                        let function = function_of(operation.op)?;
                        let (a, b) =
                            (operand(operation.operands[0])?, operand(operation.operands[1])?);
                        let whole = Formula::call(function, &a, Some(&b));
                        [a, b, whole.clone()]
                            .into_iter()
                            .find(|part| values(part) == values(&whole))
                    }
                    _ => None,
                };
                formulas.push(formula());
            }
            found.extend(formulas.into_iter().flatten().filter(|x| x.cost > 4 && x.is_typed));
        }
        found
    }

    pub fn conversions(&self, from: TypeId, to: TypeId) -> &'static [Op] {
        let is_narrower = |a, b| self.rule.constraints.contains(&Constraint::Narrower(a, b));
        match [from, to].map(|ty| self.example.types[ty.index()]) {
            [Scalar::Int(a), Scalar::Int(b)] if a > b => &[Op::Trunc],
            [Scalar::Int(_), Scalar::Int(_)] => &[Op::ZExt, Op::SExt],
            [Scalar::Int(_), Scalar::Float(_)] => &[Op::SIToFP, Op::UIToFP],
            [Scalar::Float(_), Scalar::Int(_)] => &[Op::FPToSI, Op::FPToUI],
            _ if is_narrower(from, to) => &[Op::FPExt],
            _ if is_narrower(to, from) => &[Op::FPTrunc],
            _ => &[],
        }
    }

    /// The width of an open type, by the name of a variable or else of an operation.
    pub fn width(&self, ty: TypeId) -> Option<Rc<Formula>> {
        let rule = self.rule;
        let named = rule.pattern_ids().filter(|&id| !rule.is_pair(id)).map(|id| rule.node(id));
        let named = named.filter(|node| node.ty == ty && !node.name.is_empty());
        let node =
            named.min_by_key(|node| (node.kind == NodeKind::Constant, node.kind.op().is_some()));
        let node = node.filter(|_| rule.types[ty.index()].fixed.is_none())?;
        Some(Formula::leaf(Leaf::Width(ty), format!("width({})", node.name)))
    }
}

/// A formula, and its value at each point.
pub(crate) struct Entry {
    pub formula: Rc<Formula>,
    pub values: Vec<ApInt>,
}

pub(crate) struct Bank {
    /// The type at each point. The first point is the example.
    types: Vec<Scalar>,
    /// The formulas by their size, from size one.
    pub levels: Vec<Vec<Entry>>,
    seen: FxHashSet<Vec<ApInt>>,
}

impl Bank {
    /// Formulas that agree at all the `points` count as one.
    pub fn new(sort: Sort, leaves: Vec<Rc<Formula>>, points: &[Instance], size: usize) -> Bank {
        let types: Vec<Scalar> = points.iter().map(|point| scalar(sort, point)).collect();
        let entries = leaves.into_iter().map(|formula| {
            let values = types.iter().zip(points).map(|(&ty, point)| formula.value(ty, point));
            Entry { values: values.collect(), formula }
        });
        let leaves: Vec<Entry> = entries.collect();
        let seen = leaves.iter().map(|entry| entry.values.clone()).collect();
        let mut bank = Bank { types, levels: vec![leaves], seen };
        (1..size).for_each(|_| bank.grow());
        bank
    }

    pub fn grow(&mut self) {
        let (mut level, mut seen) = (Vec::new(), std::mem::take(&mut self.seen));
        self.for_each_larger(|function, a, b| {
            let points = self.types.iter().zip(&a.values).zip(&b.unwrap_or(a).values);
            let values: Vec<ApInt> =
                points.map(|((&ty, a), b)| (function.apply)(ty, a, b)).collect();
            if !seen.contains(&values) {
                seen.insert(values.clone());
                let formula = Formula::call(function, &a.formula, b.map(|b| &b.formula));
                level.push(Entry { formula, values });
            }
        });
        self.levels.push(level);
        self.seen = seen;
    }

    /// Visits the ways to make a formula that is one larger than those in the bank.
    fn for_each_larger(&self, mut visit: impl FnMut(&'static Function, &Entry, Option<&Entry>)) {
        let functions: &[Function] = match self.types[0] {
            Scalar::Int(_) => &INTEGER_FUNCTIONS,
            Scalar::Float(_) => &FLOAT_FUNCTIONS,
        };
        let size = self.levels.len();
        for function in functions {
            if arity(function.text) == 1 {
                let operands = self.levels[size - 1].iter().filter(|a| !a.formula.is_literal);
                operands.for_each(|a| visit(function, a, None));
                continue;
            }
            for (left, right) in (0..size - 1).map(|right| (size - 2 - right, right)) {
                for (index, a) in self.levels[left].iter().enumerate() {
                    let first = match left.cmp(&right) {
                        std::cmp::Ordering::Less if function.commutes => break,
                        std::cmp::Ordering::Equal if function.commutes => index,
                        _ => 0,
                    };
                    for b in &self.levels[right][first..] {
                        if !a.formula.is_literal || !b.formula.is_literal {
                            visit(function, a, Some(b));
                        }
                    }
                }
            }
        }
    }

    /// The formulas in the bank that have this value in the example.
    pub fn matches(&self, value: &ApInt) -> impl Iterator<Item = Rc<Formula>> {
        let all = self.levels.iter().flatten();
        all.filter(move |entry| entry.values[0] == *value).map(|entry| entry.formula.clone())
    }

    /// The same for the next size, which would be too large to keep.
    pub fn larger_matches(&self, value: &ApInt) -> Vec<Rc<Formula>> {
        let mut found = Vec::new();
        self.for_each_larger(|function, a, b| {
            if (function.apply)(self.types[0], &a.values[0], &b.unwrap_or(a).values[0]) == *value {
                found.push(Formula::call(function, &a.formula, b.map(|b| &b.formula)));
            }
        });
        found
    }
}
