//! Tests of the arena's messages.
