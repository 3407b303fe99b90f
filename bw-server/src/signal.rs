//! Ctrl-C and other signals, as a request to stop in good order.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use crate::ServerError;

/// The exit status that shells give a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

/// Those who wait for a signal, once the process's one handler is installed.
static LISTENERS: Mutex<Option<Vec<Weak<Listener>>>> = Mutex::new(None);

struct Listener {
    is_requested: AtomicBool,
    notify: Box<dyn Fn() + Send + Sync>,
}

/// While one of these exists, Ctrl-C, `SIGTERM` and a hang-up only ask the program to stop.
///
/// A hang-up that is being ignored, as under `nohup`, stays ignored. On Windows, closing the console
/// is such a request too, and the system then allows five seconds.
///
/// A program with its own loop uses it to save before it ends:
///
/// ```no_run
/// # fn play(mut server: bw_server::Server<impl bw_server::Game>) -> Result<(), bw_server::ServerError> {
/// let stop = bw_server::StopSignal::catch()?;
/// while !stop.is_requested() {
///     server.poll(std::time::Duration::from_millis(100))?;
/// }
/// server.stop()?;
/// # Ok(())
/// # }
/// ```
pub struct StopSignal(Arc<Listener>);

impl StopSignal {
    /// Starts to listen. On Unix, it fails if the program has given `ctrlc` a handler of its own.
    pub fn catch() -> Result<Self, ServerError> {
        Self::catch_with(|| {})
    }

    /// Starts to listen, and calls `notify` on another thread at each signal.
    pub fn catch_with(notify: impl Fn() + Send + Sync + 'static) -> Result<Self, ServerError> {
        let mut listeners = LISTENERS.lock().unwrap_or_else(PoisonError::into_inner);
        if listeners.is_none() {
            install_handler().map_err(ServerError::io("cannot catch Ctrl-C"))?;
        }
        let listener = Arc::new(Listener { is_requested: false.into(), notify: Box::new(notify) });
        let listeners = listeners.get_or_insert_default();
        listeners.retain(|other| other.strong_count() > 0);
        listeners.push(Arc::downgrade(&listener));
        Ok(Self(listener))
    }

    /// Whether a signal has come since this was made.
    pub fn is_requested(&self) -> bool {
        self.0.is_requested.load(Ordering::SeqCst)
    }
}

fn handle() {
    let listeners = LISTENERS.lock().unwrap_or_else(PoisonError::into_inner);
    let alive = Vec::from_iter(listeners.iter().flatten().filter_map(Weak::upgrade));
    drop(listeners);
    // The handler cannot be taken out again, so it ends the program as the signal would have.
    if alive.is_empty() {
        std::process::exit(INTERRUPTED);
    }
    for listener in alive {
        listener.is_requested.store(true, Ordering::SeqCst);
        (listener.notify)();
    }
}

#[cfg(windows)]
#[expect(unsafe_code)]
fn install_handler() -> io::Result<()> {
    use windows_sys::Win32::System::Console::{
        CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler,
    };

    /// Windows runs this on a thread of its own.
    extern "system" fn on_console_event(event: u32) -> i32 {
        handle();
        if matches!(event, CTRL_C_EVENT | CTRL_BREAK_EVENT) {
            return 1;
        }
        // After a close or a shutdown, Windows ends the process as soon as this returns.
        loop {
            std::thread::park();
        }
    }

    // SAFETY: The handler is a function, so it stays valid, and it may run on any thread.
    let is_installed = unsafe { SetConsoleCtrlHandler(Some(on_console_event), 1) } != 0;
    if is_installed { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// `ctrlc` takes the hang-up even if it was being ignored, and no safe function can tell that.
#[cfg(unix)]
#[expect(unsafe_code)]
fn install_handler() -> io::Result<()> {
    use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};

    let ignore = SigAction::new(SigHandler::SigIgn, SaFlags::empty(), SigSet::empty());
    // SAFETY: Ignoring a signal runs no code.
    let before = unsafe { sigaction(Signal::SIGHUP, &ignore) }?;
    let installed = ctrlc::set_handler(handle).map_err(io::Error::other);
    if installed.is_err() || matches!(before.handler(), SigHandler::SigIgn) {
        // SAFETY: This is the action that the process had a moment ago.
        unsafe { sigaction(Signal::SIGHUP, &before) }?;
    }
    installed
}
