//! Tests of reading and writing through the crate's public functions. Those that need LLVM's tools
//! are in the `theriac` crate.

mod errors;
mod mutation;
mod round_trip;

use theriac_bitcode::{BatchEncoder, EncodedBatch, Error, Options};
use theriac_ir::{BodyEditor, Context, DominatorCache, Function, Module, View};

const NAME: &str = "<stdin>";

const MODULES: [&str; 5] = [
    include_str!("../../../text/tests/canonical/globals.ll"),
    include_str!("../../../text/tests/canonical/instructions.ll"),
    include_str!("../../../text/tests/canonical/repetition.ll"),
    include_str!("../../../text/tests/canonical/debug-info.ll"),
    include_str!("../modules/rare.ll"),
];

const LLVM_14: &[u8] = include_bytes!("../modules/llvm14.bc");

fn parsed(text: &str) -> Module {
    theriac_text::parse(NAME, text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

fn written(module: &Module) -> Vec<u8> {
    let mut bytes = Vec::new();
    theriac_bitcode::write(module, &mut bytes).unwrap();
    bytes
}

/// Puts Apple's header before a stream.
fn wrapped(stream: &[u8]) -> Vec<u8> {
    let header = [0x0b17_c0de, 0, 20, stream.len() as u32, 7].map(u32::to_le_bytes);
    [header.as_flattened(), stream].concat()
}

fn read(bytes: &[u8]) -> Result<Module, Error> {
    theriac_bitcode::read(NAME, bytes, &Options::default()).map(|read| read.module)
}

/// Encodes each batch unchanged.
#[derive(Default)]
struct Copier {
    encoder: BatchEncoder,
    batches: Vec<EncodedBatch>,
}

impl BodyEditor for Copier {
    fn accepts(&mut self, cx: &Context, bodies: &[Function]) -> bool {
        bodies.iter().all(|body| {
            theriac_ir::verify_new_function(View::new(cx, body), &mut DominatorCache::default())
                .is_ok()
        })
    }

    fn edit(&mut self, cx: &Context, bodies: &mut [Function]) -> bool {
        self.batches.push(self.encoder.encode(cx, bodies));
        true
    }
}

/// Reads and writes a batch at a time. Returns `None` if the module must be read whole.
fn streamed(bytes: &[u8]) -> Option<Vec<u8>> {
    let (mut cx, copiers) =
        theriac_bitcode::read_and_edit(NAME, bytes, &Options::default(), |_| {}, Copier::default)?;
    let mut batches: Vec<_> = copiers.into_iter().flat_map(|copier| copier.batches).collect();
    let mut copy = Vec::new();
    theriac_bitcode::write_batches(&mut cx, &mut batches, &mut copy).ok()?;
    Some(copy)
}
