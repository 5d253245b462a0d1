//! Sets of bytes, for remembering what was accessed.

use std::collections::BTreeMap;
use std::ops::Range;

/// Disjoint intervals that do not touch: each start with its end.
#[derive(Clone, Default, Debug)]
pub(crate) struct Ranges(BTreeMap<u64, u64>);

impl Ranges {
    pub fn insert(&mut self, Range { mut start, mut end }: Range<u64>) {
        while let Some((&low, &high)) =
            self.0.range(..=end).next_back().filter(|near| *near.1 >= start)
        {
            self.0.remove(&low);
            (start, end) = (start.min(low), end.max(high));
        }
        self.0.insert(start, end);
    }

    pub fn overlaps(&self, range: &Range<u64>) -> bool {
        self.0.range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start)
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().map(|(&start, &end)| start..end)
    }
}

/// The bytes of one object that some accesses read and wrote.
#[derive(Clone, Default, Debug)]
pub(crate) struct Footprint {
    read: Ranges,
    pub written: Ranges,
}

impl Footprint {
    pub fn add(&mut self, range: Range<u64>, writes: bool) {
        if writes { self.written.insert(range) } else { self.read.insert(range) }
    }

    /// Whether an access shares a byte with these, and one of the two writes it.
    pub fn conflicts(&self, range: &Range<u64>, writes: bool) -> bool {
        self.written.overlaps(range) || writes && self.read.overlaps(range)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_agree_with_a_bit_set() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (mut ranges, mut bits) = (Ranges::default(), 0u64);
            for _ in 0..12 {
                let (start, length) = (random.u64(0..56), random.u64(1..8));
                let mask = ((1 << length) - 1) << start;
                assert_eq!(ranges.overlaps(&(start..start + length)), bits & mask != 0);
                ranges.insert(start..start + length);
                bits |= mask;
            }
            assert_eq!(ranges.iter().flatten().fold(0, |all, bit| all | 1 << bit), bits);
        }
    }
}
