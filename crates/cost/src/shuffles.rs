//! Shuffles: recognizes the kind of a mask, and prices it one result register at a time.

use crate::masks::{self, Mask};
use crate::{Cost, Element, Feature, Model, Shape};
use theriac_base::Op;
use theriac_ir::{Value, View};

impl Model<'_> {
    pub(crate) fn shuffle_instruction(self, view: View<'_>, shuffle: Value) -> Option<Cost> {
        let [left, right, mask] = view.matches(shuffle, Op::ShuffleVector)?;
        let (input, result) =
            (Shape::of(view.cx, view.ty(left))?, Shape::of(view.cx, view.ty(shuffle))?);
        let (mask, lanes) = (view.cx.shuffle_mask(mask), input.lanes);
        let sources = masks::sources(&mask, lanes);
        if sources <= 1 && masks::is_in_place(&mask, lanes) {
            return Some(Cost::FREE);
        }
        if result.lanes > lanes && masks::is_replication(&mask, lanes) {
            return Some(self.replicate(input, result));
        }
        if left.is_constant() && right.is_constant() || !self.legal(input).register.is_vector() {
            return Some(Cost::FREE);
        }
        let loads_broadcast = self.has(Feature::Avx2)
            || self.has(Feature::Avx) && input.element.bits() >= 32
            || self.has(Feature::Sse3) && input.element == Element::F64;
        let is_splat =
            result.lanes == lanes && (masks::is_broadcast(&mask) || masks::is_splat(&mask));
        if loads_broadcast && is_splat && view.op(left) == Op::Load && view.has_one_use(left) {
            return Some(Cost::FREE);
        }
        Some(self.resizing_shuffle(input, result, &mask, sources))
    }

    fn resizing_shuffle(self, input: Shape, result: Shape, mask: &Mask, sources: u32) -> Cost {
        let lanes = input.lanes;
        if result.lanes == lanes {
            return self.shuffle(input, mask);
        }
        if result.lanes > lanes {
            if let Some(cost) = self.insert_subvector(result, mask, lanes) {
                return cost;
            }
            let respace = |source: u32| source % lanes + source / lanes * result.lanes;
            return self
                .shuffle(result, &mask.iter().map(|lane| lane.map(respace)).collect::<Vec<_>>());
        }
        let start = masks::run_start(mask).map(|start| start % lanes);
        let start = start.filter(|start| sources == 1 && start + result.lanes <= lanes);
        start.and_then(|start| self.extract_subvector(input, start, result)).unwrap_or_else(|| {
            let mut padded = mask.to_vec();
            padded.resize(lanes as usize, None);
            self.shuffle(input, &padded)
        })
    }

    /// Prices the extraction of `piece`, if it is aligned well enough to be cheaper than a
    /// permutation.
    pub(crate) fn extract_subvector(self, whole: Shape, start: u32, piece: Shape) -> Option<Cost> {
        let (register, legal) = (self.legal(whole).register, self.legal(piece));
        let size = legal.register.lanes;
        if start.is_multiple_of(register.lanes) {
            return Some(Cost::FREE);
        }
        if start.is_multiple_of(size) && piece.is_vector() {
            return Some(Cost::BASIC * legal.parts);
        }
        let is_aligned = size > piece.lanes
            && start.is_multiple_of(piece.lanes)
            && size.is_multiple_of(piece.lanes);
        let shuffles = if piece.bits() >= 32 || self.has(Feature::Ssse3) { 1 } else { 2 };
        is_aligned.then(|| Cost::flat(shuffles + i64::from(start % register.lanes >= size)))
    }

    /// Prices a mask over inputs of `lanes` lanes, if it is a subvector insertion that is cheap as
    /// such.
    fn insert_subvector(self, whole: Shape, mask: &Mask, lanes: u32) -> Option<Cost> {
        let (start, length) = masks::insertion(mask, lanes)?;
        let (register, legal) = (self.legal(whole).register, self.legal(whole.with_lanes(length)));
        let size = legal.register.lanes;
        if size == register.lanes && length.is_multiple_of(size) && start.is_multiple_of(size) {
            return Some(Cost::FREE);
        }
        if length > 1 && start.is_multiple_of(size) {
            return Some(Cost::BASIC * legal.parts);
        }
        let has_insertps =
            register == Shape::new(Element::F32, 4) && (start == 0 || self.has(Feature::Sse41));
        (length == 1 && has_insertps).then_some(Cost::BASIC)
    }

    /// Prices a shuffle whose mask is as long as its inputs.
    fn shuffle(self, shape: Shape, mask: &Mask) -> Cost {
        let (lanes, legal) = (shape.lanes, self.legal(shape));
        let sources = masks::sources(mask, lanes);
        let measured = |kind, shape| {
            self.measured(kind, shape).unwrap_or(Cost::BASIC * self.legal(shape).parts)
        };
        if sources <= 1 && masks::is_in_place(mask, lanes) {
            return Cost::FREE;
        }
        if masks::is_broadcast(mask) || masks::is_splat(mask) {
            return measured("broadcast", legal.part);
        }
        if let Some(cost) = self.insert_subvector(shape, mask, lanes) {
            return cost;
        }
        if legal.parts > 1 {
            return self.split_shuffle(shape, mask);
        }
        let per_xmm = (128 / shape.element.bits()).max(1);
        let in_lane = shape.bits().is_multiple_of(128) && masks::stays_within(mask, lanes, per_xmm);
        let fits_shufps = || {
            shape == Shape::new(Element::F32, 4)
                && !self.has(Feature::Avx)
                && mask.chunks(2).all(|half| masks::sources(half, lanes) <= 1)
        };
        let kind = match sources {
            1 if masks::is_reverse(mask, lanes) && !masks::has_one_lane(mask) => "reverse",
            _ if masks::has_one_lane(mask) || fits_shufps() => return Cost::BASIC,
            1 if in_lane => "permute/in-lane",
            1 => "permute",
            _ if masks::is_in_place(mask, lanes) => "blend",
            _ if masks::run_start(mask).is_some() => "splice",
            _ if in_lane => "permute2/in-lane",
            _ => "permute2",
        };
        measured(kind, shape)
    }

    /// Prices a shuffle of a split type. Each result register is merged from the input registers
    /// that it reads, two at a time.
    fn split_shuffle(self, shape: Shape, mask: &Mask) -> Cost {
        let part = self.legal(shape).part;
        let size = part.lanes;
        let register_of = |source: u32| (source / shape.lanes, source % shape.lanes / size);
        let mut total = Cost::FREE;
        let mut previous: Option<&Mask> = None;
        for chunk in mask.chunks(size as usize) {
            let mut registers: Vec<_> =
                chunk.iter().flatten().map(|&source| register_of(source)).collect();
            registers.sort_unstable();
            registers.dedup();
            let mut merged = vec![None; size as usize];
            for (index, &register) in registers.iter().enumerate() {
                let offset = if index == 0 { 0 } else { size };
                for (slot, source) in merged.iter_mut().zip(chunk) {
                    if let Some(source) = source.filter(|&source| register_of(source) == register) {
                        *slot = Some(source % shape.lanes % size + offset);
                    }
                }
                if index > 0 {
                    total += self.shuffle(part, &merged);
                    merged =
                        (0..).zip(merged).map(|(lane, source)| source.and(Some(lane))).collect();
                }
            }
            if registers.len() == 1 && !masks::is_in_place(&merged, size) {
                let is_copy = previous.replace(chunk) == Some(chunk);
                total += if is_copy { Cost::BASIC } else { self.shuffle(part, &merged) };
            }
        }
        total
    }

    /// Prices an arbitrary permutation of one or two inputs.
    pub(crate) fn permute(self, shape: Shape, sources: u32) -> Cost {
        let legal = self.legal(shape);
        let (kind, count) = match legal.parts {
            1 => (if sources == 1 { "permute" } else { "permute2" }, 1),
            parts => ("permute2", parts.saturating_mul(shape.lanes.div_ceil(legal.part.lanes) - 1)),
        };
        self.measured(kind, legal.part).unwrap_or(Cost::BASIC) * count
    }

    fn replicate(self, input: Shape, result: Shape) -> Cost {
        if !self.has(Feature::Avx512) {
            return self.scalarized(result, &[input]);
        }
        let narrowest_permuted = match (self.has(Feature::Avx512Vbmi), self.has(Feature::Avx512Bw))
        {
            (true, _) => 8,
            (_, true) => 16,
            _ => 32,
        };
        if input.element.bits() < narrowest_permuted {
            let wide = |shape: Shape| shape.with_element(Element::int(narrowest_permuted));
            let narrow = |shape: Shape| shape.with_element(Element::int(shape.element.bits()));
            return self.cast(Op::SExt, narrow(input), wide(input))
                + self.replicate(wide(input), wide(result))
                + self.cast(Op::Trunc, wide(result), narrow(result));
        }
        let register = self.legal(result).register;
        self.permute(register, 1) * result.lanes.div_ceil(register.lanes)
    }
}
