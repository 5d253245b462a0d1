//! A function together with its context: types of values, calls and their attributes.

use crate::attributes::ListEntry;
use crate::{
    Attr, AttrKind, AttrList, AttrSet, Attrs, Bundle, CallAttrs, CallSite, Context, Detail,
    Function, FunctionHeader, Global, Type, Value,
};
use std::ops::Deref;
use theriac_base::Op;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub cx: &'a Context,
    pub function: &'a Function,
}

impl Deref for View<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl<'a> View<'a> {
    pub fn new(cx: &'a Context, function: &'a Function) -> View<'a> {
        View { cx, function }
    }

    #[inline]
    pub fn ty(self, value: Value) -> Type {
        if value.is_local() { self.local_type(value) } else { self.cx.constant_type(value) }
    }

    /// This function's own global.
    pub fn global(self) -> &'a Global {
        self.cx.global(self.id())
    }

    pub fn header(self) -> &'a FunctionHeader {
        self.global().as_function().expect("a body belongs to a function")
    }

    pub fn result_type(self) -> Type {
        self.cx.signature(self.global().value_type).expect("a function type").result
    }

    pub fn own_attrs(self) -> &'a CallAttrs {
        self.cx.call_attrs(self.header().attributes)
    }

    /// Returns the attributes of this function itself.
    pub fn function_attrs(self) -> &'a Attrs {
        self.cx.attrs(self.own_attrs().function)
    }

    /// Returns the attributes of `value`, if it is an argument.
    pub fn argument_attrs(self, value: Value) -> Option<&'a Attrs> {
        self.argument_index(value).map(|index| self.cx.attrs(self.own_attrs().param(index)))
    }

    /// Returns whether this function itself has the attribute.
    #[inline]
    pub fn function_has(self, kind: AttrKind) -> bool {
        let list = self.header().attributes;
        list.0.may_have(kind) && self.cx.list_entry(list).function_has(kind)
    }

    /// Returns whether address zero of a pointer type may be accessed here.
    #[doc(alias = "NullPointerIsDefined")]
    pub fn null_is_valid(self, pointer: Type) -> bool {
        self.cx.scalar_type(pointer).address_space() != Some(0)
            || self.function_has(AttrKind::NullPointerIsValid)
    }

    /// Returns the call site of a `call`, `invoke`, `callbr` or intrinsic operation.
    #[inline]
    pub fn call_site(self, value: Value) -> Option<&'a CallSite> {
        if let Detail::Call(id) = self.detail(value) { Some(self.cx.call_site(id)) } else { None }
    }

    /// Returns a call's arguments, without bundle operands, destinations or callee.
    pub fn call_arguments(self, call: Value) -> &'a [Value] {
        let operands = self.function.operands(call);
        let trailing = match self.op(call) {
            Op::Call => 1,
            Op::Invoke => 3,
            Op::CallBr => {
                1 + operands.iter().filter(|operand| operand.as_block().is_some()).count()
            }
            _ => 0,
        };
        let bundled: u32 = self.bundle_list(call).iter().map(|bundle| bundle.operand_count).sum();
        &operands[..operands.len() - trailing - bundled as usize]
    }

    /// Returns each operand bundle's tag and operands.
    pub fn bundles(self, call: Value) -> impl Iterator<Item = (&'a [u8], &'a [Value])> {
        let mut rest = &self.function.operands(call)[self.call_arguments(call).len()..];
        self.bundle_list(call).iter().map(move |&Bundle { tag, operand_count }| {
            let operands;
            (operands, rest) = rest.split_at(operand_count as usize);
            (self.cx.symbol_text(tag), operands)
        })
    }

    #[inline]
    fn bundle_list(self, value: Value) -> &'a [Bundle] {
        match self.detail(value) {
            Detail::Call(site) if site.0.may_have_bundles() => &self.cx.call_site(site).bundles,
            _ => &[],
        }
    }

    pub fn has_bundles(self, value: Value) -> bool {
        !self.bundle_list(value).is_empty()
    }

    /// Returns the function that a call names directly, if the call has that function's type.
    #[inline]
    pub fn called_function(self, call: Value) -> Option<&'a Global> {
        let global = self.cx.global(self.callee(call)?.as_global()?);
        let fits = global.as_function().is_some()
            && global.value_type == self.call_site(call)?.function_type;
        fits.then_some(global)
    }

    /// Returns the attributes written on a call, and those of the function that it calls. Intrinsic
    /// operations have only the first: what they do is known from their [`Op`].
    #[inline]
    pub fn call_attr_lists(self, call: Value) -> [&'a CallAttrs; 2] {
        self.call_lists(call).map(|list| &list.attrs)
    }

    #[inline]
    pub(crate) fn call_lists(self, call: Value) -> [&'a ListEntry; 2] {
        let Some(site) = self.call_site(call) else {
            return [self.cx.list_entry(AttrList::EMPTY); 2];
        };
        let callee = self.callee(call).and_then(Value::as_global).map(|id| self.cx.global(id));
        let header = callee
            .filter(|global| global.value_type == site.function_type)
            .and_then(Global::as_function);
        let declared = header.map_or(AttrList::EMPTY, |header| header.attributes);
        [self.cx.list_entry(site.attributes), self.cx.list_entry(declared)]
    }

    /// Returns false only if neither a call nor its callee has the attribute anywhere.
    #[inline(always)]
    pub(crate) fn call_may_have(self, call: Value, kind: AttrKind) -> bool {
        let Detail::Call(site) = self.detail(call) else { return false };
        site.0.may_have(kind) || self.named_callee_attributes(call).0.may_have(kind)
    }

    /// Returns the attributes of the function that a call names, whether or not its type fits.
    #[inline(never)]
    fn named_callee_attributes(self, call: Value) -> AttrList {
        let callee = self.callee(call).and_then(Value::as_global);
        let header = callee.and_then(|id| self.cx.global(id).as_function());
        header.map_or(AttrList::EMPTY, |header| header.attributes)
    }

    /// Returns whether a call or its callee has this function attribute.
    #[inline(always)]
    pub fn call_has(self, call: Value, kind: AttrKind) -> bool {
        self.call_may_have(call, kind) && self.call_lists_have(call, kind)
    }

    #[inline(never)]
    fn call_lists_have(self, call: Value, kind: AttrKind) -> bool {
        let [site, callee] = self.call_lists(call);
        site.function_has(kind) | callee.function_has(kind)
    }

    /// Returns a function attribute of a call, or else of its callee.
    pub fn call_attr(self, call: Value, kind: AttrKind) -> Option<&'a Attr> {
        let list = self.call_lists(call).into_iter().find(|list| list.function_has(kind))?;
        self.cx.attrs(list.attrs.function).get(kind)
    }

    /// Returns an attribute on the result of a call, or else of its callee.
    pub fn result_attr(self, call: Value, kind: AttrKind) -> Option<&'a Attr> {
        self.value_attr(call, kind, |attrs| attrs.result)
    }

    /// Returns an attribute on an argument of a call, or else on its callee's parameter.
    pub fn param_attr(self, call: Value, index: usize, kind: AttrKind) -> Option<&'a Attr> {
        self.value_attr(call, kind, |attrs| attrs.param(index))
    }

    /// Returns the first argument that has an attribute, on a call or on its callee.
    #[inline]
    pub fn first_param_with(self, call: Value, kind: AttrKind) -> Option<usize> {
        self.call_may_have(call, kind).then_some(())?;
        let position = |list: &ListEntry| {
            list.any_value_has(kind).then_some(())?;
            list.attrs.params.iter().position(|&set| self.cx.attrs(set).has(kind))
        };
        self.call_lists(call).into_iter().filter_map(position).min()
    }

    #[inline]
    fn value_attr(
        self,
        call: Value,
        kind: AttrKind,
        set: impl Fn(&CallAttrs) -> AttrSet,
    ) -> Option<&'a Attr> {
        let find = |list: &ListEntry| match list.any_value_has(kind) {
            true => self.cx.attrs(set(&list.attrs)).get(kind),
            false => None,
        };
        let [site, callee] = self.call_lists(call);
        find(site).or_else(|| find(callee))
    }

    /// Returns the name of a called `llvm.*` function that is not an [`Op`], without that prefix.
    #[inline]
    pub fn other_intrinsic_name(self, call: Value) -> Option<&'a [u8]> {
        self.callee(call)?.as_global().filter(|&id| self.cx.has_reserved_name(id))?;
        self.called_function(call)?.name.strip_prefix(b"llvm.")
    }

    /// Returns whether operand `index` may be replaced by a phi or a select of such operands.
    #[doc(alias = "canReplaceOperandWithVariable")]
    pub fn operand_can_vary(self, inst: Value, index: usize) -> bool {
        let operand = self.operand(inst, index);
        if matches!(self.ty(operand), Type::LABEL | Type::METADATA | Type::TOKEN)
            || self.is_swifterror(operand)
        {
            return false;
        }
        match self.op(inst) {
            Op::LifetimeStart | Op::LifetimeEnd | Op::IsConstant | Op::Alloca => false,
            Op::LandingPad | Op::CatchPad | Op::CleanupPad => false,
            Op::ExtractValue | Op::Switch | Op::Abs | Op::Ctlz | Op::Cttz | Op::IsFPClass => {
                index == 0
            }
            Op::VectorExtract | Op::ObjectSize => index == 0,
            Op::InsertValue | Op::ShuffleVector | Op::VectorInsert | Op::ExpectWithProbability => {
                index < 2
            }
            Op::SMulFix | Op::UMulFix | Op::SMulFixSat | Op::UMulFixSat => index < 2,
            Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::MemsetInline => {
                index < 3
            }
            Op::GetElementPtr => !self.indexes_struct(inst, index),
            Op::Call | Op::Invoke | Op::CallBr => {
                let callee = self.operand(inst, self.operands(inst).len() - 1);
                let is_special =
                    self.other_intrinsic_name(inst).is_some() || self.is_inline_asm(callee);
                let is_argument = index < self.call_arguments(inst).len();
                !operand.is_constant() || !is_special && (is_argument || operand == callee)
            }
            _ => index < self.call_arguments(inst).len(),
        }
    }

    pub fn is_inline_asm(self, callee: Value) -> bool {
        matches!(self.cx.constant(callee), Some(crate::Constant::InlineAsm(_)))
    }

    pub fn is_swifterror(self, value: Value) -> bool {
        matches!(self.detail(value), Detail::Alloca { swifterror: true, .. })
            || self.argument_attrs(value).is_some_and(|attrs| attrs.has(AttrKind::SwiftError))
    }

    fn indexes_struct(self, gep: Value, index: usize) -> bool {
        let Detail::Gep(source) = self.detail(gep) else { return false };
        let step = |ty, &field: &Value| {
            let field = self.cx.splat_value(field).and_then(|lane| self.cx.unsigned_value(lane));
            self.cx.element_type(ty, field.unwrap_or(0))
        };
        index >= 2
            && self.operands(gep)[2..index]
                .iter()
                .try_fold(source, step)
                .is_none_or(Type::is_struct)
    }
}
