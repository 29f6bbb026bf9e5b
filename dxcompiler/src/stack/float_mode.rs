//! The processor's mode for floats. Engines flush denormals and unmask traps, and constants must
//! fold to the same values for them.

/// Holds the default mode until it is dropped.
pub struct DefaultFloatMode {
    callers: register::Mode,
}

impl DefaultFloatMode {
    pub fn enter() -> Self {
        let callers = register::read();
        register::write(register::DEFAULT);
        Self { callers }
    }
}

impl Drop for DefaultFloatMode {
    fn drop(&mut self) {
        register::write(self.callers);
    }
}

/// MXCSR.
#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod register {
    use std::arch::asm;

    pub type Mode = u32;

    /// Every trap is masked.
    pub const DEFAULT: Mode = 0x1F80;

    pub fn read() -> Mode {
        let mut mode = 0;
        // SAFETY: it writes four bytes there.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut mode, options(nostack)) };
        mode
    }

    pub fn write(mode: Mode) {
        // SAFETY: the mode is the one that Rust assumes, or the caller's on the way back to it.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const mode, options(nostack)) };
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Mode = u64;

    pub const DEFAULT: Mode = 0;

    pub fn read() -> Mode {
        let mode;
        // SAFETY: it changes nothing.
        unsafe { asm!("mrs {}, fpcr", out(reg) mode, options(nostack)) };
        mode
    }

    pub fn write(mode: Mode) {
        // SAFETY: the mode is the one that Rust assumes, or the caller's on the way back to it.
        unsafe { asm!("msr fpcr, {}", in(reg) mode, options(nostack)) };
    }
}

/// Other processors keep the caller's mode.
#[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Mode = ();

    pub const DEFAULT: Mode = ();

    pub fn read() -> Mode {}

    pub fn write(_mode: Mode) {}
}
