//! Writes a module.
//!
//! A record names types, metadata and globals by numbers that depend on the whole module. Each body
//! is therefore first turned into [`records`] that only mention them, in parallel and while it is in
//! the cache. What they mention is then numbered in order, and the bits are written in parallel.

mod attributes;
mod body;
mod constants;
mod debug_nodes;
mod formats;
mod globals;
mod metadata;
mod module;
mod numbering;
mod records;
mod types;

use records::Records;
use std::io::{self, Write};
use theriac_ir::intrinsics::{CalleeSearch, MissingCallee};
use theriac_ir::{Context, Function, GlobalId, Module, View, parallel};

/// A run of functions with this many values is worth encoding on a thread of its own.
const VALUES_PER_TASK: usize = 8192;

/// The records of some neighbouring bodies.
pub struct EncodedBatch {
    first: Option<GlobalId>,
    records: Records,
    missing: Vec<MissingCallee>,
}

/// Encodes the batches of one thread, and keeps its buffers and caches between them.
#[derive(Default)]
pub struct BatchEncoder {
    scratch: body::Scratch,
    /// It skips what it has met before, which is valid only while batches come in order.
    search: Option<CalleeSearch>,
    last: Option<GlobalId>,
}

impl BatchEncoder {
    /// Encodes a batch. The bodies must be neighbours in the module, which must still have every
    /// declaration that it was read with.
    pub fn encode(&mut self, cx: &Context, bodies: &[Function]) -> EncodedBatch {
        let mut bodies: Vec<&Function> = bodies.iter().collect();
        bodies.sort_unstable_by_key(|body| body.id());
        let mut batch = self.scratch.encode(cx, bodies.iter().copied());
        if batch.first < std::mem::replace(&mut self.last, bodies.last().map(|body| body.id())) {
            self.search = None;
        }
        let search = self.search.get_or_insert_with(CalleeSearch::among_edited_calls);
        batch.missing.extend(bodies.iter().flat_map(|body| search.missing_in(View::new(cx, body))));
        batch
    }
}

/// Writes the module's bitcode in large pieces, so `out` needs no buffer. If bitcode cannot express
/// the module, the error is of the kind `InvalidData`, and nothing has been written.
#[doc(alias = "BitcodeWriter")]
pub fn write(module: &Module, out: impl Write) -> io::Result<()> {
    let (cx, bodies) = (&module.context, &module.functions);
    let runs = parallel::runs(bodies.len(), VALUES_PER_TASK, |index| bodies[index].value_count());
    let batches = parallel::map_tasks(runs.len(), body::Scratch::default, |scratch, task| {
        scratch.encode(cx, bodies[runs[task].clone()].iter())
    });
    module::write(cx, &batches, out)
}

/// Works like [`write`] for a module whose bodies were all encoded in batches. It first declares the
/// functions that they have new calls to.
pub fn write_batches(
    cx: &mut Context,
    batches: &mut [EncodedBatch],
    out: impl Write,
) -> io::Result<()> {
    batches.sort_unstable_by_key(|batch| batch.first);
    for missing in batches.iter().flat_map(|batch| &batch.missing) {
        missing.declare(cx);
    }
    module::write(cx, batches, out)
}
