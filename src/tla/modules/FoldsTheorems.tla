---- MODULE FoldsTheorems ----
\* The names of this TLAPS library, so that specs with proofs load. For its statements, pass its folder with --lib.
EXTENDS Folds, FiniteSets

THEOREM MapThenFoldSetDef == UNSTATED
THEOREM MapThenFoldSetEmpty == UNSTATED
THEOREM MapThenFoldSetNonempty == UNSTATED
THEOREM MapThenFoldSetBijection == UNSTATED
THEOREM MapThenFoldSetEqual == UNSTATED
THEOREM MapThenFoldSetType == UNSTATED
THEOREM MapThenFoldSetAC == UNSTATED
THEOREM MapThenFoldSetACAddElement == UNSTATED
THEOREM MapThenFoldSetDisjointUnion == UNSTATED
====
