//! Intrinsics that touch memory, or that depend on more than their operands.

use theriac_base::{Op, Rounding};
use theriac_interp::ROUNDING_MODES;
use theriac_ir::classes::{Class, Subject};
use theriac_ir::{AttrKind, MemoryEffects, ModRef, TailKind, Type, Value, View};
use theriac_smt::Term;

use super::{Callee, Encoder};
use crate::Stop;
use crate::interface::Feature;
use crate::model::{Change, Family, Lane, Lanes};

/// Whether the intrinsic with this name means more than any call could.
pub fn is_beyond_calls(name: &[u8]) -> bool {
    let prefixes = [
        "stackrestore",
        "stacksave",
        "invariant.",
        "coro.",
        "eh.",
        "experimental.gc.",
        "localescape",
    ];
    prefixes.iter().any(|prefix| name.starts_with(prefix.as_bytes()))
}

const CONSTRAINED: &str = "experimental.constrained.";

fn is_constrained(view: View, inst: Value) -> bool {
    view.op(inst).has_callee()
        && view.other_intrinsic_name(inst).is_some_and(|x| x.starts_with(CONSTRAINED.as_bytes()))
}

/// The rounding mode that a constrained intrinsic names, unless that is `round.dynamic`.
fn assumed_rounding(view: View, inst: Value) -> Option<Rounding> {
    // A remainder is exact, so its mode has no effect.
    let is_exact = |name: &[u8]| name[CONSTRAINED.len()..].starts_with(b"frem");
    (is_constrained(view, inst) && !is_exact(view.other_intrinsic_name(inst)?)).then_some(())?;
    view.call_arguments(inst).iter().find_map(|argument| {
        let text = view.cx.metadata.string(argument.as_metadata()?)?;
        ROUNDING_MODES.iter().find(|mode| mode.1.as_bytes() == text).map(|mode| mode.0)
    })
}

impl Encoder<'_, '_> {
    pub(super) fn intrinsic(&mut self) -> Result<Lanes, Stop> {
        let (t, view, op) = (self.t, self.view, self.view.op(self.inst));
        if !matches!(
            op,
            Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::MemsetInline
        ) {
            self.mark_built_in_call(&[], |_| ModRef::NONE)?;
        }
        match op {
            Op::Assume => self.assume()?,
            Op::LifetimeStart | Op::LifetimeEnd => self.lifetime_marker(op == Op::LifetimeStart)?,
            Op::NoAliasScopeDecl => self.declare_scopes(),
            Op::DoNothing => {}
            Op::SideEffect
                if view.cx.attrs(view.call_attr_lists(self.inst)[0].function).memory()
                    == MemoryEffects::NONE => {}
            Op::Trap | Op::SideEffect => {
                let ending = if op == Op::Trap { AttrKind::NoReturn } else { AttrKind::WillReturn };
                let callee = Callee::Named(format!("llvm.{}", op.name()).into_bytes().into());
                let flags = [AttrKind::NoUnwind, AttrKind::NoSync, AttrKind::NoFree, ending];
                self.hidden_event(callee, Vec::new(), &flags, Type::VOID)?;
            }
            Op::IsConstant => {
                let operand = view.operand(self.inst, 0);
                let is_manifest =
                    view.cx.int_value(operand).is_some() || view.cx.float_bits(operand).is_some();
                let answer =
                    if is_manifest { Term::TRUE } else { self.choose(1, Family::Spurious, false) };
                return self.apply_result_promises([self.env.scalar(answer, Term::FALSE)].into());
            }
            Op::ObjectSize => return self.object_size(),
            Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::MemsetInline => {
                let arguments = self.call_arguments()?;
                if view.call_site(self.inst).is_some_and(|site| site.tail == TailKind::Tail) {
                    let on_stack =
                        |x: &Lanes| self.out.objects.is_in_frame(self.env, x[0].provenance);
                    self.undefined_if(t.or_all(arguments.iter().map(on_stack)));
                }
                self.transfer(op, &arguments)?;
            }
            _ => return Err(self.unsupported_instruction()),
        }
        Ok(Lanes::new())
    }

    /// `memcpy`, `memmove` or `memset`. With a length of zero the pointers may be anything.
    pub(super) fn transfer(&mut self, op: Op, arguments: &[Lanes]) -> Result<(), Stop> {
        let (t, env) = (self.t, self.env);
        let given = self.require_defined(arguments[2].clone())[0].bits;
        let length = t.zext_or_trunc(given, env.width);
        self.undefined_if(t.ne(t.zext_or_trunc(length, t.width(given)), given));
        let (target, target_align) = self.range_argument(arguments, 0, length);
        self.mark_built_in_call(arguments, |x| if x == 0 { ModRef::WRITE } else { ModRef::READ })?;
        self.mark_library_use(op, target, length);
        let is_volatile = self.view.is_volatile(self.inst);
        if matches!(op, Op::Memset | Op::MemsetInline) {
            self.check_access(target, length, 1, ModRef::WRITE);
            if is_volatile && self.volatile_transfer(arguments)? {
                return Ok(());
            }
            let value = arguments[1][0];
            let words =
                self.words_of(Type::I8, &[Lane { bits: t.trunc(value.bits, 8), ..value }], true)?;
            let (to, byte) = (target.provenance, words[0].1.clone());
            self.change(Change::Fill { to, range: Some([target.bits, length]), byte });
            return Ok(());
        }
        let (source, source_align) = self.range_argument(arguments, 1, length);
        let is_dead = self.check_access(source, length, 1, ModRef::READ);
        self.check_access(target, length, 1, ModRef::WRITE);
        let (to, from) = (target.provenance, source.provenance);
        if op != Op::Memmove {
            let starts_in = |a: Lane, b: Lane| t.ult(t.sub(a.bits, b.bits), length);
            let overlap = t.or(starts_in(target, source), starts_in(source, target));
            self.undefined_if(t.and_all([
                to.same_object(t, from),
                t.ne(target.bits, source.bits),
                overlap,
            ]));
        }
        if is_volatile && self.volatile_transfer(arguments)? {
            return Ok(());
        }
        self.prepare_constants(from.reach)?;
        let (addresses, align) = ([target.bits, source.bits], target_align.min(source_align));
        self.change(Change::Copy { to, from, addresses, length, align });
        if is_dead != Term::FALSE {
            self.poison_range(to, target.bits, t.ite(is_dead, length, env.address(0)));
        }
        self.note_copied(from, to);
        Ok(())
    }

    /// The `inline` intrinsics are certain to call no function. Where the source has one, the target
    /// may use the others only as the source does.
    fn mark_library_use(&mut self, op: Op, target: Lane, length: Term) {
        let (t, source) = (self.t, self.env.views[0]);
        let is_inline = |op| matches!(op, Op::MemcpyInline | Op::MemsetInline);
        if !is_inline(op) && source.function.all_insts().any(|inst| is_inline(source.op(inst))) {
            let label = "a copy or fill that may call the library, where the source's is `inline`";
            let is_local = target.provenance.is_local(t);
            let address = t.ite(is_local, self.env.address(0), target.bits);
            self.mark_if(
                Term::TRUE,
                Feature::new(Some(Class::Promise), label, ""),
                vec![address, length],
            );
        }
    }

    /// A pointer that must be well defined unless `length` is zero, and its alignment.
    pub(super) fn range_argument(
        &mut self,
        arguments: &[Lanes],
        index: usize,
        length: Term,
    ) -> (Lane, u64) {
        let t = self.t;
        let (first, is_undefined) = self.sample_and_check(arguments[index].clone());
        self.undefined_if(t.and(t.not(t.is_zero(length)), is_undefined));
        let align = match self.view.param_attr(self.inst, index, AttrKind::Align) {
            Some(&theriac_ir::Attr::Int(_, align)) => align,
            _ => 1,
        };
        (Lane { poison: Term::FALSE, ..first[0] }, align)
    }

    /// Only null has an alignment that is no power of two.
    pub(super) fn is_aligned_or_null(&self, address: Term, align: Term) -> Term {
        let t = self.t;
        let low = t.sub(align, self.env.address(1));
        let is_power = t.and(t.not(t.is_zero(align)), t.is_zero(t.and(align, low)));
        t.is_zero(t.ite(is_power, t.and(address, low), address))
    }

    fn assume(&mut self) -> Result<(), Stop> {
        let (t, view, env) = (self.t, self.view, self.env);
        let condition = self.defined_operand(0)?.bits;
        self.undefined_if(t.not(condition));
        for (tag, operands) in
            view.bundles(self.inst).filter(|x| Class::of(Subject::Bundle, x.0) != Some(Class::Hint))
        {
            let mut values = Vec::new();
            for &operand in operands {
                let lanes = self.operand(operand)?;
                values.extend(self.require_defined(lanes));
            }
            let holds = match (tag, &values[..]) {
                (b"noundef", _) => Term::TRUE,
                (b"nonnull", [pointer]) => t.not(t.is_zero(pointer.bits)),
                (b"align", [pointer, align, offset @ ..]) => {
                    let offset = offset
                        .first()
                        .map_or(env.address(0), |x| t.sext_or_trunc(x.bits, env.width));
                    let (address, align) =
                        (t.sub(pointer.bits, offset), t.zext_or_trunc(align.bits, env.width));
                    self.is_aligned_or_null(address, align)
                }
                (b"dereferenceable", [pointer, size]) => {
                    let size = t.zext_or_trunc(size.bits, env.width);
                    t.or(t.is_zero(size), self.is_dereferenceable(*pointer, size))
                }
                (b"separate_storage", [a, b]) => t.not(a.provenance.same_object(t, b.provenance)),
                _ => {
                    return Err(Stop::unsupported(format!(
                        "the assumption \"{}\"",
                        String::from_utf8_lossy(tag)
                    )));
                }
            };
            self.undefined_if(t.not(holds));
        }
        Ok(())
    }

    /// The answer is a bound on the size, as good as the compiler can find.
    fn object_size(&mut self) -> Result<Lanes, Stop> {
        let (t, env, arguments) = (self.t, self.env, self.call_arguments()?);
        let (pointer, wants_minimum) = (arguments[0][0], arguments[1][0].bits);
        let width = self.lane_leaf(self.view.ty(self.inst))?.width;
        let (objects, of) = (&self.out.objects, pointer.provenance);
        let (offset, size) = (t.sub(pointer.bits, objects.base(env, of)), objects.size(env, of));
        let left =
            t.zext_or_trunc(t.ite(t.ule(offset, size), t.sub(size, offset), env.address(0)), width);
        let unknown = t.ite(wants_minimum, t.zero(width), t.ones(width));
        self.doubt_if(Term::TRUE, "`llvm.objectsize` may give any bound");
        let is_known = self.choose(1, Family::Spurious, false);
        self.apply_result_promises(
            [env.scalar(t.ite(is_known, left, unknown), pointer.poison)].into(),
        )
    }

    fn x86(&mut self, arguments: &[Lanes]) -> Option<Lanes> {
        let intrinsic = theriac_interp::x86_intrinsic(self.view, self.inst)?;
        let plain = |lanes: &Lanes| lanes.iter().map(|lane| lane.plain()).collect();
        let result = intrinsic.eval(self.domain, &arguments.iter().map(plain).collect::<Vec<_>>());
        Some(self.scalars(result))
    }

    /// It is undefined to assume a rounding mode that is not the actual one. So two constrained
    /// operations must agree on it, unless some other event lies between them.
    fn check_rounding_mode(&mut self) {
        let (t, view) = (self.t, self.view);
        let Some(own) = assumed_rounding(view, self.inst) else { return };
        let disagrees = |inst| assumed_rounding(view, inst).is_some_and(|other| other != own);
        if !self.out.calls.iter().any(|call| disagrees(call.inst)) {
            return;
        }
        let (mut position, mut clashes) = (self.state.events, Term::FALSE);
        for call in self.out.calls.iter().rev().filter(|x| is_constrained(view, x.inst)) {
            let is_previous = t.and(call.guard, t.eq(call.id, position));
            clashes = t.or(clashes, t.and(is_previous, t.bool(disagrees(call.inst))));
            position = t.ite(is_previous, call.position, position);
        }
        self.undefined_if(clashes);
    }

    /// An `llvm.*` function that is no operation of its own. `None` leaves it to the world.
    pub(super) fn other_intrinsic(
        &mut self,
        name: &[u8],
        arguments: &[Lanes],
    ) -> Result<Option<Lanes>, Stop> {
        let is = |prefix: &str| name.starts_with(prefix.as_bytes());
        let identities =
            ["threadlocal.address", "launder.invariant.group", "strip.invariant.group", "ssa.copy"];
        if is_beyond_calls(name) {
            return Err(Stop::unsupported(format!("`llvm.{}`", String::from_utf8_lossy(name))));
        }
        if is(CONSTRAINED) {
            self.check_rounding_mode();
        }
        let result = match () {
            _ if self.must_stay_a_call() => None,
            _ if identities.into_iter().any(is) => arguments.first().cloned(),
            _ if is("va_") => self.list_intrinsic(name, arguments)?,
            _ if is("x86.") => self.x86(arguments),
            _ => is("prefetch").then(Lanes::new),
        };
        if result.is_some() {
            self.mark_built_in_call(arguments, |_| ModRef::NONE)?;
        }
        Ok(result)
    }
}
