//! The modules that ship inside the binary. A definition whose body is `NATIVE` is written in Rust;
//! one whose body is `UNSTATED` can be cited in a proof, but not evaluated.

macro_rules! modules {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!($name, ".tla")))),*] };
}

const MODULES: &[(&str, &str)] = modules![
    "Naturals",
    "Integers",
    "Reals",
    "RealTime",
    "Sequences",
    "FiniteSets",
    "Bags",
    "TLC",
    // Extensions of TLC, the community modules, and those of Apalache.
    "TLCExt",
    "Folds",
    "Functions",
    "FiniteSetsExt",
    "SequencesExt",
    "Apalache",
    "BagsExt",
    "Bitwise",
    "CSV",
    "Combinatorics",
    "DifferentialEquations",
    "DyadicRationals",
    "GraphViz",
    "Graphs",
    "HTML",
    "IOUtils",
    "Json",
    "Option",
    "Quorum",
    "Randomization",
    "Relation",
    "SVG",
    "ShiViz",
    "Statistics",
    "Toolbox",
    "UndirectedGraphs",
    "Variants",
    "VectorClocks",
    // Proof libraries.
    "TLAPS",
    "FiniteSetTheorems",
    "FiniteSetsExtTheorems",
    "FoldsTheorems",
    "FunctionTheorems",
    "GraphTheorems",
    "NaturalsInduction",
    "QuorumTheorems",
    "SequenceTheorems",
    "SequencesExtTheorems",
    "WellFoundedInduction",
];

/// A user's copy of one of these keeps our native definitions, as it keeps TLC's.
pub const STANDARD: [&str; 9] =
    ["Naturals", "Integers", "Sequences", "FiniteSets", "Bags", "TLC", "TLCExt", "Randomization", "Json"];

pub fn text(name: &str) -> Option<&'static str> {
    MODULES.iter().find(|(known, _)| *known == name).map(|&(_, text)| text)
}

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    MODULES.iter().map(|&(name, _)| name)
}

/// The first module that seems, from the starts of its lines, to define a name or operator.
pub fn defining(name: &str) -> Option<&'static str> {
    let defines =
        |line: &str| match line.split_once(" ==").map(|(left, _)| left.split(' ').collect::<Vec<_>>()).as_deref() {
            Some([first, symbol, _]) if !first.contains('(') && *first != "LOCAL" => *symbol == name,
            Some([first, ..]) => first.split('(').next() == Some(name),
            _ => false,
        };
    MODULES.iter().find(|(_, text)| text.lines().any(defines)).map(|&(module, _)| module)
}
