//! Variables, aliases and the headers of functions.
//!
//! Each is read in two steps. Its *head* says what a use of it needs, and names no other global.
//! Its *tail* may name any global or metadata, and is read once all heads are.

use theriac_ir::{
    Align, AttrKind, CallAttrs, DllStorage, FunctionHeader, Global, GlobalKind, Linkage, Sanitizer,
    Symbol, ThreadLocal, Type, UnnamedAddr, Value, Variable, Visibility, is_storable,
};

use super::constant_exprs::{opcode, stands_without_type};
use super::cursor::{Name, as_str};
use super::parser::{Filtered, Parser};
use crate::error::{Parsed, fail};

/// The state that reading a head saves for reading the tail.
#[derive(Default)]
pub struct Tail<'t> {
    pub at: usize,
    pub has_initializer: bool,
    /// The offset of a declaration's attachments, which come before its head.
    pub leading_attachments: Option<usize>,
    /// Each parameter of a definition, with its place and its name if it has one.
    pub parameters: Vec<(usize, Option<Name<'t>>)>,
}

pub struct Head<'t> {
    pub name_at: usize,
    pub number: Option<u32>,
    pub global: Global,
    pub tail: Tail<'t>,
}

impl<'t> Parser<'t, '_> {
    pub fn head(&mut self) -> Parsed<Head<'t>> {
        let global = Global::new(b"", Type::VOID, GlobalKind::Removed);
        let mut head = Head { name_at: 0, number: None, global, tail: Tail::default() };
        if self.peek() == b'@' {
            self.data_head(&mut head)?;
        } else {
            self.function_head(&mut head)?;
        }
        Ok(head)
    }

    fn own_name(&mut self, head: &mut Head<'t>) -> Parsed<()> {
        head.name_at = self.at;
        if self.peek() != b'@' {
            return Err(self.expected("the function's name, such as '@f'"));
        }
        match self.name()? {
            Name::Number(number) => head.number = Some(number),
            Name::Text(text) => head.global.name = text.into(),
        }
        Ok(())
    }

    fn eat_named<T>(&mut self, from_name: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        self.eat_one_of(|word| from_name(as_str(word)).filter(|_| !word.is_empty()))
    }

    /// Reads linkage, preemption, visibility and DLL storage. Returns whether a linkage was
    /// written.
    fn linkage(&mut self, global: &mut Global) -> Parsed<bool> {
        let at = self.at;
        let linkage = self.eat_named(Linkage::from_name);
        global.linkage = linkage.unwrap_or(Linkage::External);
        global.dso_local = !self.eat_keyword("dso_preemptable") && self.eat_keyword("dso_local");
        global.visibility = self.eat_named(Visibility::from_name).unwrap_or(Visibility::Default);
        global.dll_storage = self.eat_named(DllStorage::from_name);
        if global.dso_local && global.dll_storage == Some(DllStorage::Import) {
            fail!(at, "a 'dllimport' symbol cannot be 'dso_local'");
        }
        if global.linkage.is_local()
            && (global.visibility != Visibility::Default || global.dll_storage.is_some())
        {
            fail!(
                at,
                "a symbol with local linkage must have default visibility and no DLL storage"
            );
        }
        global.dso_local |= global.is_implicitly_local();
        Ok(linkage.is_some())
    }

    fn data_head(&mut self, head: &mut Head<'t>) -> Parsed<()> {
        self.own_name(head)?;
        self.expect(b'=')?;
        let global = &mut head.global;
        let has_linkage = self.linkage(global)?;
        if self.eat_keyword("thread_local") {
            let what = "'localdynamic', 'initialexec' or 'localexec'";
            let model = |parser: &mut Self| {
                parser.eat_named(ThreadLocal::from_name).ok_or_else(|| parser.expected(what))
            };
            let is_general = self.peek() != b'(';
            global.thread_local = Some(if is_general {
                ThreadLocal::GeneralDynamic
            } else {
                self.parenthesized(model)?
            });
        }
        global.unnamed_addr = self.eat_named(UnnamedAddr::from_name);
        if self.is_at("alias") || self.is_at("ifunc") {
            return self.alias_head(head);
        }
        global.address_space = self.address_space()?.unwrap_or(0);
        let externally_initialized = self.eat_keyword("externally_initialized");
        let is_constant = self.eat_keyword("constant");
        if !is_constant && !self.eat_keyword("global") {
            return Err(self.expected("'global' or 'constant'"));
        }
        let at = self.at;
        global.value_type = self.ty()?;
        if !is_storable(global.value_type) || global.value_type == Type::X86_AMX {
            fail!(
                at,
                "a global variable cannot have the type {}",
                self.type_text(global.value_type)
            );
        }
        global.kind = GlobalKind::Variable(Variable {
            is_constant,
            externally_initialized,
            ..Variable::default()
        });
        head.tail.has_initializer =
            !has_linkage || !matches!(global.linkage, Linkage::External | Linkage::ExternWeak);
        head.tail.at = self.at;
        Ok(())
    }

    fn alias_head(&mut self, head: &mut Head<'t>) -> Parsed<()> {
        let is_alias = self.is_at("alias");
        self.skip_token()?;
        head.global.value_type = self.ty()?;
        self.expect(b',')?;
        head.tail.at = self.at;
        // No global is known yet, so this gives a placeholder of the right type.
        let target = self.aliasee()?;
        let Some(space) = self.cx.constant_type(target).address_space() else {
            fail!(head.tail.at, "an alias or ifunc must name a pointer");
        };
        head.global.address_space = space;
        head.global.kind = match is_alias {
            true => GlobalKind::Alias { aliasee: target },
            false => GlobalKind::IFunc { resolver: target },
        };
        Ok(())
    }

    fn aliasee(&mut self) -> Parsed<Value> {
        match opcode(self.keyword()) {
            Some(op) if stands_without_type(op) => self.constant_expr(),
            _ => self.typed_constant(),
        }
    }

    fn function_head(&mut self, head: &mut Head<'t>) -> Parsed<()> {
        let has_body = self.is_at("define");
        self.skip_token()?;
        if !has_body && self.peek() == b'!' {
            head.tail.leading_attachments = Some(self.at);
            self.skip_attachments()?;
        }
        let at = self.at;
        self.linkage(&mut head.global)?;
        match (head.global.linkage, has_body) {
            (Linkage::External, _) | (Linkage::ExternWeak, false) => {}
            (linkage @ (Linkage::ExternWeak | Linkage::Appending | Linkage::Common), _)
            | (linkage, false) => {
                let what = if has_body { "definition" } else { "declaration" };
                fail!(at, "the {what} of a function cannot have '{}' linkage", linkage.name())
            }
            _ => {}
        }
        let calling_convention = self.calling_convention()?;
        let mut attrs = CallAttrs { result: self.value_attributes()?, ..CallAttrs::default() };
        let (at, result) = (self.at, self.result_type()?);
        self.own_name(head)?;
        let (params, variadic) = self.parameters(&mut attrs, &mut head.tail)?;
        let global = &mut head.global;
        global.value_type = self.checked_function_type(at, result, &params, variadic)?;
        global.unnamed_addr = self.eat_named(UnnamedAddr::from_name);
        global.address_space =
            self.address_space()?.unwrap_or(self.cx.layout().program_address_space);
        attrs.function = self.function_attributes()?;
        global.align =
            self.cx.attrs(attrs.function).int(AttrKind::Align).and_then(Align::from_bytes);
        attrs.function = self.cx.without_attrs(attrs.function, &[AttrKind::Align]);
        let attributes = self.cx.attr_list(attrs);
        global.kind = GlobalKind::Function(FunctionHeader {
            has_body,
            attributes,
            calling_convention,
            ..FunctionHeader::default()
        });
        head.tail.at = self.at;
        Ok(())
    }

    /// Passes attachments without building nodes, whose operands are not known yet.
    fn skip_attachments(&mut self) -> Parsed<()> {
        while self.peek() == b'!' {
            self.metadata_name()?;
            self.expect(b'!')?;
            if self.peek().is_ascii_alphabetic() {
                self.skip_token()?;
            }
            self.skip_group()?;
        }
        Ok(())
    }

    fn parameters(
        &mut self,
        attrs: &mut CallAttrs,
        tail: &mut Tail<'t>,
    ) -> Parsed<(smallvec::SmallVec<[Type; 8]>, bool)> {
        let mut types = smallvec::SmallVec::new();
        self.expect(b'(')?;
        while self.next_item(types.is_empty(), b')')? {
            if self.eat_keyword("...") {
                return self.expect(b')').map(|()| (types, true));
            }
            types.push(self.parameter_type()?);
            attrs.params.push(self.value_attributes()?);
            let at = self.at;
            tail.parameters.push((at, if self.peek() == b'%' { Some(self.name()?) } else { None }));
        }
        Ok((types, false))
    }

    /// Reads everything after the head, up to a function's `{`.
    pub fn tail(&mut self, global: &mut Global, tail: &Tail<'t>) -> Parsed<()> {
        if let Some(at) = tail.leading_attachments {
            self.at = at;
            self.function_attachments(global)?;
        }
        self.at = tail.at;
        let mut kind = std::mem::replace(&mut global.kind, GlobalKind::Removed);
        match &mut kind {
            GlobalKind::Function(header) => self.function_tail(global, header)?,
            GlobalKind::Variable(variable) => {
                if tail.has_initializer {
                    variable.initializer = Some(self.constant(global.value_type)?);
                }
                self.variable_properties(global, variable)?;
            }
            GlobalKind::Alias { aliasee: target } | GlobalKind::IFunc { resolver: target } => {
                *target = self.aliasee()?;
                while self.eat(b',') {
                    if self.peek() == b'!' {
                        global.attachments.extend(self.attachment()?);
                    } else {
                        self.expect_keyword("partition")?;
                        global.partition = self.optional_symbol()?;
                    }
                }
            }
            GlobalKind::Removed => {}
        }
        global.kind = kind;
        global.attachments.sort_by_key(|attachment| attachment.kind);
        Ok(())
    }

    /// Reads a string. The empty string means that there is none.
    fn optional_symbol(&mut self) -> Parsed<Option<Symbol>> {
        let text = self.string()?;
        Ok((!text.is_empty()).then(|| self.cx.symbol(&text)))
    }

    /// Reads a section, partition, comdat or alignment. Returns false if none is here.
    fn placement(&mut self, global: &mut Global) -> Parsed<bool> {
        let at = self.at;
        if self.eat_keyword("align") {
            global.align = Some(self.alignment_value()?);
        } else if self.eat_keyword("section") {
            global.section = self.optional_symbol()?;
        } else if self.eat_keyword("partition") {
            global.partition = self.optional_symbol()?;
        } else if self.eat_keyword("comdat") {
            let name = match self.peek() {
                b'(' => self.parenthesized(Self::comdat_name)?,
                _ if global.name.is_empty() => {
                    fail!(at, "a global without a name must name its comdat")
                }
                _ => Name::Text(global.name.to_vec().into()),
            };
            global.comdat = self.symbols.comdats.get(&name).copied();
            if global.comdat.is_none() {
                self.note_filtered(at, Filtered::Comdat, &name);
            }
        }
        Ok(self.at != at)
    }

    pub fn comdat_name(&mut self) -> Parsed<Name<'t>> {
        if self.peek() != b'$' || self.ahead(1).is_ascii_digit() {
            return Err(self.expected("the name of a comdat, such as '$f'"));
        }
        self.name()
    }

    fn variable_properties(&mut self, global: &mut Global, variable: &mut Variable) -> Parsed<()> {
        while self.eat(b',') {
            if self.peek() == b'!' {
                global.attachments.extend(self.attachment()?);
            } else if self.placement(global)? {
                continue;
            } else if self.eat_keyword("code_model") {
                let (at, model) = (self.at, self.string()?);
                if !matches!(&*model, b"tiny" | b"small" | b"kernel" | b"medium" | b"large") {
                    fail!(at, "the code model must be tiny, small, kernel, medium or large");
                }
                variable.code_model = Some(self.cx.symbol(&model));
            } else {
                let sanitizer = self.eat_named(Sanitizer::from_name);
                variable.sanitizers.push(
                    sanitizer.ok_or_else(|| self.expected("a property of a global variable"))?,
                );
            }
        }
        variable.sanitizers.sort();
        variable.sanitizers.dedup();
        variable.attributes = self.function_attributes()?;
        Ok(())
    }

    fn function_tail(&mut self, global: &mut Global, header: &mut FunctionHeader) -> Parsed<()> {
        while self.placement(global)? || self.preferred_alignment(header)? {}
        if self.eat_keyword("gc") {
            header.gc = self.optional_symbol()?;
        }
        let operands = [
            ("prefix", &mut header.prefix),
            ("prologue", &mut header.prologue),
            ("personality", &mut header.personality),
        ];
        for (keyword, operand) in operands {
            if self.eat_keyword(keyword) {
                *operand = Some(self.typed_constant()?);
            }
        }
        if header.has_body { self.function_attachments(global) } else { Ok(()) }
    }

    fn function_attachments(&mut self, global: &mut Global) -> Parsed<()> {
        while self.peek() == b'!' {
            global.attachments.extend(self.attachment()?);
        }
        Ok(())
    }
}
