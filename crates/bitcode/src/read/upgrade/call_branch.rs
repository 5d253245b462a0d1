//! Before LLVM 15, a `callbr` passed the address of each indirect destination as an argument. Those
//! are now label constraints, which take none.

use theriac_ir::{Constant, Context, InlineAsm, Type, Value};

pub fn upgrade(
    cx: &Context,
    callee: &mut Value,
    function_type: &mut Type,
    arguments: &mut Vec<Value>,
    label_count: usize,
) {
    let Some(Constant::InlineAsm(asm)) = cx.constant(*callee) else { return };
    let constraints = || asm.constraints.split(|&byte| byte == b',');
    if label_count == 0 || constraints().any(|constraint| constraint.starts_with(b"!")) {
        return;
    }
    let signature = cx.signature(*function_type).expect("a function type");
    let is_address =
        |&value: &Value| matches!(cx.constant(value), Some(Constant::BlockAddress { .. }));
    let kept = signature.params.len().checked_sub(label_count);
    let Some(kept) = kept.filter(|&kept| arguments[kept..].iter().all(is_address)) else {
        return;
    };
    arguments.truncate(kept);
    *function_type = cx.function_type(signature.result, &signature.params[..kept], false);
    let mut taken = 0;
    let marked = constraints().map(|constraint| {
        let takes_argument =
            matches!(constraint, [b'=', b'*', ..]) || !matches!(constraint, [b'=' | b'~', ..]);
        taken += usize::from(takes_argument);
        [if takes_argument && taken > kept { &b"!"[..] } else { b"" }, constraint].concat()
    });
    let constraints = marked.collect::<Vec<_>>().join(&b',').into();
    let asm = Box::new(InlineAsm { constraints, ..InlineAsm::clone(asm) });
    *callee = cx.intern_constant(cx.constant_type(*callee), Constant::InlineAsm(asm));
}
