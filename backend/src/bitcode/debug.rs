//! The nodes of debug information. One table says what each kind holds, for the reader, the writer
//! and the printer.

use midend::entity::Entity;

use super::MetadataId;

/// What the number in a field means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// One more than the id of a string, or 0.
    Text,
    /// One more than the id of any metadata, or 0.
    Operand,
    Unsigned,
    Signed,
    /// Signed, with the sign in the lowest bit.
    Rotated,
    Bool,
    Flags,
    Tag,
    Encoding,
    Language,
    Virtuality,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub keyword: &'static str,
    pub form: Form,
}

impl Field {
    pub fn is_reference(self) -> bool {
        matches!(self.form, Form::Text | Form::Operand)
    }
}

macro_rules! fields {
    ($($name:ident = $keyword:literal $form:ident;)*) => {
        $(pub const $name: Field = Field { keyword: $keyword, form: Form::$form };)*
    };
}

/// The fields of all kinds.
pub mod field {
    use super::{Field, Form};

    fields! {
        ALIGN = "align" Unsigned;
        ARGUMENT = "arg" Unsigned;
        BASE_TYPE = "baseType" Operand;
        COLUMN = "column" Unsigned;
        COMMAND_LINE = "flags" Text;
        CONSTANT = "value" Rotated;
        CONTAINING_TYPE = "containingType" Operand;
        COUNT = "count" Signed;
        DECLARATION = "declaration" Operand;
        DIRECTORY = "directory" Text;
        DISCRIMINATOR = "discriminator" Unsigned;
        DWO_ID = "dwoId" Unsigned;
        ELEMENTS = "elements" Operand;
        EMISSION_KIND = "emissionKind" Unsigned;
        ENCODING = "encoding" Encoding;
        ENTITY = "entity" Operand;
        ENUMS = "enums" Operand;
        EXTRA_DATA = "extraData" Operand;
        FILE = "file" Operand;
        FILE_NAME = "filename" Text;
        FLAGS = "flags" Flags;
        FUNCTION = "function" Operand;
        GLOBALS = "globals" Operand;
        IDENTIFIER = "identifier" Text;
        IMPORTS = "imports" Operand;
        IS_DEFINITION = "isDefinition" Bool;
        IS_LOCAL = "isLocal" Bool;
        IS_OPTIMIZED = "isOptimized" Bool;
        LANGUAGE = "language" Language;
        LINE = "line" Unsigned;
        LINKAGE_NAME = "linkageName" Text;
        LOWER_BOUND = "lowerBound" Rotated;
        NAME = "name" Text;
        OFFSET = "offset" Unsigned;
        PRODUCER = "producer" Text;
        RETAINED_TYPES = "retainedTypes" Operand;
        RUNTIME_LANGUAGE = "runtimeLang" Language;
        RUNTIME_VERSION = "runtimeVersion" Unsigned;
        SCOPE = "scope" Operand;
        SCOPE_LINE = "scopeLine" Unsigned;
        SIZE = "size" Unsigned;
        SPLIT_FILE_NAME = "splitDebugFilename" Text;
        SUBPROGRAMS = "subprograms" Operand;
        TAG = "tag" Tag;
        TEMPLATE_PARAMETERS = "templateParams" Operand;
        TYPE = "type" Operand;
        TYPES = "types" Operand;
        VALUE = "value" Operand;
        VARIABLE = "variable" Operand;
        VARIABLES = "variables" Operand;
        VIRTUALITY = "virtuality" Virtuality;
        VIRTUAL_INDEX = "virtualIndex" Unsigned;
        VTABLE_HOLDER = "vtableHolder" Operand;
    }
}

/// A kind of node.
#[derive(Debug)]
pub struct Kind {
    pub name: &'static str,
    /// Among `MetadataCodes`.
    pub code: u32,
    /// The fields in the order of bitcode, after the one that says whether the node is distinct.
    pub record: &'static [Field],
    /// The fields in the order of text.
    pub text: &'static [Field],
    /// Those that text has even when they are 0, besides every `Bool`.
    pub required: &'static [Field],
    /// The tag that text leaves out.
    pub usual_tag: u64,
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code
    }
}

impl Eq for Kind {}

impl std::hash::Hash for Kind {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.code.hash(state);
    }
}

macro_rules! kinds {
    ($($constant:ident = $code:literal $name:literal $(usually $tag:literal)? {
        record: $($record:ident)*;
        text: $($text:ident)*;
        required: $($required:ident)*;
    })*) => {
        $(pub const $constant: &Kind = &Kind {
            name: $name,
            code: $code,
            record: &[$(field::$record),*],
            text: &[$(field::$text),*],
            required: &[$(field::$required),*],
            usual_tag: 0 $(| $tag)?,
        };)*

        pub(super) const KINDS: &[&Kind] = &[$($constant),*];
    };
}

kinds! {
    SUBRANGE = 13 "DISubrange" {
        record: COUNT LOWER_BOUND;
        text: COUNT LOWER_BOUND;
        required: COUNT;
    }
    ENUMERATOR = 14 "DIEnumerator" {
        record: CONSTANT NAME;
        text: NAME CONSTANT;
        required: NAME CONSTANT;
    }
    BASIC_TYPE = 15 "DIBasicType" usually 0x24 {
        record: TAG NAME SIZE ALIGN ENCODING;
        text: TAG NAME SIZE ALIGN ENCODING;
        required: ;
    }
    FILE = 16 "DIFile" {
        record: FILE_NAME DIRECTORY;
        text: FILE_NAME DIRECTORY;
        required: FILE_NAME DIRECTORY;
    }
    DERIVED_TYPE = 17 "DIDerivedType" {
        record: TAG NAME FILE LINE SCOPE BASE_TYPE SIZE ALIGN OFFSET FLAGS EXTRA_DATA;
        text: TAG NAME SCOPE FILE LINE BASE_TYPE SIZE ALIGN OFFSET FLAGS EXTRA_DATA;
        required: BASE_TYPE;
    }
    COMPOSITE_TYPE = 18 "DICompositeType" {
        record: TAG NAME FILE LINE SCOPE BASE_TYPE SIZE ALIGN OFFSET FLAGS ELEMENTS
            RUNTIME_LANGUAGE VTABLE_HOLDER TEMPLATE_PARAMETERS IDENTIFIER;
        text: TAG NAME SCOPE FILE LINE BASE_TYPE SIZE ALIGN OFFSET FLAGS ELEMENTS
            RUNTIME_LANGUAGE VTABLE_HOLDER TEMPLATE_PARAMETERS IDENTIFIER;
        required: ;
    }
    SUBROUTINE_TYPE = 19 "DISubroutineType" {
        record: FLAGS TYPES;
        text: FLAGS TYPES;
        required: TYPES;
    }
    COMPILE_UNIT = 20 "DICompileUnit" {
        record: LANGUAGE FILE PRODUCER IS_OPTIMIZED COMMAND_LINE RUNTIME_VERSION SPLIT_FILE_NAME
            EMISSION_KIND ENUMS RETAINED_TYPES SUBPROGRAMS GLOBALS IMPORTS DWO_ID;
        text: LANGUAGE FILE PRODUCER IS_OPTIMIZED COMMAND_LINE RUNTIME_VERSION SPLIT_FILE_NAME
            EMISSION_KIND ENUMS RETAINED_TYPES SUBPROGRAMS GLOBALS IMPORTS DWO_ID;
        required: LANGUAGE FILE RUNTIME_VERSION EMISSION_KIND;
    }
    SUBPROGRAM = 21 "DISubprogram" {
        record: SCOPE NAME LINKAGE_NAME FILE LINE TYPE IS_LOCAL IS_DEFINITION SCOPE_LINE
            CONTAINING_TYPE VIRTUALITY VIRTUAL_INDEX FLAGS IS_OPTIMIZED FUNCTION
            TEMPLATE_PARAMETERS DECLARATION VARIABLES;
        text: NAME LINKAGE_NAME SCOPE FILE LINE TYPE IS_LOCAL IS_DEFINITION SCOPE_LINE
            CONTAINING_TYPE VIRTUALITY VIRTUAL_INDEX FLAGS IS_OPTIMIZED FUNCTION
            TEMPLATE_PARAMETERS DECLARATION VARIABLES;
        required: SCOPE;
    }
    LEXICAL_BLOCK = 22 "DILexicalBlock" {
        record: SCOPE FILE LINE COLUMN;
        text: SCOPE FILE LINE COLUMN;
        required: SCOPE;
    }
    LEXICAL_BLOCK_FILE = 23 "DILexicalBlockFile" {
        record: SCOPE FILE DISCRIMINATOR;
        text: SCOPE FILE DISCRIMINATOR;
        required: SCOPE DISCRIMINATOR;
    }
    NAMESPACE = 24 "DINamespace" {
        record: SCOPE FILE NAME LINE;
        text: NAME SCOPE FILE LINE;
        required: SCOPE;
    }
    TEMPLATE_TYPE = 25 "DITemplateTypeParameter" {
        record: NAME TYPE;
        text: NAME TYPE;
        required: TYPE;
    }
    TEMPLATE_VALUE = 26 "DITemplateValueParameter" usually 0x30 {
        record: TAG NAME TYPE VALUE;
        text: TAG NAME TYPE VALUE;
        required: VALUE;
    }
    GLOBAL_VARIABLE = 27 "DIGlobalVariable" {
        record: SCOPE NAME LINKAGE_NAME FILE LINE TYPE IS_LOCAL IS_DEFINITION VARIABLE DECLARATION;
        text: NAME LINKAGE_NAME SCOPE FILE LINE TYPE IS_LOCAL IS_DEFINITION VARIABLE DECLARATION;
        required: SCOPE;
    }
    LOCAL_VARIABLE = 28 "DILocalVariable" {
        record: TAG SCOPE NAME FILE LINE TYPE ARGUMENT FLAGS;
        text: TAG NAME ARGUMENT SCOPE FILE LINE TYPE FLAGS;
        required: SCOPE;
    }
    IMPORTED_ENTITY = 31 "DIImportedEntity" {
        record: TAG SCOPE ENTITY LINE NAME;
        text: TAG NAME SCOPE ENTITY LINE;
        required: SCOPE;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: &'static Kind,
    pub distinct: bool,
    /// One for each of [`Kind::record`].
    pub numbers: Box<[u64]>,
}

impl Node {
    /// A node whose fields are all 0.
    pub fn new(kind: &'static Kind) -> Self {
        Self {
            kind,
            distinct: false,
            numbers: vec![0; kind.record.len()].into(),
        }
    }

    fn position(&self, field: Field) -> Option<usize> {
        self.kind.record.iter().position(|&own| own == field)
    }

    pub fn with_number(mut self, field: Field, number: impl Into<u64>) -> Self {
        let position = self.position(field).expect("the kind has the field");
        self.numbers[position] = number.into();
        self
    }

    pub fn with(self, field: Field, operand: MetadataId) -> Self {
        self.with_number(field, operand.index() as u64 + 1)
    }

    /// 0 if this kind has no such field.
    pub fn number(&self, field: Field) -> u64 {
        self.position(field).map_or(0, |at| self.numbers[at])
    }

    pub fn operand(&self, field: Field) -> Option<MetadataId> {
        let index = self.number(field).checked_sub(1)?;
        Some(MetadataId::new(index as usize))
    }

    /// In the order in which LLVM keeps those that can be nodes, and so numbers them in text.
    pub fn operands(&self) -> Vec<MetadataId> {
        let is_variable = [GLOBAL_VARIABLE, LOCAL_VARIABLE].contains(&self.kind);
        let mut fields = self.kind.text.to_vec();
        fields.retain(|field| field.is_reference());
        if !is_variable {
            fields.sort_by_key(|&field| field != field::FILE);
        }
        let operands = fields.into_iter().map(|field| self.operand(field));
        operands.flatten().collect()
    }
}
