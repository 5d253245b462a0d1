//! Constants other than expressions.

use smallvec::SmallVec;
use theriac_base::ApInt;
use theriac_ir::{Constant, GlobalId, StructBody, Type, Value, is_storable};

use super::cursor::{Name, as_str};
use super::parser::{BlockAddress, Parser};
use crate::error::{Parsed, fail};
use crate::float;
use crate::spelling::is_name_byte;

impl<'t> Parser<'t, '_> {
    pub fn typed_constant(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    #[inline]
    pub fn constant(&mut self, ty: Type) -> Parsed<Value> {
        if ty.is_int()
            && let negative = self.peek() == b'-'
            && let (Some(magnitude @ ..0x8000_0000_0000_0000), end) = self.digits(negative.into())
            && !is_name_byte(self.ahead(end))
        {
            self.advance(end);
            let value = if negative { -(magnitude as i64) } else { magnitude as i64 };
            return Ok(self.cx.small_int(ty, value));
        }
        match self.peek() {
            b'@' => self.global_value(ty),
            _ => self.rarer_constant(ty),
        }
    }

    fn rarer_constant(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.at;
        let value = match (self.peek(), self.ahead(1), self.ahead(2)) {
            (b'0'..=b'9' | b'-' | b'+', ..) | (b'u' | b's' | b'f', b'0', b'x') => {
                self.number(ty)?
            }
            (b'c', b'"' | b' ' | b'\'' | 0x80.., _) => {
                self.advance(1);
                self.cx.bytes(self.string()?.into())
            }
            (b'[' | b'{' | b'<', ..) => self.nested(|parser| parser.aggregate(ty))?,
            (b'%', ..) => fail!(at, "a local value cannot be used here: it is not a constant"),
            _ => self.keyword_constant(ty)?,
        };
        match self.cx.constant_type(value) {
            found if found == ty => Ok(value),
            found => Err(self.wrong_type(at, "this constant", found, ty)),
        }
    }

    fn keyword_constant(&mut self, ty: Type) -> Parsed<Value> {
        let (at, word, cx) = (self.at, self.keyword(), self.cx);
        let has_values = (is_storable(ty) || ty == Type::TOKEN) && !self.is_opaque(ty);
        let value = match word {
            b"true" => Value::TRUE,
            b"false" => Value::FALSE,
            b"null" if ty.is_pointer() => cx.zero(ty),
            b"none" if ty == Type::TOKEN => cx.zero(ty),
            b"zeroinitializer" if has_values && ty != Type::X86_AMX => cx.zero(ty),
            b"undef" if has_values => cx.undef(ty),
            b"poison" if has_values => cx.poison(ty),
            b"null" | b"none" | b"zeroinitializer" | b"undef" | b"poison" => {
                fail!(at, "'{}' is not a value of type '{}'", as_str(word), self.type_text(ty))
            }
            _ => return self.nested(|parser| parser.compound_constant(ty)),
        };
        self.advance(word.len());
        Ok(value)
    }

    fn compound_constant(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.at;
        if self.eat_keyword("splat") {
            let lane = self.parenthesized(Self::typed_constant)?;
            let found = self.cx.constant_type(lane);
            if !ty.is_vector() || self.cx.scalar_type(ty) != found {
                fail!(
                    at,
                    "a splat of '{}' is not a '{}'",
                    self.type_text(found),
                    self.type_text(ty)
                );
            }
            Ok(self.cx.splat(ty, lane))
        } else if self.eat_keyword("blockaddress") {
            self.parenthesized(|parser| parser.block_address(ty))
        } else if self.eat_keyword("dso_local_equivalent") {
            self.about_global(ty, Constant::DsoLocalEquivalent)
        } else if self.eat_keyword("no_cfi") {
            self.about_global(ty, Constant::NoCfi)
        } else if self.eat_keyword("ptrauth") {
            self.pointer_authentication()
        } else {
            self.constant_expr()
        }
    }

    fn number(&mut self, ty: Type) -> Parsed<Value> {
        if let Some(width) = ty.int_width() {
            return Ok(self.cx.scalar_int(&self.int_literal(width)?));
        }
        let Some(kind) = ty.float_kind() else {
            let hint = if ty.is_vector() { ": write 'splat (…)'" } else { "" };
            fail!(self.at, "a number is not a value of type '{}'{hint}", self.type_text(ty));
        };
        let rest = self.rest();
        let end_of_word = |start: usize| {
            let is_part = |&&byte: &&u8| is_name_byte(byte) || byte == b'+';
            start + rest[start..].iter().take_while(is_part).count()
        };
        let mut length = end_of_word(0);
        if rest[..length].ends_with(b"nan") && self.ahead(length) == b'(' {
            length = end_of_word(length + 1);
            length += usize::from(self.ahead(length) == b')');
        }
        match float::parse(kind, &rest[..length]) {
            Ok(bits) => {
                self.advance(length);
                Ok(self.cx.float(ty, ApInt::from_u128(kind.bits(), bits)))
            }
            Err(cause) => {
                fail!(self.at, "this constant is invalid for type '{}': {cause}", kind.name())
            }
        }
    }

    /// Reads an integer, wrapped to `width` bits.
    pub fn int_literal(&mut self, width: u32) -> Parsed<ApInt> {
        let word = self.word();
        let value = match word {
            [b'u', b'0', b'x', digits @ ..] => ApInt::parse_hex(width, as_str(digits)),
            // The highest set bit of an `s0x` literal is its sign.
            [b's', b'0', b'x', digits @ ..] => {
                ApInt::parse_hex(width, as_str(digits)).map(|value| {
                    let is_cut = digits.iter().skip_while(|&&digit| digit == b'0').count() * 4
                        > width as usize + 3;
                    match value.leading_zeros() {
                        zeros if zeros == width || is_cut => value,
                        zeros => value | ApInt::high_bits(width, zeros),
                    }
                })
            }
            _ => ApInt::parse_decimal(width, as_str(word)),
        };
        let value = value.ok_or_else(|| self.expected("an integer"))?;
        self.advance(word.len());
        Ok(value)
    }

    fn aggregate(&mut self, ty: Type) -> Parsed<Value> {
        let (at, cx) = (self.at, self.cx);
        let packed = self.open_struct();
        let (close, fits) = match (packed, cx.struct_body(ty)) {
            (Some(packed), body) => {
                (b'}', body.is_some_and(|body: &StructBody| body.packed == packed))
            }
            (None, _) if self.eat(b'[') => (b']', ty.is_array()),
            (None, _) => (b'>', self.eat(b'<') && cx.lanes(ty).is_some()),
        };
        if !fits {
            fail!(at, "this constant is not of type '{}'", self.type_text(ty));
        }
        let count = cx.element_count(ty).unwrap_or(0);
        let only_type = cx.element_type(ty, 0).filter(|_| packed.is_none());
        let mut elements = SmallVec::<[Value; 16]>::new();
        while self.next_item(elements.is_empty(), close)? {
            let (at, found) = (self.at, self.ty()?);
            match only_type.or_else(|| cx.element_type(ty, elements.len() as u64)) {
                Some(wanted) if wanted != found => {
                    return Err(self.wrong_type(at, "this element", found, wanted));
                }
                _ => elements.push(self.constant(found)?),
            }
        }
        if packed == Some(true) {
            self.expect(b'>')?;
        }
        if elements.len() as u64 != count {
            fail!(
                at,
                "the number of elements here is {}, but '{}' has {count}",
                elements.len(),
                self.type_text(ty)
            );
        }
        Ok(if elements.is_empty() && ty.is_array() {
            cx.poison(ty)
        } else {
            cx.aggregate(ty, &elements)
        })
    }

    #[inline]
    pub fn find_global(&self, name: &Name<'t>) -> Option<GlobalId> {
        match name {
            // A body that is read again for a message must not see what upgrades declared.
            Name::Text(text) => {
                self.cx.global_named(text).filter(|id| (id.0 as usize) < self.symbols.uses.len())
            }
            Name::Number(number) => self.symbols.numbered_globals.get(*number),
        }
    }

    /// Reads `@name`. If there is no such global, it notes that and returns `None`.
    pub fn global(&mut self) -> Parsed<Option<GlobalId>> {
        let at = self.at;
        if self.peek() != b'@' {
            return Err(self.expected("the name of a global"));
        }
        let name = self.name()?;
        let found = self.find_global(&name);
        if found.is_some_and(|id| self.symbols.uses[id.0 as usize].is_outdated) {
            fail!(at, "an intrinsic can only be called");
        }
        if found.is_none() {
            self.note_undefined(at, || {
                format!("use of undefined value '@{name}': define it, or add a line such as '@{name} = external global i8'")
            });
        }
        Ok(found)
    }

    fn global_value(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.at;
        match self.global()? {
            Some(id) => self.global_of_type(at, id, ty),
            None => Ok(self.cx.poison(ty)),
        }
    }

    #[inline]
    pub fn global_of_type(&self, at: usize, id: GlobalId, ty: Type) -> Parsed<Value> {
        match self.symbols.uses[id.0 as usize].ty {
            found if found == ty => Ok(id.into()),
            found => Err(self.wrong_type(at, "this global", found, ty)),
        }
    }

    fn about_global(&mut self, ty: Type, build: fn(GlobalId) -> Constant) -> Parsed<Value> {
        let at = self.at;
        let Some(id) = self.global()? else { return Ok(self.cx.poison(ty)) };
        let constant = build(id);
        if matches!(constant, Constant::DsoLocalEquivalent(_))
            && !self.cx.global(id).value_type.is_function()
        {
            fail!(at, "'dso_local_equivalent' needs a function, or an alias or ifunc of one");
        }
        Ok(self.cx.intern_constant(self.cx.constant_type(id.into()), constant))
    }

    fn block_address(&mut self, ty: Type) -> Parsed<Value> {
        let function = self.global()?;
        self.expect(b',')?;
        let at = self.at;
        if self.peek() != b'%' {
            return Err(self.expected("the name of a block"));
        }
        let label = self.name()?;
        let Some(function) = function else { return Ok(self.cx.poison(ty)) };
        let address =
            Constant::BlockAddress { function, label: label.to_string().as_bytes().into() };
        let constant = self.cx.intern_constant(self.cx.constant_type(function.into()), address);
        self.symbols.notes().block_addresses.push(BlockAddress { at, constant, function, label });
        Ok(constant)
    }

    fn pointer_authentication(&mut self) -> Parsed<Value> {
        let (at, cx) = (self.at, self.cx);
        self.expect(b'(')?;
        let mut operands: Vec<Value> = self.list(b')', Self::typed_constant)?;
        let written = operands.len();
        operands.extend(
            [Type::I64, Type::PTR, Type::PTR]
                .iter()
                .skip(written.saturating_sub(2))
                .map(|&ty| cx.zero(ty)),
        );
        let is_pointer = |value| cx.constant_type(value).is_pointer();
        let is_int = |value, ty| cx.constant_type(value) == ty && cx.int_value(value).is_some();
        match operands[..] {
            [pointer, key, discriminator, address, symbol]
                if [pointer, address, symbol].into_iter().all(is_pointer)
                    && is_int(key, Type::I32)
                    && is_int(discriminator, Type::I64) =>
            {
                Ok(cx
                    .intern_constant(cx.constant_type(pointer), Constant::PtrAuth(operands.into())))
            }
            _ => fail!(
                at,
                "'ptrauth' takes a pointer and an i32, then optionally an i64 and two pointers"
            ),
        }
    }
}
