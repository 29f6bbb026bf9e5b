//! The core as a host that embeds it sees it: sources in memory, and a handler that is borrowed.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use shaderc_core::arguments::{ArgumentError, NoFiles};
use shaderc_core::{
    Arguments, Cache, Includes, Observer, Outputs, Product, Request, Source, compile,
};

const SHADER: &str = "#include \"size.h\"\n#include \"size.h\"\n\
                      [numthreads(SIZE, 1, 1)] void main() {}";

fn parse(line: &str) -> Result<Arguments, ArgumentError> {
    Arguments::parse(None, line.split(' '), &NoFiles)
}

fn request<'a>(
    arguments: &'a Arguments,
    text: &'a str,
    includes: &'a mut dyn Includes,
) -> Request<'a> {
    let source = Source {
        name: &arguments.source,
        bytes: Some(text.as_bytes()),
    };
    Request::new(source, &arguments.options, includes)
}

fn no_includes(_: &Path) -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::NotFound.into())
}

fn run(line: &str, text: &str) -> Outputs {
    compile(
        request(&parse(line).unwrap(), text, &mut no_includes),
        &Cache::default(),
    )
}

fn threads(outputs: Outputs) -> [u32; 3] {
    match outputs.product {
        Ok(Product::Shader { interface, .. }) => interface.entries[0].threads().unwrap(),
        _ => panic!("{:?}", outputs.diagnostics),
    }
}

#[test]
fn the_handler_is_asked_once_for_each_path_and_never_for_the_source() {
    // An `Rc` cannot go to another thread.
    let asked = Rc::new(RefCell::new(Vec::new()));
    let mut includes = |path: &Path| {
        asked.borrow_mut().push(path.to_owned());
        if path == Path::new("inc/size.h") {
            Ok(b"#define SIZE 8".to_vec())
        } else {
            no_includes(path)
        }
    };
    let arguments = parse("./src/a.hlsl -T cs_6_0 -I inc").unwrap();
    let outputs = compile(
        request(&arguments, SHADER, &mut includes),
        &Cache::default(),
    );
    assert_eq!(
        *asked.borrow(),
        ["src/size.h", "inc/size.h"].map(PathBuf::from)
    );
    assert_eq!(
        outputs.files_read,
        ["src/a.hlsl", "inc/size.h"].map(PathBuf::from)
    );
    assert_eq!(outputs.paths_missed, [PathBuf::from("src/size.h")]);
    assert_eq!(threads(outputs), [8, 1, 1]);
}

#[test]
fn an_edited_header_is_never_stale() {
    let cache = Cache::default();
    let arguments = parse("a.hlsl -T cs_6_0").unwrap();
    for size in [1, 2, 1] {
        let mut includes = |_: &Path| Ok(format!("#define SIZE {size}").into_bytes());
        let outputs = compile(request(&arguments, SHADER, &mut includes), &cache);
        assert_eq!(threads(outputs), [size, 1, 1]);
    }
}

#[test]
fn each_goal_has_its_product() {
    let source = "#define RS \"UAV(u0)\"\nint x;";
    let Ok(Product::Preprocessed(text)) = run("a.hlsl -P", source).product else {
        panic!("no text")
    };
    assert!(text.ends_with("int x;\n"), "{text}");
    let product = run("a.hlsl -T rootsig_1_1 -E RS", source).product;
    let Ok(Product::RootSignature(container)) = product else {
        panic!("no root signature")
    };
    assert!(container.starts_with(b"DXBC"));
}

#[test]
fn what_needs_the_world_is_refused() {
    let refusal = parse("a.hlsl -T cs_6_0 @Cargo.toml")
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("cannot read the response file"),
        "{refusal}"
    );
    let outputs = run("a.comp -T cs_6_0", "#version 450\nvoid main() {}");
    assert!(outputs.product.is_err());
    assert!(outputs.diagnostics[0].message.contains("reads no GLSL"));
}

#[test]
fn a_panic_is_an_error() {
    let mut includes = |_: &Path| -> io::Result<Vec<u8>> { panic!("out of luck") };
    let arguments = parse("a.hlsl -T cs_6_0").unwrap();
    let outputs = compile(
        request(&arguments, SHADER, &mut includes),
        &Cache::default(),
    );
    assert!(outputs.product.is_err());
    assert_eq!(
        outputs.diagnostics[0].message,
        "internal error while compiling a.hlsl: out of luck"
    );
}

/// The steps that compiling `text` takes.
fn steps(line: &str, text: &str, cache: &Cache) -> Vec<&'static str> {
    #[derive(Default)]
    struct Steps(RefCell<Vec<&'static str>>);
    impl Observer for Steps {
        fn end(&self, step: &'static str) {
            self.0.borrow_mut().push(step);
        }
    }
    let steps = Steps::default();
    let arguments = parse(line).unwrap();
    let mut includes = no_includes;
    let observed = Request {
        observer: &steps,
        ..request(&arguments, text, &mut includes)
    };
    assert!(compile(observed, cache).product.is_ok());
    steps.0.into_inner()
}

#[test]
fn the_observer_hears_of_each_step() {
    let text = "[numthreads(1, 1, 1)] void main() {}";
    let steps = steps("a.hlsl -T cs_6_0", text, &Cache::default());
    assert!(
        matches!(
            steps[..],
            ["preprocessor", "front end", .., "linearize", "back end"]
        ),
        "{steps:?}"
    );
}

#[test]
fn permutations_with_equal_tokens_are_compiled_once() {
    let text = "#if QUALITY > 2\n#define SIZE 8\n#else\n#define SIZE 4\n#endif\n\
                [numthreads(SIZE, 1, 1)] void main() {}";
    let cache = Cache::default();
    let is_compiled = |flags: &str| {
        let line = format!("a.hlsl -T cs_6_0 {flags}");
        steps(&line, text, &cache) != ["preprocessor"]
    };
    assert!(is_compiled("-DQUALITY=1"));
    assert!(!is_compiled("-DQUALITY=(1+1) -DOTHER"));
    assert!(is_compiled("-DQUALITY=3"));
    assert!(is_compiled("-DQUALITY=3 -Qstrip_reflect"));
    assert!(!is_compiled("-DQUALITY=4"));
}

#[test]
fn wx_promotes_by_the_kind_of_a_warning_and_not_by_its_name() {
    let compiles = |index: &str, flags: &str| {
        let text = format!(
            "RWBuffer<uint> b; uint4 c[2]; uint two() {{ return 2; }}
             [numthreads(1, 1, 1)] void main() {{ b[0] = c[{index}].x; }}"
        );
        let outputs = run(&format!("a.hlsl -T cs_6_0 -HV 2016 {flags}"), &text);
        assert_eq!(outputs.diagnostics[0].name.as_deref(), Some("array-bounds"));
        outputs.product.is_ok()
    };
    assert!(compiles("2", ""));
    assert!(!compiles("2", "-WX"));
    assert!(compiles("two()", "-WX"));
    assert!(!compiles("two()", "-WX -Warray-bounds"));
}

#[test]
fn preprocessing_obeys_wx_and_the_pragmas() {
    let redefinition = "#define A 1\n#define A 2\n";
    assert!(run("a.hlsl -P -WX", redefinition).product.is_err());
    let ignored = format!("#pragma dxc diagnostic ignored \"-Wmacro-redefined\"\n{redefinition}");
    assert!(run("a.hlsl -P -WX", &ignored).product.is_ok());
}
