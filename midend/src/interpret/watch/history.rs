//! Who has touched each part of shared memory, and which of those accesses are in no order.
//!
//! Two threads' accesses are in order if the first thread runs a fence for that memory after its
//! access, and then either the group waits at a barrier or the two are lanes of one wave. Groups
//! are in order only where they hand over coherent memory by atomic ops.

use rustc_hash::FxHashMap;

use crate::interpret::machine::Lane;
use crate::source::Span;

/// Cells are kept in runs of this many, made when they are first touched.
const PAGE: usize = 64;

/// Memory that several threads can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shared {
    /// A groupshared global, by its index.
    Array(usize),
    /// One of the dispatch's buffers, by its index.
    Buffer(usize),
}

/// What a fence can order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    GroupShared,
    Resources,
}

impl Shared {
    pub fn class(self) -> Class {
        match self {
            Self::Array(_) => Class::GroupShared,
            Self::Buffer(_) => Class::Resources,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Read,
    Write,
    Atomic,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub action: Action,
    pub lane: Lane,
    pub time: u32,
    pub span: Span,
    /// Whether the cell has been given another value since.
    is_outdated: bool,
}

/// How far an earlier access is from being in order with a thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    InOrder,
    SameWave,
    SameGroup,
    OtherGroup,
}

/// The latest access of a kind, and of those before it the one that is furthest from that.
type Recent = [Option<Access>; 2];

/// The least part of memory that an op can touch.
#[derive(Clone, Copy, Debug, Default)]
struct Cell {
    reads: Recent,
    writes: Recent,
}

/// One thread's use of one cell.
#[derive(Clone, Copy)]
pub struct Touch {
    pub memory: Shared,
    pub cell: usize,
    pub action: Action,
    pub lane: Lane,
    pub span: Span,
    /// Whether the cell has the same value afterwards.
    pub keeps_value: bool,
    /// Whether other groups see what is written.
    pub is_coherent: bool,
}

/// What is wrong with a [`Touch`].
pub enum Fault {
    Unwritten,
    Race(Access, Distance),
}

#[derive(Clone, Debug)]
struct Group {
    id: [u32; 3],
    start: u32,
    /// The time of its latest atomic op on a resource, or 0.
    signalled: u32,
}

/// What puts accesses in order.
#[derive(Clone, Debug, Default)]
struct Order {
    /// Ticks at each group, fence, barrier and atomic op.
    now: u32,
    wave_size: Lane,
    /// So far. The last is running.
    groups: Vec<Group>,
    /// For each class and lane, the time of its latest fence.
    fenced: [Vec<u32>; 2],
    /// Likewise, as of the latest barrier.
    published: [Vec<u32>; 2],
}

impl Order {
    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    fn group_at(&self, time: u32) -> &Group {
        &self.groups[self.groups.partition_point(|group| group.start <= time) - 1]
    }

    fn distance(&self, earlier: Access, touch: Touch) -> Distance {
        let running = self.groups.last().expect("a group is running");
        if earlier.time < running.start {
            let has_signalled = self.group_at(earlier.time).signalled > earlier.time;
            return if touch.is_coherent && has_signalled && running.signalled > 0 {
                Distance::InOrder
            } else {
                Distance::OtherGroup
            };
        }
        let is_before = |times: &[Vec<u32>; 2]| {
            earlier.time < times[touch.memory.class() as usize][usize::from(earlier.lane)]
        };
        if earlier.lane == touch.lane || is_before(&self.published) {
            Distance::InOrder
        } else if earlier.lane / self.wave_size != touch.lane / self.wave_size {
            Distance::SameGroup
        } else if is_before(&self.fenced) {
            Distance::InOrder
        } else {
            Distance::SameWave
        }
    }

    fn remember(&self, recent: &mut Recent, touch: Touch) {
        let distance = |access: Option<Access>| access.map(|it| self.distance(it, touch));
        if distance(recent[0]) >= distance(recent[1]) {
            recent[1] = recent[0];
        }
        recent[0] = Some(Access {
            action: touch.action,
            lane: touch.lane,
            time: self.now,
            span: touch.span,
            is_outdated: false,
        });
    }
}

/// The accesses of a dispatch that later ones may race with.
#[derive(Clone, Debug, Default)]
pub struct History {
    order: Order,
    pages: FxHashMap<(Shared, usize), Box<[Cell; PAGE]>>,
    /// Where lanes of this group have written what another wrote too, and when.
    agreed: FxHashMap<(Shared, usize, Lane), u32>,
}

impl History {
    pub fn start_group(&mut self, id: [u32; 3], lanes: usize, wave_size: u32) {
        let order = &mut self.order;
        let start = order.tick();
        order.groups.push(Group {
            id,
            start,
            signalled: 0,
        });
        order.wave_size = wave_size as Lane;
        order.fenced = [vec![0; lanes], vec![0; lanes]];
        order.published.clone_from(&order.fenced);
        self.agreed.clear();
    }

    pub fn fence(&mut self, class: Class, lanes: &[Lane]) {
        let now = self.order.tick();
        for &lane in lanes {
            self.order.fenced[class as usize][usize::from(lane)] = now;
        }
    }

    /// The whole group has met. Gives the time.
    pub fn meet(&mut self) -> u32 {
        self.order.published.clone_from(&self.order.fenced);
        self.order.tick()
    }

    /// The running group has run an atomic op on a resource.
    pub fn signal(&mut self) {
        let now = self.order.tick();
        if let Some(running) = self.order.groups.last_mut() {
            running.signalled = now;
        }
    }

    pub fn group_of(&self, access: Access) -> [u32; 3] {
        self.order.group_at(access.time).id
    }

    pub fn last_write(&self, memory: Shared, cell: usize) -> Option<Access> {
        self.pages.get(&(memory, cell / PAGE))?[cell % PAGE].writes[0]
    }

    pub fn touch(&mut self, touch: Touch) -> Option<Fault> {
        let Self {
            order,
            pages,
            agreed,
        } = self;
        let page = pages.entry((touch.memory, touch.cell / PAGE));
        let cell =
            &mut page.or_insert_with(|| Box::new([Cell::default(); PAGE]))[touch.cell % PAGE];
        let start = order.groups.last().map_or(0, |running| running.start);
        let is_stale = |access: &Option<Access>| access.is_some_and(|it| it.time < start);
        if touch.memory.class() == Class::GroupShared {
            // Each group has memory of its own.
            for access in cell.reads.iter_mut().chain(&mut cell.writes) {
                *access = access.filter(|_| !is_stale(access));
            }
        }

        let key = |lane| (touch.memory, touch.cell, lane);
        let rival = |recent: Recent| {
            let distances = recent.into_iter().flatten();
            let distances = distances.map(|access| (access, order.distance(access, touch)));
            distances
                .filter(|(access, _)| {
                    (access.action, touch.action) != (Action::Atomic, Action::Atomic)
                })
                .find(|&(_, distance)| distance != Distance::InOrder)
        };
        let is_unwritten = cell.writes[0].is_none() && touch.action != Action::Write;
        let mut rival_write = rival(cell.writes);
        let mut rival_reads = cell.reads;
        if let Some((
            other @ Access {
                action: Action::Write,
                ..
            },
            distance,
        )) = rival_write
        {
            // It does not matter which of two equal writes comes last, even to those who made them.
            if touch.action == Action::Write && touch.keeps_value {
                agreed.insert(key(touch.lane), order.now);
                if distance == Distance::OtherGroup {
                    cell.writes = Recent::default();
                } else {
                    agreed.insert(key(other.lane), order.now);
                }
                rival_write = None;
                rival_reads = rival_reads.map(|read| read.filter(|it| it.is_outdated));
            } else if touch.action == Action::Read
                && agreed
                    .get(&key(touch.lane))
                    .is_some_and(|&time| time >= other.time)
            {
                rival_write = None;
            }
        }
        let race = if touch.action == Action::Read {
            order.remember(&mut cell.reads, touch);
            rival_write
        } else {
            order.remember(&mut cell.writes, touch);
            for read in cell.reads.iter_mut().flatten() {
                read.is_outdated |= !touch.keeps_value;
            }
            rival_write.or(rival(rival_reads))
        };
        match race {
            Some((access, distance)) => Some(Fault::Race(access, distance)),
            None => is_unwritten.then_some(Fault::Unwritten),
        }
    }
}
