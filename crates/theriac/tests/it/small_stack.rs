//! The library takes the deepest input that the parser accepts on an ordinary thread's stack.

use theriac::{CostModel, Module, ParseOptions, Pipeline};
use theriac_text::limits::{NESTING, TYPE_DEPTH};

/// What Rust and rayon give a new thread.
const STACK_BYTES: usize = 2 << 20;

const PASSES: &str = "always-inline,globaldce,sroa,early-cse,simplifycfg,instcombine,gvn";

fn nested(open: &str, core: &str, close: &str, depth: u32) -> String {
    [&open.repeat(depth as usize), core, &close.repeat(depth as usize)].concat()
}

/// Uses a type in the ways that make a pass look into it.
fn using_type(ty: &str) -> String {
    format!(
        "@zero = constant {ty} zeroinitializer
         define i8 @f(ptr %p) {{
           %a = alloca {ty}
           %v = load {ty}, ptr @zero
           store {ty} %v, ptr %a
           %w = load {ty}, ptr %p
           %x = freeze {ty} %w
           store {ty} %x, ptr %p
           %r = load i8, ptr %a
           ret i8 %r
         }}"
    )
}

fn deep_modules() -> Vec<String> {
    let links: String =
        (1..TYPE_DEPTH).map(|level| format!("%t{level} = type {{ %t{} }}\n", level - 1)).collect();
    let sum = nested("add (i64 ", "ptrtoint (ptr @g to i64)", ", i64 1)", NESTING - 1);
    let address = nested("getelementptr (i8, ptr ", "@g", ", i64 1)", NESTING - 1);
    let aggregate = (1..NESTING).fold(("i8".to_owned(), "7".to_owned()), |(ty, value), _| {
        (format!("{{{ty}}}"), format!("{{{ty} {value}}}"))
    });
    let calls = (1..3000).map(|level| {
        let callee = level - 1;
        format!("define internal void @f{level}() alwaysinline {{\ncall void @f{callee}()\nret void\n}}\n")
    });
    vec![
        using_type(&nested("[1 x ", "i8", "]", NESTING)),
        using_type(&nested("{", "i8", "}", NESTING)),
        format!("%t0 = type {{ i8 }}\n{links}{}", using_type(&format!("%t{}", TYPE_DEPTH - 1))),
        format!("@g = global i8 0\ndefine i64 @f() {{\n%r = xor i64 {sum}, 1\nret i64 %r\n}}"),
        format!("@g = global i8 0\ndefine i8 @f() {{\n%r = load i8, ptr {address}\nret i8 %r\n}}"),
        format!(
            "@g = constant {} {}\ndefine i8 @f() {{\n%r = load i8, ptr @g\nret i8 %r\n}}",
            aggregate.0, aggregate.1
        ),
        format!("define void @f() {{\nret void, !note {}\n}}", nested("!{", "", "}", NESTING)),
        format!(
            "declare void @f0()\n{}define void @f() {{\ncall void @f2999()\nret void\n}}",
            calls.collect::<String>()
        ),
    ]
}

#[test]
fn the_deepest_input_fits_in_two_mebibytes() {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(2).stack_size(STACK_BYTES);
    threads.build().unwrap().install(|| {
        for text in deep_modules() {
            let mut module = Module::parse("deep.ll", &text).unwrap();
            assert!(!CostModel::new().function_costs(&module).unwrap().is_empty());
            PASSES.parse::<Pipeline>().unwrap().run(&mut module).unwrap();
            assert!(module.clone().to_string().contains(" @f("));

            let mut streamed = Vec::new();
            let pipeline: Pipeline = "sroa,instcombine,gvn".parse().unwrap();
            let optimized = pipeline.optimize("deep.ll", &text, &ParseOptions::default());
            optimized.unwrap().write_to(&mut streamed).unwrap();
            assert!(String::from_utf8(streamed).unwrap().contains(" @f("));
        }
        let too_deep = format!("@g = external global {}", nested("[1 x ", "i8", "]", 1_000_000));
        assert!(Module::parse("deep.ll", too_deep).unwrap_err().to_string().contains("256"));
    });
}
