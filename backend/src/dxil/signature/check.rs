//! What the pipeline demands of the elements of one signature.

use midend::diagnostic::Diagnostic;
use midend::interface::{Component, Interpolation, Role, SignaturePoint, SystemValue};
use midend::ir::Type;

use super::{Packed, is_depth};
use crate::Result;

/// No signature has room for more elements: 32 registers of 4 in each of 4 streams, in a count of
/// one byte.
const MAX_ELEMENTS: usize = 255;

pub fn elements(elements: &[Packed], point: SignaturePoint) -> Result {
    if let Some(extra) = elements.get(MAX_ELEMENTS) {
        refuse!(
            extra.element.span,
            "a signature holds at most {MAX_ELEMENTS} elements"
        );
    }
    for (position, packed) in elements.iter().enumerate() {
        element(packed, point)?;
        for earlier in elements[..position]
            .iter()
            .filter(|earlier| earlier.element.stream == packed.element.stream)
        {
            if let Some(message) = clash(earlier, packed) {
                return Err(Diagnostic::error(packed.element.span, message)
                    .with_note(earlier.element.span, "the other is here"));
            }
        }
    }
    Ok(())
}

fn element(packed: &Packed, point: SignaturePoint) -> Result {
    use SystemValue::*;
    let name = packed.name();
    let span = packed.element.span;
    let value = packed.element.system_value;
    let storage = packed.component.storage();
    let columns = packed.element.columns;
    let rows = packed.element.rows();
    ensure!(
        (1..=64).contains(&name.len()),
        span,
        "a semantic's name has from 1 to 64 characters"
    );
    ensure!(
        (1..=32).contains(&rows),
        span,
        "'{name}' takes {rows} registers, but a signature has 32"
    );
    ensure!(
        storage.bits() < 64,
        span,
        "'{name}' is 64 bits wide, which cannot pass between stages"
    );
    ensure!(
        !matches!(packed.role, Role::Unavailable | Role::Intrinsic),
        span,
        "'{name}' cannot be used here"
    );
    let interpolated = !matches!(
        packed.interpolation,
        Interpolation::Undefined | Interpolation::Constant
    );
    ensure!(
        storage.is_float() || !interpolated,
        span,
        "'{name}' is an integer, so it cannot be interpolated"
    );
    let per_primitive = point == SignaturePoint::MeshPrimitiveOut;
    ensure!(
        !(per_primitive && interpolated),
        span,
        "'{name}' belongs to a primitive, so it cannot be interpolated"
    );
    let flat = packed.interpolation == Interpolation::Constant;
    ensure!(
        !(flat && matches!(value, Position | Barycentrics)),
        span,
        "'{name}' cannot be 'nointerpolation'"
    );

    let (fits, wanted) = match value {
        Arbitrary | Target => (true, ""),
        Position => (storage.is_float() && columns == 4, "a float4"),
        Barycentrics => (storage.is_float() && columns == 3, "a float3"),
        Depth | DepthLessEqual | DepthGreaterEqual => {
            (storage.is_float() && columns == 1, "a float")
        }
        ClipDistance | CullDistance | TessFactor | InsideTessFactor => {
            (storage.is_float(), "made of floats")
        }
        IsFrontFace => (storage == Type::I32 && columns == 1, "a bool or a uint"),
        CullPrimitive => (
            packed.component == Component::Bool && columns == 1,
            "a bool",
        ),
        Coverage => (packed.component == Component::U32 && columns == 1, "a uint"),
        _ => (
            matches!(packed.component, Component::U32 | Component::U16) && columns == 1,
            "a uint",
        ),
    };
    ensure!(fits, span, "'{name}' must be {wanted}");

    let (last_index, may_be_array) = match value {
        Arbitrary | ClipDistance | CullDistance => (u32::MAX, true),
        TessFactor | InsideTessFactor => (0, true),
        Target => (7, false),
        Barycentrics => (1, false),
        _ => (0, false),
    };
    ensure!(
        packed.element.indices[0] <= last_index,
        span,
        "the highest index of '{name}' is {last_index}"
    );
    ensure!(
        may_be_array || rows == 1,
        span,
        "'{name}' cannot be an array or a matrix"
    );
    Ok(())
}

fn clash(earlier: &Packed, packed: &Packed) -> Option<String> {
    use Interpolation::*;
    let values = [earlier.element.system_value, packed.element.system_value];
    let in_screen_space = |packed: &Packed| {
        matches!(
            packed.interpolation,
            NoPerspective | NoPerspectiveCentroid | NoPerspectiveSample
        )
    };
    if earlier.name().eq_ignore_ascii_case(packed.name())
        && let Some(index) = packed
            .element
            .indices
            .iter()
            .find(|index| earlier.element.indices.contains(index))
    {
        Some(format!(
            "the semantic '{}{index}' is used twice",
            packed.name()
        ))
    } else if values.into_iter().all(is_depth) {
        Some("a pixel shader has only one depth output".into())
    } else if values == [SystemValue::Barycentrics; 2]
        && in_screen_space(earlier) == in_screen_space(packed)
    {
        Some("of two 'SV_Barycentrics' inputs, exactly one must be 'noperspective'".into())
    } else {
        None
    }
}
