-- Wolves that roam near their dens, bite back, and leave a pelt.

local rules = require("rules")

---@type { name: string, place: bw.Vector }[]
local DENS <const> = {
    { name = "Greyfang", place = vector(9, 0, 7) },
    { name = "Ashpelt", place = vector(-16, 0, 12) },
    { name = "Old Snarl", place = vector(20, 0, -11) },
    { name = "Whisper", place = vector(-12, 0, -15) },
}
local ROAMING <const> = 7
-- A wolf gives up on prey that is this far from its den.
local TERRITORY <const> = 22
local SECONDS_TO_RESPAWN <const> = 10

---@class Monster
local Monster = {}

---@param den { name: string, place: bw.Vector }
local function spawn(den)
    local wolf = world.create("Monster", { name = den.name })
    wolf.temp.den = den
    wolf:place(world.space("field"), den.place)
    wolf:roam()
    wolf:every(1, Monster.fight)
end

function Monster.fill_dens()
    for _, den in ipairs(DENS) do
        spawn(den)
    end
end

function Monster:roam()
    local offset = vector(math.random() * 2 - 1, 0, math.random() * 2 - 1) * ROAMING
    self:move_to_point(self.temp.den.place + offset, 2, Monster.roam)
end

---@param prey bw.Entity
function Monster:chase(prey)
    self:move_to_entity(prey, rules.REACH * 0.7, 4.5)
end

function Monster:fight()
    if self.enraged == 0 then
        return
    end
    local prey = world.get(self.lastAttacker)
    if not (prey and prey.space and prey.position:distance(self.temp.den.place) < TERRITORY) then
        self.enraged = 0
        self.lastAttacker = 0
        self:roam()
    elseif prey.position:distance(self.position) > rules.REACH then
        self:chase(prey)
    else
        prey:hurt(self, math.random(6, 11))
    end
end

---@param power integer
function Monster:cell_strike(power)
    if not rules.is_in_reach(self) then
        return
    end
    local attacker = world.caller()
    local damage = rules.damage(power)
    local was_calm = self.enraged == 0
    self.all_clients:onHit(attacker.id, damage)
    self.health = math.max(self.health - damage, 0)
    self.enraged = 1
    self.lastAttacker = attacker.id
    if self.health == 0 then
        self:die(attacker)
        return
    end
    if was_calm then
        self.all_clients:howl("Awooo!")
    end
    self:chase(attacker)
end

---@param winner Avatar
function Monster:die(winner)
    self.all_clients:onDeath()
    local pelt = { kind = 1, label = "wolf pelt" }
    world.create("DroppedItem", { item = pelt, droppedBy = self.id }):place(self.space, self.position, self.yaw)
    winner.experience = winner.experience + 25
    local den = self.temp.den
    world.after(SECONDS_TO_RESPAWN, function()
        spawn(den)
    end)
    self:destroy()
end

return Monster
