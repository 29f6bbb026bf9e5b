//! What a run has left.

use std::fmt;

use midend::interpret::Buffer;
use shaderc_core::diagnostic;

use super::number::{Number, Primitive};
use super::resource::Resource;
use super::{failure, layout, png, text};
use crate::simulate::Trace;
use crate::{Diagnostic, Error, Inputs};

/// How many lines of each resource [`Outputs`] prints.
const LINES_SHOWN: usize = 32;

/// The resources after a run. It prints as the start of each that is writable.
///
/// Its methods are for tests, so they panic at a name that the shader does not use.
#[derive(Clone)]
pub struct Outputs {
    pub(super) resources: Vec<(Resource, Buffer)>,
    /// The warnings of the run, such as for a read past the end of a buffer.
    pub diagnostics: Vec<Diagnostic>,
    /// Empty unless the run was [`traced`](super::Dispatch::traced).
    pub trace: Trace,
    /// Whether the wave sizes have been compared, and agree.
    pub is_same_at_every_size: bool,
}

impl Outputs {
    /// The scalars of a resource, in the order in which [`set`](super::Dispatch::set) takes them.
    /// The words of a byte-address buffer are floats if `T` is a float.
    ///
    /// Panics if one is no `T`. An `f64` holds any member of a struct of floats and 32-bit
    /// integers.
    #[track_caller]
    pub fn get<T: Primitive>(&self, name: &str) -> Vec<T> {
        let (resource, buffer) = self.expect(name);
        let leaves = layout::leaves(&resource.element());
        let mut values = Vec::new();
        for element in buffer.bytes.chunks_exact(resource.stride) {
            for leaf in &leaves {
                let scalar = if resource.is_raw() {
                    T::WORD
                } else {
                    leaf.scalar
                };
                let number = Number::read(scalar, element, leaf.offset);
                let Some(value) = T::from_number(number) else {
                    panic!(
                        "'{name}' holds {number}, which is no {}",
                        std::any::type_name::<T>()
                    )
                };
                values.push(value);
            }
        }
        values
    }

    /// The bytes of a resource, as a GPU would give them back.
    #[track_caller]
    pub fn bytes(&self, name: &str) -> &[u8] {
        &self.expect(name).1.bytes
    }

    /// The hidden counter of a structured buffer.
    #[track_caller]
    pub fn counter(&self, name: &str) -> u32 {
        self.expect(name).1.counter
    }

    /// All of a resource, printed by its declared type.
    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        let (resource, buffer) = self.expect(name);
        text::resource(resource, buffer, usize::MAX)
    }

    /// A 2D texture as a PNG file of 8-bit channels. Floats are clamped to between 0 and 1.
    #[track_caller]
    pub fn png(&self, name: &str) -> Result<Vec<u8>, Error> {
        let (resource, buffer) = self.expect(name);
        png::write(resource, buffer)
            .map_err(|cause| failure(format!("cannot save '{name}': {cause}")))
    }

    /// The scalars of a resource as text that [`Number::parse_list`] reads, an element on each
    /// line.
    #[track_caller]
    pub fn table(&self, name: &str) -> String {
        let (resource, buffer) = self.expect(name);
        text::table(resource, buffer)
    }

    /// What it prints as, for only the resources that `is_shown`.
    pub(crate) fn summary(&self, is_shown: impl Fn(&str) -> bool) -> String {
        let all = self.resources.iter();
        let shown = all.filter(|(resource, _)| resource.is_writable() && is_shown(&resource.name));
        shown
            .map(|(resource, buffer)| text::resource(resource, buffer, LINES_SHOWN))
            .collect()
    }

    #[track_caller]
    fn expect(&self, name: &str) -> &(Resource, Buffer) {
        let mut all = self.resources.iter();
        match all.find(|(resource, _)| resource.name == name) {
            Some(found) => found,
            None => {
                let names: Vec<_> = self.resources.iter().map(|(it, _)| &it.name).collect();
                panic!("'{name}' is not among {names:?}")
            }
        }
    }

    pub(super) fn unless_faulty(self) -> Result<Self, Error> {
        if !self.diagnostics.iter().any(diagnostic::is_error) {
            return Ok(self);
        }
        Err(Error::of_all(self.diagnostics, Inputs::default()))
    }
}

impl fmt::Display for Outputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary(|_| true))
    }
}

/// As `Display`, because this is what `unwrap_err` shows.
impl fmt::Debug for Outputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
