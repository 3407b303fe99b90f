//! The loader's tests, as one program so that they link once.

mod corpus;
mod description;
mod files;
mod limits;
mod model;
mod options;
mod reference;
mod support;
mod warnings;
