//! The operator symbols of TLA+, with the precedence ranges that SANY gives them.

use Fixity::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fixity {
    Prefix,
    Postfix,
    /// Infix, and not associative.
    Infix,
    /// Infix, and associates to the left.
    Left,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Operator {
    /// The canonical spelling.
    pub name: &'static str,
    pub synonyms: &'static [&'static str],
    pub fixity: Fixity,
    pub low: u8,
    pub high: u8,
}

impl Operator {
    pub fn is_infix(&self) -> bool {
        matches!(self.fixity, Infix | Left)
    }
}

const fn op(low: u8, high: u8, fixity: Fixity, name: &'static str, synonyms: &'static [&'static str]) -> Operator {
    Operator { name, synonyms, fixity, low, high }
}

/// What `-` means before an operand.
pub const NEGATION: Operator = op(12, 12, Prefix, "-.", &[]);

pub static OPERATORS: &[Operator] = &[
    op(1, 1, Infix, "=>", &["⇒"]),
    op(2, 2, Infix, "~>", &["↝"]),
    op(2, 2, Infix, r"\equiv", &["<=>", "≡", "⇔"]),
    op(2, 2, Infix, "-+->", &["⇸"]),
    op(3, 3, Left, r"\land", &[r"/\", "∧"]),
    op(3, 3, Left, r"\lor", &[r"\/", "∨"]),
    op(4, 4, Prefix, r"\lnot", &["~", r"\neg", "¬"]),
    op(4, 15, Prefix, "[]", &["□"]),
    op(4, 15, Prefix, "<>", &["◇"]),
    op(4, 15, Prefix, "ENABLED", &[]),
    op(4, 15, Prefix, "UNCHANGED", &[]),
    op(5, 5, Infix, "=", &[]),
    op(5, 5, Infix, "/=", &["#", "≠"]),
    op(5, 5, Infix, r"\subseteq", &["⊆"]),
    op(5, 5, Infix, r"\in", &["∈"]),
    op(5, 5, Infix, r"\notin", &["∉"]),
    op(5, 5, Infix, "<", &[]),
    op(5, 5, Infix, r"\leq", &["<=", "=<", "≤"]),
    op(5, 5, Infix, ">", &[]),
    op(5, 5, Infix, r"\geq", &[">=", "≥"]),
    op(5, 5, Infix, "|-", &["⊢"]),
    op(5, 5, Infix, "|=", &["⊨"]),
    op(5, 5, Infix, "-|", &["⊣"]),
    op(5, 5, Infix, "=|", &["⫤"]),
    op(5, 5, Infix, ":=", &["≔"]),
    op(5, 5, Infix, "::=", &["⩴"]),
    op(5, 5, Infix, r"\prec", &["≺"]),
    op(5, 5, Infix, r"\succ", &["≻"]),
    op(5, 5, Infix, r"\preceq", &["⪯"]),
    op(5, 5, Infix, r"\succeq", &["⪰"]),
    op(5, 5, Infix, r"\sim", &["∼"]),
    op(5, 5, Infix, r"\simeq", &["≃"]),
    op(5, 5, Infix, r"\ll", &["≪"]),
    op(5, 5, Infix, r"\gg", &["≫"]),
    op(5, 5, Infix, r"\asymp", &["≍"]),
    op(5, 5, Infix, r"\subset", &["⊂"]),
    op(5, 5, Infix, r"\supset", &["⊃"]),
    op(5, 5, Infix, r"\supseteq", &["⊇"]),
    op(5, 5, Infix, r"\approx", &["≈"]),
    op(5, 5, Infix, r"\cong", &["≅"]),
    op(5, 5, Infix, r"\sqsubset", &["⊏"]),
    op(5, 5, Infix, r"\sqsubseteq", &["⊑"]),
    op(5, 5, Infix, r"\sqsupset", &["⊐"]),
    op(5, 5, Infix, r"\sqsupseteq", &["⊒"]),
    op(5, 5, Infix, r"\doteq", &["≐"]),
    op(5, 5, Infix, r"\propto", &["∝"]),
    op(5, 14, Left, r"\cdot", &["⋅"]),
    op(6, 6, Left, "@@", &[]),
    op(7, 7, Infix, "<:", &[]),
    op(7, 7, Infix, ":>", &[]),
    op(8, 8, Infix, r"\", &[]),
    op(8, 8, Left, r"\intersect", &[r"\cap", "∩"]),
    op(8, 8, Left, r"\union", &[r"\cup", "∪"]),
    op(9, 9, Infix, "...", &["…"]),
    op(9, 9, Infix, "..", &["‥"]),
    op(9, 13, Infix, "!!", &["‼"]),
    op(9, 13, Left, "$$", &[]),
    op(9, 13, Left, "$", &[]),
    op(9, 13, Left, "??", &["⁇"]),
    op(9, 13, Left, "##", &[]),
    op(9, 13, Left, r"\uplus", &["⊎"]),
    op(9, 13, Left, r"\sqcap", &["⊓"]),
    op(9, 13, Left, r"\sqcup", &["⊔"]),
    op(9, 14, Infix, r"\wr", &["≀"]),
    op(10, 10, Left, "+", &[]),
    op(10, 10, Left, "++", &[]),
    op(10, 10, Left, r"\oplus", &["(+)", "⊕"]),
    op(10, 11, Infix, "%", &[]),
    op(10, 11, Left, "|", &[]),
    op(10, 11, Left, "||", &["‖"]),
    op(10, 11, Left, "%%", &[]),
    op(10, 13, Left, r"\times", &[r"\X", "×"]),
    op(10, 13, Prefix, "SUBSET", &[]),
    op(10, 13, Prefix, "UNION", &[]),
    op(10, 13, Prefix, "DOMAIN", &[]),
    op(11, 11, Left, "-", &[]),
    op(11, 11, Left, "--", &[]),
    op(11, 11, Left, r"\ominus", &["(-)", "⊖"]),
    NEGATION,
    op(13, 13, Infix, "/", &[]),
    op(13, 13, Infix, "//", &[]),
    op(13, 13, Infix, r"\oslash", &["(/)", "⊘"]),
    op(13, 13, Infix, r"\div", &["÷"]),
    op(13, 13, Left, "*", &[]),
    op(13, 13, Left, "&&", &[]),
    op(13, 13, Left, "&", &[]),
    op(13, 13, Left, "**", &[]),
    op(13, 13, Left, r"\odot", &["(.)", "⊙"]),
    op(13, 13, Left, r"\otimes", &[r"(\X)", "⊗"]),
    op(13, 13, Left, r"\star", &["⋆"]),
    op(13, 13, Left, r"\o", &[r"\circ", "∘"]),
    op(13, 13, Left, r"\bigcirc", &["◯"]),
    op(13, 13, Left, r"\bullet", &["●"]),
    op(14, 14, Infix, "^", &[]),
    op(14, 14, Infix, "^^", &[]),
    op(15, 15, Postfix, "'", &[]),
    op(15, 15, Postfix, "^+", &["⁺"]),
    op(15, 15, Postfix, "^*", &[]),
    op(15, 15, Postfix, "^#", &[]),
];
