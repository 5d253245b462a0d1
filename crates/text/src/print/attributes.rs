//! Attributes and calling conventions.

use theriac_ir::{Attr, AttrKind, AttrSet, Captures, MemoryEffects, MemoryKind};

use super::batch::Placeholder;
use super::writer::{Lists, Repeated, Writer};
use crate::keywords::{self, name_of, split_bits};
use crate::spelling::push_signed;

impl Writer<'_> {
    /// Prints each attribute after a space.
    #[inline]
    pub fn attributes(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY {
            self.cached(Repeated::Attributes(set), |writer| {
                writer.cx.attrs(set).all().iter().for_each(|attr| writer.attribute(attr, false));
            });
        }
    }

    /// Prints ` #0`, unless the set is empty.
    #[inline]
    pub fn group_reference(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY {
            self.put(" #");
            if !self.writes_placeholder(Placeholder::Group(set.index())) {
                self.number(self.numbering.group_numbers[&set.index()]);
            }
        }
    }

    pub fn attribute_group(&mut self, set: AttrSet) {
        self.put("attributes");
        self.group_reference(set);
        self.put(" = {");
        self.cx.attrs(set).all().iter().for_each(|attr| self.attribute(attr, true));
        self.put(" }\n");
    }

    /// Prints the `; Function Attrs:` line, which leaves out strings.
    pub fn attribute_comment(&mut self, set: AttrSet) {
        self.cached(Repeated::AttributeComment(set), |writer| {
            let attrs = writer.cx.attrs(set).all();
            let keyed = &attrs[..attrs.partition_point(|attr| attr.kind().is_some())];
            if !keyed.is_empty() {
                writer.put("; Function Attrs:");
                keyed.iter().for_each(|attr| writer.attribute(attr, false));
                writer.put("\n");
            }
        });
    }

    fn attribute(&mut self, attr: &Attr, in_group: bool) {
        self.put(" ");
        self.put(attr.kind().map_or("", AttrKind::name));
        match *attr {
            Attr::Flag(_) | Attr::Int(AttrKind::UWTable, 2) => {}
            Attr::Int(AttrKind::Align | AttrKind::AlignStack, bytes) if in_group => {
                self.put("=");
                self.number(bytes);
            }
            Attr::Int(AttrKind::Align, bytes) => {
                self.put(" ");
                self.number(bytes);
            }
            Attr::Int(kind, value) => self.parenthesized(|writer| writer.int_argument(kind, value)),
            Attr::Type(_, ty) => self.parenthesized(|writer| writer.ty(ty)),
            Attr::Range(ref lower, ref upper) => {
                self.put(&format!("(i{} {lower}, {upper})", lower.width()));
            }
            Attr::Initializes(ref ranges) => self.parenthesized(|writer| {
                writer.list(ranges, |writer, &(start, end)| {
                    writer.put("(");
                    writer.list([start, end], |writer, bound| push_signed(&mut writer.out, bound));
                    writer.put(")");
                });
            }),
            Attr::String(ref key, ref value) => {
                self.quoted(key);
                if !value.is_empty() {
                    self.put("=");
                    self.quoted(value);
                }
            }
        }
    }

    fn parenthesized(&mut self, print: impl FnOnce(&mut Self)) {
        self.put("(");
        print(self);
        self.put(")");
    }

    fn int_argument(&mut self, kind: AttrKind, value: u64) {
        match kind {
            AttrKind::AllocSize if value as u32 == u32::MAX => self.number(value >> 32),
            AttrKind::AllocSize | AttrKind::VScaleRange => {
                self.put(&format!("{},{}", value >> 32, value as u32));
            }
            AttrKind::AllocKind => {
                self.quoted(split_bits(keywords::ALLOCATION_KINDS, value).0.join(",").as_bytes());
            }
            AttrKind::NoFPClass => {
                self.put(&split_bits(keywords::FLOAT_CLASSES, value).0.join(" "))
            }
            AttrKind::UWTable => {
                self.put(name_of(keywords::UNWIND_TABLES, value).unwrap_or_default())
            }
            AttrKind::Memory => self.put(&memory_text(MemoryEffects(value as u16))),
            AttrKind::Captures => self.put(&captures_text(Captures(value as u8))),
            _ => self.number(value),
        }
    }

    /// Prints a space and the calling convention, unless it is C's.
    pub fn calling_convention(&mut self, convention: u16) {
        if convention == 0 {
            return;
        }
        self.put(" ");
        if let Some(name) = name_of(keywords::CALLING_CONVENTIONS, convention) {
            self.put(name);
            // LLVM prints these two with a space of their own.
            self.put_if(name.starts_with("avr_"), " ");
        } else if keywords::RISCV_VLS_CONVENTIONS.contains(&convention) {
            let length = 32u32 << (convention - keywords::RISCV_VLS_CONVENTIONS.start());
            self.put(&format!("riscv_vls_cc({length})"));
        } else {
            self.put("cc");
            self.number(convention);
        }
    }
}

fn memory_text(effects: MemoryEffects) -> String {
    let name = |access| name_of(keywords::ACCESSES, access).unwrap_or_default();
    let default = effects.get(MemoryKind::Other);
    let exceptions = keywords::MEMORY_KINDS.iter().filter(|row| effects.get(row.1) != default);
    let mut parts: Vec<_> = exceptions
        .map(|&(kind, location)| format!("{kind}: {}", name(effects.get(location))))
        .collect();
    if parts.is_empty() || default.reads() || default.writes() {
        parts.insert(0, name(default).into());
    }
    parts.join(", ")
}

fn captures_text(captures: Captures) -> String {
    let components = |bits: u8| match bits {
        0 => "none".into(),
        _ => split_bits(keywords::CAPTURE_COMPONENTS, bits.into()).0.join(", "),
    };
    match (captures.other(), captures.returned()) {
        (other, returned) if other == returned => components(other),
        (0, returned) => format!("ret: {}", components(returned)),
        (other, returned) => format!("{}, ret: {}", components(other), components(returned)),
    }
}
