//! The lattice of facts about one value, which `sccp` and [`LazyValueInfo`](crate::LazyValueInfo)
//! both compute.

mod conditions;
mod table;
mod transfer;

pub use table::{LatticeCell, LatticeTable};
pub use transfer::{inserted_field, overflow_operation};

use crate::{MAX_WIDTH, Query, Range};
use theriac_base::{ApInt, IntPredicate};
use theriac_ir::{Context, Type, Value, View};

/// The lanes of a longer constant are not examined.
const MAX_LANES: usize = 64;

/// The values that something may have, beside poison.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ValueSet {
    Empty,
    /// A constant that is not held as a range.
    Constant(Value),
    /// A range that has every lane of an integer. It is neither empty nor full.
    Range(Range),
    /// A pointer that is or is not equal to null. One that is may still have a provenance, so the
    /// constant cannot replace it.
    IsNull(bool),
    Full,
}

#[doc(alias = "ValueLatticeElement")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Lattice {
    pub set: ValueSet,
    /// Whether the value is in the set only for a suitable choice of some `undef`. A constant that
    /// follows from such a fact may replace an instruction, but a flag may not rest on it.
    pub may_be_undef: bool,
}

impl From<ValueSet> for Lattice {
    fn from(set: ValueSet) -> Lattice {
        Lattice { set, may_be_undef: false }
    }
}

impl From<Range> for Lattice {
    fn from(range: Range) -> Lattice {
        match range {
            _ if range.is_empty() => Lattice::UNKNOWN,
            _ if range.width() > MAX_WIDTH || range.is_full() => Lattice::OVERDEFINED,
            _ => ValueSet::Range(range).into(),
        }
    }
}

impl From<bool> for Lattice {
    fn from(holds: bool) -> Lattice {
        ValueSet::Range(Range::single(1, holds.into())).into()
    }
}

impl Lattice {
    /// The value is poison, or is never computed.
    pub const UNKNOWN: Lattice = Lattice { set: ValueSet::Empty, may_be_undef: false };
    pub const UNDEF: Lattice = Lattice { set: ValueSet::Empty, may_be_undef: true };
    pub const OVERDEFINED: Lattice = Lattice { set: ValueSet::Full, may_be_undef: false };
    pub const NON_NULL: Lattice = Lattice { set: ValueSet::IsNull(false), may_be_undef: false };

    pub fn of_constant(view: View, constant: Value) -> Lattice {
        if let Some((ty, number)) = constant.as_inline_int() {
            let width = ty.int_width().expect("an integer");
            return ValueSet::Range(Range::single(width, i128::from(number) as u128)).into();
        }
        let cx = view.cx;
        match cx.splat_int(constant) {
            _ if cx.is_poison(constant) => Lattice::UNKNOWN,
            _ if cx.is_undef(constant) => Lattice::UNDEF,
            Some(int) if int.width() <= MAX_WIDTH => {
                Range::single(int.width(), int.low_u128()).into()
            }
            _ => Lattice {
                set: ValueSet::Constant(constant),
                may_be_undef: !Query::new(view).is_not_undef(constant),
            },
        }
    }

    #[inline]
    pub fn is_overdefined(self) -> bool {
        matches!(self.set, ValueSet::Full)
    }

    /// Returns whether the value is poison or undef, or is never computed.
    #[inline]
    pub fn is_empty(self) -> bool {
        matches!(self.set, ValueSet::Empty)
    }

    #[inline]
    pub fn is_unknown(self) -> bool {
        self.is_empty() && !self.may_be_undef
    }

    /// Returns whether the set has exactly one value, and a constant can stand for it.
    #[inline]
    pub fn is_constant(self) -> bool {
        matches!(self.set, ValueSet::Constant(_)) || self.number().is_some()
    }

    #[inline]
    pub fn number(self) -> Option<u128> {
        if let ValueSet::Range(range) = self.set { range.value() } else { None }
    }

    /// Returns the constant that may replace the value, which may be poison or undef.
    pub fn constant(self, cx: &Context, ty: Type) -> Option<Value> {
        match self.set {
            ValueSet::Empty if self.may_be_undef => Some(cx.undef(ty)),
            ValueSet::Empty => Some(cx.poison(ty)),
            ValueSet::Constant(constant) => Some(constant),
            ValueSet::Range(range) => {
                Some(cx.int(ty, &ApInt::from_u128(range.width(), range.value()?)))
            }
            _ => None,
        }
    }

    /// Returns the range of an integer whose lanes have this width.
    #[inline]
    pub fn range(self, cx: &Context, width: u32) -> Range {
        match self.set {
            ValueSet::Range(range) => range,
            ValueSet::Empty if !self.may_be_undef => Range::empty(width),
            ValueSet::Constant(constant) => {
                range_of_lanes(cx, constant).unwrap_or(Range::full(width))
            }
            _ => Range::full(width),
        }
    }

    /// Returns a range that holds for every choice of `undef`.
    pub fn certain_range(self, cx: &Context, width: u32) -> Range {
        if self.may_be_undef { Range::full(width) } else { self.range(cx, width) }
    }

    /// Returns whether a pointer is equal to null, if that is known.
    pub fn is_null(self, view: View) -> Option<bool> {
        match self.set {
            ValueSet::IsNull(is_null) => Some(is_null),
            ValueSet::Constant(constant) if view.ty(constant).is_pointer() => {
                let is_null = view.cx.is_zero(constant);
                (is_null || Query::new(view).is_non_zero(constant)).then_some(is_null)
            }
            _ => None,
        }
    }

    /// Notes that the fact rests on a choice of `undef`, if it does.
    #[inline]
    pub fn or_undef(self, may_be_undef: bool) -> Lattice {
        let matters = may_be_undef && !self.is_overdefined() && !self.is_empty();
        Lattice { may_be_undef: self.may_be_undef || matters, ..self }
    }

    fn as_range(self, cx: &Context) -> Option<Range> {
        match self.set {
            ValueSet::Range(range) => Some(range),
            ValueSet::Constant(constant) => range_of_lanes(cx, constant),
            _ => None,
        }
    }

    /// Describes a value of which either fact holds.
    #[doc(alias = "mergeIn")]
    pub fn join(self, view: View, other: Lattice) -> Lattice {
        let may_be_undef = self.may_be_undef || other.may_be_undef;
        let joined: Lattice = match (self.set, other.set) {
            (ValueSet::Full, _) | (_, ValueSet::Full) => return Lattice::OVERDEFINED,
            // A constant with a poison lane cannot stand for undef.
            (ValueSet::Empty, ValueSet::Constant(constant))
            | (ValueSet::Constant(constant), ValueSet::Empty)
                if !self.is_unknown()
                    && !other.is_unknown()
                    && !Query::new(view).is_not_poison(constant) =>
            {
                return Lattice::OVERDEFINED;
            }
            (ValueSet::Empty, set) | (set, ValueSet::Empty) => {
                return Lattice { set, may_be_undef };
            }
            (first, second) if first == second => first.into(),
            _ => match (self.as_range(view.cx), other.as_range(view.cx), self.is_null(view)) {
                (Some(first), Some(second), _) => first.union(second).into(),
                (.., Some(is_null)) if other.is_null(view) == Some(is_null) => {
                    ValueSet::IsNull(is_null).into()
                }
                _ => Lattice::OVERDEFINED,
            },
        };
        joined.or_undef(may_be_undef)
    }

    /// Describes a value of which both facts hold.
    #[doc(alias = "intersect")]
    pub fn meet(self, view: View, other: Lattice) -> Lattice {
        let met = match (self.set, other.set) {
            (ValueSet::Empty, _) | (_, ValueSet::Full) => return self,
            (_, ValueSet::Empty) | (ValueSet::Full, _) => return other,
            (ValueSet::Range(first), ValueSet::Range(second)) => first.intersect(second).into(),
            _ => match (self.is_null(view), other.is_null(view)) {
                (Some(first), Some(second)) if first != second => Lattice::UNKNOWN,
                _ => self,
            },
        };
        met.or_undef(self.may_be_undef || other.may_be_undef)
    }

    /// Returns the outcome of comparing two values of type `ty`, if the facts decide it.
    pub fn compare(
        self,
        view: View,
        ty: Type,
        predicate: IntPredicate,
        other: Lattice,
    ) -> Option<bool> {
        let cx = view.cx;
        if let Some(width) = cx.scalar_width(ty) {
            let is_tracked = width <= MAX_WIDTH;
            return is_tracked
                .then(|| self.range(cx, width).compare(predicate, other.range(cx, width)))?;
        }
        let (first, second) = (self.is_null(view)?, other.is_null(view)?);
        let address = |is_null: bool| ApInt::from_bool(!is_null);
        ((first || second) && !predicate.is_signed())
            .then(|| address(first).compare(predicate, &address(second)))
    }
}

/// Returns the range of the lanes of a vector of integers. Undef and poison lanes are left out.
fn range_of_lanes(cx: &Context, constant: Value) -> Option<Range> {
    let width = cx.scalar_width(cx.constant_type(constant)).filter(|&width| width <= MAX_WIDTH)?;
    let lanes = cx.constant_operands(constant);
    if cx.as_expr(constant).is_some() || lanes.len() > MAX_LANES {
        return None;
    }
    let mut range = None::<Range>;
    for &lane in lanes.iter().filter(|&&lane| !cx.is_undef_or_poison(lane)) {
        let single = Range::single(width, cx.int_value(lane)?.low_u128());
        range = Some(range.map_or(single, |range| range.union(single)));
    }
    range
}
