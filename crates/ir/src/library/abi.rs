//! How a call to the library is made on each target.

use super::LibFunc;
use crate::{Arch, Attr, AttrKind, AttrList, CallAttrs, Context, Os, Type};

const C: u16 = 0;
/// `arm_apcscc`, `arm_aapcscc` and `arm_aapcs_vfpcc`.
const ARM: std::ops::RangeInclusive<u16> = 66..=68;

impl LibFunc {
    /// Returns whether `convention` passes this function's values as C's does. ARM's conventions
    /// differ only in floats, except on Apple's systems.
    pub(super) fn accepts_convention(&self, cx: &Context, convention: u16) -> bool {
        convention == C
            || ARM.contains(&convention)
                && cx.triple.os() != Os::Darwin
                && !self.prototypes[0].contains(['f', 'd', 'e', '?'])
    }

    /// Returns the attributes that the target's ABI requires: how an `int` is extended, and which
    /// arguments go in registers under `-mregparm`.
    pub fn abi_attributes(&self, cx: &Context, function_type: Type) -> AttrList {
        let signature = cx.signature(function_type).expect("a function type");
        let mut registers = cx.module_flag_number("NumRegisterParameters").unwrap_or(0);
        let mut attrs = CallAttrs::default();
        for (&ty, letter) in signature.params.iter().zip(self.prototypes[0].bytes().skip(1)) {
            let mut kinds = Vec::from_iter(extension(cx, letter).filter(|_| ty == Type::I32));
            if !signature.variadic && (ty.is_int() || ty.is_pointer()) {
                let words = cx.alloc_size(ty).unwrap_or(0).div_ceil(4);
                kinds.extend((words <= registers).then_some(AttrKind::InReg));
                registers = registers.saturating_sub(words);
            }
            attrs.params.push(cx.attr_set(kinds.into_iter().map(Attr::Flag).collect()));
        }
        cx.attr_list(attrs)
    }
}

/// Returns how the caller widens a 32-bit argument.
fn extension(cx: &Context, letter: u8) -> Option<AttrKind> {
    match cx.triple.arch() {
        Arch::PowerPc64 | Arch::Sparc64 | Arch::SystemZ if b"wz".contains(&letter) => {
            Some(AttrKind::ZExt)
        }
        Arch::PowerPc64 | Arch::Sparc64 | Arch::SystemZ => Some(AttrKind::SExt),
        // These keep even an unsigned word sign-extended in its register.
        Arch::LoongArch | Arch::Mips | Arch::RiscV64 => Some(AttrKind::SExt),
        _ => None,
    }
}

/// The attributes that make an argument something other than the value that C would pass.
pub(super) const OTHER_PASSING: [AttrKind; 9] = {
    use AttrKind::*;
    [ByVal, ByRef, InAlloca, Preallocated, StructRet, Nest, SwiftSelf, SwiftAsync, SwiftError]
};
