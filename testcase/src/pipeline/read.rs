//! A pipeline from its YAML.

use super::{
    Address, Attribute, BindPoint, Binding, Class, Comparison, Draw, Filter, Kind, Pipeline,
    Sampler, Topology,
};
use crate::buffer::read_channels;
use crate::yaml::Node;
use crate::{Api, Buffer, Expectation, PushConstant, Rays, Result, Scene, Specialization};

impl Pipeline {
    pub(crate) fn read(root: &Node, api: Api) -> Result<Self> {
        root.allow_only(&[
            "Shaders",
            "Buffers",
            "Samplers",
            "AccelerationStructures",
            "DescriptorSets",
            "PushConstants",
            "Results",
            "DispatchParameters",
            "Bindings",
            "RuntimeSettings",
            "RayTracingPipelineConfig",
            "HitGroups",
            "ShaderBindingTable",
        ])?;
        let groups = root.read_optional("DispatchParameters", read_groups)?;
        let mut pipeline = Self {
            buffers: root.read_items("Buffers", Buffer::read)?,
            samplers: root.read_items("Samplers", read_sampler)?,
            groups: groups.unwrap_or([1; 3]),
            ..Self::default()
        };
        if let Some(structures) = root.get("AccelerationStructures") {
            let shapes = structures.items("BLAS")?;
            pipeline.scenes =
                structures.read_items("TLAS", |node| Scene::read(node, shapes, &pipeline))?;
        }
        for (set, resources) in (0..).zip(root.items("DescriptorSets")?) {
            for resource in resources.items("Resources")? {
                let kind = resource.field("Kind")?.choice(Kind::NAMES)?;
                pipeline.bind(resource, kind, read_bind_point(resource, set, api)?)?;
            }
        }
        for shader in root.items("Shaders")? {
            let values = shader.read_items("SpecializationConstants", Specialization::read)?;
            pipeline.specializations.extend(values);
        }
        for block in root.items("PushConstants")? {
            let values = block.read_items("Values", |node| PushConstant::read(node, &pipeline))?;
            pipeline.push_constants.extend(values);
        }
        if let Some(settings) = root.get("RuntimeSettings")
            && let Some(settings) = settings.get("DirectX")
        {
            pipeline.bind_root_parameters(settings.items("RootParameters")?)?;
        }
        pipeline.draw = root.read_optional("Bindings", |node| pipeline.read_draw(node, root))?;
        pipeline.rays =
            root.read_optional("ShaderBindingTable", |table| Rays::read(table, root))?;
        pipeline.expectations =
            root.read_items("Results", |node| Expectation::read(node, &pipeline))?;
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

    fn bind(&mut self, node: &Node, kind: Kind, point: BindPoint) -> Result<()> {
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
            point,
        });
        Ok(())
    }

    fn bind_root_parameters(&mut self, parameters: &[Node]) -> Result<()> {
        for (index, parameter) in parameters.iter().enumerate() {
            match parameter.field("Kind")?.text()? {
                "Constant" => self.bind(parameter, Kind::ConstantBuffer, BindPoint::Root(index))?,
                "RootDescriptor" => {
                    let resource = parameter.field("Resource")?;
                    self.bind(
                        resource,
                        resource.field("Kind")?.choice(Kind::NAMES)?,
                        BindPoint::Root(index),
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
        let vertices = if root.items("Shaders")?.iter().any(is_mesh) {
            None
        } else {
            Some(self.buffer_named(node.field("VertexBuffer")?)?)
        };
        Ok(Draw {
            vertices,
            attributes: node.read_items("VertexAttributes", attribute)?,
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

fn read_bind_point(resource: &Node, set: u32, api: Api) -> Result<BindPoint> {
    if let Some(index) = resource.get("HeapIndex") {
        return Ok(BindPoint::Heap(index.number()?));
    }
    if api == Api::Vulkan
        && let Some(binding) = resource.get("VulkanBinding")
    {
        return Ok(BindPoint::Descriptor {
            set,
            binding: binding.field("Binding")?.number()?,
            counter: binding.read_optional("CounterBinding", Node::number)?,
        });
    }
    let binding = resource.field("DirectXBinding")?;
    Ok(BindPoint::Register {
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
        comparison: node.read_optional("ComparisonOp", |op| op.choice(Comparison::NAMES))?,
        lod_range: [
            node.number_or("MinLOD", 0.0)?,
            node.number_or("MaxLOD", f32::MAX)?,
        ],
        lod_bias: node.number_or("MipLODBias", 0.0)?,
    })
}
