//! Direct3D's registers as Vulkan's bindings, for tests that know only the former.
//!
//! As in an engine that serves both, each class of register is shifted into a range of its own, a
//! space is a set, and buffers keep Direct3D's layout.

use testcase::{BindPoint, Class};

/// The bindings of one class.
const WIDTH: u32 = 1000;
/// Their ranges follow a first one, which holds the heaps and whatever has no register.
const CLASSES: [Class; 4] = [Class::Cbv, Class::Srv, Class::Uav, Class::Sampler];

/// The flags that put everything where [`register_at`] looks for it.
pub fn flags() -> Vec<String> {
    let mut flags = vec!["-fvk-use-dx-layout".to_owned()];
    for (range, class) in (1..).zip(CLASSES) {
        let flag = format!("-fvk-{}-shift", class.letter());
        flags.extend([flag, (range * WIDTH).to_string(), "all".to_owned()]);
    }
    flags
}

/// The register that was shifted to a binding.
pub fn register_at(set: u32, binding: u32) -> Option<(Class, BindPoint)> {
    let range = (binding / WIDTH).checked_sub(1)?;
    let point = BindPoint::Register {
        space: set,
        register: binding % WIDTH,
    };
    Some((*CLASSES.get(range as usize)?, point))
}
