//! Declarations of functions, and the values that pass between callers and callees.

use midend::interface::{Component, DataType, DataTypeId, Parameter, Properties};
use midend::ir::{self, FuncId, Op, Type};

use super::call::Arguments;
use super::{Emitter, FunctionEmitter};
use crate::bitcode::{
    self, Attribute, Attributes, FunctionId, Instruction, Linkage, TypeId, Types, Value,
};
use crate::dxil::options::Denormals;

impl Emitter<'_> {
    /// The LLVM function for `id`, which is declared on first use.
    pub(super) fn declare(&mut self, id: FuncId) -> FunctionId {
        if let Some(known) = self.functions[id] {
            return known;
        }
        let interface = &self.module.interface;
        let function = &self.module.functions[id];
        let (result, parameters) = self.signature(id);
        let attributes = self.attributes(id);
        let symbol = self.unique_symbol(interface.symbol_of(id).unwrap_or(&function.name));
        let declared = self.llvm.function(symbol, result, parameters, attributes);
        if let Some(cfg) = &function.body {
            // The validator lets no function that a library shows read a hull shader's control
            // points.
            let reads_outputs = interface.is_library()
                && cfg
                    .all_insts()
                    .any(|inst| cfg.dfg[inst].op == Op::LoadOutputControlPoint);
            if reads_outputs || !interface.roots().any(|root| root == id) {
                self.llvm.functions[declared].linkage = Linkage::Internal;
            }
        }
        *self.functions[id].insert(declared)
    }

    /// The result and the parameters of a function.
    fn signature(&mut self, id: FuncId) -> (TypeId, Types) {
        let interface = &self.module.interface;
        let function = &self.module.functions[id];
        let properties = interface.entry_point(id).map(|entry| entry.properties);
        match (properties, interface.export(id)) {
            (
                Some(Properties::Ray {
                    payload,
                    attributes,
                    ..
                }),
                _,
            ) => {
                let records = payload
                    .into_iter()
                    .chain(attributes)
                    .take(function.params.len());
                let parameters = records
                    .map(|record| self.parameter_type(Parameter::Reference(record)))
                    .collect();
                (self.llvm.void, parameters)
            }
            (None, Some(export)) => {
                let result = export
                    .result
                    .map_or(self.llvm.void, |ty| self.value_type(ty));
                let parameters = export
                    .parameters
                    .iter()
                    .map(|&parameter| self.parameter_type(parameter));
                (result, parameters.collect())
            }
            _ => {
                let result = self
                    .llvm
                    .scalar(function.results.first().copied().unwrap_or(Type::Void));
                let parameters = function.params.iter().map(|&ty| self.llvm.scalar(ty));
                (result, parameters.collect())
            }
        }
    }

    fn attributes(&self, id: FuncId) -> Attributes {
        let mut attributes = Attributes::default();
        if self.module.functions[id].linkage == ir::Linkage::NoInline {
            attributes
                .builtin
                .extend([Attribute::NO_INLINE, Attribute::NO_UNWIND]);
        }
        if let Some(mode) = self.options.denormals {
            let value = match mode {
                Denormals::Any => "any",
                Denormals::Preserve => "preserve",
                Denormals::FlushToZero => "ftz",
            };
            attributes.add_text("fp32-denorm-mode", value);
        }
        if let Some(entry) = self.module.interface.entry_point(id)
            && let Properties::Pixel {
                wave_ops_include_helper_lanes: true,
                ..
            } = entry.properties
        {
            attributes.add_text("waveops-include-helper-lanes", "");
        }
        attributes
    }

    fn parameter_type(&mut self, parameter: Parameter) -> TypeId {
        match parameter {
            Parameter::Reference(record) => {
                let record = self.llvm.record(record);
                self.llvm.pointer(record, 0)
            }
            Parameter::Value(ty) => self.value_type(ty),
        }
    }

    fn value_type(&mut self, ty: DataTypeId) -> TypeId {
        let (component, len) = match self.module.interface.types[ty] {
            DataType::Scalar(component) => (component, None),
            DataType::Vector(component, len) => (component, Some(len)),
            DataType::Matrix {
                component,
                rows,
                columns,
                ..
            } => (component, Some(rows * columns)),
            ref aggregate => panic!("{aggregate:?} is passed by value"),
        };
        let element = self.llvm.scalar(if component == Component::Bool {
            Type::I1
        } else {
            component.storage()
        });
        len.map_or(element, |len| {
            self.llvm.ty(bitcode::Type::Vector {
                element,
                len: len.into(),
            })
        })
    }
}

impl FunctionEmitter<'_, '_> {
    pub(super) fn receive_parameters(&mut self) {
        let (_, types) = self.emitter.llvm.signature(self.function);
        let count = types.len();
        let mut parameters = self.cfg.params.iter();
        for index in 0..count {
            self.take_apart(Value::Local(index as u32), &mut parameters);
        }
    }

    /// Without `values`, returns zero.
    pub(super) fn returned_value(&mut self, values: &[ir::Value]) -> Option<Value> {
        let (ty, _) = self.emitter.llvm.signature(self.function);
        (ty != self.emitter.llvm.void).then(|| self.put_together(ty, &mut values.iter().copied()))
    }

    pub(super) fn call_function(&mut self) {
        let Op::Call(callee) = self.data.op else {
            unreachable!("only a call has this encoding")
        };
        let function = self.emitter.declare(callee);
        let (_, parameters) = self.emitter.llvm.signature(function);
        let parameters = Types::from_slice(parameters);
        let mut scalars = self.args.iter().copied();
        let arguments: Arguments = parameters
            .into_iter()
            .map(|ty| self.put_together(ty, &mut scalars))
            .collect();
        let arguments = self.body.new_operands(&arguments);
        if let Some(result) = self.emit_call(function, arguments) {
            self.take_apart(result, &mut self.data.results.iter());
        }
    }

    /// Gives the next of `scalars` the components of `whole`.
    pub(super) fn take_apart(
        &mut self,
        whole: Value,
        scalars: &mut impl Iterator<Item = ir::Value>,
    ) {
        let bitcode::Type::Vector { element, len } = self.emitter.llvm.types[self.type_of(whole)]
        else {
            if let Some(scalar) = scalars.next() {
                self.values[scalar] = Some(whole);
            }
            return;
        };
        for (index, scalar) in (0..len).zip(scalars) {
            if self.used[scalar] {
                let instruction = Instruction::ExtractElement {
                    vector: whole,
                    index: self.u32(index),
                };
                self.values[scalar] = Some(self.body.define(element, instruction));
            }
        }
    }

    /// A value of type `ty`, made of the next of `scalars`.
    pub(super) fn put_together(
        &mut self,
        ty: TypeId,
        scalars: &mut impl Iterator<Item = ir::Value>,
    ) -> Value {
        let bitcode::Type::Vector { element, len } = self.emitter.llvm.types[ty] else {
            return match scalars.next() {
                Some(scalar) => self.argument(scalar),
                None => self.emitter.llvm.number(ty, 0),
            };
        };
        let mut vector = self.emitter.llvm.undef(ty);
        for index in 0..len {
            let value = self.put_together(element, scalars);
            let index = self.u32(index);
            vector = self.body.define(
                ty,
                Instruction::InsertElement {
                    vector,
                    value,
                    index,
                },
            );
        }
        vector
    }
}
