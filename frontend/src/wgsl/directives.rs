//! The two `enable` directives on which naga differs from the WGSL that we read.
//!
//! naga has subgroup operations, but refuses the directive that the standard demands for them
//! (<https://github.com/gfx-rs/wgpu/issues/5555>). And it wants a directive for `f64`, which we do
//! not. Its parser takes extensions only from its text, so it gets a copy with other directives.

use std::ops::Range;

use naga::front::wgsl::ParseError;

use super::tokens::tokens;

const HEADER: &str = "enable wgpu_f64;";

const SUBGROUPS: &str = "subgroups";
/// As long as [`SUBGROUPS`], so that no position moves, and enabled anyway.
const STAND_IN: &str = "wgpu_f64 ";

pub fn parse(text: &str) -> Result<naga::Module, ParseError> {
    let mut copy = [HEADER, text].concat();
    let mut directive = None;
    for token in tokens(text) {
        match (directive, &text[token.clone()]) {
            (None, keyword @ ("enable" | "requires" | "diagnostic")) => directive = Some(keyword),
            // Directives come before every declaration.
            (None, _) => break,
            (Some(_), ";") => directive = None,
            (Some("enable"), SUBGROUPS) => {
                copy.replace_range(
                    HEADER.len() + token.start..HEADER.len() + token.end,
                    STAND_IN,
                );
            }
            (Some(_), _) => {}
        }
    }
    naga::front::wgsl::parse_str(&copy)
}

/// The bytes of the user's text, for bytes of the copy that naga has read.
pub fn in_source(bytes: Range<usize>) -> Range<usize> {
    bytes.start.saturating_sub(HEADER.len())..bytes.end.saturating_sub(HEADER.len())
}
