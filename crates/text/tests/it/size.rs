//! Input at and past the limits, and long chains that must not be followed by recursion.

use theriac_text::limits;

use crate::reprint;

fn nested(open: &str, core: &str, close: &str, depth: u32) -> String {
    [&open.repeat(depth as usize), core, &close.repeat(depth as usize)].concat()
}

fn struct_chain(depth: u32) -> String {
    let links: String =
        (1..depth).map(|level| format!("%t{level} = type {{ %t{} }}\n", level - 1)).collect();
    format!(
        "%t0 = type {{ i8 }}\n{links}define void @f() {{ %a = alloca %t{} ret void }}",
        depth - 1
    )
}

#[test]
fn each_limit_is_reached_but_not_passed() {
    let sum = |depth| nested("add (i64 ", "ptrtoint (ptr @g to i64)", ", i64 1)", depth - 1);
    let shapes: [(u32, &dyn Fn(u32) -> String); 6] = [
        (limits::INT_WIDTH, &|width| format!("@g = global i{width} -1")),
        (limits::LANES, &|lanes| format!("@g = global <{lanes} x i8> splat (i8 1)")),
        (limits::NESTING, &|depth| {
            format!("@g = external global {}", nested("[1 x ", "i8", "]", depth))
        }),
        (limits::NESTING, &|depth| format!("@g = global i64 {}", sum(depth))),
        (limits::NESTING, &|depth| {
            format!("@g = global i8 0, !k {}", nested("!{", "", "}", depth))
        }),
        (limits::TYPE_DEPTH, &struct_chain),
    ];
    for (limit, shape) in shapes {
        assert!(reprint(shape(limit)).starts_with("; ModuleID"), "{limit}");
        assert!(reprint(shape(limit + 1)).contains(&format!("the limit of {limit} ")), "{limit}");
    }
}

#[test]
fn names_that_double_a_type_at_each_step_are_refused() {
    let steps: String = (0..60)
        .map(|step| format!("%t{} = type [1 x {{ %t{step}, %t{step} }}]\n", step + 1))
        .collect();
    assert!(
        reprint(format!("%t0 = type i8\n{steps}@g = external global %t60"))
            .contains("the limit of 4096")
    );
}

#[test]
fn a_long_chain_of_metadata_needs_no_stack() {
    let count = 60_000;
    let chain: String =
        (0..count).map(|index| format!("!{index} = !{{!{}}}\n", index + 1)).collect();
    let nodes = format!("{chain}!{count} = !{{}}\n");
    assert!(reprint(format!("!root = !{{!0}}\n{nodes}")).ends_with(&nodes));
}

#[test]
fn huge_numbers_in_names_take_no_memory() {
    let text =
        "define i8 @4000000000(i8 %4000000000) #4000000000 { ret i8 %4000000000, !k !4000000000 }
        attributes #4000000000 = { cold }
        !4000000000 = !{}";
    assert!(reprint(text).contains("define i8 @0(i8 %0) #0 {\n  ret i8 %0, !k !0\n}"));
}
