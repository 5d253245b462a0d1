//! What an instruction holds beside its operation, type, flags and operands.

use crate::attributes::Handle;
use crate::{AttrList, Context, Symbol, Type};
use smallvec::SmallVec;
use theriac_base::{FloatPredicate, IntPredicate};

/// Two instructions with equal operation, type, detail and operands do the same thing.
///
/// | Operation | Detail | Operands |
/// |---|---|---|
/// | `icmp`, `fcmp` | `IntCompare`, `FloatCompare` | left, right |
/// | `getelementptr` | `Gep` | base, indices |
/// | `alloca` | `Alloca` | count |
/// | `load`; `store`; `fence` | `Access` | pointer; value, pointer; none |
/// | `atomicrmw`; `cmpxchg` | `Access` | pointer, value; pointer, expected, new |
/// | `extractvalue`; `insertvalue` | | aggregate, `i32` indices; aggregate, value, `i32` indices |
/// | `shufflevector` | | left, right, constant mask |
/// | `phi` | `Phi` | incoming values; see [`Function::incoming`](crate::Function::incoming) |
/// | intrinsics | `Call` | arguments, bundle operands |
/// | `call` | `Call` | arguments, bundle operands, callee |
/// | `invoke`, `callbr` | `Call` | arguments, bundle operands, destinations, callee |
/// | `br`; conditional `br` | | destination; condition, if true, if false |
/// | `switch` | | condition, default, then each case's value and destination |
/// | `indirectbr` | | address, destinations |
/// | `landingpad` | `Cleanup` if it is one | clauses: a filter has an array type |
/// | `catchpad`, `cleanuppad` | | parent pad, arguments |
/// | `catchswitch` | `Unwinds` if it names a block | parent pad, that block, handlers |
/// | `catchret`; `cleanupret` | | pad, destination; pad, unwind destination if any |
/// | `#dbg_value`, `#dbg_declare` | `ArgList` for a `!DIArgList` | variable, expression, locations |
/// | `#dbg_assign` | likewise | variable, expression, id, address, its expression, locations |
/// | `#dbg_label` | | label |
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Detail {
    None,
    IntCompare(IntPredicate),
    FloatCompare(FloatPredicate),
    /// The source element type.
    Gep(Type),
    Alloca {
        ty: Type,
        align: Align,
        inalloca: bool,
        swifterror: bool,
    },
    Access(Access),
    Call(CallSiteId),
    /// The incoming blocks are stored this many operand slots after the values.
    Phi {
        capacity: u32,
    },
    Cleanup,
    Unwinds,
    ArgList,
}

/// A power of two, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub struct Align(u8);

impl Align {
    pub const ONE: Align = Align(0);
    pub const MAX: Align = Align(32);

    pub const fn from_log2(log2: u8) -> Align {
        Align(log2)
    }

    pub fn from_bytes(bytes: u64) -> Option<Align> {
        bytes.is_power_of_two().then_some(Align(bytes.trailing_zeros() as u8))
    }

    pub fn log2(self) -> u8 {
        self.0
    }

    pub fn bytes(self) -> u64 {
        1 << self.0
    }

    pub fn round_up(self, size: u64) -> u64 {
        size.wrapping_add(self.bytes() - 1) & !(self.bytes() - 1)
    }

    /// Returns the alignment of an address `offset` bytes from one with this alignment.
    pub fn at_offset(self, offset: u64) -> Align {
        Align(self.0.min(offset.trailing_zeros() as u8))
    }
}

/// Defines an enum whose variants are spelt by keywords.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $($name::$variant => $text),* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some($name::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(crate) use keywords;

keywords! {
    /// The orderings are sorted by strength, except that neither of `Acquire` and `Release` implies
    /// the other.
    AtomicOrdering {
        NotAtomic = "", Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire",
        Release = "release", AcqRel = "acq_rel", SeqCst = "seq_cst",
    }
}

keywords! {
    RmwOp {
        Xchg = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd", FSub = "fsub",
        FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
    }
}

impl RmwOp {
    /// Returns the operation on the old value and the operand that gives the new value, where one
    /// does.
    pub fn operation(self) -> Option<theriac_base::Op> {
        use theriac_base::Op;
        Some(match self {
            RmwOp::Add => Op::Add,
            RmwOp::Sub => Op::Sub,
            RmwOp::And => Op::And,
            RmwOp::Or => Op::Or,
            RmwOp::Xor => Op::Xor,
            RmwOp::Max => Op::SMax,
            RmwOp::Min => Op::SMin,
            RmwOp::UMax => Op::UMax,
            RmwOp::UMin => Op::UMin,
            RmwOp::USubSat => Op::USubSat,
            RmwOp::FAdd => Op::FAdd,
            RmwOp::FSub => Op::FSub,
            RmwOp::FMax => Op::MaxNum,
            RmwOp::FMin => Op::MinNum,
            RmwOp::FMaximum => Op::Maximum,
            RmwOp::FMinimum => Op::Minimum,
            RmwOp::Xchg | RmwOp::Nand | RmwOp::UIncWrap | RmwOp::UDecWrap | RmwOp::USubCond => {
                return None;
            }
        })
    }
}

keywords! {
    TailKind { None = "", Tail = "tail", MustTail = "musttail", NoTail = "notail" }
}

/// A synchronization scope; see [`Context::sync_scope`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SyncScope(u8);

impl SyncScope {
    pub const SYSTEM: SyncScope = SyncScope(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Access {
    pub align: Align,
    pub volatile: bool,
    pub ordering: AtomicOrdering,
    pub scope: SyncScope,
    /// The ordering of a `cmpxchg` that fails.
    pub failure_ordering: AtomicOrdering,
    /// Whether a `cmpxchg` may fail spuriously.
    pub weak: bool,
    /// The operation of an `atomicrmw`.
    pub rmw: RmwOp,
}

impl Access {
    /// Makes an access that is neither volatile nor atomic.
    pub const fn simple(align: Align) -> Access {
        Access {
            align,
            volatile: false,
            ordering: AtomicOrdering::NotAtomic,
            scope: SyncScope::SYSTEM,
            failure_ordering: AtomicOrdering::NotAtomic,
            weak: false,
            rmw: RmwOp::Xchg,
        }
    }

    pub fn is_atomic(self) -> bool {
        self.ordering != AtomicOrdering::NotAtomic
    }

    pub fn is_simple(self) -> bool {
        !self.volatile && !self.is_atomic()
    }

    /// Returns whether the access is not volatile, and at most `unordered`.
    pub fn is_unordered(self) -> bool {
        !self.volatile && self.ordering <= AtomicOrdering::Unordered
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct CallSiteId(pub(crate) Handle);

impl CallSiteId {
    /// The id of [`CallSite::default`], which a new call to an intrinsic has.
    pub const PLAIN: CallSiteId = CallSiteId(Handle::FIRST);
}

#[doc(alias = "OperandBundleUse")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Bundle {
    pub tag: Symbol,
    pub operand_count: u32,
}

#[doc(alias = "CallBase")]
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct CallSite {
    /// The callee's type. It is `void` for an intrinsic operation, whose type follows from its
    /// operands.
    pub function_type: Type,
    pub attributes: AttrList,
    /// LLVM's number for the calling convention, in which 0 is C.
    pub calling_convention: u16,
    pub tail: TailKind,
    pub bundles: SmallVec<[Bundle; 1]>,
}

impl Default for CallSite {
    fn default() -> Self {
        CallSite {
            function_type: Type::VOID,
            attributes: AttrList::EMPTY,
            calling_convention: 0,
            tail: TailKind::None,
            bundles: SmallVec::new(),
        }
    }
}

impl Context {
    pub fn intern_call_site(&self, site: CallSite) -> CallSiteId {
        let (list, has_bundles) = (site.attributes.0, !site.bundles.is_empty());
        CallSiteId(Handle::of_call_site(self.call_sites.intern(site), list, has_bundles))
    }

    #[inline]
    pub fn call_site(&self, id: CallSiteId) -> &CallSite {
        self.call_sites.get(id.0.index())
    }

    /// Interns a scope by name. The empty name is the system scope. Returns `None` past 256 scopes.
    pub fn sync_scope(&self, name: &[u8]) -> Option<SyncScope> {
        u8::try_from(self.sync_scopes.intern(name.into())).ok().map(SyncScope)
    }

    pub fn sync_scope_name(&self, scope: SyncScope) -> &[u8] {
        self.sync_scopes.get(scope.0.into())
    }
}
