//! Transforms that an attribute, a linkage or a kind of pointer forbids. Each test also shows that
//! the transform is made where nothing forbids it.

use crate::support::{check_choices, convergent_call, optimized};

const SANITIZERS: &[&str] = &[
    "sanitize_address",
    "sanitize_hwaddress",
    "sanitize_memory",
    "sanitize_memtag",
    "sanitize_thread",
    "sanitize_type",
];

/// `body` is that of `define RESULT @f(PARAMETERS) $`, where `$` becomes each attribute.
#[track_caller]
fn forbids(attributes: &[&str], passes: &str, [head, body]: [&str; 2], sign_of_change: &str) {
    let module = format!("declare void @callee()\ndefine {head} $ {{\n{body}\n}}");
    check_choices(passes, &module, sign_of_change, &[""], attributes);
}

#[test]
fn strictfp_gains_no_operation_that_can_trap() {
    let class = [
        "i1 @f(float %x)",
        "%r = call i1 @llvm.is.fpclass.f32(float %x, i32 516) $
         ret i1 %r",
    ];
    forbids(&["strictfp"], "instcombine", class, "fcmp");
    let bits = [
        "i1 @f(float %x)",
        "%bits = bitcast float %x to i32
         %size = and i32 %bits, 2147483647
         %r = icmp eq i32 %size, 0
         ret i1 %r",
    ];
    forbids(&["strictfp"], "instcombine", bits, "fcmp");
    let negated = "define i1 @f(float %x) strictfp {
        %y = fneg float %x
        %r = call i1 @llvm.is.fpclass.f32(float %y, i32 4) strictfp
        ret i1 %r
    }";
    let quiet = optimized("instcombine", negated);
    assert!(quiet.contains("%x, i32 512) #0") && quiet.contains("#0 = { strictfp }"), "{quiet}");
}

#[test]
fn strictfp_operations_are_not_folded_merged_or_speculated() {
    let constant = ["double @f()", "%r = call double @llvm.rint.f64(double 2.5) $\nret double %r"];
    for passes in ["instsimplify", "instcombine", "early-cse", "gvn"] {
        forbids(&["strictfp"], passes, constant, "ret double 2.0");
    }
    let pair = [
        "{ float, float } @f()",
        "%r = call { float, float } @llvm.sincos.f32(float 1.0) $\nret { float, float } %r",
    ];
    forbids(&["strictfp"], "instsimplify", pair, "{ float 0x");
    let repeated = [
        "double @f(double %x, ptr %p)",
        "%a = call double @llvm.rint.f64(double %x) $
         store double %a, ptr %p
         call void @callee() $
         %b = call double @llvm.rint.f64(double %x) $
         ret double %b",
    ];
    for passes in ["early-cse", "gvn"] {
        forbids(&["strictfp"], passes, repeated, "ret double %a");
    }
    let guarded = [
        "float @f(i1 %c, float %x)",
        "entry: br i1 %c, label %then, label %join
         then: %y = call float @llvm.canonicalize.f32(float %x) $
               br label %join
         join: %r = phi float [%y, %then], [0.0, %entry]
               ret float %r",
    ];
    forbids(&["strictfp"], "simplifycfg", guarded, "select");
}

#[test]
fn noimplicitfloat_keeps_integer_code_integer() {
    for (logic, sign) in
        [("xor i32 %bits, -2147483648", "fneg"), ("and i32 %bits, 2147483647", "fabs")]
    {
        let body = format!(
            "%bits = bitcast float %x to i32\n%new = {logic}\n%r = bitcast i32 %new to float\nret float %r"
        );
        forbids(&["noimplicitfloat"], "instcombine", ["float @f(float %x)", &body], sign);
    }
    let test = [
        "i1 @f(float %x)",
        "%bits = bitcast float %x to i32
         %r = icmp eq i32 %bits, 2139095040
         ret i1 %r",
    ];
    forbids(&["noimplicitfloat"], "instcombine", test, "fcmp");
    let union = [
        "i32 @f(i1 %c, i32 %n, ptr %p)",
        "entry: %slot = alloca i32
                store i32 %n, ptr %slot
                br i1 %c, label %then, label %join
         then: store float 1.0, ptr %slot
               %a = load float, ptr %slot
               store float %a, ptr %p
               %b = load float, ptr %slot
               store volatile float %b, ptr %p
               br label %join
         join: %r = load i32, ptr %slot
               ret i32 %r",
    ];
    forbids(&["noimplicitfloat"], "sroa", union, "phi float");
}

#[test]
fn sanitizers_see_no_access_that_the_program_does_not_make() {
    let head =
        "i32 @f(i1 %c, ptr align 4 dereferenceable(16) %p, ptr align 4 dereferenceable(4) %q)";
    let of_select = "%a = select i1 %c, ptr %p, ptr %q\n%r = load i32, ptr %a\nret i32 %r";
    forbids(SANITIZERS, "instcombine", [head, of_select], "load i32, ptr %q");
    let of_slot = "%slot = alloca i32
        store i32 1, ptr %slot
        %a = select i1 %c, ptr %slot, ptr %q
        %r = load i32, ptr %a
        ret i32 %r";
    forbids(SANITIZERS, "sroa<preserve-cfg>", [head, of_slot], "load i32, ptr %q");
    forbids(SANITIZERS, "sroa", [head, of_slot], "select");
    let masked = "%v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> <i1 1, i1 0>, <2 x i32> poison)
        %r = extractelement <2 x i32> %v, i32 0
        ret i32 %r";
    forbids(SANITIZERS, "instcombine", [head, masked], "= load");
    let guarded = "entry: br i1 %c, label %then, label %join
        then: %v = load i32, ptr %p
              br label %join
        join: %r = phi i32 [%v, %then], [0, %entry]
              ret i32 %r";
    forbids(SANITIZERS, "simplifycfg", [head, guarded], "select");
    let stored = "entry: store i32 1, ptr %p
               br i1 %c, label %then, label %join
        then: store i32 2, ptr %p
              br label %join
        join: ret i32 0";
    forbids(SANITIZERS, "simplifycfg", [head, stored], "select");
    let partly_known = "entry: br i1 %c, label %then, label %join
        then: store i32 2, ptr %p
              br label %join
        join: call void @callee() memory(none)
              %r = load i32, ptr %p
              ret i32 %r";
    forbids(SANITIZERS, "gvn", [head, partly_known], "phi");
    let invariant = "entry: %v = load i32, ptr %p, !invariant.load !{}
               call void @callee()
               br i1 %c, label %then, label %join
        then: ret i32 %v
        join: ret i32 0";
    forbids(SANITIZERS, "instcombine", [head, invariant], "%entry\n  %v = load");
}

#[test]
fn memory_sanitizer_sees_no_new_branch() {
    let chain = [
        "void @f(i32 %x, i1 %other)",
        "%a = icmp eq i32 %x, 3
         %b = icmp eq i32 %x, 9
         %either = or i1 %a, %b
         %any = or i1 %either, %other
         br i1 %any, label %then, label %join
         then: call void @callee()
               br label %join
         join: ret void",
    ];
    forbids(&["sanitize_memory"], "simplifycfg", chain, "switch");
}

#[test]
fn calls_that_must_stay_apart_or_single_do() {
    let repeated = "define i32 @f(i32 %x, ptr %p) {
        %a = call i32 @llvm.ctpop.i32(i32 %x) $
        store i32 %a, ptr %p
        %b = call i32 @llvm.ctpop.i32(i32 %x) $
        ret i32 %b
    }";
    for passes in ["early-cse", "gvn"] {
        check_choices(passes, repeated, "ret i32 %a", &[""], &["nomerge", "convergent"]);
    }
    let shared = "declare i1 @test(i32) speculatable memory(none) nounwind willreturn $
        declare void @callee(i32)
        define void @f(i1 %c, i1 %d, i1 %e, i32 %x) {
        entry: br i1 %c, label %left, label %right
        left: call void @callee(i32 1)
              br i1 %d, label %both, label %done
        right: call void @callee(i32 2)
               br label %both
        both: %t = call i1 @test(i32 %x)
              %u = xor i1 %t, %e
              br i1 %u, label %last, label %done
        last: call void @callee(i32 3)
              br label %done
        done: ret void
    }";
    check_choices("simplifycfg", shared, "%t.c", &[""], &["noduplicate", "convergent"]);
}

fn convergent_function(body: &str) -> String {
    let lines: Vec<String> = body.lines().map(convergent_call).collect();
    format!(
        "declare void @callee()\ndefine void @f(i1 %c, i1 %d, ptr %p) convergent {{\n{}\nret void\n}}",
        lines.join("\n")
    )
}

/// `optimized` has LLVM check the static rules.
#[test]
fn the_entry_and_loop_intrinsics_keep_their_places() {
    let once = "%t = entry\nbr label %body\nbody:\n%u = loop %t\nuse %u";
    for passes in ["simplifycfg", "gvn"] {
        assert!(optimized(passes, &convergent_function(once)).contains("body:"));
    }
    let late_entry = "%slot = alloca i32
        %to = select i1 %c, ptr %slot, ptr %p
        store i32 1, ptr %to
        %t = entry
        use %t";
    assert!(optimized("sroa", &convergent_function(late_entry)).contains("select"));
    let alike_edges = "%t = entry
        br i1 %c, label %first, label %head
        first:
        store volatile i32 1, ptr %p
        br label %head
        head:
        %u = loop %t
        use %u
        br i1 %d, label %latch, label %done
        latch:
        store volatile i32 1, ptr %p
        br label %head
        done:";
    let result = optimized("simplifycfg<sink-common-insts>", &convergent_function(alike_edges));
    assert_eq!(result.matches("store volatile").count(), 2);
}

/// Appends nested branches and loops that use `token`.
fn random_region(random: &mut fastrand::Rng, token: &str, depth: u32, lines: &mut Vec<String>) {
    for _ in 0..random.u32(1..3) {
        let n = lines.len();
        let condition = random.choice(["%c", "%d", "true", "false"]).unwrap();
        match random.u32(0..if depth < 3 { 6 } else { 3 }) {
            0 => lines.push(format!("use {token}")),
            1 => lines.push("store volatile i32 1, ptr %p".into()),
            2 => lines.push(format!("br label %b{n}\nb{n}:")),
            3 => {
                lines.push(format!("br i1 {condition}, label %a{n}, label %b{n}\na{n}:"));
                random_region(random, token, depth + 1, lines);
                lines.push(format!("br label %j{n}\nb{n}:"));
                random_region(random, token, depth + 1, lines);
                lines.push(format!("br label %j{n}\nj{n}:"));
            }
            kind => {
                lines.push(format!("br label %h{n}\nh{n}:"));
                let test = format!("br i1 {condition}, label %b{n}, label %e{n}\nb{n}:");
                lines.extend(match kind {
                    4 => [format!("%t{n} = loop {token}"), test],
                    _ => [test, format!("%t{n} = anchor")],
                });
                random_region(random, &format!("%t{n}"), depth + 1, lines);
                let again = random.choice(["%c", "%d", "true", "false"]).unwrap();
                lines.push(format!("br i1 {again}, label %h{n}, label %e{n}\ne{n}:"));
            }
        }
    }
}

#[test]
fn every_pass_keeps_random_convergence_regions_well_formed() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut module = String::from("declare void @callee()\n");
    for index in 0..200 {
        let mut lines = vec!["%t = entry".to_owned()];
        random_region(&mut random, "%t", 0, &mut lines);
        let function = convergent_function(&lines.join("\n"));
        module += &function.split_once('\n').unwrap().1.replace("@f(", &format!("@f{index}("));
    }
    let before = optimized("verify", &module);
    for passes in [
        "simplifycfg<hoist-common-insts;sink-common-insts;no-keep-loops>",
        "instcombine,simplifycfg",
        "gvn,early-cse,dce",
        "loop-rotate,loop-idiom,loop-deletion,simplifycfg",
    ] {
        assert_ne!(optimized(passes, &module), before);
    }
}

#[test]
fn an_allocator_frees_only_its_allocptr() {
    let declarations = r#"
        declare ptr @take(i64) allockind("alloc,uninitialized") "alloc-family"="arena"
        declare void @give(ptr, ptr allocptr) allockind("free") "alloc-family"="arena""#;
    let function =
        |body| format!("{declarations}\ndefine void @f(ptr %p) {{\n{body}\nret void\n}}");
    let constant = function("call void @give($)");
    let kept = ["ptr null, ptr %p", "ptr poison, ptr %p"];
    check_choices("instcombine", &constant, "call void @give", &kept, &["ptr %p, ptr null"]);
    let pair = function("%new = call ptr @take(i64 8)\ncall void @give($)");
    let kept = ["ptr %new, ptr %p", "ptr %new, ptr %new"];
    check_choices("instcombine", &pair, "call void @give", &kept, &["ptr %p, ptr %new"]);
    let opted_out = function("%new = call ptr @take(i64 8) $\ncall void @give(ptr %p, ptr %new)");
    check_choices("instcombine", &opted_out, "call void @give", &["nobuiltin"], &[""]);
    let at_zero = function("call void @give(ptr %p, ptr null)").replace("%p) {", "%p) $ {");
    check_choices("instcombine", &at_zero, "call void @give", &["null_pointer_is_valid"], &[""]);
}

#[test]
fn an_allocation_with_a_bad_alignment_may_fail() {
    let module = r#"
        declare ptr @take(i64, i64 allocalign) allockind("alloc,uninitialized") "alloc-family"="arena"
        define i1 @f() {
            %new = call ptr @take(i64 8, i64 $)
            %r = icmp eq ptr %new, null
            ret i1 %r
        }"#;
    check_choices("instcombine", module, "ret i1 false", &["16"], &["12"]);
}

const INTERPOSITION: &str =
    "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"SemanticInterposition\", i32 1}";

#[test]
fn a_definition_that_may_be_replaced_says_nothing() {
    let (fixed, open) = (["dso_local", "internal", "hidden"], ["", "weak_odr", "weak dso_local"]);
    for (passes, body, sign) in [
        ("instsimplify", "%r = load i64, ptr @g", "ret i64 7"),
        ("gvn", "%r = load i64, ptr @alias", "ret i64 7"),
        (
            "instcombine",
            "%r = call i64 @llvm.objectsize.i64.p0(ptr @g, i1 0, i1 0, i1 0)",
            "ret i64 8",
        ),
        ("instcombine", "%same = icmp eq ptr @g, @other\n%r = zext i1 %same to i64", "ret i64 0"),
        ("instcombine", "%same = icmp eq ptr @g, @alias\n%r = zext i1 %same to i64", "ret i64 1"),
    ] {
        let module = format!(
            "@g = $ constant i64 7\n@other = internal global i64 0\n@alias = internal alias i64, ptr @g
             define i64 @f() {{\n{body}\nret i64 %r\n}}\n"
        );
        check_choices(passes, &(module.clone() + INTERPOSITION), sign, &fixed, &open);
        check_choices(passes, &module, sign, &["", "weak_odr"], &["weak"]);
    }
}

#[test]
fn an_absolute_symbol_may_be_null() {
    let module = "@g = external global i8 $
        define i1 @f() {\n%r = icmp eq ptr @g, null\nret i1 %r\n}
        !0 = !{i64 0, i64 256}";
    check_choices("instsimplify", module, "ret i1 false", &[""], &[", !absolute_symbol !0"]);
}

#[test]
fn a_collected_pointer_leaves_its_slot() {
    let module = |layout, gc| {
        format!(
            "target datalayout = \"{layout}\"
             declare void @safepoint()
             define void @f(ptr %to, ptr %from) {gc} {{
                 %slot = alloca {{ i64, [2 x ptr addrspace($)] }}
                 call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %from, i64 24, i1 false)
                 call void @safepoint()
                 call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 24, i1 false)
                 ret void
             }}"
        )
    };
    for module in [module("ni:1", ""), module("e", "gc \"statepoint-example\"")] {
        check_choices("sroa", &module, "alloca [8 x i8]", &["1"], &["0"]);
        let result = optimized("sroa", &module.replace('$', "1"));
        let (before, after) = result.split_once("call void @safepoint").unwrap();
        assert_eq!(before.matches("load ptr addrspace(1)").count(), 2, "{result}");
        assert_eq!(after.matches("store ptr addrspace(1)").count(), 2, "{result}");
    }
}

#[test]
fn a_pointer_never_comes_back_through_an_integer() {
    let module = "define ptr @f(i1 %c, ptr %p, i32 %n) {
        entry: %slot = alloca [16 x i8]
               store ptr %p, ptr %slot
               br i1 %c, label %then, label %join
        then: %part = getelementptr i8, ptr %slot, i64 4
              $
              br label %join
        join: %r = load ptr, ptr %slot
              ret ptr %r
    }";
    let overlapping = [
        "store i32 %n, ptr %part",
        "store <2 x i32> zeroinitializer, ptr %part",
        "call void @llvm.memset.p0.i64(ptr %part, i8 0, i64 2, i1 false)",
        "%q = addrspacecast ptr %p to ptr addrspace(1)\nstore ptr addrspace(1) %q, ptr %slot",
    ];
    check_choices("sroa", module, "store ptr %p", &overlapping, &["%half = load i32, ptr %part"]);
    check_choices(
        "sroa",
        module,
        "inttoptr",
        &["%wide = zext i32 %n to i64\nstore i64 %wide, ptr %slot"],
        &overlapping,
    );
}

#[test]
fn only_a_plain_address_compares_as_its_integer() {
    let module = "target datalayout = \"$\"
        define i1 @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
            %a = ptrtoint ptr addrspace(1) %p to i64
            %b = ptrtoint ptr addrspace(1) %q to i64
            %r = icmp eq i64 %a, %b
            ret i1 %r
        }";
    check_choices("instcombine", module, "icmp eq ptr", &["e"], &["ni:1", "p1:64:64:64:32"]);
}

#[test]
fn a_cast_of_a_non_integral_pointer_is_not_speculated() {
    let module = "target datalayout = \"$\"
        define i64 @f(i1 %c, ptr addrspace(1) %p) {
        entry: br i1 %c, label %then, label %join
        then: %a = ptrtoint ptr addrspace(1) %p to i64
              br label %join
        join: %r = phi i64 [%a, %then], [0, %entry]
              ret i64 %r
    }";
    check_choices("simplifycfg", module, "select", &["e"], &["ni:1"]);
}
