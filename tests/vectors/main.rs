//! Model 6.9's native vectors compute what the scalars do that they are made from.

mod generate;
mod trace;

use std::collections::HashMap;

use backend::bitcode::{self, Module};
use backend::container::{self, Part};
use shaderc_rs::{Compiler, Job, Shader};

fn compile(source: &str, flags: &[&str]) -> Shader {
    let compiler = Compiler::with_files(HashMap::from([("a.hlsl".into(), source.to_owned())]));
    let job = Job::new("a.hlsl", [&generate::FLAGS, flags].concat()).unwrap();
    let compiled = compiler.compile(&job.with_listing());
    compiled.unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn module(shader: &Shader) -> Module {
    let program = container::find(&shader.container, Part::PROGRAM).unwrap();
    bitcode::read(container::bitcode_of(program).unwrap()).unwrap()
}

#[test]
fn packed_code_has_the_effects_of_scalar_code() {
    let mut listings = String::new();
    for seed in 0..150 {
        let source = generate::shader(seed);
        let packed = compile(&source, &[]);
        let scalar = compile(&source, &["--scalar-vectors"]);
        assert!(!scalar.text.as_ref().unwrap().contains("Vector"));
        let modules = [&packed, &scalar].map(module);
        for path in 0..4 {
            let [packed, scalar] = modules.each_ref().map(|it| trace::trace(it, path));
            assert_eq!(packed, scalar, "seed {seed}:\n{source}");
        }
        listings += &packed.text.unwrap();
    }
    for form in [
        "rawBufferVectorLoad.v13f16",
        "rawBufferVectorStore.v2f32",
        "fmul fast <7 x float>",
        "phi <5 x i32>",
        "select <8 x i1>",
        "shufflevector",
        "tertiary.v4f64",
        "waveReadLaneAt.v",
    ] {
        assert!(listings.contains(form), "no shader has {form}");
    }
}

/// The body of a shader with these statements.
fn code(statements: &str, flags: &[&str]) -> String {
    let source = format!(
        "RWByteAddressBuffer b; typedef vector<float, 7> V;
        [numthreads(1, 1, 1)] void main(uint id : SV_GroupID) {{ {statements} }}"
    );
    let listing = compile(&source, flags).text.unwrap();
    let (_, body) = listing.split_once("@main() {").unwrap();
    body.split_once("\n}").unwrap().0.to_owned()
}

#[test]
fn a_long_vector_stays_whole_from_its_load_to_its_store() {
    let statements = "V sum = 0;
        for (uint i = 0; i < id; i++) sum += clamp(b.Load<V>(28 * i), 2, 3);
        b.Store(id, sum);";
    let packed = code(statements, &[]);
    for scalar in ["extractelement", "insertelement", "phi float", "Store.f32"] {
        assert!(!packed.contains(scalar), "{packed}");
    }
    assert!(!code(statements, &["-Od"]).contains("x float>"));
}

#[test]
fn neighbours_whose_addresses_may_wrap_stay_apart() {
    let copy = "uint4 low = b.Load4(id), high = b.Load4(id + 16);
        b.Store4(4 * id, low); b.Store4(4 * id + 16, high);";
    let packed = code(copy, &[]);
    assert_eq!(packed.matches("Load.v4i32").count(), 2, "{packed}");
    assert_eq!(packed.matches("Store.v4i32").count(), 2, "{packed}");
}

#[test]
fn precise_components_stay_precise() {
    let packed = code("precise V v = sqrt(b.Load<V>(id)) * 3; b.Store(0, v);", &[]);
    assert!(packed.contains("fmul <7 x float>"), "{packed}");
    assert!(packed.contains("!dx.precise"), "{packed}");
}
