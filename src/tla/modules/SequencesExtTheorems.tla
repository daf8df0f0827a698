---- MODULE SequencesExtTheorems ----
\* The names of this TLAPS library, so that specs with proofs load. For its statements, pass its folder with --lib.
EXTENDS Sequences, SequencesExt, Functions, Integers, WellFoundedInduction

StrictPrefixesDetermineDef(S, Def(_, _)) == UNSTATED
StrictSuffixesDetermineDef(S, Def(_, _)) == UNSTATED
TailInductiveDefHypothesis(f, S, f0, Def(_, _)) == UNSTATED
TailInductiveDefConclusion(f, S, f0, Def(_, _)) == UNSTATED
FrontInductiveDefHypothesis(f, S, f0, Def(_, _)) == UNSTATED
FrontInductiveDefConclusion(f, S, f0, Def(_, _)) == UNSTATED

THEOREM SeqOfSeq == UNSTATED
THEOREM ConsProperties == UNSTATED
THEOREM ConsEmpty == UNSTATED
THEOREM ConsHeadTail == UNSTATED
THEOREM ConsAppend == UNSTATED
THEOREM ConsConcat == UNSTATED
THEOREM ConsInjective == UNSTATED
THEOREM SequencesInductionCons == UNSTATED
THEOREM ContainsRange == UNSTATED
THEOREM ContainsEmpty == UNSTATED
THEOREM ContainsAppend == UNSTATED
THEOREM ContainsSingleton == UNSTATED
THEOREM ContainsConcat == UNSTATED
THEOREM ContainsCons == UNSTATED
THEOREM ContainsTail == UNSTATED
THEOREM ContainsTailExceptHead == UNSTATED
THEOREM SortedEmpty == UNSTATED
THEOREM SortedSingleton == UNSTATED
THEOREM SortedAppend == UNSTATED
THEOREM SortedConcat == UNSTATED
THEOREM SortedInjective == UNSTATED
THEOREM SortedSubSeq == UNSTATED
THEOREM InsertAtProperties == UNSTATED
THEOREM RemoveAtProperties == UNSTATED
THEOREM FrontProperties == UNSTATED
THEOREM FrontOfEmpty == UNSTATED
THEOREM LastProperties == UNSTATED
THEOREM FrontLastOfSubSeq == UNSTATED
THEOREM FrontLastAppend == UNSTATED
THEOREM FrontInjectiveSeq == UNSTATED
THEOREM SequencesInductionFront == UNSTATED
THEOREM ReverseProperties == UNSTATED
THEOREM ReverseEmpty == UNSTATED
THEOREM ReverseEqual == UNSTATED
THEOREM ReverseEmptyIffEmpty == UNSTATED
THEOREM ReverseConcat == UNSTATED
THEOREM ReverseAppend == UNSTATED
THEOREM ReverseCons == UNSTATED
THEOREM ReverseSingleton == UNSTATED
THEOREM ReverseSubSeq == UNSTATED
THEOREM ReversePalindrome == UNSTATED
THEOREM LastEqualsHeadReverse == UNSTATED
THEOREM ReverseFrontEqualsTailReverse == UNSTATED
THEOREM RangeReverse == UNSTATED
THEOREM IsPrefixProperties == UNSTATED
THEOREM IsStrictPrefixProperties == UNSTATED
THEOREM IsPrefixElts == UNSTATED
THEOREM EmptyIsPrefix == UNSTATED
THEOREM IsPrefixConcat == UNSTATED
THEOREM IsStrictPrefixAppend == UNSTATED
THEOREM FrontIsPrefix == UNSTATED
THEOREM IsPrefixPartialOrder == UNSTATED
THEOREM ConcatIsPrefix == UNSTATED
THEOREM ConcatIsPrefixCancel == UNSTATED
THEOREM ConsIsPrefixCancel == UNSTATED
THEOREM ConsIsPrefix == UNSTATED
THEOREM IsStrictPrefixStrictPartialOrder == UNSTATED
THEOREM IsStrictPrefixWellFounded == UNSTATED
THEOREM SeqStrictPrefixInduction == UNSTATED
THEOREM IsSuffixProperties == UNSTATED
THEOREM IsStrictSuffixProperties == UNSTATED
THEOREM IsSuffixElts == UNSTATED
THEOREM EmptyIsSuffix == UNSTATED
THEOREM IsSuffixConcat == UNSTATED
THEOREM IsStrictSuffixCons == UNSTATED
THEOREM TailIsSuffix == UNSTATED
THEOREM IsSuffixPartialOrder == UNSTATED
THEOREM ConcatIsSuffix == UNSTATED
THEOREM ConcatIsSuffixCancel == UNSTATED
THEOREM AppendIsSuffixCancel == UNSTATED
THEOREM AppendIsSuffix == UNSTATED
THEOREM IsStrictSuffixStrictPartialOrder == UNSTATED
THEOREM IsStrictSuffixWellFounded == UNSTATED
THEOREM SeqStrictSuffixInduction == UNSTATED
THEOREM StrictPrefixesDetermineDef_WFDefOn == UNSTATED
THEOREM PrefixRecursiveSequenceFunctionUnique == UNSTATED
THEOREM PrefixRecursiveSequenceFunctionDef == UNSTATED
THEOREM PrefixRecursiveSequenceFunctionType == UNSTATED
THEOREM StrictSuffixesDetermineDef_WFDefOn == UNSTATED
THEOREM SuffixRecursiveSequenceFunctionUnique == UNSTATED
THEOREM SuffixRecursiveSequenceFunctionDef == UNSTATED
THEOREM SuffixRecursiveSequenceFunctionType == UNSTATED
THEOREM TailInductiveDef == UNSTATED
THEOREM TailInductiveDefType == UNSTATED
THEOREM FrontInductiveDef == UNSTATED
THEOREM FrontInductiveDefType == UNSTATED
THEOREM FoldLeftRecursion == UNSTATED
THEOREM FoldLeftEmpty == UNSTATED
THEOREM FoldLeftNonempty == UNSTATED
THEOREM FoldLeftAppend == UNSTATED
THEOREM FoldLeftType == UNSTATED
THEOREM FoldLeftConcat == UNSTATED
THEOREM FoldRightRecursion == UNSTATED
THEOREM FoldRightEmpty == UNSTATED
THEOREM FoldRightNonempty == UNSTATED
THEOREM FoldRightCons == UNSTATED
THEOREM FoldRightType == UNSTATED
THEOREM FoldRightConcat == UNSTATED
THEOREM FoldLeftDomainIsMFS == UNSTATED
THEOREM FoldRightDomainIsMFS == UNSTATED
====
