//! A module under construction: its sections, its ids, and what it asks of the device.
//!
//! Nothing here fails at once. The first refusal is kept, writing goes on, and
//! [`Writer::check`] gives it.

mod features;
mod numbers;
mod section;

use indexmap::IndexSet;
use midend::diagnostic::Diagnostic;
use midend::source::Span;
use rspirv::spirv::{
    AddressingModel, Capability, Decoration, MAGIC_NUMBER, MemoryModel, Op as Spv, StorageClass,
};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

pub use self::features::extension;
use self::numbers::Numbers;
pub use self::numbers::{Scalar, UINT};
pub use self::section::Section;
use super::Options;
use crate::Result;

/// What SPIR-V calls a result id. None is 0.
pub type Id = u32;
/// A short list of operands.
pub type Words = SmallVec<[u32; 12]>;

/// From the specification's "Universal Limits".
const MAX_ID: Id = 0x3F_FFFF;
const MAX_MODULE_VARIABLES: u32 = 65_535;

pub struct Writer<'a> {
    options: &'a Options,
    /// The `x` of SPIR-V 1.x.
    pub version: u8,
    /// What is being written, for a refusal.
    pub span: Span,
    refusal: Option<Diagnostic>,
    next_id: Id,
    module_variables: u32,

    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    /// The import of `GLSL.std.450`.
    glsl: Option<Id>,
    pub entry_points: Section,
    pub modes: Section,
    pub sources: Section,
    names: Section,
    pub processes: Section,
    decorations: Section,
    /// Types, constants and module variables.
    pub declarations: Section,
    pub functions: Section,
    /// The function that is being written, after its variables.
    pub code: Section,

    numbers: Numbers,
    /// Types and constants that are the same if their operands are.
    shared: FxHashMap<(Spv, Words), Id>,
    /// The variables that the current entry point must list.
    interface: IndexSet<Id, FxBuildHasher>,
}

impl<'a> Writer<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            version: options.environment.spirv_version(),
            span: Span::NONE,
            refusal: None,
            next_id: 1,
            module_variables: 0,
            capabilities: vec![Capability::Shader],
            extensions: Vec::new(),
            glsl: None,
            entry_points: Section::default(),
            modes: Section::default(),
            sources: Section::default(),
            names: Section::default(),
            processes: Section::default(),
            decorations: Section::default(),
            declarations: Section::default(),
            functions: Section::default(),
            code: Section::default(),
            numbers: Numbers::default(),
            shared: FxHashMap::default(),
            interface: IndexSet::default(),
        }
    }

    #[inline]
    pub fn new_id(&mut self) -> Id {
        self.next_id += 1;
        self.next_id - 1
    }

    /// Notes that what is being written cannot be.
    #[cold]
    pub fn refuse(&mut self, message: impl Into<String>) {
        if self.refusal.is_none() {
            self.refusal = Some(Diagnostic::error(self.span, message));
        }
    }

    /// The first refusal, if there has been one.
    pub fn check(&mut self) -> Result {
        if self.next_id > MAX_ID {
            self.refuse(format!(
                "the module needs more ids than SPIR-V's limit of {MAX_ID}"
            ));
        }
        self.refusal.take().map_or(Ok(()), Err)
    }

    /// An instruction of the current function that has a result.
    #[inline]
    pub fn op(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.code.push_parts(op, &[ty, id], operands);
        id
    }

    /// One that has none.
    #[inline]
    pub fn act(&mut self, op: Spv, operands: &[u32]) {
        self.code.push(op, operands);
    }

    /// A type that no other is the same as, so that it can have decorations of its own.
    pub fn new_type(&mut self, op: Spv, operands: &[u32]) -> Id {
        let id = self.new_id();
        self.declarations.push_parts(op, &[id], operands);
        id
    }

    /// The one type with these operands.
    pub fn ty(&mut self, op: Spv, operands: &[u32]) -> Id {
        let key = (op, Words::from_slice(operands));
        if let Some(&known) = self.shared.get(&key) {
            return known;
        }
        let id = self.new_type(op, operands);
        self.shared.insert(key, id);
        id
    }

    /// The one constant of this type with these operands.
    pub fn constant_of(&mut self, op: Spv, ty: Id, operands: &[u32]) -> Id {
        let mut key = (op, Words::from_slice(operands));
        key.1.push(ty);
        if let Some(&known) = self.shared.get(&key) {
            return known;
        }
        let id = self.new_id();
        self.declarations.push_parts(op, &[ty, id], operands);
        self.shared.insert(key, id);
        id
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.ty(Spv::TypePointer, &[class as u32, pointee])
    }

    /// An array without a layout.
    pub fn array_type(&mut self, element: Id, len: u32) -> Id {
        let len = self.uint(len);
        self.ty(Spv::TypeArray, &[element, len])
    }

    /// A variable of the module.
    pub fn variable(&mut self, class: StorageClass, ty: Id, initializer: Option<Id>) -> Id {
        self.module_variables += 1;
        if self.module_variables > MAX_MODULE_VARIABLES {
            let limit = MAX_MODULE_VARIABLES;
            self.refuse(format!(
                "the module has more variables than SPIR-V's limit of {limit}"
            ));
        }
        let pointer = self.pointer_type(class, ty);
        let id = self.new_id();
        let head = [pointer, id, class as u32];
        self.declarations
            .push_parts(Spv::Variable, &head, initializer.as_slice());
        id
    }

    /// Notes that the current entry point uses a variable of the module.
    #[inline]
    pub fn mention(&mut self, variable: Id, class: StorageClass) {
        if self.version >= 4 || matches!(class, StorageClass::Input | StorageClass::Output) {
            self.interface.insert(variable);
        }
    }

    /// What has been mentioned since this was last called.
    pub fn take_interface(&mut self) -> Vec<Id> {
        self.interface.drain(..).collect()
    }

    /// The address of the `pointee` that `indices` lead to from `base`.
    pub fn access(&mut self, base: Id, class: StorageClass, indices: &[Id], pointee: Id) -> Id {
        if indices.is_empty() {
            return base;
        }
        let pointer = self.pointer_type(class, pointee);
        let id = self.new_id();
        self.code
            .push_parts(Spv::AccessChain, &[pointer, id, base], indices);
        id
    }

    pub fn name(&mut self, id: Id, name: &str) {
        self.names.push_text(Spv::Name, &[id], name, &[]);
    }

    pub fn name_member(&mut self, id: Id, member: u32, name: &str) {
        self.names
            .push_text(Spv::MemberName, &[id, member], name, &[]);
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.decorations
            .push_parts(Spv::Decorate, &[id, decoration as u32], operands);
    }

    pub fn decorate_member(
        &mut self,
        id: Id,
        member: u32,
        decoration: Decoration,
        operands: &[u32],
    ) {
        let head = [id, member, decoration as u32];
        self.decorations
            .push_parts(Spv::MemberDecorate, &head, operands);
    }

    /// Under `-fspv-reflect`, says which semantic a variable has in the source.
    pub fn reflect_semantic(&mut self, variable: Id, semantic: &str) {
        if self.options.reflects {
            self.reflect_text(variable, Decoration::UserSemantic, semantic);
        }
    }

    /// Under `-fspv-reflect`, says which type a variable has in the source.
    pub fn reflect_type(&mut self, variable: Id, ty: &str) {
        if self.options.reflects && !ty.is_empty() {
            self.add_extension(extension::USER_TYPE);
            self.reflect_text(variable, Decoration::UserTypeGOOGLE, ty);
        }
    }

    /// Says whose counter a variable is.
    pub fn reflect_counter(&mut self, buffer: Id, counter: Id) {
        self.add_reflection_extension();
        let operands = [buffer, Decoration::CounterBuffer as u32, counter];
        self.decorations.push(Spv::DecorateId, &operands);
    }

    fn reflect_text(&mut self, variable: Id, decoration: Decoration, text: &str) {
        self.add_reflection_extension();
        let head = [variable, decoration as u32];
        self.decorations
            .push_text(Spv::DecorateString, &head, text, &[]);
    }

    fn add_reflection_extension(&mut self) {
        if self.version < 4 {
            self.add_extension(extension::HLSL_FUNCTIONALITY);
        }
    }

    pub fn finish(mut self) -> Result<Vec<u32>> {
        let mut head = Section::default();
        for &capability in &self.capabilities {
            head.push(Spv::Capability, &[capability as u32]);
        }
        for extension in &self.extensions {
            head.push_text(Spv::Extension, &[], extension, &[]);
        }
        if let Some(glsl) = self.glsl {
            head.push_text(Spv::ExtInstImport, &[glsl], "GLSL.std.450", &[]);
        }
        let addressing = if self.has(Capability::PhysicalStorageBufferAddresses) {
            AddressingModel::PhysicalStorageBuffer64
        } else {
            AddressingModel::Logical
        };
        head.push(
            Spv::MemoryModel,
            &[addressing as u32, MemoryModel::GLSL450 as u32],
        );
        self.check()?;

        let sections = [
            &head,
            &self.entry_points,
            &self.modes,
            &self.sources,
            &self.names,
            &self.processes,
            &self.decorations,
            &self.declarations,
            &self.functions,
        ];
        ensure!(
            !sections.iter().any(|section| section.has_overflowed()),
            self.span,
            "an instruction has more words than SPIR-V's limit of {}",
            Section::MAX_WORDS
        );
        // A generator of 0 is one that has no number in Khronos's registry.
        let version = 1 << 16 | u32::from(self.version) << 8;
        let header = [MAGIC_NUMBER, version, 0, self.next_id, 0];
        let mut parts = vec![&header[..]];
        parts.extend(sections.map(Section::words));
        Ok(parts.concat())
    }
}
