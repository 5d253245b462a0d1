//! Operations that move bits between lanes.

use crate::{Domain, DomainExt, Lane, LaneOf};

fn index_is_bad<D: Domain>(d: &mut D, index: &LaneOf<D>, length: usize) -> D::Bool {
    let in_range = d.is_below(&index.bits, length as u64);
    let usable = d.unless(&in_range, &index.poison);
    d.not(&usable)
}

fn index_is<D: Domain>(d: &mut D, index: &LaneOf<D>, position: usize) -> D::Bool {
    let width = d.width(&index.bits);
    if width < usize::BITS && position >> width != 0 {
        return d.boolean(false);
    }
    let position = d.number(width, position as u64);
    d.equal(&index.bits, &position)
}

pub fn extract_element<D: Domain>(d: &mut D, vector: &[LaneOf<D>], index: &LaneOf<D>) -> LaneOf<D> {
    let mut found = vector[0].clone();
    for (position, lane) in vector.iter().enumerate().skip(1) {
        let here = index_is(d, index, position);
        found = d.lane_ite(&here, lane, &found);
    }
    let bad = index_is_bad(d, index, vector.len());
    Lane::new(found.bits, d.or(&bad, &found.poison))
}

pub fn insert_element<D: Domain>(
    d: &mut D,
    vector: &[LaneOf<D>],
    element: &LaneOf<D>,
    index: &LaneOf<D>,
) -> Vec<LaneOf<D>> {
    let bad = index_is_bad(d, index, vector.len());
    let replace = |(position, lane)| {
        let here = index_is(d, index, position);
        let lane = d.lane_ite(&here, element, lane);
        Lane::new(lane.bits, d.or(&bad, &lane.poison))
    };
    vector.iter().enumerate().map(replace).collect()
}

/// Evaluates `shufflevector` on lanes of any representation. A mask element that is `poison` or
/// `undef` is `None`.
pub fn shuffle<L: Clone>(
    first: &[L],
    second: &[L],
    mask: impl IntoIterator<Item = Option<usize>>,
    poison: &L,
) -> Vec<L> {
    let lane = |index: usize| first.get(index).or_else(|| second.get(index - first.len()));
    mask.into_iter().map(|index| index.and_then(lane).unwrap_or(poison).clone()).collect()
}

/// Regroups the bits into lanes of `width`. A lane is poison if any of its bits was.
pub fn bitcast<D: Domain>(
    d: &mut D,
    lanes: &[LaneOf<D>],
    width: u32,
    big_endian: bool,
) -> Vec<LaneOf<D>> {
    let (old, new) = (u64::from(d.width(&lanes[0].bits)), u64::from(width));
    let total = old * lanes.len() as u64;
    let by_significance = |rank: u64| {
        &lanes[if big_endian { lanes.len() - 1 - rank as usize } else { rank as usize }]
    };
    let mut result = Vec::with_capacity((total / new) as usize);
    for start in (0..total).step_by(width as usize) {
        let mut joined: Option<LaneOf<D>> = None;
        let mut position = start;
        while position < start + new {
            let (lane, low) = (by_significance(position / old), position % old);
            let taken = (old - low).min(start + new - position);
            let piece = d.extract(&lane.bits, low as u32, taken as u32);
            joined = Some(match joined {
                None => Lane::new(piece, lane.poison.clone()),
                Some(so_far) => {
                    Lane::new(d.concat(&piece, &so_far.bits), d.or(&so_far.poison, &lane.poison))
                }
            });
            position += taken;
        }
        result.extend(joined);
    }
    if big_endian {
        result.reverse();
    }
    result
}
