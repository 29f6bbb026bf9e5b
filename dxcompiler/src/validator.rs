//! A validator that accepts only what has been checked: by this compiler as it wrote it, or else by
//! Microsoft's validator.

use std::ffi::OsString;

use backend::container::{self, Container, Part};
use backend::dxil;

use crate::api::{
    Buffer, IDxcBlob, IDxcOperationResult, IDxcValidator, IDxcValidator2, IDxcVersionInfo2,
    IDxcVersionInfo3, InBlob,
};
use crate::blob::{self, Blob};
use crate::com::{
    Class, ComPtr, Entry, Error, Guid, HResult, IUnknown, Interface, Out, OutAny, OutPtr, Ref,
    Result, interface,
};
use crate::outcome::{Kind, Outcome};
use crate::stack::on_large_stack;
use crate::version::{self, Version, Versioned};

/// Names Microsoft's library, if that is not `dxil.dll` or `libdxil.so` in the usual places.
const VARIABLE: &str = "SHADERC_DXC_LIBRARY";

const NO_CONTAINER: &str = "this is no whole container";

/// `DxcValidatorFlags_InPlaceEdit`.
const IN_PLACE_EDIT: u32 = 1;
/// `DxcValidatorFlags_RootSignatureOnly`.
const ROOT_SIGNATURE_ONLY: u32 = 2;
/// `DxcValidatorFlags_ModuleOnly`.
const MODULE_ONLY: u32 = 4;

interface! {
    /// Tells a copy of this library, under any name, from Microsoft's.
    interface IOurValidator("5d0c1b9e-7c3a-4f6e-9a41-3b8f2e6d7c15"): IUnknown {}
}

pub struct Validator;

impl Class for Validator {
    const INTERFACES: &[Entry<Self>] = &[
        Entry::of::<dyn IDxcValidator2>(),
        Entry::of::<dyn IDxcVersionInfo2>(),
        Entry::of::<dyn IDxcVersionInfo3>(),
        Entry::of::<dyn IOurValidator>(),
    ];
}

impl Versioned for Validator {
    fn describe(&self) -> Version<'_> {
        version::OURS
    }
}

impl IOurValidator for Validator {}

impl IDxcValidator for Validator {
    fn validate(
        &self,
        container: InBlob,
        flags: u32,
        out: OutPtr<dyn IDxcOperationResult>,
    ) -> Result {
        out.give(|| {
            let blob = container.ok_or(Error::INVALID_ARGUMENT)?;
            let is_known = flags & !(IN_PLACE_EDIT | ROOT_SIGNATURE_ONLY | MODULE_ONLY) == 0;
            if !is_known || (flags & MODULE_ONLY != 0 && flags != MODULE_ONLY) {
                return Err(Error::INVALID_ARGUMENT);
            }
            let bytes = blob.bytes()?;
            let Err(doubt) = on_large_stack(|_| vouch_for(bytes, flags))? else {
                if flags & ROOT_SIGNATURE_ONLY != 0
                    && let Err(refusal) = check_root_signature(bytes)
                {
                    return Ok(ComPtr::new(refusal));
                }
                return Ok(ComPtr::new(accepted(blob)?));
            };
            match microsofts() {
                Ok(validator) => validate_with(validator.get(), blob, flags),
                Err(absence) => {
                    let message = format!("{doubt}, and {absence}");
                    let outcome = Outcome::failure(Error::VALIDATOR_MISSING, &message);
                    Ok(ComPtr::new(outcome))
                }
            }
        })
    }
}

impl IDxcValidator2 for Validator {
    /// The debug module would only put lines into messages.
    fn validate_with_debug(
        &self,
        container: InBlob,
        flags: u32,
        _debug_module: Option<&Buffer>,
        out: OutPtr<dyn IDxcOperationResult>,
    ) -> Result {
        self.validate(container, flags, out)
    }
}

/// Fails with the reason why this library cannot answer for `bytes` itself.
fn vouch_for(bytes: &[u8], flags: u32) -> std::result::Result<(), &'static str> {
    if flags & MODULE_ONLY != 0 || container::parts(bytes).is_none() {
        return Err(NO_CONTAINER);
    }
    if !container::is_intact(bytes) {
        return Err("the container is not signed, or has changed since");
    }
    // A root signature alone does not name its maker, but `check_root_signature` sees all of it.
    let is_root_signature =
        flags & ROOT_SIGNATURE_ONLY != 0 && container::find(bytes, Part::PROGRAM).is_none();
    if !is_root_signature && !container::is_ours(bytes) {
        return Err("the container holds no code that shaderc-rs wrote as valid DXIL");
    }
    Ok(())
}

/// Fails unless `container` has a root signature that is sound and covers its shader.
pub fn check_root_signature(container: &[u8]) -> std::result::Result<(), Outcome> {
    let refusal = |message: &str| Outcome::failure(Error::INCORRECT_ROOT_SIGNATURE, message);
    let container = Container::parse(container).ok_or_else(|| refusal(NO_CONTAINER))?;
    dxil::check_root_signature(&container).map_err(|fault| refusal(&fault.message))
}

fn accepted(container: Ref<dyn IDxcBlob>) -> Result<Outcome> {
    let mut outcome = Outcome::new(Ok(()), Kind::OBJECT);
    outcome.add(Kind::OBJECT, Blob::within(container, container.bytes()?)?);
    outcome.add(Kind::ERRORS, Blob::utf8(""));
    Ok(outcome)
}

/// Microsoft's verdict on `container`, or why there is none, as a message.
pub fn ask_microsoft(container: &[u8]) -> std::result::Result<(), String> {
    match objections(microsofts()?.get(), container) {
        Ok(None) => Ok(()),
        Ok(Some(reasons)) => Err(format!(
            "Microsoft's validator refuses the container:\n{reasons}"
        )),
        Err(error) => Err(format!("Microsoft's validator has failed with {error}")),
    }
}

fn objections(validator: Ref<dyn IDxcValidator>, container: &[u8]) -> Result<Option<String>> {
    let copy = ComPtr::<dyn IDxcBlob>::new(Blob::binary(container.to_vec()));
    let verdict = validate_with(validator, copy.get(), 0)?;
    let mut status = HResult(0);
    verdict.get().status(Out::new(&mut status))?;
    if Result::from(status).is_ok() {
        return Ok(None);
    }
    let reasons = OutPtr::receive(|out| verdict.get().error_buffer(out))?.ok_or(Error::FAIL)?;
    let reasons = blob::text_of(reasons.get().base())?;
    Ok(Some(String::from_utf8_lossy(&reasons).trim_end().into()))
}

fn validate_with(
    validator: Ref<dyn IDxcValidator>,
    container: Ref<dyn IDxcBlob>,
    flags: u32,
) -> Result<ComPtr<dyn IDxcOperationResult>> {
    OutPtr::receive(|out| validator.validate(Some(container), flags, out))?.ok_or(Error::FAIL)
}

/// Microsoft's validator. Its library stays loaded, since callers keep its results.
fn microsofts() -> std::result::Result<ComPtr<dyn IDxcValidator>, String> {
    type Create = unsafe extern "system" fn(&Guid, &Guid, OutAny) -> HResult;

    let path: OsString =
        std::env::var_os(VARIABLE).unwrap_or_else(|| libloading::library_filename("dxil"));
    let absence = |cause: &dyn std::fmt::Display| {
        format!("Microsoft's validator cannot be loaded ({cause}); name its library in {VARIABLE}")
    };
    // SAFETY: the user has installed or named this library as DXC's, whose function this is.
    let library = unsafe { libloading::Library::new(&path) }.map_err(|cause| absence(&cause))?;
    let create = unsafe { library.get::<Create>(b"DxcCreateInstance") };
    let create = *create.map_err(|cause| absence(&cause))?;
    let iid = &<dyn IDxcValidator>::IID;
    let validator = OutAny::receive(|out| unsafe { create(&crate::VALIDATOR, iid, out) }.into())
        .and_then(|object| {
            object
                .ok_or(Error::FAIL)?
                .get()
                .query::<dyn IDxcValidator>()
        })
        .map_err(|cause| absence(&cause))?;
    if validator.get().query::<dyn IOurValidator>().is_ok() {
        return Err(absence(&format!("{} is shaderc-rs", path.display())));
    }
    std::mem::forget(library);
    Ok(validator)
}
