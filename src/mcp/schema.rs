//! Tool schemas in the subset of JSON Schema that every client accepts.

use std::sync::Arc;

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema, json_schema};
use serde_json::Value;

pub fn input<T: JsonSchema>() -> Arc<JsonObject> {
    generate::<T>(SchemaSettings::draft2020_12().for_deserialize().with_transform(RecursiveTransform(leave_out_null)))
}

pub fn output<T: JsonSchema>() -> Arc<JsonObject> {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize().with_transform(RecursiveTransform(spell_out_null)))
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Arc<JsonObject> {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    // Clients warn of number formats.
    let without_formats = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format")));
    let mut schema = settings.with_transform(without_formats).into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.remove("description");
    Arc::new(std::mem::take(schema.ensure_object()))
}

/// An optional argument is simply left out.
fn leave_out_null(schema: &mut Schema) {
    if let Some(Value::Array(options)) = schema.get_mut("enum") {
        options.retain(|option| !option.is_null());
    }
    if let Some(kind) = nullable_type(schema) {
        schema.insert("type".into(), kind);
    }
}

/// A client refuses a result that holds a null which its schema does not allow.
fn spell_out_null(schema: &mut Schema) {
    if let Some(kind) = nullable_type(schema) {
        schema.insert("type".into(), kind);
        *schema = json_schema!({"anyOf": [schema, {"type": "null"}]});
    }
}

/// The `T` of `"type": [T, "null"]`, a form that clients warn of.
fn nullable_type(schema: &Schema) -> Option<Value> {
    match &schema.get("type")?.as_array()?[..] {
        [kind, null] if null == "null" => Some(kind.clone()),
        _ => None,
    }
}
