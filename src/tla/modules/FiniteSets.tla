---- MODULE FiniteSets ----
IsFiniteSet(S) == NATIVE
Cardinality(S) == NATIVE
====
