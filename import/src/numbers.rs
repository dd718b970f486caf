//! Numbers as tools and spreadsheets write them, in any locale.

use std::borrow::Cow;

/// Which of the point and the comma is a file's decimal mark. The other separates thousands.
///
/// Most numbers tell that by themselves. Only one mark before exactly three digits, as in `12.125`, does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Ambiguous;

/// What the numbers of a file have shown of its decimal mark.
#[derive(Default)]
pub struct Clues {
    /// From a number with thousands separators, which settles it.
    by_grouping: Option<DecimalMark>,
    has_decimal_comma: bool,
    has_decimal_point: bool,
}

impl DecimalMark {
    fn symbol(self) -> char {
        if self == DecimalMark::Point { '.' } else { ',' }
    }

    fn other(self) -> DecimalMark {
        if self == DecimalMark::Point { DecimalMark::Comma } else { DecimalMark::Point }
    }

    /// `text` as `parse` takes it, if it is well formed with this decimal mark.
    fn read(self, text: &str) -> Option<String> {
        let (whole, fraction) = text.split_at(text.find(self.symbol()).unwrap_or(text.len()));
        let groups: Vec<&str> = whole.split(|c: char| c == self.other().symbol() || is_spacer(c)).collect();
        let leading = groups[0].trim_start_matches('-');
        let is_grouped = (1..=3).contains(&leading.len())
            && !leading.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let plain = groups.concat() + &fraction.replacen(self.symbol(), ".", 1);
        ((groups.len() == 1 || is_grouped) && plain.parse::<f64>().is_ok()).then_some(plain)
    }
}

/// Separates thousands in French and Swiss locales, and is never a decimal mark.
fn is_spacer(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\'' | '’')
}

/// `text` without thousands separators, and with a decimal point. Anything but a number stays as it is.
///
/// `mark_of_file` is asked only if the number can be read in two ways.
pub fn plain(text: &str, mark_of_file: impl FnOnce() -> Option<DecimalMark>) -> Result<Cow<'_, str>, Ambiguous> {
    if text.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(text.into());
    }
    Ok(match [DecimalMark::Point, DecimalMark::Comma].map(|mark| mark.read(text)) {
        [Some(by_point), Some(by_comma)] if by_point != by_comma => {
            if mark_of_file().ok_or(Ambiguous)? == DecimalMark::Point { by_point } else { by_comma }.into()
        }
        [Some(only), _] | [_, Some(only)] => only.into(),
        [None, None] => text.into(),
    })
}

impl Clues {
    pub fn observe(&mut self, text: &str) {
        let mark = match [DecimalMark::Point, DecimalMark::Comma].map(|mark| mark.read(text).is_some()) {
            [true, false] => DecimalMark::Point,
            [false, true] => DecimalMark::Comma,
            _ => return,
        };
        if text.contains(mark.other().symbol()) {
            self.by_grouping.get_or_insert(mark);
        }
        self.has_decimal_comma |= mark == DecimalMark::Comma;
        // A version, such as a compute capability of 9.0, has a point in every locale.
        self.has_decimal_point |= mark == DecimalMark::Point && text.len() > 3;
    }

    pub fn is_settled(&self) -> bool {
        self.by_grouping.is_some()
    }

    /// A comma outweighs a point, because ncu prints some columns with a point whatever the locale.
    pub fn decimal_mark(&self) -> Option<DecimalMark> {
        let comma = self.has_decimal_comma.then_some(DecimalMark::Comma);
        self.by_grouping.or(comma).or(self.has_decimal_point.then_some(DecimalMark::Point))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<const N: usize>(texts: [&str; N]) -> [Result<String, Ambiguous>; N] {
        let mut clues = Clues::default();
        texts.iter().for_each(|text| clues.observe(text));
        texts.map(|text| plain(text, || clues.decimal_mark()).map(Cow::into_owned))
    }

    #[test]
    fn each_locale_gives_the_same_numbers() {
        let files = [
            ["6,190,944", "2,048", "48.35", "1.500000"],
            ["6.190.944", "2.048", "48,35", "1.500000"],
            ["6190944", "2.048", "48,35", "1.500000"],
            ["6\u{202f}190\u{202f}944", "2 048", "48,35", "1.500000"],
            ["6.190944E+06", "2048", "48.35", "1.500"],
        ];
        for texts in files {
            assert_eq!(read(texts).map(|text| text.unwrap().parse()), [6_190_944.0, 2048.0, 48.35, 1.5].map(Ok));
        }
    }

    #[test]
    fn what_no_other_number_settles_is_refused() {
        let [ambiguous, others @ ..] = read(["12.125", "9.0", "5000000000", "n/a", "127.0.0.1"]);
        assert_eq!(ambiguous, Err(Ambiguous));
        assert_eq!(others.map(Result::unwrap), ["9.0", "5000000000", "n/a", "127.0.0.1"]);
    }
}
