//! What a row says about its code. `lower/intrinsic.rs` has the one `match` that obeys it.

use std::ops::Index;

use midend::ir::{AtomicOp, Builder, Interpolant, Op, Type, Value, Values};
use midend::math::{self, Number};
use smallvec::SmallVec;

use crate::hlsl::arithmetic::number;
use crate::hlsl::types::{Numeric, TypeId};

/// How a call becomes IR. A method's object counts as its first argument.
///
/// The first five need nothing but the builder, and serve most new rows. The others stand for code
/// in `lower` that knows about places, resources or the stage.
#[derive(Clone, Copy, Debug)]
pub enum Lower {
    /// One op, whose operands are the leaves of all arguments in order.
    Op(Op),
    /// Each component of the result, from the same component of every argument.
    PerComponent(PerComponent),
    /// Any code on the whole arguments.
    Whole(fn(&mut Builder, &InArguments) -> Values),
    /// For each component, that of the result and that of the `out` argument.
    ResultAndOutput(fn(&mut Builder, Value) -> (Value, Value)),
    /// For each component, those of two `out` arguments.
    TwoOutputs(fn(&mut Builder, Value) -> (Value, Value)),

    /// A barrier whose flags are arguments.
    Barrier(Op),
    /// On the place that the first argument names.
    Atomic(Atomic),
    /// On the bytes of a buffer at an offset.
    AtomicBytes(Atomic),
    LoadBytes,
    StoreBytes,
    /// From a structured buffer.
    LoadElement,
    /// Adds this to a buffer's counter.
    Count(i8),
    AppendElement,
    ConsumeElement,
    /// From a texture or a typed buffer.
    LoadTexel,
    LoadSubpass,
    LoadAtAddress,
    StoreAtAddress,
    /// An op that gives a texel and a status.
    Sample(Op, &'static [SampleOperand]),
    /// An op that takes a sample's operands, and whose results are the call's.
    SampleQuery(Op, &'static [SampleOperand]),
    Dimensions(Sizes),
    /// Reads an input of a pixel shader at another position.
    Interpolate(Interpolant),
    EmitVertex,
    RestartStrip,
    TessFactors(TessFactors),
    /// An op that reads one component of a property of a ray or a ray query.
    RayProperty(Op),
    /// An op whose result becomes the method's object.
    ChangeObject(Op),
    /// Hands the last argument, a struct, to another shader.
    Send(Message),
    /// An error, as no target has anything like it.
    Unsupported,
}

/// The code for one component.
#[derive(Clone, Copy, Debug)]
pub enum PerComponent {
    Op(Op),
    /// An op that depends on the kind of number in the first argument.
    OpByNumber {
        float: Op,
        signed: Op,
        unsigned: Op,
    },
    Unary(fn(&mut Builder, Value) -> Value),
    Binary(fn(&mut Builder, Value, Value) -> Value),
    Ternary(fn(&mut Builder, Value, Value, Value) -> Value),
    /// Code that depends on the kind of number in the first argument.
    ByNumber(fn(&mut Builder, Number, &[Value]) -> Value),
    /// The same bits, as the result's type.
    Bitcast,
}

impl PerComponent {
    /// On constants the builder folds this, which is how the checker evaluates a call.
    pub fn emit(self, b: &mut Builder, number: Number, result: Type, args: &[Value]) -> Value {
        match self {
            Self::Op(op) => b.op(op, args),
            Self::OpByNumber {
                float,
                signed,
                unsigned,
            } => b.op(number.pick(float, signed, unsigned), args),
            Self::Unary(emit) => emit(b, args[0]),
            Self::Binary(emit) => emit(b, args[0], args[1]),
            Self::Ternary(emit) => emit(b, args[0], args[1], args[2]),
            Self::ByNumber(emit) => emit(b, number, args),
            Self::Bitcast => math::bitcast(b, args[0], result),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Atomic {
    Update {
        signed: AtomicOp,
        unsigned: AtomicOp,
    },
    CompareExchange,
}

/// How a sampling method's arguments become operands, in the method's order. DXIL's order is the
/// same, except that the offsets come straight after the coordinates.
#[derive(Clone, Copy, Debug)]
pub enum SampleOperand {
    /// A handle, a reference value or a level.
    Single,
    /// Padded to this many operands.
    Floats(usize),
    /// Padded to this many operands. A cube has no such argument.
    Offsets(usize),
    /// Four arguments: an offset for each texel of a gather.
    CornerOffsets,
    Bias,
    /// Takes no argument.
    Channel(u32),
    /// Takes no argument.
    Flag(bool),
}

/// What `GetDimensions` reports.
#[derive(Clone, Copy, Debug)]
pub enum Sizes {
    /// The extent of a texture's first level.
    Texture,
    /// The extent of the given level, then the number of levels.
    Level,
    /// The extent, then the number of samples.
    Multisampled,
    /// The length, then for a structured buffer the stride.
    Buffer,
}

#[derive(Clone, Copy, Debug)]
pub enum TessFactors {
    /// A detail and a density.
    Isoline,
    /// The factors of the edges, and inside ones that follow from them.
    Patch(Combine),
}

/// How the factors of several edges give an inside factor.
#[derive(Clone, Copy, Debug)]
pub enum Combine {
    Average,
    Max,
    Min,
}

/// The calls by which a struct passes between shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Message {
    TraceRay,
    CallShader,
    ReportHit,
    DispatchMesh,
    TraceToHit,
    InvokeHit,
    AttributesToHit,
    AttributesOfHit,
}

/// The values of the arguments that only go in. Indexing gives the leaves of one.
#[derive(Default)]
pub struct InArguments {
    leaves: SmallVec<[Value; 24]>,
    arguments: SmallVec<[Input; 8]>,
}

#[derive(Clone, Copy)]
struct Input {
    ty: TypeId,
    /// Its range among the leaves.
    start: u32,
    end: u32,
}

impl InArguments {
    pub fn push(&mut self, ty: TypeId, leaves: &[Value]) {
        let start = self.leaves.len() as u32;
        self.leaves.extend_from_slice(leaves);
        let end = self.leaves.len() as u32;
        self.arguments.push(Input { ty, start, end });
    }

    pub fn len(&self) -> usize {
        self.arguments.len()
    }

    /// The leaves of an optional argument: none if the call stops short of it.
    pub fn optional(&self, index: usize) -> &[Value] {
        if index < self.len() {
            &self[index]
        } else {
            &[]
        }
    }

    /// The leaves of all arguments, in order.
    pub fn all(&self) -> &[Value] {
        &self.leaves
    }

    /// The leaves of the arguments that follow argument `index`.
    pub fn after(&self, index: usize) -> &[Value] {
        &self.leaves[self.arguments[index].end as usize..]
    }

    pub fn ty(&self, index: usize) -> TypeId {
        self.arguments[index].ty
    }

    pub fn numeric(&self, index: usize) -> Numeric {
        self.ty(index)
            .as_numeric()
            .expect("the signature has a number here")
    }

    /// The kind of number in an argument.
    pub fn number(&self, index: usize) -> Number {
        number(self.numeric(index).scalar)
    }
}

impl Index<usize> for InArguments {
    type Output = [Value];

    fn index(&self, index: usize) -> &[Value] {
        let Input { start, end, .. } = self.arguments[index];
        &self.leaves[start as usize..end as usize]
    }
}
