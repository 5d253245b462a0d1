//! The one table of operations. Intrinsics that the optimizer understands are operations too;
//! every other intrinsic is a plain [`Op::Call`].

use crate::Flags;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum OpClass {
    /// Two operands and a result, all of one type.
    Binary,
    Cast,
    /// Any other instruction whose result depends only on its operands.
    Value,
    Other,
    Terminator,
    PureIntrinsic,
    EffectIntrinsic,
    /// A debug record: it has a place in a block, but is not an instruction.
    Record,
    Pseudo,
}

struct Row {
    name: &'static str,
    arity: u8,
    flags: Flags,
    commutative: bool,
}

const ANY: u8 = u8::MAX;

macro_rules! operations {
    ($($op:ident = $name:literal, $class:ident, $arity:expr, $flags:ident $(, $mark:ident)?;)*) => {
        #[doc(alias = "Opcode")]
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
        pub enum Op { $($op),* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op),*];
        }

        static CLASSES: [OpClass; Op::ALL.len()] = [$(OpClass::$class),*];

        static ROWS: [Row; Op::ALL.len()] = [$(Row {
            name: $name,
            arity: $arity,
            flags: Flags::$flags,
            commutative: !stringify!($($mark)?).is_empty(),
        }),*];
    };
}

operations! {
    // These instructions compute a value.
    Add = "add", Binary, 2, WRAP, commutative;
    Mul = "mul", Binary, 2, WRAP, commutative;
    Sub = "sub", Binary, 2, WRAP;
    Shl = "shl", Binary, 2, WRAP;
    UDiv = "udiv", Binary, 2, EXACT;
    SDiv = "sdiv", Binary, 2, EXACT;
    LShr = "lshr", Binary, 2, EXACT;
    AShr = "ashr", Binary, 2, EXACT;
    URem = "urem", Binary, 2, NONE;
    SRem = "srem", Binary, 2, NONE;
    And = "and", Binary, 2, NONE, commutative;
    Xor = "xor", Binary, 2, NONE, commutative;
    Or = "or", Binary, 2, DISJOINT, commutative;
    FAdd = "fadd", Binary, 2, FAST, commutative;
    FMul = "fmul", Binary, 2, FAST, commutative;
    FSub = "fsub", Binary, 2, FAST;
    FDiv = "fdiv", Binary, 2, FAST;
    FRem = "frem", Binary, 2, FAST;
    FNeg = "fneg", Value, 1, FAST;
    Trunc = "trunc", Cast, 1, WRAP;
    ZExt = "zext", Cast, 1, NNEG;
    UIToFP = "uitofp", Cast, 1, NNEG;
    FPTrunc = "fptrunc", Cast, 1, FAST;
    FPExt = "fpext", Cast, 1, FAST;
    SExt = "sext", Cast, 1, NONE;
    FPToUI = "fptoui", Cast, 1, NONE;
    FPToSI = "fptosi", Cast, 1, NONE;
    SIToFP = "sitofp", Cast, 1, NONE;
    PtrToInt = "ptrtoint", Cast, 1, NONE;
    PtrToAddr = "ptrtoaddr", Cast, 1, NONE;
    IntToPtr = "inttoptr", Cast, 1, NONE;
    BitCast = "bitcast", Cast, 1, NONE;
    AddrSpaceCast = "addrspacecast", Cast, 1, NONE;
    ICmp = "icmp", Value, 2, SAMESIGN;
    FCmp = "fcmp", Value, 2, FAST;
    Select = "select", Value, 3, FAST;
    Freeze = "freeze", Value, 1, NONE;
    GetElementPtr = "getelementptr", Value, ANY, GEP;
    ExtractElement = "extractelement", Value, 2, NONE;
    InsertElement = "insertelement", Value, 3, NONE;
    ShuffleVector = "shufflevector", Value, 3, NONE;
    ExtractValue = "extractvalue", Value, ANY, NONE;
    InsertValue = "insertvalue", Value, ANY, NONE;

    // These are the other instructions.
    Phi = "phi", Other, ANY, FAST;
    Call = "call", Other, ANY, FAST;
    Alloca = "alloca", Other, 1, NONE;
    Load = "load", Other, 1, NONE;
    VaArg = "va_arg", Other, 1, NONE;
    Store = "store", Other, 2, NONE;
    AtomicRmw = "atomicrmw", Other, 2, NONE;
    CmpXchg = "cmpxchg", Other, 3, NONE;
    Fence = "fence", Other, 0, NONE;
    LandingPad = "landingpad", Other, ANY, NONE;
    CatchPad = "catchpad", Other, ANY, NONE;
    CleanupPad = "cleanuppad", Other, ANY, NONE;
    Ret = "ret", Terminator, ANY, NONE;
    Br = "br", Terminator, 1, NONE;
    CondBr = "br", Terminator, 3, NONE;
    Switch = "switch", Terminator, ANY, NONE;
    IndirectBr = "indirectbr", Terminator, ANY, NONE;
    Invoke = "invoke", Terminator, ANY, NONE;
    CallBr = "callbr", Terminator, ANY, NONE;
    CatchSwitch = "catchswitch", Terminator, ANY, NONE;
    CleanupRet = "cleanupret", Terminator, ANY, NONE;
    CatchRet = "catchret", Terminator, 2, NONE;
    Resume = "resume", Terminator, 1, NONE;
    Unreachable = "unreachable", Terminator, 0, NONE;

    // These intrinsics are pure functions of their operands.
    Ctpop = "ctpop", PureIntrinsic, 1, NONE;
    Bswap = "bswap", PureIntrinsic, 1, NONE;
    BitReverse = "bitreverse", PureIntrinsic, 1, NONE;
    Abs = "abs", PureIntrinsic, 2, NONE;
    Ctlz = "ctlz", PureIntrinsic, 2, NONE;
    Cttz = "cttz", PureIntrinsic, 2, NONE;
    UCmp = "ucmp", PureIntrinsic, 2, NONE;
    SCmp = "scmp", PureIntrinsic, 2, NONE;
    USubSat = "usub.sat", PureIntrinsic, 2, NONE;
    SSubSat = "ssub.sat", PureIntrinsic, 2, NONE;
    UShlSat = "ushl.sat", PureIntrinsic, 2, NONE;
    SShlSat = "sshl.sat", PureIntrinsic, 2, NONE;
    USubWithOverflow = "usub.with.overflow", PureIntrinsic, 2, NONE;
    SSubWithOverflow = "ssub.with.overflow", PureIntrinsic, 2, NONE;
    UMin = "umin", PureIntrinsic, 2, NONE, commutative;
    UMax = "umax", PureIntrinsic, 2, NONE, commutative;
    SMin = "smin", PureIntrinsic, 2, NONE, commutative;
    SMax = "smax", PureIntrinsic, 2, NONE, commutative;
    Clmul = "clmul", PureIntrinsic, 2, NONE, commutative;
    UAddSat = "uadd.sat", PureIntrinsic, 2, NONE, commutative;
    SAddSat = "sadd.sat", PureIntrinsic, 2, NONE, commutative;
    UAddWithOverflow = "uadd.with.overflow", PureIntrinsic, 2, NONE, commutative;
    SAddWithOverflow = "sadd.with.overflow", PureIntrinsic, 2, NONE, commutative;
    UMulWithOverflow = "umul.with.overflow", PureIntrinsic, 2, NONE, commutative;
    SMulWithOverflow = "smul.with.overflow", PureIntrinsic, 2, NONE, commutative;
    Fshl = "fshl", PureIntrinsic, 3, NONE;
    Fshr = "fshr", PureIntrinsic, 3, NONE;
    SMulFix = "smul.fix", PureIntrinsic, 3, NONE, commutative;
    UMulFix = "umul.fix", PureIntrinsic, 3, NONE, commutative;
    SMulFixSat = "smul.fix.sat", PureIntrinsic, 3, NONE, commutative;
    UMulFixSat = "umul.fix.sat", PureIntrinsic, 3, NONE, commutative;
    Fabs = "fabs", PureIntrinsic, 1, FAST;
    Sqrt = "sqrt", PureIntrinsic, 1, FAST;
    Floor = "floor", PureIntrinsic, 1, FAST;
    Ceil = "ceil", PureIntrinsic, 1, FAST;
    FTrunc = "trunc", PureIntrinsic, 1, FAST;
    Rint = "rint", PureIntrinsic, 1, FAST;
    NearbyInt = "nearbyint", PureIntrinsic, 1, FAST;
    Round = "round", PureIntrinsic, 1, FAST;
    RoundEven = "roundeven", PureIntrinsic, 1, FAST;
    Canonicalize = "canonicalize", PureIntrinsic, 1, FAST;
    Sin = "sin", PureIntrinsic, 1, FAST;
    Cos = "cos", PureIntrinsic, 1, FAST;
    Tan = "tan", PureIntrinsic, 1, FAST;
    Asin = "asin", PureIntrinsic, 1, FAST;
    Acos = "acos", PureIntrinsic, 1, FAST;
    Atan = "atan", PureIntrinsic, 1, FAST;
    Sinh = "sinh", PureIntrinsic, 1, FAST;
    Cosh = "cosh", PureIntrinsic, 1, FAST;
    Tanh = "tanh", PureIntrinsic, 1, FAST;
    Exp = "exp", PureIntrinsic, 1, FAST;
    Exp2 = "exp2", PureIntrinsic, 1, FAST;
    Exp10 = "exp10", PureIntrinsic, 1, FAST;
    Log = "log", PureIntrinsic, 1, FAST;
    Log2 = "log2", PureIntrinsic, 1, FAST;
    Log10 = "log10", PureIntrinsic, 1, FAST;
    CopySign = "copysign", PureIntrinsic, 2, FAST;
    Pow = "pow", PureIntrinsic, 2, FAST;
    Powi = "powi", PureIntrinsic, 2, FAST;
    Ldexp = "ldexp", PureIntrinsic, 2, FAST;
    Atan2 = "atan2", PureIntrinsic, 2, FAST;
    MinNum = "minnum", PureIntrinsic, 2, FAST, commutative;
    MaxNum = "maxnum", PureIntrinsic, 2, FAST, commutative;
    Minimum = "minimum", PureIntrinsic, 2, FAST, commutative;
    Maximum = "maximum", PureIntrinsic, 2, FAST, commutative;
    MinimumNum = "minimumnum", PureIntrinsic, 2, FAST, commutative;
    MaximumNum = "maximumnum", PureIntrinsic, 2, FAST, commutative;
    Fma = "fma", PureIntrinsic, 3, FAST, commutative;
    FMulAdd = "fmuladd", PureIntrinsic, 3, FAST, commutative;
    Frexp = "frexp", PureIntrinsic, 1, NONE;
    Lrint = "lrint", PureIntrinsic, 1, NONE;
    Llrint = "llrint", PureIntrinsic, 1, NONE;
    Lround = "lround", PureIntrinsic, 1, NONE;
    Llround = "llround", PureIntrinsic, 1, NONE;
    FPToUISat = "fptoui.sat", PureIntrinsic, 1, NONE;
    FPToSISat = "fptosi.sat", PureIntrinsic, 1, NONE;
    IsFPClass = "is.fpclass", PureIntrinsic, 2, NONE;
    PtrMask = "ptrmask", PureIntrinsic, 2, NONE;
    Expect = "expect", PureIntrinsic, 2, NONE;
    ExpectWithProbability = "expect.with.probability", PureIntrinsic, 3, NONE;
    ReduceAdd = "vector.reduce.add", PureIntrinsic, 1, NONE;
    ReduceMul = "vector.reduce.mul", PureIntrinsic, 1, NONE;
    ReduceAnd = "vector.reduce.and", PureIntrinsic, 1, NONE;
    ReduceOr = "vector.reduce.or", PureIntrinsic, 1, NONE;
    ReduceXor = "vector.reduce.xor", PureIntrinsic, 1, NONE;
    ReduceUMin = "vector.reduce.umin", PureIntrinsic, 1, NONE;
    ReduceUMax = "vector.reduce.umax", PureIntrinsic, 1, NONE;
    ReduceSMin = "vector.reduce.smin", PureIntrinsic, 1, NONE;
    ReduceSMax = "vector.reduce.smax", PureIntrinsic, 1, NONE;
    ReduceFAdd = "vector.reduce.fadd", PureIntrinsic, 2, FAST;
    ReduceFMul = "vector.reduce.fmul", PureIntrinsic, 2, FAST;
    ReduceFMin = "vector.reduce.fmin", PureIntrinsic, 1, FAST;
    ReduceFMax = "vector.reduce.fmax", PureIntrinsic, 1, FAST;
    ReduceFMinimum = "vector.reduce.fminimum", PureIntrinsic, 1, FAST;
    ReduceFMaximum = "vector.reduce.fmaximum", PureIntrinsic, 1, FAST;
    VectorReverse = "vector.reverse", PureIntrinsic, 1, FAST;
    VectorExtract = "vector.extract", PureIntrinsic, 2, FAST;
    VectorInsert = "vector.insert", PureIntrinsic, 3, FAST;
    VScale = "vscale", PureIntrinsic, 0, NONE;
    StepVector = "stepvector", PureIntrinsic, 0, NONE;

    // These intrinsics touch memory or depend on more than their operands.
    Assume = "assume", EffectIntrinsic, 1, NONE;
    LifetimeStart = "lifetime.start", EffectIntrinsic, 1, NONE;
    LifetimeEnd = "lifetime.end", EffectIntrinsic, 1, NONE;
    NoAliasScopeDecl = "experimental.noalias.scope.decl", EffectIntrinsic, 1, NONE;
    IsConstant = "is.constant", EffectIntrinsic, 1, NONE;
    Memcpy = "memcpy", EffectIntrinsic, 4, NONE;
    MemcpyInline = "memcpy.inline", EffectIntrinsic, 4, NONE;
    Memmove = "memmove", EffectIntrinsic, 4, NONE;
    Memset = "memset", EffectIntrinsic, 4, NONE;
    MemsetInline = "memset.inline", EffectIntrinsic, 4, NONE;
    ObjectSize = "objectsize", EffectIntrinsic, 4, NONE;
    Trap = "trap", EffectIntrinsic, 0, NONE;
    DoNothing = "donothing", EffectIntrinsic, 0, NONE;
    SideEffect = "sideeffect", EffectIntrinsic, 0, NONE;

    // These nodes of a function are not instructions.
    DbgValue = "dbg_value", Record, ANY, NONE;
    DbgDeclare = "dbg_declare", Record, ANY, NONE;
    DbgDeclareValue = "dbg_declare_value", Record, ANY, NONE;
    DbgAssign = "dbg_assign", Record, ANY, NONE;
    DbgLabel = "dbg_label", Record, ANY, NONE;
    Argument = "argument", Pseudo, 0, NONE;
    Placeholder = "placeholder", Pseudo, 0, NONE;
    Erased = "erased", Pseudo, 0, NONE;
    NotLocal = "notlocal", Pseudo, 0, NONE;
    LocalMetadata = "localmetadata", Pseudo, 1, NONE;
}

/// Returns where a class's operations start and end, since two comparisons are faster than a table.
const fn span(class: OpClass) -> (u8, u8) {
    let mut first = 0;
    while CLASSES[first] as u8 != class as u8 {
        first += 1;
    }
    let (mut end, mut index) = (first, first);
    while index < CLASSES.len() {
        if CLASSES[index] as u8 == class as u8 {
            assert!(end == index, "a class's operations must be listed together");
            end += 1;
        }
        index += 1;
    }
    (first as u8, end as u8)
}

impl Op {
    #[inline(always)]
    fn is_in(self, (first, end): (u8, u8)) -> bool {
        (self as u8).wrapping_sub(first) < end - first
    }

    #[inline]
    fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    /// Returns the keyword, or an intrinsic's name without `llvm.` and type suffixes.
    #[inline]
    pub fn name(self) -> &'static str {
        self.row().name
    }

    #[inline]
    pub fn class(self) -> OpClass {
        CLASSES[self as usize]
    }

    /// Returns the number of operands, where it is fixed. Operand bundles do not count.
    pub fn arity(self) -> Option<usize> {
        (self.row().arity != ANY).then_some(self.row().arity.into())
    }

    /// Returns the flags that the operation may carry. Fast-math flags also need a floating-point
    /// type.
    #[inline]
    pub fn allowed_flags(self) -> Flags {
        self.row().flags
    }

    /// Returns whether the first two operands can be exchanged.
    #[inline]
    pub fn is_commutative(self) -> bool {
        self.row().commutative
    }

    /// Returns the intrinsic with this [name](Op::name).
    pub fn from_intrinsic_name(name: &str) -> Option<Op> {
        Op::ALL.iter().copied().find(|op| op.is_intrinsic() && op.name() == name)
    }

    #[inline]
    pub fn is_binary(self) -> bool {
        self.is_in(const { span(OpClass::Binary) })
    }

    #[inline]
    pub fn is_cast(self) -> bool {
        self.is_in(const { span(OpClass::Cast) })
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        self.is_in(const { span(OpClass::Terminator) })
    }

    #[inline]
    pub fn is_record(self) -> bool {
        self.is_in(const { span(OpClass::Record) })
    }

    #[inline]
    pub fn is_intrinsic(self) -> bool {
        self.is_in(const { span(OpClass::PureIntrinsic) })
            | self.is_in(const { span(OpClass::EffectIntrinsic) })
    }

    /// Returns whether it only computes a result from its operands. It may still be undefined
    /// behaviour, as a division by zero is.
    #[inline]
    pub fn is_pure(self) -> bool {
        self.is_in(const { (0, span(OpClass::Other).0) })
            | self.is_in(const { span(OpClass::PureIntrinsic) })
    }

    /// Returns whether its last operand is a callee.
    #[inline]
    pub fn has_callee(self) -> bool {
        matches!(self, Op::Call | Op::Invoke | Op::CallBr)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Op::Shl | Op::LShr | Op::AShr)
    }

    pub fn is_exception_pad(self) -> bool {
        matches!(self, Op::LandingPad | Op::CatchPad | Op::CleanupPad | Op::CatchSwitch)
    }
}

#[cfg(test)]
mod tests {
    use super::{Op, OpClass::*};

    #[test]
    fn purity_follows_the_class() {
        for op in Op::ALL {
            let is_pure = matches!(op.class(), Binary | Cast | Value | PureIntrinsic);
            assert_eq!(op.is_pure(), is_pure, "{op:?}");
        }
    }
}
