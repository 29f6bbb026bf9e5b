//! Null pointers, wrong identifiers and damaged bytes get an `HRESULT`.

use crate::api::{
    IDxcBlob, IDxcCompiler, IDxcCompiler3, IDxcContainerBuilder, IDxcContainerReflection,
    IDxcPdbUtils2, IDxcResult, IDxcUtils, IDxcValidator,
};
use crate::client::*;
use crate::com::{Error, Guid, IUnknown, Interface, Out, OutAny, Result, WideStr};

const SHADER_REFLECTION: Guid = Guid::parse("5a58797d-a72c-478d-8ba2-efc6b0efe88e");

#[test]
fn the_classes_that_we_lack_are_not_registered() {
    for (name, class) in [
        ("assembler", "d728db68-f903-4f80-94cd-dccf76ec7151"),
        ("linker", "ef6a8087-b0ea-4d56-9e45-d07e1a8b7806"),
        ("optimiser", "ae2cd79f-cc22-453f-9b6b-b124e7a5204c"),
        ("rewriter", "b489b951-e07f-40b3-968d-93e124734da4"),
    ] {
        let refusal = try_create::<dyn IUnknown>(&LIBRARY, Guid::parse(class)).err();
        assert_eq!(refusal, Some(Error::CLASS_NOT_REGISTERED), "{name}");
    }
}

#[test]
fn a_wrong_identifier_gives_null() {
    let create_instance = unsafe { LIBRARY.get::<Create>(b"DxcCreateInstance") }.unwrap();
    let mut object = 1_usize;
    let out = unsafe { std::mem::transmute::<&mut usize, OutAny>(&mut object) };
    let status = unsafe { create_instance(Some(&COMPILER), Some(&<dyn IDxcBlob>::IID), out) };
    assert_eq!(Result::from(status), Err(Error::NO_INTERFACE));
    assert_eq!(object, 0);

    let compiled = compile(SHADER, "-T cs_6_0");
    let result = compiled.0.get();
    let wrong = take_as::<dyn IDxcUtils>(|iid, out| result.output(OBJECT, iid, out, null()));
    assert_eq!(wrong.err(), Some(Error::NO_INTERFACE));
    for kind in [0, PDB, u32::MAX] {
        assert!(!result.has_output(kind));
        let absent = take_as::<dyn IDxcBlob>(|iid, out| result.output(kind, iid, out, null()));
        assert_eq!(absent.err(), Some(Error::INVALID_ARGUMENT));
    }
}

#[test]
fn every_interface_of_an_object_leads_to_the_same_one() {
    let newer = create::<dyn IDxcCompiler3>(COMPILER);
    let older = newer.get().query::<dyn IDxcCompiler>().unwrap();
    let from_newer = newer.get().query::<dyn IUnknown>().unwrap();
    drop(newer);
    let from_older = older.get().query::<dyn IUnknown>().unwrap();
    assert_eq!(from_newer.get().face(), from_older.get().face());
}

#[test]
fn null_pointers_are_refused() {
    let create_instance = unsafe { LIBRARY.get::<Create>(b"DxcCreateInstance") }.unwrap();
    let compiler = create::<dyn IDxcCompiler3>(COMPILER);
    let older = create::<dyn IDxcCompiler>(COMPILER);
    let utils = create::<dyn IDxcUtils>(UTILS);
    let validator = create::<dyn IDxcValidator>(VALIDATOR);
    let builder = create::<dyn IDxcContainerBuilder>(CONTAINER_BUILDER);
    let pdb = create::<dyn IDxcPdbUtils2>(PDB_UTILS);
    let source = buffer(SHADER.as_bytes(), UTF8);
    let source = Some(&source);
    let iid = Some(&<dyn IDxcResult>::IID);
    let no_word: [WideStr; 1] = [null()];
    let compile = |source, words, iid| {
        Out::receive(|out| compiler.get().compile(source, words, 1, None, iid, out)).map(drop)
    };
    let statuses = [
        unsafe { create_instance(None, None, null()) }.into(),
        Out::receive(|out| unsafe { create_instance(None, iid, out) }.into()).map(drop),
        compile(None, null(), iid),
        compile(source, null(), iid),
        compile(source, array(&no_word), iid),
        compile(source, array(&no_word), None),
        compiler.get().compile(source, null(), 0, None, iid, null()),
        Out::receive(|out| compiler.get().disassemble(None, iid, out)).map(drop),
        Out::receive(|out| older.get().disassemble(None, out)).map(drop),
        Out::receive(|out| {
            let older = older.get();
            older.preprocess(None, null(), null(), 0, null(), 0, None, out)
        })
        .map(drop),
        Out::receive(|out| utils.get().create_blob(null(), 4, 0, out)).map(drop),
        Out::receive(|out| utils.get().create_blob_from_blob(None, 0, 0, out)).map(drop),
        Out::receive(|out| utils.get().load_file(null(), None, out)).map(drop),
        Out::receive(|out| utils.get().blob_as_utf8(None, out)).map(drop),
        Out::receive(|out| utils.get().create_reflection(None, iid, out)).map(drop),
        Out::receive(|out| utils.get().pdb_contents(None, null(), out)).map(drop),
        utils.get().container_part(source, 0, null(), null()),
        utils.get().create_default_include_handler(null()),
        Out::receive(|out| validator.get().validate(None, 0, out)).map(drop),
        builder.get().load(None),
        builder.get().serialize(null()),
        pdb.get().load(None),
        pdb.get().source_count(null()),
    ];
    for (index, status) in statuses.into_iter().enumerate() {
        let is_refused = matches!(status, Err(Error::POINTER | Error::INVALID_ARGUMENT));
        assert!(is_refused, "call {index} gives {status:?}");
    }
}

/// The statuses of everything that reads `bytes`.
fn read_in_every_way(bytes: &[u8]) -> [Result; 5] {
    let given = blob(bytes, 0);
    let given = Some(given.get());
    let data = buffer(bytes, 0);
    let utils = create::<dyn IDxcUtils>(UTILS);
    let compiler = create::<dyn IDxcCompiler>(COMPILER);
    let reader = create::<dyn IDxcContainerReflection>(CONTAINER_REFLECTION);
    let builder = create::<dyn IDxcContainerBuilder>(CONTAINER_BUILDER);
    let iid = Some(&SHADER_REFLECTION);
    [
        take(|out| compiler.get().disassemble(given, out)).map(drop),
        take(|out| utils.get().create_reflection(Some(&data), iid, out)).map(drop),
        reader.get().load(given),
        builder.get().load(given),
        create::<dyn IDxcPdbUtils2>(PDB_UTILS).get().load(given),
    ]
}

#[test]
fn damaged_containers_cause_no_panic() {
    let container = compile(SHADER, "-T cs_6_0 -Zi -Qembed_debug").output(OBJECT);
    assert_eq!(read_in_every_way(&container), [Ok(()); 5]);
    for position in (0..container.len()).step_by(13) {
        for status in read_in_every_way(&container[..position]) {
            assert!(status.is_err_and(|error| error != Error::UNEXPECTED));
        }
        let mut damaged = container.clone();
        damaged[position] ^= 0x55;
        assert!(!read_in_every_way(&damaged).contains(&Err(Error::UNEXPECTED)));
    }
}
