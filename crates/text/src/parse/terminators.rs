//! Terminators other than calls, and the pads of exception handling.

use theriac_base::Op;
use theriac_ir::{Detail, Type};

use super::body::{Body, Shape};
use crate::error::{Parsed, fail};

impl Body<'_, '_, '_> {
    #[inline]
    pub fn branch(&mut self) -> Parsed<Shape> {
        if self.is_at("label") {
            return self.destination().map(|()| Shape::plain(Op::Br, Type::VOID));
        }
        self.operand()?;
        for _ in 0..2 {
            self.expect(b',')?;
            self.destination()?;
        }
        Ok(Shape::plain(Op::CondBr, Type::VOID))
    }

    pub fn terminator(&mut self, op: Op) -> Parsed<Shape> {
        let mut shape = Shape::plain(op, Type::VOID);
        match op {
            Op::Ret => {
                let (at, ty) = (self.at, self.parser.result_type()?);
                if ty != self.result_type {
                    return Err(self.wrong_type(at, "the returned value", ty, self.result_type));
                }
                if ty != Type::VOID {
                    self.operand_of(ty)?;
                }
            }
            Op::Switch => self.switch()?,
            Op::IndirectBr => {
                self.operand()?;
                self.expect(b',')?;
                self.destinations()?;
            }
            Op::Resume => drop(self.operand()?),
            Op::CatchRet => {
                self.token_after("from")?;
                self.expect_keyword("to")?;
                self.destination()?;
            }
            Op::CleanupRet => {
                self.token_after("from")?;
                self.unwind_destination()?;
            }
            Op::CatchSwitch => {
                self.token_after("within")?;
                self.destinations()?;
                if self.unwind_destination()? {
                    self.scratch.operands[1..].rotate_right(1);
                    shape.detail = Detail::Unwinds;
                }
                shape.ty = Type::TOKEN;
            }
            _ => {}
        }
        Ok(shape)
    }

    fn switch(&mut self) -> Parsed<()> {
        self.operand()?;
        self.expect(b',')?;
        self.destination()?;
        self.expect(b'[')?;
        while !self.eat(b']') {
            let (at, case) = (self.at, self.typed_constant()?);
            if self.cx.int_value(case).is_none() {
                fail!(at, "the value of a case must be an integer");
            }
            self.scratch.operands.push(case);
            self.expect(b',')?;
            self.destination()?;
        }
        Ok(())
    }

    /// Reads `[label %a, label %b]`.
    pub fn destinations(&mut self) -> Parsed<()> {
        self.expect(b'[')?;
        let mut is_first = true;
        while self.next_item(std::mem::take(&mut is_first), b']')? {
            self.destination()?;
        }
        Ok(())
    }

    fn token_after(&mut self, keyword: &str) -> Parsed<()> {
        self.expect_keyword(keyword)?;
        self.operand_of(Type::TOKEN)
    }

    /// Reads an unwind destination. Returns true for a block, and false for `to caller`.
    fn unwind_destination(&mut self) -> Parsed<bool> {
        self.expect_keyword("unwind")?;
        if self.eat_keyword("to") {
            return self.expect_keyword("caller").map(|()| false);
        }
        self.destination().map(|()| true)
    }

    pub fn pad(&mut self, op: Op) -> Parsed<Shape> {
        if op == Op::LandingPad {
            return self.landing_pad();
        }
        self.token_after("within")?;
        self.expect(b'[')?;
        while self.parser.next_item(self.scratch.operands.len() == 1, b']')? {
            let ty = self.parameter_type()?;
            self.argument(ty)?;
        }
        Ok(Shape::plain(op, Type::TOKEN))
    }

    fn landing_pad(&mut self) -> Parsed<Shape> {
        let mut shape = Shape::plain(Op::LandingPad, self.value_type()?);
        if self.eat_keyword("cleanup") {
            shape.detail = Detail::Cleanup;
        }
        loop {
            let (at, is_filter) = (self.at, self.eat_keyword("filter"));
            if !is_filter && !self.eat_keyword("catch") {
                return Ok(shape);
            }
            let clause = self.typed_constant()?;
            if self.cx.constant_type(clause).is_array() != is_filter {
                fail!(at, "a 'filter' clause takes an array, and a 'catch' clause anything else");
            }
            self.scratch.operands.push(clause);
        }
    }
}
