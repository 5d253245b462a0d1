//! Each case is a module whose `@f` takes no arguments, and every way in which it can end.

use std::collections::BTreeSet;

use theriac_interp::{Ending, Options, Sandbox, Search, describe_cause, run, show_constant};
use theriac_ir::View;

fn endings(text: &str, harsh: bool) -> String {
    let module =
        theriac_text::parse("case", text.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    let (cx, function) = (&module.context, module.function_named(b"f").unwrap());
    let options = Options { whole_program: true, harsh, vscale: 2, ..Options::default() };
    let (mut search, mut seen) = (Search::new(2, Vec::new()), BTreeSet::new());
    loop {
        seen.insert(
            match run(&module, function, &[], &mut Sandbox::default(), &mut search, &options).ending
            {
                Ending::Returned(result) => match result.poison() {
                    Some(birth) => format!("poison from {}", describe_cause(birth.cause)),
                    None => {
                        let (ty, name) = (View::new(cx, function).result_type(), |ty| {
                            theriac_text::type_to_string(cx, ty)
                        });
                        show_constant(cx, &result, ty, &name, &|_| "pointer".into())
                    }
                },
                Ending::Undefined { why, .. } => why.to_string(),
                Ending::Unsupported { what, .. } => format!("unsupported: {what}"),
                other => format!("{other:?}"),
            },
        );
        if !search.advance() {
            return seen.into_iter().collect::<Vec<_>>().join(" | ");
        }
    }
}

/// `body` is that of `define i8 @f()`, with `;` for a new line. `rest` follows it.
#[track_caller]
fn check_with(body: &str, rest: &str, expected: &str) {
    let text = format!("define i8 @f() {{\n{body}\n}}\n{rest}").replace(';', "\n");
    assert_eq!(endings(&text, false), expected);
}

#[track_caller]
fn check(body: &str, expected: &str) {
    check_with(
        body,
        "declare ptr @malloc(i64); declare void @free(ptr); @c = constant [2 x i8] c\"ab\"",
        expected,
    );
}

#[test]
fn poison_remembers_its_cause() {
    check(
        "%a = add nuw nsw i8 100, 100; %b = mul nuw i8 %a, 1; ret i8 %b",
        "poison from the flag `nsw`",
    );
    check("%a = shl nuw i8 1, 8; ret i8 %a", "poison from an operand out of range");
    check(
        "%a = call range(i8 1, 9) i8 @llvm.ctpop.i8(i8 0); ret i8 %a",
        "poison from the attribute `range`",
    );
    check_with(
        "%a = load i8, ptr @g, !range !0; ret i8 %a",
        "@g = global i8 5; !0 = !{i8 0, i8 2}",
        "poison from the metadata `!range`",
    );
    check("%a = select i1 true, i8 1, i8 poison; ret i8 %a", "1");
    check("br i1 poison, label %a, label %a; a: ret i8 0", "the branch condition is poison");
}

#[test]
fn each_use_of_undef_is_its_own() {
    check("%a = zext i1 undef to i8; %b = sub i8 %a, %a; ret i8 %b", "-1 | 0 | 1");
    check("%a = zext i1 undef to i8; %f = freeze i8 %a; %b = sub i8 %f, %f; ret i8 %b", "0");
    check("%a = or i1 undef, true; br i1 %a, label %b, label %b; b: ret i8 1", "1");
    check(
        "%a = xor i1 undef, true; br i1 %a, label %b, label %b; b: ret i8 1",
        "1 | the branch condition depends on undef",
    );
    check("%a = zext i1 undef to i8; %b = udiv i8 1, %a; ret i8 7", "7 | division by zero");
    check(
        "%p = alloca i8; %a = zext i1 undef to i8; store i8 %a, ptr %p; %b = load i8, ptr %p; %c = add i8 %b, %b; ret i8 %c",
        "0 | 1 | 2",
    );
    check(
        "%p = alloca i16; store i8 3, ptr %p; %a = load i16, ptr %p; %b = trunc i16 %a to i8; ret i8 %b",
        "3",
    );
    check("%p = alloca i8; %a = load i8, ptr %p; ret i8 %a", "undef");
}

#[test]
fn accesses_need_provenance_bounds_alignment_and_life() {
    check("%a = load i8, ptr null; ret i8 %a", "access through a null pointer");
    check(
        "%p = alloca i8; store i16 0, ptr %p, align 1; ret i8 0",
        "2-byte access at offset 0 of a 1-byte object",
    );
    check(
        "%p = alloca i32, align 2; store i32 0, ptr %p, align 4; ret i8 0",
        "the address is not aligned to 4 bytes",
    );
    check("store i8 0, ptr @c; ret i8 0", "write to constant memory");
    check(
        "%p = getelementptr inbounds i8, ptr @c, i64 3; %a = ptrtoint ptr %p to i8; ret i8 %a",
        "poison from the flag `inbounds`",
    );
    check(
        "%p = getelementptr i8, ptr @c, i64 9; %q = getelementptr i8, ptr %p, i64 -8; %a = load i8, ptr %q; ret i8 %a",
        "98",
    );
    check(
        "%p = alloca i8; store i8 4, ptr %p; %i = ptrtoint ptr %p to i64; %q = inttoptr i64 %i to ptr; %a = load i8, ptr %q; ret i8 %a",
        "4",
    );
    let marked = "%p = alloca i8; call void @llvm.lifetime.start.p0(ptr %p); store i8 1, ptr %p; call void @llvm.lifetime.end.p0(ptr %p)";
    check(
        &format!("{marked}; %a = load i8, ptr %p; ret i8 %a"),
        "poison from a load outside the object's lifetime",
    );
    check(
        &format!("{marked}; store i8 2, ptr %p; ret i8 0"),
        "access to an object outside its lifetime",
    );
    check(
        "%p = alloca i32; %q = getelementptr i8, ptr %p, i64 1; call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 2, i1 false); ret i8 0",
        "the source and destination of a copy overlap",
    );
}

#[test]
fn allocation_may_fail_and_frees_are_checked() {
    check(
        "%p = call ptr @malloc(i64 1); store i8 1, ptr %p; %a = load i8, ptr %p; ret i8 %a",
        "1 | access through a null pointer",
    );
    check(
        "%p = call ptr @malloc(i64 1); call void @free(ptr %p); call void @free(ptr %p); ret i8 0",
        "0 | the freed pointer is not the start of a live allocation",
    );
}

#[test]
fn bytes_follow_the_data_layout() {
    let text = |layout| {
        format!(
            "target datalayout = \"{layout}\"\ndefine i8 @f() {{\n%p = alloca i16\nstore <4 x i4> <i4 1, i4 2, i4 3, i4 4>, ptr %p, align 1\n%a = load i8, ptr %p\nret i8 %a\n}}"
        )
    };
    assert_eq!([endings(&text("e"), false), endings(&text("E"), false)], ["33", "18"]);
    check(
        "%p = alloca i8; store i1 true, ptr %p; %a = load i8, ptr %p; ret i8 %a",
        "poison from padding",
    );
}

#[test]
fn a_pointer_loaded_as_an_integer_is_unsettled() {
    let text = "define i1 @f() {\n%p = alloca ptr\nstore ptr %p, ptr %p\n%a = load i64, ptr %p\n%b = icmp ne i64 %a, 0\nret i1 %b\n}";
    assert_eq!(
        [endings(text, false), endings(text, true)],
        ["true", "poison from a pointer loaded as an integer"]
    );
}

#[test]
fn uninitialized_memory_is_poison_only_to_the_harsh() {
    let text = "define i8 @f() {\n%p = alloca i8\n%a = load i8, ptr %p\nret i8 %a\n}";
    assert_eq!(
        [endings(text, false), endings(text, true)],
        ["undef", "poison from uninitialized memory"]
    );
}

#[test]
fn lanes_have_no_padding_and_a_stack_object_dies_on_return() {
    let text = "target datalayout = \"i8:8-i16:32\"\ndefine i64 @f() {\n%p = getelementptr <2 x i16>, ptr null, i64 0, i64 1\n%a = ptrtoint ptr %p to i64\nret i64 %a\n}";
    assert_eq!(endings(text, false), "2");
    let callee = "define dereferenceable(1) ptr @h() {; %p = alloca i8; ret ptr %p; }";
    check_with("call ptr @h(); ret i8 0", callee, "`dereferenceable` is violated");
}

#[test]
fn promises_about_arguments_are_checked() {
    let call = |parameter: &str, function: &str, body: &str, expected: &str| {
        let callee =
            format!("@g = global i8 5; define i8 @h(ptr {parameter} %p) {function} {{; {body}; }}");
        check_with("%a = call i8 @h(ptr @g); ret i8 %a", &callee, expected);
    };
    call("noalias", "", "%a = load i8, ptr %p; %b = load i8, ptr @g; ret i8 %b", "5");
    call(
        "noalias",
        "",
        "%a = load i8, ptr %p; store i8 1, ptr @g; ret i8 0",
        "`noalias` is violated",
    );
    call("readonly", "", "store i8 1, ptr %p; ret i8 0", "`readonly` is violated");
    call("readonly", "", "store i8 1, ptr @g; ret i8 0", "0");
    call("", "memory(argmem: read)", "%a = load i8, ptr %p; ret i8 %a", "5");
    call("", "memory(argmem: read)", "%a = load i8, ptr @g; ret i8 %a", "`memory` is violated");
    call("dereferenceable(2)", "", "ret i8 0", "`dereferenceable` is violated");
    call("byval(i8)", "", "store i8 1, ptr %p; %a = load i8, ptr @g; ret i8 %a", "5");
    call(
        "initializes((0, 1))",
        "",
        "%a = load i8, ptr %p; ret i8 %a",
        "poison from the attribute `initializes`",
    );
    call("", "noreturn", "ret i8 0", "`noreturn` is violated");
}

#[test]
fn metadata_that_denies_an_alias_is_checked() {
    let nodes = "@g = global i8 0; !0 = !{!\"root\"}; !1 = !{!\"char\", !0, i64 0}; !2 = !{!\"a\", !1, i64 0}; !3 = !{!\"b\", !1, i64 0};\
        !4 = !{!1, !1, i64 0}; !5 = !{!2, !2, i64 0}; !6 = !{!3, !3, i64 0}; !7 = distinct !{!7}; !8 = distinct !{!8, !7}; !9 = !{!8}";
    let both = |first, between, second, expected| {
        check_with(
            &format!(
                "store i8 1, ptr @g, {first}; {between}; %a = load i8, ptr @g, {second}; ret i8 %a"
            ),
            nodes,
            expected,
        );
    };
    both("!tbaa !5", "", "!tbaa !4", "1");
    both("!tbaa !5", "", "!tbaa !6", "`!tbaa` is violated");
    both("!alias.scope !9", "", "!noalias !9", "`!noalias` is violated");
    both(
        "!alias.scope !9",
        "call void @llvm.experimental.noalias.scope.decl(metadata !9)",
        "!noalias !9",
        "1",
    );
}

#[test]
fn exceptions_unwind_to_the_nearest_invoke() {
    let text = |attribute| {
        format!(
            "define void @throw() {attribute} personality ptr null {{\nresume i8 9\n}}\n\
             define i8 @f() personality ptr null {{\ninvoke void @throw() to label %a unwind label %b\n\
             a:\nret i8 0\nb:\n%e = landingpad i8 cleanup\nret i8 %e\n}}"
        )
    };
    assert_eq!(
        [endings(&text(""), false), endings(&text("nounwind"), false)],
        ["9", "`nounwind` is violated"]
    );
}

#[test]
fn an_endless_run_is_told_from_a_long_one() {
    check("br label %a; a: br label %a", "Hangs");
    check_with(
        "br label %a; a: br label %a, !llvm.loop !0",
        "!0 = distinct !{!0, !1}; !1 = !{!\"llvm.loop.mustprogress\"}",
        "`!llvm.loop` is violated",
    );
    check(
        "br label %a; a: %i = phi i64 [ 0, %0 ], [ %j, %a ]; %j = add i64 %i, 1; br label %a",
        "OutOfSteps",
    );
    check("%a = call i8 @f(); ret i8 %a", "OutOfSteps");
}

#[test]
fn atomics_act_as_one_thread_would() {
    let on = |operation: &str, expected| {
        check(
            &format!(
                "%p = alloca i8; store i8 5, ptr %p; {operation}; %a = load i8, ptr %p; ret i8 %a"
            ),
            expected,
        )
    };
    on("atomicrmw udec_wrap ptr %p, i8 3 monotonic", "3");
    on("atomicrmw udec_wrap ptr %p, i8 5 monotonic", "4");
    on("atomicrmw uinc_wrap ptr %p, i8 5 monotonic", "0");
    on("cmpxchg ptr %p, i8 4, i8 6 seq_cst seq_cst", "5");
    on("cmpxchg weak ptr %p, i8 5, i8 6 seq_cst seq_cst", "5 | 6");
}

#[test]
fn variadic_arguments_and_scalable_vectors_work() {
    let callee = "define i8 @h(...) {; %l = alloca ptr; call void @llvm.va_start.p0(ptr %l); %a = va_arg ptr %l, i32; %b = va_arg ptr %l, i8; ret i8 %b; }";
    check_with("%a = call i8 (...) @h(i32 1, i8 2); ret i8 %a", callee, "2");
    check(
        "%s = call <vscale x 2 x i8> @llvm.stepvector.nxv2i8(); %a = call i8 @llvm.vector.reduce.add.nxv2i8(<vscale x 2 x i8> %s); ret i8 %a",
        "6",
    );
}

#[test]
fn what_is_too_large_is_refused() {
    check(
        "%a = freeze [100000 x [100000 x i8]] poison; ret i8 0",
        "unsupported: a value of over 65536 elements",
    );
    check(
        "%p = alloca i8, i64 1099511627776; call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1099511627776, i1 false); ret i8 0",
        "OutOfSteps",
    );
}
