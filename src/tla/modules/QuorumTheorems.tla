---- MODULE QuorumTheorems ----
\* The names of this TLAPS library, so that specs with proofs load. For its statements, pass its folder with --lib.
EXTENDS Quorum, Integers, FiniteSets

THEOREM QuorumsIntersect == UNSTATED
THEOREM QuorumSuperset == UNSTATED
THEOREM MajoritiesQuorumSystem == UNSTATED
====
