//! Where Vulkan's sets and bindings are found among Direct3D's registers.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use midend::interface::ResourceClass;

/// The space of the constant buffers that have no binding of their own.
const CONSTANTS_SPACE: u32 = 1000;

/// A register, written as in HLSL: `t3` or `t3, space1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Register {
    pub class: ResourceClass,
    pub number: u32,
    pub space: u32,
}

impl Register {
    /// Reads the register of a constant buffer.
    pub fn of_constants(text: &str) -> Result<Self, String> {
        let register: Self = text.parse()?;
        if register.class == ResourceClass::CBuffer {
            Ok(register)
        } else {
            Err(format!("expected a b register, not '{text}'"))
        }
    }

    const fn constants(number: u32) -> Self {
        Self {
            class: ResourceClass::CBuffer,
            number,
            space: CONSTANTS_SPACE,
        }
    }
}

impl FromStr for Register {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        use ResourceClass::*;
        let parse = || {
            let (register, space) = text.split_once(',').unwrap_or((text, "space0"));
            let of_class =
                |class: ResourceClass| Some((class, register.trim().strip_prefix(class.letter())?));
            let (class, number) = [Srv, Uav, CBuffer, Sampler]
                .into_iter()
                .find_map(of_class)?;
            Some(Self {
                class,
                number: number.parse().ok()?,
                space: space.trim().strip_prefix("space")?.parse().ok()?,
            })
        };
        parse().ok_or_else(|| format!("expected a register such as t3 or b0,space1, not '{text}'"))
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

/// How the resource at one binding is reached.
#[derive(Clone, Copy, Debug)]
pub(super) struct Target {
    pub register: Register,
    /// The length of its array, where the layout knows it.
    pub count: Option<u32>,
    pub route: Route,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Route {
    Direct,
    /// A root descriptor, whose bounds Direct3D does not check.
    Unchecked,
    /// Root constants, which cannot be indexed at run time either.
    RootConstants,
    /// Addresses start at a word of the constant buffer `offsets`.
    Displaced {
        offsets: Register,
        word: u32,
    },
    /// The register is that of a heap, and the sampler's index in it is an element of the buffer `indices`.
    Heap {
        indices: Register,
        element: u32,
    },
}

/// The registers of a module's resources.
#[derive(Clone, Debug)]
pub struct Layout {
    /// By set, binding, and whether it is a sampler. Any other binding is the register of that number.
    pub(super) targets: BTreeMap<(u32, u32, bool), Target>,
    /// Whether it is wgpu's, in which every binding must be listed, and vertex inputs have another name.
    pub(super) is_wgpu: bool,
    /// The constant buffer that holds push constants.
    pub push_constants: Option<Register>,
    /// The constant buffer that holds the number of workgroups along each axis.
    pub workgroup_count: Register,
    /// The constant buffer that holds the first vertex, the first instance and the index of a draw.
    pub draw_parameters: Option<Register>,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            targets: BTreeMap::new(),
            is_wgpu: false,
            push_constants: Some(Register::constants(0)),
            workgroup_count: Register::constants(1),
            draw_parameters: None,
        }
    }
}

impl Layout {
    /// Where a shader looks for the draw's parameters by default, if no system value has them.
    pub(super) const DRAW_PARAMETERS: Register = Register::constants(2);

    /// Takes in a choice such as `0.3=t7,space1`. A combined image and sampler has two, a `t` and an `s`.
    pub fn bind(&mut self, choice: &str) -> Result<(), String> {
        let ((set, binding), register) = split_entry(choice)
            .ok_or_else(|| format!("expected SET.BINDING=REGISTER, not '{choice}'"))?;
        let register: Register = register.parse()?;
        let target = Target {
            register,
            count: None,
            route: Route::Direct,
        };
        self.targets.insert(
            (set, binding, register.class == ResourceClass::Sampler),
            target,
        );
        Ok(())
    }
}

/// The set, the binding and the rest of `0.3=rest`.
pub(super) fn split_entry(text: &str) -> Option<((u32, u32), &str)> {
    let (place, rest) = text.split_once('=')?;
    let (set, binding) = place.trim().split_once('.')?;
    Some(((set.parse().ok()?, binding.parse().ok()?), rest))
}
