//! Reads a pickle of protocols 0 to 4 as data. Python's `pickletools` describes the opcodes.
//!
//! A pickle can name one object many times, and change it after it has been named. So it is first
//! read as a graph, and then copied into a tree within the limits.

use std::borrow::Cow;
use std::collections::HashMap;

use bstr::ByteVec;

use super::{Data, Global, Unpacker};
use crate::stream::Reader;

/// A place in [`Machine::nodes`].
type Id = usize;

enum Node<'a> {
    Scalar(Data),
    /// Python 2 has one type for text and for bytes.
    String(Cow<'a, [u8]>),
    Unicode(Cow<'a, str>),
    List(Vec<Id>),
    Tuple(Vec<Id>),
    /// Keys and values in turn.
    Dict(Vec<Id>),
    Name(String),
    Call(Box<Call>),
}

struct Call {
    name: Id,
    /// A tuple.
    args: Id,
    state: Option<Id>,
    /// A list or a dict.
    items: Option<Id>,
}

/// The value of a pickle that fills `bytes` exactly.
pub(super) fn read(bytes: &[u8], unpacker: &mut Unpacker, depth: usize) -> Option<Data> {
    let mut machine = Machine {
        reader: Reader::new(bytes),
        nodes: Vec::new(),
        stack: Vec::new(),
        marks: Vec::new(),
        memo: HashMap::new(),
    };
    loop {
        match machine.byte()? {
            b'.' => break,
            opcode => machine.run(opcode)?,
        }
        unpacker.spend(size_of::<Node<'_>>())?;
    }
    let [root] = machine.stack[..] else { return None };
    // With no header, a word such as "Value\n." would pass for a pickle.
    let is_scalar =
        matches!(machine.nodes[root], Node::Scalar(_) | Node::String(_) | Node::Unicode(_));
    if !machine.reader.is_empty() || (is_scalar && bytes[0] != PROTO) {
        return None;
    }
    Tree { nodes: &machine.nodes, unpacker }.copy(root, depth)
}

const PROTO: u8 = 0x80;

struct Machine<'a> {
    reader: Reader<'a>,
    nodes: Vec<Node<'a>>,
    stack: Vec<Id>,
    /// The height of the stack at each open mark.
    marks: Vec<usize>,
    memo: HashMap<usize, Id>,
}

impl<'a> Machine<'a> {
    /// Runs an opcode, unless it is unknown or its operands are wrong.
    fn run(&mut self, opcode: u8) -> Option<()> {
        match opcode {
            PROTO => _ = self.byte().filter(|protocol| (2..=4).contains(protocol))?,
            0x95 => _ = self.reader.take(8).ok()?,
            b'(' => self.marks.push(self.stack.len()),
            b'0' => _ = self.stack.pop()?,
            b'1' => _ = self.pop_to_mark()?,
            b'2' => self.stack.push(*self.stack.last()?),

            b'p' | b'q' | b'r' | 0x94 => {
                let key = match opcode {
                    b'p' => self.line()?.parse().ok()?,
                    b'q' => self.length(1)?,
                    b'r' => self.length(4)?,
                    _ => self.memo.len(),
                };
                self.memo.insert(key, *self.stack.last()?);
            }
            b'g' | b'h' | b'j' => {
                let key = match opcode {
                    b'g' => self.line()?.parse().ok()?,
                    b'h' => self.length(1)?,
                    _ => self.length(4)?,
                };
                self.stack.push(*self.memo.get(&key)?);
            }

            b'a' => self.pop(1).and_then(|elements| self.add(elements, false))?,
            b'e' | 0x90 => self.pop_to_mark().and_then(|elements| self.add(elements, false))?,
            b's' => self.pop(2).and_then(|entries| self.add(entries, true))?,
            b'u' => self.pop_to_mark().and_then(|entries| self.add(entries, true))?,
            b'b' => {
                let state = self.stack.pop()?;
                let Node::Call(call) = &mut self.nodes[*self.stack.last()?] else { return None };
                call.state = Some(state);
            }

            _ => {
                let node = self.new_node(opcode)?;
                let id = self.store(node);
                self.stack.push(id);
            }
        }
        Some(())
    }

    /// Runs an opcode that makes an object.
    fn new_node(&mut self, opcode: u8) -> Option<Node<'a>> {
        let int = |number: i128| Node::Scalar(Data::Int(number));
        Some(match opcode {
            b'N' => Node::Scalar(Data::None),
            0x88 | 0x89 => Node::Scalar(Data::Bool(opcode == 0x88)),
            b'K' => int(self.byte()?.into()),
            b'M' => int(self.reader.read::<u16>().ok()?.into()),
            b'J' => int(self.reader.read::<i32>().ok()?.into()),
            0x8A => int(long(self.sized(1)?)?),
            b'I' | b'L' => match self.line()? {
                flag @ ("00" | "01") => Node::Scalar(Data::Bool(flag == "01")),
                digits => int(digits.trim_end_matches('L').parse().ok()?),
            },
            b'G' => Node::Scalar(Data::Float(f64::from_be_bytes(*self.reader.array().ok()?))),
            b'F' => Node::Scalar(Data::Float(self.line()?.parse().ok()?)),

            b'U' | b'C' => Node::String(self.sized(1)?.into()),
            b'T' | b'B' => Node::String(self.sized(4)?.into()),
            b'S' => Node::String(unquote(self.line()?)?.into()),
            0x8C => Node::Unicode(str::from_utf8(self.sized(1)?).ok()?.into()),
            b'X' => Node::Unicode(str::from_utf8(self.sized(4)?).ok()?.into()),
            b'V' => Node::Unicode(raw_unicode(self.raw_line()?)?.into()),

            b']' | 0x8F => Node::List(Vec::new()),
            b'l' | 0x91 => Node::List(self.pop_to_mark()?),
            b')' => Node::Tuple(Vec::new()),
            0x85..=0x87 => Node::Tuple(self.pop(usize::from(opcode - 0x84))?),
            b't' => Node::Tuple(self.pop_to_mark()?),
            b'}' => Node::Dict(Vec::new()),
            b'd' => Node::Dict(self.pop_to_mark()?),

            b'c' => self.name()?,
            0x93 => {
                let parts = self.pop(2)?;
                match (&self.nodes[parts[0]], &self.nodes[parts[1]]) {
                    (Node::Unicode(module), Node::Unicode(name))
                        if module.len() + name.len() <= MAX_NAME =>
                    {
                        Node::Name(format!("{module}.{name}"))
                    }
                    _ => return None,
                }
            }
            b'R' | 0x81 => {
                let operands = self.pop(2)?;
                call(operands[0], operands[1])
            }
            b'i' => {
                let name = self.name()?;
                let args = Node::Tuple(self.pop_to_mark()?);
                call(self.store(name), self.store(args))
            }
            b'o' => {
                let operands = self.pop_to_mark()?;
                let (&name, args) = operands.split_first()?;
                call(name, self.store(Node::Tuple(args.into())))
            }
            _ => return None,
        })
    }

    /// Adds elements, or keys and values, to the object on top of the stack.
    fn add(&mut self, new: Vec<Id>, are_entries: bool) -> Option<()> {
        let mut target = *self.stack.last()?;
        let next = self.nodes.len();
        if let Node::Call(call) = &mut self.nodes[target] {
            target = *call.items.get_or_insert(next);
            if target == next {
                self.store(if are_entries {
                    Node::Dict(Vec::new())
                } else {
                    Node::List(Vec::new())
                });
            }
        }
        match (&mut self.nodes[target], are_entries) {
            (Node::List(old), false) | (Node::Dict(old), true) => old.extend(new),
            _ => return None,
        }
        Some(())
    }

    fn store(&mut self, node: Node<'a>) -> Id {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    fn pop(&mut self, count: usize) -> Option<Vec<Id>> {
        Some(self.stack.split_off(self.stack.len().checked_sub(count)?))
    }

    fn pop_to_mark(&mut self) -> Option<Vec<Id>> {
        let height = self.marks.pop()?;
        self.pop(self.stack.len().checked_sub(height)?)
    }

    fn byte(&mut self) -> Option<u8> {
        self.reader.read().ok()
    }

    fn length(&mut self, width: usize) -> Option<usize> {
        let bytes = self.reader.take(width).ok()?;
        Some(bytes.iter().rfold(0, |length, &byte| length << 8 | usize::from(byte)))
    }

    fn sized(&mut self, width: usize) -> Option<&'a [u8]> {
        let length = self.length(width)?;
        self.reader.take(length).ok()
    }

    fn raw_line(&mut self) -> Option<&'a [u8]> {
        let length = self.reader.rest().iter().position(|&byte| byte == b'\n')?;
        Some(&self.reader.take(length + 1).ok()?[..length])
    }

    fn line(&mut self) -> Option<&'a str> {
        str::from_utf8(self.raw_line()?).ok()
    }

    /// A module and a name. Chat that happens to have two lines has spaces, and is no pickle.
    fn name(&mut self) -> Option<Node<'a>> {
        let name = format!("{}.{}", self.line()?, self.line()?);
        let is_name =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte));
        is_name.then_some(Node::Name(name))
    }
}

/// The longest name that is put together from strings, which a pickle can reuse for free.
const MAX_NAME: usize = 255;

fn call<'a>(name: Id, args: Id) -> Node<'a> {
    Node::Call(Box::new(Call { name, args, state: None, items: None }))
}

/// A little-endian integer in two's complement.
fn long(bytes: &[u8]) -> Option<i128> {
    let is_negative = bytes.last().is_some_and(|&byte| byte >= 0x80);
    let mut wide = [if is_negative { 0xFF } else { 0 }; 16];
    wide.get_mut(..bytes.len())?.copy_from_slice(bytes);
    Some(i128::from_le_bytes(wide))
}

/// The bytes of a string as Python 2 prints it.
fn unquote(quoted: &str) -> Option<Vec<u8>> {
    let quote = quoted.chars().next().filter(|first| ['\'', '"'].contains(first))?;
    let text = quoted[1..].strip_suffix(quote)?;
    // The library knows every escape but that of the quote.
    Some(Vec::unescape_bytes(text.replace(r"\\", r"\x5C").replace(r"\'", "'")))
}

/// Text in Python's `raw-unicode-escape`: Latin-1, with `\u` and `\U` for the rest.
fn raw_unicode(mut bytes: &[u8]) -> Option<String> {
    let mut text = String::new();
    while let Some((&first, rest)) = bytes.split_first() {
        let digits = match bytes {
            [b'\\', b'u', ..] => 4,
            [b'\\', b'U', ..] => 8,
            _ => {
                text.push(first.into());
                bytes = rest;
                continue;
            }
        };
        let code = u32::from_str_radix(str::from_utf8(bytes.get(2..2 + digits)?).ok()?, 16);
        text.push(char::from_u32(code.ok()?)?);
        bytes = &bytes[2 + digits..];
    }
    Some(text)
}

/// Copies a graph into a tree. One that holds itself passes the limit on depth.
struct Tree<'t, 'a> {
    nodes: &'t [Node<'a>],
    unpacker: &'t mut Unpacker,
}

impl Tree<'_, '_> {
    fn copy(&mut self, id: Id, depth: usize) -> Option<Data> {
        self.unpacker.enter(depth)?;
        Some(match &self.nodes[id] {
            Node::Scalar(scalar) => scalar.clone(),
            Node::String(bytes) => self.unpacker.string(bytes, depth)?,
            Node::Unicode(text) => {
                self.unpacker.spend(text.len())?;
                Data::Text(text.to_string())
            }
            Node::List(elements) => Data::List(self.copy_each(elements, depth)?),
            Node::Tuple(elements) => Data::Tuple(self.copy_each(elements, depth)?),
            Node::Dict(entries) => {
                let (entries, []) = entries.as_chunks() else { return None };
                let mut pairs = Vec::new();
                for &[key, value] in entries {
                    pairs.push((self.copy(key, depth + 1)?, self.copy(value, depth + 1)?));
                }
                Data::Dict(pairs)
            }
            Node::Name(_) => Data::Global(Box::new(self.global(id)?)),
            Node::Call(call) => {
                let mut global = self.global(call.name)?;
                let Node::Tuple(args) = &self.nodes[call.args] else { return None };
                global.args = self.copy_each(args, depth)?;
                if let Some(state) = call.state {
                    global.state = Some(self.copy(state, depth + 1)?);
                }
                if let Some(items) = call.items {
                    global.items = Some(self.copy(items, depth + 1)?);
                }
                Data::Global(Box::new(global))
            }
        })
    }

    fn copy_each(&mut self, ids: &[Id], depth: usize) -> Option<Vec<Data>> {
        ids.iter().map(|&id| self.copy(id, depth + 1)).collect()
    }

    fn global(&mut self, id: Id) -> Option<Global> {
        let Node::Name(name) = &self.nodes[id] else { return None };
        self.unpacker.spend(size_of::<Global>() + name.len())?;
        Some(Global::named(name.clone()))
    }
}
