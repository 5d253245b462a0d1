//! `print<cost-model>`: lists each instruction with its cost, in opt's words.

use crate::PassContext;
use std::fmt::Write;
use std::sync::Arc;
use theriac_cost::{CostKind, Model, Target};
use theriac_ir::{Editor, View};

/// Gives the text of each instruction of a function, in order.
pub type InstructionPrinter = Arc<dyn Fn(View) -> Vec<String> + Send + Sync>;

#[derive(Clone)]
pub struct CostListing {
    /// The kind of cost to list, or `None` for all four.
    pub kind: Option<CostKind>,
    /// Without a printer, an instruction is shown by the name of its operation.
    pub printer: Option<InstructionPrinter>,
}

impl Default for CostListing {
    fn default() -> Self {
        CostListing { kind: Some(CostKind::Throughput), printer: None }
    }
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    editor.names().make_names_unique();
    let (view, listing) = (editor.view(), &context.settings.cost_listing);
    let model = match Target::of_function(view) {
        Ok(target) => Model::new(target),
        Err(error) => return context.fail(error.to_string()),
    };
    let texts = match &listing.printer {
        Some(printer) => printer(view),
        None => view.all_insts().map(|inst| view.op(inst).name().to_owned()).collect(),
    };
    let (name, out) = (String::from_utf8_lossy(&view.global().name), context.messages());
    let _ = writeln!(out, "Printing analysis 'Cost Model Analysis' for function '{name}':");
    for (inst, text) in view.all_insts().zip(texts) {
        let _ = match (model.instruction(view, inst), listing.kind) {
            (Some(cost), None) => write!(out, "Cost Model: Found costs of {cost} for:"),
            (None, None) => write!(out, "Cost Model: Found costs of Invalid for:"),
            (Some(cost), Some(kind)) => {
                write!(
                    out,
                    "Cost Model: Found an estimated cost of {} for instruction:",
                    cost.get(kind)
                )
            }
            (None, Some(_)) => write!(out, "Cost Model: Invalid cost for instruction:"),
        };
        let _ = writeln!(out, "   {text}");
    }
}
