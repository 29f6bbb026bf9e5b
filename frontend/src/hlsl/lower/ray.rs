//! Ray tracing, and the records that shaders hand to each other.

use midend::interface::DataTypeId;
use midend::ir::{BarrierMode, Op, Type, Value, Values};

use super::place::{Place, Root};
use super::{Lowering, Result};
use crate::hlsl::arithmetic::value_type;
use crate::hlsl::intrinsics::{InArguments, Message};
use crate::hlsl::tree::{ExprId, Modifiers};
use crate::hlsl::types::{Shape, TypeId};
use crate::memory::{self, Owner, Path};

impl Lowering<'_> {
    /// Reads a `ty` from the current ray, or from the ray query in `inputs`.
    pub(super) fn ray_property(&mut self, op: Op, inputs: &InArguments, ty: TypeId) -> Values {
        let numeric = self.numeric(ty);
        let b = &mut self.b;
        let mut components = Values::new();
        for index in 0..numeric.shape.components() {
            // The op reads a matrix of 3 rows and 4 columns. The other shape is its transpose.
            let row_and_column = match numeric.shape {
                Shape::Scalar => [b.absent(Type::I32), b.absent(Type::I8)],
                Shape::Vector(_) => [b.absent(Type::I32), b.i8(index as u8)],
                Shape::Matrix(3, _) => [b.i32(index / 4), b.i8(index as u8 % 4)],
                Shape::Matrix(..) => [b.i32(index % 3), b.i8(index as u8 / 3)],
            };
            let mut args = Values::from_slice(inputs.all());
            args.extend(row_and_column);
            components.push(b.op_as(op, value_type(numeric.scalar), &args));
        }
        components
    }

    /// The intrinsics whose last argument is a struct that another shader sees.
    pub(super) fn send_record(&mut self, message: Message, args: &[ExprId]) -> Result<Values> {
        let span = self.b.span;
        let (&last, others) = args
            .split_last()
            .expect("the checker counted the arguments");
        let place = self.place(last)?;
        let mut operands = Values::from_slice(self.operands(None, others)?.inputs.all());
        self.b.span = span;
        let is_sent_as_is = match place.root {
            // Vulkan sends only whole variables, of a storage class for each kind of message.
            Root::Record { owner, path, .. } if self.is_for_vulkan() => {
                message == Message::DispatchMesh && owner == Owner::Group && path.is_empty()
            }
            Root::Record {
                owner: Owner::Group,
                ..
            } => message == Message::DispatchMesh,
            Root::Record { path, .. } => path.is_empty(),
            _ => false,
        };
        if !is_sent_as_is && self.is_for_vulkan() && message == Message::DispatchMesh {
            // The copy must see what the whole group has written.
            self.b
                .barrier(BarrierMode::SYNC_GROUP | BarrierMode::GROUP_SHARED);
        }
        let record = if is_sent_as_is {
            place
        } else {
            self.new_record(place.ty, Modifiers::empty())?
        };
        if !is_sent_as_is {
            self.copy(place, record)?;
        }
        let ty = self.record_type(place.ty, Modifiers::empty())?;
        operands.push(memory::member_address(self, record.root));
        let (op, comes_back) = match message {
            Message::TraceRay => (Op::TraceRay(ty), true),
            Message::CallShader => (Op::CallShader(ty), true),
            Message::ReportHit => (Op::ReportHit(ty), false),
            Message::DispatchMesh => {
                self.body.stage.payload = Some(ty);
                (Op::DispatchMesh(ty), false)
            }
        };
        let results = self.b.emit(op, &operands);
        if comes_back && !is_sent_as_is {
            self.copy(record, place)?;
        }
        Ok(results)
    }

    pub(super) fn new_record(&mut self, ty: TypeId, modifiers: Modifiers) -> Result<Place> {
        let described = self.shared_type(ty, modifiers)?;
        let pointer = self.b.op(Op::Record(described), &[]);
        self.record_at(pointer, ty, modifiers)
    }

    pub(super) fn record_at(
        &mut self,
        pointer: Value,
        ty: TypeId,
        modifiers: Modifiers,
    ) -> Result<Place> {
        let root = Root::Record {
            pointer,
            ty: self.shared_type(ty, modifiers)?,
            path: Path::default(),
            owner: self.memory.new_owner(),
        };
        Ok(Place::new(ty, root).declared(modifiers))
    }

    /// The description of a type that crosses to another shader or library.
    pub(super) fn shared_type(&mut self, ty: TypeId, modifiers: Modifiers) -> Result<DataTypeId> {
        if self.program.types.has_objects(ty) {
            return self
                .fail("a resource or other object cannot be passed to another shader or library");
        }
        self.record_type(ty, modifiers)
    }
}
