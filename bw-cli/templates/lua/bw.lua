---@meta
-- What the server gives to every script. `bw defs scaffold --lua` rewrites this file.

---A vector cannot be changed. It has `+`, `-`, `*`, `/` and `==`.
---@class bw.Vector
---@field x number
---@field y number
---@field z number
---@field w number
---@operator add(bw.Point): bw.Vector
---@operator sub(bw.Point): bw.Vector
---@operator mul(number): bw.Vector
---@operator div(number): bw.Vector
---@operator unm: bw.Vector
---@field length fun(self: bw.Vector): number
---@field distance fun(self: bw.Vector, other: bw.Point): number

---@alias bw.Point bw.Vector|number[]|{ x: number, y: number, z: number }
---@alias bw.Space integer
---@alias bw.Variable boolean|number|string

---@type fun(x: number, y: number, z?: number, w?: number): bw.Vector
vector = nil

---A UINT64 from its digits, for one that is too large for a literal.
---@type fun(digits: string): integer
uint64 = nil

---@class bw.Controller
---@field cancel fun(self: bw.Controller)

---A connected client. Once it is gone, all but its `id` are nil.
---@class bw.Session
---@field id integer
---@field name string
---@field is_guest boolean
---@field address string
---@field player bw.Entity?
---@field disconnect fun(self: bw.Session)
---@field send_download fun(self: bw.Session, id: integer, description: string, data: string)

---@class bw.Entity
---@field id integer
---@field type string
---@field exists boolean Whether it has not been destroyed.
---@field space bw.Space?
---@field position bw.Vector
---@field yaw number
---@field pitch number
---@field roll number
---@field session bw.Session? The client that plays it.
---@field temp table The script's own values. They outlast a reload, and are neither sent nor saved.
---@field destroy fun(self: bw.Entity)
---@field place fun(self: bw.Entity, space: bw.Space, position: bw.Point, yaw?: number)
---@field place_as_saved fun(self: bw.Entity, space_name: string, position: bw.Point, yaw?: number)
---@field unplace fun(self: bw.Entity)
---@field move_to fun(self: bw.Entity, position: bw.Point, yaw?: number, vehicle?: bw.Entity)
---@field teleport fun(self: bw.Entity, position: bw.Point, yaw?: number, vehicle?: bw.Entity)
---@field limit_speed fun(self: bw.Entity, speed: number?)
---@field add_to_aoi fun(self: bw.Entity, other: bw.Entity)
---@field remove_from_aoi fun(self: bw.Entity, other: bw.Entity)
---@field give_client fun(self: bw.Entity, session: bw.Session)
---@field control_by fun(self: bw.Entity, session: bw.Session?)
---@field release fun(self: bw.Entity)
---@field linger fun(self: bw.Entity, seconds: number)
---@field save fun(self: bw.Entity)
---@field join_group fun(self: bw.Entity, name: string)
---@field leave_group fun(self: bw.Entity, name: string)
---@field after fun(self: bw.Entity, seconds: number, callback: fun(self: any)): bw.Controller
---@field every fun(self: bw.Entity, seconds: number, callback: fun(self: any)): bw.Controller
---@field on_proximity fun(self: bw.Entity, radius: number, callback: bw.OnProximity): bw.Controller
---@field move_to_point fun(self: bw.Entity, point: bw.Point, speed: number, callback?: bw.OnArrival): bw.Controller
---@field move_to_entity fun(self: bw.Entity, target: bw.Entity, within: number, speed: number, callback?: bw.OnArrival): bw.Controller
---@field turn_to fun(self: bw.Entity, yaw: number, speed: number, callback?: bw.OnArrival): bw.Controller
---@field stop_moving fun(self: bw.Entity)

---`other` is nil if it has left by being destroyed.
---@alias bw.OnProximity fun(self: any, other: bw.Entity?, has_entered: boolean, other_id: integer)
---@alias bw.OnArrival fun(self: any, has_arrived: boolean)

---A save that has been found. It lasts only for its callback.
---@class bw.Found
---@field account string
---@field name string
---@field props table
---@field entity bw.Entity?
---@field edit fun(self: bw.Found, change: fun(entity: any): any): any
---@field delete fun(self: bw.Found)

---@class bw.Query
---@field highest string? The property to go down by. Give this or `lowest`.
---@field lowest string?
---@field count integer
---@field skip integer?
---@field at_least any
---@field at_most any
---@field equal_to any

---@class bw.World
---@field get fun(id: integer): any
---@field near fun(space: bw.Space, position: bw.Point, radius: number): bw.Entity[]
---@field group fun(name: string): any[]
---@field sessions fun(): bw.Session[]
---@field caller fun(): any, bw.Session The player and the client whose call is being handled.
---@field space fun(name: string): bw.Space The space of this name, which is made if there is none.
---@field create_space fun(): bw.Space
---@field destroy_space fun(space: bw.Space)
---@field add_space_data fun(space: bw.Space, key: integer, value: string): integer
---@field remove_space_data fun(space: bw.Space, entry: integer)
---@field time fun(): number
---@field tick fun(): integer
---@field after fun(seconds: number, callback: fun()): bw.Controller
---@field every fun(seconds: number, callback: fun()): bw.Controller
---@field transaction fun(change: function, ...): any, ...
---@field saves fun(owner: bw.Session?): string[]
---@field delete_save fun(owner: bw.Session?, name: string): true?, string?
---@field find fun(type: string, identifier: any, callback: fun(found: bw.Found?, problem: string?)): bw.Controller
---@field query fun(type: string, query: bw.Query, callback: fun(found: bw.Found[]?, problem: string?)): bw.Controller
---@field find_in_account fun(type: string, account: string, callback: fun(found: bw.Found[]?, problem: string?)): bw.Controller
---@field ban fun(name: string, seconds: number, reason?: string)
---@field unban fun(name: string)
world = {}

---@generic T
---@param type `T`
---@param properties table?
---@return T
function world.create(type, properties) end

---@generic T
---@param owner bw.Session? With nil, the save is the server's own.
---@param name string
---@param type `T`
---@param fresh table? The properties of a save that is new.
---@return T?, string? problem
function world.load(owner, name, type, fresh) end

---@generic T
---@param type `T`?
---@return T[]
function world.entities(type) end

---@class bw.User
---@field name string
---@field variables table<string, bw.Variable>
---@field buddies string[]
---@field room bw.Space?

---Each of these gives nil and a message if it is refused. A plug-in is named "extension/handle".
---@class bw.Extensions
---@field open_room fun(...: string): bw.Space?, string?
---@field join fun(room: bw.Space, session: bw.Session): true?, string?
---@field leave fun(session: bw.Session)
---@field close_room fun(room: bw.Space)
---@field request fun(session: bw.Session, plugin: string, message?: string): string?, string?
---@field user fun(session: bw.Session): bw.User?
---@field set_variable fun(session: bw.Session, name: string, value: bw.Variable?): true?, string?
---@field set_buddy fun(session: bw.Session, name: string, is_added: boolean): true?, string?
---@field private_message fun(from: bw.Session, to: string, text: string): bw.Session?, string
---@field publish fun(session: bw.Session, stream: string): true?, string?
---@field unpublish fun(session: bw.Session, stream: string)
---@field subscribe fun(session: bw.Session, stream: string): true?, string?
---@field unsubscribe fun(session: bw.Session, stream: string)
---@field subscribers fun(publisher: bw.Session, stream: string): bw.Session[]?, string?
extensions = {}

---What each function of an extension's component is given after `self`.
---@class bw.Context
---@field extension string
---@field handle string
---@field variables table<string, bw.Variable>
---@field room bw.Space?
---@field members fun(self: bw.Context): bw.Session[]
---@field user fun(self: bw.Context, session: bw.Session): bw.User?
---@field send_out fun(self: bw.Context, session: bw.Session)
---@field close_room fun(self: bw.Context)
---@field with_object fun(self: bw.Context, handle: string, work: fun(object: any): any): any
