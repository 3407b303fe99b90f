//! BigWorld entity definitions.
