-- Arrays and dicts of properties, as tables whose changes are replicated.
--
-- A part is an empty table in front of its content. It knows its parent, and finds its own place
-- there only when it is changed. So it follows its element when others are removed, and one that
-- has been taken out is an ordinary copy.

---@class (exact) Root
---@field part table? The whole property, until that is assigned anew.

---@class (exact) PartsHost
---@field set fun(root: Root, path: any[], key: any, value: any): any
---@field splice fun(root: Root, path: any[], first: integer, removed: integer, added: any[]): any[]

---@type PartsHost
local host = ...

local CONTENT <const> = "\0content"
local PARENT <const> = "\0parent"
local raw_next, raw_insert, raw_remove = next, table.insert, table.remove

local Part = { __metatable = "a part of a property" }

---@param value any
---@param parent table
---@return any
local function wrap(value, parent)
    if type(value) ~= "table" then
        return value
    end
    local part = setmetatable({ [CONTENT] = value, [PARENT] = parent }, Part)
    for key, child in raw_next, value do
        value[key] = wrap(child, part)
    end
    return part
end

---@param value any
---@return table?
local function content_of(value)
    return type(value) == "table" and rawget(value, CONTENT) or nil
end

--- The property that a part is in, and the keys that lead to it. Nothing if it has been taken out.
---@param part table
---@return Root?, any[]
local function locate(part)
    local parent = rawget(part, PARENT)
    local siblings = content_of(parent)
    if not siblings then
        return rawequal(parent.part, part) and parent or nil, {}
    end
    for key, sibling in raw_next, siblings do
        if rawequal(sibling, part) then
            local root, path = locate(parent)
            path[#path + 1] = key
            return root, path
        end
    end
    return nil, {}
end

---@param part table
---@param position integer
---@param value any
local function insert(part, position, value)
    local root, path = locate(part)
    if root then
        value = wrap(host.splice(root, path, position, 0, { value or false })[1], part)
    end
    raw_insert(part[CONTENT], position, value)
end

---@param part table
---@param position integer
---@return any
local function remove(part, position)
    local root, path = locate(part)
    if root then
        host.splice(root, path, position, 1, {})
    end
    return raw_remove(part[CONTENT], position)
end

---@param part table
---@param key any
---@return any
function Part.__index(part, key)
    return part[CONTENT][key]
end

---@param part table
---@param key any
---@param value any
function Part.__newindex(part, key, value)
    local content = part[CONTENT]
    if key == #content + 1 then
        if value ~= nil then
            insert(part, key, value)
        end
    elseif key == #content and value == nil then
        remove(part, key)
    else
        local root, path = locate(part)
        if root then
            value = wrap(host.set(root, path, key, value), part)
        end
        content[key] = value
    end
end

---@param part table
---@return integer
function Part.__len(part)
    return #part[CONTENT]
end

---@param part table
---@return function, table
function Part.__pairs(part)
    return raw_next, part[CONTENT]
end

rawset(_G, "next", function(value, key)
    return raw_next(content_of(value) or value, key)
end)

-- The library's own would shift the elements one by one, and send each.
rawset(table, "insert", function(list, ...)
    if not content_of(list) then
        raw_insert(list, ...)
    elseif select("#", ...) == 1 then
        insert(list, #list + 1, ...)
    else
        insert(list, ...)
    end
end)

rawset(table, "remove", function(list, position)
    if not content_of(list) then
        return raw_remove(list, position)
    end
    position = position or #list
    if position == #list + 1 or #list == 0 then
        return nil
    end
    return remove(list, position)
end)

return wrap
