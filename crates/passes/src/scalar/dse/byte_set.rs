//! A set of byte offsets.

use smallvec::SmallVec;
use std::ops::Range;

/// The offsets are kept as sorted ranges that do not touch.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub(super) struct ByteSet(SmallVec<[(u64, u64); 2]>);

impl ByteSet {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        self.0.iter().map(|&(start, end)| start..end)
    }

    pub fn insert(&mut self, mut range: Range<u64>) {
        if range.is_empty() {
            return;
        }
        self.0.retain(|&mut (start, end)| {
            let touches = start <= range.end && range.start <= end;
            if touches {
                range = range.start.min(start)..range.end.max(end);
            }
            !touches
        });
        let place = self.0.partition_point(|known| known.0 < range.start);
        self.0.insert(place, (range.start, range.end));
    }

    /// Removes a range, and returns the smallest range that holds all the offsets that it took.
    pub fn remove(&mut self, range: Range<u64>) -> Range<u64> {
        let first = self.0.partition_point(|known| known.1 <= range.start);
        let end = self.0.partition_point(|known| known.0 < range.end);
        if first >= end || range.is_empty() {
            return 0..0;
        }
        let (low, high) = (self.0[first].0, self.0[end - 1].1);
        let rest = [(low, range.start), (range.end, high)];
        self.0.drain(first..end);
        self.0.insert_many(first, rest.into_iter().filter(|(start, end)| start < end));
        low.max(range.start)..high.min(range.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_bit_mask() {
        let mask = |range: Range<u64>| range.fold(0u32, |bits, offset| bits | 1 << offset);
        let mut random = fastrand::Rng::with_seed(1);
        let (mut set, mut bits) = (ByteSet::default(), 0u32);
        for _ in 0..2000 {
            let start = random.u64(..24);
            let range = start..start + random.u64(..8);
            if random.bool() {
                bits |= mask(range.clone());
                set.insert(range);
            } else {
                let taken = bits & mask(range.clone());
                bits &= !taken;
                let hull = u64::from(taken.trailing_zeros())..u64::from(32 - taken.leading_zeros());
                assert_eq!(mask(set.remove(range)), mask(hull));
            }
            assert_eq!(set.ranges().map(mask).sum::<u32>(), bits);
            assert!(set.0.windows(2).all(|pair| pair[0].1 < pair[1].0));
        }
    }
}
