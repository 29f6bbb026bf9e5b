//! What a wrong index or an unknown name leads to: objects that fail, so that callers can chain
//! calls without testing for null.

use super::buffers::{
    BufferPtr, ID3D12ShaderReflectionConstantBuffer, ID3D12ShaderReflectionVariable, VariablePtr,
};
use super::descriptions::{
    BindingDescription, BufferDescription, FunctionDescription, TypeDescription,
    VariableDescription,
};
use super::library::{ID3D12FunctionParameterReflection, ID3D12FunctionReflection, ParameterPtr};
use super::text::Text;
use super::types::{ID3D12ShaderReflectionType, TypePtr};
use crate::com::{Error, HResult, NarrowStr, Out, Result, Static};

pub static TYPE: Static<dyn ID3D12ShaderReflectionType> = Static::new(&Invalid);
pub static VARIABLE: Static<dyn ID3D12ShaderReflectionVariable> = Static::new(&Invalid);
pub static BUFFER: Static<dyn ID3D12ShaderReflectionConstantBuffer> = Static::new(&Invalid);
pub static FUNCTION: Static<dyn ID3D12FunctionReflection> = Static::new(&Invalid);
pub static PARAMETER: Static<dyn ID3D12FunctionParameterReflection> = Static::new(&Invalid);

struct Invalid;

const FAILURE: Result = Err(Error::FAIL);

impl ID3D12ShaderReflectionType for Invalid {
    fn get_desc(&self, _description: Out<TypeDescription>) -> Result {
        FAILURE
    }

    fn get_member_type_by_index(&self, _index: u32) -> TypePtr {
        TYPE.pointer()
    }

    fn get_member_type_by_name(&self, _name: NarrowStr) -> TypePtr {
        TYPE.pointer()
    }

    fn get_member_type_name(&self, _index: u32) -> Text {
        Text::new(c"$Invalid")
    }

    fn is_equal(&self, _other: TypePtr) -> HResult {
        FAILURE.into()
    }

    fn get_sub_type(&self) -> TypePtr {
        TYPE.pointer()
    }

    fn get_base_class(&self) -> TypePtr {
        TYPE.pointer()
    }

    fn get_num_interfaces(&self) -> u32 {
        0
    }

    fn get_interface_by_index(&self, _index: u32) -> TypePtr {
        TYPE.pointer()
    }

    fn is_of_type(&self, _other: TypePtr) -> HResult {
        FAILURE.into()
    }

    fn implements_interface(&self, _base: TypePtr) -> HResult {
        FAILURE.into()
    }
}

impl ID3D12ShaderReflectionVariable for Invalid {
    fn get_desc(&self, _description: Out<VariableDescription>) -> Result {
        FAILURE
    }

    fn get_type(&self) -> TypePtr {
        TYPE.pointer()
    }

    fn get_buffer(&self) -> BufferPtr {
        BUFFER.pointer()
    }

    fn get_interface_slot(&self, _index: u32) -> u32 {
        u32::MAX
    }
}

impl ID3D12ShaderReflectionConstantBuffer for Invalid {
    fn get_desc(&self, _description: Out<BufferDescription>) -> Result {
        FAILURE
    }

    fn get_variable_by_index(&self, _index: u32) -> VariablePtr {
        VARIABLE.pointer()
    }

    fn get_variable_by_name(&self, _name: NarrowStr) -> VariablePtr {
        VARIABLE.pointer()
    }
}

impl ID3D12FunctionReflection for Invalid {
    fn get_desc(&self, _description: Out<FunctionDescription>) -> Result {
        FAILURE
    }

    fn get_constant_buffer_by_index(&self, _index: u32) -> BufferPtr {
        BUFFER.pointer()
    }

    fn get_constant_buffer_by_name(&self, _name: NarrowStr) -> BufferPtr {
        BUFFER.pointer()
    }

    fn get_resource_binding_desc(&self, _index: u32, _out: Out<BindingDescription>) -> Result {
        FAILURE
    }

    /// DXC's gives null here.
    fn get_variable_by_name(&self, _name: NarrowStr) -> VariablePtr {
        VariablePtr::NULL
    }

    fn get_binding_desc_by_name(&self, _name: NarrowStr, _out: Out<BindingDescription>) -> Result {
        FAILURE
    }

    fn get_function_parameter(&self, _index: i32) -> ParameterPtr {
        PARAMETER.pointer()
    }
}

impl ID3D12FunctionParameterReflection for Invalid {
    fn get_desc(&self, _description: Out<()>) -> Result {
        FAILURE
    }
}
