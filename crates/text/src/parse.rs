//! Reads a module.
//!
//! An outline of the file comes first. Then each kind of entity is read in turn, so that whatever
//! a name refers to is known before the name is met: see [`module`].

mod attributes;
mod body;
mod calls;
mod constant_exprs;
mod constants;
mod cursor;
mod debug_nodes;
mod globals;
mod instructions;
mod llvm23;
mod memory;
mod metadata;
mod module;
mod number_map;
mod outline;
mod parser;
mod scope;
mod templates;
mod terminators;
mod type_definitions;
mod types;

use theriac_ir::{BodyEditor, Context, Module};

pub(crate) use constant_exprs::stands_without_type;
pub(crate) use cursor::as_str;
use outline::Outline;

use crate::error::{Error, Fault, Severity};
use crate::{limits, source};

#[derive(Clone, Debug)]
pub struct Options {
    /// Whether to refuse IR that is not well formed. Passes rely on it.
    pub verify: bool,
    /// A triple that replaces the module's own, once it is normalized.
    pub triple: Option<String>,
    /// A data layout that replaces the module's own.
    pub data_layout: Option<String>,
    /// Whether to read on, with a warning, where metadata or comdats are used but not defined, as
    /// in what Compiler Explorer shows.
    pub lenient: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options { verify: true, triple: None, data_layout: None, lenient: false }
    }
}

pub struct ParsedModule {
    pub module: Module,
    pub warnings: Vec<Error>,
}

/// Reads and checks a module. `name` is for messages and for the `; ModuleID` line.
#[doc(alias("LLParser", "parseAssembly"))]
pub fn parse(name: &str, bytes: &[u8]) -> Result<Module, Error> {
    parse_with(name, bytes, &Options::default()).map(|parsed| parsed.module)
}

pub fn parse_with(name: &str, bytes: &[u8], options: &Options) -> Result<ParsedModule, Error> {
    let refuse = |cause: &str| Err(Error::locate(name, b"", Fault::new(0, cause), Severity::Error));
    if bytes.len() > limits::FILE_SIZE {
        return refuse("the file is larger than the limit of 2 GiB: split it with llvm-extract");
    }
    let mut text = source::decode(bytes);
    // The guess is fast, but only an exact outline tells an error from an unusual layout.
    if let Some(outline) = Outline::guess(&text)
        && let Ok(parsed) = read(name, &text, &outline, options)
    {
        return Ok(parsed);
    }
    // Markdown has no outline. A fence inside a string or a comment of IR is not Markdown.
    let mut outline = Outline::scan(&text);
    if outline.is_err()
        && let Some(code) = source::unfence(&text)
    {
        outline = Outline::scan(&code);
        text = code.into();
    }
    let ends_open = outline.as_ref().is_ok_and(|outline| outline.ends_open);
    outline.and_then(|outline| read(name, &text, &outline, options)).map_err(|fault| {
        Error::locate(
            name,
            &text,
            source::add_likely_cause(&text, fault, ends_open),
            Severity::Error,
        )
    })
}

/// Does [`parse_with`] and an edit of each body in far less time and memory, since it keeps no
/// body. Returns the rest of the module and each thread's editor, which may have used a
/// [`BatchPrinter`](crate::BatchPrinter). `edit_globals` runs before the first body is read.
///
/// Returns `None` for a module with an error, a warning, an outdated intrinsic or a layout unlike
/// LLVM's. Some bodies may have been edited by then, so start again with [`parse_with`].
pub fn parse_and_edit<E: BodyEditor>(
    name: &str,
    bytes: &[u8],
    options: &Options,
    edit_globals: impl FnOnce(&mut Context),
    new_editor: impl Fn() -> E + Sync,
) -> Option<(Context, Vec<E>)> {
    (bytes.len() <= limits::FILE_SIZE).then_some(())?;
    let text = source::decode(bytes);
    module::read_and_edit(name, &text, &Outline::guess(&text)?, options, edit_globals, new_editor)
}

fn read(
    name: &str,
    text: &[u8],
    outline: &Outline,
    options: &Options,
) -> Result<ParsedModule, Fault> {
    let (module, warnings) = module::read(name, text, outline, options)?;
    let locate = |warning| Error::locate(name, text, warning, Severity::Warning);
    Ok(ParsedModule { module, warnings: warnings.into_iter().map(locate).collect() })
}
