//! What names stand for, and where they are visible.

use midend::diagnostic::Diagnostic;
use midend::entity;
use midend::entity::Table;
use midend::source::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::builtin::{self, Generic};
use super::call::{Overloads, OverloadsId};
use super::report::suggestion;
use super::template::TemplateId;
use super::{Checked, Checker};
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::tree::{Modifiers, SubobjectKind, VarId};
use crate::hlsl::types::{StructId, Type, TypeId};

entity!(pub struct ScopeId = "scope");

impl ScopeId {
    pub const GLOBAL: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binding {
    Var(VarId),
    Field(StructId, u32),
    /// An enumerator, a template's value parameter or a built-in constant.
    Constant(TypeId, u64),
    Functions(OverloadsId),
    /// With the modifiers that a `typedef` carries along.
    Type(TypeId, Modifiers),
    Namespace(ScopeId),
    /// A template of a struct, an alias or a variable.
    Template(TemplateId),
    /// A template's value parameter in its own signature.
    Unknown(TypeId),
    /// The first of its overloads.
    Intrinsic(&'static Intrinsic),
    Generic(Generic),
    Subobject(SubobjectKind),
    Heap {
        sampler: bool,
    },
    /// Several namespaces in use give it a meaning.
    Ambiguous,
    /// Its declaration had an error, so its uses fail without a word.
    Broken,
}

impl Binding {
    pub fn of_type(ty: TypeId) -> Self {
        Self::Type(ty, Modifiers::empty())
    }

    /// Whether `::` can follow it.
    pub fn can_qualify(self) -> bool {
        matches!(
            self,
            Self::Type(..) | Self::Namespace(_) | Self::Template(_) | Self::Broken
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ScopeKind {
    Namespace,
    Struct(StructId),
    /// An enum, a template's parameters, or what a local struct or `using` adds to a function.
    Other,
}

pub struct Scope {
    pub parent: Option<ScopeId>,
    pub kind: ScopeKind,
    pub name: Symbol,
    /// Base classes, or the namespaces of `using namespace`.
    pub imports: SmallVec<[ScopeId; 2]>,
}

/// All that a lookup needs to know about a name at first, to spare most of them a hash probe.
#[derive(Clone, Copy, Default)]
struct Slot {
    /// One more than the index of its innermost local, or 0.
    local: u32,
    /// One more than the index of its global binding, or 0.
    global: u32,
    is_in_inner_scope: bool,
    /// A built-in is bound at its first use, which must not show: that use may be in a body that is skipped.
    is_builtin: bool,
}

#[derive(Clone, Copy)]
struct Local {
    name: Symbol,
    binding: Binding,
    hidden: u32,
    /// Declared by a `for`, which before HLSL 2021 has no scope of its own.
    has_leaked: bool,
}

/// Where the current block's locals, and all visible ones, begin.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    block: u32,
    floor: u32,
}

pub struct Scopes {
    pub table: Table<ScopeId, Scope>,
    slots: Vec<Slot>,
    globals: Vec<Binding>,
    members: FxHashMap<(ScopeId, Symbol), Binding>,
    /// Structs and enums that a variable or function of the same name hides.
    hidden_types: FxHashMap<(ScopeId, Symbol), Binding>,
    locals: Vec<Local>,
    marks: Marks,
}

impl Scopes {
    pub fn new(symbols: usize) -> Self {
        let mut scopes = Self {
            table: Table::default(),
            slots: vec![Slot::default(); symbols],
            globals: Vec::new(),
            members: FxHashMap::default(),
            hidden_types: FxHashMap::default(),
            locals: Vec::new(),
            marks: Marks::default(),
        };
        scopes.open(None, ScopeKind::Namespace, sym::EMPTY);
        scopes
    }

    pub fn open(&mut self, parent: Option<ScopeId>, kind: ScopeKind, name: Symbol) -> ScopeId {
        self.table.push(Scope {
            parent,
            kind,
            name,
            imports: SmallVec::new(),
        })
    }

    /// `scope` and those around it, from the inside out.
    pub fn outwards(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.table[scope].parent)
    }

    pub fn enclosing_namespace(&self, scope: ScopeId) -> ScopeId {
        let is_namespace = |scope: &ScopeId| self.table[*scope].kind == ScopeKind::Namespace;
        self.outwards(scope)
            .find(is_namespace)
            .unwrap_or(ScopeId::GLOBAL)
    }

    #[inline]
    fn slot(&self, name: Symbol) -> Slot {
        self.slots.get(name.index()).copied().unwrap_or_default()
    }

    fn slot_mut(&mut self, name: Symbol) -> &mut Slot {
        if name.index() >= self.slots.len() {
            self.slots.resize(name.index() + 1, Slot::default());
        }
        &mut self.slots[name.index()]
    }

    /// What `name` is bound to in `scope` itself.
    #[inline]
    pub fn own(&self, scope: ScopeId, name: Symbol) -> Option<Binding> {
        if scope == ScopeId::GLOBAL {
            self.slot(name)
                .global
                .checked_sub(1)
                .map(|index| self.globals[index as usize])
        } else {
            self.members.get(&(scope, name)).copied()
        }
    }

    /// The same, if the program has declared it.
    fn declared(&self, scope: ScopeId, name: Symbol) -> Option<Binding> {
        self.own(scope, name)
            .filter(|_| scope != ScopeId::GLOBAL || !self.slot(name).is_builtin)
    }

    pub fn bind(&mut self, scope: ScopeId, name: Symbol, binding: Binding) {
        if scope == ScopeId::GLOBAL {
            self.globals.push(binding);
            self.slot_mut(name).global = self.globals.len() as u32;
            self.slot_mut(name).is_builtin = false;
        } else {
            self.members.insert((scope, name), binding);
            self.slot_mut(name).is_in_inner_scope = true;
        }
    }

    /// The type, template or namespace called `name` in `scope` itself, hidden or not.
    pub fn own_type(&self, scope: ScopeId, name: Symbol) -> Option<Binding> {
        let visible = self.own(scope, name)?;
        Some(visible)
            .filter(|found| found.can_qualify())
            .or_else(|| self.hidden_types.get(&(scope, name)).copied())
    }

    /// `scope`, then whatever it imports, directly or not.
    fn with_imports(&self, scope: ScopeId) -> SmallVec<[ScopeId; 8]> {
        let mut found: SmallVec<_> = [scope].into_iter().collect();
        let mut next = 0;
        while let Some(&scope) = found.get(next) {
            for import in &self.table[scope].imports {
                if !found.contains(import) {
                    found.push(*import);
                }
            }
            next += 1;
        }
        found
    }

    /// The locals called `name` that are in sight, from the inside out.
    fn locals_named(&self, name: Symbol) -> impl Iterator<Item = (u32, &Local)> {
        let visible = |link: u32| {
            (link > self.marks.floor).then(|| (link - 1, &self.locals[link as usize - 1]))
        };
        std::iter::successors(visible(self.slot(name).local), move |(_, local)| {
            visible(local.hidden)
        })
    }

    pub fn bind_local(&mut self, name: Symbol, binding: Binding) {
        let link = self.locals.len() as u32 + 1;
        let hidden = std::mem::replace(&mut self.slot_mut(name).local, link);
        self.locals.push(Local {
            name,
            binding,
            hidden,
            has_leaked: false,
        });
    }

    /// What the current block has bound `name` to.
    pub fn in_block(&self, name: Symbol) -> Option<Binding> {
        let (index, local) = self.locals_named(name).next()?;
        (index >= self.marks.block && !local.has_leaked).then_some(local.binding)
    }

    pub fn open_block(&mut self) -> Marks {
        let inner = Marks {
            block: self.locals.len() as u32,
            ..self.marks
        };
        std::mem::replace(&mut self.marks, inner)
    }

    pub fn close_block(&mut self, outer: Marks) {
        for local in self.locals.drain(self.marks.block as usize..).rev() {
            self.slots[local.name.index()].local = local.hidden;
        }
        self.marks = outer;
    }

    /// Closes a block but leaves its locals in sight, where they may be declared again.
    pub fn leak_block(&mut self, outer: Marks) {
        self.locals[self.marks.block as usize..]
            .iter_mut()
            .for_each(|local| local.has_leaked = true);
        self.marks = outer;
    }

    pub fn hide_locals(&mut self) -> Marks {
        let outer = self.open_block();
        self.marks.floor = self.marks.block;
        outer
    }

    pub fn reveal_locals(&mut self, outer: Marks) {
        self.close_block(outer);
    }

    pub fn local_count(&self) -> usize {
        self.locals.len()
    }

    /// A scope inside `parent` with the locals now in sight, for a local struct to look into.
    pub fn capture_locals(&mut self, parent: ScopeId) -> ScopeId {
        let scope = self.open(Some(parent), ScopeKind::Other, sym::EMPTY);
        for index in self.marks.floor as usize..self.locals.len() {
            let Local { name, binding, .. } = self.locals[index];
            self.bind(scope, name, binding);
        }
        scope
    }
}

impl Checker<'_> {
    /// What an unqualified name means at the cursor.
    #[inline]
    pub(super) fn lookup(&mut self, name: Symbol) -> Option<Binding> {
        let slot = self.scopes.slot(name);
        if slot.local > self.scopes.marks.floor {
            return Some(self.scopes.locals[slot.local as usize - 1].binding);
        }
        if slot.is_in_inner_scope {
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
        found.or_else(|| {
            if scope == ScopeId::GLOBAL {
                self.lookup_global(name)
            } else {
                None
            }
        })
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
        let scopes = &self.scopes;
        let locals = scopes.locals_named(name).map(|(_, local)| local.binding);
        let outer = scopes
            .outwards(self.context.scope)
            .flat_map(|scope| scopes.with_imports(scope));
        let found = locals
            .chain(outer.filter_map(|scope| scopes.own_type(scope, name)))
            .find(|b| b.can_qualify());
        found.or_else(|| {
            self.lookup_global(name)
                .filter(|binding| binding.can_qualify())
        })
    }

    fn bind_builtin(&mut self, name: Symbol) -> Option<Binding> {
        let binding = self.builtin(name)?;
        self.scopes.bind(ScopeId::GLOBAL, name, binding);
        self.scopes.slot_mut(name).is_builtin = true;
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
        let is_tag = |binding| match binding {
            Binding::Type(ty, _) => matches!(self.get(ty), Type::Struct(_) | Type::Enum(_)),
            _ => false,
        };
        let key = (self.context.scope, name);
        match (self.declared_here(name), binding) {
            (None | Some(Binding::Broken | Binding::Intrinsic(_)), _) => {}
            (Some(Binding::Type(old, _)), Binding::Type(new, _)) if old == new => {}
            (Some(old), _) if old == binding && !matches!(old, Binding::Constant(..)) => {}
            (Some(old), _) if is_tag(old) && !binding.can_qualify() => {
                if self.context.function.is_none() {
                    self.scopes.hidden_types.insert(key, old);
                }
            }
            (Some(old), _)
                if is_tag(binding) && !old.can_qualify() && self.context.function.is_none() =>
            {
                self.scopes.hidden_types.insert(key, binding);
                return Ok(());
            }
            (Some(_), Binding::Broken) => return Ok(()),
            (Some(old), _) => return self.redefinition(name, span, self.declaration_span(old)),
        }
        self.rebind(name, binding);
        Ok(())
    }

    /// Binds a name in the innermost scope, whatever it was there.
    pub(super) fn rebind(&mut self, name: Symbol, binding: Binding) {
        match self.context.function {
            Some(_) => self.scopes.bind_local(name, binding),
            None => {
                self.scopes.bind(self.context.scope, name, binding);
                if self.context.buffer.is_some() && self.context.scope != ScopeId::GLOBAL {
                    self.lend_to_global_scope(name, binding);
                }
            }
        }
    }

    /// As in DXC, what a buffer declares is global, even if the buffer is in a namespace.
    fn lend_to_global_scope(&mut self, name: Symbol, binding: Binding) {
        let scopes = &mut self.scopes;
        if scopes.table[self.context.scope].kind != ScopeKind::Namespace {
            return;
        }
        let members = *self.buffer_members.get_or_insert_with(|| {
            let members = scopes.open(None, ScopeKind::Namespace, sym::EMPTY);
            scopes.table[ScopeId::GLOBAL].imports.push(members);
            members
        });
        let is_taken = scopes
            .own(members, name)
            .is_some_and(|earlier| earlier != binding);
        scopes.bind(
            members,
            name,
            if is_taken {
                Binding::Ambiguous
            } else {
                binding
            },
        );
    }

    pub(super) fn redefinition<T>(
        &mut self,
        name: Symbol,
        span: Span,
        earlier: Span,
    ) -> Checked<T> {
        let error = Diagnostic::error(span, format!("'{}' is already defined", self.text(name)));
        self.refuse(if earlier == Span::NONE {
            error
        } else {
            error.with_note(earlier, "first defined here")
        })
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
        if self.context.is_tentative {
            return String::new();
        }
        let scopes = &self.scopes;
        let searched: Vec<_> = match within {
            Some(scope) => scopes.with_imports(scope).to_vec(),
            None => scopes
                .outwards(self.context.scope)
                .flat_map(|scope| scopes.with_imports(scope))
                .collect(),
        };
        let is_visible = |&other: &Symbol| {
            within.is_none() && scopes.slot(other).local > scopes.marks.floor
                || searched
                    .iter()
                    .any(|&scope| scopes.declared(scope, other).is_some())
        };
        let declared = (0..scopes.slots.len())
            .map(Symbol::new)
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
