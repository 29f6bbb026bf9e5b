//! The `shaderc-rs` program.

fn main() -> std::process::ExitCode {
    shaderc_rs::cli::main()
}
