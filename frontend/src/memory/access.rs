//! Reading and writing places.
//!
//! An aggregate is taken apart down to scalars, vectors and matrices, and those to single scalars.
//! Where the storage cannot take a run-time index, every candidate is read and one is selected.

use midend::ir::{Builder, IntPredicate, Op, Type, Value, Values};
use midend::math::Number;
use smallvec::SmallVec;

use super::layout::{BitRange, Form, Qualifiers, TypeLayout};
use super::local::Local;
use super::raw::Fetches;
use super::variables::spend_on_leaves;
use super::vectors::{Position, Storage, Vectors};
use super::{
    Context, Host, Offset, PathAccess, Place, PlaceOf, Root, element, fail, member, spend,
};
use crate::error::Result;

/// The leaves of what `place` holds.
#[inline]
pub fn load<H: Host>(host: &mut H, place: PlaceOf<H>) -> Result<Values> {
    let mut leaves = Values::new();
    if let Some(local) = Local::of(host, &place) {
        spend(host, local.len())?;
        local.load(host.context(), &mut leaves);
    } else {
        spend_on_leaves(host, place.ty)?;
        load_into(host, place, &mut leaves)?;
    }
    Ok(leaves)
}

fn load_into<H: Host>(host: &mut H, place: PlaceOf<H>, leaves: &mut Values) -> Result {
    if let Some(local) = Local::of(host, &place) {
        local.load(host.context(), leaves);
        return Ok(());
    }
    let count = host.types().leaves(place.ty);
    if count == 0 {
        return spend(host, 1);
    }
    match place.root {
        Root::Values { first, .. } if place.selection.is_none() && place.bits.is_none() => {
            leaves.extend_from_slice(
                &host.context().memory.values[first as usize..][..count as usize],
            );
            return Ok(());
        }
        Root::Texel { texel, leaf } => {
            let (first, _) = copy_texel(host, texel)?;
            let root = Root::Values {
                first: first + leaf,
                is_constant: false,
            };
            return load_into(host, Place { root, ..place }, leaves);
        }
        _ => {}
    }
    match host.types().form(place.ty) {
        Form::Numeric(_) => {
            let vectors = Vectors::of(host, &place)?;
            let mut fetches = Fetches::new();
            for leaf in 0..count {
                let mut value =
                    load_scalar(host, &place, &vectors, vectors.position(leaf), &mut fetches)?;
                if let Some(bits) = place.bits {
                    let number = host.types().numeric(place.ty).scalar.number;
                    value = extract_bits(host.context().b, value, bits, number);
                }
                leaves.push(value);
            }
        }
        Form::Array(_, len) => {
            spend(host, 1)?;
            for index in 0..len {
                let element = element(host, place, Offset::constant(index))?;
                load_into(host, element, leaves)?;
            }
        }
        Form::Struct(layout) => {
            let len = layout.members.len();
            spend(host, 1)?;
            for index in 0..len {
                let member = member(host, place, index);
                load_into(host, member, leaves)?;
            }
        }
        Form::Opaque(_) => host.load_object(place, leaves)?,
        Form::Void => {}
    }
    Ok(())
}

/// Sets what `place` holds to `leaves`, which must be those of its type.
pub fn store<H: Host>(host: &mut H, place: PlaceOf<H>, leaves: &[Value]) -> Result {
    spend(host, leaves.len().max(1))?;
    if leaves.is_empty() {
        return Ok(());
    }
    if !place.qualifiers.contains(Qualifiers::PRECISE)
        && let Some(local) = Local::of(host, &place)
    {
        local.store(host.context(), leaves);
        return Ok(());
    }
    if let Root::Texel { texel, leaf } = place.root {
        // A store to part of a texel reads the rest first. If all is stored, that load is dead.
        let (first, len) = copy_texel(host, texel)?;
        let root = Root::Values {
            first: first + leaf,
            is_constant: false,
        };
        store(host, Place { root, ..place }, leaves)?;
        let whole = Values::from_slice(&host.context().memory.values[first as usize..][..len]);
        return host.store_texel(texel, &whole);
    }
    match host.types().form(place.ty) {
        Form::Numeric(_) => store_numeric(host, place, leaves)?,
        Form::Array(ty, _) => {
            let stride = host.types().leaves(ty) as usize;
            for (leaves, index) in leaves.chunks(stride).zip(0..) {
                let element = element(host, place, Offset::constant(index))?;
                store(host, element, leaves)?;
            }
        }
        Form::Struct(layout) => {
            let mut rest = leaves;
            for index in 0..layout.members.len() {
                let member = member(host, place, index);
                let (own, later) = rest.split_at(host.types().leaves(member.ty) as usize);
                store(host, member, own)?;
                rest = later;
            }
        }
        Form::Opaque(_) => host.store_object(place, leaves)?,
        Form::Void => {}
    }
    Ok(())
}

/// Loads a texel into `Memory::values`. Gives its first leaf there, and how many it has.
fn copy_texel(host: &mut impl Host, texel: u32) -> Result<(u32, usize)> {
    let leaves = host.load_texel(texel)?;
    let values = &mut host.context().memory.values;
    let first = values.len() as u32;
    values.extend_from_slice(&leaves);
    Ok((first, leaves.len()))
}

/// Each position that one may be, with the condition under which it is.
pub type Candidates = SmallVec<[(Value, Position); 4]>;

/// The candidates for `position`, if it has a run-time index that the storage does not take.
#[inline]
pub fn candidates(
    b: &mut Builder,
    vectors: &Vectors,
    mut position: Position,
) -> Option<Candidates> {
    let axis = vectors.unindexable_axis(position)?;
    let offset = *position.along(axis);
    let index = offset.dynamic().expect("the axis has a run-time index");
    let mut found = Candidates::new();
    for step in 0..vectors.extent(axis) - offset.constant {
        *position.along(axis) = Offset::constant(offset.constant + step);
        found.push((
            b.op_imm(Op::ICmp(IntPredicate::Eq), index, step.into()),
            position,
        ));
    }
    Some(found)
}

fn load_scalar<H: Host>(
    host: &mut H,
    place: &PlaceOf<H>,
    vectors: &Vectors,
    position: Position,
    fetches: &mut Fetches,
) -> Result<Value> {
    let Context {
        b, memory, budget, ..
    } = host.context();
    if let Some(candidates) = candidates(b, vectors, position) {
        let (_, first) = candidates[0];
        let mut chosen = load_scalar(host, place, vectors, first, fetches)?;
        for &(is_meant, candidate) in &candidates[1..] {
            let value = load_scalar(host, place, vectors, candidate, fetches)?;
            chosen = host.context().b.select(is_meant, value, chosen);
        }
        return Ok(chosen);
    }
    let stored = match vectors.storage {
        Storage::Values { first } => {
            return Ok(memory.values[(first + vectors.constant_index(position)) as usize]);
        }
        Storage::Signature => return host.load_signature(place, vectors, position),
        Storage::Array { array, index, .. } => {
            let index = vectors.scalar_index(b, index, position);
            array.load(b, index)
        }
        Storage::Raw {
            view,
            offset,
            stride,
        } => {
            let (value, status) = view.at(vectors, offset, stride).load(b, position, fetches);
            memory.status = Some(status);
            value
        }
        Storage::Path(view) => {
            let (value, status) = view.load(b, &memory.values, vectors, position, fetches);
            memory.status = Some(status);
            value
        }
        Storage::Constants {
            view,
            offset,
            stride,
        } => view.load(b, budget, vectors.scalar, offset, stride, position)?,
    };
    Ok(vectors.scalar.resize(b, stored, vectors.scalar.ty))
}

fn store_numeric<H: Host>(host: &mut H, place: PlaceOf<H>, leaves: &[Value]) -> Result {
    let vectors = Vectors::of(host, &place)?;
    let mut scalars: SmallVec<[(Position, Value); 4]> = SmallVec::new();
    for (&leaf, index) in leaves.iter().zip(0..) {
        let position = vectors.position(index);
        let mut value = leaf;
        if let Some(bits) = place.bits {
            let word = load_scalar(host, &place, &vectors, position, &mut Fetches::new())?;
            value = insert_bits(host.context().b, word, value, bits);
        } else if place.qualifiers.contains(Qualifiers::PRECISE) {
            mark_precise_store(host.context().b, &place, position, value);
        }
        scalars.push((position, value));
    }
    let Context { b, memory, .. } = host.context();
    if let Root::Arrays { first, .. } = place.root {
        memory.arrays[first as usize].is_stored = true;
    }
    match vectors.storage {
        Storage::Raw {
            view,
            offset,
            stride,
        } if view.is_writable => {
            view.at(&vectors, offset, stride).store(b, &mut scalars);
        }
        Storage::Path(view) if view.access == PathAccess::Writable => {
            view.store(b, &memory.values, &vectors, &mut scalars);
        }
        Storage::Raw { .. } | Storage::Constants { .. } | Storage::Path(_) => {
            return fail(b, "this buffer is read-only");
        }
        Storage::Signature => host.store_signature(&place, &vectors, &scalars)?,
        Storage::Values { .. } | Storage::Array { .. } => {
            for (position, value) in scalars {
                store_scalar(host, &place, &vectors, position, value)?;
            }
        }
    }
    Ok(())
}

fn store_scalar<H: Host>(
    host: &mut H,
    place: &PlaceOf<H>,
    vectors: &Vectors,
    position: Position,
    value: Value,
) -> Result {
    let Context { b, memory, .. } = host.context();
    if let Some(candidates) = candidates(b, vectors, position) {
        for (is_meant, candidate) in candidates {
            let old = load_scalar(host, place, vectors, candidate, &mut Fetches::new())?;
            let new = host.context().b.select(is_meant, value, old);
            store_scalar(host, place, vectors, candidate, new)?;
        }
        return Ok(());
    }
    match vectors.storage {
        Storage::Values { first } => {
            memory.values[(first + vectors.constant_index(position)) as usize] = value;
        }
        Storage::Array { array, index, .. } => {
            let index = vectors.scalar_index(b, index, position);
            let stored = vectors.scalar.resize(b, value, array.ty);
            array.store(b, index, stored);
        }
        Storage::Signature | Storage::Raw { .. } | Storage::Constants { .. } | Storage::Path(_) => {
            unreachable!("these store whole vectors")
        }
    }
    Ok(())
}

/// The value is precise, and so is the choice of where it goes.
fn mark_precise_store<Id, Buffer>(
    b: &mut Builder,
    place: &Place<Id, Buffer>,
    position: Position,
    value: Value,
) {
    mark_precise(b, value);
    let element = match place.root {
        Root::Arrays { index, .. } => index,
        _ => Offset::zero(),
    };
    for offset in [element, position.vector, position.component] {
        if let Some(index) = offset.dynamic() {
            mark_precise(b, index);
        }
    }
}

/// A constant is marked too, for the sake of the conditions that chose it.
pub fn mark_precise(b: &mut Builder, value: Value) {
    if !matches!(b.ty(value), Type::Handle | Type::Hit) {
        b.emit(Op::Precise, &[value]);
    }
}

/// A bit-field of `word`, extended as `number`.
pub fn extract_bits(b: &mut Builder, word: Value, bits: BitRange, number: Number) -> Value {
    let BitRange { shift, width } = bits;
    let size = u64::from(b.ty(word).bits());
    if number == Number::Signed {
        let raised = b.op_imm(Op::Shl, word, size.saturating_sub(u64::from(shift + width)));
        b.op_imm(Op::AShr, raised, size.saturating_sub(width.into()))
    } else {
        let lowered = b.op_imm(Op::LShr, word, u64::from(shift).min(size - 1));
        b.op_imm(Op::And, lowered, low_bits(width))
    }
}

/// `word` with one bit-field set to `value`.
pub fn insert_bits(b: &mut Builder, word: Value, value: Value, bits: BitRange) -> Value {
    let BitRange { shift, width } = bits;
    let kept = b.op_imm(Op::And, word, !(low_bits(width) << shift));
    let field = b.op_imm(Op::And, value, low_bits(width));
    let moved = b.op_imm(Op::Shl, field, shift.into());
    b.op(Op::Or, &[kept, moved])
}

fn low_bits(width: u8) -> u64 {
    u64::MAX.checked_shr(64 - u32::from(width)).unwrap_or(0)
}
