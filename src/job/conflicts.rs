//! The combinations of flags that dxc refuses. A flag goes by the first of its names.

use midend::interface::Stage;

use super::Job;

/// Flags that exclude each other.
const EXCLUSIVE: &[[&str; 2]] = &[
    ["Zpr", "Zpc"],
    ["Gfa", "Gfp"],
    ["Zi", "Zs"],
    ["Zss", "Zsb"],
    ["Zs", "Qembed_debug"],
    ["Zs", "Qsource_in_debug_module"],
    ["pack-optimized", "pack-prefix-stable"],
    ["Qkeep_reflect_in_dxil", "Qstrip_reflect_from_dxil"],
    ["Qstrip_priv", "setprivate"],
    ["Qstrip_priv", "Qpdb_in_private"],
    ["setprivate", "Qpdb_in_private"],
];

/// Flags that need the second.
const DEPENDENT: &[[&str; 2]] = &[["Vn", "Fh"], ["extractrootsignature", "Fo"]];

const FOR_LIBRARIES: &[&str] = &["exports", "export-shaders-only", "default-linkage"];

/// `given` has the flags that made `job`.
pub fn check(job: &Job, given: &[&str]) -> Result<(), String> {
    let has = |flag: &str| given.contains(&flag);
    if let Some([first, second]) = EXCLUSIVE
        .iter()
        .find(|[first, second]| has(first) && has(second))
    {
        return Err(format!("-{first} and -{second} cannot be used together"));
    }
    if let Some([flag, needed]) = DEPENDENT
        .iter()
        .find(|[flag, needed]| has(flag) && !has(needed))
    {
        return Err(format!("-{flag} needs -{needed}"));
    }
    let source = &job.source;
    if source.backward_compatible && source.language_version > 2016 {
        return Err("-Gec needs -HV 2016".into());
    }
    if source.native_16bit && source.language_version < 2018 {
        return Err("-enable-16bit-types needs -HV 2018 or later".into());
    }
    if !has("T") {
        return Ok(());
    }
    if let Some(flag) = FOR_LIBRARIES
        .iter()
        .find(|flag| has(flag) && source.profile.stage != Stage::Library)
    {
        return Err(format!(
            "-{flag} needs a library's profile, such as -T lib_6_3"
        ));
    }
    if source.payload_qualifiers == Some(true) && source.profile.model < 6 {
        return Err("-enable-payload-qualifiers needs shader model 6.6".into());
    }
    Ok(())
}

#[test]
fn every_name_is_the_first_of_a_flag() {
    for name in EXCLUSIVE
        .iter()
        .chain(DEPENDENT)
        .flatten()
        .chain(FOR_LIBRARIES)
    {
        assert!(
            super::flags::FLAGS.iter().any(|flag| flag.name() == *name),
            "{name}"
        );
    }
}
