//! Where Direct3D puts each scalar of a buffer. Matrices are column-major.

use crate::fuzz::types::{Scalar, Type};

const CBUFFER_ROW: usize = 16;

/// The byte offset of each scalar of some values, and where the last value ends.
#[derive(Default)]
pub struct Layout {
    offsets: Vec<(usize, Scalar)>,
    pub size: usize,
}

impl Layout {
    pub fn structured(ty: &Type) -> Self {
        let mut layout = Self::default();
        layout.add_packed(ty);
        layout
    }

    /// For scalars, vectors and matrices, and arrays of the first two.
    pub fn cbuffer<'a>(members: impl Iterator<Item = &'a Type>) -> Self {
        let mut layout = Self::default();
        for member in members {
            layout.add_in_rows(member);
        }
        layout.align(CBUFFER_ROW);
        layout
    }

    /// The contents of a buffer whose scalars have these bits. Padding is zero.
    pub fn words(&self, scalars: &[u64]) -> Vec<u32> {
        let mut bytes = vec![0; self.size.next_multiple_of(4)];
        for (&(offset, scalar), bits) in self.offsets.iter().zip(scalars) {
            bytes[offset..][..scalar.bytes()]
                .copy_from_slice(&bits.to_le_bytes()[..scalar.bytes()]);
        }
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect()
    }

    fn align(&mut self, alignment: usize) {
        self.size = self.size.next_multiple_of(alignment);
    }

    fn add_packed(&mut self, ty: &Type) {
        match ty {
            &Type::Scalar(scalar) => {
                self.align(scalar.bytes());
                self.offsets.push((self.size, scalar));
                self.size += scalar.bytes();
            }
            &Type::Matrix {
                scalar,
                rows,
                columns,
            } => {
                self.align(scalar.bytes());
                self.add_matrix(scalar, rows, columns, rows * scalar.bytes());
            }
            Type::Struct(declared) => {
                let alignment = ty
                    .scalars()
                    .into_iter()
                    .map(Scalar::bytes)
                    .fold(1, usize::max);
                self.align(alignment);
                for field in &declared.fields {
                    self.add_packed(field);
                }
                self.align(alignment);
            }
            Type::Vector(..) | Type::Array(..) | Type::Buffer(_) => {
                let (element, len) = ty.elements().expect("these types have elements");
                for _ in 0..len {
                    self.add_packed(&element);
                }
            }
        }
    }

    fn add_in_rows(&mut self, ty: &Type) {
        match ty {
            &Type::Matrix {
                scalar,
                rows,
                columns,
            } => {
                self.align(CBUFFER_ROW);
                self.add_matrix(
                    scalar,
                    rows,
                    columns,
                    (rows * scalar.bytes()).next_multiple_of(CBUFFER_ROW),
                );
            }
            Type::Array(element, len) => {
                for _ in 0..*len {
                    self.align(CBUFFER_ROW);
                    self.add_packed(element);
                }
            }
            _ => {
                self.align(ty.scalar().bytes());
                if self.size % CBUFFER_ROW + ty.width() * ty.scalar().bytes() > CBUFFER_ROW {
                    self.align(CBUFFER_ROW);
                }
                self.add_packed(ty);
            }
        }
    }

    fn add_matrix(&mut self, scalar: Scalar, rows: usize, columns: usize, column_stride: usize) {
        for row in 0..rows {
            for column in 0..columns {
                self.offsets.push((
                    self.size + column * column_stride + row * scalar.bytes(),
                    scalar,
                ));
            }
        }
        self.size += (columns - 1) * column_stride + rows * scalar.bytes();
    }
}
