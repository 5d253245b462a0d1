//! Types.

use smallvec::SmallVec;
use theriac_base::FloatKind;
use theriac_ir::{StructBody, Type, TypeData, is_storable};

use super::cursor::as_str;
use super::llvm23;
use super::parser::Parser;
use crate::error::{Parsed, fail};
use crate::limits;
use crate::spelling::is_name_byte;

/// Types with longer text are rare, and are not remembered.
const KNOWN_TYPE_LENGTH: usize = 48;

impl Parser<'_, '_> {
    /// Reads any type but `void`.
    #[inline(always)]
    pub fn ty(&mut self) -> Parsed<Type> {
        // These four types are the commonest, and a comma or a name after one shows that it has no
        // suffix.
        let (ty, length) = match self.rest() {
            [b'p', b't', b'r', b' ', b'%' | b'@', ..] => (Type::PTR, 4),
            [b'i', b'6', b'4', b' ', b'%' | b'0'..=b'9', ..] => (Type::I64, 4),
            [b'i', b'3', b'2', b' ', b'%' | b'0'..=b'9', ..] => (Type::I32, 4),
            [b'p', b't', b'r', b',', ..] => (Type::PTR, 3),
            [b'i', b'6', b'4', b',', ..] => (Type::I64, 3),
            [b'i', b'3', b'2', b',', ..] => (Type::I32, 3),
            [b'i', b'8', b',', ..] => (Type::I8, 2),
            _ => return self.any_but_void(),
        };
        self.cursor.at += length;
        Ok(ty)
    }

    fn any_but_void(&mut self) -> Parsed<Type> {
        let at = self.at;
        match self.result_type()? {
            Type::VOID => fail!(at, "only the result of a function can have the type void"),
            ty => Ok(ty),
        }
    }

    /// Reads any type.
    #[inline]
    pub fn result_type(&mut self) -> Parsed<Type> {
        let ty = self.simple_type()?;
        if matches!(self.peek(), b'*' | b'(') || self.is_at("addrspace") {
            return self.type_suffixes(ty);
        }
        Ok(ty)
    }

    #[inline]
    fn simple_type(&mut self) -> Parsed<Type> {
        match self.peek() {
            b'i' if self.ahead(1).is_ascii_digit() => self.int_type(),
            b'p' if self.eat_keyword("ptr") => {
                let ty = Type::pointer(self.address_space()?.unwrap_or(0));
                if self.peek() == b'*' {
                    fail!(self.at, "'ptr*' is not a type: write 'ptr'");
                }
                Ok(ty)
            }
            b'v' if self.eat_keyword("void") => Ok(Type::VOID),
            b'%' => {
                let at = self.at;
                let name = self.name()?;
                match self.symbols.types.get(&name) {
                    Some(&ty) => Ok(ty),
                    None => fail!(at, "expected a type, but no type is named '%{name}'"),
                }
            }
            b'[' => self.bracketed_type(b']'),
            b'{' => self.bracketed_type(b'}'),
            b'<' => self.bracketed_type(b'>'),
            _ if self.eat_keyword("target") => self.nested(Self::target_type),
            _ => self
                .expect_one_of("a type", |word| match word {
                    b"label" => Some(Type::LABEL),
                    b"metadata" => Some(Type::METADATA),
                    b"token" => Some(Type::TOKEN),
                    b"x86_amx" => Some(Type::X86_AMX),
                    _ => FloatKind::from_name(as_str(word)).map(Type::float),
                })
                .map_err(|fault| llvm23::explain(self, fault)),
        }
    }

    #[inline]
    fn int_type(&mut self) -> Parsed<Type> {
        let (width, end) = self.digits(1);
        if is_name_byte(self.ahead(end)) && self.ahead(end) != b'-' {
            return Err(self.expected("a type"));
        }
        let Some(width) = width.filter(|width| (1..=limits::INT_WIDTH.into()).contains(width))
        else {
            fail!(
                self.at,
                "the width of an integer must be from 1 to the limit of {} bits",
                limits::INT_WIDTH
            );
        };
        self.advance(end);
        Ok(Type::int(width as u32))
    }

    /// Reads the `*` of an old typed pointer, and the parameters of a function type.
    fn type_suffixes(&mut self, mut ty: Type) -> Parsed<Type> {
        loop {
            let at = self.at;
            if self.eat(b'(') {
                ty = self.nested(|parser| parser.function_type(at, ty))?;
            } else if self.peek() == b'*' || self.is_at("addrspace") {
                let space = self.address_space()?.unwrap_or(0);
                self.expect(b'*')?;
                if !is_storable(ty) && !ty.is_function() {
                    fail!(at, "there are no pointers to {}: write 'ptr'", self.type_text(ty));
                }
                ty = Type::pointer(space);
            } else {
                return Ok(ty);
            }
        }
    }

    fn function_type(&mut self, at: usize, result: Type) -> Parsed<Type> {
        let mut params = SmallVec::<[Type; 8]>::new();
        while self.next_item(params.is_empty(), b')')? {
            if self.eat_keyword("...") {
                self.expect(b')')?;
                return self.checked_function_type(at, result, &params, true);
            }
            params.push(self.parameter_type()?);
        }
        self.checked_function_type(at, result, &params, false)
    }

    pub fn checked_function_type(
        &self,
        at: usize,
        result: Type,
        params: &[Type],
        variadic: bool,
    ) -> Parsed<Type> {
        if result.is_function() || matches!(result, Type::LABEL | Type::METADATA) {
            fail!(at, "a function cannot return {}", self.type_text(result));
        }
        Ok(self.cx.function_type(result, params, variadic))
    }

    #[inline]
    pub fn parameter_type(&mut self) -> Parsed<Type> {
        let at = self.at;
        let ty = self.ty()?;
        if ty.is_function() || ty == Type::LABEL || ty.is_struct() && self.is_opaque(ty) {
            fail!(at, "an argument cannot have the type {}", self.type_text(ty));
        }
        Ok(ty)
    }

    /// While types are being defined, a struct without a body may still get one.
    pub fn is_opaque(&self, ty: Type) -> bool {
        ty.is_struct() && self.symbols.has_all_types && self.cx.struct_body(ty).is_none()
    }

    /// Reads `addrspace(…)`, if it is here.
    #[inline]
    pub fn address_space(&mut self) -> Parsed<Option<u32>> {
        if !self.eat_keyword("addrspace") {
            return Ok(None);
        }
        self.parenthesized(Self::address_space_number).map(Some)
    }

    fn address_space_number(&mut self) -> Parsed<u32> {
        if self.peek() != b'"' {
            return Ok(self.unsigned_up_to(Type::MAX_ADDRESS_SPACE.into())? as u32);
        }
        let (at, layout) = (self.at, self.cx.layout());
        match &*self.string()? {
            b"A" => Ok(layout.alloca_address_space),
            b"G" => Ok(layout.globals_address_space),
            b"P" => Ok(layout.program_address_space),
            _ => fail!(at, "the named address spaces are \"A\", \"G\" and \"P\""),
        }
    }

    fn bracketed_type(&mut self, close: u8) -> Parsed<Type> {
        let (start, rest) = (self.at, self.rest());
        let length = rest.iter().take(KNOWN_TYPE_LENGTH).position(|&byte| byte == close);
        let text = length.map(|length| &rest[..=length]);
        if let Some(text) = text
            && let Some(&ty) = self.known_types.get(text)
        {
            self.advance(text.len());
            return Ok(ty);
        }
        let data = self.nested(|parser| match parser.struct_body()? {
            Some(body) => Ok(TypeData::Struct(body)),
            None => parser.sequence_type(close),
        })?;
        let ty = self.cx.intern_type(data);
        if let Some(text) = text
            && super::cursor::Cursor::new(self.symbols.text, start + text.len()).at == self.at
        {
            self.known_types.insert(text, ty);
        }
        Ok(ty)
    }

    /// Consumes `{` or `<{`, and returns whether the struct is packed.
    pub fn open_struct(&mut self) -> Option<bool> {
        let mut after = self.cursor;
        let packed = after.eat(b'<');
        after.eat(b'{').then(|| {
            self.cursor = after;
            packed
        })
    }

    /// Reads `{…}` or `<{…}>`, if either is here.
    pub fn struct_body(&mut self) -> Parsed<Option<StructBody>> {
        let Some(packed) = self.open_struct() else { return Ok(None) };
        let fields: Vec<Type> =
            self.list(b'}', |parser| parser.element_type("a struct", is_storable))?;
        if packed {
            self.expect(b'>')?;
        }
        Ok(Some(StructBody { fields: fields.into(), packed }))
    }

    fn element_type(&mut self, container: &str, is_allowed: impl Fn(Type) -> bool) -> Parsed<Type> {
        let at = self.at;
        let ty = self.ty()?;
        if !is_allowed(ty) {
            fail!(at, "{container} cannot hold the type {}", self.type_text(ty));
        }
        Ok(ty)
    }

    fn sequence_type(&mut self, close: u8) -> Parsed<TypeData> {
        self.advance(1);
        let scalable = close == b'>' && self.eat_keyword("vscale");
        if scalable {
            self.expect_keyword("x")?;
        }
        let at = self.at;
        let len = self.unsigned()?;
        self.expect_keyword("x")?;
        let data = if close == b']' {
            let element =
                self.element_type("an array", |ty| is_storable(ty) && ty != Type::X86_AMX)?;
            TypeData::Array { element, len }
        } else {
            if !(1..=limits::LANES.into()).contains(&len) {
                fail!(at, "a vector must have from 1 to the limit of {} lanes", limits::LANES);
            }
            let element = self
                .element_type("a vector", |ty| ty.is_int() || ty.is_float() || ty.is_pointer())?;
            TypeData::Vector { element, lanes: len as u32, scalable }
        };
        self.expect(close).map(|()| data)
    }

    fn target_type(&mut self) -> Parsed<Type> {
        self.expect(b'(')?;
        let name = self.string()?.into();
        let (mut types, mut ints) = (Vec::new(), Vec::new());
        while self.next_item(false, b')')? {
            if self.peek().is_ascii_digit() || !ints.is_empty() {
                ints.push(self.unsigned32()?);
            } else {
                types.push(self.result_type()?);
            }
        }
        Ok(self.cx.intern_type(TypeData::Target { name, types: types.into(), ints: ints.into() }))
    }
}
