//! Packs elements into registers. Two stages link by register, so every choice here must be that of
//! DXC's `DxilSignatureAllocator`.

use std::cmp::Reverse;
use std::ops::Range;

use midend::interface::{Interpolation, Role, SignaturePoint};

use super::{Packed, Start};
use crate::Result;

const ROWS: usize = 32;
/// Clip and cull distances share at most this many registers.
const DISTANCE_ROWS: usize = 2;

/// A row and a column, as indices.
#[derive(Clone, Copy)]
struct Position {
    row: usize,
    column: usize,
}

pub fn assign_starts(
    elements: &mut [Packed],
    point: SignaturePoint,
    native_16bit: bool,
    tightly: bool,
) -> Result {
    let takes_register = |packed: &Packed| !matches!(packed.role, Role::Unpacked | Role::Shadow);
    let streams = elements
        .iter()
        .map(|packed| packed.element.stream + 1)
        .max()
        .unwrap_or(0);
    for stream in 0..streams {
        let mut elements: Vec<_> = elements
            .iter_mut()
            .filter(|packed| packed.element.stream == stream && takes_register(packed))
            .collect();
        let shapes: Vec<_> = elements
            .iter()
            .map(|packed| Shape::new(packed, native_16bit))
            .collect();
        let declared = |packed: &&mut Packed| {
            packed.element.place.map(|(row, column)| Position {
                row: row as usize,
                column: column.into(),
            })
        };
        let at_its_index = |packed: &&mut Packed| {
            Some(Position {
                row: packed.element.indices[0] as usize,
                column: 0,
            })
        };
        let positions = match point {
            _ if elements.iter().any(|packed| declared(packed).is_some()) => {
                elements.iter().map(declared).collect()
            }
            SignaturePoint::VertexIn => one_per_row(&shapes),
            SignaturePoint::PixelOut => elements.iter().map(at_its_index).collect(),
            _ if tightly => largest_first(&shapes),
            _ => in_order(&shapes),
        };
        for (packed, position) in elements.iter_mut().zip(positions) {
            let Some(Position { row, column }) = position else {
                let room = if packed.role == Role::ClipCull {
                    "2 registers for clip and cull distances"
                } else {
                    "32 registers"
                };
                refuse!(
                    packed.element.span,
                    "'{}' does not fit in the signature's {room}",
                    packed.name()
                );
            };
            packed.start = Some(Start {
                row: row as u32,
                column: column as u8,
            });
        }
    }
    Ok(())
}

/// Whether a driver could add the view id to a pixel shader's inputs.
pub fn has_room_for_view_id(elements: &[Packed], native_16bit: bool) -> bool {
    let mut registers = Registers::default();
    for packed in elements {
        if let Some(Start { row, column }) = packed.start {
            registers.occupy(
                Shape::new(packed, native_16bit),
                Position {
                    row: row as usize,
                    column: column.into(),
                },
            );
        }
    }
    let view_id = Shape {
        role: Role::Generated,
        rows: 1,
        columns: 1,
        format: Format {
            interpolation: Interpolation::Constant,
            is_16_bit: false,
        },
    };
    registers.find(view_id, 0..ROWS).is_some()
}

#[derive(Clone, Copy)]
struct Shape {
    role: Role,
    rows: usize,
    columns: usize,
    format: Format,
}

/// What the elements of a register must agree on.
#[derive(Clone, Copy, PartialEq)]
struct Format {
    interpolation: Interpolation,
    is_16_bit: bool,
}

impl Shape {
    fn new(packed: &Packed, native_16bit: bool) -> Self {
        let format = Format {
            interpolation: packed.interpolation,
            is_16_bit: native_16bit && packed.component.storage().bits() == 16,
        };
        Self {
            role: packed.role,
            rows: packed.element.indices.len(),
            columns: packed.element.columns.into(),
            format,
        }
    }

    /// From left to right, ranks never fall within a register.
    fn rank(self) -> u8 {
        match self.role {
            Role::Arbitrary => 0,
            Role::Generated => 2,
            _ => 1,
        }
    }

    /// Whether an array continues above (bit 0) and below (bit 1) its row `row`.
    fn links(self, row: usize) -> u8 {
        u8::from(row > 0) | u8::from(row + 1 < self.rows) << 1
    }

    /// Whether it must stay out of the registers of arrays.
    fn shuns_arrays(self) -> bool {
        matches!(self.role, Role::System | Role::Generated)
    }

    fn is_factor_array(self) -> bool {
        self.role == Role::TessFactor && self.rows > 1
    }
}

#[derive(Clone, Copy, Default)]
struct Register {
    ranks: [Option<u8>; 4],
    format: Option<Format>,
    links: u8,
    /// Whether it holds something that forbids any further links.
    links_fixed: bool,
}

impl Register {
    fn admits(&self, shape: Shape, row: usize, column: usize) -> bool {
        let links = shape.links(row);
        let (left, rest) = self.ranks.split_at(column);
        let (own, right) = rest.split_at(shape.columns);
        self.format.is_none_or(|format| format == shape.format)
            && !(shape.shuns_arrays() && self.links != 0)
            && !(self.links_fixed && links & !self.links != 0)
            && !(shape.role == Role::TessFactor && self.links & !links != 0)
            && own.iter().all(Option::is_none)
            && left.iter().flatten().all(|&rank| rank <= shape.rank())
            && right.iter().flatten().all(|&rank| rank >= shape.rank())
    }
}

#[derive(Clone, Default)]
struct Registers([Register; ROWS]);

impl Registers {
    /// The first free position for `shape` that lies within `rows`.
    fn find(&self, shape: Shape, rows: Range<usize>) -> Option<Position> {
        let first_column = if shape.is_factor_array() { 3 } else { 0 };
        for row in rows.start..(rows.end.min(ROWS) + 1).saturating_sub(shape.rows) {
            for column in first_column..=4 - shape.columns {
                if (0..shape.rows).all(|own| self.0[row + own].admits(shape, own, column)) {
                    return Some(Position { row, column });
                }
            }
        }
        None
    }

    fn occupy(&mut self, shape: Shape, Position { row, column }: Position) {
        for (own, register) in self.0[row..row + shape.rows].iter_mut().enumerate() {
            register.ranks[column..column + shape.columns].fill(Some(shape.rank()));
            register.format = Some(shape.format);
            register.links |= shape.links(own);
            register.links_fixed |= shape.shuns_arrays() || shape.role == Role::TessFactor;
        }
    }

    fn insert(&mut self, shape: Shape, rows: Range<usize>) -> Option<Position> {
        let position = self.find(shape, rows)?;
        self.occupy(shape, position);
        Some(position)
    }
}

fn one_per_row(shapes: &[Shape]) -> Vec<Option<Position>> {
    let mut positions = Vec::with_capacity(shapes.len());
    let mut row = 0;
    for shape in shapes {
        positions.push((row + shape.rows <= ROWS).then_some(Position { row, column: 0 }));
        row += shape.rows;
    }
    positions
}

/// No element's position depends on those after it, so a stage may declare a prefix of what it
/// receives.
fn in_order(shapes: &[Shape]) -> Vec<Option<Position>> {
    let mut registers = Registers::default();
    // Distances are packed apart, and each of their rows reserves a whole register.
    let mut distances = Registers::default();
    let mut reserved = Vec::new();
    let position = |&shape: &Shape| {
        if shape.role != Role::ClipCull {
            return registers.insert(shape, 0..ROWS);
        }
        let apart @ Position { row, column } = distances.find(shape, 0..DISTANCE_ROWS)?;
        let missing = (row + shape.rows).saturating_sub(reserved.len());
        if missing > 0 {
            let lowest = match reserved.first() {
                Some(first) if shape.rows > 1 => first + 1,
                _ => 0,
            };
            let whole_rows = Shape {
                rows: missing,
                columns: 4,
                ..shape
            };
            let first = registers.insert(whole_rows, lowest..ROWS)?.row;
            reserved.extend(first..first + missing);
        }
        distances.occupy(shape, apart);
        let are_neighbours = reserved[row + shape.rows - 1] == reserved[row] + shape.rows - 1;
        are_neighbours.then_some(Position {
            row: reserved[row],
            column,
        })
    };
    shapes.iter().map(position).collect()
}

/// The groups that `largest_first` packs, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    FullWidth,
    FactorArrays,
    Arbitrary,
    System,
    Distances,
    Generated,
}

fn largest_first(shapes: &[Shape]) -> Vec<Option<Position>> {
    let group = |index: usize| match shapes[index].role {
        Role::Arbitrary | Role::System if shapes[index].columns == 4 => Group::FullWidth,
        _ if shapes[index].is_factor_array() => Group::FactorArrays,
        Role::Arbitrary => Group::Arbitrary,
        Role::ClipCull => Group::Distances,
        Role::Generated => Group::Generated,
        _ => Group::System,
    };
    let mut order: Vec<usize> = (0..shapes.len()).collect();
    order.sort_by_key(|&index| {
        let Shape {
            format,
            rows,
            columns,
            ..
        } = shapes[index];
        (
            group(index),
            format.interpolation as u8,
            Reverse(rows),
            Reverse(columns),
        )
    });
    let mut registers = Registers::default();
    let mut positions = vec![None; shapes.len()];
    for members in order.chunk_by(|&a, &b| group(a) == group(b)) {
        let shapes = members.iter().map(|&index| shapes[index]);
        let found = match group(members[0]) {
            Group::Distances => distances_together(&mut registers, &shapes.collect::<Vec<_>>()),
            _ => shapes
                .map(|shape| registers.insert(shape, 0..ROWS))
                .collect(),
        };
        for (&index, position) in members.iter().zip(found) {
            positions[index] = position;
        }
    }
    positions
}

fn distances_together(registers: &mut Registers, shapes: &[Shape]) -> Vec<Option<Position>> {
    let insert_all = |registers: &mut Registers, first: usize| -> Vec<_> {
        shapes
            .iter()
            .map(|&shape| registers.insert(shape, first..first + DISTANCE_ROWS))
            .collect()
    };
    if shapes.iter().any(|shape| shape.rows > 1) {
        // An array needs the two registers to be neighbours.
        let fits_at = |&first: &usize| {
            insert_all(&mut registers.clone(), first)
                .iter()
                .all(Option::is_some)
        };
        let first = (0..ROWS).find(fits_at);
        return insert_all(registers, first.unwrap_or(ROWS));
    }
    // Otherwise each register's worth moves as one element.
    let apart = insert_all(&mut Registers::default(), 0);
    let mut bundles = [None::<Shape>; DISTANCE_ROWS];
    for (&shape, position) in shapes.iter().zip(&apart) {
        if let Some(position) = position {
            bundles[position.row]
                .get_or_insert(Shape {
                    columns: 0,
                    ..shape
                })
                .columns += shape.columns;
        }
    }
    let bundles = bundles.map(|bundle| registers.insert(bundle?, 0..ROWS));
    let moved = |apart: Position| {
        let Position { row, column } = bundles[apart.row]?;
        Some(Position {
            row,
            column: column + apart.column,
        })
    };
    apart
        .into_iter()
        .map(|position| position.and_then(moved))
        .collect()
}
