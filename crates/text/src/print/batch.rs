//! Prints bodies while they are in the cache, before the module can be numbered.
//!
//! A printed batch has a *placeholder* wherever the text needs a number, or a label in another
//! body. A placeholder is one byte that is not ASCII, followed by the four bytes of a handle.
//! Everything else that is printed is ASCII.

use std::ops::Range;

use theriac_ir::intrinsics::{CalleeSearch, MissingCallee};
use theriac_ir::{Context, Function, GlobalId, Metadata, Type, Value, View};

use super::function::Scratch;
use super::numbering::{MentionCollector, Mentions, Numbering};
use super::writer::{Texts, Writer};
use crate::bytes::run_length;

#[derive(Clone, Copy)]
pub enum Placeholder {
    /// An attribute group, by the index of its set.
    Group(usize),
    NumberedStruct(Type),
    Metadata(Metadata),
    BlockAddress(Value),
}

impl Placeholder {
    #[inline]
    pub fn to_bytes(self) -> [u8; 5] {
        let (kind, handle) = match self {
            Placeholder::Group(index) => (0x80, index as u32),
            Placeholder::NumberedStruct(ty) => (0x81, ty.bits()),
            Placeholder::Metadata(metadata) => (0x82, metadata.index() as u32),
            Placeholder::BlockAddress(address) => (0x83, address.bits()),
        };
        let [a, b, c, d] = handle.to_le_bytes();
        [kind, a, b, c, d]
    }

    #[inline]
    fn from_bytes([kind, handle @ ..]: [u8; 5]) -> Placeholder {
        let handle = u32::from_le_bytes(handle);
        match kind {
            0x80 => Placeholder::Group(handle as usize),
            0x81 => Placeholder::NumberedStruct(Type::from_bits(handle)),
            0x82 => Placeholder::Metadata(Metadata::from_index(handle)),
            _ => Placeholder::BlockAddress(Value::from_bits(handle)),
        }
    }
}

/// The text of some neighbouring definitions, each with the declarations before it.
pub struct PrintedBatch {
    /// The range of globals that the batch covers.
    pub(super) ids: Range<u32>,
    pub(super) text: Box<[u8]>,
    pub(super) mentions: Mentions,
    pub(super) missing: Vec<MissingCallee>,
}

/// Prints the batches of one thread, and keeps its buffers and caches between them.
#[derive(Default)]
pub struct BatchPrinter {
    numbering: Option<Numbering>,
    buffer: Vec<u8>,
    texts: Texts,
    scratch: Scratch,
    /// These skip what they have met before, which is valid only while batches come in order.
    searches: Option<(MentionCollector, CalleeSearch)>,
    end: u32,
}

impl BatchPrinter {
    /// Prints a batch. The bodies must be neighbours in the module, and their names must not clash.
    pub fn print(&mut self, cx: &Context, bodies: &[Function]) -> PrintedBatch {
        let mut bodies: Vec<&Function> = bodies.iter().collect();
        bodies.sort_unstable_by_key(|body| body.id());
        let has_body =
            |&id: &u32| cx.global(GlobalId(id)).as_function().is_some_and(|f| f.has_body);
        let start = (0..bodies[0].id().0).rfind(has_body).map_or(0, |previous| previous + 1);
        let ids = start..bodies[bodies.len() - 1].id().0 + 1;
        if start < std::mem::replace(&mut self.end, ids.end) {
            self.searches = None;
        }
        let (collector, callees) = self
            .searches
            .get_or_insert_with(|| (MentionCollector::new(cx), CalleeSearch::among_edited_calls()));
        let numbering = self.numbering.get_or_insert_with(|| Numbering::for_batches(cx));
        let (out, texts) = (std::mem::take(&mut self.buffer), std::mem::take(&mut self.texts));
        let mut writer = Writer { cx, numbering, out, texts };
        let (mut bodies, mut missing) = (bodies.into_iter().peekable(), Vec::new());
        for id in ids.clone().map(GlobalId).filter(|&id| cx.global(id).as_function().is_some()) {
            let body = bodies.next_if(|body| body.id() == id);
            writer.function(id, body, &mut self.scratch);
            collector.function(cx, id, body);
            missing
                .extend(body.into_iter().flat_map(|body| callees.missing_in(View::new(cx, body))));
        }
        let text = writer.out.as_slice().into();
        writer.out.clear();
        (self.buffer, self.texts) = (writer.out, writer.texts);
        PrintedBatch { ids, text, mentions: collector.take(), missing }
    }
}

impl Writer<'_> {
    /// Writes the placeholder and returns true, if a batch is being printed.
    #[inline(always)]
    pub fn writes_placeholder(&mut self, placeholder: Placeholder) -> bool {
        if self.numbering.is_for_batches {
            self.out.extend_from_slice(&placeholder.to_bytes());
        }
        self.numbering.is_for_batches
    }

    pub fn resolve_placeholders(&mut self, mut batch: &[u8]) {
        loop {
            let (text, rest) = batch.split_at(run_length(batch, |byte| byte.is_ascii()));
            self.out.extend_from_slice(text);
            let Some((&placeholder, rest)) = rest.split_first_chunk() else { return };
            match Placeholder::from_bytes(placeholder) {
                Placeholder::Group(index) => self.number(self.numbering.group_numbers[&index]),
                Placeholder::NumberedStruct(ty) => self.ty(ty),
                Placeholder::Metadata(metadata) => self.metadata(metadata),
                Placeholder::BlockAddress(address) => self.constant(address),
            }
            batch = rest;
        }
    }
}
