local rules = require("rules")

local BACKPACK_SIZE <const> = 20

---@class DroppedItem
local DroppedItem = {}

function DroppedItem:cell_pickUp()
    local avatar = world.caller()
    if avatar.type == "Avatar" and rules.is_in_reach(self) and #avatar.inventory < BACKPACK_SIZE then
        avatar.client:onItemGained(self.item)
        table.insert(avatar.inventory, self.item)
        self:destroy()
    end
end

return DroppedItem
