//! A module as text, one line for each instruction, so that messages have a place to point at.

use rspirv::binary::{Consumer, Disassemble, ParseAction, parse_words};
use rspirv::dr;
use rspirv::spirv::Op as Spv;

use super::binary::{self, HEADER_WORDS};

/// Of an instruction that rspirv cannot print, this many words are shown.
const MAX_RAW_WORDS: usize = 16;

/// The listing of `words`, however malformed. Its first line stands for the header.
pub fn text(words: &[u32]) -> String {
    let mut text = String::from("; SPIR-V\n");
    for frame in binary::frames(words) {
        text += &line(&words[..HEADER_WORDS], frame);
        text.push('\n');
    }
    text
}

fn line(header: &[u32], frame: &[u32]) -> String {
    let mut printed = Printed(None);
    // rspirv panics on some malformed forms of this one, and on any instruction that is cut short.
    if frame[0] as u16 != Spv::SpecConstantOp as u16 && frame.len() == (frame[0] >> 16) as usize {
        _ = parse_words([header, frame].concat(), &mut printed);
    }
    printed.0.unwrap_or_else(|| {
        frame[1..]
            .iter()
            .take(MAX_RAW_WORDS)
            .fold(binary::name(frame[0]), |line, word| {
                format!("{line} !{word}")
            })
    })
}

struct Printed(Option<String>);

impl Consumer for Printed {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: dr::ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, instruction: dr::Instruction) -> ParseAction {
        self.0 = Some(
            instruction
                .disassemble()
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" "),
        );
        ParseAction::Continue
    }
}
