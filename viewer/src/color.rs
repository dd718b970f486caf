//! The colour of a name, the same in every table, chart and timeline.

use warplens_analysis::names;
use warplens_profile::stable_hash;

/// Text on any colour of the palette.
pub const INK: &str = "#10151c";

/// Mid tones, so that one palette serves both themes. They differ in lightness as well as hue, which helps
/// people with protanopia or deuteranopia. Names outnumber them, so colour is a hint and never the only clue.
const PALETTE: [&str; 16] = [
    "#a2bffa", "#82a0db", "#a8dbfe", "#7bdadd", "#5eafa7", "#86c7a1", "#bee0b4", "#d7d087", "#ab9e58", "#dcb377",
    "#b6937f", "#e29c85", "#f2b9c4", "#d68fa9", "#b08cc0", "#b6add4",
];

/// A CSS colour for a name as the trace spells it.
pub fn of(name: &str) -> &'static str {
    // The line in a kernel's name becomes a word of its own, so that an edit does not change its colour.
    let short =
        name.contains(|c: char| c.is_ascii_digit()).then(|| names::short_kernel(name)).filter(|it| it.contains(':'));
    let name = short.as_deref().unwrap_or(name);
    // Counters do not count, so `step 17`, `step 18` and their row `step N` are alike.
    let is_counter = |word: &str| word == "N" || word.bytes().all(|byte| byte.is_ascii_digit());
    let words = name.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let hash = words.filter(|word| !is_counter(word)).fold(0u64, |hash, word| hash.rotate_left(5) ^ stable_hash(word));
    // The hash's low bits depend on few bits of each letter, so the high ones are mixed in.
    PALETTE[((hash ^ (hash >> 32)) % PALETTE.len() as u64) as usize]
}

/// The same colour as red, green and blue.
pub fn rgb(name: &str) -> [u8; 3] {
    let [_, red, green, blue] = u32::from_str_radix(&of(name)[1..], 16).unwrap_or_default().to_be_bytes();
    [red, green, blue]
}

#[test]
fn counters_share_a_colour_and_numbered_regions_do_not() {
    assert_eq!([of("step 17"), of("step 18")], [of("step N"); 2]);
    assert_eq!(of("m_weno_s_weno_821_gpu"), of("m_weno_s_weno_833_gpu"));
    assert_ne!(of("invoke_0"), of("invoke_1"));
    let [red, green, blue] = rgb("saxpy");
    assert_eq!(format!("#{red:02x}{green:02x}{blue:02x}"), of("saxpy"));
}
