//! Turns recursive tail calls into jumps to the start of the function.
//!
//! The arguments become phis. Work that was left for after a call, as in `return n * f(n - 1)`,
//! gathers in an accumulator that each `ret` applies to its value.

use super::sites::{Returned, Site, may_loop, site_ending};
use super::tail_kind;
use theriac_base::{ApInt, Flags, Float, Op};
use theriac_ir::{Block, Context, Editor, Position, TailKind, Type, Value};

/// Returns the number of calls that became jumps.
pub(super) fn eliminate(editor: &mut Editor) -> usize {
    let view = editor.view();
    let blocks = view.reverse_postorder().into_iter();
    let mut sites: Vec<Site> = blocks.filter_map(|block| site_ending(view, block)).collect();
    let accumulator = |site: &Site| match site.returned {
        Returned::Accumulated(inst) => Some(inst),
        _ => None,
    };
    // There is one accumulator, so the sites must agree on its operation.
    let op = sites.iter().find_map(accumulator).map(|inst| view.op(inst));
    sites.retain(|site| accumulator(site).is_none_or(|inst| Some(view.op(inst)) == op));
    // Nothing may come between a `musttail` call and its `ret`.
    let precedes_ret = |inst| {
        tail_kind(view, inst) == TailKind::MustTail
            || view
                .other_intrinsic_name(inst)
                .is_some_and(|name| name.starts_with(b"experimental.deoptimize"))
    };
    if view.all_insts().any(precedes_ret) {
        sites.retain(|site| matches!(site.returned, Returned::Result));
    }
    if sites.is_empty() || !may_loop(view) {
        return 0;
    }
    let op = op.filter(|_| sites.iter().any(|site| accumulator(site).is_some()));
    // In another order the operations may wrap or overflow.
    let flags = sites.iter().filter_map(accumulator).map(|inst| view.flags(inst));
    let flags = flags.fold(Flags::FAST, |all, flags| all & flags) - Flags::POISON_GENERATING;
    let overrides = sites.iter().any(|site| matches!(site.returned, Returned::Other(_)));
    let recursion = Recursion::new(editor, op.map(|op| (op, flags)), overrides);
    sites.iter().for_each(|site| recursion.jump_from(editor, site));
    recursion.finish(editor);
    sites.len()
}

struct Accumulator {
    op: Op,
    flags: Flags,
    phi: Value,
}

struct Recursion {
    header: Block,
    /// The phi for each argument.
    arguments: Vec<Value>,
    accumulator: Option<Accumulator>,
    /// Phis for whether an outer level ignores the inner ones' result, and for what it returns.
    decided: Option<[Value; 2]>,
}

impl Recursion {
    fn new(editor: &mut Editor, accumulator: Option<(Op, Flags)>, overrides: bool) -> Recursion {
        let (cx, header, ty) = (editor.cx, editor.entry(), editor.view().result_type());
        let entry = editor.add_block(Some(header));
        if editor.name(header).is_some() {
            editor.names().take_name(entry, header);
            editor.names().set_name(header, b"tailrecurse");
        }
        let allocas: Vec<Value> =
            editor.insts(header).filter(|&inst| editor.op(inst) == Op::Alloca).collect();
        allocas.into_iter().for_each(|alloca| editor.insert(alloca, Position::End(entry)));
        editor.at(Position::End(entry)).br(header);
        let mut build = editor.at(Position::Start(header));
        let mut arguments = Vec::new();
        for argument in build.editor.arguments() {
            let phi = build.phi(build.editor.ty(argument), &[]);
            build.editor.replace_all_uses(argument, phi);
            build.editor.add_incoming(phi, argument, entry);
            build.editor.names().derive_name(phi, argument, ".tr");
            arguments.push(phi);
        }
        let accumulator = accumulator.map(|(op, flags)| Accumulator {
            op,
            flags,
            phi: build.phi(ty, &[(identity(cx, op, ty), entry)]),
        });
        let decided = overrides.then(|| {
            [
                build.phi(Type::I1, &[(Value::FALSE, entry)]),
                build.phi(ty, &[(cx.poison(ty), entry)]),
            ]
        });
        Recursion { header, arguments, accumulator, decided }
    }

    /// Returns the whole call's result, given that this level returns `value`.
    fn final_result(&self, editor: &mut Editor, before: Value, mut value: Value) -> Value {
        let mut build = editor.before(before);
        if let Some(Accumulator { op, flags, phi }) = self.accumulator {
            value = build.binary(op, flags, phi, value);
        }
        match self.decided {
            Some([is_decided, result]) => build.select(is_decided, result, value),
            None => value,
        }
    }

    fn jump_from(&self, editor: &mut Editor, &Site { call, returned }: &Site) {
        let block = editor.block_of(call).expect("a call is in a block");
        let terminator = editor.terminator(block);
        for (index, &phi) in self.arguments.iter().enumerate() {
            editor.add_incoming(phi, editor.operand(call, index), block);
        }
        if let Some(Accumulator { phi, .. }) = self.accumulator {
            editor.add_incoming(phi, phi, block);
        }
        let mut decided = self.decided;
        match (returned, &self.accumulator) {
            (Returned::Accumulated(inst), Some(accumulator)) => {
                editor.set_operand(
                    inst,
                    usize::from(editor.operand(inst, 1) == call),
                    accumulator.phi,
                );
                editor.drop_poison_generating(inst);
                editor.drop_ub_implying(inst);
                editor.set_flags(inst, accumulator.flags);
                editor.replace_debug_uses(inst, editor.cx.poison(editor.ty(inst)));
                editor.set_operand(
                    accumulator.phi,
                    editor.operands(accumulator.phi).len() - 1,
                    inst,
                );
            }
            (Returned::Other(value), _) => {
                let value = editor.argument_index(value).map_or(value, |at| self.arguments[at]);
                decided = Some([Value::TRUE, self.final_result(editor, terminator, value)]);
            }
            _ => {}
        }
        for (phi, value) in self.decided.into_iter().flatten().zip(decided.into_iter().flatten()) {
            editor.add_incoming(phi, value, block);
        }
        if let Some(exit) = editor.single_successor(block) {
            editor.remove_phi_entries(exit, block);
        }
        let location = editor.debug_location(call);
        editor.before(terminator).located(location).br(self.header);
        editor.erase(terminator);
        editor.erase_with_poison(call);
    }

    fn finish(self, editor: &mut Editor) {
        editor.remove_unreachable_blocks();
        let terminators: Vec<Value> =
            editor.blocks().map(|block| editor.terminator(block)).collect();
        for ret in terminators {
            if let Some([value]) = editor.matches(ret, Op::Ret) {
                let result = self.final_result(editor, ret, value);
                editor.set_operand(ret, 0, result);
            }
        }
        for (argument, &phi) in editor.arguments().zip(&self.arguments) {
            if editor.operands(phi).iter().all(|&value| value == argument || value == phi) {
                editor.replace(phi, argument);
            }
        }
    }
}

/// Returns the operand that leaves the other one as it is.
fn identity(cx: &Context, op: Op, ty: Type) -> Value {
    let width = cx.scalar_width(ty).unwrap_or(1);
    match (op, cx.scalar_type(ty).float_kind()) {
        (Op::FMul, Some(kind)) => cx.float(ty, Float::one(kind).to_apint()),
        (Op::Mul, _) => cx.small_int(ty, 1),
        (Op::And | Op::UMin, _) => cx.small_int(ty, -1),
        (Op::SMin, _) => cx.int(ty, &ApInt::signed_max(width)),
        (Op::SMax, _) => cx.int(ty, &ApInt::signed_min(width)),
        _ => cx.zero(ty),
    }
}
