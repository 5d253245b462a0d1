//! `call`, `invoke` and `callbr`.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::upgrade::can_declare;
use theriac_ir::{
    AttrSet, Bundle, CallAttrs, CallSite, CallSiteId, Constant, Detail, InlineAsm, TailKind, Type,
    Value,
};

use super::body::{Body, Shape};
use super::cursor::Name;
use super::parser::Parser;
use crate::error::{Parsed, fail};

/// Everything about a call except its operands. Few are distinct, so each thread caches those that
/// it meets.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CallShape {
    /// The result's type, or the function's.
    written_type: Type,
    /// The function type for which the callee is an operation.
    operation_type: Option<Type>,
    function_attributes: AttrSet,
    result_attributes: AttrSet,
    calling_convention: u16,
    tail: TailKind,
    arguments: Vec<(Type, AttrSet)>,
    bundles: SmallVec<[Bundle; 1]>,
}

impl Default for CallShape {
    fn default() -> Self {
        CallShape {
            written_type: Type::VOID,
            operation_type: None,
            function_attributes: AttrSet::EMPTY,
            result_attributes: AttrSet::EMPTY,
            calling_convention: 0,
            tail: TailKind::None,
            arguments: Vec::new(),
            bundles: SmallVec::new(),
        }
    }
}

enum Callee<'t> {
    Known(Value),
    Undefined(Name<'t>),
}

impl<'t> Body<'_, 't, '_> {
    pub fn call(&mut self, op: Op, tail: TailKind) -> Parsed<Shape> {
        let flags = if op == Op::Call { self.flags(op) } else { Flags::NONE };
        self.scratch.call.tail = tail;
        self.scratch.call.calling_convention = self.calling_convention()?;
        self.scratch.call.result_attributes = self.value_attributes()?;
        let pointer =
            Type::pointer(self.address_space()?.unwrap_or(self.cx.layout().program_address_space));
        let (type_at, written_type) = (self.at, self.parser.result_type()?);
        let (callee_at, callee) = (self.at, self.callee(pointer)?);
        self.arguments(tail)?;
        self.scratch.call.function_attributes = self.function_attributes()?;
        self.bundles()?;
        let operation = match callee {
            Callee::Known(value) if op == Op::Call => {
                value.as_global().and_then(|id| self.symbols.uses[id.0 as usize].operation)
            }
            _ => None,
        };
        self.scratch.call.written_type = written_type;
        self.scratch.call.operation_type = operation.map(|(_, ty)| ty);
        let (site, function_type) = match self.known_calls.get(&self.scratch.call) {
            Some(&known) => known,
            None => self.parser.call_site(type_at, &self.scratch.call)?,
        };
        let ty = match written_type.is_function() {
            true => self.cx.signature(written_type).expect("a function type").result,
            false => written_type,
        };
        if !flags.is_empty() {
            self.check_fast_math(type_at, ty)?;
        }
        let detail = Detail::Call(site);
        if let Some((op, _)) = operation.filter(|&(_, ty)| ty == function_type) {
            return Ok(Shape { op, ty, flags, detail });
        }
        if op != Op::Call {
            self.call_destinations(op)?;
        }
        let callee = match callee {
            Callee::Known(value) => value,
            Callee::Undefined(name) => {
                self.undefined_callee(callee_at, &name, pointer, function_type)
            }
        };
        self.push_operand(callee_at, callee);
        Ok(Shape { op, ty, flags, detail })
    }

    fn callee(&mut self, pointer: Type) -> Parsed<Callee<'t>> {
        let at = self.at;
        if self.peek() == b'@' {
            let name = self.name()?;
            return match self.find_global(&name) {
                Some(id) => self.global_of_type(at, id, pointer).map(Callee::Known),
                None => Ok(Callee::Undefined(name)),
            };
        }
        if !self.eat_keyword("asm") {
            return self.value(pointer).map(Callee::Known);
        }
        let [side_effects, align_stack, intel_dialect, unwinds] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"]
                .map(|keyword| self.eat_keyword(keyword));
        let text = self.string()?.into();
        self.expect(b',')?;
        let constraints = self.string()?.into();
        let asm =
            InlineAsm { text, constraints, side_effects, align_stack, intel_dialect, unwinds };
        Ok(Callee::Known(self.cx.intern_constant(pointer, Constant::InlineAsm(Box::new(asm)))))
    }

    fn arguments(&mut self, tail: TailKind) -> Parsed<()> {
        let must_forward = tail == TailKind::MustTail && self.is_variadic;
        self.scratch.call.arguments.clear();
        let at = self.at;
        self.expect(b'(')?;
        while self.parser.next_item(self.scratch.operands.is_empty(), b')')? {
            if must_forward && self.eat_keyword("...") {
                return self.expect(b')');
            }
            let ty = self.parameter_type()?;
            let attributes =
                if ty == Type::METADATA { AttrSet::EMPTY } else { self.value_attributes()? };
            self.scratch.call.arguments.push((ty, attributes));
            self.argument(ty)?;
        }
        if must_forward {
            fail!(at, "a 'musttail' call in a variadic function must end its arguments with '...'");
        }
        Ok(())
    }

    fn bundles(&mut self) -> Parsed<()> {
        self.scratch.call.bundles.clear();
        let at = self.at;
        if !self.eat(b'[') {
            return Ok(());
        }
        while self.parser.next_item(self.scratch.call.bundles.is_empty(), b']')? {
            let tag = self.cx.symbol(&self.string()?);
            self.expect(b'(')?;
            let mut operand_count = 0;
            while self.next_item(operand_count == 0, b')')? {
                let ty = self.parameter_type()?;
                self.argument(ty)?;
                operand_count += 1;
            }
            self.scratch.call.bundles.push(Bundle { tag, operand_count });
        }
        if self.scratch.call.bundles.is_empty() {
            fail!(at, "a list of operand bundles cannot be empty");
        }
        Ok(())
    }

    fn call_destinations(&mut self, op: Op) -> Parsed<()> {
        self.expect_keyword("to")?;
        self.destination()?;
        if op == Op::CallBr {
            return self.destinations();
        }
        self.expect_keyword("unwind")?;
        self.destination()
    }
}

impl<'t> Parser<'t, '_> {
    /// Checks and interns a shape that is new to this thread. Also gives the function's type.
    fn call_site(&mut self, at: usize, shape: &CallShape) -> Parsed<(CallSiteId, Type)> {
        let cx = self.cx;
        let types: SmallVec<[Type; 8]> =
            shape.arguments.iter().map(|argument| argument.0).collect();
        let function_type = match cx.signature(shape.written_type) {
            None => self.checked_function_type(at, shape.written_type, &types, false)?,
            Some(signature)
                if types.starts_with(&signature.params)
                    && (signature.variadic || types.len() == signature.params.len()) =>
            {
                shape.written_type
            }
            Some(_) => fail!(
                at,
                "the arguments do not match the type '{}'",
                self.type_text(shape.written_type)
            ),
        };
        let params = shape.arguments.iter().map(|argument| argument.1).collect();
        let attrs = CallAttrs {
            function: shape.function_attributes,
            result: shape.result_attributes,
            params,
        };
        let site = cx.intern_call_site(CallSite {
            function_type: if shape.operation_type == Some(function_type) {
                Type::VOID
            } else {
                function_type
            },
            attributes: cx.attr_list(attrs),
            calling_convention: shape.calling_convention,
            tail: shape.tail,
            bundles: shape.bundles.clone(),
        });
        self.known_calls.insert(shape.clone(), (site, function_type));
        Ok((site, function_type))
    }

    /// Handles an undeclared callee. An intrinsic is declared by its first call, and any other
    /// function is an error.
    #[cold]
    fn undefined_callee(
        &self,
        at: usize,
        name: &Name<'t>,
        pointer: Type,
        function_type: Type,
    ) -> Value {
        if let Ok(name) = str::from_utf8(name.text())
            && can_declare(name)
        {
            self.symbols.notes().calls_undeclared = true;
            return self.cx.intern_constant(
                pointer,
                Constant::Undeclared { name: name.into(), function_type },
            );
        }
        self.note_undefined(at, || {
            if name.text().starts_with(b"llvm.") {
                return format!("'@{name}' is not declared, and LLVM 22 has no such intrinsic");
            }
            let result = self.type_text(self.cx.signature(function_type).expect("a function type").result);
            let parameters = &self.type_text(function_type)[result.len() + 1..];
            format!("use of undefined value '@{name}': add the line 'declare {result} @{name}{parameters}'")
        });
        self.cx.poison(pointer)
    }
}
