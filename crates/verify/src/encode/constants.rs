//! Constants as lanes, and constant globals as bytes.

use theriac_base::Op;
use theriac_ir::{Constant, GlobalId, GlobalKind, Linkage, MetadataKind, Type, Value};
use theriac_smt::Term;

use super::Encoder;
use super::compute::Computation;
use super::shape::element_count;
use crate::Stop;
use crate::model::{Family, Lane, Lanes, Provenance, Reach, Symbol, Word, global_name, undef_byte};

/// Larger constants have unknown contents.
const MAX_IMAGE_BYTES: u64 = 1 << 15;
const MAX_DEPTH: u32 = 64;

impl Encoder<'_, '_> {
    pub(super) fn constant(&mut self, value: Value) -> Result<Lanes, Stop> {
        self.nested_constant(value, 0)
    }

    fn nested_constant(&mut self, value: Value, depth: u32) -> Result<Lanes, Stop> {
        let (t, cx, env) = (self.t, self.view.cx, self.env);
        if let Some(bits) = cx.int_value(value).or_else(|| cx.float_bits(value).cloned()) {
            self.leaves(cx.constant_type(value))?;
            return Ok([env.scalar(t.constant(bits), Term::FALSE)].into());
        }
        if depth > MAX_DEPTH {
            return Err(Stop::unsupported(format!("constants nested more than {MAX_DEPTH} deep")));
        }
        let ty = cx.constant_type(value);
        let leaves = self.leaves(ty)?;
        if let Some(global) = value.as_global() {
            return self.global(global, depth);
        }
        let Some(constant) = cx.constant(value) else { return Ok(Lanes::new()) };
        Ok(match constant {
            Constant::Zero => {
                let zero = |leaf: &super::Leaf| {
                    let provenance =
                        if leaf.ty.is_pointer() { env.null_provenance() } else { env.nothing };
                    Lane { bits: t.zero(leaf.width), poison: Term::FALSE, provenance }
                };
                leaves.iter().map(zero).collect()
            }
            Constant::Poison => {
                leaves.iter().map(|x| env.scalar(t.zero(x.width), Term::TRUE)).collect()
            }
            Constant::Undef => {
                let undef = |x: &super::Leaf| {
                    env.scalar(self.choose(x.width, Family::Undef, true), Term::FALSE)
                };
                leaves.iter().map(undef).collect()
            }
            Constant::Splat(lane) => {
                Lanes::from_elem(self.nested_constant(*lane, depth + 1)?[0], leaves.len())
            }
            Constant::Bytes(bytes) => {
                bytes.iter().map(|&byte| env.scalar(t.int(8, byte.into()), Term::FALSE)).collect()
            }
            Constant::Aggregate(elements) => {
                let mut lanes = Lanes::new();
                for &element in elements {
                    lanes.extend(self.nested_constant(element, depth + 1)?);
                }
                lanes
            }
            Constant::Expr(expr) if expr.in_range.is_none() => {
                let lanes =
                    expr.operands.iter().map(|&operand| self.nested_constant(operand, depth + 1));
                let lanes = lanes.collect::<Result<Vec<_>, _>>()?;
                let (op, flags, detail, operands) =
                    (expr.op, expr.flags, expr.detail, &*expr.operands);
                self.compute(Computation { op, ty, flags, detail, operands }, lanes)?
            }
            Constant::Expr(_) => return Err(Stop::unsupported("`inrange`")),
            _ => return Err(Stop::unsupported("block addresses and other special constants")),
        })
    }

    fn global(&mut self, id: GlobalId, depth: u32) -> Result<Lanes, Stop> {
        let global = self.view.cx.global(id);
        match global.kind {
            GlobalKind::Alias { aliasee } if !self.view.cx.is_interposable(global) => {
                return self.nested_constant(aliasee, depth + 1);
            }
            // Its address may be zero, or lie in another object.
            _ if global.attachments.iter().any(|x| x.kind == MetadataKind::ABSOLUTE_SYMBOL) => {
                return Err(Stop::unsupported("the address of an `!absolute_symbol`"));
            }
            GlobalKind::Variable(_) | GlobalKind::Function(_) => {}
            _ => {
                return Err(Stop::unsupported(
                    "the address of an ifunc, or of an alias that can be replaced",
                ));
            }
        }
        let provenance =
            Provenance::of(self.t, self.env.global_number(&global_name(self.view.cx, id))?);
        let bits = self.env.outer_base(provenance.object);
        let mut address = Lane { bits, poison: Term::FALSE, provenance };
        if global.linkage == Linkage::ExternWeak {
            let number = provenance.known_object(self.t).unwrap_or(0);
            let is_absent = self.env.symbols.variable(Symbol::IsAbsent(number), 1);
            self.doubt_if(is_absent, "an `extern_weak` global may be null");
            address = Lane::ite(self.t, is_absent, self.env.null(), address);
        }
        Ok([address].into())
    }

    /// Makes the contents known of the constant globals that a pointer is known to be able to name.
    pub(super) fn prepare_constants(&mut self, reach: Reach) -> Result<(), Stop> {
        for object in self.env.named_in(reach) {
            let id = self.env.global(object).and_then(|global| global.ids[self.role as usize]);
            let Some(global) = id.map(|id| self.view.cx.global(id)) else { continue };
            let size =
                self.view.cx.alloc_size(global.value_type).filter(|&size| size <= MAX_IMAGE_BYTES);
            if let (Some(initializer), Some(size)) =
                (self.view.cx.constant_initializer(global), size)
                && !self.store.images.contains_key(&object)
            {
                let undef = Word { bits: self.t.zero(8), bytes: [undef_byte(self.env)][..].into() };
                let mut image = vec![undef; size as usize];
                self.paint(&mut image, initializer, global.value_type)?;
                self.store.images.insert(object, image);
            }
        }
        Ok(())
    }

    fn paint(&mut self, image: &mut [Word], initializer: Value, ty: Type) -> Result<(), Stop> {
        let cx = self.view.cx;
        let mut stack = vec![(initializer, ty, 0)];
        while let Some((value, ty, start)) = stack.pop() {
            if cx.is_undef(value) || self.alloc_size(ty)? == 0 {
                continue;
            }
            if cx.is_zero(value) && ty.is_aggregate() {
                let zero = self.word_of_bits(self.env.scalar(self.t.zero(8), Term::FALSE));
                image[start..start + self.alloc_size(ty)? as usize].fill(zero);
            } else if ty.is_aggregate() {
                for index in 0..element_count(cx, ty, 1).unwrap_or(0) {
                    let (offset, field) = self.field(ty, index)?;
                    let element =
                        cx.element(value, index).ok_or_else(|| self.unsupported_instruction())?;
                    stack.push((element, field, start + offset as usize));
                }
            } else {
                if cx.constant_operands(value).iter().any(|&lane| cx.is_undef(lane))
                    || cx.as_expr(value).is_some_and(|expr| expr.op == Op::AddrSpaceCast)
                {
                    return Err(Stop::unsupported("a constant global with undef vector lanes"));
                }
                let lanes = self.constant(value)?;
                for (offset, word) in self.words_of(ty, &lanes, true)? {
                    for index in 0..word.bytes.len() {
                        image[start + offset as usize + index] =
                            word.slice(self.t, index, index + 1);
                    }
                }
            }
        }
        Ok(())
    }
}
