---- MODULE Functions ----
EXTENDS Integers, Folds

Restrict(f, S) == [x \in S |-> f[x]]
RestrictDomain(f, Test(_)) == [x \in {key \in DOMAIN f : Test(key)} |-> f[x]]
RestrictValues(f, Test(_)) == [x \in {key \in DOMAIN f : Test(f[key])} |-> f[x]]
IsRestriction(part, whole) == DOMAIN part \subseteq DOMAIN whole /\ \A x \in DOMAIN part : part[x] = whole[x]

Range(f) == {f[x] : x \in DOMAIN f}
Pointwise(f, g, op(_, _)) == [x \in DOMAIN f |-> op(f[x], g[x])]

\* Maps each member of T that f reaches to a member of S that leads there, and the others to any member of S.
Inverse(f, S, T) == LET reached == Range(f) IN [y \in T |-> CHOOSE x \in S : y \in reached => f[x] = y]
AntiFunction(f) == NATIVE

IsInjective(f) == NATIVE
Injection(S, T) == {f \in [S -> T] : IsInjective(f)}
Surjection(S, T) == {f \in [S -> T] : T \subseteq Range(f)}
Bijection(S, T) == {f \in Injection(S, T) : T \subseteq Range(f)}
ExistsInjection(S, T) == \E f \in [S -> T] : IsInjective(f)
ExistsSurjection(S, T) == \E f \in [S -> T] : T \subseteq Range(f)
ExistsBijection(S, T) == \E f \in [S -> T] : IsInjective(f) /\ T \subseteq Range(f)

\* op(f[xn], ... op(f[x1], base)), with the keys in ascending order.
FoldFunctionOnSet(op(_, _), base, f, keys) == NATIVE
FoldFunction(op(_, _), base, f) == NATIVE
SumFunctionOnSet(f, keys) == NATIVE
SumFunction(f) == NATIVE
====
