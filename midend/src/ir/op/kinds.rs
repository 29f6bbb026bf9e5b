//! The variants that ops come in.
#![allow(missing_docs)]

use std::cmp::Ordering;

/// An integer comparison, numbered as in LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq = 32,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl IntPredicate {
    /// Every predicate with LLVM's name for it, in LLVM's order.
    pub const ALL: [(Self, &str); 10] = [
        (Self::Eq, "eq"),
        (Self::Ne, "ne"),
        (Self::Ugt, "ugt"),
        (Self::Uge, "uge"),
        (Self::Ult, "ult"),
        (Self::Ule, "ule"),
        (Self::Sgt, "sgt"),
        (Self::Sge, "sge"),
        (Self::Slt, "slt"),
        (Self::Sle, "sle"),
    ];

    /// LLVM's name.
    pub fn name(self) -> &'static str {
        name_among(&Self::ALL, self)
    }

    /// LLVM's number.
    pub fn code(self) -> u8 {
        self as u8
    }

    /// The predicate that holds when this one does not.
    pub fn negated(self) -> Self {
        use IntPredicate::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ugt => Ule,
            Uge => Ult,
            Ult => Uge,
            Ule => Ugt,
            Sgt => Sle,
            Sge => Slt,
            Slt => Sge,
            Sle => Sgt,
        }
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        match self {
            Eq | Ne => self,
            Ugt => Ult,
            Uge => Ule,
            Ult => Ugt,
            Ule => Uge,
            Sgt => Slt,
            Sge => Sle,
            Slt => Sgt,
            Sle => Sge,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
    }

    /// Whether it holds for operands that compare as `order`.
    pub fn holds(self, order: Ordering) -> bool {
        use IntPredicate::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        }
    }
}

fn name_among<P: PartialEq>(all: &[(P, &'static str)], predicate: P) -> &'static str {
    let (_, name) = all
        .iter()
        .find(|(other, _)| *other == predicate)
        .expect("all are listed");
    name
}

const EQUAL: u8 = 1;
const GREATER: u8 = 2;
const LESS: u8 = 4;
const UNORDERED: u8 = 8;

/// A floating-point comparison. As in LLVM, its number has a bit for each outcome that makes it
/// true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatPredicate {
    Oeq = 1,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
}

impl FloatPredicate {
    /// Every predicate with LLVM's name for it, in LLVM's order.
    pub const ALL: [(Self, &str); 14] = [
        (Self::Oeq, "oeq"),
        (Self::Ogt, "ogt"),
        (Self::Oge, "oge"),
        (Self::Olt, "olt"),
        (Self::Ole, "ole"),
        (Self::One, "one"),
        (Self::Ord, "ord"),
        (Self::Uno, "uno"),
        (Self::Ueq, "ueq"),
        (Self::Ugt, "ugt"),
        (Self::Uge, "uge"),
        (Self::Ult, "ult"),
        (Self::Ule, "ule"),
        (Self::Une, "une"),
    ];

    fn from_code(code: u8) -> Self {
        let (predicate, _) = Self::ALL[usize::from(code) - 1];
        predicate
    }

    /// LLVM's name.
    pub fn name(self) -> &'static str {
        name_among(&Self::ALL, self)
    }

    /// LLVM's number.
    pub fn code(self) -> u8 {
        self as u8
    }

    /// The predicate that holds when this one does not.
    pub fn negated(self) -> Self {
        Self::from_code(self.code() ^ (EQUAL | GREATER | LESS | UNORDERED))
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        match self.code() & (GREATER | LESS) {
            GREATER | LESS => Self::from_code(self.code() ^ (GREATER | LESS)),
            _ => self,
        }
    }

    /// Whether it holds for operands that compare as `order`.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        let outcome = match order {
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            Some(Ordering::Less) => LESS,
            None => UNORDERED,
        };
        self.code() & outcome != 0
    }
}

/// What `Op::Pack4x8` does with a value that does not fit a byte: its `Operand::ByteMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PackMode {
    Truncate = 0,
    ClampUnsigned = 1,
    ClampSigned = 2,
}

/// How `Op::Unpack4x8` widens each byte: its `Operand::ByteMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnpackMode {
    Unsigned = 0,
    Signed = 1,
}

/// What an atomic does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    Exchange,
}

/// How a wave op combines its lanes. `Min` and `Max` are for floats and signed integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Sum,
    Product,
    Min,
    Max,
    UMin,
    UMax,
    And,
    Or,
    Xor,
}

/// The neighbour that a lane of a quad reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QuadDirection {
    X,
    Y,
    Diagonal,
}

/// Where a pixel shader's input is evaluated again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interpolant {
    Centroid,
    Sample,
    Offset,
    Vertex,
}

/// Something known about a ray or a hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RayProperty {
    DispatchIndex,
    DispatchDimensions,
    Flags,
    TMin,
    /// The distance of the hit.
    T,
    WorldOrigin,
    WorldDirection,
    ObjectOrigin,
    ObjectDirection,
    ObjectToWorld,
    WorldToObject,
    InstanceId,
    InstanceIndex,
    InstanceContribution,
    GeometryIndex,
    PrimitiveIndex,
    HitKind,
    /// The candidate's type, or the committed status.
    Status,
    ProceduralNonOpaque,
    FrontFace,
    Barycentrics,
    IsHit,
    IsMiss,
    IsNothing,
    /// The record of the shader table that would run.
    Shader,
}
