use super::*;
use crate::TypeData;
use crate::{AttrKind, Editor, Function, FunctionHeader, GlobalKind, Module, Position, StructBody};
use theriac_base::Flags;

fn name_for(cx: &Context, name: &str, result: Type, params: &[Type]) -> Result<String, String> {
    let intrinsic = Intrinsic::lookup(name.as_bytes()).ok_or("unknown")?;
    let overloads = intrinsic.overloads(cx, result, params, false)?;
    Ok(String::from_utf8(intrinsic.mangled_name(cx, &overloads)).unwrap())
}

#[test]
fn every_intrinsic_operation_has_an_entry_of_its_arity() {
    for &op in Op::ALL {
        let arity = Intrinsic::of(op).map(|found| found.entry().signature().params.len());
        assert_eq!(arity, op.arity().filter(|_| op.is_intrinsic()), "{op:?}");
    }
}

#[test]
fn every_entry_builds_its_attributes() {
    let cx = Context::default();
    for intrinsic in TABLE.by_name.values() {
        let list = cx.call_attrs(intrinsic.attributes(&cx, Type::I32, &[Type::I32; 12]));
        for index in 0..12 {
            let has_immarg = cx.attrs(list.param(index)).has(AttrKind::ImmArg);
            assert_eq!(has_immarg, intrinsic.is_immediate(index), "{}", intrinsic.name());
        }
    }
}

#[test]
fn lookup_takes_the_longest_name() {
    let found = |name: &str| Intrinsic::lookup(name.as_bytes()).map(Intrinsic::name);
    assert_eq!(found("llvm.memcpy.inline.p0.p0.i64"), Some("memcpy.inline"));
    assert_eq!(found("llvm.memcpy.p0.p0.i64"), Some("memcpy"));
    assert_eq!(found("llvm.trap"), Some("trap"));
    assert_eq!(found("llvm.trap.i32"), None);
    assert_eq!(found("llvm.x86.sse2.pause"), None);
    assert_eq!(found("ctpop"), None);
}

#[test]
fn types_are_matched_and_mangled() {
    let cx = Context::default();
    let [ints, bools, pointers] = [Type::I32, Type::I1, Type::PTR].map(|ty| cx.vector_type(ty, 4));
    let pair = cx.struct_type(&[ints, bools]);
    let name = |name, result, params: &[Type]| match name_for(&cx, name, result, params) {
        Ok(text) | Err(text) => text,
    };
    assert_eq!(name("llvm.uadd.with.overflow", pair, &[ints; 2]), "llvm.uadd.with.overflow.v4i32");
    let gather = name("llvm.masked.gather", ints, &[pointers, bools, ints]);
    assert_eq!(gather, "llvm.masked.gather.v4i32.v4p0");
    assert_eq!(name("llvm.vector.reduce.add", Type::I32, &[ints]), "llvm.vector.reduce.add.v4i32");
    let wrong_result = name("llvm.vector.reduce.add", Type::I8, &[ints]);
    assert_eq!(wrong_result, "the type of the result does not fit this intrinsic");
    assert_eq!(
        name("llvm.ctpop", Type::I8, &[ints]),
        "the type of an argument does not fit this intrinsic"
    );
    assert_eq!(
        name("llvm.ctpop", Type::I8, &[]),
        "the type of an argument does not fit this intrinsic"
    );

    let named = cx.intern_type(TypeData::Named { name: b"node"[..].into(), numbered: false });
    cx.set_struct_body(named, StructBody { fields: [Type::I8].into(), packed: false });
    let nested = cx.struct_type(&[named, cx.array_type(ints, 10)]);
    let constant = name("llvm.is.constant", Type::I1, &[nested]);
    assert_eq!(constant, "llvm.is.constant.sl_s_nodesa10v4i32s");
}

#[test]
fn new_callees_are_declared_once() {
    let mut module = Module::default();
    let cx = &mut module.context;
    let ty = cx.function_type(Type::I32, &[Type::I32], false);
    let header = FunctionHeader { has_body: true, ..FunctionHeader::default() };
    let id = cx.add_global(Global::new(b"f", ty, GlobalKind::Function(header)));
    let mut function = Function::new(id, &[Type::I32]);
    let argument = function.arguments().next().unwrap();
    let (abs, site) = crate::View::new(cx, &function).library_callee("abs", ty).unwrap();
    let mut editor = Editor::new(cx, &mut function);
    let entry = editor.add_block(None);
    let mut builder = editor.at(Position::End(entry));
    builder.op(Op::Ctpop, Type::I32, Flags::NONE, &[argument]);
    let call = builder.call_with(site, abs, &[argument]);
    builder.op(Op::Ctpop, Type::I32, Flags::NONE, &[call]);
    let version = function.version();
    module.functions.push(function);

    module.declare_missing_since(&[version]);
    assert_eq!(module.context.globals.len(), 1);
    module.declare_missing();
    let names: Vec<&[u8]> = module.context.globals.iter().map(|global| &*global.name).collect();
    assert_eq!(names, [&b"f"[..], b"llvm.ctpop.i32", b"abs"]);
    let callee = module.functions[0].callee(call).unwrap();
    assert_eq!(callee.as_global(), module.context.global_named(b"abs"));
}
