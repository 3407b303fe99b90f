// A connection and its entities. Copied by `bw defs generate cpp`; do not edit it.

#pragma once

#include <exception>
#include <map>

#include "BWEntity.hpp"

namespace BW {

/** Knows a game's definitions, and makes its entities. `EntityFactory.hpp` has the game's own. */
class BWEntityFactory {
public:
    virtual ~BWEntityFactory() = default;

    /** How to connect. Override it to choose a transport or a time-out. */
    virtual BwConfig config() const = 0;

    /** A new object of a class that derives from this type's stub, or null to ignore the entity. */
    virtual std::unique_ptr<BWEntity> create(std::uint16_t typeID) = 0;
};

/**
 * A client of a server. It has no thread of its own: callbacks run inside `update`. Use it on one
 * thread at a time. Derive from it to hear of the session's events.
 */
class BWConnection {
public:
    using Entities = std::map<EntityID, std::unique_ptr<BWEntity>>;

    /** The factory must outlive it. If the key is unusable, `logOnTo` says so. */
    BWConnection(BWEntityFactory& factory, const std::string& publicKey) : factory_(&factory) {
        BwConfig config = factory.config();
        config.public_key = publicKey.empty() ? nullptr : publicKey.c_str();
        creation_ = Result(bw_client_new(&config, &client_));
    }

    BWConnection(const BWConnection&) = delete;
    BWConnection& operator=(const BWConnection&) = delete;

    /** Tells the server, and deletes the entities without their callbacks. */
    virtual ~BWConnection() {
        while (!entities_.empty()) {
            entities_.extract(entities_.begin());
        }
        bw_client_free(client_);
    }

    /** Starts to log on. `address` is a host, with a port unless that is 20013. */
    Result logOnTo(const std::string& address, const std::string& user,
                   const std::string& password) {
        if (!creation_) {
            return creation_;
        }
        return Result(bw_client_log_on(client_, address.c_str(), user.c_str(), password.c_str()));
    }

    /** Starts to log off. Keep updating while it is active. */
    void logOff() { bw_client_log_off(client_); }

    /**
     * Runs one frame, and never blocks. A failed login or a lost session is its error, once.
     *
     * If a callback throws, the frame is finished, and then the first exception is thrown again.
     */
    Result update(double dt) {
        Result result(bw_client_update(client_, dt, &BWConnection::receive, this));
#if defined(__cpp_exceptions)
        if (exception_) {
            std::rethrow_exception(std::exchange(exception_, nullptr));
        }
#endif
        return result;
    }

    /** Sends the queued calls and moves now, without waiting for the regular send. */
    void updateServer() { bw_client_flush(client_); }

    /** Sleeps until there is something to do, or for `most` seconds. Returns the next `dt`. */
    double wait(double most) {
        double dt = 0;
        bw_client_wait(client_, most, &dt);
        return dt;
    }

    /** Its status, player and times, all at once. */
    BwClientInfo info() const {
        BwClientInfo client{};
        bw_client_info(client_, &client);
        return client;
    }

    bool isActive() const { return info().status != BW_STATUS_OFFLINE; }
    bool isLoggingIn() const { return info().status == BW_STATUS_LOGGING_ON; }
    bool isOnline() const { return info().status == BW_STATUS_ONLINE; }
    double clientTime() const { return info().client_time; }
    double serverTime() const { return info().server_time; }

    /** Every entity that it knows. One that is out of the world gets its changes when it enters. */
    const Entities& entities() const { return entities_; }
    BWEntity* pPlayer() const { return find(info().player); }

    BWEntity* find(EntityID id) const {
        const auto found = entities_.find(id);
        return found == entities_.end() ? nullptr : found->second.get();
    }

    /** The entity with this id, if it has the type of the stub that `T` derives from. */
    template <class T> T* findAs(EntityID id) const {
        BWEntity* entity = find(id);
        return entity && entity->info().type_id == T::TYPE_ID ? static_cast<T*>(entity) : nullptr;
    }

    /** The C library's client, for its filters, terrain and statistics. It stays this object's. */
    BwClient* handle() const { return client_; }

protected:
    virtual void onLoggedOn() {}
    virtual void onLogOnFailure(int /*status*/, const std::string& /*message*/) {}
    virtual void onLoggedOff(const std::string& /*reason*/) {}
    /** Gets every event of the session: space data and downloads too. */
    virtual void onSessionEvent(const BwEvent& /*event*/) {}

private:
    static void receive(void* user, const BwEvent* event) {
        auto& self = *static_cast<BWConnection*>(user);
#if defined(__cpp_exceptions)
        try {
            self.dispatch(*event);
        } catch (...) {
            if (!self.exception_) {
                self.exception_ = std::current_exception();
            }
        }
#else
        self.dispatch(*event);
#endif
    }

    void dispatch(const BwEvent& event) {
        if (event.entity == 0) {
            dispatchToSession(event);
        } else if (event.kind == BW_EVENT_CREATED) {
            create(event.entity);
        } else if (event.kind == BW_EVENT_DESTROYED) {
            if (const auto node = entities_.extract(event.entity)) {
                node.mapped()->onDestroyed();
            }
        } else if (BWEntity* entity = find(event.entity)) {
            dispatchToEntity(*entity, event);
        }
    }

    void dispatchToSession(const BwEvent& event) {
        if (event.kind == BW_EVENT_LOGGED_ON) {
            onLoggedOn();
        } else if (event.kind == BW_EVENT_LOG_ON_FAILED) {
            onLogOnFailure(static_cast<int>(event.code), event.message);
        } else if (event.kind == BW_EVENT_LOGGED_OFF) {
            onLoggedOff(event.message);
        }
        onSessionEvent(event);
    }

    void create(EntityID id) {
        BwEntity created{};
        bw_entity_get(client_, id, &created);
        std::unique_ptr<BWEntity> made = factory_->create(created.type_id);
        if (!made) {
            return;
        }
        BWEntity& entity = *made;
        entities_[id] = std::move(made);
        entity.client_ = client_;
        entity.connection_ = this;
        entity.id_ = id;
        entity.readProperties();
        entity.onCreated();
    }

    // Properties change without events while an entity is out of the world, so they are read again.
    void dispatchToEntity(BWEntity& entity, const BwEvent& event) {
        switch (event.kind) {
        case BW_EVENT_CALL:
            return entity.onMethod(event);
        case BW_EVENT_CHANGED:
            return entity.onProperty(event);
        case BW_EVENT_PROPERTIES_RESET:
            return entity.readProperties();
        case BW_EVENT_MOVED:
            return entity.onPositionUpdated();
        case BW_EVENT_CORRECTED:
            return entity.onCorrected();
        case BW_EVENT_BECOME_PLAYER:
            entity.readProperties();
            return entity.onBecomePlayer();
        case BW_EVENT_ENTER_AOI:
            entity.readProperties();
            return enterAoI(entity);
        case BW_EVENT_ENTER_WORLD:
            entity.readProperties();
            return entity.onEnterWorld();
        case BW_EVENT_LEAVE_WORLD:
            return entity.onLeaveWorld();
        case BW_EVENT_LEAVE_AOI:
            return entity.onLeaveAoI();
        case BW_EVENT_BECOME_NON_PLAYER:
            return entity.onBecomeNonPlayer();
        case BW_EVENT_CHANGE_CONTROL:
            return entity.onChangeControl(event.flag);
        case BW_EVENT_CHANGE_VOLATILE:
            return entity.onChangeReceivingVolatileUpdates(event.flag);
        case BW_EVENT_CHANGE_SPACE:
            return entity.onChangeSpace();
        default:
            return;
        }
    }

    void enterAoI(BWEntity& entity) {
        BwBlocker* blocker = nullptr;
        bw_entity_block_entry(client_, entity.id_, &blocker);
        entity.onEnterAoI(EntityEntryBlocker(blocker, bw_blocker_free));
    }

    BWEntityFactory* factory_;
    BwClient* client_ = nullptr;
    Result creation_;
    Entities entities_;
    std::exception_ptr exception_;
};

} // namespace BW
