//! A small module with some of a large one's bodies, on which passes do as they do in the whole.

use std::collections::BTreeSet;

use theriac_ir::{
    Context, Global, GlobalId, GlobalKind, GlobalUses, Linkage, Module, Type, Value, Variable,
};

/// The variable that stands for the rest of the module, by holding the addresses that it uses.
const REST: &[u8] = b"theriac.rest_of_the_module";

/// Leaves of a function, an alias or an ifunc what its users see.
fn declare(cx: &mut Context, id: GlobalId) {
    let is_function = cx.signature(cx.global(id).value_type).is_some();
    let global = cx.global_mut(id);
    (global.linkage, global.comdat, global.attachments) = (Linkage::External, None, Vec::new());
    match &mut global.kind {
        GlobalKind::Function(header) => {
            (header.has_body, header.personality, header.prefix, header.prologue) =
                (false, None, None, None);
        }
        kind if is_function => *kind = GlobalKind::Function(Default::default()),
        kind => *kind = GlobalKind::Variable(Variable::default()),
    }
}

/// Neither a pass nor the checker may then take the slice to have all the uses of these.
fn let_escape(cx: &mut Context, escaping: &[GlobalId]) {
    let addresses: Vec<Value> = escaping.iter().map(|&id| id.into()).collect();
    let fields: Vec<Type> = addresses.iter().map(|&address| cx.constant_type(address)).collect();
    let ty = cx.struct_type(&fields);
    let variable =
        Variable { initializer: Some(cx.aggregate(ty, &addresses)), ..Variable::default() };
    cx.add_global(Global::new(REST, ty, GlobalKind::Variable(variable)));
}

/// The text of a module with these bodies, the variables that they reach, and declarations.
pub fn text(module: &Module, uses: &GlobalUses, bodies: &BTreeSet<GlobalId>) -> String {
    let (mut defined, mut declared) = (bodies.clone(), BTreeSet::new());
    let mut pending: Vec<GlobalId> = bodies.iter().copied().collect();
    while let Some(user) = pending.pop() {
        for &id in uses.used_by(user).iter().filter(|id| !bodies.contains(id)) {
            if module.context.global(id).as_variable().is_none() {
                declared.insert(id);
            } else if defined.insert(id) {
                pending.push(id);
            }
        }
    }
    let functions = bodies.iter().filter_map(|&id| module.body(id)).cloned().collect();
    let mut slice = Module { context: module.context.clone(), functions };
    slice.remove_globals(|id| !defined.contains(&id) && !declared.contains(&id));
    for &id in declared.iter().filter(|&&id| !module.context.global(id).is_declaration()) {
        declare(&mut slice.context, id);
    }
    let escapes = |&id: &GlobalId| {
        module.context.global(id).linkage.is_discardable_if_unused()
            && uses.users(id).iter().any(|user| !defined.contains(user))
    };
    let_escape(&mut slice.context, &defined.iter().copied().filter(escapes).collect::<Vec<_>>());
    theriac_text::to_string(&slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_rest_uses_escapes() {
        let whole = "source_filename = \"a\"\n$g = comdat any\n\
            @shared = internal global i8 0\n@own = internal global ptr @other\n@unused = global i8 0\n\
            @other = alias void (), ptr @g\n\
            define void @f() {\nstore ptr @own, ptr @shared\ncall void @g()\nret void\n}\n\
            define linkonce_odr void @g() comdat {\nstore i8 1, ptr @shared\nret void\n}\n";
        let module = theriac_text::parse("a", whole.as_bytes()).unwrap();
        let bodies = [module.context.global_named(b"f").unwrap()].into();
        expect_test::expect![[r#"
            ; ModuleID = 'a'
            source_filename = "a"

            @shared = internal global i8 0
            @own = internal global ptr @other
            @theriac.rest_of_the_module = global { ptr } { ptr @shared }

            declare void @other()

            define void @f() {
              store ptr @own, ptr @shared, align 8
              call void @g()
              ret void
            }

            declare void @g()
        "#]]
        .assert_eq(&text(&module, &GlobalUses::new(&module), &bodies));
    }
}
