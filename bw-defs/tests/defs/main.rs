//! The loader's tests, as one program so that they link once.

mod converters;
mod corpus;
mod description;
mod dialects;
mod errors;
mod files;
mod limits;
mod model;
mod options;
mod packed;
mod reference;
mod support;
mod warnings;
