-- The hooks of the whole game. Any that you do not need can be deleted.

local main = {}

function main.on_start()
    print("the game has started")
end

-- Without this hook, `bw serve --player TYPE` gives each client an entity of that type.
--
-- ---@param session bw.Session
-- function main.on_connect(session)
--     local player = assert(world.load(session, "player", "TYPE"))
--     player:give_client(session)
-- end

---@param session bw.Session
---@param reason string
function main.on_disconnect(session, reason)
    print(session.name, reason)
end

return main
