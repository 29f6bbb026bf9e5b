//! C++'s rules for finding a name, and for declaring one.

use midend::diagnostic::Diagnostic;
use midend::source::Span;

use super::builtin;
use super::call::Overloads;
use super::report::{Reported, suggestion};
use super::scope::{Binding, Scope, ScopeId, ScopeKind};
use super::{Checked, Checker};
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::types::Type;

impl Checker<'_> {
    /// What an unqualified name means at the cursor.
    #[inline]
    pub(super) fn lookup(&mut self, name: Symbol) -> Option<Binding> {
        if let Some(local) = self.scopes.local(name) {
            Some(local)
        } else if self.scopes.is_in_inner_scope(name) {
            self.lookup_outwards(name)
        } else {
            self.lookup_global(name)
        }
    }

    #[inline]
    fn lookup_global(&mut self, name: Symbol) -> Option<Binding> {
        self.scopes
            .own(ScopeId::GLOBAL, name)
            .or_else(|| self.bind_builtin(name))
    }

    /// Functions from `using namespace` join those further out instead of hiding them.
    fn lookup_outwards(&mut self, name: Symbol) -> Option<Binding> {
        let mut next = Some(self.context.scope);
        let mut found = None;
        while let Some(scope) = next {
            next = self.scopes.table[scope].parent;
            let Some(binding) = self.lookup_in(scope, name) else {
                continue;
            };
            found = Some(found.map_or(binding, |inner| self.merge(inner, binding)));
            let is_imported = !matches!(self.scopes.table[scope].kind, ScopeKind::Struct(_))
                && self.scopes.declared(scope, name).is_none();
            if !(is_imported && matches!(binding, Binding::Functions(_))) {
                break;
            }
        }
        found
    }

    /// What `scope::name` means.
    pub(super) fn lookup_in(&mut self, scope: ScopeId, name: Symbol) -> Option<Binding> {
        let mut found = self.scopes.declared(scope, name);
        let is_imported = found.is_none();
        let is_struct = matches!(self.scopes.table[scope].kind, ScopeKind::Struct(_));
        if !self.scopes.table[scope].imports.is_empty() {
            let imports = self.scopes.with_imports(scope);
            self.spend((imports.len() * imports.len() / 16) as u64);
            for import in imports.into_iter().skip(1) {
                match (found, self.scopes.own(import, name)) {
                    (None, binding) => found = binding,
                    (Some(first @ Binding::Functions(_)), Some(binding)) if !is_struct => {
                        found = Some(self.merge(first, binding))
                    }
                    (Some(first), Some(binding))
                        if !is_struct && is_imported && first != binding =>
                    {
                        found = Some(Binding::Ambiguous)
                    }
                    _ => {}
                }
            }
        }
        if found.is_none() && scope == ScopeId::GLOBAL {
            return self.lookup_global(name);
        }
        found
    }

    /// The union of two sets of overloads; of anything else, the first.
    pub(super) fn merge(&mut self, first: Binding, second: Binding) -> Binding {
        let (Binding::Functions(a), Binding::Functions(b)) = (first, second) else {
            return first;
        };
        let mut union = Overloads::default();
        for &callee in self.overloads[a]
            .callees
            .iter()
            .chain(&self.overloads[b].callees)
        {
            if !union.callees.contains(&callee) {
                union.callees.push(callee);
            }
        }
        Binding::Functions(self.overloads.push(union))
    }

    /// What a name means after `struct` or before `::`, where variables and functions do not count.
    pub(super) fn lookup_type(&mut self, name: Symbol) -> Option<Binding> {
        let declared = self.scopes.visible_type(self.context.scope, name);
        declared.or_else(|| {
            self.lookup_global(name)
                .filter(|binding| binding.can_qualify())
        })
    }

    fn bind_builtin(&mut self, name: Symbol) -> Option<Binding> {
        let binding = self.builtin(name)?;
        self.scopes.bind_builtin(name, binding);
        Some(binding)
    }

    /// What the innermost scope has bound `name` to.
    pub(super) fn declared_here(&self, name: Symbol) -> Option<Binding> {
        match self.context.function {
            Some(_) => self.scopes.in_block(name),
            None => self.scopes.declared(self.context.scope, name),
        }
    }

    /// Binds a name in the innermost scope, where it must be new.
    pub(super) fn declare(&mut self, name: Symbol, span: Span, binding: Binding) -> Checked<()> {
        self.note_declaration(name, span, binding);
        let is_tag = |binding| match binding {
            Binding::Type(ty, _) => matches!(self.get(ty), Type::Struct(_) | Type::Enum(_)),
            _ => false,
        };
        let scope = self.context.scope;
        match (self.declared_here(name), binding) {
            (None | Some(Binding::Broken | Binding::Intrinsic(_)), _) => {}
            (Some(Binding::Type(old, _)), Binding::Type(new, _)) if old == new => {}
            (Some(old), _) if old == binding && !matches!(old, Binding::Constant(..)) => {}
            (Some(old), _) if is_tag(old) && !binding.can_qualify() => {
                if self.context.function.is_none() {
                    self.scopes.bind_hidden_type(scope, name, old);
                }
            }
            (Some(old), _)
                if is_tag(binding) && !old.can_qualify() && self.context.function.is_none() =>
            {
                self.scopes.bind_hidden_type(scope, name, binding);
                return Ok(());
            }
            (Some(_), Binding::Broken) => return Ok(()),
            (Some(old), _) => return self.redefinition(name, span, self.declaration_span(old)),
        }
        self.rebind(name, binding);
        Ok(())
    }

    /// Abandons a declaration whose error is reported, and silences the later uses of its name.
    pub(super) fn declare_broken<T>(&mut self, name: Symbol, span: Span) -> Checked<T> {
        self.declare(name, span, Binding::Broken)?;
        Err(Reported)
    }

    /// Binds a name in the innermost scope, whatever it was there.
    pub(super) fn rebind(&mut self, name: Symbol, binding: Binding) {
        if self.context.function.is_some() {
            return self.scopes.bind_local(name, binding);
        }
        let scope = self.context.scope;
        self.scopes.bind(scope, name, binding);
        if self.context.buffer.is_some()
            && scope != ScopeId::GLOBAL
            && self.scopes.table[scope].kind == ScopeKind::Namespace
        {
            self.scopes.bind_buffer_member(name, binding);
        }
    }

    pub(super) fn redefinition<T>(
        &mut self,
        name: Symbol,
        span: Span,
        earlier: Span,
    ) -> Checked<T> {
        let message = format!("'{}' is already defined", self.text(name));
        let mut error = Diagnostic::error(span, message);
        if earlier != Span::NONE {
            error = error.with_note(earlier, "first defined here");
        }
        self.refuse(error)
    }

    fn declaration_span(&self, binding: Binding) -> Span {
        let types = &self.program.types;
        match binding {
            Binding::Var(var) => self.program[var].span,
            Binding::Field(id, index) => types[id].fields[index as usize].span,
            Binding::Type(ty, _) => types.struct_id(ty).map_or(Span::NONE, |id| types[id].span),
            _ => Span::NONE,
        }
    }

    /// The names around `scope`, as in `a::b::`.
    pub(super) fn qualifier(&self, scope: ScopeId) -> String {
        let Scope {
            parent, kind, name, ..
        } = self.scopes.table[scope];
        match (parent, kind) {
            (None, _) => String::new(),
            (_, ScopeKind::Struct(id)) => format!("{}::", self.program.types[id].name),
            (Some(parent), _) if name == sym::EMPTY => self.qualifier(parent),
            (Some(parent), _) => format!("{}{}::", self.qualifier(parent), self.text(name)),
        }
    }

    /// A hint at the name that was probably meant: one in `within`, or else any in sight.
    pub(super) fn near_miss(&self, name: Symbol, within: Option<ScopeId>) -> String {
        if self.context.is_tentative || self.notes.is_some() {
            return String::new();
        }
        let scopes = &self.scopes;
        let searched: Vec<_> = match within {
            Some(scope) => scopes.with_imports(scope).to_vec(),
            None => scopes.in_sight(self.context.scope).collect(),
        };
        let is_visible = |&other: &Symbol| {
            within.is_none() && scopes.local(other).is_some()
                || searched
                    .iter()
                    .any(|&scope| scopes.declared(scope, other).is_some())
        };
        let declared = scopes
            .symbols()
            .filter(is_visible)
            .map(|other| self.text(other));
        let builtins = if within.is_none() {
            builtin::names()
        } else {
            Vec::new()
        };
        suggestion(
            self.text(name),
            declared.chain(builtins.iter().map(String::as_str)),
        )
    }
}
