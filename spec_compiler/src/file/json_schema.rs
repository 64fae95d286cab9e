//! The JSON Schema of a mission file, from the types that read it.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::Text;
use super::robot::MODELS;
use super::schema::File;
use super::shapes::{Entries, Loose, OneOrMany};
use super::signals::{READINGS, SENSORS};

/// The schema as text. It requires no key at the top, since an included file may have any part of a mission.
pub fn json_schema() -> String {
    // Draft 7 is the newest that every YAML editor knows.
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<File>();
    schema.insert("title".to_owned(), "stlshield mission".into());
    format!("{:#}\n", schema.as_value())
}

pub(super) fn readings() -> Vec<&'static str> {
    READINGS.iter().map(|it| it.0).chain(SENSORS.iter().map(|it| it.0)).collect()
}

pub(super) fn models() -> Vec<&'static str> {
    MODELS.iter().map(|it| it.0).collect()
}

/// For the types that deserialise by hand. They are written out wherever they are used.
macro_rules! inline_schema {
    ($type:ident $(<$inner:ident>)?, |$generator:pat_param| $schema:tt) => {
        impl$(<$inner: JsonSchema>)? JsonSchema for $type$(<$inner>)? {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                [stringify!($type) $(, &$inner::schema_name())?].concat().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

inline_schema!(Text, |_| { "type": ["string", "number", "boolean"] });
inline_schema!(Entries<T>, |types| { "type": "object", "additionalProperties": types.subschema_for::<T>() });
inline_schema!(OneOrMany, |types| { "anyOf": [types.subschema_for::<Text>(), types.subschema_for::<Vec<Text>>()] });
inline_schema!(Loose<T>, |types| {
    "anyOf": [types.subschema_for::<Text>(), types.subschema_for::<Vec<Text>>(), types.subschema_for::<T>()]
});
