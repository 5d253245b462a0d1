//! Alias and dereferenceability queries on small functions.

use super::*;
use crate::Query;
use theriac_base::Op;
use theriac_ir::{Align, ModRef, Value, View};

const DECLARATIONS: &str = r#"
    @first = global i32 0
    @second = global i32 0
    @fixed = constant i32 0
    @weak = extern_weak global i32
    declare void @opaque(ptr)
    declare void @borrows(ptr captures(none))
    declare void @keeps_to_read(ptr captures(address, read_provenance))
    declare void @reads(ptr readonly captures(none))
    declare void @on_arguments(ptr) memory(argmem: readwrite)
    declare noalias ptr @allocate()
    declare ptr @identity(ptr)
    !0 = !{!"root"}
    !1 = !{!"char", !0, i64 0}
    !2 = !{!"int", !1, i64 0}
    !3 = !{!"float", !1, i64 0}
    !4 = !{!"pair", !2, i64 0, !2, i64 4}
    !10 = !{!1, !1, i64 0}
    !11 = !{!2, !2, i64 0}
    !12 = !{!3, !3, i64 0}
    !13 = !{!4, !2, i64 0}
    !14 = !{!4, !2, i64 4}
    !20 = distinct !{!20}
    !21 = distinct !{!21, !20}
    !22 = distinct !{!22, !20}
    !23 = !{!21}
    !24 = !{!22}
    !25 = !{!21, !22}
"#;

/// Runs `ask` on a body whose lines are separated by semicolons.
fn with_body<T>(body: &str, ask: impl FnOnce(View) -> T) -> T {
    let parameters = "ptr %p, ptr %q, ptr noalias %own, ptr align 4 dereferenceable(8) %sized, i64 %i, i64 %j, i32 %n, i1 %c";
    let text = format!(
        "define void @f({parameters}) {{\nentry:\n{}\nret void\n}}{DECLARATIONS}",
        body.replace(';', "\n")
    );
    let module =
        theriac_text::parse("test", text.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    ask(View::new(&module.context, &module.functions[0]))
}

fn last_two(view: View, is_wanted: impl Fn(Op) -> bool) -> [Value; 2] {
    let found: Vec<Value> = view.all_insts().filter(|&inst| is_wanted(view.op(inst))).collect();
    *found.last_chunk().unwrap()
}

/// Compares two `i32` accesses, through `%a` and `%b`.
fn alias(setup: &str) -> Alias {
    alias_of_stores(&format!("{setup}; store i32 0, ptr %a; store i32 0, ptr %b"))
}

fn alias_of_stores(body: &str) -> Alias {
    with_body(body, |view| {
        let [a, b] = last_two(view, |op| op == Op::Store)
            .map(|store| MemoryLocation::of(view, store).unwrap());
        AliasAnalysis::default().alias(view, &a, &b)
    })
}

/// Returns what the last call does to what the last store writes.
fn effect(body: &str) -> ModRef {
    with_body(body, |view| {
        let last = |op| view.all_insts().filter(|&inst| view.op(inst) == op).last().unwrap();
        let location = MemoryLocation::of(view, last(Op::Store)).unwrap();
        AliasAnalysis::default().mod_ref(view, last(Op::Call), &location)
    })
}

#[test]
fn distinct_objects() {
    let of = |a, b| {
        alias_of_stores(&format!(
            "%local = alloca i32; %heap = call ptr @allocate(); store i32 0, ptr {a}; store i32 0, ptr {b}"
        ))
    };
    for (a, b) in [
        ("@first", "@second"),
        ("%local", "%p"),
        ("%own", "%p"),
        ("%own", "@first"),
        ("%heap", "%p"),
        ("%heap", "%local"),
    ] {
        assert_eq!(of(a, b), Alias::No, "{a} {b}");
    }
    assert_eq!(of("%p", "%q"), Alias::May);
    assert_eq!(of("%p", "@first"), Alias::May);
    assert_eq!(alias_of_stores("store i64 0, ptr %p; store i32 0, ptr @first"), Alias::No);
    assert_eq!(alias("%a = select i1 %c, ptr @first, ptr @second; %b = alloca i32"), Alias::No);
    assert_eq!(alias("%b = alloca i32; %a = select i1 %c, ptr @first, ptr %b"), Alias::May);
}

#[test]
fn offsets() {
    let at = |a, b| {
        alias(&format!(
            "%a = getelementptr i8, ptr %p, i64 {a}; %b = getelementptr i8, ptr %p, i64 {b}"
        ))
    };
    assert_eq!(
        [at(0, 4), at(4, 0), at(1, 4), at(4, 1), at(4, 4)],
        [Alias::No, Alias::No, Alias::Partial(3), Alias::Partial(-3), Alias::Must]
    );
    let next = |sum| {
        format!(
            "{sum}; %w = sext i32 %m to i64; %v = sext i32 %n to i64; %a = getelementptr i32, ptr %p, i64 %v; %b = getelementptr i32, ptr %p, i64 %w"
        )
    };
    assert_eq!(alias(&next("%m = add nsw i32 %n, 1")), Alias::No);
    assert_eq!(alias(&next("%m = add i32 %n, 1")), Alias::May);
}

#[test]
fn a_stride_that_is_no_power_of_two_separates_fields_only_without_wrapping() {
    let fields = |flag, count| {
        alias(&format!(
            "%a = getelementptr {flag} [{count} x i32], ptr %p, i64 %i, i64 0; %b = getelementptr {flag} [{count} x i32], ptr %p, i64 %j, i64 1"
        ))
    };
    assert_eq!(
        [fields("", 2), fields("inbounds", 3), fields("", 3)],
        [Alias::No, Alias::No, Alias::May]
    );
}

#[test]
fn a_local_is_private_until_it_escapes() {
    assert_eq!(
        alias("%a = alloca i32; %b = load ptr, ptr %p; call void @opaque(ptr %a)"),
        Alias::No
    );
    assert_eq!(
        alias("%a = alloca i32; call void @opaque(ptr %a); %b = load ptr, ptr %p"),
        Alias::May
    );
    assert_eq!(alias("%a = alloca i32; %b = call ptr @identity(ptr %a)"), Alias::May);
    let in_loop = "%a = alloca i32; br label %l; l:; %b = load ptr, ptr %p; store ptr %a, ptr %p; br i1 %c, label %l, label %e; e:";
    assert_eq!(alias(in_loop), Alias::May);
}

#[test]
fn calls() {
    let on_local = |calls| effect(&format!("%a = alloca i32; {calls}; store i32 0, ptr %a"));
    assert_eq!(on_local("call void @borrows(ptr %a); call void @opaque(ptr %p)"), ModRef::NONE);
    assert_eq!(
        on_local("call void @opaque(ptr %a); call void @opaque(ptr %p)"),
        ModRef::READ_WRITE
    );
    assert_eq!(
        on_local("call void @opaque(ptr %a); call void @on_arguments(ptr %p)"),
        ModRef::NONE
    );
    assert_eq!(on_local("call void @opaque(ptr %a)"), ModRef::READ_WRITE);
    assert_eq!(on_local("call void @reads(ptr %a)"), ModRef::READ);
    assert_eq!(effect("call void @opaque(ptr %p); store i32 0, ptr @fixed"), ModRef::READ);
}

#[test]
fn a_capture_counts_only_on_its_paths_and_for_its_access() {
    let captured_in = |arm: &str| {
        effect(&format!(
            "%a = alloca i32; store i32 0, ptr %a; br i1 %c, label %arm, label %join; arm:; call void @opaque(ptr %a); {arm}; join:; call void @opaque(ptr %p)"
        ))
    };
    assert_eq!(captured_in("unreachable"), ModRef::NONE);
    assert_eq!(captured_in("br label %join"), ModRef::READ_WRITE);
    let read_only = "%a = alloca i32; store i32 0, ptr %a; call void @keeps_to_read(ptr %a); call void @opaque(ptr %p)";
    assert_eq!(effect(read_only), ModRef::READ);
}

#[test]
fn a_select_keeps_the_offsets_of_its_choices() {
    let chosen = |offset| {
        alias(&format!(
            "%inline = getelementptr i8, ptr %p, i64 {offset}; %a = select i1 %c, ptr %inline, ptr %own; %b = getelementptr i8, ptr %p, i64 4"
        ))
    };
    assert_eq!([0, 2, 7, 8].map(chosen), [Alias::No, Alias::May, Alias::May, Alias::No]);
    // The phi holds the address from the iteration before, when `%node` was another pointer.
    let in_loop = "br label %loop; loop:; %a = phi ptr [ %own, %entry ], [ %field, %loop ]; %node = load ptr, ptr %p; %b = getelementptr i8, ptr %node, i64 0; %field = getelementptr i8, ptr %node, i64 8; br i1 %c, label %loop, label %exit; exit:";
    assert_eq!(alias(in_loop), Alias::May);
}

#[test]
fn a_fill_of_unknown_length_starts_at_its_pointer() {
    let on_store_at = |offset| {
        let body = format!(
            "%a = getelementptr i8, ptr %p, i64 {offset}; store i32 0, ptr %a; call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %i, i1 false)"
        );
        with_body(&body, |view| {
            let [store, memset] = last_two(view, |op| op != Op::Ret);
            let location = MemoryLocation::of(view, store).unwrap();
            AliasAnalysis::default().mod_ref(view, memset, &location)
        })
    };
    assert_eq!([-4, -3, 1000].map(on_store_at), [ModRef::NONE, ModRef::WRITE, ModRef::WRITE]);
}

#[test]
fn types_and_scopes() {
    let tagged =
        |a, b| alias_of_stores(&format!("store i32 0, ptr %p, {a}; store i32 0, ptr %q, {b}"));
    let typed = |a, b| tagged(format!("!tbaa !{a}"), format!("!tbaa !{b}"));
    assert_eq!([typed(11, 12), typed(13, 14), typed(12, 13)], [Alias::No; 3]);
    assert_eq!([typed(10, 11), typed(11, 14), typed(14, 10)], [Alias::May; 3]);
    let scoped = |a, b| tagged(format!("!alias.scope !{a}"), format!("!noalias !{b}"));
    assert_eq!(
        [scoped(23, 23), scoped(23, 25), scoped(23, 24), scoped(25, 23)],
        [Alias::No, Alias::No, Alias::May, Alias::May]
    );
}

#[test]
fn dereferenceability() {
    let is_readable = |base, offset, align| {
        with_body(
            &format!(
                "%local = alloca i64, align 8; %a = getelementptr i8, ptr {base}, i64 {offset}"
            ),
            |view| {
                let [_, pointer] = last_two(view, |op| op != Op::Ret);
                Query::new(view).is_dereferenceable(pointer, 4, Align::from_bytes(align).unwrap())
            },
        )
    };
    for (base, offset, align) in
        [("%sized", 4, 4), ("%sized", 3, 1), ("%local", 0, 8), ("@first", 0, 4)]
    {
        assert!(is_readable(base, offset, align), "{base} {offset} {align}");
    }
    for (base, offset, align) in [
        ("%sized", 5, 1),
        ("%sized", -1, 1),
        ("%sized", 2, 4),
        ("%sized", 0, 8),
        ("%p", 0, 1),
        ("@weak", 0, 1),
    ] {
        assert!(!is_readable(base, offset, align), "{base} {offset} {align}");
    }
}
