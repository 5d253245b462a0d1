//! The library's `Pipeline`, as a compiler would use it.

use std::sync::{Arc, Mutex};
use theriac::{ChangeStyle, Diagnostics, Module, ParseOptions, Pipeline};

const TWO_FUNCTIONS: &str = "declare void @other()
    define i8 @first(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}
    define i8 @second(i8 %x) \"target-cpu\"=\"k8\" {\n  %r = mul i8 %x, 4\n  ret i8 %r\n}";

fn pipeline(text: &str) -> Pipeline {
    text.parse().unwrap()
}

fn module() -> Module {
    Module::parse("two.ll", TWO_FUNCTIONS).unwrap()
}

#[test]
fn every_way_of_running_gives_the_same_text() {
    let text = |passes| {
        let pipeline = pipeline(passes).with_cpu("znver4").with_features("-avx");
        let (mut whole, mut streamed) = (module(), Vec::new());
        pipeline.run(&mut whole).unwrap();
        let optimized = pipeline.optimize("two.ll", TWO_FUNCTIONS, &ParseOptions::default());
        optimized.unwrap().write_to(&mut streamed).unwrap();
        assert_eq!(String::from_utf8(streamed).unwrap(), whole.to_string());
        whole.to_string()
    };
    let plain = text("instcombine");
    assert!(
        plain.contains("shl i8 %x, 2") && plain.contains("\"k8\" \"target-features\"=\"-avx\"")
    );
    assert_eq!(text("no-op-module,cgscc(no-op-cgscc,instcombine)"), plain);
}

#[test]
fn running_on_one_function_leaves_the_others_alone() {
    let mut module = module();
    pipeline("instcombine").with_cpu("znver4").run_on_function(&mut module, "first").unwrap();
    let text = module.to_string();
    assert!(text.contains("shl i8 %x, 1") && text.contains("mul i8 %x, 4"), "{text}");
    assert!(text.contains("znver4") && text.contains("declare void @other()\n"), "{text}");

    let mut refusal =
        |passes, name| pipeline(passes).run_on_function(&mut module, name).unwrap_err().to_string();
    assert_eq!(refusal("dce", "other"), "'two.ll' does not define @other");
    assert!(refusal("dce,globaldce", "first").contains("more than one function"));
}

#[test]
fn logs_are_returned_or_go_to_the_sink() {
    let mut diagnostics = Diagnostics::default();
    (diagnostics.bisect_limit, diagnostics.print_changed) = (Some(2), Some(ChangeStyle::Quiet));
    let pipeline = pipeline("globaldce,instcombine").with_diagnostics(diagnostics);
    let returned = pipeline.run(&mut module()).unwrap();
    let headings: Vec<&str> =
        returned.lines().filter(|line| line.starts_with(['B', '*'])).collect();
    assert_eq!(
        headings,
        [
            "BISECT: running pass (1) globaldce on [module]",
            "*** IR Dump After GlobalDCEPass on [module] ***",
            "BISECT: running pass (2) instcombine on first",
            "*** IR Dump After InstCombinePass on first ***",
            "BISECT: NOT running pass (3) instcombine on second",
        ]
    );
    let sent = Arc::new(Mutex::new(String::new()));
    let sink = sent.clone();
    let pipeline = pipeline.with_log(move |text| sink.lock().unwrap().push_str(text));
    assert_eq!(pipeline.run(&mut module()).unwrap(), "");
    assert_eq!(*sent.lock().unwrap(), returned);
}

#[cfg(feature = "verify")]
#[test]
fn a_wrong_change_is_named_and_leaves_the_module_as_it_was() {
    use theriac::prover::{RuleFile, RuleSet};
    use theriac::{Validator, Verdict};

    let wrong = RuleFile::new("wrong.rules", "version 1 rule wrong: mul(x, 4) => x");
    let rules = RuleSet::parse(&[wrong]).unwrap();
    let (pipeline, mut validated) =
        (pipeline("dce,instcombine").with_unproven_rules(&rules), module());
    let validator = Validator::new().timeout(std::time::Duration::from_secs(60));
    let validation = validator.run(&pipeline, &mut validated).unwrap();
    let findings =
        validation.findings.iter().map(|found| (&*found.function, found.pass, found.verdict));
    assert_eq!(
        findings.collect::<Vec<_>>(),
        [("@first", "instcombine", Verdict::Correct), ("@second", "instcombine", Verdict::Wrong)]
    );
    assert_eq!(validated.to_string(), module().to_string());
}
