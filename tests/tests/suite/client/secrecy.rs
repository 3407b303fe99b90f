//! What a log may hold.

use std::fmt::{Debug, Write};
use std::sync::Mutex;
use std::thread::{self, ThreadId};

use bw_runtime::protocol::ServerMessage;
use bw_runtime::{Config, EntityId};
use bw_tests::KEY;
use tracing::field::Field;
use tracing::{Event, Metadata, Subscriber, span};

use super::scripted::{CIPHER_KEY, LOGIN_KEY, PASSWORD, SESSION_KEY, Scripted, base_app};

static LOG: Mutex<String> = Mutex::new(String::new());

/// Writes down every field of one thread's events and spans.
struct Everything(ThreadId);

fn note(field: &Field, value: &dyn Debug) {
    writeln!(LOG.lock().unwrap(), "{field}={value:?}").unwrap();
}

impl Subscriber for Everything {
    fn register_callsite(&self, _: &'static Metadata<'static>) -> tracing::subscriber::Interest {
        tracing::subscriber::Interest::sometimes()
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        thread::current().id() == self.0
    }

    fn new_span(&self, attributes: &span::Attributes<'_>) -> span::Id {
        attributes.record(&mut note);
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, values: &span::Record<'_>) {
        values.record(&mut note);
    }

    fn event(&self, event: &Event<'_>) {
        event.record(&mut note);
    }

    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}

    fn enter(&self, _: &span::Id) {}

    fn exit(&self, _: &span::Id) {}
}

#[test]
fn tracing_and_debug_output_hold_no_password_or_key() {
    tracing::subscriber::set_global_default(Everything(thread::current().id())).unwrap();
    let config = Config::new(KEY.public_key());
    let failure = Scripted::logging_on(config.clone()).run_to_end();
    let mut client = Scripted::online(config.clone());
    client.deliver([vec![0; 16]]);
    client.say(ServerMessage::Control { id: EntityId(9), is_on: true });
    let session = format!("{:?} {:?}", client.session, client.session.world());
    client.say(ServerMessage::SwitchBaseApp { address: base_app(), resets: false });
    let end = client.run_to_end();

    let log =
        format!("{} {config:?} {session} {failure:?} {end:?} {:?}", LOG.lock().unwrap(), *KEY);
    for news in ["logging on", "login failed", "logged on", "dropped", "skipped", "logged off"] {
        assert!(log.contains(&format!("message={news}")), "{news:?} is missing from {log}");
    }
    let numbers = [LOGIN_KEY, SESSION_KEY].map(|key| [key.to_string(), format!("{key:x}")]);
    let bytes = [PASSWORD.as_bytes(), &CIPHER_KEY].map(|bytes| {
        let list = format!("{:?}", &bytes[..4]).replace(']', "");
        [String::from_utf8_lossy(bytes).into(), hex::encode(bytes), list]
    });
    for secret in numbers.iter().flatten().chain(bytes.iter().flatten()) {
        assert!(!log.contains(secret), "{secret} is in {log}");
    }
}
