//! What a module declares outside its functions: overrides, constants and variables.

use midend::interface::Stage;
use naga::valid::FunctionInfo;
use naga::{
    AddressSpace, GlobalVariable, Handle, ImageClass, MemoryDecorations, StorageAccess, TypeInner,
};

use super::{Expr, Frame, Item, Lowering, types};
use crate::error::{OrAt, Result};
use crate::memory::Offset;
use crate::vulkan::{Declaration, Marks, Place, RecordKind, Space, TypeId};

fn is_called(declared: &naga::Override, key: &str) -> bool {
    declared.name.as_deref() == Some(key) || declared.id.is_some_and(|id| key.parse() == Ok(id))
}

/// A resource of type `ty` at a variable's binding.
pub fn declaration(variable: &GlobalVariable, ty: TypeId, space: Space) -> Declaration {
    let mut marks = Marks::empty();
    if let AddressSpace::Storage { access } = variable.space {
        marks.set(Marks::NON_WRITABLE, !access.contains(StorageAccess::STORE));
    }
    if variable
        .memory_decorations
        .contains(MemoryDecorations::COHERENT)
    {
        marks |= Marks::COHERENT;
    }
    if variable
        .memory_decorations
        .contains(MemoryDecorations::VOLATILE)
    {
        marks |= Marks::COHERENT | Marks::VOLATILE;
    }
    Declaration {
        name: variable.name.clone().unwrap_or_default(),
        ty,
        space,
        set: variable.binding.as_ref().map_or(0, |binding| binding.group),
        binding: variable.binding.as_ref().map(|binding| binding.binding),
        marks,
        external: None,
    }
}

impl Lowering<'_> {
    /// Reads the job's values for overrides. A faulty one is an error even if it is never used.
    pub(super) fn read_settings(&mut self) -> Result {
        let overrides = &self.module.overrides;
        // Of two for one override, the later holds.
        for setting in self.shader.options.constants.iter().rev() {
            let Some((handle, declared)) = overrides
                .iter()
                .find(|(_, declared)| is_called(declared, &setting.key))
            else {
                continue;
            };
            if !self.settings.contains_key(&handle) {
                let scalar = self.module.types[declared.ty].inner.scalar();
                let scalar = types::scalar(scalar.expect("an override is a scalar"));
                let span = self
                    .source
                    .span(overrides.get_span(handle))
                    .unwrap_or_default();
                let value = setting.parse(scalar.ty, scalar.number).or_at(span)?;
                self.settings.insert(handle, value);
            }
        }
        for setting in &self.shader.options.constants {
            if !overrides
                .iter()
                .any(|(_, declared)| is_called(declared, &setting.key))
            {
                setting.unmatched("override", self.shader.diagnostics)?;
            }
        }
        Ok(())
    }

    pub(super) fn override_value(&mut self, handle: Handle<naga::Override>) -> Result<Item> {
        let declared = &self.module.overrides[handle];
        if let Some(&value) = self.settings.get(&handle) {
            let ty = self.ty(declared.ty)?;
            let value = self.shader.b.constant(value);
            return Ok(Item::Place(self.hold(ty, &[value])));
        }
        if let Some(default) = declared.init {
            return self.module_expression(default);
        }
        self.go_to(self.module.overrides.get_span(handle));
        let name = declared.name.as_deref().unwrap_or_default();
        refuse!("this override has no default; give it a value with --constant {name}=VALUE")
    }

    /// A constant or override expression. The builder folds it as it would the same code.
    pub(super) fn module_expression(&mut self, expr: Expr) -> Result<Item> {
        if let Some(known) = self.constants[expr.index()] {
            return Ok(known);
        }
        let caller = std::mem::replace(&mut self.frame, Frame::of_module(self.module));
        let item = self.evaluate(expr)?;
        self.frame = caller;
        let leaves = self.leaves(item)?;
        if leaves
            .iter()
            .any(|&leaf| self.shader.b.as_const(leaf).is_none())
        {
            self.go_to(self.module.global_expressions.get_span(expr));
            refuse!("this cannot be worked out before the shader runs");
        }
        self.constants[expr.index()] = Some(item);
        Ok(item)
    }

    /// The value of a constant integer that is `role`.
    pub(super) fn positive(&mut self, item: Item, role: &str) -> Result<u32> {
        let leaf = self.leaves(item)?[0];
        let value = self
            .shader
            .b
            .as_const(leaf)
            .map_or(0, |value| value.signed());
        match u32::try_from(value) {
            Ok(value @ 1..) => Ok(value),
            _ => refuse!("{role} must be above 0, not {value}"),
        }
    }

    /// Declares the variables that a function and its callees use.
    pub(super) fn declare_globals(&mut self, user: &FunctionInfo) -> Result {
        let variables = &self.module.global_variables;
        for (handle, variable) in variables.iter() {
            if !user[handle].is_empty() {
                let item = self.nested(variables.get_span(handle), |this| {
                    this.declare_global(variable)
                })?;
                self.globals[handle.index()] = Some(item);
            }
        }
        Ok(())
    }

    /// A variable that is named without being used, as in `let p = &unused;`, is declared only now.
    pub(super) fn global(&mut self, handle: Handle<GlobalVariable>) -> Result<Item> {
        if let Some(item) = self.globals[handle.index()] {
            return Ok(item);
        }
        let item = self.declare_global(&self.module.global_variables[handle])?;
        self.globals[handle.index()] = Some(item);
        Ok(item)
    }

    fn declare_global(&mut self, variable: &GlobalVariable) -> Result<Item> {
        let name = variable.name.as_deref().unwrap_or_default();
        let ty = self.ty(variable.ty)?;
        let place = match variable.space {
            AddressSpace::Private => {
                let mut init = None;
                if let Some(expr) = variable.init {
                    let item = self.module_expression(expr)?;
                    init = Some(self.leaves(item)?);
                }
                self.shader.private_variable(ty, name, init.as_deref())?
            }
            AddressSpace::WorkGroup => self.shader.workgroup_variable(ty, name, true)?,
            AddressSpace::Uniform => self.buffer(variable, Space::Uniform)?,
            AddressSpace::Storage { .. } => self.buffer(variable, Space::Storage)?,
            AddressSpace::Immediate => self.buffer(variable, Space::PushConstants)?,
            AddressSpace::Handle => match self.module.types[variable.ty].inner {
                TypeInner::Image {
                    class: ImageClass::External,
                    ..
                } => return self.declare_external(variable, ty),
                _ => self
                    .shader
                    .declare_resource(declaration(variable, ty, Space::Handle))?,
            },
            AddressSpace::TaskPayload => {
                let payload = self
                    .shader
                    .record_variable(RecordKind::TaskPayload, ty, name)?;
                if self.shader.stage == Stage::Amplification {
                    self.shader.start_as_zeros(payload);
                }
                payload
            }
            AddressSpace::Function
            | AddressSpace::RayPayload
            | AddressSpace::IncomingRayPayload => {
                refuse!("'{name}' is in an address space that this stage does not have")
            }
        };
        Ok(Item::Place(place))
    }

    fn buffer(&mut self, variable: &GlobalVariable, space: Space) -> Result<Place> {
        if let TypeInner::BindingArray { .. } = self.module.types[variable.ty].inner {
            let ty = self.ty(variable.ty)?;
            return self
                .shader
                .declare_resource(declaration(variable, ty, space));
        }
        let ty = self.block_of(variable.ty)?;
        let block = self
            .shader
            .declare_resource(declaration(variable, ty, space))?;
        self.shader.part_of(block, Offset::zero())
    }
}
