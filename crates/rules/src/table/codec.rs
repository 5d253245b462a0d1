//! Rules as bytes. Only this crate writes them, so decoding trusts its input.

use smallvec::SmallVec;
use theriac_base::{Flags, FloatKind, FloatPredicate, IntPredicate, Op};

use crate::*;

pub(super) trait Codec: Sized {
    fn encode(&self, out: &mut Vec<u8>);
    fn decode(input: &mut &[u8]) -> Self;
}

macro_rules! numbers {
    ($($ty:ty),*) => {$(
        impl Codec for $ty {
            fn encode(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            fn decode(input: &mut &[u8]) -> Self {
                let (bytes, rest) = input.split_first_chunk().expect("a whole table");
                *input = rest;
                Self::from_le_bytes(*bytes)
            }
        }
    )*};
}

/// Types that are stored as another: `Type as Stored: |this| stored, |stored| this`.
macro_rules! stored_as {
    ($($ty:ty as $stored:ty: $store:expr, $load:expr;)*) => {$(
        impl Codec for $ty {
            fn encode(&self, out: &mut Vec<u8>) {
                let store: fn(&$ty) -> $stored = $store;
                store(self).encode(out);
            }

            fn decode(input: &mut &[u8]) -> Self {
                let load: fn($stored) -> $ty = $load;
                load(Codec::decode(input))
            }
        }
    )*};
}

macro_rules! structs {
    ($($ty:ident { $($field:ident),* })*) => {$(
        impl Codec for $ty {
            fn encode(&self, out: &mut Vec<u8>) {
                $(self.$field.encode(out);)*
            }

            fn decode(input: &mut &[u8]) -> Self {
                $ty { $($field: Codec::decode(input)),* }
            }
        }
    )*};
}

macro_rules! enums {
    ($($ty:ident { $($tag:literal $variant:ident $(($($field:ident),*))?),* })*) => {$(
        impl Codec for $ty {
            fn encode(&self, out: &mut Vec<u8>) {
                match self {$(
                    $ty::$variant $(($($field),*))? => {
                        out.push($tag);
                        $($($field.encode(out);)*)?
                    }
                )*}
            }

            fn decode(input: &mut &[u8]) -> Self {
                match u8::decode(input) {
                    $($tag => {
                        $($(let $field = Codec::decode(input);)*)?
                        $ty::$variant $(($($field),*))?
                    })*
                    tag => unreachable!("no variant has the tag {tag}"),
                }
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i64);

stored_as! {
    bool as u8: |&this| this.into(), |byte| byte != 0;
    NodeId as u8: |id| id.0 as u8, |byte| NodeId(byte.into());
    ExprId as u16: |id| id.0, ExprId;
    TypeId as u16: |id| id.0, TypeId;
    Kinds as u8: |kinds| kinds.0, Kinds;
    Flags as u16: |flags| flags.bits(), Flags::from_bits;
    Op as u16: |&op| op as u16, |index| Op::ALL[usize::from(index)];
    Fact as u8: |&fact| fact as u8, |index| Fact::ALL[usize::from(index)];
    FloatKind as u8: |&kind| kind as u8, |index| FloatKind::ALL[usize::from(index)];
    IntPredicate as u8: |&predicate| predicate as u8, |index| IntPredicate::ALL[usize::from(index)];
    FloatPredicate as u8: |predicate| predicate.outcomes(), FloatPredicate::from_outcomes;
    Box<TypeSet> as (Vec<(u32, u32)>, u32): |set| (set.runs.clone(), set.integers_up_to),
        |(runs, integers_up_to)| Box::new(TypeSet { runs, integers_up_to });
    String as Vec<u8>: |text| text.as_bytes().to_vec(), |bytes| String::from_utf8(bytes).expect("text");
    SmallVec<[NodeId; 3]> as Vec<NodeId>: |ids| ids.to_vec(), |ids| SmallVec::from_slice(&ids);
}

structs! {
    Rule { name, instance, file, line, set, marks, types, constraints, proven_types, nodes, root, result, exprs, conditions }
    Marks { grows, canonical, combine, late, rereads }
    TypeVariable { kinds, fixed }
    Node { kind, ty, name }
    Operation { op, operands, predicate, flags, flags_if }
    Expr { kind, ty }
    Condition { expr, is_legality, text }
}

enums! {
    FixedType { 0 Int(width), 1 Float(kind) }
    Constraint { 0 Narrower(a, b), 1 SameWidth(a, b), 2 MultipleOf(a, step), 3 AtLeast(a, least) }
    NodeKind {
        0 Variable, 1 Constant, 2 Literal(expr), 3 Undef(expr), 4 Poison, 5 Operation(operation),
        6 Field(pair, index), 7 Pair(value, overflow), 8 Weaken(node)
    }
    ExprKind {
        0 Int(value), 1 Float(bits), 2 SignedMin, 3 Width(ty), 4 Constant(node), 5 Flag(node, flag),
        6 Fact(fact, a, b), 7 Unary(op, a), 8 Binary(op, a, b), 9 Overflows(op, a, b),
        10 Compare(predicate, a, b), 11 IsPowerOfTwo(a), 12 Select(condition, a, b),
        13 ZeroResize(a), 14 SignResize(a), 15 Convert(op, a), 16 FloatBinary(op, a, b),
        17 FloatCompare(predicate, a, b)
    }
}

impl<T: Codec> Codec for Vec<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        (self.len() as u32).encode(out);
        self.iter().for_each(|item| item.encode(out));
    }

    fn decode(input: &mut &[u8]) -> Self {
        (0..u32::decode(input)).map(|_| T::decode(input)).collect()
    }
}

impl<T: Codec> Codec for Option<T> {
    fn encode(&self, out: &mut Vec<u8>) {
        self.is_some().encode(out);
        self.iter().for_each(|item| item.encode(out));
    }

    fn decode(input: &mut &[u8]) -> Self {
        bool::decode(input).then(|| T::decode(input))
    }
}

impl<A: Codec, B: Codec> Codec for (A, B) {
    fn encode(&self, out: &mut Vec<u8>) {
        self.0.encode(out);
        self.1.encode(out);
    }

    fn decode(input: &mut &[u8]) -> Self {
        (A::decode(input), B::decode(input))
    }
}
