//! What a run reports.

use theriac_base::Rounding;
use theriac_ir::{AttrKind, MemoryEffects, MetadataKind};
use theriac_semantics::{Inexact, Ub};

use crate::{Birth, Callee, Memory, Place, Pointer, Reply, Val};

#[derive(Clone, Debug)]
pub struct Outcome {
    pub ending: Ending,
    /// If the result depends on `undef`, this is what a second use of it sees.
    pub second_result: Option<Val>,
    /// The operand of the `resume` that unwound, if one did.
    pub exception: Option<Val>,
    pub events: Vec<Event>,
    /// The memory at the end of the run.
    pub memory: Memory,
    pub doubts: Vec<Doubt>,
    /// Empty unless [`Options::trace`](crate::Options) is set.
    pub trace: Vec<Step>,
    pub steps: u64,
    /// How many times [`Choices`](crate::Choices) was asked.
    pub choices: u64,
    /// The rounding mode, if a constrained operation has asked for it.
    pub rounding: Option<Rounding>,
    /// How often `llvm.sideeffect` has run.
    pub side_effects: u64,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Ending {
    Returned(Val),
    Unwound,
    /// A call or a volatile store never came back.
    Exited,
    /// The state repeats with nothing observable in between, so the run certainly never ends.
    Hangs,
    Undefined {
        why: Undefined,
        at: Place,
    },
    /// The step limit, or the limit on nested calls.
    OutOfSteps,
    Unsupported {
        what: String,
        at: Place,
    },
}

/// An executed instruction, or an argument on entry. The path taken is the blocks of these.
#[derive(Clone, Debug)]
pub struct Step {
    pub at: Place,
    /// The number of calls in progress below this one.
    pub depth: u32,
    /// `None` for `void`. Here a value computed from `undef` is still [`Val::Varying`].
    pub result: Option<Val>,
}

/// Something that the outside can see.
#[derive(Clone, Debug)]
pub struct Event {
    pub at: Place,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    Call {
        callee: Callee,
        arguments: Vec<Val>,
        effects: MemoryEffects,
        /// Whether it is certain to return and to write nothing, so that it may be removed.
        removable: bool,
        /// The memory before the call. [`Object::access`](crate::Object) says what the callee may
        /// do to each object.
        memory: Memory,
        reply: Reply,
    },
    Volatile {
        pointer: Pointer,
        size: u64,
        is_float: bool,
        stored: Option<Val>,
    },
}

/// A reason why the run may not be the only one that these choices allow, or not be exact.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Doubt {
    Float(Inexact),
    /// The result may depend on where a local object was placed.
    Address,
    /// [`Options::harsh`](crate::Options) made a difference, other than to uninitialized memory.
    Unspecified,
    /// Something was promised that is not checked, so undefined behaviour may have been missed.
    Unchecked,
    /// An optimizer may know more about this function of the library than the run does.
    Library(&'static str),
    /// The callee has a body, which the run was not given.
    Body,
    /// Inline assembly was run as an unknown callee, though two texts may do the same.
    Assembly,
    /// The layout of a `va_list` or the order of a reduction, which the target decides.
    Target,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Undefined {
    Arithmetic(Ub),
    Unreachable,
    /// Poison where a well-defined value is needed; the text says what for.
    Poison(&'static str, Birth),
    /// A value that varies with `undef` is used where a well-defined one is needed.
    Undef(&'static str),
    Assumption,
    RoundingMode,
    NullAccess,
    NoProvenance,
    OutOfBounds {
        offset: i64,
        size: u64,
        object_size: u64,
    },
    Misaligned {
        alignment: u64,
    },
    DeadObject,
    WriteToConstant,
    InvalidFree,
    OverlappingCopy,
    HugeAllocation,
    /// What the attribute promises does not hold.
    Attribute(AttrKind),
    Metadata(MetadataKind),
    NotAFunction,
    SignatureMismatch,
    TailCallUsesStack,
    BadIndirectBranch,
    MissingArgument,
    /// The world answered [`Reply::Undefined`].
    Call,
}

impl std::fmt::Display for Undefined {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = match *self {
            Undefined::Poison(role, _) => return write!(out, "{role} is poison"),
            Undefined::Undef(role) => return write!(out, "{role} depends on undef"),
            Undefined::OutOfBounds { offset, size, object_size } => {
                return write!(
                    out,
                    "{size}-byte access at offset {offset} of a {object_size}-byte object"
                );
            }
            Undefined::Misaligned { alignment } => {
                return write!(out, "the address is not aligned to {alignment} bytes");
            }
            Undefined::Attribute(kind) => return write!(out, "`{}` is violated", kind.name()),
            Undefined::Metadata(kind) => {
                let name = MetadataKind::FIXED_NAMES.get(kind.0 as usize).unwrap_or(&"metadata");
                return write!(out, "`!{name}` is violated");
            }
            Undefined::Arithmetic(why) => why.describe(),
            Undefined::Unreachable => "`unreachable` is reached",
            Undefined::Assumption => "an assumption is false",
            Undefined::RoundingMode => "the rounding mode is not the one that is assumed",
            Undefined::NullAccess => "access through a null pointer",
            Undefined::NoProvenance => "access through a pointer to no object",
            Undefined::DeadObject => "access to an object outside its lifetime",
            Undefined::WriteToConstant => "write to constant memory",
            Undefined::InvalidFree => "the freed pointer is not the start of a live allocation",
            Undefined::OverlappingCopy => "the source and destination of a copy overlap",
            Undefined::HugeAllocation => "the allocation does not fit the address space",
            Undefined::Call => "the callee may be undefined when called like this",
            Undefined::NotAFunction => "call of something that is not a function",
            Undefined::SignatureMismatch => {
                "the call does not match the callee's type or convention"
            }
            Undefined::MissingArgument => "the caller need not have passed this variadic argument",
            Undefined::TailCallUsesStack => "a tail call uses its caller's stack",
            Undefined::BadIndirectBranch => "`indirectbr` to a block that it does not list",
        };
        out.write_str(text)
    }
}
