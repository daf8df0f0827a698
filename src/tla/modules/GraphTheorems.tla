---- MODULE GraphTheorems ----
\* The names of this TLAPS library, so that specs with proofs load. For its statements, pass its folder with --lib.
EXTENDS Graphs, Sequences

THEOREM TransposeIsDirectedGraph == UNSTATED
THEOREM TransposeTranspose == UNSTATED
THEOREM PathTranspose == UNSTATED
THEOREM TransposePath == UNSTATED
THEOREM SimplePathTranspose == UNSTATED
THEOREM TransposeSimplePath == UNSTATED
THEOREM AreConnectedInTranspose == UNSTATED
THEOREM TransposeAreConnectedIn == UNSTATED
THEOREM IsStronglyConnectedTranspose == UNSTATED
THEOREM TransposeIsStronglyConnected == UNSTATED
THEOREM PathConcatenation == UNSTATED
THEOREM SubPath == UNSTATED
THEOREM ExistsPathIffExistsSimplePath == UNSTATED
THEOREM ConnectedReflexive == UNSTATED
THEOREM ConnectedTransitive == UNSTATED
THEOREM TreeAcyclic == UNSTATED
THEOREM TreeIrreflexive == UNSTATED
THEOREM TreeSimplePath == UNSTATED
THEOREM TreeConnectedAntisymmetric == UNSTATED
THEOREM SingletonIsTreeWithRoot == UNSTATED
THEOREM AttachTree == UNSTATED
THEOREM AddLeafToTree == UNSTATED
THEOREM RemoveSubtree == UNSTATED
THEOREM RemoveLeafFromTree == UNSTATED
THEOREM SingletonIsTransposedTreeWithRoot == UNSTATED
THEOREM AttachTransposedTree == UNSTATED
THEOREM AddLeafToTransposedTree == UNSTATED
THEOREM RemoveTransposedSubtree == UNSTATED
THEOREM RemoveLeafFromTransposedTree == UNSTATED
====
