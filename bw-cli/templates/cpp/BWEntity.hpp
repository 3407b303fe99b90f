// The base of every stub. Copied by `bw defs generate cpp`; do not edit it.

#pragma once

#include "BWValues.hpp"

namespace BW {

class BWConnection;

/** Holds an entity out of the world for as long as any copy lives. */
using EntityEntryBlocker = std::shared_ptr<BwBlocker>;

/**
 * An entity that the client knows. Its connection owns it, from before `onCreated` until after
 * `onDestroyed`. In its constructor it has no id and no properties yet.
 */
class BWEntity {
public:
    BWEntity() = default;
    BWEntity(const BWEntity&) = delete;
    BWEntity& operator=(const BWEntity&) = delete;
    virtual ~BWEntity() = default;

    EntityID entityID() const { return id_; }
    BWConnection& connection() const { return *connection_; }

    /** Its type and place, all at once. */
    BwEntity info() const {
        BwEntity entity{};
        entity.type_name = "";
        bw_entity_get(client_, id_, &entity);
        return entity;
    }

    const char* entityTypeName() const { return info().type_name; }
    bool isPlayer() const { return info().is_player; }
    bool isInWorld() const { return info().is_in_world; }
    bool isControlled() const { return info().is_controlled; }
    SpaceID spaceID() const { return info().space; }
    EntityID vehicleID() const { return info().vehicle; }
    Direction3D direction() const { return info().pose.direction; }

    /** Where to show it, after smoothing. */
    Vector3 position() const {
        const BwVector3 position = info().pose.position;
        return {position.x, position.y, position.z};
    }

    Vector3 velocity() const {
        const BwVector3 velocity = info().velocity;
        return {velocity.x, velocity.y, velocity.z};
    }

    /** Moves an entity that this client controls. The position is relative to the vehicle. */
    Result onMoveLocally(Vector3 newPosition, Direction3D newDirection, EntityID vehicle = 0,
                         bool isOnGround = false) {
        const BwVector3 place{newPosition.x, newPosition.y, newPosition.z};
        const BwMotion motion{{place, newDirection}, vehicle, isOnGround};
        return Result(bw_entity_move(client_, id_, &motion));
    }

    /** Gives it another tuning of the avatar filter, or with null no filter. */
    Result setFilter(const BwFilter* filter) {
        return Result(bw_entity_set_filter(client_, id_, filter));
    }

    virtual void onCreated() {}
    virtual void onBecomePlayer() {}
    /** Keep a copy of the blocker while its model loads. No other callback comes meanwhile. */
    virtual void onEnterAoI(const EntityEntryBlocker& /*blocker*/) {}
    virtual void onEnterWorld() {}
    virtual void onPositionUpdated() {}
    /** The server overruled this client's moves. */
    virtual void onCorrected() {}
    virtual void onChangeControl(bool /*isControlling*/) {}
    virtual void onChangeReceivingVolatileUpdates(bool /*isReceiving*/) {}
    virtual void onChangeSpace() {}
    virtual void onLeaveWorld() {}
    virtual void onLeaveAoI() {}
    virtual void onBecomeNonPlayer() {}
    virtual void onDestroyed() {}

protected:
    template <class T> void readProperty(std::size_t index, T& property) {
        const BwValue* value = nullptr;
        if (bw_entity_property_at(client_, id_, index, &value) == BW_OK) {
            detail::read(property, value);
        }
    }

    BwClient* client_ = nullptr;
    EntityID id_ = 0;

private:
    friend class BWConnection;

    virtual void readProperties() = 0;
    virtual void onMethod(const BwEvent& event) = 0;
    virtual void onProperty(const BwEvent& event) = 0;

    BWConnection* connection_ = nullptr;
};

} // namespace BW
