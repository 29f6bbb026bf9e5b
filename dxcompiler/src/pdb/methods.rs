//! The methods of `IDxcPdbUtils` 1 and 2. As in DXC, a string that is not recorded is null.

use super::PdbUtils;
use super::record::{at, count_of};
use crate::api::{
    Define, IDxcBlob, IDxcBlobEncoding, IDxcBlobWide, IDxcCompiler3, IDxcPdbUtils, IDxcPdbUtils2,
    IDxcResult, IDxcVersionInfo, InBlob,
};
use crate::blob::Blob;
use crate::com::{Array, Bstr, ComPtr, Error, Out, OutPtr, Ref, Result, WideStr};

type BstrText<'a> = Out<'a, Option<Bstr>>;
type WideText<'a> = OutPtr<'a, dyn IDxcBlobWide>;

fn give_bstr(out: BstrText, text: &str) -> Result {
    if text.is_empty() {
        return out.set(None);
    }
    out.give(|| Bstr::new(text))
}

fn give_wide(out: WideText, text: &str) -> Result {
    if text.is_empty() {
        return out.set(None);
    }
    out.give(|| Ok(ComPtr::new(Blob::wide(text))))
}

/// The methods that both have. `$give` hands a string over as a `$text`.
macro_rules! shared_methods {
    ($text:ty, $give:ident) => {
        fn load(&self, pdb_or_container: InBlob) -> Result {
            self.read(pdb_or_container)
        }

        fn source(&self, index: u32, out: OutPtr<dyn IDxcBlobEncoding>) -> Result {
            out.give(|| self.record().source(index))
        }

        fn source_count(&self, count: Out<u32>) -> Result {
            count.set(count_of(&self.record().source_names))
        }

        fn source_name(&self, index: u32, name: $text) -> Result {
            $give(name, at(&self.record().source_names, index)?)
        }

        fn flag_count(&self, count: Out<u32>) -> Result {
            count.set(count_of(&self.record().flags))
        }

        fn flag(&self, index: u32, flag: $text) -> Result {
            $give(flag, at(&self.record().flags, index)?)
        }

        fn argument_count(&self, count: Out<u32>) -> Result {
            count.set(count_of(&self.record().info.arguments))
        }

        fn argument(&self, index: u32, argument: $text) -> Result {
            $give(argument, at(&self.record().info.arguments, index)?)
        }

        fn define_count(&self, count: Out<u32>) -> Result {
            count.set(count_of(&self.record().info.defines))
        }

        fn define(&self, index: u32, define: $text) -> Result {
            $give(define, at(&self.record().info.defines, index)?)
        }

        fn pair_count(&self, count: Out<u32>) -> Result {
            count.set(count_of(&self.record().pairs))
        }

        fn pair(&self, index: u32, name: $text, value: $text) -> Result {
            let record = self.record();
            let pair = at(&record.pairs, index)?;
            $give(name, &pair.name)?;
            $give(value, &pair.value)
        }

        fn profile(&self, profile: $text) -> Result {
            $give(profile, &self.record().info.target)
        }

        fn entry(&self, entry: $text) -> Result {
            $give(entry, &self.record().info.entry)
        }

        fn main_file_name(&self, name: $text) -> Result {
            $give(name, &self.record().info.main_file)
        }

        fn hash(&self, out: OutPtr<dyn IDxcBlob>) -> Result {
            out.give(|| self.record().hash())
        }

        fn name(&self, name: $text) -> Result {
            $give(name, self.record().name())
        }

        fn version_info(&self, out: OutPtr<dyn IDxcVersionInfo>) -> Result {
            out.give(|| self.record().version())
        }

        fn is_full_pdb(&self) -> bool {
            self.record().info.has_module
        }
    };
}

/// DXC has dropped the methods that compile again, and so they are refused.
impl IDxcPdbUtils for PdbUtils {
    shared_methods!(BstrText, give_bstr);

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

/// Libraries' PDB files, a toolchain's data and the whole DXIL would be in a `PDBI` part, which
/// neither compiler writes.
impl IDxcPdbUtils2 for PdbUtils {
    shared_methods!(WideText, give_wide);

    fn is_pdb_reference(&self) -> bool {
        self.record().info.sources.is_empty()
    }

    fn library_pdb_count(&self, count: Out<u32>) -> Result {
        count.set(0)
    }

    fn library_pdb(
        &self,
        _index: u32,
        out: OutPtr<dyn IDxcPdbUtils2>,
        mut name: WideText,
    ) -> Result {
        name.clear();
        out.give(|| Err(Error::INVALID_ARGUMENT))
    }

    fn custom_toolchain_id(&self, id: Out<u32>) -> Result {
        id.set(0)
    }

    fn custom_toolchain_data(&self, out: OutPtr<dyn IDxcBlob>) -> Result {
        out.set(None)
    }

    fn whole_dxil(&self, out: OutPtr<dyn IDxcBlob>) -> Result {
        out.set(None)
    }
}
