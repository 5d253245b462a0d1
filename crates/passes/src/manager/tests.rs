use super::*;
use crate::Pass;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use theriac_ir::{Attr, AttrKind, LoopForest};

const CALLS: &str = "
    define void @top() {\n call void @odd()\n call void @leaf()\n ret void\n}
    define void @even() {\n call void @odd()\n call void @leaf()\n ret void\n}
    define void @odd() {\n call void @even()\n ret void\n}
    define void @leaf() {\n %dead = add i8 1, 2\n ret void\n}";

fn module(text: &str) -> Module {
    theriac_text::parse("test.ll", text.as_bytes()).unwrap()
}

fn step(pass: &'static Pass) -> Step {
    Step { pass, params: Params::default(), conditions: Conditions::default() }
}

#[derive(Default)]
struct Trace(Mutex<Vec<String>>);

impl Hook for Trace {
    fn needs_order(&self) -> bool {
        true
    }

    fn after_pass(&self, step: &Step, unit: Unit, _: Duration, _: &mut Report) {
        self.0.lock().unwrap().push(format!("{step} {}", unit.name()));
    }
}

#[test]
fn callees_are_through_a_call_graph_stage_before_their_callers() {
    let (settings, trace) = (Settings::default(), Trace::default());
    let mut manager = PassManager::new(&settings);
    manager.add_hook(&trace);
    let pipeline = Pipeline::parse("cgscc(no-op-cgscc,dce),no-op-module").unwrap();
    assert_eq!(manager.run(&pipeline, &mut module(CALLS)).error, None);
    assert_eq!(
        trace.0.lock().unwrap().join("; "),
        "no-op-cgscc (leaf); dce leaf; no-op-cgscc (even, odd); dce even; dce odd; \
         no-op-cgscc (top); dce top; no-op-module [module]"
    );
}

/// Reports the size of each finished callee and whether it is `cold`, then makes its own `cold`.
static READS_CALLEES: Pass = Pass::new(
    "read",
    "ReadPass",
    PassKind::CallGraph(|scc, context| {
        for function in scc.functions.iter().map(|function| View::new(scc.cx, function)) {
            let callees =
                function.all_insts().filter_map(|inst| function.callee(inst)?.as_global());
            for callee in callees.filter_map(|callee| scc.finished.get(callee)) {
                let is_cold = View::new(scc.cx, callee).function_has(AttrKind::Cold);
                *context.messages() += &format!("{} {is_cold}; ", callee.all_insts().count());
            }
            let (mut header, mut attrs) = (function.header().clone(), function.own_attrs().clone());
            attrs.function = scc.cx.with_attr(attrs.function, Attr::Flag(AttrKind::Cold));
            header.attributes = scc.cx.attr_list(attrs);
            scc.new_headers.push((function.id(), header));
        }
    }),
);

#[test]
fn a_call_graph_pass_sees_the_optimized_bodies_and_new_headers_of_its_callees() {
    let mut stages = Pipeline::parse("dce").unwrap().stages;
    stages.insert(0, Stage::Pass(step(&READS_CALLEES)));
    let pipeline = Pipeline { stages: vec![Stage::CallGraph(stages)] };
    let report = PassManager::new(&Settings::default()).run(&pipeline, &mut module(CALLS));
    assert_eq!(report.messages, "2 true; 1 true; 1 true; ");
}

fn break_dominance(editor: &mut Editor) {
    let first = editor.all_insts().next().unwrap();
    editor.set_operand(first, 0, first);
}

static BREAKERS: [Pass; 3] = [
    Pass::new("break", "", PassKind::Function(|editor, _| break_dominance(editor))),
    Pass::new(
        "break",
        "",
        PassKind::CallGraph(|scc, _| {
            break_dominance(&mut Editor::new(scc.cx, &mut scc.functions[0]))
        }),
    ),
    Pass::new(
        "break",
        "",
        PassKind::Module(|module, _| {
            break_dominance(&mut Editor::new(&module.context, &mut module.functions[0]))
        }),
    ),
];

#[test]
fn the_output_of_every_kind_of_pass_is_checked_with_or_without_hooks() {
    let stages = [
        Stage::Functions(vec![step(&BREAKERS[0])]),
        Stage::CallGraph(vec![Stage::Pass(step(&BREAKERS[1]))]),
        Stage::Pass(step(&BREAKERS[2])),
    ];
    for (stage, is_traced) in stages.iter().flat_map(|stage| [(stage, false), (stage, true)]) {
        let error = |checks| {
            let (settings, trace) = (Settings { checks, ..Settings::default() }, Trace::default());
            let mut manager = PassManager::new(&settings);
            if is_traced {
                manager.add_hook(&trace);
            }
            let mut module = module("define i8 @f(i8 %x) {\n %r = add i8 %x, 1\n ret i8 %r\n}");
            manager.run(&Pipeline { stages: vec![stage.clone()] }, &mut module).error
        };
        assert!(error(Checks::AtEnd).unwrap().starts_with("the pipeline left @f ill formed"));
        assert!(error(Checks::AfterEachPass).unwrap().starts_with("break left @f ill formed"));
        assert_eq!(error(Checks::Never), None);
    }
}

#[test]
fn an_analysis_is_kept_until_what_it_depends_on_changes() {
    let mut module = module(
        "define void @f() {\nentry: br label %loop\nloop: %x = add i8 1, 2\n br label %loop\n}",
    );
    let (mut editor, mut analyses) =
        (Editor::new(&module.context, &mut module.functions[0]), Analyses::default());
    let first = analyses.get::<LoopForest>(editor.view());
    let [_, sum, back_edge] = editor.all_insts().collect::<Vec<_>>()[..] else { unreachable!() };
    editor.erase(sum);
    assert!(!first.is_empty() && Arc::ptr_eq(&first, &analyses.get(editor.view())));
    editor.before(back_edge).unreachable();
    editor.erase(back_edge);
    assert!(analyses.get::<LoopForest>(editor.view()).is_empty());
}

#[test]
fn a_function_skips_the_steps_that_its_only_caller_will_take() {
    let text = "
        define internal void @inlined() {\n ret void\n}
        define internal void @escapes() {\n ret void\n}
        define ptr @top() {\nentry: br label %loop\nloop: call void @inlined()\n br i1 true, label %end, label %loop
        end: ret ptr @escapes\n}";
    let (settings, trace) = (Settings::default(), Trace::default());
    let mut manager = PassManager::new(&settings);
    manager.add_hook(&trace);
    let passes = "cgscc(inline,function<unless-inlined>(loop-idiom,function<after-loops>(dce)))";
    assert_eq!(manager.run(&Pipeline::parse(passes).unwrap(), &mut module(text)).error, None);
    assert_eq!(
        trace.0.lock().unwrap().join("; "),
        "inline (escapes); inline (inlined); inline (top); loop(loop-idiom) top; dce top; \
         loop(loop-idiom) escapes"
    );
}
