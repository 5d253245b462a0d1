//! One thread's output buffer, and the printing of types.

use rustc_hash::FxHashMap;
use theriac_ir::{AttrSet, Context, StructBody, Type, TypeData};

use super::batch::Placeholder;
use super::numbering::Numbering;
use crate::spelling::{push_name, push_quoted, push_unsigned};

pub struct Writer<'a> {
    pub cx: &'a Context,
    pub numbering: &'a Numbering,
    pub out: Vec<u8>,
    pub texts: Texts,
}

pub type Texts = FxHashMap<Repeated, Box<[u8]>>;

/// Something that is printed often, and always alike.
#[derive(PartialEq, Eq, Hash)]
pub enum Repeated {
    Type(Type),
    Attributes(AttrSet),
    AttributeComment(AttrSet),
}

/// Lets every printer print a list whose items are printed by its own methods.
pub trait Lists {
    fn separate(&mut self);

    /// Prints each item, with commas between them.
    #[inline]
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.separate();
            }
            print(self, item);
        }
    }
}

impl Lists for Writer<'_> {
    #[inline(always)]
    fn separate(&mut self) {
        self.put(", ");
    }
}

impl<'a> Writer<'a> {
    pub fn new(cx: &'a Context, numbering: &'a Numbering) -> Self {
        Writer { cx, numbering, out: Vec::new(), texts: FxHashMap::default() }
    }

    #[inline(always)]
    pub fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    /// Prints `text` if `condition` holds.
    #[inline(always)]
    pub fn put_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.put(text);
        }
    }

    /// Prints a keyword and a space.
    pub fn keyword(&mut self, keyword: &str) {
        self.put(keyword);
        self.put(" ");
    }

    #[inline(always)]
    pub fn number(&mut self, number: impl Into<u64>) {
        push_unsigned(&mut self.out, number.into());
    }

    pub fn quoted(&mut self, text: &[u8]) {
        push_quoted(&mut self.out, text);
    }

    /// Runs `print` the first time, and copies its text from then on.
    #[inline]
    pub fn cached(&mut self, key: Repeated, print: impl FnOnce(&mut Self)) {
        if let Some(text) = self.texts.get(&key) {
            return self.out.extend_from_slice(text);
        }
        let start = self.out.len();
        print(self);
        self.texts.insert(key, self.out[start..].into());
    }

    #[inline]
    pub fn ty(&mut self, ty: Type) {
        match ty {
            Type::PTR => self.put("ptr"),
            Type::I64 => self.put("i64"),
            Type::I32 => self.put("i32"),
            Type::I8 => self.put("i8"),
            _ => self.rarer_type(ty),
        }
    }

    fn rarer_type(&mut self, ty: Type) {
        match ty {
            Type::VOID => self.put("void"),
            Type::LABEL => self.put("label"),
            Type::METADATA => self.put("metadata"),
            Type::TOKEN => self.put("token"),
            Type::X86_AMX => self.put("x86_amx"),
            _ => {
                if let Some(width) = ty.int_width() {
                    self.put("i");
                    self.number(width);
                } else if let Some(kind) = ty.float_kind() {
                    self.put(kind.name());
                } else if let Some(space) = ty.address_space() {
                    self.put("ptr ");
                    self.address_space(space);
                } else {
                    self.cached(Repeated::Type(ty), |writer| writer.composite_type(ty));
                }
            }
        }
    }

    pub fn address_space(&mut self, space: u32) {
        self.put("addrspace(");
        self.number(space);
        self.put(")");
    }

    fn composite_type(&mut self, ty: Type) {
        match self.cx.type_data(ty).expect("the other types are scalars") {
            &TypeData::Vector { element, lanes, scalable } => {
                self.put(if scalable { "<vscale x " } else { "<" });
                self.number(lanes);
                self.put(" x ");
                self.ty(element);
                self.put(">");
            }
            &TypeData::Array { element, len } => {
                self.put("[");
                self.number(len);
                self.put(" x ");
                self.ty(element);
                self.put("]");
            }
            TypeData::Struct(body) => self.struct_body(body),
            TypeData::Named { numbered: true, .. }
                if self.writes_placeholder(Placeholder::NumberedStruct(ty)) => {}
            TypeData::Named { name, numbered } => {
                self.put("%");
                match self.numbering.type_numbers.get(&ty) {
                    Some(&number) => self.number(number),
                    None if *numbered => self.out.extend_from_slice(name),
                    None => push_name(&mut self.out, name),
                }
            }
            TypeData::Function(signature) => {
                self.ty(signature.result);
                self.put(" (");
                self.list(signature.params.iter().copied(), Self::ty);
                self.close_parameters(signature.params.len(), signature.variadic);
            }
            TypeData::Target { name, types, ints } => {
                self.put("target(");
                self.quoted(name);
                for &parameter in types {
                    self.put(", ");
                    self.ty(parameter);
                }
                for &parameter in ints {
                    self.put(", ");
                    self.number(parameter);
                }
                self.put(")");
            }
        }
    }

    #[inline]
    pub fn close_parameters(&mut self, count: usize, variadic: bool) {
        self.put_if(variadic, if count > 0 { ", ..." } else { "..." });
        self.put(")");
    }

    pub fn struct_body(&mut self, body: &StructBody) {
        self.braces(body, |writer| writer.list(body.fields.iter().copied(), Self::ty));
    }

    /// Puts the brackets of a struct with this body around what `print` writes.
    pub fn braces(&mut self, body: &StructBody, print: impl FnOnce(&mut Self)) {
        self.put(if body.packed { "<{" } else { "{" });
        if !body.fields.is_empty() {
            self.put(" ");
            print(self);
            self.put(" ");
        }
        self.put(if body.packed { "}>" } else { "}" });
    }
}
