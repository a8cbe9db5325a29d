// SPDX-License-Identifier: MIT
//! Keeps bellperson's own locks from shutting out its claim.
//!
//! bellperson blocks on the file for all cards only when `BELLPERSON_GPUS_PER_LOCK` is not a
//! number. So at load that case becomes a count larger than any host's, which to a claim means
//! the same. Zero would do too, but child processes would inherit it and run unlocked.

use std::env;
use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::{AtomicBool, Ordering};

const VARIABLE: &str = "BELLPERSON_GPUS_PER_LOCK";
const ALL_CARDS: &str = "4096";

static WAS_MALFORMED: AtomicBool = AtomicBool::new(false);

#[used]
#[link_section = ".init_array"]
static CONSTRUCTOR: extern "C" fn() = at_load;

extern "C" fn at_load() {
    if bellperson_locks_all_cards() {
        WAS_MALFORMED.store(env::var_os(VARIABLE).is_some(), Ordering::Relaxed);
        env::set_var(VARIABLE, ALL_CARDS);
    }
}

/// A linker takes from a static library only what is referred to.
pub fn keep_constructor() {
    std::hint::black_box(&CONSTRUCTOR);
}

/// After load, this is true only if the program has changed the variable.
pub fn bellperson_locks_all_cards() -> bool {
    !env::var(VARIABLE).is_ok_and(|count| count.parse::<usize>().is_ok())
}

/// Unlocks the file for all cards, if bellperson has taken it after all. To queue while holding it
/// would deadlock with any claim ahead, which waits for that file and keeps its place.
pub fn undo_lock_on_all_cards() -> io::Result<()> {
    if !bellperson_locks_all_cards() {
        return Ok(());
    }
    for entry in fs::read_dir("/proc/self/fd")?.flatten() {
        let Ok(descriptor) = entry.file_name().to_string_lossy().parse() else {
            continue;
        };
        let path = fs::read_link(entry.path()).unwrap_or_default();
        // Other threads may have it open too, but only the caller's descriptor has it exclusively.
        let info =
            || fs::read_to_string(format!("/proc/self/fdinfo/{descriptor}")).unwrap_or_default();
        if path.ends_with("bellman.gpu.lock") && info().contains(" WRITE ") {
            // SAFETY: the caller keeps the descriptor open, and may unlock it again.
            unsafe { libc::flock(descriptor, libc::LOCK_UN) };
            // Another thread may hold it by now, and will undo that itself.
            break;
        }
    }
    Ok(())
}

/// At load there was no logger to tell.
pub fn warn_if_malformed() {
    if WAS_MALFORMED.swap(false, Ordering::Relaxed) {
        log::warn!("{VARIABLE} is not a number; taking all cards");
    }
}

/// Until the result is dropped, claims don't count the priority file's holder as urgent.
///
/// This is the record lock with which libgpusched marks its own hold on that file.
pub fn mark_priority_file() -> io::Result<File> {
    let file = File::open(env::temp_dir().join("bellman.priority.lock"))?;
    let mark = libc::flock {
        l_type: libc::F_RDLCK as _,
        l_whence: libc::SEEK_SET as _,
        l_start: 0,
        l_len: 1,
        l_pid: 0,
    };
    // SAFETY: the descriptor is open, and the command reads one struct flock.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &mark) } {
        0 => Ok(file),
        _ => Err(io::Error::last_os_error()),
    }
}
