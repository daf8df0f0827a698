---- MODULE Json ----
\* Sets and sequences become arrays, other functions objects, and model values strings.
ToJson(value) == NATIVE
ToJsonArray(value) == NATIVE
ToJsonObject(value) == NATIVE

\* Arrays are read as sequences, and objects as records. The "nd" operators have an item of a sequence on each line.
JsonSerialize(file, value) == NATIVE
JsonDeserialize(file) == NATIVE
ndJsonSerialize(file, sequence) == NATIVE
ndJsonDeserialize(file) == NATIVE
====
