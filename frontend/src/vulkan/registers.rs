//! Where Vulkan's sets and bindings are found among Direct3D's registers.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use midend::interface::ResourceClass;

use super::ExternalPart;

/// The space of the constant buffers that have no binding of their own.
const CONSTANTS_SPACE: u32 = 1000;

/// Why the text for a register, a binding or a layout cannot be read.
#[derive(Clone, Debug)]
pub struct LayoutError(pub(crate) String);

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LayoutError {}

/// A register, written as in HLSL: `t3` or `t3, space1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs)]
pub struct Register {
    pub class: ResourceClass,
    pub space: u32,
    pub number: u32,
}

impl Register {
    /// Reads the register of a constant buffer.
    pub fn of_constants(text: &str) -> Result<Self, LayoutError> {
        let register: Self = text.parse()?;
        if register.class != ResourceClass::CBuffer {
            return Err(LayoutError(format!("expected a b register, not '{text}'")));
        }
        Ok(register)
    }

    const fn constants(number: u32) -> Self {
        Self {
            class: ResourceClass::CBuffer,
            space: CONSTANTS_SPACE,
            number,
        }
    }

    fn read(text: &str) -> Option<Self> {
        use ResourceClass::*;
        let (register, space) = text.split_once(',').unwrap_or((text, "space0"));
        let register = register.trim();
        let class = [Srv, Uav, CBuffer, Sampler]
            .into_iter()
            .find(|class| register.starts_with(class.letter()))?;
        Some(Self {
            class,
            space: space.trim().strip_prefix("space")?.parse().ok()?,
            number: register[1..].parse().ok()?,
        })
    }
}

impl FromStr for Register {
    type Err = LayoutError;

    fn from_str(text: &str) -> Result<Self, LayoutError> {
        Self::read(text).ok_or_else(|| {
            LayoutError(format!(
                "expected a register such as t3 or b0,space1, not '{text}'"
            ))
        })
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{},space{}",
            self.class.letter(),
            self.number,
            self.space
        )
    }
}

/// A binding of a set, written `0.3`. WebGPU calls a set a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Binding {
    pub set: u32,
    pub binding: u32,
}

impl Binding {
    /// The binding and the rest of `0.3=rest`.
    pub fn split_entry(text: &str) -> Option<(Self, &str)> {
        let (key, rest) = text.split_once('=')?;
        let (set, binding) = key.trim().split_once('.')?;
        Some((
            Self {
                set: set.parse().ok()?,
                binding: binding.parse().ok()?,
            },
            rest,
        ))
    }
}

impl fmt::Display for Binding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.set, self.binding)
    }
}

/// How the resource at one binding is reached.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Bound {
    pub register: Register,
    /// The length of its array, where the layout knows it.
    pub count: Option<u32>,
    pub route: Route,
    /// Whether the user said so.
    pub is_chosen: bool,
}

impl Bound {
    pub fn chosen(register: Register, route: Route) -> Self {
        Self {
            register,
            count: None,
            route,
            is_chosen: true,
        }
    }

    /// Set N is space N, and binding M is register M.
    pub fn by_default(binding: Binding, class: ResourceClass) -> Self {
        let register = Register {
            class,
            space: binding.set,
            number: binding.binding,
        };
        Self {
            is_chosen: false,
            ..Self::chosen(register, Route::Direct)
        }
    }

    /// `None` unless this is an external texture.
    pub(super) fn external_part(self, part: ExternalPart) -> Option<Self> {
        let Route::External { parameters } = self.route else {
            return None;
        };
        let register = match part {
            ExternalPart::Plane(plane) => Register {
                number: self.register.number.saturating_add(plane),
                ..self.register
            },
            ExternalPart::Parameters => parameters,
        };
        Some(Self::chosen(register, Route::Direct))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Route {
    Direct,
    /// A root descriptor, whose bounds Direct3D does not check.
    Unchecked,
    /// Root constants, which cannot be indexed at run time either.
    RootConstants,
    /// Addresses start at one of the `words` words of the constant buffer `offsets`.
    Displaced {
        offsets: Register,
        word: u32,
        words: u32,
    },
    /// The register is a heap's, and the sampler's index in it is an element of the buffer
    /// `indices`.
    Heap {
        indices: Register,
        element: u32,
    },
    /// The register is the first of an external texture's three planes.
    External {
        parameters: Register,
    },
}

/// The registers of a module's resources.
#[derive(Clone, Debug, Hash)]
pub struct PipelineLayout {
    /// The bindings that do not have their default registers. One may have a sampler too.
    views: BTreeMap<Binding, Bound>,
    samplers: BTreeMap<Binding, Bound>,
    /// Whether it is wgpu's, in which every binding is listed and vertex inputs have another name.
    pub(crate) is_wgpu: bool,
    /// The constant buffer that holds push constants.
    pub push_constants: Option<Register>,
    /// The constant buffer that holds the number of workgroups along each axis.
    pub workgroup_count: Register,
    /// The constant buffer that holds the first vertex, the first instance and the index of a draw.
    pub draw_parameters: Option<Register>,
}

impl Default for PipelineLayout {
    fn default() -> Self {
        Self {
            views: BTreeMap::new(),
            samplers: BTreeMap::new(),
            is_wgpu: false,
            push_constants: Some(Register::constants(0)),
            workgroup_count: Register::constants(1),
            draw_parameters: None,
        }
    }
}

impl PipelineLayout {
    /// Where a shader looks for the draw's parameters by default, if no system value has them.
    pub(crate) const DRAW_PARAMETERS: Register = Register::constants(2);
    /// The constants of a local root signature.
    pub(crate) const SHADER_RECORD: Register = Register::constants(3);

    /// Takes in a choice such as `0.3=t7,space1`. A combined image and sampler has a `t` and an
    /// `s`.
    pub fn bind(&mut self, choice: &str) -> Result<(), LayoutError> {
        let Some((binding, register)) = Binding::split_entry(choice) else {
            return Err(LayoutError(format!(
                "expected SET.BINDING=REGISTER, not '{choice}'"
            )));
        };
        self.insert(binding, Bound::chosen(register.parse()?, Route::Direct));
        Ok(())
    }

    pub(crate) fn insert(&mut self, binding: Binding, bound: Bound) {
        match bound.register.class {
            ResourceClass::Sampler => self.samplers.insert(binding, bound),
            _ => self.views.insert(binding, bound),
        };
    }

    /// What is listed at `binding` for a sampler, or for anything else.
    pub(crate) fn get(&self, binding: Binding, class: ResourceClass) -> Option<Bound> {
        match class {
            ResourceClass::Sampler => self.samplers.get(&binding).copied(),
            _ => self.views.get(&binding).copied(),
        }
    }
}
