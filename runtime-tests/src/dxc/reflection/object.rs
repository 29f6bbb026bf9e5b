//! Calls the methods of reflection's objects. Most are not COM objects, so that is done by their
//! slots in `d3d12shader.h`.

use std::fmt;
use std::mem::MaybeUninit;

/// `ID3D12ShaderReflection`.
pub mod shader {
    pub const QUERY_INTERFACE: usize = 0;
    pub const RELEASE: usize = 2;
    pub const DESCRIPTION: usize = 3;
    pub const INPUT: usize = 7;
    pub const OUTPUT: usize = 8;
    pub const PATCH_CONSTANT: usize = 9;
    pub const INSTRUCTION_COUNTS: [usize; 4] = [12, 13, 14, 15];
    pub const GEOMETRY_INPUT: usize = 16;
    pub const RUNS_PER_SAMPLE: usize = 17;
    pub const INTERFACE_SLOTS: usize = 18;
    pub const FEATURE_LEVEL: usize = 19;
    pub const GROUP_SIZE: usize = 20;
    pub const REQUIREMENTS: usize = 21;
    pub const RESOURCES: super::ResourceSlots = super::ResourceSlots {
        buffer: 4,
        buffer_named: 5,
        binding: 6,
        variable_named: 10,
        binding_named: 11,
    };
}

/// `ID3D12LibraryReflection`.
pub mod library {
    pub const DESCRIPTION: usize = 3;
    pub const FUNCTION: usize = 4;
}

/// `GetDesc`, in all the interfaces that do not start with `IUnknown`.
pub const DESCRIPTION: usize = 0;

/// `ID3D12FunctionReflection`.
pub mod function {
    pub const PARAMETER: usize = 6;
    pub const RESOURCES: super::ResourceSlots = super::ResourceSlots {
        buffer: 1,
        buffer_named: 2,
        binding: 3,
        variable_named: 4,
        binding_named: 5,
    };
}

/// The methods that shaders and functions share.
pub struct ResourceSlots {
    pub buffer: usize,
    pub buffer_named: usize,
    pub binding: usize,
    pub variable_named: usize,
    pub binding_named: usize,
}

/// `ID3D12ShaderReflectionConstantBuffer`.
pub mod buffer {
    pub const VARIABLE: usize = 1;
    pub const VARIABLE_NAMED: usize = 2;
}

/// `ID3D12ShaderReflectionVariable`.
pub mod variable {
    pub const TYPE: usize = 1;
    pub const BUFFER: usize = 2;
    pub const INTERFACE_SLOT: usize = 3;
}

/// `ID3D12ShaderReflectionType`.
pub mod ty {
    pub const MEMBER: usize = 1;
    pub const MEMBER_NAMED: usize = 2;
    pub const MEMBER_NAME: usize = 3;
    /// `IsEqual`, `IsOfType` and `ImplementsInterface`.
    pub const COMPARISONS: [usize; 3] = [4, 9, 10];
    pub const SUBTYPE: usize = 5;
    pub const BASE: usize = 6;
    pub const INTERFACE_COUNT: usize = 7;
    pub const INTERFACE: usize = 8;
}

/// An object, or null. Its methods need the slot and the types that its interface has.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Object(pub *const *const *const ());

/// Why a method has filled in no struct.
pub enum Fault {
    Null,
    Status(i32),
    /// It wrote past the end.
    Overrun,
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => write!(f, "null"),
            Self::Status(status) => write!(f, "{status:#x}"),
            Self::Overrun => write!(f, "written past its end"),
        }
    }
}

impl Object {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub unsafe fn method<F>(self, slot: usize) -> F {
        std::mem::transmute_copy(&*(*self.0).add(slot))
    }

    pub unsafe fn get<T>(self, slot: usize) -> T {
        self.method::<extern "system" fn(Self) -> T>(slot)(self)
    }

    pub unsafe fn ask<Key, T>(self, slot: usize, key: Key) -> T {
        self.method::<extern "system" fn(Self, Key) -> T>(slot)(self, key)
    }

    pub unsafe fn describe<T>(self, slot: usize) -> Result<T, Fault> {
        if self.is_null() {
            return Err(Fault::Null);
        }
        fill(|out| self.ask(slot, out))
    }

    pub unsafe fn describe_one<Key, T>(self, slot: usize, key: Key) -> Result<T, Fault> {
        let method = self.method::<extern "system" fn(Self, Key, *mut T) -> i32>(slot);
        fill(|out| method(self, key, out))
    }
}

/// The struct starts as a pattern, so that a field that is not written shows.
unsafe fn fill<T>(call: impl FnOnce(*mut T) -> i32) -> Result<T, Fault> {
    const PATTERN: u8 = 0xab;
    #[repr(C)]
    struct Fenced<T> {
        value: T,
        fence: [u8; 16],
    }
    let mut fenced = MaybeUninit::<Fenced<T>>::uninit();
    fenced.as_mut_ptr().write_bytes(PATTERN, 1);
    let status = call(fenced.as_mut_ptr().cast());
    let fenced = fenced.assume_init();
    if status != 0 {
        Err(Fault::Status(status))
    } else if fenced.fence.iter().any(|&byte| byte != PATTERN) {
        Err(Fault::Overrun)
    } else {
        Ok(fenced.value)
    }
}
