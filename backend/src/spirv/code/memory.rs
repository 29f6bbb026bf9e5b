//! Arrays, records and specialization constants.

use midend::interface::{DataType, DataTypeId, Properties, SpecConstantId, Stage};
use midend::ir::{Const, Def, GlobalId, Inst, InstData, Op, Operand, Storage, Type, Value};
use rspirv::spirv::{Decoration, Op as Spv, StorageClass};

use super::Code;
use super::atomics::Target;
use crate::spirv::data::Audience;
use crate::spirv::writer::{Id, Scalar, Section, Words};

/// What fits in one instruction.
const MAX_CONSTANT_ELEMENTS: usize = Section::MAX_WORDS - 3;

/// What a value of type `Ptr` stands for: a variable, and a way into it.
#[derive(Clone)]
pub struct Pointer {
    pub variable: Id,
    class: StorageClass,
    indices: Words,
    pointee: Pointee,
}

#[derive(Clone, Copy)]
enum Pointee {
    /// An array of scalars.
    Scalars(Type),
    Data(DataTypeId),
}

/// A variable through which an entry point and another shader pass a record.
pub struct SharedRecord {
    class: StorageClass,
    ty: Id,
    variable: Id,
}

/// The storage class of the record that `op` sends, and the role of its address.
fn sent_record(op: Op) -> Option<(StorageClass, Operand)> {
    Some(match op {
        Op::TraceRay(_) => (StorageClass::RayPayloadKHR, Operand::Payload),
        Op::CallShader(_) => (StorageClass::CallableDataKHR, Operand::Payload),
        Op::ReportHit(_) => (StorageClass::HitAttributeKHR, Operand::Attributes),
        Op::DispatchMesh(_) => (StorageClass::TaskPayloadWorkgroupEXT, Operand::Payload),
        _ => return None,
    })
}

impl Pointer {
    fn new(variable: Id, class: StorageClass, pointee: Pointee) -> Self {
        Self {
            variable,
            class,
            indices: Words::new(),
            pointee,
        }
    }
}

impl Code<'_, '_> {
    /// Finds where each record goes, and declares those that the entry point is given.
    pub(super) fn declare_records(&mut self) {
        let stage = self.stage.entry.stage();
        if stage != Stage::Amplification && !stage.is_ray_tracing() {
            return;
        }
        for &inst in self.tree.all_insts() {
            if let Some((class, role)) = sent_record(self.dfg[inst].op) {
                self.sent_records.insert(self.dfg.named(inst)[role], class);
            }
        }
        let Properties::Ray {
            payload,
            attributes,
            ..
        } = self.stage.entry.properties
        else {
            return;
        };
        let payload_class = match stage {
            Stage::Callable => StorageClass::IncomingCallableDataKHR,
            _ => StorageClass::IncomingRayPayloadKHR,
        };
        let given = [
            (payload, payload_class),
            (attributes, StorageClass::HitAttributeKHR),
        ];
        for (param, (ty, class)) in self.tree.params.iter().zip(given) {
            let pointer = self.record(ty.expect("each parameter has its type"), class);
            self.pointers.insert(param, pointer);
        }
    }

    /// Records of one type and class share a variable. Each is filled just before it is sent.
    fn record(&mut self, described: DataTypeId, class: StorageClass) -> Pointer {
        let ty = self.data.declare(self.w, described, Audience::Shaders).id;
        let pointee = Pointee::Data(described);
        if class == StorageClass::Function {
            return Pointer::new(self.local(ty, None), class, pointee);
        }
        let mut records = self.stage.records.iter();
        if let Some(known) = records.find(|record| (record.class, record.ty) == (class, ty)) {
            return Pointer::new(known.variable, class, pointee);
        }
        let is_outgoing = matches!(
            class,
            StorageClass::RayPayloadKHR | StorageClass::CallableDataKHR
        );
        let variable = self.w.variable(class, ty, None);
        self.w.mention(variable, class);
        self.claim(variable, class);
        if is_outgoing && self.options.traces_like_nvidia() {
            self.w.decorate(variable, Decoration::Location, &[variable]);
        }
        self.stage.records.push(SharedRecord {
            class,
            ty,
            variable,
        });
        Pointer::new(variable, class, pointee)
    }

    pub(super) fn address(&mut self, inst: Inst) {
        let InstData { op, ty, .. } = self.dfg[inst];
        let result = self.dfg.result(inst);
        let pointer = match op {
            Op::Variable(len) => {
                let element = self.w.value_type(ty);
                let array = self.w.array_type(element, len.max(1));
                Pointer::new(
                    self.local(array, None),
                    StorageClass::Function,
                    Pointee::Scalars(ty),
                )
            }
            Op::Record(ty) => {
                let class = self.sent_records.get(&result).copied();
                self.record(ty, class.unwrap_or(StorageClass::Function))
            }
            Op::MeshPayload(ty) => self.record(ty, StorageClass::TaskPayloadWorkgroupEXT),
            Op::Member(_) => self.member(inst),
            _ => {
                self.unsupported(op);
                return;
            }
        };
        self.pointers.insert(result, pointer);
    }

    fn member(&mut self, inst: Inst) -> Pointer {
        let named = self.dfg.named(inst);
        let mut pointer = self.pointer(named[Operand::Pointer]);
        for &step in named.all(Operand::Path) {
            if let Pointee::Data(whole) = pointer.pointee {
                let (index, part) = self.step_into(whole, step);
                pointer.indices.push(index);
                pointer.pointee = Pointee::Data(part);
            }
        }
        pointer
    }

    /// The index that `step` stands for in a struct or an array, and the type that it leads to.
    pub(super) fn step_into(&mut self, whole: DataTypeId, step: Value) -> (Id, DataTypeId) {
        match self.module.interface.types[whole] {
            DataType::Struct(ref described) => {
                let field = self.immediate(step, "a field") as usize;
                let member = self.data.member_index(described, field);
                (self.w.uint(member), described.fields[field].ty)
            }
            DataType::Array { element, .. } => (self.id(step), element),
            DataType::Scalar(_) | DataType::Vector(..) | DataType::Matrix { .. } => {
                unreachable!("a number has no members")
            }
        }
    }

    pub(super) fn pointer(&mut self, value: Value) -> Pointer {
        if let Def::Global(global) = self.dfg.def(value) {
            let class = self.sent_records.get(&value).copied();
            return self.global(global, class);
        }
        self.pointers.get(&value).cloned().unwrap_or_else(|| {
            self.w
                .refuse("which memory is meant must not depend on control flow");
            Pointer::new(0, StorageClass::Function, Pointee::Scalars(Type::I32))
        })
    }

    /// `sent_as` is its class if it goes to another shader.
    fn global(&mut self, id: GlobalId, sent_as: Option<StorageClass>) -> Pointer {
        let class = sent_as.unwrap_or(match self.module.globals[id].storage {
            Storage::Private | Storage::Constant => StorageClass::Private,
            Storage::GroupShared => StorageClass::Workgroup,
        });
        let pointer = match self.variables.globals.get(&(id, class)) {
            Some(known) => known.clone(),
            None => {
                let pointer = self.declare_global(id, class);
                self.variables.globals.insert((id, class), pointer.clone());
                pointer
            }
        };
        self.w.mention(pointer.variable, class);
        self.claim(pointer.variable, class);
        pointer
    }

    fn declare_global(&mut self, id: GlobalId, class: StorageClass) -> Pointer {
        let global = &self.module.globals[id];
        let mut initializer = None;
        let (ty, pointee) = match global.record {
            Some(record) => (
                self.data.declare(self.w, record, Audience::Shaders).id,
                Pointee::Data(record),
            ),
            None => {
                let is_atomic = self.survey.atomic_globals.contains(&id);
                let ty = if is_atomic {
                    global.ty.to_int()
                } else {
                    global.ty
                };
                let element = self.w.value_type(ty);
                let array = self.w.array_type(element, global.len.max(1));
                if !global.init.is_empty() {
                    initializer = Some(self.initial_array(array, ty, &global.init));
                }
                (array, Pointee::Scalars(ty))
            }
        };
        let variable = self.w.variable(class, ty, initializer);
        self.w.name(variable, &global.name);
        Pointer::new(variable, class, pointee)
    }

    fn initial_array(&mut self, array: Id, ty: Type, elements: &[u64]) -> Id {
        if elements.iter().all(|&bits| bits == 0) {
            return self.w.constant_of(Spv::ConstantNull, array, &[]);
        }
        if elements.len() > MAX_CONSTANT_ELEMENTS {
            self.w.refuse(format!(
                "this constant array is past SPIR-V's limit of {MAX_CONSTANT_ELEMENTS} elements"
            ));
        }
        let elements: Vec<Id> = elements
            .iter()
            .map(|&bits| self.w.constant(Const { ty, bits }))
            .collect();
        self.w.constant_of(Spv::ConstantComposite, array, &elements)
    }

    /// The scalar at `index` of an array, or of a number in a record, whose rows follow each other.
    fn scalar_at(&mut self, pointer: Value, index: Value) -> Target {
        let Pointer {
            variable,
            class,
            mut indices,
            pointee,
        } = self.pointer(pointer);
        let scalar = match pointee {
            Pointee::Scalars(ty) => {
                indices.push(self.id(index));
                Scalar::plain(ty)
            }
            Pointee::Data(ty) => {
                let types = &self.module.interface.types;
                let (row, has_rows) = match types[ty] {
                    DataType::Array { element, .. } => (&types[element], true),
                    DataType::Matrix {
                        component, columns, ..
                    } => (&DataType::Vector(component, columns), true),
                    ref other => (other, false),
                };
                let (component, len) = match *row {
                    DataType::Scalar(component) => (component, 1),
                    DataType::Vector(component, len) => (component, len),
                    _ => unreachable!("only numbers are loaded and stored"),
                };
                if has_rows && len > 1 {
                    indices.extend(self.divide(index, len.into()));
                } else if has_rows || len > 1 {
                    indices.push(self.id(index));
                }
                self.data.scalar(component, Audience::Shaders)
            }
        };
        let ty = self.w.scalar_type(scalar);
        Target {
            pointer: self.w.access(variable, class, &indices, ty),
            class,
            scalar,
        }
    }

    /// The quotient and the remainder of an index.
    pub(super) fn divide(&mut self, index: Value, by: u32) -> [Id; 2] {
        if let Some(index) = self.dfg.as_bits(index) {
            return [index as u32 / by, index as u32 % by].map(|part| self.w.uint(part));
        }
        let index = self.id(index);
        [Spv::UDiv, Spv::UMod].map(|op| self.w.with_constant(op, Type::I32, index, by.into()))
    }

    pub(super) fn memory(&mut self, inst: Inst) {
        let InstData { op, ty, .. } = self.dfg[inst];
        let named = self.dfg.named(inst);
        let target = self.scalar_at(named[Operand::Pointer], named[Operand::Index]);
        match op {
            Op::Load => {
                let stored = self.w.scalar_type(target.scalar);
                let loaded = self.w.op(Spv::Load, stored, &[target.pointer]);
                let value = self.w.convert(loaded, target.scalar, Scalar::plain(ty), 1);
                self.define(inst, value);
            }
            Op::Store => {
                let value = self.id(named[Operand::Value]);
                let stored = self.w.convert(value, Scalar::plain(ty), target.scalar, 1);
                self.w.act(Spv::Store, &[target.pointer, stored]);
            }
            Op::Atomic(_) | Op::CompareExchange => self.atomic(inst, target),
            _ => _ = self.unsupported(op),
        }
    }

    pub(super) fn spec_constant(&mut self, id: SpecConstantId, ty: Type) -> Id {
        let constant = &self.module.interface.spec_constants[id];
        let scalar = self.data.scalar(constant.component, Audience::Shaders);
        let declared = *self.variables.spec_constants.entry(id).or_insert_with(|| {
            let declared = self.w.spec_constant(scalar, constant.default);
            self.w
                .decorate(declared, Decoration::SpecId, &[constant.number]);
            self.w.name(declared, &constant.name);
            declared
        });
        self.w.convert(declared, scalar, Scalar::plain(ty), 1)
    }
}
