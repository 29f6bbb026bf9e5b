//! The names of classes and interfaces.

/// `GUID`, as `guiddef.h` has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Guid {
    data1: u32,
    data2: u16,
    data3: u16,
    data4: [u8; 8],
}

impl Guid {
    /// Reads the usual spelling, at compile time.
    pub const fn parse(text: &str) -> Self {
        assert!(text.len() == "00000000-0000-0000-0000-000000000000".len());
        let mut value = 0;
        let mut rest = text.as_bytes();
        while let [first, others @ ..] = rest {
            if let Some(digit) = (*first as char).to_digit(16) {
                value = value << 4 | digit as u128;
            }
            rest = others;
        }
        Self {
            data1: (value >> 96) as u32,
            data2: (value >> 80) as u16,
            data3: (value >> 64) as u16,
            data4: (value as u64).to_be_bytes(),
        }
    }
}
