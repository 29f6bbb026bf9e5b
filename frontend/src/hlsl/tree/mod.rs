//! The typed tree: a checked program with names resolved, templates instantiated and every
//! conversion spelled out.

mod list;
mod modifiers;
mod query;

use midend::interface::ResourceFlags;
use std::ops::Index;

use midend::entity;
use midend::entity::Table;
use midend::source::Span;
use rspirv::spirv::{BuiltIn, ExecutionMode, ImageFormat};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use self::list::{List, Pool};
pub use self::modifiers::Modifiers;
use super::arena::Arena;
use super::intrinsics::Intrinsic;
use super::symbol::Symbol;
use super::types::{TypeId, Types};

entity!(pub struct ExprId = "expr");
entity!(pub struct StmtId = "stmt");
entity!(pub struct VarId = "var");
entity!(pub struct FunctionId = "function");
entity!(pub struct BufferId = "buffer");

/// A translation unit. Index it by any id or [`List`].
#[derive(Debug, Default)]
pub struct Program {
    pub types: Types,
    pub exprs: Arena<ExprId, Expr, 256>,
    pub stmts: Arena<StmtId, Stmt, 256>,
    pub vars: Arena<VarId, Var, 32>,
    pub functions: Arena<FunctionId, Function, 16>,
    /// The `cbuffer` and `tbuffer` blocks.
    pub buffers: Table<BufferId, Buffer>,
    /// Every variable that is neither a local nor a parameter, in declaration order.
    pub globals: Vec<VarId>,
    pub subobjects: Vec<Subobject>,
    /// The entry point, except in a library.
    pub entry: Option<FunctionId>,
    /// The `[[vk::…]]` of variables, fields and buffers, by the span of each one's name.
    pub vulkan_attributes: FxHashMap<Span, Vec<Attribute>>,
    pub expr_lists: Pool<ExprId>,
    pub stmt_lists: Pool<StmtId>,
    pub var_lists: Pool<VarId>,
    pub case_lists: Pool<Case>,
    pub label_lists: Pool<u64>,
}

impl Program {
    /// Makes copies of what it holds now cheap.
    pub fn freeze(&mut self) {
        self.types.structs.freeze();
        self.exprs.freeze();
        self.stmts.freeze();
        self.vars.freeze();
        self.functions.freeze();
    }

    /// A copy with room for what `tokens` more usually make.
    pub fn with_room(&self, tokens: usize) -> Self {
        Self {
            types: self.types.clone(),
            exprs: self.exprs.with_room(tokens / 2),
            stmts: self.stmts.with_room(tokens / 8),
            vars: self.vars.with_room(tokens / 12),
            functions: self.functions.with_room(tokens / 64),
            buffers: self.buffers.clone(),
            globals: self.globals.clone(),
            subobjects: self.subobjects.clone(),
            entry: self.entry,
            vulkan_attributes: self.vulkan_attributes.clone(),
            expr_lists: self.expr_lists.with_room(tokens / 8),
            stmt_lists: self.stmt_lists.with_room(tokens / 8),
            var_lists: self.var_lists.with_room(tokens / 32),
            case_lists: self.case_lists.with_room(0),
            label_lists: self.label_lists.with_room(0),
        }
    }

    /// The Vulkan attributes of the variable, field or buffer whose name is at `span`.
    #[inline]
    pub fn attributes_at(&self, span: Span) -> &[Attribute] {
        self.vulkan_attributes.get(&span).map_or(&[], Vec::as_slice)
    }
}

macro_rules! index_program {
    ($($key:ty => $field:ident: $output:ty,)*) => {$(
        impl Index<$key> for Program {
            type Output = $output;

            #[inline]
            fn index(&self, key: $key) -> &$output {
                &self.$field[key]
            }
        }
    )*};
}

index_program! {
    ExprId => exprs: Expr,
    StmtId => stmts: Stmt,
    VarId => vars: Var,
    FunctionId => functions: Function,
    BufferId => buffers: Buffer,
    List<ExprId> => expr_lists: [ExprId],
    List<StmtId> => stmt_lists: [StmtId],
    List<VarId> => var_lists: [VarId],
    List<Case> => case_lists: [Case],
    List<u64> => label_lists: [u64],
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

/// The manual gives the order in which operands are evaluated. A place is read wherever a value is
/// needed, and a part (`Field`, `Index`, `Swizzle`) may be taken of a value as well as of a place.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    /// A scalar: an integer extended to 64 bits by its own signedness, or the bits of an `f64`.
    Literal(u64),
    /// The contents of a string literal.
    String(Symbol),
    Var(VarId),
    /// A field by its index. A conversion to the base class is field 0.
    Field(ExprId, u32),
    /// An element of an array, patch or vector, or a row of a matrix. The index is any integer
    /// scalar.
    Index(ExprId, ExprId),
    /// Components of a scalar, vector or matrix; as many of the four as the type has.
    Swizzle(ExprId, [u8; 4]),
    /// `resource[index]`, with a `uint` index of the right length. `level` comes from
    /// `.mips[level][index]` or `.sample[level][index]`.
    Element {
        resource: ExprId,
        index: ExprId,
        level: Option<ExprId>,
    },
    /// The `T` in a `ConstantBuffer<T>` or `TextureBuffer<T>`.
    Contents(ExprId),
    /// An element of the descriptor heap that suits the expression's type.
    Heap {
        index: ExprId,
        coherence: ResourceFlags,
    },
    /// Converts the leaves of the operand to those of the type. A single scalar fills
    /// them all, a matrix made from a matrix with as many rows and columns or more is its upper
    /// left corner, and otherwise leaves are taken in order and any left over are dropped.
    Convert(ExprId),
    /// A constructor or initialiser list: converts the leaves of all operands in turn. The counts
    /// agree.
    Construct(List<ExprId>),
    /// The operand has the result's type.
    Unary(UnaryOp, ExprId),
    /// Componentwise, on operands of one type (shifts too). Only comparisons and the bitwise
    /// operators see `bool`. Before HLSL 2021, `&&` and `||` are `And` and `Or` on `bool`.
    Binary(BinaryOp, ExprId, ExprId),
    /// Evaluates one arm, by a `bool` scalar: `?:`, `&&` and `||` from HLSL 2021 on.
    Conditional(ExprId, ExprId, ExprId),
    /// Evaluates both arms and picks by a `bool` that is scalar or has the arms' shape.
    Select {
        test: ExprId,
        arms: [ExprId; 2],
        /// Whether it is `select`, whose operands are arguments, and not `?:`.
        is_call: bool,
    },
    /// Place and value, of one type. Yields the place.
    Assign(ExprId, ExprId),
    /// `place op= value`, `++` and `--`: converts the place's contents to the value's type,
    /// operates, and converts back. Yields the place, or with `yields_old` what it held before.
    Update {
        op: BinaryOp,
        place: ExprId,
        value: ExprId,
        yields_old: bool,
    },
    Comma(ExprId, ExprId),
    /// One argument per parameter, defaults filled in. A method's object comes first, bare.
    Call(FunctionId, List<ExprId>),
    /// The overload that was chosen, and the arguments as written: optional ones may be absent.
    Intrinsic(&'static Intrinsic, List<ExprId>),
    /// The object, then the arguments as written.
    Method(&'static Intrinsic, List<ExprId>),
    /// The argument for an `out` or `inout` parameter, with the parameter's type. Where the place's
    /// type differs, the copies in and out convert as `Convert` does.
    Out {
        place: ExprId,
        copies_in: bool,
    },
}

const _: () = assert!(size_of::<Expr>() <= 40);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    /// `~` on an integer, `!` on a `bool`.
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    And,
    Or,
    Xor,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl BinaryOp {
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Shr)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Xor)
    }

    pub fn is_comparison(self) -> bool {
        matches!(
            self,
            Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

/// Every condition is a `bool` scalar.
#[derive(Clone, Copy, Debug)]
pub enum StmtKind {
    Expr(ExprId),
    /// A variable comes into scope and takes its initialiser: each time for a local, once for a
    /// static.
    Declare(VarId),
    Block(List<StmtId>),
    If {
        condition: ExprId,
        then: StmtId,
        otherwise: Option<StmtId>,
        hint: Hint,
    },
    /// Any loop. A `for` is a block of its first clause and this. `continue` goes to `step`.
    Loop {
        condition: Option<ExprId>,
        step: Option<ExprId>,
        body: StmtId,
        tests_first: bool,
        hint: Hint,
    },
    /// The selector is an integer scalar.
    Switch {
        selector: ExprId,
        cases: List<Case>,
        hint: Hint,
    },
    Break,
    Continue,
    Discard,
    Return(Option<ExprId>),
}

/// Labels and the statements up to the next label, into which they fall. Statements ahead of the
/// first label make a case with no labels.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    /// Values of the selector's type, encoded like literals.
    pub labels: List<u64>,
    pub is_default: bool,
    pub body: List<StmtId>,
}

/// The attribute on a statement.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Hint {
    #[default]
    None,
    Branch,
    Flatten,
    ForceCase,
    Call,
    /// With its count, or 0 if none was given.
    Unroll(u32),
    Loop,
    FastOpt,
    AllowUavCondition,
}

/// A semantic as written, index included.
#[derive(Clone, Copy, Debug)]
pub struct Semantic {
    pub name: Symbol,
    pub span: Span,
}

/// `register(t3, space1)`. Those that name another stage's profile are already gone.
#[derive(Clone, Copy, Debug)]
pub struct Register {
    /// The lower-case letter and the number, unless only a space was given.
    pub slot: Option<(u8, u32)>,
    pub space: Option<u32>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Local,
    Parameter,
    /// A `static` global, local or member.
    Static,
    GroupShared,
    /// Supplied by the application: a resource, or data in the given block or else in `$Globals`.
    Uniform(Option<BufferId>),
}

#[derive(Clone, Debug)]
pub struct Var {
    /// Unqualified. Empty for an unnamed parameter.
    pub name: Symbol,
    pub ty: TypeId,
    pub span: Span,
    pub storage: Storage,
    pub modifiers: Modifiers,
    /// The initialiser or default argument, of the variable's type. A uniform's has no effect.
    pub init: Option<ExprId>,
    /// Whether that may change any memory. Known only for a static.
    pub init_has_effects: bool,
    /// Whether anything but the initialiser may write to it or to a part of it. For a global,
    /// only code that can run counts, so it is known only once the entry points are.
    pub is_written: bool,
    pub semantic: Option<Semantic>,
    pub placement: Option<Box<Placement>>,
}

impl Var {
    /// Whether it is `const`, and has the value of its initialiser and not the application's.
    pub fn is_named_constant(&self) -> bool {
        self.modifiers.contains(Modifiers::CONST)
            && matches!(self.storage, Storage::Local | Storage::Static)
    }

    /// A variable with nothing written after its name.
    pub fn new(
        name: Symbol,
        ty: TypeId,
        span: Span,
        storage: Storage,
        modifiers: Modifiers,
    ) -> Self {
        Self {
            name,
            ty,
            span,
            storage,
            modifiers,
            init: None,
            init_has_effects: false,
            is_written: false,
            semantic: None,
            placement: None,
        }
    }
}

/// Where a global asks to be, and what else few variables have.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// At most one per register letter.
    pub registers: SmallVec<[Register; 1]>,
    /// `packoffset`, in bytes.
    pub pack_offset: Option<(u32, Span)>,
    /// The enclosing namespaces and structs, as in `a::b::`.
    pub qualifier: String,
}

/// A `cbuffer` or `tbuffer` block.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: Symbol,
    pub span: Span,
    pub is_texture_buffer: bool,
    pub register: Option<Register>,
    /// Its uniforms in order, any resources among them.
    pub members: Vec<VarId>,
}

#[derive(Clone, Debug)]
pub struct Function {
    pub name: Symbol,
    /// The enclosing namespaces and structs, as in `a::b::`.
    pub qualifier: String,
    pub span: Span,
    /// A method's first parameter is `this`: `inout`, and bound to the object without a copy.
    pub params: List<VarId>,
    pub has_this: bool,
    pub result: TypeId,
    pub semantic: Option<Semantic>,
    /// Those of the function and of its result.
    pub modifiers: Modifiers,
    pub attributes: Vec<Attribute>,
    /// Whether it comes from a template.
    pub is_instance: bool,
    /// Absent if it is only declared, which just a library may call. No reachable function
    /// recurses.
    pub body: Option<StmtId>,
}

impl Function {
    pub fn attribute(&self, kind: AttributeKind) -> Option<&Attribute> {
        Attribute::find(&self.attributes, kind)
    }
}

/// An attribute whose arguments have the right number, kinds and spellings.
#[derive(Clone, Debug)]
pub struct Attribute {
    pub kind: AttributeKind,
    pub args: SmallVec<[Argument; 3]>,
    pub span: Span,
}

impl Attribute {
    pub fn find(attributes: &[Attribute], kind: AttributeKind) -> Option<&Attribute> {
        attributes.iter().find(|attribute| attribute.kind == kind)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeKind {
    /// One to six `Expr` arguments.
    ClipPlanes,
    Domain,
    EarlyDepthStencil,
    Instance,
    MaxTessFactor,
    MaxVertexCount,
    NoDiscard,
    NoInline,
    NumThreads,
    OutputControlPoints,
    OutputTopology,
    Partitioning,
    /// A `Function` argument on an entry point, a `String` elsewhere.
    PatchConstantFunc,
    RootSignature,
    Shader,
    WaveOpsIncludeHelperLanes,
    WaveSize,
    // The rest are Vulkan's.
    Binding,
    BlendIndex,
    BuiltIn,
    CombinedImageSampler,
    ConstantId,
    CounterBinding,
    ImageFormat,
    InputAttachmentIndex,
    Location,
    Mode(ExecutionMode),
    Offset,
    PushConstant,
    ShaderRecord,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Argument {
    Int(u32),
    Float(f32),
    /// A string's contents, in lower case where it is one of a fixed set.
    String(Symbol),
    Function(FunctionId),
    Expr(ExprId),
    BuiltIn(BuiltIn),
    Format(ImageFormat),
}

/// A ray-tracing state subobject, with its initialisers in order.
#[derive(Clone, Debug)]
pub struct Subobject {
    pub name: Symbol,
    pub kind: SubobjectKind,
    pub args: SmallVec<[Argument; 3]>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SubobjectKind {
    StateObjectConfig,
    GlobalRootSignature,
    LocalRootSignature,
    SubobjectToExportsAssociation,
    RaytracingShaderConfig,
    RaytracingPipelineConfig,
    RaytracingPipelineConfig1,
    TriangleHitGroup,
    ProceduralPrimitiveHitGroup,
}
