//! The values that Vulkan gives a shader without a descriptor.

use crate::buffer::read_bytes;
use crate::yaml::Node;
use crate::{Format, Pipeline, Result};

/// The value of a specialization constant, in every stage that has it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Specialization {
    /// Its `vk::constant_id`.
    pub id: u32,
    /// Its value.
    pub bytes: Vec<u8>,
}

/// A part of the push constants, which every stage sees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PushConstant {
    /// Its position, in bytes.
    pub offset: u32,
    /// What is there.
    pub value: Pushed,
}

/// What a [`PushConstant`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Pushed {
    /// Numbers.
    Bytes(Vec<u8>),
    /// The 64-bit device address of the buffer with this index.
    Address(usize),
}

impl Specialization {
    pub(crate) fn read(node: &Node) -> Result<Self> {
        node.allow_only(&["ConstantID", "Type", "Value"])?;
        let format = node.field("Type")?.choice(Format::NAMES)?;
        Ok(Self {
            id: node.field("ConstantID")?.number()?,
            bytes: read_bytes(std::slice::from_ref(node.field("Value")?), format)?,
        })
    }
}

impl PushConstant {
    pub(crate) fn read(node: &Node, pipeline: &Pipeline) -> Result<Self> {
        node.allow_only(&["Offset", "Format", "Data", "AddressOf"])?;
        let value = match node.get("AddressOf") {
            Some(name) => Pushed::Address(pipeline.buffer_named(name)?),
            None => {
                let format = node.field("Format")?.choice(Format::NAMES)?;
                Pushed::Bytes(read_bytes(node.field("Data")?.list()?, format)?)
            }
        };
        Ok(Self {
            offset: node.number_or("Offset", 0)?,
            value,
        })
    }
}
