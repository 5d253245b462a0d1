//! Draws instances of a rule that resemble an example, or instances that are known to hold.
//!
//! Most rules hold only where their constants are related, which chance would rarely give. So after
//! a change, the other constants often follow by a formula that holds in the example.

use std::rc::Rc;

use fastrand::Rng;
use theriac_base::{ApInt, Float, FloatKind};
use theriac_rules::{Kinds, NodeId, NodeKind, Rule};
use theriac_semantics::Scalar;

use super::bank::{Bank, Vocabulary};
use super::formula::Formula;
use crate::instance::{Instance, fixed_type, nodes_of_kind, small_or_large};

const MAX_RELATIONS: usize = 10;
/// How many points tell formulas apart.
const POINTS: usize = 12;

pub(crate) struct Sampler<'a> {
    rule: &'a Rule,
    pub example: Instance,
    constants: Vec<NodeId>,
    /// For each constant, the formulas of the others that give it in the example.
    relations: Vec<Vec<Rc<Formula>>>,
    /// The example, and unrelated instances.
    pub points: Vec<Instance>,
    /// Whether the example's own types are quick enough to prove at.
    pub keeps_types: bool,
    rng: Rng,
}

pub(crate) fn meets_constraints(rule: &Rule, types: &[Scalar]) -> bool {
    rule.constraints.iter().all(|constraint| constraint.holds(|ty| types[ty.index()].width()))
}

/// Draws from `widths` and `floats` until the rule's constraints are met. A type is a float where
/// `is_float` says so of its index.
pub(crate) fn draw_types(
    rule: &Rule,
    (widths, floats): (&[u32], &[FloatKind]),
    is_float: impl Fn(usize) -> bool,
    rng: &mut Rng,
) -> Option<Vec<Scalar>> {
    let draws = std::iter::repeat_with(|| {
        let types = rule.types.iter().enumerate().map(|(index, ty)| match fixed_type(ty) {
            Some(fixed) => fixed,
            None if is_float(index) => Scalar::Float(floats[rng.usize(..floats.len())]),
            None => Scalar::Int(widths[rng.usize(..widths.len())]),
        });
        types.collect::<Vec<_>>()
    });
    draws.take(200).find(|types| meets_constraints(rule, types))
}

pub(crate) fn must_be_float(rule: &Rule, ty: usize) -> bool {
    rule.types[ty].kinds == Kinds::FLOAT
}

/// Any constant, with a liking for those that folds tend to need.
pub(crate) fn any_constant(ty: Scalar, rng: &mut Rng) -> ApInt {
    let width = ty.width();
    match (ty, rng.u8(..8)) {
        (Scalar::Float(kind), choice @ ..6) => {
            let number = match choice {
                0 => {
                    [0.0, -0.0, 1.0, -1.0, f64::INFINITY, -f64::INFINITY, f64::NAN][rng.usize(..7)]
                }
                1 => 2f64.powi(rng.i32(-8..=8)),
                2 => rng.f64(),
                3 => f64::from(rng.i32(-40..=40)) / 4.0,
                _ => f64::from(rng.i32(-20..=100)),
            };
            Float::from_f64(kind, number).to_apint()
        }
        (_, 0) => ApInt::from_i64(width, rng.i64(-2..=2)),
        (_, 1) => ApInt::signed_min(width) + ApInt::from_i64(width, rng.i64(-1..=1)),
        (_, 2) => ApInt::from_u64(width, rng.u32(..=width).into()),
        (_, 3) => ApInt::one_bit(width, rng.u32(..width)) - ApInt::from_u64(width, rng.u64(..2)),
        (_, 4) => ApInt::high_bits(width, rng.u32(1..=width)),
        (_, 5) => small_or_large(width, rng),
        _ => ApInt::from_u128(width, rng.u128(..)),
    }
}

/// A constant that shares a trait of `model`, such as its sign or being a mask.
fn similar_constant(model: (Scalar, &ApInt), ty: Scalar, rng: &mut Rng) -> ApInt {
    let (width, bits) = (ty.width(), model.1);
    if let (Scalar::Float(from), Scalar::Float(kind)) = (model.0, ty) {
        let factor = if rng.bool() { 1.0 } else { 2f64.powf(rng.f64() * 8.0 - 4.0) };
        return Float::from_f64(kind, Float::from_apint(from, bits).to_f64() * factor).to_apint();
    }
    let (count, fits) = (rng.u32(1..width.max(2)).min(width - 1), bits.significant_bits() <= width);
    let is_special = bits.significant_bits() <= 1 || bits.is_one();
    match rng.u8(..8) {
        ..7 if bits.is_signed_min() => ApInt::signed_min(width),
        ..7 if bits.is_signed_max() => ApInt::signed_max(width),
        ..6 if is_special => bits.sext_or_trunc(width),
        0 if fits => bits.sext_or_trunc(width),
        1..4 if bits.limited(model.0.width()) < model.0.width() => {
            ApInt::from_u64(width, count.into())
        }
        ..6 if bits.is_power_of_two() => ApInt::one_bit(width, count),
        ..6 if bits.is_mask() => ApInt::low_bits(width, count),
        ..6 if bits.is_negated_power_of_two() => ApInt::high_bits(width, count),
        choice => {
            let any = || ApInt::from_u128(width, rng.clone().u128(..)).with_bit(width - 1, false);
            let size = if choice % 2 == 0 { any() } else { small_or_large(width, rng) };
            let size = if rng.u8(..4) == 0 { size.shl(rng.u32(..=count / 2)) } else { size };
            if bits.is_negative() { !&size } else { size }
        }
    }
}

impl<'a> Sampler<'a> {
    pub fn new(words: &Vocabulary<'a>) -> Sampler<'a> {
        let (rule, example) = (words.rule, words.example);
        let constants = nodes_of_kind(rule, NodeKind::Constant);
        let mut sampler = Sampler {
            rule,
            example: example.clone(),
            relations: vec![Vec::new(); constants.len()],
            constants,
            points: vec![example.clone()],
            keeps_types: true,
            rng: Rng::with_seed(1),
        };
        for _ in 1..POINTS {
            let mut point = sampler.retyped();
            for &id in &sampler.constants {
                if sampler.rng.bool() {
                    point.values[id.index()] = any_constant(point.ty(rule, id), &mut sampler.rng);
                }
            }
            sampler.points.push(point);
        }
        for (&id, relations) in sampler.constants.iter().zip(&mut sampler.relations) {
            let (sort, value) = (Some(rule.node(id).ty), &example.values[id.index()]);
            let mut leaves = words.leaves(sort);
            leaves.retain(|leaf| leaf.reads >> id.0 & 1 == 0);
            let bank = Bank::new(sort, leaves, &sampler.points, 3);
            *relations = bank.matches(value).take(MAX_RELATIONS).collect();
        }
        sampler
    }

    /// An instance at small types, whose constants resemble those of the example.
    fn retyped(&mut self) -> Instance {
        use FloatKind::*;
        let (rule, example) = (self.rule, &self.example);
        let is_float = |index: usize| matches!(example.types[index], Scalar::Float(_));
        let open = rule.types.iter().filter(|ty| ty.fixed.is_none()).count();
        let small: &[u32] =
            if open > 1 { &[2, 3, 4, 5, 6, 7, 8, 10] } else { &[4, 5, 6, 6, 7, 7, 8] };
        let pools: [(&[u32], &[FloatKind]); 2] =
            [(small, &[Half, Half, BFloat, Float]), (&[8, 16, 32, 64], &[Half, Float, Double])];
        let types =
            pools.into_iter().find_map(|pool| draw_types(rule, pool, is_float, &mut self.rng));
        let mut instance = Instance::new(rule, types.unwrap_or_else(|| example.types.clone()));
        for &id in &self.constants {
            let model = (example.ty(rule, id), &example.values[id.index()]);
            instance.values[id.index()] =
                similar_constant(model, instance.ty(rule, id), &mut self.rng);
        }
        instance
    }

    fn mutate(&mut self, instance: &mut Instance, id: NodeId) {
        let (ty, rng) = (instance.ty(self.rule, id), &mut self.rng);
        let (old, width) = (&instance.values[id.index()], ty.width());
        instance.values[id.index()] = match rng.u8(..8) {
            0 => old + &ApInt::from_i64(width, if rng.bool() { 1 } else { -1 }),
            1 => old ^ &ApInt::one_bit(width, rng.u32(..width)),
            2 | 3 => any_constant(ty, rng),
            _ => {
                let model = (self.example.ty(self.rule, id), &self.example.values[id.index()]);
                similar_constant(model, ty, rng)
            }
        };
    }

    /// A new instance near one of the `parents`, or like the example.
    pub fn draw(&mut self, parents: &[Instance]) -> Instance {
        let parent = self.rng.choice(parents).filter(|_| self.rng.u8(..4) != 0);
        let parent = parent.filter(|parent| {
            parent.types != self.example.types || self.keeps_types && self.rng.u8(..4) == 0
        });
        let mut order: Vec<usize> = (0..self.constants.len()).collect();
        self.rng.shuffle(&mut order);
        let mut instance = parent.cloned().unwrap_or_else(|| self.retyped());
        if parent.is_some() {
            let changes = if self.rng.u8(..3) == 0 { 2 } else { 1 };
            for index in order.split_off(order.len().saturating_sub(changes)) {
                self.mutate(&mut instance, self.constants[index]);
            }
        }
        for index in order {
            let id = self.constants[index];
            let holds = |formula: &&Rc<Formula>| {
                parent.is_none_or(|old| {
                    formula.value(old.ty(self.rule, id), old) == old.values[id.index()]
                })
            };
            let known: Vec<_> = self.relations[index].iter().filter(holds).collect();
            // The smallest formula is the likeliest, and sometimes none is followed.
            let picked = known
                .iter()
                .find(|formula| self.rng.u32(..=formula.cost.pow(2)) <= 1 && self.rng.u8(..4) != 0);
            if let Some(formula) = picked {
                instance.values[id.index()] = formula.value(instance.ty(self.rule, id), &instance);
            }
        }
        instance.evaluate_literals(self.rule);
        instance
    }
}
