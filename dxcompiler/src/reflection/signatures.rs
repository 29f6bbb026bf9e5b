//! A signature as a list of parameters, one for each row of each element.

use backend::dxil::{d3d_min_precision, d3d_name};
use backend::reflection::Element;
use midend::interface::{Component, Domain, SystemValue};

use super::descriptions::ParameterDescription;
use super::text::{Name, Text};
use crate::com::{Error, Out, Result};

#[derive(Clone, Copy)]
pub enum Direction {
    In,
    Out,
}

pub struct Signature {
    pub parameters: Vec<Parameter>,
}

pub struct Parameter {
    semantic: Name,
    description: ParameterDescription,
}

impl Signature {
    pub fn new(elements: &[Element], direction: Direction, domain: Option<Domain>) -> Self {
        // DXC gives both of an isoline's factors the name of the second.
        const SECOND_ROW: u32 = 1;
        let mut parameters = Vec::new();
        for element in elements {
            let semantic = match element.system_value {
                SystemValue::Arbitrary => Name::new(&element.semantic),
                value => Name::new(&value.name().to_ascii_uppercase()),
            };
            let first_register = element.start.map_or(u32::MAX, |start| start.row);
            for (row, &index) in (0..).zip(&element.indices) {
                let description = ParameterDescription {
                    semantic: Text::NULL,
                    index,
                    register: first_register.wrapping_add(row),
                    system_value: d3d_name(element.system_value, domain, SECOND_ROW),
                    component: register_component(element.number.component),
                    mask: element.mask(),
                    usage_mask: match direction {
                        Direction::In => element.used_mask(),
                        Direction::Out => !element.used_mask() & 0xf,
                    },
                    stream: element.stream,
                    // Here DXC takes native 16-bit types for minimum precisions too.
                    min_precision: d3d_min_precision(element.number.component),
                };
                parameters.push(Parameter {
                    semantic: semantic.clone(),
                    description,
                });
            }
        }
        Self { parameters }
    }

    pub fn describe<T: From<ParameterDescription>>(&self, index: u32, out: Out<T>) -> Result {
        let parameter = self.parameters.get(index as usize);
        let parameter = parameter.ok_or(Error::INVALID_ARGUMENT)?;
        let description = ParameterDescription {
            semantic: parameter.semantic.text(),
            ..parameter.description
        };
        out.set(description.into())
            .map_err(|_| Error::INVALID_ARGUMENT)
    }
}

/// `D3D_REGISTER_COMPONENT_TYPE`, in which 0 is "unknown".
fn register_component(component: Component) -> u32 {
    match component {
        Component::Bool | Component::U16 | Component::U32 => 1,
        Component::I16 | Component::I32 => 2,
        Component::F16 | Component::F32 => 3,
        _ => 0,
    }
}
