//! Expressions. Names are resolved, instances are expanded, and labels and proofs are gone.

use crate::source::Span;
use crate::value::Datum;
use std::sync::Arc;

/// Index into `Model::variables`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct VariableId(pub u32);

/// Index into `Model::defs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DefId(pub u32);

/// Index into `Model::locals`: a bound variable, a parameter, or the `@` of an EXCEPT clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct LocalId(pub u32);

/// One variable of one instantiated module; unique in the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MappedId(pub u32);

pub type Expr = Arc<Node>;

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

impl Kind {
    pub fn at(self, span: Span) -> Expr {
        Arc::new(Node { kind: self, span })
    }
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// A Boolean, integer, string or model value; or `Symbolic` for a literal without a value here, such as `1.5`.
    Literal(Datum),
    Variable(VariableId),
    /// A variable of an instantiated module, and what was substituted for it. Only `Enabled` tells it from that.
    Mapped(MappedId, Expr),
    /// A local, with arguments if it is an operator parameter. Passed on as an operator, it has none.
    Local(LocalId, Vec<Expr>),
    /// A use of a definition. Arguments are passed by name.
    Call(DefId, Vec<Expr>),
    /// A definition with parameters, passed as an operator argument. LAMBDA is `Let([d], Operator(d))`.
    Operator(DefId),
    /// Brings into scope definitions that may use the surrounding locals, and each other.
    Let(Vec<DefId>, Expr),
    Op(Op, Vec<Expr>),
    /// An operator of a built-in module that is written in Rust, as `"Module!Name"`.
    Native(Arc<str>, Vec<Expr>),
    Bind(Binder, Vec<Bound>, Expr),
    /// Fields as written; none twice.
    Record(Vec<(Arc<str>, Expr)>),
    RecordSet(Vec<(Arc<str>, Expr)>),
    Except(Expr, Vec<Update>),
    /// Guarded arms, then OTHER.
    Case(Vec<(Expr, Expr)>, Option<Expr>),
    /// ENABLED, with the variables of the instantiated module in whose text it stands (none in the root module).
    Enabled(Expr, Vec<MappedId>),
    /// WF or SF, with the same variables as `Enabled` would have.
    Fairness {
        strong: bool,
        subscript: Expr,
        action: Expr,
        mapped: Vec<MappedId>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    Forall,
    Exists,
    Choose,
    /// `{x \in S : body}`
    Filter,
    /// `{body : x \in S}`
    Map,
    /// `[x \in S |-> body]`. Several bounds make a function of tuples.
    Function,
    /// As `Function`; the local is the function itself, for `f[x \in S] == … f[…] …`.
    RecursiveFunction(LocalId),
    /// `\AA`
    TemporalForall,
    /// `\EE`
    TemporalExists,
}

/// `x \in S` or `<<x, y>> \in S`; `x, y \in S` is two bounds. Domains do not see the binder's own locals.
#[derive(Clone, Debug)]
pub struct Bound {
    pub pattern: Pattern,
    pub domain: Option<Expr>,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Name(LocalId),
    Tuple(Vec<LocalId>),
}

impl Pattern {
    pub fn locals(&self) -> &[LocalId] {
        match self {
            Pattern::Name(local) => std::slice::from_ref(local),
            Pattern::Tuple(locals) => locals,
        }
    }
}

/// `![a].b = value`. A field is a string literal, and `[a, b]` a tuple.
#[derive(Clone, Debug)]
pub struct Update {
    pub path: Vec<Expr>,
    /// The `@` in `value`.
    pub old: LocalId,
    pub value: Expr,
    /// A key outside the domain is an error, as in Quint. The path is then one key.
    pub is_strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Any number of operands.
    And,
    /// Any number of operands.
    Or,
    Not,
    Implies,
    Equivalent,
    /// Condition, then, else.
    If,
    Equal,
    NotEqual,

    In,
    NotIn,
    SubsetEq,
    /// `{a, b, …}`; `BOOLEAN` too.
    SetOf,
    Union,
    Intersection,
    Difference,
    /// `SUBSET`
    Powerset,
    /// `UNION`
    Flatten,
    /// `A \X B \X …`
    Product,
    /// `[A -> B]`
    FunctionSet,
    Strings,

    Tuple,
    /// Function and argument. `r.a` is `r["a"]`, and `f[a, b]` is `f[<<a, b>>]`.
    Apply,
    Domain,

    Prime,
    Unchanged,
    /// `[A]_v`: action, subscript.
    BoxAction,
    /// `<<A>>_v`: action, subscript.
    AngleAction,
    /// `\cdot`
    Compose,

    Always,
    Eventually,
    LeadsTo,
    /// `-+->`
    WhilePlus,

    Nat,
    Int,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Power,
    Negate,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    Range,

    Seq,
    Len,
    Concat,
    Append,
    Head,
    Tail,
    SubSeq,
    Cardinality,
    IsFiniteSet,
    /// `:>`
    Singleton,
    /// `@@`
    Merge,
}

impl Op {
    /// The operation that a native definition of a standard module stands for, by `"Module!Name"`.
    pub fn of_native(name: &str) -> Option<Op> {
        Some(match name {
            "Naturals!Nat" => Op::Nat,
            "Naturals!+" => Op::Add,
            "Naturals!-" => Op::Subtract,
            "Naturals!*" => Op::Multiply,
            "Naturals!\\div" => Op::Divide,
            "Naturals!%" => Op::Modulo,
            "Naturals!^" => Op::Power,
            "Naturals!<" => Op::Less,
            "Naturals!\\leq" => Op::LessEq,
            "Naturals!>" => Op::Greater,
            "Naturals!\\geq" => Op::GreaterEq,
            "Naturals!.." => Op::Range,
            "Integers!Int" => Op::Int,
            "Integers!-." => Op::Negate,
            "Sequences!Seq" => Op::Seq,
            "Sequences!Len" => Op::Len,
            "Sequences!\\o" => Op::Concat,
            "Sequences!Append" => Op::Append,
            "Sequences!Head" => Op::Head,
            "Sequences!Tail" => Op::Tail,
            "Sequences!SubSeq" => Op::SubSeq,
            "FiniteSets!Cardinality" => Op::Cardinality,
            "FiniteSets!IsFiniteSet" => Op::IsFiniteSet,
            "TLC!:>" => Op::Singleton,
            "TLC!@@" => Op::Merge,
            _ => return None,
        })
    }
}

impl Node {
    /// Visits the operands in the order written. Bodies of definitions, also of a `Let`, are not among them.
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        match &self.kind {
            Kind::Literal(_) | Kind::Variable(_) | Kind::Operator(_) => {}
            Kind::Mapped(_, inner) | Kind::Let(_, inner) | Kind::Enabled(inner, _) => visit(inner),
            Kind::Local(_, args) | Kind::Call(_, args) | Kind::Op(_, args) | Kind::Native(_, args) => {
                args.iter().for_each(visit)
            }
            Kind::Bind(_, bounds, body) => bounds.iter().flat_map(|bound| &bound.domain).chain([body]).for_each(visit),
            Kind::Record(fields) | Kind::RecordSet(fields) => fields.iter().for_each(|(_, value)| visit(value)),
            Kind::Except(base, updates) => {
                visit(base);
                updates.iter().flat_map(|update| update.path.iter().chain([&update.value])).for_each(visit)
            }
            Kind::Case(arms, other) => arms.iter().flat_map(|(guard, arm)| [guard, arm]).chain(other).for_each(visit),
            Kind::Fairness { subscript, action, .. } => [subscript, action].into_iter().for_each(visit),
        }
    }
}
