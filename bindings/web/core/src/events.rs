//! Tells JavaScript of each event, with copies of its values.

use bw_runtime::dynamic::{Changed, Codec, Embedded, EntityCodec, MethodKind};
use bw_runtime::stream::Step;
use bw_runtime::support::{Part, Shape};
use bw_runtime::{AnyEntity, Direction, EntityId, Event, Handler, Pose, Value, World};
use js_sys::Array;
use wasm_bindgen::prelude::*;

use crate::values;

#[wasm_bindgen]
extern "C" {
    /// Queues what has happened. No method may call the core.
    #[wasm_bindgen(typescript_type = "import('./events.js').Events")]
    pub type Events;

    #[wasm_bindgen(method)]
    fn created(this: &Events, id: i32, type_id: u16, name: &str, properties: JsValue);
    #[wasm_bindgen(method)]
    fn reloaded(this: &Events, id: i32, properties: JsValue);
    #[wasm_bindgen(method)]
    fn called(this: &Events, id: i32, index: usize, name: &str, args: Array);
    #[wasm_bindgen(method)]
    fn replaced(this: &Events, id: i32, index: usize, name: &str, value: JsValue, has_parts: bool);
    /// With `removed`, the last step of the path is the start of a slice.
    #[wasm_bindgen(method)]
    fn patched(
        this: &Events,
        id: i32,
        index: usize,
        name: &str,
        path: Array,
        value: JsValue,
        removed: Option<usize>,
    );
    #[wasm_bindgen(method)]
    fn lifecycle(this: &Events, id: i32, hook: &str, place: Vec<f64>);
    #[wasm_bindgen(method, js_name = loggedOn)]
    fn logged_on(this: &Events);
    #[wasm_bindgen(method, js_name = logOnFailed)]
    fn log_on_failed(this: &Events, message: String, status: Option<u8>);
    #[wasm_bindgen(method, js_name = loggedOff)]
    fn logged_off(this: &Events, reason: String, is_orderly: bool);
    #[wasm_bindgen(method, js_name = spaceData)]
    fn space_data(this: &Events, id: u64, key: u16, data: Vec<u8>, is_added: bool);
    #[wasm_bindgen(method)]
    fn download(this: &Events, id: u16, description: JsValue, data: Vec<u8>);
    #[wasm_bindgen(method)]
    fn skipped(this: &Events, reason: String);
}

impl Handler<Embedded> for Events {
    fn handle(&mut self, world: &World<Embedded>, id: EntityId, event: &Event<'_, Embedded>) {
        match event {
            Event::Moved => {}
            Event::LoggedOn { .. } => self.logged_on(),
            Event::LogOnFailed(error) => {
                self.log_on_failed(error.to_string(), error.status().map(|status| status.0));
            }
            Event::LoggedOff(reason) => self.logged_off(reason.to_string(), reason.is_orderly()),
            &Event::SpaceData { entry, is_added, .. } => {
                self.space_data(entry.id, entry.key, entry.bytes.clone(), is_added);
            }
            &Event::Download { id, description, data } => {
                self.download(id, values::string(description), data.into());
            }
            Event::Skipped(error) => self.skipped(error.to_string()),
            _ => {
                if let Some(entity) = world.entity(id) {
                    self.handle_entity(entity, event);
                }
            }
        }
    }

    fn wants_server_moves(&self) -> bool {
        false
    }
}

impl Events {
    fn handle_entity(&self, entity: AnyEntity<'_, Embedded>, event: &Event<'_, Embedded>) {
        let id = entity.id().0;
        let info = entity.type_info();
        // Properties change without events while an entity is out of the world.
        if matches!(event, Event::BecomePlayer | Event::EnterWorld | Event::PropertiesReset) {
            self.reloaded(id, properties(entity));
        }
        let hook = match event {
            Event::Created => return self.created(id, info.id, &info.name, properties(entity)),
            Event::Changed(changed) => return self.handle_change(entity, changed),
            Event::Call(call) => {
                let method = &codecs(entity).methods(MethodKind::Client)[call.index];
                let args = method.arg_codecs().zip(&call.args);
                let args = args.map(|(codec, arg)| values::to_js(codec, arg));
                return self.called(id, call.index, &call.name, args.collect());
            }
            Event::BecomePlayer => "onBecomePlayer",
            Event::EnterWorld => "onEnterWorld",
            Event::LeaveWorld => "onLeaveWorld",
            Event::BecomeNonPlayer => "onBecomeNonPlayer",
            Event::Destroyed => "onDestroyed",
            Event::ChangeControl { .. } => "onChangeControl",
            Event::ChangeSpace => "onChangeSpace",
            Event::Corrected => "onCorrected",
            _ => return,
        };
        self.lifecycle(id, hook, place(entity));
    }

    fn handle_change(&self, entity: AnyEntity<'_, Embedded>, changed: &Changed) {
        let Changed { index, name, change } = changed;
        let id = entity.id().0;
        let mut codec = codecs(entity).property_at(*index).expect("it has changed").codec();
        let whole = entity.properties().get(*index).expect("it has changed");
        let Some(nested) = change.nested() else {
            let has_parts = matches!(
                present(codec).shape(),
                Shape::Dict(_) | Shape::Sequence { has_parts: true, .. }
            );
            return self.replaced(id, *index, name, values::to_js(codec, whole), has_parts);
        };
        let path = Array::new();
        for step in nested.path() {
            codec = present(codec);
            match (step, codec.shape()) {
                (Step::Field(name), Shape::Dict(fields)) => {
                    let field = fields.iter().find(|(other, _)| other == name);
                    codec = &field.expect("the path has just been followed").1;
                    path.push(&(**name).into());
                }
                (&Step::Index(index), Shape::Sequence { element, .. }) => {
                    codec = element;
                    path.push(&index.into());
                }
                (Step::Slice(range), _) => {
                    path.push(&range.start.into());
                }
                _ => unreachable!("the path has just been followed"),
            }
        }
        let part = whole.value_at(nested.path()).expect("the path has just been followed");
        let old_elements = nested.old::<Value>().and_then(Value::as_list);
        let removed = old_elements.filter(|_| nested.is_slice()).map(<[Value]>::len);
        self.patched(id, *index, name, path, values::to_js(codec, &part), removed);
    }
}

/// The codec of a value that is known not to be absent.
fn present(codec: &Codec) -> &Codec {
    if let Shape::Optional(inner) = codec.shape() { inner } else { codec }
}

fn codecs<'w>(entity: AnyEntity<'w, Embedded>) -> &'w EntityCodec {
    entity.world().schema().entity_at(entity.type_info().id).expect("only known types are created")
}

fn properties(entity: AnyEntity<'_, Embedded>) -> JsValue {
    let info = entity.type_info();
    let indices = info.base_properties.iter().chain(&*info.cell_properties);
    values::object(indices.filter_map(|&index| {
        let property = codecs(entity).property_at(index.into())?;
        let value = entity.properties().get(index.into())?;
        Some((&**property.name(), values::to_js(property.codec(), value)))
    }))
}

/// The numbers that `entity.ts` reads: the pose, the velocity, the space, the vehicle and whether
/// the entity is controlled.
pub(crate) fn place(entity: AnyEntity<'_, Embedded>) -> Vec<f64> {
    let Pose { position, direction: Direction { yaw, pitch, roll } } = entity.pose();
    let floats = [position.to_array(), [yaw, pitch, roll], entity.velocity().to_array()];
    let vehicle = entity.vehicle().unwrap_or_default();
    let integers = [entity.space().0, vehicle.0, entity.is_controlled().into()];
    floats.as_flattened().iter().map(|&it| it.into()).chain(integers.map(f64::from)).collect()
}
