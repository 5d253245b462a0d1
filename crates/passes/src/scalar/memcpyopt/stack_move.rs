//! The stack move optimization: two allocas, one of which is copied to the other, become one if
//! neither is written while the other is still needed.

use super::live_region::LiveRegion;
use super::transfer::{Transfer, alloca_align, raise_alignment};
use super::{Change, MemCpyOpt};
use smallvec::SmallVec;
use theriac_analysis::{MemoryLocation, PointerUse, object_size, visit_pointer_uses};
use theriac_base::Op;
use theriac_ir::{MetadataKind, Position, Value, View};

type Insts = SmallVec<[Value; 8]>;

/// All that a function does with an `alloca` that does not escape, but for the copies.
#[derive(Default)]
struct Usage {
    accesses: Insts,
    reads: Insts,
    writes: Insts,
    starts: Insts,
    ends: Insts,
    /// The copies from the one `alloca` to the other.
    copies: Insts,
    is_address_seen: bool,
}

fn joined(first: &[Value], second: &[Value]) -> Insts {
    first.iter().chain(second).copied().collect()
}

fn is_static_alloca(view: View, value: Value, size: u64) -> bool {
    alloca_align(view, value).is_some()
        && view.block_of(value) == Some(view.entry())
        && object_size(view, value) == Some(size)
}

impl MemCpyOpt<'_, '_> {
    #[doc(alias = "performStackMoveOptzn")]
    pub(super) fn merge_allocas(&mut self, copy: Transfer) -> Change {
        let view = self.editor.view();
        let (source, dest, size) = (copy.source.pointer, copy.dest.pointer, copy.dest.size?);
        let is_candidate = is_static_alloca(view, source, size)
            && is_static_alloca(view, dest, size)
            && source != dest
            && view.ty(source) == view.ty(dest)
            && !self.has_hidden_edges;
        is_candidate.then_some(())?;
        let (mut from, mut to) = (self.usage(source, copy)?, self.usage(dest, copy)?);
        let is_stale = copy.read != copy.write
            && self.walk().is_written_between(copy.read, copy.write, &copy.source);
        (!(is_stale || from.is_address_seen && to.is_address_seen)).then_some(())?;

        let dropped = self.markers_to_drop(&mut from, &mut to)?;

        let view = self.editor.view();
        let align = alloca_align(view, dest)?;
        if view.comes_before(dest, source) {
            self.editor.insert(source, Position::Before(dest));
        }
        raise_alignment(self.editor, source, align);
        for inst in joined(&dropped, &to.copies) {
            self.editor.erase(inst);
        }
        if copy.read != copy.write {
            self.editor.erase(copy.read);
        }
        for access in joined(&from.accesses, &to.accesses) {
            use MetadataKind as Kind;
            let separating = [
                Kind::TBAA,
                Kind::TBAA_STRUCT,
                Kind::ALIAS_SCOPE,
                Kind::NOALIAS,
                Kind::INVARIANT_GROUP,
                Kind::INVARIANT_LOAD,
            ];
            self.editor.retain_attachments(access, |kind| !separating.contains(&kind));
        }
        self.editor.replace(dest, source);
        self.aliases.forget_captures();
        Some("allocas merged")
    }

    /// Returns the lifetime markers that the merged object must not have, or `None` if the two
    /// objects conflict.
    fn markers_to_drop(&mut self, from: &mut Usage, to: &mut Usage) -> Option<Insts> {
        let view = self.editor.view();
        let (source_kills, dest_kills) = (from.starts.clone(), joined(&to.starts, &to.copies));
        let regions = |source: &Insts, dest: &Insts| {
            let source = LiveRegion::new(view, &joined(source, &to.copies), &source_kills)?;
            Some([source, LiveRegion::new(view, dest, &dest_kills)?])
        };
        let ([source_read, dest_read], used) =
            (regions(&from.reads, &to.reads)?, regions(&from.accesses, &to.accesses)?);
        // A `lifetime.start` writes undef. It counts where an access may see that.
        let mut dropped = Insts::new();
        for (usage, region) in [&mut *from, &mut *to].into_iter().zip(&used) {
            let unseen: Insts;
            (usage.starts, unseen) =
                usage.starts.iter().copied().partition(|&start| region.is_live_after(view, start));
            dropped.extend(unseen);
        }
        let disturbs = |writer: &Usage, other: &Usage, read: &LiveRegion| {
            let mut writes = writer.writes.iter().chain(&writer.starts);
            writes.any(|write| other.accesses.contains(write) || read.is_live_after(view, *write))
        };
        (!disturbs(from, to, &dest_read) && !disturbs(to, from, &source_read)).then_some(())?;

        let (starts, ends) = (joined(&from.starts, &to.starts), joined(&from.ends, &to.ends));
        let writes = joined(&from.writes, &to.writes);
        let mut resets = |&start: &Value| {
            writes.iter().any(|&write| self.aliases.may_precede(view, write, start))
        };
        if !starts.iter().any(&mut resets) {
            // The object can simply live as long as the function.
            dropped.extend(joined(&starts, &ends));
            return Some(dropped);
        }
        // With a `lifetime.start` anywhere, the object is dead at first.
        (!used.iter().any(|region| region.is_live_on_entry)).then_some(())?;
        let is_early = |&end: &Value| used.iter().any(|region| region.is_live_after(view, end));
        dropped.extend(ends.into_iter().filter(is_early));
        Some(dropped)
    }

    fn usage(&mut self, alloca: Value, copy: Transfer) -> Option<Usage> {
        let view = self.editor.view();
        let mut uses = SmallVec::<[PointerUse; 16]>::new();
        visit_pointer_uses(view, alloca, |found| uses.push(found)).then_some(())?;
        let is_same_copy = |inst| {
            inst == copy.write
                || view.op(inst) == Op::Memcpy
                    && Transfer::of(view, inst).is_some_and(|other| {
                        (other.source.pointer, other.dest.pointer, other.dest.size)
                            == (copy.source.pointer, copy.dest.pointer, copy.dest.size)
                    })
        };
        let (mut usage, whole) = (Usage::default(), MemoryLocation::new(alloca, None));
        for found @ PointerUse { user, .. } in uses {
            usage.is_address_seen |= found.captures_address() || view.op(user) == Op::Ret;
            match view.op(user) {
                _ if found.captures_provenance() => return None,
                _ if is_same_copy(user) => usage.copies.push(user),
                _ if user == copy.read => {}
                Op::LifetimeStart => usage.starts.push(user),
                Op::LifetimeEnd => usage.ends.push(user),
                _ => {
                    usage.accesses.push(user);
                    let effect = self.aliases.mod_ref(view, user, &whole);
                    usage.reads.extend(effect.reads().then_some(user));
                    usage.writes.extend(effect.writes().then_some(user));
                }
            }
        }
        Some(usage)
    }
}
