//! Text for a terminal or a CI log. Print it with `output::print_styled`.

use anstyle::{AnsiColor, Style};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();

/// One line that neither a terminal nor a CI runner takes for a command.
pub fn safe(text: &str) -> String {
    let shown = super::visible(text);
    // GitHub's runner obeys a line that begins with two colons, however it is indented.
    if shown.trim_start().starts_with("::") { shown.replacen("::", "\\::", 1) } else { shown }
}

/// The [`safe`] form of `text`, in `style`.
pub fn styled(text: &str, style: Style) -> String {
    format!("{style}{}{style:#}", safe(text))
}

#[test]
fn commands_become_text() {
    assert_eq!(safe("a\x1b[2J\n::error::b\u{202e}"), r"a\u{1b}[2J\n::error::b\u{202e}");
    assert_eq!(safe("  ::add-mask::x ##[error]y"), r"  \::add-mask::x ## [error]y");
    assert_eq!(safe("m_weno::s_weno µ"), "m_weno::s_weno µ");
}
