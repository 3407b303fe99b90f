use std::collections::HashMap;

use bw_runtime::filter::{
    AvatarFilter, AvatarFilterSettings, Filter, FilterEnvironment, FlatGround, Frame, Sample,
};
use bw_runtime::{Direction, EntityId, Pose, SpaceId, Vector3};
use bw_tests::json::{self, Expect};
use serde_json::Value as Json;

const TOLERANCE: f32 = 1e-4;

/// The world that the traces were made in: a level floor, and vehicles that only shift.
struct TraceEnvironment {
    floor: FlatGround,
    offsets: HashMap<EntityId, Vector3>,
}

impl TraceEnvironment {
    fn shifted(&self, frame: Frame, pose: Pose, sign: f32) -> Pose {
        let offset = self.offsets.get(&frame.vehicle).copied().unwrap_or_default();
        Pose { position: pose.position + offset * sign, ..pose }
    }
}

impl FilterEnvironment for TraceEnvironment {
    fn ground(&self, frame: Frame, position: Vector3) -> Vector3 {
        self.floor.ground(frame, position)
    }

    fn to_world(&self, frame: Frame, pose: Pose) -> Pose {
        self.shifted(frame, pose, 1.0)
    }

    fn to_frame(&self, frame: Frame, pose: Pose) -> Pose {
        self.shifted(frame, pose, -1.0)
    }
}

fn frame(event: &Json) -> Frame {
    Frame { space: SpaceId(event["space"].int()), vehicle: EntityId(event["vehicle"].int()) }
}

fn numbers(
    Pose { position, direction: Direction { yaw, pitch, roll } }: Pose,
    velocity: [f32; 3],
    latency: f32,
) -> Vec<f32> {
    [position.to_array(), [yaw, pitch, roll], velocity, [latency; 3]].concat()
}

#[test]
fn traces() {
    let mut outputs = 0;
    for path in bw_tests::list_reference("vectors/filter") {
        let trace = json::read(&path);
        let settings = &trace["settings"];
        let mut filter = AvatarFilter::new(AvatarFilterSettings {
            latency_frames: settings["latencyFrames"].float(),
            latency_minimum: settings["latencyMinimum"].float(),
            latency_velocity: settings["latencyVelocity"].float(),
            latency_curve_power: settings["latencyCurvePower"].float(),
            is_active: settings["active"] == true,
            keeps_quirks: true,
        });
        let mut environment = TraceEnvironment {
            floor: FlatGround(trace["groundHeight"].float()),
            offsets: HashMap::new(),
        };
        for event in trace["events"].cases() {
            match event["op"].text() {
                "reset" => filter.reset(),
                "vehicle" => {
                    let offset = event["offset"].floats().into();
                    environment.offsets.insert(EntityId(event["id"].int()), offset);
                }
                "input" => {
                    let time = event["time"].double();
                    let error = event["error"].floats().into();
                    filter.input(
                        Sample { time, frame: frame(event), pose: event.pose(), error },
                        &environment,
                    );
                }
                _ => {
                    let output = filter.output(event["time"].double(), &environment);
                    let ours = numbers(output.pose, output.velocity.to_array(), filter.latency());
                    let expected =
                        numbers(event.pose(), event["velocity"].floats(), event["latency"].float());
                    let is_near =
                        ours.iter().zip(expected).all(|(a, b)| (a - b).abs() <= TOLERANCE);
                    assert!(
                        is_near && output.frame == frame(event),
                        "{}: {output:?} is not {event}",
                        path.display()
                    );
                    outputs += 1;
                }
            }
        }
    }
    assert!(outputs > 0);
}
