//! The methods of textures.

use midend::interface::Stage;
use midend::ir::Op;

use super::{objects, rows};
use crate::hlsl::intrinsics::Lower::{self, Dimensions, LoadTexel, Sample, SampleQuery};
use crate::hlsl::intrinsics::SampleOperand::{self, *};
use crate::hlsl::intrinsics::signature::vocabulary::*;
use crate::hlsl::intrinsics::{
    ComponentType, IntrinsicOwner, Param, ParamShape, ParamType, Rule, Sizes,
};
use crate::hlsl::types::Access::{RasterizerOrdered, Read, ReadWrite};
use crate::hlsl::types::Dimension::*;
use crate::hlsl::types::ObjectKind::{FeedbackTexture, Texture};
use crate::hlsl::types::Shape;

// Owners.
const SAMPLED: IntrinsicOwner = objects!(Texture(
    D1 | D1Array | D2 | D2Array | D3 | Cube | CubeArray,
    Read
));
const COMPARED: IntrinsicOwner = objects!(Texture(
    D1 | D1Array | D2 | D2Array | Cube | CubeArray,
    Read
));
const GATHERED: IntrinsicOwner = objects!(Texture(D2 | D2Array | Cube | CubeArray, Read));
const PLANAR: IntrinsicOwner = objects!(Texture(D2 | D2Array, Read));
const FEEDBACK: IntrinsicOwner = objects!(FeedbackTexture(_));
const MIPPED: IntrinsicOwner = objects!(Texture(D1 | D1Array | D2 | D2Array | D3, Read));
const WRITABLE: IntrinsicOwner = objects!(Texture(
    D1 | D1Array | D2 | D2Array | D3,
    ReadWrite | RasterizerOrdered
));
const MULTISAMPLED: IntrinsicOwner = objects!(Texture(D2Ms | D2MsArray, _));
const READ_SAMPLES: IntrinsicOwner = objects!(Texture(D2Ms | D2MsArray, Read));
const WRITABLE_SAMPLES: IntrinsicOwner = objects!(Texture(D2Ms | D2MsArray, ReadWrite));
const SAMPLES_2D: IntrinsicOwner = objects!(Texture(D2Ms, _));
const SAMPLES_2D_ARRAY: IntrinsicOwner = objects!(Texture(D2MsArray, _));
const ONE_SIZE: IntrinsicOwner = objects!(Texture(D1, _));
const ONE_SIZE_MIPPED: IntrinsicOwner = objects!(Texture(D1, Read));
const TWO_SIZES: IntrinsicOwner = objects!(Texture(D1Array | D2 | Cube, _));
const TWO_SIZES_MIPPED: IntrinsicOwner = objects!(Texture(D1Array | D2 | Cube, Read));
const THREE_SIZES: IntrinsicOwner = objects!(Texture(D2Array | D3 | CubeArray, _));
const THREE_SIZES_MIPPED: IntrinsicOwner = objects!(Texture(D2Array | D3 | CubeArray, Read));

// Parameters and results.
const TEXELS: Param = param(ParamType::Numeric(
    ComponentType::Element,
    ParamShape::Fixed(Shape::Vector(4)),
));
const TEXTURE: Param = param(ParamType::SampledTexture);
const SAMPLER: Param = param(ParamType::Sampler);
const COMPARER: Param = param(ParamType::ComparisonSampler);
const ANY_SAMPLER: Param = param(ParamType::AnySampler);
const AT: Param = sized(Float, ParamShape::Coordinate);
const AXES: Param = sized(Float, ParamShape::Axes);
const LOCATION: Param = sized(Int, ParamShape::Location);
const CORNER: Param = sized(Int, ParamShape::Offset);
const OFFSET: Param = opt(CORNER);
const CLAMP: Param = opt(FLOAT);
const SIZE: Param = out(T1);

// The operands that `AT`, a gradient and `CLAMP` become.
const POINT: SampleOperand = Floats(4);
const SLOPE: SampleOperand = Floats(3);
const LIMIT: SampleOperand = Floats(1);

rows! {
    SAMPLED."Sample" Derivative: (SAMPLER, AT, OFFSET, CLAMP, STATUS) -> ELEMENT
        => Sample(Op::Sample, &[Single, POINT, Offsets(3), LIMIT]);
    SAMPLED."SampleBias" Derivative: (SAMPLER, AT, FLOAT, OFFSET, CLAMP, STATUS) -> ELEMENT
        => Sample(Op::SampleBias, &[Single, POINT, Bias, Offsets(3), LIMIT]);
    SAMPLED."SampleGrad" Memory: (SAMPLER, AT, AXES, AXES, OFFSET, CLAMP, STATUS) -> ELEMENT
        => Sample(Op::SampleGrad, &[Single, POINT, SLOPE, SLOPE, Offsets(3), LIMIT]);
    SAMPLED."SampleLevel" Memory: (SAMPLER, AT, FLOAT, OFFSET, STATUS) -> ELEMENT
        => Sample(Op::SampleLevel, &[Single, POINT, Single, Offsets(3)]);
    COMPARED."SampleCmp" Derivative: (COMPARER, AT, FLOAT, OFFSET, CLAMP, STATUS) -> FLOAT
        => Sample(Op::SampleCmp, &[Single, POINT, Single, Offsets(3), LIMIT]);
    COMPARED."SampleCmpBias" Derivative:
        (COMPARER, AT, FLOAT, FLOAT, OFFSET, CLAMP, STATUS) -> FLOAT
        => Sample(Op::SampleCmpBias, &[Single, POINT, Single, Bias, Offsets(3), LIMIT]), since(8);
    COMPARED."SampleCmpGrad" Memory:
        (COMPARER, AT, FLOAT, AXES, AXES, OFFSET, CLAMP, STATUS) -> FLOAT
        => Sample(Op::SampleCmpGrad, &[Single, POINT, Single, SLOPE, SLOPE, Offsets(3), LIMIT]),
        since(8);
    COMPARED."SampleCmpLevel" Memory: (COMPARER, AT, FLOAT, FLOAT, OFFSET, STATUS) -> FLOAT
        => Sample(Op::SampleCmpLevel, &[Single, POINT, Single, Single, Offsets(3)]), since(7);
    COMPARED."SampleCmpLevelZero" Memory: (COMPARER, AT, FLOAT, OFFSET, STATUS) -> FLOAT
        => Sample(Op::SampleCmpLevelZero, &[Single, POINT, Single, Offsets(3)]);
    SAMPLED."CalculateLevelOfDetail" Derivative: (ANY_SAMPLER, AXES) -> FLOAT
        => SampleQuery(Op::CalculateLod, &[Single, Floats(3), Flag(true)]);
    SAMPLED."CalculateLevelOfDetailUnclamped" Derivative: (ANY_SAMPLER, AXES) -> FLOAT
        => SampleQuery(Op::CalculateLod, &[Single, Floats(3), Flag(false)]);

    // Gathers.
    PLANAR."GatherRaw" Memory: (SAMPLER, AT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::GatherRaw, &[Single, POINT, Offsets(2)]),
        since(7), rule(Rule::UnsignedTexels);
    GATHERED."Gather" Memory: (SAMPLER, AT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::Gather, &[Single, POINT, Channel(0), Offsets(2)]);
    GATHERED."GatherRed" Memory: (SAMPLER, AT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::Gather, &[Single, POINT, Channel(0), Offsets(2)]);
    PLANAR."GatherRed" Memory: (SAMPLER, AT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS
        => Sample(Op::Gather, &[Single, POINT, Channel(0), CornerOffsets]);
    GATHERED."GatherGreen" Memory: (SAMPLER, AT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::Gather, &[Single, POINT, Channel(1), Offsets(2)]);
    PLANAR."GatherGreen" Memory: (SAMPLER, AT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS
        => Sample(Op::Gather, &[Single, POINT, Channel(1), CornerOffsets]);
    GATHERED."GatherBlue" Memory: (SAMPLER, AT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::Gather, &[Single, POINT, Channel(2), Offsets(2)]);
    PLANAR."GatherBlue" Memory: (SAMPLER, AT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS
        => Sample(Op::Gather, &[Single, POINT, Channel(2), CornerOffsets]);
    GATHERED."GatherAlpha" Memory: (SAMPLER, AT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::Gather, &[Single, POINT, Channel(3), Offsets(2)]);
    PLANAR."GatherAlpha" Memory: (SAMPLER, AT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS
        => Sample(Op::Gather, &[Single, POINT, Channel(3), CornerOffsets]);
    GATHERED."GatherCmp" Memory: (COMPARER, AT, FLOAT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::GatherCmp, &[Single, POINT, Channel(0), Single, Offsets(2)]);
    GATHERED."GatherCmpRed" Memory: (COMPARER, AT, FLOAT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::GatherCmp, &[Single, POINT, Channel(0), Single, Offsets(2)]);
    PLANAR."GatherCmpRed" Memory:
        (COMPARER, AT, FLOAT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS
        => Sample(Op::GatherCmp, &[Single, POINT, Channel(0), Single, CornerOffsets]);
    GATHERED."GatherCmpGreen" Memory: (COMPARER, AT, FLOAT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::GatherCmp, &[Single, POINT, Channel(1), Single, Offsets(2)]);
    PLANAR."GatherCmpGreen" Memory:
        (COMPARER, AT, FLOAT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS
        => Sample(Op::GatherCmp, &[Single, POINT, Channel(1), Single, CornerOffsets]);
    GATHERED."GatherCmpBlue" Memory: (COMPARER, AT, FLOAT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::GatherCmp, &[Single, POINT, Channel(2), Single, Offsets(2)]);
    PLANAR."GatherCmpBlue" Memory:
        (COMPARER, AT, FLOAT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS
        => Sample(Op::GatherCmp, &[Single, POINT, Channel(2), Single, CornerOffsets]);
    GATHERED."GatherCmpAlpha" Memory: (COMPARER, AT, FLOAT, OFFSET, STATUS) -> TEXELS
        => Sample(Op::GatherCmp, &[Single, POINT, Channel(3), Single, Offsets(2)]);
    PLANAR."GatherCmpAlpha" Memory:
        (COMPARER, AT, FLOAT, CORNER, CORNER, CORNER, CORNER, STATUS) -> TEXELS
        => Sample(Op::GatherCmp, &[Single, POINT, Channel(3), Single, CornerOffsets]);

    // Sampler feedback.
    FEEDBACK."WriteSamplerFeedback" Derivative: (TEXTURE, SAMPLER, AT, CLAMP) -> VOID
        => SampleQuery(Op::WriteFeedback, &[Single, Single, POINT, LIMIT]),
        since(5), only(&[Stage::Pixel, Stage::Library]);
    FEEDBACK."WriteSamplerFeedbackBias" Derivative: (TEXTURE, SAMPLER, AT, FLOAT, CLAMP) -> VOID
        => SampleQuery(Op::WriteFeedbackBias, &[Single, Single, POINT, Bias, LIMIT]),
        since(5), only(&[Stage::Pixel, Stage::Library]);
    FEEDBACK."WriteSamplerFeedbackGrad" Memory: (TEXTURE, SAMPLER, AT, AXES, AXES, CLAMP) -> VOID
        => SampleQuery(Op::WriteFeedbackGrad, &[Single, Single, POINT, SLOPE, SLOPE, LIMIT]),
        since(5);
    FEEDBACK."WriteSamplerFeedbackLevel" Memory: (TEXTURE, SAMPLER, AT, FLOAT) -> VOID
        => SampleQuery(Op::WriteFeedbackLevel, &[Single, Single, POINT, Single]), since(5);

    // Single texels. The `INT` is a sample.
    MIPPED."Load" Memory: (LOCATION, OFFSET, STATUS) -> ELEMENT => LoadTexel;
    READ_SAMPLES."Load" Memory: (LOCATION, INT, OFFSET, STATUS) -> ELEMENT => LoadTexel;
    WRITABLE."Load" Memory: (LOCATION, STATUS) -> ELEMENT => LoadTexel;
    WRITABLE_SAMPLES."Load" Memory: (LOCATION, INT, STATUS) -> ELEMENT => LoadTexel;
    MULTISAMPLED."GetSamplePosition" Memory: (INT) -> FLOAT2 => Lower::Op(Op::SamplePosition);

    // Sizes. A `UINT` is a mip level.
    ONE_SIZE."GetDimensions" Memory: Size(SIZE) -> VOID => Dimensions(Sizes::Texture);
    TWO_SIZES."GetDimensions" Memory: Size(SIZE, SIZE) -> VOID => Dimensions(Sizes::Texture);
    THREE_SIZES."GetDimensions" Memory: Size(SIZE, SIZE, SIZE) -> VOID
        => Dimensions(Sizes::Texture);
    ONE_SIZE_MIPPED."GetDimensions" Memory: Size(UINT, SIZE, SIZE) -> VOID
        => Dimensions(Sizes::Level);
    TWO_SIZES_MIPPED."GetDimensions" Memory: Size(UINT, SIZE, SIZE, SIZE) -> VOID
        => Dimensions(Sizes::Level);
    THREE_SIZES_MIPPED."GetDimensions" Memory: Size(UINT, SIZE, SIZE, SIZE, SIZE) -> VOID
        => Dimensions(Sizes::Level);
    SAMPLES_2D."GetDimensions" Memory: Size(SIZE, SIZE, SIZE) -> VOID
        => Dimensions(Sizes::Multisampled);
    SAMPLES_2D_ARRAY."GetDimensions" Memory: Size(SIZE, SIZE, SIZE, SIZE) -> VOID
        => Dimensions(Sizes::Multisampled);
}
