// The plain types of the C++ client. Copied by `bw defs generate cpp`; do not edit it.

#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "bigworld.h"

namespace BW {

using EntityID = std::int32_t;
using SpaceID = std::int32_t;

/** Yaw, pitch and roll in radians. */
using Direction3D = BwDirection;

/** The id of a user data object. All zeros is none. */
struct UniqueID {
    std::array<std::uint32_t, 4> words{};
};

struct Vector2 {
    float x = 0;
    float y = 0;
};

/** The frame is left-handed, with y up. */
struct Vector3 {
    float x = 0;
    float y = 0;
    float z = 0;
};

struct Vector4 {
    float x = 0;
    float y = 0;
    float z = 0;
    float w = 0;
};

inline bool operator==(const UniqueID& a, const UniqueID& b) { return a.words == b.words; }
inline bool operator==(Vector2 a, Vector2 b) { return a.x == b.x && a.y == b.y; }
inline bool operator==(Vector3 a, Vector3 b) { return a.x == b.x && a.y == b.y && a.z == b.z; }
inline bool operator==(Vector4 a, Vector4 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w;
}
inline bool operator!=(const UniqueID& a, const UniqueID& b) { return !(a == b); }
inline bool operator!=(Vector2 a, Vector2 b) { return !(a == b); }
inline bool operator!=(Vector3 a, Vector3 b) { return !(a == b); }
inline bool operator!=(Vector4 a, Vector4 b) { return !(a == b); }

/** Success, or an error with its message. Nothing here throws, so exceptions may be turned off. */
class Result {
public:
    /** Takes the message of an error that the C library has just returned. */
    explicit Result(BwResult code = BW_OK)
        : code_(code), message_(code == BW_OK ? "" : bw_error_message()) {}

    explicit operator bool() const { return code_ == BW_OK; }
    BwResult code() const { return code_; }
    const std::string& message() const { return message_; }

private:
    BwResult code_;
    std::string message_;
};

} // namespace BW
