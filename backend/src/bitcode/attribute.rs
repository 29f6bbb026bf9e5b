//! The attributes of functions, calls, results and parameters.

use std::borrow::Cow;

use smallvec::SmallVec;

/// An attribute that LLVM knows, by its number in bitcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub code: u8,
    /// An alignment or a size, for those that take one.
    pub number: Option<u32>,
}

impl Attribute {
    pub const ALIGN: Self = Self::new(1);
    pub const NO_DUPLICATE: Self = Self::new(12);
    pub const NO_INLINE: Self = Self::new(14);
    pub const NO_RETURN: Self = Self::new(17);
    pub const NO_UNWIND: Self = Self::new(18);
    pub const READ_NONE: Self = Self::new(20);
    pub const READ_ONLY: Self = Self::new(21);
    pub const ARG_MEM_ONLY: Self = Self::new(45);

    const fn new(code: u8) -> Self {
        Self { code, number: None }
    }
}

/// An attribute that only the target knows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextAttribute {
    pub key: Cow<'static, str>,
    pub value: Cow<'static, str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes {
    pub builtin: SmallVec<[Attribute; 2]>,
    pub text: Vec<TextAttribute>,
}

impl Attributes {
    pub fn is_empty(&self) -> bool {
        self.builtin.is_empty() && self.text.is_empty()
    }

    pub fn add_text(&mut self, key: &'static str, value: &'static str) {
        self.text.push(TextAttribute {
            key: key.into(),
            value: value.into(),
        });
    }
}

/// What a group of attributes is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Function,
    Result,
    Parameter(u32),
}

pub struct AttributeGroup {
    pub subject: Subject,
    pub attributes: Attributes,
}

/// All the attributes of a function or a call, as indices of the module's groups.
pub type AttributeSet = SmallVec<[usize; 2]>;

/// The number and the keyword of each attribute, in the order in which LLVM prints them.
pub(super) const ATTRIBUTE_KEYWORDS: [(u8, &str); 45] = [
    (2, "alwaysinline"),
    (35, "builtin"),
    (3, "byval"),
    (38, "inalloca"),
    (36, "cold"),
    (43, "convergent"),
    (4, "inlinehint"),
    (5, "inreg"),
    (40, "jumptable"),
    (6, "minsize"),
    (7, "naked"),
    (8, "nest"),
    (9, "noalias"),
    (10, "nobuiltin"),
    (11, "nocapture"),
    (12, "noduplicate"),
    (13, "noimplicitfloat"),
    (14, "noinline"),
    (15, "nonlazybind"),
    (39, "nonnull"),
    (16, "noredzone"),
    (17, "noreturn"),
    (18, "nounwind"),
    (19, "optsize"),
    (37, "optnone"),
    (20, "readnone"),
    (21, "readonly"),
    (45, "argmemonly"),
    (22, "returned"),
    (23, "returns_twice"),
    (24, "signext"),
    (26, "ssp"),
    (27, "sspreq"),
    (28, "sspstrong"),
    (44, "safestack"),
    (29, "sret"),
    (30, "sanitize_address"),
    (31, "sanitize_thread"),
    (32, "sanitize_memory"),
    (33, "uwtable"),
    (34, "zeroext"),
    (1, "align"),
    (41, "dereferenceable"),
    (42, "dereferenceable_or_null"),
    (25, "alignstack"),
];
