---- MODULE TLCExt ----
LOCAL INSTANCE TLC
LOCAL INSTANCE Integers
LOCAL INSTANCE FiniteSets

\* Equality that prints both sides when they differ.
AssertEq(a, b) == IF a = b THEN TRUE ELSE PrintT("Assertion failed") /\ PrintT(a) /\ PrintT(b) /\ FALSE

\* Does evaluating the expression fail? Another message than the given one earns a warning.
AssertError(message, expression) == NATIVE

TLCGetOrDefault(register, default) == NATIVE
\* Combines the register with the value, and gives what it held before.
TLCGetAndSet(register, op(_, _), value, default) ==
    CHOOSE before \in {TLCGetOrDefault(register, default)} : TLCSet(register, op(before, value))

\* The states that led to the current one, which is the last, as a sequence of records.
Trace == NATIVE

\* For a postcondition: [state |-> the pairs <<number, state>>, action |-> the triples <<pair, action, pair>>].
CounterExample == NATIVE
ToTrace(example) == [i \in 1..Cardinality(example.state) |-> (CHOOSE pair \in example.state : pair[1] = i)[2]]

TLCModelValue(name) == NATIVE
\* A 32-bit hash.
TLCFP(value) == NATIVE
\* The value of the root module's definition with this name.
TLCEvalDefinition(name) == NATIVE

TLCNoOp(value) == value
TLCCache(expression, key) == expression
\* An exhaustive search takes every successor, and has no moment to which to defer.
PickSuccessor(condition) == NATIVE
TLCDefer(expression) == TRUE
====
