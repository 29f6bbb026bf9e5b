//! The text that `CHECK` lines match: the buffers after a run, laid out as LLVM's offloader prints
//! them.

use crate::{Buffer, Format};

pub fn buffers(buffers: &[Buffer]) -> String {
    let mut lines = vec!["Buffers:".to_owned()];
    for buffer in buffers {
        lines.push(format!(
            "- Name: {}\n  Format: {:?}",
            buffer.name, buffer.format
        ));
        if buffer.channels != 1 {
            lines.push(format!("  Channels: {}", buffer.channels));
        }
        if buffer.stride != 0 {
            lines.push(format!("  Stride: {}", buffer.stride));
        }
        if buffer.contents.len() != 1 {
            lines.push(format!("  ArraySize: {}", buffer.contents.len()));
        }
        match buffer.counters[..] {
            [] => {}
            [counter] => lines.push(format!("  Counter: {counter}")),
            ref counters => lines.push(format!(
                "  Counters: {}",
                list(counters.iter().map(u32::to_string))
            )),
        }
        let row = |bytes: &[u8]| {
            list(
                buffer
                    .format
                    .values(bytes)
                    .map(|bits| value(buffer.format, bits)),
            )
        };
        if let [bytes] = &buffer.contents[..] {
            lines.push(format!("  Data: {}", row(bytes)));
        } else {
            lines.push("  Data:".to_owned());
            for bytes in &buffer.contents {
                lines.push(format!("  - {}", row(bytes)));
            }
        }
    }
    lines.join("\n")
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[ {} ]", items.collect::<Vec<_>>().join(", "))
}

/// Floats get six significant digits, as from C's `%g`.
fn value(format: Format, bits: u64) -> String {
    if !format.is_float() || format == Format::Float16 {
        return format.show(bits);
    }
    let scientific = format!("{:.5e}", format.to_float(bits));
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return scientific.to_lowercase();
    };
    let shorten = |text: &str| text.parse::<f64>().unwrap_or_default();
    match exponent.parse().unwrap_or(0) {
        -4..6 => shorten(&scientific).to_string(),
        exponent => format!("{}e{exponent:+03}", shorten(mantissa)),
    }
}

#[test]
fn floats_print_like_c() {
    let printed = [
        0.0,
        -0.0,
        2.0 / 3.0,
        12.0,
        1e6,
        1.25e-5,
        f64::INFINITY,
        f64::NAN,
    ]
    .map(|number| value(Format::Float64, number.to_bits()));
    assert_eq!(
        printed,
        [
            "0", "-0", "0.666667", "12", "1e+06", "1.25e-05", "inf", "nan"
        ]
    );
}
