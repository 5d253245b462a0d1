//! Finds how each load and store walks through memory, and which are best made as one.

use super::body::Body;
use super::limits::{Affine, LimitFinder};
use smallvec::SmallVec;
use theriac_analysis::{Query, Scev};
use theriac_base::Op;
use theriac_ir::{Align, Type, Value};

const MAX_ACCESSES: usize = 64;
const MAX_FIELDS: i64 = 8;
/// Bytes this close to an access are no extra burden on the cache.
const MAX_GAP: i64 = 64;
/// Accesses that are further apart are treated as unrelated.
const MAX_OFFSET: u64 = 1 << 32;

/// How the accesses of consecutive iterations lie in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// All are at one address. A load moves before the vector loop, and a store after it.
    Invariant,
    /// Each iteration has this many elements, directly after or before those of the last.
    Contiguous { fields: u32 },
    /// Each lane needs an access of its own.
    Strided,
}

/// A vector access, relative to the start of its cluster.
#[derive(Clone, Copy)]
pub(super) struct Memory {
    pub layout: Layout,
    pub offset: i64,
    pub step: i64,
    pub align: Align,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub inst: Value,
    pub is_store: bool,
    pub ty: Type,
    pub size: i64,
    pub align: Align,
    /// Whether it must be left out in the lanes that do not reach it.
    pub is_masked: bool,
    /// Its cluster and its offset there. A load from an arbitrary address has none.
    pub place: Option<(usize, i64)>,
    /// Its index in [`Accesses::groups`], if it has a place.
    pub group: Option<usize>,
}

/// Accesses that become one.
#[doc(alias = "InterleaveGroup")]
pub(super) struct Group {
    pub cluster: usize,
    pub memory: Memory,
    /// Indices in [`Accesses::all`], by ascending address.
    pub members: SmallVec<[usize; 4]>,
    /// The member in whose turn the group runs: the first of loads, the last of stores.
    pub position: usize,
}

#[derive(Default)]
pub(super) struct Accesses {
    /// In the order of the loop.
    pub all: Vec<Access>,
    /// Addresses that keep a constant distance from each other form a cluster.
    pub clusters: Vec<Affine<Scev>>,
    pub groups: Vec<Group>,
    /// Whether a group reads up to the next iteration's elements, which must therefore exist.
    #[doc(alias = "requiresScalarEpilogue")]
    pub reads_ahead: bool,
}

impl Accesses {
    pub fn of(finder: &mut LimitFinder) -> Option<Accesses> {
        let (body, mut accesses) = (finder.body, Accesses::default());
        for inst in body.insts().filter(|&inst| matches!(body.view.op(inst), Op::Load | Op::Store))
        {
            (accesses.all.len() < MAX_ACCESSES).then_some(())?;
            accesses.add(finder, inst)?;
        }
        for index in 0..accesses.all.len() {
            if let Some(align) = accesses.speculable_alignment(finder, accesses.all[index]) {
                let access = &mut accesses.all[index];
                (access.is_masked, access.align) = (false, align.min(access.align));
            }
        }
        for index in 0..accesses.all.len() {
            accesses.add_to_group(index, body.view.may_speculate_accesses())?;
        }
        Some(accesses)
    }

    pub fn index_of(&self, inst: Value) -> Option<usize> {
        self.all.iter().position(|access| access.inst == inst)
    }

    pub fn is_invariant(&self, access: &Access) -> bool {
        access.place.is_some_and(|(cluster, _)| self.clusters[cluster].step == 0)
    }

    fn add(&mut self, finder: &mut LimitFinder, inst: Value) -> Option<()> {
        let view = finder.body.view;
        let is_store = view.op(inst) == Op::Store;
        let ty = view.ty(if is_store { view.operand(inst, 0) } else { inst });
        let address = finder.evolution.of_operand(view, view.accessed_pointer(inst)?, inst);
        let known_limits = finder.limits.all.len();
        let (size, align) = (view.cx.store_size(ty)? as i64, view.access(inst)?.align);
        let affine = finder.affine(address).or_else(|| finder.with_unit_stride(address, size));
        let place = affine.map(|address| self.place(finder, address));
        if place.is_none() {
            finder.limits.all.truncate(known_limits);
        }
        let is_masked = finder.body.runs_conditionally(inst);
        self.all.push(Access { inst, is_store, ty, size, align, is_masked, place, group: None });
        (place.is_some() || !is_store && !is_masked).then_some(())
    }

    fn place(&mut self, finder: &mut LimitFinder, address: Affine<Scev>) -> (usize, i64) {
        let evolution = &mut *finder.evolution;
        let base = evolution.pointer_base(address.start);
        let known = self.clusters.iter().enumerate().find_map(|(index, cluster)| {
            let is_related =
                cluster.step == address.step && evolution.pointer_base(cluster.start) == base;
            is_related.then_some(())?;
            let distance = evolution.difference(address.start, cluster.start)?;
            let offset = evolution.signed_value(distance)?;
            (offset.unsigned_abs() <= MAX_OFFSET).then_some((index, offset))
        });
        known.unwrap_or_else(|| {
            self.clusters.push(address);
            (self.clusters.len() - 1, 0)
        })
    }

    /// Returns the alignment of a conditional load's addresses, if every iteration may read them.
    fn speculable_alignment(&mut self, finder: &mut LimitFinder, load: Access) -> Option<Align> {
        let body = finder.body;
        (load.is_masked && !load.is_store && body.view.may_speculate_accesses()).then_some(())?;
        let is_twin = |other: &&Access| {
            other.place == load.place
                && other.size >= load.size
                && !body.runs_conditionally(other.inst)
        };
        if let Some(twin) = self.all.iter().find(is_twin) {
            return Some(twin.align);
        }
        self.alignment_in_object(finder, load).or_else(|| self.alignment_in_gap(body, load))
    }

    /// What lies between one iteration's access and the next one's can be read, such as the payload
    /// beside the tag of an `Option`.
    fn alignment_in_gap(&mut self, body: &Body, load: Access) -> Option<Align> {
        let (cluster, offset) = load.place?;
        let step = Some(self.clusters[cluster].step).filter(|step| step.abs() <= MAX_GAP)?;
        let align =
            self.all.iter().filter(|it| !body.runs_conditionally(it.inst)).find_map(|it| {
                let distance = offset - it.place.filter(|place| place.0 == cluster)?.1;
                let is_between =
                    step.min(0) <= distance && distance + load.size <= step.max(0) + it.size;
                is_between.then(|| it.align.at_offset(distance as u64))
            })?;
        self.reads_ahead = true;
        Some(align)
    }

    fn alignment_in_object(&self, finder: &mut LimitFinder, load: Access) -> Option<Align> {
        let (body, (cluster, offset)) = (finder.body, load.place?);
        let (Affine { start, step }, evolution) = (self.clusters[cluster], &mut *finder.evolution);
        let base = evolution.pointer_base(start)?;
        let base_address = evolution.of_operand(body.view, base, load.inst);
        let distance = evolution.difference(start, base_address)?;
        let first = u64::try_from(evolution.signed_value(distance)?.checked_add(offset)?).ok()?;
        let walked = match step {
            0 => 0,
            _ if step != load.size => return None,
            _ => {
                evolution.backedge_count(body.view, body.simple.id).max?.checked_mul(step as u64)?
            }
        };
        let end = first.checked_add(walked)?.checked_add(load.size as u64)?;
        let query = Query::new(body.view);
        let align = || query.known_alignment(base).at_offset(first).at_offset(step as u64);
        query.is_dereferenceable(base, end, Align::ONE).then(align)
    }

    fn add_to_group(&mut self, index: usize, may_read_gaps: bool) -> Option<()> {
        let access = self.all[index];
        let (Some((cluster, offset)), None) = (access.place, access.group) else { return Some(()) };
        let step = self.clusters[cluster].step;
        let layout = match step.abs() {
            stride if stride == access.size => Layout::Contiguous { fields: 1 },
            _ if access.is_masked => return None,
            0 => Layout::Invariant,
            stride if stride < access.size => return None,
            _ => Layout::Strided,
        };
        let memory = Memory { layout, offset, step, align: access.align };
        let alone = Group { cluster, memory, members: smallvec::smallvec![index], position: index };
        let group = self.interleaved(&alone, may_read_gaps).unwrap_or(alone);
        for &member in &group.members {
            self.all[member].group = Some(self.groups.len());
        }
        self.groups.push(group);
        Some(())
    }

    /// Joins a strided access and the later ones beside it, if one wide access can serve them all.
    fn interleaved(&mut self, alone: &Group, may_read_gaps: bool) -> Option<Group> {
        let (first, Memory { layout, offset, step, .. }) = (self.all[alone.position], alone.memory);
        let (stride, size) = (step.abs(), first.size);
        let fields = stride / size;
        (layout == Layout::Strided && stride % size == 0 && fields <= MAX_FIELDS).then_some(())?;
        let mut members: SmallVec<[(i64, usize); 4]> =
            smallvec::smallvec![(offset, alone.position)];
        for (index, other) in self.all.iter().enumerate().skip(alone.position + 1) {
            if let Some((cluster, at)) = other.place
                && (cluster, other.size, other.is_store) == (alone.cluster, size, first.is_store)
                && (other.ty == first.ty || !other.ty.is_pointer() && !first.ty.is_pointer())
                && !other.is_masked
                && other.group.is_none()
                && (at - offset) % size == 0
                && members.iter().all(|&(known, _)| (1..stride).contains(&(known - at).abs()))
            {
                members.push((at, index));
            }
        }
        let position = if first.is_store { members.last()?.1 } else { alone.position };
        members.sort_unstable();
        let (lowest, end) = (members[0].0, members.last()?.0 + size);
        let count = members.len() as i64;
        if count < fields && (first.is_store || !may_read_gaps || fields > 4 * count) {
            return None;
        }
        self.reads_ahead |= end - lowest < stride;
        // What is read in excess lies towards the next iteration.
        let offset = if step > 0 { lowest } else { end - stride };
        let align = self.all[members[0].1].align.at_offset((lowest - offset) as u64);
        let memory =
            Memory { layout: Layout::Contiguous { fields: fields as u32 }, offset, step, align };
        let members = members.into_iter().map(|member| member.1).collect();
        Some(Group { cluster: alone.cluster, memory, members, position })
    }
}
