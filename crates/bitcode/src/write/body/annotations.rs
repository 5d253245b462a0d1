//! The blocks that end a body: the names of its values, and its attachments.

use super::Body;
use crate::codes::{block, metadata, names};
use crate::write::globals::attachments;
use theriac_ir::{Attachment, MetadataKind, Type, Value};

impl Body<'_> {
    /// Enters a block before its first record, so that no empty block is written.
    fn enter_once(&mut self, id: u32, is_open: &mut bool) {
        if !std::mem::replace(is_open, true) {
            self.out().enter(id);
        }
    }

    pub(super) fn names(&mut self, nodes: &[Value]) {
        let (f, mut is_open) = (self.f.function, false);
        let values = f.arguments().chain(nodes.iter().copied());
        for value in values.chain(f.blocks().map(Value::from)) {
            // A pass may leave a name on an instruction that no longer gives a value.
            let Some(name) = f.name(value).filter(|_| self.f.ty(value) != Type::VOID) else {
                continue;
            };
            self.enter_once(block::VALUE_NAMES, &mut is_open);
            match value.is_local() {
                true => self.scratch.out.absolute(self.id(value)),
                false => self.destination(value),
            }
            self.out().text(name);
            self.out().end(if value.is_local() { names::VALUE } else { names::BLOCK });
        }
        if is_open {
            self.out().exit();
        }
    }

    pub(super) fn attachments(&mut self, nodes: &[Value]) {
        let (f, mut is_open) = (self.f, false);
        if !f.global().attachments.is_empty() {
            self.enter_once(block::ATTACHMENTS, &mut is_open);
            attachments(self.out(), &f.global().attachments);
            self.out().end(metadata::ATTACHMENT);
        }
        for (index, &inst) in nodes.iter().filter(|&&node| !f.op(node).is_record()).enumerate() {
            let odd_location = f
                .debug_location(inst)
                .filter(|&node| self.has_odd_locations && f.cx.metadata.location(node).is_none());
            if f.attachments(inst).is_empty() && odd_location.is_none() {
                continue;
            }
            self.enter_once(block::ATTACHMENTS, &mut is_open);
            self.out().number(index as u64);
            let debug = odd_location.map(|node| Attachment { kind: MetadataKind::DBG, node });
            attachments(self.out(), debug.as_slice());
            attachments(self.out(), f.attachments(inst));
            self.out().end(metadata::ATTACHMENT);
        }
        if is_open {
            self.out().exit();
        }
    }
}
