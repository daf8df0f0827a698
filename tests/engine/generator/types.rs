//! The types of generated specs. Each has few values, so every model is finite.

use fastrand::Rng;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    /// `0..2`.
    Number,
    Tag,
    Process,
    Colour,
    Set(Box<Type>),
    /// Of three items at most.
    Sequence(Box<Type>),
    /// `Nil`, or a value.
    Maybe(Box<Type>),
    Function(Box<Type>, Box<Type>),
    /// A function on some of the keys.
    Map(Box<Type>, Box<Type>),
    Record(Vec<Type>),
}

use Type::*;

pub const FIELDS: [&str; 3] = ["kind", "from", "body"];

impl Type {
    pub fn set(&self) -> Type {
        Set(self.clone().into())
    }

    pub fn scalar(rng: &mut Rng) -> Type {
        [Bool, Number, Number, Tag, Process, Process, Colour][rng.usize(..7)].clone()
    }

    fn key(rng: &mut Rng) -> Box<Type> {
        [Process, Process, Process, Number, Tag, Colour][rng.usize(..6)].clone().into()
    }

    pub fn message(rng: &mut Rng) -> Type {
        Record(vec![Tag, Process, if rng.u8(..5) == 0 { Type::scalar(rng).set() } else { Type::scalar(rng) }])
    }

    pub fn random(rng: &mut Rng, depth: u32, message: &Type) -> Type {
        let Some(depth) = depth.checked_sub(1) else { return Type::scalar(rng) };
        let part = |rng: &mut Rng| Box::new(Type::random(rng, depth, message));
        match rng.u8(..14) {
            0 => Type::scalar(rng),
            1 => Type::scalar(rng).set(),
            2 | 3 => message.set(),
            4 => Map(message.clone().into(), Number.into()),
            5 => Map(Type::key(rng), part(rng)),
            6 => Sequence(if rng.bool() { message.clone().into() } else { part(rng) }),
            7 => Maybe(if rng.bool() { message.clone().into() } else { part(rng) }),
            8 => Record(vec![*part(rng), *part(rng)]),
            9 => Set(part(rng)),
            _ => Function(Type::key(rng), part(rng)),
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Bool | Number | Tag | Process | Colour)
    }

    /// No permutation of model values changes its values.
    pub fn is_rigid(&self) -> bool {
        match self {
            Bool | Number | Tag => true,
            Process | Colour => false,
            Set(part) | Sequence(part) | Maybe(part) => part.is_rigid(),
            Function(key, part) | Map(key, part) => key.is_rigid() && part.is_rigid(),
            Record(fields) => fields.iter().all(Type::is_rigid),
        }
    }

    /// The set of all its values, or a larger one.
    pub fn universe(&self) -> String {
        match self {
            Bool => "BOOLEAN".into(),
            Number => "(0..2)".into(),
            Tag => "Tags".into(),
            Process => "Processes".into(),
            Colour => "Colours".into(),
            Set(member) => format!("(SUBSET {})", member.universe()),
            Sequence(item) => format!("Seq({})", item.universe()),
            Maybe(value) => format!("({{Nil}} \\cup {})", value.universe()),
            Function(key, value) => format!("[{} -> {}]", key.universe(), value.universe()),
            Map(key, value) => format!("Maps({}, {})", key.universe(), value.universe()),
            Record(fields) => record(fields.iter().map(Type::universe), ":"),
        }
    }

    /// A formula that says that `value` has this type.
    pub fn holds(&self, value: &str, depth: u32) -> String {
        let (x, all) = (format!("t{depth}"), |parts: Vec<String>| format!("({})", parts.join(" /\\ ")));
        let each = |domain: &str, body: String| format!("(\\A {x} \\in {domain} : {body})");
        let results = |part: &Type| each(&format!("DOMAIN {value}"), part.holds(&format!("{value}[{x}]"), depth + 1));
        match self {
            _ if !self.universe().contains("Maps") => format!("({value} \\in {})", self.universe()),
            Set(member) => each(value, member.holds(&x, depth + 1)),
            Maybe(part) => format!("({value} = Nil \\/ {})", part.holds(value, depth)),
            Map(key, part) => all(vec![format!("DOMAIN {value} \\subseteq {}", key.universe()), results(part)]),
            Sequence(part) | Function(_, part) => results(part),
            Record(fields) => {
                all(FIELDS.iter().zip(fields).map(|(name, ty)| ty.holds(&format!("{value}.{name}"), depth)).collect())
            }
            _ => unreachable!("a scalar has a universe"),
        }
    }

    /// `value`, with its model values renamed by the function `g`.
    pub fn renamed(&self, value: &str, depth: u32) -> String {
        let x = format!("r{depth}");
        let result = |part: &Type| part.renamed(&format!("{value}[{x}]"), depth + 1);
        match self {
            Bool | Number | Tag => value.into(),
            Process | Colour => format!("Get(g, {value}, {value})"),
            Set(member) => format!("{{{} : {x} \\in {value}}}", member.renamed(&x, depth + 1)),
            Sequence(item) => format!("[{x} \\in DOMAIN {value} |-> {}]", result(item)),
            Maybe(part) => format!("(IF {value} = Nil THEN Nil ELSE {})", part.renamed(value, depth)),
            Function(key, part) | Map(key, part) => {
                format!("FromPairs({{<<{}, {}>> : {x} \\in DOMAIN {value}}})", key.renamed(&x, depth + 1), result(part))
            }
            Record(fields) => {
                record(FIELDS.iter().zip(fields).map(|(name, ty)| ty.renamed(&format!("{value}.{name}"), depth)), "|->")
            }
        }
    }
}

pub fn record(values: impl Iterator<Item = String>, separator: &str) -> String {
    let fields: Vec<_> = FIELDS.iter().zip(values).map(|(name, value)| format!("{name} {separator} {value}")).collect();
    format!("[{}]", fields.join(", "))
}
