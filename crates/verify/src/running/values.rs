//! Numbers that are likely to tell two functions apart.

use fastrand::Rng;
use theriac_base::{ApInt, Float, FloatKind};
use theriac_ir::{GlobalId, Value};

use super::Trial;

const MAX_CONSTANTS: usize = 64;

/// The constants and globals that a pair mentions.
#[derive(Default)]
pub(super) struct Values {
    pub integers: Vec<ApInt>,
    floats: Vec<Float>,
    /// The source's global variables.
    pub variables: Vec<GlobalId>,
}

fn add<T: PartialEq>(known: &mut Vec<T>, item: Option<T>) {
    known.extend(item.filter(|item| known.len() < MAX_CONSTANTS && !known.contains(item)));
}

impl Values {
    pub fn of(trial: &Trial) -> Values {
        let mut values = Values::default();
        for (side, is_source) in [(trial.source, true), (trial.target, false)] {
            let (cx, function) = (&side.module.context, side.function);
            let operands = function.all_insts().flat_map(|inst| function.operands(inst));
            for &operand in operands.filter(|operand| operand.is_constant()) {
                let parts: &[Value] = cx.constant_operands(operand);
                for &constant in parts.iter().take(16).chain([&operand]) {
                    add(&mut values.integers, cx.int_value(constant));
                    let kind = cx.constant_type(constant).float_kind();
                    add(
                        &mut values.floats,
                        kind.zip(cx.float_bits(constant))
                            .map(|(kind, bits)| Float::from_apint(kind, bits)),
                    );
                    add(
                        &mut values.variables,
                        constant
                            .as_global()
                            .filter(|&id| is_source && cx.global(id).as_variable().is_some()),
                    );
                }
            }
        }
        values
    }

    pub fn integer(&self, random: &mut Rng, width: u32) -> ApInt {
        let bit = |random: &mut Rng| ApInt::one_bit(width, random.u32(..width));
        let near = |random: &mut Rng, value: ApInt| {
            value + ApInt::from_i64(width, [0, 0, 1, -1][random.usize(..4)])
        };
        match random.u32(..16) {
            0..=3 => ApInt::from_i64(width, [0, 0, 1, 1, -1, -1, 2, 3, -2][random.usize(..9)]),
            4 => ApInt::from_i64(width, random.i64(-8..40)),
            5 => near(random, ApInt::signed_min(width)),
            6 => {
                let power = bit(random);
                near(random, power)
            }
            7 => bit(random) | bit(random) | bit(random),
            8 => !bit(random),
            9..=12 if !self.integers.is_empty() => {
                let constant = &self.integers[random.usize(..self.integers.len())];
                let constant = if random.u8(..4) == 0 {
                    constant.zext_or_trunc(width)
                } else {
                    constant.sext_or_trunc(width)
                };
                let changed = match random.u8(..8) {
                    0 => -constant,
                    1 => ApInt::signed_min(width) - constant,
                    2 => ApInt::one(width).shl(constant.limited(width)),
                    _ => constant,
                };
                near(random, changed)
            }
            13 => any_bits(random, width).lshr(random.u32(..width)),
            _ => any_bits(random, width),
        }
    }

    pub fn float(&self, random: &mut Rng, kind: FloatKind) -> ApInt {
        let special = [
            Float::zero,
            Float::zero,
            Float::one,
            Float::infinity,
            Float::nan,
            Float::signaling_nan,
            Float::largest,
            Float::smallest,
            Float::smallest_normal,
        ];
        let magnitude = match random.u8(..8) {
            0..=2 => special[random.usize(..special.len())](kind),
            3 | 4 if !self.floats.is_empty() => {
                let constant = self.floats[random.usize(..self.floats.len())].convert(kind);
                [constant, constant, constant.next_up(), constant.next_down()][random.usize(..4)]
            }
            5 => Float::from_f64(kind, f64::from(random.u8(..40)) / 4.0),
            6 if kind.is_ieee() => return any_bits(random, kind.bits()),
            _ => Float::from_f64(kind, random.f64()).ldexp(random.i32(-4..70)),
        };
        if random.u8(..3) == 0 { -magnitude } else { magnitude }.to_apint()
    }
}

fn any_bits(random: &mut Rng, width: u32) -> ApInt {
    ApInt::from_words(width, &(0..width.div_ceil(64)).map(|_| random.u64(..)).collect::<Vec<_>>())
}
