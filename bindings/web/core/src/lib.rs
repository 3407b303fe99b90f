//! A [`Session`] for JavaScript. The package's `client.ts` gives it sockets, time and a worker.

mod events;
mod values;

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use bw_runtime::dynamic::Embedded;
use bw_runtime::login::{Cancellation, cuckoo};
use bw_runtime::protocol::Side;
use bw_runtime::session::{JobId, LinkId, Output, Session};
use bw_runtime::{
    AnyEntity, Config, Direction, EntityId, Motion, Pose, PublicKey, Status, Transport,
};
use js_sys::{Array, Function};
use wasm_bindgen::prelude::*;

use self::events::Events;

#[wasm_bindgen]
extern "C" {
    /// Does what the session needs done. No method may call the core.
    #[wasm_bindgen(typescript_type = "import('./sockets.js').Host")]
    pub type Host;

    #[wasm_bindgen(method)]
    fn open(this: &Host, link: u32, url: &str, base_app: Option<String>);
    #[wasm_bindgen(method)]
    fn send(this: &Host, link: u32, bytes: Vec<u8>);
    #[wasm_bindgen(method)]
    fn close(this: &Host, link: u32);
    #[wasm_bindgen(method)]
    fn solve(this: &Host, job: u32, kind: &str, data: Vec<u8>);
}

#[wasm_bindgen]
pub struct Core {
    session: Session<Embedded>,
    events: Events,
    /// The open links and the latest job, with the numbers that JavaScript knows them by.
    links: Vec<(u32, LinkId)>,
    job: Option<(u32, JobId)>,
    last_number: u32,
}

#[wasm_bindgen]
impl Core {
    /// `challenges` names the game's own types of challenge, which the host solves.
    #[wasm_bindgen(constructor)]
    pub fn new(
        definitions: &[u8],
        public_key: Option<String>,
        allows_unencrypted_login: bool,
        timeout: f64,
        challenges: Vec<String>,
        events: Events,
    ) -> Result<Core, JsError> {
        let mut config = Config {
            public_key: public_key.map(|pem| PublicKey::from_pem(&pem)).transpose()?,
            allows_unencrypted_login,
            transport: Transport::Hosted,
            timeout: Duration::try_from_secs_f64(timeout)?,
            ..Config::default()
        };
        for kind in challenges {
            let elsewhere = |_: &[u8], _: &Cancellation| Err("the host solves it".into());
            config.challenges.push((kind, Arc::new(elsewhere)));
        }
        let session = Session::new(Embedded::from_bytes(definitions)?, config);
        Ok(Self { session, events, links: Vec::new(), job: None, last_number: 0 })
    }

    #[wasm_bindgen(js_name = logOn)]
    pub fn log_on(&mut self, url: &str, user: &str, password: &str) -> Result<(), JsError> {
        Ok(self.session.log_on(url, user, password)?)
    }

    #[wasm_bindgen(js_name = logOff)]
    pub fn log_off(&mut self) {
        self.session.log_off();
    }

    pub fn flush(&mut self) {
        self.session.flush();
    }

    #[wasm_bindgen(js_name = beginFrame)]
    pub fn begin_frame(&mut self, now: f64, dt: f64) {
        self.session.begin_frame(Duration::from_secs_f64(now), Duration::from_secs_f64(dt));
    }

    pub fn receive(&mut self, link: u32, mut bytes: Vec<u8>) {
        if let Some(link) = self.link(link) {
            self.session.receive(link, &mut bytes, &mut self.events);
        }
    }

    pub fn closed(&mut self, link: u32, was_clean: bool) {
        let kind = if was_clean { ErrorKind::UnexpectedEof } else { ErrorKind::ConnectionAborted };
        if let Some(link) = self.link(link) {
            self.session.closed(link, &kind.into(), &mut self.events);
        }
    }

    #[wasm_bindgen(js_name = openFailed)]
    pub fn open_failed(&mut self, link: u32, reason: String) {
        if let Some(link) = self.link(link) {
            self.session.open_failed(link, &io::Error::other(reason), &mut self.events);
        }
    }

    #[wasm_bindgen(js_name = setBacklogged)]
    pub fn set_backlogged(&mut self, link: u32, is_backlogged: bool) {
        if let Some(link) = self.link(link) {
            self.session.set_backlogged(link, is_backlogged);
        }
    }

    /// Without a solution, `failure` says why there is none.
    pub fn solved(&mut self, job: u32, solution: Option<Vec<u8>>, failure: String) {
        if let Some((_, job)) = self.job.take_if(|(number, _)| *number == job) {
            self.session.solved(job, solution.ok_or(failure), &mut self.events);
        }
    }

    #[wasm_bindgen(js_name = endFrame)]
    pub fn end_frame(&mut self, host: &Host) {
        // A failure has been told as an event.
        self.session.end_frame(&mut self.events).ok();
        self.session.transmit(|output| match output {
            Output::Connect { link, name, base_app } => {
                self.last_number += 1;
                self.links.push((self.last_number, link));
                host.open(self.last_number, name, base_app.map(|address| address.to_string()));
            }
            Output::Send { link, bytes } => {
                if let Some(&(number, _)) = self.links.iter().find(|(_, other)| *other == link) {
                    host.send(number, bytes.into());
                }
            }
            Output::Close { link } => {
                for (number, _) in self.links.extract_if(.., |(_, other)| *other == link) {
                    host.close(number);
                }
            }
            Output::Solve { job, puzzle } => {
                self.last_number += 1;
                self.job = Some((self.last_number, job));
                host.solve(self.last_number, &puzzle.kind().to_string(), puzzle.data().into());
            }
            _ => unreachable!("a hosted session opens no socket and looks up no name"),
        });
    }

    /// The time by which the next frame should run.
    pub fn deadline(&self) -> Option<f64> {
        self.session.deadline().map(|deadline| deadline.as_secs_f64())
    }

    #[wasm_bindgen(unchecked_return_type = "import('./types.js').Status")]
    pub fn status(&self) -> String {
        let name = match self.session.status() {
            Status::Offline => "offline",
            Status::LoggingOn => "loggingOn",
            Status::Online => "online",
            Status::Switching => "switching",
            Status::LoggingOff => "loggingOff",
        };
        name.into()
    }

    #[wasm_bindgen(js_name = serverTime)]
    pub fn server_time(&self) -> f64 {
        self.session.world().server_time()
    }

    /// The names of the methods that a type exposes on one side.
    pub fn exposed(&self, type_id: u16, is_cell: bool) -> Vec<String> {
        let Some(entity) = self.session.world().schema().entity_at(type_id) else { return vec![] };
        entity.methods(side(is_cell).into()).iter().map(|it| it.name().to_string()).collect()
    }

    pub fn place(&self, id: i32) -> Option<Vec<f64>> {
        self.session.world().entity(id).map(events::place)
    }

    pub fn call(&self, id: i32, is_cell: bool, name: &str, args: &Array) -> Result<(), JsError> {
        let entity = self.entity(id)?;
        let codecs = entity.world().schema().entity_at(entity.type_info().id);
        let method = codecs.and_then(|codecs| codecs.method(side(is_cell).into(), name));
        let mut codecs = method.into_iter().flat_map(|method| method.arg_codecs());
        let mut values = Vec::new();
        for arg in args.iter() {
            let value = codecs.next().map(|codec| values::from_js(codec, &arg)).transpose();
            let named =
                |reason| JsError::new(&format!("{}.{name}: {reason}", entity.type_info().name));
            values.push(value.map_err(named)?.unwrap_or_default());
        }
        Ok(entity.call(side(is_cell), name, &values)?)
    }

    /// `pose` is x, y, z, yaw, pitch and roll.
    #[wasm_bindgen(js_name = moveTo)]
    pub fn move_to(
        &self,
        id: i32,
        pose: &[f32],
        vehicle: i32,
        on_ground: bool,
    ) -> Result<(), JsError> {
        let [x, y, z, yaw, pitch, roll] = pose.try_into()?;
        let pose = Pose { position: [x, y, z].into(), direction: Direction { yaw, pitch, roll } };
        Ok(self.entity(id)?.move_to(Motion { pose, vehicle: EntityId(vehicle), on_ground })?)
    }

    #[wasm_bindgen(js_name = setTerrain)]
    pub fn set_terrain(&mut self, height: Function) {
        self.session.world_mut().set_terrain(move |space, x, z| {
            let height = height.call3(&JsValue::NULL, &space.0.into(), &x.into(), &z.into());
            height.ok()?.as_f64().map(|height| height as f32)
        });
    }

    #[wasm_bindgen(js_name = stopSmoothing)]
    pub fn stop_smoothing(&mut self) {
        self.session.world_mut().set_smoothing(|_| None);
    }

    fn link(&self, number: u32) -> Option<LinkId> {
        self.links.iter().find(|(other, _)| *other == number).map(|&(_, link)| link)
    }

    fn entity(&self, id: i32) -> Result<AnyEntity<'_, Embedded>, JsError> {
        self.session.world().entity(id).ok_or_else(|| JsError::new("the entity is gone"))
    }
}

fn side(is_cell: bool) -> Side {
    if is_cell { Side::Cell } else { Side::Base }
}

/// Solves a `cuckoo_cycle` challenge. It takes seconds, so a worker calls it.
#[wasm_bindgen(js_name = solveCuckoo)]
pub fn solve_cuckoo(challenge: &[u8]) -> Result<Vec<u8>, JsError> {
    cuckoo::solve(challenge, &Cancellation::default()).map_err(|reason| JsError::new(&reason))
}
