//! The numbers of operations, flags and the properties of globals.

use crate::error::{Read, entry, fail, require};
use theriac_base::{Flags, FloatKind, FloatPredicate, IntPredicate, Op};
use theriac_ir::{
    Align, AtomicOrdering, ComdatKind, Detail, DllStorage, Linkage, RmwOp, Sanitizer, ThreadLocal,
    Type, UnnamedAddr, Visibility,
};

/// An enumeration. If a member has several numbers, the first is the one that is written.
pub struct Table<T: 'static> {
    /// What a member is called in a message.
    pub what: &'static str,
    pub rows: &'static [(u8, T)],
}

impl<T: Copy + PartialEq> Table<T> {
    #[inline]
    pub fn find(&self, number: u64) -> Option<T> {
        self.rows.iter().find(|row| u64::from(row.0) == number).map(|row| row.1)
    }

    #[inline]
    pub fn decode(&self, number: u64) -> Read<T> {
        match self.find(number) {
            Some(member) => Ok(member),
            None => fail!("LLVM 22 has no {} with the number {number}", self.what),
        }
    }

    #[inline]
    pub fn number(&self, member: T) -> Option<u64> {
        self.rows.iter().find(|row| row.1 == member).map(|row| row.0.into())
    }

    #[inline]
    pub fn encode(&self, member: T) -> u64 {
        self.number(member).expect("every member has a number")
    }
}

macro_rules! tables {
    ($($name:ident: $ty:ty = $what:literal [$($number:literal => $member:expr),* $(,)?])*) => {
        $(pub const $name: Table<$ty> = Table { what: $what, rows: &[$(($number, $member)),*] };)*
    };
}

tables! {
    PLAIN_TYPES: Type = "type" [
        2 => Type::VOID, 5 => Type::LABEL, 16 => Type::METADATA, 22 => Type::TOKEN,
        24 => Type::X86_AMX,
    ]
    FLOAT_TYPES: FloatKind = "type" [
        3 => FloatKind::Float, 4 => FloatKind::Double, 10 => FloatKind::Half,
        13 => FloatKind::X86Fp80, 14 => FloatKind::Fp128, 15 => FloatKind::PpcFp128,
        23 => FloatKind::BFloat,
    ]
    INT_OPERATIONS: Op = "operation on integers" [
        0 => Op::Add, 1 => Op::Sub, 2 => Op::Mul, 3 => Op::UDiv, 4 => Op::SDiv, 5 => Op::URem,
        6 => Op::SRem, 7 => Op::Shl, 8 => Op::LShr, 9 => Op::AShr, 10 => Op::And, 11 => Op::Or,
        12 => Op::Xor,
    ]
    FLOAT_OPERATIONS: Op = "operation on floats" [
        0 => Op::FAdd, 1 => Op::FSub, 2 => Op::FMul, 4 => Op::FDiv, 6 => Op::FRem,
    ]
    UNARY_OPERATIONS: Op = "unary operation" [0 => Op::FNeg]
    CASTS: Op = "cast" [
        0 => Op::Trunc, 1 => Op::ZExt, 2 => Op::SExt, 3 => Op::FPToUI, 4 => Op::FPToSI,
        5 => Op::UIToFP, 6 => Op::SIToFP, 7 => Op::FPTrunc, 8 => Op::FPExt, 9 => Op::PtrToInt,
        10 => Op::IntToPtr, 11 => Op::BitCast, 12 => Op::AddrSpaceCast, 13 => Op::PtrToAddr,
    ]
    RMW_OPERATIONS: RmwOp = "atomicrmw operation" [
        0 => RmwOp::Xchg, 1 => RmwOp::Add, 2 => RmwOp::Sub, 3 => RmwOp::And, 4 => RmwOp::Nand,
        5 => RmwOp::Or, 6 => RmwOp::Xor, 7 => RmwOp::Max, 8 => RmwOp::Min, 9 => RmwOp::UMax,
        10 => RmwOp::UMin, 11 => RmwOp::FAdd, 12 => RmwOp::FSub, 13 => RmwOp::FMax,
        14 => RmwOp::FMin, 15 => RmwOp::UIncWrap, 16 => RmwOp::UDecWrap, 17 => RmwOp::USubCond,
        18 => RmwOp::USubSat, 19 => RmwOp::FMaximum, 20 => RmwOp::FMinimum,
    ]
    ORDERINGS: AtomicOrdering = "atomic ordering" [
        1 => AtomicOrdering::Unordered, 2 => AtomicOrdering::Monotonic,
        3 => AtomicOrdering::Acquire, 4 => AtomicOrdering::Release, 5 => AtomicOrdering::AcqRel,
        6 => AtomicOrdering::SeqCst,
    ]
    LINKAGES: Linkage = "linkage" [
        0 => Linkage::External, 2 => Linkage::Appending, 3 => Linkage::Internal,
        7 => Linkage::ExternWeak, 8 => Linkage::Common, 9 => Linkage::Private,
        12 => Linkage::AvailableExternally, 16 => Linkage::Weak, 17 => Linkage::WeakOdr,
        18 => Linkage::LinkOnce, 19 => Linkage::LinkOnceOdr,
        // Zig writes these older numbers.
        1 => Linkage::Weak, 10 => Linkage::WeakOdr, 4 => Linkage::LinkOnce,
        11 => Linkage::LinkOnceOdr,
    ]
    VISIBILITIES: Visibility = "visibility" [
        0 => Visibility::Default, 1 => Visibility::Hidden, 2 => Visibility::Protected,
    ]
    DLL_STORAGES: Option<DllStorage> = "DLL storage class" [
        0 => None, 1 => Some(DllStorage::Import), 2 => Some(DllStorage::Export),
    ]
    THREAD_LOCAL_MODELS: Option<ThreadLocal> = "thread-local model" [
        0 => None, 1 => Some(ThreadLocal::GeneralDynamic), 2 => Some(ThreadLocal::LocalDynamic),
        3 => Some(ThreadLocal::InitialExec), 4 => Some(ThreadLocal::LocalExec),
    ]
    UNNAMED_ADDRS: Option<UnnamedAddr> = "kind of unnamed_addr" [
        0 => None, 1 => Some(UnnamedAddr::Global), 2 => Some(UnnamedAddr::Local),
    ]
    COMDAT_KINDS: ComdatKind = "kind of comdat" [
        1 => ComdatKind::Any, 2 => ComdatKind::ExactMatch, 3 => ComdatKind::Largest,
        4 => ComdatKind::NoDeduplicate, 5 => ComdatKind::SameSize,
    ]
    CODE_MODELS: &[u8] = "code model" [
        1 => b"tiny", 2 => b"small", 3 => b"kernel", 4 => b"medium", 5 => b"large",
    ]
    // These numbers are the bits of a mask.
    SANITIZERS: Sanitizer = "sanitizer" [
        1 => Sanitizer::NoAddress, 2 => Sanitizer::NoHwAddress, 4 => Sanitizer::Memtag,
        8 => Sanitizer::DynamicInit,
    ]
}

/// Returns the binary operation with this number on lanes of this type.
pub fn decode_binary(number: u64, lane: Type) -> Read<Op> {
    if lane.is_float() { FLOAT_OPERATIONS.decode(number) } else { INT_OPERATIONS.decode(number) }
}

pub fn encode_binary(op: Op) -> u64 {
    INT_OPERATIONS.number(op).unwrap_or_else(|| FLOAT_OPERATIONS.encode(op))
}

const FIRST_INT_PREDICATE: u64 = 32;

#[inline]
pub fn decode_predicate(number: u64) -> Read<(Op, Detail)> {
    Ok(match number.checked_sub(FIRST_INT_PREDICATE) {
        Some(index) => {
            (Op::ICmp, Detail::IntCompare(*entry(&IntPredicate::ALL, index, "icmp predicate")?))
        }
        None => {
            let predicate = *entry(&FloatPredicate::ALL, number, "fcmp predicate")?;
            (Op::FCmp, Detail::FloatCompare(predicate))
        }
    })
}

pub fn encode_int_predicate(predicate: IntPredicate) -> u64 {
    FIRST_INT_PREDICATE + predicate as u64
}

/// Returns the flag that each bit stands for, from the lowest bit, in a record of this operation.
#[inline]
fn flag_bits(op: Op) -> &'static [Flags] {
    use Flags as F;
    const INBOUNDS: Flags = F::INBOUNDS.union(F::NUSW);
    match op.allowed_flags() {
        F::WRAP => &[F::NUW, F::NSW],
        F::GEP => &[INBOUNDS, F::NUSW, F::NUW],
        F::EXACT => &[F::EXACT],
        F::DISJOINT => &[F::DISJOINT],
        F::NNEG => &[F::NNEG],
        F::SAMESIGN => &[F::SAMESIGN],
        // The lowest bit is the old "unsafe algebra", which is no longer written.
        F::FAST => &[F::FAST, F::NNAN, F::NINF, F::NSZ, F::ARCP, F::CONTRACT, F::AFN, F::REASSOC],
        _ => &[],
    }
}

#[inline]
pub fn decode_flags(op: Op, bits: u64) -> Read<Flags> {
    if bits == 0 {
        return Ok(Flags::NONE);
    }
    let known = flag_bits(op);
    require!(bits >> known.len() == 0, "'{}' has a flag that LLVM 22 does not know", op.name());
    Ok((0..).zip(known).fold(Flags::NONE, |all, (bit, flag)| all | flag.when(bits >> bit & 1 != 0)))
}

#[inline]
pub fn encode_flags(op: Op, flags: Flags) -> u64 {
    let is_set = |flag: Flags| flag != Flags::FAST && flags.contains(flag);
    (0..).zip(flag_bits(op)).map(|(bit, &flag)| u64::from(is_set(flag)) << bit).sum()
}

/// An alignment is one more than its logarithm, and 0 where there is none.
#[inline]
pub fn decode_align(number: u64) -> Read<Option<Align>> {
    let Some(log2) = number.checked_sub(1) else { return Ok(None) };
    require!(log2 <= Align::MAX.log2().into(), "an alignment is larger than 4294967296");
    Ok(Some(Align::from_log2(log2 as u8)))
}

#[inline]
pub fn encode_align(align: impl Into<Option<Align>>) -> u64 {
    align.into().map_or(0, |align| u64::from(align.log2()) + 1)
}
