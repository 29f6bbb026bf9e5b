//! A client of Direct3D's reflection, which calls every method and writes down every answer.
//!
//! It also asks for the item after the last of each list, and for a name that nothing has. Every
//! function here needs a live object of the interface that it is named for.
#![allow(unsafe_code, unsafe_op_in_unsafe_fn)]

mod descriptions;
mod object;

use std::ffi::{CStr, c_char};
use std::fmt::Debug;
use std::mem::take;

use com::IID;

use self::descriptions::{ResourceCounts, Text};
pub use self::object::Object;
use self::object::{DESCRIPTION, Fault, ResourceSlots};

const UNKNOWN_NAME: &CStr = c"no such name";

/// All that reflection says of a container, a line for each answer.
#[derive(Default)]
pub struct Answers {
    /// Those that any compiler should give for one source.
    pub interface: Vec<String>,
    /// Those that depend on the compiler: its name, its instructions and what they use.
    pub code: Vec<String>,
}

impl Answers {
    fn say(&mut self, question: &str, answer: impl Debug) {
        self.interface.push(format!("{question}: {answer:?}"));
    }

    fn say_of_code(&mut self, question: &str, answer: impl Debug) {
        self.code.push(format!("{question}: {answer:?}"));
    }

    /// Which of `iids` the object answers to.
    pub(super) unsafe fn interfaces(&mut self, root: Object, iids: &[IID]) {
        for iid in iids {
            let found = root.describe_one::<_, Object>(object::shader::QUERY_INTERFACE, iid);
            let released = found.map(|found| found.get::<u32>(object::shader::RELEASE));
            self.say(&format!("references left by {iid:?}"), released);
        }
    }

    pub(super) unsafe fn shader(&mut self, shader: Object) {
        use object::shader as slot;
        let described = shader.describe::<descriptions::Shader>(slot::DESCRIPTION);
        self.say_of_code("shader", &described);
        let Ok(description) = described else { return };
        self.say("version", description.version);
        self.say("stage", &description.stage);
        self.shader_numbers(shader);
        self.signature(shader, "input", slot::INPUT, description.inputs);
        self.signature(shader, "output", slot::OUTPUT, description.outputs);
        let patch_constants = description.stage.patch_constants;
        self.signature(shader, "patch", slot::PATCH_CONSTANT, patch_constants);
        self.resources(shader, &slot::RESOURCES, description.resources);
    }

    unsafe fn shader_numbers(&mut self, shader: Object) {
        use object::shader as slot;
        type GroupSize = extern "system" fn(Object, *mut u32, *mut u32, *mut u32) -> u32;
        let group_size = shader.method::<GroupSize>(slot::GROUP_SIZE);
        let mut threads = [u32::MAX; 3];
        let [x, y, z] = threads.each_mut();
        group_size(shader, x, y, z);
        self.say("threads", threads);
        let unwanted = std::ptr::null_mut();
        self.say(
            "all threads",
            group_size(shader, unwanted, unwanted, unwanted),
        );
        self.say("geometry input", shader.get::<u32>(slot::GEOMETRY_INPUT));
        self.say("per sample", shader.get::<u8>(slot::RUNS_PER_SAMPLE));
        self.say("interface slots", shader.get::<u32>(slot::INTERFACE_SLOTS));
        self.say("feature level", shader.describe::<u32>(slot::FEATURE_LEVEL));
        let counts = slot::INSTRUCTION_COUNTS.map(|slot| shader.get::<u32>(slot));
        self.say_of_code("moves, conversions and bitwise instructions", counts);
        self.say_of_code("requirements", shader.get::<u64>(slot::REQUIREMENTS));
    }

    unsafe fn signature(&mut self, shader: Object, title: &str, slot: usize, count: u32) {
        for index in 0..=count {
            let mut parameter = shader.describe_one::<_, descriptions::Parameter>(slot, index);
            if let Ok(parameter) = &mut parameter {
                let used = take(&mut parameter.used_mask);
                self.say_of_code(&format!("used mask of {title} {index}"), used);
            }
            self.say(title, parameter);
        }
    }

    pub(super) unsafe fn library(&mut self, library: Object) {
        use object::library as slot;
        let described = library.describe::<descriptions::Library>(slot::DESCRIPTION);
        self.say("library", &described);
        let count = described.map_or(0, |description| description.functions);
        for index in (0..=count.cast_signed()).chain([-1]) {
            self.function(library.ask(slot::FUNCTION, index));
        }
    }

    unsafe fn function(&mut self, function: Object) {
        use object::function as slot;
        let described = function.describe::<descriptions::Function>(DESCRIPTION);
        self.say("function", &described);
        // -1 is the result.
        for index in [-1, 0] {
            let parameter: Object = function.ask(slot::PARAMETER, index);
            self.say("parameter", parameter.describe::<[u64; 7]>(DESCRIPTION));
        }
        let none = ResourceCounts {
            buffers: 0,
            bindings: 0,
        };
        let counts = described.map_or(none, |description| description.resources);
        self.resources(function, &slot::RESOURCES, counts);
    }

    unsafe fn resources(&mut self, owner: Object, slots: &ResourceSlots, counts: ResourceCounts) {
        for index in 0..=counts.bindings {
            let binding = owner.describe_one::<_, descriptions::Binding>(slots.binding, index);
            self.say("binding", &binding);
            let name = binding.map_or(UNKNOWN_NAME.into(), |binding| binding.name.copy());
            let found: Result<descriptions::Binding, _> =
                owner.describe_one(slots.binding_named, name.as_ptr());
            self.say("binding by name", found);
        }
        for index in 0..=counts.buffers {
            self.buffer(owner, slots, owner.ask(slots.buffer, index));
        }

        let null = std::ptr::null::<c_char>();
        let binding = owner.describe_one::<_, descriptions::Binding>(slots.binding_named, null);
        self.say("binding without a name", binding);
        let buffer = buffer_description(owner.ask(slots.buffer_named, null));
        self.say("buffer without a name", buffer);
        let variable = variable_name(owner.ask(slots.variable_named, null));
        self.say("variable without a name", variable);
    }

    unsafe fn buffer(&mut self, owner: Object, slots: &ResourceSlots, buffer: Object) {
        use object::buffer as slot;
        let described = buffer_description(buffer);
        self.say("buffer", &described);
        let (name, count) = match described {
            Ok(description) => (description.name.copy(), description.variables),
            Err(_) => (UNKNOWN_NAME.into(), 0),
        };
        let found = buffer_description(owner.ask(slots.buffer_named, name.as_ptr()));
        self.say("buffer by name", found);

        for index in 0..=count {
            let variable: Object = buffer.ask(slot::VARIABLE, index);
            let name = variable_name(variable).map_or(UNKNOWN_NAME.into(), Text::copy);
            self.variable(variable, &name.to_string_lossy());
            for found in [
                buffer.ask::<_, Object>(slot::VARIABLE_NAMED, name.as_ptr()),
                owner.ask(slots.variable_named, name.as_ptr()),
            ] {
                self.say(
                    "variable by name",
                    (variable_name(found), found == variable),
                );
            }
            let holder: Object = variable.get(object::variable::BUFFER);
            self.say("variable is in its buffer", holder == buffer);
        }
    }

    unsafe fn variable(&mut self, variable: Object, name: &str) {
        use object::variable as slot;
        /// `D3D_SVF_USED`.
        const USED: u32 = 2;
        let mut described = variable.describe::<descriptions::Variable>(DESCRIPTION);
        if let Ok(description) = &mut described
            && description.flags & USED != 0
        {
            description.flags &= !USED;
            self.code.push(format!("uses {name}"));
        }
        self.say("variable", described);
        let interface_slot: u32 = variable.ask(slot::INTERFACE_SLOT, 0u32);
        self.say("interface slot", interface_slot);
        self.ty(variable.get(slot::TYPE), name);
    }

    unsafe fn ty(&mut self, ty: Object, path: &str) {
        use object::ty as slot;
        let described = type_description(ty);
        self.say(&format!("type of {path}"), &described);
        let count = described.map_or(0, |description| description.members);
        for index in 0..count {
            let name = ty.ask::<_, Text>(slot::MEMBER_NAME, index).copy();
            let member: Object = ty.ask(slot::MEMBER, index);
            self.ty(member, &format!("{path}.{}", name.to_string_lossy()));
            let found: Object = ty.ask(slot::MEMBER_NAMED, name.as_ptr());
            self.say("member by name", found == member);
        }

        let lacking = [
            ty.ask(slot::MEMBER, count),
            ty.ask(slot::MEMBER_NAMED, UNKNOWN_NAME.as_ptr()),
            ty.get(slot::SUBTYPE),
            ty.get(slot::BASE),
            ty.ask(slot::INTERFACE, 0u32),
        ];
        self.say("types it lacks", lacking.map(|ty| type_description(ty)));
        self.say("name it lacks", ty.ask::<_, Text>(slot::MEMBER_NAME, count));
        self.say("interfaces", ty.get::<u32>(slot::INTERFACE_COUNT));
        let comparisons = slot::COMPARISONS.map(|slot| ty.ask::<_, i32>(slot, ty));
        self.say("compared with itself", comparisons);
    }
}

unsafe fn buffer_description(buffer: Object) -> Result<descriptions::Buffer, Fault> {
    buffer.describe(DESCRIPTION)
}

unsafe fn variable_name(variable: Object) -> Result<Text, Fault> {
    let description: descriptions::Variable = variable.describe(DESCRIPTION)?;
    Ok(description.name)
}

unsafe fn type_description(ty: Object) -> Result<descriptions::Type, Fault> {
    ty.describe(DESCRIPTION)
}
