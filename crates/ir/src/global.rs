//! Functions' headers, variables, aliases and ifuncs.

use crate::detail::keywords;
use crate::{Align, Attachment, AttrList, AttrSet, Symbol, Type, Value};

keywords! {
    Linkage {
        External = "external", AvailableExternally = "available_externally", LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr", Weak = "weak", WeakOdr = "weak_odr", Appending = "appending",
        Internal = "internal", Private = "private", ExternWeak = "extern_weak", Common = "common",
    }
}

keywords! {
    Visibility { Default = "default", Hidden = "hidden", Protected = "protected" }
}

keywords! {
    DllStorage { Import = "dllimport", Export = "dllexport" }
}

keywords! {
    ThreadLocal {
        GeneralDynamic = "", LocalDynamic = "localdynamic", InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keywords! {
    UnnamedAddr { Local = "local_unnamed_addr", Global = "unnamed_addr" }
}

keywords! {
    ComdatKind {
        Any = "any", ExactMatch = "exactmatch", Largest = "largest",
        NoDeduplicate = "nodeduplicate", SameSize = "samesize",
    }
}

keywords! {
    Sanitizer {
        NoAddress = "no_sanitize_address", NoHwAddress = "no_sanitize_hwaddress",
        Memtag = "sanitize_memtag", DynamicInit = "sanitize_address_dyninit",
    }
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }

    /// Returns whether the linker may put a different definition in its place. The loader may too:
    /// see [`Context::is_interposable`](crate::Context::is_interposable).
    pub(crate) fn allows_other_definition(self) -> bool {
        matches!(self, Linkage::LinkOnce | Linkage::Weak | Linkage::ExternWeak | Linkage::Common)
    }
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Comdat {
    pub name: Box<[u8]>,
    pub kind: ComdatKind,
}

#[doc(alias = "GlobalValue")]
#[derive(Clone, Debug)]
pub struct Global {
    /// The name, which is empty for a global that is only numbered.
    pub name: Box<[u8]>,
    pub kind: GlobalKind,
    /// The type of a variable's contents, or a function's type.
    pub value_type: Type,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dso_local: bool,
    pub dll_storage: Option<DllStorage>,
    pub thread_local: Option<ThreadLocal>,
    pub unnamed_addr: Option<UnnamedAddr>,
    pub section: Option<Symbol>,
    pub partition: Option<Symbol>,
    /// An index into [`Context::comdats`](crate::Context).
    pub comdat: Option<u32>,
    pub align: Option<Align>,
    pub attachments: Vec<Attachment>,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Variable(Variable),
    Function(FunctionHeader),
    Alias {
        aliasee: Value,
    },
    IFunc {
        resolver: Value,
    },
    /// The global was deleted or replaced by an upgrade. It keeps its id, and is not printed.
    Removed,
}

#[doc(alias = "GlobalVariable")]
#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub initializer: Option<Value>,
    pub is_constant: bool,
    pub externally_initialized: bool,
    pub code_model: Option<Symbol>,
    pub sanitizers: Vec<Sanitizer>,
    pub attributes: AttrSet,
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct FunctionHeader {
    pub has_body: bool,
    pub attributes: AttrList,
    pub calling_convention: u16,
    pub gc: Option<Symbol>,
    pub prefix: Option<Value>,
    pub prologue: Option<Value>,
    pub personality: Option<Value>,
}

impl Global {
    /// Creates a global with external linkage and no other property.
    pub fn new(name: &[u8], value_type: Type, kind: GlobalKind) -> Global {
        Global {
            name: name.into(),
            kind,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attachments: Vec::new(),
        }
    }

    pub fn as_function(&self) -> Option<&FunctionHeader> {
        match &self.kind {
            GlobalKind::Function(header) => Some(header),
            _ => None,
        }
    }

    pub fn as_variable(&self) -> Option<&Variable> {
        match &self.kind {
            GlobalKind::Variable(variable) => Some(variable),
            _ => None,
        }
    }

    /// Returns whether it is `dso_local` even without the keyword.
    pub fn is_implicitly_local(&self) -> bool {
        self.linkage.is_local()
            || self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak
    }

    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(header) => !header.has_body,
            _ => false,
        }
    }
}
