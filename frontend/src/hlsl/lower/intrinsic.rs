//! Calls of intrinsics and methods: evaluates the arguments, then does what the call's row says.

use midend::diagnostic::Diagnostic;
use midend::interface::Profile;
use midend::ir::{Builder, Interpolant, Op, Type, Value, Values};
use smallvec::{SmallVec, smallvec};

use super::place::Place;
use super::{Lowering, Result};
use crate::hlsl::arithmetic::value_type;
use crate::hlsl::intrinsics::{InArguments, Intrinsic, Lower, PerComponent};
use crate::hlsl::tree::{ExprId, ExprKind};
use crate::hlsl::types::{Object, TypeId};

/// The evaluated arguments of a call. A method's object is the first input.
#[derive(Default)]
pub struct Operands {
    pub inputs: InArguments,
    pub outputs: Vec<OutArgument>,
}

#[derive(Clone, Copy)]
pub struct OutArgument {
    /// The parameter's type, which the place's may differ from.
    pub ty: TypeId,
    place: Place,
}

impl Lowering<'_> {
    /// A call of `row` whose result is a `ty`. A method's object is the first of `args`.
    pub(super) fn intrinsic(
        &mut self,
        row: &Intrinsic,
        args: &[ExprId],
        ty: TypeId,
    ) -> Result<Values> {
        // The back end can often do without `Barrier`'s model, so that one gives a warning instead.
        if !matches!(row.lowering, Lower::Barrier(_)) {
            self.note_availability(row);
        }
        // Those that take a place evaluate their own arguments.
        let operands = match row.lowering {
            Lower::Atomic(_) | Lower::Send(_) | Lower::ChangeObject(_) => Operands::default(),
            _ if row.belongs_to(None) => self.operands(None, args)?,
            _ => self.operands(Some(args[0]), &args[1..])?,
        };
        let inputs = &operands.inputs;
        match row.lowering {
            Lower::Op(op) => Ok(self.b.emit(op, inputs.all())),
            Lower::PerComponent(code) => {
                let precision = self.precision_of(ty);
                Ok(self.with_flags(precision, |this| this.per_component(code, inputs, ty)))
            }
            Lower::Whole(emit) => {
                let precision = self.precision_of(ty);
                Ok(self.with_flags(precision, |this| emit(&mut this.b, inputs)))
            }
            Lower::ResultAndOutput(emit) => {
                let (result, output) = self.pairs(emit, inputs);
                self.output(&operands, 0, &output)?;
                Ok(result)
            }
            Lower::TwoOutputs(emit) => {
                let (first, second) = self.pairs(emit, inputs);
                self.output(&operands, 0, &first)?;
                self.output(&operands, 1, &second)?;
                Ok(Values::new())
            }
            Lower::Barrier(op) => Ok(self.barrier(row, op, inputs)),
            Lower::Atomic(atomic) => self.atomic_on_place(atomic, args),
            Lower::AtomicBytes(atomic) => self.atomic_on_bytes(atomic, &operands),
            Lower::LoadBytes => self.load_bytes(&operands, ty),
            Lower::StoreBytes => self.store_bytes(inputs),
            Lower::LoadElement => self.load_element(&operands),
            Lower::Count(step) => Ok(smallvec![self.update_counter(inputs, step)]),
            Lower::AppendElement => self.append_element(inputs),
            Lower::ConsumeElement => self.consume_element(inputs),
            Lower::LoadTexel => self.load_texel(&operands),
            Lower::LoadSubpass => Ok(self.load_subpass(inputs)),
            Lower::LoadAtAddress => self.load_at_address(inputs, ty),
            Lower::StoreAtAddress => self.store_at_address(inputs),
            Lower::Sample(op, layout) => self.sample(op, layout, &operands, ty),
            Lower::SampleQuery(op, layout) => Ok(self.sample_query(op, layout, inputs)),
            Lower::Dimensions(sizes) => self.dimensions(sizes, &operands),
            Lower::Interpolate(at) => self.interpolate(at, inputs),
            Lower::EmitVertex => {
                self.stream_method(inputs[0][0], Some(&inputs[1]))?;
                Ok(Values::new())
            }
            Lower::RestartStrip => {
                self.stream_method(inputs[0][0], None)?;
                Ok(Values::new())
            }
            Lower::TessFactors(factors) => self.process_tess_factors(row, factors, &operands),
            Lower::RayProperty(op) => Ok(self.ray_property(op, inputs, ty)),
            Lower::ChangeObject(op) => self.change_object(op, args),
            Lower::Send(message) => self.send_record(message, args),
            Lower::Unsupported if self.is_for_vulkan() => {
                self.fail(format!("'{}' is not supported", row.name))
            }
            Lower::Unsupported => self.fail(format!("DXIL has no '{}'", row.name)),
        }
    }

    /// As in DXC, a call that this stage or model lacks is an error only if the optimiser leaves
    /// it. The back end finds that out, and then reports what is noted here in the source's words.
    fn note_availability(&mut self, row: &Intrinsic) {
        let stage = self.body.stage.stage;
        if let Some(message) = row.unavailability(stage, self.model()) {
            let error = Diagnostic::error(self.b.span, message);
            self.module.interface.deferred_errors.push(error);
        }
    }

    /// The shader model whose intrinsics are available. Vulkan has extensions instead.
    pub(super) fn model(&self) -> u8 {
        if self.is_for_vulkan() {
            Profile::LAST_MODEL
        } else {
            self.options.profile.model
        }
    }

    /// Evaluates the `object` of a method, and then `args`.
    pub(super) fn operands(&mut self, object: Option<ExprId>, args: &[ExprId]) -> Result<Operands> {
        let span = self.b.span;
        let mut operands = Operands::default();
        if let Some(object) = object {
            let handle = self.scalar(object)?;
            operands.inputs.push(self.program[object].ty, &[handle]);
        }
        let mut values: SmallVec<[Values; 8]> = smallvec![Values::new(); args.len()];
        let mut places: SmallVec<[(usize, Place); 2]> = SmallVec::new();
        for (index, _) in self.argument_order(args, None) {
            match self.program[args[index]].kind {
                ExprKind::Out { place, .. } => places.push((index, self.place(place)?)),
                _ => values[index] = self.value(args[index])?,
            }
        }
        for (index, &arg) in args.iter().enumerate() {
            let ty = self.program[arg].ty;
            match places.iter().find(|&&(output, _)| output == index) {
                Some(&(_, place)) => operands.outputs.push(OutArgument { ty, place }),
                None => operands.inputs.push(ty, &values[index]),
            }
        }
        self.b.span = span;
        Ok(operands)
    }

    /// The type and the handle of a method's object.
    pub(super) fn receiver(&self, inputs: &InArguments) -> (Object, Value) {
        let object = self.program.types.object(inputs.ty(0));
        (object.expect("the row is a method"), inputs[0][0])
    }

    /// Writes output `index`, if the call has that many.
    pub(super) fn output(&mut self, operands: &Operands, index: usize, leaves: &[Value]) -> Result {
        let Some(&OutArgument { ty, place }) = operands.outputs.get(index) else {
            return Ok(());
        };
        let leaves = self.convert(Values::from_slice(leaves), ty, place.ty)?;
        self.store(place, &leaves)
    }

    fn per_component(&mut self, code: PerComponent, inputs: &InArguments, ty: TypeId) -> Values {
        let number = inputs.number(0);
        let result = value_type(self.numeric(ty).scalar);
        let mut components = Values::new();
        for component in 0..inputs[0].len() {
            let args: Values = (0..inputs.len())
                .map(|arg| inputs[arg][component])
                .collect();
            components.push(code.emit(&mut self.b, number, result, &args));
        }
        components
    }

    fn pairs(
        &mut self,
        emit: fn(&mut Builder, Value) -> (Value, Value),
        inputs: &InArguments,
    ) -> (Values, Values) {
        inputs[0].iter().map(|&x| emit(&mut self.b, x)).unzip()
    }

    fn interpolate(&mut self, at: Interpolant, inputs: &InArguments) -> Result<Values> {
        let is_real = matches!(self.b.ty(inputs[0][0]), Type::F16 | Type::F32);
        if at != Interpolant::Vertex && !is_real {
            return self.fail("only an input of 16- or 32-bit floats can be interpolated");
        }
        let mut position = Values::from_slice(inputs.optional(1));
        position.resize(2, self.b.absent(Type::I32));
        let read = |&input: &Value| {
            self.b
                .op(Op::Reinterpolate(at), &[input, position[0], position[1]])
        };
        Ok(inputs[0].iter().map(read).collect())
    }
}
