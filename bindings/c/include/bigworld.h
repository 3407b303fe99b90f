// A client for BigWorld 14.4.1 servers. This file is made by cbindgen; do not edit it.
//
// These rules hold for each function, unless it says otherwise.
//
// Errors: it returns BW_OK or an error, which bw_error_message explains. After an error it has
// written to none of its outputs. A NULL pointer is an error.
//
// Ownership: what you pass stays yours, and is not used after the function returns. Strings end in
// a zero. A pointer that you are given is the library's, and the function says how long it is valid.
//
// Threads: an object may be used on any thread, but on one at a time. Different clients share
// nothing. Callbacks run on the thread that called the library, and must return normally: no
// exception or longjmp may leave one.

#ifndef BIGWORLD_H
#define BIGWORLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A property or an argument, of any data type. It is only ever borrowed.
typedef struct BwValue BwValue;

// Mercury's own reliable channel.
#define BW_TRANSPORT_UDP 0

// Plain TCP.
#define BW_TRANSPORT_TCP 1

// WebSocket, without TLS.
#define BW_TRANSPORT_WEBSOCKET 2

// The part of an entity that stays with its account.
#define BW_SIDE_BASE 0

// The part of an entity that is in a space.
#define BW_SIDE_CELL 1

// How a function ended.
typedef enum BwResult {
  // It succeeded.
  BW_OK = 0,
  // An argument is NULL, out of range, or of the wrong type.
  BW_ERROR_ARGUMENT,
  // There is no such entity, member, field or element.
  BW_ERROR_NOT_FOUND,
  // It cannot be called from a callback.
  BW_ERROR_BUSY,
  // The login failed.
  BW_ERROR_LOG_ON,
  // The session ended, and neither end asked for that.
  BW_ERROR_DISCONNECTED,
  // A call or a move was refused, and none of it was sent.
  BW_ERROR_SEND,
  // The operating system refused something.
  BW_ERROR_SYSTEM,
  // The library has a fault. Free the object that it was given.
  BW_ERROR_PANIC,
} BwResult;

// What has happened. Each names the fields of `BwEvent` that it fills; the rest are zero or empty.
//
// An entity's life runs CREATED, ENTER_AOI, ENTER_WORLD, and later LEAVE_WORLD, LEAVE_AOI, DESTROYED.
typedef enum BwEventKind {
  // The server called a client method: `name`, `index`, `args`, `arg_count`.
  BW_EVENT_CALL,
  // A property changed: `name`, `index`, `path`, `path_length`, `value`, `old_value`.
  BW_EVENT_CHANGED,
  // The player's properties were set with no event for each, so a copy of them is out of date.
  BW_EVENT_PROPERTIES_RESET,
  // The entity's pose was set: `pose`. With a filter, that is every frame.
  BW_EVENT_MOVED,
  // The server overruled this client's moves of the entity: `pose`.
  BW_EVENT_CORRECTED,
  // The entity exists, with its first properties and no place yet.
  BW_EVENT_CREATED,
  // It is now the player.
  BW_EVENT_BECOME_PLAYER,
  // It has a place. This is the moment for `bw_entity_block_entry`.
  BW_EVENT_ENTER_AOI,
  // It is in the world.
  BW_EVENT_ENTER_WORLD,
  // It is about to leave the world.
  BW_EVENT_LEAVE_WORLD,
  // It no longer has a place.
  BW_EVENT_LEAVE_AOI,
  // It is no longer the player.
  BW_EVENT_BECOME_NON_PLAYER,
  // It is about to be forgotten.
  BW_EVENT_DESTROYED,
  // This client gained or lost control of its movement: `flag` is whether it has it.
  BW_EVENT_CHANGE_CONTROL,
  // The server began or ceased to stream its moves: `flag` is whether it does.
  BW_EVENT_CHANGE_VOLATILE,
  // It is in another space.
  BW_EVENT_CHANGE_SPACE,
  // The login succeeded: `data` is the server's greeting.
  BW_EVENT_LOGGED_ON,
  // The login failed: `message`, and in `code` the server's status, or 0 if it gave none.
  BW_EVENT_LOG_ON_FAILED,
  // The session ended: `message`, and `flag` is whether one of the ends chose that.
  BW_EVENT_LOGGED_OFF,
  // The server took every entity away, or all but the player's base.
  BW_EVENT_ENTITIES_RESET,
  // An entry of the space's data was added, or without `flag` deleted: `code` is its id, `index`
  // its key, and `data` its bytes.
  BW_EVENT_SPACE_DATA,
  // A download is complete: `code` is its id, `description`, `data`.
  BW_EVENT_DOWNLOAD,
  // Bytes for a voice chat: `data`.
  BW_EVENT_VOICE,
  // A message could not be applied, and the session goes on: `message`.
  BW_EVENT_SKIPPED,
} BwEventKind;

// Where a session stands.
typedef enum BwStatus {
  // There is no session.
  BW_STATUS_OFFLINE,
  // A login is under way.
  BW_STATUS_LOGGING_ON,
  // The session is up.
  BW_STATUS_ONLINE,
  // The session is moving to another BaseApp. Entities stay, and calls are refused.
  BW_STATUS_SWITCHING,
  // The server is being told that this client is leaving.
  BW_STATUS_LOGGING_OFF,
} BwStatus;

// What a value holds.
typedef enum BwValueKind {
  // A dict with `AllowNone` that is absent, or an empty `UDO_REF`.
  BW_VALUE_NONE,
  // Any integer type.
  BW_VALUE_INT,
  // A `FLOAT32` or a `FLOAT64`.
  BW_VALUE_FLOAT,
  // A `UNICODE_STRING` or a `WSTRING`, as UTF-8.
  BW_VALUE_TEXT,
  // A `STRING`, a `BLOB`, or the bytes of a `PYTHON`, a `MAILBOX` or a user's type.
  BW_VALUE_BYTES,
  // A `UDO_REF`.
  BW_VALUE_GUID,
  // An `ARRAY`, a `TUPLE` or a vector.
  BW_VALUE_LIST,
  // A `FIXED_DICT` or a `CLASS`.
  BW_VALUE_DICT,
} BwValueKind;

// The arguments of a call, added one after another. Each function copies what it is given.
//
// The first error sticks, and `bw_entity_call` returns it, so you need check only that.
typedef struct BwArgs BwArgs;

// Holds an entity out of the world for as long as it exists.
typedef struct BwBlocker BwBlocker;

// A connection to a server, and all that it knows of the game.
typedef struct BwClient BwClient;

// The id of a user data object. All zeros is none.
typedef struct BwGuid {
  // Its four parts.
  uint32_t words[4];
} BwGuid;

// How a client connects. Start from `bw_config_default`.
typedef struct BwConfig {
  // The bytes that `bw defs generate` wrote.
  const void *definitions;
  // How many there are.
  size_t definitions_length;
  // The text of `loginapp.pubkey`, which protects the password.
  const char *public_key;
  // Whether to log on with no key, and so show the password to anyone who watches the link. Off.
  bool allows_unencrypted_login;
  // One of the `BW_TRANSPORT_` constants: UDP.
  uint32_t transport;
  // The least seconds between regular sends: 0.0505. Calls and moves wait for the next.
  double send_interval;
  // The seconds for which the server may be silent: 60.
  double timeout;
  // The longest IP packet to send over UDP, from 576 to 1,500 bytes: 1,280.
  size_t mtu;
} BwConfig;

// Borrowed bytes. They may hold zeros, and do not end in one: print them with `%.*s`.
typedef struct BwBytes {
  // The first. It is never NULL.
  const char *data;
  // How many there are.
  size_t length;
} BwBytes;

// One step from a property towards the part of it that changed.
typedef struct BwStep {
  // The place of an element or a field. For a slice, that of the first new element.
  size_t index;
  // Whether a run of elements was replaced. It is then the last step, and the event's two values
  // are lists of the new and the old elements.
  bool is_slice;
  // The name of a field, and otherwise empty.
  struct BwBytes field;
} BwStep;

// A point or a velocity, in metres. The frame is left-handed, with y up.
typedef struct BwVector3 {
  float x;
  float y;
  float z;
} BwVector3;

// Angles in radians. Yaw 0 faces +z and a quarter turn faces +x. A positive pitch looks down.
typedef struct BwDirection {
  float yaw;
  float pitch;
  float roll;
} BwDirection;

// Where something is, and how it is turned.
typedef struct BwPose {
  struct BwVector3 position;
  struct BwDirection direction;
} BwPose;

// Something that has happened. It and all that it points to are valid until the callback returns.
typedef struct BwEvent {
  // What it is.
  enum BwEventKind kind;
  // The entity, or 0 for an event of the session.
  int32_t entity;
  // The name of a method or a property. It is never NULL.
  const char *name;
  // A method's exposed index, or a property's client index.
  size_t index;
  // The arguments.
  const BwValue *const *args;
  // How many there are.
  size_t arg_count;
  // The way to the part of a property that changed.
  const struct BwStep *path;
  // How many steps it has: 0 if the whole property was replaced.
  size_t path_length;
  // What is now at the end of the path.
  const BwValue *value;
  // What was there before.
  const BwValue *old_value;
  // The entity's new pose.
  struct BwPose pose;
  // A fact that depends on the kind.
  bool flag;
  // A number that depends on the kind.
  uint64_t code;
  // A reason, in UTF-8. It is never NULL.
  const char *message;
  // What a download says of itself.
  struct BwBytes description;
  // Bytes that depend on the kind.
  struct BwBytes data;
} BwEvent;

// Takes one event. It may use the client to read, call and move entities.
typedef void (*BwEventCallback)(void *user, const struct BwEvent *event);

// A client at one moment.
typedef struct BwClientInfo {
  // Where its session stands.
  enum BwStatus status;
  // The entity that it plays, or 0.
  int32_t player;
  // The space that the player is in, or 0.
  int32_t space;
  // The sum of every update's `dt`.
  double client_time;
  // The server's game time in seconds, estimated between ticks.
  double server_time;
} BwClientInfo;

// What has crossed the link to the BaseApp.
typedef struct BwStats {
  // The smoothed round trip in seconds, or 0 if none has been timed.
  double round_trip;
  // The share of our packets that were lost, from 0 to 1.
  float loss_out;
  // The share of the server's packets that were lost or late, from 0 to 1.
  float loss_in;
  // Bytes sent, without IP headers.
  uint64_t bytes_sent;
  // Bytes received, without IP headers.
  uint64_t bytes_received;
} BwStats;

// An entity at one moment.
typedef struct BwEntity {
  // Its type's name. It is valid for as long as the client is.
  const char *type_name;
  // Its type's id.
  uint16_t type_id;
  // Whether this client plays it.
  bool is_player;
  // Whether it has a place and may be shown.
  bool is_in_world;
  // Whether this client decides how it moves.
  bool is_controlled;
  // The space that it is in, or 0.
  int32_t space;
  // The entity that it rides, or 0.
  int32_t vehicle;
  // Where to show it in its space, after smoothing.
  struct BwPose pose;
  // The same pose, relative to its vehicle.
  struct BwPose local_pose;
  // In metres a second, or zero without a filter.
  struct BwVector3 velocity;
} BwEntity;

// A move that this client makes.
typedef struct BwMotion {
  // The new pose, relative to the vehicle.
  struct BwPose pose;
  // The entity to ride, or 0.
  int32_t vehicle;
  // Whether the server may leave out the height when it tells other clients.
  bool on_ground;
} BwMotion;

// The tuning of BigWorld's avatar filter, which shows an entity slightly in the past.
typedef struct BwFilter {
  // How many update intervals to stay behind: 2. More hides more loss, and lags more.
  float latency_frames;
  // The least lag to aim for, in seconds: 0.1.
  float latency_minimum;
  // The fastest change of the lag, in seconds a second: 1.
  float latency_velocity;
  // How sharply that change slows near the aim: 2.
  float latency_curve_power;
} BwFilter;

// Writes the ground's height at x and z to `height` and returns true, or returns false if it does
// not know. It must not call the library.
typedef bool (*BwTerrainCallback)(void *user, int32_t space, float x, float z, float *height);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Makes empty arguments. They are yours, to give to `bw_args_free`. Any thread may call this.
struct BwArgs *bw_args_new(void);

// Takes arguments back. NULL is ignored. On their thread.
void bw_args_free(struct BwArgs *args);

// Empties the arguments for another call, and forgets any error. On their thread.
enum BwResult bw_args_clear(struct BwArgs *args);

// Adds an integer, for any integer type that it fits. On the arguments' thread.
enum BwResult bw_args_int(struct BwArgs *args, int64_t number);

// Adds an unsigned integer, for any integer type that it fits. On the arguments' thread.
enum BwResult bw_args_uint(struct BwArgs *args, uint64_t number);

// Adds a `FLOAT32`, a `FLOAT64` or a part of a vector. On the arguments' thread.
enum BwResult bw_args_float(struct BwArgs *args, double number);

// Adds a copy of a string that ends in a zero, for any type of text or bytes. On the arguments'
// thread.
enum BwResult bw_args_string(struct BwArgs *args, const char *string);

// Adds a copy of some bytes, for any type of text or bytes. Text must be UTF-8. On the arguments'
// thread.
enum BwResult bw_args_bytes(struct BwArgs *args, const void *data, size_t length);

// Adds a `UDO_REF`. On the arguments' thread.
enum BwResult bw_args_guid(struct BwArgs *args, struct BwGuid guid);

// Adds an absent dict, for one that has `AllowNone`. On the arguments' thread.
enum BwResult bw_args_none(struct BwArgs *args);

// Adds a copy of a value that was received. On the arguments' thread.
enum BwResult bw_args_value(struct BwArgs *args, const BwValue *value);

// Begins an array, a tuple or a vector. Add its elements, then end it. On the arguments' thread.
enum BwResult bw_args_begin_list(struct BwArgs *args);

// Begins a dict. Add a name and a value for each field, in any order, then end it. On the
// arguments' thread.
enum BwResult bw_args_begin_dict(struct BwArgs *args);

// Names the field that the next value is for. The name is copied. On the arguments' thread.
enum BwResult bw_args_field(struct BwArgs *args, const char *name);

// Ends the list or the dict that was begun last. On the arguments' thread.
enum BwResult bw_args_end(struct BwArgs *args);

// Makes a client that is offline. It is yours, to give to `bw_client_free`.
//
// All of `config` is copied. Any thread may call this.
enum BwResult bw_client_new(const struct BwConfig *config, struct BwClient **client);

// Takes a client back, and tells its server without waiting. NULL is ignored.
//
// Every pointer that came from it ends here. On the client's thread, and not from a callback.
enum BwResult bw_client_free(struct BwClient *client);

// Starts to log on. The outcome comes as an event in a later update.
//
// `address` is a host name or an IPv4 address, with a port unless that is 20013. The strings are
// copied. On the client's thread, and not from a callback.
enum BwResult bw_client_log_on(const struct BwClient *client,
                               const char *address,
                               const char *user,
                               const char *password);

// Starts to log off, or cancels the login. Keep updating until the status is offline.
//
// On the client's thread. From a callback, it takes effect when the update ends.
enum BwResult bw_client_log_off(const struct BwClient *client);

// Runs one frame: takes what has arrived, moves entities on by `dt` seconds, and sends what is due.
// It never blocks.
//
// `callback` gets each event and `user`, and may be NULL. If the login has failed or the session
// has been lost, that is an event and also this function's error, once. The client can then log on
// again. On the client's thread, and not from a callback.
enum BwResult bw_client_update(const struct BwClient *client,
                               double dt,
                               BwEventCallback callback,
                               void *user);

// Sleeps until an update has something to do, or for `most` seconds. It is for a client that has
// no frame rate of its own.
//
// `dt` gets the seconds since the last update. On the client's thread, and not from a callback.
enum BwResult bw_client_wait(const struct BwClient *client, double most, double *dt);

// Sends the queued calls and the latest moves now. On the client's thread, and not from a callback.
enum BwResult bw_client_flush(const struct BwClient *client);

// Copies the client's status, player and times to `info`. On the client's thread.
enum BwResult bw_client_info(const struct BwClient *client, struct BwClientInfo *info);

// Copies the link's counts to `stats`. On the client's thread, and not from a callback.
enum BwResult bw_client_stats(const struct BwClient *client, struct BwStats *stats);

// Copies the ids of the entities in the world to `ids`, in rising order, as far as `capacity` goes.
//
// `count` gets how many there are in all. With a capacity of 0, `ids` may be NULL. On the client's
// thread.
enum BwResult bw_client_entities(const struct BwClient *client,
                                 int32_t *ids,
                                 size_t capacity,
                                 size_t *count);

// The defaults, with no definitions and no key yet. Any thread may call this.
struct BwConfig bw_config_default(void);

// Copies an entity's type and place to `entity`. On the client's thread.
enum BwResult bw_entity_get(const struct BwClient *client, int32_t id, struct BwEntity *entity);

// Lends the property that has this name in the definitions. On the client's thread.
//
// The value is valid until the next update, or until the callback that asked for it returns.
enum BwResult bw_entity_property(const struct BwClient *client,
                                 int32_t id,
                                 const char *name,
                                 const BwValue **value);

// Lends the property with this client index, which `bw defs describe` shows. On the client's thread.
//
// The value is valid until the next update, or until the callback that asked for it returns.
enum BwResult bw_entity_property_at(const struct BwClient *client,
                                    int32_t id,
                                    size_t index,
                                    const BwValue **value);

// Queues a call of an exposed method. It leaves with the next send. On the client's thread.
//
// `side` is `BW_SIDE_BASE` or `BW_SIDE_CELL`. `args` stays yours and unchanged, and may be NULL for
// a method that takes none.
enum BwResult bw_entity_call(const struct BwClient *client,
                             int32_t id,
                             uint32_t side,
                             const char *method,
                             const struct BwArgs *args);

// Moves an entity that this client controls. `motion` is copied. On the client's thread.
enum BwResult bw_entity_move(const struct BwClient *client,
                             int32_t id,
                             const struct BwMotion *motion);

// Keeps an entity out of the world, while its model loads for instance. Call it from the callback,
// for `BW_EVENT_ENTER_AOI`; at other times it has no effect.
//
// The blocker is yours. The entity enters in the first update after `bw_blocker_free`.
enum BwResult bw_entity_block_entry(const struct BwClient *client,
                                    int32_t id,
                                    struct BwBlocker **blocker);

// Takes a blocker back. NULL is ignored. Any thread may call this, at any time.
void bw_blocker_free(struct BwBlocker *blocker);

// Explains the last error on this thread, in UTF-8. It is never NULL.
//
// The text is the library's, and is valid until the thread's next error. Any thread may call this.
const char *bw_error_message(void);

// BigWorld's own tuning. Any thread may call this.
struct BwFilter bw_filter_default(void);

// Chooses the filter that entities get from now on. With NULL they get none, and each is wherever
// the server last said.
//
// `filter` is copied. On the client's thread, and not from a callback.
enum BwResult bw_client_set_filter(const struct BwClient *client, const struct BwFilter *filter);

// Gives one entity another filter, or with NULL none, until it leaves the area of interest.
//
// `filter` is copied. On the client's thread.
enum BwResult bw_entity_set_filter(const struct BwClient *client,
                                   int32_t id,
                                   const struct BwFilter *filter);

// Says how high the ground is, for entities that the server sends without a height. With a NULL
// callback, they keep the last height that they had.
//
// `user` stays yours, and must be valid until the client is freed or this is called again. On the
// client's thread, and not from a callback.
enum BwResult bw_client_set_terrain(const struct BwClient *client,
                                    BwTerrainCallback callback,
                                    void *user);

// Says what a value holds. Any thread may call this while the value is valid.
enum BwResult bw_value_kind(const BwValue *value, enum BwValueKind *out);

// Copies an integer that fits. Any thread may call this while the value is valid.
enum BwResult bw_value_int(const BwValue *value, int64_t *out);

// Copies an integer that is not negative. Any thread may call this while the value is valid.
enum BwResult bw_value_uint(const BwValue *value, uint64_t *out);

// Copies a number of any type. Any thread may call this while the value is valid.
enum BwResult bw_value_float(const BwValue *value, double *out);

// Lends the bytes of text, a string or a blob, for as long as the value is valid. Any thread may
// call this meanwhile.
enum BwResult bw_value_bytes(const BwValue *value, struct BwBytes *out);

// Copies a `UDO_REF`, which may be empty. Any thread may call this while the value is valid.
enum BwResult bw_value_guid(const BwValue *value, struct BwGuid *out);

// Counts a list's elements or a dict's fields. Any thread may call this while the value is valid.
enum BwResult bw_value_count(const BwValue *value, size_t *out);

// Lends a list's element or a dict's field by its place, for as long as the value is valid. Any
// thread may call this meanwhile.
enum BwResult bw_value_at(const BwValue *value, size_t index, const BwValue **out);

// Lends a dict's field by its name, for as long as the value is valid. Any thread may call this
// meanwhile.
enum BwResult bw_value_field(const BwValue *value, const char *name, const BwValue **out);

// Lends the name of a dict's field, for as long as the value is valid. Any thread may call this
// meanwhile.
enum BwResult bw_value_field_name(const BwValue *value, size_t index, struct BwBytes *out);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* BIGWORLD_H */
