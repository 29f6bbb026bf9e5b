//! Why a module is refused.

use super::binary::At;

/// A refusal. Most are raised without a place, and get that of the instruction being read.
#[derive(Clone, Debug)]
pub struct Fault {
    pub at: Option<At>,
    pub message: String,
}

pub type Result<T = ()> = std::result::Result<T, Box<Fault>>;

impl Fault {
    #[cold]
    pub fn new(message: String) -> Box<Self> {
        Box::new(Self { at: None, message })
    }

    /// Blames the instruction `at`, unless another is blamed already.
    pub fn or_at(mut self: Box<Self>, at: At) -> Box<Self> {
        self.at.get_or_insert(at);
        self
    }
}

macro_rules! fault {
    ($($message:tt)*) => { $crate::spirv::fault::Fault::new(format!($($message)*)) };
}

macro_rules! refuse {
    ($($message:tt)*) => { return Err(fault!($($message)*)) };
}

macro_rules! ensure {
    ($holds:expr, $($message:tt)*) => {
        match $holds {
            true => {}
            false => refuse!($($message)*),
        }
    };
}
