#[cfg(not(target_arch = "wasm32"))]
pub mod host;
pub mod kinds;
pub mod model;

use tablesift::plain::Plain;

pub fn column(name: &str) -> Plain {
    Plain::object([("property", name.into())])
}

pub fn node<const N: usize>(op: &str, args: [Plain; N]) -> Plain {
    Plain::object([("op", op.into()), ("args", Plain::list(args))])
}
