//! The flags with which LLVM's tests tune `opt`.

use crate::support::{THERIAC, finish, llvm_tool, theriac};
use std::process::Command;

fn opt(flags: &str, module: &str) -> String {
    theriac(&["opt", "-S"].into_iter().chain(flags.split(' ')).collect::<Vec<_>>(), module)
        .success()
}

/// Whether the output has `sign` under each list of flags. LLVM's opt must agree.
#[track_caller]
fn check(module: &str, sign: &str, cases: &[(&str, bool)]) {
    for &(flags, expected) in cases {
        assert_eq!(opt(flags, module).contains(sign), expected, "{flags}");
        if let Some(llvm) = llvm_tool("opt") {
            let theirs = finish(Command::new(llvm).arg("-S").args(flags.split(' ')), module);
            assert_eq!(theirs.success().contains(sign), expected, "LLVM's opt {flags}");
        }
    }
}

#[test]
fn a_flag_of_simplifycfg_wins_over_the_pipeline() {
    let module = "
        declare void @a()
        define void @f(i8 %x) {
          switch i8 %x, label %done [i8 1, label %call  i8 2, label %call]
        call:
          call void @a()
          br label %done
        done:
          ret void
        }";
    let cases = [
        ("-passes=simplifycfg", false),
        ("-passes=simplifycfg -switch-range-to-icmp", true),
        ("-passes=simplifycfg<no-switch-range-to-icmp> --switch-range-to-icmp=true", true),
        ("-passes=simplifycfg<switch-range-to-icmp> -switch-range-to-icmp=0", false),
        ("-passes=simplifycfg -simplifycfg-require-and-preserve-domtree=1 -verify-dom-info", false),
    ];
    check(module, "icmp", &cases);
}

#[test]
fn a_flag_of_gvn_gives_way_to_the_pipeline() {
    let module = "
        declare void @use(i8)
        define i8 @f(i1 %c, i8 %x) {
          br i1 %c, label %left, label %right
        left:
          %a = mul i8 %x, %x
          call void @use(i8 %a)
          br label %done
        right:
          call void @use(i8 0)
          br label %done
        done:
          %b = mul i8 %x, %x
          ret i8 %b
        }";
    let cases = [
        ("-passes=gvn", true),
        ("-passes=gvn -enable-pre=false", false),
        ("-passes=gvn<pre> -enable-pre=false", true),
    ];
    check(module, "phi", &cases);
}

#[test]
fn a_disabled_builtin_is_an_ordinary_function() {
    let module = r#"
        @text = constant [2 x i8] c"a\00"
        declare i64 @strlen(ptr)
        define i64 @f() {
          %n = call i64 @strlen(ptr @text)
          ret i64 %n
        }"#;
    let cases = [
        ("-passes=instcombine -disable-builtin=puts", true),
        ("-passes=instcombine -disable-builtin=puts -disable-builtin strlen", false),
        ("-passes=globaldce,instcombine -disable-builtin=strlen", false),
        ("-passes=instcombine -disable-simplify-libcalls", false),
    ];
    check(module, "ret i64 1", &cases);
    assert_eq!(opt("-disable-builtin=strlen", module), opt("-passes=verify", module));
    // LLVM's opt takes no list.
    assert!(!opt("-passes=instcombine -disable-builtin=puts,strlen", module).contains("ret i64 1"));
}

#[test]
fn only_the_listed_alias_analyses_are_used() {
    let module = |first, second| {
        format!(
            r#"define i8 @f(ptr %p, ptr %q) {{
              store i8 1, ptr %p, {first}
              store i8 2, ptr %q, {second}
              %r = load i8, ptr %p, {first}
              ret i8 %r
            }}
            !0 = !{{!"root"}}
            !1 = !{{!"one", !0, i64 0}}
            !2 = !{{!"two", !0, i64 0}}
            !3 = !{{!1, !1, i64 0}}
            !4 = !{{!2, !2, i64 0}}
            !5 = !{{!"scope", !0}}
            !6 = !{{!5}}"#
        )
    };
    let cases = |with_types| {
        [
            ("-passes=gvn -aa-pipeline=default", true),
            ("-passes=gvn -aa-pipeline=basic-aa", false),
            ("-passes=gvn -aa-pipeline=basic-aa,tbaa", with_types),
            ("-passes=gvn -aa-pipeline=basic-aa,scoped-noalias-aa", !with_types),
        ]
    };
    check(&module("!tbaa !3", "!tbaa !4"), "ret i8 1", &cases(true));
    check(&module("!alias.scope !6", "!noalias !6"), "ret i8 1", &cases(false));
}

#[test]
fn debug_info_is_stripped() {
    let module = r#"
        define void @f() !dbg !3 {
          ret void, !dbg !5
        }
        !llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
        !1 = !DIFile(filename: "f.c", directory: "/")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DISubprogram(name: "f", type: !4, unit: !0, spFlags: DISPFlagDefinition)
        !4 = !DISubroutineType(types: !{})
        !5 = !DILocation(line: 1, scope: !3)"#;
    check(module, "!DI", &[("-passes=dce", true), ("-passes=dce -strip-debug", false)]);
}

#[test]
fn unknown_flags_and_values_are_errors() {
    for (flag, cause) in [
        ("-simplifycfg-merge-cond-stores", "unexpected argument"),
        ("-aa-pipeline=basic", "unknown alias analysis 'basic'"),
        ("-keep-loops=maybe", "invalid value 'maybe'"),
        ("-bonus-inst-threshold=many", "invalid value 'many'"),
    ] {
        let run = finish(Command::new(THERIAC).args(["opt", "-S", flag]), "");
        assert_eq!(run.status, Some(1));
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}
