//! What the command line tells the DXIL writer.

use midend::ir::Hint;

/// Where the `dx.BranchKind` marks go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BranchMarks {
    /// In a table at the end of the `STAT` part, if there is one. That leaves `PRIV` to the
    /// application.
    #[default]
    Reflection,
    /// In a table in the `PRIV` part.
    Side,
    /// In the bitcode, which Microsoft's validator then refuses.
    Inline,
    /// Nowhere.
    None,
}

/// How `float` denormals are treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Denormals {
    Any,
    Preserve,
    FlushToZero,
}

/// What a debugger gets.
#[derive(Clone, Debug, Default, Hash)]
pub struct DebugOptions {
    /// `-Qembed_debug`: the container holds the debug module too.
    pub embed: bool,
    /// `-Zss`: the shader's hash covers its source too.
    pub hash_source: bool,
    /// The name under which a debugger looks for the PDB file. Without one, the shader's hash.
    pub file_name: Option<String>,
    /// The name of the file that was compiled.
    pub main_file: String,
    /// As `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The rest of the command line.
    pub arguments: Vec<String>,
}

/// The settings of one compilation.
#[derive(Clone, Debug, Hash)]
pub struct Options {
    /// `--branch-kind`.
    pub branch_marks: BranchMarks,
    /// The `x` of the validator version 1.x whose rules and formats apply.
    pub validator: u8,
    /// `-Od`: drivers are asked not to optimise either.
    pub unoptimized: bool,
    /// `--scalar-vectors`: model 6.9 gets no native vectors.
    pub scalar_vectors: bool,
    /// `-Gfa` or `-Gfp`: the hint for branches that have none.
    pub branch_hint: Hint,
    /// `-denorm`.
    pub denormals: Option<Denormals>,
    /// `-auto-binding-space`. Without it, a library leaves automatic registers to its linker.
    pub automatic_space: Option<u32>,
    /// `-flegacy-resource-reservation`: unused resources keep their registers from others.
    pub reserve_unused_registers: bool,
    /// `-pack-optimized`: signatures are packed tightly rather than in order.
    pub pack_tightly: bool,
    /// `-Qstrip_reflect`: no `STAT` part.
    pub strip_reflection: bool,
    /// `-Fre`: make [`Shader::reflection`](super::Shader::reflection).
    pub separate_reflection: bool,
    /// `-Qstrip_rootsignature`: no `RTS0` part, though the signature is still checked.
    pub strip_root_signature: bool,
    /// `-Zi` or `-Zs`.
    pub debug: Option<DebugOptions>,
    /// Whether to make [`Shader::listing`](super::Shader::listing).
    pub listing: bool,
}

impl Options {
    /// The validator versions that can be written for.
    pub const VALIDATORS: std::ops::RangeInclusive<u8> = 5..=9;
    /// The one to write for unless the shader model needs a later one. Older runtimes take its
    /// output.
    pub const USUAL_VALIDATOR: u8 = 8;
}

impl Default for Options {
    fn default() -> Self {
        Self {
            branch_marks: BranchMarks::default(),
            validator: Self::USUAL_VALIDATOR,
            unoptimized: false,
            scalar_vectors: false,
            branch_hint: Hint::None,
            denormals: None,
            automatic_space: None,
            reserve_unused_registers: false,
            pack_tightly: false,
            strip_reflection: false,
            separate_reflection: false,
            strip_root_signature: false,
            debug: None,
            listing: false,
        }
    }
}
