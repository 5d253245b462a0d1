//! Finds the operands that name each global, in one parallel scan of the bodies, and applies edits
//! to the bodies in another.

use rayon::prelude::*;
use theriac_base::Op;
use theriac_ir::{
    AttrKind, ConstantExpr, Context, Editor, GlobalId, Module, TailKind, Use, Value, View,
};

/// An operand that is a global, or a constant `getelementptr` of one.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    /// An index into [`Module::functions`].
    pub body: usize,
    pub operand: Use,
}

/// The use lists that globals do not have, as they were when this was built.
pub(super) struct Mentions {
    /// Where the mentions of each global start in `all`.
    starts: Vec<usize>,
    all: Vec<Mention>,
    /// For each global, whether another global or any other kind of constant names it.
    is_embedded: Vec<bool>,
}

/// A global with its mention, or with `None` where it is embedded.
type Found = (GlobalId, Option<Mention>);

pub(super) fn view_of(module: &Module, body: usize) -> View<'_> {
    View::new(&module.context, &module.functions[body])
}

fn scan_body(view: View, body: usize, found: &mut Vec<Found>) {
    let cx = view.cx;
    // The arena is quicker to scan than the blocks.
    for user in (0..view.value_count()).map(Value::local).filter(|&at| !view.op(at).is_record()) {
        for (index, &operand) in view.operands(user).iter().enumerate() {
            let mut base = operand;
            while let Some(gep) = cx.as_expr(base).filter(|expr| is_plain_gep(cx, expr)) {
                base = gep.operands[0];
            }
            let embedded = match (base.as_global(), operand.as_metadata()) {
                (Some(id), _) => {
                    found.push((id, Some(Mention { body, operand: Use { user, index } })));
                    None
                }
                (_, Some(metadata)) => cx.metadata.constant(metadata),
                _ => cx.constant(base).filter(|constant| constant.may_name_globals()).map(|_| base),
            };
            if embedded.is_some() {
                found.extend(cx.globals_in(embedded).into_iter().map(|id| (id, None)));
            }
        }
    }
}

fn is_plain_gep(cx: &Context, expr: &ConstantExpr) -> bool {
    expr.op == Op::GetElementPtr
        && expr.operands[1..].iter().all(|&index| cx.signed_value(index).is_some())
}

impl Mentions {
    pub fn new(module: &Module) -> Mentions {
        let cx = &module.context;
        let bodies = (0..module.functions.len()).into_par_iter();
        let chunks: Vec<Vec<Found>> = (bodies.fold(Vec::new, |mut found, body| {
            scan_body(view_of(module, body), body, &mut found);
            found
        }))
        .collect();
        let mut is_embedded = vec![false; cx.globals.len()];
        for id in cx.globals_in(cx.global_ids().flat_map(|id| cx.constants_of(id))) {
            is_embedded[id.0 as usize] = true;
        }
        // This is a counting sort, in which each entry of `starts` moves down from its run's end.
        let mut starts = vec![0; cx.globals.len() + 1];
        for &(id, mention) in chunks.iter().flatten() {
            starts[id.0 as usize] += usize::from(mention.is_some());
            is_embedded[id.0 as usize] |= mention.is_none();
        }
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let filler = Mention { body: 0, operand: Use { user: Value::FALSE, index: 0 } };
        let mut all = vec![filler; starts[cx.globals.len()]];
        for &(id, mention) in chunks.iter().flatten().rev() {
            if let Some(mention) = mention {
                starts[id.0 as usize] -= 1;
                all[starts[id.0 as usize]] = mention;
            }
        }
        Mentions { starts, all, is_embedded }
    }

    /// Returns the mentions of a global, in the order of the bodies.
    pub fn of(&self, id: GlobalId) -> &[Mention] {
        &self.all[self.starts[id.0 as usize]..self.starts[id.0 as usize + 1]]
    }

    /// Returns whether a global has uses that [`Mentions::of`] does not list.
    pub fn is_embedded(&self, id: GlobalId) -> bool {
        self.is_embedded[id.0 as usize]
    }

    /// Returns whether the module does anything with a function but call it in the way it declares.
    #[doc(alias = "hasAddressTaken")]
    pub fn is_address_taken(&self, module: &Module, id: GlobalId) -> bool {
        self.is_embedded(id) || !self.of(id).iter().all(|mention| mention.is_direct_call(module))
    }

    /// Returns whether every call to this function is known, and nothing ties it to the way in
    /// which its arguments and result are passed.
    pub fn may_change_convention(&self, module: &Module, function: View) -> bool {
        let is_musttail = |view: View, inst| {
            view.op(inst) == Op::Call
                && view.call_site(inst).is_some_and(|site| site.tail == TailKind::MustTail)
        };
        let is_in_callers_frame = |argument| {
            function.argument_attrs(argument).is_some_and(|attrs| {
                attrs.has(AttrKind::InAlloca) || attrs.has(AttrKind::Preallocated)
            })
        };
        let last_call = |block| function.previous_inst(function.terminator(block));
        let ends_in_musttail = |block| {
            // A `bitcast` may stand between the call and the `ret`.
            let last = last_call(block).into_iter();
            function.op(function.terminator(block)) == Op::Ret
                && (last.flat_map(|last| [Some(last), function.previous_inst(last)]).flatten())
                    .any(|inst| is_musttail(function, inst))
        };
        function.global().linkage.is_local()
            && !function.function_has(AttrKind::Naked)
            && !function.arguments().any(is_in_callers_frame)
            && !self.is_address_taken(module, function.id())
            && !(self.of(function.id()).iter())
                .any(|call| is_musttail(view_of(module, call.body), call.operand.user))
            && !function.blocks().any(ends_in_musttail)
    }
}

impl Mention {
    /// Returns whether this is the callee of a call with the function's own type and convention.
    pub fn is_direct_call(&self, module: &Module) -> bool {
        let (view, Use { user, index }) = (view_of(module, self.body), self.operand);
        let convention = || view.called_function(user)?.as_function().map(|f| f.calling_convention);
        matches!(view.op(user), Op::Call | Op::Invoke)
            && index + 1 == view.operands(user).len()
            && view.call_site(user).map(|site| site.calling_convention) == convention()
    }
}

/// Applies each edit to the body with its index. The edits of one body keep their order.
pub(super) fn edit_bodies<E: Send>(
    module: &mut Module,
    edits: impl IntoIterator<Item = (usize, E)>,
    apply: impl Fn(&mut Editor, E) + Sync,
) {
    let mut by_body: Vec<Vec<E>> = module.functions.iter().map(|_| Vec::new()).collect();
    edits.into_iter().for_each(|(body, edit)| by_body[body].push(edit));
    module.functions.par_iter_mut().zip(by_body).for_each(|(function, edits)| {
        let mut editor = Editor::new(&module.context, function);
        edits.into_iter().for_each(|edit| apply(&mut editor, edit));
    });
}
