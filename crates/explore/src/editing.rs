//! Copies of a pair that can be edited, for the tools that search around one.

mod annotations;
mod isolate;
mod rebuild;

use theriac_ir::{Editor, Function, GlobalId, Module, Type, Value, View, verify_function};

pub(crate) use annotations::{Annotation, annotations, edit_header};
pub use isolate::isolate;
use rebuild::retype_declarations;
pub(crate) use rebuild::{Plan, rebuild};
use theriac_verify::Side;

/// A source and a target in one module of their own.
#[derive(Clone)]
pub struct PairModule {
    pub module: Module,
    pub source: GlobalId,
    pub target: GlobalId,
}

impl PairModule {
    /// Leaves out all that the two functions do not need.
    pub fn new(module: &Module, source: GlobalId, target: GlobalId) -> PairModule {
        PairModule { module: isolate(module, &[source, target]), source, target }
    }

    pub fn sides(&self) -> [Side<'_>; 2] {
        [self.source, self.target]
            .map(|id| Side { module: &self.module, function: body(&self.module, id) })
    }

    pub(crate) fn views(&self) -> [View<'_>; 2] {
        self.sides().map(Side::view)
    }

    /// The source and the target, or just one function if it is both.
    pub(crate) fn functions(&self) -> Vec<GlobalId> {
        if self.source == self.target { vec![self.source] } else { vec![self.source, self.target] }
    }

    /// A copy of both sides under a plan, if that is well formed.
    pub(crate) fn rebuilt(&self, plan: &dyn Plan) -> Option<PairModule> {
        let mut copy = self.clone();
        for id in self.functions() {
            rebuild(&mut copy.module, id, plan)?;
        }
        retype_declarations(&mut copy.module, plan)?;
        copy.is_well_formed().then_some(copy)
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        self.views().into_iter().all(|view| verify_function(view).is_ok())
    }

    /// The module, ready to print.
    pub fn finished(&self) -> Module {
        let mut module = isolate(&self.module, &self.functions());
        module.functions.iter_mut().for_each(Function::make_names_unique);
        module.declare_missing();
        module
    }
}

fn body(module: &Module, id: GlobalId) -> &Function {
    module.body(id).expect("a side has a body")
}

pub(crate) fn edit<T>(module: &mut Module, id: GlobalId, work: impl FnOnce(&mut Editor) -> T) -> T {
    let function = module
        .functions
        .iter_mut()
        .find(|function| function.id() == id)
        .expect("a side has a body");
    work(&mut Editor::new(&module.context, function))
}

/// `%name` or `%7`; an instruction without a value is called by its operation.
pub(crate) fn label(view: View, value: Value) -> String {
    if view.ty(value) == Type::VOID {
        return format!("the {}", view.op(value).name());
    }
    if let Some(name) = view.name(value) {
        return format!("%{}", String::from_utf8_lossy(name));
    }
    let blocks = view
        .blocks()
        .flat_map(|block| std::iter::once(block.into()).chain(view.function.insts(block)));
    let numbered = view
        .arguments()
        .chain(blocks)
        .filter(|&other| view.name(other).is_none() && view.ty(other) != Type::VOID);
    format!("%{}", numbered.take_while(|&other| other != value).count())
}
