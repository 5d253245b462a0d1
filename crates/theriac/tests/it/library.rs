//! Which calls mean the C library, how new ones are made, and the triples that decide both.

use crate::support::{check_choices, finish, llvm_tool, optimized, theriac};
use std::process::Command;
use theriac_ir::{Context, LibFunc};

const LINUX: &str = "x86_64-unknown-linux-gnu";

#[test]
fn a_name_means_the_library_only_on_a_target_that_has_it() {
    let module = "target triple = \"$\"
        declare i32 @ffsll(i64)
        define i32 @f() {\n%r = call i32 @ffsll(i64 8)\nret i32 %r\n}";
    let with = [LINUX, "aarch64-linux-android", "arm64-apple-macosx14"];
    let without = ["x86_64-pc-windows-msvc", "x86_64-w64-mingw32", "amdgcn-amd-amdhsa", "x86_64--"];
    check_choices("instcombine", module, "ret i32 4", &with, &without);
}

#[test]
fn a_name_means_the_library_only_with_its_prototype() {
    let module = "target triple = \"$\"
        declare i16 @ffs(i16)
        define i16 @f() {\n%r = call i16 @ffs(i16 8)\nret i16 %r\n}";
    check_choices("instcombine", module, "ret i16 4", &["msp430", "avr"], &[LINUX, ""]);
    let module = "target triple = \"$\"
        declare i32 @labs(i32)
        define i32 @f() {\n%r = call i32 @labs(i32 -8)\nret i32 %r\n}";
    check_choices("instcombine", module, "ret i32 8", &["i686-linux", "x86_64-win32"], &[LINUX]);
    let module = "declare ptr @malloc($)\ndefine void @f() {\ncall ptr @malloc($ zeroinitializer)\nret void\n}";
    check_choices("instcombine", module, "call ptr", &["i32", "ptr", "double"], &["i64"]);
}

#[test]
fn a_program_may_have_its_own_function_or_opt_out() {
    let caller = |call: &str, own: &str| {
        format!("define i32 @f() {own} {{\n%r = call i32 @abs(i32 -3) {call}\nret i32 %r\n}}")
    };
    let others = [
        "define internal i32 @abs(i32) {\nret i32 0\n}",
        "define i32 @abs(i32) {\nret i32 0\n}",
        "declare i32 @abs(i32) nobuiltin",
        "declare fastcc i32 @abs(i32)",
    ];
    let (plain, sign) = ("declare i32 @abs(i32)", "ret i32 3");
    check_choices("instcombine", &format!("$\n{}", caller("", "")), sign, &[plain], &others);
    let module = format!("{plain} nobuiltin\n{}", caller("$", ""));
    check_choices("instcombine", &module, sign, &["builtin"], &[""]);
    let (module, refusals) =
        (format!("{plain}\n{}", caller("", "$")), [r#""no-builtins""#, r#""no-builtin-abs""#]);
    check_choices("instcombine", &module, sign, &[r#""no-builtin-labs""#], &refusals);
}

fn printing_a_byte(prelude: &str) -> String {
    format!(
        "{prelude}
         @format = constant [3 x i8] c\"%c\\00\"
         declare i32 @printf(ptr, ...)
         define void @f(i32 %c) {{\ncall i32 (ptr, ...) @printf(ptr @format, i32 %c)\nret void\n}}"
    )
}

#[test]
fn a_new_call_follows_the_abi() {
    let module = printing_a_byte("target triple = \"$\"");
    let widening = ["s390x-linux-gnu", "powerpc64le-linux", "riscv64", "mips64", "sparcv9"];
    check_choices("instcombine", &module, "declare i32 @putchar(i32 signext)", &widening, &[LINUX]);
    let module = printing_a_byte("target triple = \"$\"\ndeclare i32 @putchar(i32)");
    check_choices("instcombine", &module, "@putchar(i32 signext %c)", &widening, &[LINUX]);
    let module = printing_a_byte(
        "target triple = \"i386-linux-gnu\"
         !llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"NumRegisterParameters\", i32 $}",
    );
    check_choices("instcombine", &module, "declare i32 @putchar(i32 inreg)", &["3"], &["0"]);
}

#[test]
fn a_new_call_agrees_with_the_declaration_or_is_not_made() {
    let module = printing_a_byte("target triple = \"armv7-linux-gnueabi\"\n$");
    let declaration = "declare arm_aapcs_vfpcc i32 @putchar(i32)";
    let others = [
        "declare fastcc i32 @putchar(i32)",
        "declare void @putchar(i32)",
        "declare i32 @putchar(i32) nobuiltin",
        "define internal i32 @putchar(i32) {\nret i32 0\n}",
        "@putchar = global i32 0",
    ];
    check_choices(
        "instcombine",
        &module,
        "@printf(ptr noundef nonnull dereferenceable(1) @format",
        &others,
        &[declaration, ""],
    );
    let result = optimized("instcombine", &module.replace('$', declaration));
    assert!(result.contains("call arm_aapcs_vfpcc i32 @putchar"), "{result}");
}

#[test]
fn a_loop_becomes_memset_only_where_there_is_one() {
    let module = "$
        define void @f(ptr %p) {
        entry: br label %loop
        loop: %i = phi i64 [0, %entry], [%next, %loop]
              %at = getelementptr inbounds i16, ptr %p, i64 %i
              store i16 0, ptr %at
              %next = add nuw i64 %i, 1
              %more = icmp ult i64 %next, 100
              br i1 %more, label %loop, label %done
        done: ret void
    }";
    let without = [
        "target triple = \"amdgcn-amd-amdhsa\"",
        "target triple = \"nvptx64-nvidia-cuda\"",
        "define internal void @memset() {\nret void\n}",
    ];
    check_choices("loop-idiom", module, "llvm.memset", &[""], &without);
}

/// The correctly rounded result, which glibc gives, ends in 50.
#[test]
fn math_folds_to_the_same_bits_on_every_host() {
    let module =
        "define double @f() {\n%r = call double @llvm.cosh.f64(double 1.0)\nret double %r\n}";
    assert!(optimized("instsimplify", module).contains("ret double 0x3FF8B07551D9F551"));
}

#[test]
fn no_target_has_a_function_that_llvm_denies_it() {
    let Some(checker) = llvm_tool("llvm-tli-checker") else { return };
    let targets =
        "unknown x86_64-unknown-linux-gnu x86_64-unknown-linux-musl x86_64-apple-macosx10.8
        aarch64-unknown-linux-android arm64-apple-ios17 x86_64-unknown-freebsd x86_64-pc-solaris
        x86_64-pc-windows-msvc x86_64-pc-windows-msvc18 i686-pc-windows-msvc x86_64-w64-windows-gnu
        x86_64-pc-windows-cygnus x86_64-scei-ps4 powerpc64-ibm-aix wasm32-unknown-emscripten xcore
        nvptx64-nvidia-cuda amdgcn-amd-amdhsa";
    for target in targets.split_whitespace() {
        let flags = ["--dump-tli", &format!("--triple={target}")];
        let listing = finish(Command::new(&checker).args(flags), "").success();
        let denied = listing.lines().filter_map(|line| line.strip_prefix("not available: '"));
        let denied: Vec<&str> = denied.filter_map(|rest| rest.split('\'').next()).collect();
        assert!(!denied.is_empty(), "{listing}");
        let mut cx = Context::default();
        cx.triple = target.into();
        // LLVM shuns the `exp10` of glibc, which old releases computed badly.
        let extra: Vec<&str> = LibFunc::all()
            .filter(|function| function.is_available(&cx))
            .map(LibFunc::name)
            .filter(|name| denied.contains(name) && !name.starts_with("exp10"))
            .collect();
        assert!(extra.is_empty(), "{target}: {extra:?}");
    }
}

#[test]
fn mtriple_is_normalized_as_by_opt() {
    let Some(opt) = llvm_tool("opt") else { return };
    let triples = "x86_64 x86_64-- x86_64-linux-gnux32 i686-w64-mingw32 i686-pc-cygwin x86_64-win32
        x86_64-pc-windows-elf x86_64-pc-windows-gnu-elf arm-none-eabi thumbv7em-none-eabihf linux-aarch64
        armv7a-linux-androideabi21 armv7-suse-linux-gnueabi arm64-macosx14 armv7-ios wasm32-wasi
        mips64el-linux-gnuabin32 riscv64-elf aarch64-linux-gnu_ilp32 x86_64-redhat-linux
        x86_64-linux-gnu-elf nvptx64-cuda powerpc64-aix";
    for triple in triples.split_whitespace() {
        let flag = format!("-mtriple={triple}");
        let theirs = finish(Command::new(&opt).args(["-S", &flag]), "").success();
        assert_eq!(theriac(&["opt", "-S", &flag], "").success(), theirs);
    }
}
