//! The validator, the builder and the readers of containers and PDB files.

use crate::api::{
    IDxcBlob, IDxcContainerBuilder, IDxcContainerReflection, IDxcOperationResult, IDxcPdbUtils2,
    IDxcValidator,
};
use crate::client::*;
use crate::com::{ComPtr, Error, Out, Result};

const ROOT_SIGNATURE_ONLY: u32 = 2;

fn code(name: &[u8; 4]) -> u32 {
    u32::from_le_bytes(*name)
}

fn validate(container: &[u8], flags: u32) -> ComPtr<dyn IDxcOperationResult> {
    let validator = create::<dyn IDxcValidator>(VALIDATOR);
    let container = blob(container, 0);
    take(|out| validator.get().validate(Some(container.get()), flags, out)).unwrap()
}

/// `container` with one more part.
fn with_part(container: &[u8], name: &[u8; 4], contents: &[u8]) -> Result<Vec<u8>> {
    let builder = create::<dyn IDxcContainerBuilder>(CONTAINER_BUILDER);
    let builder = builder.get();
    builder.load(Some(blob(container, 0).get()))?;
    builder.add_part(code(name), Some(blob(contents, 0).get()))?;
    let built = take(|out| builder.serialize(out))?;
    status_of(built.get())?;
    Ok(bytes_of(&take(|out| built.get().result(out))?))
}

fn signed(mut container: Vec<u8>) -> Vec<u8> {
    assert!(hassle_rs::fake_sign_dxil_in_place(&mut container));
    container
}

/// A container whose bitcode ends in nonsense, under the digest of the original.
fn tampered() -> Vec<u8> {
    let mut container = compile(SHADER, "-T cs_6_0").output(OBJECT);
    let code = part(&container, b"DXIL").unwrap().len();
    let start = container.len() - code / 2;
    container[start..].fill(0xFF);
    container
}

#[test]
fn the_validator_accepts_our_intact_container() {
    let container = compile(SHADER, "-T cs_6_0").output(OBJECT);
    let verdict = validate(&container, 0);
    assert_eq!(status_of(verdict.get()), Ok(()));
    let result = take(|out| verdict.get().result(out)).unwrap();
    assert_eq!(bytes_of(&result), container);
    assert!(status_of(validate(&container, ROOT_SIGNATURE_ONLY).get()).is_err());
}

/// This holds whether or not Microsoft's validator is there to be asked.
#[test]
fn the_validator_accepts_nothing_that_is_broken() {
    let validator = create::<dyn IDxcValidator>(VALIDATOR);
    let branching = SHADER.replace("= 1", "= 1; if (output[1]) output[2] = 2");
    let marked = compile(&branching, "-T cs_6_0 --branch-kind inline").output(OBJECT);
    assert!(part(&marked, b"DXIL").is_some());
    for container in [tampered(), signed(tampered()), marked, b"DXBC".to_vec()] {
        let container = blob(&container, 0);
        let verdict = take(|out| validator.get().validate(Some(container.get()), 0, out));
        assert!(
            verdict
                .and_then(|verdict| status_of(verdict.get()))
                .is_err()
        );
    }
}

/// It runs itself again, as the variable must not change under the other tests.
#[test]
fn the_validator_says_why_it_cannot_judge_and_takes_no_copy_of_itself_for_microsofts() {
    const VARIABLE: &str = "SHADERC_DXC_LIBRARY";
    if std::env::var_os(VARIABLE) != Some(library_path().into()) {
        let run = std::process::Command::new(std::env::current_exe().unwrap())
            .arg("the_validator_says_why_it_cannot_judge")
            .env(VARIABLE, library_path())
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&run.stdout);
        assert!(log.contains("ok. 1 passed"), "{log}");
        return;
    }
    let verdict = validate(&tampered(), 0);
    assert_eq!(status_of(verdict.get()), Err(Error::VALIDATOR_MISSING));
    let errors = errors_of(verdict.get());
    assert!(errors.contains("has changed since") && errors.contains("is shaderc-rs"));
    let errors = compile(SHADER, "-T cs_6_0 --validate").errors();
    assert!(errors.contains("Microsoft's validator cannot be loaded"));
}

#[test]
fn the_builder_signs_only_what_was_signed() {
    let container = compile(SHADER, "-T cs_6_0").output(OBJECT);
    let edited = with_part(&container, b"PRIV", b"mine").unwrap();
    assert_eq!(part(&edited, b"PRIV").unwrap(), b"mine");
    assert_eq!(signed(edited.clone()), edited);
    let again = with_part(&edited, b"PRIV", b"more");
    assert_eq!(again, Err(Error::DUPLICATE_PART));
    let other_code = with_part(&container, b"DXIL", b"code");
    assert_eq!(other_code, Err(Error::INVALID_ARGUMENT));

    let unchecked = with_part(&tampered(), b"PRIV", b"mine").unwrap();
    assert_eq!(unchecked[4..20], [0; 16]);
}

#[test]
fn private_data_replaces_the_branch_marks() {
    let container = compile(SHADER, "-T cs_6_0 --branch-kind side").output(OBJECT);
    assert!(part(&container, b"PRIV").is_some());
    let edited = with_part(&container, b"PRIV", b"mine").unwrap();
    assert_eq!(part(&edited, b"PRIV").unwrap(), b"mine");
}

#[test]
fn a_new_root_signature_must_fit() {
    let container = compile(SHADER, "-T cs_6_0").output(OBJECT);
    let with_signature = |text: &str| {
        let alone = compile(&format!("#define RS \"{text}\""), "-T rootsig_1_1 -E RS");
        let verdict = validate(&alone.output(OBJECT), ROOT_SIGNATURE_ONLY);
        assert_eq!(status_of(verdict.get()), Ok(()));
        let contents = part(&alone.output(OBJECT), b"RTS0").unwrap();
        with_part(&container, b"RTS0", &contents)
    };
    let fitting = with_signature("UAV(u0)").unwrap();
    let verdict = validate(&fitting, ROOT_SIGNATURE_ONLY);
    assert_eq!(status_of(verdict.get()), Ok(()));
    let refusal = Err(Error::INCORRECT_ROOT_SIGNATURE);
    assert_eq!(with_signature("UAV(u1)"), refusal);
    assert_eq!(with_part(&container, b"RTS0", b"none"), refusal);
}

#[test]
fn the_reader_finds_the_parts_of_a_container_or_a_pdb_file() {
    let compiled = compile(SHADER, "-T cs_6_0 -Zi");
    let reader = create::<dyn IDxcContainerReflection>(CONTAINER_REFLECTION);
    let reader = reader.get();
    let find = |name| number(|index| reader.find_first_part_kind(code(name), index));
    assert_eq!(find(b"HASH"), Err(Error::NOT_VALID_STATE));
    for (kind, absent) in [(OBJECT, b"ILDB"), (PDB, b"PSV0")] {
        let file = blob(&compiled.output(kind), 0);
        reader.load(Some(file.get())).unwrap();
        drop(file);
        let index = find(b"HASH").unwrap();
        let hash = take::<ComPtr<dyn IDxcBlob>>(|out| reader.part_content(index, out)).unwrap();
        assert_eq!(bytes_of(&hash), compiled.output(SHADER_HASH));
        assert_eq!(find(absent), Err(Error::NOT_FOUND));
        let count = number(|count| reader.part_count(count)).unwrap();
        assert_eq!(
            number(|part| reader.part_kind(count, part)),
            Err(Error::BOUNDS)
        );
    }
}

#[test]
fn a_pdb_file_tells_how_its_shader_was_made() {
    let flags = "a.hlsl -T cs_6_1 -E main -Zi -HV 2018 -DA=1 -Fd a.pdb";
    let source = "#include \"b.h\"";
    let (compiled, _) = compile_among(source, flags, &[("./b.h", SHADER.as_bytes())]);
    let pdb = create::<dyn IDxcPdbUtils2>(PDB_UTILS);
    let pdb = pdb.get();
    pdb.load(Some(blob(&compiled.output(PDB), 0).get()))
        .unwrap();
    let text = |blob: Result<_>| wide_text(&blob.unwrap()).replace('\\', "/");
    assert_eq!(text(take(|out| pdb.profile(out))), "cs_6_1");
    assert_eq!(text(take(|out| pdb.entry(out))), "main");
    assert_eq!(text(take(|out| pdb.name(out))), "a.pdb");
    assert_eq!(text(take(|out| pdb.main_file_name(out))), "./a.hlsl");
    assert_eq!(text(take(|out| pdb.define(0, out))), "A=1");
    assert_eq!(text(take(|out| pdb.source_name(1, out))), "./b.h");
    let header = take(|out| pdb.source(1, out)).unwrap();
    assert_eq!(bytes_of(&header), format!("{SHADER}\0").as_bytes());
    assert_eq!(number(|count| pdb.source_count(count)), Ok(2));
    assert!(pdb.is_full_pdb() && !pdb.is_pdb_reference());

    let flag_count = number(|count| pdb.flag_count(count)).unwrap();
    let flag = |index| text(take(|out| pdb.flag(index, out)));
    assert_eq!(
        (0..flag_count).map(flag).collect::<Vec<_>>(),
        ["-HV", "2018"]
    );
    let mut value = None;
    let name = text(take(|name| pdb.pair(0, name, Out::new(&mut value))));
    assert_eq!([name, wide_text(&value.unwrap())], ["T", "cs_6_1"]);

    pdb.load(Some(blob(&compiled.output(OBJECT), 0).get()))
        .unwrap();
    assert!(pdb.is_pdb_reference());
}
