// The generated C++ against the `mirror` server.

#include <chrono>
#include <limits>
#include <stdexcept>

#include "EntityFactory.hpp"
#include "check.h"

using namespace std::string_literals;

namespace {

Everything sample() {
    Everything value;
    value.int8 = std::numeric_limits<std::int8_t>::min();
    value.int16 = std::numeric_limits<std::int16_t>::min();
    value.int32 = std::numeric_limits<std::int32_t>::min();
    value.int64 = -std::numeric_limits<std::int64_t>::max();
    value.uint8 = std::numeric_limits<std::uint8_t>::max();
    value.uint16 = std::numeric_limits<std::uint16_t>::max();
    value.uint32 = std::numeric_limits<std::uint32_t>::max();
    value.uint64 = std::numeric_limits<std::uint64_t>::max();
    value.float32 = 0.1F;
    value.float64 = 0.1;
    value.vector2 = {1, 2};
    value.vector3 = {3, 4, 5};
    value.vector4 = {6, 7, 8, 9.5F};
    value.string = "\xC3\xA9\0\xFF"s;
    value.unicode = "\xC3\xA9\xF0\x9F\x98\x80";
    value.wide = "\xF0\x9F\x98\x80\xC3\xA9";
    value.blob = "\0\xFF"s;
    value.python = "N.";
    value.mailbox = "abcdefghijkl";
    value.link.words = {1, 2, 3, 0xFFFFFFFF};
    value.user = "u";
    value.pair = {"a", ""};
    value.tuple = {9007199254740993};
    value.pouch = {{1, 2}, std::nullopt, -3};
    value.words.class_ = 4;
    value.words.errno_ = 5;
    value.words.n__proto__ = Strap{6};
    return value;
}

using Bags = std::vector<Bag>;

class Player : public Mirror {
public:
    void onEcho(const Everything& value, const std::string& text) override {
        CHECK(value == sample());
        heard = text;
    }

    void constructor(std::uint8_t first, std::uint8_t second) override {
        throw std::runtime_error(std::to_string(first) + std::to_string(second));
    }

    void set_bags_(const Bags& oldValue) override {
        CHECK(oldValue == history.back());
        history.push_back(bags());
    }

    void setNested_bags(const BW::NestedChange& change) override {
        slices += change.isSlice() ? 1 : 0;
        Mirror::setNested_bags(change);
    }

    std::string heard;
    std::vector<Bags> history{Bags{}};
    int slices = 0;
};

class Factory : public EntityFactory {
    std::unique_ptr<BW::BWEntity> create(std::uint16_t typeID) override {
        return typeID == Player::TYPE_ID ? std::make_unique<Player>() : nullptr;
    }
};

template <class Condition> void runUntil(BW::BWConnection& connection, Condition isDone) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(2);
    while (!isDone()) {
        CHECK(std::chrono::steady_clock::now() < deadline);
        CHECK(connection.update(connection.wait(0.1)));
    }
}

void test(const char* address, const char* publicKey, const char* expectedText) {
    Factory factory;
    const BW::Result badKey = BW::BWConnection(factory, "no key").logOnTo(address, "a", "");
    CHECK(badKey.code() == BW_ERROR_ARGUMENT && !badKey.message().empty());

    BW::BWConnection connection(factory, publicKey);
    CHECK(connection.logOnTo(address, "stubs", ""));
    runUntil(connection, [&] { return connection.pPlayer() && connection.pPlayer()->isInWorld(); });
    const BW::EntityID id = connection.pPlayer()->entityID();
    CHECK(!connection.findAs<Union>(id));
    Player& player = *connection.findAs<Player>(id);
    CHECK(player.isCreated && player.position_() == 7);

    CHECK(player.cell().echo(Everything{}).message() ==
          "Mirror.echo.value.python: expected a pickle, not \"\"");
    CHECK(player.cell().echo(sample()));
    runUntil(connection, [&] { return !player.heard.empty(); });
    CHECK(player.heard == expectedText && player.everything() == sample());

    CHECK(player.cell().rearrange());
    runUntil(connection, [&] { return player.history.size() == 7; });
    CHECK(player.bags() == (Bags{{{3}, std::nullopt}, {{5}, Strap{0}}, {{}, Strap{6}}}));
    CHECK(player.slices == 2);

    CHECK(player.onMoveLocally({1, 2, 3}, {}) && player.position() == (BW::Vector3{1, 2, 3}));
    CHECK(player.base().new_(4, 2));
    try {
        runUntil(connection, [] { return false; });
    } catch (const std::runtime_error& error) {
        CHECK(error.what() == "42"s);
    }
    connection.logOff();
    runUntil(connection, [&] { return !connection.isActive(); });
}

} // namespace

int main(int argc, char** argv) {
    CHECK(argc == 4);
    char publicKey[MAX_FILE];
    char expectedText[MAX_FILE];
    read_file(argv[2], publicKey);
    read_file(argv[3], expectedText);
    test(argv[1], publicKey, expectedText);
    puts("the C++ stubs work");
}
