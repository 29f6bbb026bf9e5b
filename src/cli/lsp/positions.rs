//! The protocol's positions, which count lines and UTF-16 units, to and from offsets in bytes.

use ls_types::{Position, Range};
use midend::source::SourceFile;

/// A position past the end of its line is at that end.
pub fn offset(file: &SourceFile, position: Position) -> usize {
    let Some(&start) = file.line_starts().get(position.line as usize) else {
        return file.text.len();
    };
    let line = file.text[start as usize..].lines().next().unwrap_or("");
    let mut units = 0;
    let past = line.char_indices().find(|(_, character)| {
        units += character.len_utf16();
        units > position.character as usize
    });
    start as usize + past.map_or(line.len(), |(index, _)| index)
}

pub fn position(file: &SourceFile, offset: usize) -> Position {
    let offset = file.text.floor_char_boundary(offset);
    let line = file.line_index(offset);
    let ahead = &file.text[file.line_starts()[line] as usize..offset];
    Position::new(line as u32, utf16_len(ahead))
}

pub fn range(file: &SourceFile, bytes: std::ops::Range<usize>) -> Range {
    Range::new(position(file, bytes.start), position(file, bytes.end))
}

pub fn utf16_len(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}
