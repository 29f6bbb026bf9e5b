//! The instructions that declare variables.

use midend::ir::Values;
use rspirv::spirv::{Op as Spv, StorageClass};

use super::Translator;
use super::value::Item;
use crate::error::Result;
use crate::memory;
use crate::spirv::binary::{Id, Instruction};
use crate::vulkan::{Declaration, Kind, Marks, Place, RecordKind, Root, Space, TypeId, ray_query};

fn record_kind(class: StorageClass) -> Option<RecordKind> {
    use StorageClass::*;
    Some(match class {
        RayPayloadKHR | CallableDataKHR => RecordKind::Outgoing,
        IncomingRayPayloadKHR | IncomingCallableDataKHR => RecordKind::Incoming,
        HitAttributeKHR => RecordKind::HitAttributes,
        TaskPayloadWorkgroupEXT => RecordKind::TaskPayload,
        _ => return None,
    })
}

impl Translator<'_> {
    /// The type that an instruction's result points to.
    pub(super) fn pointee(&self, inst: &Instruction) -> Result<TypeId> {
        match self.shader.types[self.ty(inst.ty)?].kind {
            Kind::Pointer(pointee) => Ok(pointee),
            _ => refuse!("its result must be a pointer"),
        }
    }

    pub(super) fn local_variable(&mut self, inst: &Instruction) -> Result<Item> {
        let ty = self.pointee(inst)?;
        if self.shader.types[ty].kind == Kind::RayQuery {
            return Ok(self.new_ray_query(ty));
        }
        let place = memory::allocate(&mut self.shader, ty)?;
        if let Some(&initializer) = inst.operands.get(1) {
            self.assign(place, initializer)?;
        }
        Ok(self.point(place))
    }

    /// A pointer to a query is a place that holds the query's number.
    fn new_ray_query(&mut self, ty: TypeId) -> Item {
        let query = ray_query::allocate(&mut self.shader.b);
        let values = &mut self.shader.memory.values;
        let root = Root::Values {
            first: values.len() as u32,
            is_constant: false,
        };
        values.push(query);
        self.point(Place::new(ty, root))
    }

    pub(super) fn global_variable(&mut self, inst: &Instruction) -> Result<Item> {
        let ty = self.pointee(inst)?;
        let initializer = inst.operands.get(1).copied();
        let Some(class) = StorageClass::from_u32(inst.operands[0]) else {
            refuse!("there is no storage class {}", inst.operands[0]);
        };
        let notes = self.annotations.of(self.at);
        let is_used = self.functions.uses[self.at];
        let is_listed = self.entry.interface.binary_search(&inst.result).is_ok();
        let place = match class {
            StorageClass::Input | StorageClass::Output if !is_listed => {
                refuse!("the entry point does not list this variable")
            }
            StorageClass::Input => self
                .shader
                .declare_input(ty, &notes.attributes()?, is_used)?,
            StorageClass::Output => {
                let init = self.initial_value(ty, initializer)?;
                self.shader.declare_output(
                    ty,
                    &self.variable_name(),
                    &notes.attributes()?,
                    init.as_deref(),
                )?
            }
            // Even unused, a payload has a size, on which two shaders must agree.
            _ if let Some(kind) = record_kind(class)
                && (is_used || is_listed && kind != RecordKind::Outgoing) =>
            {
                let place = self
                    .shader
                    .record_variable(kind, ty, &self.variable_name())?;
                if let Some(initializer) = initializer {
                    self.assign(place, initializer)?;
                }
                place
            }
            _ if !is_used => return Ok(Item::Unset),
            StorageClass::Private if self.shader.types[ty].kind == Kind::RayQuery => {
                return Ok(self.new_ray_query(ty));
            }
            StorageClass::Private => {
                let init = self.initial_value(ty, initializer)?;
                self.shader
                    .private_variable(ty, &self.variable_name(), init.as_deref())?
            }
            StorageClass::Workgroup => self.workgroup_variable(ty, initializer)?,
            StorageClass::UniformConstant => self.resource(inst, Space::Handle)?,
            StorageClass::Uniform => self.resource(inst, Space::Uniform)?,
            StorageClass::StorageBuffer => self.resource(inst, Space::Storage)?,
            StorageClass::PushConstant => self.resource(inst, Space::PushConstants)?,
            StorageClass::ShaderRecordBufferKHR => self.resource(inst, Space::ShaderRecord)?,
            _ => refuse!("the storage class {class:?} is not supported"),
        };
        Ok(self.point(place))
    }

    fn initial_value(&mut self, ty: TypeId, initializer: Option<Id>) -> Result<Option<Values>> {
        match initializer {
            Some(initializer) => Ok(Some(self.data_as(initializer, ty)?)),
            None => Ok(None),
        }
    }

    /// The name of the variable in hand, or else its id.
    fn variable_name(&self) -> String {
        let name = self.annotations.of(self.at).name(self.binary);
        if name.is_empty() {
            format!("_{}", self.binary[self.at].result)
        } else {
            name
        }
    }

    fn struct_marks(&self, ty: TypeId) -> Marks {
        self.shader
            .types
            .as_struct(ty)
            .map_or(Marks::empty(), |declared| declared.marks)
    }

    fn workgroup_variable(&mut self, ty: TypeId, initializer: Option<Id>) -> Result<Place> {
        if self.struct_marks(ty).contains(Marks::BLOCK) {
            ensure!(
                !self.has_workgroup_block,
                "Direct3D cannot alias workgroup memory, as WorkgroupMemoryExplicitLayoutKHR does"
            );
            self.has_workgroup_block = true;
        }
        if let Some(initializer) = initializer {
            let is_zero = matches!(self.item(initializer)?, Item::Zero(_));
            ensure!(is_zero, "workgroup memory can start only as OpConstantNull");
        }
        let marks = self.annotations.of(self.at).marks | self.shader.types[ty].member_marks;
        self.is_workgroup_volatile |= marks.contains(Marks::VOLATILE);
        self.shader
            .workgroup_variable(ty, &self.variable_name(), initializer.is_some())
    }

    fn resource(&mut self, inst: &Instruction, mut space: Space) -> Result<Place> {
        let ty = self.pointee(inst)?;
        let (innermost, _) = self.shader.types.innermost(ty);
        // Before SPIR-V 1.3, a storage buffer was told by its type.
        if space == Space::Uniform && self.struct_marks(innermost).contains(Marks::BUFFER_BLOCK) {
            space = Space::Storage;
        }
        let notes = self.annotations.of(self.at);
        let mut name = notes.name(self.binary);
        if name.is_empty() {
            name = self.resource_type_name(inst.ty)?;
        }
        if name.is_empty() {
            name = self.variable_name();
        }
        self.shader.declare_resource(Declaration {
            name,
            ty,
            space,
            set: notes.set,
            binding: notes.binding,
            marks: notes.marks,
            external: None,
        })
    }

    /// The name of the type that `pointer` leads to, through any arrays.
    fn resource_type_name(&self, pointer: Id) -> Result<String> {
        let pointer = &self.binary[self.binary.definition(pointer)?];
        let mut at = self.binary.definition(pointer.operand(1))?;
        while matches!(self.binary[at].op, Spv::TypeArray | Spv::TypeRuntimeArray) {
            at = self.binary.definition(self.binary[at].operands[0])?;
        }
        Ok(self.annotations.of(at).name(self.binary))
    }
}
