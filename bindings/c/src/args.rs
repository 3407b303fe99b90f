//! Building the arguments of a call.

use std::ffi::{c_char, c_void};

use bw_runtime::Value as BwValue;
use bw_runtime::dynamic::defs::limits::TYPE_DEPTH;
use bw_runtime::stream::{Guid, Name};

use crate::error::{BwResult, Failure, bad_argument, guard};
use crate::pointers::{bytes, required, text};
use crate::value::BwGuid;

/// The arguments of a call, added one after another. Each function copies what it is given.
///
/// The first error sticks, and `bw_entity_call` returns it, so you need check only that.
#[derive(Default)]
pub struct BwArgs {
    values: Vec<BwValue>,
    /// The lists and dicts that have been begun and not ended, each with its name as a field.
    open: Vec<(Option<Name>, BwValue)>,
    /// The name of the next field.
    field: Option<Name>,
    failure: Option<Failure>,
}

impl BwArgs {
    pub(crate) fn finished(&self) -> Result<&[BwValue], Failure> {
        match &self.failure {
            Some(failure) => Err(failure.clone()),
            None if self.open.is_empty() => Ok(&self.values),
            None => Err(bad_argument("a list or a dict lacks its `bw_args_end`")),
        }
    }

    fn add(&mut self, value: BwValue) -> Result<(), Failure> {
        match (self.open.last_mut(), self.field.take()) {
            (Some((_, BwValue::Dict(fields))), Some(name)) => fields.push((name, value)),
            (Some((_, BwValue::List(elements))), _) => elements.push(value),
            (None, _) => self.values.push(value),
            _ => return Err(bad_argument("in a dict, `bw_args_field` must name each value")),
        }
        Ok(())
    }

    fn begin(&mut self, container: BwValue) -> Result<(), Failure> {
        if self.open.len() > TYPE_DEPTH {
            return Err(bad_argument("no data type is nested so deeply"));
        }
        self.open.push((self.field.take(), container));
        Ok(())
    }
}

/// Runs the body of a function that adds to the arguments.
fn build(
    args: Option<&mut BwArgs>,
    step: impl FnOnce(&mut BwArgs) -> Result<(), Failure>,
) -> BwResult {
    guard(|| {
        let args = required(args, "args")?;
        step(args).map_err(|failure| args.failure.get_or_insert(failure).clone())
    })
}

/// Makes empty arguments. They are yours, to give to `bw_args_free`. Any thread may call this.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_new() -> Box<BwArgs> {
    Box::default()
}

/// Takes arguments back. NULL is ignored. On their thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_free(args: Option<Box<BwArgs>>) {
    drop(args);
}

/// Empties the arguments for another call, and forgets any error. On their thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_clear(args: Option<&mut BwArgs>) -> BwResult {
    build(args, |args| {
        *args = BwArgs::default();
        Ok(())
    })
}

/// Adds an integer, for any integer type that it fits. On the arguments' thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_int(args: Option<&mut BwArgs>, number: i64) -> BwResult {
    build(args, |args| args.add(number.into()))
}

/// Adds an unsigned integer, for any integer type that it fits. On the arguments' thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_uint(args: Option<&mut BwArgs>, number: u64) -> BwResult {
    build(args, |args| args.add(number.into()))
}

/// Adds a `FLOAT32`, a `FLOAT64` or a part of a vector. On the arguments' thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_float(args: Option<&mut BwArgs>, number: f64) -> BwResult {
    build(args, |args| args.add(number.into()))
}

/// Adds a copy of a string that ends in a zero, for any type of text or bytes. On the arguments'
/// thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_args_string(
    args: Option<&mut BwArgs>,
    string: *const c_char,
) -> BwResult {
    build(args, |args| {
        // SAFETY: The header requires a string that ends in a zero.
        let string = unsafe { crate::pointers::string(string, "string") }?;
        args.add(BwValue::String(string.to_bytes().into()))
    })
}

/// Adds a copy of some bytes, for any type of text or bytes. Text must be UTF-8. On the arguments'
/// thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_args_bytes(
    args: Option<&mut BwArgs>,
    data: *const c_void,
    length: usize,
) -> BwResult {
    // SAFETY: The header requires `length` bytes.
    build(args, |args| args.add(BwValue::String(unsafe { bytes(data, length, "data") }?.into())))
}

/// Adds a `UDO_REF`. On the arguments' thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_guid(args: Option<&mut BwArgs>, guid: BwGuid) -> BwResult {
    build(args, |args| args.add(BwValue::Guid(Guid(guid.words))))
}

/// Adds an absent dict, for one that has `AllowNone`. On the arguments' thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_none(args: Option<&mut BwArgs>) -> BwResult {
    build(args, |args| args.add(BwValue::None))
}

/// Adds a copy of a value that was received. On the arguments' thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_value(args: Option<&mut BwArgs>, value: Option<&BwValue>) -> BwResult {
    build(args, |args| args.add(required(value, "value")?.clone()))
}

/// Begins an array, a tuple or a vector. Add its elements, then end it. On the arguments' thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_begin_list(args: Option<&mut BwArgs>) -> BwResult {
    build(args, |args| args.begin(BwValue::List(Vec::new())))
}

/// Begins a dict. Add a name and a value for each field, in any order, then end it. On the
/// arguments' thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_begin_dict(args: Option<&mut BwArgs>) -> BwResult {
    build(args, |args| args.begin(BwValue::Dict(Vec::new())))
}

/// Names the field that the next value is for. The name is copied. On the arguments' thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn bw_args_field(args: Option<&mut BwArgs>, name: *const c_char) -> BwResult {
    build(args, |args| {
        if !matches!(args.open.last(), Some((_, BwValue::Dict(_)))) || args.field.is_some() {
            return Err(bad_argument("a field's name goes in a dict, once before each value"));
        }
        // SAFETY: The header requires a string that ends in a zero.
        args.field = Some(unsafe { text(name, "name") }?.to_owned().into());
        Ok(())
    })
}

/// Ends the list or the dict that was begun last. On the arguments' thread.
#[unsafe(no_mangle)]
pub extern "C" fn bw_args_end(args: Option<&mut BwArgs>) -> BwResult {
    build(args, |args| {
        let (field, container) = args.open.pop().ok_or_else(|| bad_argument("nothing is begun"))?;
        args.field = field;
        args.add(container)
    })
}
