//! Ops, and all that a pass may assume about each.
//!
//! `table.rs` has the rows. This file turns them into [`Op`] and its [`OpInfo`].

mod barrier;
mod info;
mod kinds;
mod llvm;
mod operand;
mod table;

use std::hash::{Hash, Hasher};

pub use self::barrier::*;
pub use self::info::*;
pub use self::kinds::*;
pub use self::llvm::*;
pub use self::operand::*;
pub use self::table::{Op, Opcode, ROW_BYTES};
use crate::entity::Entity;
use crate::interface::DataTypeId;

/// Defines [`Op`] from classes of rows. `table.rs` explains a row.
macro_rules! op_table {
    ($($class:ident {$(
        $(#[$doc:meta])*
        $name:ident $(($payload:ty))?
        [$($role:ident: $ty:ident $(* $count:literal)?),*]
        $(-> $shape:ident $(($result:ident))?)?
        $(.$property:ident($($value:expr)?))*;
    )*})*) => {
        /// An operation.
        #[derive(Clone, Copy, Debug, Eq)]
        pub enum Op {$($(
            $(#[$doc])*
            #[doc = concat!(
                "\n\n`[", stringify!($($role: $ty $(* $count)?),*), "]",
                $(" -> ", stringify!($shape $(($result))?),)? "`",
            )]
            $name $(($payload))?,
        )*)*}

        /// An [`Op`] without what its variant holds: a row of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[allow(missing_docs)]
        pub enum Opcode {
            $($($name,)*)*
        }

        impl Opcode {
            pub(in crate::ir) const COUNT: usize = [$($(Opcode::$name,)*)*].len();
        }

        static TABLE: [OpInfo; Opcode::COUNT] = [$($(
            OpInfo::new(
                stringify!($name),
                OpClass::$class,
                &expand::<{ 0 $(+ 1 $(* $count)?)* }>(
                    &[$((Operand::$role, $ty, 1 $(* $count)?)),*]
                ),
            )
            $(.gives(ResultShape::$shape, &[$($result)?]))?
            $(.$property($($value)?))*
            $(.holds::<$payload>())?
            .complete(),
        )*)*];

        impl Op {
            /// The op's row of the table.
            #[inline]
            pub fn info(self) -> &'static OpInfo {
                &TABLE[self.opcode() as usize]
            }

            /// One op of each row, for the tests that no row may escape.
            pub fn examples() -> Vec<Self> {
                vec![$($(Op::$name $((<$payload>::example()))?,)*)*]
            }

            /// The op that `Debug` writes as `name`, or as `name(payload)`.
            pub(in crate::ir) fn from_words(name: &str, mut payload: Option<&str>) -> Option<Self> {
                let op = match name {
                    $($(stringify!($name) => {
                        Op::$name $((<$payload>::from_word(payload.take()?)?))?
                    })*)*
                    _ => return None,
                };
                payload.is_none().then_some(op)
            }

            /// Which variant it is.
            #[inline]
            pub fn opcode(self) -> Opcode {
                match self { $($(Op::$name { .. } => Opcode::$name,)*)* }
            }

            /// What the variant holds, as a number.
            #[inline]
            pub(super) fn payload(self) -> usize {
                match self {
                    $($($(Op::$name(payload) => <$payload as Payload>::number(payload),)?)*)*
                    _ => 0,
                }
            }
        }
    };
}

use op_table;

/// Writes out groups of operands, each of which has a role, a type and a count.
const fn expand<const LEN: usize>(mut groups: &[(Operand, TypeRule, usize)]) -> [OperandInfo; LEN] {
    let mut operands = [OperandInfo {
        role: Operand::Value,
        ty: TypeRule::Any,
    }; LEN];
    let mut next = 0;
    while let &[(role, ty, count), ref rest @ ..] = groups {
        let end = next + count;
        while next < end {
            operands[next] = OperandInfo { role, ty };
            next += 1;
        }
        groups = rest;
    }
    operands
}

impl Op {
    /// Whether only a module for [`Target::vulkan`](crate::target::Target::vulkan) has it.
    pub fn is_for_vulkan(self) -> bool {
        let info = self.info();
        info.class == OpClass::Resource && info.takes(Operand::Path)
            || matches!(
                self,
                Op::SpecConstant(_) | Op::AddressHandle(_) | Op::ReadClock
            )
    }

    /// The type of the record that the op makes, addresses or passes to another shader.
    pub fn record(self) -> Option<DataTypeId> {
        match self {
            Op::Record(ty)
            | Op::Member(ty)
            | Op::MeshPayload(ty)
            | Op::DispatchMesh(ty)
            | Op::TraceRay(ty)
            | Op::ReportHit(ty)
            | Op::CallShader(ty)
            | Op::HitTrace(ty)
            | Op::HitInvoke(ty)
            | Op::HitFromQueryWith(ty)
            | Op::HitAttributes(ty) => Some(ty),
            _ => None,
        }
    }
}

// Ops are compared and hashed in every inner loop. Derived, both would be calls to a match over
// all variants.
impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.opcode() == other.opcode() && self.payload() == other.payload()
    }
}

impl Hash for Op {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let payload = if self.info().has_payload {
            self.payload()
        } else {
            0
        };
        state.write_usize(self.opcode() as usize | payload << 8);
    }
}

/// What a variant of [`Op`] can hold.
trait Payload {
    fn number(self) -> usize;
    fn example() -> Self;
}

impl<Id: Entity> Payload for Id {
    fn number(self) -> usize {
        self.index()
    }

    fn example() -> Self {
        Id::new(0)
    }
}

macro_rules! payloads {
    ($($kind:ty = $example:expr;)*) => {
        $(impl Payload for $kind {
            fn number(self) -> usize {
                self as usize
            }

            fn example() -> Self {
                $example
            }
        })*
    };
}

payloads! {
    u32 = 1;
    AtomicOp = AtomicOp::Add;
    FloatPredicate = FloatPredicate::Oeq;
    IntPredicate = IntPredicate::Eq;
    Interpolant = Interpolant::Centroid;
    QuadDirection = QuadDirection::X;
    RayProperty = RayProperty::T;
    Reduction = Reduction::Sum;
}
