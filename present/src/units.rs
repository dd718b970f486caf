//! Numbers as people read them: three figures, in the unit that fits.

/// `812 ns`, `7.00 µs`, `12.4 ms`, `101 s`.
pub fn duration(ns: f64) -> String {
    scaled(ns, &["ns", "µs", "ms", "s"])
}

/// A duration with its sign: `+620 µs`.
pub fn duration_change(ns: f64) -> String {
    format!("{}{}", if ns < 0.0 { "-" } else { "+" }, duration(ns.abs()))
}

/// In powers of 1000: `184 B`, `16.8 MB`.
pub fn bytes(count: f64) -> String {
    scaled(count, &["B", "kB", "MB", "GB", "TB"])
}

/// `21.4 GFLOP`.
pub fn flops(count: f64) -> String {
    scaled(count, &["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP"])
}

/// A figure in a unit of the user's own, which may be empty: `1.52 ns`, `48,200`, `3.10e-7`.
pub fn quantity(value: f64, unit: &str) -> String {
    let number = match value.abs() {
        size if size != 0.0 && !(1e-3..1e9).contains(&size) => format!("{value:.2e}"),
        size if size >= 100.0 => count(value.round() as u64),
        size => format!("{value:.*}", (2.0 - size.max(1e-3).log10().floor()) as usize),
    };
    format!("{number} {unit}").trim_end().to_owned()
}

/// `16,384`.
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<&str> = digits.as_bytes().rchunks(3).rev().filter_map(|group| str::from_utf8(group).ok()).collect();
    groups.join(",")
}

/// A mean of counts: `3`, `0.05`, `1,200`.
pub fn rate(number: f64) -> String {
    match number {
        _ if number > 0.0 && number < 0.005 => "<0.01".to_owned(),
        _ if number >= 10.0 || (number - number.round()).abs() < 0.005 => count(number.round() as u64),
        _ => format!("{number:.2}"),
    }
}

/// `1 call`, `0.05 calls`.
pub fn rate_of(number: f64, noun: &str) -> String {
    format!("{} {noun}{}", rate(number), if rate(number) == "1" { "" } else { "s" })
}

/// A share, where 1 is `100%`: `4.2%`, `81%`.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.0005 {
        return "<0.1%".to_owned();
    }
    let text = format!("{:.*}", usize::from(share.abs() < 0.0995), share * 100.0);
    format!("{}%", text.strip_suffix(".0").unwrap_or(&text))
}

/// A change, where 0.1 is `+10.0%`.
pub fn percent_change(change: f64) -> String {
    let change = if change.abs() < 0.0005 { 0.0 } else { change };
    format!("{:+.*}%", usize::from(change.abs() < 0.9995), change * 100.0)
}

/// `+5.2% to +11%`
pub fn interval(ends: [f64; 2]) -> String {
    ends.map(signed_percent).join(" to ")
}

pub(crate) fn signed_percent(change: f64) -> String {
    format!("{}{}", if change < 0.0 { '-' } else { '+' }, percent((change.abs() * 1e3).round() / 1e3))
}

/// `16,384` or `64×64×2`.
pub fn dimensions(sizes: [u32; 3]) -> String {
    let used = sizes.iter().rposition(|&size| size != 1).map_or(1, |last| last + 1);
    sizes[..used].iter().map(|&size| count(size.into())).collect::<Vec<_>>().join("×")
}

/// `1 rank`, `4 ranks`.
pub fn plural(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    let decimals = match value.abs() {
        size if unit == 0 && !(0.005..0.995).contains(&size) => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$} {}", units[unit])
}

#[test]
fn numbers_keep_three_figures_across_unit_boundaries() {
    assert_eq!(
        [812.0, 999.6, 9_996.0, 12.44e6, 4e12].map(duration),
        ["812 ns", "1.00 µs", "10.0 µs", "12.4 ms", "4000 s"]
    );
    assert_eq!([bytes(16_777_216.0), count(1_234_567), rate(0.05), rate(3.0)], ["16.8 MB", "1,234,567", "0.05", "3"]);
    assert_eq!([percent(0.03), percent(0.042), percent(0.814), percent_change(-0.095)], ["3%", "4.2%", "81%", "-9.5%"]);
    assert_eq!([rate(0.001), percent(1e-5), duration(0.3), signed_percent(1e-5)], ["<0.01", "<0.1%", "0.30 ns", "+0%"]);
    assert_eq!([dimensions([16384, 1, 1]), dimensions([1, 8, 1])], ["16,384", "1×8"]);
}
