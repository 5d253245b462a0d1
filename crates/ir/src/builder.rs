//! Shorthands for making instructions. Nothing is folded.

use crate::{
    Access, Align, Block, CallSite, CallSiteId, Detail, Editor, Metadata, Position, Type, Value,
};
use smallvec::SmallVec;
use theriac_base::{Flags, FloatPredicate, IntPredicate, Op};

/// Inserts instructions one after another. Get one from [`Editor::at`].
#[doc(alias = "IRBuilder")]
pub struct Builder<'e, 'a> {
    pub editor: &'e mut Editor<'a>,
    position: Position,
    location: Option<Metadata>,
}

impl<'e, 'a> Builder<'e, 'a> {
    pub(crate) fn new(editor: &'e mut Editor<'a>, position: Position) -> Self {
        let location = match position {
            Position::Before(inst) | Position::After(inst) => editor.debug_location(inst),
            Position::Start(_) | Position::End(_) => None,
        };
        Builder { editor, position, location }
    }

    /// Gives the new instructions this debug location.
    pub fn located(self, location: Option<Metadata>) -> Self {
        Builder { location, ..self }
    }

    fn place(&mut self, inst: Value) -> Value {
        self.editor.set_debug_location(inst, self.location);
        self.editor.insert(inst, self.position);
        if matches!(self.position, Position::After(_) | Position::Start(_)) {
            self.position = Position::After(inst);
        }
        inst
    }

    pub fn build(
        &mut self,
        op: Op,
        ty: Type,
        flags: Flags,
        detail: Detail,
        operands: &[Value],
    ) -> Value {
        let inst = self.editor.create(op, ty, flags, detail, operands);
        self.place(inst)
    }

    /// Builds an instruction that has no detail, or an intrinsic with a plain call site.
    pub fn op(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Value {
        let detail = if op.is_intrinsic() { Detail::Call(CallSiteId::PLAIN) } else { Detail::None };
        self.build(op, ty, flags, detail, operands)
    }

    /// Builds an instruction or intrinsic whose result has the type of its operands.
    pub fn binary(&mut self, op: Op, flags: Flags, left: Value, right: Value) -> Value {
        self.op(op, self.editor.ty(left), flags, &[left, right])
    }

    pub fn not(&mut self, value: Value) -> Value {
        let ones = self.editor.cx.small_int(self.editor.ty(value), -1);
        self.binary(Op::Xor, Flags::NONE, value, ones)
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.op(Op::Freeze, self.editor.ty(value), Flags::NONE, &[value])
    }

    /// Builds a cast, or returns `value` if it already has the type.
    pub fn cast(&mut self, op: Op, value: Value, to: Type) -> Value {
        if self.editor.ty(value) == to { value } else { self.op(op, to, Flags::NONE, &[value]) }
    }

    /// Truncates an integer, or widens it with `extension`.
    pub fn resize(&mut self, extension: Op, value: Value, to: Type) -> Value {
        let cx = self.editor.cx;
        let narrows = cx.scalar_width(to) < cx.scalar_width(self.editor.ty(value));
        self.cast(if narrows { Op::Trunc } else { extension }, value, to)
    }

    fn compare(
        &mut self,
        op: Op,
        flags: Flags,
        detail: Detail,
        left: Value,
        right: Value,
    ) -> Value {
        let ty = self.editor.cx.with_scalar(self.editor.ty(left), Type::I1);
        self.build(op, ty, flags, detail, &[left, right])
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.compare(Op::ICmp, Flags::NONE, Detail::IntCompare(predicate), left, right)
    }

    pub fn fcmp(
        &mut self,
        predicate: FloatPredicate,
        flags: Flags,
        left: Value,
        right: Value,
    ) -> Value {
        self.compare(Op::FCmp, flags, Detail::FloatCompare(predicate), left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.op(Op::Select, self.editor.ty(if_true), Flags::NONE, &[condition, if_true, if_false])
    }

    pub fn phi(&mut self, ty: Type, incoming: &[(Value, Block)]) -> Value {
        let phi = self.editor.create_phi(ty, Flags::NONE, incoming);
        self.place(phi)
    }

    pub fn gep(&mut self, source: Type, flags: Flags, base: Value, indices: &[Value]) -> Value {
        let operands: SmallVec<[Value; 4]> = [base].iter().chain(indices).copied().collect();
        let cx = self.editor.cx;
        let pointer = cx.scalar_type(self.editor.ty(base));
        let shape =
            operands.iter().map(|&operand| self.editor.ty(operand)).find(|ty| ty.is_vector());
        let ty = cx.with_scalar(shape.unwrap_or(pointer), pointer);
        self.build(Op::GetElementPtr, ty, flags, Detail::Gep(source), &operands)
    }

    /// Adds a constant number of bytes to `base`. An offset of zero returns `base`.
    pub fn byte_offset(&mut self, flags: Flags, base: Value, offset: i64) -> Value {
        if offset == 0 {
            return base;
        }
        let cx = self.editor.cx;
        let index = cx.small_int(cx.index_type(cx.scalar_type(self.editor.ty(base))), offset);
        self.gep(Type::I8, flags, base, &[index])
    }

    pub fn alloca(&mut self, ty: Type, align: Align, address_space: u32) -> Value {
        let one = self.editor.cx.small_int(Type::I32, 1);
        let detail = Detail::Alloca { ty, align, inalloca: false, swifterror: false };
        self.build(Op::Alloca, Type::pointer(address_space), Flags::NONE, detail, &[one])
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.build(Op::Load, ty, Flags::NONE, Detail::Access(access), &[pointer])
    }

    pub fn store(&mut self, value: Value, pointer: Value, access: Access) -> Value {
        self.build(Op::Store, Type::VOID, Flags::NONE, Detail::Access(access), &[value, pointer])
    }

    pub fn extract_value(&mut self, aggregate: Value, index: u32) -> Value {
        let cx = self.editor.cx;
        let ty = cx.element_type(self.editor.ty(aggregate), index.into()).expect("a field");
        self.op(
            Op::ExtractValue,
            ty,
            Flags::NONE,
            &[aggregate, cx.small_int(Type::I32, index.into())],
        )
    }

    pub fn insert_value(&mut self, aggregate: Value, value: Value, index: u32) -> Value {
        let index = self.editor.cx.small_int(Type::I32, index.into());
        self.op(Op::InsertValue, self.editor.ty(aggregate), Flags::NONE, &[aggregate, value, index])
    }

    /// Builds a call with the C convention and no attributes.
    pub fn call(&mut self, function_type: Type, callee: Value, arguments: &[Value]) -> Value {
        self.call_with(CallSite { function_type, ..CallSite::default() }, callee, arguments)
    }

    pub fn call_with(&mut self, site: CallSite, callee: Value, arguments: &[Value]) -> Value {
        let cx = self.editor.cx;
        let result = cx.signature(site.function_type).expect("a function type").result;
        let site = cx.intern_call_site(site);
        self.build(
            Op::Call,
            result,
            Flags::NONE,
            Detail::Call(site),
            &[arguments, &[callee]].concat(),
        )
    }

    pub fn br(&mut self, destination: Block) -> Value {
        self.op(Op::Br, Type::VOID, Flags::NONE, &[destination.into()])
    }

    pub fn cond_br(&mut self, condition: Value, if_true: Block, if_false: Block) -> Value {
        self.op(Op::CondBr, Type::VOID, Flags::NONE, &[condition, if_true.into(), if_false.into()])
    }

    pub fn switch(&mut self, condition: Value, default: Block, cases: &[(Value, Block)]) -> Value {
        let cases = cases.iter().flat_map(|&(value, block)| [value, block.into()]);
        let operands: Vec<Value> = [condition, default.into()].into_iter().chain(cases).collect();
        self.op(Op::Switch, Type::VOID, Flags::NONE, &operands)
    }

    pub fn unreachable(&mut self) -> Value {
        self.op(Op::Unreachable, Type::VOID, Flags::NONE, &[])
    }
}
