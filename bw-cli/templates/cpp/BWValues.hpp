// Between the C library's values and C++ types. Copied by `bw defs generate cpp`; do not edit it.
//
// The types and the embedded definitions are generated together, so each value has the kind that
// its type expects, and reading it cannot fail.

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "BWTypes.hpp"

namespace BW {

/** Lists the fields of a dict's struct. `GeneratedTypes.hpp` has one for each. */
template <class Dict> struct Fields;

namespace detail {

template <class T> inline constexpr bool isOptional = false;
template <class T> inline constexpr bool isOptional<std::optional<T>> = true;
template <class T> inline constexpr bool isResizable = false;
template <class T> inline constexpr bool isResizable<std::vector<T>> = true;
template <class T> inline constexpr bool isSequence = isResizable<T>;
template <class T, std::size_t N> inline constexpr bool isSequence<std::array<T, N>> = true;
template <class T>
inline constexpr bool isVector =
    std::is_same_v<T, Vector2> || std::is_same_v<T, Vector3> || std::is_same_v<T, Vector4>;
template <class T>
inline constexpr bool isScalar = std::is_arithmetic_v<T> || isVector<T> ||
                                 std::is_same_v<T, std::string> || std::is_same_v<T, UniqueID>;

template <class Vector, class Visit> void eachAxis(Vector& vector, Visit&& visit) {
    visit(0U, vector.x);
    visit(1U, vector.y);
    if constexpr (sizeof vector >= sizeof(Vector3)) {
        visit(2U, vector.z);
    }
    if constexpr (sizeof vector >= sizeof(Vector4)) {
        visit(3U, vector.w);
    }
}

/** What one of the `bw_value_` functions gets from a value. */
template <class T> T get(BwResult (*getter)(const BwValue*, T*), const BwValue* value) {
    T result{};
    getter(value, &result);
    return result;
}

inline const BwValue* at(const BwValue* value, std::size_t index) {
    const BwValue* part = nullptr;
    bw_value_at(value, index, &part);
    return part;
}

template <class T> void read(T& target, const BwValue* value) {
    if constexpr (std::is_floating_point_v<T>) {
        target = static_cast<T>(get(bw_value_float, value));
    } else if constexpr (std::is_signed_v<T>) {
        target = static_cast<T>(get(bw_value_int, value));
    } else if constexpr (std::is_unsigned_v<T>) {
        target = static_cast<T>(get(bw_value_uint, value));
    } else if constexpr (std::is_same_v<T, std::string>) {
        const BwBytes bytes = get(bw_value_bytes, value);
        target.assign(bytes.data, bytes.length);
    } else if constexpr (std::is_same_v<T, UniqueID>) {
        const BwGuid guid = get(bw_value_guid, value);
        target.words = {guid.words[0], guid.words[1], guid.words[2], guid.words[3]};
    } else if constexpr (isVector<T>) {
        eachAxis(target, [&](std::size_t index, float& axis) { read(axis, at(value, index)); });
    } else if constexpr (isOptional<T>) {
        target.reset();
        if (get(bw_value_kind, value) != BW_VALUE_NONE) {
            read(target.emplace(), value);
        }
    } else if constexpr (isSequence<T>) {
        if constexpr (isResizable<T>) {
            target.resize(get(bw_value_count, value));
        }
        for (std::size_t index = 0; index < target.size(); ++index) {
            read(target[index], at(value, index));
        }
    } else {
        Fields<T>::each(target, [&](std::size_t index, const char*, auto& field) {
            read(field, at(value, index));
        });
    }
}

template <class T> void write(BwArgs* args, const T& source) {
    if constexpr (std::is_floating_point_v<T>) {
        bw_args_float(args, source);
    } else if constexpr (std::is_signed_v<T>) {
        bw_args_int(args, source);
    } else if constexpr (std::is_unsigned_v<T>) {
        bw_args_uint(args, source);
    } else if constexpr (std::is_same_v<T, std::string>) {
        bw_args_bytes(args, source.data(), source.size());
    } else if constexpr (std::is_same_v<T, UniqueID>) {
        const auto& words = source.words;
        bw_args_guid(args, BwGuid{{words[0], words[1], words[2], words[3]}});
    } else if constexpr (isVector<T>) {
        bw_args_begin_list(args);
        eachAxis(source, [&](std::size_t, float axis) { write(args, axis); });
        bw_args_end(args);
    } else if constexpr (isOptional<T>) {
        if (source) {
            write(args, *source);
        } else {
            bw_args_none(args);
        }
    } else if constexpr (isSequence<T>) {
        bw_args_begin_list(args);
        for (const auto& element : source) {
            write(args, element);
        }
        bw_args_end(args);
    } else {
        bw_args_begin_dict(args);
        Fields<T>::each(source, [&](std::size_t, const char* name, const auto& field) {
            bw_args_field(args, name);
            write(args, field);
        });
        bw_args_end(args);
    }
}

/** The rest of a path, and what to put at its end. For a slice, `removed` is what was there. */
struct Patch {
    const BwStep* step;
    const BwStep* end;
    const BwValue* inserted;
    const BwValue* removed;

    Patch next() const { return {step + 1, end, inserted, removed}; }
};

template <class Sequence> void splice(Sequence& target, const Patch& patch) {
    const std::size_t start = patch.step->index;
    const std::size_t count = get(bw_value_count, patch.inserted);
    const std::size_t removed = get(bw_value_count, patch.removed);
    if (start + removed > target.size()) {
        return;
    }
    if constexpr (isResizable<Sequence>) {
        const auto from = target.begin() + static_cast<std::ptrdiff_t>(start);
        const auto to = from + static_cast<std::ptrdiff_t>(removed);
        target.insert(target.erase(from, to), count, typename Sequence::value_type{});
    }
    for (std::size_t index = 0; index < count; ++index) {
        read(target[start + index], at(patch.inserted, index));
    }
}

template <class T> void applyPatch(T& target, const Patch& patch) {
    if (patch.step == patch.end) {
        read(target, patch.inserted);
    } else if constexpr (isOptional<T>) {
        if (target) {
            applyPatch(*target, patch);
        }
    } else if constexpr (isSequence<T>) {
        if (patch.step->is_slice) {
            splice(target, patch);
        } else if (patch.step->index < target.size()) {
            applyPatch(target[patch.step->index], patch.next());
        }
    } else if constexpr (!isScalar<T>) {
        Fields<T>::each(target, [&](std::size_t index, const char*, auto& field) {
            if (index == patch.step->index) {
                applyPatch(field, patch.next());
            }
        });
    }
}

} // namespace detail

/** A copy of a value, as the C++ type that was generated for it. */
template <class T> T valueAs(const BwValue* value) {
    T result{};
    detail::read(result, value);
    return result;
}

/** Sets a property, and returns what it was. */
template <class T> T replace(T& property, const BwValue* value) {
    return std::exchange(property, valueAs<T>(value));
}

/** A change to one element, one field or a run of elements. It is valid during its callback. */
class NestedChange {
public:
    explicit NestedChange(const BwEvent& event) : event_(&event) {}

    /** The steps from the property down to what changed. */
    const BwStep* begin() const { return event_->path; }
    const BwStep* end() const { return event_->path + event_->path_length; }

    /** Whether a run of elements was inserted, removed or replaced. */
    bool isSlice() const { return (end() - 1)->is_slice; }

    /** What was replaced. Give its type, which for a slice is a `std::vector` of the elements. */
    template <class T> T oldPart() const { return valueAs<T>(event_->old_value); }

    /** A copy of the whole property as it was before. */
    template <class T> T oldValue(T property) const {
        detail::applyPatch(property, {begin(), end(), event_->old_value, event_->value});
        return property;
    }

    template <class T> void applyTo(T& property) const {
        detail::applyPatch(property, {begin(), end(), event_->value, event_->old_value});
    }

private:
    const BwEvent* event_;
};

/** The way to one side of an entity on the server. Generated mailboxes wrap it. */
struct Mailbox {
    BwClient* client;
    EntityID id;
    std::uint32_t side;

    template <class... Args> Result call(const char* method, const Args&... values) const {
        const std::unique_ptr<BwArgs, decltype(&bw_args_free)> args(bw_args_new(), bw_args_free);
        (detail::write(args.get(), values), ...);
        return Result(bw_entity_call(client, id, side, method, args.get()));
    }
};

} // namespace BW
