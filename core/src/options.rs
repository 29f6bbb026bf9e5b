//! All that decides what becomes of a source.

use backend::dxil;
use frontend::hlsl::{self, Define};
use frontend::vulkan::{self, Origin, Setting};
use midend::diagnostic::Diagnostic;
use midend::interface::Profile;
use midend::pipeline;

use crate::{Language, Warnings};

/// What to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A shader or a library.
    Shader,
    /// A root signature alone, for `-T rootsig_1_x`.
    RootSignature,
    /// Preprocessed HLSL, for `-P`.
    Preprocessed,
    /// Only diagnostics, for `-fsyntax-only`.
    Checked,
}

/// The settings of one compilation.
#[derive(Clone, Debug)]
pub struct Options {
    /// What to make.
    pub goal: Goal,
    /// `None` if only the source's text can tell.
    pub language: Option<Language>,
    /// For HLSL. The other languages take from here what they have in common with it.
    pub hlsl: hlsl::Options,
    /// What only SPIR-V, WGSL and GLSL need.
    pub spirv_input: vulkan::Options,
    /// For the passes.
    pub passes: pipeline::Options,
    /// For the back end of DXIL.
    pub dxil: dxil::Options,
    /// For that of SPIR-V, which is used instead if this is set. [`hlsl::Options::vulkan`] is then
    /// too.
    pub spirv_output: Option<backend::spirv::Options>,
    /// `-Qpdb_in_private`.
    pub puts_pdb_in_private: bool,
    /// Which diagnostics are shown, and how severe they are.
    pub warnings: Warnings,
    /// Warnings about the arguments themselves. They lead the diagnostics of each compilation.
    pub argument_warnings: Vec<Diagnostic>,
}

impl Options {
    /// dxc's defaults for a shader of `profile`.
    pub fn new(profile: Profile) -> Self {
        Self {
            goal: Goal::Shader,
            language: None,
            hlsl: hlsl::Options::new(profile),
            spirv_input: vulkan::Options::default(),
            spirv_output: None,
            passes: pipeline::Options::default(),
            dxil: dxil::Options::default(),
            puts_pdb_in_private: false,
            warnings: Warnings::default(),
            argument_warnings: Vec::new(),
        }
    }

    /// Defines a macro or, in a language that has none, sets the constant of that name.
    pub fn define(&mut self, name: String, value: String, origin: Origin) {
        if let Some(debug) = &mut self.dxil.debug {
            debug.defines.push(format!("{name}={value}"));
        }
        self.spirv_input.constants.push(Setting {
            key: name.clone(),
            value: value.clone(),
            origin,
        });
        self.hlsl.defines.push(Define { name, value });
    }

    /// Undoes every `-D` of `name`.
    pub(crate) fn undefine(&mut self, name: &str) {
        self.hlsl.defines.retain(|define| define.name != name);
        self.spirv_input
            .constants
            .retain(|setting| setting.origin != Origin::Define || setting.key != name);
    }

    /// Sets the specialization constant or override whose number or name is `key`.
    pub fn set_constant(&mut self, key: String, value: String) {
        self.spirv_input.constants.push(Setting {
            key,
            value,
            origin: Origin::Constant,
        });
    }

    /// The options of the front end for `language`, which is not HLSL.
    pub(crate) fn spirv_for(&self, language: Language) -> vulkan::Options {
        let mut options = vulkan::Options {
            profile: self.hlsl.profile,
            entry: self.hlsl.entry.clone(),
            exports: self.hlsl.exports.clone(),
            ieee_strict: self.hlsl.ieee_strict,
            all_resources_bound: self.hlsl.all_resources_bound,
            resources_may_alias: self.hlsl.resources_may_alias,
            ..self.spirv_input.clone()
        };
        // GLSL has macros, which take all the other settings.
        if language == Language::Glsl {
            options
                .constants
                .retain(|setting| setting.origin == Origin::Constant);
        }
        options
    }

    /// The options of the passes, with the rules that `language` has for loops.
    pub(crate) fn passes_for(&self, language: Language) -> pipeline::Options {
        // DXC refuses endless loops and undefined operands only in DXIL.
        let is_strict = language == Language::Hlsl && self.spirv_output.is_none();
        pipeline::Options {
            allows_endless_loops: !is_strict,
            warns_of_undef: is_strict,
            bounds_loops: language == Language::Wgsl && !self.spirv_input.trusts_loops,
            ..self.passes
        }
    }
}
