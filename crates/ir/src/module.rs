//! A module, and the part of it that its functions share.

use crate::attributes::AttributeTables;
use crate::intern::Interner;
use crate::types::TypeEntry;
use crate::{
    CallSite, Comdat, Constant, DataLayout, Function, Global, GlobalId, LibFunc, MetadataTable,
    OptOuts, Triple, Type,
};
use rustc_hash::FxHashMap;

const CONVERGENCE: &[u8] = b"llvm.experimental.convergence.";

#[derive(Clone, Default)]
pub struct Module {
    pub context: Context,
    /// The bodies of the defined functions, in the order of their globals.
    pub functions: Vec<Function>,
}

/// An interned byte string.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Symbol(u32);

/// Everything but function bodies. Handles mean nothing in another context, except in a clone.
#[doc(alias = "LLVMContext")]
#[derive(Clone)]
pub struct Context {
    /// The name that `; ModuleID` shows.
    pub identifier: String,
    pub source_filename: Box<[u8]>,
    pub triple: Triple,
    pub module_asm: Vec<u8>,
    pub comdats: Vec<Comdat>,
    /// The globals, in the order in which they are printed. Add one with [`Context::add_global`].
    pub globals: Vec<Global>,
    pub metadata: MetadataTable,
    pub opt_outs: OptOuts,
    layout: DataLayout,
    global_names: FxHashMap<Box<[u8]>, GlobalId>,
    /// Caches, for each global, whether its name starts with `llvm.`.
    reserved_names: Vec<bool>,
    /// Caches, for each global, the library function with its name.
    library_rows: Vec<Option<&'static LibFunc>>,
    has_convergence_tokens: bool,
    symbols: Interner<Box<[u8]>>,
    pub(crate) types: Interner<TypeEntry>,
    pub(crate) constants: Interner<(Type, Constant)>,
    pub(crate) attributes: AttributeTables,
    pub(crate) call_sites: Interner<CallSite>,
    pub(crate) sync_scopes: Interner<Box<[u8]>>,
}

impl Default for Context {
    fn default() -> Self {
        let context = Context {
            identifier: String::new(),
            source_filename: Box::default(),
            triple: Triple::default(),
            module_asm: Vec::new(),
            comdats: Vec::new(),
            globals: Vec::new(),
            metadata: MetadataTable::default(),
            opt_outs: OptOuts::default(),
            layout: DataLayout::default(),
            global_names: FxHashMap::default(),
            reserved_names: Vec::new(),
            library_rows: Vec::new(),
            has_convergence_tokens: false,
            symbols: Interner::default(),
            types: Interner::default(),
            constants: Interner::default(),
            attributes: AttributeTables::default(),
            call_sites: Interner::default(),
            sync_scopes: Interner::default(),
        };
        // These take index 0, which `CallSiteId::PLAIN` and `SyncScope::SYSTEM` name.
        context.intern_call_site(CallSite::default());
        context.sync_scope(b"");
        context
    }
}

impl Context {
    #[inline]
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    pub fn set_layout(&mut self, layout: DataLayout) {
        self.layout = layout;
        for index in 0..self.types.len() {
            self.types.get_mut(index).layout.take();
        }
    }

    pub fn symbol(&self, text: &[u8]) -> Symbol {
        Symbol(self.symbols.intern_by(text, |known, text| **known == **text, Box::from))
    }

    pub fn symbol_text(&self, symbol: Symbol) -> &[u8] {
        self.symbols.get(symbol.0)
    }

    #[inline]
    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.0 as usize]
    }

    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        &mut self.globals[id.0 as usize]
    }

    pub fn global_ids(&self) -> impl DoubleEndedIterator<Item = GlobalId> + use<> {
        (0..self.globals.len() as u32).map(GlobalId)
    }

    pub fn global_named(&self, name: &[u8]) -> Option<GlobalId> {
        self.global_names.get(name).copied()
    }

    /// Returns whether the name starts with `llvm.`.
    #[inline]
    pub(crate) fn has_reserved_name(&self, id: GlobalId) -> bool {
        self.reserved_names[id.0 as usize]
    }

    #[inline]
    pub(crate) fn library_row(&self, id: GlobalId) -> Option<&'static LibFunc> {
        self.library_rows[id.0 as usize]
    }

    /// Returns whether the module declares a convergence intrinsic. If not, no body needs to be
    /// searched for tokens.
    #[inline]
    pub(crate) fn has_convergence_tokens(&self) -> bool {
        self.has_convergence_tokens
    }

    pub fn reserve_globals(&mut self, count: usize) {
        self.globals.reserve(count);
        self.global_names.reserve(count);
    }

    /// Appends a global, and enters its name in the symbol table.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        let id = GlobalId(self.globals.len() as u32);
        if !global.name.is_empty() {
            self.global_names.insert(global.name.clone(), id);
        }
        self.reserved_names.push(global.name.starts_with(b"llvm."));
        self.library_rows.push(LibFunc::named(&global.name));
        self.has_convergence_tokens |= global.name.starts_with(CONVERGENCE);
        self.globals.push(global);
        id
    }

    pub fn rename_global(&mut self, id: GlobalId, name: &[u8]) {
        let old = std::mem::replace(&mut self.global_mut(id).name, name.into());
        self.reserved_names[id.0 as usize] = name.starts_with(b"llvm.");
        self.library_rows[id.0 as usize] = LibFunc::named(name);
        self.has_convergence_tokens |= name.starts_with(CONVERGENCE);
        if self.global_named(&old) == Some(id) {
            self.global_names.remove(&old);
        }
        if !name.is_empty() {
            self.global_names.insert(name.into(), id);
        }
    }
}

impl Module {
    /// Returns the body of the function with this name.
    pub fn function_named(&self, name: &[u8]) -> Option<&Function> {
        self.body(self.context.global_named(name)?)
    }

    pub fn body(&self, id: GlobalId) -> Option<&Function> {
        let index = self.functions.binary_search_by_key(&id, Function::id).ok()?;
        Some(&self.functions[index])
    }
}
