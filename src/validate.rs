//! `--validate`: Microsoft's validator has the last word.

#[cfg(feature = "validate")]
pub use self::library::check;

#[cfg(not(feature = "validate"))]
pub fn check(_container: &[u8]) -> crate::failure::Result {
    let message = "--validate needs a shaderc-rs that was built with `--features validate`";
    Err(crate::failure::error(message))
}

#[cfg(feature = "validate")]
mod library {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    use std::path::PathBuf;
    use std::sync::LazyLock;

    use hassle_rs::{Dxc, DxcBlob, Dxil, HassleError};

    use crate::failure::{Result, error};

    /// Names the library that holds the validator.
    const VARIABLE: &str = "SHADERC_DXC_LIBRARY";

    struct Library {
        dxc: Dxc,
        dxil: Dxil,
    }

    static LIBRARY: LazyLock<Result<Library>> = LazyLock::new(|| {
        Library::load().map_err(|cause| {
            error(format!(
                "--validate needs DXC's library; name it in {VARIABLE}: {cause}"
            ))
        })
    });

    pub fn check(container: &[u8]) -> Result {
        let library = LIBRARY.as_ref().map_err(Clone::clone)?;
        let message = match library.objections(container) {
            Ok(None) => return Ok(()),
            Ok(Some(reasons)) => format!("Microsoft's validator refuses the container:\n{reasons}"),
            Err(cause) => format!("cannot run Microsoft's validator: {cause}"),
        };
        Err(error(message))
    }

    impl Library {
        fn load() -> std::result::Result<Self, HassleError> {
            let usual = format!("{DLL_PREFIX}dxcompiler{DLL_SUFFIX}");
            let path = PathBuf::from(std::env::var_os(VARIABLE).unwrap_or(usual.into()));
            let dxc = Dxc::new(Some(path.clone()))?;
            // Our own dxcompiler library, which would accept whatever we write, has no such class.
            dxc.create_intellisense()?;
            Ok(Self {
                dxc,
                dxil: Dxil::new(Some(path))?,
            })
        }

        /// What the validator has against `container`, if anything.
        fn objections(&self, container: &[u8]) -> std::result::Result<Option<String>, HassleError> {
            // The validator may write to what it is given.
            let copy = container.to_vec();
            let blob = self
                .dxc
                .create_library()?
                .create_blob_with_encoding(&copy)?;
            let Err((result, _)) = self.dxil.create_validator()?.validate(blob.into()) else {
                return Ok(None);
            };
            let reasons = DxcBlob::from(result.get_error_buffer()?);
            let reasons = String::from_utf8_lossy(reasons.as_slice());
            Ok(Some(reasons.trim_end_matches(['\0', '\n']).to_owned()))
        }
    }
}
