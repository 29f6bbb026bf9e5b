//! External textures, such as frames of video.
//!
//! wgpu binds one as three planes and a uniform buffer, naga's `NagaExternalTextureParams`, which
//! says how many planes are in use, where the picture lies in them, and how to get its colours.

use midend::ir::{Builder, FloatPredicate, Hint, IntPredicate, Op, Type, Value, Values};
use midend::math::{self, Number};
use naga::GlobalVariable;

use super::globals::declaration;
use super::image::{clamp_to_edge, float_extent};
use super::{Item, Lowering};
use crate::error::Result;
use crate::memory::Offset;
use crate::vulkan::{
    Declaration, Detail, ExternalPart, Image, Place, STATUS, Sampling, Shader, Space, TypeId,
};

/// The members of the uniform buffer, by their indices.
#[derive(Clone, Copy)]
enum Parameter {
    /// `mat4x4f`, from `(y, u, v, 1)` to the source's red, green and blue.
    YuvConversion = 0,
    /// `mat3x3f`, between linear colours.
    GamutConversion = 1,
    SourceTransfer = 2,
    DestinationTransfer = 3,
    /// `mat3x2f`, for coordinates from 0 to 1.
    SampleTransform = 4,
    /// `mat3x2f`, for those of texels.
    LoadTransform = 5,
    /// Zeros mean the size of the first plane.
    Size = 6,
    /// 1 for RGBA, 2 for Y and UV, 3 for Y, U and V.
    PlaneCount = 7,
}

#[derive(Clone, Copy)]
pub struct External {
    planes: [Place; 3],
    parameters: Place,
}

/// From linear light to its encoding: `k * x` below `b`, and from there `a * x^(1/g) - (a - 1)`.
struct Transfer {
    a: Value,
    b: Value,
    g: Value,
    k: Value,
}

impl Transfer {
    fn new(leaves: &[Value]) -> Self {
        let &[a, b, g, k] = leaves else {
            unreachable!("a transfer function has four numbers")
        };
        Self { a, b, g, k }
    }

    fn offset(&self, b: &mut Builder) -> Value {
        let one = b.float(Type::F32, 1.0);
        b.op(Op::FSub, &[self.a, one])
    }

    fn encode(&self, b: &mut Builder, linear: Value) -> Value {
        let is_dark = b.fcmp(FloatPredicate::Olt, linear, self.b);
        let dark = b.op(Op::FMul, &[self.k, linear]);
        let exponent = math::reciprocal(b, self.g);
        let power = math::pow(b, linear, exponent);
        let scaled = b.op(Op::FMul, &[self.a, power]);
        let offset = self.offset(b);
        let bright = b.op(Op::FSub, &[scaled, offset]);
        b.select(is_dark, dark, bright)
    }

    fn decode(&self, b: &mut Builder, encoded: Value) -> Value {
        let threshold = b.op(Op::FMul, &[self.k, self.b]);
        let is_dark = b.fcmp(FloatPredicate::Olt, encoded, threshold);
        let dark = b.op(Op::FDiv, &[encoded, self.k]);
        let offset = self.offset(b);
        let scaled = b.op(Op::FAdd, &[encoded, offset]);
        let power = b.op(Op::FDiv, &[scaled, self.a]);
        let bright = math::pow(b, power, self.g);
        b.select(is_dark, dark, bright)
    }
}

/// `matrix * vector`.
fn transform(b: &mut Builder, matrix: &[Value], vector: &[Value]) -> Values {
    math::matrix_product(b, Number::Float, vector, matrix, vector.len())
}

/// A point under a `mat3x2f`.
fn transform_point(b: &mut Builder, matrix: &[Value], x: Value, y: Value) -> Values {
    let one = b.float(Type::F32, 1.0);
    transform(b, matrix, &[x, y, one])
}

impl Lowering<'_> {
    /// `plane` is the type of each plane.
    pub(super) fn declare_external(
        &mut self,
        variable: &GlobalVariable,
        plane: TypeId,
    ) -> Result<Item> {
        let parameters = self.module.special_types.external_texture_params;
        let parameters =
            self.ty(parameters.expect("naga adds this type with an external texture"))?;
        let mut declare = |ty, space, part| {
            let mut declaration = Declaration {
                external: Some(part),
                ..declaration(variable, ty, space)
            };
            match part {
                ExternalPart::Plane(0) => {}
                ExternalPart::Plane(plane) => declaration.name += &format!(".plane{plane}"),
                ExternalPart::Parameters => declaration.name += ".parameters",
            }
            self.shader.declare_resource(declaration)
        };
        let [first, second, third] =
            [0, 1, 2].map(|index| declare(plane, Space::Handle, ExternalPart::Plane(index)));
        let external = External {
            planes: [first?, second?, third?],
            parameters: declare(parameters, Space::Uniform, ExternalPart::Parameters)?,
        };
        self.externals.push(external);
        Ok(Item::External(self.externals.len() - 1))
    }
}

impl External {
    fn parameter(&self, shader: &mut Shader, parameter: Parameter) -> Result<Values> {
        let member = shader.part_of(self.parameters, Offset::constant(parameter as u32))?;
        shader.load(member)
    }

    fn plane(&self, shader: &mut Shader, index: usize) -> Result<Image> {
        let leaves = shader.load(self.planes[index])?;
        shader.image(&leaves)
    }

    pub fn size(&self, shader: &mut Shader) -> Result<Values> {
        let first = self.plane(shader, 0)?;
        let whole = shader.image_sizes(&first, None).extent;
        let given = self.parameter(shader, Parameter::Size)?;
        let b = &mut shader.b;
        let either = b.op(Op::Or, &given);
        let is_given = math::is_nonzero(b, either);
        Ok(given
            .into_iter()
            .zip(whole)
            .map(|(given, whole)| b.select(is_given, given, whole))
            .collect())
    }

    /// `textureLoad`, which clamps its coordinates.
    pub fn load(&self, shader: &mut Shader, coordinates: &[Value]) -> Result<Values> {
        let size = self.size(shader)?;
        let matrix = self.parameter(shader, Parameter::LoadTransform)?;
        let first = self.plane(shader, 0)?;
        let first_extent = float_extent(shader, &first);
        let b = &mut shader.b;
        let [x, y] = [0, 1].map(|axis| {
            let last = b.op_imm(Op::Sub, size[axis], 1);
            let inside = b.op(Op::UMin, &[coordinates[axis], last]);
            b.op_as(Op::UToF, Type::F32, &[inside])
        });
        let point = transform_point(b, &matrix, x, y);
        let point = [0, 1].map(|axis| b.op(Op::RoundEven, &[point[axis]]));
        self.colour(shader, |shader, plane| {
            // The other planes may have fewer texels.
            let extent = float_extent(shader, plane);
            let b = &mut shader.b;
            let texel = [0, 1].map(|axis| {
                let mut at = point[axis];
                if plane.variable != first.variable {
                    let scaled = b.op(Op::FMul, &[at, extent[axis]]);
                    at = b.op(Op::FDiv, &[scaled, first_extent[axis]]);
                }
                b.op_as(Op::FToU, Type::I32, &[at])
            });
            shader.read_texel(plane, &texel, None)
        })
    }

    /// `textureSampleBaseClampToEdge`.
    pub fn sample(
        &self,
        shader: &mut Shader,
        sampler: Value,
        coordinates: &[Value],
    ) -> Result<Values> {
        let matrix = self.parameter(shader, Parameter::SampleTransform)?;
        let b = &mut shader.b;
        let zero = b.float(Type::F32, 0.0);
        let one = b.float(Type::F32, 1.0);
        let point = transform_point(b, &matrix, coordinates[0], coordinates[1]);
        // The transform may crop, turn and mirror the picture, so either corner may be the lower.
        let start = transform_point(b, &matrix, zero, zero);
        let end = transform_point(b, &matrix, one, one);
        let low = [0, 1].map(|axis| b.op(Op::FMin, &[start[axis], end[axis]]));
        let high = [0, 1].map(|axis| b.op(Op::FMax, &[start[axis], end[axis]]));
        self.colour(shader, |shader, &image| {
            let extent = float_extent(shader, &image);
            let b = &mut shader.b;
            let inside = (0..2)
                .map(|axis| clamp_to_edge(b, point[axis], extent[axis], low[axis], high[axis]));
            let sampling = Sampling {
                image,
                sampler,
                coordinates: inside.collect(),
                reference: None,
            };
            sampling.sample(b, None, Detail::Level(zero), None)
        })
    }

    /// The colour at one point, at which `read` gives the texel of a plane.
    fn colour(
        &self,
        shader: &mut Shader,
        read: impl Fn(&mut Shader, &Image) -> Values,
    ) -> Result<Values> {
        let read_plane = |shader: &mut Shader, index| -> Result<Values> {
            let plane = self.plane(shader, index)?;
            Ok(read(shader, &plane))
        };
        let first = read_plane(shader, 0)?;
        let count = self.parameter(shader, Parameter::PlaneCount)?[0];
        let is_rgba = shader.b.op_imm(Op::ICmp(IntPredicate::Eq), count, 1);
        let formats = shader.b.begin_if(is_rgba, Hint::None);
        shader.b.exit(formats, &first[..STATUS]);
        shader.b.begin_else();

        let second = read_plane(shader, 1)?;
        let is_interleaved = shader.b.op_imm(Op::ICmp(IntPredicate::Eq), count, 2);
        let chroma = shader.b.begin_if(is_interleaved, Hint::None);
        shader.b.exit(chroma, &[second[1]]);
        shader.b.begin_else();
        let third = read_plane(shader, 2)?;
        shader.b.exit(chroma, &[third[0]]);
        let v = shader.b.end()[0];

        let rgba = self.convert_yuv(shader, [first[0], second[0], v])?;
        shader.b.exit(formats, &rgba);
        Ok(shader.b.end())
    }

    fn convert_yuv(&self, shader: &mut Shader, [y, u, v]: [Value; 3]) -> Result<[Value; 4]> {
        let to_rgb = self.parameter(shader, Parameter::YuvConversion)?;
        let gamut = self.parameter(shader, Parameter::GamutConversion)?;
        let source = Transfer::new(&self.parameter(shader, Parameter::SourceTransfer)?);
        let destination = Transfer::new(&self.parameter(shader, Parameter::DestinationTransfer)?);
        let b = &mut shader.b;
        let one = b.float(Type::F32, 1.0);
        let encoded = transform(b, &to_rgb, &[y, u, v, one]);
        let linear = [0, 1, 2].map(|channel| source.decode(b, encoded[channel]));
        let linear = transform(b, &gamut, &linear);
        let [red, green, blue] = [0, 1, 2].map(|channel| destination.encode(b, linear[channel]));
        Ok([red, green, blue, one])
    }
}
