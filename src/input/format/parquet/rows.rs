//! Turns the records of a Parquet file into rows.

use bytes::Bytes;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::FileReader;
use parquet::record::{Field as ParquetField, Row as ParquetRecord};
use serde_json::{Map, Value};

use super::refusals::{DAMAGED, ParquetRefusal};
use super::survey;
use crate::domain::notice::{Context, Result, ensure};
use crate::input::format::field::ObjectFields;
use crate::input::format::panics::without_panic;
use crate::input::format::place::{NamedPlace, Place};
use crate::input::format::row::{Row, VisitRow};

pub fn read(bytes: &Bytes, visit: VisitRow) -> Result<()> {
    let file = survey::open(bytes)?;
    let features = features(file.metadata()).unwrap_or_default();
    let mut row_number = 0;
    for position in 0..file.num_row_groups() {
        let group = without_panic(DAMAGED, || file.get_row_group(position).context(DAMAGED))?;
        let mut records = without_panic(DAMAGED, || group.get_row_iter(None).context(DAMAGED))?;
        for _ in 0..group.metadata().num_rows() {
            row_number += 1;
            let place = Place::Row { row: row_number };
            let next_object = || {
                let record = records.next().context(DAMAGED)?;
                json_object(record.context(DAMAGED)?, &features)
            };
            let object = without_panic(DAMAGED, next_object).with_context(|| place.clone())?;
            visit(Row::new(place, ObjectFields::parse(&object).context(DAMAGED)?))?;
        }
    }
    Ok(())
}

/// What Hugging Face's `datasets` says of each column.
fn features(metadata: &ParquetMetaData) -> Option<Value> {
    let entries = metadata.file_metadata().key_value_metadata()?;
    let entry = entries.iter().find(|entry| entry.key == "huggingface")?;
    let description: Value = serde_json::from_str(entry.value.as_ref()?).ok()?;
    description.pointer("/info/features").cloned()
}

fn json_object(record: ParquetRecord, features: &Value) -> Result<String> {
    let mut object = Map::new();
    for (name, field) in record.into_columns() {
        let value = with_class_name(json_value(&field), &features[&name])
            .with_context(|| NamedPlace::Column { column: name.clone() })?;
        object.insert(name, value);
    }
    Ok(Value::Object(object).to_string())
}

/// A `ClassLabel` holds positions, which would pass for labels: in CLUEWSC, 0 stands for `true`. -1 is no label.
fn with_class_name(value: Value, feature: &Value) -> Result<Value> {
    if feature["_type"] != "ClassLabel" {
        return Ok(value);
    }
    let Some(names) = feature["names"].as_array() else { return Ok(value) };
    let Some(position) = value.as_i64() else { return Ok(value) };
    ensure!(position < names.len() as i64, ParquetRefusal::NoSuchClass { position, classes: names.len() });
    Ok(usize::try_from(position).map_or(Value::Null, |position| names[position].clone()))
}

fn json_value(field: &ParquetField) -> Value {
    match field {
        ParquetField::Group(group) => {
            group.get_column_iter().map(|(name, member)| (name.clone(), json_value(member))).collect()
        }
        ParquetField::ListInternal(list) => list.elements().iter().map(json_value).collect(),
        // Some writers do not mark their text as text.
        ParquetField::Bytes(bytes) if let Ok(text) = bytes.as_utf8() => Value::from(text),
        // Widening would turn a score of 4.1 into 4.099999904.
        ParquetField::Float(number) => number.to_string().parse::<f64>().map_or(Value::Null, Value::from),
        other => other.to_json_value(),
    }
}
