//! Tests of generated code and the runtime together.

mod reference;
