//! The state in which a segment starts: any at all, but for what is known at its cut point.

use theriac_base::Op;
use theriac_ir::{Block, Value};
use theriac_smt::{Term, Terms};

use super::segment::{Cell, Survey};
use super::state::COUNTER_BITS;
use super::{Encoder, Leaf, Role};
use crate::Stop;
use crate::model::{Change, EPOCH_BITS, Escapes, Family, Lane, Lanes, Provenance, Scope, Symbol};

pub struct Resumption {
    pub block: Block,
    /// Each stack object, with when it is alive and when it has escaped.
    pub locals: Vec<(Value, Term, Term)>,
    /// When each tracked argument has escaped.
    pub arguments: Vec<(usize, Term)>,
    /// The parts of memory, each with what a pointer in it can lead to.
    pub memory: Vec<(Scope, Escapes)>,
    /// Whether some of the caller's objects may have been freed.
    pub may_have_freed: bool,
    /// The values and slots from which the survey is worked out.
    pub values: Vec<(Value, Initial)>,
    pub survey: Survey,
    /// What is given once the survey is done, and the instructions to work out again from that.
    pub late_values: Vec<(Value, Initial)>,
    pub recomputed: Vec<Value>,
    /// Each value that a branch on the way here has found to be a constant.
    pub conditions: Vec<[Value; 2]>,
    /// The cells of the source's survey, and those of them in which this function may hold anything.
    pub cells: Vec<Cell>,
    pub stale_cells: Vec<usize>,
}

/// How much a value can differ from one use to the next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Definedness {
    /// It is neither poison nor computed from undef.
    Defined,
    MayBePoison,
    /// Each use takes any member of some set.
    MayVary,
}

impl Definedness {
    pub fn weaker(self) -> Definedness {
        if self == Definedness::Defined { Definedness::MayBePoison } else { Definedness::MayVary }
    }
}

#[derive(Clone)]
pub enum Initial {
    Unknown(Unknown),
    /// An argument, a constant or an alloca.
    Same(Value),
    /// What the source has in the cell with this index.
    Load(usize),
    Combined(Combination, Vec<(Unknown, Vec<Leaf>)>),
}

/// A value that is the same in both functions wherever its `id` is.
#[derive(Clone)]
pub struct Unknown {
    pub id: usize,
    pub definedness: Definedness,
    pub origin: Origin,
}

/// Which objects a pointer can lead to.
#[derive(Clone)]
pub enum Origin {
    /// That of this argument or alloca.
    Same(Value),
    /// The caller's, or these.
    Among(Escapes),
}

impl Unknown {
    pub fn anything(id: usize, anywhere: Escapes) -> Unknown {
        Unknown { id, definedness: Definedness::MayBePoison, origin: Origin::Among(anywhere) }
    }
}

/// An integer that is computed from others.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Combination {
    Extend {
        is_signed: bool,
        width: u32,
    },
    /// Folds all lanes with an associative operation.
    Reduce(Op),
}

impl Combination {
    pub const REDUCTIONS: [Op; 9] =
        [Op::Add, Op::Mul, Op::And, Op::Or, Op::Xor, Op::SMax, Op::SMin, Op::UMax, Op::UMin];

    pub fn apply(self, t: &Terms, lanes: &[Lane]) -> Lane {
        let fold = |op, a, b| match op {
            Op::Add => t.add(a, b),
            Op::Mul => t.mul(a, b),
            Op::And => t.and(a, b),
            Op::Or => t.or(a, b),
            Op::Xor => t.xor(a, b),
            Op::SMax => t.ite(t.slt(a, b), b, a),
            Op::SMin => t.ite(t.slt(a, b), a, b),
            Op::UMax => t.ite(t.ult(a, b), b, a),
            _ => t.ite(t.ult(a, b), a, b),
        };
        let first = lanes[0].bits;
        let bits = match self {
            Combination::Extend { is_signed: true, width } => t.sext(first, width),
            Combination::Extend { is_signed: false, width } => t.zext(first, width),
            Combination::Reduce(op) => lanes[1..].iter().fold(first, |a, b| fold(op, a, b.bits)),
        };
        Lane { bits, poison: t.or_all(lanes.iter().map(|lane| lane.poison)), ..lanes[0] }
    }
}

impl Encoder<'_, '_> {
    /// Expects the arguments to have been encoded.
    pub(super) fn resume(&mut self, start: &Resumption) -> Result<(), Stop> {
        let (t, view) = (self.t, self.view);
        self.resume_objects(start)?;
        if self.role == Role::Target {
            // The first segment has shown that all this is defined.
            let undefined = std::mem::take(&mut self.out.undefined);
            self.trace.premises.extend(undefined.into_iter().map(|x| t.not(x)));
            self.out.objections.clear();
        }
        self.give(&start.values, &start.cells)?;
        self.trace.surveyed = self.survey(&start.survey)?;
        for cell in &start.survey.cells {
            // The pointer has one value wherever anything is known of the cell.
            let pointer = self.trace.surveyed[&cell.pointer].clone();
            let pointer = self.sample_and_check(pointer).0[0];
            self.trace.cell_pointers.push(pointer);
        }
        if !start.late_values.is_empty() {
            self.give(&start.late_values, &start.cells)?;
            self.trace.surveyed = self.survey(&start.survey)?;
        }
        self.recompute(&start.recomputed)?;
        for &cell in &start.stale_cells {
            let (pointer, size) =
                (self.trace.cell_pointers[cell], start.cells[cell].size(self.env));
            self.poison_range(pointer.provenance, pointer.bits, size);
        }
        start.conditions.iter().try_for_each(|&condition| self.assume_condition(condition))?;
        let mut incoming = Lanes::new();
        for phi in view.function.phis(start.block) {
            self.inst = phi;
            incoming.extend(self.operand(phi)?);
        }
        self.edges[start.block.index()].push((self.state.clone(), incoming));
        Ok(())
    }

    fn resume_objects(&mut self, start: &Resumption) -> Result<(), Stop> {
        let (t, view) = (self.t, self.view);
        for &(origin, ..) in start.locals.iter().filter(|x| view.op(x.0) == Op::Alloca) {
            self.instruction(origin)?;
        }
        // Only the objects that are alive now are known to lie apart.
        self.state.snapshot.alive.clear();
        self.out.objects.locals.values_mut().for_each(|local| local.neighbours.clear());
        for &(origin, is_alive, has_escaped) in &start.locals {
            let number = self.env.pairing.number(self.role, origin, 1);
            self.begin_life(number, is_alive);
            if has_escaped != Term::FALSE {
                self.state.snapshot.escaped.insert(number, has_escaped);
                self.state.open_to_writes.insert(number, has_escaped);
            }
        }
        self.state.escaped_arguments = start.arguments.iter().map(|x| (x.0 as u64, x.1)).collect();
        self.state.snapshot.freeing_calls = t.int(COUNTER_BITS, start.may_have_freed.into());
        // What `writable` lets the target store lies before any number of barriers.
        self.state.barriers = t.int(COUNTER_BITS, 1);
        for (scope, escapes) in start.memory.iter().cloned() {
            let (epoch, spared) = (t.zero(EPOCH_BITS), Vec::new());
            self.change(Change::Clobber { epoch, scope, escapes, spared });
        }
        Ok(())
    }

    fn give(&mut self, values: &[(Value, Initial)], cells: &[Cell]) -> Result<(), Stop> {
        for (value, initial) in values {
            self.inst = *value;
            let ty = self.carried_type(*value);
            let lanes = match initial {
                Initial::Unknown(unknown) => self.unknown(unknown, &self.leaves(ty)?)?,
                Initial::Same(other) => self.operand(*other)?,
                &Initial::Load(cell) => {
                    let pointer = self.trace.cell_pointers[cell];
                    self.read(self.state.snapshot.memory, pointer, ty, cells[cell].align)?
                }
                Initial::Combined(combination, operands) => {
                    let mut lanes = Lanes::new();
                    for (operand, leaves) in operands {
                        lanes.extend(self.unknown(operand, leaves)?);
                    }
                    [combination.apply(self.t, &lanes)].into()
                }
            };
            if self.view.op(*value) == Op::Alloca {
                self.state.slots.insert(value.index(), lanes);
            } else {
                self.define(*value, lanes);
            }
        }
        Ok(())
    }

    fn assume_condition(&mut self, [value, constant]: [Value; 2]) -> Result<(), Stop> {
        let (t, lanes, expected) = (self.t, self.operand(value)?, self.constant(constant)?[0].bits);
        if self.role == Role::Source {
            let found = self.require_defined(lanes)[0].bits;
            self.undefined_if(t.ne(found, expected));
        } else if !self.out.varies(t, &lanes) {
            // The target may have been given poison for what it really has.
            self.trace.premises.push(t.or(lanes[0].poison, t.eq(lanes[0].bits, expected)));
        }
        Ok(())
    }

    pub(super) fn unknown(&mut self, unknown: &Unknown, leaves: &[Leaf]) -> Result<Lanes, Stop> {
        let (t, symbols, varies) =
            (self.t, self.env.symbols, unknown.definedness == Definedness::MayVary);
        // A pointer that may be undef may have no object, whatever its origin is otherwise.
        let origin_width = match unknown.origin {
            Origin::Among(_) => Some(Escapes::ORIGIN_BITS),
            Origin::Same(_) => varies.then_some(1),
        };
        let widths = leaves.iter().flat_map(|leaf| {
            [Some(leaf.width), origin_width.filter(|_| leaf.ty.is_pointer()), Some(1)]
        });
        let part = |(index, width)| symbols.variable(Symbol::Carried(unknown.id, index), width);
        let mut parts: Vec<Term> = widths.flatten().enumerate().map(part).collect();
        if varies && !parts.is_empty() {
            // A scalar that can be poison at one use is as good as poison at all.
            let varying = parts.len() - usize::from(leaves.len() == 1);
            self.vary(unknown.id, &mut parts[..varying]);
        }
        let (mut parts, mut lanes) = (parts.into_iter(), Lanes::new());
        let mut next = || parts.next().expect("each part has been made");
        for leaf in leaves {
            let bits = next();
            let provenance: Provenance = match &unknown.origin {
                _ if !leaf.ty.is_pointer() => self.env.nothing,
                Origin::Same(other) => {
                    let has_object = if varies { next() } else { Term::TRUE };
                    Provenance::ite(
                        t,
                        has_object,
                        self.operand(*other)?[0].provenance,
                        self.env.nothing,
                    )
                }
                Origin::Among(escapes) => escapes.provenance(t, next()),
            };
            let poison = t.and(next(), t.bool(unknown.definedness != Definedness::Defined));
            lanes.push(Lane { bits, poison, provenance });
        }
        Ok(lanes)
    }

    /// Makes `parts` any member of a set that has them. The set is the range of an unknown
    /// function, since a value that is computed from undef need not vary bit by bit. If it has a
    /// second member, the usual probe finds one.
    fn vary(&mut self, id: usize, parts: &mut [Term]) {
        let (t, symbols, at) = (self.t, self.env.symbols, self.site());
        let usual = parts[1..].iter().fold(parts[0], |low, &high| t.concat(high, low));
        let width = t.width(usual);
        let spread = symbols.variable(Symbol::CarriedSpread(id), width);
        let pick = self.out.choices.add_pick(t, usual, Family::Outside(usual), at);
        let any = symbols.apply(Symbol::CarriedMember(id), width, &[pick]);
        let other = t.ite(t.eq(pick, t.not(usual)), t.xor(usual, spread), any);
        let member = t.ite(t.or(t.is_zero(spread), t.eq(pick, usual)), usual, other);
        let mut low = 0;
        for part in parts {
            let width = t.width(*part);
            (*part, low) = (t.extract(member, low, width), low + width);
        }
    }
}
