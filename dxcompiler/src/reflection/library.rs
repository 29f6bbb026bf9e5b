//! `ID3D12LibraryReflection` and `ID3D12FunctionReflection`.

use std::collections::HashMap;
use std::sync::Arc;

use backend::reflection::{self as model, EntryKind, EntryPoint, Reflection};
use midend::interface::Stage;

use super::buffers::{BufferPtr, VariablePtr};
use super::descriptions::{BindingDescription, FunctionDescription, LibraryDescription};
use super::resources::Resources;
use super::text::Name;
use super::{INCORRECT_METADATA, count, invalid, requirements, version};
use crate::com::{
    Class, Entry, Error, IUnknown, Member, NarrowStr, NoBase, Out, Result, Unowned, interface,
};

pub type FunctionPtr = Unowned<dyn ID3D12FunctionReflection>;
pub type ParameterPtr = Unowned<dyn ID3D12FunctionParameterReflection>;

interface! {
    interface ID3D12LibraryReflection("8e349d19-54db-4a56-9dc9-119d87bdb804"): IUnknown {
        fn get_desc(&self, description: Out<LibraryDescription>) -> Result;
        fn get_function_by_index(&self, index: i32) -> FunctionPtr;
    }

    interface ID3D12FunctionReflection("1108795c-2772-4ba9-b2a8-d464dc7e2799"): NoBase {
        fn get_desc(&self, description: Out<FunctionDescription>) -> Result;
        fn get_constant_buffer_by_index(&self, index: u32) -> BufferPtr;
        fn get_constant_buffer_by_name(&self, name: NarrowStr) -> BufferPtr;
        fn get_resource_binding_desc(&self, index: u32, out: Out<BindingDescription>) -> Result;
        fn get_variable_by_name(&self, name: NarrowStr) -> VariablePtr;
        fn get_binding_desc_by_name(&self, name: NarrowStr, out: Out<BindingDescription>) -> Result;
        fn get_function_parameter(&self, index: i32) -> ParameterPtr;
    }

    /// Only the invalid object has it, so its description is never written.
    interface ID3D12FunctionParameterReflection("ec25f42d-7006-4f2b-b33e-02cc3375733f"): NoBase {
        fn get_desc(&self, description: Out<()>) -> Result;
    }
}

pub struct Library {
    /// In the order of their names.
    functions: Vec<Member<dyn ID3D12FunctionReflection, Function>>,
}

struct Function {
    name: Name,
    version: u32,
    requirements: u64,
    /// Those of the whole library, in which names are looked up.
    resources: Arc<Resources>,
    /// The indices of those that it uses.
    bindings: Vec<usize>,
    buffers: Vec<usize>,
}

impl Library {
    pub fn new(reflection: &Reflection) -> Result<Self> {
        let mut functions: Vec<_> = match &reflection.code.functions {
            Some(functions) => functions.iter().collect(),
            None if reflection.bindings.is_empty() => Vec::new(),
            None => return Err(INCORRECT_METADATA),
        };
        functions.sort_by_key(|function| &function.symbol);
        let resources = Arc::new(Resources::new(&reflection.bindings));
        let entries = reflection.entry_points.iter();
        let entries: HashMap<_, _> = entries.map(|entry| (&entry.symbol, entry)).collect();
        let object = |function: &model::Function| {
            let entry = entries.get(&function.symbol).copied();
            Member::new(Function::new(reflection, function, entry, &resources))
        };
        Ok(Self {
            functions: functions.into_iter().map(object).collect(),
        })
    }
}

impl Function {
    fn new(
        reflection: &Reflection,
        function: &model::Function,
        entry: Option<&EntryPoint>,
        resources: &Arc<Resources>,
    ) -> Self {
        /// A bit of `RDAT` that no device is asked for.
        const USES_DERIVATIVES: u64 = 1 << 40;
        let kind = entry.map_or(EntryKind::Stage(Stage::Library), |entry| entry.kind);
        let is_early = entry.is_some_and(|entry| entry.attributes.early_depth_stencil);
        // DXC finds a view's buffer by name, and so misses that of an array, which ends in `[0]`.
        let buffer = |&index: &usize| {
            let binding = &reflection.bindings[index];
            let is_missed = binding.dimensions > 0
                && matches!(binding.contents, model::Contents::Elements { .. });
            resources.bindings[index].buffer.filter(|_| !is_missed)
        };
        Self {
            name: Name::new(&function.symbol),
            version: version(kind, reflection),
            requirements: requirements(function.features & !USES_DERIVATIVES, is_early),
            resources: Arc::clone(resources),
            bindings: function.bindings.clone(),
            buffers: function.bindings.iter().filter_map(buffer).collect(),
        }
    }
}

impl Class for Library {
    const INTERFACES: &[Entry<Self>] = &[Entry::of::<dyn ID3D12LibraryReflection>()];
}

impl ID3D12LibraryReflection for Library {
    fn get_desc(&self, description: Out<LibraryDescription>) -> Result {
        description.set(LibraryDescription {
            functions: count(&self.functions),
            ..LibraryDescription::default()
        })
    }

    fn get_function_by_index(&self, index: i32) -> FunctionPtr {
        let function = self.functions.get(index.cast_unsigned() as usize);
        function.map_or(invalid::FUNCTION.pointer(), Member::pointer)
    }
}

impl ID3D12FunctionReflection for Function {
    fn get_desc(&self, description: Out<FunctionDescription>) -> Result {
        description.set(FunctionDescription {
            version: self.version,
            buffers: count(&self.buffers),
            bindings: count(&self.bindings),
            requirements: self.requirements,
            name: self.name.text(),
            ..FunctionDescription::default()
        })
    }

    fn get_constant_buffer_by_index(&self, index: u32) -> BufferPtr {
        match self.buffers.get(index as usize) {
            Some(&buffer) => self.resources.buffer(buffer),
            None => invalid::BUFFER.pointer(),
        }
    }

    fn get_constant_buffer_by_name(&self, name: NarrowStr) -> BufferPtr {
        self.resources.buffer_named(name)
    }

    fn get_resource_binding_desc(&self, index: u32, out: Out<BindingDescription>) -> Result {
        let binding = self.bindings.get(index as usize);
        let binding = binding.ok_or(Error::INVALID_ARGUMENT)?;
        self.resources.binding(*binding, out)
    }

    fn get_variable_by_name(&self, name: NarrowStr) -> VariablePtr {
        self.resources.variable_named(name)
    }

    fn get_binding_desc_by_name(&self, name: NarrowStr, out: Out<BindingDescription>) -> Result {
        self.resources.binding_named(name, out)
    }

    /// DXC describes no parameters.
    fn get_function_parameter(&self, _index: i32) -> ParameterPtr {
        invalid::PARAMETER.pointer()
    }
}
