---- MODULE Option ----
\* A value that may be missing: the variant Some(x), or None.
EXTENDS Apalache, Variants

Some(x) == Variant("Some", x)
None == Variant("None", UNIT)
IsSome(option) == "Some" \in DOMAIN option
IsNone(option) == "None" \in DOMAIN option

OptionCase(option, Present(_), Absent(_)) == IF IsSome(option) THEN Present(option.Some) ELSE Absent(UNIT)
OptionFlatMap(Op(_), option) == IF IsSome(option) THEN Op(option.Some) ELSE None
OptionMap(Op(_), option) == IF IsSome(option) THEN Some(Op(option.Some)) ELSE None
OptionGetOrElse(option, default) == VariantGetOrElse("Some", option, default)
OptionToSeq(option) == IF IsSome(option) THEN <<option.Some>> ELSE <<>>
OptionToSet(option) == VariantFilter("Some", {option})
OptionGuess(S) == IF S = {} THEN None ELSE Some(Guess(S))
OptionFunApp(f, option) == IF IsSome(option) THEN Some(f[option.Some]) ELSE None
OptionPartialFun(f, missing) == [key \in missing \cup DOMAIN f |-> IF key \in missing THEN None ELSE Some(f[key])]
====
