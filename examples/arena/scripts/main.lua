-- The arena's server as scripts: `bw serve -r defs-fixtures/arena/res --scripts examples/arena/scripts`.

local Ferry = require("Ferry")
local Monster = require("Monster")

local main = {}

function main.on_start()
    local field = world.space("field")
    world.create("Signpost", { lines = { "Beware of the wolves" } }):place(field, { -3, 0, 4 })
    world.create("Ferry", { speed = 6 }):place(field, { 0, 0, Ferry.RADIUS })
    Monster.fill_dens()
end

---@param session bw.Session
function main.on_connect(session)
    world.create("Account", { accountName = session.name }):give_client(session)
end

return main
