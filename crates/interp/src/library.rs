//! Functions of the C and C++ libraries whose meaning LLVM knows.

use theriac_base::{ApInt, IntPredicate, Op};
use theriac_ir::{Attr, AttrKind, Type};

use crate::calls::Invocation;
use crate::machine::{Flow, Machine};
use crate::{Byte, Layout, ObjectKind, Pointer, Val, Why};

/// The bits of `allockind`.
const ALLOC: u64 = 1;
const REALLOC: u64 = 2;
const FREE: u64 = 4;
const ZEROED: u64 = 16;

/// Each name without its `f` or `l`, and whether it may set `errno`.
const MATH: [(&str, Op, bool); 28] = [
    ("fabs", Op::Fabs, false),
    ("copysign", Op::CopySign, false),
    ("floor", Op::Floor, false),
    ("ceil", Op::Ceil, false),
    ("trunc", Op::FTrunc, false),
    ("round", Op::Round, false),
    ("roundeven", Op::RoundEven, false),
    ("rint", Op::Rint, false),
    ("nearbyint", Op::NearbyInt, false),
    ("fmin", Op::MinNum, false),
    ("fmax", Op::MaxNum, false),
    ("sqrt", Op::Sqrt, true),
    ("fmod", Op::FRem, true),
    ("sin", Op::Sin, true),
    ("cos", Op::Cos, true),
    ("tan", Op::Tan, true),
    ("asin", Op::Asin, true),
    ("acos", Op::Acos, true),
    ("atan", Op::Atan, true),
    ("atan2", Op::Atan2, true),
    ("sinh", Op::Sinh, true),
    ("cosh", Op::Cosh, true),
    ("tanh", Op::Tanh, true),
    ("exp", Op::Exp, true),
    ("exp2", Op::Exp2, true),
    ("log", Op::Log, true),
    ("log10", Op::Log10, true),
    ("pow", Op::Pow, true),
];

/// The operation that a function of the math library is, on `arity` floats of type `ty`. One that
/// may set `errno` counts only if the call `is_quiet`.
pub fn math_function(name: &str, ty: Type, arity: usize, is_quiet: bool) -> Option<Op> {
    let suffix = match ty.float_kind()?.name() {
        "float" => "f",
        "double" => "",
        _ => "l",
    };
    let known = MATH.iter().find(|(base, op, sets_errno)| {
        name.strip_suffix(suffix) == Some(base)
            && op.arity() == Some(arity)
            && (is_quiet || !sets_errno)
    });
    known.map(|row| row.1)
}

/// What an allocation function is asked for, by the positions of its arguments.
#[derive(Default)]
struct Request {
    size: usize,
    count: Option<usize>,
    align: Option<usize>,
    /// The allocation to replace.
    old: Option<usize>,
    zeroed: bool,
    never_null: bool,
}

/// The result and then the parameters: `p` for a pointer, `i` an integer, `f` a float, `v` void.
fn signature(call: &Invocation) -> String {
    let letter = |ty: &Type| match *ty {
        Type::VOID => 'v',
        ty if ty.is_pointer() => 'p',
        ty if ty.is_int() => 'i',
        ty if ty.is_float() => 'f',
        _ => '?',
    };
    std::iter::once(&call.result_type).chain(&call.types).map(letter).collect()
}

impl Machine<'_> {
    /// `None` if the function is not one that is built in.
    pub fn library(&mut self, name: &[u8], call: &Invocation) -> Flow<Option<Val>> {
        let (name, signature) = (String::from_utf8_lossy(name), signature(call));
        if !self.options.whole_program && self.view().library_function(call.inst).is_none() {
            return self.declared_allocator(call);
        }
        let request = Request::default();
        let result = match (&*name, &*signature) {
            ("malloc", "pi") => self.allocate_for(call, request)?,
            ("calloc", "pii") => {
                self.allocate_for(call, Request { count: Some(1), zeroed: true, ..request })?
            }
            ("realloc", "ppi") => {
                self.allocate_for(call, Request { size: 1, old: Some(0), ..request })?
            }
            ("aligned_alloc" | "memalign", "pii") => {
                self.allocate_for(call, Request { size: 1, align: Some(0), ..request })?
            }
            ("_Znwm" | "_Znam" | "_Znwj" | "_Znaj", "pi") => {
                self.allocate_for(call, Request { never_null: true, ..request })?
            }
            ("free" | "_ZdlPv" | "_ZdaPv", "vp") | ("_ZdlPvm" | "_ZdaPvm", "vpi") => {
                self.free(call, 0)?
            }
            ("memcpy", "pppi") => {
                self.transfer(Op::Memcpy, call).map(|()| call.arguments[0].clone())?
            }
            ("memmove", "pppi") => {
                self.transfer(Op::Memmove, call).map(|()| call.arguments[0].clone())?
            }
            ("memset", "ppii") => {
                self.transfer(Op::Memset, call).map(|()| call.arguments[0].clone())?
            }
            ("memcmp" | "bcmp", "ippi") => self.compare_bytes(call, false)?,
            ("strcmp", "ipp") | ("strncmp", "ippi") => self.compare_bytes(call, true)?,
            ("strlen", "ip") | ("strnlen", "ipi") => {
                let limit =
                    if call.types.len() == 2 { self.size_argument(call, 1)? } else { u64::MAX };
                let length = self.string_length(call, 0, limit)?;
                Val::int(self.width(call.result_type)?, length)
            }
            ("strchr", "ppi") | ("memchr", "ppii") => self.find_byte(call)?,
            ("strcpy", "ppp") => {
                let size = self.string_length(call, 1, u64::MAX)? + 1;
                let (to, from) = (self.pointer_argument(call, 0)?, self.pointer_argument(call, 1)?);
                self.copy((to, 1), (from, 1), size, false)?;
                Val::Pointer(to)
            }
            ("abs" | "labs" | "llabs", "ii") if call.types[0] == call.result_type => {
                let abs = self.pure(
                    Op::Abs,
                    call.result_type,
                    theriac_base::Flags::NONE,
                    &[call.types[0], Type::I1],
                );
                self.apply(abs, &[call.arguments[0].clone(), Val::int(1, 1)])?
            }
            ("ffs" | "ffsl" | "ffsll", "ii") => {
                let value = self.integer(
                    &call.arguments[0],
                    call.types[0],
                    "the argument of a library function",
                )?;
                Val::int(
                    self.width(call.result_type)?,
                    if value.is_zero() { 0 } else { u64::from(value.trailing_zeros()) + 1 },
                )
            }
            (_, "ff" | "fff") => return self.math(&name, call),
            _ => return self.declared_allocator(call),
        };
        Ok(Some(result))
    }

    fn math(&mut self, name: &str, call: &Invocation) -> Flow<Option<Val>> {
        let is_quiet =
            self.options.whole_program || !self.view().call_effects(call.inst).overall().writes();
        let known = math_function(name, call.result_type, call.types.len(), is_quiet);
        let Some(op) = known.filter(|_| call.types.iter().all(|&ty| ty == call.result_type)) else {
            return Ok(None);
        };
        // C leaves the sign of a zero from `fmin` and `fmax` open.
        let open = theriac_base::Flags::NSZ
            .when(matches!(op, Op::MinNum | Op::MaxNum) && !self.options.whole_program);
        let pure =
            self.pure(op, call.result_type, self.view().flags(call.inst) | open, &call.types);
        self.apply(pure, &call.arguments).map(Some)
    }

    /// A function with an `allockind` attribute.
    pub fn declared_allocator(&mut self, call: &Invocation) -> Flow<Option<Val>> {
        let Some(&Attr::Int(_, kind)) = call.attr(AttrKind::AllocKind) else { return Ok(None) };
        let is_opted_out = call.has(AttrKind::NoBuiltin) && !call.has(AttrKind::Builtin);
        if is_opted_out && !self.options.whole_program {
            return Ok(None);
        }
        let (old, signature) = (call.parameter_with(AttrKind::AllocPtr), signature(call));
        if let Some(old) = old.filter(|_| kind & FREE != 0 && signature.starts_with('v')) {
            return self.free(call, old).map(Some);
        }
        let Some(&Attr::Int(_, positions)) = call.attr(AttrKind::AllocSize) else {
            return Ok(None);
        };
        let (size, count) =
            ((positions >> 32) as usize, Some(positions as u32).filter(|&count| count != u32::MAX));
        let count = count.map(|count| count as usize);
        if kind & (ALLOC | REALLOC) == 0
            || !signature.starts_with('p')
            || size.max(count.unwrap_or(0)) >= call.types.len()
        {
            return Ok(None);
        }
        let align = call.parameter_with(AttrKind::AllocAlign);
        self.allocate_for(
            call,
            Request { size, count, align, old, zeroed: kind & ZEROED != 0, never_null: false },
        )
        .map(Some)
    }

    fn allocate_for(&mut self, call: &Invocation, request: Request) -> Flow<Val> {
        let count = request.count.map_or(Ok(1), |count| self.size_argument(call, count))?;
        let size = self.size_argument(call, request.size)?.saturating_mul(count);
        let sets = call.result_sets();
        let natural = u64::from(self.width(call.result_type)?) / 4;
        let align = request
            .align
            .map_or(Ok(natural.next_power_of_two()), |align| self.size_argument(call, align))?;
        let promised = sets.iter().filter_map(|set| set.int(AttrKind::Align)).max().unwrap_or(1);
        let never_null = request.never_null
            || sets
                .iter()
                .any(|set| set.has(AttrKind::NonNull) || set.has(AttrKind::Dereferenceable));
        let null = Val::Pointer(self.null(call.result_type));
        let old = match request.old.map(|old| self.pointer_argument(call, old)).transpose()? {
            Some(pointer) if pointer.address != 0 => Some((pointer, self.freeable(pointer)?)),
            _ => None,
        };
        if let Some((_, id)) = old.filter(|_| size == 0) {
            self.release(id);
            return Ok(null);
        }
        if !align.is_power_of_two() || !never_null && self.choose(Why::Allocation) {
            return Ok(null);
        }
        let fill = if request.zeroed { Byte::Bits(0) } else { self.uninitialized() };
        let layout = Layout { size, align: align.max(promised) };
        let Some(fresh) = self.allocate(ObjectKind::Heap, layout, call.result_type, fill)? else {
            return if never_null {
                self.unsupported("an allocation that cannot fail, and has no room")
            } else {
                Ok(null)
            };
        };
        if let Some((pointer, id)) = old {
            let kept = size.min(self.object(id).size);
            self.copy((fresh, 1), (pointer, 1), kept, false)?;
            self.release(id);
        }
        Ok(Val::Pointer(fresh))
    }

    fn free(&mut self, call: &Invocation, index: usize) -> Flow<Val> {
        let pointer = self.pointer_argument(call, index)?;
        if pointer.address != 0 {
            let id = self.freeable(pointer)?;
            self.release(id);
        }
        Ok(Val::void())
    }

    fn character(&mut self, string: Pointer, index: u64) -> Flow<u8> {
        self.spend(1)?;
        let byte = self.load(string.offset_by(index), Type::I8, 1)?;
        Ok(self.integer(&byte, Type::I8, "a byte that a library function tests")?.low_u64() as u8)
    }

    /// Bits or poison. `memcmp` may become loads and a comparison, so it takes any byte.
    fn compared_byte(&mut self, bytes: Pointer, index: u64) -> Flow<Val> {
        self.spend(1)?;
        let byte = self.load(bytes.offset_by(index), Type::I8, 1)?;
        if !byte.is_fixed() && self.harshly() {
            return Ok(Val::Poison(self.birth(crate::Cause::Uninitialized)));
        }
        self.sample(&byte, Type::I8)
    }

    /// A byte may have undef bits, as long as they do not decide whether it is zero.
    fn string_length(&mut self, call: &Invocation, argument: usize, limit: u64) -> Flow<u64> {
        for index in 0..limit {
            self.spend(1)?;
            let string = self.pointer_argument(call, argument)?;
            let byte = self.load(string.offset_by(index), Type::I8, 1)?;
            let is_end = match byte.as_bits() {
                Some(bits) => bits.is_zero(),
                None => {
                    let is_end =
                        self.compare(IntPredicate::Eq, Type::I8, &byte, &Val::int(8, 0))?;
                    self.integer(&is_end, Type::I1, "a byte that a library function tests")?
                        .is_one()
                }
            };
            if is_end {
                return Ok(index);
            }
        }
        Ok(limit)
    }

    /// The first of the `limit` bytes behind an argument that `stops` the scan, with its offset.
    fn scan(
        &mut self,
        call: &Invocation,
        argument: usize,
        limit: u64,
        stops: impl Fn(u8) -> bool,
    ) -> Flow<Option<(u64, u8)>> {
        for index in 0..limit {
            let string = self.pointer_argument(call, argument)?;
            let byte = self.character(string, index)?;
            if stops(byte) {
                return Ok(Some((index, byte)));
            }
        }
        Ok(None)
    }

    fn find_byte(&mut self, call: &Invocation) -> Flow<Val> {
        let is_string = call.types.len() == 2;
        let wanted = self
            .integer(&call.arguments[1], call.types[1], "the argument of a library function")?
            .low_u64() as u8;
        let limit = if is_string { u64::MAX } else { self.size_argument(call, 2)? };
        match self.scan(call, 0, limit, |byte| byte == wanted || is_string && byte == 0)? {
            Some((offset, byte)) if byte == wanted => {
                Ok(Val::Pointer(self.pointer_argument(call, 0)?.offset_by(offset)))
            }
            _ => self.zero(call.result_type),
        }
    }

    fn compare_bytes(&mut self, call: &Invocation, strings: bool) -> Flow<Val> {
        let limit = if call.types.len() == 3 { self.size_argument(call, 2)? } else { u64::MAX };
        let width = self.width(call.result_type)?;
        for index in 0..limit {
            let (first, second) =
                (self.pointer_argument(call, 0)?, self.pointer_argument(call, 1)?);
            if index == 0 && !strings {
                self.locate(first, limit)?;
                self.locate(second, limit)?;
            }
            let (a, b) = if strings {
                (self.character(first, index)?, self.character(second, index)?)
            } else {
                match [self.compared_byte(first, index)?, self.compared_byte(second, index)?] {
                    [Val::Bits(a), Val::Bits(b)] => (a.low_u64() as u8, b.low_u64() as u8),
                    [poison @ Val::Poison(_), _] | [_, poison] => return Ok(poison),
                }
            };
            if a != b {
                return Ok(Val::Bits(self.any_with_sign(width, i64::from(a) - i64::from(b))));
            }
            if strings && a == 0 {
                break;
            }
        }
        Ok(Val::int(width, 0))
    }

    /// Chooses any number with the sign of `usual`, since only the sign of a comparison is
    /// specified.
    fn any_with_sign(&mut self, width: u32, usual: i64) -> ApInt {
        let chosen = self.choose_bits(Why::Value(theriac_semantics::Choice::Unspecified), width);
        let fits = !chosen.is_zero() && chosen.is_negative() == (usual < 0);
        if fits { chosen } else { ApInt::from_i64(width, usual) }
    }
}
