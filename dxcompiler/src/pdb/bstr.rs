//! `IDxcPdbUtils`. DXC has dropped its methods that compile again, and so they are refused.

use super::PdbUtils;
use super::record::{at, count_of};
use crate::api::{
    Define, IDxcBlob, IDxcBlobEncoding, IDxcCompiler3, IDxcPdbUtils, IDxcResult, IDxcVersionInfo,
    InBlob,
};
use crate::com::{Array, Bstr, Error, Out, OutPtr, Ref, Result, WideStr};

type Text<'a> = Out<'a, Option<Bstr>>;

/// As in DXC, what is not recorded is null.
fn give(out: Text, text: &str) -> Result {
    if text.is_empty() {
        return out.set(None);
    }
    out.give(|| Bstr::new(text))
}

impl IDxcPdbUtils for PdbUtils {
    fn load(&self, pdb_or_container: InBlob) -> Result {
        self.read(pdb_or_container)
    }

    fn source(&self, index: u32, out: OutPtr<dyn IDxcBlobEncoding>) -> Result {
        out.give(|| self.record().source(index))
    }

    fn source_count(&self, count: Out<u32>) -> Result {
        count.set(count_of(&self.record().source_names))
    }

    fn source_name(&self, index: u32, name: Text) -> Result {
        give(name, at(&self.record().source_names, index)?)
    }

    fn flag_count(&self, count: Out<u32>) -> Result {
        count.set(count_of(&self.record().flags))
    }

    fn flag(&self, index: u32, flag: Text) -> Result {
        give(flag, at(&self.record().flags, index)?)
    }

    fn argument_count(&self, count: Out<u32>) -> Result {
        count.set(count_of(&self.record().info.arguments))
    }

    fn argument(&self, index: u32, argument: Text) -> Result {
        give(argument, at(&self.record().info.arguments, index)?)
    }

    fn define_count(&self, count: Out<u32>) -> Result {
        count.set(count_of(&self.record().info.defines))
    }

    fn define(&self, index: u32, define: Text) -> Result {
        give(define, at(&self.record().info.defines, index)?)
    }

    fn pair_count(&self, count: Out<u32>) -> Result {
        count.set(count_of(&self.record().pairs))
    }

    fn pair(&self, index: u32, name: Text, value: Text) -> Result {
        let record = self.record();
        let pair = at(&record.pairs, index)?;
        give(name, &pair.name)?;
        give(value, &pair.value)
    }

    fn profile(&self, profile: Text) -> Result {
        give(profile, &self.record().info.target)
    }

    fn entry(&self, entry: Text) -> Result {
        give(entry, &self.record().info.entry)
    }

    fn main_file_name(&self, name: Text) -> Result {
        give(name, &self.record().info.main_file)
    }

    fn hash(&self, out: OutPtr<dyn IDxcBlob>) -> Result {
        out.give(|| self.record().hash())
    }

    fn name(&self, name: Text) -> Result {
        give(name, self.record().name())
    }

    fn version_info(&self, out: OutPtr<dyn IDxcVersionInfo>) -> Result {
        out.give(|| self.record().version())
    }

    fn is_full_pdb(&self) -> bool {
        self.record().info.has_module
    }

    fn full_pdb(&self, out: OutPtr<dyn IDxcBlob>) -> Result {
        out.give(|| Err(Error::NOT_IMPLEMENTED))
    }

    fn set_compiler(&self, _compiler: Option<Ref<dyn IDxcCompiler3>>) -> Result {
        Err(Error::NOT_IMPLEMENTED)
    }

    fn compile_for_full_pdb(&self, out: OutPtr<dyn IDxcResult>) -> Result {
        out.give(|| Err(Error::NOT_IMPLEMENTED))
    }

    fn override_arguments(&self, _pairs: Array<Define>, _count: u32) -> Result {
        Err(Error::NOT_IMPLEMENTED)
    }

    fn override_root_signature(&self, _root_signature: WideStr) -> Result {
        Err(Error::NOT_IMPLEMENTED)
    }
}
