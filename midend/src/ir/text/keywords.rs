//! The enums and numbers that are one word of the text.

use crate::entity::Entity;
use crate::interface::{ResourceClass, ResourceKind};
use crate::ir::*;

/// Something that `Debug` writes as one word.
pub trait Keyword: Sized {
    fn from_word(word: &str) -> Option<Self>;
}

impl<Id: Entity> Keyword for Id {
    fn from_word(word: &str) -> Option<Self> {
        u32::from_word(word.trim_start_matches(char::is_alphabetic))
            .map(|index| Id::new(index as usize))
    }
}

impl Keyword for u32 {
    fn from_word(word: &str) -> Option<Self> {
        word.parse().ok()
    }
}

macro_rules! keywords {
    ($($kind:ident: $($variant:ident)*;)*) => {
        $(impl Keyword for $kind {
            fn from_word(word: &str) -> Option<Self> {
                // A variant that is missing from the list does not compile.
                let _ = |kind: Self| match kind { $(Self::$variant)|* => {} };
                match word {
                    $(stringify!($variant) => Some(Self::$variant),)*
                    _ => None,
                }
            }
        })*
    };
}

keywords! {
    AtomicOp: Add And Or Xor SMin SMax UMin UMax Exchange;
    FloatPredicate: Oeq Ogt Oge Olt Ole One Ord Uno Ueq Ugt Uge Ult Ule Une;
    IntPredicate: Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle;
    Interpolant: Centroid Sample Offset Vertex;
    Linkage: Internal Entry Exported NoInline;
    QuadDirection: X Y Diagonal;
    RayProperty: DispatchIndex DispatchDimensions Flags TMin T WorldOrigin WorldDirection
        ObjectOrigin ObjectDirection ObjectToWorld WorldToObject InstanceId InstanceIndex
        InstanceContribution GeometryIndex PrimitiveIndex HitKind Status ProceduralNonOpaque
        FrontFace Barycentrics IsHit IsMiss IsNothing Shader;
    Reduction: Sum Product Min Max UMin UMax And Or Xor;
    ResourceClass: Srv Uav CBuffer Sampler;
    ResourceKind: Texture1D Texture2D Texture2DMS Texture3D TextureCube Texture1DArray
        Texture2DArray Texture2DMSArray TextureCubeArray TypedBuffer RawBuffer StructuredBuffer
        CBuffer Sampler TBuffer AccelerationStructure FeedbackTexture2D FeedbackTexture2DArray;
    ScopeKind: Block If Switch Loop;
    Storage: Private Constant GroupShared;
}

/// A type is spelt as `Display` has it.
impl Keyword for Type {
    fn from_word(word: &str) -> Option<Self> {
        Type::ALL.into_iter().find(|ty| ty.name() == word)
    }
}
