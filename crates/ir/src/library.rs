//! The C and C++ libraries: which functions each target has, their prototypes and their ABI.
//!
//! A name alone proves nothing. Use [`View::library_function`] to recognize a call, and
//! [`View::library_callee`] to create one.

mod abi;
mod attributes;
mod availability;

use crate::{
    Arch, Attr, AttrKind, Attrs, CallAttrs, CallSite, Constant, Context, Global, Linkage, Os, Type,
    Value, View,
};
use availability::Availability;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use std::sync::LazyLock;
use theriac_base::FloatKind;

/// A row of `library/table.txt`.
#[doc(alias = "TargetLibraryInfo")]
#[derive(Debug)]
pub struct LibFunc {
    name: Box<str>,
    /// The accepted prototypes. There are several where ABIs pass a C type in different ways.
    prototypes: SmallVec<[Box<str>; 1]>,
    availability: Availability,
    /// What follows the colon in the table.
    promises: &'static str,
}

/// No name in the table is longer, so most mangled names need no look-up.
const LONGEST_NAME: usize = 36;

static TABLE: LazyLock<FxHashMap<Box<[u8]>, LibFunc>> = LazyLock::new(|| {
    let mut table = FxHashMap::<Box<[u8]>, LibFunc>::default();
    let mut availability = availability::of_group("c");
    for line in include_str!("library/table.txt").lines().filter(|line| !line.starts_with('#')) {
        if let Some(group) = line.strip_prefix('[') {
            availability = availability::of_group(group.trim_end_matches(']'));
        }
        let (line, promises) = line.split_once(": ").unwrap_or((line, ""));
        let Some((prototype, names)) = line.split_once(' ') else { continue };
        let variants = [("", "d"), ("f", "f"), ("l", "e")];
        for &(suffix, letter) in &variants[..if prototype.contains('x') { 3 } else { 1 }] {
            for name in names.split(' ').map(|name| name.replace('%', suffix)) {
                let row = table.entry(name.as_bytes().into()).or_insert_with(|| LibFunc {
                    name: name.into(),
                    prototypes: smallvec![],
                    availability,
                    promises,
                });
                row.prototypes.push(prototype.replace('x', letter).into());
            }
        }
    }
    table
});

impl LibFunc {
    /// Returns the row for a name, whatever the target.
    pub fn named(name: &[u8]) -> Option<&'static LibFunc> {
        (name.len() <= LONGEST_NAME && !name.starts_with(b"llvm.")).then(|| TABLE.get(name))?
    }

    /// Returns every row, in no set order.
    pub fn all() -> impl Iterator<Item = &'static LibFunc> {
        TABLE.values()
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns whether the module's target has it, and the user has not disabled it.
    pub fn is_available(&self, cx: &Context) -> bool {
        match cx.triple.arch() {
            _ if cx.opt_outs.has_builtin(&self.name) => false,
            Arch::Gpu => false,
            Arch::Nvptx => matches!(self.name(), "malloc" | "free"),
            _ => (self.availability)(&cx.triple, &self.name),
        }
    }

    /// Returns whether these function attributes have `no-builtins`, or `no-builtin-NAME` for it.
    fn is_forbidden_by(&self, attrs: &Attrs) -> bool {
        attrs.all().iter().any(|attr| match attr {
            Attr::String(key, _) => key.strip_prefix(b"no-builtin").is_some_and(|rest| {
                rest == b"s" || rest.strip_prefix(b"-") == Some(self.name.as_bytes())
            }),
            _ => false,
        })
    }

    /// Returns whether a function type is its prototype on the module's target.
    pub fn has_type(&self, cx: &Context, function_type: Type) -> bool {
        let Some(signature) = cx.signature(function_type) else { return false };
        self.prototypes.iter().any(|prototype| {
            let fixed = prototype.trim_end_matches('.');
            let types = || [&signature.result].into_iter().chain(&signature.params);
            let mut long_doubles = fixed.bytes().zip(types()).filter(|pair| pair.0 == b'e');
            let long_double = long_doubles.next();
            signature.variadic == prototype.ends_with('.')
                && fixed.len() == 1 + signature.params.len()
                && fixed.bytes().zip(types()).all(|(letter, &ty)| is_c_type(cx, letter, ty))
                && long_doubles.all(|other| Some(other) == long_double)
        })
    }
}

fn is_c_type(cx: &Context, letter: u8, ty: Type) -> bool {
    let (target, width) = (&cx.triple, ty.int_width());
    match letter {
        b'v' => ty == Type::VOID,
        b'p' => ty.is_pointer(),
        b'i' => width == Some(target.int_width()),
        b'l' if matches!(target.os(), Os::Unknown | Os::Uefi) && target.int_width() == 32 => {
            matches!(width, Some(32 | 64))
        }
        b'l' if target.is_native_windows() => width == Some(32),
        b'l' => width == Some(cx.layout().pointer(0).index_bits.max(32)),
        b'z' => ty == cx.index_type(Type::PTR),
        b'n' => matches!(width, Some(16 | 32 | 64)),
        b'h' => width == Some(16),
        b'w' => width == Some(32),
        b'q' => width == Some(64),
        b'f' => ty.float_kind() == Some(FloatKind::Float),
        b'd' => ty.float_kind() == Some(FloatKind::Double),
        // Compiler flags can make `long double` any of these formats.
        b'e' => ty.float_kind().is_some_and(|kind| kind.bits() >= 64),
        b'?' => ty != Type::VOID,
        _ => unreachable!("the table of library functions has no type '{}'", letter as char),
    }
}

/// Returns whether the linker looks for it outside the module.
fn is_imported(function: &Global) -> bool {
    function.is_declaration() || function.linkage == Linkage::AvailableExternally
}

impl View<'_> {
    /// Returns the library function that a `call` or `invoke` is certain to mean: the target has
    /// it, with this prototype and convention, the module has none of its own, and neither the call
    /// nor this function has opted out.
    ///
    /// The call may still be `strictfp` or `musttail`, or have operand bundles.
    #[doc(alias = "getLibFunc")]
    #[inline]
    pub fn library_function(self, call: Value) -> Option<&'static LibFunc> {
        let callee = self.callee(call)?;
        let function = match callee.as_global() {
            Some(id) => self.cx.library_row(id)?,
            None => match self.cx.constant(callee)? {
                Constant::Undeclared { name, .. } => LibFunc::named(name.as_bytes())?,
                _ => return None,
            },
        };
        self.is_call_to(call, callee, function).then_some(function)
    }

    fn is_call_to(self, call: Value, callee: Value, function: &LibFunc) -> bool {
        let (cx, Some(site)) = (self.cx, self.call_site(call)) else { return false };
        // C++ lets a `new` expression be elided even where the program replaces the operator.
        let is_builtin = cx.attrs(cx.call_attrs(site.attributes).function).has(AttrKind::Builtin);
        let fits = |global: &Global| {
            global.as_function().is_some_and(|header| {
                header.calling_convention == site.calling_convention
                    && global.value_type == site.function_type
                    && (is_imported(global) || is_builtin && !global.linkage.is_local())
            })
        };
        let is_passed_otherwise = |list: &crate::attributes::ListEntry| {
            abi::OTHER_PASSING.iter().any(|&kind| list.any_value_has(kind))
        };
        callee.as_global().is_none_or(|id| fits(cx.global(id)))
            && (is_builtin || !self.call_has(call, AttrKind::NoBuiltin))
            && function.accepts_convention(cx, site.calling_convention)
            && function.has_type(cx, site.function_type)
            && !self.call_lists(call).into_iter().any(is_passed_otherwise)
            && self.has_library_function(function)
    }

    /// Returns whether the target has it, and this function's `no-builtins` and `no-builtin-NAME`
    /// allow it.
    pub fn has_library_function(self, function: &LibFunc) -> bool {
        function.is_available(self.cx) && !function.is_forbidden_by(self.function_attrs())
    }

    /// Returns whether this function may begin to depend on a library function, by a call or by an
    /// intrinsic that the code generator turns into one.
    pub fn may_introduce_call_to(self, name: &str) -> bool {
        let function = LibFunc::named(name.as_bytes());
        // A call from inside the library function itself would recurse for ever.
        function.is_some_and(|function| self.has_library_function(function))
            && *self.global().name != *name.as_bytes()
            && self.cx.global_named(name.as_bytes()).is_none_or(|id| {
                let global = self.cx.global(id);
                global.as_function().is_some() && !global.linkage.is_local()
            })
    }

    /// Returns the callee and the call site for a new call to a library function, with the
    /// convention and the attributes that the target's ABI asks for. A callee that the module lacks
    /// is declared once the passes are done.
    pub fn library_callee(self, name: &str, function_type: Type) -> Option<(Value, CallSite)> {
        let (cx, function) = (self.cx, LibFunc::named(name.as_bytes())?);
        if !self.may_introduce_call_to(name) || !function.has_type(cx, function_type) {
            return None;
        }
        let mut attrs = CallAttrs::default();
        if self.function_has(AttrKind::StrictFP) {
            attrs.function = cx.with_attr(attrs.function, Attr::Flag(AttrKind::StrictFP));
        }
        let site = |attrs, calling_convention| {
            let attributes = cx.attr_list(attrs);
            CallSite { function_type, attributes, calling_convention, ..CallSite::default() }
        };
        let Some(id) = cx.global_named(name.as_bytes()) else {
            let callee = Constant::Undeclared { name: name.into(), function_type };
            let ty = Type::pointer(cx.layout().program_address_space);
            return Some((cx.intern_constant(ty, callee), site(attrs, 0)));
        };
        let (global, header) = (cx.global(id), cx.global(id).as_function()?);
        let declared = cx.list_entry(header.attributes);
        let fits = global.value_type == function_type
            && is_imported(global)
            && function.accepts_convention(cx, header.calling_convention)
            && !declared.function_has(AttrKind::NoBuiltin)
            && !declared.function_has(AttrKind::Convergent)
            && !abi::OTHER_PASSING.iter().any(|&kind| declared.any_value_has(kind));
        fits.then_some(())?;
        // Other threads read the declaration, so what it lacks is written on the call.
        let wanted = cx.call_attrs(function.abi_attributes(cx, function_type));
        for (index, &set) in wanted.params.iter().enumerate() {
            let stated = cx.attrs(declared.attrs.param(index));
            let extensions = [AttrKind::SExt, AttrKind::ZExt, AttrKind::NoExt];
            let mut decided = vec![AttrKind::InReg];
            if extensions.iter().any(|&kind| stated.has(kind)) {
                decided.extend(extensions);
            }
            // A declaration and the module's `-mregparm` may disagree.
            (stated.has(AttrKind::InReg) || !cx.attrs(set).has(AttrKind::InReg)).then_some(())?;
            attrs.params.push(cx.without_attrs(set, &decided));
        }
        Some((id.into(), site(attrs, header.calling_convention)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_found_by_its_name_and_has_known_types() {
        let cx = Context::default();
        for function in LibFunc::all() {
            assert_eq!(LibFunc::named(function.name.as_bytes()).unwrap().name(), function.name());
            for letter in function.prototypes.concat().trim_end_matches('.').bytes() {
                assert_eq!(is_c_type(&cx, letter, Type::VOID), letter == b'v');
            }
        }
    }
}
