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
    /// Reads a `ty` from the current ray, or from the ray query or the hit in `inputs`.
    pub(super) fn ray_property(&mut self, op: Op, inputs: &InArguments, ty: TypeId) -> Values {
        let numeric = self.numeric(ty);
        let b = &mut self.b;
        let column_type = match op {
            Op::HitValue(_) => Type::I32,
            _ => Type::I8,
        };
        let mut components = Values::new();
        for index in 0..numeric.shape.components() {
            // The op reads a matrix of 3 rows and 4 columns. The other shape is its transpose.
            let (row, column) = match numeric.shape {
                Shape::Scalar => (None, None),
                Shape::Vector(_) => (None, Some(index)),
                Shape::Matrix(3, _) => (Some(index / 4), Some(index % 4)),
                Shape::Matrix(..) => (Some(index % 3), Some(index / 3)),
            };
            let mut args = Values::from_slice(inputs.all());
            for (index, ty) in [(row, Type::I32), (column, column_type)] {
                args.push(match index {
                    Some(index) => b.int(ty, index.into()),
                    None => b.absent(ty),
                });
            }
            components.push(b.op_as(op, value_type(numeric.scalar), &args));
        }
        components
    }

    /// A method that gives its object, the first of `args`, the result of `op`.
    pub(super) fn change_object(&mut self, op: Op, args: &[ExprId]) -> Result<Values> {
        let place = self.place(args[0])?;
        let others = self.operands(None, &args[1..])?;
        let mut operands = self.load(place)?;
        operands.extend_from_slice(others.inputs.all());
        let changed = self.b.op(op, &operands);
        self.store(place, &[changed])?;
        Ok(Values::new())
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
            Message::TraceToHit => (Op::HitTrace(ty), true),
            Message::InvokeHit => (Op::HitInvoke(ty), true),
            Message::AttributesToHit => (Op::HitFromQueryWith(ty), false),
            Message::AttributesOfHit => (Op::HitAttributes(ty), true),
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
