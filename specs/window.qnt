/// Go-back-N over two channels that keep order but lose messages: the same model as Window.tla.
module goBackN {
  const Frames: int
  const Width: int
  const Capacity: int

  type Frame = { tag: int, payload: int }

  var acked: int
  var received: List[int]
  var data: List[Frame]
  var acks: List[int]

  /// Frames carry their number modulo Width + 1.
  pure def tagOf(n: int): int = n % (Width + 1)

  pure def without(queue: List[a], i: int): List[a] =
    queue.slice(0, i).concat(queue.slice(i + 1, queue.length()))

  /// The frames that may be in flight.
  val open = (acked + 1).to(acked + Width).filter(n => n <= Frames)

  action init = all { acked' = 0, received' = [], data' = [], acks' = [] }

  action send(n: int): bool = all {
    data.length() < Capacity,
    data' = data.append({ tag: tagOf(n), payload: n }),
    acked' = acked, received' = received, acks' = acks,
  }

  action receive = all {
    data != [],
    data' = data.tail(),
    received' = if (data.head().tag == tagOf(received.length() + 1)) received.append(data.head().payload) else received,
    acked' = acked, acks' = acks,
  }

  action acknowledge = all {
    acks.length() < Capacity,
    acks' = acks.append(tagOf(received.length())),
    acked' = acked, received' = received, data' = data,
  }

  action slide = all {
    acks != [],
    acks' = acks.tail(),
    acked' = {
      val meant = open.filter(n => tagOf(n) == acks.head())
      if (meant == Set()) acked else meant.getOnlyElement()
    },
    received' = received, data' = data,
  }

  action loseFrame(i: int): bool = all { data' = data.without(i), acked' = acked, received' = received, acks' = acks }

  action loseAck(i: int): bool = all { acks' = acks.without(i), acked' = acked, received' = received, data' = data }

  action step = any {
    nondet n = open.oneOf()
    send(n),
    receive,
    acknowledge,
    slide,
    nondet i = data.indices().oneOf()
    loseFrame(i),
    nondet i = acks.indices().oneOf()
    loseAck(i),
  }

  invariant inOrder = received.indices().forall(i => received[i] == i + 1)

  invariant withinWindow = acked <= received.length() and received.length() <= acked + Width

  /// False, as a channel may lose everything.
  temporal delivers = step.weakFair((acked, received, data, acks)) implies eventually(acked == Frames)

  run lostFrameIsSentAgainTest =
    init
      .then(send(1)).then(send(2)).then(loseFrame(0))
      .then(receive).expect(received == [])
      .then(send(1)).then(receive).then(acknowledge).then(slide)
      .expect(acked == 1)

  run randomStepsTest = init.then(20.reps(_ => step)).expect(inOrder and withinWindow)
}

module window {
  import goBackN(Frames = 6, Width = 3, Capacity = 3).*
}
