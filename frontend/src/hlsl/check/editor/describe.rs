//! Names put into words: what an editor shows on hover, and while arguments are typed.

use std::ops::Range;

use midend::source::Span;

use super::notes::Meaning;
use super::{Analysis, Place};
use crate::hlsl::check::Checker;
use crate::hlsl::check::call::Callee;
use crate::hlsl::check::intrinsic::describe_family;
use crate::hlsl::check::scope::Binding;
use crate::hlsl::check::signature::Site;
use crate::hlsl::check::syntax::spelling;
use crate::hlsl::intrinsics::{Intrinsic, Param, ParamType};
use crate::hlsl::lower::{field_offsets, uniform_offset};
use crate::hlsl::tree::{BufferId, FunctionId, Modifiers, Semantic, Storage, VarId};
use crate::hlsl::types::{Object, StructId, Type, TypeId};

/// The lines of a comment or of a macro that are shown.
const MOST_LINES: usize = 16;

/// What there is to say about a name.
#[derive(Debug)]
pub struct Description {
    /// The name.
    pub place: Place,
    /// Its declaration in HLSL, after the comment that stands above that.
    pub code: String,
    /// Where it lies in a buffer, as a sentence.
    pub offset: Option<String>,
    /// The resource that it is, or is in.
    pub resource: Option<Resource>,
    /// The whole call, if it is an intrinsic that may depend on which lanes run it together.
    pub call: Option<Place>,
}

/// Something that the application binds.
#[derive(Debug)]
pub struct Resource {
    /// Without its namespace.
    pub name: String,
    /// Its name in its declaration. `$Globals` has none.
    pub declaration: Option<Place>,
}

/// One way to call a function or a macro.
#[derive(Debug)]
pub struct Signature {
    /// All of it.
    pub label: String,
    /// Where each parameter is in that.
    pub parameters: Vec<Range<usize>>,
}

impl Signature {
    fn new(head: &str, parameters: impl Iterator<Item = String>, tail: &str) -> Self {
        let mut label = format!("{head}(");
        let mut ranges = Vec::new();
        for parameter in parameters {
            if !ranges.is_empty() {
                label += ", ";
            }
            ranges.push(label.len()..label.len() + parameter.len());
            label += &parameter;
        }
        Self {
            label: label + ")" + tail,
            parameters: ranges,
        }
    }
}

impl Analysis<'_> {
    /// Describes the name at the caret.
    pub fn describe(&self, file: &str, offset: usize) -> Option<Description> {
        let checker = &self.checker;
        let (mention, place) = self.mention_at(file, offset)?;
        let declaration = match mention.meaning {
            Meaning::Macro(definition) => {
                let text = self.macro_text(definition)?;
                let lines: Vec<_> = text.text().lines().take(MOST_LINES).collect();
                format!("#define {}", lines.join("\n"))
            }
            Meaning::Name(Binding::Broken | Binding::Ambiguous, _) => return None,
            meaning => checker.declaration_text(place.text(), meaning),
        };
        let declared = self.place(checker.declaration_of(mention.meaning));
        let comment = declared.map_or_else(String::new, |place| comment_above(&place));
        let resource = checker.resource_of(mention.meaning);
        let call = self.impure_calls.get(&mention.span);
        Some(Description {
            place,
            code: comment + &declaration + &self.value_text(mention.meaning).unwrap_or_default(),
            offset: self.offset_of(mention.meaning),
            resource: resource.map(|(name, span)| Resource {
                name: name.to_owned(),
                declaration: self.place(span),
            }),
            call: call.and_then(|&call| self.place(call)),
        })
    }

    /// The ways to call what is named at the caret.
    pub fn signatures(&self, file: &str, offset: usize) -> Vec<Signature> {
        let Some((mention, _)) = self.mention_at(file, offset) else {
            return Vec::new();
        };
        let mut found = self.checker.signatures_of(mention.meaning);
        let as_written = match mention.meaning {
            Meaning::Macro(name) => vec![name],
            meaning => self.checker.templates_of(meaning),
        };
        let names = as_written.into_iter().filter_map(|name| self.place(name));
        found.extend(names.filter_map(|name| written_signature(&name)));
        found
    }

    fn macro_text(&self, name: Span) -> Option<Place> {
        let mut all = self.macros.definitions.iter();
        self.place(all.find(|definition| definition.span == name)?.whole)
    }

    /// ` = ` and a named constant's initialiser, if that is on one line.
    fn value_text(&self, meaning: Meaning) -> Option<String> {
        let Meaning::Name(Binding::Var(var), _) = meaning else {
            return None;
        };
        let var = &self.checker.program[var];
        let value = var.init.filter(|_| var.is_named_constant())?;
        let written = self.sources.locate(self.checker.program[value].span)?;
        let text = &written.file.text[written.range];
        (!text.is_empty() && !text.contains('\n')).then(|| format!(" = {text}"))
    }

    fn offset_of(&self, meaning: Meaning) -> Option<String> {
        let Checker { program, names, .. } = &self.checker;
        let layout = match self.options.vulkan {
            Some(_) => ", in Direct3D's layout",
            None => "",
        };
        match meaning {
            Meaning::Name(Binding::Var(var), _) => {
                let offset = uniform_offset(program, names, self.options, var)?;
                let (buffer, _) = self.checker.resource_of(meaning)?;
                Some(format!("At byte {offset} of {buffer}{layout}."))
            }
            Meaning::Name(Binding::Field(owner, index), _) => {
                let owner = program.types.id_of(Type::Struct(owner))?;
                let offsets = field_offsets(program, self.options, owner, index)?;
                Some(format!(
                    "At byte {} of its struct in a constant buffer, and at byte {} in a structured \
                     buffer{layout}.",
                    offsets.in_constant_buffer, offsets.in_structured_buffer
                ))
            }
            _ => None,
        }
    }
}

/// The list that directly follows `name`, for a macro or a template, whose parameters have no
/// types.
fn written_signature(name: &Place) -> Option<Signature> {
    let rest = name.file.text[name.bytes.end..].strip_prefix('(')?;
    let mut parameters = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (at, character) in rest.char_indices() {
        match character {
            '(' | '<' => depth += 1,
            ')' | '>' if depth > 0 => depth -= 1,
            ',' | ')' if depth == 0 => {
                let words: Vec<_> = rest[start..at].split_whitespace().collect();
                parameters.extend((!words.is_empty()).then(|| words.join(" ")));
                start = at + 1;
                if character == ')' {
                    return Some(Signature::new(name.text(), parameters.into_iter(), ""));
                }
            }
            _ => {}
        }
    }
    None
}

/// The `//` lines just above the line of `place`, if that line starts with the declaration.
fn comment_above(place: &Place) -> String {
    let mut lines = place.file.text[..place.bytes.start].split('\n').rev();
    // A parameter is on the line of its function.
    if lines
        .next()
        .is_some_and(|own| own.contains(['(', '{', ';']))
    {
        return String::new();
    }
    let comments = lines
        .map(str::trim)
        .skip_while(|line| line.starts_with('['))
        .take_while(|line| line.starts_with("//"));
    let comments: Vec<_> = comments.take(MOST_LINES).collect();
    comments
        .iter()
        .rev()
        .flat_map(|line| [line, "\n"])
        .collect()
}

impl Checker<'_> {
    /// How `name`, which has this meaning and is no macro, would be declared.
    pub(super) fn declaration_text(&self, name: &str, meaning: Meaning) -> String {
        let binding = match meaning {
            Meaning::Name(binding, _) => binding,
            Meaning::Function(id) => return self.function_declaration_text(id).label,
            Meaning::FunctionTemplate(_) => return format!("template <...> {name}(...)"),
            Meaning::Method(..) => return self.overloads_text(meaning),
            Meaning::Swizzle(ty) => return self.declarator_text(ty, name),
            Meaning::Buffer(id) if self.program[id].is_texture_buffer => {
                return format!("tbuffer {name}");
            }
            Meaning::Buffer(_) => return format!("cbuffer {name}"),
            Meaning::Macro(_) => return name.to_owned(),
        };
        match binding {
            Binding::Var(var) => self.variable_text(var),
            Binding::Field(owner, index) => self.field_text(owner, index, name),
            Binding::Constant(ty, bits) => {
                format!("{} = {}", self.declarator_text(ty, name), bits as i64)
            }
            Binding::Functions(_) | Binding::Intrinsic(_) => self.overloads_text(meaning),
            Binding::Type(ty, _) => match self.get(ty) {
                Type::Struct(id) if self.program.types[id].bare_name() == name => {
                    format!("struct {}", self.type_name(ty))
                }
                Type::Enum(_) => format!("enum {}", self.type_name(ty)),
                _ if self.type_name(ty) == name => name.to_owned(),
                _ => format!("typedef {}", self.declarator_text(ty, name)),
            },
            Binding::Namespace(_) => format!("namespace {name}"),
            Binding::Template(_) => format!("template <...> {name}"),
            _ => name.to_owned(),
        }
    }

    fn overloads_text(&self, meaning: Meaning) -> String {
        let signatures = self.signatures_of(meaning).into_iter().take(MOST_LINES);
        let labels: Vec<_> = signatures.map(|signature| signature.label).collect();
        labels.join("\n")
    }

    /// Such as `float4 colors[2]`.
    fn declarator_text(&self, ty: TypeId, name: &str) -> String {
        let element = self.type_name(self.types().innermost(ty));
        let lengths = &self.type_name(ty)[element.len()..];
        format!("{element} {name}{lengths}")
    }

    fn semantic_text(&self, semantic: Option<Semantic>) -> String {
        let text = |semantic: Semantic| format!(" : {}", self.text(semantic.name));
        semantic.map_or_else(String::new, text)
    }

    fn modifiers_text(&self, mut modifiers: Modifiers, ty: TypeId) -> String {
        if !self.types().is_matrix(ty) {
            modifiers -= Modifiers::ORIENTATION;
        }
        let mut text = String::new();
        if modifiers.contains(Modifiers::STATIC) {
            text += "static ";
            modifiers -= Modifiers::STATIC;
        }
        if modifiers.contains(Modifiers::DIRECTION) {
            text += "inout ";
            modifiers -= Modifiers::OUT;
        }
        for modifier in modifiers - Modifiers::IN {
            text = text + spelling(modifier) + " ";
        }
        text
    }

    fn variable_text(&self, id: VarId) -> String {
        let var = &self.program[id];
        self.modifiers_text(var.modifiers, var.ty)
            + self.declarator_text(var.ty, self.text(var.name)).trim_end()
            + &self.semantic_text(var.semantic)
    }

    fn field_text(&self, owner: StructId, index: u32, name: &str) -> String {
        let owner = &self.program.types[owner];
        let Some(field) = owner.fields.get(index as usize) else {
            return name.to_owned();
        };
        let width = field.bit_width.map(|width| format!(" : {width}"));
        self.modifiers_text(field.modifiers, field.ty)
            + &self.declarator_text(
                field.ty,
                format!("{}::{name}", owner.name).trim_start_matches(':'),
            )
            + &width.unwrap_or_else(|| self.semantic_text(field.semantic))
    }

    fn function_declaration_text(&self, id: FunctionId) -> Signature {
        let function = &self.program[id];
        let result = self.type_name(function.result);
        let head = format!("{result} {}", self.function_name(id));
        let parameters = self.declared_params(id).iter();
        let parameters = parameters.map(|&parameter| self.variable_text(parameter));
        Signature::new(&head, parameters, &self.semantic_text(function.semantic))
    }

    pub(super) fn intrinsic_signature(&self, row: &Intrinsic, object: Option<Object>) -> Signature {
        let site = Site {
            object,
            chosen: None,
        };
        let signature = &row.signature;
        let result = match signature.result.ty {
            ParamType::Void => "void".to_owned(),
            _ => self.describe_param(signature.result, site),
        };
        let mut tail = String::new();
        if site.params(signature).any(Param::is_generic) {
            tail = format!(" //{}", describe_family(signature.family));
        }
        let parameters = site.params(signature);
        let parameters = parameters.map(|param| self.describe_param(param, site));
        Signature::new(&format!("{result} {}", row.name), parameters, &tail)
    }

    /// Those of all its overloads. A function that was chosen comes first.
    fn signatures_of(&self, meaning: Meaning) -> Vec<Signature> {
        let of_intrinsic = |row: &Intrinsic, object: Option<Object>| {
            let overloads = row.overloads(object.map(|object| object.kind));
            Vec::from_iter(overloads.map(|row| self.intrinsic_signature(row, object)))
        };
        let (binding, chosen) = match meaning {
            Meaning::Method(object, row) => return of_intrinsic(row, Some(object)),
            Meaning::Name(Binding::Intrinsic(row), _) => return of_intrinsic(row, None),
            Meaning::Name(binding, _) => (Some(binding), None),
            Meaning::Function(id) => {
                let name = self.program[id].name;
                (self.scopes.own(self.callables[id].home, name), Some(id))
            }
            _ => (None, None),
        };
        let mut functions = Vec::from_iter(chosen);
        let mut intrinsic = None;
        if let Some(Binding::Functions(set)) = binding {
            intrinsic = self.overloads[set].intrinsic;
            for &callee in &self.overloads[set].callees {
                match callee {
                    Callee::Function(id) if Some(id) != chosen => functions.push(id),
                    Callee::Function(_) | Callee::Template(_) => {}
                }
            }
        }
        let own = functions
            .iter()
            .map(|&id| self.function_declaration_text(id));
        own.chain(
            intrinsic
                .into_iter()
                .flat_map(|row| of_intrinsic(row, None)),
        )
        .collect()
    }

    /// The names of the templates among its overloads.
    fn templates_of(&self, meaning: Meaning) -> Vec<Span> {
        let Meaning::Name(Binding::Functions(set), _) = meaning else {
            return Vec::new();
        };
        let name = |callee: &Callee| match *callee {
            Callee::Template(id) => Some(self.templates.table[id].span),
            Callee::Function(_) => None,
        };
        self.overloads[set]
            .callees
            .iter()
            .filter_map(name)
            .collect()
    }

    /// The name of the resource that it is or is in, and where that is declared.
    fn resource_of(&self, meaning: Meaning) -> Option<(&str, Span)> {
        let buffer = |id: BufferId| (self.text(self.program[id].name), self.program[id].span);
        let var = match meaning {
            Meaning::Buffer(id) => return Some(buffer(id)),
            Meaning::Name(Binding::Var(var), _) => &self.program[var],
            _ => return None,
        };
        match var.storage {
            Storage::Uniform(_) if self.types().has_objects(var.ty) => {
                Some((self.text(var.name), var.span))
            }
            Storage::Uniform(Some(id)) => Some(buffer(id)),
            Storage::Uniform(None) => Some(("$Globals", Span::NONE)),
            _ => None,
        }
    }
}
