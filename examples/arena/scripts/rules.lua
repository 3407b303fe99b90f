-- What several types share.

local rules = {}

-- How near a fighter must be to strike, in metres.
rules.REACH = 3

-- The server checks that a target is in view. How near it must be is the game's to say.
---@param target bw.Entity
---@return boolean
function rules.is_in_reach(target)
    return target.position:distance(world.caller().position) <= rules.REACH
end

-- A client says how hard it strikes, and may lie.
---@param power integer
---@return integer
function rules.damage(power)
    return math.min(power, 40)
end

return rules
