//! Reads the bodies last, and hands each batch over while it is still in the cache.
//!
//! A thread reads all its batches into one set of arenas, so no body is kept. This path reports no
//! errors or warnings. If the module needs anything that takes all bodies at once, it gives up, and
//! the caller reads the whole module instead.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use theriac_ir::{
    BodyEditor, Context, Function, GlobalId, View, parallel, upgrade, verify_constants_from,
    verify_function_debug_info, verify_globals, verify_subprograms,
};

use super::{BYTES_PER_HEAD, Reader, find_addressed_blocks};
use crate::parse::Options;
use crate::parse::body::{BYTES_PER_VALUE, Scratch};
use crate::parse::outline::{Outline, Span};
use crate::parse::parser::{BlockAddress, Parser};

/// The bodies in this much text fit in the second-level cache.
const BYTES_PER_BATCH: usize = 256 << 10;
/// A body of this many bytes takes a thread a millisecond or two.
const LARGE_BODY: usize = 48 << 10;
/// Arenas for more values than this grow as they are filled.
const MAX_RESERVED: usize = 1 << 20;

/// A function's global, and its text from the `{` on.
type BodyText = (GlobalId, Span);

struct Thread<'t, 'a, E> {
    parser: Parser<'t, 'a>,
    scratch: Scratch,
    /// The largest body of a batch goes in the first slot, so that the other arenas stay small.
    batch: Vec<Function>,
    editor: E,
}

pub fn read_and_edit<E: BodyEditor>(
    name: &str,
    text: &[u8],
    outline: &Outline,
    options: &Options,
    edit_globals: impl FnOnce(&mut Context),
    new_editor: impl Fn() -> E + Sync,
) -> Option<(Context, Vec<E>)> {
    let mut reader = Reader::up_to_tails(name, text, outline, options).ok()?;
    let bodies = reader.tails_without_bodies()?;
    reader.ignored_entities().ok()?;
    let is_current = reader.symbols.uses.iter().all(|global| !global.is_outdated);
    (is_current && reader.is_clean()).then_some(())?;
    upgrade::upgrade_globals(&mut reader.cx);
    verify_globals(&reader.cx).and_then(|()| verify_subprograms(&reader.cx)).ok()?;
    edit_globals(&mut reader.cx);
    let checked_constants = reader.cx.constant_count();

    let editors = reader.edit_bodies(&bodies, new_editor)?;
    (reader.is_clean() && reader.symbols.notes().block_addresses.is_empty()).then_some(())?;
    verify_constants_from(&reader.cx, checked_constants).ok()?;
    Some((reader.cx, editors))
}

impl<'t> Reader<'t, '_> {
    /// Returns whether nothing so far calls for an error, a warning or an upgrade.
    fn is_clean(&self) -> bool {
        self.symbols.notes().is_clean() && !upgrade::has_unusable_debug_info(&self.cx)
    }

    fn tails_without_bodies(&mut self) -> Option<Vec<BodyText>> {
        let spans = &self.outline.globals;
        let weight = |span: &Span| match self.symbols.text[span.start] {
            b'@' => span.len(),
            _ => BYTES_PER_HEAD,
        };
        let results = self.each(spans, weight, |parser, _, index| {
            let mut global = parser.cx.global(GlobalId(index as u32)).clone();
            parser.tail(&mut global, &self.tails[index])?;
            match global.as_function().is_some_and(|header| header.has_body) {
                true => Ok((global, Some(parser.at))),
                false => parser.finish(&spans[index]).map(|()| (global, None)),
            }
        });
        let mut bodies = Vec::new();
        for (id, (global, start)) in self.cx.global_ids().zip(results.ok()?) {
            *self.cx.global_mut(id) = global;
            bodies.extend(start.map(|start| (id, start..spans[id.0 as usize].end)));
        }
        Some(bodies)
    }

    fn edit_bodies<E: BodyEditor>(
        &self,
        bodies: &[BodyText],
        new_editor: impl Fn() -> E + Sync,
    ) -> Option<Vec<E>> {
        let mut runs =
            parallel::tapering_runs(bodies.len(), BYTES_PER_BATCH, |index| bodies[index].1.len());
        // The largest bodies go first, so that no thread starts one just as the others run out of
        // work.
        runs.sort_by_key(|run| Reverse(bodies[run.end - 1].1.len() / LARGE_BODY));
        let mut addresses = std::mem::take(&mut self.symbols.notes().block_addresses);
        addresses.sort_by_key(|address| address.function);
        let has_body = |id| bodies.binary_search_by_key(&id, |body| body.0).is_ok();
        addresses.iter().all(|address| has_body(address.function)).then_some(())?;

        let longest = bodies.iter().map(|body| body.1.len()).max().unwrap_or(0);
        let new_thread = || {
            let mut function = Function::new(GlobalId(0), &[]);
            function.reserve((longest / BYTES_PER_VALUE).min(MAX_RESERVED));
            let (parser, editor) = (self.parser_at(0), new_editor());
            Thread { parser, scratch: Scratch::default(), batch: vec![function], editor }
        };
        let has_failed = AtomicBool::new(false);
        let (_, threads) =
            parallel::map_tasks_keeping_states(runs.len(), new_thread, |thread, task| {
                if !has_failed.load(Relaxed)
                    && self.edit_batch(thread, &bodies[runs[task].clone()], &addresses).is_none()
                {
                    has_failed.store(true, Relaxed);
                }
            });
        (!has_failed.into_inner())
            .then(|| threads.into_iter().map(|thread| thread.editor).collect())
    }

    /// Reads and edits one batch. `addresses` are the `blockaddress`es outside bodies, sorted by
    /// function.
    fn edit_batch(
        &self,
        thread: &mut Thread<'t, '_, impl BodyEditor>,
        bodies: &[BodyText],
        addresses: &[BlockAddress],
    ) -> Option<()> {
        let Thread { parser, scratch, batch, editor } = thread;
        batch.resize_with(batch.len().max(bodies.len()), || Function::new(GlobalId(0), &[]));
        let (cx, batch) = (&self.cx, &mut batch[..bodies.len()]);
        let mut by_size: Vec<usize> = (0..bodies.len()).collect();
        by_size.sort_unstable_by_key(|&index| Reverse(bodies[index].1.len()));
        let mut slots: Vec<usize> = (0..bodies.len()).collect();
        by_size.into_iter().enumerate().for_each(|(slot, index)| slots[index] = slot);
        for (body, &slot) in bodies.iter().zip(&slots) {
            self.read_body(parser, scratch, &mut batch[slot], body, addresses)?;
        }
        let has_valid_debug_info = |body| verify_function_debug_info(View::new(cx, body)).is_ok();
        (editor.accepts(cx, batch) && batch.iter().all(has_valid_debug_info)).then_some(())?;
        editor.edit(cx, batch).then_some(())
    }

    fn read_body(
        &self,
        parser: &mut Parser<'t, '_>,
        scratch: &mut Scratch,
        function: &mut Function,
        (id, text): &BodyText,
        addresses: &[BlockAddress],
    ) -> Option<()> {
        let cx: &Context = &self.cx;
        parser.at = text.start;
        parser.body_into(function, *id, &self.tails[id.0 as usize], text.end, scratch).ok()?;
        parser.finish(text).ok()?;
        let mut notes = self.symbols.notes();
        notes.is_clean().then_some(())?;
        let inner: Vec<_> =
            notes.block_addresses.extract_if(.., |address| address.function == *id).collect();
        // A `blockaddress` of another function cannot be resolved, since that one may have been
        // edited already.
        notes.block_addresses.iter().all(|other| !text.contains(&other.at)).then_some(())?;
        drop(notes);
        let outer = &addresses[addresses.partition_point(|address| address.function < *id)..];
        let outer = &outer[..outer.partition_point(|address| address.function == *id)];
        for addresses in [outer, &inner].into_iter().filter(|addresses| !addresses.is_empty()) {
            find_addressed_blocks(cx, function, &scratch.numbered_blocks, addresses).ok()?;
        }
        Some(())
    }
}
