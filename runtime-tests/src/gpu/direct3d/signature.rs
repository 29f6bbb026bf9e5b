//! The root signature of a run: the shaders' own, or else one with a table for what each stage
//! declares.

use super::Device;
use super::api::{
    self, DescriptorRange, ParameterType, RangeType, RootSignatureDesc, Visibility, Zeroed,
};
use anyhow::{Context, Result};
use testcase::{BindPoint, Class, Container, Declaration, Pipeline, Stage};

pub struct Signature {
    pub raw: api::RootSignature,
    pub parameters: Vec<Parameter>,
}

pub enum Parameter {
    Table(Vec<DescriptorRange>),
    Constants { point: BindPoint, count: u32 },
    Descriptor { point: BindPoint, class: Class },
}

impl Signature {
    pub fn new(device: &Device, pipeline: &Pipeline, shaders: &[Container]) -> Result<Self> {
        let bytes = match shaders.iter().find(|shader| shader.part("RTS0").is_some()) {
            Some(shader) => shader.0.to_vec(),
            None => generate(device, pipeline, shaders)?,
        };
        let raw = unsafe {
            api::create("make a root signature", |id, signature| {
                device
                    .raw
                    .create_root_signature(0, bytes.as_ptr(), bytes.len(), id, signature)
            })
        }?;
        Ok(Self {
            raw,
            parameters: read_parameters(device, &bytes)?,
        })
    }
}

pub fn class_of(range: &DescriptorRange) -> Class {
    match range.range_type {
        RangeType::SRV => Class::Srv,
        RangeType::UAV => Class::Uav,
        RangeType::CBV => Class::Cbv,
        _ => Class::Sampler,
    }
}

fn generate(device: &Device, pipeline: &Pipeline, shaders: &[Container]) -> Result<Vec<u8>> {
    let mut tables = Vec::new();
    for shader in shaders {
        let visibility = match shader.stage() {
            Some(Stage::Vertex) => Visibility::VERTEX,
            Some(Stage::Hull) => Visibility::HULL,
            Some(Stage::Domain) => Visibility::DOMAIN,
            Some(Stage::Geometry) => Visibility::GEOMETRY,
            Some(Stage::Pixel) => Visibility::PIXEL,
            _ => Visibility::ALL,
        };
        let mut views = Vec::new();
        let mut samplers = Vec::new();
        for declaration in shader
            .declarations()
            .context("the container's PSV0 part cannot be read")?
        {
            let range = range_of(&declaration);
            match declaration.class {
                // Nothing can follow an unbounded range.
                _ if range.count == DescriptorRange::UNBOUNDED => {
                    tables.push((vec![range], visibility))
                }
                Class::Sampler => samplers.push(range),
                _ => views.push(range),
            }
        }
        tables.extend([(views, visibility), (samplers, visibility)]);
    }
    let parameters: Vec<_> = tables
        .iter()
        .filter(|(ranges, _)| !ranges.is_empty())
        .map(|(ranges, visibility)| api::RootParameter {
            parameter_type: ParameterType::TABLE,
            payload: api::RootPayload {
                table: api::RootTable {
                    count: ranges.len() as u32,
                    ranges: ranges.as_ptr(),
                },
            },
            visibility: *visibility,
        })
        .collect();
    let description = RootSignatureDesc {
        count: parameters.len() as u32,
        parameters: parameters.as_ptr(),
        flags: flags_for(pipeline),
        ..Zeroed::zeroed()
    };
    unsafe { device.library.serialize(&description) }
}

fn range_of(declaration: &Declaration) -> DescriptorRange {
    DescriptorRange {
        range_type: match declaration.class {
            Class::Srv => RangeType::SRV,
            Class::Uav => RangeType::UAV,
            Class::Cbv => RangeType::CBV,
            Class::Sampler => RangeType::SAMPLER,
        },
        count: declaration.count.unwrap_or(DescriptorRange::UNBOUNDED),
        register: declaration.register,
        space: declaration.space,
        offset: DescriptorRange::APPEND,
    }
}

fn flags_for(pipeline: &Pipeline) -> u32 {
    let mut flags = if pipeline.draw.is_some() {
        RootSignatureDesc::ALLOWS_INPUT_LAYOUT
    } else {
        0
    };
    for binding in pipeline
        .bindings
        .iter()
        .filter(|binding| matches!(binding.point, BindPoint::Heap(_)))
    {
        flags |= match binding.kind.class() {
            Class::Sampler => RootSignatureDesc::INDEXES_SAMPLER_HEAP,
            _ => RootSignatureDesc::INDEXES_VIEW_HEAP,
        };
    }
    flags
}

/// The API itself reads the signature, so that what is bound follows its understanding and not
/// ours.
fn read_parameters(device: &Device, container: &[u8]) -> Result<Vec<Parameter>> {
    let reader = device.library.deserialize(container)?;
    let mut versioned = std::ptr::null();
    unsafe {
        reader
            .at_version(api::ROOT_SIGNATURE_1_0, &mut versioned)
            .check("convert a root signature")?;
        let description = (*versioned).description;
        let parameter = |index| read_parameter(&*description.parameters.add(index));
        Ok((0..description.count as usize).map(parameter).collect())
    }
}

unsafe fn read_parameter(parameter: &api::RootParameter) -> Parameter {
    if parameter.parameter_type == ParameterType::TABLE {
        let table = unsafe { parameter.payload.table };
        return Parameter::Table(
            (0..table.count as usize)
                .map(|at| unsafe { *table.ranges.add(at) })
                .collect(),
        );
    }
    let single = unsafe { &parameter.payload.single };
    let point = BindPoint::Register {
        space: single.space,
        register: single.register,
    };
    match parameter.parameter_type {
        ParameterType::CONSTANTS => Parameter::Constants {
            point,
            count: single.count,
        },
        ParameterType::CBV => Parameter::Descriptor {
            point,
            class: Class::Cbv,
        },
        ParameterType::SRV => Parameter::Descriptor {
            point,
            class: Class::Srv,
        },
        _ => Parameter::Descriptor {
            point,
            class: Class::Uav,
        },
    }
}
