//! Conversions: between scalars, between shapes, and leaf by leaf.

use midend::ir::{Value, Values};
use midend::math;
use smallvec::SmallVec;

use super::layout::Form;
use super::{Lowering, Result};
use crate::hlsl::arithmetic::{number, value_type};
use crate::hlsl::types::{Scalar, Shape, Type, TypeId};
use crate::memory::{self, TypeLayout};

/// What counts as one scalar where bit-fields share a word.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    /// In a cast, as in DXC.
    Word,
    /// In an initialiser list.
    Field,
}

/// Scalars with their types. An object has no scalar type.
pub type Flat = SmallVec<[(Value, Option<Scalar>); 8]>;

impl Lowering<'_> {
    #[inline]
    pub(super) fn convert_scalar(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        math::convert(&mut self.b, value, number(from), value_type(to), number(to))
    }

    /// What the tree's `Convert` does.
    pub(super) fn convert(
        &mut self,
        mut leaves: Values,
        from: TypeId,
        to: TypeId,
    ) -> Result<Values> {
        if from == to {
            return Ok(leaves);
        }
        let (Form::Numeric(source), Form::Numeric(target)) =
            (self.layouts.form(from), self.layouts.form(to))
        else {
            let mut flat = Flat::new();
            let has_enough =
                leaves.len() >= self.layouts.leaves(to) as usize || from.as_numeric().is_some();
            let unit = if has_enough { Unit::Word } else { Unit::Field };
            self.take_apart(&leaves, from, unit, &mut flat);
            return self.assemble(&flat, to, unit);
        };
        let count = target.shape.components() as usize;
        if let (Shape::Matrix(rows, columns), Shape::Matrix(kept_rows, kept_columns)) =
            (source.shape, target.shape)
            && rows >= kept_rows
            && columns > kept_columns
        {
            leaves = leaves
                .chunks(columns.into())
                .flat_map(|row| &row[..kept_columns.into()])
                .copied()
                .collect();
        }
        leaves.truncate(count);
        for leaf in &mut leaves {
            *leaf = self.convert_scalar(*leaf, source.scalar, target.scalar);
        }
        leaves.resize(count, leaves[0]);
        Ok(leaves)
    }

    /// Appends the scalars of a `ty` to `flat`. The reverse of [`Self::assemble`].
    pub(super) fn take_apart(&mut self, leaves: &[Value], ty: TypeId, unit: Unit, flat: &mut Flat) {
        match self.layouts.form(ty) {
            _ if leaves.is_empty() => {}
            Form::Numeric(numeric) => {
                flat.extend(leaves.iter().map(|&leaf| (leaf, Some(numeric.scalar))))
            }
            Form::Array(element, _) => {
                for leaves in leaves.chunks(self.layouts.leaves(element) as usize) {
                    self.take_apart(leaves, element, unit, flat);
                }
            }
            Form::Struct(layout) if unit == Unit::Word => {
                for member in &layout.members {
                    let leaves = &leaves[member.first_leaf as usize..]
                        [..self.layouts.leaves(member.ty) as usize];
                    self.take_apart(leaves, member.ty, unit, flat);
                }
            }
            Form::Struct(layout) => {
                for (field, &(member, bits)) in self.fields(ty).iter().zip(&layout.fields) {
                    let start = layout
                        .members
                        .get(member)
                        .map_or(0, |member| member.first_leaf as usize);
                    match bits {
                        None => self.take_apart(
                            &leaves[start..][..self.layouts.leaves(field.ty) as usize],
                            field.ty,
                            unit,
                            flat,
                        ),
                        Some(bits) if bits.width == 0 => {
                            flat.push((self.b.i32(0), Some(Scalar::Int)))
                        }
                        Some(bits) => {
                            let scalar = self.numeric(field.ty).scalar;
                            flat.push((
                                memory::extract_bits(
                                    &mut self.b,
                                    leaves[start],
                                    bits,
                                    number(scalar),
                                ),
                                Some(scalar),
                            ));
                        }
                    }
                }
            }
            Form::Opaque(_) | Form::Void => flat.push((leaves[0], None)),
        }
    }

    /// A value of type `ty` from the start of `flat`. A single scalar fills it all.
    pub(super) fn assemble(
        &mut self,
        flat: &[(Value, Option<Scalar>)],
        ty: TypeId,
        unit: Unit,
    ) -> Result<Values> {
        self.spend_on_leaves(ty)?;
        let mut leaves = Values::with_capacity(self.layouts.leaves(ty) as usize);
        if flat.is_empty() {
            return Ok(self.undefined(ty));
        }
        self.assemble_into(&mut flat.iter().copied().cycle(), ty, unit, &mut leaves);
        Ok(leaves)
    }

    fn assemble_into(
        &mut self,
        flat: &mut impl Iterator<Item = (Value, Option<Scalar>)>,
        ty: TypeId,
        unit: Unit,
        leaves: &mut Values,
    ) {
        match self.layouts.form(ty) {
            Form::Numeric(numeric) => {
                for (value, from) in flat.take(numeric.shape.components() as usize) {
                    leaves.push(match from {
                        Some(from) => self.convert_scalar(value, from, numeric.scalar),
                        None => self.b.undef(value_type(numeric.scalar)),
                    });
                }
            }
            Form::Opaque(ty) => leaves.push(match flat.next() {
                Some((object, None)) if self.b.ty(object) == ty => object,
                _ => self.b.undef(ty),
            }),
            _ if self.layouts.leaves(ty) == 0 => {}
            Form::Array(element, len) => {
                for _ in 0..len {
                    self.assemble_into(flat, element, unit, leaves);
                }
            }
            Form::Struct(layout) if unit == Unit::Word => {
                for member in &layout.members {
                    self.assemble_into(flat, member.ty, unit, leaves);
                }
            }
            Form::Struct(layout) => {
                for (field, &(_, bits)) in self.fields(ty).iter().zip(&layout.fields) {
                    let Some(bits) = bits else {
                        self.assemble_into(flat, field.ty, unit, leaves);
                        continue;
                    };
                    if bits.shift == 0 && bits.width > 0 {
                        leaves.push(self.b.int(value_type(self.numeric(field.ty).scalar), 0));
                    }
                    self.assemble_into(flat, field.ty, unit, leaves);
                    let value = leaves.pop().expect("a bit-field is one leaf");
                    if bits.width > 0
                        && let Some(word) = leaves.last_mut()
                    {
                        *word = memory::insert_bits(&mut self.b, *word, value, bits);
                    }
                }
            }
            Form::Void => {}
        }
    }

    /// The leaves of a value that was never initialised.
    pub(super) fn undefined(&mut self, ty: TypeId) -> Values {
        let layouts = self.layouts;
        let mut leaves = Values::new();
        layouts.each_part(ty, 0, &mut |part, _| {
            layouts.each_slot(part, 1, &mut |ty, len| {
                leaves.extend(std::iter::repeat_n(self.b.undef(ty), len as usize))
            });
        });
        leaves
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn fields(&self, ty: TypeId) -> &'a [crate::hlsl::types::Field] {
        let types = &self.program.types;
        if let Type::Struct(id) = types.get(ty) {
            &types[id].fields
        } else {
            &[]
        }
    }
}
