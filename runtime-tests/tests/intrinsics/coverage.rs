//! Holds the tables of calls against the compiler's table of intrinsics.

use crate::shader::{Arguments, Shader};
use crate::table::{self, Batch, Judge};
use crate::{assert_none, scratch_folder};
use frontend::files::Input;
use frontend::hlsl::{CallForm, Define, Options, Vulkan};
use frontend::{Cache, Report};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The forms that the checker finds on the batch's own lines. Those in its host do not count.
fn forms_in(batch: &Batch, folder: &Path) -> Vec<CallForm> {
    let job = Shader::new(batch, Arguments::Loaded).write_source(folder);
    let mut options = Options::new(job.value("-T").unwrap().parse().unwrap());
    options.entry = job.value("-E").map(str::to_owned);
    options.native_16bit = job.flags.iter().any(|flag| flag == "-enable-16bit-types");
    options.vulkan = batch.is_vulkans().then(|| Vulkan {
        spirv_version: 6,
        layouts: Default::default(),
        raw_matrices_by_rows: false,
        names_types: false,
    });
    let defines = job
        .flags
        .iter()
        .filter_map(|flag| flag.strip_prefix("-D")?.split_once('='));
    options.defines = defines
        .map(|(name, value)| Define {
            name: name.to_owned(),
            value: value.to_owned(),
        })
        .collect();

    let mut report = Report::default();
    let cache = Cache::default();
    let input = Input {
        main: &cache
            .file(&job.file, &std::fs::read(&job.file).unwrap())
            .unwrap(),
        includes: &mut |path: &Path| std::fs::read(path),
        cache: &cache,
    };
    let mut calls = CallForm::in_file(input, &options, &mut report)
        .unwrap_or_else(|_| panic!("{job}: {:?}", report.diagnostics));
    calls.retain(|&(_, span)| {
        report
            .sources
            .locate(span)
            .is_some_and(|place| place.name == batch.table)
    });
    calls.into_iter().map(|(form, _)| form).collect()
}

/// Who judges each form that some batch calls.
fn judges_by_form(batches: &[Batch], folder: &Path) -> BTreeMap<CallForm, BTreeSet<Judge>> {
    let mut judges = BTreeMap::<_, BTreeSet<_>>::new();
    for batch in batches {
        for form in forms_in(batch, folder) {
            judges.entry(form).or_default().extend(&batch.judges);
        }
    }
    judges
}

/// Prints how many `things` have each set of judges.
fn print_counts<'j>(things: &str, judges: impl Iterator<Item = &'j BTreeSet<Judge>>) {
    let mut counts = BTreeMap::<_, usize>::new();
    for judges in judges {
        *counts.entry(judges).or_default() += 1;
    }
    for (judges, count) in counts {
        println!("{count:4} {things}: {judges:?}");
    }
}

#[test]
fn every_form_of_every_built_in_is_tested() {
    let batches = table::read_all();
    let judges = judges_by_form(&batches, &scratch_folder("coverage"));
    let untested = CallForm::all()
        .into_iter()
        .filter(|form| !judges.contains_key(form));
    assert_none(
        &untested
            .map(|form| format!("no table calls {form}"))
            .collect::<Vec<_>>(),
    );

    let mut functions = BTreeMap::<_, BTreeSet<_>>::new();
    let mut methods = BTreeMap::<_, BTreeSet<_>>::new();
    for (form, judges) in &judges {
        let rows = if form.object.is_some() {
            &mut methods
        } else {
            &mut functions
        };
        rows.entry(form.name).or_default().extend(judges);
    }
    println!(
        "{:4} calls",
        batches.iter().map(|batch| batch.calls.len()).sum::<usize>()
    );
    print_counts("functions", functions.values());
    print_counts("methods", methods.values());
    print_counts("forms", judges.values());
}

#[test]
fn only_real_calls_count() {
    let table = "
shader buffers ops
# sin(float{})
cos(float{}) /* tan(float{}) */ + sqrt(4.0) => float{}
float exp = 1; exp => float{}
Raw.Load2(0) => uint2{}
Barrier(RWRaw, DEVICE_SCOPE)";
    let forms = forms_in(
        &table::parse("example", table)[0],
        &scratch_folder("example"),
    );
    let forms: Vec<_> = forms.iter().map(CallForm::to_string).collect();
    assert_eq!(
        forms,
        [
            "cos(_), overload 0",
            "ByteAddressBuffer.Load2(_), overload 0",
            "Barrier(_, _), overload 1"
        ]
    );
}
