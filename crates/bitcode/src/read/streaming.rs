//! Reads the bodies a batch at a time, and hands each batch over while it is still in the cache.
//!
//! A thread reads all its batches into one set of arenas, so no body is kept. This path reports no
//! errors or warnings. If the module needs anything that takes all bodies at once, it gives up, and
//! the caller reads the whole module instead.

use super::body::{self, Scratch, own_attachments};
use super::globals;
use super::metadata::MetadataScope;
use super::module::{Definition, Reader};
use crate::bitstream::{Block, Record};
use crate::codes::block;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use theriac_ir::{
    Attachment, BodyEditor, Context, Function, GlobalId, View, parallel, upgrade,
    verify_constants_from, verify_function_debug_info, verify_globals, verify_subprograms,
};

/// The bodies in this many bits fit in the second-level cache.
const BITS_PER_BATCH: usize = 8 * (48 << 10);
/// A body of this many bits takes a thread a millisecond or two.
const LARGE_BODY: usize = 8 * (8 << 10);

struct Thread<E> {
    scratch: Scratch,
    /// The largest body of a batch goes in the first slot, so that the other arenas stay small.
    batch: Vec<Function>,
    editor: E,
}

impl Reader<'_> {
    pub fn edit_bodies<E: BodyEditor>(
        mut self,
        edit_globals: impl FnOnce(&mut Context),
        new_editor: impl Fn() -> E + Sync,
    ) -> Option<(Context, Vec<E>)> {
        if self.has_outdated_intrinsics || upgrade::has_unusable_debug_info(&self.cx) {
            return None;
        }
        let guess = |operands: &mut _, body: &_| Ok(self.guess_attachments(body, operands));
        let guesses = self.each_definition(guess).ok()?;
        for (definition, attachments) in self.definitions.iter().zip(&guesses) {
            globals::attach(self.cx.global_mut(definition.id), attachments);
        }
        upgrade::upgrade_globals(&mut self.cx);
        verify_globals(&self.cx).and_then(|()| verify_subprograms(&self.cx)).ok()?;
        edit_globals(&mut self.cx);
        let checked_constants = self.cx.constant_count();
        let editors = self.edit_batches(&guesses, new_editor)?;
        verify_constants_from(&self.cx, checked_constants).ok()?;
        (!upgrade::has_unusable_debug_info(&self.cx)).then_some((self.cx, editors))
    }

    /// Returns the likely attachments of a function. Passes need them in the context, which is shared
    /// by then, but their block is at the end of the body. Decoding each body twice would be slow, so
    /// this looks backwards for the header that LLVM gives that block. Reading the body checks the
    /// guess.
    fn guess_attachments(
        &self,
        definition: &Definition,
        operands: &mut Vec<u64>,
    ) -> Vec<Attachment> {
        const WIDTH: u8 = 3;
        let Block { start, end, width, .. } = definition.section.block;
        let words = self.outline.container.bytes[start / 8..end / 8].as_chunks().0;
        // The header is the abbreviation id 1, the block's id, its width, padding and its length.
        let header = 1 | u64::from(block::ATTACHMENTS) << width | u64::from(WIDTH) << (width + 8);
        let word = |index: usize| u64::from(u32::from_le_bytes(words[index]));
        let is_length = |&index: &usize| {
            let before = word(index - 2) | word(index - 1) << 32;
            word(index) < (words.len() - index) as u64
                && before.unbounded_shl(before.leading_zeros()) >> header.leading_zeros() == header
        };
        let mut attachments = Vec::new();
        if let Some(index) = (2..words.len()).rfind(is_length) {
            let start = start + 32 * (index + 1);
            let end = start + 32 * word(index) as usize;
            let found = Block { id: block::ATTACHMENTS, width: WIDTH, start, end };
            let scope = MetadataScope { outer: &self.tables.metadata, own: &definition.metadata };
            // The function's own record is the first.
            if self.outline.open(definition.section).open(found).next(operands).is_ok() {
                let mut record = Record(operands);
                own_attachments(&self.tables.kinds, scope, &mut record, &mut attachments).ok();
            }
        }
        attachments
    }

    fn edit_batches<E: BodyEditor>(
        &self,
        guesses: &[Vec<Attachment>],
        new_editor: impl Fn() -> E + Sync,
    ) -> Option<Vec<E>> {
        let bits = |index: usize| self.definitions[index].bits();
        let mut runs = parallel::tapering_runs(self.definitions.len(), BITS_PER_BATCH, bits);
        // The largest bodies go first, so that no thread starts one just as the others run out of
        // work.
        runs.sort_by_key(|run| Reverse(bits(run.end - 1) / LARGE_BODY));
        let new_thread =
            || Thread { scratch: Scratch::default(), batch: Vec::new(), editor: new_editor() };
        let has_failed = AtomicBool::new(false);
        let (_, threads) =
            parallel::map_tasks_keeping_states(runs.len(), new_thread, |thread, task| {
                if !has_failed.load(Relaxed)
                    && self.edit_batch(thread, runs[task].clone(), guesses).is_none()
                {
                    has_failed.store(true, Relaxed);
                }
            });
        (!has_failed.into_inner())
            .then(|| threads.into_iter().map(|thread| thread.editor).collect())
    }

    fn edit_batch(
        &self,
        Thread { scratch, batch, editor }: &mut Thread<impl BodyEditor>,
        run: Range<usize>,
        guesses: &[Vec<Attachment>],
    ) -> Option<()> {
        batch.resize_with(batch.len().max(run.len()), || Function::new(GlobalId(0), &[]));
        let (cx, batch) = (&self.cx, &mut batch[..run.len()]);
        let mut by_size: Vec<usize> = run.collect();
        by_size.sort_unstable_by_key(|&index| Reverse(self.definitions[index].bits()));
        for (index, function) in by_size.into_iter().zip(&mut *batch) {
            let remainder = body::read(self, &self.definitions[index], function, scratch).ok()?;
            // The function that a foreign `blockaddress` names may have been edited already.
            (remainder.attachments == guesses[index] && remainder.foreign_addresses.is_empty())
                .then_some(())?;
        }
        let has_valid_debug_info = |body| verify_function_debug_info(View::new(cx, body)).is_ok();
        (editor.accepts(cx, batch) && batch.iter().all(has_valid_debug_info)).then_some(())?;
        editor.edit(cx, batch).then_some(())
    }
}
