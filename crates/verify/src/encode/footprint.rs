//! Which bytes are accessed, and under which tags. What the target does to a byte that others can
//! reach, the source must do too.

use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_interp::{generalizations, is_immutable, scope_list};
use theriac_ir::{AttrKind, Metadata, MetadataKind, Value, View};
use theriac_smt::Term;

use super::{Encoder, Role};
use crate::interface::{Feature, Item, Numbering};
use crate::model::{Environment, Lane, Provenance};

/// The sanitizers that report a load, wherever its value goes.
const LOAD_SANITIZERS: [AttrKind; 4] = {
    use AttrKind::*;
    [SanitizeAddress, SanitizeHWAddress, SanitizeMemTag, SanitizeThread]
};

/// One access to a range of bytes.
#[derive(Clone)]
pub struct Touch {
    guard: Term,
    of: Provenance,
    /// An address in an outer object, or an offset in a local one.
    place: Term,
    size: Term,
    writes: bool,
    /// Whether it is neither volatile nor atomic.
    is_plain: bool,
    barriers: Term,
    events: Term,
    tags: Tags,
}

/// What the metadata of an access promises, in numbers that mean the same in both functions.
#[derive(Clone, Default)]
struct Tags {
    /// The access's TBAA tag, and then each tag that promises less.
    types: Vec<[usize; 3]>,
    is_immutable: bool,
    /// Its `!alias.scope` and `!noalias`: each scope's domain, the scope, and how often a loop has
    /// declared it.
    scopes: [Vec<(usize, usize, u32)>; 2],
}

impl Tags {
    fn implies_type(&self, other: &Tags) -> bool {
        other.types.first().is_none_or(|tag| self.types.contains(tag))
    }

    /// An access promises less with fewer `!noalias` scopes, and with more scopes in a domain.
    fn implies_scopes(&self, other: &Tags) -> bool {
        let covers_domain = |domain: usize| {
            let mut own = self.scopes[0].iter().filter(|scope| scope.0 == domain).peekable();
            own.peek().is_some() && own.all(|scope| other.scopes[0].contains(scope))
        };
        other.scopes[1].iter().all(|scope| self.scopes[1].contains(scope))
            && other.scopes[0].iter().all(|scope| covers_domain(scope.0))
    }
}

/// Numbers for one function's alias scopes and their domains. Any numbering is sound that gives
/// two of them two numbers; this one is likely to agree with the other function's.
#[derive(Clone, Default)]
pub struct TagNames {
    scopes: FxHashMap<Metadata, usize>,
    /// Whether the target has scopes on a call that it does not look into. Otherwise the model
    /// has all that scopes say.
    scopes_reach_callees: bool,
    /// The numbers of the target's scopes.
    in_target: Vec<usize>,
}

fn scope_lists(view: View, inst: Value) -> [Option<Metadata>; 2] {
    [MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS].map(|kind| view.attachment(inst, kind))
}

/// The scopes and domains of a function, each once, in the order of their first use.
fn scopes_of(view: View) -> Vec<Metadata> {
    let lists = view.function.all_insts().flat_map(|inst| scope_lists(view, inst));
    let scopes = lists.flat_map(|list| scope_list(view.cx, list));
    let mut all: Vec<Metadata> =
        scopes.flat_map(|x| [Some(x), view.cx.metadata.tuple_operand(x, 1)]).flatten().collect();
    let mut seen = rustc_hash::FxHashSet::default();
    all.retain(|&node| seen.insert(node));
    all
}

impl TagNames {
    pub fn new(env: &Environment, role: Role) -> TagNames {
        let target = env.views[1];
        let is_tagged_call =
            |inst| target.op(inst).has_callee() && scope_lists(target, inst) != [None, None];
        match target.function.all_insts().any(is_tagged_call) {
            true => TagNames::numbered(env.views, &env.numbering, role),
            false => TagNames::default(),
        }
    }

    /// Names for segments, in which the model sees only some of the accesses that scopes speak of.
    pub fn of_all_scopes(views: [View; 2], numbering: &Numbering) -> [TagNames; 2] {
        let both = Role::BOTH.map(|role| TagNames::numbered(views, numbering, role));
        let in_target: Vec<usize> = scopes_of(views[1]).iter().map(|x| both[1].scopes[x]).collect();
        both.map(|names| TagNames { in_target: in_target.clone(), ..names })
    }

    /// The scopes of the target's that an `llvm.experimental.noalias.scope.decl` declares.
    pub fn declared(&self, view: View, declaration: Value) -> Vec<usize> {
        let scopes = scope_list(view.cx, view.operand(declaration, 0).as_metadata());
        let numbers = scopes.filter_map(|scope| self.scopes.get(&scope).copied());
        numbers.filter(|number| self.in_target.contains(number)).collect()
    }

    /// The scopes and their domains in the `!alias.scope` and `!noalias` of an instruction.
    pub fn attached(&self, view: View, inst: Value) -> [Vec<[Option<usize>; 2]>; 2] {
        let name = |node: Option<Metadata>| self.scopes.get(&node?).copied();
        let describe = |scope| [Some(scope), view.cx.metadata.tuple_operand(scope, 1)].map(name);
        scope_lists(view, inst).map(|list| scope_list(view.cx, list).map(describe).collect())
    }

    fn numbered(views: [View; 2], numbering: &Numbering, role: Role) -> TagNames {
        let (all, mut scopes) = (views.map(scopes_of), FxHashMap::default());
        let is_shared = std::ptr::eq(views[0].cx, views[1].cx)
            && all[1].iter().all(|scope| all[0].contains(scope));
        let mut ranks: FxHashMap<usize, usize> = FxHashMap::default();
        for &scope in &all[if is_shared { 0 } else { role as usize }] {
            let shape = numbering.number(role, Item::Node(scope));
            let rank = ranks.entry(shape).and_modify(|rank| *rank += 1).or_default();
            scopes.insert(scope, shape << 24 | *rank);
        }
        TagNames { scopes, scopes_reach_callees: true, in_target: Vec::new() }
    }
}

impl Encoder<'_, '_> {
    /// When no code outside can reach the object.
    pub(super) fn is_private(&self, of: Provenance) -> Term {
        let (t, escaped) = (self.t, &self.state.snapshot.escaped);
        let is_hidden = |number| t.not(escaped.get(&number).copied().unwrap_or(Term::FALSE));
        let locals = self.out.objects.locals_in(of.reach);
        t.or_all(locals.map(|(number, _)| t.and(of.is(t, number), is_hidden(number))))
    }

    fn tags(&self, tbaa: Option<Metadata>) -> Tags {
        let (view, names) = (self.view, &self.tags);
        let number = |node| self.env.numbering.number(self.role, Item::Node(node));
        let mut tags = Tags::default();
        if let Some(tag) = tbaa {
            let general = generalizations(view.cx, tag).into_iter();
            tags.types = general.map(|x| [number(x.0), number(x.1), x.2 as usize]).collect();
            tags.types.extend(tags.types.is_empty().then(|| [number(tag), 0, 0]));
            tags.is_immutable = is_immutable(view.cx, tag);
        }
        if names.scopes_reach_callees {
            let name = |node: Option<Metadata>| node.and_then(|x| names.scopes.get(&x)).copied();
            let describe = |scope: Metadata| {
                let domain = name(view.cx.metadata.tuple_operand(scope, 1)).unwrap_or(0);
                let times = self.times.get(&Value::from(scope)).copied().unwrap_or(0);
                (domain, name(Some(scope)).unwrap_or(0), times.saturating_sub(1))
            };
            tags.scopes = scope_lists(view, self.inst)
                .map(|list| scope_list(view.cx, list).map(describe).collect());
        }
        tags
    }

    /// What the metadata of the current call promises about the callee's accesses.
    pub(super) fn call_tags(&self) -> Vec<Feature> {
        let (view, inst) = (self.view, self.inst);
        let promise =
            |label, value| Feature::new(Some(theriac_ir::classes::Class::Promise), label, value);
        let Tags { types, is_immutable, scopes: [mut own, excluded] } =
            self.tags(view.attachment(inst, MetadataKind::TBAA));
        own.sort_unstable();
        let excluded =
            excluded.into_iter().map(|scope| promise("`!noalias`", format!("{scope:?}")));
        let own = (!own.is_empty()).then(|| promise("`!alias.scope`", format!("{own:?}")));
        let tag = types.first().map(|tag| promise("`!tbaa`", format!("{tag:?} {is_immutable}")));
        excluded.chain(own).chain(tag).collect()
    }

    /// Notes an access by the current instruction, or the store that `writable` stands for.
    pub(super) fn touch(&mut self, pointer: Lane, size: Term, writes: bool) {
        let (t, view, inst, of) = (self.t, self.view, self.inst, pointer.provenance);
        if !self.settings.is_strict {
            return;
        }
        let base = t.ite(of.is_local(t), self.out.objects.base(self.env, of), self.env.address(0));
        let mut touch = Touch {
            guard: self.guard(),
            of,
            place: t.sub(pointer.bits, base),
            size,
            writes,
            is_plain: !view.is_volatile(inst) && view.access(inst).is_none_or(|x| x.is_simple()),
            barriers: self.state.barriers,
            events: self.state.events,
            tags: self.tags(view.attachment(inst, MetadataKind::TBAA)),
        };
        let at = self.site();
        let terms = [&mut touch.place, &mut touch.size, &mut touch.of.object];
        self.out.choices.fix(t, terms.into_iter(), at);
        let fields = self.tagged_fields(&touch);
        for touch in [touch].into_iter().chain(fields) {
            match self.role {
                Role::Source => self.out.touches.push(touch),
                Role::Target => self.check_touch(&touch),
            }
        }
    }

    /// The parts of a copy that its `!tbaa.struct` describes.
    fn tagged_fields(&self, whole: &Touch) -> Vec<Touch> {
        let (t, cx) = (self.t, self.view.cx);
        let is_copy =
            matches!(self.view.op(self.inst), Op::Memcpy | Op::MemcpyInline | Op::Memmove);
        let list = self.view.attachment(self.inst, MetadataKind::TBAA_STRUCT).filter(|_| is_copy);
        let field = |index: usize| {
            let number = |at| cx.unsigned_value(cx.metadata.tuple_constant(list?, 3 * index + at)?);
            let [offset, size] = [number(0)?, number(1)?].map(|x| self.env.address(x));
            let is_copied = t.ule(t.add(offset, size), whole.size);
            Some(Touch {
                place: t.add(whole.place, offset),
                size: t.ite(is_copied, size, self.env.address(0)),
                is_plain: false,
                tags: self.tags(cx.metadata.tuple_operand(list?, 3 * index + 2)),
                ..whole.clone()
            })
        };
        (0..).map_while(field).collect()
    }

    fn check_touch(&mut self, new: &Touch) {
        let t = self.t;
        let is_shared = t.not(self.is_private(new.of));
        // Others keep away from what is written through a `noalias` argument, for the whole call.
        let tracked = self.env.tracked.iter().filter(|&&x| self.source_parameter(x).is_noalias);
        let is_owned = t.or_all(tracked.map(|&index| new.of.is_based_on(t, index)));
        let in_step = |old: &Touch| t.or(is_owned, t.eq(old.barriers, new.barriers));
        let as_strong = |old: &Touch| old.writes || !new.writes;
        if new.is_plain && new.writes {
            let why =
                "the target stores where the source does not, and may race with another thread";
            self.require_touch(new, is_shared, why, |old| {
                t.and(t.bool(old.writes && old.is_plain), in_step(old))
            });
        }
        if new.is_plain && !new.writes && LOAD_SANITIZERS.iter().any(|&x| self.view.function_has(x))
        {
            let is_dead = t.not(self.out.objects.is_alive(self.env, &self.state.snapshot, new.of));
            let why = "the target loads where the source does not, which its sanitizer may report";
            self.require_touch(new, t.or(is_shared, is_dead), why, |old| {
                t.and(t.bool(old.is_plain), in_step(old))
            });
        }
        // A segment does not see the accesses of the others, with which this one may clash.
        let is_partial = self.segment.is_some();
        if is_partial && self.env.tracked.iter().any(|&x| self.own_parameter(x).is_exclusive()) {
            let why = "the target accesses memory that a `noalias` argument may claim";
            self.require_touch(new, t.not(new.of.is_local(t)), why, |old| {
                t.and(t.bool(as_strong(old)), t.eq(old.of.basis, new.of.basis))
            });
        }
        if !new.tags.types.is_empty() {
            let why = "the target adds or narrows a `!tbaa` tag";
            self.require_touch(new, t.or(is_shared, t.bool(is_partial)), why, |old| {
                t.bool(as_strong(old) && old.tags.implies_type(&new.tags))
            });
        }
        if new.tags.is_immutable {
            let why = "the target adds a `!tbaa` tag that says that memory is constant";
            self.require_touch(new, Term::TRUE, why, |old| t.bool(old.tags.is_immutable));
        }
        if new.tags.scopes.iter().any(|list| !list.is_empty()) {
            let why = "the target adds alias scopes that speak of a callee's accesses";
            self.require_touch(new, Term::TRUE, why, |old| {
                let in_step = t.or(t.bool(!is_partial), t.eq(old.events, new.events));
                t.and(t.bool(as_strong(old) && old.tags.implies_scopes(&new.tags)), in_step)
            });
        }
    }

    /// Where `condition` holds, the source must touch each byte of `new` in a way that `fits`.
    fn require_touch(
        &mut self,
        new: &Touch,
        condition: Term,
        why: &str,
        fits: impl Fn(&Touch) -> Term,
    ) {
        let t = self.t;
        let Some(source) = self.source.filter(|_| condition != Term::FALSE) else { return };
        let is_near = |old| t.and(fits(old), old.of.same_object(t, new.of));
        let mut candidates: Vec<(&Touch, Term)> =
            source.touches.iter().map(|old| (old, is_near(old))).collect();
        candidates.retain(|entry| entry.1 != Term::FALSE);
        // An access at a known distance decides nearly every case, and spares the solver the rest.
        let overlaps = |old: &Touch| {
            let starts_in = |a: &Touch, b: &Touch| t.ult(t.sub(a.place, b.place), b.size);
            old.place == new.place
                || starts_in(old, new) == Term::TRUE
                || starts_in(new, old) == Term::TRUE
        };
        let is_twin = |&(old, when): &(&Touch, Term)| {
            when == Term::TRUE
                && (old.place, old.guard) == (new.place, new.guard)
                && t.ule(new.size, old.size) == Term::TRUE
        };
        if candidates.iter().any(is_twin) {
            return;
        }
        if t.is_const(new.size) && candidates.iter().any(|entry| overlaps(entry.0)) {
            candidates.retain(|entry| overlaps(entry.0) || !t.is_const(entry.0.size));
        }
        let offset = t.var("offset", self.env.width);
        self.out.witnesses.push(offset);
        let covers = |(old, when): (&Touch, Term)| {
            let is_whole = old.place == new.place && t.ule(new.size, old.size) == Term::TRUE;
            let holds = t.ult(t.add(t.sub(new.place, old.place), offset), old.size);
            t.and_all([old.guard, when, t.or(t.bool(is_whole), holds)])
        };
        let is_covered = t.or_all(candidates.into_iter().map(covers));
        self.object_if(t.and_all([condition, t.ult(offset, new.size), t.not(is_covered)]), why);
    }
}
