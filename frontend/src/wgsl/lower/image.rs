//! Textures. Direct3D checks their bounds.

use midend::ir::{Builder, Op, Type, Value, Values};
use midend::math::{self, Number};
use naga::{Expression, ImageQuery, SampleLevel};

use super::{Expr, Item, Lowering};
use crate::error::Result;
use crate::vulkan::{Detail, Image, STATUS, Sampling, Shader};

/// The size of an image's first level, as `F32`s.
pub fn float_extent(shader: &mut Shader, image: &Image) -> Values {
    let extent = shader.image_sizes(image, None).extent;
    extent
        .into_iter()
        .map(|size| shader.b.op_as(Op::UToF, Type::F32, &[size]))
        .collect()
}

/// A coordinate, kept half a texel inside `low` and `high` so that no filter reaches beyond them.
pub fn clamp_to_edge(
    b: &mut Builder,
    coordinate: Value,
    size: Value,
    low: Value,
    high: Value,
) -> Value {
    let half = b.float(Type::F32, 0.5);
    let half_texel = b.op(Op::FDiv, &[half, size]);
    let low = b.op(Op::FAdd, &[low, half_texel]);
    let high = b.op(Op::FSub, &[high, half_texel]);
    math::clamp(b, Number::Float, coordinate, low, high)
}

/// The texel in the results of a load or a sample. A depth is a scalar.
fn texel(image: &Image, mut results: Values) -> Values {
    results.truncate(if image.ty.is_depth { 1 } else { STATUS });
    results
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, image: Expr) -> Result<Image> {
        let leaves = self.value(image)?;
        self.shader.image(&leaves)
    }

    /// The coordinates and then any layer, as `ty`s.
    fn coordinates(&mut self, coordinate: Expr, layer: Option<Expr>, ty: Type) -> Result<Values> {
        let mut coordinates = self.converted(coordinate, ty)?;
        if let Some(layer) = layer {
            coordinates.extend(self.converted(layer, ty)?);
        }
        Ok(coordinates)
    }

    pub(super) fn texel_coordinates(
        &mut self,
        coordinate: Expr,
        layer: Option<Expr>,
    ) -> Result<Values> {
        self.coordinates(coordinate, layer, Type::I32)
    }

    fn optional_word(&mut self, expr: Option<Expr>) -> Result<Option<Value>> {
        match expr {
            Some(expr) => Ok(Some(self.word(expr)?)),
            None => Ok(None),
        }
    }

    pub(super) fn load_texel(
        &mut self,
        image: Expr,
        coordinate: Expr,
        layer: Option<Expr>,
        level: Option<Expr>,
    ) -> Result<Values> {
        let coordinates = self.texel_coordinates(coordinate, layer)?;
        if let Item::External(index) = self.item(image)? {
            return self.externals[index].load(&mut self.shader, &coordinates);
        }
        let image = self.image(image)?;
        let level = self.optional_word(level)?;
        Ok(texel(
            &image,
            self.shader.read_texel(&image, &coordinates, level),
        ))
    }

    pub(super) fn query_image(&mut self, image: Expr, query: ImageQuery) -> Result<Values> {
        if let Item::External(index) = self.item(image)? {
            return self.externals[index].size(&mut self.shader);
        }
        let image = self.image(image)?;
        let level = match query {
            ImageQuery::Size { level } => self.optional_word(level)?,
            ImageQuery::NumLevels | ImageQuery::NumLayers | ImageQuery::NumSamples => None,
        };
        let sizes = self.shader.image_sizes(&image, level);
        let count = match query {
            ImageQuery::Size { .. } => return Ok(sizes.extent),
            ImageQuery::NumLevels => sizes.levels,
            ImageQuery::NumLayers => sizes
                .layers
                .expect("naga has checked that this is an array"),
            ImageQuery::NumSamples => sizes.samples,
        };
        Ok(Values::from_slice(&[count]))
    }

    pub(super) fn sample(&mut self, expression: &Expression) -> Result<Values> {
        let &Expression::ImageSample {
            image,
            sampler,
            gather,
            coordinate,
            array_index,
            offset,
            level,
            depth_ref,
            clamp_to_edge: is_clamped,
        } = expression
        else {
            unreachable!("this is no sample")
        };
        let mut coordinates = self.coordinates(coordinate, array_index, Type::F32)?;
        let sampler = self.value(sampler)?;
        let sampler = self.shader.sampler(&sampler, depth_ref.is_some())?;
        if let Item::External(index) = self.item(image)? {
            return self.externals[index].sample(&mut self.shader, sampler, &coordinates);
        }
        let image = self.image(image)?;
        if is_clamped {
            let extent = float_extent(&mut self.shader, &image);
            let b = &mut self.shader.b;
            let low = b.float(Type::F32, 0.0);
            let high = b.float(Type::F32, 1.0);
            for (coordinate, size) in coordinates.iter_mut().zip(extent) {
                *coordinate = clamp_to_edge(b, *coordinate, size, low, high);
            }
        }
        let reference = match depth_ref {
            Some(reference) => Some(self.float(reference)?),
            None => None,
        };
        let offset = self.optional_value(offset)?;
        let sampling = Sampling {
            image,
            sampler,
            coordinates,
            reference,
        };
        if let Some(channel) = gather {
            let mut results =
                sampling.gather(&mut self.shader.b, offset.as_deref(), channel as u32);
            results.truncate(STATUS);
            return Ok(results);
        }
        let detail = self.detail(level)?;
        Ok(texel(
            &image,
            sampling.sample(&mut self.shader.b, offset.as_deref(), detail, None),
        ))
    }

    fn float(&mut self, expr: Expr) -> Result<Value> {
        Ok(self.converted(expr, Type::F32)?[0])
    }

    fn detail(&mut self, level: SampleLevel) -> Result<Detail> {
        Ok(match level {
            SampleLevel::Auto => Detail::Implicit,
            SampleLevel::Zero => Detail::Level(self.shader.b.float(Type::F32, 0.0)),
            SampleLevel::Exact(level) => Detail::Level(self.float(level)?),
            SampleLevel::Bias(bias) => Detail::Bias(self.float(bias)?),
            SampleLevel::Gradient { x, y } => {
                Detail::Gradients([self.converted(x, Type::F32)?, self.converted(y, Type::F32)?])
            }
        })
    }
}
