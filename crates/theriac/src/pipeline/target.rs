//! What the passes may assume of the target. As in opt, `-mcpu` and `-mattr` become attributes of
//! the functions.

use theriac_ir::{Attr, Context, GlobalId, GlobalKind, OptOuts};

#[derive(Clone, Default)]
pub(super) struct Target {
    pub cpu: Option<String>,
    pub features: String,
    pub opt_outs: OptOuts,
}

impl Target {
    /// Changes the functions among `globals`.
    pub fn apply(&self, cx: &mut Context, globals: impl IntoIterator<Item = GlobalId>) {
        cx.opt_outs = self.opt_outs.clone();
        if self.cpu.is_none() && self.features.is_empty() {
            return;
        }
        let features = self.features.as_bytes();
        let string = |key: &str, value: &[u8]| Attr::String(key.as_bytes().into(), value.into());
        for id in globals {
            let Some(header) = cx.global(id).as_function() else { continue };
            let mut list = cx.call_attrs(header.attributes).clone();
            let old = cx.attrs(list.function);
            if let Some(cpu) = self.cpu.as_ref().filter(|_| old.string("target-cpu").is_none()) {
                list.function = cx.with_attr(list.function, string("target-cpu", cpu.as_bytes()));
            }
            if !features.is_empty() {
                let all = match old.string("target-features") {
                    None | Some([]) => features.to_vec(),
                    Some(own) => [own, b",", features].concat(),
                };
                list.function = cx.with_attr(list.function, string("target-features", &all));
            }
            let attributes = cx.attr_list(list);
            if let GlobalKind::Function(header) = &mut cx.global_mut(id).kind {
                header.attributes = attributes;
            }
        }
    }
}
