//! Writes IR as `opt -S` does.

mod attributes;
mod batch;
mod constants;
mod function;
mod globals;
mod instructions;
mod locals;
mod metadata;
mod module;
mod numbering;
mod templates;
mod type_order;
mod writer;

use theriac_ir::{Context, Metadata, Module, Type, Value, View};

pub use batch::{BatchPrinter, PrintedBatch};
pub use module::{write, write_batches};
use numbering::Numbering;
use writer::Writer;

/// Returns the module's text. It is all ASCII, but for the module's identifier.
pub fn to_string(module: &Module) -> String {
    let mut text = Vec::new();
    write(module, &mut text).expect("a vector accepts every write");
    into_string(text)
}

fn into_string(text: Vec<u8>) -> String {
    String::from_utf8(text).expect("the printer escapes all but ASCII")
}

fn print_with(cx: &Context, numbering: &Numbering, print: impl FnOnce(&mut Writer)) -> String {
    let mut writer = Writer::new(cx, numbering);
    print(&mut writer);
    into_string(writer.out)
}

pub fn type_to_string(cx: &Context, ty: Type) -> String {
    print_with(cx, &Numbering::default(), |writer| writer.ty(ty))
}

/// Formats a constant or global, without its type.
pub fn constant_to_string(cx: &Context, constant: Value) -> String {
    print_with(cx, &Numbering::default(), |writer| writer.constant(constant))
}

/// Formats one node, with the nodes that it names numbered from 1.
pub fn metadata_to_string(cx: &Context, metadata: Metadata) -> String {
    print_with(cx, &Numbering::of_node(cx, metadata), |writer| writer.metadata_body(metadata))
}

/// Formats a definition, ending in a newline. Attribute groups and metadata are numbered from 0.
pub fn function_to_string(view: View<'_>) -> String {
    print_with(view.cx, &Numbering::of_function(view), |writer| writer.definition(view.function))
}

/// Prints the parts of one function, which is numbered once.
#[doc(alias = "ModuleSlotTracker")]
pub struct FunctionText<'a> {
    view: View<'a>,
    numbering: Numbering,
    locals: locals::Locals,
}

/// Prints functions of one module as LLVM's diagnostics do: attribute groups and metadata are
/// numbered after those of the globals, as if there were no other body.
#[derive(Default)]
pub struct DiagnosticText(std::sync::OnceLock<Numbering>);

impl DiagnosticText {
    pub fn function<'a>(&self, view: View<'a>) -> FunctionText<'a> {
        let globals = self
            .0
            .get_or_init(|| Numbering::of_globals(view.cx, &numbering::data_globals(view.cx)));
        FunctionText::numbered(view, globals.clone().with_function(view))
    }
}

impl<'a> FunctionText<'a> {
    pub fn new(view: View<'a>) -> Self {
        FunctionText::numbered(view, Numbering::of_function(view))
    }

    fn numbered(view: View<'a>, numbering: Numbering) -> Self {
        let mut locals = locals::Locals::default();
        locals.number(view.function);
        FunctionText { view, numbering, locals }
    }

    fn print(&self, print: impl FnOnce(&mut function::Body)) -> String {
        print_with(self.view.cx, &self.numbering, |writer| {
            print(&mut function::Body::new(writer, self.view.function, &self.locals));
        })
    }

    /// Formats an instruction or debug record, without indentation or a final newline.
    pub fn inst(&self, inst: Value) -> String {
        self.print(|body| body.node(inst))
    }

    /// Formats any operand or block, such as `%x`, `%3`, `@g` or `42`.
    pub fn value(&self, value: impl Into<Value>) -> String {
        self.print(|body| body.value(value.into()))
    }

    /// Formats an operand after its type, such as `i32 %x`.
    pub fn typed_value(&self, value: impl Into<Value>) -> String {
        self.print(|body| body.typed(value.into()))
    }
}
