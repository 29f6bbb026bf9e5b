//! What a program was seen to do when the model ran it. Code that no thread reaches counts for
//! nothing.

use super::program::{Storage, Variable};
use super::types::{Scalar, Type};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Features: u64 {
        const DIVERGENT_BRANCHES = 1 << 0;
        const UNIFORM_BRANCHES = 1 << 1;
        const LOOPS = 1 << 2;
        const FALL_THROUGH = 1 << 3;
        const EARLY_RETURNS = 1 << 4;
        const CALLS = 1 << 5;
        const OUT_PARAMETERS = 1 << 6;
        const INOUT_PARAMETERS = 1 << 7;
        const WAVE_OPS = 1 << 8;
        const BOOL = 1 << 9;
        const INT16 = 1 << 10;
        const UINT16 = 1 << 11;
        const INT = 1 << 12;
        const UINT = 1 << 13;
        const INT64 = 1 << 14;
        const UINT64 = 1 << 15;
        const HALF = 1 << 16;
        const FLOAT = 1 << 17;
        const DOUBLE = 1 << 18;
        const CONVERSIONS = 1 << 19;
        const BIT_CASTS = 1 << 20;
        const VECTORS = 1 << 21;
        const SWIZZLES = 1 << 22;
        const MATRICES = 1 << 23;
        const STRUCTS = 1 << 24;
        const LOCAL_ARRAYS = 1 << 25;
        const STATIC_ARRAYS = 1 << 26;
        const VARYING_INDICES = 1 << 27;
        const GROUPSHARED = 1 << 28;
        const BARRIERS = 1 << 29;
        const READS_FROM_OTHER_THREADS = 1 << 30;
        const READS_FROM_OTHER_WAVES = 1 << 31;
        const ATOMICS = 1 << 32;
        const CONTENDED_ATOMICS = 1 << 33;
        const CBUFFERS = 1 << 34;
        const RAW_BUFFERS = 1 << 35;
        const WRITABLE_RAW_BUFFERS = 1 << 36;
        const STRUCTURED_BUFFERS = 1 << 37;
        const WRITABLE_STRUCTURED_BUFFERS = 1 << 38;
        const ARRAYS_OF_BUFFERS = 1 << 39;
        const ALIASED_BUFFERS = 1 << 40;
        const OVERLAPPING_WIDTHS = 1 << 41;
        const ADDRESSES_PAST_THE_END = 1 << 42;
        const ADDRESSES_BELOW_ZERO = 1 << 43;
        const PRECISE_ROUNDING = 1 << 44;
        const PRECISE_CONDITIONS = 1 << 45;
    }
}

impl Features {
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    pub fn of_variable(Variable { ty, storage, .. }: &Variable) -> Self {
        let is_array = matches!(ty, Type::Array(..));
        match storage {
            Storage::Local | Storage::PreciseLocal | Storage::Parameter(_) => {
                Self::LOCAL_ARRAYS.only_if(is_array)
            }
            Storage::Static | Storage::StaticConst => Self::STATIC_ARRAYS.only_if(is_array),
            Storage::GroupShared => Self::GROUPSHARED,
            Storage::CBuffer => Self::CBUFFERS,
            Storage::Alias(_) => Self::ALIASED_BUFFERS,
            Storage::Resource => {
                let buffer = ty.buffer().expect("every resource is a buffer");
                let kind = match (buffer.is_raw, buffer.is_writable) {
                    (true, false) => Self::RAW_BUFFERS,
                    (true, true) => Self::WRITABLE_RAW_BUFFERS,
                    (false, false) => Self::STRUCTURED_BUFFERS,
                    (false, true) => Self::WRITABLE_STRUCTURED_BUFFERS,
                };
                kind | Self::ARRAYS_OF_BUFFERS.only_if(is_array)
            }
        }
    }

    /// A type counts when a value of it is assigned, since every program has some bools and vectors
    /// in passing.
    pub fn of_type(ty: &Type) -> Self {
        match *ty {
            Type::Scalar(scalar) => Self::of_scalar(scalar),
            Type::Vector(scalar, _) => Self::VECTORS | Self::of_scalar(scalar),
            Type::Matrix { scalar, .. } => Self::MATRICES | Self::of_scalar(scalar),
            Type::Struct(_) => Self::STRUCTS,
            Type::Array(..) | Type::Buffer(_) => Self::empty(),
        }
    }

    fn of_scalar(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Bool => Self::BOOL,
            Scalar::I16 => Self::INT16,
            Scalar::U16 => Self::UINT16,
            Scalar::I32 => Self::INT,
            Scalar::U32 => Self::UINT,
            Scalar::I64 => Self::INT64,
            Scalar::U64 => Self::UINT64,
            Scalar::F16 => Self::HALF,
            Scalar::F32 => Self::FLOAT,
            Scalar::F64 => Self::DOUBLE,
        }
    }
}
