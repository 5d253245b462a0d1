//! Types as the model sees them, and how they are made to fit registers.

use crate::{Feature, Target};
use std::fmt;
use theriac_base::FloatKind;
use theriac_ir::{Context, Type};

/// Longer vectors get no cost, because some estimates visit each lane.
const MAX_LANES: u32 = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum Element {
    I1,
    I8,
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
    F80,
    F128,
}

impl Element {
    const ALL: [Element; 11] = {
        use Element::*;
        [I1, I8, I16, I32, I64, F16, Bf16, F32, F64, F80, F128]
    };

    pub fn name(self) -> &'static str {
        ["i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "f80", "f128"][self as usize]
    }

    pub fn bits(self) -> u32 {
        [1, 8, 16, 32, 64, 16, 16, 32, 64, 80, 128][self as usize]
    }

    pub fn is_float(self) -> bool {
        self > Element::I64
    }

    /// Returns the narrowest integer that holds `bits`, or the widest.
    pub(crate) fn int(bits: u32) -> Element {
        Element::ALL[..4].iter().copied().find(|int| int.bits() >= bits).unwrap_or(Element::I64)
    }
}

/// A scalar or fixed vector, with pointers as integers and odd widths rounded up.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub struct Shape {
    pub element: Element,
    /// The number of lanes, which is 1 for a scalar.
    pub lanes: u32,
    /// The number of `i64`s that a wide integer takes, or 1 for any other element.
    pub words: u32,
}

/// A shape after type legalization.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Legal {
    /// How many registers it is split into.
    pub parts: u32,
    /// The shape that goes into each register.
    pub part: Shape,
    /// The part, promoted and widened to fill the register.
    pub register: Shape,
}

impl Shape {
    pub const fn new(element: Element, lanes: u32) -> Shape {
        Shape { element, lanes, words: 1 }
    }

    /// Returns the shape of a type. Aggregates, scalable vectors and types without data have none.
    pub fn of(cx: &Context, ty: Type) -> Option<Shape> {
        let lanes =
            if ty.is_vector() { cx.lanes(ty).filter(|&lanes| lanes <= MAX_LANES)? } else { 1 };
        let scalar = cx.scalar_type(ty);
        let Some(kind) = scalar.float_kind() else {
            let pointer_bits = || Some(cx.layout().pointer(scalar.address_space()?).bits);
            let bits = scalar.int_width().or_else(pointer_bits)?;
            let words = bits.div_ceil(64).next_power_of_two();
            return (words.checked_mul(lanes)? <= 1 << 24).then_some(Shape {
                element: Element::int(bits),
                lanes,
                words,
            });
        };
        let element = match kind {
            FloatKind::Half => Element::F16,
            FloatKind::BFloat => Element::Bf16,
            FloatKind::Float => Element::F32,
            FloatKind::Double => Element::F64,
            FloatKind::X86Fp80 => Element::F80,
            FloatKind::Fp128 | FloatKind::PpcFp128 => Element::F128,
        };
        Some(Shape::new(element, lanes))
    }

    /// Reads what [`Display`](fmt::Display) writes, such as `v4i32`.
    pub fn parse(text: &str) -> Option<Shape> {
        let (count, element) = text.split_at(text.find(['i', 'f', 'b'])?);
        let lanes = if count.is_empty() { 1 } else { count.strip_prefix('v')?.parse().ok()? };
        let element = Element::ALL.into_iter().find(|known| known.name() == element)?;
        Some(Shape::new(element, lanes))
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn bits(self) -> u32 {
        self.element.bits() * self.words * self.lanes
    }

    pub fn scalar(self) -> Shape {
        self.with_lanes(1)
    }

    pub fn with_lanes(self, lanes: u32) -> Shape {
        Shape { lanes, ..self }
    }

    pub fn with_element(self, element: Element) -> Shape {
        Shape::new(element, self.lanes)
    }

    #[doc(alias = "getTypeLegalizationCost")]
    pub fn legalize(self, target: Target) -> Legal {
        let (element, lanes) = (self.element, self.lanes.next_power_of_two());
        let has_vectors = match element {
            Element::F16 => lanes >= 8 || target.has(Feature::F16c),
            Element::Bf16 => target.has(Feature::Avx512Bf16),
            _ => self.words == 1 && element.bits() <= 64,
        };
        if lanes == 1 || !has_vectors {
            let register = Shape::new(element.max(Element::I8), 1);
            return Legal { parts: lanes * self.words, part: Shape::new(element, 1), register };
        }
        let has_masks = target.has(Feature::Avx512);
        let most_lanes = match element {
            Element::I1 if target.has(Feature::Avx512Bw) => 64,
            Element::I1 if has_masks => 16,
            _ => target.vector_bits() / element.bits().max(8),
        };
        let part = Shape::new(element, lanes.min(most_lanes));
        let register = match element {
            Element::I1 if has_masks => part,
            Element::I1 => part.with_element(Element::int((128 / part.lanes).max(8))),
            _ => part.with_lanes(part.lanes.max(128 / element.bits())),
        };
        Legal { parts: lanes / part.lanes, part, register }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            write!(out, "v{}", self.lanes)?;
        }
        match self.words {
            1 => out.write_str(self.element.name()),
            words => write!(out, "i{}", 64 * words),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn legalized(shape: &str, cpu: &str) -> String {
        let legal = Shape::parse(shape).unwrap().legalize(Target::new(cpu, None, "").unwrap());
        format!("{} x {}", legal.parts, legal.register)
    }

    #[test]
    fn types_are_promoted_widened_split_and_scalarized() {
        assert_eq!(legalized("i1", "x86-64"), "1 x i8");
        assert_eq!(legalized("v4i1", "x86-64"), "1 x v4i32");
        assert_eq!(legalized("v4i1", "x86-64-v4"), "1 x v4i1");
        assert_eq!(legalized("v3i8", "x86-64"), "1 x v16i8");
        assert_eq!(legalized("v12f64", "x86-64"), "8 x v2f64");
        assert_eq!(legalized("v12f64", "x86-64-v3"), "4 x v4f64");
        assert_eq!(legalized("v4f80", "x86-64-v4"), "4 x f80");
    }
}
