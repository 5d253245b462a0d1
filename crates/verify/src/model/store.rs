//! The contents of memory: a graph of changes, and what a read finds by walking back through it.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::ApInt;
use theriac_smt::{Term, Terms};

use super::lane::BASIS_BITS;
use super::{Environment, OBJECT_BITS, Provenance, Reach, Symbol};

/// An epoch is the call that last may have written a byte, or zero for none.
pub const EPOCH_BITS: u32 = 16;
/// A constant is looked up by an unknown index only if there are at most this many candidates.
const MAX_TABLE_ENTRIES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ByteInfo {
    /// One bit for each of the byte's.
    pub poison: Term,
    /// Whether it is undef as a whole, as memory is before it is written.
    pub is_undef: Term,
    /// The bits that were undef when they came from outside.
    pub undef_bits: Term,
    /// The number of the type that it was stored as, if that type leaves bits over, or else zero.
    pub stored_as: Term,
    pub provenance: Provenance,
}

/// Consecutive bytes. The one at the lowest address is the least significant of `bits`.
#[derive(Clone, Debug)]
pub struct Word {
    pub bits: Term,
    pub bytes: SmallVec<[ByteInfo; 8]>,
}

impl ByteInfo {
    pub const TYPE_BITS: u32 = 16;

    pub fn new(t: &Terms, poison: Term, provenance: Provenance) -> ByteInfo {
        let (undef_bits, stored_as) = (t.zero(8), t.zero(Self::TYPE_BITS));
        ByteInfo { poison, is_undef: Term::FALSE, undef_bits, stored_as, provenance }
    }

    fn ite(t: &Terms, condition: Term, then: ByteInfo, other: ByteInfo) -> ByteInfo {
        ByteInfo {
            poison: t.ite(condition, then.poison, other.poison),
            is_undef: t.ite(condition, then.is_undef, other.is_undef),
            undef_bits: t.ite(condition, then.undef_bits, other.undef_bits),
            stored_as: t.ite(condition, then.stored_as, other.stored_as),
            provenance: Provenance::ite(t, condition, then.provenance, other.provenance),
        }
    }
}

impl Word {
    fn len(&self) -> i64 {
        self.bytes.len() as i64
    }

    pub fn slice(&self, t: &Terms, start: usize, end: usize) -> Word {
        let bits = t.extract(self.bits, 8 * start as u32, 8 * (end - start) as u32);
        Word { bits, bytes: self.bytes[start..end].into() }
    }

    pub fn join(t: &Terms, parts: impl IntoIterator<Item = Word>) -> Word {
        let append = |mut low: Word, high: Word| {
            low.bits = t.concat(high.bits, low.bits);
            low.bytes.extend(high.bytes);
            low
        };
        parts.into_iter().reduce(append).expect("a word has a byte")
    }

    fn ite(t: &Terms, condition: Term, then: &Word, other: &Word) -> Word {
        let pairs = then.bytes.iter().zip(&other.bytes);
        let bytes = pairs.map(|(&a, &b)| ByteInfo::ite(t, condition, a, b)).collect();
        Word { bits: t.ite(condition, then.bits, other.bits), bytes }
    }

    /// This word with `stored` written over it. It starts `distance` bytes into `stored`.
    fn overwritten(&self, t: &Terms, stored: &Word, distance: i64) -> Word {
        let (start, end) = ((-distance).max(0), (stored.len() - distance).min(self.len()));
        let parts =
            [(self, 0, start), (stored, start + distance, end + distance), (self, end, self.len())];
        let parts = parts.into_iter().filter(|(_, start, end)| start < end);
        Word::join(t, parts.map(|(word, start, end)| word.slice(t, start as usize, end as usize)))
    }
}

/// The local objects and tracked arguments that a callee can hand back, and when.
#[derive(Clone, Default, Debug)]
pub struct Escapes {
    pub locals: Vec<(u64, Term)>,
    pub arguments: Vec<(usize, Term)>,
}

impl Escapes {
    pub const ORIGIN_BITS: u32 = OBJECT_BITS + BASIS_BITS;

    /// The provenance that an arbitrary `origin` stands for.
    pub fn provenance(&self, t: &Terms, origin: Term) -> Provenance {
        let outer = Provenance::outer(t, t.trunc(origin, OBJECT_BITS - 1));
        let reach = self.locals.iter().fold(outer.reach, |all, x| all.union(Reach::of(x.0)));
        let basis = t.extract(origin, OBJECT_BITS, BASIS_BITS);
        let raw = Provenance { object: t.trunc(origin, OBJECT_BITS), basis, reach };
        let is_local = t.or_all(self.locals.iter().map(|&(x, when)| t.and(when, raw.is(t, x))));
        let is_based =
            t.or_all(self.arguments.iter().map(|&(x, when)| t.and(when, raw.is_based_on(t, x))));
        Provenance {
            object: t.ite(is_local, raw.object, outer.object),
            basis: t.ite(is_based, basis, outer.basis),
            reach,
        }
    }
}

/// A set of objects.
#[derive(Clone, Default, Debug)]
pub struct Scope {
    pub all_outer: bool,
    /// Each object, with the condition under which it is in the set.
    pub objects: Vec<(Provenance, Term)>,
}

impl Scope {
    pub fn is_empty(&self) -> bool {
        !self.all_outer && self.objects.is_empty()
    }

    pub fn has(&self, t: &Terms, provenance: Provenance) -> Term {
        let listed =
            self.objects.iter().map(|&(x, when)| t.and(when, x.same_object(t, provenance)));
        let is_outer = self.all_outer && provenance.reach.meets(Reach::OUTER);
        t.or(t.and(t.bool(is_outer), t.not(provenance.is_local(t))), t.or_all(listed))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Memory(usize);

impl Memory {
    pub const INITIAL: Memory = Memory(usize::MAX);
}

#[derive(Clone, Debug)]
pub enum Change {
    Write {
        to: Provenance,
        address: Term,
        align: u64,
        word: Word,
    },
    /// Sets a range of bytes, or the whole object if there is no address and length.
    Fill {
        to: Provenance,
        range: Option<[Term; 2]>,
        byte: Word,
    },
    Copy {
        to: Provenance,
        from: Provenance,
        addresses: [Term; 2],
        length: Term,
        align: u64,
    },
    /// A call wrote what it liked. A read through a pointer based on a `spared` argument is
    /// undefined if it sees that, and so does not.
    Clobber {
        epoch: Term,
        scope: Scope,
        escapes: Escapes,
        spared: Vec<(usize, Term)>,
    },
    /// The other memory holds instead, if the condition does.
    Merge(Term, Memory),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Query {
    pub provenance: Provenance,
    pub address: Term,
    pub size: u32,
    /// What the address is a multiple of, unless the read is undefined anyway.
    pub align: u64,
    pub wants_provenance: bool,
}

type Key = (Memory, Query);

#[derive(Default)]
pub struct Store {
    changes: Vec<(Memory, Rc<Change>)>,
    answers: FxHashMap<Key, Word>,
    /// The bytes of constant globals, by object number.
    pub images: FxHashMap<u64, Vec<Word>>,
}

impl Store {
    pub fn change(&mut self, before: Memory, change: Change) -> Memory {
        self.changes.push((before, Rc::new(change)));
        Memory(self.changes.len() - 1)
    }

    pub fn read(&mut self, env: &Environment, memory: Memory, query: Query) -> Word {
        let mut stack = vec![(memory, query)];
        loop {
            let key = stack[stack.len() - 1];
            let answer = match stack.len() {
                1 => self.read_anywhere(env, key),
                _ => self.step(env, key),
            };
            match answer {
                Ok(word) if stack.len() == 1 => return word,
                Ok(word) => drop(self.answers.insert(stack.pop().unwrap_or(key), word)),
                Err(needed) => stack.push(needed),
            }
        }
    }

    /// What is known already, or else what has to be worked out first.
    fn answer(&self, key: Key) -> Result<Word, Key> {
        self.answers.get(&key).cloned().ok_or(key)
    }

    /// Constants that the pointer is known to be able to name are read directly.
    fn read_anywhere(&self, env: &Environment, (memory, query): Key) -> Result<Word, Key> {
        let (t, of) = (env.t, query.provenance);
        let mut constants = env.named_in(of.reach);
        constants.retain(|&x| env.global(x).is_some_and(|x| x.is_constant));
        let mut word = match of.known_object(t) {
            Some(object) if constants.contains(&object) => {
                return Ok(self.read_constant(env, object, query));
            }
            _ => self.answer((memory, query))?,
        };
        for object in constants {
            word = Word::ite(t, of.is(t, object), &self.read_constant(env, object, query), &word);
        }
        Ok(word)
    }

    fn read_constant(&self, env: &Environment, object: u64, query: Query) -> Word {
        let (t, size) = (env.t, query.size as usize);
        let query = Query { provenance: Provenance::of(t, object), ..query };
        let unknown = || unknown_word(env, t.zero(EPOCH_BITS), query, &Escapes::default());
        let Some(image) = self.images.get(&object).filter(|image| image.len() >= size) else {
            return unknown();
        };
        let base = env.outer_base(query.provenance.object);
        let offset = t.sub(query.address, base);
        let at = |start: usize| Word::join(t, image[start..start + size].iter().cloned());
        if let Some(offset) = t.as_const(offset) {
            return at((offset.low_u64() as usize).min(image.len() - size));
        }
        let zeros = |term| t.unsigned_bounds(term).1.trailing_zeros();
        let low = zeros(offset).max(zeros(base).min(query.align.ilog2())).min(12);
        if (image.len() - size) >> low >= MAX_TABLE_ENTRIES {
            return unknown();
        }
        // An offset past the end is undefined, so its high bits need not be looked at.
        let mut level: Vec<Word> = (0..=image.len() - size).step_by(1 << low).map(at).collect();
        let mut bit = low;
        while level.len() > 1 {
            let pick =
                |pair: &[Word]| Word::ite(t, t.bit(offset, bit), &pair[pair.len() - 1], &pair[0]);
            level = level.chunks(2).map(pick).collect();
            bit += 1;
        }
        level.remove(0)
    }

    fn step(&self, env: &Environment, (memory, query): Key) -> Result<Word, Key> {
        let t = env.t;
        let Some((before, change)) = self.changes.get(memory.0) else {
            return Ok(initial_word(env, query));
        };
        let earlier = || self.answer((*before, query));
        let either = |condition: Term, then: Word| match t.as_bool(condition) {
            Some(true) => Ok(then),
            _ => Ok(Word::ite(t, condition, &then, &earlier()?)),
        };
        let affects = match &**change {
            Change::Write { to, .. } | Change::Fill { to, .. } | Change::Copy { to, .. } => {
                to.same_object(t, query.provenance)
            }
            Change::Clobber { scope, spared, .. } => {
                let is_spared =
                    |&(x, when): &(usize, Term)| t.and(when, query.provenance.is_based_on(t, x));
                t.and(scope.has(t, query.provenance), t.not(t.or_all(spared.iter().map(is_spared))))
            }
            Change::Merge(condition, _) => *condition,
        };
        if affects == Term::FALSE {
            return earlier();
        }
        let bytewise = |start: Term, length: Term, new: &dyn Fn() -> Result<Word, Key>| {
            let distance = t.sub(query.address, start);
            let covers = |index| t.and(affects, t.ult(t.add(distance, env.address(index)), length));
            let covered: Vec<Term> = (0..query.size.into()).map(covers).collect();
            match covered.iter().all(|&condition| condition == covered[0]) {
                true if covered[0] == Term::FALSE => earlier(),
                true => either(covered[0], new()?),
                false => {
                    let (new, old) = (new()?, earlier()?);
                    let byte =
                        |(i, &c)| Word::ite(t, c, &new.slice(t, i, i + 1), &old.slice(t, i, i + 1));
                    Ok(Word::join(t, covered.iter().enumerate().map(byte)))
                }
            }
        };
        match &**change {
            Change::Write { address, align, word, .. } => {
                let distance = t.sub(query.address, *address);
                let (size, step) =
                    (i64::from(query.size), query.align.min(*align).min(1 << 30) as i64);
                let known = t.as_const(distance).map(|distance| distance.to_i64());
                let is_possible = |&x: &i64| known.map_or(x % step == 0, |known| known == Some(x));
                let mut result: Option<Word> = None;
                for candidate in (1 - size..word.len()).filter(is_possible) {
                    let expected = t.constant(ApInt::from_i64(env.width, candidate));
                    let here = t.and(affects, t.eq(distance, expected));
                    if here == Term::TRUE && (0..=word.len() - size).contains(&candidate) {
                        return Ok(word.slice(t, candidate as usize, (candidate + size) as usize));
                    }
                    let old = earlier()?;
                    let new = old.overwritten(t, word, candidate);
                    result = Some(Word::ite(t, here, &new, &result.unwrap_or(old)));
                }
                result.map_or_else(earlier, Ok)
            }
            Change::Fill { range, byte, .. } => {
                let filled = || Word::join(t, (0..query.size).map(|_| byte.clone()));
                match *range {
                    Some([start, length]) => bytewise(start, length, &|| Ok(filled())),
                    None => either(affects, filled()),
                }
            }
            &Change::Copy { from, addresses: [to, source], length, align, .. } => {
                let address = env.displace(source, t.sub(query.address, to));
                let moved =
                    Query { provenance: from, address, align: align.min(query.align), ..query };
                bytewise(to, length, &|| self.read_anywhere(env, (*before, moved)))
            }
            Change::Clobber { epoch, escapes, .. } => {
                either(affects, unknown_word(env, *epoch, query, escapes))
            }
            Change::Merge(_, other) => either(affects, self.answer((*other, query))?),
        }
    }
}

pub fn undef_byte(env: &Environment) -> ByteInfo {
    let t = env.t;
    ByteInfo { is_undef: Term::TRUE, ..ByteInfo::new(t, t.zero(8), env.nothing) }
}

fn initial_word(env: &Environment, query: Query) -> Word {
    let t = env.t;
    let bytes = (0..query.size).map(|_| undef_byte(env)).collect();
    let undef = Word { bits: t.zero(8 * query.size), bytes };
    if !query.provenance.reach.meets(Reach::OUTER) {
        return undef;
    }
    let outer = unknown_word(env, t.zero(EPOCH_BITS), query, &Escapes::default());
    Word::ite(t, query.provenance.is_local(t), &undef, &outer)
}

fn unknown_word(env: &Environment, epoch: Term, query: Query, escapes: &Escapes) -> Word {
    let (t, size) = (env.t, query.size);
    let place = [epoch, query.provenance.object, query.address];
    let contents = env.symbols.apply(Symbol::Contents(size), 9 * size, &place);
    let provenance = if query.wants_provenance {
        let origin = env.symbols.apply(Symbol::Origin(size), Escapes::ORIGIN_BITS, &place);
        escapes.provenance(t, origin)
    } else {
        env.nothing
    };
    let byte = |index: u32| {
        let poison = t.ite(t.bit(contents, 8 * size + index), t.ones(8), t.zero(8));
        let mut byte = ByteInfo::new(t, poison, provenance);
        let of_byte = |symbol, width| {
            let address = env.displace(query.address, env.address(index.into()));
            env.symbols.apply(symbol, width, &[epoch, query.provenance.object, address])
        };
        if env.undef_inputs {
            byte.undef_bits = of_byte(Symbol::UndefBits, 8);
        }
        if env.tracks_poison_bits {
            byte.poison = t.or(byte.poison, of_byte(Symbol::PoisonBits, 8));
        }
        if env.tracks_padding {
            byte.stored_as = of_byte(Symbol::StoredAs, ByteInfo::TYPE_BITS);
        }
        byte
    };
    Word { bits: t.trunc(contents, 8 * size), bytes: (0..size).map(byte).collect() }
}
