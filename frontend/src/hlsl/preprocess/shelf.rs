//! The files that a workspace has lexed, and the positions that they have there.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::lexer::LexedFile;
use crate::files::File;
use crate::hlsl::symbol::Interner;

/// Positions are handed out in multiples of this, so that a file usually stays where it is when it
/// is edited. The tokens ahead of the edit are then the same as before.
const GRAIN: u32 = 256;
/// Far past the limit on included text, which is checked only when a file is entered.
const MOST_TAKEN: u32 = 1 << 31;

/// The latest text at each path.
#[derive(Default)]
pub struct Shelf {
    slots: Vec<Slot>,
    /// The `-D` definitions have no path.
    by_path: FxHashMap<Option<OsString>, SlotId>,
    /// All positions up to here are taken. Those of the first grain belong to no file.
    taken: u32,
    /// The bytes in all files.
    text: usize,
}

#[derive(Clone, Copy)]
pub struct SlotId(usize);

struct Slot {
    file: Arc<File>,
    lexed: Arc<LexedFile>,
    /// How many positions each inclusion has.
    room: u32,
    /// Where the first inclusion in a translation unit starts, the second, and so on.
    bases: SmallVec<[u32; 2]>,
}

/// How many positions an inclusion of `file` needs.
fn room_for(file: &File) -> u32 {
    (file.source.text.len() as u32 + 1).next_multiple_of(GRAIN)
}

impl Shelf {
    /// Makes `file` the one at `path`.
    pub fn put(&mut self, path: &Path, file: &Arc<File>, names: &mut Interner) -> SlotId {
        self.put_at(Some(path.as_os_str().to_owned()), file, names)
    }

    /// Makes `file` the one that holds the `-D` definitions.
    pub fn put_definitions(&mut self, file: &Arc<File>, names: &mut Interner) -> SlotId {
        self.put_at(None, file, names)
    }

    fn put_at(&mut self, path: Option<OsString>, file: &Arc<File>, names: &mut Interner) -> SlotId {
        let Some(&id) = self.by_path.get(&path) else {
            let id = SlotId(self.slots.len());
            let slot = self.new_slot(file, names);
            self.slots.push(slot);
            self.by_path.insert(path, id);
            self.text += file.source.text.len();
            return id;
        };
        let old = &mut self.slots[id.0];
        if Arc::ptr_eq(&old.file, file) || old.file.source.text == file.source.text {
            return id;
        }
        self.text = self.text + file.source.text.len() - old.file.source.text.len();
        if room_for(file) <= old.room {
            old.lexed = Arc::new(LexedFile::new(&file.source.text, old.bases[0], names));
            old.file = file.clone();
        } else {
            self.slots[id.0] = self.new_slot(file, names);
        }
        id
    }

    /// Its tokens have the positions of its first inclusion, so that they need only be copied
    /// there.
    fn new_slot(&mut self, file: &Arc<File>, names: &mut Interner) -> Slot {
        let room = room_for(file);
        let base = self.take(room);
        Slot {
            file: file.clone(),
            lexed: Arc::new(LexedFile::new(&file.source.text, base, names)),
            room,
            bases: smallvec![base],
        }
    }

    /// The first of `room` new positions.
    fn take(&mut self, room: u32) -> u32 {
        let base = GRAIN + self.taken;
        self.taken = self.taken.saturating_add(room).min(MOST_TAKEN);
        base
    }

    pub fn lexed(&self, id: SlotId) -> &Arc<LexedFile> {
        &self.slots[id.0].lexed
    }

    /// The position of the file's first byte, where it has been included `earlier` times before.
    pub fn base(&mut self, id: SlotId, earlier: usize) -> u32 {
        if earlier == self.slots[id.0].bases.len() {
            let base = self.take(self.slots[id.0].room);
            self.slots[id.0].bases.push(base);
        }
        self.slots[id.0].bases[earlier]
    }

    /// A bound on the text that it holds, and on the positions that it has handed out.
    pub fn size(&self) -> usize {
        self.text.max(self.taken as usize)
    }
}
