---- MODULE TLC ----
\* Output, assertions, registers and a few conveniences.
Print(out, val) == NATIVE
PrintT(out) == NATIVE
Assert(val, out) == NATIVE
JavaTime == NATIVE
TLCGet(i) == NATIVE
TLCSet(i, v) == NATIVE
d :> e == NATIVE
f @@ g == NATIVE
Permutations(S) == NATIVE
SortSeq(s, Op(_, _)) == NATIVE
RandomElement(s) == NATIVE
Any == NATIVE
ToString(v) == NATIVE
TLCEval(v) == NATIVE
====
