//! What the person who builds must be told, whether or not the build succeeds.

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub fn so_far() -> MutexGuard<'static, Vec<String>> {
    static NOTICES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    NOTICES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Shows a warning when the build script ends.
pub fn warn(message: impl Display) {
    let (message, mut notices) = (message.to_string().replace('\n', " "), so_far());
    if !notices.contains(&message) {
        notices.push(message);
    }
}
