//! The grammar, by recursive descent.

mod annotation;
mod attribute;
mod cursor;
mod declaration;
mod enumeration;
mod expression;
mod function;
mod literal;
mod modifier;
mod name;
mod placement;
mod record;
mod specifier;
mod statement;
mod variable;

pub(super) use self::expression::EarlyCall;
pub use attribute::Attributes;
pub use cursor::Cursor;
pub use declaration::Place;
pub use function::Header;
pub use modifier::modifier;
pub use name::Name;
pub use record::Record;
pub use specifier::Specifier;
pub use statement::Flow;
