//! Images: their types in Direct3D, their sizes, and single texels.

use midend::interface::{Component, Contents, ResourceClass, ResourceKind};
use midend::ir::{Flags, Op, Type, Value, Values};
use rspirv::spirv::Dim;

use super::resource::{VariableId, View};
use super::{Kind, Place, Root, Shader, TypeId, describe};
use crate::error::Result;
use crate::memory::Scalar;

/// Where the status is among the results of a load, a sample or a gather.
pub const STATUS: usize = 4;

/// What the format of a storage image tells a shader.
#[derive(Clone, Copy, PartialEq)]
pub struct Channels {
    pub count: u8,
    /// What they hold, if the sampled type does not say.
    pub normalized: Option<Component>,
}

impl Channels {
    pub const fn plain(count: u8) -> Self {
        Self {
            count,
            normalized: None,
        }
    }

    pub const fn unorm(count: u8) -> Self {
        Self {
            count,
            normalized: Some(Component::UNormF32),
        }
    }

    pub const fn snorm(count: u8) -> Self {
        Self {
            count,
            normalized: Some(Component::SNormF32),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct ImageType {
    pub sampled: Scalar,
    pub dim: Dim,
    pub is_depth: bool,
    pub is_arrayed: bool,
    pub is_multisampled: bool,
    pub is_storage: bool,
    /// Four plain ones, unless it is a storage image with a format.
    pub channels: Channels,
}

impl ImageType {
    /// A cube that is not sampled is an array of its faces.
    pub fn resource_kind(&self) -> Result<ResourceKind> {
        use ResourceKind::*;
        let either = |single, array| if self.is_arrayed { array } else { single };
        Ok(match self.dim {
            Dim::Dim2D | Dim::DimSubpassData if self.is_multisampled => {
                either(Texture2DMS, Texture2DMSArray)
            }
            dim if self.is_multisampled => refuse!("Direct3D has no such image of {dim:?}"),
            Dim::Dim1D => either(Texture1D, Texture1DArray),
            Dim::Dim2D | Dim::DimSubpassData => either(Texture2D, Texture2DArray),
            Dim::DimCube if self.is_storage => Texture2DArray,
            Dim::DimCube => either(TextureCube, TextureCubeArray),
            Dim::Dim3D if !self.is_arrayed => Texture3D,
            Dim::DimBuffer if !self.is_arrayed => TypedBuffer,
            dim => refuse!("Direct3D has no such image of {dim:?}"),
        })
    }

    pub fn contents(&self) -> Contents {
        let component = match self.channels.normalized {
            Some(normalized) if self.sampled.ty == Type::F32 => normalized,
            _ => describe::component(self.sampled),
        };
        Contents::Texels {
            component,
            count: self.channel_count(),
            samples: 0,
        }
    }

    fn channel_count(&self) -> u8 {
        if self.sampled.ty == Type::I64 {
            1
        } else {
            self.channels.count
        }
    }

    /// How many coordinates pick a point, its layer aside.
    pub fn axes(&self) -> usize {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        }
    }

    pub fn is_cube(&self) -> bool {
        self.dim == Dim::DimCube
    }

    /// Whether it has mip levels, and so can be sampled.
    pub fn has_levels(&self) -> bool {
        !(self.is_storage || self.is_multisampled || self.dim == Dim::DimBuffer)
    }
}

/// An image that is about to be used.
#[derive(Clone, Copy)]
pub struct Image {
    pub ty: ImageType,
    pub handle: Value,
    pub variable: VariableId,
    class: ResourceClass,
}

/// The target of a pointer to a texel.
#[derive(Clone, Copy)]
pub struct Texel {
    /// The leaves of the image.
    pub image: [Value; 2],
    pub coordinates: [Value; 3],
}

/// What a query of an image gives, as `I32`s.
pub struct Sizes {
    /// Its width, and its height and depth if it has them. A cube has those of a face.
    pub extent: Values,
    pub layers: Option<Value>,
    pub levels: Value,
    pub samples: Value,
}

impl Shader<'_> {
    /// The image that some leaves start with.
    pub fn image(&mut self, leaves: &[Value]) -> Result<Image> {
        let (variable, Kind::Image(ty) | Kind::SampledImage(ty)) = self.variable_of(leaves[0])?
        else {
            refuse!("this is not an image");
        };
        let (handle, class) = self.handle(variable, View::Contents, leaves[1])?;
        Ok(Image {
            ty,
            handle,
            variable,
            class,
        })
    }

    /// At a mip level, or else at the first.
    pub fn image_sizes(&mut self, image: &Image, level: Option<Value>) -> Sizes {
        let ty = image.ty;
        let b = &mut self.b;
        let level = if ty.has_levels() {
            level.unwrap_or_else(|| b.i32(0))
        } else {
            b.absent(Type::I32)
        };
        let mut sizes = b.emit(Op::GetDimensions, &[image.handle, level]);
        if ty.is_cube() && ty.is_storage {
            sizes[2] = b.op_imm(Op::UDiv, sizes[2], 6);
        }
        let axes = if ty.is_cube() { 2 } else { ty.axes() };
        let one = b.i32(1);
        Sizes {
            extent: Values::from_slice(&sizes[..axes]),
            layers: ty.is_arrayed.then(|| sizes[axes]),
            levels: if ty.has_levels() { sizes[3] } else { one },
            samples: if ty.is_multisampled { sizes[3] } else { one },
        }
    }

    /// Up to three `I32`s as the three operands of an access to a texel.
    fn padded_coordinates(&mut self, coordinates: &[Value]) -> [Value; 3] {
        let absent = self.b.absent(Type::I32);
        std::array::from_fn(|axis| coordinates.get(axis).copied().unwrap_or(absent))
    }

    /// Gives four values and a status. `level` is the sample if the image is multisampled.
    pub fn read_texel(
        &mut self,
        image: &Image,
        coordinates: &[Value],
        level: Option<Value>,
    ) -> Values {
        let [x, y, z] = self.padded_coordinates(coordinates);
        let ty = image.ty.sampled.ty;
        let absent = self.b.absent(Type::I32);
        let level = if image.ty.is_multisampled || image.ty.has_levels() {
            level.unwrap_or_else(|| self.b.i32(0))
        } else {
            absent
        };
        let is_volatile = self.b.flags.contains(Flags::VOLATILE);
        let flags = if is_volatile {
            Flags::empty()
        } else {
            self.load_flags(image.variable, image.class)
        };
        let mut results = self.with_flags(flags, |this| match image.ty.dim {
            Dim::DimBuffer => this.b.emit_as(Op::BufferLoad, ty, &[image.handle, x]),
            _ => this.b.emit_as(
                Op::TextureLoad,
                ty,
                &[image.handle, level, x, y, z, absent, absent, absent],
            ),
        });
        // The channels that a format lacks read as 0, 0, 0, 1.
        let zero = self.b.int(ty, 0);
        let one = if ty.is_float() {
            self.b.float(ty, 1.0)
        } else {
            self.b.int(ty, 1)
        };
        let count = image.ty.channel_count().into();
        results[count..STATUS].copy_from_slice(&[zero, zero, zero, one][count..]);
        results
    }

    /// `texel` is repeated to fill four channels.
    pub fn write_texel(
        &mut self,
        image: &Image,
        coordinates: &[Value],
        sample: Option<Value>,
        texel: &[Value],
    ) -> Result {
        ensure!(
            image.class == ResourceClass::Uav,
            "only a storage image can be written"
        );
        let [x, y, z] = self.padded_coordinates(coordinates);
        let sampled = image.ty.sampled;
        let [r, g, b, a] = std::array::from_fn(|channel| {
            sampled.resize(&mut self.b, texel[channel % texel.len()], sampled.ty)
        });
        let handle = image.handle;
        let flags = if self.is_volatile(image.variable) {
            Flags::VOLATILE
        } else {
            Flags::empty()
        };
        self.with_flags(flags, |this| {
            if image.ty.dim == Dim::DimBuffer {
                this.b.emit(Op::BufferStore, &[handle, x, r, g, b, a])
            } else if image.ty.is_multisampled {
                let sample = sample.unwrap_or_else(|| this.b.i32(0));
                this.b.emit(
                    Op::TextureStoreSample,
                    &[handle, x, y, z, r, g, b, a, sample],
                )
            } else {
                this.b
                    .emit(Op::TextureStore, &[handle, x, y, z, r, g, b, a])
            }
        });
        Ok(())
    }

    /// A place for atomic operations on a texel of the image that has these leaves. `ty` is a
    /// scalar.
    pub fn texel_place(
        &mut self,
        leaves: &[Value],
        coordinates: &[Value],
        ty: TypeId,
    ) -> Result<Place> {
        let image = self.image(leaves)?;
        ensure!(
            !image.ty.is_multisampled,
            "Direct3D has no atomic operations on multisampled images"
        );
        // An image without a format can take atomics only if it has one channel.
        if image.class == ResourceClass::Uav
            && let Contents::Texels { count, .. } =
                &mut self.resource_type(image.variable)?.contents
        {
            *count = 1;
        }
        let texel = self.texels.len() as u32;
        let coordinates = self.padded_coordinates(coordinates);
        self.texels.push(Texel {
            image: [leaves[0], leaves[1]],
            coordinates,
        });
        Ok(Place::new(ty, Root::Texel { texel, leaf: 0 }))
    }
}
