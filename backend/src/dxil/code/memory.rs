//! Variables, globals and records.

use midend::analysis::graph::Dominators;
use midend::diagnostic::Warning;
use midend::ir::{self, AtomicOp, Def, GlobalId, Op, Storage, Type};
use smallvec::SmallVec;

use super::{Coder, Emitter, label};
use crate::Result;
use crate::bitcode::{self, Constant, Instruction, Linkage, Operator, TypeId, Value, Variable};
use crate::dxil::flags::Flags;

const GROUP_SHARED: u32 = 3;

/// The operands of a `getelementptr`, and the type that they lead to.
struct Path {
    operands: SmallVec<[Value; 6]>,
    ty: TypeId,
    in_bounds: bool,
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

    pub fn global_type(&mut self, id: GlobalId) -> TypeId {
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
            align: self.llvm.layout(contents).1,
        };
        Value::Variable(self.llvm.variables.push(variable))
    }

    /// Drivers know this array from DXC, and leave branches on it alone.
    fn opaque_zero(&mut self) -> Value {
        self.opaque_zero.unwrap_or_else(|| {
            let ty = self.llvm.module.array(self.llvm.module.i32, 1);
            let zeros = self.llvm.constant(ty, Constant::Data([0].into()));
            let array = self.variable("dx.break.cond", ty, Storage::Constant, Some(zeros));
            *self.opaque_zero.insert(array)
        })
    }
}

impl Coder<'_, '_> {
    /// LLVM wants every `alloca` in the entry block.
    pub(super) fn allocate_variables(&mut self) {
        let dfg = &self.cfg.dfg;
        let mut statics = Vec::new();
        for inst in self.cfg.all_insts() {
            let data = &dfg[inst];
            let contents = match data.op {
                Op::Variable(len) => self.emitter.array_type(data.ty, len),
                Op::Record(record) => self.emitter.llvm.record(record),
                _ => continue,
            };
            self.values[data.results.get(0)] = Some(self.allocate(contents));
        }
        if self.emitter.has_local_statics {
            for value in dfg.values() {
                if let Def::Global(global) = dfg.def(value)
                    && self.used[value]
                    && self.emitter.module.globals[global].storage == Storage::Private
                {
                    let contents = self.emitter.global_type(global);
                    let variable = self.allocate(contents);
                    self.values[value] = Some(variable);
                    statics.push((global, variable));
                }
            }
        }
        for (global, variable) in statics {
            self.initialize(variable, &self.emitter.module.globals[global]);
        }
    }

    fn allocate(&mut self, contents: TypeId) -> Value {
        let alloca = Instruction::Alloca {
            count: self.u32(1),
            align: self.emitter.llvm.layout(contents).1,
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
            let align = self.emitter.llvm.layout(self.type_of(value)).1;
            self.body.push(Instruction::Store {
                pointer,
                value,
                align,
            });
        }
    }

    pub(super) fn memory(&mut self) -> Result {
        let super::Current { op, ty, span, .. } = self.data;
        let mut path = match op {
            Op::OpaqueZero => {
                let array = self.emitter.opaque_zero();
                self.path_from(array)
            }
            _ => self.path(self.args[0]),
        };
        if matches!(
            self.emitter.llvm.types[path.ty],
            bitcode::Type::Array { .. } | bitcode::Type::Vector { .. }
        ) {
            let index = if op == Op::OpaqueZero {
                self.u32(0)
            } else {
                self.arg(1)
            };
            self.step(&mut path, index);
        }
        // The validator refuses such an address, though the access may lie on a path that is never taken.
        if !path.in_bounds {
            self.warn(
                Warning::FoldedArrayBounds,
                "this index is past the end of the array".into(),
            );
            let zero = self.bits(ty, 0);
            return self.set_results((op != Op::Store).then_some(zero));
        }

        let align = self.emitter.llvm.layout(path.ty).1;
        let mut pointer = self.address(&path);
        if matches!(op, Op::Atomic(_) | Op::CompareExchange) {
            let shared = self.emitter.llvm.pointee(self.type_of(pointer)).1 == GROUP_SHARED;
            ensure!(
                shared,
                span,
                "atomic operations work only on groupshared memory and writable resources"
            );
            ensure!(
                ty.bits() >= 32,
                span,
                "atomic operations work only on 32-bit and 64-bit values"
            );
            if ty == Type::I64 {
                ensure!(
                    self.model >= 6,
                    span,
                    "64-bit atomic operations need shader model 6.6"
                );
                self.facts.flags |= Flags::SHARED_ATOMIC64;
            }
            // A float is exchanged as its bits.
            let integer = self.emitter.llvm.scalar(ty);
            if std::mem::replace(&mut path.ty, integer) != integer {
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
            Op::Store => {
                let value = self.arg(2);
                self.body.push(Instruction::Store {
                    pointer,
                    value,
                    align,
                });
                return Ok(());
            }
            Op::Atomic(kind) => {
                let instruction = Instruction::AtomicRmw {
                    operator: atomic_operator(kind),
                    pointer,
                    value: self.arg(2),
                };
                self.body.define(path.ty, instruction)
            }
            Op::CompareExchange => {
                let instruction = Instruction::CompareExchange {
                    pointer,
                    expected: self.arg(2),
                    value: self.arg(3),
                };
                let fields = [path.ty, self.emitter.llvm.scalar(Type::I1)];
                let pair = self
                    .body
                    .define(self.emitter.llvm.structure("", &fields), instruction);
                self.extract(pair, 0)
            }
            _ => self
                .body
                .define(path.ty, Instruction::Load { pointer, align }),
        };
        self.set_result(0, result);
        Ok(())
    }

    /// The address of a whole variable, record or member.
    pub(super) fn pointer(&mut self, pointer: ir::Value) -> Value {
        let path = self.path(pointer);
        self.address(&path)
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
            in_bounds: true,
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
            self.facts.flags |= Flags::THREAD_GROUP;
            self.facts.shared.push(global);
        }
        let base = self.value(pointer);
        self.path_from(base)
    }

    fn step(&self, path: &mut Path, index: Value) {
        let llvm = &self.emitter.llvm;
        let constant = llvm.as_number(index).unwrap_or(0);
        if let bitcode::Type::Array { len, .. } | bitcode::Type::Vector { len, .. } =
            llvm.types[path.ty]
        {
            path.in_bounds &= constant < len.into();
        }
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
            return self
                .emitter
                .llvm
                .constant(ty, Constant::Address(path.operands[..].into()));
        }
        let cfg = self.cfg;
        let here = label(self.block);
        let dominators = || Dominators::of(&cfg.successor_lists(), 0);
        if let Some(&(address, home)) = self.addresses.get(&path.operands)
            && (home == here
                || self
                    .dominators
                    .get_or_insert_with(dominators)
                    .dominates(home, here))
        {
            return address;
        }
        let operands = self.body.new_operands(&path.operands);
        // Out of range, a plain address into groupshared memory loads zero and drops a store (DXIL.rst,
        // "Out-of-bounds behavior"). One that is `inbounds` is undefined.
        let address = self.body.define(
            ty,
            Instruction::Address {
                operands,
                in_bounds: space != GROUP_SHARED,
            },
        );
        self.addresses
            .insert(path.operands.clone(), (address, here));
        address
    }
}

fn atomic_operator(kind: AtomicOp) -> Operator {
    match kind {
        AtomicOp::Exchange => Operator(0, "xchg"),
        AtomicOp::Add => Operator(1, "add"),
        AtomicOp::And => Operator(3, "and"),
        AtomicOp::Or => Operator(5, "or"),
        AtomicOp::Xor => Operator(6, "xor"),
        AtomicOp::SMax => Operator(7, "max"),
        AtomicOp::SMin => Operator(8, "min"),
        AtomicOp::UMax => Operator(9, "umax"),
        AtomicOp::UMin => Operator(10, "umin"),
    }
}
