//! What an editor asks about a shader, answered by the checker itself.
//!
//! The checker reads the whole unit, past any errors, and notes what each name means.
//! Answers are made from those notes only when they are asked for.

mod complete;
mod describe;
mod notes;
mod open_call;

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use midend::interface::Stage;
use midend::source::{SourceFile, SourceMap, Span};
use rustc_hash::FxHashMap;

pub use self::complete::{CURSOR, Completion};
pub use self::describe::{Description, Resource, Signature};
pub(super) use self::notes::Notes;
use self::notes::{Meaning, Mention};
pub use self::open_call::{OpenCall, open_calls};
use super::scope::Binding;
use super::{Checker, Source};
use crate::Report;
use crate::files::Input;
use crate::hlsl::Options;
use crate::hlsl::intrinsics::{Lower, Message};
use crate::hlsl::preprocess::{MacroMentions, preprocess_for_editor};
use crate::hlsl::tree::{Expr, ExprKind, Storage};
use crate::hlsl::types::Type;

/// Some text as it is written, which may be in the body of a macro.
#[derive(Clone, Debug)]
pub struct Place {
    /// The file.
    pub file: Arc<SourceFile>,
    /// The bytes in it.
    pub bytes: Range<usize>,
}

impl Place {
    /// Where `span` is written.
    pub fn of(span: Span, sources: &SourceMap) -> Option<Self> {
        let written = sources.macro_chain(span).next().unwrap_or(span);
        let location = sources.locate(written)?;
        Some(Self {
            file: location.file.clone(),
            bytes: location.range,
        })
    }

    /// Whether a caret at `offset` in the file called `file` is in it, or at either end.
    pub fn touches(&self, file: &str, offset: usize) -> bool {
        (self.bytes.start..=self.bytes.end).contains(&offset) && self.file.name == file
    }

    /// The text itself.
    pub fn text(&self) -> &str {
        &self.file.text[self.bytes.clone()]
    }
}

impl PartialEq for Place {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes && self.file.name == other.file.name
    }
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Local,
    Global,
    Constant,
    Field,
    Function,
    Method,
    Struct,
    Enum,
    OtherType,
    Namespace,
    Buffer,
    Macro,
    Keyword,
}

/// A name that a file declares outside its functions.
#[derive(Debug)]
pub struct Declaration {
    /// As it is written.
    pub name: String,
    /// What it stands for.
    pub kind: Kind,
    /// Its name, and a function's body too.
    pub place: Place,
    /// The struct, namespace or buffer that it is in.
    pub container: Option<String>,
}

/// A name that is in use, and where it is declared.
#[derive(Debug)]
pub struct Reference {
    /// The name.
    pub place: Place,
    /// Whether it is the one that declares it.
    pub is_declaration: bool,
}

/// A translation unit that has been checked as far as its errors allow.
pub struct Analysis<'a> {
    checker: Checker<'a>,
    options: &'a Options,
    sources: &'a SourceMap,
    macros: &'a MacroMentions,
    /// One for each span, in the order of reading, with those of macros last.
    mentions: Vec<Mention>,
    completions: Vec<Completion>,
    impure_calls: FxHashMap<Span, Span>,
}

/// Analyses `input`, whatever is wrong with it, and hands the result to `ask`.
pub fn analyse<T>(input: Input, options: &Options, ask: impl FnOnce(&Analysis) -> T) -> T {
    let mut workspace = input.cache.hlsl.lend();
    let mut report = Report::default();
    let (unit, macros) = preprocess_for_editor(input, options, &mut workspace, &mut report);
    let source = Source {
        tokens: &unit.tokens,
        matrix_pragmas: &unit.matrix_pragmas,
        prefixes: &[],
        options,
    };
    let furthest = Cell::new(0);
    let mut checker = Checker::at_start(source, &furthest, &mut workspace.names);
    checker.notes = Some(Box::default());
    checker.declarations_up_to(unit.tokens.len());
    checker.instantiate_used_functions();
    checker.mention_the_rest();
    let notes = checker.notes.take().unwrap_or_default();
    let mut mentions = last_of_each_span(notes.mentions);
    mentions.extend(macros.uses.iter().map(|&(span, definition)| Mention {
        span,
        meaning: Meaning::Macro(definition),
    }));
    ask(&Analysis {
        checker,
        options,
        sources: &report.sources,
        macros: &macros,
        mentions,
        completions: notes.completions,
        impure_calls: notes.impure_calls,
    })
}

/// Tokens are read again after backtracking and in templates, and a call refines its callee's name.
fn last_of_each_span(all: Vec<Mention>) -> Vec<Mention> {
    let mut indices = FxHashMap::default();
    let mut kept = Vec::with_capacity(all.len());
    for mention in all {
        let index = *indices.entry(mention.span).or_insert(kept.len());
        match kept.get_mut(index) {
            Some(earlier) => *earlier = mention,
            None => kept.push(mention),
        }
    }
    kept
}

impl Analysis<'_> {
    fn place(&self, span: Span) -> Option<Place> {
        Place::of(span, self.sources)
    }

    /// The shortest name at the caret, and of those the one that was read last.
    fn mention_at(&self, file: &str, offset: usize) -> Option<(&Mention, Place)> {
        let placed = self.mentions.iter().rev().filter_map(|mention| {
            let place = self.place(mention.span)?;
            place.touches(file, offset).then_some((mention, place))
        });
        placed.min_by_key(|(_, place)| place.bytes.len())
    }

    /// Where the name at the caret is declared, or the start of the file that is included there.
    pub fn definition(&self, file: &str, offset: usize) -> Option<Place> {
        for (operand, included) in &self.macros.includes {
            if self.place(*operand)?.touches(file, offset) {
                return Some(Place {
                    file: included.clone(),
                    bytes: 0..0,
                });
            }
        }
        let (mention, _) = self.mention_at(file, offset)?;
        self.place(self.checker.declaration_of(mention.meaning))
    }

    /// Whether the name at the caret is a local variable or a parameter.
    pub fn is_local(&self, file: &str, offset: usize) -> bool {
        self.mention_at(file, offset)
            .is_some_and(|(mention, _)| self.checker.kind_of(mention.meaning) == Kind::Local)
    }

    /// Every mention of what is declared at `declaration`. One in a macro's body comes up for each
    /// use of the macro.
    pub fn references(&self, declaration: &Place) -> Vec<Reference> {
        let mut verdicts = FxHashMap::default();
        let mut found = Vec::new();
        for mention in &self.mentions {
            let declared = self.checker.declaration_of(mention.meaning);
            let is_it = || self.place(declared).as_ref() == Some(declaration);
            if *verdicts.entry(declared).or_insert_with(is_it)
                && let Some(place) = self.place(mention.span)
            {
                found.push(Reference {
                    is_declaration: place.bytes.end == declaration.bytes.end
                        && place.file.name == declaration.file.name,
                    place,
                });
            }
        }
        found
    }

    /// The names and the stages of the functions that look like entry points. There are none if
    /// the unit looks like a library.
    pub fn entry_points(&self) -> Vec<(String, Stage)> {
        use Stage::*;
        let checker = &self.checker;
        let dispatches = |expr: &Expr| matches!(expr.kind, ExprKind::Intrinsic(row, _) if matches!(row.lowering, Lower::Send(Message::DispatchMesh)));
        let with_groups = if checker.program.exprs.values().any(dispatches) {
            Amplification
        } else {
            Compute
        };
        let mut found = Vec::new();
        for (id, _) in checker.plain_functions() {
            if checker.declared_stage(id).is_some() {
                return Vec::new();
            }
            let mut stages = [Mesh, with_groups, Hull, Domain, Geometry, Pixel, Vertex].into_iter();
            let stage = stages.find(|&stage| checker.looks_like_entry(id, stage));
            found.extend(stage.map(|stage| (checker.function_name(id), stage)));
        }
        found
    }

    /// What `file` declares, in order.
    pub fn declarations(&self, file: &str) -> Vec<Declaration> {
        let mut found = Vec::new();
        for mention in &self.mentions {
            let kind = self.checker.kind_of(mention.meaning);
            if kind == Kind::Local || self.checker.declaration_of(mention.meaning) != mention.span {
                continue;
            }
            let Some(mut place) = self.place(mention.span) else {
                continue;
            };
            if place.file.name != file {
                continue;
            }
            let name = place
                .text()
                .rsplit("::")
                .next()
                .unwrap_or_default()
                .to_owned();
            if let Meaning::Function(id) = mention.meaning
                && let Some(body) = self.checker.program[id].body
                && let Some(whole) = self.place(mention.span.to(self.checker.program[body].span))
                && whole.bytes.start == place.bytes.start
                && whole.bytes.end > place.bytes.end
            {
                place = whole;
            }
            found.push(Declaration {
                name,
                kind,
                place,
                container: self.checker.container_of(mention.meaning),
            });
        }
        found.sort_by_key(|declaration| declaration.place.bytes.start);
        found.dedup_by(|a, b| a.place == b.place);
        found
    }
}

impl Checker<'_> {
    fn kind_of(&self, meaning: Meaning) -> Kind {
        let binding = match meaning {
            Meaning::Name(binding, _) => binding,
            Meaning::Function(id) if self.program[id].has_this => return Kind::Method,
            Meaning::Function(_) | Meaning::FunctionTemplate(_) => return Kind::Function,
            Meaning::Method(..) => return Kind::Method,
            Meaning::Swizzle(_) => return Kind::Field,
            Meaning::Buffer(_) => return Kind::Buffer,
            Meaning::Macro(_) => return Kind::Macro,
        };
        match binding {
            Binding::Var(var) => match self.program[var].storage {
                Storage::Local | Storage::Parameter => Kind::Local,
                _ if self.program[var].is_named_constant() => Kind::Constant,
                _ => Kind::Global,
            },
            Binding::Field(..) => Kind::Field,
            Binding::Constant(..) | Binding::Dependent(_) => Kind::Constant,
            Binding::Functions(_) | Binding::Intrinsic(_) => Kind::Function,
            Binding::Type(ty, _) => match self.get(ty) {
                Type::Struct(_) => Kind::Struct,
                Type::Enum(_) => Kind::Enum,
                _ => Kind::OtherType,
            },
            Binding::Template(_) => Kind::Struct,
            Binding::Generic(_) | Binding::Subobject(_) => Kind::OtherType,
            Binding::Namespace(_) => Kind::Namespace,
            Binding::Heap { .. } | Binding::Ambiguous | Binding::Broken => Kind::Global,
        }
    }

    fn container_of(&self, meaning: Meaning) -> Option<String> {
        let name = match meaning {
            Meaning::Function(id) => self.program[id].qualifier.trim_end_matches(':'),
            Meaning::Name(Binding::Field(owner, _), _) => &self.program.types[owner].name,
            Meaning::Name(Binding::Var(var), _) => match self.program[var].storage {
                Storage::Uniform(Some(buffer)) => self.text(self.program[buffer].name),
                _ => "",
            },
            _ => "",
        };
        (!name.is_empty()).then(|| name.to_owned())
    }
}
