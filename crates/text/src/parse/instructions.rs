//! The instructions that compute values. Only what is needed to find an instruction's type is
//! checked here: the verifier checks the rest.

use theriac_base::{Flags, FloatPredicate, IntPredicate, Op};
use theriac_ir::{Detail, TailKind, Type, gep_result_type};

use super::body::{Body, Shape};
use super::constant_exprs::opcode;
use super::cursor::as_str;
use super::llvm23;
use crate::error::{Fault, Parsed, fail};

impl Body<'_, '_, '_> {
    #[inline]
    pub fn instruction(&mut self) -> Parsed<Shape> {
        let at = self.at;
        let Some(op) = self.eat_one_of(opcode) else { return self.tail_call() };
        match op {
            Op::Load => self.load(),
            Op::Store => self.store(),
            Op::Br => self.branch(),
            Op::Call | Op::Invoke | Op::CallBr => self.call(op, TailKind::None),
            Op::Alloca => self.alloca(),
            Op::AtomicRmw | Op::CmpXchg | Op::Fence => self.atomic(op),
            Op::LandingPad | Op::CatchPad | Op::CleanupPad => self.pad(op),
            _ if op.is_terminator() => self.terminator(op),
            _ => {
                let flags =
                    if op.allowed_flags().is_empty() { Flags::NONE } else { self.flags(op) };
                let (ty, detail) = self.computation(at, op)?;
                if flags.intersects(Flags::FAST) && op != Op::FCmp {
                    self.check_fast_math(at, ty)?;
                }
                Ok(Shape { op, ty, flags, detail })
            }
        }
    }

    pub fn check_fast_math(&self, at: usize, ty: Type) -> Parsed<()> {
        if !self.cx.supports_fast_math(ty) {
            fail!(at, "fast-math flags need a floating-point type, not '{}'", self.type_text(ty));
        }
        Ok(())
    }

    fn tail_call(&mut self) -> Parsed<Shape> {
        let kind =
            |word: &[u8]| TailKind::from_name(as_str(word)).filter(|&kind| kind != TailKind::None);
        let Some(tail) = self.eat_one_of(kind) else { return Err(self.not_an_instruction()) };
        self.expect_keyword("call")?;
        self.call(Op::Call, tail)
    }

    #[cold]
    fn not_an_instruction(&self) -> Fault {
        let word = as_str(self.word());
        let ends_block =
            self.peek() == b'}' || self.cursor.clone().label().is_ok_and(|label| label.is_some());
        self.expected(&if ends_block {
            "an instruction (a block must end in a terminator, such as 'ret' or 'br')".into()
        } else if matches!(word, "define" | "declare") {
            "an instruction or the '}' that ends the function".into()
        } else if Op::from_intrinsic_name(&word.replace('_', ".")).is_some() {
            format!(
                "an instruction (an intrinsic is written as a call to @llvm.{})",
                word.replace('_', ".")
            )
        } else {
            "an instruction".into()
        })
    }

    /// Reads two operands of one type.
    fn pair(&mut self) -> Parsed<Type> {
        let ty = self.operand()?;
        self.expect(b',')?;
        self.operand_of(ty).map(|()| ty)
    }

    fn computation(&mut self, at: usize, op: Op) -> Parsed<(Type, Detail)> {
        let cx = self.cx;
        let ty = match op {
            Op::GetElementPtr => {
                let source = self.ty()?;
                self.expect_gep_comma()?;
                self.operand()?;
                while self.eat_inner_comma() {
                    self.operand()?;
                }
                let ty = gep_result_type(cx, source, &self.scratch.operands, |value| {
                    self.editor.ty(value)
                });
                return Ok((ty.map_err(|message| Fault::new(at, message))?, Detail::Gep(source)));
            }
            Op::ICmp => {
                let named = |word: &[u8]| {
                    IntPredicate::ALL.into_iter().find(|known| known.name().as_bytes() == word)
                };
                let predicate = self.expect_one_of("a predicate, such as 'eq'", named)?;
                return Ok((cx.with_scalar(self.pair()?, Type::I1), Detail::IntCompare(predicate)));
            }
            Op::FCmp => {
                let predicate = self.expect_one_of("a predicate, such as 'oeq'", |word| {
                    FloatPredicate::from_name(as_str(word))
                })?;
                return Ok((
                    cx.with_scalar(self.pair()?, Type::I1),
                    Detail::FloatCompare(predicate),
                ));
            }
            Op::Phi => self.phi()?,
            Op::FNeg | Op::Freeze => self.operand()?,
            Op::Select => {
                self.operand()?;
                let ty = self.next_operand()?;
                self.next_operand().map(|_| ty)?
            }
            Op::ExtractValue => {
                let aggregate = self.operand()?;
                self.member(aggregate)?
            }
            Op::InsertValue => {
                let aggregate = self.operand()?;
                self.next_operand()?;
                self.member(aggregate).map(|_| aggregate)?
            }
            Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => {
                self.vector_operation(at, op)?
            }
            Op::VaArg => {
                self.operand()?;
                self.expect(b',')?;
                self.value_type()?
            }
            _ if op.is_binary() => self.pair()?,
            _ => {
                self.operand().map_err(|fault| match op {
                    Op::SIToFP | Op::UIToFP => llvm23::explain_conversion(self, fault),
                    _ => fault,
                })?;
                self.expect_keyword("to")?;
                self.value_type()?
            }
        };
        Ok((ty, Detail::None))
    }

    /// Reads a type that an instruction's result can have.
    #[inline]
    pub fn value_type(&mut self) -> Parsed<Type> {
        let (at, ty) = (self.at, self.ty()?);
        if ty.is_function() || matches!(ty, Type::LABEL | Type::METADATA) {
            fail!(at, "an instruction cannot give a value of type '{}'", self.type_text(ty));
        }
        Ok(ty)
    }

    fn phi(&mut self) -> Parsed<Type> {
        let ty = self.value_type()?;
        self.scratch.incoming.clear();
        let mut has_more = self.peek() == b'[';
        while has_more {
            self.expect(b'[')?;
            let value = self.value(ty)?;
            self.expect(b',')?;
            let block = self.block()?;
            self.expect(b']')?;
            self.scratch.incoming.push((value, block));
            has_more = self.eat_inner_comma();
        }
        Ok(ty)
    }

    /// Adds the indices of an `extractvalue` or `insertvalue`, and gives the type that they select.
    fn member(&mut self, mut ty: Type) -> Parsed<Type> {
        self.expect(b',')?;
        loop {
            let (at, index) = (self.at, self.unsigned32()?);
            let is_inside = ty.is_aggregate()
                && self.cx.element_count(ty).is_some_and(|count| u64::from(index) < count);
            match self.cx.element_type(ty, index.into()).filter(|_| is_inside) {
                Some(member) => ty = member,
                None => fail!(at, "the type '{}' has no member {index}", self.type_text(ty)),
            }
            self.scratch.operands.push(self.parser.cx.small_int(Type::I32, index.into()));
            if !self.eat_inner_comma() {
                return Ok(ty);
            }
        }
    }

    fn vector_operation(&mut self, at: usize, op: Op) -> Parsed<Type> {
        let (cx, vector) = (self.cx, self.operand()?);
        if !vector.is_vector() {
            fail!(at, "'{}' needs a vector, not '{}'", op.name(), self.type_text(vector));
        }
        self.next_operand()?;
        if op == Op::ExtractElement {
            return Ok(cx.scalar_type(vector));
        }
        let last = self.next_operand()?;
        if op == Op::InsertElement {
            return Ok(vector);
        }
        let mask = &mut self.scratch.operands[2];
        if !theriac_ir::shuffle_is_valid(cx, vector, *mask) {
            fail!(
                at,
                "the mask must be a constant vector of i32 that picks lanes of the two operands"
            );
        }
        // An undef lane of a mask is read as poison.
        if cx.is_undef(*mask) {
            *mask = cx.poison(last);
        } else if cx.constant_operands(*mask).iter().any(|&lane| cx.is_undef(lane)) {
            let defined = |&lane: &_| if cx.is_undef(lane) { cx.poison(Type::I32) } else { lane };
            *mask = cx.aggregate(
                last,
                &cx.constant_operands(*mask).iter().map(defined).collect::<Vec<_>>(),
            );
        }
        Ok(cx.with_scalar(last, cx.scalar_type(vector)))
    }
}
