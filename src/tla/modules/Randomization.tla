---- MODULE Randomization ----
\* k members of S, or all if there are fewer. S may be far too large to list.
RandomSubset(k, S) == NATIVE

\* The different ones among k random subsets of S, which have n members on average.
RandomSetOfSubsets(k, n, S) == NATIVE

LOCAL INSTANCE Naturals
LOCAL INSTANCE FiniteSets
TestRandomSetOfSubsets(k, n, S) == [trial \in 1..5 |-> Cardinality(RandomSetOfSubsets(k, n, S))]
====
