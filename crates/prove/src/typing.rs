//! The types at which a rule is proven.

use theriac_base::FloatKind;
use theriac_rules::{Constraint, FixedType, Kinds, Rule, TypeId, TypeSet, TypeVariable};
use theriac_semantics::Scalar;

/// A type for each of a rule's type variables.
#[derive(Clone, PartialEq, Debug)]
pub(super) struct Typing {
    types: Vec<Scalar>,
    /// The width of the widest open type, or of the widest type if none is open.
    pub width: u32,
}

impl Typing {
    pub fn of(&self, ty: TypeId) -> Scalar {
        self.types[ty.index()]
    }

    pub fn has(&self, kind: FloatKind) -> bool {
        self.types.contains(&Scalar::Float(kind))
    }

    /// How a [`TypeSet`] knows it.
    pub fn code(&self, rule: &Rule) -> Option<u32> {
        TypeSet::code(self.open_types(rule).map(|ty| match ty {
            Scalar::Int(width) => Some(FixedType::Int(width)),
            Scalar::Float(kind) => Some(FixedType::Float(kind)),
        }))
    }

    /// The open types other than those that programs commonly have.
    pub fn unusual_types(&self, rule: &Rule) -> Vec<Scalar> {
        self.open_types(rule).filter(|&ty| !is_usual(ty)).collect()
    }

    pub fn has_only_integers_open(&self, rule: &Rule) -> bool {
        self.open_types(rule).all(|ty| matches!(ty, Scalar::Int(_)))
    }

    fn open_types(&self, rule: &Rule) -> impl Iterator<Item = Scalar> {
        let open = rule.types.iter().zip(&self.types).filter(|(ty, _)| ty.fixed.is_none());
        open.map(|(_, &chosen)| chosen)
    }

    pub fn has_float(&self) -> bool {
        self.types.iter().any(|ty| matches!(ty, Scalar::Float(_)))
    }
}

const WIDE: [u32; 4] = [16, 32, 64, 128];
const X87_WIDTH: u32 = 80;
/// How many combinations are enumerated for one width.
const MAX_COMBINATIONS: usize = 4096;

fn fixed(ty: &TypeVariable) -> Option<Scalar> {
    Some(match ty.fixed? {
        FixedType::Int(width) => Scalar::Int(width),
        FixedType::Float(kind) => Scalar::Float(kind),
    })
}

/// Whether some type must be a float. Where any type will do, the format cannot matter.
pub(super) fn computes_with_floats(rule: &Rule) -> bool {
    rule.types.iter().any(|ty| ty.kinds == Kinds::FLOAT)
}

/// Narrowest first: all combinations of small widths, and a few for each wide one. A ledger of
/// version 1 speaks of just these, so none may be added.
pub(super) fn typings(rule: &Rule, max_width: u32) -> Vec<Typing> {
    let open = rule.types.iter().filter(|ty| ty.fixed.is_none()).count();
    if open == 0 {
        let types: Vec<Scalar> = rule.types.iter().filter_map(fixed).collect();
        let width = types.iter().map(|ty| ty.width()).max().unwrap_or(1);
        return vec![Typing { types, width }];
    }
    let mut all = Vec::new();
    for width in 1..=8 {
        // With many types, the combinations of the smallest widths have to do.
        let combinations = combinations(rule, width, &(1..=width).collect::<Vec<_>>());
        all.extend(if open <= 2 || width <= 4 { combinations } else { spread(combinations) });
    }
    let swaps_bytes = rule.constraints.iter().any(|c| matches!(c, Constraint::MultipleOf(..)));
    for width in WIDE.into_iter().chain(swaps_bytes.then_some(48)) {
        let mut pool = vec![1, 8, width / 4, width / 2, width];
        pool.sort_unstable();
        pool.dedup();
        all.extend(spread(combinations(rule, width, &pool)));
    }
    if computes_with_floats(rule) && (max_width >= X87_WIDTH || all.is_empty()) {
        let mut extended = combinations(rule, X87_WIDTH, &[1, 8, 32, 64, X87_WIDTH]);
        extended.retain(|typing| typing.has(FloatKind::X86Fp80));
        all.extend(spread(extended));
    }
    all.sort_by_key(|typing| typing.width);
    // A rule that has no narrow form is still proven at its narrowest.
    let limit = max_width.max(all.first().map_or(0, |typing| typing.width));
    all.retain(|typing| typing.width <= limit);
    all
}

fn is_usual(ty: Scalar) -> bool {
    matches!(ty, Scalar::Float(_) | Scalar::Int(1 | 8 | 16 | 32 | 64 | 128))
}

/// Those at which a rule is proven one by one: every combination of the float formats and the widths 1
/// to 64 and 128. With more than two open types those are millions, so only one width may be
/// unusual. `i80` is there for the bits of an `x86_fp80`.
pub(super) fn every_typing(rule: &Rule, max_width: u32) -> Vec<Typing> {
    let mut all = typings(rule, max_width);
    let open = rule.types.iter().filter(|ty| ty.fixed.is_none()).count();
    if open == 0 {
        return all;
    }
    let unusual = |typing: &Typing| typing.unusual_types(rule);
    let mut partial = vec![Typing { types: Vec::new(), width: 0 }];
    for ty in &rule.types {
        let integers = (1..=64).chain([X87_WIDTH, 128]).map(Scalar::Int);
        let floats = FloatKind::ALL.into_iter().filter(|&kind| kind != FloatKind::PpcFp128);
        let options = (integers.filter(|_| ty.kinds != Kinds::FLOAT))
            .chain(floats.map(Scalar::Float).filter(|_| ty.kinds.allows(Kinds::FLOAT)))
            .filter(|option| option.width() <= max_width);
        let options: Vec<Scalar> = fixed(ty).map_or_else(|| options.collect(), |only| vec![only]);
        let extended = partial.iter().flat_map(|so_far| {
            let odd = unusual(so_far).pop().filter(|_| open > 2 && ty.fixed.is_none());
            let fits = move |&&next: &&Scalar| is_usual(next) || odd.is_none_or(|odd| odd == next);
            options.iter().filter(fits).map(|&next| Typing {
                types: [&so_far.types, &[next][..]].concat(),
                width: if ty.fixed.is_some() {
                    so_far.width
                } else {
                    so_far.width.max(next.width())
                },
            })
        });
        partial = extended.filter(|typing| meets_constraints(rule, &typing.types)).collect();
    }
    all.extend(partial.into_iter().filter(|typing| {
        typing.has(FloatKind::X86Fp80) || !unusual(typing).contains(&Scalar::Int(X87_WIDTH))
    }));
    all.sort_by_cached_key(|typing| typing.code(rule));
    all.dedup();
    all
}

/// A typing that gives each open type an integer width of its own from the `pool`.
pub(super) fn distinct_integers(rule: &Rule, pool: &[u32]) -> Option<Typing> {
    let pool = pool.get(..rule.types.iter().filter(|ty| ty.fixed.is_none()).count())?;
    let uses = |typing: &Typing, &width| typing.types.contains(&Scalar::Int(width));
    let all = combinations(rule, *pool.last()?, pool);
    all.into_iter().find(|typing| pool.iter().all(|width| uses(typing, width)))
}

/// All that meet the constraints, with integer widths from `pool` and the widest type of `width`.
fn combinations(rule: &Rule, width: u32, pool: &[u32]) -> Vec<Typing> {
    let mut partial: Vec<Vec<Scalar>> = vec![Vec::new()];
    for ty in &rule.types {
        let integers =
            pool.iter().filter(|_| ty.kinds != Kinds::FLOAT).map(|&width| Scalar::Int(width));
        // The matcher does not take a `ppc_fp128` for a float.
        let floats = FloatKind::ALL.into_iter().filter(|&kind| {
            ty.kinds.allows(Kinds::FLOAT)
                && (kind.is_ieee() || kind == FloatKind::X86Fp80 && computes_with_floats(rule))
                && kind.bits() <= width
        });
        let options: Vec<Scalar> = match fixed(ty) {
            Some(only) => vec![only],
            None => floats.map(Scalar::Float).chain(integers).rev().collect(),
        };
        let extended = partial
            .iter()
            .flat_map(|so_far| options.iter().map(|&next| [so_far, &[next][..]].concat()));
        partial = extended
            .filter(|types| meets_constraints(rule, types))
            .take(MAX_COMBINATIONS)
            .collect();
    }
    let reaches_width = |types: &Vec<Scalar>| {
        rule.types
            .iter()
            .zip(types)
            .any(|(ty, chosen)| ty.fixed.is_none() && chosen.width() == width)
    };
    partial.into_iter().filter(reaches_width).map(|types| Typing { types, width }).collect()
}

/// Checks the constraints on the types chosen so far.
fn meets_constraints(rule: &Rule, types: &[Scalar]) -> bool {
    rule.constraints.iter().all(|&constraint| {
        let last = match constraint {
            Constraint::Narrower(a, b) | Constraint::SameWidth(a, b) => a.max(b),
            Constraint::MultipleOf(ty, _) | Constraint::AtLeast(ty, _) => ty,
        };
        last.index() >= types.len() || constraint.holds(|ty| types[ty.index()].width())
    })
}

/// Keeps the two widest combinations and the narrowest, for each way of making types floats.
fn spread(mut typings: Vec<Typing>) -> Vec<Typing> {
    let floats = |typing: &Typing| -> Vec<bool> {
        typing.types.iter().map(|ty| matches!(ty, Scalar::Float(_))).collect()
    };
    let size = |typing: &Typing| typing.types.iter().map(|ty| ty.width()).sum::<u32>();
    typings.sort_by_cached_key(|typing| (floats(typing), size(typing)));
    let groups = typings.chunk_by(|a, b| floats(a) == floats(b));
    let ends = groups.flat_map(|group| {
        let kept =
            group.iter().enumerate().filter(|&(index, _)| index == 0 || index + 2 >= group.len());
        kept.map(|(_, typing)| typing.clone())
    });
    ends.collect()
}
