//! What a test binds, dispatches or draws, and expects.

use crate::buffer::read_channels;
use crate::yaml::{Node, keywords};
use crate::{Buffer, Container, Expectation, Rays, Result, Scene};

keywords! {
    /// The HLSL type through which a shader sees a resource.
    Kind: Buffer RWBuffer StructuredBuffer RWStructuredBuffer ByteAddressBuffer RWByteAddressBuffer
        ConstantBuffer Texture1D RWTexture1D Texture2D RWTexture2D Texture3D RWTexture3D Texture2DArray
        RWTexture2DArray TextureCube TextureCubeArray Sampler SamplerComparison AccelerationStructure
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
        let is_buffer = matches!(
            self,
            Buffer
                | RWBuffer
                | StructuredBuffer
                | RWStructuredBuffer
                | ByteAddressBuffer
                | RWByteAddressBuffer
        );
        !is_buffer
            && self != AccelerationStructure
            && matches!(self.class(), Class::Srv | Class::Uav)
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
pub enum Place {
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
}

/// One resource, or array of resources, made visible to the shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// How shaders see it.
    pub kind: Kind,
    /// Its index in [`Pipeline::samplers`] for a sampler, in [`Pipeline::scenes`] for a scene, else in [`Pipeline::buffers`].
    pub resource: usize,
    /// Where shaders find it.
    pub place: Place,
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

/// A draw call: every vertex of one buffer, or what mesh shaders make, into one target that starts as zeros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draw {
    /// The index of the vertex buffer. Mesh shaders have none, and run as [`Pipeline::groups`] says.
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
    /// Thread groups to dispatch, unless this draws a vertex buffer.
    pub groups: [u32; 3],
    /// Present for graphics.
    pub draw: Option<Draw>,
    /// Present for a ray-tracing pipeline.
    pub rays: Option<Rays>,
    /// Comparisons to make afterwards.
    pub expectations: Vec<Expectation>,
    /// A feature that the test needs and this description leaves out. Such a pipeline must not be run.
    pub unsupported: Option<&'static str>,
}

impl Pipeline {
    /// The binding of `class` that covers `place`, and the position in its array.
    pub fn find(&self, class: Class, place: Place) -> Option<(Binding, usize)> {
        self.bindings
            .iter()
            .filter(|binding| binding.kind.class() == class)
            .find_map(|&binding| {
                let element = match (binding.place, place) {
                    (Place::Heap(first), Place::Heap(index)) => index.checked_sub(first)?,
                    (
                        Place::Register {
                            space: own,
                            register: first,
                        },
                        Place::Register { space, register },
                    ) if own == space => register.checked_sub(first)?,
                    _ => return None,
                } as usize;
                (element < self.array_size(binding)).then_some((binding, element))
            })
    }

    /// How many consecutive places `binding` fills.
    pub fn array_size(&self, binding: Binding) -> usize {
        match binding.kind {
            Kind::Sampler | Kind::SamplerComparison => 1,
            Kind::AccelerationStructure => self.scenes[binding.resource].elements.len(),
            _ => self.buffers[binding.resource].contents.len(),
        }
    }

    /// Binds the static samplers of `shader`'s root signature, and places its root constants and descriptors.
    pub fn apply_root_signature(&mut self, shader: Container) -> std::result::Result<(), String> {
        for (place, sampler) in shader.static_samplers() {
            self.bindings.push(Binding {
                kind: Kind::Sampler,
                resource: self.samplers.len(),
                place,
            });
            self.samplers.push(sampler);
        }
        for binding in &mut self.bindings {
            if let Place::Root(index) = binding.place {
                binding.place = shader.root_parameter(index).ok_or_else(|| {
                    format!(
                        "parameter {index} of the shader's root signature is not a constant or descriptor"
                    )
                })?;
            }
        }
        Ok(())
    }

    pub(crate) fn read(root: &Node) -> Result<Self> {
        root.allow_only(&[
            "Shaders",
            "Buffers",
            "Samplers",
            "AccelerationStructures",
            "DescriptorSets",
            "Results",
            "DispatchParameters",
            "Bindings",
            "RuntimeSettings",
            "RayTracingPipelineConfig",
            "HitGroups",
            "ShaderBindingTable",
        ])?;
        let mut pipeline = Self {
            buffers: root
                .items("Buffers")?
                .iter()
                .map(Buffer::read)
                .collect::<Result<_>>()?,
            samplers: root
                .items("Samplers")?
                .iter()
                .map(read_sampler)
                .collect::<Result<_>>()?,
            groups: root
                .get("DispatchParameters")
                .map_or(Ok([1; 3]), read_groups)?,
            ..Self::default()
        };
        if let Some(structures) = root.get("AccelerationStructures") {
            let read = |node| Scene::read(node, structures.items("BLAS")?, &pipeline);
            pipeline.scenes = structures
                .items("TLAS")?
                .iter()
                .map(read)
                .collect::<Result<_>>()?;
        }
        for set in root.items("DescriptorSets")? {
            for resource in set.items("Resources")? {
                pipeline.bind(
                    resource,
                    resource.field("Kind")?.choice(Kind::NAMES)?,
                    read_place(resource)?,
                )?;
            }
        }
        if let Some(settings) = root
            .get("RuntimeSettings")
            .and_then(|settings| settings.get("DirectX"))
        {
            pipeline.bind_root_parameters(settings.items("RootParameters")?)?;
        }
        pipeline.draw = root
            .get("Bindings")
            .map(|node| pipeline.read_draw(node, root))
            .transpose()?;
        pipeline.rays = root
            .get("ShaderBindingTable")
            .map(|table| Rays::read(table, root))
            .transpose()?;
        let results = root.items("Results")?.iter();
        pipeline.expectations = results
            .map(|node| Expectation::read(node, &pipeline))
            .collect::<Result<_>>()?;
        Ok(pipeline)
    }

    pub(crate) fn buffer_named(&self, name: &Node) -> Result<usize> {
        let text = name.text()?;
        let index = self.buffers.iter().position(|buffer| buffer.name == text);
        index.ok_or_else(|| name.error(format!("no buffer is named `{text}`")))
    }

    /// A buffer whose contents fill its extent exactly.
    fn texture_named(&self, name: &Node, kind: Kind) -> Result<usize> {
        let index = self.buffer_named(name)?;
        let buffer = &self.buffers[index];
        let extent = buffer
            .extent
            .ok_or_else(|| name.error("a texture needs `OutputProps`"))?;
        let texels = |level| {
            kind.level_size(extent.size, level)
                .map(u64::from)
                .iter()
                .product::<u64>()
        };
        let bytes = (0..extent.mip_levels).map(texels).sum::<u64>() * buffer.texel_size() as u64;
        if buffer
            .contents
            .iter()
            .any(|contents| (contents.len() as u64) < bytes)
        {
            return Err(name.error(format!(
                "the texture `{}` needs {bytes} bytes of data",
                buffer.name
            )));
        }
        Ok(index)
    }

    fn bind(&mut self, node: &Node, kind: Kind, place: Place) -> Result<()> {
        let name = node.field("Name")?;
        let resource = if kind.class() == Class::Sampler {
            let text = name.text()?;
            let index = self
                .samplers
                .iter()
                .position(|sampler| sampler.name == text);
            index.ok_or_else(|| name.error(format!("no sampler is named `{text}`")))?
        } else if kind == Kind::AccelerationStructure {
            let text = name.text()?;
            let index = self.scenes.iter().position(|scene| scene.name == text);
            index.ok_or_else(|| name.error(format!("no TLAS is named `{text}`")))?
        } else if kind.is_texture() {
            self.texture_named(name, kind)?
        } else {
            self.buffer_named(name)?
        };
        if kind == Kind::RWStructuredBuffer && node.choice_or("HasCounter", BOOLEANS, false)? {
            let buffer = &mut self.buffers[resource];
            buffer.counters = vec![0; buffer.contents.len()];
        }
        if node.get("TilesMapped").is_some() {
            self.unsupported = Some("tiled resources");
        }
        self.bindings.push(Binding {
            kind,
            resource,
            place,
        });
        Ok(())
    }

    fn bind_root_parameters(&mut self, parameters: &[Node]) -> Result<()> {
        for (index, parameter) in parameters.iter().enumerate() {
            match parameter.field("Kind")?.text()? {
                "Constant" => self.bind(parameter, Kind::ConstantBuffer, Place::Root(index))?,
                "RootDescriptor" => {
                    let resource = parameter.field("Resource")?;
                    self.bind(
                        resource,
                        resource.field("Kind")?.choice(Kind::NAMES)?,
                        Place::Root(index),
                    )?;
                }
                "DescriptorTable" => {}
                other => {
                    return Err(
                        parameter.error(format!("`{other}` is not a kind of root parameter"))
                    );
                }
            }
        }
        Ok(())
    }

    fn read_draw(&self, node: &Node, root: &Node) -> Result<Draw> {
        let attribute = |node: &Node| {
            Ok(Attribute {
                semantic: node.field("Name")?.text()?.to_owned(),
                format: node.field("Format")?.choice(crate::Format::NAMES)?,
                channels: read_channels(node)?,
                offset: node.number_or("Offset", 0)?,
            })
        };
        let is_mesh = |shader: &Node| shader.field("Stage").and_then(Node::text) == Ok("Mesh");
        let vertices = match root.items("Shaders")?.iter().any(is_mesh) {
            true => None,
            false => Some(self.buffer_named(node.field("VertexBuffer")?)?),
        };
        Ok(Draw {
            vertices,
            attributes: node
                .items("VertexAttributes")?
                .iter()
                .map(attribute)
                .collect::<Result<_>>()?,
            topology: node.choice_or("Topology", Topology::NAMES, Topology::TriangleList)?,
            patch_size: node.number_or("PatchControlPoints", 3)?,
            target: self.texture_named(node.field("RenderTarget")?, Kind::Texture2D)?,
        })
    }
}

const BOOLEANS: &[(&str, bool)] = &[
    ("true", true),
    ("True", true),
    ("false", false),
    ("False", false),
];

fn read_place(resource: &Node) -> Result<Place> {
    if let Some(index) = resource.get("HeapIndex") {
        return Ok(Place::Heap(index.number()?));
    }
    let binding = resource.field("DirectXBinding")?;
    Ok(Place::Register {
        space: binding.number_or("Space", 0)?,
        register: binding.field("Register")?.number()?,
    })
}

fn read_groups(parameters: &Node) -> Result<[u32; 3]> {
    match parameters.items("DispatchGroupCount")? {
        [] => Ok([1; 3]),
        [x, y, z] => Ok([x.number()?, y.number()?, z.number()?]),
        _ => Err(parameters.error("`DispatchGroupCount` takes three numbers")),
    }
}

fn read_sampler(node: &Node) -> Result<Sampler> {
    Ok(Sampler {
        name: node.field("Name")?.text()?.to_owned(),
        address: [node.choice_or("Address", Address::NAMES, Address::Clamp)?; 3],
        min_filter: node.choice_or("MinFilter", Filter::NAMES, Filter::Linear)?,
        mag_filter: node.choice_or("MagFilter", Filter::NAMES, Filter::Linear)?,
        comparison: node
            .get("ComparisonOp")
            .map(|op| op.choice(Comparison::NAMES))
            .transpose()?,
        lod_range: [
            node.number_or("MinLOD", 0.0)?,
            node.number_or("MaxLOD", f32::MAX)?,
        ],
        lod_bias: node.number_or("MipLODBias", 0.0)?,
    })
}
