//! LLVM 23's text is read as LLVM 22's, or refused by name.

use expect_test::expect;

use crate::{essentials, reprint};

#[test]
fn floats_in_every_position() {
    let text = "
        @table = global [3 x half] [half f0x3C00, half -inf, half +nan(0x1)]
        define <2 x float> @f(<2 x float> %x, ptr %p) {
          store x86_fp80 -1.500000e+00, ptr %p
          %a = fadd <2 x float> %x, splat (float +snan(0x1))
          %b = fmul <2 x float> %a, <float 1.000000e-01, float 0x1.8p+1>
          %c = call double @llvm.fabs.f64(double f0x3FF0000000000000)
          %d = call double @llvm.fabs.f64(double f0x4000000000000000)
          ret <2 x float> %b
        }";
    expect![[r#"
        @table = global [3 x half] [half 0xH3C00, half 0xHFC00, half 0xH7E01]
        define <2 x float> @f(<2 x float> %x, ptr %p) {
          store x86_fp80 0xKBFFFC000000000000000, ptr %p, align 16
          %a = fadd <2 x float> %x, splat (float 0x7FF0000020000000)
          %b = fmul <2 x float> %a, <float 0x3FB99999A0000000, float 3.000000e+00>
          %c = call double @llvm.fabs.f64(double 1.000000e+00)
          %d = call double @llvm.fabs.f64(double 2.000000e+00)
          ret <2 x float> %b
        }
        declare double @llvm.fabs.f64(double) #0
        attributes #0 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
    "#]].assert_eq(&essentials(text));
}

#[test]
fn attributes_become_strings() {
    let text = "
        declare void @a() denormal_fpenv(preservesign)
        declare void @b() denormal_fpenv(float: positivezero|dynamic)
        declare void @c() #0
        declare void @d() denormal_fpenv(ieee|ieee, float: ieee)
        declare void @e() memory(read, target_mem: none) nooutline
        define void @f(ptr dead_on_return(8) nofreeobj %p, ptr dead_on_return %q) flatten align 4 prefalign(16) {
          ret void
        }
        attributes #0 = { nounwind denormal_fpenv(dynamic, float: ieee) }";
    expect![[r#"
        declare void @a() #0
        declare void @b() #1
        declare void @c() #2
        declare void @d()
        declare void @e() #3
        define void @f(ptr "dead_on_return"="8" "nofreeobj" %p, ptr dead_on_return %q) #4 align 4 {
          ret void
        }
        attributes #0 = { "denormal-fp-math"="preserve-sign,preserve-sign" }
        attributes #1 = { "denormal-fp-math-f32"="positive-zero,dynamic" }
        attributes #2 = { nounwind "denormal-fp-math"="dynamic,dynamic" "denormal-fp-math-f32"="ieee,ieee" }
        attributes #3 = { memory(read, target_mem0: none, target_mem1: none) "nooutline" }
        attributes #4 = { "flatten" "prefalign"="16" }
    "#]].assert_eq(&essentials(text));
}

#[test]
fn module_assembly_loses_its_properties_with_a_warning() {
    let text = "module asm(target_features: \"+sse\", target_cpu: \"x86-64\")\n  \"one\"\n  \"two\"\n\
                module asm\n  \"three\"\n@g = global i8 0\n";
    let parsed = theriac_text::parse_with("a.ll", text.as_bytes(), &Default::default()).unwrap();
    let messages: Vec<_> = parsed.warnings.iter().map(|warning| &warning.message).collect();
    assert_eq!(messages, ["the properties of 'module asm' are new in LLVM 23, and are left out"]);
    expect![[r#"
        module asm "one"
        module asm "two"
        module asm "three"
        @g = global i8 0
    "#]]
    .assert_eq(&essentials(text));
}

#[test]
fn the_rest_is_refused_by_name() {
    let body = |line| format!("define void @f(ptr %p) {{\n{line}\nret void\n}}");
    let inputs = [
        "declare b8 @f()".to_owned(),
        "@g = global <4 x b32> zeroinitializer".to_owned(),
        "define void @f() noipa {\nret void\n}".to_owned(),
        "target datalayout = \"e-po3:32:32\"".to_owned(),
        body("%a = load b64, ptr %p"),
        body("%a = uitofp nneg nsz i8 1 to float"),
        body("%a = atomicrmw fmaximumnum ptr %p, float 1.0 seq_cst"),
        body("%a = atomicrmw elementwise add ptr %p, <2 x i8> zeroinitializer seq_cst"),
        "declare void @f() denormal_fpenv(double: ieee)".to_owned(),
        "@g = global half 1.0e9".to_owned(),
        "@g = global half +nan(0x1".to_owned(),
    ];
    let first_line = |text| reprint(text).lines().next().unwrap().replace("<stdin>:", "") + "\n";
    expect![[r#"
        1:9: error: the byte type 'b8' is new in LLVM 23, and Theriac cannot represent it
        1:18: error: the byte type 'b32' is new in LLVM 23, and Theriac cannot represent it
        1:18: error: the attribute 'noipa' is new in LLVM 23, and Theriac cannot represent it
        1:21: error: the null pointer flag in the layout's 'po3:32:32' is new in LLVM 23, and Theriac cannot represent it
        2:11: error: the byte type 'b64' is new in LLVM 23, and Theriac cannot represent it
        2:18: error: a fast-math flag on 'sitofp' or 'uitofp' is new in LLVM 23, and Theriac cannot represent it
        2:16: error: 'fmaximumnum' on an atomic operation is new in LLVM 23, and Theriac cannot represent it
        2:16: error: 'elementwise' on an atomic operation is new in LLVM 23, and Theriac cannot represent it
        1:34: error: expected 'ieee', 'preservesign', 'positivezero' or 'dynamic', but found 'double'
        1:18: error: this constant is invalid for type 'half': it is too large
        1:18: error: this constant is invalid for type 'half': write the payload as in +nan(0x1); a bracket is still open at the end of the file: is it cut short?
    "#]].assert_eq(&inputs.map(first_line).concat());
}
