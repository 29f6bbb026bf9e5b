//! Every warning, with its name and what flags may make of it.

macro_rules! warnings {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// A kind of likely mistake.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Warning {
            $($(#[$doc])* $name,)*
        }

        impl Warning {
            /// Every case. `docs/warnings.md` must list each.
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }
    };
}

warnings! {
    /// A `#warning` directive.
    WarningDirective,
    /// A `#pragma message`.
    PragmaMessage,
    /// A macro is defined again, differently.
    MacroRedefined,
    /// A known pragma has operands that mean nothing.
    IgnoredPragma,
    /// A `diagnostic` pragma has an unknown action.
    UnknownPragma,
    /// A function may end without returning its value.
    ReturnType,
    /// An intrinsic needs a later shader model.
    Availability,
    /// The scope of a `Barrier` does not suit its memory.
    Barrier,
    /// A range of wave sizes holds just one.
    WaveSizeRange,
    /// An implicit conversion loses components, precision or coherence.
    Conversion,
    /// A literal loses its fraction.
    LiteralConversion,
    /// An integer is divided by a literal zero.
    DivisionByZero,
    /// A constant index is out of range, in HLSL 2016.
    ArrayBounds,
    /// An assignment is a condition, or a comparison or a sum binds more tightly than it seems to.
    Parentheses,
    /// A comparison is a statement.
    UnusedComparison,
    /// A statement computes a value and does nothing else.
    UnusedValue,
    /// A `[[nodiscard]]` result is dropped.
    UnusedResult,
    /// A sum is an operand of a shift, without parentheses.
    ShiftParentheses,
    /// A list in parentheses stands where a constructor was meant.
    CommaInInitialiser,
    /// A stray `;` is the body of a statement.
    EmptyBody,
    /// An `else` could belong to either of two `if`s.
    DanglingElse,
    /// A `switch` over an enum leaves some of its values out.
    Switch,
    /// An integer literal does not fit its destination.
    ConstantConversion,
    /// A floating-point literal does not fit its type.
    LiteralRange,
    /// A uniform or groupshared variable has an initialiser, which does nothing.
    IgnoredInitialiser,
    /// A variable is computed with before it has a value.
    Uninitialized,
    /// A pixel shader leaves some components of a render target out.
    PartialTarget,
    /// An attribute does not suit its statement.
    AttributeStatement,
    /// An attribute's argument has a type for which it is ignored.
    AttributeType,
    /// An attribute is unknown.
    UnknownAttribute,
    /// Syntax of the effects framework is ignored.
    EffectsSyntax,
    /// Only some members of a block have `packoffset`.
    MixedPackOffset,
    /// A constant index ahead of a `.` is out of range.
    IndexBounds,
    /// A sampler comes from the resource heap, or the reverse.
    DescriptorHeap,
    /// DXC would ignore a matrix's orientation, or transpose the matrix.
    MatrixOrientation,
    /// An `out` parameter is never written.
    UnwrittenOutput,
    /// Any warning of glslang's.
    Glsl,
    /// A `-D` matches no constant.
    UnusedDefine,
    /// The size of a point is ignored.
    PointSize,
    /// A resource moves to another space, so as not to overlap.
    MovedBinding,
    /// A tessellation stage leaves something to the other stage, or to the pipeline.
    GuessedTessellation,
    /// Only some threads of a group may reach a barrier.
    DivergentBarrier,
    /// Only some lanes of a quad may reach a derivative.
    DivergentDerivative,
    /// A loop has no way out.
    EndlessLoop,
    /// The interpreter meets a value that is not defined.
    UndefinedValue,
    /// In a run, two threads touch the same memory in no order, and one writes it.
    Race,
    /// In a run, a thread reads groupshared memory that nothing has written.
    UnwrittenMemory,
    /// In a run, a thread reads a writable resource that neither it nor the user has filled.
    UnsetBuffer,
    /// In a run, a thread reaches past the end of a buffer.
    PastBuffer,
    /// The results of a run depend on the wave size.
    WaveSize,
    /// A divisor turns out to be zero once constants are folded.
    FoldedDivisionByZero,
    /// An index turns out to be out of range once constants are folded.
    FoldedArrayBounds,
    /// The module needs a further flag to record `-res-may-alias`.
    ResourcesMayAlias,
    /// The source asks for something that Vulkan has no word for.
    IgnoredForVulkan,
    /// A flag has no effect.
    IgnoredFlag,
    /// A flag is given in an old form.
    DeprecatedFlag,
    /// Debug information is embedded for want of a file to write it to.
    EmbeddedDebug,
    /// No source mentions the macro of an axis.
    UnusedAxis,
}

/// A row of the table of warnings.
#[derive(Clone, Copy, Debug)]
pub struct WarningInfo {
    /// What `-W` flags and pragmas call it. Two warnings may share a name.
    pub name: &'static str,
    /// Whether it is an error unless a flag says otherwise.
    pub is_error_by_default: bool,
    /// Whether `-WX` makes it an error. Only DXC's own warnings may fail a build that DXC passes.
    pub is_promoted_by_wx: bool,
}

impl Warning {
    /// Its row of the table.
    pub const fn info(self) -> WarningInfo {
        match self {
            // The preprocessor.
            Self::WarningDirective => dxc("#warnings"),
            Self::PragmaMessage => dxc("#pragma-messages"),
            Self::MacroRedefined => dxc("macro-redefined"),
            Self::IgnoredPragma => dxc("ignored-pragmas"),
            Self::UnknownPragma => dxc("unknown-pragmas"),
            // HLSL.
            Self::ReturnType => dxc_error("return-type"),
            Self::Availability => dxc_error("hlsl-availability"),
            Self::Barrier => dxc_error("hlsl-barrier"),
            Self::WaveSizeRange => dxc_error("wave-size-range"),
            Self::Conversion => dxc("conversion"),
            Self::LiteralConversion => dxc("literal-conversion"),
            Self::DivisionByZero => dxc("division-by-zero"),
            Self::ArrayBounds => dxc("array-bounds"),
            Self::Parentheses => dxc("parentheses"),
            Self::UnusedComparison => dxc("unused-comparison"),
            Self::UnusedValue => dxc("unused-value"),
            Self::UnusedResult => dxc("unused-result"),
            Self::ShiftParentheses => dxc("shift-op-parentheses"),
            Self::CommaInInitialiser => dxc("comma-in-init"),
            Self::EmptyBody => dxc("empty-body"),
            Self::DanglingElse => dxc("dangling-else"),
            Self::Switch => dxc("switch"),
            Self::ConstantConversion => dxc("constant-conversion"),
            Self::LiteralRange => dxc("literal-range"),
            // DXC has this one without a name, and its `-WX` spares it.
            Self::IgnoredInitialiser => own("ignored-initializer"),
            Self::AttributeStatement => dxc("attribute-statement"),
            Self::AttributeType => dxc("attribute-type"),
            Self::UnknownAttribute => dxc("unknown-attributes"),
            Self::EffectsSyntax => dxc("effects-syntax"),
            Self::MixedPackOffset => dxc("mix-packoffset"),
            Self::IndexBounds => own("index-bounds"),
            Self::DescriptorHeap => own("descriptor-heap"),
            Self::MatrixOrientation => own("matrix-orientation"),
            Self::UnwrittenOutput => own("unwritten-output"),
            // SPIR-V, WGSL and GLSL.
            Self::Glsl => own("glsl"),
            Self::UnusedDefine => own("unused-define"),
            Self::PointSize => own("point-size"),
            Self::MovedBinding => own("moved-binding"),
            Self::GuessedTessellation => own("guessed-tessellation"),
            // The passes, the interpreter and the back end.
            // DXC's validator refuses such a shader.
            Self::Uninitialized => dxc("uninitialized"),
            // DXC gives every warning of its back end this name.
            Self::PartialTarget => dxc("inline-asm"),
            Self::DivergentBarrier => own("divergent-barrier"),
            Self::DivergentDerivative => own("divergent-derivative"),
            Self::EndlessLoop => own("endless-loop"),
            Self::UndefinedValue => own("undefined-value"),
            Self::Race => own_error("race"),
            Self::UnwrittenMemory => own_error("unwritten-memory"),
            Self::UnsetBuffer => own("unset-buffer"),
            Self::PastBuffer => own("past-buffer"),
            Self::WaveSize => own_error("wave-size"),
            Self::FoldedDivisionByZero => own("division-by-zero"),
            Self::FoldedArrayBounds => own("array-bounds"),
            Self::ResourcesMayAlias => own("res-may-alias"),
            Self::IgnoredForVulkan => dxc("vk-ignored-features"),
            // Flags and batches.
            Self::IgnoredFlag => own("ignored-flag"),
            Self::DeprecatedFlag => own("deprecated-flag"),
            Self::EmbeddedDebug => own("embedded-debug"),
            Self::UnusedAxis => own("unused-axis"),
        }
    }

    /// What `-W` flags and pragmas call it.
    pub const fn name(self) -> &'static str {
        self.info().name
    }
}

/// A warning that DXC lacks.
const fn own(name: &'static str) -> WarningInfo {
    WarningInfo {
        name,
        is_error_by_default: false,
        is_promoted_by_wx: false,
    }
}

/// A warning that DXC lacks, and that is an error by default.
const fn own_error(name: &'static str) -> WarningInfo {
    WarningInfo {
        is_error_by_default: true,
        ..own(name)
    }
}

/// A warning that DXC has too.
const fn dxc(name: &'static str) -> WarningInfo {
    WarningInfo {
        is_promoted_by_wx: true,
        ..own(name)
    }
}

/// A warning that DXC has too, and makes an error by default.
const fn dxc_error(name: &'static str) -> WarningInfo {
    WarningInfo {
        is_error_by_default: true,
        ..dxc(name)
    }
}
