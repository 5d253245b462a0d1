//! What may be concluded from a global's definition, which the linker or the loader may replace.

use crate::{Context, Global, GlobalKind, Linkage, Value};

impl Context {
    /// Returns whether the linker or loader may replace `global` by a definition that behaves
    /// differently.
    #[inline]
    pub fn is_interposable(&self, global: &Global) -> bool {
        global.linkage.allows_other_definition()
            || !global.dso_local && !global.linkage.is_local() && self.has_semantic_interposition()
    }

    /// Returns whether this very definition is the one that runs. Another copy of an `odr` function
    /// is equivalent in the source, but may have been optimized in another way.
    pub fn has_exact_definition(&self, global: &Global) -> bool {
        use Linkage::*;
        !global.is_declaration()
            && matches!(global.linkage, External | Internal | Private)
            && !self.is_interposable(global)
    }

    /// Returns whether `global` is a variable that is exactly as large as its type.
    #[inline]
    pub fn has_known_size(&self, global: &Global) -> bool {
        global.as_variable().is_some_and(|variable| variable.initializer.is_some())
            && global.linkage != Linkage::Appending
            && !self.is_interposable(global)
    }

    /// Returns the initializer, if it is certain to be what the program starts with.
    pub fn definitive_initializer(&self, global: &Global) -> Option<Value> {
        let variable = global.as_variable().filter(|variable| !variable.externally_initialized)?;
        variable.initializer.filter(|_| self.has_known_size(global))
    }

    /// Returns the value that every load from this variable sees, if it never changes.
    pub fn constant_initializer(&self, global: &Global) -> Option<Value> {
        global.as_variable().filter(|variable| variable.is_constant)?;
        self.definitive_initializer(global)
    }

    /// Returns the constant that an alias is certain to stand for. If what it names is replaced,
    /// the alias keeps the old definition, and the two differ.
    pub fn definitive_aliasee(&self, global: &Global) -> Option<Value> {
        let GlobalKind::Alias { aliasee } = global.kind else { return None };
        let base = |&value: &Value| self.as_expr(value).map(|expr| expr.operands[0]);
        let named = self.global(std::iter::successors(Some(aliasee), base).last()?.as_global()?);
        (!self.is_interposable(global) && !self.is_interposable(named)).then_some(aliasee)
    }

    #[inline]
    fn has_semantic_interposition(&self) -> bool {
        let read = || self.module_flag_number("SemanticInterposition").is_some_and(|on| on != 0);
        *self.metadata.semantic_interposition.get_or_init(read)
    }

    /// Returns the value of an entry of `!llvm.module.flags`, if it is an integer.
    pub fn module_flag_number(&self, key: &str) -> Option<u64> {
        self.unsigned_value(self.metadata.constant(self.metadata.module_flag(key)?)?)
    }
}
