---- MODULE FiniteSetsExt ----
EXTENDS Integers, FiniteSets, Folds, Functions

\* op(xn, ... op(x1, base)), with the members in ascending order.
FoldSet(op(_, _), base, S) == NATIVE
ReduceSet(op(_, _), S, base) == FoldSet(op, base, S)
SumSet(S) == NATIVE
ProductSet(S) == NATIVE
MapThenSumSet(f(_), S) == NATIVE

FlattenSet(S) == UNION S
SymDiff(S, T) == (S \cup T) \ (S \cap T)
Quantify(S, Test(_)) == Cardinality({x \in S : Test(x)})

\* The subsets of S with k members. When they are too many to list, membership can still be tested.
LOCAL CanListSubsets(k, S) == NATIVE
LOCAL ListSubsets(k, S) == NATIVE
kSubset(k, S) == IF CanListSubsets(k, S) THEN ListSubsets(k, S) ELSE {T \in SUBSET S : Cardinality(T) = k}

Max(S) == NATIVE
Min(S) == NATIVE

\* The sets that take one member from each of the given sets.
Choices(sets) == NATIVE

\* Undefined unless exactly one member passes the test.
ChooseUnique(S, Test(_)) == NATIVE
====
