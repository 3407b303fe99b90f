// Enters the arena, says hello, hunts the nearest monster and leaves.
//
// Usage: arena_client ADDRESS KEY_FILE NAME

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <iostream>
#include <iterator>

#include "EntityFactory.hpp"

namespace {

constexpr float SPEED = 8;
constexpr float REACH = 2;
constexpr double SECONDS_PER_STRIKE = 0.5;

/** Other players choose their names and words, which must not steer the terminal. */
std::string printable(std::string text) {
    const auto isPrintable = [](char letter) { return letter >= ' ' && letter <= '~'; };
    std::replace_if(text.begin(), text.end(), std::not_fn(isPrintable), '?');
    return text;
}

class Lobby : public Account_Stub {
public:
    void onBecomePlayer() override {
        std::cout << printable(greeting()) << '\n';
        base().enterWorld(accountName());
    }
};

class Wolf : public Monster_Stub {
public:
    void set_health(std::int16_t oldValue) override {
        if (health() < oldValue) {
            std::cout << printable(name()) << ": health " << oldValue << " -> " << health() << '\n';
        }
    }

    void onDeath() override {
        std::cout << printable(name()) << " falls\n";
        connection().logOff();
    }
};

class Hunter : public Avatar_Stub {
public:
    void onEnterWorld() override {
        if (isPlayer()) {
            cell().say("hello from C++");
        }
    }

    void onChat(const std::string& speaker, const std::string& text) override {
        std::cout << printable(speaker) << " says " << printable(text) << '\n';
    }

    void hunt(double dt) {
        const Wolf* prey = nearestWolf();
        if (!prey) {
            return;
        }
        const BW::Vector3 from = position();
        const BW::Vector3 to = prey->position();
        if (distanceTo(*prey) > REACH) {
            const float yaw = std::atan2(to.x - from.x, to.z - from.z);
            const float step = std::min(SPEED * static_cast<float>(dt), distanceTo(*prey));
            onMoveLocally({from.x + step * std::sin(yaw), 0, from.z + step * std::cos(yaw)},
                          {yaw, 0, 0});
        } else if (connection().clientTime() >= nextStrike_) {
            prey->cell().strike(40);
            nextStrike_ = connection().clientTime() + SECONDS_PER_STRIKE;
        }
    }

private:
    float distanceTo(const BWEntity& other) const {
        return std::hypot(other.position().x - position().x, other.position().z - position().z);
    }

    const Wolf* nearestWolf() const {
        const Wolf* nearest = nullptr;
        for (const auto& [id, entity] : connection().entities()) {
            const Wolf* wolf = entity->isInWorld() ? connection().findAs<Wolf>(id) : nullptr;
            if (wolf && (!nearest || distanceTo(*wolf) < distanceTo(*nearest))) {
                nearest = wolf;
            }
        }
        return nearest;
    }

    double nextStrike_ = 0;
};

class Factory : public EntityFactory {
    std::unique_ptr<BW::BWEntity> create(std::uint16_t typeID) override {
        switch (typeID) {
        case Lobby::TYPE_ID:
            return std::make_unique<Lobby>();
        case Hunter::TYPE_ID:
            return std::make_unique<Hunter>();
        case Wolf::TYPE_ID:
            return std::make_unique<Wolf>();
        default:
            return EntityFactory::create(typeID);
        }
    }
};

} // namespace

int main(int argc, char** argv) {
    if (argc != 4) {
        std::cerr << "usage: arena_client ADDRESS KEY_FILE NAME\n";
        return 2;
    }
    std::ifstream keyFile(argv[2]);
    if (!keyFile) {
        std::cerr << "cannot read " << argv[2] << '\n';
        return 1;
    }
    Factory factory;
    BW::BWConnection connection(factory, {std::istreambuf_iterator<char>(keyFile), {}});
    BW::Result result = connection.logOnTo(argv[1], argv[3], "");
    while (result && connection.isActive()) {
        const double dt = connection.wait(0.05);
        result = connection.update(dt);
        if (auto* hunter = connection.findAs<Hunter>(connection.info().player)) {
            hunter->hunt(dt);
        }
    }
    if (!result) {
        std::cerr << result.message() << '\n';
    }
    return result ? 0 : 1;
}
