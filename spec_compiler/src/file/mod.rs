//! The mission file: its YAML, its includes, and the sections that are not formulas.

pub(crate) mod black_box;
mod command;
pub(crate) mod constants;
pub(crate) mod json_schema;
mod mask;
pub(crate) mod mcu;
mod obstacles;
mod read;
pub(crate) mod robot;
pub(crate) mod rules;
pub(crate) mod schema;
mod shapes;
pub(crate) mod shield;
pub(crate) mod signals;
mod text;
pub(crate) mod transform;
mod yaml;
pub(crate) mod zones;

pub(crate) use read::{Document, Entry, Sourced};
pub(crate) use text::{Place, Text};
