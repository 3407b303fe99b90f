//! Lua's count hook, through which a call that never ends is stopped.
//!
//! mlua's own hook closes the script's `<close>` variables before it raises an error. Lua counts
//! nothing during a hook, so a `__close` that loops would hang the server.
#![expect(unsafe_code)]

use std::ffi::{CStr, c_int};

use mlua::{Function, Lua, Result, ffi};

const KEY: &CStr = c"bw.hook";

/// Has `check` called after every `interval` instructions. Its error stops the script.
pub(super) fn install(lua: &Lua, interval: u16, check: Function) -> Result<()> {
    // SAFETY: `check` is the one value on the stack, which `lua_setfield` takes off.
    unsafe {
        lua.exec_raw(check, |state| {
            ffi::lua_setfield(state, ffi::LUA_REGISTRYINDEX, KEY.as_ptr());
            ffi::lua_sethook(state, Some(call_check), ffi::LUA_MASKCOUNT, c_int::from(interval));
        })
    }
}

unsafe extern "C-unwind" fn call_check(state: *mut ffi::lua_State, _: *mut ffi::lua_Debug) {
    // SAFETY: Lua leaves a hook room on the stack. An error jumps over this frame, which owns nothing.
    unsafe {
        ffi::lua_getfield(state, ffi::LUA_REGISTRYINDEX, KEY.as_ptr());
        ffi::lua_call(state, 0, 0);
    }
}
