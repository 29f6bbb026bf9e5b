//! What flags do to a container once it is whole.

use std::path::Path;

use backend::container::{self, Container, Part};
use backend::dxil;

use crate::Arguments;
use crate::diagnostic::{Diagnostic, error};

/// The `-Qstrip_*` flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Strip {
    pub debug: bool,
    pub private: bool,
    pub reflection: bool,
    pub root_signature: bool,
}

impl Strip {
    /// A part that is not there is as good as stripped.
    pub fn apply(self, container: &mut Container) {
        for (is_asked, part) in [
            (self.debug, Part::DEBUG_MODULE),
            (self.private, Part::PRIVATE),
            (self.reflection, Part::REFLECTION),
            (self.root_signature, Part::ROOT_SIGNATURE),
        ] {
            if is_asked {
                container.remove(part);
            }
        }
    }
}

/// Gives `shader` the root signature of the container `donor`, which is the file `name`. It is an
/// error if that does not feed the shader's bindings.
pub fn set_root_signature(
    shader: &mut Container,
    name: &Path,
    donor: &[u8],
) -> Result<(), Box<Diagnostic>> {
    let name = name.display();
    let Some(signature) = container::find(donor, Part::ROOT_SIGNATURE) else {
        let message = format!("'{name}' is not a container with a root signature");
        return Err(Box::new(error(message)));
    };
    shader.set(Part::ROOT_SIGNATURE, signature.to_vec());
    dxil::check_root_signature(shader)
        .map_err(|fault| Box::new(error(format!("{name}: {}", fault.message))))
}

/// Obeys `-setrootsignature`, `-verifyrootsignature` and `-setprivate` after a compilation. `read`
/// supplies their files.
pub fn finish_shader(
    shader: &mut dxil::Shader,
    arguments: &Arguments,
    mut read: impl FnMut(&Path) -> Result<Vec<u8>, Box<Diagnostic>>,
) -> Result<(), Box<Diagnostic>> {
    let parse =
        |bytes: &[u8]| Container::parse(bytes).expect("the back end writes whole containers");
    if let Some(path) = &arguments.verified_root_signature_file {
        set_root_signature(&mut parse(&shader.container), path, &read(path)?)?;
    }
    if let Some(path) = &arguments.root_signature_file {
        let mut container = parse(&shader.container);
        set_root_signature(&mut container, path, &read(path)?)?;
        let mut alone = container.clone();
        alone.keep_only(Part::ROOT_SIGNATURE);
        shader.root_signature = Some(alone.finish());
        if !arguments.options.dxil.strip_root_signature {
            shader.container = container.finish();
        }
    }
    if let Some(path) = &arguments.private_file {
        let mut container = parse(&shader.container);
        container.set(Part::PRIVATE, read(path)?);
        shader.container = container.finish();
    }
    Ok(())
}
