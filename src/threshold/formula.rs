//! Linear constraints over natural numbers, and temporal formulas of them.

use num_integer::Integer;

/// Index into `Automaton::symbols`, and into a configuration.
pub type Symbol = usize;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    /// Sorted, and none with the factor 0.
    pub parts: Vec<(Symbol, i64)>,
    pub constant: i64,
}

impl Linear {
    pub fn number(constant: i64) -> Linear {
        Linear { parts: Vec::new(), constant }
    }

    /// From parts in any order, which may repeat a symbol.
    pub fn new(parts: impl IntoIterator<Item = (Symbol, i64)>, constant: i64) -> Linear {
        let mut sorted: Vec<_> = parts.into_iter().collect();
        sorted.sort();
        let sums = sorted.chunk_by(|a, b| a.0 == b.0).map(|same| (same[0].0, same.iter().map(|part| part.1).sum()));
        Linear { parts: sums.filter(|&(_, factor)| factor != 0).collect(), constant }
    }

    pub fn plus(&self, other: &Linear) -> Linear {
        Linear::new(self.parts.iter().chain(&other.parts).copied(), self.constant + other.constant)
    }

    pub fn times(&self, by: i64) -> Linear {
        Linear::new(self.parts.iter().map(|&(symbol, factor)| (symbol, factor * by)), self.constant * by)
    }

    /// Is at least 0 exactly where this is not.
    pub fn complement(&self) -> Linear {
        self.times(-1).plus(&Linear::number(-1))
    }

    pub fn factor(&self, symbol: Symbol) -> i64 {
        self.parts.binary_search_by_key(&symbol, |part| part.0).map_or(0, |at| self.parts[at].1)
    }

    pub fn value(&self, values: &[i64]) -> i128 {
        let products = self.parts.iter().map(|&(symbol, factor)| i128::from(values[symbol]) * i128::from(factor));
        products.sum::<i128>() + i128::from(self.constant)
    }

    /// As a constraint, it says that all its symbols are 0.
    pub fn says_empty(&self) -> bool {
        self.constant == 0 && self.parts.iter().all(|part| part.1 < 0)
    }

    /// As a constraint, it says that one of its symbols is not 0.
    pub fn says_occupied(&self) -> bool {
        self.constant == -1 && self.parts.iter().all(|part| part.1 > 0)
    }
}

/// In negation normal form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Formula {
    /// The value is at least 0.
    Holds(Linear),
    All(Vec<Formula>),
    Any(Vec<Formula>),
    Always(Box<Formula>),
    Eventually(Box<Formula>),
    /// In the next round.
    Next(Box<Formula>),
}

impl Formula {
    pub const TRUE: Formula = Formula::All(Vec::new());
    pub const FALSE: Formula = Formula::Any(Vec::new());

    pub fn not_negative(mut linear: Linear) -> Formula {
        if linear.constant >= 0 && linear.parts.iter().all(|part| part.1 > 0) {
            return Formula::TRUE;
        } else if linear.constant < 0 && linear.parts.iter().all(|part| part.1 < 0) {
            return Formula::FALSE;
        }
        let divisor = linear.parts.iter().fold(0, |divisor, part| part.1.gcd(&divisor));
        linear.parts.iter_mut().for_each(|part| part.1 /= divisor);
        linear.constant = linear.constant.div_euclid(divisor);
        Formula::Holds(linear)
    }

    pub fn zero(linear: Linear) -> Formula {
        Formula::all([Formula::not_negative(linear.times(-1)), Formula::not_negative(linear)])
    }

    pub fn all(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::junction(true, parts)
    }

    pub fn any(parts: impl IntoIterator<Item = Formula>) -> Formula {
        Formula::junction(false, parts)
    }

    fn junction(is_all: bool, parts: impl IntoIterator<Item = Formula>) -> Formula {
        let mut flat = Vec::new();
        for part in parts {
            match (part, is_all) {
                (Formula::All(inner), true) | (Formula::Any(inner), false) => flat.extend(inner),
                (Formula::All(inner) | Formula::Any(inner), _) if inner.is_empty() => {
                    return if is_all { Formula::FALSE } else { Formula::TRUE };
                }
                (part, _) => flat.push(part),
            }
        }
        match flat.len() {
            1 => flat.remove(0),
            _ if is_all => Formula::All(flat),
            _ => Formula::Any(flat),
        }
    }

    pub fn negated(&self) -> Formula {
        match self {
            Formula::Holds(linear) => Formula::Holds(linear.complement()),
            Formula::All(parts) => Formula::Any(parts.iter().map(Formula::negated).collect()),
            Formula::Any(parts) => Formula::All(parts.iter().map(Formula::negated).collect()),
            Formula::Always(body) => Formula::Eventually(body.negated().into()),
            Formula::Eventually(body) => Formula::Always(body.negated().into()),
            Formula::Next(body) => Formula::Next(body.negated().into()),
        }
    }

    pub fn children(&self) -> &[Formula] {
        match self {
            Formula::Holds(_) => &[],
            Formula::All(parts) | Formula::Any(parts) => parts,
            Formula::Always(body) | Formula::Eventually(body) | Formula::Next(body) => std::slice::from_ref(body),
        }
    }

    /// Itself and all its parts, at any depth.
    pub fn descendants(&self) -> impl Iterator<Item = &Formula> {
        let mut pending = vec![self];
        std::iter::from_fn(move || pending.pop().inspect(|next| pending.extend(next.children().iter().rev())))
    }

    pub fn constraints(&self) -> impl Iterator<Item = &Linear> {
        self.descendants().filter_map(|part| if let Formula::Holds(linear) = part { Some(linear) } else { None })
    }

    /// The constraints that it demands outright.
    pub fn conjuncts(&self) -> impl Iterator<Item = &Linear> {
        let parts = if let Formula::All(parts) = self { parts } else { std::slice::from_ref(self) };
        parts.iter().filter_map(|part| if let Formula::Holds(linear) = part { Some(linear) } else { None })
    }

    pub fn is_temporal(&self) -> bool {
        self.descendants().any(|part| matches!(part, Formula::Always(_) | Formula::Eventually(_) | Formula::Next(_)))
    }

    /// The outermost parts under `[]` or `<>`: those that speak of more than the start of a run.
    pub fn lasting_parts(&self) -> Vec<&Formula> {
        match self {
            Formula::Always(_) | Formula::Eventually(_) => vec![self],
            _ => self.children().iter().flat_map(Formula::lasting_parts).collect(),
        }
    }

    /// Whether a finite run can show that it fails.
    pub fn is_safety(&self) -> bool {
        !self.descendants().any(|part| matches!(part, Formula::Eventually(_)))
    }

    /// Its truth in a configuration that lasts for ever.
    pub fn holds(&self, values: &[i64]) -> bool {
        match self {
            Formula::Holds(linear) => linear.value(values) >= 0,
            Formula::Any(parts) => parts.iter().any(|part| part.holds(values)),
            _ => self.children().iter().all(|part| part.holds(values)),
        }
    }
}
