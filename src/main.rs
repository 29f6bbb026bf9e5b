//! The `shaderc-rs` program.

fn main() {
    shaderc_rs::cli::main();
}
