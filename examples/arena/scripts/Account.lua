-- What a client can do before it enters the world.

local MAX_NAME <const> = 32

---@class Account
local Account = {}

---@param token integer
function Account:base_ping(token)
    self.client:pong(token)
end

function Account:base_listCharacters()
    self.client:onCharacterList(self.characters)
end

---@param name string
---@return string?
function Account:refusal_of(name)
    if #name > MAX_NAME then
        return "name too long"
    end
    for _, character in ipairs(self.characters) do
        if character.name == name then
            return "name taken"
        end
    end
    return #self.characters >= self.characterSlots and "no free slot" or nil
end

---@param name string
---@param role integer
function Account:base_createCharacter(name, role)
    local refusal = self:refusal_of(name)
    if not refusal then
        table.insert(self.characters, { name = name, role = role, level = 1 })
    end
    self.client:onCharacterCreated(refusal and 0 or 1, refusal or "")
end

---@param name string
function Account:base_enterWorld(name)
    if #name > MAX_NAME then
        name = name:sub(1, utf8.offset(name, 0, MAX_NAME + 1) - 1)
    end
    local avatar, problem = world.load(self.session, "avatar", "Avatar", { name = name, health = 120 })
    if not avatar then
        self.client:onNews(problem or "")
        return
    end
    -- The account waits while its client plays the avatar.
    avatar.temp.account = self
    avatar:give_client(self.session)
    avatar:place(world.space("field"), { 0, 0, 0 })
end

function Account:base_logOff()
    self.session:disconnect()
end

return Account
