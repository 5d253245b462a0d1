//! A switch that only picks constants for phis becomes loads from tables.

use super::switch_to_select::{Column, TableShape};
use super::switches::{is_in_run, offset_from};
use super::{Options, Scratch, Simplifier};
use crate::Params;
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Access, Block, Constant, Context, DllStorage, Editor, Position, Type, Value};

/// At least this share of a table's entries, in percent, must belong to cases.
const MIN_DENSITY: usize = 40;

/// A table that is still to be made a global.
pub(crate) struct Table {
    pub entries: Value,
    /// The `getelementptr` whose base is to be the table.
    pub address: Value,
}

/// Rewrites the function's switches. It is not well formed until the tables are in place.
pub(crate) fn switches_to_tables(editor: &mut Editor) -> Vec<Table> {
    let is_switch = |&block: &Block| editor.op(editor.terminator(block)) == Op::Switch;
    let blocks: Vec<Block> = editor.blocks().filter(is_switch).collect();
    let (options, scratch) = (Options::new(&Params::default(), false), &mut Scratch::default());
    let mut simplifier = Simplifier { ir: editor, options, scratch, fuel: 0, copies_left: 0 };
    blocks.into_iter().filter_map(|block| simplifier.switch_to_tables(block)).flatten().collect()
}

/// Whether the linker can put this constant into read-only data.
fn is_static(cx: &Context, value: Value) -> bool {
    match (value.as_global().map(|id| cx.global(id)), cx.constant(value)) {
        (Some(global), _) => {
            global.thread_local.is_none() && global.dll_storage != Some(DllStorage::Import)
        }
        (_, Some(Constant::Expr(expr))) => {
            expr.op == Op::GetElementPtr
                && expr
                    .operands
                    .iter()
                    .all(|&operand| cx.as_expr(operand).is_none() && is_static(cx, operand))
        }
        (
            _,
            Some(
                Constant::Int(_)
                | Constant::Float(_)
                | Constant::Zero
                | Constant::Undef
                | Constant::Poison,
            ),
        ) => true,
        _ => value.as_inline_int().is_some(),
    }
}

/// The array for one phi. A hole has the default's value, or poison if it is never reached.
fn entries(cx: &Context, ty: Type, shape: &TableShape, column: &Column) -> Option<Value> {
    let fits_register =
        ty == Type::PTR || (ty.is_int() || ty.is_float()) && cx.size_in_bits(ty)? <= 64;
    let filler = column.default.filter(|_| shape.size > shape.indices.len());
    let mut entries = vec![filler.unwrap_or_else(|| cx.poison(ty)); shape.size];
    for (&index, &value) in shape.indices.iter().zip(&column.by_case) {
        entries[index as usize] = value;
    }
    (fits_register && entries.iter().all(|&entry| is_static(cx, entry)))
        .then(|| cx.aggregate(cx.array_type(ty, shape.size as u64), &entries))
}

impl Simplifier<'_, '_> {
    #[doc(alias = "switchToLookupTable")]
    fn switch_to_tables(&mut self, block: Block) -> Option<Vec<Table>> {
        let (cx, switch) = (self.ir.cx, self.ir.terminator(block));
        let shape = TableShape::of(self.ir.view(), switch)?;
        (100 * shape.indices.len() >= MIN_DENSITY * shape.size).then_some(())?;
        let default = self.live_default(block);
        // Without holes, the default is only ever reached past the table, and may do anything.
        let filled_by = default.filter(|_| shape.size > shape.indices.len());
        let (join, columns) = self.columns_with(block, filled_by)?;
        let array = |column: &Column| entries(cx, self.ir.ty(column.phi), &shape, column);
        let arrays: Vec<Value> = columns.iter().map(array).collect::<Option<_>>()?;

        let condition = self.ir.operand(switch, 0);
        let index = offset_from(&mut self.ir.before(switch), condition, &shape.least);
        let lookup = self.ir.add_block(self.ir.next_block(block));
        self.name_like(lookup.into(), block.into(), b"switch.lookup");
        let location = self.ir.debug_location(switch);
        let jump = self.ir.at(Position::End(lookup)).located(location).br(join);
        let wide_index = self.ir.before(jump).resize(Op::ZExt, index, cx.index_type(Type::PTR));
        let mut tables = Vec::new();
        for (column, entries) in columns.iter().zip(arrays) {
            let (ty, builder) = (self.ir.ty(column.phi), &mut self.ir.before(jump));
            let address = builder.gep(ty, Flags::GEP, cx.poison(Type::PTR), &[wide_index]);
            let entry = builder.load(ty, address, Access::simple(cx.abi_align(ty)));
            self.add_entry(column.phi, entry, lookup);
            tables.push(Table { entries, address });
        }
        self.replace_terminator(block, &[lookup], |builder| {
            match default.filter(|_| !shape.is_whole()) {
                Some(default) => {
                    let is_inside =
                        is_in_run(builder, index, &ApInt::zero(shape.least.width()), shape.size);
                    builder.cond_br(is_inside, lookup, default)
                }
                None => builder.br(lookup),
            }
        });
        Some(tables)
    }
}
