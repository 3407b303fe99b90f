// A user's own base class, for `--base-class`.

#pragma once

#include "BWEntity.hpp"

namespace game {

class Actor : public BW::BWEntity {
public:
    void onCreated() override { isCreated = true; }

    bool isCreated = false;
};

} // namespace game
