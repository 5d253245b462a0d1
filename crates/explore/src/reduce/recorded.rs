//! The world of a counterexample, as far as the example shows it.

use rustc_hash::FxHashMap;
use theriac_interp::{
    Action, Answer, Byte, Call, Callee, Layout, ObjectId, ObjectKind, OuterObject, Reply, Val,
    Wanted, World,
};
use theriac_ir::Context;

use theriac_verify::Counterexample;

#[derive(Clone)]
pub(super) struct Recorded {
    objects: FxHashMap<u32, OuterObject>,
    globals: FxHashMap<Box<[u8]>, u32>,
    bytes: FxHashMap<(u32, u64), Byte>,
    replies: Vec<(Callee, Reply)>,
}

impl Recorded {
    pub fn new(cx: &Context, example: &Counterexample) -> Recorded {
        let bytes = example
            .initial_bytes
            .iter()
            .map(|(object, offset, byte)| ((*object, *offset), byte.clone()))
            .collect();
        let replies = example.source.events.iter().filter_map(|event| match &event.action {
            Action::Call { callee, reply, .. } => Some((callee.clone(), reply.clone())),
            Action::Volatile { .. } => None,
        });
        let mut world = Recorded {
            objects: FxHashMap::default(),
            globals: FxHashMap::default(),
            bytes,
            replies: replies.collect(),
        };
        for (id, object) in example.source.memory.objects().chain(example.target.memory.objects()) {
            let ObjectId::Outer(index) = id else { continue };
            let (address, size, kind, writable) =
                (object.address, object.size, object.kind, object.writable);
            world.objects.insert(index, OuterObject { address, size, kind, writable, alive: true });
            world
                .globals
                .extend(object.global.map(|global| (cx.global(global).name.clone(), index)));
        }
        world
    }
}

impl World for Recorded {
    fn global(&mut self, name: &[u8], _: Layout) -> u32 {
        let unused = u32::MAX - self.globals.len() as u32;
        *self.globals.entry(name.into()).or_insert(unused)
    }

    /// An object that the example never met is empty, so that any use of it is undefined.
    fn object(&mut self, object: u32) -> OuterObject {
        let empty = OuterObject {
            address: 1,
            size: 0,
            kind: ObjectKind::Heap,
            alive: true,
            writable: false,
        };
        self.objects.get(&object).copied().unwrap_or(empty)
    }

    fn object_at(&mut self, address: u64) -> Option<u32> {
        let holding = self
            .objects
            .iter()
            .filter(|(_, object)| address.wrapping_sub(object.address) < object.size);
        holding.map(|(index, _)| *index).min()
    }

    fn initial_byte(&mut self, object: u32, offset: u64, _: Wanted) -> Byte {
        self.bytes.get(&(object, offset)).cloned().unwrap_or(Byte::Bits(0))
    }

    fn call(&mut self, call: &Call) -> Answer {
        let (from_here, earlier) = (self.replies.iter().skip(call.event), self.replies.iter());
        let recorded = from_here.chain(earlier).find(|(callee, _)| callee == call.callee);
        recorded.map_or(Reply::Return(Val::POISON), |(_, reply)| reply.clone()).into()
    }
}
