---- MODULE Quorum ----
\* The non-empty families of subsets of S that overlap pairwise, and that hold the supersets of their members.
QuorumSystem(S) ==
    {quorums \in SUBSET SUBSET S :
        /\ quorums # {}
        /\ \A Q \in quorums : (\A other \in quorums : Q \cap other # {}) /\ \A x \in S : Q \cup {x} \in quorums}
====
