//! Attributes and calling conventions.

use theriac_base::ApInt;
use theriac_ir::{Align, Attr, AttrKind, AttrSet, Captures, MemoryEffects, MemoryKind, ModRef};

use super::cursor::as_str;
use super::parser::{Filtered, Parser};
use crate::bytes::run_length;
use crate::error::{Parsed, fail};
use crate::keywords::{self, value_of};

/// Attributes with longer text are rare, and are not remembered.
const KNOWN_ATTRIBUTES_LENGTH: usize = 256;

/// Translates a function attribute that `memory` has replaced.
fn old_memory_attribute(word: &[u8]) -> Option<MemoryEffects> {
    let only = |kind| MemoryEffects::only(kind, ModRef::READ_WRITE);
    Some(match word {
        b"readnone" => MemoryEffects::NONE,
        b"readonly" => MemoryEffects::everywhere(ModRef::READ),
        b"writeonly" => MemoryEffects::everywhere(ModRef::WRITE),
        b"argmemonly" => only(MemoryKind::Argument),
        b"inaccessiblememonly" => only(MemoryKind::Inaccessible),
        b"inaccessiblemem_or_argmemonly" => {
            only(MemoryKind::Argument).union(only(MemoryKind::Inaccessible))
        }
        _ => return None,
    })
}

/// Returns the text up to the name or the end of an argument, which holds its attributes.
#[inline]
fn up_to_value(text: &[u8]) -> Option<&[u8]> {
    let (mut depth, mut length) = (0u32, 0);
    while length < KNOWN_ATTRIBUTES_LENGTH {
        length += run_length(&text[length..], |byte| {
            (byte != b'%') & (byte != b'@') & (byte != b',') & (byte | 1 != b')') & (byte != b'\n')
        });
        match text.get(length)? {
            b'\n' => return None,
            b'(' => depth += 1,
            _ if depth == 0 => return Some(&text[..length]),
            b')' => depth -= 1,
            _ => {}
        }
        length += 1;
    }
    None
}

impl Parser<'_, '_> {
    /// Reads the attributes of a parameter or a result.
    #[inline]
    pub fn value_attributes(&mut self) -> Parsed<AttrSet> {
        match self.peek() {
            b'a'..=b'z' | b'"' => self.some_value_attributes(),
            _ => Ok(AttrSet::EMPTY),
        }
    }

    fn some_value_attributes(&mut self) -> Parsed<AttrSet> {
        let (start, text) = (self.at, up_to_value(self.rest()));
        if let Some(&(set, length)) = text.and_then(|text| self.known_attributes.get(text)) {
            self.at += length;
            return Ok(set);
        }
        let mut attrs = Vec::new();
        while let Some(attr) = self.attribute()? {
            attrs.push(attr);
        }
        let set = if attrs.is_empty() { AttrSet::EMPTY } else { self.cx.attr_set(attrs) };
        let length = self.at - start;
        if let Some(text) = text.filter(|text| length <= text.len()) {
            self.known_attributes.insert(text, (set, length));
        }
        Ok(set)
    }

    fn is_at_group(&self) -> bool {
        self.peek() == b'#' && self.ahead(1).is_ascii_digit()
    }

    /// Reads the number in `#7`.
    pub fn group_number(&mut self) -> Parsed<u32> {
        if !self.is_at_group() {
            return Err(self.expected("the number of an attribute group, such as '#0'"));
        }
        self.at += 1;
        self.unsigned32()
    }

    fn group(&mut self) -> Parsed<AttrSet> {
        let at = self.at;
        let number = self.group_number()?;
        Ok(self.symbols.attribute_groups.get(number).unwrap_or_else(|| {
            self.note_filtered(at, Filtered::AttributeGroup, &number);
            AttrSet::EMPTY
        }))
    }

    /// Reads the attributes of a function or a call, with those of the groups that it names.
    pub fn function_attributes(&mut self) -> Parsed<AttrSet> {
        let mut groups = smallvec::SmallVec::<[AttrSet; 2]>::new();
        let mut attrs = Vec::new();
        loop {
            if self.is_at_group() {
                groups.push(self.group()?);
            } else if !self.written_function_attributes(&mut attrs)? {
                break;
            }
        }
        if attrs.is_empty() && groups.len() <= 1 {
            return Ok(groups.first().copied().unwrap_or_default());
        }
        attrs.extend(groups.iter().flat_map(|&group| self.cx.attrs(group).all()).cloned());
        Ok(self.cx.attr_set(attrs))
    }

    /// Adds the function attributes that are spelt out here. Returns false if there are none.
    pub fn written_function_attributes(&mut self, attrs: &mut Vec<Attr>) -> Parsed<bool> {
        let start = self.at;
        let mut old_effects = MemoryEffects::ANY;
        while matches!(self.peek(), b'a'..=b'z' | b'"') && !self.is_at("store") && !self.is_at("br")
        {
            if let Some(effects) = self.eat_one_of(old_memory_attribute) {
                old_effects = old_effects.intersect(effects);
            } else if let Some(attr) = self.attribute()? {
                attrs.push(attr);
            } else if self.eat_keyword("denormal_fpenv") {
                self.parenthesized(|parser| parser.denormal_environment(attrs))?;
            } else {
                break;
            }
        }
        if old_effects != MemoryEffects::ANY {
            attrs.push(Attr::Int(AttrKind::Memory, old_effects.0.into()));
        }
        Ok(self.at != start)
    }

    fn attribute(&mut self) -> Parsed<Option<Attr>> {
        use AttrKind::*;
        if self.peek() == b'"' {
            let key = self.string()?.into();
            let value = if self.eat(b'=') { self.string()?.into() } else { Box::default() };
            return Ok(Some(Attr::String(key, value)));
        }
        if self.eat_keyword("nocapture") {
            return Ok(Some(Attr::Int(Captures, 0)));
        }
        let Some(kind) = self.eat_one_of(|word| AttrKind::from_name(as_str(word))) else {
            return self.new_attribute();
        };
        Ok(Some(match kind {
            ByRef | ByVal | ElementType | InAlloca | Preallocated | StructRet => {
                if self.peek() != b'(' {
                    return Err(
                        self.expected(&format!("'(' and a type, as in {}(i32)", kind.name()))
                    );
                }
                Attr::Type(kind, self.parenthesized(Self::ty)?)
            }
            Align | AlignStack if self.peek() != b'(' => {
                self.eat(b'=');
                Attr::Int(kind, self.alignment_value()?.bytes())
            }
            UWTable if self.peek() != b'(' => Attr::Int(kind, 2),
            DeadOnReturn if self.peek() == b'(' => self.sized_dead_on_return()?,
            Range => self.parenthesized(Self::range)?,
            Initializes => self.initializes()?,
            Align
            | AlignStack
            | AllocKind
            | AllocSize
            | Captures
            | Dereferenceable
            | DereferenceableOrNull
            | Memory
            | NoFPClass
            | UWTable
            | VScaleRange => {
                Attr::Int(kind, self.parenthesized(|parser| parser.int_argument(kind))?)
            }
            _ => Attr::Flag(kind),
        }))
    }

    /// Reads the number after `align`.
    #[inline]
    pub fn alignment_value(&mut self) -> Parsed<Align> {
        let at = self.at;
        match Align::from_bytes(self.unsigned()?) {
            Some(align) if align <= Align::MAX => Ok(align),
            _ => fail!(at, "an alignment must be a power of two, and at most 4294967296"),
        }
    }

    fn int_argument(&mut self, kind: AttrKind) -> Parsed<u64> {
        let at = self.at;
        let value = match kind {
            AttrKind::Align | AttrKind::AlignStack => self.alignment_value()?.bytes(),
            AttrKind::Memory => return Ok(self.memory_effects()?.0.into()),
            AttrKind::Captures => return Ok(self.captures()?.0.into()),
            AttrKind::AllocSize | AttrKind::VScaleRange => {
                let first = self.unsigned32()?;
                let second = if self.eat(b',') { Some(self.unsigned32()?) } else { None };
                if kind == AttrKind::AllocSize && second == Some(first) {
                    fail!(at, "the two numbers of 'allocsize' cannot name the same parameter");
                }
                let absent = if kind == AttrKind::AllocSize { u32::MAX } else { first };
                return Ok(u64::from(first) << 32 | u64::from(second.unwrap_or(absent)));
            }
            AttrKind::AllocKind => {
                let names = self.string()?;
                let bits = names
                    .split(|&byte| byte == b',')
                    .map(|name| value_of(keywords::ALLOCATION_KINDS, name));
                match bits.collect::<Option<Vec<u64>>>() {
                    Some(bits) => bits.into_iter().fold(0, |all, bit| all | bit),
                    None => fail!(
                        at,
                        "unknown allockind: write alloc, realloc, free, uninitialized, zeroed or aligned"
                    ),
                }
            }
            AttrKind::UWTable => self.expect_one_of("'sync' or 'async'", |word| {
                value_of(keywords::UNWIND_TABLES, word)
            })?,
            AttrKind::NoFPClass if self.peek().is_ascii_digit() => self.unsigned_up_to(1023)?,
            AttrKind::NoFPClass => {
                let mut mask = 0;
                while self.peek() != b')' {
                    mask |= self.expect_one_of("a class of floats", |word| {
                        value_of(keywords::FLOAT_CLASSES, word)
                    })?;
                }
                mask
            }
            _ => self.unsigned()?,
        };
        if value == 0 {
            fail!(at, "the argument of '{}' cannot be zero or empty", kind.name());
        }
        Ok(value)
    }

    /// Reads a word from `table` and the colon after it.
    pub fn eat_prefix<T: Copy>(&mut self, table: &[(&str, T)]) -> Parsed<Option<T>> {
        let word = self.word();
        let Some(found) = value_of(table, word) else { return Ok(None) };
        self.advance(word.len());
        self.expect(b':').map(|()| Some(found))
    }

    fn memory_effects(&mut self) -> Parsed<MemoryEffects> {
        let (mut effects, mut has_kinds) = (MemoryEffects::NONE, false);
        loop {
            let at = self.at;
            let kind = self.eat_prefix(keywords::MEMORY_KINDS)?;
            let is_all_target_memory =
                kind.is_none() && self.eat_prefix(&[("target_mem", ())])?.is_some();
            let what = "'none', 'read', 'write' or 'readwrite'";
            let access = self.expect_one_of(what, |word| value_of(keywords::ACCESSES, word))?;
            effects = match kind {
                Some(kind) => effects.with(kind, access),
                None if is_all_target_memory => {
                    effects.with(MemoryKind::Target0, access).with(MemoryKind::Target1, access)
                }
                None if has_kinds => fail!(at, "the access to all other memory must come first"),
                None => MemoryEffects::everywhere(access),
            };
            has_kinds |= kind.is_some() || is_all_target_memory;
            if !self.eat(b',') {
                return Ok(effects);
            }
        }
    }

    fn captures(&mut self) -> Parsed<Captures> {
        let (mut other, mut returned) = (0, None);
        let mut is_first = true;
        loop {
            if returned.is_none() && self.eat_prefix(&[("ret", ())])?.is_some() {
                (returned, is_first) = (Some(0), true);
            }
            let components = returned.as_mut().unwrap_or(&mut other);
            // `none` cannot be combined with other components.
            if !is_first && *components == 0 {
                return Err(self.expected("'ret:' or the end of the list after 'none'"));
            }
            if !(std::mem::take(&mut is_first) && self.eat_keyword("none")) {
                let what = "'address', 'address_is_null', 'provenance' or 'read_provenance'";
                *components |= self
                    .expect_one_of(what, |word| value_of(keywords::CAPTURE_COMPONENTS, word))?
                    as u8;
            }
            if !self.eat(b',') {
                return Ok(Captures::new(other, returned.unwrap_or(other)));
            }
        }
    }

    fn range(&mut self) -> Parsed<Attr> {
        let at = self.at;
        let Some(width) = self.ty()?.int_width() else {
            fail!(at, "a range needs an integer type")
        };
        let lower = self.range_bound(width)?;
        self.expect(b',')?;
        let upper = self.range_bound(width)?;
        if lower == upper && !lower.is_zero() {
            fail!(at, "the bounds of a range can be equal only if both are 0");
        }
        Ok(Attr::Range(lower, upper))
    }

    fn range_bound(&mut self, width: u32) -> Parsed<ApInt> {
        let (at, is_negative) = (self.at, self.peek() == b'-');
        let wide = self.int_literal(width + 64)?;
        let bound = wide.trunc(width);
        if wide != if is_negative { bound.sext(width + 64) } else { bound.zext(width + 64) } {
            fail!(at, "this bound does not fit in i{width}");
        }
        Ok(bound)
    }

    fn initializes(&mut self) -> Parsed<Attr> {
        let at = self.at;
        self.expect(b'(')?;
        let ranges: Vec<(i64, i64)> = self.list(b')', |parser| {
            parser.parenthesized(|parser| {
                let start = parser.signed()?;
                parser.expect(b',')?;
                Ok((start, parser.signed()?))
            })
        })?;
        let bounds = ranges.iter().flat_map(|&(start, end)| [start, end]);
        if ranges.is_empty() || !bounds.is_sorted_by(|first, second| first < second) {
            fail!(at, "the ranges of 'initializes' must be in order, not empty, and apart");
        }
        Ok(Attr::Initializes(ranges.into()))
    }

    #[inline]
    pub fn calling_convention(&mut self) -> Parsed<u16> {
        // No convention starts like a type or like the most common attributes.
        if matches!(
            self.rest(),
            [b'v' | b'n' | b'z' | b'{' | b'%', ..]
                | [b'i', b'0'..=b'9', ..]
                | [b'p', b't', b'r', ..]
        ) {
            return Ok(0);
        }
        self.named_convention()
    }

    fn named_convention(&mut self) -> Parsed<u16> {
        if self.rest().starts_with(b"cc") && !self.is_at("ccc") {
            self.advance(2);
            return Ok(self.unsigned_up_to(1023)? as u16);
        }
        if self.eat_keyword("riscv_vls_cc") {
            let at = self.at;
            let length = if self.peek() == b'(' {
                self.parenthesized(|parser| parser.unsigned())?
            } else {
                128
            };
            let mut conventions = keywords::RISCV_VLS_CONVENTIONS.zip(5..);
            let Some((convention, _)) = conventions.find(|&(_, log2)| length == 1 << log2) else {
                fail!(at, "the vector length must be a power of two from 32 to 65536");
            };
            return Ok(convention);
        }
        Ok(self.eat_one_of(|word| value_of(keywords::CALLING_CONVENTIONS, word)).unwrap_or(0))
    }
}
