---- MODULE Escrow ----
(* An agent holds deposits of any size, and pays a fee on each payout. It is for the symbolic engine: neither the
   amounts nor the fee have a bound. *)
EXTENDS Integers

CONSTANTS
    Fee,
    Prepaid  \* The fix: the fee is taken from the client's own deposit.

Clients == {"ann", "bo", "cy"}

VARIABLES owed, vault

Init == owed = [c \in Clients |-> 0] /\ vault \in Nat

Deposit(c, amount) ==
    /\ owed' = [owed EXCEPT ![c] = @ + amount]
    /\ vault' = vault + amount

Pay(c, amount) ==
    LET charged == IF Prepaid THEN amount + Fee ELSE amount IN
    /\ charged <= owed[c]
    /\ owed' = [owed EXCEPT ![c] = @ - charged]
    /\ vault' = vault - amount - Fee

Next == \E c \in Clients, amount \in Nat \ {0} : Deposit(c, amount) \/ Pay(c, amount)

Covered == \A c \in Clients : owed[c] <= vault

Inductive ==
    /\ owed \in [Clients -> Nat]
    /\ vault \in Nat
    /\ owed.ann + owed.bo + owed.cy <= vault

AnyFee == Fee \in Nat /\ Prepaid = FALSE
FeeUpFront == Fee \in Nat /\ Prepaid = TRUE
====
