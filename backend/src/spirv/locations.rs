//! Where each input and output of an entry point is: at a location, or in a built-in.
//!
//! Vulkan matches stages by location, so these are DXC's: one stage may come from each compiler.

use midend::interface::{Element, EntryPoint, Stage, StageVariable, SystemValue};
use rspirv::spirv::{BuiltIn, StorageClass};

use super::{Options, built_ins};
use crate::Result;

/// One of an entry point's signatures.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum List {
    Inputs,
    Outputs,
    /// Patch constants, or a mesh's primitives.
    Patch,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Location(u32),
    BuiltIn(BuiltIn),
    /// A run of one of the built-in arrays of distances, which has `total` in all.
    Distances {
        built_in: BuiltIn,
        first: u32,
        total: u32,
    },
}

/// The locations of an element's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locations {
    /// That of its first row.
    pub first: u32,
    /// How many each row takes: two if it is wider than 128 bits.
    pub per_row: u32,
}

pub struct Placed<'a> {
    pub element: &'a Element,
    pub list: List,
    pub class: StorageClass,
    pub home: Home,
}

impl Placed<'_> {
    fn wants_location(&self) -> bool {
        matches!(self.home, Home::Location(_))
    }

    /// What the source wrote. An element of `[clipplanes]` has nothing.
    pub fn variable(&self) -> Option<&StageVariable> {
        self.element.variable.as_deref()
    }

    pub fn name(&self) -> &str {
        self.variable()
            .map_or(&self.element.semantic, |variable| &variable.name)
    }

    fn chosen_location(&self) -> Option<u32> {
        self.variable()?.location
    }

    pub fn locations(&self) -> Option<Locations> {
        let Home::Location(first) = self.home else {
            return None;
        };
        Some(Locations {
            first,
            per_row: self.locations_per_row(),
        })
    }

    fn locations_per_row(&self) -> u32 {
        let row_bits = self.element.component.storage().bits() * u32::from(self.element.columns);
        row_bits.div_ceil(128)
    }

    fn location_count(&self) -> u32 {
        self.element.rows() * self.locations_per_row()
    }
}

/// The inputs, the outputs and the patch list, one after the other.
pub fn place<'a>(entry: &'a EntryPoint, options: &Options) -> Result<Vec<Placed<'a>>> {
    let stage = entry.stage();
    let patch_class = match stage {
        Stage::Domain => StorageClass::Input,
        _ => StorageClass::Output,
    };
    let lists = [
        (&entry.inputs, List::Inputs, StorageClass::Input),
        (&entry.outputs, List::Outputs, StorageClass::Output),
        (&entry.patch, List::Patch, patch_class),
    ];
    let mut placed = Vec::new();
    for (elements, list, class) in lists {
        for element in elements {
            let home = first_home(element, stage, class)?;
            placed.push(Placed {
                element,
                list,
                class,
                home,
            });
        }
    }
    for class in [StorageClass::Input, StorageClass::Output] {
        let mut side: Vec<_> = placed
            .iter_mut()
            .filter(|placed| placed.class == class)
            .collect();
        check_distinct(&side)?;
        for built_in in [BuiltIn::ClipDistance, BuiltIn::CullDistance] {
            join_distances(&mut side, built_in);
        }
        side.retain(|placed| placed.wants_location());
        // A hull and a domain shader may declare their two lists in either order.
        let joins_tessellation = matches!(
            (stage, class),
            (Stage::Hull, StorageClass::Output) | (Stage::Domain, StorageClass::Input)
        );
        if options.sorts_locations || joins_tessellation {
            side.sort_by(|a, b| a.name().cmp(b.name()));
        } else {
            side.sort_by_key(|placed| placed.variable().map(|variable| variable.order));
        }
        number(&mut side)?;
    }
    Ok(placed)
}

/// A location is 0 so far.
fn first_home(element: &Element, stage: Stage, class: StorageClass) -> Result<Home> {
    let named = element
        .variable
        .as_ref()
        .and_then(|variable| variable.built_in);
    if let Some(built_in) = named {
        ensure!(
            built_ins::is_available(built_in, stage, class),
            element.span,
            "the built-in {built_in:?} is not valid here in a {stage} shader"
        );
    }
    let Some(built_in) = named.or_else(|| built_ins::of_element(element, stage, class)) else {
        return Ok(Home::Location(0));
    };
    check_type(element, built_in)?;
    Ok(Home::BuiltIn(built_in))
}

fn check_type(element: &Element, built_in: BuiltIn) -> Result {
    let scalars = element.rows() * u32::from(element.columns);
    let stored = element.component.storage();
    let (is_float, fits) = match built_in {
        BuiltIn::ClipDistance | BuiltIn::CullDistance => (true, true),
        _ => {
            let shape = built_ins::shape(built_in);
            let fits = match shape.outer {
                built_ins::Outer::Array(len) => scalars <= len,
                _ => element.rows() == 1 && element.columns <= shape.len,
            };
            (shape.scalar.ty.is_float(), fits)
        }
    };
    ensure!(
        fits && stored.is_float() == is_float,
        element.span,
        "this type does not suit '{}', which is Vulkan's built-in {built_in:?}",
        element.semantic
    );
    Ok(())
}

/// Refuses two elements with one semantic, or with one built-in.
fn check_distinct(side: &[&mut Placed]) -> Result {
    for (index, later) in side.iter().enumerate() {
        let element = later.element;
        let clashes = |earlier: &&mut Placed| {
            let is_named_alike = earlier
                .element
                .semantic
                .eq_ignore_ascii_case(&element.semantic)
                && earlier.element.indices[0] == element.indices[0];
            let is_same_built_in = match later.home {
                Home::BuiltIn(BuiltIn::ClipDistance | BuiltIn::CullDistance) => false,
                Home::BuiltIn(_) => earlier.home == later.home,
                Home::Location(_) | Home::Distances { .. } => false,
            };
            is_same_built_in && earlier.element.stream == element.stream
                || is_named_alike
                    && earlier.list == later.list
                    && earlier.element.stream == element.stream
        };
        ensure!(
            !side[..index].iter().any(clashes),
            element.span,
            "'{}' is already in use",
            later.name()
        );
    }
    Ok(())
}

/// Makes one array of all the distances of a kind, in the order of their indices.
fn join_distances(side: &mut [&mut Placed], built_in: BuiltIn) {
    let is_one = |placed: &&mut &mut Placed| placed.home == Home::BuiltIn(built_in);
    let mut distances: Vec<_> = side.iter_mut().filter(is_one).collect();
    distances.sort_by_key(|placed| placed.element.indices[0]);
    let len = |element: &Element| element.rows() * u32::from(element.columns);
    let total = distances.iter().map(|placed| len(placed.element)).sum();
    let mut first = 0;
    for placed in distances {
        placed.home = Home::Distances {
            built_in,
            first,
            total,
        };
        first += len(placed.element);
    }
}

fn number(side: &mut [&mut Placed]) -> Result {
    let is_explicit = side.iter().any(|placed| placed.chosen_location().is_some());
    let mut next = 0;
    let mut taken: Vec<(std::ops::Range<u32>, u32, &Element)> = Vec::new();
    for position in 0..side.len() {
        let placed = &side[position];
        let element = placed.element;
        let location = match placed.chosen_location() {
            // The rows of an array of render targets are elements of their own, with one span.
            Some(_) if position > 0 && is_same_array(side[position - 1], placed) => next,
            Some(location) => location,
            None if is_explicit => refuse!(
                element.span,
                "this needs 'vk::location', since another input or output on its side has one"
            ),
            None if element.system_value == SystemValue::Target => element.indices[0],
            None => next,
        };
        next = location.saturating_add(placed.location_count());
        let source = placed
            .variable()
            .and_then(|variable| variable.index)
            .unwrap_or(0);
        let overlaps = |(range, other, _): &&(std::ops::Range<u32>, u32, &Element)| {
            *other == source && range.start < next && location < range.end
        };
        if let Some((.., earlier)) = taken.iter().find(overlaps) {
            let semantic = &earlier.semantic;
            refuse!(
                element.span,
                "location {location} overlaps that of '{semantic}'"
            );
        }
        taken.push((location..next, source, element));
        side[position].home = Home::Location(location);
    }
    Ok(())
}

fn is_same_array(earlier: &Placed, later: &Placed) -> bool {
    later.element.system_value == SystemValue::Target && earlier.variable() == later.variable()
}
