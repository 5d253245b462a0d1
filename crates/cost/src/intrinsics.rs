//! Prices an intrinsic from the table, or else as its expansion, or else by scalarizing it.

use crate::model::variable_vectors;
use crate::operand::Operand;
use crate::{Cost, Element, Feature, Model, Shape};
use theriac_base::{Flags, FloatPredicate, IntPredicate, Op};
use theriac_ir::intrinsics::Intrinsic;
use theriac_ir::{AttrKind, Value, View};

/// The cost of a call into the math library.
const LIBRARY_CALL: Cost = Cost([10, 1, 10, 10]);
const EXPENSIVE: Cost = Cost::flat(4);
/// The intrinsics that generate no code and are not [`Op`]s.
const FREE: &str = "annotation ptr.annotation var.annotation pseudoprobe arithmetic.fence \
    invariant.start invariant.end launder.invariant.group strip.invariant.group ssa.copy \
    threadlocal.address experimental.widenable.condition experimental.gc.result \
    experimental.gc.relocate allow.runtime.check allow.ubsan.check coro.alloc coro.begin coro.free \
    coro.end coro.frame coro.size coro.align coro.suspend coro.subfn.addr";

impl Model<'_> {
    pub(crate) fn intrinsic(self, view: View<'_>, call: Value) -> Option<Cost> {
        use Op::*;
        let (cx, op, arguments) = (view.cx, view.op(call), view.call_arguments(call));
        match op {
            Assume | LifetimeStart | LifetimeEnd | NoAliasScopeDecl | IsConstant | ObjectSize
            | SideEffect => return Some(Cost::FREE),
            Memcpy => return Some(EXPENSIVE),
            MemcpyInline
            | Memmove
            | Memset
            | MemsetInline
            | Trap
            | DoNothing
            | VScale
            | StepVector
            | Expect
            | ExpectWithProbability => {
                return Some(Cost::BASIC);
            }
            _ => {}
        }
        let shape_of = |value| Shape::of(cx, view.ty(value));
        let shape = shape_of(arguments[0])?;
        let constant = |index: usize| cx.signed_value(arguments[index]);
        Some(match op {
            Ctlz | Cttz if arguments[1] == Value::TRUE => {
                let measured = self.measured(&[op.name(), "/nonzero"].concat(), shape);
                measured.unwrap_or_else(|| self.operation(op, shape))
            }
            Bswap if self.folds_into_access(view, call, shape) => Cost::FREE,
            Fshl | Fshr => {
                let amount = Operand::of(view, arguments[2]);
                self.funnel_shift(op, shape, arguments[0] == arguments[1], amount)
            }
            Powi => match constant(1).filter(|&power| is_worth_unrolling(view, power)) {
                Some(power) => self.power(shape, power),
                None => self.lane_by_lane(view, call, Cost::BASIC)?,
            },
            IsFPClass | Frexp | Lround | Llround => self.lane_by_lane(view, call, Cost::BASIC)?,
            MinNum | MaxNum | ReduceFMin | ReduceFMax if view.flags(call).contains(Flags::NNAN) => {
                let measured = self.measured(&[table_name(op), "/nnan"].concat(), shape);
                measured.unwrap_or_else(|| match reduction_step(op) {
                    Some(step) => self.reduction(op, step, shape),
                    None => self.operation(op, shape),
                })
            }
            SCmp | UCmp => {
                let predicate = if op == SCmp { IntPredicate::Sgt } else { IntPredicate::Ugt };
                let result = shape_of(call)?;
                let widen = self.cast(ZExt, shape.with_element(Element::I1), result);
                (self.icmp(predicate, shape, Operand::ANY) + widen) * 2
                    + self.arithmetic(Sub, result, Operand::ANY)
            }
            FPToSISat | FPToUISat => self.saturating_conversion(op, shape, shape_of(call)?),
            Lrint | Llrint => self.cast(FPToSI, shape, shape_of(call)?),
            ReduceFAdd | ReduceFMul => {
                let (vector, step) = (shape_of(arguments[1])?, reduction_step(op)?);
                match view.flags(call).contains(Flags::REASSOC) {
                    true => self.reduction(op, step, vector),
                    false => self.extract_all(vector) + self.operation(step, shape) * vector.lanes,
                }
            }
            VectorReverse if self.legal(shape).parts > 1 => self.permute(shape, 1),
            VectorReverse => self.measured("reverse", shape).unwrap_or(Cost::BASIC),
            SMulFix | UMulFix => self.fixed_point_product(op, shape),
            VectorExtract => (self.extract_subvector(shape, constant(1)? as u32, shape_of(call)?))
                .unwrap_or_else(|| self.permute(shape, 1)),
            _ => match (reduction_step(op), self.expanded(op, shape)) {
                (Some(step), _) => self.reduction(op, step, shape),
                (_, Some(cost)) => cost,
                _ => self.lane_by_lane(view, call, self.operation(op, shape.scalar()))?,
            },
        })
    }

    /// Prices a call to an `llvm.*` function that is not an [`Op`].
    pub(crate) fn named_intrinsic(self, view: View<'_>, call: Value) -> Option<Cost> {
        let Some(intrinsic) = Intrinsic::lookup(&view.called_function(call)?.name) else {
            return Some(Cost::BASIC);
        };
        let shape_of = |value| Shape::of(view.cx, view.ty(value));
        let is_constant = |index| view.operand(call, index).is_constant();
        match intrinsic.name() {
            name @ ("masked.load" | "masked.gather" | "masked.expandload") => {
                Some(self.masked_access(name, shape_of(call)?, is_constant(1)))
            }
            name @ ("masked.store" | "masked.scatter" | "masked.compressstore") => {
                Some(self.masked_access(name, shape_of(view.operand(call, 0))?, is_constant(2)))
            }
            "experimental.memset.pattern" => Some(EXPENSIVE),
            "sincos" | "sincospi" | "modf" => {
                let shape = shape_of(view.operand(call, 0))?;
                let operands = variable_vectors(view, call);
                Some(
                    LIBRARY_CALL * shape.lanes
                        + self.scalarized(shape, &operands)
                        + self.insert_all(shape),
                )
            }

            name if FREE.split_ascii_whitespace().any(|free| free == name) => Some(Cost::FREE),
            name => match predicated_operation(name) {
                Some(op) => Some(self.operation(op, shape_of(call)?)),
                None => self.lane_by_lane(view, call, Cost::BASIC),
            },
        }
    }

    fn lane_by_lane(self, view: View<'_>, call: Value, each: Cost) -> Option<Cost> {
        let ty = view.ty(call);
        if !ty.is_vector() {
            return Some(each);
        }
        let result = Shape::of(view.cx, ty)?;
        Some(each * result.lanes + self.scalarized(result, &variable_vectors(view, call)))
    }

    /// Returns whether a `bswap` folds into a load or store as `movbe`.
    fn folds_into_access(self, view: View<'_>, swap: Value, shape: Shape) -> bool {
        let source = view.operand(swap, 0);
        let is_stored =
            view.has_one_use(swap) && view.users(swap).all(|user| view.op(user) == Op::Store);
        self.has(Feature::Movbe)
            && self.has(Feature::FastMovbe)
            && !shape.is_vector()
            && (is_stored || view.op(source) == Op::Load && view.has_one_use(source))
    }

    /// Prices a binary operation, or an intrinsic whose operands and result all have one shape.
    pub fn operation(self, op: Op, shape: Shape) -> Cost {
        if op.is_binary() {
            return self.arithmetic(op, shape, Operand::ANY);
        }
        self.expanded(op, shape).unwrap_or_else(|| match shape.is_vector() {
            true => self.operation(op, shape.scalar()) * shape.lanes + self.scalarized(shape, &[]),
            false if shape.element > Element::Bf16 => LIBRARY_CALL,
            false => Cost::BASIC,
        })
    }

    /// Prices an operation from its row or its expansion. Returns `None` if it has neither.
    fn expanded(self, op: Op, shape: Shape) -> Option<Cost> {
        use Op::*;
        if let Some(cost) = self.measured(table_name(op), shape) {
            return Some(cost);
        }
        let step = |op| self.operation(op, shape);
        let compare = |predicate| self.icmp(predicate, shape, Operand::ANY);
        let choose = |predicate| compare(predicate) + self.select(shape);
        let parts = self.legal(shape).parts;
        let has_instructions = matches!(shape.element, Element::F32 | Element::F64);
        // A type that is split pays twice for each part.
        let native = Cost::BASIC * if parts > 1 { 2 * parts } else { 1 };
        let flags = || self.operation(Xor, shape.with_element(Element::I1));
        Some(match op {
            SMin | SMax => choose(IntPredicate::Sgt),
            UMin | UMax => choose(IntPredicate::Ugt),
            Abs => choose(IntPredicate::Sgt) + step(Sub),
            UAddWithOverflow => step(Add) + compare(IntPredicate::Ult),
            USubWithOverflow => step(Sub) + compare(IntPredicate::Ugt),
            SAddWithOverflow | SSubWithOverflow => {
                step(Add) + compare(IntPredicate::Sgt) * 2 + flags()
            }
            UAddSat => step(UAddWithOverflow) + self.select(shape),
            USubSat => step(USubWithOverflow) + self.select(shape),
            SAddSat => step(SAddWithOverflow) + choose(IntPredicate::Sgt) + self.select(shape),
            SSubSat => step(SSubWithOverflow) + choose(IntPredicate::Sgt) + self.select(shape),
            Fma if self.has(Feature::Fma) && has_instructions => native,
            Floor | Ceil | FTrunc | Rint | NearbyInt | RoundEven
                if self.has(Feature::Sse41) && has_instructions =>
            {
                native
            }
            FMulAdd if self.has(Feature::Fma) => step(Fma),
            Canonicalize => Cost::BASIC * (2 * parts),
            FMulAdd => step(FMul) + step(FAdd),
            PtrMask => step(And),
            _ => return None,
        })
    }

    fn funnel_shift(self, op: Op, shape: Shape, is_rotate: bool, amount: Operand) -> Cost {
        let name = match (is_rotate, op) {
            (true, Op::Fshl) => "rotl",
            (true, _) => "rotr",
            _ => op.name(),
        };
        let variant = if amount.is_constant { amount.variant() } else { "" };
        self.measured(&[name, variant].concat(), shape).unwrap_or_else(|| {
            let shift = |op| self.arithmetic(op, shape, amount.plain());
            let step = |op| self.operation(op, shape);
            let mut cost = shift(Op::Shl) + shift(Op::LShr) + step(Op::Or) + step(Op::Sub);
            if !amount.is_constant {
                cost += step(Op::And);
            }
            if !is_rotate && !amount.is_constant {
                cost += self.icmp(IntPredicate::Eq, shape, Operand::ANY) + self.select(shape);
            }
            cost
        })
    }

    /// Prices a multiplication at twice the width, and the joining of the product's middle bits.
    fn fixed_point_product(self, op: Op, shape: Shape) -> Cost {
        let wide = match shape.element {
            Element::I64 => Shape { words: 2 * shape.words, ..shape },
            narrow => shape.with_element(Element::int(2 * narrow.bits())),
        };
        let extension = if op == Op::SMulFix { Op::SExt } else { Op::ZExt };
        let shift = |op| self.arithmetic(op, shape, Operand::CONSTANT);
        (self.cast(extension, shape, wide) + self.cast(Op::Trunc, wide, shape)) * 2
            + self.operation(Op::Mul, wide)
            + shift(Op::Shl)
            + shift(Op::LShr)
            + self.operation(Op::Or, shape)
    }

    /// Prices `powi` as repeated squaring.
    fn power(self, shape: Shape, power: i64) -> Cost {
        let size = power.unsigned_abs();
        let multiplications = (64 - size.leading_zeros() + size.count_ones()).saturating_sub(2);
        self.operation(Op::FMul, shape) * multiplications
            + self.operation(Op::FDiv, shape) * u32::from(power < 0)
    }

    fn saturating_conversion(self, op: Op, from: Shape, to: Shape) -> Cost {
        if !to.is_vector() {
            return Cost::BASIC * (2 * to.words);
        }
        let clamp = self.operation(Op::MinNum, from) * 2;
        if op == Op::FPToUISat {
            return clamp + self.cast(Op::FPToUI, from, to);
        }
        clamp
            + self.cast(Op::FPToSI, from, to)
            + self.fcmp(FloatPredicate::Uno, from)
            + self.select(to)
    }

    /// Prices a reduction. Registers are combined into one, which is then halved until one lane is
    /// left.
    fn reduction(self, op: Op, step: Op, shape: Shape) -> Cost {
        if let Some(cost) = self.measured(table_name(op), shape).filter(|_| shape.is_vector()) {
            return cost;
        }
        let legal = self.legal(shape);
        let mut cost = self.operation(step, legal.part) * (legal.parts - 1);
        let mut left = legal.part;
        while left.is_vector() {
            let half = left.with_lanes(left.lanes / 2);
            let xmm = if left.bits() > 128 {
                half
            } else {
                left.with_lanes(legal.part.lanes.min(128 / left.element.bits()))
            };
            cost += self.operation(step, xmm);
            cost += match left.bits() {
                129.. => Cost::BASIC,
                128 => self.permute(Shape::new(Element::I64, 2), 1),
                64 => self.permute(Shape::new(Element::I32, 4), 1),
                bits => {
                    let words = Shape::new(Element::int(bits), 128 / bits.max(8));
                    self.arithmetic(Op::LShr, words, Operand::CONSTANT)
                }
            };
            left = half;
        }
        cost + self.extract(shape, 0)
    }
}

/// Returns the binary operation that a `vp.*` intrinsic applies to its enabled lanes.
fn predicated_operation(name: &str) -> Option<Op> {
    let plain = name.strip_prefix("vp.")?;
    Op::ALL.iter().copied().find(|op| op.is_binary() && op.name() == plain)
}

fn is_worth_unrolling(view: View<'_>, power: i64) -> bool {
    let size = power.unsigned_abs();
    let attrs = view.function_attrs();
    let minds_size = attrs.has(AttrKind::OptSize) || attrs.has(AttrKind::MinSize);
    !minds_size || size.count_ones() + size.max(1).ilog2() < 7
}

/// Operations that mirror each other share rows.
fn table_name(op: Op) -> &'static str {
    match op {
        Op::MaxNum => Op::MinNum.name(),
        Op::Maximum => Op::Minimum.name(),
        Op::MaximumNum => Op::MinimumNum.name(),
        Op::Ceil | Op::FTrunc | Op::Rint | Op::NearbyInt | Op::RoundEven => Op::Floor.name(),
        Op::ReduceOr => Op::ReduceAnd.name(),
        Op::ReduceFMax => Op::ReduceFMin.name(),
        _ => op.name(),
    }
}

fn reduction_step(op: Op) -> Option<Op> {
    use Op::*;
    Some(match op {
        ReduceAdd => Add,
        ReduceMul => Mul,
        ReduceAnd => And,
        ReduceOr => Or,
        ReduceXor => Xor,
        ReduceUMin => UMin,
        ReduceUMax => UMax,
        ReduceSMin => SMin,
        ReduceSMax => SMax,
        ReduceFAdd => FAdd,
        ReduceFMul => FMul,
        ReduceFMin => MinNum,
        ReduceFMax => MaxNum,
        ReduceFMinimum => Minimum,
        ReduceFMaximum => Maximum,
        _ => return None,
    })
}
