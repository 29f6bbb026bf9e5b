//! What a test binds, dispatches or draws, and expects.

mod read;

use crate::yaml::keywords;
use crate::{Buffer, Container, Expectation, PushConstant, Rays, Scene, Specialization};

keywords! {
    /// The HLSL type through which a shader sees a resource.
    Kind: Buffer RWBuffer StructuredBuffer RWStructuredBuffer ByteAddressBuffer RWByteAddressBuffer
        ConstantBuffer Texture1D RWTexture1D Texture2D RWTexture2D Texture3D RWTexture3D
        Texture2DArray RWTexture2DArray TextureCube TextureCubeArray Sampler SamplerComparison
        AccelerationStructure
}
keywords! {
    /// What a sampler does with coordinates outside the texture.
    Address: Clamp Repeat Mirror Border MirrorOnce
}
keywords! {
    /// How a sampler weighs neighbouring texels.
    Filter: Nearest Linear
}
keywords! {
    /// How a comparison sampler tests the reference value against a texel.
    Comparison: Never Less Equal LessEqual Greater NotEqual GreaterEqual Always
}
keywords! {
    /// How vertices form primitives.
    Topology: TriangleList PointList LineList PatchList
}

/// A family of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// `b`: constant buffers.
    Cbv,
    /// `t`: read-only views.
    Srv,
    /// `u`: writable views.
    Uav,
    /// `s`: samplers.
    Sampler,
}

impl Class {
    /// The letter of its registers.
    pub fn letter(self) -> char {
        match self {
            Self::Cbv => 'b',
            Self::Srv => 't',
            Self::Uav => 'u',
            Self::Sampler => 's',
        }
    }
}

impl Kind {
    /// The registers that this kind occupies.
    pub fn class(self) -> Class {
        use Kind::*;
        match self {
            ConstantBuffer => Class::Cbv,
            Sampler | SamplerComparison => Class::Sampler,
            RWBuffer | RWStructuredBuffer | RWByteAddressBuffer | RWTexture1D | RWTexture2D
            | RWTexture3D | RWTexture2DArray => Class::Uav,
            Buffer
            | StructuredBuffer
            | ByteAddressBuffer
            | Texture1D
            | Texture2D
            | Texture3D
            | Texture2DArray
            | TextureCube
            | TextureCubeArray
            | AccelerationStructure => Class::Srv,
        }
    }

    /// Whether the resource is made of texels with an [`Extent`](crate::Extent).
    pub fn is_texture(self) -> bool {
        use Kind::*;
        match self {
            Texture1D | RWTexture1D | Texture2D | RWTexture2D | Texture3D | RWTexture3D
            | Texture2DArray | RWTexture2DArray | TextureCube | TextureCubeArray => true,
            Buffer
            | RWBuffer
            | StructuredBuffer
            | RWStructuredBuffer
            | ByteAddressBuffer
            | RWByteAddressBuffer
            | ConstantBuffer
            | Sampler
            | SamplerComparison
            | AccelerationStructure => false,
        }
    }

    /// The size of a texture's `level`. Layers and cube faces do not shrink.
    pub fn level_size(self, [width, height, depth]: [u32; 3], level: u32) -> [u32; 3] {
        let shrink = |size: u32| (size >> level).max(1);
        let is_volume = matches!(self, Self::Texture3D | Self::RWTexture3D);
        [
            shrink(width),
            shrink(height),
            if is_volume { shrink(depth) } else { depth },
        ]
    }
}

/// Where a shader finds a resource. The resources of an array follow the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindPoint {
    /// At a register.
    Register {
        /// The register space.
        space: u32,
        /// The register's number.
        register: u32,
    },
    /// At this index of a descriptor heap.
    Heap(u32),
    /// At the register that the shader's root signature gives this parameter.
    /// [`Pipeline::apply_root_signature`] looks it up.
    Root(usize),
    /// At a binding of Vulkan, which holds a whole array.
    Descriptor {
        /// The descriptor set.
        set: u32,
        /// The binding's number.
        binding: u32,
        /// That of the resource's counter, in the same set.
        counter: Option<u32>,
    },
}

impl BindPoint {
    /// Which element of an array that starts at `first` is here.
    fn distance_from(self, first: Self) -> Option<usize> {
        let distance = match (first, self) {
            (Self::Heap(start), Self::Heap(index)) => index.checked_sub(start),
            (
                Self::Register {
                    space: own,
                    register: start,
                },
                Self::Register { space, register },
            ) if own == space => register.checked_sub(start),
            _ => None,
        };
        distance.map(|distance| distance as usize)
    }
}

/// One resource, or array of resources, made visible to the shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// How shaders see it.
    pub kind: Kind,
    /// Its index in [`Pipeline::samplers`] for a sampler, in [`Pipeline::scenes`] for a scene, else
    /// in [`Pipeline::buffers`].
    pub resource: usize,
    /// Where shaders find it.
    pub point: BindPoint,
}

/// A sampler's state. It takes the nearest level.
#[derive(Clone, Debug, PartialEq)]
pub struct Sampler {
    /// What bindings call it.
    pub name: String,
    /// One mode an axis. The border is transparent black.
    pub address: [Address; 3],
    /// The filter when the level of detail is above 0.
    pub min_filter: Filter,
    /// The filter otherwise.
    pub mag_filter: Filter,
    /// Present for a comparison sampler.
    pub comparison: Option<Comparison>,
    /// The lowest and highest level of detail.
    pub lod_range: [f32; 2],
    /// Added to every level of detail.
    pub lod_bias: f32,
}

/// One field of a vertex.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// The semantic, with its index if that is not 0.
    pub semantic: String,
    /// The type of its values.
    pub format: crate::Format,
    /// How many values it has.
    pub channels: u32,
    /// Its position in the vertex, in bytes.
    pub offset: u32,
}

/// A draw call: every vertex of one buffer, or what mesh shaders make, into one target that starts
/// as zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draw {
    /// The index of the vertex buffer. Mesh shaders have none, and run as [`Pipeline::groups`]
    /// says.
    pub vertices: Option<usize>,
    /// The fields of each vertex.
    pub attributes: Vec<Attribute>,
    /// How vertices form primitives.
    pub topology: Topology,
    /// Vertices in each patch of a `PatchList`.
    pub patch_size: u32,
    /// The index of the render target.
    pub target: usize,
}

impl Draw {
    /// Bytes from one vertex to the next: the buffer's stride, or else the end of the last field.
    pub fn vertex_size(&self, pipeline: &Pipeline) -> usize {
        let end = |field: &Attribute| {
            field.offset as usize + field.format.size() * field.channels as usize
        };
        let stride = self
            .vertices
            .map_or(0, |buffer| pipeline.buffers[buffer].element_size());
        self.attributes.iter().map(end).fold(stride, usize::max)
    }
}

/// A dispatch or draw with its resources. Running it replaces the contents of [`Self::buffers`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pipeline {
    /// Inputs, outputs and expected values.
    pub buffers: Vec<Buffer>,
    /// Every sampler.
    pub samplers: Vec<Sampler>,
    /// Every top-level acceleration structure.
    pub scenes: Vec<Scene>,
    /// What the shaders can reach.
    pub bindings: Vec<Binding>,
    /// The specialization constants that do not keep their defaults.
    pub specializations: Vec<Specialization>,
    /// The push constants.
    pub push_constants: Vec<PushConstant>,
    /// Thread groups to dispatch, unless this draws a vertex buffer.
    pub groups: [u32; 3],
    /// Present for graphics.
    pub draw: Option<Draw>,
    /// Present for a ray-tracing pipeline.
    pub rays: Option<Rays>,
    /// Comparisons to make afterwards.
    pub expectations: Vec<Expectation>,
    /// A feature that the test needs and this description leaves out. Such a pipeline must not be
    /// run.
    pub unsupported: Option<&'static str>,
}

impl Pipeline {
    /// The binding of `class` that covers `point`, and the position in its array.
    pub fn find(&self, class: Class, point: BindPoint) -> Option<(Binding, usize)> {
        for &binding in &self.bindings {
            if binding.kind.class() == class
                && let Some(element) = point.distance_from(binding.point)
                && element < self.array_size(binding)
            {
                return Some((binding, element));
            }
        }
        None
    }

    /// How many consecutive bind points `binding` fills.
    pub fn array_size(&self, binding: Binding) -> usize {
        match binding.kind {
            Kind::Sampler | Kind::SamplerComparison => 1,
            Kind::AccelerationStructure => self.scenes[binding.resource].elements.len(),
            _ => self.buffers[binding.resource].contents.len(),
        }
    }

    /// Binds the static samplers of `shader`'s root signature, and places its root constants and
    /// descriptors.
    pub fn apply_root_signature(&mut self, shader: Container) -> Result<(), String> {
        for (point, sampler) in shader.static_samplers() {
            self.bindings.push(Binding {
                kind: Kind::Sampler,
                resource: self.samplers.len(),
                point,
            });
            self.samplers.push(sampler);
        }
        for binding in &mut self.bindings {
            if let BindPoint::Root(index) = binding.point {
                binding.point = shader.root_parameter(index).ok_or_else(|| {
                    format!(
                        "parameter {index} of the shader's root signature \
                         is not a constant or descriptor"
                    )
                })?;
            }
        }
        Ok(())
    }
}
