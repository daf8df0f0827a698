---------------------------- MODULE Seed ----------------------------
\* Uses as much of the language as it can, as a start for mutations.
EXTENDS Integers, Sequences, FiniteSets, TLC
CONSTANTS Node, Limit, Rank(_)
VARIABLES queue, seen
ASSUME Positive == Limit \in Nat \ {0}

---- MODULE Counter ----
CONSTANT Step
VARIABLE count
LOCAL Twice(n) == 2 * n
Tick == count' = count + Twice(Step)
====
C(step) == INSTANCE Counter WITH Step <- step, count <- Len(queue)

RECURSIVE Sum(_)
Sum(s) == IF s = <<>> THEN 0 ELSE Head(s) + Sum(Tail(s))
factorial[n \in Nat] == CASE n = 0 -> 1 [] OTHER -> n * factorial[n - 1]
a ++ b == [x \in DOMAIN a |-> a[x] + b[x]]
Apply(F(_, _), x) == F(x, x)
Zero(n) == 0
Values == <<"text\n", \h1F, -3 % 2, [k : {1}, l : BOOLEAN], [Node -> {1} \X {2}], UNION SUBSET {{}}>>
(* A (* nested *) comment. *)
Init == /\ queue = <<>>
        /\ seen \in {[n \in Node |-> [count |-> Rank(n)]]}
Put(n) == /\ size :: Len(queue) < Limit
          /\ \/ queue' = Append(queue, Apply(LAMBDA x, y: x * y, 1))
             \/ LET pairs == {<<i, j>> \in (1..2) \X (1..2) : i < j}
                IN  \E <<i, j>> \in pairs : queue' = queue \o <<CHOOSE k \in {i + m : m \in {j}} : TRUE>>
          /\ seen' = [seen EXCEPT ![n].count = 1 - @]
Take == queue # <<>> /\ queue' = Tail(queue) /\ UNCHANGED <<seen>>
Next == Take \/ \E n \in Node : Put(n)
Spec == Init /\ [][Next]_<<queue, seen>> /\ WF_queue(Take) /\ \A n \in Node : SF_queue(Put(n))
Small == Sum(queue) ≤ factorial[3] ∧ ∀ n ∈ Node : Put(n)!size => ENABLED Put(n)
Live == (queue # <<>> ~> Small) /\ []<><<Take>>_queue
Bounded == ~C(5)!Tick
Symmetry == Permutations(Node)

THEOREM Safe == ASSUME NEW n \in Node PROVE Small => Small'
<1>1. Init => Small BY DEF Init, Small
<1>2. CASE Take
  <2> SUFFICES Small' OBVIOUS
  <2> PICK k \in Nat : k > 0 OMITTED
  <2> QED BY <1>1, Positive
<1> QED PROOF OMITTED
=====================================================================
