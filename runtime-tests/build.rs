//! Rebuilds the program when its built-in suite changes.

fn main() {
    println!("cargo::rerun-if-changed=../shaders/convergence");
}
