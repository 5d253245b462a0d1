//! Emits loads and stores, with the shuffles between the order of memory and that of the lanes.

use super::{Emitter, extract_lane, insert_lane, shuffle};
use crate::loops::vectorize::accesses::{Layout, Memory};
use crate::loops::vectorize::plan::Recipe;
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::intrinsics::Intrinsic;
use theriac_ir::{Access, Align, Context, Type, Value};

/// Returns the type and the callee of `llvm.masked.load` or `llvm.masked.store`, unless the module
/// uses its name for something else.
pub(crate) fn masked_callee(cx: &Context, is_store: bool, data: Type) -> Option<(Type, Value)> {
    let mask = cx.with_scalar(data, Type::I1);
    let (name, ty): (&[u8], _) = match is_store {
        true => {
            (b"llvm.masked.store", cx.function_type(Type::VOID, &[data, Type::PTR, mask], false))
        }
        false => (b"llvm.masked.load", cx.function_type(data, &[Type::PTR, mask, data], false)),
    };
    let name = Intrinsic::lookup(name)?.mangled_name(cx, &[data, Type::PTR]);
    Some((ty, cx.intrinsic_callee(&String::from_utf8_lossy(&name), ty)?))
}

impl Emitter<'_, '_> {
    /// Returns where the elements of a lane's iteration start.
    fn address(&mut self, recipe: &Recipe, memory: Memory, lane: u32) -> Value {
        let (cx, start, index) = (self.cx, self.scalar(recipe.operands[0]), self.index);
        let ahead = i64::from(self.part * self.stage.width + lane);
        // All accesses of a cluster share the variable part, and differ by a displacement.
        let key = (recipe.operands[0], memory.step);
        let known = self.addresses.iter().find(|entry| entry.0 == key).map(|entry| entry.1);
        let current = known.unwrap_or_else(|| {
            let code = &mut self.in_body();
            let current = match memory.step {
                step @ (1 | 2 | 4 | 8) => {
                    code.gep(Type::int(8 * step as u32), Flags::NONE, start, &[index])
                }
                step => {
                    let offset =
                        code.binary(Op::Mul, Flags::NONE, index, cx.small_int(Type::I64, step));
                    code.gep(Type::I8, Flags::NONE, start, &[offset])
                }
            };
            self.addresses.push((key, current));
            current
        });
        self.in_body().byte_offset(Flags::NONE, current, memory.offset + memory.step * ahead)
    }

    /// Returns the lane whose iteration is at `position` in the order of memory, or the reverse.
    fn mirrored(&self, memory: Memory) -> impl Fn(u32) -> u32 + use<> {
        let last = self.stage.width - 1;
        move |position| if memory.step < 0 { last - position } else { position }
    }

    /// The call claims no alignment, which need not hold where no lane is on.
    fn masked_call(&mut self, is_store: bool, data: Type, arguments: &[Value]) -> Value {
        let (ty, callee) = masked_callee(self.cx, is_store, data).expect("the name was checked");
        self.in_body().call(ty, callee, arguments)
    }

    /// Returns the mask that is the operand at `index`, if there is one, in the order of memory.
    fn mask(&mut self, recipe: &Recipe, memory: Memory, index: usize) -> Option<Value> {
        let (mask, width) = (self.vector(*recipe.operands.get(index)?), self.stage.width);
        Some(match memory.step < 0 {
            true => shuffle(&mut self.in_body(), &[mask], (0..width).rev()),
            false => mask,
        })
    }

    pub(super) fn invariant_load(&mut self, recipe: &Recipe, memory: Memory) -> Value {
        let start = self.scalar(recipe.operands[0]);
        let code = &mut self.ending(self.blocks.preheader);
        let address = code.byte_offset(Flags::NONE, start, memory.offset);
        code.load(recipe.ty, address, Access::simple(memory.align))
    }

    fn load_each_lane(
        &mut self,
        ty: Type,
        align: Align,
        mut address: impl FnMut(&mut Self, u32) -> Value,
    ) -> Value {
        (0..self.stage.width).fold(self.cx.poison(self.vector_type(ty)), |vector, lane| {
            let address = address(self, lane);
            let code = &mut self.in_body();
            let value = code.load(ty, address, Access::simple(align));
            insert_lane(code, vector, value, lane)
        })
    }

    pub(super) fn load(&mut self, recipe: &Recipe, memory: Memory) -> Value {
        let Layout::Contiguous { fields } = memory.layout else {
            let address = |this: &mut Self, lane| this.address(recipe, memory, lane);
            return self.load_each_lane(recipe.ty, memory.align, address);
        };
        let ty = self.cx.vector_type(recipe.ty, fields * self.stage.width);
        let address = self.address(recipe, memory, self.mirrored(memory)(0));
        match self.mask(recipe, memory, 1) {
            Some(mask) => self.masked_call(false, ty, &[address, mask, self.cx.poison(ty)]),
            None => self.in_body().load(ty, address, Access::simple(memory.align)),
        }
    }

    pub(super) fn field(&mut self, recipe: &Recipe, memory: Memory, field: u32) -> Value {
        let (whole, position) = (self.vector(recipe.operands[0]), self.mirrored(memory));
        match memory.layout {
            Layout::Contiguous { fields } if fields > 1 || memory.step < 0 => {
                let lanes = (0..self.stage.width).map(|lane| position(lane) * fields + field);
                shuffle(&mut self.in_body(), &[whole], lanes)
            }
            _ => whole,
        }
    }

    pub(super) fn gather(&mut self, recipe: &Recipe, source: Type, align: Align) -> Value {
        self.load_each_lane(recipe.ty, align, |this, lane| {
            let operands = recipe.operands.iter().map(|&id| this.lane(id, lane));
            let operands: SmallVec<[Value; 3]> = operands.collect();
            this.in_body().gep(source, Flags::NONE, operands[0], &operands[1..])
        })
    }

    fn lane(&mut self, id: usize, lane: u32) -> Value {
        self.scalars[id].unwrap_or_else(|| {
            let vector = self.vector(id);
            extract_lane(&mut self.in_body(), vector, lane)
        })
    }

    /// Returns the last store that it emits.
    pub(super) fn store(&mut self, recipe: &Recipe, memory: Memory) -> Value {
        let (access, width) = (Access::simple(memory.align), self.stage.width);
        let Layout::Contiguous { fields } = memory.layout else {
            let stores = (0..width).map(|lane| {
                let (value, address) =
                    (self.lane(recipe.operands[1], lane), self.address(recipe, memory, lane));
                self.in_body().store(value, address, access)
            });
            return stores.reduce(|_, last| last).expect("a vector has lanes");
        };
        let values =
            recipe.operands[1..=fields as usize].iter().map(|&id| self.vector(id)).collect();
        let lane_at = self.mirrored(memory);
        let value = match self.concatenated(values)[..] {
            [only] if memory.step > 0 => only,
            ref halves => {
                let lanes =
                    (0..fields * width).map(|at| at % fields * width + lane_at(at / fields));
                shuffle(&mut self.in_body(), halves, lanes)
            }
        };
        let address = self.address(recipe, memory, lane_at(0));
        match self.mask(recipe, memory, 1 + fields as usize) {
            Some(mask) => self.masked_call(true, self.editor.ty(value), &[value, address, mask]),
            None => self.in_body().store(value, address, access),
        }
    }

    /// Joins vectors in pairs until at most two are left, which one shuffle can read.
    fn concatenated(&mut self, mut vectors: Vec<Value>) -> Vec<Value> {
        let mut lanes = self.stage.width;
        while vectors.len() > 2 {
            lanes *= 2;
            let join = |pair: &[Value]| shuffle(&mut self.in_body(), pair, 0..lanes);
            vectors = vectors.chunks(2).map(join).collect();
        }
        vectors
    }
}
