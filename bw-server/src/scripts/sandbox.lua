-- Closes the ways out of the interpreter, and around its limits.

---@type { charge: fun(steps: integer), charge_search: fun(name: string, ...: any), describe: fun(problem: any): any }
local host = ...

local raw_pcall, raw_setmetatable, raw_rep, raw_move = pcall, setmetatable, string.rep, table.move

for _, name in ipairs({ "dofile", "loadfile", "load", "collectgarbage", "warn" }) do
    _G[name] = nil
end
rawset(string, "dump", nil)

--- A script that is over its limit must not catch that error and go on.
---@param ok boolean
---@return boolean, any ...
local function after_pcall(ok, ...)
    if ok then
        return true, ...
    end
    host.charge(0)
    return false, host.describe((...))
end

---@param action function
---@return boolean, any ...
local function guarded_pcall(action, ...)
    return after_pcall(raw_pcall(action, ...))
end

--- Lua runs a handler without hooks if a hook has raised the error, so ours runs afterwards.
---@param action function
---@param handler fun(problem: any): any
---@return boolean, any ...
local function guarded_xpcall(action, handler, ...)
    local results = table.pack(guarded_pcall(action, ...))
    if results[1] then
        return table.unpack(results, 1, results.n)
    end
    return false, handler(results[2])
end

--- Finalizers run without hooks too.
---@param target table
---@param metatable table?
---@return table
local function guarded_setmetatable(target, metatable)
    if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
        error("a script cannot have a __gc metamethod", 2)
    end
    return raw_setmetatable(target, metatable)
end

--- This and the next loop inside Lua's library, where no step is counted.
---@param text string
---@param count integer
---@param separator string?
---@return string
local function guarded_rep(text, count, separator)
    host.charge(math.max(count // 16, 0))
    return raw_rep(text, count, separator)
end

---@param source table
---@param first integer
---@param last integer
---@return table
local function guarded_move(source, first, last, ...)
    host.charge(math.max(last - first, 0))
    return raw_move(source, first, last, ...)
end

for _, name in ipairs({ "find", "match", "gmatch", "gsub" }) do
    local search = string[name]
    rawset(string, name, function(...)
        host.charge_search(name, ...)
        return search(...)
    end)
end

rawset(_G, "pcall", guarded_pcall)
rawset(_G, "xpcall", guarded_xpcall)
rawset(_G, "setmetatable", guarded_setmetatable)
rawset(string, "rep", guarded_rep)
rawset(table, "move", guarded_move)
