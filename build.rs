//! Tells the library whether it is being optimised, which no `cfg` does.

fn main() {
    let level = std::env::var("OPT_LEVEL").unwrap_or_default();
    println!("cargo::rustc-env=SHADERC_RS_OPT_LEVEL={level}");
    println!("cargo::rerun-if-changed=build.rs");
    if cfg!(feature = "suite") {
        println!("cargo::rerun-if-changed=shaders/convergence");
    }
}
