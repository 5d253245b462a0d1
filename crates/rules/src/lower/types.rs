//! Type variables and their unification.

use theriac_base::FloatKind;

use super::{Entry, Lowering, Scoped};
use crate::error::{Checked, Span};
use crate::{FixedType, Kinds, TypeId, TypeVariable};

const MAX_WIDTH: u32 = 1024;

#[derive(Default)]
pub(super) struct Types {
    variables: Vec<TypeVariable>,
    parents: Vec<TypeId>,
}

impl Types {
    fn add(&mut self, variable: TypeVariable) -> TypeId {
        let id = TypeId(self.variables.len() as u16);
        self.variables.push(variable);
        self.parents.push(id);
        id
    }

    pub fn fresh(&mut self, kinds: Kinds) -> TypeId {
        self.add(TypeVariable { kinds, fixed: None })
    }

    pub fn int(&mut self, width: u32) -> TypeId {
        self.add(TypeVariable { kinds: Kinds::INT, fixed: Some(FixedType::Int(width)) })
    }

    /// The one id that stands for all that were unified with `ty`.
    pub fn find(&self, mut ty: TypeId) -> TypeId {
        while self.parents[ty.index()] != ty {
            ty = self.parents[ty.index()];
        }
        ty
    }

    pub fn get(&self, ty: TypeId) -> TypeVariable {
        self.variables[self.find(ty).index()]
    }

    pub fn restrict(&mut self, ty: TypeId, kinds: Kinds, span: Span) -> Checked<()> {
        let other = self.fresh(kinds);
        self.unify(ty, other, span)
    }

    pub fn require_int(&mut self, ty: TypeId, width: u32, span: Span) -> Checked<()> {
        let other = self.int(width);
        self.unify(ty, other, span)
    }

    pub fn unify(&mut self, a: TypeId, b: TypeId, span: Span) -> Checked<()> {
        let (left, right) = (self.get(a), self.get(b));
        let clash = left.fixed.zip(right.fixed).is_some_and(|(left, right)| left != right);
        if clash || !left.kinds.allows(right.kinds) {
            let (left, right) = (describe(left), describe(right));
            return span.fail(format!("this would have to be both {left} and {right}"));
        }
        let (a, b) = (self.find(a), self.find(b));
        let kept = a.min(b);
        self.parents[a.max(b).index()] = kept;
        let kinds = Kinds(left.kinds.0 & right.kinds.0);
        self.variables[kept.index()] = TypeVariable { kinds, fixed: left.fixed.or(right.fixed) };
        Ok(())
    }
}

fn describe(variable: TypeVariable) -> String {
    match variable.fixed {
        Some(FixedType::Int(width)) => format!("i{width}"),
        Some(FixedType::Float(kind)) => kind.name().to_owned(),
        None if variable.kinds.allows(Kinds::INT) => "an integer".to_owned(),
        None if variable.kinds.allows(Kinds::FLOAT) => "a float".to_owned(),
        None => "a pointer".to_owned(),
    }
}

impl<'a> Lowering<'a, '_> {
    /// Lowers the type annotation `term: name`.
    pub(super) fn annotate(&mut self, ty: TypeId, name: &'a str, at: Scoped<'a>) -> Checked<()> {
        let span = at.term.span;
        let width = name.strip_prefix('i').and_then(|digits| digits.parse().ok());
        let named = match (name, self.lookup(name, at.scope)) {
            (_, Some(Entry::Type(named))) => named,
            ("int", _) => self.types.fresh(Kinds::INT),
            ("fp", _) => self.types.fresh(Kinds::FLOAT),
            ("ptr", _) => self.types.fresh(Kinds::POINTER),
            _ if let Some(width @ 1..=MAX_WIDTH) = width => self.types.int(width),
            _ if let Some(kind) = FloatKind::from_name(name) => {
                let fixed = Some(FixedType::Float(kind));
                self.types.add(TypeVariable { kinds: Kinds::FLOAT, fixed })
            }
            (_, None) if name.starts_with(char::is_uppercase) => {
                self.set(name, at.scope, Entry::Type(ty));
                ty
            }
            _ => return span.fail(format!("`{name}` is not a type")),
        };
        self.types.unify(ty, named, span)
    }
}
