//! Reads a module.
//!
//! Blocks state their lengths, so an [`outline`] of the file comes first. Each kind of entity is
//! then read after those that it can name:
//!
//! 1. types, attributes and globals;
//! 2. the module's constants, which complete the globals;
//! 3. metadata, with that at the start of each body, in parallel;
//! 4. the bodies, in parallel.

mod attributes;
mod body;
mod constants;
mod container;
mod debug_nodes;
mod globals;
mod metadata;
mod module;
mod outline;
mod streaming;
mod types;
mod upgrade;
mod values;

pub use container::is_bitcode;

use crate::error::{Error, Fault, Read};
use container::Container;
use module::Reader;
use theriac_ir::upgrade::{Source, drop_broken_debug_info, upgrade_module};
use theriac_ir::{BodyEditor, Context, Module};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A triple that replaces the module's own, once it is normalized.
    pub triple: Option<String>,
    /// A data layout that replaces the module's own.
    pub data_layout: Option<String>,
}

pub struct ReadModule {
    pub module: Module,
    /// What was left out, each as `file: warning: cause`.
    pub warnings: Vec<String>,
}

/// Reads and checks a module. `name` is for messages and for the `; ModuleID` line.
#[doc(alias("BitcodeReader", "parseBitcodeFile"))]
pub fn read(name: &str, bytes: &[u8], options: &Options) -> Result<ReadModule, Error> {
    let mut producer = None;
    Container::open(bytes, &mut producer)
        .and_then(|container| Reader::up_to_bodies(name, container, options))
        .and_then(Reader::into_module)
        .and_then(|module| upgrade_and_verify(name, module))
        .map_err(|fault| fault.into_error(name, container::stream_start(bytes), producer))
}

/// Does [`read`] and an edit of each body in less time and memory, since it keeps no body. Returns
/// the rest of the module and each thread's editor. `edit_globals` runs before the first body is
/// read.
///
/// Returns `None` for a module with an error, a warning or an outdated intrinsic. Some bodies may
/// have been edited by then, so start again with [`read`].
pub fn read_and_edit<E: BodyEditor>(
    name: &str,
    bytes: &[u8],
    options: &Options,
    edit_globals: impl FnOnce(&mut Context),
    new_editor: impl Fn() -> E + Sync,
) -> Option<(Context, Vec<E>)> {
    let container = Container::open(bytes, &mut None).ok()?;
    Reader::up_to_bodies(name, container, options).ok()?.edit_bodies(edit_globals, new_editor)
}

fn upgrade_and_verify(name: &str, mut module: Module) -> Read<ReadModule> {
    let unusable = upgrade_module(&mut module, Source::Bitcode)
        .map_err(|error| Fault::new(error.describe(&module)))?;
    theriac_ir::verify_module(&module).map_err(|error| Fault::new(error.describe(&module)))?;
    let dropped = unusable.into_iter().chain(drop_broken_debug_info(&mut module));
    let warnings = dropped.map(|cause| format!("{name}: warning: {}", cause.describe(&module)));
    Ok(ReadModule { warnings: warnings.collect(), module })
}
