//! The loader's tests, as one program so that they link once.

mod description;
mod reference;
mod support;
