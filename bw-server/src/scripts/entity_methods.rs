//! What a script can do with any entity.

use bw_runtime::{Direction, EntityId, Motion, Pose, SpaceId};
use mlua::{Error, FromLuaMulti, IntoLuaMulti, Lua, Result, Table};

use super::budget::OBJECT_COST;
use super::callback::{Callback, Controller, Seconds};
use super::classes::run_pending_hooks;
use super::entity::Entity;
use super::interpreter::{State, with_world};
use super::mailbox::Mailbox;
use super::session::Session;
use super::vector::Point;
use crate::{Arrival, Audience, ControllerId, Editor, Proximity, This};

type Me<'w> = Editor<'w, ()>;

struct Methods<'a> {
    lua: &'a Lua,
    table: Table,
}

impl Methods<'_> {
    /// Adds a method that returns nothing.
    fn action<A: FromLuaMulti>(
        &self,
        name: &str,
        act: impl Fn(&mut Me<'_>, A) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.add(name, move |me, _, args| act(me, args))
    }

    fn add<A: FromLuaMulti, R: IntoLuaMulti>(
        &self,
        name: &str,
        method: impl Fn(&mut Me<'_>, Entity, A) -> Result<R> + Send + 'static,
    ) -> Result<()> {
        let function = self.lua.create_function(move |lua, (entity, args): (Entity, A)| {
            State::of(lua).budget.charge(OBJECT_COST / 4)?;
            let result =
                with_world(|world| method(&mut entity.open(world)?.untyped(), entity, args))?;
            run_pending_hooks(lua)?;
            Ok(result)
        })?;
        self.table.raw_set(name, function)
    }
}

pub(super) fn table(lua: &Lua) -> Result<Table> {
    let methods = Methods { lua, table: lua.create_table()? };
    add_placement(&methods)?;
    add_ownership(&methods)?;
    add_controllers(&methods)?;
    let destroy = |_: &Lua, entity: Entity| {
        with_world(|world| {
            world.destroy(entity.id);
            Ok(())
        })
    };
    methods.table.raw_set("destroy", lua.create_function(destroy)?)?;
    Ok(methods.table)
}

fn add_placement(methods: &Methods<'_>) -> Result<()> {
    methods.action("place", |me, (space, position, yaw): (i32, Point, Option<f32>)| {
        if !me.world().has_space(SpaceId(space)) {
            return Err(Error::runtime(format!("there is no space {space}")));
        }
        me.place(SpaceId(space), pose(position, yaw.unwrap_or(0.0))?);
        Ok(())
    })?;
    methods.action(
        "place_as_saved",
        |me, (space, position, yaw): (String, Point, Option<f32>)| {
            me.place_as_saved(&space, pose(position, yaw.unwrap_or(0.0))?);
            Ok(())
        },
    )?;
    methods.action("unplace", |me, ()| done(me.unplace()))?;
    methods.action("move_to", |me, args| {
        let motion = motion(me, args)?;
        done(me.move_to(motion))
    })?;
    methods.action("teleport", |me, args| {
        let motion = motion(me, args)?;
        done(me.teleport(motion))
    })?;
    methods.action("limit_speed", |me, speed: Option<f32>| {
        check(speed.is_none_or(|speed| speed >= 0.0), "a speed cannot be negative")?;
        done(me.limit_speed(speed))
    })?;
    methods.action("add_to_aoi", |me, other: Entity| done(me.add_to_aoi(other.id)))?;
    methods.action("remove_from_aoi", |me, other: Entity| done(me.remove_from_aoi(other.id)))
}

fn add_ownership(methods: &Methods<'_>) -> Result<()> {
    methods.action("give_client", |me, Session(client)| {
        check(me.view().kind().type_id.is_some(), "no client can play this type")?;
        done(me.give_client(client))
    })?;
    methods.action("control_by", |me, session: Option<Session>| {
        done(me.control_by(session.map(|it| it.0)))
    })?;
    methods.action("release", |me, ()| done(me.release()))?;
    methods.action("linger", |me, Seconds(time)| done(me.linger(time)))?;
    methods.action("save", |me, ()| done(me.save()))?;
    methods.action("join_group", |me, name: String| {
        check(name.len() <= 256, "a group's name has at most 256 bytes")?;
        done(me.join_group(&name))
    })?;
    methods.action("leave_group", |me, name: String| done(me.leave_group(&name)))?;
    methods.add("client_of", |_, entity, Session(client)| {
        Ok(Mailbox { entity, audience: Audience::One(client) })
    })
}

fn add_controllers(methods: &Methods<'_>) -> Result<()> {
    methods.add("after", |me, entity, (Seconds(delay), then): (_, Callback)| {
        Ok(then.start(|then| me.after(delay, move |this| then.call(this.world, entity))))
    })?;
    methods.add("every", |me, entity, (Seconds(period), then): (_, Callback)| {
        Ok(then.start(|then| me.every(period, move |this| then.call(this.world, entity))))
    })?;
    methods.add("on_proximity", |me, entity, (radius, then): (f32, Callback)| {
        check(radius >= 0.0, "a radius cannot be negative")?;
        Ok(then.start(|then| {
            me.on_proximity(radius, move |this, event| {
                let (Proximity::Entered(id) | Proximity::Left(id)) = event;
                let other = Entity::find(this.world, id);
                then.call(this.world, (entity, other, event == Proximity::Entered(id), id.0));
            })
        }))
    })?;
    methods.add("move_to_point", |me, entity, (Point(point), speed, then)| {
        start_mover(entity, speed, then, |then| me.move_to_point(point, speed, then))
    })?;
    methods.add(
        "move_to_entity",
        |me, entity, (target, within, speed, then): (Entity, f32, f32, _)| {
            start_mover(entity, speed, then, |then| {
                me.move_to_entity(target.id, within, speed, then)
            })
        },
    )?;
    methods.add("turn_to", |me, entity, (yaw, speed, then): (f32, f32, _)| {
        check(yaw.is_finite(), "the yaw is no number")?;
        start_mover(entity, speed, then, |then| me.turn_to(yaw, speed, then))
    })?;
    methods.action("stop_moving", |me, ()| {
        me.stop_moving();
        Ok(())
    })
}

type OnArrival = Box<dyn FnOnce(&mut This<'_, ()>, Arrival) + Send>;

fn start_mover(
    entity: Entity,
    speed: f32,
    then: Option<Callback>,
    start: impl FnOnce(OnArrival) -> ControllerId,
) -> Result<Controller> {
    check(speed > 0.0, "the speed must be above zero")?;
    let on_arrival: OnArrival = Box::new(move |this, arrival| {
        if let Some(then) = then {
            then.call(this.world, (entity, arrival == Arrival::Arrived));
        }
    });
    Ok(start(on_arrival).into())
}

fn pose(Point(position): Point, yaw: f32) -> Result<Pose> {
    check(yaw.is_finite(), "the yaw is no number")?;
    Ok(Pose { position, direction: Direction::new(yaw, 0.0, 0.0) })
}

fn motion(
    me: &Me<'_>,
    (position, yaw, vehicle): (Point, Option<f32>, Option<Entity>),
) -> Result<Motion> {
    let pose = pose(position, yaw.unwrap_or(me.view().motion().pose.direction.yaw))?;
    let motion =
        Motion { pose, vehicle: vehicle.map_or(EntityId::NONE, |it| it.id), on_ground: false };
    check(me.can_move(&motion), "it is in no space, or cannot board that vehicle")?;
    Ok(motion)
}

/// The world would panic where a script should get an error.
fn check(is_fine: bool, problem: &str) -> Result<()> {
    if is_fine { Ok(()) } else { Err(Error::runtime(problem)) }
}

fn done<T>(_: T) -> Result<()> {
    Ok(())
}
