//! The state subobjects of ray tracing.

use smallvec::SmallVec;

use crate::hlsl::check::report::fail;
use crate::hlsl::check::scope::{Binding, ScopeId};
use crate::hlsl::check::{Args, Checked, Checker};
use crate::hlsl::symbol::sym;
use crate::hlsl::token::TokenKind::Equal;
use crate::hlsl::tree::{Argument, Subobject, SubobjectKind};

#[derive(Clone, Copy, PartialEq)]
enum Initialiser {
    Integer,
    Text,
    /// Text that may be empty.
    OptionalText,
}

fn initialisers(kind: SubobjectKind) -> &'static [Initialiser] {
    use Initialiser::*;
    use SubobjectKind::*;
    match kind {
        GlobalRootSignature | LocalRootSignature => &[Text],
        SubobjectToExportsAssociation => &[Text, OptionalText],
        TriangleHitGroup => &[OptionalText, OptionalText],
        ProceduralPrimitiveHitGroup => &[OptionalText, OptionalText, Text],
        StateObjectConfig | RaytracingPipelineConfig => &[Integer],
        RaytracingShaderConfig | RaytracingPipelineConfig1 => &[Integer, Integer],
    }
}

impl Checker<'_> {
    /// Reads the type of a subobject, if one is declared here.
    pub(super) fn subobject_kind(&mut self) -> Option<SubobjectKind> {
        let skipped = usize::from(matches!(self.cursor.token.symbol, sym::STATIC | sym::CONST));
        let word = self.cursor.ahead(skipped);
        let Binding::Subobject(kind) = self.lookup(word.symbol)? else {
            return None;
        };
        self.cursor.seek(self.cursor.position() + skipped + 1);
        Some(kind)
    }

    /// `name = { ... };`.
    pub(super) fn subobject(&mut self, kind: SubobjectKind) -> Checked<()> {
        let name = self.identifier()?;
        let span = name.span();
        if self.context.scope != ScopeId::GLOBAL {
            return fail!(self, span, "a subobject cannot be declared in a namespace");
        }
        self.expect(Equal)?;
        let mut items = Args::new();
        self.initialiser_items(&mut items)?;
        let wanted = initialisers(kind);
        if items.len() != wanted.len() {
            return fail!(
                self,
                span,
                "a {kind:?} takes {} values, not {}",
                wanted.len(),
                items.len()
            );
        }
        let mut args = SmallVec::new();
        for (&item, &initialiser) in items.iter().zip(wanted) {
            if initialiser == Initialiser::Integer {
                let value = self.integer_constant(item, "a subobject's value")?;
                args.push(Argument::Int(value as u32));
                continue;
            }
            let text = self.string_constant(item)?;
            if text == sym::EMPTY && initialiser == Initialiser::Text {
                return fail!(self, self.span_of(item), "this string cannot be empty");
            }
            args.push(Argument::String(text));
        }
        self.declare(name.symbol, span, Binding::Subobject(kind))?;
        self.program.subobjects.push(Subobject {
            name: name.symbol,
            kind,
            args,
            span,
        });
        self.semicolon()
    }
}
