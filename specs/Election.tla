------------------------------ MODULE Election ------------------------------
(* Leader election by terms. A node votes at most once in a term, and a    *)
(* candidate needs a majority, so no term has two leaders. The nodes are   *)
(* interchangeable, which the configuration declares as a symmetry.        *)
EXTENDS FiniteSets, Naturals, TLC

CONSTANTS Nodes, MaxTerm

VARIABLES term, role, votes

Roles == {"follower", "candidate", "leader"}
Vote(voter, candidate, t) == [from |-> voter, to |-> candidate, term |-> t]
Majorities == {group \in SUBSET Nodes : 2 * Cardinality(group) > Cardinality(Nodes)}

Init == /\ term = [n \in Nodes |-> 0]
        /\ role = [n \in Nodes |-> "follower"]
        /\ votes = {}

Support(voter, candidate, t) ==
    /\ term[voter] < t
    /\ term' = [term EXCEPT ![voter] = t]
    /\ role' = [role EXCEPT ![voter] = IF voter = candidate THEN "candidate" ELSE "follower"]
    /\ votes' = votes \cup {Vote(voter, candidate, t)}

Stand(n) == term[n] < MaxTerm /\ Support(n, n, term[n] + 1)

Grant(voter, n) == \E t \in 1..MaxTerm : Vote(n, n, t) \in votes /\ Support(voter, n, t)

Win(n) == /\ role[n] = "candidate"
          /\ \E group \in Majorities : \A voter \in group : Vote(voter, n, term[n]) \in votes
          /\ role' = [role EXCEPT ![n] = "leader"]
          /\ UNCHANGED <<term, votes>>

Next == \E n \in Nodes : Stand(n) \/ Win(n) \/ \E voter \in Nodes : Grant(voter, n)

TypeOK == /\ term \in [Nodes -> 0..MaxTerm]
          /\ role \in [Nodes -> Roles]
          /\ votes \subseteq [from : Nodes, to : Nodes, term : 1..MaxTerm]

OneLeader == \A m, n \in Nodes : role[m] = "leader" /\ role[n] = "leader" /\ term[m] = term[n] => m = n

Symmetry == Permutations(Nodes)
=============================================================================
