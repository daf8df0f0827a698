---- MODULE FiniteSetTheorems ----
\* The names of this TLAPS library, so that specs with proofs load. For its statements, pass its folder with --lib.
EXTENDS FiniteSets, Integers, Functions, WellFoundedInduction

FiniteSubsetsOf(S) == {part \in SUBSET S : IsFiniteSet(part)}
StrictSubsetOrdering(S) == UNION {{<<part, whole>> : part \in (SUBSET whole) \ {whole}} : whole \in SUBSET S}

THEOREM FS_NatSurjection == UNSTATED
THEOREM FS_NatBijection == UNSTATED
THEOREM FS_CountingElements == UNSTATED
THEOREM FS_SurjCardinalityBound == UNSTATED
THEOREM FS_CardinalityType == UNSTATED
THEOREM FS_Bijection == UNSTATED
THEOREM FS_SameCardinalityBij == UNSTATED
THEOREM FS_SurjSameCardinalityImpliesInj == UNSTATED
THEOREM FS_Surjection == UNSTATED
THEOREM FS_Image == UNSTATED
THEOREM FS_Injection == UNSTATED
THEOREM FS_PigeonHole == UNSTATED
THEOREM FS_EmptySet == UNSTATED
THEOREM FS_AddElement == UNSTATED
THEOREM FS_RemoveElement == UNSTATED
THEOREM FS_Singleton == UNSTATED
THEOREM FS_Subset == UNSTATED
THEOREM FS_Interval == UNSTATED
THEOREM FS_BoundedSetOfNaturals == UNSTATED
THEOREM FS_Induction == UNSTATED
THEOREM FS_FiniteSubsetsOfFinite == UNSTATED
THEOREM FS_StrictSubsetOrderingWellFounded == UNSTATED
THEOREM FS_WFInduction == UNSTATED
THEOREM FS_Union == UNSTATED
THEOREM FS_MajoritiesIntersect == UNSTATED
THEOREM FS_Intersection == UNSTATED
THEOREM FS_Difference == UNSTATED
THEOREM FS_UNION == UNSTATED
THEOREM FS_Product == UNSTATED
THEOREM FS_SUBSET == UNSTATED
====
