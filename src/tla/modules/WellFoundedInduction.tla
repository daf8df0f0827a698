---- MODULE WellFoundedInduction ----
\* The names of this TLAPS library, so that specs with proofs load. For its statements, pass its folder with --lib.
EXTENDS NaturalsInduction

IsTransitivelyClosedOn(R, S) == \A a, b \in S : <<a, b>> \in R => \A c \in S : <<b, c>> \in R => <<a, c>> \in R
IsWellFoundedOn(R, S) == UNSTATED
SetLessThan(x, R, S) == {below \in S : <<below, x>> \in R}
WFDefOn(R, S, Def(_, _)) == UNSTATED
OpDefinesFcn(f, S, Def(_, _)) == UNSTATED
WFInductiveDefines(f, S, Def(_, _)) == UNSTATED
WFInductiveUnique(S, Def(_, _)) == UNSTATED
TransitiveClosureOn(R, S) == UNSTATED
OpToRel(Less(_, _), S) == {<<a, b>> \in S \X S : Less(a, b)}
PreImage(F(_), S, R) == {<<a, b>> \in S \X S : <<F(a), F(b)>> \in R}
LexPairOrdering(R1, R2, S1, S2) == UNSTATED
LexProductOrdering(R, S, n) == UNSTATED

THEOREM EmptyIsWellFounded == UNSTATED
THEOREM IsWellFoundedOnSubset == UNSTATED
THEOREM IsWellFoundedOnSubrelation == UNSTATED
THEOREM WFMin == UNSTATED
THEOREM MinWF == UNSTATED
THEOREM WellFoundedIsIrreflexive == UNSTATED
THEOREM WellFoundedIsAsymmetric == UNSTATED
THEOREM WFSetLessThanIrreflexive == UNSTATED
THEOREM SetLessTransitive == UNSTATED
THEOREM WFInduction == UNSTATED
THEOREM WFDefOnUnique == UNSTATED
THEOREM WFInductiveDefLemma == UNSTATED
THEOREM TransitiveClosureThm == UNSTATED
THEOREM TransitiveClosureMinimal == UNSTATED
THEOREM TCTCTC == UNSTATED
THEOREM TCRTC == UNSTATED
THEOREM RTCTC == UNSTATED
THEOREM TransitiveClosureChopLast == UNSTATED
THEOREM TransitiveClosureWF == UNSTATED
THEOREM WFInductiveDef == UNSTATED
THEOREM WFInductiveDefType == UNSTATED
THEOREM NatLessThanWellFounded == UNSTATED
THEOREM PreImageWellFounded == UNSTATED
THEOREM WFLexPairOrdering == UNSTATED
THEOREM WFLexProductOrdering == UNSTATED
====
