//! What the checker writes down for an editor. Without one, each hook is a single test.

use midend::source::Span;
use rustc_hash::FxHashMap;

use super::Completion;
use crate::hlsl::check::Checker;
use crate::hlsl::check::call::Callee;
use crate::hlsl::check::scope::{Binding, ScopeId};
use crate::hlsl::check::template::TemplateId;
use crate::hlsl::intrinsics::Intrinsic;
use crate::hlsl::symbol::{Symbol, sym};
use crate::hlsl::token::Token;
use crate::hlsl::tree::{BufferId, Expr, ExprId, ExprKind, FunctionId};
use crate::hlsl::types::{Object, TypeId};

#[derive(Default)]
pub struct Notes {
    pub(super) mentions: Vec<Mention>,
    /// For the bindings that do not tell where they come from, such as a `typedef`.
    declarations: FxHashMap<Symbol, Vec<(Binding, Span)>>,
    pub(super) completions: Vec<Completion>,
    /// The whole call, by the name of each intrinsic that may depend on other lanes.
    pub(super) impure_calls: FxHashMap<Span, Span>,
}

/// A name in the source.
#[derive(Clone, Copy)]
pub struct Mention {
    pub span: Span,
    pub meaning: Meaning,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    /// With the span that declares it, unless the binding has that.
    Name(Binding, Span),
    /// One function among the overloads of its name.
    Function(FunctionId),
    FunctionTemplate(TemplateId),
    Method(Object, &'static Intrinsic),
    Swizzle(TypeId),
    Buffer(BufferId),
    /// With its name in the `#define`.
    Macro(Span),
}

impl Checker<'_> {
    #[inline]
    fn mention(&mut self, span: Span, meaning: Meaning) {
        if let Some(notes) = &mut self.notes {
            notes.mentions.push(Mention { span, meaning });
        }
    }

    #[inline]
    pub(in crate::hlsl::check) fn note_declaration(
        &mut self,
        name: Symbol,
        span: Span,
        binding: Binding,
    ) {
        if let Some(notes) = &mut self.notes
            && binding != Binding::Broken
            && name != sym::THIS
        {
            let meaning = Meaning::Name(binding, span);
            notes.mentions.push(Mention { span, meaning });
            let earlier = notes.declarations.entry(name).or_default();
            earlier.push((binding, span));
        }
    }

    /// Notes a name that was looked up in `within`, or else from the cursor.
    #[inline]
    pub(in crate::hlsl::check) fn note_name(
        &mut self,
        name: Token,
        binding: Option<Binding>,
        within: Option<ScopeId>,
    ) {
        if self.notes.is_some() {
            self.write_name(name, binding, within);
        }
    }

    #[cold]
    fn write_name(&mut self, name: Token, binding: Option<Binding>, within: Option<ScopeId>) {
        if name.symbol == sym::CURSOR {
            return self.complete_name(within);
        }
        let (Some(notes), Some(binding)) = (&self.notes, binding) else {
            return;
        };
        let known = notes.declarations.get(&name.symbol).into_iter().flatten();
        let latest = known.rev().find(|(declared, _)| *declared == binding);
        let declared = latest.map_or(Span::NONE, |&(_, span)| span);
        self.mention(name.span(), Meaning::Name(binding, declared));
    }

    /// Notes the name in a declaration of the function `id`.
    #[inline]
    pub(in crate::hlsl::check) fn note_function(&mut self, span: Span, id: FunctionId) {
        self.mention(span, Meaning::Function(id));
    }

    /// Notes which overload `call` has chosen for the name at `span`.
    #[inline]
    pub(in crate::hlsl::check) fn note_callee(&mut self, span: Span, call: ExprId) {
        let Some(notes) = &mut self.notes else { return };
        let Expr {
            kind, span: whole, ..
        } = self.program[call];
        if matches!(kind, ExprKind::Intrinsic(row, _) | ExprKind::Method(row, _) if !row.is_pure())
        {
            notes.impure_calls.insert(span, whole);
        }
        match kind {
            ExprKind::Call(id, _) => self.mention(span, Meaning::Function(id)),
            ExprKind::Intrinsic(row, _) => {
                self.mention(span, Meaning::Name(Binding::Intrinsic(row), Span::NONE))
            }
            _ => {}
        }
    }

    /// Notes the name after a dot, where what stands before it is no struct.
    #[inline]
    pub(in crate::hlsl::check) fn note_member(&mut self, name: Token, whole: TypeId) {
        if self.notes.is_none() {
            return;
        }
        if name.symbol == sym::CURSOR {
            return self.complete_member(whole);
        }
        if let Some(object) = self.types().object(whole)
            && let Some(row) = Intrinsic::find(self.text(name.symbol), Some(object.kind))
        {
            self.mention(name.span(), Meaning::Method(object, row));
        }
    }

    #[inline]
    pub(in crate::hlsl::check) fn note_swizzle(&mut self, span: Span, swizzle: ExprId) {
        self.mention(span, Meaning::Swizzle(self.type_of(swizzle)));
    }

    /// Notes the declarations that bind no name of their own.
    pub(super) fn mention_the_rest(&mut self) {
        for id in self.program.buffers.ids() {
            self.mention(self.program[id].span, Meaning::Buffer(id));
        }
        let callees = self.overloads.values().flat_map(|set| &set.callees);
        for callee in callees.copied().collect::<Vec<_>>() {
            if let Callee::Template(id) = callee {
                self.mention(self.templates.table[id].span, Meaning::FunctionTemplate(id));
            }
        }
    }

    /// The name that declares it, or [`Span::NONE`]. For a function that is in its definition.
    pub(super) fn declaration_of(&self, meaning: Meaning) -> Span {
        match meaning {
            Meaning::Name(Binding::Var(var), _) => self.program[var].span,
            Meaning::Name(Binding::Functions(set), _) => {
                match self.overloads[set].callees.first() {
                    Some(&Callee::Function(id)) => self.program[id].span,
                    Some(&Callee::Template(id)) => self.templates.table[id].span,
                    None => Span::NONE,
                }
            }
            Meaning::Name(_, span) | Meaning::Macro(span) => span,
            Meaning::Function(id) => self.program[id].span,
            Meaning::FunctionTemplate(id) => self.templates.table[id].span,
            Meaning::Buffer(id) => self.program[id].span,
            Meaning::Method(..) | Meaning::Swizzle(_) => Span::NONE,
        }
    }
}
