//! The variants that ops come in.
#![allow(missing_docs)]

/// An integer comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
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
        Self::ALL[self as usize].1
    }

    /// LLVM's number.
    pub fn code(self) -> u8 {
        32 + self as u8
    }

    /// The predicate that holds when this one does not.
    pub fn negated(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self as u8 >= Self::Sgt as u8
    }

    /// Whether it holds for operands that compare as `order`.
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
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

/// A floating-point comparison. As in LLVM, its number has a bit for each outcome that makes it
/// true: 1 equal, 2 greater, 4 less, 8 unordered.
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
        Self::ALL[code as usize - 1].0
    }

    /// LLVM's name.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize - 1].1
    }

    /// LLVM's number.
    pub fn code(self) -> u8 {
        self as u8
    }

    /// The predicate that holds when this one does not.
    pub fn negated(self) -> Self {
        Self::from_code(!self.code() & 15)
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        let code = self.code();
        Self::from_code(code & 9 | (code & 2) << 1 | (code & 4) >> 1)
    }

    /// Whether it holds for operands that compare as `order`.
    pub fn holds(self, order: Option<std::cmp::Ordering>) -> bool {
        let outcome = order.map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
        self.code() & outcome != 0
    }
}

/// What an atomic does, numbered as in DXIL.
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

/// The neighbour that a lane of a quad reads, numbered as in DXIL.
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
}
