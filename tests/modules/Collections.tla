---- MODULE Collections ----
EXTENDS Integers, Sequences, FiniteSets, FiniteSetsExt, SequencesExt, Functions, Folds, Bags, BagsExt, TLC

Short == UNION {[1..n -> 1..2] : n \in 0..3}
Digits(sum, digit) == 10 * sum + digit
Stigid(digit, sum) == 10 * sum + digit

\* Folds go in ascending order, and differ in which argument holds the result so far.
ASSUME FoldSet(Stigid, 0, {3, 1, 2}) = 123 /\ ReduceSet(Stigid, 1..3, 9) = 9123
ASSUME FoldFunction(Stigid, 0, 7 :> 1 @@ 5 :> 2) = 21 /\ FoldSeq(Stigid, 0, <<4, 5>>) = 45
ASSUME FoldFunctionOnSet(Stigid, 0, [n \in Nat |-> n + 1], {4, 2}) = 35
ASSUME FoldLeft(Digits, 0, <<3, 1, 2>>) = 312 /\ FoldRight(Stigid, <<3, 1, 2>>, 0) = 213
ASSUME FoldLeftDomain(Digits, 0, <<7, 7>>) = 12 /\ FoldRightDomain(Stigid, <<7, 7>>, 0) = 21
ASSUME FoldBag(Digits, 0, 3 :> 1 @@ 5 :> 2) = 355
ASSUME MapThenFoldSet(Stigid, 0, LAMBDA n : 2 * n, Min, 1..3) = 642
ASSUME MapThenFoldBag(+, 1, LAMBDA n : n * n, Min, 2 :> 2 @@ 3 :> 1) = 20
ASSUME SumSet({}) = 0 /\ SumSet(-2..4) = 7 /\ ProductSet(1..5) = 120 /\ MapThenSumSet(LAMBDA n : n % 2, 1..5) = 3
ASSUME SumFunction([a |-> 2, b |-> 2]) = 4 /\ SumFunctionOnSet(<<1, 2, 4>>, {1, 3}) = 5
ASSUME SumBag(2 :> 3 @@ 5 :> 1) = 11 /\ ProductBag(2 :> 3 @@ 5 :> 1) = 40
\* A long fold frees the results that it has left behind, and must keep the last.
ASSUME FoldSet(LAMBDA n, s : Append(s, <<n>>), <<>>, 1..3000) = [n \in 1..3000 |-> <<n>>]

ASSUME AntiFunction(<<"x", "y">>) = [x |-> 1, y |-> 2] /\ Inverse(<<5, 6>>, 1..2, 5..7) = (5 :> 1 @@ 6 :> 2 @@ 7 :> 1)
ASSUME \A s \in Short : IsInjective(s) <=> Cardinality(Range(s)) = Len(s)
ASSUME <<Cardinality(Injection(1..2, 1..3)), Cardinality(Surjection(1..3, 1..2)), Cardinality(Bijection(1..3, 4..6))>> = <<6, 6, 6>>
ASSUME IsInjective([a : 1, b : 2]) /\ ~IsInjective([a : 1..2, b : {1, 2}])
ASSUME ExistsInjection(1..2, 1..3) /\ ~ExistsSurjection(1..2, 1..3) /\ ~ExistsBijection(1..2, 1..3)
ASSUME RestrictValues(<<4, 5, 6>>, LAMBDA n : n # 5) = RestrictDomain(<<4, 5, 6>>, LAMBDA i : i # 2)

ASSUME Min({3, -1, 2}) = -1 /\ Max({3, -1, 2}) = 3 /\ SymDiff(1..3, 2..4) = {1, 4}
ASSUME \A k \in -1..5 : kSubset(k, 1..4) = {S \in SUBSET (1..4) : Cardinality(S) = k}
ASSUME Cardinality(kSubset(2, 1..40)) = 780 /\ 1..15 \in kSubset(15, 1..30) /\ 1..14 \notin kSubset(15, 1..30)
ASSUME Choices({{1, 2}, {2, 3}}) = {{2}, {1, 2}, {1, 3}, {2, 3}} /\ Choices({}) = {{}} /\ Choices({{}, {1}}) = {}
ASSUME ChooseUnique(1..9, LAMBDA n : n % 5 = 0) = 5 /\ Quantify(1..9, LAMBDA n : n > 6) = 3

ASSUME SetToSeq({3, 1, 2}) = <<1, 2, 3>> /\ SetToSortSeq(1..3, >) = <<3, 2, 1>>
ASSUME SetToSeqs({4, 5}) = {<<4, 5>>, <<5, 4>>} /\ Cardinality(SetToAllKPermutations(1..3)) = 16
ASSUME \A s, t \in Short : /\ IsPrefix(s, t) <=> \E u \in Short : s \o u = t
                           /\ IsSuffix(s, t) <=> \E u \in Short : u \o s = t
                           /\ IsStrictSuffix(s, t) <=> s # t /\ s \in Suffixes(t)
                           /\ CommonPrefixes({s, t}) = Prefixes(s) \cap Prefixes(t)
                           /\ FlattenSeq(<<s, t, s>>) = s \o t \o s
                           /\ s \in SubSeqs(t) => ReplaceFirstSubSeq(<<9>>, s, t)[IndexFirstSubSeq(s, t)] = 9
ASSUME IsPrefix("ab", "abc") /\ LongestCommonPrefix({"abc", "abd"}) = "ab" /\ FlattenSeq(<<"a", "bc">>) = "abc"
ASSUME ReplaceAllSubSeqs("-", "aa", "aaabaa") = "-ab-" /\ ReplaceAllSubSeqs("-", "", "ab") = "-a-b"
ASSUME ReplaceAllSubSeqs(<<9>>, <<1>>, <<1, 2, 1>>) = <<9, 2, 9>> /\ ReplaceFirstSubSeq("-", "", "ab") = "-ab"
ASSUME LET Odd(n) == n % 2 = 1
           s == <<2, 1, 4, 3, 6>>
       IN  /\ <<SelectInSeq(s, Odd), SelectLastInSeq(s, Odd), SelectInSeq(<<>>, Odd)>> = <<2, 4, 0>>
           /\ <<SelectInSubSeq(s, 3, 5, Odd), SelectLastInSubSeq(s, 1, 3, Odd), SelectInSubSeq(s, 5, 5, Odd)>> = <<4, 2, 0>>
           /\ RemoveFirstMatch(s, Odd) = RemoveFirst(s, 1) /\ InsertAt(RemoveAt(s, 2), 2, 1) = s
ASSUME AllSubSeqs(<<1, 2, 1>>) = {<<>>, <<1>>, <<2>>, <<1, 2>>, <<1, 1>>, <<2, 1>>, <<1, 2, 1>>}
ASSUME Zip(<<1, 2>>, <<3>>) = << <<1, 3>> >> /\ FlattenSeq(Interleave(<<1, 2>>, <<3, 4>>)) = <<1, 3, 2, 4>>
ASSUME Contains(<<1, 2>>, 2) /\ ~Contains(<<1, 2>>, 3) /\ <<SeqMod(6, 3), SeqMod(7, 3)>> = <<3, 1>>

ASSUME \A s, t \in Short : /\ ToBag(s) (+) ToBag(t) = ToBag(s \o t)
                           /\ ToBag(s \o t) (-) ToBag(t) = ToBag(s)
                           /\ BagCardinality(ToBag(s)) = Len(s)
                           /\ ToBag(s) \sqsubseteq ToBag(t) <=> ToBag(s) \in SubBag(ToBag(t))
                           /\ BagAdd(ToBag(s), 2) = ToBag(Append(s, 2))
                           /\ BagRemove(ToBag(s), 2) = ToBag(RemoveFirst(s, 2))
ASSUME BagUnion({<<1, 2>>, <<2>>}) = <<3, 2>> /\ BagOfAll(LAMBDA n : n % 2, <<1, 2, 4>>) = (0 :> 2 @@ 1 :> 5)
ASSUME IsABag(EmptyBag) /\ ~IsABag(<<0>>) /\ ~IsABag({1})
====
