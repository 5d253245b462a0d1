//! Each kind of bad input is refused at the right place, with its cause.

use expect_test::expect;

use crate::reprint;

fn first_lines(inputs: impl IntoIterator<Item = String>) -> String {
    let first_line = |text| reprint(text).lines().next().unwrap().replace("<stdin>:", "") + "\n";
    inputs.into_iter().map(first_line).collect()
}

#[test]
fn an_error_shows_its_line_and_a_caret() {
    let text = "define i8 @f(i8 %x) {\n  %a = add i8 %b, 1\n  %b = add i8 %x, 1\n  ret i8 %a\n}\n";
    expect![[r#"
        <stdin>:2:3: error: Instruction does not dominate all uses!
          %a = add i8 %b, 1
          ^"#]]
    .assert_eq(&reprint(text));
}

#[test]
fn inside_a_function() {
    let lines = [
        "%a = add i8 %nowhere, 1",
        "%a = add i16 %x, 1",
        "%x = add i8 1, 1",
        "%5 = add i8 1, 1 %3 = add i8 1, 1",
        "%a = umin i8 %x, 1",
        "%a = add i8 %x, zext (i1 true to i8)",
        "%a = call i8 @use(i8 %x)",
        "call void @llvm.nothing()",
        "%a = call i16 @llvm.ctpop(i8 %x)",
        "%a = store i8 0, ptr null",
        "%a = load i8* null",
        "%a = load i8, ptr null, align 3",
        "%a = fadd float 0x3FB999999999999A, 1.0",
        "%a = fadd float 1, 1.0",
        "%a = add <2 x i8> 1, 1",
        "%a = extractvalue { i8 } undef, 1",
        "%a = select fast i1 true, i8 0, i8 1",
        "%a = add i8 %x, \u{2212}1",
        "%a = add i8 %x, 1, !range !7",
        "// comment",
        "fence seq_cst next:",
        "br label %nowhere",
        "ret i8 0",
    ];
    let inputs = lines.map(|line| format!("define void @f(i8 %x) {{\n{line}\nret void\n}}"));
    expect![[r#"
        2:13: error: use of undefined value '%nowhere'
        2:14: error: '%x' has type 'i8', but 'i16' is expected here
        2:1: error: multiple definitions of the local value '%x'
        2:18: error: this must be numbered '%6' or greater: unnamed values and blocks count upwards
        2:6: error: expected an instruction (an intrinsic is written as a call to @llvm.umin), but found 'umin'
        2:17: error: LLVM no longer has 'zext' constant expressions: compute this with a 'zext' instruction
        2:14: error: use of undefined value '@use': add the line 'declare i8 @use(i8)'
        2:11: error: '@llvm.nothing' is not declared, and LLVM 22 has no such intrinsic
        2:1: error: the type of an argument does not fit this intrinsic
        2:1: error: this instruction gives no value, so it cannot have a name
        2:15: error: expected ',' (the type that is accessed comes first, as in 'i32, ptr %p'), but found 'null'
        2:31: error: an alignment must be a power of two, and at most 4294967296
        2:17: error: this constant is invalid for type 'float': the type cannot hold it exactly
        2:17: error: this constant is invalid for type 'float': it needs a decimal point, as in 1.0
        2:19: error: a number is not a value of type '<2 x i8>': write 'splat (…)'
        2:33: error: the type '{ i8 }' has no member 1
        2:6: error: fast-math flags need a floating-point type, not 'i8'
        2:17: error: expected a value, but found the dash − (U+2212): replace it with a plain -
        2:27: error: use of undefined metadata '!7'
        2:1: error: expected an instruction, but found '//': comments in LLVM IR start with ';'
        2:15: error: expected an instruction (a block must end in a terminator, such as 'ret' or 'br'), but found 'next'
        2:10: error: use of undefined value '%nowhere'
        2:5: error: the returned value has type 'i8', but 'void' is expected here
    "#]].assert_eq(&first_lines(inputs));
}

#[test]
fn outside_functions() {
    let inputs = [
        "define void @f() #0 !dbg !1 {\n  ret vo",
        "define void @f() {\n  ret void\n",
        "define void @f() {\n  ret void\ndefine void @g() {\n  ret void\n}",
        "%a = add i8 1, 1",
        "@s = constant [1 x i8] c\u{201c}a\u{201d}",
        "@s = constant [1 x i8] c\"a",
        "@s = constant [2 x i8] c\"a\"",
        "@s = constant [2 x i8] [i8 1]",
        "@g = global i8 0\n@g = global i8 1",
        "@g = global ptr @h",
        "@g = global ptr addrspace(1) @g",
        "@g = global %t zeroinitializer",
        "@g = global i8 0, comdat",
        "@g = global ptr blockaddress(@f, %b)\ndefine void @f() { ret void }",
        "@g = global ptr @llvm.ctlz.i8\ndeclare i8 @llvm.ctlz.i8(i8)",
        "%t = type { [1 x %t] }",
        "declare internal void @f()",
        "attributes #0 = { nosuch }",
        "target datalayout = \"e-q\"",
        "!0 = !DILocation(line: 1)",
        "!0 = !DIBasicType(tag: DW_TAG_nosuch)",
        "!0 = !DIFile(filename: \"\", filename: \"\")",
        "target source_filename = \"a\"",
        "define i32 @square(int)(i32 %x) {\n  ret i32 %x\n}",
        "@ns::count = global i32 0",
        "!0 = !DILocation(line: 1, column: 65536, scope: !0)\n; the end of the file",
        "!0 = !DIGlobalVariableExpression(var: null, expr: !DIExpression())",
        "/* open",
        "\u{1b}[1mdefine",
    ];
    expect![[r#"
        2:7: error: expected a type, but found 'vo'; a bracket is still open at the end of the file: is it cut short?
        2:11: error: expected an instruction, but found the end of the file: is it cut short?
        3:1: error: expected an instruction or the '}' that ends the function, but found 'define'
        1:6: error: expected 'type' (an instruction must be inside a 'define'), but found 'add'
        1:25: error: expected a string in double quotes, but found the curly quote “ (U+201C): replace it with a straight "
        1:25: error: this string is still open at the end of the file: a '"' is missing
        1:24: error: this constant has type '[1 x i8]', but '[2 x i8]' is expected here
        1:24: error: the number of elements here is 1, but '[2 x i8]' has 2
        2:1: error: redefinition of global '@g'
        1:17: error: use of undefined value '@h': define it, or add a line such as '@h = external global i8'
        1:30: error: this global has type 'ptr', but 'ptr addrspace(1)' is expected here
        1:13: error: expected a type, but no type is named '%t'
        1:19: error: use of undefined comdat '$g'
        1:34: error: that function has no block '%b'
        1:17: error: an intrinsic can only be called
        1:1: error: this type is recursive: a struct cannot contain itself
        1:9: error: the declaration of a function cannot have 'internal' linkage
        1:19: error: expected an attribute that LLVM 22 knows, but found 'nosuch'
        1:21: error: invalid data layout "e-q": in the data layout's 'q': unknown or malformed specification
        1:6: error: !DILocation needs the field 'scope'
        1:24: error: 'DW_TAG_nosuch' is no DWARF tag
        1:28: error: the field 'filename' is given twice
        1:8: error: expected 'triple' or 'datalayout', but found 'source_filename'
        1:20: error: expected a type, but found 'int'; a name here looks demangled: in Compiler Explorer, turn off "Demangle identifiers"
        1:4: error: expected '=', but found ':'; a name here looks demangled: in Compiler Explorer, turn off "Demangle identifiers"
        1:35: error: this number is too large: the limit is 65535
        1:39: error: 'var' cannot be null or empty
        1:1: error: expected a top-level entity, such as 'define', 'declare' or a global, but found a comment that is open until the end of the file
        1:1: error: expected a top-level entity, such as 'define', 'declare' or a global, but found a terminal escape code: save the file again without colours
    "#]].assert_eq(&first_lines(inputs.map(String::from)));
}
