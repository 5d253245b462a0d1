//! Variables, function headers, aliases, ifuncs, and the constants that they all share.

use super::{Check, Place, VerifierError, at, attributes, calls, operations};
use crate::intrinsics::Intrinsic;
use crate::{
    AttrKind, Constant, Context, DllStorage, FunctionHeader, Global, GlobalId, GlobalKind, Linkage,
    MetadataKind, Type, Value, Variable, Visibility,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn verify_globals(cx: &Context) -> Result<(), VerifierError> {
    let mut checked_lists = FxHashSet::default();
    let mut alias_walk = AliasWalk::default();
    for id in cx.global_ids() {
        let global = cx.global(id);
        let checked = match &global.kind {
            GlobalKind::Removed => continue,
            GlobalKind::Variable(variable) => check_variable(cx, global, variable),
            GlobalKind::Function(header) => {
                let is_intrinsic = global.name.starts_with(b"llvm.");
                let is_new =
                    checked_lists.insert((header.attributes, global.value_type, is_intrinsic));
                check_header(cx, global, header).and_then(|()| match is_new {
                    true => check_signature(cx, global, header, is_intrinsic),
                    false => Ok(()),
                })
            }
            GlobalKind::Alias { aliasee } => {
                check_alias(cx, global, *aliasee).and_then(|()| alias_walk.check(cx, id))
            }
            GlobalKind::IFunc { resolver } => check_ifunc(cx, global, *resolver),
        };
        check_linkage(global).and(checked).map_err(at(Place::Global(id)))?;
    }
    verify_constants_from(cx, 0)
}

/// Checks those whose [index](Context::constant_index) is at least `first`.
pub fn verify_constants_from(cx: &Context, first: usize) -> Result<(), VerifierError> {
    // The least message, because the order of constants depends on thread timing.
    let faults =
        (first..cx.constant_count()).map(|index| check_constant(cx, cx.constant_at(index as u32)));
    faults.filter_map(Result::err).min().map_or(Ok(()), Err).map_err(at(Place::Module))
}

fn check_linkage(global: &Global) -> Check {
    let linkage = global.linkage;
    if global.is_declaration() {
        require!(
            matches!(linkage, Linkage::External | Linkage::ExternWeak),
            "Global is external, but doesn't have external or weak linkage!"
        );
    }
    require!(
        global.comdat.is_none()
            || !global.is_declaration() && linkage != Linkage::AvailableExternally,
        "Declaration may not be in a Comdat!"
    );
    require!(
        linkage != Linkage::Appending
            || global.as_variable().is_some() && global.value_type.is_array(),
        "Only global arrays can have appending linkage!"
    );
    require!(
        !linkage.is_local() || global.visibility == Visibility::Default,
        "symbol with local linkage must have default visibility"
    );
    match global.dll_storage {
        Some(DllStorage::Export) => {
            require!(
                global.visibility != Visibility::Hidden,
                "dllexport GlobalValue must have default or protected visibility"
            );
        }
        Some(DllStorage::Import) => {
            require!(
                global.visibility == Visibility::Default,
                "dllimport GlobalValue must have default visibility"
            );
            require!(!global.dso_local, "GlobalValue with DLLImport Storage is dso_local!");
            require!(
                global.is_declaration() || linkage == Linkage::AvailableExternally,
                "Global is marked as dllimport, but not external"
            );
        }
        None => {}
    }
    Ok(())
}

fn check_variable(cx: &Context, global: &Global, variable: &Variable) -> Check {
    let ty = global.value_type;
    require!(operations::is_data(ty) && ty != Type::TOKEN, "invalid type for global variable");
    require!(!cx.is_scalable(ty), "Globals cannot contain scalable types");
    let Some(initializer) = variable.initializer else { return Ok(()) };
    require!(
        initializer.is_constant() && cx.constant_type(initializer) == ty,
        "Global variable initializer type does not match global variable type!"
    );
    require!(cx.is_sized(ty), "Global variable initializer must be sized");
    check_not_intrinsic(cx, initializer)?;
    if global.linkage == Linkage::Common {
        require!(cx.is_zero(initializer), "'common' global must have a zero initializer!");
        require!(!variable.is_constant, "'common' global may not be marked constant!");
        require!(global.comdat.is_none(), "'common' global may not be in a Comdat!");
    }
    let element = cx.element_type(ty, 0).unwrap_or(Type::VOID);
    let has_its_type = match &*global.name {
        b"llvm.global_ctors" | b"llvm.global_dtors" => cx.struct_body(element).is_some_and(|body| {
            matches!(*body.fields, [Type::I32, function, data] if function.is_pointer() && data.is_pointer())
        }),
        b"llvm.used" | b"llvm.compiler.used" => element.is_pointer(),
        _ => return Ok(()),
    };
    require!(global.linkage == Linkage::Appending, "invalid linkage for intrinsic global variable");
    require!(has_its_type, "wrong type for intrinsic global variable");
    Ok(())
}

fn check_header(cx: &Context, global: &Global, header: &FunctionHeader) -> Check {
    require!(global.linkage != Linkage::Common, "Functions may not have common linkage");
    let count = |kind| global.attachments.iter().filter(|found| found.kind == kind).count();
    if header.has_body {
        require!(global.linkage != Linkage::ExternWeak, "invalid linkage for function definition");
        require!(Intrinsic::lookup(&global.name).is_none(), "llvm intrinsics cannot be defined!");
        require!(count(MetadataKind::PROF) < 2, "function must have a single !prof attachment");
    } else {
        require!(
            header.personality.is_none(),
            "Function declaration shouldn't have a personality routine"
        );
        require!(
            count(MetadataKind::PROF) == 0,
            "function declaration may not have a !prof attachment"
        );
    }
    let attrs = cx.attrs(cx.call_attrs(header.attributes).function);
    require!(
        !attrs.has(AttrKind::JumpTable) || global.unnamed_addr == Some(crate::UnnamedAddr::Global),
        "Attribute 'jumptable' requires 'unnamed_addr'"
    );
    Ok(())
}

/// What depends only on a function's type and attributes, which many functions share.
fn check_signature(
    cx: &Context,
    global: &Global,
    header: &FunctionHeader,
    is_intrinsic: bool,
) -> Check {
    let signature =
        cx.signature(global.value_type).ok_or("A function must have a function type!")?;
    require!(
        signature
            .params
            .iter()
            .all(|&ty| ty != Type::VOID && ty != Type::LABEL && !ty.is_function()),
        "Function arguments must have first-class types!"
    );
    if !is_intrinsic {
        calls::check_ordinary_signature(signature)?;
    }
    let list = cx.call_attrs(header.attributes);
    attributes::check_list(cx, list, signature.result, &signature.params, is_intrinsic)?;
    let attrs = cx.attrs(list.function);
    require!(
        !attrs.has(AttrKind::Builtin),
        "Attribute 'builtin' can only be applied to a callsite."
    );
    let on_a_parameter = |kind| list.params.iter().any(|&set| cx.attrs(set).has(kind));
    require!(
        is_intrinsic || !on_a_parameter(AttrKind::ElementType),
        "Attribute 'elementtype' can only be applied to a callsite."
    );
    require!(
        signature.result == Type::VOID || !on_a_parameter(AttrKind::StructRet),
        "functions with 'sret' argument must return void"
    );
    attributes::check_strings(attrs)
}

fn has_indirect_linkage(global: &Global) -> bool {
    !matches!(global.linkage, Linkage::Appending | Linkage::Common | Linkage::ExternWeak)
}

fn check_alias(cx: &Context, global: &Global, aliasee: Value) -> Check {
    require!(
        has_indirect_linkage(global),
        "Alias should have private, internal, linkonce, weak, linkonce_odr, weak_odr, external, or \
         available_externally linkage!"
    );
    require!(
        aliasee.as_global().is_some() || cx.as_expr(aliasee).is_some(),
        "Aliasee should be either GlobalValue or ConstantExpr"
    );
    require!(
        cx.constant_type(aliasee) == Type::pointer(global.address_space),
        "Alias and aliasee types should match!"
    );
    Ok(())
}

/// A depth-first walk from aliases to what they name, which visits each value once per module.
#[derive(Default)]
struct AliasWalk {
    is_finished: FxHashMap<Value, bool>,
}

impl AliasWalk {
    fn check(&mut self, cx: &Context, alias: GlobalId) -> Check {
        let may_be_external = cx.global(alias).linkage == Linkage::AvailableExternally;
        let mut stack = vec![(Value::from(alias), false)];
        while let Some((value, is_leaving)) = stack.pop() {
            if is_leaving {
                self.is_finished.insert(value, true);
                continue;
            }
            let global = value.as_global().map(|id| cx.global(id));
            if let Some(global) = global.filter(|_| !stack.is_empty()) {
                let is_external = global.linkage == Linkage::AvailableExternally;
                require!(
                    may_be_external || !global.is_declaration() && !is_external,
                    "Alias must point to a definition"
                );
                require!(
                    !(matches!(global.kind, GlobalKind::Alias { .. })
                        && global.linkage.allows_other_definition()),
                    "Alias cannot point to an interposable alias"
                );
            }
            if let Some(&is_finished) = self.is_finished.get(&value) {
                require!(is_finished, "Aliases cannot form a cycle");
                continue;
            }
            self.is_finished.insert(value, false);
            stack.push((value, true));
            match global.map(|global| &global.kind) {
                Some(GlobalKind::Alias { aliasee }) => stack.push((*aliasee, false)),
                _ => stack.extend(cx.constant_operands(value).iter().map(|&part| (part, false))),
            }
        }
        Ok(())
    }
}

fn check_ifunc(cx: &Context, global: &Global, resolver: Value) -> Check {
    require!(
        has_indirect_linkage(global),
        "IFunc should have private, internal, linkonce, weak, linkonce_odr, weak_odr, or external \
         linkage!"
    );
    let Some(resolver) = resolver.as_global().map(|id| cx.global(id)) else { return Ok(()) };
    if matches!(resolver.kind, GlobalKind::Alias { .. }) {
        return Ok(());
    }
    let signature = cx.signature(resolver.value_type).filter(|_| resolver.as_function().is_some());
    let signature = signature.ok_or("IFunc must have a Function resolver")?;
    require!(!resolver.is_declaration(), "IFunc resolver must be a definition");
    require!(signature.result.is_pointer(), "IFunc resolver must return a pointer");
    Ok(())
}

fn check_not_intrinsic(cx: &Context, value: Value) -> Check {
    let global = value.as_global().map(|id| cx.global(id));
    require!(
        !global
            .is_some_and(|global| global.as_function().is_some()
                && Intrinsic::lookup(&global.name).is_some()),
        "Cannot take the address of an intrinsic!"
    );
    Ok(())
}

fn check_constant(cx: &Context, value: Value) -> Check {
    let parts = cx.constant_operands(value);
    require!(parts.iter().all(|part| part.is_constant()), "A constant is made of constants only!");
    let ty = cx.constant_type(value);
    match cx.constant(value) {
        Some(Constant::Expr(expr)) => {
            operations::check(cx, expr.op, ty, expr.detail, parts, |part| cx.constant_type(part))
        }
        Some(Constant::Aggregate(_)) => {
            let fits = |(index, &part)| cx.element_type(ty, index) == Some(cx.constant_type(part));
            require!(
                cx.element_count(ty) == Some(parts.len() as u64) && (0..).zip(parts).all(fits),
                "The elements of a constant do not match its type!"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}
