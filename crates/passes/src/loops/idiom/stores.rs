//! Loops that fill or copy a run of memory.

use super::patterns::ExitTest;
use crate::loops::SimpleLoop;
use crate::loops::expander::{Expander, expansion_cost};
use smallvec::{SmallVec, smallvec};
use theriac_analysis::{
    Alias, AliasAnalysis, MemoryLocation, ScalarEvolution, Scev, repeated_byte,
};
use theriac_base::{Flags, Op};
use theriac_ir::intrinsics::Intrinsic;
use theriac_ir::{Align, Attr, AttrKind, AttrSet, Editor, MetadataKind, ModRef, Type, Value, View};

/// Each write is checked against the whole loop, so their number is limited.
const MAX_WRITES: usize = 64;
const MAX_ATOMIC_BYTES: u64 = 16;

/// Where an instruction reads or writes in each iteration.
#[derive(Clone)]
struct Stream {
    pointer: Value,
    address: Scev,
    /// The address in the first iteration.
    start: Scev,
    stride: i64,
    align: Align,
}

#[derive(Clone)]
enum Contents {
    /// Every byte is this loop-invariant `i8`.
    Byte(Value),
    Copy {
        reader: Value,
        source: Stream,
    },
}

/// `size` bytes that the loop writes in each iteration.
#[derive(Clone)]
struct Write {
    insts: SmallVec<[Value; 2]>,
    target: Stream,
    size: u64,
    contents: Contents,
    is_atomic: bool,
}

/// Returns how many calls it formed.
pub(super) fn recognize(
    editor: &mut Editor,
    scev: &mut ScalarEvolution,
    simple: SimpleLoop,
    test: ExitTest,
) -> usize {
    let view = editor.view();
    let writes = Finder { view, scev, simple }.writes(test);
    if writes.is_empty() {
        return 0;
    }
    let entering = view.terminator(simple.preheader);
    let count = scev.backedge_count(view, simple.id).exact;
    // The call writes everything at once, so the loop must be certain to get there.
    let Some(count) = count.filter(|_| scev.has_no_abnormal_exit(view, simple.id)) else {
        return 0;
    };
    let mut formed = 0;
    for write in writes {
        let view = editor.view();
        let index_type = scev.offset_type(view.ty(write.target.pointer));
        let fits = |stream: &Stream| scev.width(count) <= scev.width(stream.start);
        if !write.streams().all(fits) {
            continue;
        }
        let Some(op) = Finder { view, scev, simple }.operation_for(&write) else { continue };
        let steps = scev.resize_count(view, simple.id, count, index_type);
        let bytes = scev.sum(index_type, write.size as i64, &[(steps, write.size as i64)]);
        let lowest = |stream: &Stream| match stream.stride {
            1.. => Some(stream.start),
            _ => scev.at_iteration(view, stream.address, simple.id, count),
        };
        let operands: Option<SmallVec<[Scev; 3]>> =
            write.streams().map(lowest).chain([Some(bytes)]).collect();
        let Some(operands) = operands
            .filter(|all| all.iter().all(|&it| expansion_cost(view, scev, it, entering).is_some()))
        else {
            continue;
        };
        let mut expander = Expander::in_preheader(editor, simple);
        let operands: SmallVec<[Value; 3]> =
            operands.iter().map(|&it| expander.expand(scev, it)).collect();
        replace(editor, simple, &write, op, &operands);
        formed += 1;
    }
    formed
}

struct Finder<'a, 's> {
    view: View<'a>,
    scev: &'a mut ScalarEvolution<'s>,
    simple: SimpleLoop<'a>,
}

impl Finder<'_, '_> {
    /// The writes that cover a run without gaps, and that every iteration makes.
    fn writes(&mut self, test: ExitTest) -> Vec<Write> {
        let Finder { view, simple, .. } = *self;
        let tested_in = view.block_of(test.branch);
        let always_run = simple.forest.own_blocks(simple.id).iter().filter(|&&block| {
            tested_in.is_some_and(|tested_in| simple.dominators.dominates(block, tested_in))
        });
        let insts = always_run.flat_map(|&block| view.function.insts(block));
        let mut writes: Vec<Write> =
            insts.filter_map(|inst| self.write(inst)).take(MAX_WRITES).collect();
        let is_dense = |write: &Write| write.size == write.target.stride.unsigned_abs();
        loop {
            let pairs =
                (0..writes.len()).flat_map(|low| (0..writes.len()).map(move |high| (low, high)));
            let mut joinable =
                pairs.filter(|&(low, high)| !is_dense(&writes[low]) && !is_dense(&writes[high]));
            let Some((low, high)) =
                joinable.find(|&(low, high)| self.continues(&writes[low], &writes[high]))
            else {
                break;
            };
            let upper = writes[high].clone();
            writes[low].size += upper.size;
            writes[low].insts.extend(upper.insts);
            writes.remove(high);
        }
        writes.retain(is_dense);
        writes
    }

    fn stream(&mut self, pointer: Value, align: Align) -> Option<Stream> {
        let address = self.scev.of(self.view, pointer);
        let (start, stride) = self.scev.strided(address, self.simple.id)?;
        Some(Stream { pointer, address, start, stride, align })
    }

    /// Returns how far `to` is past `from`, if that is the same constant in every iteration.
    fn distance(&mut self, from: &Stream, to: &Stream) -> Option<i64> {
        let distance = self.scev.difference(to.address, from.address)?;
        self.scev.signed_value(distance)
    }

    fn continues(&mut self, first: &Write, next: &Write) -> bool {
        matches!((&first.contents, &next.contents), (Contents::Byte(own), Contents::Byte(other)) if own == other)
            && self.distance(&first.target, &next.target) == Some(first.size as i64)
    }

    fn write(&mut self, inst: Value) -> Option<Write> {
        let (view, cx) = (self.view, self.view.cx);
        if view.attachment(inst, MetadataKind::NONTEMPORAL).is_some() {
            return None;
        }
        if view.op(inst) == Op::Store {
            return self.store(inst);
        }
        let op = Some(view.op(inst)).filter(|op| matches!(op, Op::Memset | Op::Memcpy))?;
        let [_, value, size, Value::FALSE] = view.matches(inst, op)? else { return None };
        let is_invariant = self.simple.is_invariant(view, value);
        let mut stream = |index| {
            let align = cx.attrs(view.call_attr_lists(inst)[0].param(index)).int(AttrKind::Align);
            self.stream(
                view.operand(inst, index),
                align.and_then(Align::from_bytes).unwrap_or(Align::ONE),
            )
        };
        let contents = match op {
            Op::Memset => is_invariant.then_some(Contents::Byte(value))?,
            _ => Contents::Copy { reader: inst, source: stream(1)? },
        };
        let size = cx.unsigned_value(size).filter(|size| (1..1 << 32).contains(size))?;
        Some(Write { insts: smallvec![inst], target: stream(0)?, size, contents, is_atomic: false })
    }

    fn store(&mut self, store: Value) -> Option<Write> {
        let (view, cx) = (self.view, self.view.cx);
        let [value, pointer] = view.matches(store, Op::Store)?;
        let (access, ty) =
            (view.access(store).filter(|access| access.is_unordered())?, view.ty(value));
        let size =
            cx.size_in_bits(ty).filter(|bits| bits % 8 == 0 && (8..1 << 32).contains(bits))? / 8;
        if view.is_collected_pointer(ty) || ty.is_target_extension() {
            return None;
        }
        let mut is_atomic = access.is_atomic();
        let byte = repeated_byte(view, value).filter(|&byte| self.simple.is_invariant(view, byte));
        let contents = match byte {
            Some(byte) if !is_atomic => Contents::Byte(byte),
            _ => {
                let [source] = view.matches(value, Op::Load)?;
                let load = view.access(value).filter(|load| load.is_unordered())?;
                is_atomic |= load.is_atomic();
                let is_whole =
                    size <= MAX_ATOMIC_BYTES && load.align.min(access.align).bytes() >= size;
                (is_whole || !is_atomic).then_some(())?;
                Contents::Copy { reader: value, source: self.stream(source, load.align)? }
            }
        };
        let target = self.stream(pointer, access.align)?;
        Some(Write { insts: smallvec![store], target, size, contents, is_atomic })
    }

    /// The intrinsic that does all of `write`, if nothing else in the loop can tell the difference.
    fn operation_for(&mut self, write: &Write) -> Option<Op> {
        let Finder { view, simple, .. } = *self;
        let mut aliases = AliasAnalysis::default();
        let whole = |stream: &Stream| {
            Some(MemoryLocation::new(self.scev.pointer_base(stream.start)?, None))
        };
        let target = whole(&write.target)?;
        let (op, reader, source) = match &write.contents {
            Contents::Byte(_) => (Op::Memset, None, None),
            Contents::Copy { reader, source } => {
                let (stride, location) = (write.target.stride, whole(source)?);
                (source.stride == stride).then_some(())?;
                if aliases.alias(view, &target, &location) == Alias::No {
                    (Op::Memcpy, None, Some(location))
                } else {
                    // Reading ahead of the writes sees only the old contents, as `memmove` does.
                    let lead =
                        self.distance(&write.target, source)?.checked_mul(stride.signum())?;
                    let is_private = write.insts.contains(reader) || view.has_one_use(*reader);
                    let can_move = lead >= write.size as i64 && is_private && !write.is_atomic;
                    (can_move.then_some(Op::Memmove)?, Some(*reader), Some(location))
                }
            }
        };
        let mut others =
            simple.insts(view).filter(|&inst| !write.insts.contains(&inst) && Some(inst) != reader);
        let interferes = others.any(|inst| {
            aliases.mod_ref(view, inst, &target) != ModRef::NONE
                || source.is_some_and(|source| aliases.mod_ref(view, inst, &source).writes())
        });
        let has_callee = !write.is_atomic || atomic_copy(view, write).is_some();
        (!interferes && has_callee && may_call(view, op)).then_some(op)
    }
}

impl Write {
    /// The target, and then the source if there is one.
    fn streams(&self) -> impl Iterator<Item = &Stream> {
        let source = match &self.contents {
            Contents::Byte(_) => None,
            Contents::Copy { source, .. } => Some(source),
        };
        [&self.target].into_iter().chain(source)
    }
}

/// These intrinsics become library calls, which a freestanding function must not gain.
fn may_call(view: View, op: Op) -> bool {
    !matches!(&*view.global().name, b"memset" | b"memcpy" | b"memmove")
        && view.may_introduce_call_to(op.name())
}

/// `operands` has the lowest address of each stream, and then the number of bytes.
fn replace(editor: &mut Editor, simple: SimpleLoop, write: &Write, op: Op, operands: &[Value]) {
    let (cx, target, bytes) = (editor.cx, operands[0], operands[operands.len() - 1]);
    let (second, source_align) = match &write.contents {
        Contents::Byte(byte) => (*byte, None),
        Contents::Copy { source, .. } => (operands[1], Some(source.align)),
    };
    let location = editor.debug_location(write.insts[0]);
    let atomic_callee = write.is_atomic.then(|| atomic_copy(editor.view(), write)).flatten();
    let mut builder = editor.before(editor.terminator(simple.preheader)).located(location);
    let call = match atomic_callee {
        Some((ty, callee)) => builder.call(
            ty,
            callee,
            &[target, second, bytes, cx.small_int(Type::I32, write.size as i64)],
        ),
        None => builder.op(op, Type::VOID, Flags::NONE, &[target, second, bytes, Value::FALSE]),
    };
    let aligned =
        |align: Align| cx.with_attr(AttrSet::EMPTY, Attr::Int(AttrKind::Align, align.bytes()));
    editor.edit_call_attrs(call, |attrs| {
        attrs.params = [write.target.align].into_iter().chain(source_align).map(aligned).collect();
    });
    for &inst in &write.insts {
        let operands: SmallVec<[Value; 4]> = editor.operands(inst).into();
        editor.erase(inst);
        operands.into_iter().for_each(|operand| _ = editor.erase_if_dead(operand));
    }
}

/// The type and callee of a copy whose elements each move atomically. `None` if the module has
/// given the name to something else.
fn atomic_copy(view: View, write: &Write) -> Option<(Type, Value)> {
    let Contents::Copy { source, .. } = &write.contents else { return None };
    let (cx, target, source) = (view.cx, view.ty(write.target.pointer), view.ty(source.pointer));
    let size = cx.index_type(target);
    let intrinsic = Intrinsic::lookup(b"llvm.memcpy.element.unordered.atomic")?;
    let name = intrinsic.mangled_name(cx, &[target, source, size]);
    let ty = cx.function_type(Type::VOID, &[target, source, size, Type::I32], false);
    Some((ty, cx.intrinsic_callee(&String::from_utf8_lossy(&name), ty)?))
}
