//! x86's integer vector intrinsics, from SSE2 to AVX-512.
//!
//! The bits are those that the processor computes. The LangRef does not say what these make of
//! poison, so a lane of the result is poison if a lane that it is computed from is.

mod table;

use theriac_base::{ApInt, Flags, Op};

use crate::{BitsOp, Comparison, Domain, DomainExt, Lane, LaneOf, Operation, Scalar, vector};

/// Most instructions on wider registers repeat the SSE instruction in each part of this many bits.
const PART: u32 = 128;

/// One intrinsic, at one register size.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Intrinsic {
    /// The name, without `llvm.x86.`.
    pub name: &'static str,
    kind: Kind,
    /// The width of the first operand's lanes.
    width: u32,
    register: u32,
}

/// The type of an operand or a result: an integer, or a vector of `lanes` of them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct IntType {
    pub lanes: Option<u32>,
    pub width: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Kind {
    Shift(BitsOp, Count),
    /// Narrows signed lanes with saturation, to signed or unsigned ones.
    Pack {
        signed: bool,
    },
    Average,
    MultiplyHigh {
        signed: bool,
    },
    /// The high half of a signed product that is doubled and rounded.
    MultiplyHighRounded,
    /// Adds the products of neighbouring signed words.
    MultiplyAddWords,
    /// The same for unsigned bytes times signed ones, with saturation.
    MultiplyAddBytes,
    SumOfDifferences,
    /// Combines neighbouring lanes.
    Horizontal(Op),
    /// Negates, zeroes or keeps a lane by the sign of another.
    Sign,
    ShuffleBytes,
    Permute,
    /// Picks lanes from the first and the third operand, by the second.
    PermuteTwo,
    Blend,
    MoveMask,
}

/// Where a shift finds its count.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Count {
    Scalar,
    /// In the low 64 bits of a 128-bit vector.
    LowQuadword,
    EachLane,
}

impl Intrinsic {
    pub fn all() -> impl Iterator<Item = Intrinsic> {
        table::ROWS.iter().flat_map(|&(kind, width, names)| {
            let sizes = names.into_iter().zip([128, 256, 512]).filter(|size| !size.0.is_empty());
            sizes.map(move |(name, register)| Intrinsic { name, kind, width, register })
        })
    }

    /// Returns the intrinsic with this name, which is given without `llvm.`.
    pub fn named(name: &[u8]) -> Option<Intrinsic> {
        let name = name.strip_prefix(b"x86.")?;
        Intrinsic::all().find(|intrinsic| intrinsic.name.as_bytes() == name)
    }

    fn vector_of(self, width: u32) -> IntType {
        IntType { lanes: Some(self.register / width), width }
    }

    pub fn operand_types(self) -> Vec<IntType> {
        let vector = self.vector_of(self.width);
        match self.kind {
            Kind::Shift(_, Count::Scalar) => vec![vector, IntType { lanes: None, width: 32 }],
            Kind::Shift(_, Count::LowQuadword) => {
                vec![vector, IntType { lanes: Some(PART / self.width), ..vector }]
            }
            Kind::MoveMask => vec![vector],
            Kind::PermuteTwo | Kind::Blend => vec![vector; 3],
            _ => vec![vector; 2],
        }
    }

    pub fn result_type(self) -> IntType {
        match self.kind {
            Kind::Pack { .. } => self.vector_of(self.width / 2),
            Kind::MultiplyAddWords | Kind::MultiplyAddBytes => self.vector_of(self.width * 2),
            Kind::SumOfDifferences => self.vector_of(64),
            Kind::MoveMask => IntType { lanes: None, width: 32 },
            _ => self.vector_of(self.width),
        }
    }

    /// Computes the lanes of the result.
    ///
    /// # Panics
    /// If the operands do not have the [types](Intrinsic::operand_types) that it takes.
    pub fn eval<D: Domain>(self, d: &mut D, operands: &[Vec<LaneOf<D>>]) -> Vec<LaneOf<D>> {
        let lanes = self.result_type().lanes.unwrap_or(1) as usize;
        (0..lanes).map(|index| self.lane(d, operands, index)).collect()
    }

    fn lane<D: Domain>(self, d: &mut D, operands: &[Vec<LaneOf<D>>], index: usize) -> LaneOf<D> {
        let a = &operands[0];
        let b = operands.get(1).unwrap_or(a);
        let per_part = (PART / self.width) as usize;
        let inputs = match self.kind {
            Kind::ShuffleBytes => {
                let picked = pick(d, &a[index - index % per_part..][..per_part], &b[index]);
                let zero = Lane::new(d.number(8, 0), b[index].poison.clone());
                return select_by_sign(d, &b[index], &zero, &picked);
            }
            Kind::Permute => return pick(d, a, &b[index]),
            Kind::PermuteTwo => return pick(d, &[&a[..], &operands[2]].concat(), &b[index]),
            Kind::Blend => return select_by_sign(d, &operands[2][index], &b[index], &a[index]),
            Kind::Shift(_, Count::Scalar) => vec![a[index].clone(), b[0].clone()],
            Kind::Shift(_, Count::LowQuadword) => {
                vec![a[index].clone(), vector::bitcast(d, &b[..per_part / 2], 64, false).remove(0)]
            }
            Kind::Pack { .. } => vec![interleaved::<D>(a, b, per_part, index).clone()],
            Kind::Horizontal(_) => {
                [0, 1].map(|next| interleaved::<D>(a, b, per_part, 2 * index + next).clone()).into()
            }
            Kind::MoveMask => a.clone(),
            _ => {
                // The lanes of both operands that lie under this lane of the result, in pairs.
                let count = (self.result_type().width / self.width) as usize;
                let under = index * count..(index + 1) * count;
                under.flat_map(|lane| [a[lane].clone(), b[lane].clone()]).collect()
            }
        };
        let bits: Vec<D::Bits> = inputs.iter().map(|lane| lane.bits.clone()).collect();
        Lane::new(self.arithmetic(d, &bits), d.any_poison(&inputs))
    }

    /// One lane of the result, from the lanes that it depends on.
    fn arithmetic<D: Domain>(self, d: &mut D, x: &[D::Bits]) -> D::Bits {
        let width = self.width;
        match self.kind {
            Kind::Shift(op, _) => shift(d, op, &x[0], &x[1]),
            Kind::Pack { signed } => saturate(d, &x[0], signed),
            Kind::Average => {
                let sum = widened(d, BitsOp::Add, x, [false; 2]);
                let rounded = d.with_constant(BitsOp::Add, &sum, ApInt::one(2 * width));
                d.extract(&rounded, 1, width)
            }
            Kind::MultiplyHigh { signed } => {
                let product = widened(d, BitsOp::Mul, x, [signed; 2]);
                d.extract(&product, width, width)
            }
            Kind::MultiplyHighRounded => {
                let product = widened(d, BitsOp::Mul, x, [true; 2]);
                let rounded = d.with_constant(BitsOp::Add, &product, ApInt::one_bit(32, 14));
                d.extract(&rounded, 15, width)
            }
            Kind::MultiplyAddWords | Kind::MultiplyAddBytes => {
                let are_words = self.kind == Kind::MultiplyAddWords;
                let [first, second] =
                    [&x[..2], &x[2..]].map(|pair| widened(d, BitsOp::Mul, pair, [are_words, true]));
                apply(d, if are_words { Op::Add } else { Op::SAddSat }, &first, &second)
            }
            Kind::SumOfDifferences => {
                let zero = d.number(64, 0);
                x.chunks(2).fold(zero, |sum, pair| {
                    let [most, least] =
                        [Op::UMax, Op::UMin].map(|op| apply(d, op, &pair[0], &pair[1]));
                    let difference = d.binary(BitsOp::Sub, &most, &least);
                    let difference = d.extend(&difference, 64, false);
                    d.binary(BitsOp::Add, &sum, &difference)
                })
            }
            Kind::Horizontal(op) => apply(d, op, &x[0], &x[1]),
            Kind::Sign => {
                let zero = d.number(width, 0);
                let negated = d.binary(BitsOp::Sub, &zero, &x[0]);
                let (is_zero, is_negative) = (d.is_zero(&x[1]), d.is_negative(&x[1]));
                let kept = d.ite(&is_zero, &zero, &x[0]);
                d.ite(&is_negative, &negated, &kept)
            }
            Kind::MoveMask => {
                let first = d.extract(&x[0], width - 1, 1);
                let signs = x[1..].iter().fold(first, |lower, lane| {
                    let sign = d.extract(lane, width - 1, 1);
                    d.concat(&sign, &lower)
                });
                d.resize(&signs, 32, false)
            }
            Kind::ShuffleBytes | Kind::Permute | Kind::PermuteTwo | Kind::Blend => {
                unreachable!("{} only moves lanes", self.name)
            }
        }
    }
}

/// Lane `index` of the first part of `a`, the first part of `b`, the second of `a`, and so on.
fn interleaved<'l, D: Domain>(
    a: &'l [LaneOf<D>],
    b: &'l [LaneOf<D>],
    per_part: usize,
    index: usize,
) -> &'l LaneOf<D> {
    let part = index / per_part;
    &[a, b][part % 2][part / 2 * per_part + index % per_part]
}

/// The lane that the low bits of `index` number. The number of lanes is a power of two.
fn pick<D: Domain>(d: &mut D, lanes: &[LaneOf<D>], index: &LaneOf<D>) -> LaneOf<D> {
    let low = d.extract(&index.bits, 0, lanes.len().ilog2());
    vector::extract_element(d, lanes, &Lane::new(low, index.poison.clone()))
}

fn select_by_sign<D: Domain>(
    d: &mut D,
    test: &LaneOf<D>,
    negative: &LaneOf<D>,
    other: &LaneOf<D>,
) -> LaneOf<D> {
    let is_negative = d.is_negative(&test.bits);
    let taken = d.lane_ite(&is_negative, negative, other);
    Lane::new(taken.bits, d.or(&test.poison, &taken.poison))
}

/// Unlike LLVM's shifts, this takes any count. A large one shifts all the bits out.
fn shift<D: Domain>(d: &mut D, op: BitsOp, value: &D::Bits, count: &D::Bits) -> D::Bits {
    let width = d.width(value);
    let is_small = d.is_below(count, width.into());
    let count = d.resize(count, width, false);
    let shifted = d.binary(op, value, &count);
    let emptied = match op {
        BitsOp::AShr => d.with_constant(op, value, ApInt::from_u64(width, (width - 1).into())),
        _ => d.number(width, 0),
    };
    d.ite(&is_small, &shifted, &emptied)
}

/// Clamps a signed number to the signed or unsigned numbers of half its width.
fn saturate<D: Domain>(d: &mut D, value: &D::Bits, signed: bool) -> D::Bits {
    let wide = d.width(value);
    let size = 1i64 << (wide / 2);
    let least = if signed { -size / 2 } else { 0 };
    let [least, most] = [least, least + size - 1].map(|end| d.constant(ApInt::from_i64(wide, end)));
    let is_low = d.compare(Comparison::Slt, value, &least);
    let is_high = d.compare(Comparison::Slt, &most, value);
    let clamped = d.ite(&is_low, &least, value);
    let clamped = d.ite(&is_high, &most, &clamped);
    d.extract(&clamped, 0, wide / 2)
}

/// Computes `op` on two numbers at twice their width.
fn widened<D: Domain>(d: &mut D, op: BitsOp, pair: &[D::Bits], signed: [bool; 2]) -> D::Bits {
    let wide = 2 * d.width(&pair[0]);
    let [a, b] = [0, 1].map(|side| d.extend(&pair[side], wide, signed[side]));
    d.binary(op, &a, &b)
}

/// Computes one of LLVM's own operations that makes no poison.
fn apply<D: Domain>(d: &mut D, op: Op, a: &D::Bits, b: &D::Bits) -> D::Bits {
    let operation = Operation::new(op, Scalar::Int(d.width(a)));
    let operands = [a, b].map(|bits| d.defined_lane(bits.clone()));
    crate::eval(d, &operation, &Flags::NONE.into(), &operands).bits
}
