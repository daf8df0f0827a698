---- MODULE SequenceTheorems ----
\* The names of this TLAPS library, so that specs with proofs load. For its statements, pass its folder with --lib.
EXTENDS Sequences, Functions

THEOREM SeqDef == UNSTATED
THEOREM SeqMonotonic == UNSTATED
THEOREM ElementOfSeq == UNSTATED
THEOREM EmptySeq == UNSTATED
THEOREM LenProperties == UNSTATED
THEOREM IsASeq == UNSTATED
THEOREM ExceptSeq == UNSTATED
THEOREM SeqEqual == UNSTATED
THEOREM ConcatProperties == UNSTATED
THEOREM ConcatEmptySeq == UNSTATED
THEOREM ConcatEqualIffEmpty == UNSTATED
THEOREM ConcatAssociative == UNSTATED
THEOREM ConcatSimplifications == UNSTATED
THEOREM SubSeqProperties == UNSTATED
THEOREM SubSeqEmpty == UNSTATED
THEOREM SubSeqRange == UNSTATED
THEOREM HeadTailProperties == UNSTATED
THEOREM TailIsSubSeq == UNSTATED
THEOREM SubSeqRestrict == UNSTATED
THEOREM HeadTailOfSubSeq == UNSTATED
THEOREM SubSeqRecursive == UNSTATED
THEOREM SubSeqOfSubSeq == UNSTATED
THEOREM ConcatAdjacentSubSeq == UNSTATED
THEOREM SubSeqOfConcat1 == UNSTATED
THEOREM SubSeqOfConcat2 == UNSTATED
THEOREM AppendProperties == UNSTATED
THEOREM AppendIsConcat == UNSTATED
THEOREM HeadTailAppend == UNSTATED
THEOREM AppendInjective == UNSTATED
THEOREM SequenceEmptyOrAppend == UNSTATED
THEOREM SequencesInductionAppend == UNSTATED
THEOREM SequencesInductionTail == UNSTATED
THEOREM RangeOfSeq == UNSTATED
THEOREM RangeEquality == UNSTATED
THEOREM SeqOfRange == UNSTATED
THEOREM RangeConcatenation == UNSTATED
THEOREM EmptySingletonIsInjective == UNSTATED
THEOREM ConcatInjectiveSeq == UNSTATED
THEOREM AppendInjectiveSeq == UNSTATED
THEOREM TailInjectiveSeq == UNSTATED
====
