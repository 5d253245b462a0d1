//! The transforms that are not rules, by the operation that they start from.

use theriac_base::Op;
use theriac_ir::Value;

use super::calls::{call_site, hints, library};
use super::control::{branch, landingpad, phi, recurrence, select, sink, thread};
use super::float::{self, demanded_fpclass, denormals, fptrunc, integers, ldexp};
use super::integer::{
    bitwise, bswap, demanded_bits, flags, invert, log2, merge_comparisons, narrow, negate,
    overflow_check, popcount,
};
use super::memory::{
    allocation, atomic, barrier, constant_table, fence, gep, load_store, masked, mem_intrinsics,
    pointer, ptrmask,
};
use super::vector::{
    aggregate, bitcast, blend, demanded_elements, element, insertion, lanewise, packed, reduction,
    reorder, shuffle, subvector,
};
use super::{Combiner, canonical, freeze};
use crate::log::{Cause, first_change};

/// A name for traces, and a function that gives `None` if it changed nothing, the instruction
/// itself if it changed or erased it, and otherwise the value that is to replace it. The driver
/// revisits whatever the editor touched, and erases what is left unused.
type Transform = (&'static str, fn(&mut Combiner, Value) -> Option<Value>);

const ORDER: Transform = ("order-operands", canonical::order_operands);
const REASSOCIATE: Transform = ("reassociate", canonical::reassociate);
const OVER_PHIS: Transform = ("commute-over-phis", canonical::commute_over_phis);
const MINIMIZE: Transform = ("minimize-bitwise", bitwise::minimize);
const MERGE_ACROSS: Transform = ("merge-comparisons-across", merge_comparisons::across);
const REVERSAL: Transform = ("recognize-reversal", bswap::reversal);
const POPCOUNT: Transform = ("recognize-popcount", popcount::sum_of_bits);
const INTO_SELECT: Transform = ("fold-into-select", thread::into_select);
const INTO_PHI: Transform = ("fold-into-phi", thread::into_phi);
const MERGE_RECURRENCES: Transform = ("merge-recurrences", recurrence::merge);
const IDEMPOTENT: Transform = ("idempotent-recurrence", recurrence::idempotent);
const FLAGS: Transform = ("infer-flags", flags::infer);
const COUNT_RANGE: Transform = ("infer-range", flags::count_range);
const INVERT_USERS: Transform = ("invert-users", invert::comparison_and_users);
const INVERT_OPERANDS: Transform = ("invert-operands", invert::operands);
const INVERT_LOGIC: Transform = ("invert-logic", invert::logic_and_users);
const RETYPE: Transform = ("compute-in-other-type", narrow::compute_in_result_type);
const DEMANDED: Transform = ("demanded-bits", demanded_bits::simplify);
const CONVERT_ONCE: Transform = ("convert-once", integers::convert_once);
const LANE_INDEX: Transform = ("lane-index-type", element::index_type);
const DEMANDED_LANES: Transform = ("demanded-lanes", demanded_elements::of_operands);
const MERGE_BLENDS: Transform = ("merge-constant-blends", blend::merge_constants);
const LOOKUP: Transform = ("compare-table-entry", constant_table::compare_entry);
const BITCAST_LOGIC: Transform = ("bitcast-after-logic", bitcast::after_logic);
pub(super) const SINK: Transform = ("sink", sink::into_user_block);
const ONLY_AS_ADDRESS: Transform = ("gep-only-as-address", gep::only_address_matters);
const LOAD_AS_USED: Transform = ("load-as-used", load_store::load_as_used);
const VALID_ADDRESS: Transform = ("only-valid-address", load_store::only_valid_address);
const UNPACK: Transform = ("unpack-aggregate", load_store::unpack);
const UNNEEDED: Transform = ("remove-allocation", allocation::remove_unneeded);
const NON_NULL: Transform = ("non-null-arguments", call_site::non_null_arguments);
const NULL_ARM: Transform = ("null-arm-is-poison", call_site::null_arm);
const FULL_WIDTH: Transform = ("cast-at-pointer-width", pointer::cast_at_full_width);
const USELESS_WRITE: Transform = ("useless-block-write", mem_intrinsics::useless);
const WRITE_TO_STORE: Transform = ("block-write-to-store", mem_intrinsics::to_store);
const ANNOTATE_WRITE: Transform = ("annotate-block-write", mem_intrinsics::annotate);

/// These are tried after simplification, and before the rules that make new instructions.
#[inline]
pub(super) fn before_rules(op: Op, c: &mut Combiner, inst: Value) -> Option<(Value, Cause)> {
    first_change!(
        c,
        inst,
        match op {
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem =>
                [("divisor-lane", canonical::undefined_divisor_lane)],
            Op::Trunc => [RETYPE, DEMANDED],
            Op::ZExt | Op::SExt => [RETYPE],
            Op::And | Op::Xor => [ORDER, DEMANDED, OVER_PHIS],
            Op::Or => [ORDER, DEMANDED, REVERSAL, OVER_PHIS],
            Op::Fshl => [REVERSAL],
            Op::Sub => [("pointer-difference", pointer::difference)],
            Op::Select => [
                ("select-on-not", invert::select_on_not),
                ("select-under-equality", select::under_equality),
            ],
            Op::ICmp => [ORDER, ("invert-users", invert::plain_inequality)],
            Op::FCmp => [ORDER],
            _ if op.is_commutative() => [ORDER, OVER_PHIS],
            _ => [],
        }
    )
}

/// These are tried where no rule applies.
#[inline]
pub(super) fn after_rules(op: Op, c: &mut Combiner, inst: Value) -> Option<(Value, Cause)> {
    first_change!(
        c,
        inst,
        match op {
            Op::Add => [POPCOUNT, MERGE_RECURRENCES, REASSOCIATE, INTO_SELECT, INTO_PHI, FLAGS],
            Op::Sub => [
                ("negate", negate::subtrahend),
                ("difference-of-sums", reduction::difference_of_sums),
                INVERT_OPERANDS,
                ("invert-min-max", invert::subtracted_extreme),
                INTO_SELECT,
                INTO_PHI,
                FLAGS,
            ],
            Op::Mul => [
                DEMANDED,
                MERGE_RECURRENCES,
                REASSOCIATE,
                ("negate", negate::factor),
                INTO_SELECT,
                ("take-log2", log2::product),
                INTO_PHI,
                FLAGS
            ],
            Op::And => [
                POPCOUNT,
                IDEMPOTENT,
                MINIMIZE,
                REASSOCIATE,
                MERGE_ACROSS,
                BITCAST_LOGIC,
                INTO_SELECT,
                INTO_PHI,
                INVERT_LOGIC,
            ],
            Op::Or => [
                IDEMPOTENT,
                ("blend-through-bitcast", bitcast::blend),
                MINIMIZE,
                REASSOCIATE,
                MERGE_ACROSS,
                BITCAST_LOGIC,
                INTO_SELECT,
                INTO_PHI,
                INVERT_LOGIC,
                FLAGS,
            ],
            Op::Xor => [
                MERGE_RECURRENCES,
                MINIMIZE,
                REASSOCIATE,
                BITCAST_LOGIC,
                ("invert", invert::not),
                INTO_SELECT,
                INTO_PHI
            ],
            Op::Shl => [DEMANDED, INTO_SELECT, INTO_PHI, FLAGS],
            Op::LShr | Op::AShr => [POPCOUNT, DEMANDED, INTO_SELECT, INTO_PHI, FLAGS],
            Op::Trunc => [
                POPCOUNT,
                ("truncation-to-lane", bitcast::truncation_to_lane),
                ("narrow-conversion", integers::narrow_result),
                INTO_SELECT,
                INTO_PHI,
                FLAGS,
            ],
            Op::FPTrunc => [
                ("narrow-float-arithmetic", fptrunc::narrow_arithmetic),
                CONVERT_ONCE,
                INTO_SELECT,
                INTO_PHI,
            ],
            Op::FPExt => [CONVERT_ONCE, INTO_SELECT, INTO_PHI],
            Op::FPToSI | Op::FPToUI =>
                [("integer-round-trip", integers::round_trip), INTO_SELECT, INTO_PHI],
            Op::FAdd | Op::FSub | Op::FMul =>
                [("integer-arithmetic", integers::arithmetic), INTO_SELECT, INTO_PHI],
            Op::Ldexp => [("ldexp-to-product", ldexp::to_product), INTO_SELECT, INTO_PHI],
            Op::IsFPClass => [("flushed-class-test", denormals::class_test), INTO_SELECT, INTO_PHI],
            Op::ZExt => [("widen-vscale", element::widen_vscale), INTO_SELECT, INTO_PHI, FLAGS],
            Op::UIToFP => [INTO_SELECT, INTO_PHI, FLAGS],
            Op::ICmp => [
                ("compare-pointers", pointer::compare),
                ("compare-packed-lanes", packed::compare),
                LOOKUP,
                DEMANDED,
                INVERT_OPERANDS,
                ("narrow-comparison", narrow::compare_shifted),
                ("narrow-overflow-check", overflow_check::narrow),
                INTO_SELECT,
                INTO_PHI,
                INVERT_USERS,
                FLAGS,
            ],
            Op::FCmp => [
                LOOKUP,
                ("compare-integers", integers::compare),
                ("flushed-comparison", denormals::below_least_normal),
                INTO_SELECT,
                INTO_PHI,
                INVERT_USERS,
            ],
            Op::Select => [
                ("select-to-phi", select::to_phi),
                ("select-to-shuffle", shuffle::from_select),
                ("select-into-masked-load", masked::absorb_select),
                ("gep-after-select", gep::after_select),
                ("bitcast-after-select", bitcast::after_select),
                ("select-on-cmpxchg", atomic::select_on_success),
                ("select-to-phi", phi::from_select),
                MERGE_ACROSS,
                ("select-on-ordered", float::select::ordered_comparison),
                ("select-is-not-nan", float::select::never_nan),
                INTO_PHI,
                INVERT_LOGIC,
            ],
            Op::Ctpop => [INTO_SELECT, INTO_PHI, COUNT_RANGE],
            Op::Ctlz | Op::Cttz => [("take-log2", log2::count), INTO_SELECT, INTO_PHI, COUNT_RANGE],
            Op::Freeze => [
                ("push-freeze", freeze::push_to_operand),
                ("freeze-constant", freeze::constant),
                ("freeze-phi", freeze::phi_of_constants),
                ("share-freeze", freeze::share),
            ],
            Op::CondBr => [
                ("branch-condition", branch::condition),
                ("condition-in-successors", hints::condition_in_successors),
            ],
            Op::Switch => [("switch-condition", branch::switch)],
            Op::Unreachable => [("before-unreachable", branch::erase_before_unreachable)],
            Op::Assume => [
                ("assume", branch::assume),
                ("assume-non-null-load", hints::assumed_non_null),
                ("assume-decided", hints::decided_assumption),
            ],
            Op::UDiv => [DEMANDED, INTO_SELECT, ("take-log2", log2::quotient), INTO_PHI],
            Op::SRem | Op::Fshl | Op::Fshr => [DEMANDED, INTO_SELECT, INTO_PHI],
            Op::GetElementPtr => [
                ("gep-indices", gep::canonicalize),
                ("gep-merge", gep::merge),
                ("gep-absorb-index", gep::absorb_index),
                ONLY_AS_ADDRESS,
            ],
            Op::PtrToInt =>
                [FULL_WIDTH, ("address-arithmetic", pointer::address_of), INTO_SELECT, INTO_PHI],
            Op::IntToPtr => [FULL_WIDTH, INTO_SELECT, INTO_PHI],
            Op::PtrMask => [
                ("merge-pointer-masks", ptrmask::merge_masks),
                ("mask-offset", ptrmask::mask_offset),
                ("needless-mask-bits", ptrmask::needless_bits)
            ],
            Op::Load => [
                ("undefined-load", load_store::undefined_load),
                ("forward-to-load", load_store::forward_to_load),
                LOAD_AS_USED,
                ("load-of-select", load_store::load_of_select),
                VALID_ADDRESS,
                UNPACK,
            ],
            Op::Store => [
                ("undefined-store", load_store::undefined_store),
                ("store-uncast", load_store::store_uncast),
                VALID_ADDRESS,
                UNPACK,
                ("useless-store", load_store::useless_store),
                ("merge-stores", load_store::merge_stores),
            ],
            Op::Alloca => [
                ("alloca-count", allocation::count_into_type),
                UNNEEDED,
                ("read-constant-source", allocation::use_constant_source),
            ],
            Op::AtomicRmw => [("atomic-operand", atomic::canonicalize)],
            Op::Fence => [("needless-fence", fence::beside_stronger)],
            Op::LifetimeEnd => [("empty-lifetime", allocation::empty_lifetime)],
            Op::Memmove => [
                USELESS_WRITE,
                ("move-from-constant", mem_intrinsics::move_from_constant),
                WRITE_TO_STORE,
                ANNOTATE_WRITE,
            ],
            Op::Memcpy | Op::MemcpyInline | Op::Memset | Op::MemsetInline =>
                [USELESS_WRITE, WRITE_TO_STORE, ANNOTATE_WRITE],
            Op::ObjectSize => [("object-size", call_site::known_object_size)],
            Op::Call => [
                ("undefined-callee", call_site::undefined_callee),
                ("returned-argument", call_site::returned),
                NULL_ARM,
                ("library-call", library::simplify),
                ("masked-access", masked::simplify),
                ("needless-barrier", barrier::simplify),
                ("useless-block-write", mem_intrinsics::useless_atomic),
                UNNEEDED,
                ("free-of-null", allocation::free_of_null),
            ],
            Op::Fma | Op::FMulAdd => [("fused-product", library::fused), INTO_SELECT, INTO_PHI],
            Op::LandingPad => [("needless-clauses", landingpad::needless_clauses)],
            Op::ReduceFAdd
            | Op::ReduceFMul
            | Op::ReduceFMin
            | Op::ReduceFMax
            | Op::ReduceFMinimum
            | Op::ReduceFMaximum => [("reduce-unshuffled", shuffle::before_reduction)],
            Op::NoAliasScopeDecl => [("unused-alias-scope", hints::unused_scope)],
            Op::Ret => [("demanded-classes", demanded_fpclass::of_result), NULL_ARM],
            Op::Sin
            | Op::Cos
            | Op::Tan
            | Op::Sinh
            | Op::Cosh
            | Op::Tanh
            | Op::Exp2
            | Op::Pow
            | Op::Powi =>
                [("elementary-function", library::elementary_function), INTO_SELECT, INTO_PHI],
            Op::Phi => [
                ("dead-phi-cycle", phi::dead_cycle),
                ("sink-through-phi", phi::common_operation),
                ("narrow-phi", phi::narrow),
                ("phi-tested-for-zero", phi::only_tested_for_zero),
                ("phi-web-of-one-value", phi::single_source),
                ("duplicate-phi", phi::duplicate),
                ("phi-of-branch-condition", phi::branch_condition),
                ("dependent-recurrence", recurrence::dependent),
            ],
            Op::ExtractValue => [
                ("extract-past-insert", aggregate::extract_past_insert),
                ("load-one-field", load_store::load_one_field),
                INTO_SELECT,
                INTO_PHI,
            ],
            Op::InsertValue => [
                ("overwritten-field", aggregate::overwritten),
                ("reassembled-aggregate", aggregate::reassembled),
            ],
            Op::ExtractElement => [
                LANE_INDEX,
                ("extract-from-source", element::extract_from_source),
                ("extract-from-splat", lanewise::extract_from_splat),
                ("extract-from-bits", element::extract_from_bits),
                ("scalarize", element::scalarize),
                ("scalarize-phi", super::vector::recurrence::scalarize_phi),
                ("demanded-lanes", demanded_elements::of_extracted),
                INTO_SELECT,
                INTO_PHI,
            ],
            Op::InsertElement => [
                LANE_INDEX,
                ("insert-before-cast", insertion::insert_before_cast),
                MERGE_BLENDS,
                ("inserts-to-shuffle", insertion::inserts_to_shuffle),
                ("insert-into-resized", insertion::insert_into_resized),
                DEMANDED_LANES,
                ("inserts-to-splat", insertion::inserts_to_splat),
                ("insert-constant-first", insertion::insert_constant_first),
                ("sort-insertions", insertion::sort_insertions),
                ("insert-both-halves", packed::insert_both_halves),
            ],
            Op::ShuffleVector => [
                ("shuffle-sources", shuffle::order_sources),
                ("blend-operations", blend::blend_operations),
                ("shuffle-before-unary", shuffle::before_unary),
                ("narrow-select", lanewise::narrow_select),
                ("shuffle-back", bitcast::shuffled_back),
                ("shuffle-of-scalar", subvector::of_inserted_scalar),
                DEMANDED_LANES,
                ("shuffle-of-bitcast", bitcast::shuffled),
                ("build-in-order", reorder::build_in_order),
                ("merge-shuffles", shuffle::merge),
                MERGE_BLENDS,
                ("splat-from-first-lane", shuffle::splat_from_first_lane),
                ("shuffle-to-insertion", shuffle::to_insertion),
                INTO_SELECT,
                INTO_PHI,
            ],
            Op::VectorExtract =>
                [("subvector-to-shuffle", subvector::extract_to_shuffle), INTO_SELECT, INTO_PHI],
            Op::VectorInsert =>
                [("subvector-to-shuffle", subvector::insert_to_shuffle), INTO_SELECT, INTO_PHI],
            Op::BitCast => [
                ("bitcast-twice", bitcast::of_bitcast),
                ("bitcast-around", bitcast::of_logic_or_select),
                ("bitcast-of-lane", bitcast::of_lane),
                ("bitcast-of-shuffle", bitcast::of_shuffle),
                ("subvector-as-lane", subvector::as_one_lane),
                ("bitcast-to-insertions", packed::to_insertions),
                INTO_SELECT,
                INTO_PHI,
            ],
            _ if (Op::ReduceAdd..=Op::ReduceSMax).contains(&op) => [
                ("reduce-unshuffled", shuffle::before_reduction),
                ("reduce-booleans", reduction::reduce_booleans),
                ("reduce-as-logic", reduction::as_logic),
            ],
            _ if op.is_pure() => [INTO_SELECT, INTO_PHI],
            _ => [],
        }
    )
}

/// These are tried on every instruction that nothing else changes.
#[inline]
pub(super) fn last(op: Op, c: &mut Combiner, inst: Value) -> Option<(Value, Cause)> {
    first_change!(
        c,
        inst,
        match op {
            _ if c.ty(inst).is_vector() => [
                ("commute-over-blends", shuffle::commute_over_blends),
                ("compare-before-splat", lanewise::compare_before_splat),
                ("shuffle-after-operation", shuffle::after_operation),
                ("cast-before-shuffle", lanewise::cast_before_shuffle),
                ("over-concatenations", lanewise::over_concatenations),
                ("group-splats", lanewise::group_splats),
                ("select-before-blend", lanewise::select_before_blend),
                SINK,
            ],
            _ if c.editor.is_unused(inst) => [],
            _ => [SINK],
        }
    )
}

/// These run last, and add all the flags or attributes that can be inferred. Those enable no other
/// transform of the instruction, so it is not visited again for them.
#[inline]
pub(super) fn annotations(op: Op, c: &mut Combiner, inst: Value) -> Option<(Value, Cause)> {
    first_change!(
        c,
        inst,
        match op {
            Op::GetElementPtr => [("gep-flags", gep::infer_flags)],
            Op::PtrMask => [("mask-alignment", ptrmask::annotate)],
            Op::Call | Op::Invoke => [NON_NULL],
            Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::MemsetInline =>
                [NON_NULL],
            _ => [],
        }
    )
}

/// Whether [`after_lost_use`] has all the transforms of this scalar operation that look at its
/// users.
#[inline]
pub(super) fn covers_lost_use(op: Op) -> bool {
    use Op::*;
    matches!(op, Load | GetElementPtr | ICmp | And | Or | Add | Mul | Shl | LShr | AShr | Trunc)
        || matches!(op, ZExt | SExt | ExtractValue | PtrToInt)
}

/// Only these are tried on an instruction whose one change since its last visit is a lost use.
pub(super) fn after_lost_use(op: Op, c: &mut Combiner, inst: Value) -> Option<(Value, Cause)> {
    first_change!(
        c,
        inst,
        match op {
            Op::Load => [LOAD_AS_USED, SINK],
            Op::GetElementPtr => [ONLY_AS_ADDRESS, SINK],
            Op::ICmp => [INVERT_USERS, SINK],
            Op::And | Op::Or => [INVERT_LOGIC, SINK],
            Op::ZExt => [FLAGS, SINK],
            _ => [SINK],
        }
    )
}
