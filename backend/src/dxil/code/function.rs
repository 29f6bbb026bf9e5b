//! Declarations of functions, and the values that pass between callers and callees.

use midend::interface::{Component, DataType, DataTypeId, Export, Parameter, Properties};
use midend::ir::{self, FuncId, Type};

use super::call::Arguments;
use super::{Coder, Emitter};
use crate::Result;
use crate::bitcode::{
    self, Attribute, Attributes, FunctionId, Instruction, Linkage, TypeId, Types, Value,
};
use crate::dxil::options::Denormals;

impl Emitter<'_> {
    pub(super) fn declare(&mut self, id: FuncId) -> Result<FunctionId> {
        if let Some(known) = self.functions[id] {
            return Ok(known);
        }
        let interface = &self.module.interface;
        let function = &self.module.functions[id];
        let entry = interface.entries.iter().find(|entry| entry.function == id);
        let export = interface
            .exports
            .iter()
            .find(|export| export.function == id);
        let name = &function.name;
        let span = function.span;
        ensure!(
            function.body.is_some() || self.llvm.is_library(),
            span,
            "'{name}' is called but never defined"
        );

        let (result, parameters) = match (entry.map(|entry| entry.properties), export) {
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
                (
                    self.llvm.void,
                    records
                        .map(|record| self.parameter_type(Parameter::Reference(record)))
                        .collect(),
                )
            }
            (
                None,
                Some(Export {
                    parameters, result, ..
                }),
            ) => {
                let result = result.map_or(self.llvm.void, |ty| {
                    self.parameter_type(Parameter::Value(ty))
                });
                (
                    result,
                    parameters
                        .iter()
                        .map(|&parameter| self.parameter_type(parameter))
                        .collect(),
                )
            }
            _ => {
                let simple =
                    function.results.len() <= 1 && function.params.iter().all(|ty| ty.bits() > 0);
                ensure!(
                    simple,
                    span,
                    "'{name}' is not inlined, so it can only take and return scalars"
                );
                let result = self
                    .llvm
                    .scalar(function.results.first().copied().unwrap_or(Type::Void));
                (
                    result,
                    function
                        .params
                        .iter()
                        .map(|&ty| self.llvm.scalar(ty))
                        .collect::<Types>(),
                )
            }
        };

        let mut attributes = Attributes::new();
        if function.linkage == ir::Linkage::NoInline {
            attributes.extend([Attribute::NO_INLINE, Attribute::NO_UNWIND]);
        }
        attributes.extend(self.options.denormals.map(|mode| {
            let value = match mode {
                Denormals::Any => "any",
                Denormals::Preserve => "preserve",
                Denormals::FlushToZero => "ftz",
            };
            Attribute::Text {
                key: "fp32-denorm-mode",
                value,
            }
        }));
        if let Some(Properties::Pixel {
            wave_ops_include_helper_lanes: true,
            ..
        }) = entry.map(|entry| entry.properties)
        {
            ensure!(
                interface.profile.model >= 7,
                span,
                "'WaveOpsIncludeHelperLanes' needs shader model 6.7"
            );
            attributes.push(Attribute::Text {
                key: "waveops-include-helper-lanes",
                value: "",
            });
        }

        let symbol = entry
            .map(|entry| &entry.symbol)
            .or(export.map(|export| &export.symbol));
        let unique = self.unique_symbol(symbol.unwrap_or(name));
        ensure!(
            symbol.is_none_or(|symbol| *symbol == unique),
            span,
            "two functions are exported as '{name}'"
        );
        let declared = self.llvm.function(unique, result, parameters, &attributes);
        // The validator lets no function that a library shows read a hull shader's control points.
        let reads_outputs = |cfg: &ir::Cfg| {
            self.llvm.is_library()
                && cfg
                    .all_insts()
                    .any(|inst| cfg.dfg[inst].op == ir::Op::LoadOutputControlPoint)
        };
        if function
            .body
            .as_ref()
            .is_some_and(|cfg| !interface.roots().any(|root| root == id) || reads_outputs(cfg))
        {
            self.llvm.functions[declared].linkage = Linkage::Internal;
        }
        Ok(*self.functions[id].insert(declared))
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

impl Coder<'_, '_> {
    pub(super) fn receive_parameters(&mut self) {
        let count = self.emitter.functions[self.id]
            .map_or(0, |function| self.emitter.llvm.signature(function).1.len());
        let mut parameters = self.cfg.params.iter();
        for index in 0..count {
            self.take_apart(Value::Local(index as u32), &mut parameters);
        }
    }

    /// Without `values`, returns zero.
    pub(super) fn returned_value(&mut self, values: &[ir::Value]) -> Option<Value> {
        let (ty, _) = self
            .emitter
            .llvm
            .signature(self.emitter.functions[self.id]?);
        (ty != self.emitter.llvm.void).then(|| self.put_together(ty, &mut values.iter().copied()))
    }

    pub(super) fn call_function(&mut self, callee: FuncId) -> Result {
        let function = self.emitter.declare(callee)?;
        self.facts.callees.push(callee);
        let parameters = Types::from_slice(self.emitter.llvm.signature(function).1);
        let mut scalars = self.args.iter().copied();
        let arguments: Arguments = parameters
            .into_iter()
            .map(|ty| self.put_together(ty, &mut scalars))
            .collect();
        let arguments = self.body.new_operands(&arguments);
        if let Some(result) = self.emit_call(function, arguments) {
            self.take_apart(result, &mut self.data.results.iter());
        }
        Ok(())
    }

    /// Gives the next of `scalars` the components of `whole`.
    fn take_apart(&mut self, whole: Value, scalars: &mut impl Iterator<Item = ir::Value>) {
        let bitcode::Type::Vector { element, len } = self.emitter.llvm.types[self.type_of(whole)]
        else {
            return scalars
                .take(1)
                .for_each(|scalar| self.values[scalar] = Some(whole));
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
    fn put_together(&mut self, ty: TypeId, scalars: &mut impl Iterator<Item = ir::Value>) -> Value {
        match self.emitter.llvm.types[ty] {
            bitcode::Type::Vector { element, len } => {
                (0..len).fold(self.emitter.llvm.undef(ty), |vector, index| {
                    let value = self.put_together(element, scalars);
                    let index = self.u32(index);
                    self.body.define(
                        ty,
                        Instruction::InsertElement {
                            vector,
                            value,
                            index,
                        },
                    )
                })
            }
            _ => match scalars.next() {
                Some(pointer) if self.cfg.dfg.ty(pointer) == Type::Ptr => self.pointer(pointer),
                Some(scalar) => self.value(scalar),
                None => self.emitter.llvm.number(ty, 0),
            },
        }
    }
}
