------------------------------- MODULE Window -------------------------------
(* Go-back-N over two channels that keep order but lose messages. Frames   *)
(* carry their number modulo Width + 1. Each constant scales the model.    *)
EXTENDS Naturals, Sequences

CONSTANTS Frames, Width, Capacity

VARIABLES acked, received, data, acks

Tag(n) == n % (Width + 1)
Window == {n \in acked + 1 .. acked + Width : n <= Frames}
Without(queue, i) == SubSeq(queue, 1, i - 1) \o SubSeq(queue, i + 1, Len(queue))

Init == acked = 0 /\ received = <<>> /\ data = <<>> /\ acks = <<>>

Send(n) == /\ Len(data) < Capacity
           /\ data' = Append(data, [tag |-> Tag(n), payload |-> n])
           /\ UNCHANGED <<acked, received, acks>>

Receive == /\ data # <<>>
           /\ data' = Tail(data)
           /\ received' = IF Head(data).tag = Tag(Len(received) + 1)
                          THEN Append(received, Head(data).payload)
                          ELSE received
           /\ UNCHANGED <<acked, acks>>

Acknowledge == /\ Len(acks) < Capacity
               /\ acks' = Append(acks, Tag(Len(received)))
               /\ UNCHANGED <<acked, received, data>>

Slide == /\ acks # <<>>
         /\ acks' = Tail(acks)
         /\ acked' = IF \E n \in Window : Tag(n) = Head(acks)
                     THEN CHOOSE n \in Window : Tag(n) = Head(acks)
                     ELSE acked
         /\ UNCHANGED <<received, data>>

Lose == /\ \/ \E i \in DOMAIN data : data' = Without(data, i) /\ UNCHANGED acks
           \/ \E i \in DOMAIN acks : acks' = Without(acks, i) /\ UNCHANGED data
        /\ UNCHANGED <<acked, received>>

Next == (\E n \in Window : Send(n)) \/ Receive \/ Acknowledge \/ Slide \/ Lose

InOrder == \A i \in DOMAIN received : received[i] = i

WithinWindow == acked <= Len(received) /\ Len(received) <= acked + Width
=============================================================================
