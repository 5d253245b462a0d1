//! `call`, `invoke` and `callbr`, and their operand bundles.

use super::{Body, Shape};
use crate::bitstream::Record;
use crate::codes::call as bit;
use crate::codes::enumerations::decode_flags;
use crate::error::{Read, entry, fail, require};
use crate::read::globals::calling_convention;
use crate::read::upgrade;
use crate::read::values::Form;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{
    AttrKind, AttrList, Block, Bundle, CallSite, CallSiteId, Detail, TailKind, Type, Value,
    is_checked_by_form,
};

/// What a call's record says before its callee.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Head {
    op: Op,
    flags: Flags,
    attributes: AttrList,
    calling_convention: u16,
    tail: TailKind,
    function_type: Type,
}

/// Few heads are distinct, so each thread remembers what it has found out about them.
#[derive(Default)]
pub struct CallSites {
    ids: FxHashMap<Head, CallSiteId>,
    /// For each head of a call that the verifier will see, whether that check holds for later calls.
    checked: FxHashMap<Head, bool>,
    /// The head of the call that is being read, if its head alone decides whether it is well formed.
    pub candidate: Option<Head>,
}

impl Body<'_> {
    fn attribute_list(&self, record: &mut Record) -> Read<AttrList> {
        entry(&self.tables.attributes, record.take()?, "attribute list").copied()
    }

    pub(super) fn call(&mut self, record: &mut Record) -> Read<Shape> {
        let (attributes, bits) = (self.attribute_list(record)?, record.take()?);
        let fast_math = if bits & bit::FAST_MATH != 0 { record.take()? } else { 0 };
        let tail = match bits {
            _ if bits & bit::NO_TAIL != 0 => TailKind::NoTail,
            _ if bits & bit::MUST_TAIL != 0 => TailKind::MustTail,
            _ if bits & bit::TAIL != 0 => TailKind::Tail,
            _ => TailKind::None,
        };
        let convention = bits & !(bit::FAST_MATH | bit::NO_TAIL | bit::MUST_TAIL);
        let head =
            self.head(Op::Call, attributes, (convention ^ bit::EXPLICIT_TYPE) >> 1, record)?;
        self.finish_call(
            Head { flags: decode_flags(Op::Call, fast_math)?, tail, ..head },
            &[],
            record,
        )
    }

    pub(super) fn invoke(&mut self, record: &mut Record) -> Read<Shape> {
        let (attributes, bits) = (self.attribute_list(record)?, record.take()?);
        let destinations = [self.block_operand(record)?, self.block_operand(record)?];
        let head = self.head(Op::Invoke, attributes, bits ^ bit::INVOKE_EXPLICIT_TYPE, record)?;
        self.finish_call(head, &destinations, record)
    }

    pub(super) fn call_branch(&mut self, record: &mut Record) -> Read<Shape> {
        let (attributes, bits) = (self.attribute_list(record)?, record.take()?);
        let mut destinations = vec![self.block_operand(record)?];
        for _ in 0..record.take()? {
            destinations.push(self.block_operand(record)?);
        }
        let head = self.head(Op::CallBr, attributes, (bits ^ bit::EXPLICIT_TYPE) >> 1, record)?;
        self.finish_call(head, &destinations, record)
    }

    #[inline(always)]
    fn head(
        &self,
        op: Op,
        attributes: AttrList,
        convention: u64,
        record: &mut Record,
    ) -> Read<Head> {
        Ok(Head {
            op,
            flags: Flags::NONE,
            attributes,
            calling_convention: calling_convention(convention)?,
            tail: TailKind::None,
            function_type: self.tables.types.take(record)?,
        })
    }

    #[inline(always)]
    fn callee(&mut self, record: &mut Record) -> Read<Value> {
        let id = self.relative_id(record)?;
        if self.values.get(id).is_some_and(|slot| slot.value.is_none())
            && let Form::Callee(callee) = self.values.compound(id).form
        {
            return Ok(callee);
        }
        self.typed_value(id, record).map(|(callee, _)| callee)
    }

    fn finish_call(
        &mut self,
        mut head: Head,
        destinations: &[Block],
        record: &mut Record,
    ) -> Read<Shape> {
        let (cx, mut callee) = (self.cx, self.callee(record)?);
        let Some(signature) = cx.signature(head.function_type) else {
            fail!("a call does not have a function type");
        };
        for &ty in &signature.params {
            match ty {
                Type::METADATA => self.metadata_operand(record)?,
                _ => self.operand_of(ty, record)?,
            }
        }
        while signature.variadic && !record.is_empty() {
            self.operand(record)?;
        }
        if head.op == Op::CallBr {
            let (arguments, labels) = (&mut self.buffers.operands, destinations.len() - 1);
            upgrade::call_branch::upgrade(
                cx,
                &mut callee,
                &mut head.function_type,
                arguments,
                labels,
            );
        }
        if !self.editor.view().function_has(AttrKind::StrictFP) {
            head.attributes =
                upgrade::attributes::outside_strict_function(cx, head.attributes, callee);
        }
        let global = callee.as_global().map(|id| (id, cx.global(id)));
        if let Some((id, global)) = global
            && let Some(op) = self.tables.operations[id.0 as usize]
            && head.op == Op::Call
            && global.value_type == head.function_type
        {
            head.op = op;
        }
        // Apart from the head, only the types of the arguments matter to an ordinary call.
        let is_ordinary = global.is_some_and(|(_, global)| !global.name.starts_with(b"llvm."));
        if (is_ordinary || matches!(head.op, Op::LifetimeStart | Op::LifetimeEnd))
            && !signature.variadic
            && self.buffers.bundles.is_empty()
        {
            self.buffers.call_sites.candidate = Some(head);
        }
        let detail = Detail::Call(self.call_site(head));
        let operands = &mut self.buffers.operands;
        operands.append(&mut self.buffers.bundle_operands);
        operands.extend(destinations.iter().copied().map(Value::from));
        operands.extend(head.op.has_callee().then_some(callee));
        Ok(Shape { op: head.op, ty: signature.result, flags: head.flags, detail })
    }

    fn call_site(&mut self, head: Head) -> CallSiteId {
        let intern = |bundles| {
            self.cx.intern_call_site(CallSite {
                function_type: if head.op.has_callee() { head.function_type } else { Type::VOID },
                attributes: head.attributes,
                calling_convention: head.calling_convention,
                tail: head.tail,
                bundles,
            })
        };
        if !self.buffers.bundles.is_empty() {
            return intern(std::mem::take(&mut self.buffers.bundles));
        }
        *self.buffers.call_sites.ids.entry(head).or_insert_with(|| intern(SmallVec::new()))
    }

    /// Spares the verifier a call if it has seen one with the same head, or is about to.
    pub(super) fn mark_if_repeated(&mut self, call: Value, head: Head) {
        match self.buffers.call_sites.checked.get(&head) {
            Some(true) => self.editor.mark_verified(call),
            Some(false) => {}
            None => {
                let holds_for_others = is_checked_by_form(self.editor.view(), call);
                self.buffers.call_sites.checked.insert(head, holds_for_others);
            }
        }
    }

    pub(super) fn bundle(&mut self, record: &mut Record) -> Read<()> {
        let tag = *entry(&self.tables.bundle_tags, record.take()?, "bundle tag")?;
        while let Some(&next) = record.0.first() {
            if next == bit::METADATA_OPERAND {
                record.take()?;
                self.metadata_operand(record)?;
            } else {
                self.operand(record)?;
            }
        }
        require!(self.block < self.remainder.block_count, "an operand bundle belongs to no call");
        let operand_count = self.buffers.operands.len() as u32;
        self.buffers.bundles.push(Bundle { tag, operand_count });
        self.buffers.bundle_operands.append(&mut self.buffers.operands);
        Ok(())
    }
}
