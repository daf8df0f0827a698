---- MODULE Relation ----
\* A relation R on S is a function from S \X S to BOOLEAN. The operators that end in "Under" take an operator instead.
EXTENDS Naturals, FiniteSets

IsReflexiveUnder(op(_, _), S) == \A x \in S : op(x, x)
IsIrreflexiveUnder(op(_, _), S) == \A x \in S : ~op(x, x)
IsSymmetricUnder(op(_, _), S) == \A x, y \in S : op(x, y) => op(y, x)
IsAsymmetricUnder(op(_, _), S) == \A x, y \in S : op(x, y) => ~op(y, x)
IsAntiSymmetricUnder(op(_, _), S) == \A x, y \in S : op(x, y) /\ op(y, x) => x = y
IsTransitiveUnder(op(_, _), S) == \A x, y \in S : op(x, y) => \A z \in S : op(y, z) => op(x, z)
IsStrictlyPartiallyOrderedUnder(op(_, _), S) == IsIrreflexiveUnder(op, S) /\ IsTransitiveUnder(op, S)
IsPartiallyOrderedUnder(op(_, _), S) ==
    IsReflexiveUnder(op, S) /\ IsAntiSymmetricUnder(op, S) /\ IsTransitiveUnder(op, S)

LOCAL RelatesAll(op(_, _), S) == \A x, y \in S : x = y \/ op(x, y) \/ op(y, x)
IsStrictlyTotallyOrderedUnder(op(_, _), S) == IsStrictlyPartiallyOrderedUnder(op, S) /\ RelatesAll(op, S)
IsTotallyOrderedUnder(op(_, _), S) == IsPartiallyOrderedUnder(op, S) /\ RelatesAll(op, S)

IsReflexive(R, S) == IsReflexiveUnder(LAMBDA x, y : R[x, y], S)
IsIrreflexive(R, S) == IsIrreflexiveUnder(LAMBDA x, y : R[x, y], S)
IsSymmetric(R, S) == IsSymmetricUnder(LAMBDA x, y : R[x, y], S)
IsAsymmetric(R, S) == IsAsymmetricUnder(LAMBDA x, y : R[x, y], S)
IsAntiSymmetric(R, S) == IsAntiSymmetricUnder(LAMBDA x, y : R[x, y], S)
IsTransitive(R, S) == IsTransitiveUnder(LAMBDA x, y : R[x, y], S)
IsStrictlyPartiallyOrdered(R, S) == IsStrictlyPartiallyOrderedUnder(LAMBDA x, y : R[x, y], S)
IsPartiallyOrdered(R, S) == IsPartiallyOrderedUnder(LAMBDA x, y : R[x, y], S)
IsStrictlyTotallyOrdered(R, S) == IsStrictlyTotallyOrderedUnder(LAMBDA x, y : R[x, y], S)
IsTotallyOrdered(R, S) == IsTotallyOrderedUnder(LAMBDA x, y : R[x, y], S)

TransitiveClosure(R, S) == NATIVE
ReflexiveTransitiveClosure(R, S) == TransitiveClosure([x, y \in S |-> x = y \/ R[x, y]], S)
IsConnected(R, S) == LET reaches == ReflexiveTransitiveClosure(R, S) IN \A x, y \in S : reaches[x, y]
====
