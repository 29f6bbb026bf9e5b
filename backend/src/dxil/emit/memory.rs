//! Variables, globals and records.

use midend::analysis::graph::Dominators;

use midend::ir::{self, AtomicOp, Def, GlobalId, Op, Operand, Storage, Type};
use smallvec::SmallVec;

use super::{Emitter, FunctionEmitter, label};
use crate::bitcode::{
    self, Constant, Instruction, Label, Linkage, Operator, Order, Placement, TypeId, Value,
    Variable,
};
use crate::dxil::flags::Flags;

/// DXIL's address space for groupshared memory.
const GROUP_SHARED: u32 = 3;

/// The operands of a `getelementptr`: the base, then the indices.
pub type AddressOperands = SmallVec<[Value; 6]>;

#[derive(Clone, Copy)]
pub struct KnownAddress {
    address: Value,
    block: Label,
}

/// An address in the making.
struct Path {
    operands: AddressOperands,
    /// What is there.
    ty: TypeId,
}

impl Emitter<'_> {
    pub(super) fn global(&mut self, id: GlobalId) -> Value {
        if let Some(known) = self.globals[id] {
            return known;
        }
        let global = &self.module.globals[id];
        let ty = self.global_type(id);
        let initializer = match global.init[..] {
            _ if global.storage == Storage::GroupShared => None,
            [] => Some(self.llvm.undef(ty)),
            [bits] => Some(self.llvm.number(ty, bits)),
            ref halves if global.ty == Type::F16 => {
                let members = halves
                    .iter()
                    .map(|&bits| self.llvm.bits(Type::F16, bits))
                    .collect();
                Some(self.llvm.constant(ty, Constant::Aggregate(members)))
            }
            ref numbers => Some(self.llvm.constant(ty, Constant::Data(numbers.into()))),
        };
        let variable = self.variable(&global.name, ty, global.storage, initializer);
        *self.globals[id].insert(variable)
    }

    fn global_type(&mut self, id: GlobalId) -> TypeId {
        let global = &self.module.globals[id];
        match global.record {
            Some(record) => self.llvm.record(record),
            // Even one element is an array here, so that an index out of range still finds nothing.
            None if global.storage == Storage::GroupShared => {
                let element = self.llvm.scalar(global.ty);
                self.llvm.array(element, global.len)
            }
            None => self.array_type(global.ty, global.len),
        }
    }

    fn array_type(&mut self, element: Type, len: u32) -> TypeId {
        let element = self.llvm.scalar(element);
        if len == 1 {
            element
        } else {
            self.llvm.array(element, len)
        }
    }

    /// A global, which is external unless it has an initializer.
    pub(super) fn variable(
        &mut self,
        name: &str,
        contents: TypeId,
        storage: Storage,
        initializer: Option<Value>,
    ) -> Value {
        let variable = Variable {
            name: self.unique_symbol(name),
            ty: self.llvm.pointer(
                contents,
                if storage == Storage::GroupShared {
                    GROUP_SHARED
                } else {
                    0
                },
            ),
            linkage: if initializer.is_some() {
                Linkage::Internal
            } else {
                Linkage::External
            },
            constant: storage == Storage::Constant,
            initializer,
            placement: Placement {
                align: self.llvm.alignment(contents),
                // LLVM makes this of an internal constant.
                unnamed_address: storage == Storage::Constant && initializer.is_some(),
                ..Placement::default()
            },
        };
        Value::Variable(self.llvm.variables.push(variable))
    }

    /// Drivers know these arrays from DXC. They leave branches on the first alone, and debuggers
    /// stop at loads of the second.
    fn zeros_for(&mut self, op: Op) -> Value {
        if let Some(&known) = self.zeros.get(&op) {
            return known;
        }
        let name = match op {
            Op::OpaqueZero => "dx.break.cond",
            _ => "dx.nothing.a",
        };
        let ty = self.llvm.module.array(self.llvm.module.i32, 1);
        let zeros = self.llvm.constant(ty, Constant::Data([0].into()));
        let array = self.variable(name, ty, Storage::Constant, Some(zeros));
        self.zeros.insert(op, array);
        array
    }
}

impl FunctionEmitter<'_, '_> {
    /// LLVM wants every `alloca` in the entry block.
    pub(super) fn allocate_variables(&mut self) {
        let dfg = &self.cfg.dfg;
        let mut statics = Vec::new();
        for inst in self.cfg.all_insts() {
            let data = &dfg[inst];
            let contents = match data.op {
                // Only a debugger looks at this one, and vkd3d allocates nothing but arrays.
                Op::Variable(1) if !self.used[data.results.get(0)] => {
                    let element = self.emitter.array_type(data.ty, 1);
                    self.emitter.llvm.module.array(element, 1)
                }
                Op::Variable(len) => self.emitter.array_type(data.ty, len),
                Op::Record(record) => self.emitter.llvm.record(record),
                _ => continue,
            };
            self.values[data.results.get(0)] = Some(self.allocate(contents));
        }
        for value in dfg.values() {
            let Def::Global(global) = dfg.def(value) else {
                continue;
            };
            if Some(global) == self.emitter.helper_flag {
                // As in DXC, it stays a global.
                self.values[value] = Some(self.emitter.global(global));
            } else if self.emitter.has_local_statics
                && self.used[value]
                && self.emitter.module.globals[global].storage == Storage::Private
            {
                let contents = self.emitter.global_type(global);
                let variable = self.allocate(contents);
                self.values[value] = Some(variable);
                statics.push((global, variable));
            }
        }
        for (global, variable) in statics {
            self.initialize(variable, &self.emitter.module.globals[global]);
        }
    }

    fn allocate(&mut self, contents: TypeId) -> Value {
        let alloca = Instruction::Alloca {
            count: self.u32(1),
            align: self.emitter.llvm.alignment(contents),
        };
        self.body
            .define(self.emitter.llvm.pointer(contents, 0), alloca)
    }

    fn initialize(&mut self, variable: Value, global: &ir::Global) {
        for (&bits, index) in global.init.iter().zip(0..) {
            let index = self.u32(index);
            let pointer = if global.len == 1 {
                variable
            } else {
                self.element(variable, index)
            };
            let value = self.bits(global.ty, bits);
            let align = self.emitter.llvm.alignment(self.type_of(value));
            self.body.push(Instruction::Store {
                pointer,
                value,
                align,
                volatile: false,
            });
        }
    }

    pub(super) fn memory_op(&mut self) {
        let mut path = self.accessed_element();
        let align = self.emitter.llvm.alignment(path.ty);
        let mut pointer = self.address(&path);
        let op = self.data.op;
        if matches!(op, Op::Atomic(_) | Op::CompareExchange) {
            if self.data.ty == Type::I64 {
                self.needs.flags |= Flags::SHARED_ATOMIC64;
            }
            // A float is exchanged as its bits.
            let integer = self.emitter.llvm.scalar(self.data.ty);
            if path.ty != integer {
                path.ty = integer;
                let cast = Instruction::Cast {
                    operator: Operator::BITCAST,
                    value: pointer,
                };
                pointer = self
                    .body
                    .define(self.emitter.llvm.pointer(integer, GROUP_SHARED), cast);
            }
        }
        let result = match op {
            Op::Load | Op::OpaqueZero | Op::Step => self.body.define(
                path.ty,
                Instruction::Load {
                    pointer,
                    align,
                    volatile: false,
                },
            ),
            Op::Store => {
                let value = self.operand(Operand::Value);
                return self.body.push(Instruction::Store {
                    pointer,
                    value,
                    align,
                    volatile: false,
                });
            }
            Op::Atomic(kind) => {
                let instruction = Instruction::AtomicRmw {
                    operator: atomic_operator(kind),
                    pointer,
                    value: self.operand(Operand::Value),
                    order: Order::SequentiallyConsistent,
                };
                self.body.define(path.ty, instruction)
            }
            Op::CompareExchange => {
                let instruction = Instruction::CompareExchange {
                    pointer,
                    expected: self.operand(Operand::Expected),
                    value: self.operand(Operand::Value),
                    order: Order::SequentiallyConsistent,
                    failure_order: Order::SequentiallyConsistent,
                };
                let fields = [path.ty, self.emitter.llvm.scalar(Type::I1)];
                let pair = self
                    .body
                    .define(self.emitter.llvm.structure("", &fields), instruction);
                self.extract(pair, 0)
            }
            _ => unreachable!("{op:?} has another encoding"),
        };
        if op != Op::Step {
            self.set_result(0, result);
        }
    }

    /// The way to the scalar that the instruction in hand reads or writes.
    fn accessed_element(&mut self) -> Path {
        if let op @ (Op::OpaqueZero | Op::Step) = self.data.op {
            let array = self.emitter.zeros_for(op);
            let mut path = self.path_from(array);
            let first = self.u32(0);
            self.step(&mut path, first);
            return path;
        }
        let mut path = self.path(self.named()[Operand::Pointer]);
        if let bitcode::Type::Array { .. } | bitcode::Type::Vector { .. } =
            self.emitter.llvm.types[path.ty]
        {
            let index = self.operand(Operand::Index);
            self.step(&mut path, index);
        }
        path
    }

    /// The address of a whole variable, record or member.
    pub(super) fn pointer(&mut self, pointer: ir::Value) -> Value {
        let path = self.path(pointer);
        self.address(&path)
    }

    /// The type of a whole variable, record or member.
    pub(super) fn pointee(&mut self, pointer: ir::Value) -> TypeId {
        self.path(pointer).ty
    }

    /// The address of element `index` of the array at `array`.
    pub(super) fn element(&mut self, array: Value, index: Value) -> Value {
        let mut path = self.path_from(array);
        self.step(&mut path, index);
        self.address(&path)
    }

    fn path_from(&mut self, base: Value) -> Path {
        let (ty, _) = self.emitter.llvm.pointee(self.type_of(base));
        Path {
            operands: SmallVec::from_slice(&[base, self.u32(0)]),
            ty,
        }
    }

    /// A chain of `Member`s becomes one address where it is used.
    fn path(&mut self, pointer: ir::Value) -> Path {
        if let Some((Op::Member(_), [record, indices @ ..])) = self.cfg.dfg.view(pointer) {
            let mut path = self.path(*record);
            if self.emitter.llvm.is_wrapper(path.ty) {
                let only_field = self.u32(0);
                self.step(&mut path, only_field);
            }
            for &index in indices {
                let index = self.value(index);
                self.step(&mut path, index);
            }
            return path;
        }
        if let Def::Global(global) = self.cfg.dfg.def(pointer)
            && self.emitter.module.globals[global].storage == Storage::GroupShared
        {
            self.needs.flags |= Flags::THREAD_GROUP;
        }
        let base = self.value(pointer);
        self.path_from(base)
    }

    fn step(&self, path: &mut Path, index: Value) {
        let llvm = &self.emitter.llvm;
        let constant = llvm.as_number(index).unwrap_or(0);

        path.operands.push(index);
        path.ty = llvm.member(path.ty, constant as usize);
    }

    fn address(&mut self, path: &Path) -> Value {
        let [base, _, _, ..] = path.operands[..] else {
            return path.operands[0];
        };
        let (_, space) = self.emitter.llvm.pointee(self.type_of(base));
        let ty = self.emitter.llvm.pointer(path.ty, space);
        if !path
            .operands
            .iter()
            .any(|operand| matches!(operand, Value::Local(_)))
        {
            return self.emitter.llvm.constant(
                ty,
                Constant::Address {
                    operands: path.operands[..].into(),
                    in_bounds: true,
                },
            );
        }
        let cfg = self.cfg;
        let here = label(self.block);
        let dominators = || Dominators::of(&cfg.successor_lists(), 0);
        if let Some(&KnownAddress {
            address,
            block: home,
        }) = self.addresses.get(&path.operands)
            && (home == here
                || self
                    .dominators
                    .get_or_insert_with(dominators)
                    .dominates(home, here))
        {
            return address;
        }
        let operands = self.body.new_operands(&path.operands);
        // Out of range, a plain address into groupshared memory loads zero and drops a store
        // (DXIL.rst, "Out-of-bounds behavior"). One that is `inbounds` is undefined.
        let address = self.body.define(
            ty,
            Instruction::Address {
                operands,
                in_bounds: space != GROUP_SHARED,
            },
        );
        self.addresses.insert(
            path.operands.clone(),
            KnownAddress {
                address,
                block: here,
            },
        );
        address
    }
}

fn atomic_operator(kind: AtomicOp) -> Operator {
    match kind {
        AtomicOp::Exchange => Operator::new(0, "xchg"),
        AtomicOp::Add => Operator::new(1, "add"),
        AtomicOp::And => Operator::new(3, "and"),
        AtomicOp::Or => Operator::new(5, "or"),
        AtomicOp::Xor => Operator::new(6, "xor"),
        AtomicOp::SMax => Operator::new(7, "max"),
        AtomicOp::SMin => Operator::new(8, "min"),
        AtomicOp::UMax => Operator::new(9, "umax"),
        AtomicOp::UMin => Operator::new(10, "umin"),
    }
}
