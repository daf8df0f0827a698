---- MODULE Numbers ----
EXTENDS Integers, FiniteSets, Bitwise, Combinatorics, DyadicRationals, Statistics, Randomization

ASSUME <<12 & 10, 12 | 10, 12 ^^ 10, Not(10), shiftR(13, 2)>> = <<8, 14, 6, 5, 3>>
ASSUME factorial[10] = 3628800 /\ choose(30, 15) = 155117520 /\ choose(2, 3) = 0
ASSUME Add(Half(One), Half(Half(One))) = [num |-> 3, den |-> 4] /\ Add(Half(One), Half(One)) = One
ASSUME PrettyPrint(Half(One)) = "1/2" /\ PrettyPrint(Zero) = "0" /\ ~IsDyadicRational([num |-> 1, den |-> 6])
ASSUME ChiSquare(<<1, 1>>, <<59, 41>>, "0.05") /\ ~ChiSquare(<<1, 1>>, <<60, 40>>, "0.05")

Huge == [1..40 -> [on : BOOLEAN, size : 1..9]]
ASSUME \A S \in {RandomSubset(5, Huge)} : Cardinality(S) = 5 /\ \A f \in S : f \in Huge
ASSUME Cardinality(RandomSubset(9, 1..10)) = 9 /\ RandomSubset(0, 1..3) = {}
ASSUME \A S \in {RandomSetOfSubsets(4, 20, 1..40)} : Cardinality(S) = 4 /\ \A T \in S : T \subseteq 1..40
ASSUME RandomSetOfSubsets(2, 3, 1..3) = {1..3} /\ RandomSetOfSubsets(2, 0, 1..3) = {{}}
====
