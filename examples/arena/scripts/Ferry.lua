-- A ferry that goes round the field.

---@class Ferry
local Ferry = {}

-- How far from the middle of the field it sails, in metres.
Ferry.RADIUS = 28

function Ferry:on_create()
    self:every(0, Ferry.sail)
end

-- A circle is no straight line, so it is moved by hand in each tick.
function Ferry:sail()
    local angle = world.time() * self.speed / Ferry.RADIUS
    local sin, cos = math.sin(angle), math.cos(angle)
    self:move_to(vector(sin, 0, cos) * Ferry.RADIUS, math.atan(cos, -sin))
end

function Ferry:cell_pullRope()
    self.all_clients:ringBell()
end

return Ferry
