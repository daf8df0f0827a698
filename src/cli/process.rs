//! The life of the process: a stack deep enough for any spec, signals, panics and the exit.

use crate::engine::{Outcome, Verdict};
use crate::explicit::space::STACK_BYTES;
use crate::report::stream::{self, Stream};
use crate::report::without_search;
use crate::source::Diagnostic;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

/// Runs `command` and exits with the code that it gives. A fault of ours goes to `report`, and gives `fault_code`.
pub fn run(
    command: impl FnOnce() -> u8 + Send + 'static,
    fault_code: u8,
    report: impl Fn(&Outcome) + Copy + Send + Sync + 'static,
) -> ! {
    let fail = move |diagnostic| -> ! {
        // Where several threads fail at once, one reports and the others wait here.
        static REPORTED: OnceLock<()> = OnceLock::new();
        REPORTED.get_or_init(|| report(&without_search(Verdict::SystemError, vec![diagnostic])));
        exit(fault_code, fault_code)
    };
    // Unwinding could leave the other workers waiting for this one for ever.
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map_or(String::new(), |place| format!(" at {place}"));
        let message = format!("internal error{place}: {}", panic.payload_as_str().unwrap_or("no message"));
        fail(Diagnostic::error(None, message).with_note(None, "this is a bug in kripke, not in the specification"))
    }));
    match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || exit(command(), fault_code)) {
        Ok(_) => loop {
            std::thread::park();
        },
        Err(error) => {
            let message = format!("cannot start a thread with {} MiB of address space: {error}", STACK_BYTES >> 20);
            fail(Diagnostic::error(None, message))
        }
    }
}

fn exit(code: u8, fault_code: u8) -> ! {
    if let Some(error) = stream::failure() {
        Stream::Err.verbatim(&format!("error: cannot write to standard output: {error}\n"));
        std::process::exit(fault_code.into())
    }
    std::process::exit(code.into())
}

/// A flag that Ctrl-C and SIGTERM set. A second Ctrl-C ends the process at once.
pub fn cancel_on_signals() -> Arc<AtomicBool> {
    let cancel = Arc::new(AtomicBool::new(false));
    flag::register_conditional_default(SIGINT, cancel.clone())
        .and_then(|_| flag::register(SIGINT, cancel.clone()))
        .and_then(|_| flag::register(SIGTERM, cancel.clone()))
        .expect("these signals can be caught");
    cancel
}

/// Leaves `value` to the exit, which frees it faster than dropping would.
pub fn keep<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}
