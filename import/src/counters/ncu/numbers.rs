//! Numbers as ncu prints them: in the user's locale, and in units that change from row to row.

/// What a file's numbers show of its locale.
///
/// Only one mark before exactly three digits can be read in two ways. ncu never prints three decimals, so `2.048` is
/// 2,048, unless a spreadsheet dropped the zeros of `2.048000`: then other numbers show that mark as the decimal one.
#[derive(Default)]
pub struct Locale {
    /// For the point and the comma.
    is_decimal: [bool; 2],
    groups: [bool; 2],
}

const MARKS: [char; 2] = ['.', ','];

impl Locale {
    pub fn observe(&mut self, text: &str) {
        let Some((mark, whole, fraction)) = last_mark(text) else { return };
        self.groups[mark] |= whole.contains(MARKS[mark]);
        self.groups[1 - mark] |= whole.contains(MARKS[1 - mark]);
        // Scaled raw pages have six decimals after a point in every locale.
        self.is_decimal[mark] |= !matches!(fraction.len(), 3 | 6);
    }

    /// `None` for anything but a number, such as `n/a`.
    pub fn parse(&self, text: &str) -> Option<f64> {
        let digits =
            |text: &str| text.replace(|c: char| MARKS.contains(&c) || c.is_whitespace() || "'’".contains(c), "");
        let plain = match last_mark(text) {
            None => return text.parse().or_else(|_| digits(text).parse()).ok().filter(|it: &f64| it.is_finite()),
            Some((mark, whole, fraction)) => {
                let could_group = fraction.len() == 3 && (1..=3).contains(&whole.len()) && whole != "0";
                let groups =
                    whole.contains(MARKS[mark]) || could_group && (self.groups[mark] || !self.is_decimal[mark]);
                format!("{}{}{fraction}", digits(whole), if groups { "" } else { "." })
            }
        };
        plain.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

/// Which mark comes last, and the text before and after it.
fn last_mark(text: &str) -> Option<(usize, &str, &str)> {
    let at = text.rfind(MARKS)?;
    Some((usize::from(text[at..].starts_with(',')), &text[..at], &text[at + 1..]))
}

/// What turns a value into nanoseconds, bytes or counts, each per second or cycle, or a percentage into a share.
pub fn scale(unit: &str) -> f64 {
    let (above, below) = unit.split_once('/').unwrap_or((unit, ""));
    let nanoseconds = |unit: &str| match unit {
        "ns" | "nsecond" => Some(1.0),
        "us" | "µs" | "usecond" => Some(1e3),
        "ms" | "msecond" => Some(1e6),
        "s" | "second" => Some(1e9),
        _ => None,
    };
    let prefix = match above.split_at_checked(1) {
        Some(("%", "")) => 0.01,
        Some((prefix, "byte" | "hz" | "Hz" | "B" | "cycle" | "inst" | "sector")) => {
            "KMGT".find(&prefix.to_uppercase()).map_or(1.0, |power| 1e3_f64.powi(power as i32 + 1))
        }
        _ => 1.0,
    };
    nanoseconds(above).unwrap_or(prefix) * nanoseconds(below).map_or(1.0, |ns| 1e9 / ns)
}

#[test]
fn each_locale_gives_the_same_numbers() {
    let files = [
        ["6,190,944", "2,048", "48.35", "1.500000"],
        ["6.190.944", "2.048", "48,35", "1.500000"],
        ["6\u{202f}190\u{202f}944", "2 048", "48,35", "1.500000"],
        ["6.190944E+06", "2048", "48.35", "1.500"],
    ];
    for texts in files {
        let mut locale = Locale::default();
        texts.iter().for_each(|text| locale.observe(text));
        assert_eq!(texts.map(|text| locale.parse(text)), [6_190_944.0, 2048.0, 48.35, 1.5].map(Some));
        assert_eq!(["n/a", "nan", ""].map(|text| locale.parse(text)), [None; 3]);
    }
    assert_eq!(["usecond", "Gbyte/s", "cycle/nsecond", "Kbyte/block", "%"].map(scale), [1e3, 1e9, 1e9, 1e3, 0.01]);
}
