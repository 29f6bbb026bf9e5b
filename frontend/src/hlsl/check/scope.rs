//! What names stand for, and the tables that hold them.

use midend::entity;
use midend::entity::Table;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::call::OverloadsId;
use super::generic::Generic;
use super::template::TemplateId;
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::tree::{Modifiers, SubobjectKind, VarId};
use crate::hlsl::types::{StructId, TypeId};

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
    Dependent(TypeId),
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

#[derive(Clone)]
pub struct Scope {
    pub parent: Option<ScopeId>,
    pub kind: ScopeKind,
    pub name: Symbol,
    /// Base classes, or the namespaces of `using namespace`.
    pub imports: SmallVec<[ScopeId; 2]>,
}

/// All that a lookup needs to know about a name at first, to save most of them a hash probe.
#[derive(Clone, Copy, Default)]
struct NameEntry {
    /// One more than the index of its innermost local, or 0.
    local: u32,
    /// One more than the index of its global binding, or 0.
    global: u32,
    is_in_inner_scope: bool,
    /// A built-in is bound at its first use, but a declaration may still take its name.
    is_builtin: bool,
}

#[derive(Clone, Copy)]
struct Local {
    name: Symbol,
    binding: Binding,
    /// The `local` that its name had before.
    hidden: u32,
    /// Declared by a `for`, which before HLSL 2021 has no scope of its own.
    has_leaked: bool,
}

/// Where the current block's locals, and all visible ones, begin.
#[derive(Clone, Copy, Default)]
pub struct BlockMarks {
    block: u32,
    floor: u32,
}

#[derive(Clone)]
pub struct Scopes {
    pub table: Table<ScopeId, Scope>,
    entries: Vec<NameEntry>,
    globals: Vec<Binding>,
    members: FxHashMap<(ScopeId, Symbol), Binding>,
    /// Structs and enums that a variable or function of the same name hides.
    hidden_types: FxHashMap<(ScopeId, Symbol), Binding>,
    locals: Vec<Local>,
    marks: BlockMarks,
    /// What the buffers in namespaces declare, which the global scope imports.
    buffer_members: Option<ScopeId>,
}

impl Default for Scopes {
    fn default() -> Self {
        let mut scopes = Self {
            table: Table::default(),
            entries: Vec::new(),
            globals: Vec::new(),
            members: FxHashMap::default(),
            hidden_types: FxHashMap::default(),
            locals: Vec::new(),
            marks: BlockMarks::default(),
            buffer_members: None,
        };
        scopes.open(None, ScopeKind::Namespace, sym::EMPTY);
        scopes
    }
}

impl Scopes {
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
    fn entry(&self, name: Symbol) -> NameEntry {
        self.entries.get(name.index()).copied().unwrap_or_default()
    }

    fn entry_mut(&mut self, name: Symbol) -> &mut NameEntry {
        if name.index() >= self.entries.len() {
            self.entries
                .resize(name.index() + 256, NameEntry::default());
        }
        &mut self.entries[name.index()]
    }

    /// What `name` is bound to in `scope` itself.
    #[inline]
    pub fn own(&self, scope: ScopeId, name: Symbol) -> Option<Binding> {
        if scope == ScopeId::GLOBAL {
            self.entry(name)
                .global
                .checked_sub(1)
                .map(|index| self.globals[index as usize])
        } else {
            self.members.get(&(scope, name)).copied()
        }
    }

    /// The same, if the program has declared it.
    pub fn declared(&self, scope: ScopeId, name: Symbol) -> Option<Binding> {
        self.own(scope, name)
            .filter(|_| scope != ScopeId::GLOBAL || !self.entry(name).is_builtin)
    }

    pub fn bind(&mut self, scope: ScopeId, name: Symbol, binding: Binding) {
        if scope == ScopeId::GLOBAL {
            self.globals.push(binding);
            self.entry_mut(name).global = self.globals.len() as u32;
            self.entry_mut(name).is_builtin = false;
        } else {
            self.members.insert((scope, name), binding);
            self.entry_mut(name).is_in_inner_scope = true;
        }
    }

    /// The type, template or namespace called `name` in `scope` itself, hidden or not.
    pub fn own_type(&self, scope: ScopeId, name: Symbol) -> Option<Binding> {
        let visible = self.own(scope, name)?;
        if visible.can_qualify() {
            return Some(visible);
        }
        self.hidden_types.get(&(scope, name)).copied()
    }

    /// `scope`, then whatever it imports, directly or not.
    pub fn with_imports(&self, scope: ScopeId) -> SmallVec<[ScopeId; 8]> {
        let mut found = SmallVec::from_slice(&[scope]);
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
        std::iter::successors(visible(self.entry(name).local), move |(_, local)| {
            visible(local.hidden)
        })
    }

    /// The innermost local called `name` that is in sight.
    #[inline]
    pub fn local(&self, name: Symbol) -> Option<Binding> {
        let link = self.entry(name).local;
        (link > self.marks.floor).then(|| self.locals[link as usize - 1].binding)
    }

    /// Whether any scope but the global one has bound `name`.
    #[inline]
    pub fn is_in_inner_scope(&self, name: Symbol) -> bool {
        self.entry(name).is_in_inner_scope
    }

    /// The type, template or namespace that `name` means from inside `scope`.
    pub fn visible_type(&self, scope: ScopeId, name: Symbol) -> Option<Binding> {
        let locals = self.locals_named(name).map(|(_, local)| local.binding);
        let outer = self
            .in_sight(scope)
            .filter_map(|scope| self.own_type(scope, name));
        locals.chain(outer).find(|binding| binding.can_qualify())
    }

    /// Every scope whose names can be seen from inside `scope`.
    pub fn in_sight(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        self.outwards(scope)
            .flat_map(|scope| self.with_imports(scope))
    }

    /// Every name that may be bound.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        (0..self.entries.len()).map(Symbol::new)
    }

    pub fn bind_builtin(&mut self, name: Symbol, binding: Binding) {
        self.bind(ScopeId::GLOBAL, name, binding);
        self.entry_mut(name).is_builtin = true;
    }

    /// Keeps a struct or enum that something else of its name hides.
    pub fn bind_hidden_type(&mut self, scope: ScopeId, name: Symbol, binding: Binding) {
        self.hidden_types.insert((scope, name), binding);
    }

    /// As in DXC, what a buffer declares is global, even if the buffer is in a namespace.
    pub fn bind_buffer_member(&mut self, name: Symbol, binding: Binding) {
        let members = self.buffer_members.unwrap_or_else(|| {
            let members = self.open(None, ScopeKind::Namespace, sym::EMPTY);
            self.table[ScopeId::GLOBAL].imports.push(members);
            members
        });
        self.buffer_members = Some(members);
        match self.own(members, name) {
            Some(earlier) if earlier != binding => self.bind(members, name, Binding::Ambiguous),
            _ => self.bind(members, name, binding),
        }
    }

    pub fn bind_local(&mut self, name: Symbol, binding: Binding) {
        let link = self.locals.len() as u32 + 1;
        let hidden = std::mem::replace(&mut self.entry_mut(name).local, link);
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

    pub fn open_block(&mut self) -> BlockMarks {
        let inner = BlockMarks {
            block: self.locals.len() as u32,
            ..self.marks
        };
        std::mem::replace(&mut self.marks, inner)
    }

    pub fn close_block(&mut self, outer: BlockMarks) {
        for local in self.locals.drain(self.marks.block as usize..).rev() {
            self.entries[local.name.index()].local = local.hidden;
        }
        self.marks = outer;
    }

    /// Closes a block but leaves its locals in sight, where they may be declared again.
    pub fn leak_block(&mut self, outer: BlockMarks) {
        for local in &mut self.locals[self.marks.block as usize..] {
            local.has_leaked = true;
        }
        self.marks = outer;
    }

    pub fn hide_locals(&mut self) -> BlockMarks {
        let outer = self.open_block();
        self.marks.floor = self.marks.block;
        outer
    }

    pub fn reveal_locals(&mut self, outer: BlockMarks) {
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
