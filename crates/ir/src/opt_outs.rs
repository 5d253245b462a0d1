//! What the user has told the passes not to rely on, for a whole module. It is not part of the IR.

#[derive(Clone, Default, Debug)]
pub struct OptOuts {
    /// No function is taken for the C library's.
    pub all_builtins: bool,
    /// The names of the functions that are not taken for the C library's.
    pub builtins: Vec<String>,
    /// Alias analysis ignores `!tbaa`.
    pub type_based_aliasing: bool,
    /// Alias analysis ignores `!alias.scope` and `!noalias`.
    pub scoped_aliasing: bool,
}

impl OptOuts {
    #[inline]
    pub fn has_builtin(&self, name: &str) -> bool {
        self.all_builtins || self.builtins.iter().any(|builtin| builtin == name)
    }
}
