//! Gates and arithmetic in two's complement, as clauses of CaDiCaL.

use num_bigint::BigInt;
use std::cell::Cell;
use std::ptr::NonNull;

/// A literal of the solver.
pub type Wire = i32;
/// The lowest bit comes first. The last one repeats for ever.
pub type Word = Vec<Wire>;

pub const ON: Wire = 1;
pub const OFF: Wire = -1;

thread_local! {
    /// The `stop` of the search that runs on this thread. CaDiCaL's callbacks cannot borrow it.
    static STOP: Cell<Option<NonNull<dyn Fn() -> bool>>> = const { Cell::new(None) };
}

struct Poll;

impl cadical::Callbacks for Poll {
    fn terminate(&mut self) -> bool {
        // SAFETY: CaDiCaL calls back only within `Circuit::solve`, on its thread, which has just set the pointer.
        STOP.get().is_some_and(|stop| unsafe { stop.as_ref() }())
    }
}

pub struct Circuit {
    solver: cadical::Solver<Poll>,
    wires: Wire,
}

fn bit(word: &[Wire], index: usize) -> Wire {
    word[index.min(word.len() - 1)]
}

pub fn constant(number: &BigInt) -> Word {
    (0..=number.bits()).map(|index| if number.bit(index) { ON } else { OFF }).collect()
}

pub fn sign(word: &[Wire]) -> Wire {
    word[word.len() - 1]
}

impl Circuit {
    pub fn new() -> Circuit {
        let mut solver = cadical::Solver::new();
        solver.set_callbacks(Some(Poll));
        solver.add_clause([ON]);
        Circuit { solver, wires: ON }
    }

    /// `None` if it was stopped, or ran out of conflicts.
    pub fn solve(&mut self, assumptions: &[Wire], conflicts: Option<i32>, stop: super::Stop) -> Option<bool> {
        self.solver.reserve(self.wires);
        self.solver.set_limit("conflicts", conflicts.unwrap_or(-1)).expect("CaDiCaL has this limit");
        // SAFETY: only the lifetime changes, and the pointer is withdrawn before the loan ends.
        STOP.set(Some(unsafe {
            std::mem::transmute::<NonNull<dyn Fn() -> bool + '_>, NonNull<dyn Fn() -> bool>>(stop.into())
        }));
        let answer = self.solver.solve_with(assumptions.iter().copied());
        STOP.set(None);
        answer
    }

    /// In the solution that has just been found.
    pub fn value(&self, wire: Wire) -> bool {
        (self.solver.value(wire.abs()) == Some(true)) == (wire > 0)
    }

    pub fn number(&self, word: &[Wire]) -> BigInt {
        let start = -BigInt::from(u8::from(self.value(sign(word))));
        word.iter().rev().fold(start, |number, &wire| number * 2 + u8::from(self.value(wire)))
    }

    pub fn size(&self) -> usize {
        self.wires as usize
    }

    pub fn wire(&mut self) -> Wire {
        self.wires += 1;
        self.wires
    }

    pub fn word(&mut self, width: usize) -> Word {
        (0..width).map(|_| self.wire()).collect()
    }

    pub fn clause(&mut self, wires: impl IntoIterator<Item = Wire>) {
        self.solver.add_clause(wires);
    }

    pub fn and(&mut self, wires: impl IntoIterator<Item = Wire>) -> Wire {
        let wires: smallvec::SmallVec<Wire, 8> = wires.into_iter().filter(|&wire| wire != ON).collect();
        match wires[..] {
            [] => ON,
            [only] => only,
            _ if wires.contains(&OFF) => OFF,
            _ => {
                let out = self.wire();
                wires.iter().for_each(|&wire| self.clause([-out, wire]));
                self.clause(wires.iter().map(|&wire| -wire).chain([out]));
                out
            }
        }
    }

    pub fn branch(&mut self, condition: Wire, a: Wire, b: Wire) -> Wire {
        match (condition, a, b) {
            (ON, ..) => a,
            (OFF, ..) => b,
            _ if a == b => a,
            (_, ON, _) => -self.and([-condition, -b]),
            (_, OFF, _) => self.and([-condition, b]),
            (_, _, ON | OFF) => self.branch(-condition, b, a),
            _ => {
                let out = self.wire();
                for (guard, arm) in [(condition, a), (-condition, b)] {
                    self.clause([-guard, -arm, out]);
                    self.clause([-guard, arm, -out]);
                }
                if a != -b {
                    self.clause([-a, -b, out]);
                    self.clause([a, b, -out]);
                }
                out
            }
        }
    }

    pub fn select(&mut self, condition: Wire, a: &[Wire], b: &[Wire], width: usize) -> Word {
        (0..width).map(|index| self.branch(condition, bit(a, index), bit(b, index))).collect()
    }

    /// The low `width` bits of `a + b`, or of `a - b`.
    pub fn add(&mut self, a: &[Wire], b: &[Wire], subtracts: bool, width: usize) -> Word {
        let mut carry = if subtracts { ON } else { OFF };
        let column = |index| {
            let (a, b) = (bit(a, index), if subtracts { -bit(b, index) } else { bit(b, index) });
            let differs = self.branch(a, -b, b);
            let sum = self.branch(differs, -carry, carry);
            carry = self.branch(differs, carry, if b.abs() == ON { b } else { a });
            sum
        };
        (0..width).map(column).collect()
    }

    /// The low `width` bits of the product.
    pub fn multiply(&mut self, a: &[Wire], b: &[Wire], width: usize) -> Word {
        let mut total = vec![OFF];
        for (shift, &digit) in b.iter().enumerate().take(width).filter(|(_, digit)| **digit != OFF) {
            let row: Word =
                std::iter::repeat_n(OFF, shift).chain(a.iter().map(|&wire| self.and([wire, digit]))).collect();
            total = self.add(&total, &row, shift + 1 == b.len(), width);
        }
        total
    }

    pub fn less(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        let width = a.len().max(b.len());
        // The highest bit that differs decides, and the sign does so the other way round.
        (0..width).fold(OFF, |below, index| {
            let (a, b) = if index + 1 == width { (sign(b), sign(a)) } else { (bit(a, index), bit(b, index)) };
            match (a, b) {
                (ON, x) => self.and([x, below]),
                (OFF, x) => -self.and([-x, -below]),
                (x, OFF) => self.and([-x, below]),
                (x, ON) => -self.and([x, -below]),
                _ => {
                    let differs = self.branch(a, -b, b);
                    self.branch(differs, b, below)
                }
            }
        })
    }

    pub fn equal(&mut self, a: &[Wire], b: &[Wire]) -> Wire {
        let columns = (0..a.len().max(b.len())).map(|index| self.branch(bit(b, index), bit(a, index), -bit(a, index)));
        let columns: Word = columns.collect();
        self.and(columns)
    }

    /// The quotient, rounded down, and the remainder. The divisor is positive.
    pub fn divide(&mut self, a: &[Wire], b: &[Wire]) -> (Word, Word) {
        if let Some(shift) = b.iter().position(|&wire| wire == ON)
            && b.iter().filter(|&&wire| wire != OFF).count() == 1
        {
            let remainder = (0..shift).map(|index| bit(a, index)).chain([OFF]).collect();
            return (a[shift.min(a.len() - 1)..].to_vec(), remainder);
        }
        let (quotient, mut remainder, width) = (self.word(a.len()), self.word(b.len()), a.len() + b.len() + 1);
        remainder.push(OFF);
        let product = self.multiply(&quotient, b, width);
        for (index, wire) in self.add(&product, &remainder, false, width).into_iter().enumerate() {
            self.clause([wire, -bit(a, index)]);
            self.clause([-wire, bit(a, index)]);
        }
        let is_small = self.less(&remainder, b);
        self.clause([is_small]);
        (quotient, remainder)
    }
}
