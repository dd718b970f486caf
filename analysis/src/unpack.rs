//! Reads the MessagePack that `rmp_serde` writes, for the stored types of this crate.
//!
//! `rmp_serde`'s own reader compiles a match over every kind of value for each type that it reads, which was a third
//! of the viewer's download. This one takes a type at its word, and so compiles one case for it.

use rmp::Marker;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};

pub(crate) fn from_slice<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    T::deserialize(&mut Reader(bytes)).ok()
}

#[derive(Debug, thiserror::Error)]
#[error("the bytes are not of that type")]
struct Mismatch;

impl de::Error for Mismatch {
    fn custom<T>(_: T) -> Mismatch {
        Mismatch
    }
}

type Result<T> = std::result::Result<T, Mismatch>;

enum Token<'a> {
    Nil,
    Flag(bool),
    Whole(i128),
    Real(f64),
    /// A string too.
    Bytes(&'a [u8]),
    /// So many values follow.
    Array(usize),
    Map(usize),
}

/// What is still to be read.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.0.split_off(..length).ok_or(Mismatch)
    }

    fn number(&mut self, length: usize) -> Result<u64> {
        Ok(self.take(length)?.iter().fold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    fn token(&mut self) -> Result<Token<'a>> {
        use Marker::*;
        let marker = Marker::from_u8(self.number(1)? as u8);
        let width = match marker {
            U8 | I8 | Str8 | Bin8 => 1,
            U16 | I16 | Str16 | Bin16 | Array16 | Map16 => 2,
            U32 | I32 | F32 | Str32 | Bin32 | Array32 | Map32 => 4,
            U64 | I64 | F64 => 8,
            _ => 0,
        };
        let number = self.number(width)?;
        Ok(match marker {
            Null => Token::Nil,
            True | False => Token::Flag(marker == True),
            FixPos(number) => Token::Whole(number.into()),
            FixNeg(number) => Token::Whole(number.into()),
            U8 | U16 | U32 | U64 => Token::Whole(number.into()),
            I8 | I16 | I32 | I64 => Token::Whole(i128::from(number) << (128 - 8 * width) >> (128 - 8 * width)),
            F32 => Token::Real(f32::from_bits(number as u32).into()),
            F64 => Token::Real(f64::from_bits(number)),
            FixStr(length) => Token::Bytes(self.take(length.into())?),
            Str8 | Str16 | Str32 | Bin8 | Bin16 | Bin32 => Token::Bytes(self.take(number as usize)?),
            FixArray(length) => Token::Array(length.into()),
            Array16 | Array32 => Token::Array(number as usize),
            FixMap(length) => Token::Map(length.into()),
            Map16 | Map32 => Token::Map(number as usize),
            _ => return Err(Mismatch),
        })
    }

    fn whole<T: TryFrom<i128>>(&mut self) -> Result<T> {
        let Token::Whole(number) = self.token()? else { return Err(Mismatch) };
        number.try_into().map_err(|_| Mismatch)
    }

    fn real(&mut self) -> Result<f64> {
        if let Token::Real(number) = self.token()? { Ok(number) } else { Err(Mismatch) }
    }

    fn bytes(&mut self) -> Result<&'a [u8]> {
        if let Token::Bytes(bytes) = self.token()? { Ok(bytes) } else { Err(Mismatch) }
    }

    fn text(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| Mismatch)
    }

    fn items(&mut self, is_map: bool) -> Result<Items<'_, 'a>> {
        match (self.token()?, is_map) {
            (Token::Array(left), false) | (Token::Map(left), true) => Ok(Items { reader: self, left }),
            _ => Err(Mismatch),
        }
    }

    /// Passes over one value, however deep.
    fn skip(&mut self) -> Result<()> {
        let mut left = 1_usize;
        while left > 0 {
            left = (left - 1).saturating_add(match self.token()? {
                Token::Array(length) => length,
                Token::Map(length) => length.saturating_mul(2),
                _ => 0,
            });
        }
        Ok(())
    }

    /// Takes the next byte, if it is this marker.
    fn has(&mut self, marker: Marker) -> bool {
        self.0.strip_prefix(&[marker.to_u8()]).map(|rest| self.0 = rest).is_some()
    }
}

/// Methods of [`Deserializer`], each group with the one call that serves it.
macro_rules! read_as {
    ($($($method:ident($($unused:ty),*))+ => |$reader:ident, $visitor:ident| $body:expr;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, $(_: $unused,)* $visitor: V) -> Result<V::Value> {
            let $reader = self;
            $body
        }
    )+)*};
}

type Names = &'static [&'static str];

impl<'de> Deserializer<'de> for &mut Reader<'de> {
    type Error = Mismatch;

    read_as! {
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() => |it, to| to.visit_u64(it.whole()?);
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() => |it, to| to.visit_i64(it.whole()?);
        deserialize_f32() deserialize_f64() => |it, to| to.visit_f64(it.real()?);
        deserialize_bool() => |it, to| if let Token::Flag(flag) = it.token()? { to.visit_bool(flag) } else { Err(Mismatch) };
        deserialize_char() deserialize_str() deserialize_string() deserialize_identifier() => |it, to| to.visit_str(it.text()?);
        deserialize_bytes() deserialize_byte_buf() => |it, to| to.visit_bytes(it.bytes()?);
        deserialize_option() => |it, to| if it.has(Marker::Null) { to.visit_none() } else { to.visit_some(it) };
        deserialize_newtype_struct(&'static str) => |it, to| to.visit_newtype_struct(it);
        deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize) => |it, to| to.visit_seq(it.items(false)?);
        deserialize_map() deserialize_struct(&'static str, Names) => |it, to| to.visit_map(it.items(true)?);
        // A variant with data is a map of one entry, and one without is its name.
        deserialize_enum(&'static str, Names) => |it, to| to.visit_enum(Items { left: it.has(Marker::FixMap(1)).into(), reader: it });
        deserialize_any() deserialize_ignored_any() deserialize_unit() deserialize_unit_struct(&'static str) => |it, to| it.skip().and(to.visit_unit());
    }
}

/// The elements of an array, the entries of a map, or the data of a variant.
struct Items<'a, 'de> {
    reader: &'a mut Reader<'de>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Items<'_, 'de> {
    type Error = Mismatch;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Items<'_, 'de> {
    type Error = Mismatch;

    fn next_key_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<T::Value> {
        seed.deserialize(&mut *self.reader)
    }
}

impl<'de> de::EnumAccess<'de> for Items<'_, 'de> {
    type Error = Mismatch;
    type Variant = Self;

    fn variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<(T::Value, Self)> {
        Ok((seed.deserialize(&mut *self.reader)?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Items<'_, 'de> {
    type Error = Mismatch;

    fn unit_variant(self) -> Result<()> {
        if self.left == 0 { Ok(()) } else { Err(Mismatch) }
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(mut self, seed: T) -> Result<T::Value> {
        de::SeqAccess::next_element_seed(&mut self, seed)?.ok_or(Mismatch)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.reader.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, _: Names, visitor: V) -> Result<V::Value> {
        self.reader.deserialize_map(visitor)
    }
}

#[test]
fn it_reads_what_rmp_serde_writes_and_passes_over_unknown_fields() {
    #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    enum Shape {
        Plain,
        One(Option<u64>),
        Two(i64, f32),
        Named { text: String },
    }
    let text = "é".repeat(200);
    let shapes = vec![
        Shape::Plain,
        Shape::One(None),
        Shape::One(Some(u64::MAX)),
        Shape::Two(-200, 0.1),
        Shape::Two(i64::MIN, -1.0),
        Shape::Named { text },
    ];
    let bytes = rmp_serde::to_vec_named(&shapes).unwrap();
    assert_eq!(from_slice(&bytes), Some(shapes));
    assert!((0..bytes.len()).all(|cut| from_slice::<Vec<Shape>>(&bytes[..cut]).is_none()));

    let later = std::collections::BTreeMap::from([("a", vec![vec![1, 2], vec![]]), ("z", vec![])]);
    assert_eq!(from_slice(&rmp_serde::to_vec_named(&later).unwrap()), Some(crate::Summary::default()));
}
