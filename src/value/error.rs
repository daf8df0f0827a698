//! Why an expression has no value.

use crate::source::Span;
use std::sync::Arc;

pub type Result<T> = std::result::Result<T, Box<Error>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Undefined,
    /// A failed `Assert`.
    Assertion,
    /// A limit of the checker. Another way of evaluating would meet it too.
    Limit,
    /// The run was cancelled, is out of time, or was ended by the spec.
    Stopped,
}

#[derive(Clone, Debug)]
pub struct Error {
    pub cause: Cause,
    pub message: String,
    /// The innermost expression, once known.
    pub span: Option<Span>,
    /// Calls and their callees, innermost first.
    pub calls: Vec<(Span, Arc<str>)>,
    /// The argument that a function lacks, for a language that words this in its own way.
    pub missing_key: Option<super::Datum>,
}

impl Error {
    #[cold]
    pub fn new(cause: Cause, message: impl Into<String>) -> Box<Error> {
        Box::new(Error { cause, message: message.into(), span: None, calls: Vec::new(), missing_key: None })
    }
}

#[cold]
pub fn fail<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::new(Cause::Undefined, message))
}
