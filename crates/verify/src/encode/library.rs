//! Functions of the C library whose meaning LLVM knows.

use theriac_base::{Flags, Op};
use theriac_ir::classes::Class;
use theriac_ir::{Detail, ModRef, Type, Value, View};
use theriac_semantics::Choice;
use theriac_smt::Term;

use super::compute::Computation;
use super::{Callee, Encoder, Role};
use crate::Stop;
use crate::interface::Feature;
use crate::model::{Family, Lane, Lanes};

/// How far a string of unknown length is followed, and one of known contents.
const SCAN_LIMIT: u64 = 16;
const KNOWN_SCAN_LIMIT: u64 = 4096;

/// The functions that read through their arguments and do nothing else.
const SCANNERS: [(&str, &str); 14] = [
    ("bcmp", "ippi"),
    ("memchr", "ppii"),
    ("memcmp", "ippi"),
    ("memrchr", "ppii"),
    ("strchr", "ppi"),
    ("strcmp", "ipp"),
    ("strcspn", "ipp"),
    ("strlen", "ip"),
    ("strncmp", "ippi"),
    ("strnlen", "ipi"),
    ("strpbrk", "ppp"),
    ("strrchr", "ppi"),
    ("strspn", "ipp"),
    ("strstr", "ppp"),
];

/// What must be well defined in a byte that a library function reads.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Nothing,
    ZeroOrNot,
    AllBits,
}

/// The result and then the parameters of a call, with `p` for a pointer, `i` an integer, `f` a
/// float and `v` void.
pub fn type_letters(view: View, call: Value) -> String {
    let letter = |value: &Value| match view.ty(*value) {
        Type::VOID => 'v',
        ty if ty.is_pointer() => 'p',
        ty if ty.is_int() => 'i',
        ty if ty.is_float() => 'f',
        _ => '?',
    };
    [call].iter().chain(view.call_arguments(call)).map(letter).collect()
}

/// The name and the [`type_letters`] of a call that is certain to be of the library.
pub fn known_name(view: View, call: Value) -> Option<(&'static str, String)> {
    Some((view.library_function(call)?.name(), type_letters(view, call)))
}

/// The constant that is added to the argument of `strlen`, if the function has just one such call.
fn strlen_offset(view: View) -> Option<u64> {
    let is_strlen = |&inst: &Value| {
        view.op(inst).has_callee()
            && view.library_function(inst).is_some_and(|function| function.name() == "strlen")
    };
    let mut calls = view.function.all_insts().filter(is_strlen);
    let call = calls.next().filter(|_| calls.next().is_none())?;
    let string = *view.call_arguments(call).first()?;
    if !view.is_instruction(string) || view.detail(string) != Detail::Gep(Type::I8) {
        return Some(0);
    }
    view.cx.unsigned_value(*view.operands(string).get(1)?)
}

impl Encoder<'_, '_> {
    /// `None` leaves the call to the world.
    pub(super) fn library_call(&mut self, arguments: &[Lanes]) -> Result<Option<Lanes>, Stop> {
        let result = self.built_in_call(arguments)?;
        if result.is_some() {
            let name = self.view.library_function(self.inst).map_or("", |function| function.name());
            if !matches!(name, "memcpy" | "memmove" | "memset") {
                self.mark_built_in_call(arguments, |_| ModRef::READ)?;
            }
            return Ok(result);
        }
        self.require_accessible(arguments);
        self.long_scan(arguments)
    }

    /// A function that only reads the strings that it is given, too far to be followed. It is some
    /// function of them, of which a little is known.
    fn long_scan(&mut self, arguments: &[Lanes]) -> Result<Option<Lanes>, Stop> {
        let Some((name, types)) = known_name(self.view, self.inst) else { return Ok(None) };
        if !SCANNERS.contains(&(name, &types)) {
            return Ok(None);
        }
        match (name == "strlen").then(|| self.strlen_lag()).flatten() {
            Some(lag) => self.peeled_strlen(arguments, lag),
            None => self.scan_as_call(name, &types, arguments),
        }
        .map(Some)
    }

    /// How many bytes further on the other function's `strlen` seems to start. Any guess is sound.
    fn strlen_lag(&self) -> Option<u64> {
        let [source, target] = self.env.views.map(strlen_offset);
        let (own, other) =
            if self.role == Role::Source { (source?, target?) } else { (target?, source?) };
        let lag = other.checked_sub(own).filter(|lag| (1..=SCAN_LIMIT).contains(lag));
        lag.filter(|_| self.call_constraint().is_none())
    }

    /// strlen(p) -> p[0] == 0 ? 0 : 1 + strlen(p + 1), `count` times over.
    fn peeled_strlen(&mut self, arguments: &[Lanes], count: u64) -> Result<Lanes, Stop> {
        let (t, env) = (self.t, self.env);
        self.mark_built_in_call(arguments, |_| ModRef::READ)?;
        let (string, _) = self.range_argument(arguments, 0, env.address(1));
        let (mut goes_on, mut ends) = (Term::TRUE, Vec::new());
        for index in 0..count {
            let (byte, _) = self.scanned_byte(string, index, goes_on, Needs::ZeroOrNot)?;
            let is_end = t.is_zero(byte.bits);
            ends.push((index, is_end));
            goes_on = t.and(goes_on, t.not(is_end));
        }
        let before = self.state.clone();
        self.state.assume(t, goes_on);
        let rest = Lane { bits: env.displace(string.bits, env.address(count)), ..string };
        let rest = self.scan_as_call("strlen", "ip", &[[rest].into()])?[0].bits;
        let after = std::mem::replace(&mut self.state, before);
        let is_event = t.bool(after.events != self.state.events);
        self.unmodelled_if(is_event, "a call of `strlen` that does more than read");
        let number = |value| t.int(t.width(rest), value);
        let length = (ends.into_iter().rev())
            .fold(t.add(rest, number(count)), |later, (at, here)| t.ite(here, number(at), later));
        Ok([env.scalar(length, Term::FALSE)].into())
    }

    fn scan_as_call(
        &mut self,
        name: &str,
        types: &str,
        arguments: &[Lanes],
    ) -> Result<Lanes, Stop> {
        let t = self.t;
        let named = |name: &str| Callee::Named(name.as_bytes().into());
        let in_source = |name| {
            self.source.is_some_and(|x| x.calls.iter().any(|call| call.callee == named(name)))
        };
        let stands_for_memcmp = name == "bcmp" && in_source("memcmp") && !in_source("bcmp");
        let mut result = self.call_unknown(arguments, |request| {
            request.promises.only_read_arguments(types.starts_with('p'));
            if stands_for_memcmp {
                request.callee = named("memcmp");
            }
        })?;
        let (bits, width) = (result[0].bits, t.width(result[0].bits));
        let zero_if = |is_zero, other| {
            t.ite(is_zero, t.zero(width), t.ite(t.is_zero(other), t.int(width, 1), other))
        };
        if stands_for_memcmp {
            let chosen = self.choose(width, Family::Operation(Choice::Unspecified), false);
            result[0].bits = zero_if(t.is_zero(bits), chosen);
        }
        if name == "strlen" {
            let (string, _) = self.range_argument(arguments, 0, self.env.address(1));
            let (first, _) = self.scanned_byte(string, 0, Term::TRUE, Needs::ZeroOrNot)?;
            result[0] = self.env.scalar(zero_if(t.is_zero(first.bits), bits), Term::FALSE);
        } else if name.ends_with("cmp") {
            let is_itself = t.bool(arguments[0][0].bits == arguments[1][0].bits);
            result[0].bits = t.ite(is_itself, t.zero(width), result[0].bits);
        }
        Ok(result)
    }

    /// Whatever else a string function does, it is undefined without these bytes.
    fn require_accessible(&mut self, arguments: &[Lanes]) {
        let (t, one) = (self.t, self.env.address(1));
        let Some((name, types)) = known_name(self.view, self.inst) else { return };
        let is_nonzero = |limit| t.ite(t.is_zero(limit), limit, one);
        let (pointers, size): (&[usize], _) = match (name, types.as_str()) {
            ("strlen", "ip") | ("strchr" | "strrchr", "ppi") | ("puts", "ip") => (&[0], one),
            ("strcmp", "ipp") | ("strcpy" | "stpcpy" | "strcat" | "strstr", "ppp") => {
                (&[0, 1], one)
            }
            ("printf", _) if types.starts_with("ip") => (&[0], one),
            ("sprintf", _) if types.starts_with("ipp") => (&[0, 1], one),
            ("memcmp" | "bcmp", "ippi") => (&[0, 1], self.limit(arguments.get(2))),
            ("strncmp", "ippi") | ("strncpy" | "stpncpy", "pppi") => {
                (&[0, 1], is_nonzero(self.limit(arguments.get(2))))
            }
            ("memchr", "ppii") | ("snprintf", _) | ("strnlen", "ipi")
                if types[1..].starts_with("pi") =>
            {
                (&[0], is_nonzero(self.limit(arguments.get(if name == "memchr" { 2 } else { 1 }))))
            }
            _ => return,
        };
        for &index in pointers {
            let (pointer, _) = self.range_argument(arguments, index, size);
            self.undefined_if(t.not(t.or(t.is_zero(size), self.is_dereferenceable(pointer, size))));
        }
    }

    fn built_in_call(&mut self, arguments: &[Lanes]) -> Result<Option<Lanes>, Stop> {
        let (t, view, inst) = (self.t, self.view, self.inst);
        let Some((name, types)) = known_name(view, inst) else { return Ok(None) };
        let (ty, operands) = (view.ty(inst), view.call_arguments(inst));
        let is_uniform = operands.iter().all(|&operand| view.ty(operand) == ty);
        let pure = |op, flags| Computation { op, ty, flags, detail: Detail::None, operands };
        let integer = |bits| {
            [self.env.scalar(t.zext_or_trunc(bits, ty.int_width().unwrap_or(1)), Term::FALSE)]
                .into()
        };
        Ok(Some(match (name, types.as_str()) {
            ("memcpy" | "memmove", "pppi") | ("memset", "ppii") => {
                self.transfer(Op::from_intrinsic_name(name).unwrap_or(Op::Memmove), arguments)?;
                arguments[0].clone()
            }
            ("abs" | "labs" | "llabs", "ii") if is_uniform => {
                let is_poison = [self.env.scalar(Term::TRUE, Term::FALSE)].into();
                self.compute(pure(Op::Abs, Flags::NONE), vec![arguments[0].clone(), is_poison])?
            }
            ("ffs" | "ffsl" | "ffsll", "ii") => {
                let (lane, width) = (arguments[0][0], t.width(arguments[0][0].bits));
                let position = t.add(t.trailing_zeros(lane.bits), t.int(width, 1));
                let result: Lanes = integer(t.ite(t.is_zero(lane.bits), t.zero(width), position));
                self.require_defined(arguments[0].clone());
                result
            }
            ("fwrite" | "fread", "ipiip") if operands[1..3].iter().any(|&x| view.cx.is_zero(x)) => {
                // It does nothing, but its stream must still be one.
                let feature = Feature::new(Some(Class::Promise), format!("a call of `{name}`"), "");
                self.mark_if(Term::TRUE, feature, vec![arguments[3][0].bits]);
                integer(t.zero(1))
            }
            ("memcmp" | "bcmp", "ippi") => return self.compare_bytes(arguments, false),
            ("strcmp", "ipp") | ("strncmp", "ippi") => return self.compare_bytes(arguments, true),
            ("strlen", "ip") | ("strnlen", "ipi") | ("strchr", "ppi") | ("memchr", "ppii") => {
                return self.search_bytes(name, arguments);
            }
            (_, "ff" | "fff") if is_uniform && !self.is_strict_float() => {
                let is_quiet = !view.call_effects(inst).overall().writes();
                let Some(op) = theriac_interp::math_function(name, ty, operands.len(), is_quiet)
                else {
                    return Ok(None);
                };
                // C leaves the sign of a zero from `fmin` and `fmax` open.
                let open = Flags::NSZ.when(matches!(op, Op::MinNum | Op::MaxNum));
                self.compute(pure(op, view.flags(inst) | open), arguments.to_vec())?
            }
            _ => return Ok(None),
        }))
    }

    /// Whether a scan certainly ends soon: its length is a small constant, or it reads a constant.
    /// Both functions keep other calls as calls, which then cancel.
    fn is_short(&mut self, pointers: &[Lanes], limit: Option<&Lanes>) -> bool {
        let t = self.t;
        let is_constant = |lanes: &Lanes| {
            let reach = lanes[0].provenance.reach;
            let count = self.env.globals().len() as u64;
            let mut globals =
                (1..=count).filter(|&x| reach.has(x)).filter_map(|x| self.env.global(x));
            !reach.has_unnamed()
                && !reach.has_locals()
                && globals.all(|x| {
                    x.is_constant && t.is_const(x.size) && x.least_size <= KNOWN_SCAN_LIMIT
                })
        };
        let bound = limit.map(|limit| t.unsigned_bounds(limit[0].bits).1);
        bound.is_some_and(|bound| bound.limited(u32::MAX) <= 4 * SCAN_LIMIT as u32)
            || pointers.iter().any(is_constant)
    }

    /// As much of the byte at `index` as the scan `needs`. It must be there if the scan `reaches` it.
    /// Also whether the object may hold it.
    fn scanned_byte(
        &mut self,
        pointer: Lane,
        index: u64,
        reaches: Term,
        needs: Needs,
    ) -> Result<(Lane, Term), Stop> {
        let (t, env) = (self.t, self.env);
        let at = Lane { bits: env.displace(pointer.bits, env.address(index)), ..pointer };
        let (objects, one) = (&self.out.objects, env.address(1));
        let is_inside = objects.holds(env, at.provenance, at.bits, env.address(0), one);
        let is_dead = self.check_access(at, t.ite(reaches, one, env.address(0)), 1, ModRef::READ);
        let mut lanes = self.read(self.state.snapshot.memory, at, Type::I8, 1)?;
        if needs == Needs::ZeroOrNot {
            lanes[0].bits = t.zext(t.not(t.is_zero(lanes[0].bits)), 8);
        }
        let (sampled, is_broken) = self.sample_and_check(lanes.clone());
        let is_undefined = t.and(reaches, t.or(is_dead, is_broken));
        let first = if needs != Needs::Nothing {
            self.undefined_if(is_undefined);
            sampled[0]
        } else {
            self.doubt_if(is_undefined, "`memcmp` reads a byte that is undef or poison");
            self.fixed(lanes)[0]
        };
        let size = self.out.objects.size(env, at.provenance);
        let may_be_inside = t.unsigned_bounds(size).1.low_u64() > index && is_inside != Term::FALSE;
        Ok((first.poisoned_if(t, is_dead), t.bool(may_be_inside)))
    }

    fn limit(&mut self, argument: Option<&Lanes>) -> Term {
        let (t, width) = (self.t, self.env.width);
        argument.map_or(t.ones(width), |lanes| {
            t.zext_or_trunc(self.require_defined(lanes.clone())[0].bits, width)
        })
    }

    fn search_bytes(&mut self, name: &str, arguments: &[Lanes]) -> Result<Option<Lanes>, Stop> {
        let (t, env, finds) = (self.t, self.env, name.ends_with("chr"));
        let limit = arguments.get(if finds { 2 } else { 1 });
        if !self.is_short(&arguments[..1], limit) {
            return Ok(None);
        }
        let limit = self.limit(limit);
        let (pointer, _) = self.range_argument(arguments, 0, limit);
        let needs = if finds { Needs::AllBits } else { Needs::ZeroOrNot };
        let wanted = if finds {
            t.trunc(self.require_defined(arguments[1].clone())[0].bits, 8)
        } else {
            t.zero(8)
        };
        let (mut goes_on, mut steps) = (Term::TRUE, Vec::new());
        for index in 0..=2 * KNOWN_SCAN_LIMIT {
            goes_on = t.and(goes_on, t.ult(env.address(index), limit));
            if goes_on == Term::FALSE {
                break;
            }
            let (Lane { bits: byte, .. }, is_inside) =
                self.scanned_byte(pointer, index, goes_on, needs)?;
            let is_end = t.and(t.bool(name == "strchr"), t.is_zero(byte));
            steps.push((t.and(goes_on, t.eq(byte, wanted)), env.address(index)));
            goes_on = t.and_all([goes_on, is_inside, t.ne(byte, wanted), t.not(is_end)]);
        }
        self.unmodelled_if(goes_on, "a long string");
        let offset =
            steps.iter().rev().fold(limit, |later, &(here, index)| t.ite(here, index, later));
        Ok(Some(
            [if finds {
                let null = env.null();
                let found = Lane { bits: env.displace(pointer.bits, offset), ..pointer };
                Lane::ite(t, t.or_all(steps.iter().map(|step| step.0)), found, null)
            } else {
                env.scalar(
                    t.zext_or_trunc(offset, self.lane_leaf(self.view.ty(self.inst))?.width),
                    Term::FALSE,
                )
            }]
            .into(),
        ))
    }

    fn compare_bytes(
        &mut self,
        arguments: &[Lanes],
        are_strings: bool,
    ) -> Result<Option<Lanes>, Stop> {
        let (t, env) = (self.t, self.env);
        let width = self.lane_leaf(self.view.ty(self.inst))?.width;
        if width <= 8 || !self.is_short(&arguments[..2], arguments.get(2)) {
            return Ok(None);
        }
        let limit = self.limit(arguments.get(2));
        let pointers = [0, 1].map(|index| self.range_argument(arguments, index, limit).0);
        for pointer in pointers.into_iter().filter(|_| !are_strings) {
            self.check_access(pointer, limit, 1, ModRef::READ);
        }
        let needs = if are_strings { Needs::AllBits } else { Needs::Nothing };
        let mut poison = Term::FALSE;
        let (mut goes_on, mut steps) = (Term::TRUE, Vec::new());
        for index in 0..=2 * KNOWN_SCAN_LIMIT {
            goes_on = t.and(goes_on, t.ult(env.address(index), limit));
            if goes_on == Term::FALSE {
                break;
            }
            let (a, a_is_inside) = self.scanned_byte(pointers[0], index, goes_on, needs)?;
            let (b, b_is_inside) = self.scanned_byte(pointers[1], index, goes_on, needs)?;
            poison = t.or(poison, t.and(goes_on, t.or(a.poison, b.poison)));
            let (a, b) = (a.bits, b.bits);
            steps.push((t.and(goes_on, t.ne(a, b)), t.sub(t.zext(a, width), t.zext(b, width))));
            let is_end = t.and(t.bool(are_strings), t.is_zero(a));
            goes_on = t.and_all([goes_on, a_is_inside, b_is_inside, t.eq(a, b), t.not(is_end)]);
        }
        self.unmodelled_if(goes_on, "a long string");
        let usual = steps
            .iter()
            .rev()
            .fold(t.zero(width), |later, &(here, difference)| t.ite(here, difference, later));
        // Only the sign is specified.
        let chosen = self.choose(width, Family::Operation(Choice::Unspecified), false);
        let fits = t.and_all([
            t.not(t.is_zero(usual)),
            t.not(t.is_zero(chosen)),
            t.eq(t.is_negative(chosen), t.is_negative(usual)),
        ]);
        Ok(Some([env.scalar(t.ite(fits, chosen, usual), poison)].into()))
    }
}
