---- MODULE SequencesExt ----
EXTENDS Sequences, Naturals, FiniteSets, FiniteSetsExt, Folds, Functions, Bags, TLC

ToSet(s) == Range(s)
ToBag(s) == NATIVE

\* In ascending order.
SetToSeq(S) == NATIVE
\* In every order.
SetToSeqs(S) == NATIVE
SetToSortSeq(S, Less(_, _)) == SortSeq(SetToSeq(S), Less)
SetToAllKPermutations(S) == UNION {SetToSeqs(T) : T \in SUBSET S}

TupleOf(S, n) == [1..n -> S]
SeqOf(S, n) == UNION {TupleOf(S, length) : length \in 0..n}
BoundedSeq(S, n) == SeqOf(S, n)

Contains(s, x) == NATIVE
IsSorted(s, Less(_, _)) == \A i \in 1..Len(s) : \A j \in (i + 1)..Len(s) : Less(s[i], s[j])
Reverse(s) == [i \in 1..Len(s) |-> s[Len(s) + 1 - i]]
Remove(s, x) == SelectSeq(s, LAMBDA item : item # x)
ReplaceAll(s, old, new) == [i \in 1..Len(s) |-> IF s[i] = old THEN new ELSE s[i]]

\* The first or last index in s, within the bounds, of an item that passes the test; 0 if there is none.
SelectInSubSeq(s, from, to, Test(_)) == NATIVE
SelectLastInSubSeq(s, from, to, Test(_)) == NATIVE
SelectInSeq(s, Test(_)) == SelectInSubSeq(s, 1, Len(s), Test)
SelectLastInSeq(s, Test(_)) == SelectLastInSubSeq(s, 1, Len(s), Test)

InsertAt(s, i, x) == Append(SubSeq(s, 1, i - 1), x) \o SubSeq(s, i, Len(s))
ReplaceAt(s, i, x) == [s EXCEPT ![i] = x]
RemoveAt(s, i) == SubSeq(s, 1, i - 1) \o SubSeq(s, i + 1, Len(s))
RemoveFirstMatch(s, Test(_)) == LET i == SelectInSeq(s, Test) IN IF i = 0 THEN s ELSE RemoveAt(s, i)
RemoveFirst(s, x) == RemoveFirstMatch(s, LAMBDA item : item = x)

Cons(x, s) == <<x>> \o s
Snoc(x, s) == Append(s, x)
Front(s) == SubSeq(s, 1, Len(s) - 1)
Last(s) == s[Len(s)]

IsPrefix(s, t) == NATIVE
IsSuffix(s, t) == NATIVE
IsStrictPrefix(s, t) == Len(s) < Len(t) /\ IsPrefix(s, t)
IsStrictSuffix(s, t) == Len(s) < Len(t) /\ IsSuffix(s, t)
Prefixes(s) == {SubSeq(s, 1, length) : length \in 0..Len(s)}
Suffixes(s) == {SubSeq(s, skipped + 1, Len(s)) : skipped \in 0..Len(s)}
LongestCommonPrefix(S) == NATIVE
CommonPrefixes(S) == IF S = {} THEN {} ELSE Prefixes(LongestCommonPrefix(S))

\* Wraps an index into 1..n.
SeqMod(i, n) == ((i - 1) % n) + 1

\* op(s[n], ... op(s[1], base))
FoldSeq(op(_, _), base, s) == FoldFunction(op, base, s)
\* op(... op(base, s[1]), s[n])
FoldLeft(op(_, _), base, s) == NATIVE
\* op(s[1], ... op(s[n], base))
FoldRight(op(_, _), s, base) == NATIVE
\* As the last two, with the indices for the items.
FoldLeftDomain(op(_, _), base, s) == FoldLeft(op, base, [i \in 1..Len(s) |-> i])
FoldRightDomain(op(_, _), s, base) == FoldRight(op, [i \in 1..Len(s) |-> i], base)

FlattenSeq(parts) == NATIVE
Zip(s, t) == [i \in 1..Min({Len(s), Len(t)}) |-> <<s[i], t[i]>>]

\* << <<s[1]>>, <<t[1]>>, <<s[2]>>, ... >>, for sequences of one length.
Interleave(s, t) ==
    CASE Len(s) = Len(t) ->
        IF Len(s) = 0 THEN << <<>>, <<>> >>
        ELSE [i \in 1..(2 * Len(s)) |-> IF i % 2 = 1 THEN <<s[(i + 1) \div 2]>> ELSE <<t[i \div 2]>>]

\* Contiguous parts, and parts with gaps.
SubSeqs(s) == UNION {Prefixes(SubSeq(s, skipped + 1, Len(s))) : skipped \in 0..Len(s)}
AllSubSeqs(s) == FoldLeft(LAMBDA parts, x : parts \cup {Append(part, x) : part \in parts}, {<<>>}, s)

\* These find `old` in s, from the left, and take strings too.
IndexFirstSubSeq(old, s) == NATIVE
ReplaceSubSeqAt(i, new, old, s) == SubSeq(s, 1, i - 1) \o new \o SubSeq(s, i + Len(old), Len(s))
ReplaceFirstSubSeq(new, old, s) == NATIVE
ReplaceAllSubSeqs(new, old, s) == NATIVE
====
