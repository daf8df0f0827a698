//! A model checker for TLA+ and Quint. Data flows one way: each module uses only those listed before it.

pub mod source;

pub mod value;

pub mod ir;

pub mod engine;

pub mod pluscal;

pub mod tla;

pub mod types;

pub mod layout;

pub mod eval;

pub mod quint;

pub mod plan;

pub mod explicit;

pub mod simulate;

pub mod validate;

pub mod solver;

pub mod symbolic;

pub mod compare;

pub mod threshold;

pub mod report;

pub mod cli;
