//! Model 6.9's native vectors, as [`Packs`] plans them.

use midend::entity::Table;
use midend::ir::{self, Block, BlockData, Def, Inst, Type};

use super::call::Arguments;
use super::{FunctionEmitter, label};
use crate::bitcode::{self, Constant, Instruction, Label, TypeId, Value};
use crate::dxil::flags::Flags;
use crate::dxil::operations::{Encoding, Operation, VECTOR_LOAD, VECTOR_STORE, encoding};
use crate::dxil::vectors::{Fate, Kind, PackId, Packs, Source, vector_operand};

/// What has been written of a function's packs.
pub struct Vectors {
    written: Table<PackId, Written>,
}

#[derive(Clone, Default)]
struct Written {
    vector: Option<Value>,
    /// For a phi, the index of its instruction, and its inputs so far.
    phi: Option<usize>,
    inputs: Vec<(Value, Label)>,
}

impl Vectors {
    pub fn new(packs: &Packs) -> Self {
        Self {
            written: Table::filled(packs.list.len(), Written::default()),
        }
    }
}

impl FunctionEmitter<'_, '_> {
    pub(super) fn packed_instruction(&mut self, fate: Fate) {
        let Fate::Pack(id) = fate else { return };
        let pack = &self.packs.list[id];
        let vector = match pack.kind {
            Kind::Store(first) => return self.store_vector(first, &pack.values),
            Kind::Load(first) => self.load_vector(first, pack.values.len()),
            Kind::Elementwise(ref members) => self.elementwise(members),
            Kind::Phi(..) => unreachable!("a phi is no instruction"),
        };
        self.vectors.written[id].vector = Some(vector);
        self.extract_used(id);
    }

    /// Follows the scalar phis of `block`.
    pub(super) fn vector_phis(&mut self, block: Block) {
        let packs = self.packs;
        for &id in packs.phis_of(block) {
            let values = &packs.list[id].values;
            let ty = self.vector_type(self.cfg.dfg.ty(values[0]), values.len());
            let written = &mut self.vectors.written[id];
            written.phi = Some(self.body.instructions.len());
            written.vector = Some(self.body.define(ty, Instruction::Phi(0..0)));
        }
        for &id in packs.phis_of(block) {
            self.extract_used(id);
        }
    }

    /// Makes the vectors that the edges of `from` pass, ahead of its terminator.
    pub(super) fn pass_vectors(&mut self, from: Block, data: &BlockData) {
        let packs = self.packs;
        for edge in &data.edges {
            for &id in packs.phis_of(edge.block) {
                // LLVM wants the same value from each edge between two blocks.
                let vector = match self.vectors.written[id].inputs.last() {
                    Some(&(vector, last)) if last == label(from) => vector,
                    _ => self.vector_of(&packs.list[id].passed_by(&edge.args)),
                };
                self.vectors.written[id].inputs.push((vector, label(from)));
            }
        }
    }

    pub(super) fn fill_vector_phis(&mut self) {
        for written in self.vectors.written.values() {
            if let Some(phi) = written.phi {
                let start = self.body.edges.len() as u32;
                self.body.edges.extend(&written.inputs);
                let inputs = start..self.body.edges.len() as u32;
                self.body.instructions[phi].0 = Instruction::Phi(inputs);
            }
        }
    }

    fn load_vector(&mut self, first: Inst, len: usize) -> Value {
        self.take_in_hand(first);
        let ty = self.vector_type(self.data.ty, len);
        let mut arguments = self.arguments();
        arguments.push(self.alignment(self.accessed()));
        self.needs.model = self.needs.model.max(VECTOR_LOAD.model);
        let loaded =
            self.call_operation(&VECTOR_LOAD, Some(self.data.op), ty, &arguments, |this| {
                let llvm = &mut this.emitter.llvm;
                let suffix = super::call::suffix(llvm, ty).unwrap_or_default();
                let name = format!("dx.types.ResRet.{suffix}");
                let fields = [ty, llvm.i32];
                llvm.structure(name, &fields)
            });
        self.extract(loaded.expect("a load has a result"), 0)
    }

    fn store_vector(&mut self, first: Inst, values: &[ir::Value]) {
        self.take_in_hand(first);
        let address = &self.args[..self.named().positions(ir::Operand::Value).start];
        let mut arguments: Arguments = address.iter().map(|&arg| self.value(arg)).collect();
        let vector = self.vector_of(values);
        arguments.extend([vector, self.alignment(self.accessed())]);
        self.needs.model = self.needs.model.max(VECTOR_STORE.model);
        let ty = self.type_of(vector);
        self.call_operation(&VECTOR_STORE, Some(self.data.op), ty, &arguments, |this| {
            this.emitter.llvm.void
        });
    }

    fn elementwise(&mut self, members: &[Inst]) -> Value {
        self.take_in_hand(members[0]);
        let mut operands = Arguments::new();
        for (position, &arg) in self.args.iter().enumerate() {
            operands.push(match vector_operand(self.cfg, members, position) {
                Some(values) => self.vector_of(&values),
                None => self.value(arg),
            });
        }
        let scalar = self.cfg.dfg.ty(self.data.results.get(0));
        let ty = self.vector_type(scalar, members.len());
        let promises = self.promises();
        let instruction = match (encoding(self.data.op), &operands[..]) {
            (Encoding::Binary(operator), &[lhs, rhs]) => Instruction::Binary {
                operator,
                lhs,
                rhs,
                promises,
            },
            (Encoding::Compare(predicate), &[lhs, rhs]) => Instruction::Compare {
                predicate,
                lhs,
                rhs,
                promises,
            },
            (Encoding::Cast(operator), &[value]) => Instruction::Cast { operator, value },
            (Encoding::Select, &[condition, then, otherwise]) => Instruction::Select {
                condition,
                then,
                otherwise,
            },
            (Encoding::Call(operation), _) => {
                return self.vector_operation(operation, operands, ty);
            }
            _ => unreachable!("{:?} has no vector form", self.data.op),
        };
        self.body.define(ty, instruction)
    }

    fn vector_operation(
        &mut self,
        operation: &Operation,
        mut arguments: Arguments,
        result: TypeId,
    ) -> Value {
        // The validator looks for doubles only among scalars, and demands the flags that it finds.
        self.needs.flags |= operation.flags - Flags::DOUBLE_EXTENSIONS;
        self.needs.stages &= operation.stages;
        self.needs.model = self.needs.model.max(operation.model);
        let overload = self.type_of(arguments[0]);
        for &bits in operation.variant {
            arguments.push(self.bits(Type::I8, bits.into()));
        }
        let op = Some(self.data.op);
        let vector = self.call_operation(operation, op, overload, &arguments, |_| result);
        if result == overload {
            self.mark_if_precise(self.data.ty);
        }
        vector.expect("an elementwise operation has a result")
    }

    /// Gives a value of its own to each component that something uses as a scalar.
    fn extract_used(&mut self, id: PackId) {
        let vector = self.vector_of_pack(id);
        self.take_apart(vector, &mut self.packs.list[id].values.iter().copied());
    }

    fn vector_of_pack(&self, id: PackId) -> Value {
        let vector = self.vectors.written[id].vector;
        vector.expect("a pack is written ahead of its uses")
    }

    fn vector_of(&mut self, values: &[ir::Value]) -> Value {
        match self.packs.source(values) {
            Source::Whole(id) => self.vector_of_pack(id),
            Source::Shuffle(id, components) => self.shuffle(self.vector_of_pack(id), components),
            Source::Scalars => self.gather(values),
        }
    }

    fn gather(&mut self, values: &[ir::Value]) -> Value {
        let dfg = &self.cfg.dfg;
        let ty = self.vector_type(dfg.ty(values[0]), values.len());
        let is_constant = |&value: &_| matches!(dfg.def(value), Def::Const(_) | Def::Undef);
        if values.iter().all(is_constant) {
            let members = values.iter().map(|&value| self.value(value)).collect();
            return self.emitter.llvm.constant(ty, Constant::Aggregate(members));
        }
        if values.iter().any(|&value| value != values[0]) {
            return self.put_together(ty, &mut values.iter().copied());
        }
        let first = Instruction::InsertElement {
            vector: self.emitter.llvm.undef(ty),
            value: self.value(values[0]),
            index: self.u32(0),
        };
        let first = self.body.define(ty, first);
        self.shuffle(first, vec![0; values.len()])
    }

    fn shuffle(&mut self, vector: Value, components: Vec<u64>) -> Value {
        let from = self.type_of(vector);
        let mask = self.vector_type(Type::I32, components.len());
        let llvm = &mut self.emitter.llvm;
        let element = llvm.member(from, 0);
        let len = components.len() as u32;
        let instruction = Instruction::Shuffle {
            first: vector,
            second: llvm.undef(from),
            mask: llvm.constant(mask, Constant::Data(components.into())),
        };
        let ty = llvm.ty(bitcode::Type::Vector { element, len });
        self.body.define(ty, instruction)
    }

    fn vector_type(&mut self, scalar: Type, len: usize) -> TypeId {
        let llvm = &mut self.emitter.llvm;
        let element = llvm.scalar(scalar);
        let len = len as u32;
        llvm.ty(bitcode::Type::Vector { element, len })
    }
}
