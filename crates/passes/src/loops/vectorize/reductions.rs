//! Recognizes the phis whose iterations can be combined in any order.

use super::body::Body;
use smallvec::SmallVec;
use theriac_base::{Flags, Float, Op};
use theriac_ir::{Value, View};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReductionKind {
    /// Each iteration combines the phi with other values by this operation, or leaves it as it is.
    Combine(Op),
    /// Each iteration may replace the phi by a value that does not depend on it.
    #[doc(alias("AnyOf", "FindLastIV"))]
    Replace { condition: Value, replaces_if: bool, with: Value },
}

#[doc(alias = "RecurrenceDescriptor")]
pub(super) struct Reduction {
    pub kind: ReductionKind,
    pub start: Value,
    pub next: Value,
    /// The phi, and then everything in the loop that depends on it.
    pub members: SmallVec<[Value; 4]>,
    /// The fast-math flags that all its operations have.
    pub flags: Flags,
}

impl Reduction {
    /// `is_final_store` picks the stores that run only once, after the vector loop.
    pub fn of(
        body: &Body,
        phi: Value,
        is_final_store: impl Fn(Value) -> bool,
    ) -> Option<Reduction> {
        let view = body.view;
        let (start, next) = body.simple.recurrence(view, phi)?;
        let mut members: SmallVec<[Value; 4]> = smallvec::smallvec![phi];
        let mut done = 0;
        while let Some(&member) = members.get(done) {
            for user in view.users(member).filter(|&user| !body.is_invariant(user)) {
                let moves_out = member == next && is_final_store(user);
                if !moves_out && !members.contains(&user) {
                    members.push(user);
                }
            }
            done += 1;
        }
        members[1..].contains(&next).then_some(())?;
        let mut reduction = Reduction {
            kind: ReductionKind::Combine(Op::Add),
            start,
            next,
            members,
            flags: Flags::FAST,
        };
        reduction.kind = reduction.combination(body).or_else(|| reduction.replacement(view))?;
        Some(reduction)
    }

    fn combination(&mut self, body: &Body) -> Option<ReductionKind> {
        let (view, mut common, mut is_conditional) = (body.view, None, false);
        for &member in &self.members[1..] {
            let operands = view.operands(member);
            let is_member = |value: &Value| self.members.contains(value);
            let merges = match view.op(member) {
                Op::Phi if view.block_of(member) != Some(body.simple.header) => operands,
                Op::Select if !is_member(&operands[0]) => &operands[1..],
                _ => {
                    let mut chained = (0..operands.len()).filter(|&at| is_member(&operands[at]));
                    let index = chained.next().filter(|_| chained.next().is_none())?;
                    let op = combining_operation(view, member, index)?;
                    (*common.get_or_insert(op) == op).then_some(())?;
                    self.flags = self.flags & view.flags(member);
                    continue;
                }
            };
            merges.iter().all(is_member).then_some(())?;
            // If no iteration combines anything, the flags say nothing about the start.
            self.flags = self.flags & Flags::REASSOC;
            is_conditional = true;
        }
        let is_associative = match common? {
            Op::FAdd | Op::FMul => self.flags.contains(Flags::REASSOC),
            Op::MinNum | Op::MaxNum => {
                self.flags.contains(Flags::NNAN) || self.starts_as_number(view)
            }
            Op::Minimum | Op::Maximum => !is_conditional || self.starts_as_number(view),
            _ => true,
        };
        is_associative.then_some(ReductionKind::Combine(common?))
    }

    /// A signaling NaN may make `minnum` forget all earlier values, so the order would matter. If
    /// the phi starts as a number, that can stand in for each NaN, as if it were a quiet one.
    fn starts_as_number(&self, view: View) -> bool {
        let kind = view.ty(self.start).float_kind();
        let bits = kind.zip(view.cx.float_bits(self.start));
        bits.is_some_and(|(kind, bits)| !Float::from_apint(kind, bits).is_nan())
    }

    fn replacement(&self, view: View) -> Option<ReductionKind> {
        let [phi, select] = self.members[..] else { return None };
        let [condition, if_true, if_false] = view.matches(select, Op::Select)?;
        let (replaces_if, with) = if if_false == phi { (true, if_true) } else { (false, if_false) };
        (condition != phi && with != phi).then_some(ReductionKind::Replace {
            condition,
            replaces_if,
            with,
        })
    }
}

/// Returns the operation by which `inst` combines its operand `index` with something else.
fn combining_operation(view: View, inst: Value, index: usize) -> Option<Op> {
    use Op::*;
    Some(match (view.op(inst), index) {
        (op @ (Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax), _) => op,
        (op @ (FAdd | FMul | MinNum | MaxNum | Minimum | Maximum), _) => op,
        (Sub, 0) => Add,
        (FSub, 0) | (FMulAdd, 2) => FAdd,
        (Select, 0) if view.operand(inst, 1) == Value::TRUE => Or,
        (Select, 0) if view.operand(inst, 2) == Value::FALSE => And,
        _ => return None,
    })
}

/// Returns the intrinsic that combines the lanes of a vector by `op`.
pub(super) fn across_lanes(op: Op) -> Op {
    use Op::*;
    match op {
        Add => ReduceAdd,
        Mul => ReduceMul,
        And => ReduceAnd,
        Or => ReduceOr,
        Xor => ReduceXor,
        UMin => ReduceUMin,
        UMax => ReduceUMax,
        SMin => ReduceSMin,
        SMax => ReduceSMax,
        FAdd => ReduceFAdd,
        FMul => ReduceFMul,
        MinNum => ReduceFMin,
        MaxNum => ReduceFMax,
        Minimum => ReduceFMinimum,
        Maximum => ReduceFMaximum,
        _ => unreachable!("{op:?} makes no reduction"),
    }
}
