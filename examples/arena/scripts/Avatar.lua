-- What players can do in the world.

local rules = require("rules")

---@class Avatar
local Avatar = {}

function Avatar:on_create()
    -- A whisper goes to all who have a name, since guests may share one.
    self:join_group(self.name)
    self:every(10, Avatar.recover)
end

-- Wounds heal slowly.
function Avatar:recover()
    if self.health < self.maxHealth then
        self.health = math.min(self.health + 10, self.maxHealth)
    end
end

-- One who falls gets up again at the gate.
---@param attacker bw.Entity
---@param damage integer
function Avatar:hurt(attacker, damage)
    self.all_clients:onHit(attacker.id, damage)
    if self.health > damage then
        self.health = self.health - damage
    else
        self.all_clients:onDeath()
        self.health = self.maxHealth
        self:teleport({ 0, 0, 0 }, 0)
    end
end

---@param text string
function Avatar:cell_say(text)
    self.all_clients:onChat(self.name, text)
end

---@param to string
---@param text string
function Avatar:base_whisper(to, text)
    for _, listener in ipairs(world.group(to)) do
        listener.client:onChat(self.name, "(whispers) " .. text)
    end
end

---@param kind integer
---@param target integer
function Avatar:cell_emote(kind, target)
    self.all_clients:onEmote(kind, target)
end

---@param weapon { kind: integer, wear: number }?
function Avatar:cell_equip(weapon)
    self.weapon = weapon
end

---@param power integer
function Avatar:cell_strike(power)
    local attacker = world.caller()
    if attacker ~= self and rules.is_in_reach(self) then
        self:hurt(attacker, rules.damage(power))
    end
end

---@param slot integer It counts from 0.
function Avatar:cell_dropItem(slot)
    if slot < #self.inventory then
        local item = table.remove(self.inventory, slot + 1)
        world.create("DroppedItem", { item = item, droppedBy = self.id }):place(self.space, self.position, self.yaw)
    end
end

function Avatar:base_returnToLobby()
    self.temp.account:give_client(self.session)
    self:destroy()
end

function Avatar:base_logOff()
    self.session:disconnect()
end

return Avatar
