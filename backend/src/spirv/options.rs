//! What `-spirv`'s flags ask of the module.

use std::fmt;
use std::str::FromStr;

use midend::interface::ResourceClass;

use crate::dxil::Denormals;

/// The version of Vulkan that is to take the module: `-fspv-target-env`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Environment {
    #[default]
    Vulkan1_0,
    Vulkan1_1,
    /// With `VK_KHR_spirv_1_4`.
    Vulkan1_1Spirv1_4,
    Vulkan1_2,
    Vulkan1_3,
    Vulkan1_4,
}

impl Environment {
    /// Each one, with its name and the `x` of its SPIR-V 1.x.
    const ALL: [(Self, &str, u8); 6] = [
        (Self::Vulkan1_0, "vulkan1.0", 0),
        (Self::Vulkan1_1, "vulkan1.1", 3),
        (Self::Vulkan1_1Spirv1_4, "vulkan1.1spirv1.4", 4),
        (Self::Vulkan1_2, "vulkan1.2", 5),
        (Self::Vulkan1_3, "vulkan1.3", 6),
        (Self::Vulkan1_4, "vulkan1.4", 6),
    ];

    fn row(self) -> (Self, &'static str, u8) {
        let row = Self::ALL.into_iter().find(|&(known, ..)| known == self);
        row.expect("all are listed")
    }

    /// The `x` of its SPIR-V 1.x.
    pub fn spirv_version(self) -> u8 {
        let (_, _, version) = self.row();
        version
    }

    /// The oldest one that takes SPIR-V 1.`version`.
    pub(super) fn first_with(version: u8) -> Self {
        let row = Self::ALL.into_iter().find(|&(.., has)| has >= version);
        let (environment, ..) = row.expect("the newest has every version");
        environment
    }
}

impl FromStr for Environment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((environment, ..)) = Self::ALL.into_iter().find(|&(_, name, _)| name == text) {
            return Ok(environment);
        }
        let known = Self::ALL.map(|(_, name, _)| name).join(", ");
        Err(format!("expected one of {known}, found '{text}'"))
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (_, name, _) = self.row();
        f.write_str(name)
    }
}

/// The values of `-fspv-extension`. Without any, a module may use whichever it needs.
#[derive(Clone, Debug, Default, Hash)]
pub struct Extensions(pub Vec<String>);

impl Extensions {
    /// Whether the user named it, alone or as one of `KHR`.
    pub(super) fn names(&self, extension: &str) -> bool {
        let is_khr = extension.starts_with("SPV_KHR_");
        self.0.iter().any(|given| {
            given.eq_ignore_ascii_case(extension) || is_khr && given.eq_ignore_ascii_case("KHR")
        })
    }

    pub(super) fn allows(&self, extension: &str) -> bool {
        self.0.is_empty() || self.names(extension)
    }
}

/// A binding of a descriptor set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
}

/// `-fvk-t-shift` or its like.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Shift {
    /// The letter of the registers that move.
    pub class: ResourceClass,
    /// What is added to their numbers.
    pub by: u32,
    /// Their space, or `None` for all.
    pub space: Option<u32>,
}

/// `-fvk-bind-register`.
#[derive(Clone, Copy, Debug, Hash)]
#[allow(missing_docs)]
pub struct RegisterBinding {
    pub class: ResourceClass,
    pub register: u32,
    pub space: u32,
    pub slot: Slot,
}

/// Where the arrays that stand for Direct3D's descriptor heaps are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Heaps {
    pub resources: Option<Slot>,
    pub samplers: Option<Slot>,
    pub counters: Option<Slot>,
}

/// What a debugger is told.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DebugInfo {
    /// The names of the source files.
    pub files: bool,
    /// Their text too.
    pub sources: bool,
    /// The line of each instruction too.
    pub lines: bool,
    /// The arguments of the compilation.
    pub arguments: Option<Vec<String>>,
}

/// The settings of the SPIR-V writer.
#[derive(Clone, Debug, Default, Hash)]
pub struct Options {
    /// `-fspv-target-env`.
    pub environment: Environment,
    /// `-fspv-extension`.
    pub extensions: Extensions,
    /// `-fspv-entrypoint-name`.
    pub entry_name: Option<String>,
    /// Of two for the same registers, the later holds.
    pub shifts: Vec<Shift>,
    /// `-fvk-auto-shift-bindings`: shifts also move resources that have no register.
    pub shifts_automatic_bindings: bool,
    /// If there are any, every resource needs one.
    pub registers: Vec<RegisterBinding>,
    /// `-fvk-bind-globals`.
    pub globals: Option<Slot>,
    /// `-fvk-bind-resource-heap` and its like.
    pub heaps: Heaps,
    /// `-auto-binding-space`.
    pub default_set: u32,
    /// `-fspv-flatten-resource-arrays`: each element takes a binding of its own.
    pub flattens_resource_arrays: bool,
    /// `-fspv-use-unknown-image-format`.
    pub leaves_formats_unknown: bool,
    /// `-fspv-preserve-bindings`.
    pub keeps_unused_resources: bool,
    /// `-fspv-preserve-interface`.
    pub keeps_unused_inputs: bool,
    /// `-fvk-stage-io-order=alpha`.
    pub sorts_locations: bool,
    /// `-fvk-invert-y`.
    pub inverts_y: bool,
    /// `-fvk-use-dx-position-w`.
    pub inverts_position_w: bool,
    /// `-fvk-support-nonzero-base-instance`.
    pub subtracts_base_instance: bool,
    /// `-fvk-support-nonzero-base-vertex`.
    pub subtracts_base_vertex: bool,
    /// `-fspv-enable-maximal-reconvergence`.
    pub reconverges_maximally: bool,
    /// `-fspv-reflect`.
    pub reflects: bool,
    /// `-Gis`.
    pub ieee_strict: bool,
    /// `-denorm`.
    pub denormals: Option<Denormals>,
    /// `-Zi` and `-fspv-debug`.
    pub debug: DebugInfo,
}
