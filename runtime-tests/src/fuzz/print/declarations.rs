//! Writes the functions, and then what they turned out to need.

use super::Printer;
use super::expression::{declarator, literal, type_name};
use super::pipeline;
use crate::fuzz::program::{
    Direction, Function, RECORD_FACTOR, Storage, THREAD, Variable, VariableId,
};
use crate::fuzz::types::{Scalar, Struct, Type, UINT};

pub const STORE_OUTPUT: &str = "Out.Store(4 * thread, hash);";

impl Printer<'_> {
    pub(super) fn source(&mut self) -> String {
        let (main, helpers) = self
            .program
            .functions
            .split_last()
            .expect("a program has a `main`");
        self.variables.insert(THREAD);
        let main_body = self.body(main);
        let mut functions = String::new();
        for (number, helper) in helpers.iter().enumerate().rev() {
            if self.helpers.contains(&number) {
                functions = self.helper(number, helper) + &functions;
            }
        }
        let eager_store = if self.program.stores_each_record {
            format!(" {STORE_OUTPUT}")
        } else {
            String::new()
        };
        let mut source =
            self.structs() + "RWByteAddressBuffer Out : register(u0);\n" + &self.globals();
        source += "static uint hash;\n";
        source += &format!(
            "void record(uint value) {{ hash = hash * {RECORD_FACTOR} + value;{eager_store} }}\n"
        );
        source.extend(self.recorded.iter().map(record_overload));
        source += &functions;
        source += &format!("[numthreads({}, 1, 1)]\n", self.program.threads);
        source += "void main(uint index : SV_GroupIndex) {\n  thread = index;\n";
        source + &self.groupshared_clearing() + &main_body + "}\n"
    }

    fn used(&self) -> impl Iterator<Item = (VariableId, &Variable)> {
        self.variables
            .iter()
            .map(|&id| (id, &self.program.variables[id]))
    }

    fn helper(&mut self, number: usize, function: &Function) -> String {
        let mut parameters = Vec::new();
        let mut clearing = String::new();
        for &id in &function.parameters {
            let Variable {
                name, ty, storage, ..
            } = self.variable(id);
            let qualifier = match storage {
                Storage::Parameter(Direction::Out) => {
                    clearing += &format!("  {name} = ({})0;\n", type_name(ty));
                    "out "
                }
                Storage::Parameter(Direction::InOut) => "inout ",
                _ => "",
            };
            parameters.push(format!("{qualifier}{}", declarator(ty, name)));
        }
        let result = self.variable(function.result.expect("a helper has a result"));
        let head = format!(
            "{} helper{number}({})",
            type_name(&result.ty),
            parameters.join(", ")
        );
        format!("{head} {{\n{clearing}{}}}\n", self.body(function))
    }

    fn body(&mut self, function: &Function) -> String {
        self.block(&function.body);
        let ending = match function.result {
            Some(result) => format!("  return {};\n", self.variable(result).name),
            None if self.program.stores_each_record => String::new(),
            None => format!("  {STORE_OUTPUT}\n"),
        };
        let mut locals = String::new();
        for (_, local) in self.used().filter(|(id, _)| function.locals.contains(id)) {
            let qualifier = if local.storage == Storage::PreciseLocal {
                "precise "
            } else {
                ""
            };
            locals += &format!("  {qualifier}{};\n", definition(local));
        }
        locals + &std::mem::take(&mut self.text) + &ending
    }

    fn structs(&self) -> String {
        let mut structs = Vec::new();
        for ty in self
            .used()
            .map(|(_, variable)| &variable.ty)
            .chain(&self.recorded)
        {
            collect_structs(ty, &mut structs);
        }
        let mut text = String::new();
        for Struct { name, fields } in structs {
            let field = |(number, ty)| format!("{}; ", declarator(ty, &format!("f{number}")));
            text += &format!(
                "struct {name} {{ {}}};\n",
                fields.iter().enumerate().map(field).collect::<String>()
            );
        }
        text
    }

    fn globals(&self) -> String {
        let mut text = String::new();
        let mut members = String::new();
        for (id, variable) in self.used() {
            let declared = declarator(&variable.ty, &variable.name);
            match variable.storage {
                Storage::Static => text += &format!("static {};\n", definition(variable)),
                Storage::StaticConst => {
                    text += &format!("static const {};\n", definition(variable))
                }
                Storage::GroupShared => text += &format!("groupshared {declared};\n"),
                Storage::CBuffer => members += &format!("{declared}; "),
                Storage::Resource | Storage::Alias(_) => {
                    let class = if variable
                        .ty
                        .buffer()
                        .is_some_and(|buffer| buffer.is_writable)
                    {
                        'u'
                    } else {
                        't'
                    };
                    text += &format!(
                        "{declared} : register({class}{});\n",
                        pipeline::register(id)
                    );
                }
                Storage::Local | Storage::PreciseLocal | Storage::Parameter(_) => {}
            }
        }
        if !members.is_empty() {
            text += &format!("cbuffer Constants : register(b0) {{ {members}}};\n");
        }
        text
    }

    fn groupshared_clearing(&self) -> String {
        let mut text = String::new();
        for (
            _,
            Variable {
                name, ty, storage, ..
            },
        ) in self.used()
        {
            if let (Storage::GroupShared, Type::Array(element, len)) = (storage, ty) {
                let share = len / self.program.threads;
                for offset in 0..share {
                    text += &format!(
                        "  {name}[{share} * thread + {offset}] = ({})0;\n",
                        type_name(element)
                    );
                }
            }
        }
        text
    }

    /// Asks for an overload of `record` for `ty`, and for those that it calls.
    pub(super) fn need_record(&mut self, ty: &Type) {
        if *ty == UINT || self.recorded.contains(ty) {
            return;
        }
        if let Type::Struct(declared) = ty {
            for field in &declared.fields {
                self.need_record(field);
            }
        } else if let Some((element, _)) = ty.elements() {
            self.need_record(&element);
        }
        self.recorded.push(ty.clone());
    }
}

fn definition(
    Variable {
        name, ty, initial, ..
    }: &Variable,
) -> String {
    let literals: Vec<_> = ty
        .scalars()
        .into_iter()
        .zip(initial)
        .map(|(scalar, &bits)| literal(scalar, bits))
        .collect();
    let value = if ty.is_scalar() {
        literals.concat()
    } else {
        format!("{{ {} }}", literals.join(", "))
    };
    format!("{} = {value}", declarator(ty, name))
}

/// Adds the structs in `ty`, each after those that it holds.
fn collect_structs<'a>(ty: &'a Type, structs: &mut Vec<&'a Struct>) {
    match ty {
        Type::Array(element, _) => collect_structs(element, structs),
        Type::Buffer(buffer) => collect_structs(&buffer.element, structs),
        Type::Struct(declared) if !structs.contains(&&**declared) => {
            for field in &declared.fields {
                collect_structs(field, structs);
            }
            structs.push(declared);
        }
        _ => {}
    }
}

fn record_overload(ty: &Type) -> String {
    let body = match ty {
        Type::Scalar(Scalar::F16 | Scalar::F32) => {
            "record(asuint(float(value)) << 1 | uint(value < 0)); ".to_owned()
        }
        Type::Scalar(Scalar::F64) => "uint low, high; asuint(value, low, high); record(low); \
             record(high << 1 | uint(value < 0)); "
            .to_owned(),
        Type::Scalar(Scalar::I64 | Scalar::U64) => {
            "record(uint(value)); record(uint(value >> 32)); ".to_owned()
        }
        Type::Struct(declared) => {
            let record_field = |(number, field)| format!("{}(value.f{number}); ", recorder(field));
            declared
                .fields
                .iter()
                .enumerate()
                .map(record_field)
                .collect()
        }
        _ => match ty.elements() {
            Some((element, len)) => (0..len)
                .map(|index| format!("{}(value[{index}]); ", recorder(&element)))
                .collect(),
            None => "record(uint(value)); ".to_owned(),
        },
    };
    format!(
        "void {}({}) {{ {body}}}\n",
        recorder(ty),
        declarator(ty, "value")
    )
}

/// The function that records a `ty`. Overloads cannot tell a `uint2x2` from a `uint4`.
pub fn recorder(ty: &Type) -> &'static str {
    if matches!(ty, Type::Matrix { .. }) {
        "recordMatrix"
    } else {
        "record"
    }
}
