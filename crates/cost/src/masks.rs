//! The patterns in shuffle masks. A poison lane, `None`, fits any pattern.

pub(crate) type Mask = [Option<u32>];

/// Returns the lanes that are not poison, each with its source.
fn defined(mask: &Mask) -> impl Iterator<Item = (u32, u32)> + Clone {
    (0..).zip(mask).filter_map(|(lane, source)| Some((lane, (*source)?)))
}

/// Counts how many of the two inputs, of `lanes` lanes each, the mask reads.
pub(crate) fn sources(mask: &Mask, lanes: u32) -> u32 {
    let reads = |second| defined(mask).any(|(_, source)| (source >= lanes) == second);
    u32::from(reads(false)) + u32::from(reads(true))
}

pub(crate) fn is_broadcast(mask: &Mask) -> bool {
    defined(mask).all(|(_, source)| source == 0)
}

/// Returns whether the mask has two or more lanes, and they all read the same source lane.
pub(crate) fn is_splat(mask: &Mask) -> bool {
    let mut read = defined(mask).map(|(_, source)| source);
    read.next()
        .is_some_and(|first| read.clone().next().is_some() && read.all(|other| other == first))
}

pub(crate) fn has_one_lane(mask: &Mask) -> bool {
    defined(mask).count() == 1
}

/// Returns whether each lane stays in its place, from either input.
pub(crate) fn is_in_place(mask: &Mask, lanes: u32) -> bool {
    defined(mask).all(|(lane, source)| source % lanes == lane)
}

pub(crate) fn is_reverse(mask: &Mask, lanes: u32) -> bool {
    defined(mask).all(|(lane, source)| source % lanes + lane + 1 == lanes)
}

/// Returns whether no lane leaves its group of `group` lanes.
pub(crate) fn stays_within(mask: &Mask, lanes: u32, group: u32) -> bool {
    defined(mask).all(|(lane, source)| source % lanes / group == lane / group)
}

/// Returns where the mask starts in the concatenated inputs, if it reads consecutive lanes.
pub(crate) fn run_start(mask: &Mask) -> Option<u32> {
    let (lane, source) = defined(mask).next()?;
    let start = source.checked_sub(lane)?;
    defined(mask).all(|(lane, source)| source == start + lane).then_some(start)
}

/// Matches the insertion of a prefix of one input into the other, and returns its position and
/// length.
pub(crate) fn insertion(mask: &Mask, lanes: u32) -> Option<(u32, u32)> {
    [lanes, 0].into_iter().find_map(|inserted| {
        let is_inserted = move |&(_, source): &(u32, u32)| source / lanes == inserted / lanes;
        let mut rest = defined(mask).filter(|pair| !is_inserted(pair));
        let start = defined(mask).find(is_inserted)?.0;
        let end = defined(mask).filter(is_inserted).last()?.0 + 1;
        let fits = rest.clone().next().is_some()
            && rest.all(|(lane, source)| source % lanes == lane)
            && run_start(&mask[start as usize..end as usize]) == Some(inserted)
            && end - start <= lanes;
        fits.then_some((start, end - start))
    })
}

/// Returns whether the mask repeats each lane of the first input equally often.
pub(crate) fn is_replication(mask: &Mask, lanes: u32) -> bool {
    let factor = mask.len() as u32 / lanes;
    factor * lanes == mask.len() as u32
        && defined(mask).all(|(lane, source)| source == lane / factor)
}
