//! How a summary stands in a `.wlp` file, and what other stored values share with it.

mod upgrade;

use rmpv::Value;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use warplens_profile::Diagnostics;
use warplens_profile::wlp::EncodedSummary;

use crate::{SUMMARY_VERSION, Summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the tables in the .wlp file cannot be read: upgrade warplens, or convert the trace again")]
pub struct UnreadableSummary;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    value: T,
}

impl Summary {
    pub fn encode(&self) -> EncodedSummary {
        EncodedSummary { headline: encode(SUMMARY_VERSION, &self.headline()), summary: encode(SUMMARY_VERSION, self) }
    }

    /// Decodes either half of an [`EncodedSummary`]: the headline is a summary too, cut down to the first screen.
    pub fn decode(bytes: &[u8], diagnostics: &Diagnostics) -> Result<Summary, UnreadableSummary> {
        let mut summary: Summary = decode(bytes, SUMMARY_VERSION, upgrade::summary).ok_or(UnreadableSummary)?;
        if summary.method == 1 {
            upgrade::add_measures(&mut summary);
        }
        let mut nodes = summary.icicle.iter().enumerate();
        let is_tree = nodes.all(|(index, node)| node.parent.is_none_or(|parent| (parent as usize) < index));
        is_tree.then(|| Summary { diagnostics: diagnostics.clone(), ..summary }).ok_or(UnreadableSummary)
    }
}

/// MessagePack with field names, so that later releases can add fields.
pub fn encode<T: Serialize>(version: u32, value: &T) -> Vec<u8> {
    rmp_serde::to_vec_named(&Versioned { version, value }).expect("stored values are plain data")
}

/// Reads what [`encode`] wrote with this `version`. Anything else goes through `upgrade`, which gives today's layout.
pub fn decode<T: DeserializeOwned>(bytes: &[u8], version: u32, upgrade: fn(Value) -> Option<Value>) -> Option<T> {
    let read = |bytes: &[u8]| rmp_serde::from_slice(bytes).ok().filter(|it: &Versioned<T>| it.version == version);
    let upgraded = || {
        let (value, mut again) = (upgrade(rmpv::decode::read_value(&mut &bytes[..]).ok()?)?, Vec::new());
        rmpv::encode::write_value(&mut again, &map([("version", version.into()), ("value", value)])).ok()?;
        read(&again)
    };
    Some(read(bytes).or_else(upgraded)?.value)
}

pub fn map<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::Map(fields.into_iter().map(|(name, value)| (name.into(), value)).collect())
}

/// Edits a value whose type no longer exists. A field that is absent counts as nil, and so does any field of nil.
pub trait Untyped {
    fn take(&mut self, field: &str) -> Value;
    /// Setting nil removes the field, which then gets its default.
    fn set(&mut self, field: &str, value: impl Into<Value>);
    fn edit(&mut self, field: &str, edit: impl FnOnce(&mut Value));
    fn edit_each(&mut self, list: &str, edit: impl FnMut(&mut Value));
}

impl Untyped for Value {
    fn take(&mut self, field: &str) -> Value {
        let Value::Map(fields) = self else { return Value::Nil };
        let at = fields.iter().position(|(name, _)| name.as_str() == Some(field));
        at.map_or(Value::Nil, |at| fields.remove(at).1)
    }

    fn set(&mut self, field: &str, value: impl Into<Value>) {
        self.take(field);
        if let (Value::Map(fields), Some(value)) = (self, Some(value.into()).filter(|value| !value.is_nil())) {
            fields.push((field.into(), value));
        }
    }

    fn edit(&mut self, field: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = self.take(field);
        edit(&mut value);
        self.set(field, value);
    }

    fn edit_each(&mut self, list: &str, edit: impl FnMut(&mut Value)) {
        self.edit(list, |list| {
            if let Value::Array(items) = list {
                items.iter_mut().for_each(edit);
            }
        });
    }
}
