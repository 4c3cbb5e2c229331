//! Rows from Parquet, as Hugging Face, pandas and pyarrow write it. Each row becomes a JSON object.

mod survey;

use bytes::Bytes;
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::FileReader;
use parquet::record::Field;
use serde_json::Value;

use super::json;
use super::limits::without_panic;
use super::row::{Place, Row};
use crate::domain::notice::{Context, Result, ensure};

const MAGIC: &[u8] = b"PAR1";
const DAMAGED: &str = "it is a damaged or incomplete Parquet file; download or export it again";

/// A table's title can begin with the gene PAR1, but has no control bytes.
pub fn is_one(bytes: &[u8]) -> bool {
    let is_binary = || bytes.iter().take(64).any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace());
    bytes.starts_with(MAGIC) && is_binary()
}

pub fn read(bytes: &Bytes, visit: &mut dyn FnMut(&Row) -> Result<()>) -> Result<()> {
    let file = survey::open(bytes)?;
    let features = features(file.metadata()).unwrap_or_default();
    let mut numbers = 1..;
    for position in 0..file.num_row_groups() {
        let group = without_panic(DAMAGED, || file.get_row_group(position).context(DAMAGED))?;
        let mut records = without_panic(DAMAGED, || group.get_row_iter(None).context(DAMAGED))?;
        for (_, number) in (0..group.metadata().num_rows()).zip(&mut numbers) {
            let place = Place::Row(number);
            let object = without_panic(DAMAGED, || {
                let record = records.next().context(DAMAGED)?.context(DAMAGED)?;
                let column = |(name, field): (String, Field)| {
                    let value = class_name(value(&field), &features[&name]).with_context(|| format!("`{name}`"))?;
                    Ok((name, value))
                };
                Ok(record.into_columns().into_iter().map(column).collect::<Result<Value>>()?.to_string())
            })
            .with_context(|| place.to_string())?;
            visit(&Row { place, fields: json::members(&object).context(DAMAGED)? })?;
        }
    }
    Ok(())
}

/// What Hugging Face's `datasets` says of each column.
fn features(metadata: &ParquetMetaData) -> Option<Value> {
    let entry = metadata.file_metadata().key_value_metadata()?.iter().find(|entry| entry.key == "huggingface")?;
    serde_json::from_str::<Value>(entry.value.as_ref()?).ok()?.pointer("/info/features").cloned()
}

/// A `ClassLabel` holds positions, which would pass for labels: in CLUEWSC, 0 stands for `true`. -1 is no label.
fn class_name(value: Value, feature: &Value) -> Result<Value> {
    let names = feature["names"].as_array().filter(|_| feature["_type"] == "ClassLabel");
    let Some((position, names)) = value.as_i64().zip(names) else { return Ok(value) };
    ensure!(position < names.len() as i64, "it is {position}, but has only {} classes; mend the row", names.len());
    Ok(usize::try_from(position).map_or(Value::Null, |position| names[position].clone()))
}

fn value(field: &Field) -> Value {
    match field {
        Field::Group(row) => row.get_column_iter().map(|(name, field)| (name.clone(), value(field))).collect(),
        Field::ListInternal(list) => list.elements().iter().map(value).collect(),
        // Some writers do not mark their text as text.
        Field::Bytes(bytes) if let Ok(text) = bytes.as_utf8() => text.into(),
        // Widening would turn a score of 4.1 into 4.099999904.
        Field::Float(number) => number.to_string().parse::<f64>().map_or(Value::Null, Value::from),
        field => field.to_json_value(),
    }
}
