//! The choices of a rule's open types at which it is proven.

use std::fmt;

use theriac_base::FloatKind;

use crate::FixedType;

/// Stored proofs depend on the order of these, and on that of the digits in [`TypeSet::code`].
const FLOATS: [FloatKind; 6] = [
    FloatKind::Half,
    FloatKind::BFloat,
    FloatKind::Float,
    FloatKind::Double,
    FloatKind::X86Fp80,
    FloatKind::Fp128,
];
const FIRST_FLOAT: u32 = 66;
const BASE: u32 = FIRST_FLOAT + FLOATS.len() as u32;

/// A set of [codes](TypeSet::code), and perhaps all choices of integers, or all up to some width. It
/// is written as in `0-63,65`, `all`, `all-to-64,65-71` or `none`.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct TypeSet {
    /// The first and the last code of each run, in rising order.
    pub(crate) runs: Vec<(u32, u32)>,
    /// It has every choice of integers that are no wider than this, unless this is zero.
    pub(crate) integers_up_to: u32,
}

impl TypeSet {
    /// The bound on integers of a set that has them all.
    pub const ANY_WIDTH: u32 = u32::MAX;

    /// A number with a digit for each open type of a rule, in order. `None` if one of them is a
    /// type at which nothing is proven.
    pub fn code(types: impl IntoIterator<Item = Option<FixedType>>) -> Option<u32> {
        types.into_iter().try_fold(0, |code, ty| {
            let digit = match ty? {
                FixedType::Int(width @ 1..=64) => width - 1,
                FixedType::Int(80) => 64,
                FixedType::Int(128) => 65,
                FixedType::Int(_) => return None,
                FixedType::Float(kind) => {
                    FIRST_FLOAT + FLOATS.iter().position(|&known| known == kind)? as u32
                }
            };
            Some(code * BASE + digit)
        })
    }

    pub fn integers_up_to(&self) -> u32 {
        self.integers_up_to
    }

    /// Adds all choices of integers up to `width`, which then need no codes.
    pub fn with_integers_up_to(&self, width: u32) -> TypeSet {
        let integers_up_to = self.integers_up_to.max(width);
        let digits = |code| std::iter::successors(Some(code), |&x| (x >= BASE).then_some(x / BASE));
        let covered = if integers_up_to >= 128 { FIRST_FLOAT } else { integers_up_to.min(64) };
        let is_needed = |&code: &u32| digits(code).any(|rest| rest % BASE >= covered);
        TypeSet { integers_up_to, ..self.codes().filter(is_needed).collect() }
    }

    pub fn union(&self, other: &TypeSet) -> TypeSet {
        let integers_up_to = self.integers_up_to.max(other.integers_up_to);
        TypeSet { integers_up_to, ..self.codes().chain(other.codes()).collect() }
    }

    /// Whether it has this choice of the open types. `None` is a type at which nothing is proven.
    #[inline]
    pub fn has(&self, types: impl Iterator<Item = Option<FixedType>> + Clone) -> bool {
        let is_within =
            |ty| matches!(ty, Some(FixedType::Int(width)) if width <= self.integers_up_to);
        self.integers_up_to > 0 && types.clone().all(is_within)
            || TypeSet::code(types).is_some_and(|code| self.contains(code))
    }

    pub fn contains(&self, code: u32) -> bool {
        let run = self.runs.get(self.runs.partition_point(|&(_, last)| last < code));
        run.is_some_and(|&(first, _)| first <= code)
    }

    pub fn codes(&self) -> impl Iterator<Item = u32> {
        self.runs.iter().flat_map(|&(first, last)| first..=last)
    }

    /// Writes the sets of all the members of a family as one word, in which `=` repeats the set
    /// before it.
    pub fn list(sets: &[TypeSet]) -> String {
        let word = |(index, set): (usize, &TypeSet)| match index > 0 && sets[index - 1] == *set {
            true => "=".to_owned(),
            false => set.to_string(),
        };
        sets.iter().enumerate().map(word).collect::<Vec<_>>().join(";")
    }

    /// The reverse of [`TypeSet::list`].
    pub fn parse_list(text: &str) -> Option<Vec<TypeSet>> {
        let mut sets: Vec<TypeSet> = Vec::new();
        for word in text.split_terminator(';') {
            sets.push(if word == "=" { sets.last()?.clone() } else { TypeSet::parse(word)? });
        }
        Some(sets)
    }

    fn parse(text: &str) -> Option<TypeSet> {
        let run = |run: &str| {
            let (first, last) = run.split_once('-').unwrap_or((run, run));
            first.parse().ok().zip(last.parse().ok())
        };
        let mut words = text.split(',').filter(|_| text != "none").peekable();
        let integers_up_to = match words.next_if(|word| word.starts_with("all")) {
            Some("all") => TypeSet::ANY_WIDTH,
            Some(word) => word.strip_prefix("all-to-")?.parse().ok()?,
            None => 0,
        };
        let runs: Vec<(u32, u32)> = words.map(run).collect::<Option<_>>()?;
        let ends = runs.iter().flat_map(|&(first, last)| [first, last]);
        (ends.clone().is_sorted() && ends.max() < Some(BASE.pow(4)))
            .then_some(TypeSet { runs, integers_up_to })
    }
}

impl FromIterator<u32> for TypeSet {
    fn from_iter<I: IntoIterator<Item = u32>>(codes: I) -> TypeSet {
        let mut codes: Vec<u32> = codes.into_iter().collect();
        codes.sort_unstable();
        let runs = codes.chunk_by(|a, b| b - a <= 1).map(|run| (run[0], run[run.len() - 1]));
        TypeSet { runs: runs.collect(), integers_up_to: 0 }
    }
}

impl fmt::Display for TypeSet {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let run = |&(first, last): &(u32, u32)| match first == last {
            true => first.to_string(),
            false => format!("{first}-{last}"),
        };
        let all = match self.integers_up_to {
            0 => None,
            TypeSet::ANY_WIDTH => Some("all".to_owned()),
            width => Some(format!("all-to-{width}")),
        };
        let runs: Vec<String> = all.into_iter().chain(self.runs.iter().map(run)).collect();
        out.write_str(&if runs.is_empty() { "none".to_owned() } else { runs.join(",") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_those_that_stored_proofs_have() {
        let int = |width| Some(FixedType::Int(width));
        let float = |kind| Some(FixedType::Float(kind));
        assert_eq!(TypeSet::code([]), Some(0));
        assert_eq!(TypeSet::code([int(12), int(128)]), Some(11 * 72 + 65));
        assert_eq!(TypeSet::code([float(FloatKind::Fp128), int(80)]), Some(71 * 72 + 64));
        for other in [int(65), int(129), float(FloatKind::PpcFp128), None] {
            assert_eq!(TypeSet::code([int(8), other]), None);
        }
    }

    #[test]
    fn a_list_is_read_as_it_was_written() {
        let set: TypeSet = [7, 2, 3, 3, 4].into_iter().collect();
        assert_eq!((0..9).filter(|&code| set.contains(code)).collect::<Vec<_>>(), [2, 3, 4, 7]);
        let sets = vec![set.clone(), set, TypeSet::default()];
        assert_eq!(TypeSet::list(&sets), "2-4,7;=;none");
        assert_eq!(TypeSet::parse_list("2-4,7;=;none"), Some(sets));
        for damaged in ["=", "4-2", "7,2", "2-", "0-4000000000", "1;;2", "1,all", "all,", "all-to-"]
        {
            assert_eq!(TypeSet::parse_list(damaged), None, "{damaged}");
        }
    }

    #[test]
    fn all_integers_include_no_float() {
        let (int, half) =
            (|width| Some(FixedType::Int(width)), Some(FixedType::Float(FloatKind::Half)));
        let codes = [[int(8), int(16)], [half, int(8)]].map(TypeSet::code);
        let set = codes
            .into_iter()
            .flatten()
            .collect::<TypeSet>()
            .with_integers_up_to(TypeSet::ANY_WIDTH);
        assert_eq!(TypeSet::parse_list("all,4759"), Some(vec![set.clone()]));
        assert_eq!(set.to_string(), "all,4759");
        let choices = [[int(65), int(4000)], [half, int(8)], [half, int(9)], [None, int(8)]];
        assert_eq!(choices.map(|types| set.has(types.into_iter())), [true, true, false, false]);
    }

    #[test]
    fn a_bound_on_integers_holds_for_each_type() {
        let int = |width| Some(FixedType::Int(width));
        let codes = [[int(8), int(16)], [int(8), int(128)]].map(TypeSet::code);
        let set = codes.into_iter().flatten().collect::<TypeSet>().with_integers_up_to(32);
        assert_eq!(TypeSet::parse_list("all-to-32,569"), Some(vec![set.clone()]));
        assert_eq!(set.to_string(), "all-to-32,569");
        let choices =
            [[int(32), int(7)], [int(7), int(33)], [int(8), int(128)], [int(9), int(128)]];
        assert_eq!(choices.map(|types| set.has(types.into_iter())), [true, false, true, false]);
    }
}
