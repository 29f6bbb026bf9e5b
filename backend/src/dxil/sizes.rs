//! The sizes of records and globals, by the data layout of a DXIL module.

use midend::interface::{DataType, DataTypeId, Interface};
use midend::ir::{Global, Type};

/// The size of a scalar in memory, which is also its alignment. A minimum precision takes 32 bits.
pub fn of_scalar(interface: &Interface, ty: Type) -> u32 {
    match ty.bits() {
        16 if interface.native_16bit => 2,
        64 => 8,
        _ => 4,
    }
}

/// The size of a payload, or of a hit's attributes.
pub fn of_record(interface: &Interface, record: DataTypeId) -> u32 {
    layout(interface, record).size
}

pub fn of_global(interface: &Interface, global: &Global) -> u32 {
    match global.record {
        Some(record) => of_record(interface, record),
        None => of_scalar(interface, global.ty).saturating_mul(global.len),
    }
}

/// Sizes saturate, far above every limit.
#[derive(Clone, Copy)]
struct Layout {
    size: u32,
    align: u32,
}

fn layout(interface: &Interface, ty: DataTypeId) -> Layout {
    let scalars = |ty, count: u16| {
        let align = of_scalar(interface, ty);
        Layout {
            size: align * u32::from(count),
            align,
        }
    };
    let round_up = |size: u32, align| size.checked_next_multiple_of(align).unwrap_or(u32::MAX);
    match interface.types[ty] {
        DataType::Scalar(component) => scalars(component.storage(), 1),
        DataType::Vector(component, len) => scalars(component.storage(), len),
        DataType::Matrix {
            component,
            rows,
            columns,
            ..
        } => scalars(component.storage(), rows * columns),
        DataType::Array { element, len, .. } => {
            let Layout { size, align } = layout(interface, element);
            Layout {
                size: size.saturating_mul(len),
                align,
            }
        }
        DataType::Struct(ref structure) => {
            let mut end = 0;
            let mut align = 1;
            for field in &structure.fields {
                let field = layout(interface, field.ty);
                end = round_up(end, field.align).saturating_add(field.size);
                align = align.max(field.align);
            }
            Layout {
                size: round_up(end, align),
                align,
            }
        }
    }
}
