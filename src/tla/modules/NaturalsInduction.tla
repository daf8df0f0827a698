---- MODULE NaturalsInduction ----
\* The names of this TLAPS library, so that specs with proofs load. For its statements, pass its folder with --lib.
EXTENDS Integers

NatInductiveDefHypothesis(f, f0, Def(_, _)) == UNSTATED
NatInductiveDefConclusion(f, f0, Def(_, _)) == UNSTATED
FiniteNatInductiveDefHypothesis(f, c, Def(_, _), m, n) == UNSTATED
FiniteNatInductiveDefConclusion(f, c, Def(_, _), m, n) == UNSTATED

THEOREM NatInduction == UNSTATED
THEOREM DownwardNatInduction == UNSTATED
THEOREM GeneralNatInduction == UNSTATED
THEOREM SmallestNatural == UNSTATED
THEOREM RecursiveFcnOfNat == UNSTATED
THEOREM NatInductiveDef == UNSTATED
THEOREM RecursiveFcnOfNatType == UNSTATED
THEOREM NatInductiveDefType == UNSTATED
THEOREM RecursiveFcnOfNatUnique == UNSTATED
THEOREM NatInductiveUnique == UNSTATED
THEOREM FiniteNatInductiveDef == UNSTATED
THEOREM FiniteNatInductiveDefType == UNSTATED
THEOREM FiniteNatInductiveUnique == UNSTATED
====
