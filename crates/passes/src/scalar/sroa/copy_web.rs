//! Following an alloca's bytes through the allocas that they are copied from, or to.
//!
//! Bytes that are copied both in and out can be a register only if all their sources, or all their
//! readers, agree on a type. In a chain of copies that shows once an end has been split. A cycle,
//! such as the accumulator of a fold, has no end, so it is looked at as a whole.

use super::partition::is_plain;
use super::slices::{Kind, Slices};
use smallvec::SmallVec;
use std::ops::Range;
use theriac_analysis::strip_constant_offsets;
use theriac_base::Op;
use theriac_ir::{Context, Type, Value, View};

const MAX_ALLOCAS: usize = 8;
const MAX_TOUCHES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Writers,
    Readers,
}

/// A slice of some alloca of the web, at the offsets that its bytes have in the first one.
struct Touch {
    bytes: Range<i64>,
    kind: Kind,
}

pub(super) struct CopyWeb {
    pub side: Side,
    touches: Vec<Touch>,
}

impl CopyWeb {
    /// `None` if the web is too large to follow.
    pub fn of(view: View, alloca: Value, side: Side, slices: &mut Slices) -> Option<CopyWeb> {
        let (followed, far_end) =
            if side == Side::Writers { (Kind::CopyIn, 1) } else { (Kind::CopyOut, 0) };
        let mut members: SmallVec<[(Value, i64); MAX_ALLOCAS]> = smallvec::smallvec![(alloca, 0)];
        let (mut touches, mut next) = (Vec::new(), 0);
        while let Some(&(member, shift)) = members.get(next) {
            next += 1;
            slices.scan(view, member).filter(|()| !slices.is_observed)?;
            for slice in slices.accesses.iter().chain(&slices.ranges) {
                let begin = shift.checked_add_unsigned(slice.begin)?;
                let (bytes, mut kind) = (begin..shift.checked_add_unsigned(slice.end)?, slice.kind);
                if kind == followed {
                    let pointer = view.operand(slice.user, far_end);
                    let (base, offset) = strip_constant_offsets(view, pointer);
                    let other = (base, begin.checked_sub(offset)?);
                    if view.op(base) != Op::Alloca {
                        kind = Kind::Pinned;
                    } else if !members.contains(&other) {
                        members.push(other);
                    }
                }
                touches.push(Touch { bytes, kind });
            }
            (members.len() <= MAX_ALLOCAS && touches.len() <= MAX_TOUCHES).then_some(())?;
        }
        Some(CopyWeb { side, touches })
    }

    fn touching(&self, bytes: &Range<i64>) -> impl Iterator<Item = &Touch> {
        self.touches.iter().filter(|it| it.bytes.start < bytes.end && bytes.start < it.bytes.end)
    }

    /// Whether nothing on this side does more than copy these bytes around.
    pub fn ignores(&self, bytes: Range<i64>) -> bool {
        self.touching(&bytes).all(|touch| match touch.kind {
            Kind::CopyIn | Kind::CopyOut => true,
            Kind::Load(_) => self.side == Side::Writers,
            Kind::Store(_) | Kind::Fill => self.side == Side::Readers,
            Kind::Pinned | Kind::Indirect | Kind::Collected(_) => false,
        })
    }

    /// Whether this side takes the bytes for one value of type `ty`, and nothing cuts through them.
    pub fn agrees_on(&self, cx: &Context, bytes: Range<i64>, ty: Type) -> bool {
        self.touching(&bytes).all(|touch| {
            let is_covered = touch.bytes.start <= bytes.start && bytes.end <= touch.bytes.end;
            match (touch.kind, self.side) {
                (Kind::Store(other), Side::Writers) | (Kind::Load(other), Side::Readers) => {
                    touch.bytes == bytes && other == ty
                }
                (Kind::Fill, Side::Writers) => {
                    is_covered && is_plain(cx, ty) && !cx.scalar_type(ty).is_pointer()
                }
                (Kind::Pinned | Kind::Indirect | Kind::Collected(_), _) => false,
                _ => is_covered,
            }
        })
    }
}
