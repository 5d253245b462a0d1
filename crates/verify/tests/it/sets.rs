//! Values that another function of the module has computed from undef, and that may be any set.

use theriac_verify::{Options, Verdict};

use crate::support::{check_modules, patient};

/// The solver's verdict on `module` with each of the two texts in place of `BODY`.
fn verdict(module: &str, bodies: [&str; 2]) -> Verdict {
    let [source, target] = bodies.map(|body| module.replace("BODY", body));
    let options = Options { runs_first: false, always_verify: true, ..patient() };
    check_modules(&source, &target, &options).verdict
}

fn assert_not_proven(module: &str, bodies: [&str; 2]) {
    let verdict = verdict(module, bodies);
    assert!(matches!(verdict, Verdict::Unknown | Verdict::Wrong), "{verdict:?}: {module}");
}

#[test]
fn a_callee_may_return_a_set_whose_bits_vary_together() {
    let [source, target] = ["%v", "%joined"].map(|result| {
        format!(
            "define i8 @g() {{\n %z = select i1 undef, i8 1, i8 2\n ret i8 %z\n}}
            define i8 @f() {{\n %v = call i8 @g()\n %low = and i8 %v, 1\n %high = and i8 %v, -2
              %joined = or i8 %low, %high\n ret i8 {result}\n}}"
        )
    });
    let options = Options { runs_first: false, ..patient() };
    assert_eq!(check_modules(&source, &target, &options).verdict, Verdict::Wrong);
}

#[test]
fn a_set_that_a_callee_stores_is_not_copied_byte_by_byte() {
    let whole = "%v = load i16, ptr %p\n store i16 %v, ptr %q";
    let apart = "%p1 = getelementptr i8, ptr %p, i64 1\n %q1 = getelementptr i8, ptr %q, i64 1
        %a = load i8, ptr %p\n %b = load i8, ptr %p1\n store i8 %a, ptr %q\n store i8 %b, ptr %q1";
    let [source, target] = [whole, apart].map(|copy| {
        format!(
            "define void @g(ptr noundef %p) {{
              %z = select i1 undef, i16 257, i16 514\n store i16 %z, ptr %p\n ret void\n}}
            define i16 @f(ptr noundef %p, ptr noundef noalias %q) {{
              call void @g(ptr %p)\n {copy}\n %r = load i16, ptr %q\n ret i16 %r\n}}"
        )
    });
    let options = Options { runs_first: false, ..Options::default() };
    let verdict = check_modules(&source, &target, &options).verdict;
    assert!(matches!(verdict, Verdict::Unknown | Verdict::Wrong), "{verdict:?}");
}

#[test]
fn the_lanes_of_a_set_vary_together() {
    let set = "%z = select i1 undef, <2 x i1> zeroinitializer, <2 x i1> splat (i1 true)";
    let returned = format!(
        "define <2 x i1> @g() {{\n {set}\n ret <2 x i1> %z\n}}
        define <2 x i1> @f() {{\n %v = call <2 x i1> @g()\n BODY\n}}"
    );
    let stored = format!(
        "define void @g(ptr %p) {{\n {set}\n store <2 x i1> %z, ptr %p\n ret void\n}}
        define <2 x i1> @f(ptr %p) {{
          call void @g(ptr %p)\n %v = load <2 x i1>, ptr %p\n BODY\n}}"
    );
    let passed = "define internal <2 x i1> @f(<2 x i1> %v) {\n BODY\n}";
    let whole = "ret <2 x i1> %v";
    let apart = "%a = extractelement <2 x i1> %v, i32 0
        %w = insertelement <2 x i1> %v, i1 %a, i32 0\n ret <2 x i1> %w";
    for module in [&returned, &stored, passed] {
        assert_not_proven(module, [whole, apart]);
        assert_eq!(verdict(module, [apart, whole]), Verdict::Correct, "{module}");
    }
}

#[test]
fn each_pointer_of_a_set_has_its_object() {
    let module = "@a = global i8 1\n@b = global i8 2
        define ptr @g() {\n %z = select i1 undef, ptr @a, ptr @b\n ret ptr %z\n}
        define i8 @f() {\n %p = call ptr @g()\n BODY\n ret i8 %v\n}";
    let bodies = ["%q = freeze ptr %p\n %v = load i8, ptr %q", "%v = load i8, ptr %p"];
    assert_eq!(verdict(module, bodies), Verdict::Wrong);
    assert_eq!(verdict(module, [bodies[1], bodies[0]]), Verdict::Correct);
}

#[test]
fn a_set_may_come_through_an_alias_or_a_pointer() {
    let joined = "%low = and i2 %v, 1\n %high = and i2 %v, 2\n %r = or i2 %low, %high\n ret i2 %r";
    for call in ["%v = call i2 @alias()", "%h = load ptr, ptr @table\n %v = call i2 %h()"] {
        let module = format!(
            "@alias = alias i2 (), ptr @g\n@table = constant ptr @g
            define i2 @g() {{\n %z = select i1 undef, i2 1, i2 2\n ret i2 %z\n}}
            define i2 @f() {{\n {call}\n BODY\n}}"
        );
        assert_not_proven(&module, ["ret i2 %v", joined]);
        assert_eq!(verdict(&module, [joined, "ret i2 %v"]), Verdict::Correct);
    }
}

#[test]
fn a_callee_is_read_where_a_wide_set_stands_in_the_way() {
    let module = "define i64 @g(i64 noundef %x) {\n ret i64 %x\n}
        define i64 @f(i64 noundef %x) {\n %v = call i64 @g(i64 %x)\n BODY\n}";
    let joined =
        "%low = and i64 %v, 1\n %high = and i64 %v, -2\n %r = or i64 %low, %high\n ret i64 %r";
    assert_eq!(verdict(module, ["ret i64 %v", joined]), Verdict::Correct);
}
