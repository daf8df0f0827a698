---- MODULE Apalache ----
LOCAL INSTANCE Integers

\* Hints to a symbolic checker, which change no value.
target := value == target = value
Skolem(formula) == formula
Expand(S) == S
ConstCardinality(formula) == formula

\* Any value of the right type, at most `size` wide. Only a symbolic checker can evaluate it.
Gen(size) == NATIVE
\* Any member. A search of explicit states takes the least.
Guess(S) == NATIVE

SetAsFun(pairs) == NATIVE
MkSeq(length, Item(_)) == [i \in 1..length |-> Item(i)]
FunAsSeq(f, length, capacity) == [i \in 1..(IF length < capacity THEN length ELSE capacity) |-> f[i]]

\* op(... op(base, x1), xn), over the members of a set, the items of a sequence, or 1..n.
ApaFoldSet(op(_, _), base, S) == NATIVE
ApaFoldSeqLeft(op(_, _), base, s) == NATIVE
Repeat(op(_, _), n, base) == ApaFoldSeqLeft(op, base, [i \in 1..n |-> i])
====
