//! HLSL's intrinsic functions and the methods of its objects, each described once.
//!
//! An [`Intrinsic`] is one row of the [`table`]: one overload, with all that the checker and the
//! lowering know about it. Neither of them names an intrinsic; they match on the row's columns. The
//! table and its index are constants, so they cost nothing at start-up.

mod code;
mod forms;
mod index;
mod lowering;
mod signature;
mod table;

use midend::interface::Stage;

pub use self::forms::CallForm;
pub use self::lowering::{
    Atomic, Combine, InArguments, Lower, Message, PerComponent, SampleOperand, Sizes, TessFactors,
};
pub use self::signature::{ComponentType, Family, Param, ParamShape, ParamType, Signature};
use super::types::ObjectKind;

/// One overload of an intrinsic function or of a method.
#[derive(Debug)]
pub struct Intrinsic {
    pub name: &'static str,
    pub owner: IntrinsicOwner,
    pub class: IntrinsicClass,
    pub signature: Signature,
    pub lowering: Lower,
    /// The `x` of the first shader model 6.x that has it.
    pub model: u8,
    /// The stages that have it, unless all do. `Library` stands for an exported function.
    pub stages: Option<&'static [Stage]>,
    pub shapes: Shapes,
    pub rule: Option<Rule>,
    pub folding: Folding,
    pub growth: Growth,
}

/// What an intrinsic is called on.
#[derive(Clone, Copy, Debug)]
pub enum IntrinsicOwner {
    /// Nothing: it is a function in the global namespace.
    Global,
    /// The objects that pass this test.
    Objects(fn(ObjectKind) -> bool),
}

/// What an intrinsic depends on or changes, beside its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntrinsicClass {
    /// Nothing. Only such a call may be evaluated at another time than its turn.
    Pure,
    /// The other lanes of its quad, by the differences of their arguments.
    Derivative,
    /// The other lanes of its wave or quad.
    Wave,
    /// Resources or shared memory.
    Memory,
    /// The state of its stage, such as its inputs, its outputs or its ray.
    Pipeline,
}

/// How the shapes of the generic parameters and of the result follow from the arguments.
#[derive(Clone, Copy, Debug)]
pub enum Shapes {
    /// They are all one: scalars spread to it, and larger arguments are truncated.
    Shared,
    /// Those of a product of scalars, vectors or matrices.
    Product,
    /// A matrix, and one with its rows and columns swapped.
    Transposed,
    /// A square matrix, and a scalar.
    Square,
}

/// What the checker does about a call, beyond matching its signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// The call becomes a `Select` expression, and may also choose between objects.
    Select,
    /// Any arguments may follow the first, and are dropped.
    Variadic,
    /// The last argument is a ray's payload.
    RayPayload,
    /// The method gives its object a new value.
    ChangesObject,
    /// The vectors hold pairs of words.
    WordPairs,
    /// It needs `-enable-16bit-types`.
    Native16Bit,
    /// The texture must hold unsigned scalars.
    UnsignedTexels,
    /// It reads any type from bytes, and takes that type as a template argument.
    LoadsAnyType,
    /// It writes any type as bytes, and takes that type as a template argument.
    StoresAnyType,
    /// It reads an element of a structured buffer, and a bare matrix by rows.
    LoadsElement,
}

/// When the checker replaces a call by its value. These are DXC's choices, which shaders rely on.
#[derive(Clone, Copy, Debug)]
pub enum Folding {
    /// It is no constant expression. That is the default, unless its class is pure.
    Never,
    /// Only where the language needs a constant. Elsewhere the builder folds it.
    OnDemand,
    /// A call of literals is a literal, so that `sqrt(2.0)` has double precision.
    Literals,
    /// A call of any constants has the value of this function, where the code would fall just short
    /// of a whole number. So `int(pow(10, 3))` is 1000.
    Exact(fn(&[f64]) -> f64),
}

/// How far a result can outgrow arguments that are literal integers, which have no width yet.
#[derive(Clone, Copy, Debug)]
pub enum Growth {
    /// Not at all: it chooses among them, or works in their concrete type.
    None,
    Magnitude,
    MultiplyAdd,
    SumOfProducts,
}

impl Intrinsic {
    /// Every row of the table.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        table::PARTS.iter().copied().flatten()
    }

    /// The first overload of the function `name`, or with an `object` of its method.
    pub fn find(name: &str, object: Option<ObjectKind>) -> Option<&'static Self> {
        index::rows_named(name).find(|row| row.belongs_to(object))
    }

    /// The overloads of this name that `object` has, in the order in which they are tried.
    pub fn overloads(
        &self,
        object: Option<ObjectKind>,
    ) -> impl Iterator<Item = &'static Self> + use<> {
        index::rows_named(self.name).filter(move |row| row.belongs_to(object))
    }

    /// Whether it is a method of `object`, or without one a function.
    pub fn belongs_to(&self, object: Option<ObjectKind>) -> bool {
        match self.owner {
            IntrinsicOwner::Global => object.is_none(),
            IntrinsicOwner::Objects(has_it) => object.is_some_and(has_it),
        }
    }

    pub fn is_pure(&self) -> bool {
        self.class == IntrinsicClass::Pure
    }

    /// Why a shader of this stage and model cannot run it, if it cannot.
    pub fn unavailability(&self, stage: Stage, model: u8) -> Option<String> {
        /// The first model in which thread groups have quads.
        const GROUP_DERIVATIVES: u8 = 6;
        let is_derivative = self.class == IntrinsicClass::Derivative;
        let subject = || {
            let aside = if is_derivative {
                " (which takes derivatives)"
            } else {
                ""
            };
            format!("'{}'{aside}", self.name)
        };
        let is_in_stage = self.stages.is_none_or(|stages| stages.contains(&stage));
        if !is_in_stage && stage == Stage::Library {
            Some(format!(
                "'{}' is available only in an entry point",
                self.name
            ))
        } else if !is_in_stage {
            Some(format!("{} is not available in {stage} shaders", subject()))
        } else if model < self.model {
            Some(format!(
                "'{}' needs shader model 6.{}",
                self.name, self.model
            ))
        } else if is_derivative && stage.has_groups() && model < GROUP_DERIVATIVES {
            let subject = subject();
            Some(format!(
                "in {stage} shaders, {subject} needs shader model 6.{GROUP_DERIVATIVES}"
            ))
        } else {
            None
        }
    }
}

/// Each row exists once, so its address tells it from the others.
impl PartialEq for Intrinsic {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
