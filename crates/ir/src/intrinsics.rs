//! LLVM's target-independent intrinsics: their signatures, attributes and names.
//!
//! They are listed in `intrinsics/table.txt`. Intrinsics of one target (`llvm.x86.*`) are not known
//! here, and stay as they were written.

mod declare;
mod mangle;
mod signature;
mod table;
#[cfg(test)]
mod tests;

pub use declare::{CalleeSearch, MissingCallee};
pub use mangle::{is_uniquely_named, mangle_type, write_callee_name};

use crate::{AttrList, Context, Global, Type};
use smallvec::SmallVec;
use table::{Entry, TABLE};
use theriac_base::Op;

/// The types that one use of an intrinsic fills in, in the order that its name lists them.
pub type Overloads = SmallVec<[Type; 4]>;

/// An intrinsic, before its overloaded types are chosen.
#[derive(Clone, Copy)]
pub struct Intrinsic {
    name: &'static str,
    op: Option<Op>,
    entry: u16,
}

impl Intrinsic {
    /// Returns the intrinsic that a function of this name stands for, whatever its type suffixes.
    pub fn lookup(function_name: &[u8]) -> Option<Intrinsic> {
        let whole = function_name.strip_prefix(b"llvm.")?;
        let mut name = whole;
        loop {
            if let Some(&found) = TABLE.by_name.get(name) {
                return (name.len() == whole.len() || found.is_overloaded()).then_some(found);
            }
            name = &name[..name.iter().rposition(|&byte| byte == b'.')?];
        }
    }

    /// Returns the intrinsic that `op` is, if it is one.
    #[inline]
    pub fn of(op: Op) -> Option<Intrinsic> {
        TABLE.by_op[op as usize]
    }

    fn entry(self) -> &'static Entry {
        &TABLE.entries[usize::from(self.entry)]
    }

    /// Returns the name, without `llvm.` and type suffixes.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Returns the operation that calls to it become, if it has one.
    pub fn op(self) -> Option<Op> {
        self.op
    }

    pub fn is_overloaded(self) -> bool {
        self.entry().signature().slots().any(|slot| slot.shape.is_overload())
    }

    /// Returns whether argument `index` must be a literal integer or float.
    pub fn is_immediate(self, index: usize) -> bool {
        self.entry().signature().params.get(index).is_some_and(|slot| slot.is_immediate)
    }

    /// Matches a function type against the signature. The error is a message for the verifier.
    pub fn overloads(
        self,
        cx: &Context,
        result: Type,
        params: &[Type],
        variadic: bool,
    ) -> Result<Overloads, &'static str> {
        self.entry().signature().match_types(cx, result, params, variadic)
    }

    /// Returns the name, with `llvm.`, of its declaration for these types.
    pub fn mangled_name(self, cx: &Context, overloads: &[Type]) -> Vec<u8> {
        let mut name = Vec::with_capacity(32);
        mangle::write_name(cx, self, overloads.iter().copied(), &mut name);
        name
    }

    /// Returns the attributes that LLVM gives its declaration, in place of those that were written.
    pub fn attributes(self, cx: &Context, result: Type, params: &[Type]) -> AttrList {
        self.entry().attributes(cx, result, params)
    }

    pub fn declaration(self, cx: &Context, name: &[u8], function_type: Type) -> Global {
        let signature = cx.signature(function_type).expect("a function type");
        let attributes = self.attributes(cx, signature.result, &signature.params);
        declare::external_function(cx, name, function_type, attributes)
    }
}
