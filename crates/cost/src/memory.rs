//! Loads, stores, masked accesses and address arithmetic.

use crate::model::CONTROL_FLOW;
use crate::operand::Operand;
use crate::{Cost, CostKind, Element, Feature, Model, Shape};
use theriac_base::Op;
use theriac_ir::{Align, Detail, Os, Value, View};

const LOAD_LATENCY: i64 = 4;
const AGGREGATE_THROUGHPUT: i64 = 4;
/// How far past a symbol the small code model can still address.
const SYMBOL_REACH: i64 = 16 << 20;

pub(crate) struct Transfer {
    pub load: Cost,
    pub store: Cost,
}

impl Model<'_> {
    pub(crate) fn access(self, view: View<'_>, inst: Value) -> Option<Cost> {
        let is_load = view.op(inst) == Op::Load;
        let value = if is_load { inst } else { view.operand(inst, 0) };
        let ty = view.ty(value);
        let throughput = match Shape::of(view.cx, ty) {
            None if ty.is_vector() => return None,
            None => AGGREGATE_THROUGHPUT,
            Some(shape) => {
                let align = view.access(inst)?.align;
                // A constant that is not an immediate is first loaded from the constant pool.
                let is_pooled = Operand::of(view, value).is_constant
                    && (shape.element.is_float() || self.legal(shape).register.is_vector());
                let pool =
                    if is_pooled { self.moves(shape, view.cx.abi_align(ty), true) } else { 0 };
                self.moves(shape, align, is_load) + pool
            }
        };
        let pointer = view.accessed_pointer(inst)?;
        let is_indexed = view.op(pointer) == Op::GetElementPtr
            && view.operands(pointer)[1..].iter().any(|index| !index.is_constant());
        let others = match is_load {
            true => Cost::BASIC.with(CostKind::Latency, LOAD_LATENCY),
            false => Cost::flat(1 + i64::from(is_indexed)),
        };
        Some(others.with(CostKind::Throughput, throughput))
    }

    /// Returns the costs of a load and a store, for operations that go through memory.
    pub(crate) fn transfer(self, shape: Shape) -> Transfer {
        let align = Align::from_log2(shape.bits().div_ceil(8).next_power_of_two().ilog2() as u8);
        let cost =
            |is_load| Cost::BASIC.with(CostKind::Throughput, self.moves(shape, align, is_load));
        Transfer { load: cost(true), store: cost(false) }
    }

    /// Counts the moves of a vector, each of which takes the largest piece that still fits.
    fn moves(self, shape: Shape, align: Align, is_load: bool) -> i64 {
        let legal = self.legal(shape);
        let (register, lane_bits) = (legal.register.bits(), shape.element.bits());
        if !legal.register.is_vector() || register < 8 {
            return legal.parts.into();
        }
        let (mut moves, mut done) = (0, 0);
        let mut piece = register;
        while done < shape.bits() {
            let may_overread = is_load && align.bytes() * 8 >= piece.into();
            if shape.bits() - done < piece && !may_overread && piece > 8 {
                piece /= 2;
                continue;
            }
            let starts_xmm = done % piece.max(128) == 0;
            moves += u32::from(starts_xmm && done % register != 0 && lane_bits > 1);
            if piece <= 32 && done % register != 0 {
                moves += match starts_xmm {
                    true => u32::from(!shape.element.is_float()),
                    false => self.piece_insertions(piece, is_load),
                };
            }
            let is_slow = piece < 32 || piece == 256 && self.has(Feature::SlowUnaligned32);
            moves += 1 + u32::from(is_slow);
            done += piece;
        }
        moves.into()
    }

    /// Counts the instructions that move a piece of 32 bits or less into or out of the middle of a
    /// register.
    fn piece_insertions(self, bits: u32, is_load: bool) -> u32 {
        match bits {
            _ if bits == 16 || self.has(Feature::Sse41) => 1,
            32 if is_load => 4,
            8 if is_load => 16,
            _ => 2,
        }
    }

    /// Prices the masked intrinsic `name`. `data` is the vector that it loads or stores.
    pub(crate) fn masked_access(self, name: &str, data: Shape, mask_is_constant: bool) -> Cost {
        let is_load = matches!(name, "masked.load" | "masked.gather" | "masked.expandload");
        let is_contiguous = matches!(name, "masked.load" | "masked.store");
        let legal = self.legal(data);
        let has_instruction =
            self.has(Feature::Avx512Bw) || self.has(Feature::Avx) && data.element.bits() >= 32;
        if is_contiguous && has_instruction && legal.register.is_vector() {
            let each = match (self.has(Feature::Avx512), is_load) {
                (true, _) => 1,
                (_, true) => 2,
                _ => 8,
            };
            let pads_mask = legal.register.lanes * legal.parts > data.lanes;
            return Cost::BASIC * (each * legal.parts + u32::from(pads_mask));
        }
        let lanes = if is_load { self.insert_all(data) } else { self.extract_all(data) };
        let mask = data.with_element(if is_contiguous { Element::I8 } else { Element::I1 });

        let accesses = lanes + self.transfer(data.scalar()).store * data.lanes;
        let branches = self.extract_all(mask) + CONTROL_FLOW * data.lanes;
        if is_contiguous {
            return accesses + branches + Cost::BASIC * data.lanes;
        }
        self.measured_exactly(name, data).unwrap_or_else(|| {
            // Without `pextrq` even the first pointer of a register takes a shuffle.
            let shuffles = if self.has(Feature::Sse41) { 0 } else { data.lanes / 2 };
            let pointers =
                self.extract_all(data.with_element(Element::I64)) + Cost::BASIC * shuffles;
            let tests = branches + Cost::flat((!data.is_vector()).into());
            accesses + pointers + tests * u32::from(!mask_is_constant)
        })
    }

    /// Prices a `getelementptr`. It is free if it fits base + index × scale + 32-bit displacement.
    pub(crate) fn address(self, view: View<'_>, gep: Value) -> Cost {
        let (Detail::Gep(source), [base, indices @ ..]) = (view.detail(gep), view.operands(gep))
        else {
            return Cost::BASIC;
        };
        let global = base.as_global().map(|id| view.cx.global(id));
        let fits = view.cx.gep_offsets(source, indices).is_some_and(|offsets| {
            let scale = match *offsets.variable {
                [] => 0,
                [(_, scale)] => scale,
                _ => return false,
            };
            let is_near = i32::try_from(offsets.constant).is_ok();
            let Some(global) = global else { return is_near && matches!(scale, 0 | 1 | 2 | 4 | 8) };
            let is_direct = global.dso_local || global.linkage.is_local();
            let is_position_independent = matches!(view.cx.triple.os(), Os::Darwin | Os::Windows);
            is_direct
                && !indices.is_empty()
                && match is_position_independent {
                    true => offsets.constant == 0 && scale <= 1,
                    false => {
                        is_near && offsets.constant < SYMBOL_REACH && matches!(scale, 0..=5 | 8 | 9)
                    }
                }
        });
        Cost::flat((!fits).into())
    }
}
