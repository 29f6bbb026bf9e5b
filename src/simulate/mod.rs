//! Runs compute shaders on the CPU, at any wave size, so that they can be tested without a GPU.
//!
//! ```
//! use shaderc_rs::simulate::Kernel;
//!
//! let kernel = Kernel::new("shaders/kernels/prefix-sum.hlsl")?;
//! let outputs = kernel.dispatch().set("input", 0..256).run_at_every_wave_size()?;
//! assert_eq!(outputs.get::<u32>("output")[..5], [0, 1, 3, 6, 10]);
//! # Ok::<(), shaderc_rs::Error>(())
//! ```
//!
//! A [`Kernel`] is a plain shader, whose resources are found by their names. A run fails if threads
//! race, or read groupshared memory that nothing wrote. A [`Simulator`] runs a `.test` file
//! instead.

mod bind;
mod kernel;
mod simulator;
mod trace;

pub use midend::interpret::WAVE_SIZES;
pub use testcase::{Address, Case, Filter, Mismatch};

#[cfg(feature = "cli")]
pub(crate) use self::kernel::wave_sizes;
pub use self::kernel::{Dispatch, Kernel, Number, Outputs, Primitive, Words};
pub use self::simulator::{Failure, Simulation, Simulator};
pub use self::trace::Trace;

/// Most GPUs have it, so a run takes the allowed size that is nearest.
const USUAL_WAVE_SIZE: u32 = 32;

pub(crate) fn usual_wave_size(allowed: impl IntoIterator<Item = u32>) -> u32 {
    let nearest = allowed
        .into_iter()
        .min_by_key(|size| size.abs_diff(USUAL_WAVE_SIZE));
    nearest.unwrap_or(USUAL_WAVE_SIZE)
}
