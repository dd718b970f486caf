//! ncu's units, which change from row to row.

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
fn units_become_nanoseconds_bytes_and_shares() {
    assert_eq!(["usecond", "Gbyte/s", "cycle/nsecond", "Kbyte/block", "%"].map(scale), [1e3, 1e9, 1e9, 1e3, 0.01]);
}
