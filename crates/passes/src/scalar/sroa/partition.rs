//! Deciding where each byte of an alloca will live.

use super::copy_web::{CopyWeb, Side};
use super::slices::{Kind, Slice, Slices};
use theriac_ir::{Context, Type, Value, View};

/// Wider vectors cost more in shuffles than their loads and stores did.
const MAX_LANES: u64 = 256;
const MAX_SCALAR_BYTES: u64 = 1024;
/// Splitting may make this many parts for each access of an alloca, and a few more in all.
const PARTS_PER_ACCESS: usize = 8;
const FREE_PARTS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Home {
    Memory,
    /// Nothing reads these bytes.
    Nowhere,
    /// These bytes are only copied out, and never written.
    Undefined,
    /// These bytes are only copied out, and only ever filled with this constant byte.
    Filled(Value),
    Register(Type),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub begin: u64,
    pub end: u64,
    pub home: Home,
    /// For a register, the alloca that holds it until it is promoted.
    pub alloca: Option<Value>,
}

/// The bytes from one edge of a slice to the next, with how many slices of each sort cover them.
#[derive(Clone, Copy, Default)]
struct Cell {
    begin: u64,
    fills: i32,
    copies_in: i32,
    copies_out: i32,
    /// The fills and copies in that start or end here.
    write_edges: i32,
}

#[derive(Default)]
pub(super) struct Partition {
    /// These are in order, and cover every slice.
    pub pieces: Vec<Piece>,
    /// The last cell only marks where the one before it ends.
    cells: Vec<Cell>,
}

/// Whether a value can be cast to and from the integer that has its bytes.
pub(super) fn is_plain(cx: &Context, ty: Type) -> bool {
    let scalar = cx.scalar_type(ty);
    (scalar.is_int() || scalar.is_float() || scalar.is_pointer() && !cx.is_non_integral_pointer(ty))
        && cx.size_in_bits(ty).is_some_and(|bits| bits % 8 == 0)
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

fn int_of_bytes(bytes: u64) -> Type {
    Type::int(8 * bytes as u32)
}

/// Accesses that overlap one another, and the cells that they cover.
struct Cluster<'a> {
    view: View<'a>,
    cx: &'a Context,
    accesses: &'a [Slice],
    cells: &'a [Cell],
    begin: u64,
    end: u64,
    /// The byte of every `memset` of the alloca, if it is one constant.
    fill: Option<Value>,
    webs: &'a [CopyWeb],
}

impl Cluster<'_> {
    fn types(&self) -> impl Iterator<Item = Type> + Clone {
        self.accesses.iter().filter_map(Slice::ty)
    }

    fn has_load(&self) -> bool {
        self.accesses.iter().any(|slice| matches!(slice.kind, Kind::Load(_)))
    }

    fn any_cell(&self, count: impl Fn(&Cell) -> i32) -> bool {
        self.cells.iter().any(|cell| count(cell) > 0)
    }

    fn is_whole(&self, slice: &Slice) -> bool {
        (slice.begin, slice.end) == (self.begin, self.end)
    }

    /// The type that needs the fewest casts, roughly. A pointer wins, so that it keeps its
    /// provenance.
    fn preferred_type(&self, types: impl Iterator<Item = Type> + Clone) -> Option<Type> {
        let mut leader = (None, 0);
        for ty in types.clone() {
            leader = match leader {
                (_, 0) => (Some(ty), 1),
                (leading, lead) => (leading, if leading == Some(ty) { lead + 1 } else { lead - 1 }),
            };
        }
        let avoids_float =
            leader.0.is_some_and(Type::is_float) && !self.view.may_introduce_floats();
        let integer = || types.clone().find(|ty| ty.is_int());
        let pointer = types.clone().find(|ty| ty.is_pointer());
        pointer.or_else(|| avoids_float.then(integer)?).or(leader.0)
    }

    /// Whether each pointer that may be written and read back stays one in this home.
    fn keeps_provenance(&self, home: Option<Home>) -> bool {
        if self.accesses.len() < 2 && self.cells.len() == 1 {
            return true;
        }
        let lane =
            |slice: &Slice| Some(self.cx.scalar_type(slice.ty()?)).filter(|ty| ty.is_pointer());
        let mut pointers = self.accesses.iter().filter(|slice| lane(slice).is_some());
        let Some(ty) = pointers.clone().next().and_then(lane) else { return true };
        let has =
            |is_load| pointers.clone().any(|slice| matches!(slice.kind, Kind::Load(_)) == is_load);
        let comes_back = (has(false) || self.any_cell(|cell| cell.copies_in))
            && (has(true) || self.any_cell(|cell| cell.copies_out));
        let is_cut = |slice: &Slice| {
            let next = self.cells.partition_point(|cell| cell.begin <= slice.begin);
            self.cells.get(next).is_some_and(|cell| cell.begin < slice.end)
        };
        !comes_back
            || pointers.all(|slice| match home {
                Some(Home::Register(whole)) => lane(slice) == Some(self.cx.scalar_type(whole)),
                Some(_) => true,
                None => lane(slice) == Some(ty) && !is_cut(slice),
            })
    }

    /// The type of all accesses, if nothing cuts through them.
    fn only_type(&self) -> Option<Type> {
        let first = self.types().next().filter(|_| self.cells.len() == 1)?;
        self.accesses.iter().all(|slice| slice.ty() == Some(first)).then_some(first)
    }

    /// The alloca stays as it is, but its loads can be answered from what was stored.
    fn home_when_observed(&self) -> Home {
        let is_wanted = self.has_load() && !self.any_cell(|cell| cell.fills + cell.copies_in);
        self.only_type().filter(|_| is_wanted).map_or(Home::Memory, Home::Register)
    }

    /// Whether bytes that are copied in and out again lose nothing as a value of their one type.
    fn can_pass_through_register(&self) -> bool {
        let bytes = || self.begin as i64..self.end as i64;
        self.only_type().is_some_and(|ty| {
            self.view.is_collected_pointer(ty)
                || self.webs.iter().any(|web| web.agrees_on(self.cx, bytes(), ty))
        })
    }

    fn is_ignored_by(&self, side: Side) -> bool {
        let ignores = |web: &CopyWeb| web.ignores(self.begin as i64..self.end as i64);
        self.webs.iter().filter(|web| web.side == side).any(ignores)
    }

    fn home_without_accesses(&self) -> Home {
        let (cell, size) = (self.cells[0], self.end - self.begin);
        match self.fill {
            _ if cell.copies_out == 0 || self.is_ignored_by(Side::Readers) => Home::Nowhere,
            _ if self.is_ignored_by(Side::Writers) => Home::Undefined,
            _ if cell.copies_in > 0 => Home::Memory,
            _ if cell.fills == 0 => Home::Undefined,
            Some(byte) => Home::Filled(byte),
            None if size <= 8 => Home::Register(int_of_bytes(size)),
            None => Home::Memory,
        }
    }

    /// The widest lanes that lose nothing. A lane may be poison as a whole if every write, or
    /// every read, makes no finer distinction.
    fn vector_type(&self) -> Option<Type> {
        let lanes = || self.types().map(|ty| self.cx.scalar_type(ty));
        let edges = self.cells.iter().map(|cell| cell.begin).chain([self.end]);
        let coarsest = edges.map(|edge| 8 * (edge - self.begin)).fold(0, gcd);
        let [read, written] = [true, false].map(|loads| {
            let side =
                self.accesses.iter().filter(|slice| matches!(slice.kind, Kind::Load(_)) == loads);
            let lanes =
                side.filter_map(|slice| self.cx.size_in_bits(self.cx.scalar_type(slice.ty()?)));
            lanes.fold(coarsest, gcd)
        });
        let bits =
            match (self.any_cell(|cell| cell.copies_in), self.any_cell(|cell| cell.copies_out)) {
                (true, true) => gcd(read, written),
                (true, false) => read,
                (false, true) => written,
                (false, false) => read.max(written),
            };
        let count = 8 * (self.end - self.begin) / bits;
        let lane =
            self.preferred_type(lanes().filter(|&lane| self.cx.size_in_bits(lane) == Some(bits)));
        let lane = lane.unwrap_or(Type::int(bits as u32));
        let is_one_piece = count == 1 && self.cells.len() == 1;
        (count <= MAX_LANES)
            .then(|| if is_one_piece { lane } else { self.cx.vector_type(lane, count as u32) })
    }

    /// One scalar from which the smaller loads take their bits, if nothing writes part of it.
    fn covering_type(&self) -> Option<Type> {
        let whole = self.accesses.iter().filter(|slice| self.is_whole(slice));
        let is_store = |slice: &Slice| matches!(slice.kind, Kind::Store(_));
        let is_exact = self.cells.len() == 1
            || !self.any_cell(|cell| cell.copies_in)
                && self.cells[1..].iter().all(|cell| cell.write_edges == 0)
                && self.accesses.iter().all(|slice| !is_store(slice) || self.is_whole(slice))
                && whole.clone().any(|slice| !is_store(slice));
        self.preferred_type(whole.filter_map(Slice::ty)).filter(|_| is_exact)
    }

    /// `None` if each cell is to be a register of its own.
    fn home(&self) -> Option<Home> {
        if self.accesses.is_empty() {
            return Some(self.home_without_accesses());
        }
        let is_pinned = self.accesses.iter().any(|slice| slice.ty().is_none());
        let passes_through = self.any_cell(|cell| cell.copies_in.min(cell.copies_out));
        if is_pinned || passes_through && !self.can_pass_through_register() {
            return Some(Home::Memory);
        }
        let can_fill = |ty: Type| {
            !self.any_cell(|cell| cell.fills)
                || ty.is_int()
                || is_plain(self.cx, ty)
                || !ty.is_target_extension() && self.fill.is_some_and(|byte| self.cx.is_zero(byte))
        };
        // Even where nothing loads it, a register tells a debugger what was stored.
        if let Some(ty) = self.only_type().filter(|&ty| can_fill(ty)) {
            return Some(Home::Register(ty));
        }
        if !self.has_load() && !self.any_cell(|cell| cell.copies_out) {
            return Some(Home::Nowhere);
        }
        if self.end - self.begin > MAX_SCALAR_BYTES || !self.types().all(|ty| is_plain(self.cx, ty))
        {
            return Some(Home::Memory);
        }
        if self.types().any(Type::is_vector) {
            return Some(self.vector_type().map_or(Home::Memory, Home::Register));
        }
        self.covering_type().map(Home::Register)
    }

    fn add_pieces(&self, home: Option<Home>, pieces: &mut Vec<Piece>) {
        if let Some(home) = home {
            return pieces.push(Piece { begin: self.begin, end: self.end, home, alloca: None });
        }
        for (index, cell) in self.cells.iter().enumerate() {
            let (begin, end) =
                (cell.begin, self.cells.get(index + 1).map_or(self.end, |next| next.begin));
            let first =
                self.accesses.partition_point(|slice| (slice.begin, slice.end) < (begin, end));
            let exact = self.accesses[first..]
                .iter()
                .take_while(|slice| (slice.begin, slice.end) == (begin, end));
            let ty = self
                .preferred_type(exact.filter_map(Slice::ty))
                .unwrap_or(int_of_bytes(end - begin));
            pieces.push(Piece { begin, end, home: Home::Register(ty), alloca: None });
        }
    }
}

fn only_fill(view: View, ranges: &[Slice]) -> Option<Value> {
    let fills = ranges.iter().filter(|slice| slice.kind == Kind::Fill);
    let mut bytes =
        fills.map(|slice| view.operand(slice.user, 1)).filter(|&byte| !view.cx.is_undef(byte));
    match bytes.next() {
        Some(first) => {
            (first.as_inline_int().is_some() && bytes.all(|other| other == first)).then_some(first)
        }
        None => (!ranges.is_empty()).then(|| view.cx.undef(Type::I8)),
    }
}

impl Partition {
    fn cut_into_cells(&mut self, slices: &Slices) {
        let cells = &mut self.cells;
        let edges =
            slices.accesses.iter().chain(&slices.ranges).flat_map(|slice| [slice.begin, slice.end]);
        cells.clear();
        cells.extend(edges.map(|begin| Cell { begin, ..Cell::default() }));
        cells.sort_unstable_by_key(|cell| cell.begin);
        cells.dedup_by_key(|cell| cell.begin);
        for slice in &slices.ranges {
            for (edge, change) in [(slice.begin, 1), (slice.end, -1)] {
                let index = cells.partition_point(|cell| cell.begin < edge);
                let cell = &mut cells[index];
                cell.write_edges += i32::from(slice.kind != Kind::CopyOut);
                *match slice.kind {
                    Kind::Fill => &mut cell.fills,
                    Kind::CopyIn => &mut cell.copies_in,
                    _ => &mut cell.copies_out,
                } += change;
            }
        }
        for index in 1..cells.len() {
            let (before, cell) = (cells[index - 1], &mut cells[index]);
            cell.fills += before.fills;
            cell.copies_in += before.copies_in;
            cell.copies_out += before.copies_out;
        }
    }

    /// Whether the accesses would be cut into so many parts that the alloca is better left whole.
    pub fn multiplies_accesses(&self, slices: &Slices) -> bool {
        let allowed = FREE_PARTS + PARTS_PER_ACCESS * (slices.accesses.len() + slices.ranges.len());
        let parts = |slice: &Slice| {
            self.pieces.partition_point(|piece| piece.begin < slice.end)
                - self.pieces.partition_point(|piece| piece.end <= slice.begin)
        };
        self.pieces.len() > PARTS_PER_ACCESS
            && slices.accesses.iter().chain(&slices.ranges).map(parts).sum::<usize>() > allowed
    }

    pub fn plan(&mut self, view: View, slices: &mut Slices, webs: &[CopyWeb]) {
        slices.accesses.sort_unstable_by_key(|slice| (slice.begin, slice.end, slice.user.index()));
        self.cut_into_cells(slices);
        self.pieces.clear();
        let fill = only_fill(view, &slices.ranges);
        let (mut cells, mut accesses) = (&self.cells[..], &slices.accesses[..]);
        while let [Cell { begin, .. }, Cell { begin: first_end, .. }, ..] = *cells {
            let (mut end, mut count) = (first_end, 0);
            while let Some(slice) = accesses.get(count).filter(|slice| slice.begin < end) {
                (end, count) = (end.max(slice.end), count + 1);
            }
            let width = cells.iter().take_while(|cell| cell.begin < end).count();
            let cluster = Cluster {
                view,
                cx: view.cx,
                accesses: &accesses[..count],
                cells: &cells[..width],
                begin,
                end,
                fill,
                webs,
            };
            let home = if slices.is_observed {
                Some(cluster.home_when_observed())
            } else {
                let home = cluster.home();
                if cluster.keeps_provenance(home) { home } else { Some(Home::Memory) }
            };
            cluster.add_pieces(home, &mut self.pieces);
            (cells, accesses) = (&cells[width..], &accesses[count..]);
        }
    }
}
