---- MODULE Bitwise ----
LOCAL INSTANCE Integers

x & y == NATIVE
x | y == NATIVE
x ^^ y == NATIVE
\* Flips the bits up to the highest one that is set.
Not(x) == NATIVE
shiftR(x, places) == NATIVE
====
