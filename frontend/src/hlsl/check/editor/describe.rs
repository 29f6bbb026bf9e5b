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
use crate::hlsl::intrinsics::{Intrinsic, IntrinsicClass, Param, ParamType};
use crate::hlsl::lower::{field_offsets, uniform_offset};

use crate::hlsl::tree::{FunctionId, Modifiers, Semantic, Storage, VarId};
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
    /// The name in reflection of the resource that it is, or is in.
    pub resource: Option<String>,
    /// Whether it is an intrinsic that depends on which lanes run it together.
    pub is_convergent: bool,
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
        let intrinsic = match mention.meaning {
            Meaning::Name(Binding::Intrinsic(row), _) | Meaning::Method(_, row) => Some(row),
            _ => None,
        };
        Some(Description {
            place,
            code: comment + &declaration,
            offset: self.offset_of(mention.meaning),
            resource: checker.resource_of(mention.meaning).map(str::to_owned),
            is_convergent: intrinsic.is_some_and(|row| row.class != IntrinsicClass::Pure),
        })
    }

    /// The ways to call what is named at the caret.
    pub fn signatures(&self, file: &str, offset: usize) -> Vec<Signature> {
        match self.mention_at(file, offset) {
            Some((mention, _)) if let Meaning::Macro(definition) = mention.meaning => {
                Vec::from_iter(self.macro_signature(definition))
            }
            Some((mention, _)) => self.checker.signatures_of(mention.meaning),
            None => Vec::new(),
        }
    }

    fn macro_text(&self, name: Span) -> Option<Place> {
        let mut all = self.macros.definitions.iter();
        self.place(all.find(|definition| definition.span == name)?.whole)
    }

    fn macro_signature(&self, name: Span) -> Option<Signature> {
        let whole = self.macro_text(name)?;
        let name = self.place(name)?;
        let list = whole.text().strip_prefix(name.text())?.strip_prefix('(')?;
        let (list, _) = list.split_once(')')?;
        let parameters = list
            .split_terminator(',')
            .map(|word| word.trim().to_owned());
        Some(Signature::new(name.text(), parameters, ""))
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
                let buffer = self.checker.resource_of(meaning)?;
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
            + &self.declarator_text(field.ty, &format!("{}::{name}", owner.name))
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

    fn resource_of(&self, meaning: Meaning) -> Option<&str> {
        let var = match meaning {
            Meaning::Buffer(id) => return Some(self.text(self.program[id].name)),
            Meaning::Name(Binding::Var(var), _) => &self.program[var],
            _ => return None,
        };
        let types = self.types();
        match var.storage {
            Storage::Uniform(_) if types.object(types.innermost(var.ty)).is_some() => {
                Some(self.text(var.name))
            }
            Storage::Uniform(Some(buffer)) => Some(self.text(self.program[buffer].name)),
            Storage::Uniform(None) => Some("$Globals"),
            _ => None,
        }
    }
}
