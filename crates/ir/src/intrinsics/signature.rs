//! Signatures with overloaded types, and matching function types against them.

use super::Overloads;
use crate::{Context, Type, TypeData};
use theriac_base::FloatKind;

const WRONG_RESULT: &str = "the type of the result does not fit this intrinsic";
const WRONG_ARGUMENT: &str = "the type of an argument does not fit this intrinsic";

/// The types that fit a slot. A number in a variant is the index of an overload.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Exactly(Type),
    Integers,
    Floats,
    Pointer,
    Vector,
    Anything,
    PointersLike(usize),
    SameAs(usize),
    LaneOf(usize),
    BooleansLike(usize),
    FractionOf(usize, u32),
}

impl Shape {
    fn parse(word: &str) -> Option<Shape> {
        let after = |prefix| word.strip_prefix(prefix)?.parse().ok();
        Some(match word {
            "I" => Shape::Integers,
            "F" => Shape::Floats,
            "P" => Shape::Pointer,
            "V" => Shape::Vector,
            "A" => Shape::Anything,
            "ptr" => Shape::Exactly(Type::PTR),
            "md" => Shape::Exactly(Type::METADATA),
            "token" => Shape::Exactly(Type::TOKEN),
            "double" => Shape::Exactly(Type::float(FloatKind::Double)),
            _ => match word.split_once('/') {
                Some((whole, parts)) => Shape::FractionOf(whole.parse().ok()?, parts.parse().ok()?),
                None => (after("").map(Shape::SameAs))
                    .or_else(|| after("lane").map(Shape::LaneOf))
                    .or_else(|| after("i1x").map(Shape::BooleansLike))
                    .or_else(|| after("Px").map(Shape::PointersLike))
                    .or_else(|| after("i").map(|width| Shape::Exactly(Type::int(width as u32))))?,
            },
        })
    }

    pub fn is_overload(self) -> bool {
        use Shape::*;
        matches!(self, Integers | Floats | Pointer | Vector | Anything | PointersLike(_))
    }

    fn admits(self, cx: &Context, ty: Type, overloads: &[Type]) -> bool {
        let has_lanes_of = |index: usize, parts: u32| {
            let (whole, lanes) = (overloads[index], cx.min_lanes(ty));
            ty.is_scalable_vector() == whole.is_scalable_vector()
                && lanes.map(|lanes| lanes.saturating_mul(parts)) == cx.min_lanes(whole)
        };
        let lane = cx.scalar_type(ty);
        match self {
            Shape::Exactly(expected) => ty == expected,
            Shape::Integers => lane.is_int(),
            Shape::Floats => lane.is_float(),
            Shape::Pointer => ty.is_pointer(),
            Shape::Vector => ty.is_vector(),
            Shape::Anything => true,
            Shape::PointersLike(index) => lane.is_pointer() && has_lanes_of(index, 1),
            Shape::SameAs(index) => ty == overloads[index],
            Shape::LaneOf(index) => ty == cx.scalar_type(overloads[index]),
            Shape::BooleansLike(index) => lane == Type::I1 && has_lanes_of(index, 1),
            Shape::FractionOf(index, parts) => {
                lane == cx.scalar_type(overloads[index]) && has_lanes_of(index, parts)
            }
        }
    }
}

/// A parameter, or one of the results.
pub(super) struct Slot {
    pub shape: Shape,
    pub is_immediate: bool,
    /// The slot's attributes, separated by colons.
    pub attributes: &'static str,
}

impl Slot {
    fn parse(word: &'static str) -> Option<Slot> {
        let (shape, attributes) = word.split_once(':').unwrap_or((word, ""));
        let is_immediate = attributes.contains("immarg");
        Some(Slot { shape: Shape::parse(shape)?, is_immediate, attributes })
    }
}

pub(super) struct Signature {
    pub results: Vec<Slot>,
    pub params: Vec<Slot>,
    variadic: bool,
}

impl Signature {
    pub fn parse(text: &'static str) -> Option<Signature> {
        let fixed = text.trim_end().strip_suffix("...");
        let (results, params) = fixed.unwrap_or(text).split_once('=')?;
        let slots = |words: &'static str| {
            words.split_ascii_whitespace().map(Slot::parse).collect::<Option<Vec<_>>>()
        };
        let variadic = fixed.is_some();
        Some(Signature { results: slots(results)?, params: slots(params)?, variadic })
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> + Clone {
        self.results.iter().chain(&self.params)
    }

    /// Returns a type for each result slot, if `result` has as many parts.
    pub fn split_result<'a>(&self, cx: &'a Context, result: &'a Type) -> Option<&'a [Type]> {
        match (self.results.len(), cx.type_data(*result)) {
            (0, _) => (*result == Type::VOID).then_some(&[]),
            (1, _) => Some(std::slice::from_ref(result)),
            (count, Some(TypeData::Struct(body))) if body.fields.len() == count && !body.packed => {
                Some(&body.fields)
            }
            _ => None,
        }
    }

    pub fn match_types(
        &self,
        cx: &Context,
        result: Type,
        params: &[Type],
        variadic: bool,
    ) -> Result<Overloads, &'static str> {
        let results = self.split_result(cx, &result).ok_or(WRONG_RESULT)?;
        if params.len() != self.params.len() {
            return Err(WRONG_ARGUMENT);
        }
        let pairs = self.slots().map(|slot| slot.shape).zip(results.iter().chain(params).copied());
        let overloads: Overloads =
            pairs.clone().filter(|(shape, _)| shape.is_overload()).map(|(_, ty)| ty).collect();
        match pairs.clone().position(|(shape, ty)| !shape.admits(cx, ty, &overloads)) {
            Some(index) if index < results.len() => Err(WRONG_RESULT),
            Some(_) => Err(WRONG_ARGUMENT),
            None if variadic == self.variadic => Ok(overloads),
            None if variadic => Err("this intrinsic is not variadic"),
            None => Err("this intrinsic is variadic, so its type needs '...'"),
        }
    }
}
