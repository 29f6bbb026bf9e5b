//! The grammar, by recursive descent.

mod annotation;
mod attribute;
mod cursor;
mod declaration;
mod enumeration;
mod expression;
mod field;
mod function;
mod literal;
mod modifier;
mod name;
mod parameter;
mod placement;
mod postfix;
mod specifier;
mod statement;
mod structure;
mod subobject;
mod switch;
mod variable;
mod vulkan;

pub(super) use self::postfix::EarlyCall;
pub use attribute::Attributes;
pub use cursor::Cursor;
pub use declaration::DeclaredIn;
pub use function::Header;
pub use modifier::{modifier, spelling};
pub use name::Name;
pub use specifier::Specifier;
pub use statement::Flow;
pub use structure::StructInfo;
