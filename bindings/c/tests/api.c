// The C library against the `mirror` server: each data type both ways, and each kind of misuse.

#include <math.h>
#include <time.h>

#include "bigworld_definitions.h"
#include "check.h"

#define OK(call) CHECK((call) == BW_OK)
#define FAILS(call, code, words) CHECK((call) == (code) && strstr(bw_error_message(), (words)))

static char public_key[MAX_FILE];
static char expected_text[MAX_FILE];

typedef struct Player {
    BwClient* client;
    int32_t id;
    int echoes;
    int has_failed;
    int is_logged_off;
    int blocks_others;
    int32_t other;
    BwBlocker* blocker;
} Player;

static int equals(BwBytes bytes, const char* data, size_t length) {
    return bytes.length == length && memcmp(bytes.data, data, length) == 0;
}

static const BwValue* field(const BwValue* dict, const char* name) {
    const BwValue* value = NULL;
    OK(bw_value_field(dict, name, &value));
    return value;
}

static const BwValue* at(const BwValue* list, size_t index) {
    const BwValue* value = NULL;
    OK(bw_value_at(list, index, &value));
    return value;
}

static int64_t int_of(const BwValue* value) {
    int64_t number = 0;
    OK(bw_value_int(value, &number));
    return number;
}

static double float_of(const BwValue* value) {
    double number = 0;
    OK(bw_value_float(value, &number));
    return number;
}

static BwBytes bytes_of(const BwValue* value) {
    BwBytes bytes = {"", 0};
    OK(bw_value_bytes(value, &bytes));
    return bytes;
}

static BwValueKind kind_of(const BwValue* value) {
    BwValueKind kind = BW_VALUE_NONE;
    OK(bw_value_kind(value, &kind));
    return kind;
}

static const struct {
    const char* name;
    int64_t value;
} INTEGERS[] = {
    {"int8", INT8_MIN},   {"int16", INT16_MIN},   {"int32", INT32_MIN},   {"int64", -INT64_MAX},
    {"uint8", UINT8_MAX}, {"uint16", UINT16_MAX}, {"uint32", UINT32_MAX},
};

static const struct {
    const char* name;
    const char* data;
    size_t length;
} STRINGS[] = {
    {"string", "\xC3\xA9\0\xFF", 4},
    {"unicode", "\xC3\xA9\xF0\x9F\x98\x80", 6},
    {"wide", "\xF0\x9F\x98\x80\xC3\xA9", 6},
    {"blob", "\0\xFF", 2},
    {"python", "N.", 2},
    {"mailbox", "abcdefghijkl", 12},
    {"user", "u", 1},
};

static const struct {
    const char* name;
    size_t count;
    double axes[4];
} VECTORS[] = {{"vector2", 2, {1, 2}}, {"vector3", 3, {3, 4, 5}}, {"vector4", 4, {6, 7, 8, 9.5}}};

#define EACH(index, table)                                                                         \
    for (size_t index = 0; (index) < sizeof(table) / sizeof *(table); ++(index))

static BwArgs* named(BwArgs* args, const char* name) {
    OK(bw_args_field(args, name));
    return args;
}

static void write_everything(BwArgs* args) {
    bw_args_begin_dict(args);
    EACH(i, INTEGERS) { bw_args_int(named(args, INTEGERS[i].name), INTEGERS[i].value); }
    EACH(i, STRINGS) {
        bw_args_bytes(named(args, STRINGS[i].name), STRINGS[i].data, STRINGS[i].length);
    }
    EACH(i, VECTORS) {
        bw_args_begin_list(named(args, VECTORS[i].name));
        for (size_t axis = 0; axis < VECTORS[i].count; ++axis) {
            bw_args_float(args, VECTORS[i].axes[axis]);
        }
        bw_args_end(args);
    }
    bw_args_uint(named(args, "uint64"), UINT64_MAX);
    bw_args_float(named(args, "float32"), 0.1);
    bw_args_float(named(args, "float64"), 0.1);
    bw_args_guid(named(args, "link"), (BwGuid){{1, 2, 3, UINT32_MAX}});
    bw_args_none(named(args, "noLink"));

    bw_args_begin_list(named(args, "pair"));
    bw_args_string(args, "a");
    bw_args_bytes(args, NULL, 0);
    bw_args_end(args);

    bw_args_begin_list(named(args, "tuple"));
    bw_args_int(args, 9007199254740993);
    bw_args_end(args);

    bw_args_begin_dict(named(args, "pouch"));
    bw_args_begin_list(named(args, "gems"));
    bw_args_int(args, 1);
    bw_args_int(args, 2);
    bw_args_end(args);
    bw_args_none(named(args, "strap"));
    bw_args_int(named(args, "gems_"), -3);
    bw_args_end(args);

    bw_args_begin_dict(named(args, "words"));
    bw_args_int(named(args, "class"), 4);
    bw_args_int(named(args, "errno"), 5);
    bw_args_begin_dict(named(args, "__proto__"));
    bw_args_int(named(args, "wear"), 6);
    bw_args_end(args);
    bw_args_end(args);
    OK(bw_args_end(args));
}

static void check_everything(const BwValue* value) {
    EACH(i, INTEGERS) { CHECK(int_of(field(value, INTEGERS[i].name)) == INTEGERS[i].value); }
    EACH(i, STRINGS) {
        CHECK(equals(bytes_of(field(value, STRINGS[i].name)), STRINGS[i].data, STRINGS[i].length));
    }
    EACH(i, VECTORS) {
        size_t count = 0;
        OK(bw_value_count(field(value, VECTORS[i].name), &count));
        CHECK(count == VECTORS[i].count);
        for (size_t axis = 0; axis < count; ++axis) {
            CHECK(float_of(at(field(value, VECTORS[i].name), axis)) == VECTORS[i].axes[axis]);
        }
    }
    uint64_t big = 0;
    OK(bw_value_uint(field(value, "uint64"), &big));
    CHECK(big == UINT64_MAX);
    CHECK(float_of(field(value, "float32")) == (double)0.1F);
    CHECK(float_of(field(value, "float64")) == 0.1);
    BwGuid guid = {{0}};
    OK(bw_value_guid(field(value, "link"), &guid));
    CHECK(guid.words[0] == 1 && guid.words[3] == UINT32_MAX);
    CHECK(kind_of(field(value, "noLink")) == BW_VALUE_NONE);
    CHECK(kind_of(field(value, "wide")) == BW_VALUE_TEXT);
    CHECK(equals(bytes_of(at(field(value, "pair"), 0)), "a", 1));
    CHECK(int_of(at(field(value, "tuple"), 0)) == 9007199254740993);
    CHECK(int_of(field(field(value, "pouch"), "gems_")) == -3);
    CHECK(kind_of(field(field(value, "pouch"), "strap")) == BW_VALUE_NONE);
    CHECK(int_of(field(field(field(value, "words"), "__proto__"), "wear")) == 6);
    BwBytes name = {"", 0};
    OK(bw_value_field_name(value, 1, &name));
    CHECK(equals(name, "int16", 5));

    int64_t untouched = 42;
    const BwValue* part = NULL;
    FAILS(bw_value_int(field(value, "uint64"), &untouched), BW_ERROR_ARGUMENT, "int64_t");
    FAILS(bw_value_int(field(value, "blob"), &untouched), BW_ERROR_ARGUMENT, "BW_VALUE_BYTES");
    FAILS(bw_value_uint(field(value, "int8"), &big), BW_ERROR_ARGUMENT, "-128");
    FAILS(bw_value_int(NULL, &untouched), BW_ERROR_ARGUMENT, "`value` is NULL");
    FAILS(bw_value_at(value, 99, &part), BW_ERROR_NOT_FOUND, "99");
    FAILS(bw_value_field(value, "nothing", &part), BW_ERROR_NOT_FOUND, "nothing");
    CHECK(untouched == 42 && !part);
}

static void on_event(void* user, const BwEvent* event) {
    Player* player = user;
    BwClient* client = player->client;
    BwClientInfo info;
    OK(bw_client_info(client, &info));
    if (event->kind == BW_EVENT_LOGGED_ON) {
        CHECK(info.status == BW_STATUS_ONLINE);
        FAILS(bw_client_update(client, 0, NULL, NULL), BW_ERROR_BUSY, "callback");
        FAILS(bw_client_free(client), BW_ERROR_BUSY, "callback");
    } else if (event->kind == BW_EVENT_LOG_ON_FAILED) {
        player->has_failed = 1;
    } else if (event->kind == BW_EVENT_LOGGED_OFF) {
        player->is_logged_off = event->flag;
    } else if (event->kind == BW_EVENT_ENTER_WORLD && event->entity == info.player) {
        player->id = info.player;
    } else if (event->kind == BW_EVENT_ENTER_AOI && event->entity != info.player) {
        player->other = event->entity;
        if (player->blocks_others) {
            OK(bw_entity_block_entry(client, event->entity, &player->blocker));
        }
    } else if (event->kind == BW_EVENT_CALL && strcmp(event->name, "onEcho") == 0) {
        CHECK(event->arg_count == 2);
        check_everything(event->args[0]);
        CHECK(equals(bytes_of(event->args[1]), expected_text, strlen(expected_text)));
        if (++player->echoes == 1) {
            BwArgs* args = bw_args_new();
            bw_args_value(args, event->args[0]);
            OK(bw_entity_call(client, event->entity, BW_SIDE_CELL, "echo", args));
            bw_args_free(args);
        }
    } else if (event->kind == BW_EVENT_CALL && strcmp(event->name, "constructor") == 0) {
        OK(bw_client_log_off(client));
    }
}

static BwResult step(Player* player) {
    double dt = 0;
    OK(bw_client_wait(player->client, 0.02, &dt));
    return bw_client_update(player->client, dt, on_event, player);
}

#define UNTIL(condition, steps)                                                                    \
    for (time_t start = time(NULL); !(condition);) {                                               \
        CHECK(time(NULL) - start < 120);                                                           \
        steps;                                                                                     \
    }

static void join(Player* player, uint32_t transport, const char* address, const char* name) {
    BwConfig config = bw_game_config();
    config.public_key = public_key;
    config.transport = transport;
    OK(bw_client_new(&config, &player->client));
    OK(bw_client_log_on(player->client, address, name, ""));
    UNTIL(player->id, OK(step(player)));
}

static BwEntity entity(const Player* player, int32_t id) {
    BwEntity found;
    OK(bw_entity_get(player->client, id, &found));
    return found;
}

static void test_wrong_settings(void) {
    BwClient* client = NULL;
    BwConfig config = bw_game_config();
    FAILS(bw_client_new(NULL, &client), BW_ERROR_ARGUMENT, "`config` is NULL");
    FAILS(bw_client_new(&config, &client), BW_ERROR_ARGUMENT, "`public_key` is NULL");
    config.public_key = "no key";
    FAILS(bw_client_new(&config, &client), BW_ERROR_ARGUMENT, "key");
    config.public_key = public_key;
    FAILS(bw_client_new(&config, NULL), BW_ERROR_ARGUMENT, "`client` is NULL");
    config.transport = 9;
    FAILS(bw_client_new(&config, &client), BW_ERROR_ARGUMENT, "transport");
    config.transport = BW_TRANSPORT_TCP;
    config.timeout = NAN;
    FAILS(bw_client_new(&config, &client), BW_ERROR_ARGUMENT, "timeout");
    config.definitions_length -= 1;
    FAILS(bw_client_new(&config, &client), BW_ERROR_ARGUMENT, "bw defs generate");
    CHECK(!client);
    FAILS(bw_client_update(NULL, 0, NULL, NULL), BW_ERROR_ARGUMENT, "NULL");
    OK(bw_client_free(NULL));
}

static void test_wrong_calls(Player* player) {
    BwClient* client = player->client;
    const int32_t id = player->id;
    BwArgs* args = bw_args_new();
    FAILS(bw_entity_call(client, -5, BW_SIDE_BASE, "new", args), BW_ERROR_NOT_FOUND, "-5");
    FAILS(bw_entity_call(client, id, 7, "new", args), BW_ERROR_ARGUMENT, "side");
    FAILS(bw_entity_call(client, id, BW_SIDE_CELL, "new", args), BW_ERROR_NOT_FOUND, "new");
    FAILS(bw_entity_call(client, id, BW_SIDE_BASE, "\xFF", args), BW_ERROR_ARGUMENT, "UTF-8");
    FAILS(bw_entity_call(client, id, BW_SIDE_BASE, "new", NULL), BW_ERROR_ARGUMENT, "delete");
    bw_args_int(args, 256);
    bw_args_int(args, 0);
    FAILS(bw_entity_call(client, id, BW_SIDE_BASE, "new", args), BW_ERROR_ARGUMENT, "0 to 255");
    bw_args_begin_list(args);
    FAILS(bw_entity_call(client, id, BW_SIDE_BASE, "new", args), BW_ERROR_ARGUMENT, "bw_args_end");
    FAILS(bw_args_field(args, "x"), BW_ERROR_ARGUMENT, "in a dict");
    bw_args_end(args);
    FAILS(bw_entity_call(client, id, BW_SIDE_BASE, "new", args), BW_ERROR_ARGUMENT, "in a dict");
    OK(bw_args_clear(args));
    FAILS(bw_args_end(args), BW_ERROR_ARGUMENT, "begun");
    OK(bw_args_clear(args));
    for (int depth = 0; depth < 100; ++depth) {
        bw_args_begin_list(args);
    }
    FAILS(bw_args_begin_list(args), BW_ERROR_ARGUMENT, "deeply");
    bw_args_free(args);

    const BwMotion nowhere = {.pose.position.x = INFINITY};
    FAILS(bw_entity_move(client, id, &nowhere), BW_ERROR_SEND, "impossible");
    FAILS(bw_client_update(client, -1, NULL, NULL), BW_ERROR_ARGUMENT, "dt");
    FAILS(bw_client_log_on(client, "localhost", "a", ""), BW_ERROR_LOG_ON, "already");
}

static void test_values(uint32_t transport, const char* address, const char* name) {
    Player player = {0};
    join(&player, transport, address, name);
    CHECK(strcmp(entity(&player, player.id).type_name, "Mirror") == 0);
    test_wrong_calls(&player);

    BwArgs* args = bw_args_new();
    write_everything(args);
    OK(bw_entity_call(player.client, player.id, BW_SIDE_CELL, "echo", args));
    UNTIL(player.echoes == 2, OK(step(&player)));
    const BwValue* stored = NULL;
    OK(bw_entity_property(player.client, player.id, "everything", &stored));
    check_everything(stored);

    bw_args_clear(args);
    bw_args_int(args, 1);
    bw_args_int(args, 2);
    OK(bw_entity_call(player.client, player.id, BW_SIDE_BASE, "new", args));
    bw_args_free(args);
    UNTIL(player.is_logged_off, OK(step(&player)));
    BwStats stats;
    OK(bw_client_stats(player.client, &stats));
    CHECK(stats.bytes_received > strlen(expected_text));
    OK(bw_client_free(player.client));
}

static bool terrain(void* user, int32_t space, float x, float z, float* height) {
    *height = *(const float*)user + x + z;
    return space != 0;
}

static void test_two_players(const char* address) {
    Player walker = {0};
    Player watcher = {.blocks_others = 1};
    join(&walker, BW_TRANSPORT_UDP, address, "walker");
    join(&watcher, BW_TRANSPORT_UDP, address, "watcher");
    float sea_level = 20;
    BwFilter filter = bw_filter_default();
    OK(bw_client_set_terrain(watcher.client, terrain, &sea_level));
    OK(bw_client_set_filter(watcher.client, &filter));
    filter.latency_frames = NAN;
    FAILS(bw_client_set_filter(watcher.client, &filter), BW_ERROR_ARGUMENT, "filter");

    UNTIL(watcher.blocker, OK(step(&watcher)));
    OK(step(&watcher));
    CHECK(watcher.other == walker.id && !entity(&watcher, walker.id).is_in_world);
    bw_blocker_free(watcher.blocker);
    OK(step(&watcher));
    int32_t first = 0;
    size_t count = 0;
    OK(bw_client_entities(watcher.client, &first, 1, &count));
    CHECK(count == 2 && first == walker.id);

    const BwMotion motion = {.pose = {{3, 0, 4}, {1, 0, 0}}, .on_ground = true};
    OK(bw_entity_move(walker.client, walker.id, &motion));
    UNTIL(fabsf(entity(&watcher, walker.id).pose.position.y - 27) < 0.1F, OK(step(&walker));
          OK(step(&watcher)));
    CHECK(fabsf(entity(&watcher, walker.id).pose.position.x - 3) < 0.1F);
    FAILS(bw_entity_move(watcher.client, walker.id, &motion), BW_ERROR_SEND, "control");
    OK(bw_entity_set_filter(watcher.client, walker.id, NULL));

    Player twin = {0};
    BwConfig config = bw_game_config();
    config.public_key = public_key;
    OK(bw_client_new(&config, &twin.client));
    OK(bw_client_log_on(twin.client, address, "walker", ""));
    BwResult result = BW_OK;
    UNTIL(twin.has_failed, result = step(&twin));
    FAILS(result, BW_ERROR_LOG_ON, "already");
    OK(bw_client_free(twin.client));
    OK(bw_client_free(walker.client));
    OK(bw_client_free(watcher.client));
}

int main(int argc, char** argv) {
    CHECK(argc == 4);
    read_file(argv[2], public_key);
    read_file(argv[3], expected_text);
    test_wrong_settings();
    test_two_players(argv[1]);
    test_values(BW_TRANSPORT_UDP, argv[1], "udp");
    test_values(BW_TRANSPORT_TCP, argv[1], "tcp");
    test_values(BW_TRANSPORT_WEBSOCKET, argv[1], "websocket");
    puts("the C library works");
    return 0;
}
