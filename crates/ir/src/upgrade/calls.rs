//! Declares the intrinsics that are called, replaces outdated ones, and rewrites the calls.

use crate::intrinsics::Intrinsic;
use crate::{
    Align, Attr, AttrKind, AttrList, CallAttrs, CallSite, Constant, Context, Detail, Editor,
    FunctionHeader, Global, GlobalId, GlobalKind, Module, Place, Position, Type, Value,
    VerifierError, View, dwarf,
};
use rustc_hash::FxHashMap;
use theriac_base::{Flags, Op};

use super::Source;
use super::declarations::{Plan, Rewrite, operation, plan, plan_for};

/// A call, with the index of its function.
type Call = (usize, Value);

/// The calls of one outdated or undeclared intrinsic.
struct Job {
    old_type: Type,
    plan: Plan,
    calls: Vec<Call>,
}

/// Upgrades all intrinsics. New declarations are appended in LLVM's order: the undeclared ones by
/// name, and then those that replace others. Returns the place of a debug call that made an invalid
/// record, if there was one.
pub fn upgrade_intrinsics(
    module: &mut Module,
    source: Source,
) -> Result<Option<Place>, VerifierError> {
    let cx = &mut module.context;
    let mut outdated = Vec::new();
    for id in cx.global_ids() {
        let Some(plan) = plan_for(cx, cx.global(id)) else { continue };
        if plan.changes(cx.global(id)) {
            cx.rename_global(id, b"");
            cx.global_mut(id).kind = GlobalKind::Removed;
            outdated.push((id, plan));
        } else {
            set_attributes(cx, id);
        }
    }
    if outdated.is_empty() && source != (Source::Text { calls_undeclared: true }) {
        return Ok(None);
    }
    let mut calls = calls_by_callee(module);
    let cx = &module.context;
    let mut undeclared: Vec<_> = (calls.keys())
        .filter_map(|&callee| match cx.constant(callee)? {
            Constant::Undeclared { name, function_type } => {
                Some((name.as_bytes(), *function_type, callee))
            }
            _ => None,
        })
        .collect();
    undeclared.sort_by_key(|(name, _, callee)| {
        (*name, std::cmp::Reverse(calls[callee].last().map(|call| (call.0, call.1.index()))))
    });
    let as_written = |name: &[u8], ty| Plan { name: name.to_vec(), ty, rewrite: Rewrite::None };
    let plans = (undeclared.into_iter())
        .map(|(name, ty, callee)| {
            (callee, ty, plan(cx, name, ty).unwrap_or_else(|| as_written(name, ty)))
        })
        .chain(outdated.into_iter().map(|(id, plan)| (id.into(), cx.global(id).value_type, plan)));
    let jobs: Vec<Job> = plans
        .map(|(callee, old_type, plan)| Job {
            old_type,
            plan,
            calls: calls.remove(&callee).unwrap_or_default(),
        })
        .collect();
    let mut invalid_record = None;
    if source == Source::Bitcode {
        // All declarations are read before the first body.
        jobs.iter().for_each(|job| job.declare(&mut module.context));
        let mut calls: Vec<_> =
            jobs.iter().flat_map(|job| job.calls.iter().map(move |&call| (job, call))).collect();
        calls.sort_unstable_by_key(|&(_, (function, call))| (function, call.index()));
        calls
            .into_iter()
            .try_for_each(|(job, call)| job.upgrade(module, call, &mut invalid_record))?;
    } else {
        for job in &jobs {
            job.declare(&mut module.context);
            job.calls
                .iter()
                .rev()
                .try_for_each(|&call| job.upgrade(module, call, &mut invalid_record))?;
        }
    }
    Ok(invalid_record)
}

fn calls_by_callee(module: &Module) -> FxHashMap<Value, Vec<Call>> {
    let cx = &module.context;
    let is_wanted = |callee: &Value| match callee.as_global() {
        Some(id) => matches!(cx.global(id).kind, GlobalKind::Removed),
        None => matches!(cx.constant(*callee), Some(Constant::Undeclared { .. })),
    };
    let mut calls: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (index, function) in module.functions.iter().enumerate() {
        for inst in function.all_insts() {
            if let Some(callee) = function.callee(inst).filter(is_wanted) {
                calls.entry(callee).or_default().push((index, inst));
            }
        }
    }
    calls
}

/// Gives each declared intrinsic its own attributes, whatever was written.
pub fn reset_intrinsic_attributes(cx: &mut Context) {
    for id in cx.global_ids() {
        if plan_for(cx, cx.global(id)).is_some() {
            set_attributes(cx, id);
        }
    }
}

fn set_attributes(cx: &mut Context, id: GlobalId) {
    let global = cx.global(id);
    let signature = cx.signature(global.value_type).expect("a function type");
    let attributes = Intrinsic::lookup(&global.name)
        .filter(|found| {
            found.overloads(cx, signature.result, &signature.params, signature.variadic).is_ok()
        })
        .map(|found| found.attributes(cx, signature.result, &signature.params));
    if let (Some(attributes), GlobalKind::Function(header)) =
        (attributes, &mut cx.global_mut(id).kind)
    {
        header.attributes = attributes;
    }
}

fn declare(cx: &mut Context, name: &[u8], ty: Type) -> GlobalId {
    cx.global_named(name).unwrap_or_else(|| {
        let mut global = Global::new(name, ty, GlobalKind::Function(FunctionHeader::default()));
        global.address_space = cx.layout().program_address_space;
        let id = cx.add_global(global);
        set_attributes(cx, id);
        id
    })
}

impl Job {
    /// LLVM 22 leaves an unused declaration behind that is overloaded on the old size parameter.
    fn declare_for_size(&self, cx: &mut Context) {
        let size = cx.signature(self.old_type).expect("a function type").params[0];
        let marker = Intrinsic::lookup(&self.plan.name).expect("a lifetime marker");
        declare(
            cx,
            &marker.mangled_name(cx, &[size]),
            cx.function_type(Type::VOID, &[size], false),
        );
    }

    fn declare(&self, cx: &mut Context) {
        match self.plan.rewrite {
            Rewrite::None | Rewrite::Pad | Rewrite::LiteralResult | Rewrite::Alignment { .. } => {
                declare(cx, &self.plan.name, self.plan.ty);
            }
            Rewrite::Lifetime => self.declare_for_size(cx),
            _ => {}
        }
    }

    fn upgrade(
        &self,
        Module { context: cx, functions }: &mut Module,
        (index, call): Call,
        invalid_record: &mut Option<Place>,
    ) -> Result<(), VerifierError> {
        let function = &mut functions[index];
        let place = Place::Instruction { function: function.id(), inst: call };
        let refuse = |message: &str| VerifierError { message: message.into(), place };
        let view = View::new(cx, function);
        let site = view.call_site(call).expect("a call").clone();
        if site.function_type != self.old_type
            || self.plan.rewrite != Rewrite::None && view.op(call) != Op::Call
        {
            return Err(refuse(
                "this call does not have the type that the intrinsic is declared with",
            ));
        }
        let arguments = view.call_arguments(call).to_vec();
        if self.plan.name.is_empty() {
            if self.plan.rewrite != Rewrite::Delete && !makes_valid_record(view, call, &arguments) {
                *invalid_record = Some(place);
            }
            replace_by_record(&mut Editor::new(cx, function), call, self.plan.rewrite, arguments);
            return Ok(());
        }
        let mut new = NewCall { name: self.plan.name.clone(), ty: self.plan.ty, site, arguments };
        match new.rewrite(view, self.plan.rewrite).map_err(refuse)? {
            true => {
                let callee = declare(cx, &new.name, new.ty);
                new.install(&mut Editor::new(cx, function), call, callee, self.plan.rewrite);
            }
            false => Editor::new(cx, function).erase(call),
        }
        Ok(())
    }
}

struct NewCall {
    name: Vec<u8>,
    ty: Type,
    site: CallSite,
    arguments: Vec<Value>,
}

impl NewCall {
    /// Rewrites the callee and the arguments. Returns false if the call is to be deleted.
    fn rewrite(&mut self, f: View<'_>, rewrite: Rewrite) -> Result<bool, &'static str> {
        let cx = f.cx;
        let CallSite { attributes: old_attributes, tail: old_tail, .. } = self.site;
        if rewrite != Rewrite::None {
            self.site = CallSite::default();
        }
        match rewrite {
            Rewrite::Pad => {
                let params = &cx.signature(self.ty).expect("a function type").params;
                self.arguments.extend(params[self.arguments.len()..].iter().map(|&ty| cx.zero(ty)));
            }
            Rewrite::Lifetime => {
                let Some(alloca) = underlying_alloca(f, self.arguments[1]) else {
                    return Ok(false);
                };
                self.arguments = vec![alloca];
                self.ty = cx.function_type(Type::VOID, &[f.ty(alloca)], false);
                self.name = plan(cx, &self.name, self.ty).expect("any pointer fits").name;
            }
            Rewrite::Alignment { index } => {
                self.site.attributes = self.move_alignment(f, index, old_attributes)?;
                if self.name.starts_with(b"llvm.masked") {
                    self.site.tail = old_tail;
                }
            }
            Rewrite::LiteralResult => self.site.attributes = old_attributes,
            Rewrite::Splice => {
                let offset = cx
                    .signed_value(self.arguments[2])
                    .ok_or("the offset of a splice must be a constant")?;
                if offset < 0 {
                    self.arguments[2] = cx.small_int(Type::I32, -offset);
                    self.name =
                        plan(cx, b"llvm.vector.splice.right", self.ty).expect("it fits both").name;
                }
            }
            _ => {}
        }
        Ok(true)
    }

    fn move_alignment(
        &mut self,
        f: View<'_>,
        index: usize,
        old: AttrList,
    ) -> Result<AttrList, &'static str> {
        let cx = f.cx;
        let bytes = cx.unsigned_value(self.arguments.remove(index));
        let bytes = bytes
            .filter(|&bytes| bytes == 0 || bytes.is_power_of_two())
            .ok_or("the alignment must be a constant power of two")?;
        let is_masked = self.name.starts_with(b"llvm.masked");
        let mut attrs = if is_masked { CallAttrs::default() } else { cx.call_attrs(old).clone() };
        if index < attrs.params.len() {
            attrs.params.remove(index);
        }
        let lane = cx.scalar_type(f.ty(self.arguments[if index == 1 { 2 } else { 0 }]));
        let align = Align::from_bytes(bytes).or(is_masked.then(|| cx.abi_align(lane)));
        let pointers = if is_masked { index - 1..index } else { 0..2 };
        for index in
            pointers.filter(|&index| cx.scalar_type(f.ty(self.arguments[index])).is_pointer())
        {
            let set = cx.without_attrs(attrs.param(index), &[AttrKind::Align]);
            attrs.set_param(
                index,
                align.map_or(set, |align| {
                    cx.with_attr(set, Attr::Int(AttrKind::Align, align.bytes()))
                }),
            );
        }
        Ok(cx.attr_list(attrs))
    }

    fn install(mut self, editor: &mut Editor, call: Value, callee: GlobalId, rewrite: Rewrite) {
        let cx = editor.cx;
        if rewrite == Rewrite::None {
            self.arguments = editor.operands(call).split_last().expect("a callee").1.to_vec();
        } else {
            editor.set_flags(call, Flags::NONE);
            if !matches!(rewrite, Rewrite::Alignment { index: 1 | 2 }) {
                editor.set_attachments(call, &[]);
            }
        }
        let fits = cx.global(callee).value_type == self.ty && editor.op(call) == Op::Call;
        match operation(cx, cx.global(callee)).filter(|_| fits) {
            Some(op) => {
                editor.set_op(call, op);
                self.site.function_type = Type::VOID;
            }
            None => {
                self.arguments.push(callee.into());
                self.site.function_type = self.ty;
            }
        }
        editor.set_detail(call, Detail::Call(cx.intern_call_site(self.site)));
        if editor.op(call).is_terminator() {
            // Only the callee is set, so that the edges keep their order among each block's
            // predecessors.
            editor.set_operand(call, self.arguments.len() - 1, callee.into());
        } else {
            editor.set_operands(call, &self.arguments);
        }
        if rewrite == Rewrite::LiteralResult {
            copy_result(editor, call, cx.signature(self.ty).expect("a function type").result);
        }
    }
}

/// Gives a call its new result type, and its users a copy in the old one.
fn copy_result(editor: &mut Editor, call: Value, literal: Type) {
    let (cx, named) = (editor.cx, editor.ty(call));
    let uses: Vec<_> = editor.uses(call).chain(editor.debug_uses(call)).collect();
    editor.set_type(call, literal);
    editor.names().set_name(call, b"");
    let (next, location) =
        (editor.next_node(call).expect("a call ends no block"), editor.debug_location(call));
    let mut builder = editor.before(next).located(location);
    let mut copy = cx.poison(named);
    for index in 0..cx.element_count(literal).unwrap_or(0) as u32 {
        let field = builder.extract_value(call, index);
        copy = builder.insert_value(copy, field, index);
    }
    uses.into_iter().for_each(|found| editor.set_operand(found.user, found.index, copy));
}

fn underlying_alloca(f: View<'_>, pointer: Value) -> Option<Value> {
    let source = |&value: &Value| {
        let (&first, rest) = f.operands(value).split_first()?;
        let is_cast = matches!(f.op(value), Op::BitCast | Op::AddrSpaceCast | Op::GetElementPtr);
        (is_cast && rest.iter().all(|&index| f.cx.is_zero(index))).then_some(first)
    };
    // Unreachable code may cast a pointer to itself.
    let mut chain = std::iter::successors(Some(pointer), source).take(f.value_count());
    chain.find(|&value| f.op(value) == Op::Alloca)
}

/// Returns whether a debug call has a location, and has metadata nodes wherever a record requires
/// them.
fn makes_valid_record(f: View<'_>, call: Value, arguments: &[Value]) -> bool {
    let table = &f.cx.metadata;
    let is_node = |value: &Value| {
        value
            .as_metadata()
            .is_some_and(|node| table.string(node).is_none() && table.constant(node).is_none())
    };
    let has_nodes = match arguments {
        [_, variable, expression, id, _, last] => {
            [variable, expression, id, last].into_iter().all(is_node)
        }
        [.., variable, expression] => is_node(variable) && is_node(expression),
        label => label.iter().all(is_node),
    };
    has_nodes && f.debug_location(call).is_some()
}

fn replace_by_record(
    editor: &mut Editor,
    call: Value,
    rewrite: Rewrite,
    mut arguments: Vec<Value>,
) {
    let cx = editor.cx;
    let holders: Vec<Value> =
        arguments.iter().copied().filter(|&value| editor.op(value) == Op::LocalMetadata).collect();
    // An old `dbg.value` has an offset, and only one of zero can be kept.
    let is_kept = arguments.len() != 4 || cx.is_zero(arguments.remove(1));
    let op = match rewrite {
        Rewrite::Record(op) => Some(op),
        Rewrite::Address => {
            arguments[2] = dereferencing(cx, arguments[2]);
            Some(Op::DbgValue)
        }
        _ => None,
    };
    if let Some(op) = op.filter(|_| is_kept) {
        let unwrapped = |value: Value| match value.as_metadata() {
            Some(metadata) => vec![cx.metadata.constant(metadata).unwrap_or(value)],
            None => editor.operands(value).to_vec(),
        };
        let detail = editor.detail(arguments[0]);
        let (locations, described) = arguments.split_at(usize::from(op != Op::DbgLabel));
        let single =
            |&value: &Value| unwrapped(value).first().copied().unwrap_or(cx.poison(Type::PTR));
        let operands: Vec<Value> = described
            .iter()
            .map(single)
            .chain(locations.iter().flat_map(|&value| unwrapped(value)))
            .collect();
        let record = editor.create(op, Type::VOID, Flags::NONE, detail, &operands);
        editor.set_debug_location(record, editor.debug_location(call));
        editor.insert(record, Position::Before(call));
    }
    editor.erase(call);
    holders.into_iter().for_each(|holder| editor.erase(holder));
}

fn dereferencing(cx: &Context, expression: Value) -> Value {
    let Some(elements) = expression.as_metadata().and_then(|node| cx.metadata.expression(node))
    else {
        return expression;
    };
    let body = dwarf::operations(elements)
        .take_while(|operation| !matches!(operation[0], dwarf::FRAGMENT | dwarf::STACK_VALUE));
    let (body, end) = elements.split_at(body.map(<[u64]>::len).sum());
    cx.metadata.intern_expression(&[body, &[dwarf::DEREF], end].concat()).into()
}
