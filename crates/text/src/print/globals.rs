//! Variables, aliases, and the headers of functions.

use theriac_ir::upgrade::is_unknown_intrinsic;
use theriac_ir::{
    Function, FunctionHeader, Global, GlobalId, GlobalKind, Linkage, Symbol, ThreadLocal, Value,
    Variable, Visibility,
};

use super::function::Body;
use super::locals::Locals;
use super::writer::{Lists, Writer};
use crate::spelling::push_name;

impl Writer<'_> {
    /// Prints linkage, visibility and the like, each after a space.
    fn linkage(&mut self, global: &Global) {
        let keywords = [
            (global.linkage != Linkage::External).then(|| global.linkage.name()),
            (global.dso_local && !global.is_implicitly_local()).then_some("dso_local"),
            (global.visibility != Visibility::Default).then(|| global.visibility.name()),
            global.dll_storage.map(|storage| storage.name()),
        ];
        for keyword in keywords.into_iter().flatten() {
            self.put(" ");
            self.put(keyword);
        }
    }

    fn unnamed_addr(&mut self, global: &Global) {
        if let Some(kind) = global.unnamed_addr {
            self.put(" ");
            self.put(kind.name());
        }
    }

    fn labelled_string(&mut self, label: &str, text: Option<Symbol>) {
        if let Some(text) = text {
            self.put(label);
            self.quoted(self.cx.symbol_text(text));
        }
    }

    fn comdat_and_alignment(&mut self, separator: &str, global: &Global) {
        if let Some(index) = global.comdat {
            let name = &self.cx.comdats[index as usize].name;
            self.put(separator);
            self.put("comdat");
            if *name != global.name {
                self.put("($");
                push_name(&mut self.out, name);
                self.put(")");
            }
        }
        if let Some(align) = global.align {
            self.put(separator);
            self.put("align ");
            self.number(align.bytes());
        }
    }

    /// Prints a variable, alias or ifunc.
    pub fn data_global(&mut self, id: GlobalId) {
        let global = self.cx.global(id);
        self.global_name(id);
        self.put(" =");
        self.put_if(global.is_declaration() && global.linkage == Linkage::External, " external");
        self.linkage(global);
        match global.thread_local {
            Some(ThreadLocal::GeneralDynamic) => self.put(" thread_local"),
            Some(model) => self.put(&format!(" thread_local({})", model.name())),
            None => {}
        }
        self.unnamed_addr(global);
        match global.kind {
            GlobalKind::Variable(ref variable) => self.variable(global, variable),
            GlobalKind::Alias { aliasee } => self.alias(" alias ", global, aliasee),
            GlobalKind::IFunc { resolver } => self.alias(" ifunc ", global, resolver),
            _ => unreachable!("functions are printed apart"),
        }
        self.put("\n");
    }

    fn variable(&mut self, global: &Global, variable: &Variable) {
        if global.address_space != 0 {
            self.put(" ");
            self.address_space(global.address_space);
        }
        self.put_if(variable.externally_initialized, " externally_initialized");
        self.put(if variable.is_constant { " constant " } else { " global " });
        self.ty(global.value_type);
        if let Some(initializer) = variable.initializer {
            self.put(" ");
            self.constant(initializer);
        }
        self.labelled_string(", section ", global.section);
        self.labelled_string(", partition ", global.partition);
        self.labelled_string(", code_model ", variable.code_model);
        for sanitizer in &variable.sanitizers {
            self.put(", ");
            self.put(sanitizer.name());
        }
        self.comdat_and_alignment(", ", global);
        self.attachments(", ", &global.attachments);
        self.group_reference(variable.attributes);
    }

    fn alias(&mut self, keyword: &str, global: &Global, target: Value) {
        self.put(keyword);
        self.ty(global.value_type);
        self.put(", ");
        match self.cx.as_expr(target) {
            Some(expr) if crate::parse::stands_without_type(expr.op) => self.constant(target),
            _ => self.typed_constant(target),
        }
        self.labelled_string(", partition ", global.partition);
        self.attachments(", ", &global.attachments);
    }

    pub fn declaration(&mut self, id: GlobalId) {
        self.header(id, None);
        self.put("\n");
    }

    /// Prints a function up to its `{`. A definition gives its body, for the names of the
    /// arguments.
    pub fn header(&mut self, id: GlobalId, body: Option<(&Function, &Locals)>) {
        let (cx, global) = (self.cx, self.cx.global(id));
        let header = global.as_function().expect("a function");
        let signature = cx.signature(global.value_type).expect("a function type");
        let attrs = cx.call_attrs(header.attributes);
        self.attribute_comment(attrs.function);
        self.put_if(is_unknown_intrinsic(&global.name), "; Unknown intrinsic\n");
        if body.is_some() {
            self.put("define");
        } else {
            self.put("declare");
            self.attachments(" ", &global.attachments);
        }
        self.linkage(global);
        self.calling_convention(header.calling_convention);
        self.attributes(attrs.result);
        self.put(" ");
        self.ty(signature.result);
        self.put(" ");
        self.global_name(id);
        self.put("(");
        self.list(signature.params.iter().enumerate(), |writer, (index, &ty)| {
            writer.ty(ty);
            writer.attributes(attrs.param(index));
            if let Some((function, locals)) = body {
                writer.put(" ");
                Body::new(writer, function, locals).value(Value::local(index));
            }
        });
        self.close_parameters(signature.params.len(), signature.variadic);
        self.unnamed_addr(global);
        self.code_address_space(global.address_space);
        self.group_reference(attrs.function);
        self.labelled_string(" section ", global.section);
        self.labelled_string(" partition ", global.partition);
        self.comdat_and_alignment(" ", global);
        self.header_operands(header);
        if body.is_some() {
            self.attachments(" ", &global.attachments);
        }
    }

    /// Prints the address space of a function or call, unless reading it back would give 0 with or
    /// without the layout.
    #[inline]
    pub fn code_address_space(&mut self, space: u32) {
        if space != 0 || self.cx.layout().program_address_space != 0 {
            self.put(" ");
            self.address_space(space);
        }
    }

    fn header_operands(&mut self, header: &FunctionHeader) {
        self.labelled_string(" gc ", header.gc);
        let operands = [
            (" prefix ", header.prefix),
            (" prologue ", header.prologue),
            (" personality ", header.personality),
        ];
        for (label, operand) in operands {
            if let Some(operand) = operand {
                self.put(label);
                self.typed_constant(operand);
            }
        }
    }
}
