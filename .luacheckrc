std = "lua54"
max_line_length = 140
self = false
read_globals = { "extensions", "uint64", "vector", "world" }

-- It only declares what the server gives to scripts.
files["bw-cli/templates/lua/bw.lua"] = { globals = read_globals, unused_args = false }
