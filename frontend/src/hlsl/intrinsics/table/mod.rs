//! The table, in a file for each topic. A row reads:
//!
//! ```text
//! "pow" Pure: Real(T, T) -> T => binary(math::pow), folds(..);
//! STREAMS."RestartStrip" Pipeline: () -> VOID => Lower::RestartStrip;
//! ```
//!
//! | Part | Says |
//! |---|---|
//! | `STREAMS.` | The objects that have the method. A function has none |
//! | `Pure` | Its [`IntrinsicClass`] |
//! | `Real(T, T) -> T` | Its [`Signature`], after the [`Family`](super::Family) of any `T` |
//! | `=> binary(..)` | How it is lowered: a [`Lower`] |
//! | `, since(6)` | Any setters from below, for the columns that most rows omit |
//!
//! Each overload is a row. Those of one name are tried from the top.

mod arithmetic;
mod atomics;
mod bits;
mod buffers;
mod hits;
mod lanes;
mod rays;
mod stages;
mod textures;
mod vulkan;

use midend::interface::Stage;
use midend::ir::{Builder, Op, Value};
use midend::math::Number;

use super::{
    Folding, Growth, Intrinsic, IntrinsicClass, IntrinsicOwner, Lower, PerComponent, Rule, Shapes,
    Signature,
};

pub static PARTS: &[&[Intrinsic]] = &[
    &arithmetic::ROWS,
    &atomics::ROWS,
    &bits::ROWS,
    &buffers::ROWS,
    &hits::ROWS,
    &lanes::ROWS,
    &rays::ROWS,
    &stages::ROWS,
    &textures::ROWS,
    &vulkan::ROWS,
];

macro_rules! rows {
    ($(
        $($owner:ident .)? $name:literal $class:ident:
        $($family:ident)? ($($param:expr),*) -> $result:expr
        => $lowering:expr $(, $column:ident($($value:expr),*))*;
    )*) => {
        pub static ROWS: [$crate::hlsl::intrinsics::Intrinsic; [$($name),*].len()] = [$(
            $crate::hlsl::intrinsics::Intrinsic::new(
                $name,
                $crate::hlsl::intrinsics::IntrinsicClass::$class,
                $crate::hlsl::intrinsics::Signature::new(&[$($param),*], $result)$(.of($family))?,
                $lowering,
            )
            $(.owned_by($owner))?
            $(.$column($($value),*))*,
        )*];
    };
}
use rows;

/// The owner that stands for the kinds of object that match a pattern.
macro_rules! objects {
    ($kinds:pat) => {
        IntrinsicOwner::Objects(|kind| matches!(kind, $kinds))
    };
}
use objects;

/// The stages whose lanes form quads.
const QUAD_STAGES: &[Stage] = &[
    Stage::Pixel,
    Stage::Compute,
    Stage::Mesh,
    Stage::Amplification,
    Stage::Library,
];

impl Intrinsic {
    const fn new(
        name: &'static str,
        class: IntrinsicClass,
        signature: Signature,
        lowering: Lower,
    ) -> Self {
        let is_pure = matches!(class, IntrinsicClass::Pure);
        let is_derivative = matches!(class, IntrinsicClass::Derivative);
        Self {
            name,
            owner: IntrinsicOwner::Global,
            class,
            signature,
            lowering,
            model: 0,
            stages: if is_derivative {
                Some(QUAD_STAGES)
            } else {
                None
            },
            shapes: Shapes::Shared,
            rule: None,
            folding: if is_pure {
                Folding::OnDemand
            } else {
                Folding::Never
            },
            growth: Growth::None,
        }
    }

    const fn owned_by(self, owner: IntrinsicOwner) -> Self {
        Self { owner, ..self }
    }

    /// From shader model 6.`model` on.
    const fn since(self, model: u8) -> Self {
        Self { model, ..self }
    }

    const fn only(self, stages: &'static [Stage]) -> Self {
        Self {
            stages: Some(stages),
            ..self
        }
    }

    const fn shapes(self, shapes: Shapes) -> Self {
        Self { shapes, ..self }
    }

    const fn rule(self, rule: Rule) -> Self {
        Self {
            rule: Some(rule),
            ..self
        }
    }

    const fn folds(self, folding: Folding) -> Self {
        Self { folding, ..self }
    }

    const fn grows(self, growth: Growth) -> Self {
        Self { growth, ..self }
    }
}

// Short forms of the lowerings that work on each component.

const fn each_op(op: Op) -> Lower {
    Lower::PerComponent(PerComponent::Op(op))
}

const fn each_op_by_number(float: Op, signed: Op, unsigned: Op) -> Lower {
    Lower::PerComponent(PerComponent::OpByNumber {
        float,
        signed,
        unsigned,
    })
}

const fn unary(emit: fn(&mut Builder, Value) -> Value) -> Lower {
    Lower::PerComponent(PerComponent::Unary(emit))
}

const fn binary(emit: fn(&mut Builder, Value, Value) -> Value) -> Lower {
    Lower::PerComponent(PerComponent::Binary(emit))
}

const fn ternary(emit: fn(&mut Builder, Value, Value, Value) -> Value) -> Lower {
    Lower::PerComponent(PerComponent::Ternary(emit))
}

const fn by_number(emit: fn(&mut Builder, Number, &[Value]) -> Value) -> Lower {
    Lower::PerComponent(PerComponent::ByNumber(emit))
}
