//! The calls of `llvm.dbg.value` and `llvm.dbg.declare`, which say where variables are.

use midend::debug::{Axis, Slot};
use midend::ir::{Def, Held, Run};
use rustc_hash::FxHashSet;

use super::dwarf;
use super::nodes::Nodes;
use crate::bitcode::{
    Attachment, Attribute, Attributes, CallStyle, FunctionId, Instruction, Location, Metadata,
    MetadataId, Type, Value,
};
use crate::dxil::emit::EmittedNote;
use crate::dxil::types::Llvm;

/// A call that is yet to be put into its function.
pub struct Call {
    /// The index of the instruction that it precedes.
    ahead_of: usize,
    /// Whether `value` is the address of the piece, for the whole function.
    declares: bool,
    value: Value,
    variable: MetadataId,
    piece: MetadataId,
    /// How that piece repeats, where the address is that of an array which holds every repeat.
    layout: Option<MetadataId>,
    location: Location,
}

impl Nodes<'_, '_> {
    /// The calls for the notes of the function in hand.
    pub fn calls(&mut self, notes: &[EmittedNote]) -> Vec<Call> {
        let is_known = |emitted: &&EmittedNote| {
            emitted.value.is_some() || matches!(emitted.note.held, Held::Fixed(_, Def::Const(_)))
        };
        let known = notes.iter().filter(is_known);
        let ever_known: FxHashSet<_> = known.map(|at| (at.note.slot, at.note.scalar)).collect();
        let mut declared = FxHashSet::default();
        let mut calls = Vec::new();
        for emitted @ EmittedNote { note, .. } in notes {
            if !ever_known.contains(&(note.slot, note.scalar)) {
                continue;
            }
            match (note.run, emitted.value) {
                (None, _) => calls.push(self.value_call(emitted)),
                (Some(run), Some(array)) if declared.insert((note.slot, note.scalar, array)) => {
                    calls.extend(self.declaration(emitted, run, array));
                }
                (Some(_), _) => {}
            }
        }
        calls
    }

    fn value_call(&mut self, emitted: &EmittedNote) -> Call {
        let value = match (emitted.value, emitted.note.held) {
            (Some(value), _) => value,
            (None, Held::Fixed(ty, Def::Const(bits))) => self.llvm.bits(ty, bits),
            (None, _) => {
                let any = self.llvm.i32;
                self.llvm.undef(any)
            }
        };
        self.call(emitted, value, self.info.slots[emitted.note.slot].bits)
    }

    /// A call about `bits` of a variable, from the note's first scalar on.
    fn call(&mut self, emitted: &EmittedNote, value: Value, bits: u32) -> Call {
        let slot = &self.info.slots[emitted.note.slot];
        let variable = &self.info.variables[slot.variable];
        // LLVM refuses a piece that is the whole.
        let piece = if bits == self.info.types[variable.ty].bits {
            Box::default()
        } else {
            let offset = slot.offset_of(emitted.note.scalar);
            [dwarf::BIT_PIECE, offset.into(), bits.into()].into()
        };
        Call {
            ahead_of: emitted.ahead_of,
            declares: false,
            value,
            variable: self.local_variable(slot.variable),
            piece: self.llvm.meta(Metadata::Expression(piece)),
            layout: None,
            location: self.location(variable.span, variable.scope),
        }
    }

    /// Gives nothing for a global, or where DXIL cannot say which scalars `array` holds.
    fn declaration(&mut self, emitted: &EmittedNote, run: Run, array: Value) -> Option<Call> {
        let slot = &self.info.slots[emitted.note.slot];
        let (bits, repeats) = spread(slot, run)?;
        if !matches!(array, Value::Local(_)) {
            if bits == self.info.types[self.info.variables[slot.variable].ty].bits {
                self.add_global_variable(slot.variable, array);
            }
            return None;
        }
        // `DxilMDHelper::SetVariableDebugLayout` in DXC.
        let layout = (!repeats.is_empty()).then(|| {
            let axes = repeats.iter().flat_map(|axis| [axis.stride, axis.len]);
            let numbers = [slot.offset_of(emitted.note.scalar)]
                .into_iter()
                .chain(axes);
            let numbers: Vec<_> = numbers.map(|number| self.llvm.meta_u32(number)).collect();
            self.list(&numbers)
        });
        Some(Call {
            declares: true,
            layout,
            ..self.call(emitted, array, bits)
        })
    }
}

/// How the elements of `run` lie in their variable: the bits that are consecutive there, and the
/// axes along which those repeat.
fn spread(slot: &Slot, run: Run) -> Option<(u32, &[Axis])> {
    if run.start > 0 || run.len * run.step != slot.scalars() {
        return None;
    }
    let mut axes = &slot.axes[..];
    let mut skipped = 1;
    while skipped < run.step {
        let (innermost, outer) = axes.split_last()?;
        skipped *= innermost.len;
        axes = outer;
    }
    let mut bits = slot.bits;
    while let Some((innermost, outer)) = axes.split_last()
        && (innermost.stride == bits || innermost.len == 1)
    {
        bits *= innermost.len;
        axes = outer;
    }
    (skipped == run.step).then_some((bits, axes))
}

/// The two intrinsics, each declared when it is first called.
#[derive(Default)]
pub struct Intrinsics {
    value: Option<FunctionId>,
    declare: Option<FunctionId>,
}

impl Intrinsics {
    fn callee(&mut self, llvm: &mut Llvm, call: &Call) -> FunctionId {
        let metadata = llvm.ty(Type::Metadata);
        let (known, name, parameters) = if call.declares {
            (&mut self.declare, "llvm.dbg.declare", vec![metadata; 3])
        } else {
            let offset = llvm.scalar(midend::ir::Type::I64);
            let parameters = vec![metadata, offset, metadata, metadata];
            (&mut self.value, "llvm.dbg.value", parameters)
        };
        *known.get_or_insert_with(|| {
            let mut attributes = Attributes::default();
            attributes
                .builtin
                .extend([Attribute::NO_UNWIND, Attribute::READ_NONE]);
            let void = llvm.void;
            llvm.function(name.to_owned(), void, parameters.into(), attributes)
        })
    }

    /// Puts `calls` among the instructions of `function`, which has its locations.
    pub fn insert(&mut self, llvm: &mut Llvm, function: FunctionId, calls: &[Call]) {
        let mut body = llvm.functions[function]
            .body
            .take()
            .expect("it was emitted");
        for attachment in &mut body.attachments {
            if let Some(index) = &mut attachment.instruction {
                *index += calls.partition_point(|call| call.ahead_of <= *index as usize) as u32;
            }
        }
        let instructions = std::mem::take(&mut body.instructions);
        let locations = std::mem::take(&mut body.locations);
        let mut calls = calls.iter().peekable();
        for (index, (instruction, location)) in instructions.into_iter().zip(locations).enumerate()
        {
            while let Some(call) = calls.next_if(|call| call.ahead_of == index) {
                let subject = llvm.meta(match call.value {
                    Value::Local(_) => Metadata::Local(call.value),
                    _ => Metadata::Value(call.value),
                });
                let mut arguments = [subject, call.variable, call.piece]
                    .map(Value::Metadata)
                    .to_vec();
                if !call.declares {
                    arguments.insert(1, llvm.bits(midend::ir::Type::I64, 0));
                }
                let arguments = body.new_operands(&arguments);
                body.attachments.extend(call.layout.map(|node| Attachment {
                    instruction: Some(body.instructions.len() as u32),
                    kind: "dx.dbg.varlayout".into(),
                    node,
                }));
                body.push(Instruction::Call {
                    function: self.callee(llvm, call),
                    arguments,
                    style: CallStyle::PLAIN,
                });
                body.locations.push(Some(call.location));
            }
            body.instructions.push(instruction);
            body.locations.push(location);
        }
        body.attachments
            .sort_by_key(|attachment| attachment.instruction);
        llvm.functions[function].body = Some(body);
    }
}

impl Call {
    /// Makes the metadata for a value that is the module's, which must precede any function's own.
    pub fn share_value(&self, llvm: &mut Llvm) {
        if !matches!(self.value, Value::Local(_)) {
            llvm.meta_value(self.value);
        }
    }
}
