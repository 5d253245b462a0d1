//! What a loop's metadata asks for, and what its function's target has.

use crate::Params;
use crate::loops::metadata::{self, LoopProperties};
use theriac_cost::{Feature, Model, Target};
use theriac_ir::{AttrKind, Block, Editor, Type, View};

pub(super) const MAX_WIDTH: u32 = 64;
const MAX_INTERLEAVE: u32 = 16;

#[doc(alias = "LoopVectorizeHints")]
#[derive(Clone, Copy)]
pub(super) struct Hints {
    /// Whether a pragma asks for vectors, whatever they cost.
    pub is_forced: bool,
    /// Whether the code must not grow by checks or by a remainder.
    pub keeps_size: bool,
    pub width: Option<u32>,
    pub interleave: Option<u32>,
}

impl Hints {
    /// Returns `None` if the loop is not to be vectorized.
    pub fn of(view: View, latch: Block, params: &Params) -> Option<Hints> {
        let properties = LoopProperties::of(view, latch);
        let count = |name, limit: u32| {
            let number = properties.number(name)?;
            (number.is_power_of_two() && number <= limit.into()).then_some(number as u32)
        };
        let width = count("vectorize.width", MAX_WIDTH);
        let is_forced = match properties.flag("vectorize.enable") {
            Some(false) => return None,
            Some(true) => true,
            None => width.is_some(),
        };
        let needs_pragma =
            properties.allows_only_forced() || params.flag("vectorize-forced-only", false);
        if properties.has("isvectorized") || width == Some(1) || needs_pragma && !is_forced {
            return None;
        }
        let is_small = view.function_has(AttrKind::OptSize) || view.function_has(AttrKind::MinSize);
        let stays_rolled = is_small
            || properties.has("unroll.disable")
            || params.flag("interleave-forced-only", false);
        let interleave = count("interleave.count", MAX_INTERLEAVE).or(stays_rolled.then_some(1));
        Some(Hints { is_forced, keeps_size: is_small && !is_forced, width, interleave })
    }
}

/// Marks a vector loop or its remainder, so that neither is vectorized or unrolled at run time.
pub(super) fn mark_vectorized(editor: &mut Editor, latch: Block) {
    let cx = editor.cx;
    let added = [
        metadata::property(cx, "isvectorized", Some(cx.small_int(Type::I32, 1))),
        metadata::property(cx, "unroll.runtime.disable", None),
    ];
    metadata::rewrite(editor, latch, &["vectorize.", "interleave.", "isvectorized"], &added);
}

#[derive(Clone, Copy)]
pub(super) struct Machine {
    pub model: Model<'static>,
    /// The width of the vector registers that the function prefers.
    pub register_bits: u32,
}

impl Machine {
    /// Returns `None` if the target is unknown or, as in a kernel, must not use vector registers.
    pub fn of(view: View) -> Option<Machine> {
        let attrs = view.function_attrs();
        let text = |key| str::from_utf8(attrs.string(key)?).ok();
        let mut features = text("target-features").unwrap_or_default().split(',');
        if features.any(|feature| matches!(feature, "-sse" | "-sse2" | "+soft-float"))
            || text("use-soft-float") == Some("true")
        {
            return None;
        }
        let target = Target::of_function(view).ok()?;
        let tuned = if target.has(Feature::Prefer256) { 256 } else { 512 };
        let preferred = text("prefer-vector-width").and_then(|bits| bits.parse().ok());
        let bits = target.vector_bits().min(preferred.filter(|&bits| bits > 0).unwrap_or(tuned));
        (bits >= 128)
            .then(|| Machine { model: Model::new(target), register_bits: 1 << bits.ilog2() })
    }

    pub fn has_masked_access(self, lane_bits: u32) -> bool {
        self.model.target.has(if lane_bits >= 32 { Feature::Avx } else { Feature::Avx512Bw })
    }

    /// Returns how many vector registers are worth working on at once.
    pub fn max_interleave(self) -> u32 {
        if self.model.target.has(Feature::Avx) { 4 } else { 2 }
    }
}
