//! The words for a race, and for a read of what nothing wrote.

use super::history::{Access, Action, Distance, Fault, Shared, Touch};
use crate::diagnostic::{Diagnostic, Warning};
use crate::entity::Entity;
use crate::interpret::machine::Machine;
use crate::ir::{AtomicOp, GlobalId, InstData, Op};
use crate::source::Span;

impl Action {
    fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::Write => "writes",
            Self::Atomic => "updates",
        }
    }
}

impl Machine<'_> {
    /// Each pair of places is reported once.
    pub(super) fn report(&mut self, fault: Fault, touch: Touch, data: &InstData) {
        let mut places = match fault {
            Fault::Race(other, _) => [touch.span, other.span],
            Fault::Unwritten if self.may_be_unwritten(touch.memory, data) => return,
            Fault::Unwritten => [touch.span, Span::NONE],
        };
        places.sort_by_key(|span| (span.start, span.end));
        if self.execution.watch.reported.insert(places) {
            let diagnostic = match fault {
                Fault::Race(other, distance) => self.race(touch, other, distance),
                Fault::Unwritten => self.unwritten(touch),
            };
            self.execution.hazards.push(diagnostic);
        }
    }

    /// An exchange may be there just to write.
    fn may_be_unwritten(&self, memory: Shared, data: &InstData) -> bool {
        let is_set = |buffer: usize| !self.resources.buffers[buffer].is_unset;
        matches!(memory, Shared::Buffer(buffer) if is_set(buffer))
            || matches!(
                data.op,
                Op::Atomic(AtomicOp::Exchange) | Op::ResourceAtomic(AtomicOp::Exchange)
            )
    }

    /// The name and the declaration of `memory`.
    fn declaration(&self, memory: Shared) -> (&str, Span) {
        match memory {
            Shared::Array(index) => {
                let global = &self.memory.globals[GlobalId::new(index)];
                (&global.name, global.span)
            }
            Shared::Buffer(index) => self.buffer_declaration(index),
        }
    }

    fn race(&self, touch: Touch, other: Access, distance: Distance) -> Diagnostic {
        let watch = &self.execution.watch;
        let thread = |lane, [x, y, z]: [u32; 3]| match distance {
            Distance::OtherGroup => {
                format!(
                    "thread {} of group ({x}, {y}, {z})",
                    self.thread_index(lane)
                )
            }
            _ => format!("thread {}", self.thread_index(lane)),
        };
        let own = thread(touch.lane, self.group);
        let rival = thread(other.lane, watch.history.group_of(other));
        let (name, _) = self.declaration(touch.memory);
        let message = format!(
            "a race on '{name}': {own} {} what {rival} {}",
            touch.action.verb(),
            other.action.verb()
        );
        let mut race = Diagnostic::warning(Warning::Race, touch.span, message);
        let access = format!("{rival} {} it here", other.action.verb());
        race.notes.push((other.span, access));

        let (memory, barrier) = match touch.memory {
            Shared::Array(_) => ("groupshared memory", "GroupMemoryBarrierWithGroupSync"),
            Shared::Buffer(_) => ("buffers and textures", "AllMemoryBarrierWithGroupSync"),
        };
        race.notes.push(match watch.meeting {
            _ if distance == Distance::OtherGroup => (
                Span::NONE,
                "groups run in any order, and no barrier waits for another".into(),
            ),
            Some((span, time)) if time > other.time => (
                span,
                format!("this barrier does not order {memory}; {barrier} does"),
            ),
            _ => (Span::NONE, "no barrier comes between the two".into()),
        });
        race
    }

    fn unwritten(&self, touch: Touch) -> Diagnostic {
        let (name, declaration) = self.declaration(touch.memory);
        let thread = self.thread_index(touch.lane);
        let verb = touch.action.verb();
        let message = format!("thread {thread} {verb} a part of '{name}' that nothing has written");
        let (warning, note) = match touch.memory {
            Shared::Array(_) => (
                Warning::UnwrittenMemory,
                "on a GPU, groupshared memory starts with whatever was left there",
            ),
            Shared::Buffer(_) => (
                Warning::UnsetBuffer,
                "it was given neither values nor a size, so this run takes it for zeros",
            ),
        };
        let mut diagnostic = Diagnostic::warning(warning, touch.span, message);
        diagnostic.notes.push((declaration, note.into()));
        diagnostic
    }
}
