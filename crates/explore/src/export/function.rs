//! Builds the nodes of a rule as the instructions of a function.

use theriac_base::{ApInt, Flags, FloatPredicate, Op};
use theriac_combine::{Log, Scratch, instcombine};
use theriac_ir::{
    Builder, CallSiteId, Context, Detail, DominatorTree, Editor, Fixpoint, Module, Position, Type,
    Value, View,
};
use theriac_rules::{Kinds, NodeId, Rule, Table, TypeId, int_predicate};
use theriac_semantics::Scalar;

/// The types that a rule's nodes have in one function.
#[derive(Clone, Copy)]
pub(super) struct Types<'a> {
    pub rule: &'a Rule,
    pub scalars: &'a [Scalar],
    pub lanes: Option<u32>,
}

impl Types<'_> {
    pub fn lane(self, ty: TypeId) -> Type {
        match self.scalars[ty.index()] {
            _ if self.rule.types[ty.index()].kinds == Kinds::POINTER => Type::PTR,
            Scalar::Int(width) => Type::int(width),
            Scalar::Float(kind) => Type::float(kind),
        }
    }

    pub fn of(self, cx: &Context, id: NodeId) -> Type {
        let shaped = |lane| self.lanes.map_or(lane, |count| cx.vector_type(lane, count));
        let ty = shaped(self.lane(self.rule.node(id).ty));
        if self.rule.is_pair(id) { cx.struct_type(&[ty, shaped(Type::I1)]) } else { ty }
    }

    pub fn text(self, id: NodeId) -> String {
        let cx = &Context::default();
        theriac_text::type_to_string(cx, self.of(cx, id))
    }
}

/// The only constant of a pointer type is null.
pub(super) fn constant(cx: &Context, lane: Type, bits: &ApInt) -> Value {
    match lane {
        _ if lane.is_float() => cx.float(lane, bits.clone()),
        _ if lane.is_pointer() => cx.zero(lane),
        _ => cx.scalar_int(bits),
    }
}

/// `None` if the operation is a comparison and `code` is no predicate.
pub(super) fn detail(op: Op, code: u8) -> Option<Detail> {
    Some(match op {
        Op::ICmp => Detail::IntCompare(int_predicate(code)?),
        Op::FCmp => Detail::FloatCompare(FloatPredicate::from_outcomes(code)),
        _ if op.is_intrinsic() => Detail::Call(CallSiteId::PLAIN),
        _ => Detail::None,
    })
}

/// A word for the node: its name in the rule, or else its operation.
pub(super) fn node_name(rule: &Rule, id: NodeId) -> String {
    let node = rule.node(id);
    let name = Some(&*node.name).filter(|name| !name.is_empty());
    let name = name.or(node.kind.op().map(Op::name)).unwrap_or("any");
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

pub(super) struct Parameter {
    /// Its type and its attributes.
    pub text: String,
    pub name: String,
}

/// A module with the `declarations` and one function, which returns the value that `body` builds
/// from its arguments.
pub(super) fn define(
    (result, name): (&str, &str),
    parameters: &[Parameter],
    declarations: &str,
    body: impl FnOnce(&mut Builder, &[Value]) -> Option<Value>,
) -> Option<Module> {
    let list: Vec<&str> = parameters.iter().map(|parameter| &*parameter.text).collect();
    let list = list.join(", ");
    let text = format!("{declarations}define {result} @{name}({list}) {{\n  unreachable\n}}");
    let mut module = theriac_text::parse(name, text.as_bytes()).ok()?;
    let editor = &mut Editor::new(&module.context, &mut module.functions[0]);
    let (entry, arguments) = (editor.entry(), editor.arguments().collect::<Vec<_>>());
    for (&argument, parameter) in arguments.iter().zip(parameters) {
        editor.names().set_name(argument, parameter.name.as_bytes());
    }
    editor.erase(editor.terminator(entry));
    let builder = &mut editor.at(Position::End(entry));
    let value = body(builder, &arguments)?;
    builder.op(Op::Ret, Type::VOID, Flags::NONE, &[value]);
    tidy(editor);
    theriac_ir::verify_function(editor.view()).is_ok().then_some(module)
}

/// Erases what nothing reads, and names each value that has no name after its operation.
fn tidy(editor: &mut Editor) {
    for inst in editor.all_insts().collect::<Vec<_>>() {
        if editor.is_instruction(inst) && editor.op(inst).is_pure() {
            editor.erase_if_dead(inst);
        }
    }
    for inst in editor.all_insts().collect::<Vec<_>>() {
        if editor.ty(inst) != Type::VOID && editor.name(inst).is_none() {
            let name = editor.op(inst).name().replace('.', "_");
            editor.names().set_name(inst, name.as_bytes());
        }
    }
    editor.names().make_names_unique();
}

pub(crate) fn view(module: &Module) -> View<'_> {
    View::new(&module.context, &module.functions[0])
}

/// The function alone. LLVM declares the intrinsics that it calls.
pub(super) fn text(module: &Module) -> String {
    theriac_text::function_to_string(view(module))
}

/// Runs instcombine on the one function of a module, and says whether the rule fired.
pub(crate) fn combine(module: &mut Module, table: &Table, rule: &Rule) -> bool {
    let editor = &mut Editor::new(&module.context, &mut module.functions[0]);
    let (dominators, mut log) = (DominatorTree::new(editor), Log { stats: true, ..Log::default() });
    instcombine(
        editor,
        &mut Fixpoint::default(),
        &dominators,
        table,
        &mut Scratch::default(),
        &mut log,
    );
    editor.names().make_names_unique();
    log.counts.contains_key(&format!("rule {}", rule.name))
}
