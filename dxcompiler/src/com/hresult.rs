//! Status codes, as `winerror.h` and DXC's `ErrorCodes.h` have them.

/// `HRESULT`. A negative one is an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct HResult(pub i32);

impl HResult {
    /// `S_FALSE`: success, of a lesser kind.
    pub const FALSE: Self = Self(1);
}

/// An `HRESULT` that means failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub u32);

/// A method that returns `Result` returns an `HRESULT` to its caller.
pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// `E_NOTIMPL`.
    pub const NOT_IMPLEMENTED: Self = Self(0x8000_4001);
    /// `E_NOINTERFACE`.
    pub const NO_INTERFACE: Self = Self(0x8000_4002);
    /// `E_POINTER`.
    pub const POINTER: Self = Self(0x8000_4003);
    /// `E_FAIL`.
    pub const FAIL: Self = Self(0x8000_4005);
    /// `E_BOUNDS`.
    pub const BOUNDS: Self = Self(0x8000_000B);
    /// `E_UNEXPECTED`, which a panic becomes.
    pub const UNEXPECTED: Self = Self(0x8000_FFFF);
    /// `REGDB_E_CLASSNOTREG`.
    pub const CLASS_NOT_REGISTERED: Self = Self(0x8004_0154);
    /// `E_ACCESSDENIED`.
    pub const ACCESS_DENIED: Self = Self(0x8007_0005);
    /// `E_OUTOFMEMORY`.
    pub const OUT_OF_MEMORY: Self = Self(0x8007_000E);
    /// `E_INVALIDARG`.
    pub const INVALID_ARGUMENT: Self = Self(0x8007_0057);
    /// `E_NOT_VALID_STATE`.
    pub const NOT_VALID_STATE: Self = Self(0x8007_139F);
    /// `HRESULT_FROM_WIN32(ERROR_NOT_FOUND)`, which `WinAdapter.h` defines as `ENOTSUP`.
    #[cfg(unix)]
    pub const NOT_FOUND: Self = Self::from_os(libc::ENOTSUP);
    /// `HRESULT_FROM_WIN32(ERROR_NOT_FOUND)`.
    #[cfg(windows)]
    pub const NOT_FOUND: Self = Self::from_os(1168);

    /// `DXC_E_INPUT_FILE_TOO_LARGE`.
    pub const INPUT_TOO_LARGE: Self = Self(0x80AA_0003);
    /// `DXC_E_STRING_ENCODING_FAILED`.
    pub const STRING_ENCODING_FAILED: Self = Self(0x80AA_000C);
    /// `DXC_E_CONTAINER_INVALID`.
    pub const CONTAINER_INVALID: Self = Self(0x80AA_000D);
    /// `DXC_E_DUPLICATE_PART`.
    pub const DUPLICATE_PART: Self = Self(0x80AA_0011);
    /// `DXC_E_MISSING_PART`.
    pub const MISSING_PART: Self = Self(0x80AA_0012);
    /// `DXC_E_INCORRECT_ROOT_SIGNATURE`.
    pub const INCORRECT_ROOT_SIGNATURE: Self = Self(0x80AA_0014);
    /// `DXC_E_VALIDATOR_MISSING`.
    pub const VALIDATOR_MISSING: Self = Self(0x80AA_001E);

    /// `HRESULT_FROM_WIN32`. Outside Windows, DXC gives it `errno`.
    pub const fn from_os(code: i32) -> Self {
        Self(0x8007_0000 | (code as u32 & 0xFFFF))
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#010X}", self.0)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        error.raw_os_error().map_or(Self::FAIL, Self::from_os)
    }
}

impl From<Result> for HResult {
    fn from(result: Result) -> Self {
        match result {
            Ok(()) => Self(0),
            Err(Error(code)) => Self(code.cast_signed()),
        }
    }
}

impl From<HResult> for Result {
    fn from(HResult(code): HResult) -> Self {
        if code < 0 {
            return Err(Error(code.cast_unsigned()));
        }
        Ok(())
    }
}
