//! Times the language server, and watches its memory over random edits.
//!
//! `cargo bench --bench editor -- EDITS FILE...`, for files that have a `shaders.toml` above them.
//! `SHADERC_PROGRAM` names another build of the server to measure.

#[path = "../tests/lsp/client.rs"]
mod client;

use std::path::{Path, PathBuf};
use std::time::Instant;

use self::client::Client;

const KEYSTROKES: usize = 50;

fn main() {
    let mut arguments = std::env::args().skip(1).filter(|word| word != "--bench");
    let Some(edits) = arguments.next().and_then(|count| count.parse().ok()) else {
        return println!("give a number of random edits, and the files to make them in");
    };
    let files: Vec<_> = arguments
        .map(|name| std::path::absolute(name).unwrap())
        .collect();
    let own = env!("CARGO_BIN_EXE_shaderc-rs").into();
    let program = PathBuf::from(std::env::var_os("SHADERC_PROGRAM").unwrap_or(own));
    let mut client = Client::start(&program, Path::new("."), &[]);
    let mut random = fastrand::Rng::with_seed(1);
    for file in &files {
        let name = file.to_str().unwrap();
        let original = std::fs::read_to_string(file).unwrap();
        let start = Instant::now();
        client.open(name, &original);
        let opening = milliseconds(start);
        let times = time_keystrokes(&mut client, name, &original);
        let median = times[times.len() / 2];
        let slowest = times[times.len() - 1];

        let mut text = original.clone();
        for _ in 0..usize::div_ceil(edits, files.len()) {
            client.edit_at_random(name, &original, &mut text, &mut random);
        }
        client.edit(name, &original);
        println!(
            "{name}: opened in {opening:.1} ms; an edit takes {median:.1} ms, at most \
             {slowest:.1}; memory after random edits: {}",
            resident_memory(&client)
        );
    }
    client.finish();
}

fn milliseconds(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1000.0
}

/// The sorted times from an edit to its diagnostics. Each edit is on the first line, so that as
/// little as can be is shared with the one before.
fn time_keystrokes(client: &mut Client, name: &str, original: &str) -> Vec<f64> {
    let mut times = Vec::new();
    for count in 0..KEYSTROKES {
        let text = format!("static const int typed = {count};\n{original}");
        let start = Instant::now();
        client.edit(name, &text);
        times.push(milliseconds(start));
    }
    times.sort_by(f64::total_cmp);
    times
}

fn resident_memory(client: &Client) -> String {
    let status = std::fs::read_to_string(format!("/proc/{}/status", client.process.id()));
    let status = status.unwrap_or_default();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    resident.unwrap_or("known only on Linux").trim().to_owned()
}
