//! `--validate`: Microsoft's validator has the last word.

/// Names the library that holds the validator.
#[cfg(feature = "validate")]
const LIBRARY_VARIABLE: &str = "SHADERC_DXC_LIBRARY";

#[cfg(not(feature = "validate"))]
pub fn check(_container: &[u8]) -> Result<(), String> {
    Err("--validate needs a shaderc-rs that was built with `--features validate`".into())
}

#[cfg(feature = "validate")]
pub fn check(container: &[u8]) -> Result<(), String> {
    use hassle_rs::{Dxc, Dxil, HassleError};

    static LIBRARY: std::sync::LazyLock<Result<(Dxc, Dxil), String>> =
        std::sync::LazyLock::new(|| {
            use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
            let path = std::env::var_os(LIBRARY_VARIABLE)
                .unwrap_or(format!("{DLL_PREFIX}dxcompiler{DLL_SUFFIX}").into());
            let load = || {
                Ok::<_, HassleError>((
                    Dxc::new(Some(path.clone().into()))?,
                    Dxil::new(Some(path.clone().into()))?,
                ))
            };
            load().map_err(|error| {
                format!("--validate needs DXC's library; name it in {LIBRARY_VARIABLE}: {error}")
            })
        });
    let (dxc, dxil) = LIBRARY.as_ref()?;
    // The validator may write to what it is given.
    let copy = container.to_vec();
    let ask = || match dxil.create_validator()?.validate(
        dxc.create_library()?
            .create_blob_with_encoding(&copy)?
            .into(),
    ) {
        Ok(_) => Ok::<_, HassleError>(Ok(())),
        Err((result, _)) => {
            let reasons = hassle_rs::DxcBlob::from(result.get_error_buffer()?);
            let reasons = String::from_utf8_lossy(reasons.as_slice());
            Ok(Err(format!(
                "Microsoft's validator refuses the container:\n{}",
                reasons.trim_end_matches(['\0', '\n'])
            )))
        }
    };
    ask().map_err(|error| format!("cannot run Microsoft's validator: {error}"))?
}
