//! Places elements in registers. Two stages link by register, so every choice here must be DXC's.

use std::cmp::Reverse;
use std::ops::Range;

use midend::interface::{Interpolation, Role, SignaturePoint};

use super::Slot;
use crate::Result;

const ROWS: usize = 32;
/// Clip and cull distances share at most this many registers.
const DISTANCE_ROWS: usize = 2;

type Place = (usize, usize);

pub fn place(
    slots: &mut [Slot],
    point: SignaturePoint,
    native_16bit: bool,
    tightly: bool,
) -> Result {
    let takes_register = |slot: &Slot| !matches!(slot.role, Role::Unpacked | Role::Shadow);
    let streams = slots
        .iter()
        .map(|slot| slot.element.stream + 1)
        .max()
        .unwrap_or(0);
    for stream in 0..streams {
        let mut slots: Vec<_> = slots
            .iter_mut()
            .filter(|slot| slot.element.stream == stream && takes_register(slot))
            .collect();
        let shapes: Vec<_> = slots
            .iter()
            .map(|slot| Shape::new(slot, native_16bit))
            .collect();
        let places = match point {
            _ if slots.iter().any(|slot| slot.element.place.is_some()) => slots
                .iter()
                .map(|slot| {
                    slot.element
                        .place
                        .map(|(row, column)| (row as usize, column.into()))
                })
                .collect(),
            SignaturePoint::VertexIn => one_per_row(&shapes),
            SignaturePoint::PixelOut => slots
                .iter()
                .map(|slot| Some((slot.element.indices[0] as usize, 0)))
                .collect(),
            _ if tightly => largest_first(&shapes),
            _ => in_order(&shapes),
        };
        for (slot, place) in slots.iter_mut().zip(places) {
            let Some((row, column)) = place else {
                let room = if slot.role == Role::ClipCull {
                    "2 registers for clip and cull distances"
                } else {
                    "32 registers"
                };
                refuse!(
                    slot.element.span,
                    "'{}' does not fit in the signature's {room}",
                    slot.name()
                );
            };
            slot.place = Some((row as u32, column as u8));
        }
    }
    Ok(())
}

/// Whether a driver could add the view id to a pixel shader's inputs.
pub fn has_room_for_view_id(slots: &[Slot], native_16bit: bool) -> bool {
    let mut grid = Grid::default();
    for (slot, (row, column)) in slots.iter().filter_map(|slot| Some((slot, slot.place?))) {
        grid.occupy(
            Shape::new(slot, native_16bit),
            (row as usize, column.into()),
        );
    }
    let view_id = Shape {
        role: Role::Generated,
        rows: 1,
        columns: 1,
        format: (Interpolation::Constant, false),
    };
    grid.find(view_id, 0..ROWS).is_some()
}

#[derive(Clone, Copy)]
struct Shape {
    role: Role,
    rows: usize,
    columns: usize,
    /// The elements of a register agree on how they are interpolated, and on whether they are 16 bits wide.
    format: (Interpolation, bool),
}

impl Shape {
    fn new(slot: &Slot, native_16bit: bool) -> Self {
        let format = (
            slot.interpolation,
            native_16bit && slot.component.storage().bits() == 16,
        );
        Self {
            role: slot.role,
            rows: slot.element.indices.len(),
            columns: slot.element.columns.into(),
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
    format: Option<(Interpolation, bool)>,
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
struct Grid([Register; ROWS]);

impl Grid {
    /// The first free place for `shape` that lies within `rows`.
    fn find(&self, shape: Shape, rows: Range<usize>) -> Option<Place> {
        let columns = if shape.is_factor_array() { 3 } else { 0 }..=4 - shape.columns;
        let rows = rows.start..(rows.end.min(ROWS) + 1).saturating_sub(shape.rows);
        let mut places = rows.flat_map(|row| columns.clone().map(move |column| (row, column)));
        places.find(|&(first, column)| {
            (0..shape.rows).all(|row| self.0[first + row].admits(shape, row, column))
        })
    }

    fn occupy(&mut self, shape: Shape, (first, column): Place) -> Place {
        for (row, register) in self.0[first..first + shape.rows].iter_mut().enumerate() {
            register.ranks[column..column + shape.columns].fill(Some(shape.rank()));
            register.format = Some(shape.format);
            register.links |= shape.links(row);
            register.links_fixed |= shape.shuns_arrays() || shape.role == Role::TessFactor;
        }
        (first, column)
    }

    fn insert(&mut self, shape: Shape, rows: Range<usize>) -> Option<Place> {
        self.find(shape, rows)
            .map(|place| self.occupy(shape, place))
    }
}

fn one_per_row(shapes: &[Shape]) -> Vec<Option<Place>> {
    let mut end = 0;
    let place = |shape: &Shape| {
        end += shape.rows;
        (end <= ROWS).then_some((end - shape.rows, 0))
    };
    shapes.iter().map(place).collect()
}

/// No element's place depends on those after it, so a stage may declare a prefix of what it receives.
fn in_order(shapes: &[Shape]) -> Vec<Option<Place>> {
    let mut grid = Grid::default();
    // Distances are packed apart, and each of their rows reserves a whole register.
    let mut distances = Grid::default();
    let mut reserved = Vec::new();
    let place = |&shape: &Shape| {
        if shape.role != Role::ClipCull {
            return grid.insert(shape, 0..ROWS);
        }
        let (row, column) = distances.find(shape, 0..DISTANCE_ROWS)?;
        let missing = (row + shape.rows).saturating_sub(reserved.len());
        if missing > 0 {
            let rows = reserved
                .first()
                .filter(|_| shape.rows > 1)
                .map_or(0, |first| first + 1)..ROWS;
            let (first, _) = grid.insert(
                Shape {
                    rows: missing,
                    columns: 4,
                    ..shape
                },
                rows,
            )?;
            reserved.extend(first..first + missing);
        }
        distances.occupy(shape, (row, column));
        (reserved[row + shape.rows - 1] == reserved[row] + shape.rows - 1)
            .then_some((reserved[row], column))
    };
    shapes.iter().map(place).collect()
}

fn largest_first(shapes: &[Shape]) -> Vec<Option<Place>> {
    const FULL_WIDTH: u8 = 0;
    const DISTANCES: u8 = 4;
    let group = |shape: Shape| match shape.role {
        Role::Arbitrary | Role::System if shape.columns == 4 => FULL_WIDTH,
        _ if shape.is_factor_array() => 1,
        Role::Arbitrary => 2,
        Role::ClipCull => DISTANCES,
        Role::Generated => 5,
        _ => 3,
    };
    let mut order: Vec<_> = shapes.iter().copied().zip(0..).collect();
    order.sort_by_key(|&(shape, _)| {
        (
            group(shape),
            shape.format.0 as u8,
            Reverse(shape.rows),
            Reverse(shape.columns),
        )
    });

    let mut grid = Grid::default();
    let mut places = vec![None; shapes.len()];
    for members in order.chunk_by(|a, b| group(a.0) == group(b.0)) {
        let shapes = || members.iter().map(|member| member.0);
        let found = match group(members[0].0) {
            DISTANCES => distances_together(&mut grid, &shapes().collect::<Vec<_>>()),
            _ => shapes().map(|shape| grid.insert(shape, 0..ROWS)).collect(),
        };
        members
            .iter()
            .zip(found)
            .for_each(|(member, place)| places[member.1] = place);
    }
    places
}

fn distances_together(grid: &mut Grid, shapes: &[Shape]) -> Vec<Option<Place>> {
    let insert_all = |grid: &mut Grid, first: usize| -> Vec<_> {
        shapes
            .iter()
            .map(|&shape| grid.insert(shape, first..first + DISTANCE_ROWS))
            .collect()
    };
    if shapes.iter().any(|shape| shape.rows > 1) {
        // An array needs the two registers to be neighbours.
        let first = (0..ROWS).find(|&first| {
            insert_all(&mut grid.clone(), first)
                .iter()
                .all(Option::is_some)
        });
        return insert_all(grid, first.unwrap_or(ROWS));
    }
    // Otherwise each register's worth moves as one element.
    let apart = insert_all(&mut Grid::default(), 0);
    let bundles: [_; DISTANCE_ROWS] = std::array::from_fn(|row| {
        let members = shapes
            .iter()
            .zip(&apart)
            .filter(|member| member.1.is_some_and(|place| place.0 == row));
        let bundle = members.map(|member| *member.0).reduce(|a, b| Shape {
            columns: a.columns + b.columns,
            ..a
        })?;
        grid.insert(bundle, 0..ROWS)
    });
    let moved = |(row, column): Place| bundles[row].map(|bundle| (bundle.0, bundle.1 + column));
    apart
        .into_iter()
        .map(|place| place.and_then(moved))
        .collect()
}
