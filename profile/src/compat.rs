//! Reads what earlier releases stored in another form.

use crate::Loss;

/// Release 0.1.0 stored a loss only as its message.
pub(crate) fn loss_in(message: &str) -> Option<Loss> {
    if message.contains("files are cut off") {
        Some(Loss::CutOff)
    } else {
        message.contains("cut off").then_some(Loss::Damaged)
    }
}
