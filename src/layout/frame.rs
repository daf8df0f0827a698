//! One state in a layout, and what views of it mean.

use super::dictionary::{CellInfo, Class, Dictionary};
use super::sieve;
use super::view::{self, FIXED, LEAF, SET};
use super::{Cell, Code, Layout, Log, Source, Write, is_view};
use crate::value::set::{self, Items};
use crate::value::{Form, Heap, Result, Value, equal, function};
use smallvec::SmallVec;
use std::sync::Arc;

pub type Cells = SmallVec<Cell, 32>;

/// In place of tests: the class of the keys whose entries are not positive integers.
const NOT_COUNTS: Value = Value::FALSE;

/// Up to so many members that a test names are looked up, and make no class.
const NAMED_MEMBERS: usize = 16;

fn is_count(entry: Value) -> bool {
    entry.as_int().is_some_and(|number| number > 0)
}

pub struct Beneath {
    overlay: Vec<Write>,
    codes: Vec<Code>,
    members: Vec<Vec<Cell>>,
}

pub struct Frame<'r> {
    pub dictionary: Dictionary<'r>,
    pub log: Log,
    pub memo: super::memo::Memo,
    /// By cell. Those beyond the end hold 0.
    codes: Vec<Code>,
    /// For each collection, the cells that are present.
    members: Vec<Vec<Cell>>,
    /// Changes whenever a collection does.
    version: u64,
    /// For each collection, its value if that has been built.
    built: Vec<Value>,
}

impl<'r> Frame<'r> {
    /// A frame for no variables.
    pub fn new(heap: &'r Heap) -> Self {
        Frame::of(Arc::new(Layout::new(Vec::new(), heap, 0)), heap)
    }

    pub fn of(layout: Arc<Layout>, heap: &'r Heap) -> Self {
        Frame {
            log: Log::default(),
            memo: Default::default(),
            codes: vec![0; layout.leaves.len()],
            members: vec![Vec::new(); layout.collections.len()],
            version: 1,
            built: vec![Value::NONE; layout.collections.len()],
            dictionary: Dictionary::new(layout, heap),
        }
    }

    /// Drops what refers to temporaries.
    pub fn forget(&mut self) {
        self.built.fill(Value::NONE);
    }

    /// Empties the collections, and lends out the codes of the leaves.
    #[inline]
    pub fn clear(&mut self) -> &mut [Code] {
        for members in &mut self.members {
            members.drain(..).for_each(|cell| self.codes[cell as usize] = 0);
        }
        self.version += 1;
        &mut self.codes[..self.dictionary.layout.leaves.len()]
    }

    /// Fills the collections after [`Frame::clear`].
    #[inline]
    pub fn add_members(&mut self, entries: impl Iterator<Item = Write>) {
        self.codes.resize(self.dictionary.cells.len(), 0);
        for Write { cell, code } in entries {
            self.codes[cell as usize] = code;
            self.members[self.dictionary.cells[cell as usize].collection.unwrap_or(0) as usize].push(cell);
        }
    }

    /// Enters the state with these variables, if it fits. `writes` is scratch space.
    pub fn load_values(&mut self, state: &[Value], writes: &mut Vec<Write>) -> Result<()> {
        self.clear();
        writes.clear();
        for (variable, &value) in state.iter().enumerate() {
            self.writes(self.dictionary.layout.views[variable], value, writes)?;
        }
        writes.iter().for_each(|&write| _ = self.set(write));
        Ok(())
    }

    /// The variables, built.
    pub fn state(&mut self) -> Items {
        self.forget();
        let variables = self.dictionary.layout.views.len();
        let value = |variable: usize| {
            self.build(self.dictionary.layout.views[variable]).expect("a view without patches can be built")
        };
        (0..variables).map(value).collect()
    }

    /// Gives the code that the cell had. The dictionary must know the cell.
    #[inline]
    pub fn set(&mut self, Write { cell, code }: Write) -> Code {
        if cell as usize >= self.codes.len() {
            self.codes.resize(self.dictionary.cells.len(), 0);
        }
        let old = std::mem::replace(&mut self.codes[cell as usize], code);
        if let Some(collection) = self.dictionary.cells[cell as usize].collection {
            let members = &mut self.members[collection as usize];
            match (old, code) {
                (0, 1..) => members.push(cell),
                (1.., 0) => members.retain(|&member| member != cell),
                _ => {}
            }
            self.version += 1;
        }
        old
    }

    #[inline(always)]
    pub fn code(&self, cell: Cell) -> Code {
        self.codes.get(cell as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn codes(&self) -> &[Code] {
        &self.codes
    }

    /// Orders the members of one collection.
    pub fn rank(&self, cell: Cell) -> u64 {
        self.dictionary.cells[cell as usize].rank
    }

    /// Applies the memo's overlay, and gives what is needed to withdraw it.
    pub fn apply_overlay(&mut self) -> Beneath {
        let (overlay, members) = (std::mem::take(&mut self.memo.overlay), self.members.clone());
        let codes = overlay.iter().map(|&write| self.set(write)).collect();
        self.forget();
        Beneath { overlay, codes, members }
    }

    /// Members come back in the same order, as a loop over them may be under way.
    pub fn withdraw_overlay(&mut self, Beneath { overlay, codes, members }: Beneath) {
        overlay.iter().zip(codes).for_each(|(write, code)| self.codes[write.cell as usize] = code);
        (self.memo.overlay, self.members, self.version) = (overlay, members, self.version + 1);
        self.forget();
    }

    #[inline(always)]
    pub fn leaf_codes(&self) -> &[Code] {
        &self.codes[..self.dictionary.layout.leaves.len()]
    }

    /// In no particular order.
    #[inline(always)]
    pub fn members(&self, collection: u32) -> &[Cell] {
        &self.members[collection as usize]
    }

    /// In the order of their keys.
    pub fn member_cells(&self, collection: u32) -> Cells {
        self.sorted(Cells::from(self.members(collection)))
    }

    fn sorted(&self, mut cells: Cells) -> Cells {
        cells.sort_unstable_by_key(|&cell| self.dictionary.cells[cell as usize].rank);
        cells
    }

    pub fn key(&self, cell: Cell) -> Value {
        self.dictionary.cells[cell as usize].key
    }

    #[inline]
    fn peek(&self, cell: Cell) -> Value {
        self.dictionary.cells[cell as usize].values[self.code(cell) as usize]
    }

    #[inline]
    fn read(&mut self, cell: Cell) -> Value {
        self.log.read(Source::Cell(cell));
        self.peek(cell)
    }

    /// Reads a view of a leaf, and leaves any other value as it is.
    #[inline]
    pub fn open(&mut self, value: Value) -> Value {
        if value.is(Form::View) && value.items()[0] == LEAF { self.read(view::number(value)) } else { value }
    }

    #[inline]
    pub fn get(&mut self, view: Value, key: Value) -> Result<Option<Value>> {
        self.entry(view, key, true)
    }

    /// `None` outside the domain. Unless `is_read`, the entry only shows that it exists.
    #[inline]
    pub fn entry(&mut self, mut view: Value, key: Value, is_read: bool) -> Result<Option<Value>> {
        while let (true, &[below, patched, entry]) = (view.is(Form::Patch), view.items()) {
            if equal(patched, key)? {
                return Ok(Some(entry).filter(|entry| !entry.is_none()));
            }
            view = below;
        }
        if view.items()[0] == FIXED {
            let part = set::position(view.items()[1].items(), key)?.map(|at| view.items()[2 + at]);
            return Ok(part.map(|part| if is_read { self.open(part) } else { part }));
        }
        let cell = self.dictionary.cell(view::number(view), key)?;
        Ok(Some(self.read(cell)).filter(|entry| !entry.is_none()))
    }

    pub fn contains(&mut self, set: Value, member: Value) -> Result<bool> {
        Ok(self.get(owner(set), member)?.is_some())
    }

    pub fn domain(&self, view: Value) -> Value {
        if view::shape(view) == FIXED { view::root(view).items()[1] } else { Value::object(Form::Keys, &[view]) }
    }

    pub fn is_patched(&self, view: Value) -> bool {
        view.is(Form::Patch)
    }

    /// The collection whose members or keys this set is.
    pub fn collection(&self, set: Value) -> Option<u32> {
        (is_view(set) && owner(set).is(Form::View)).then(|| view::number(owner(set)))
    }

    /// What a cell with this code adds to the key of a class; 0 if it is not in the class.
    pub fn token(&mut self, class: u32, cell: Cell, code: Code) -> u128 {
        let (class, info) = (&mut self.dictionary.classes[class as usize], &self.dictionary.cells[cell as usize]);
        if code == 0 || info.collection != Some(class.collection) { 0 } else { token(class, (cell, info), code) }
    }

    /// The present members of a class's collection, with their tokens.
    #[inline]
    fn each_of_class(&mut self, class: u32, mut visit: impl FnMut(Cell, u128)) {
        let Dictionary { cells, classes, .. } = &mut self.dictionary;
        let class = &mut classes[class as usize];
        for &cell in &self.members[class.collection as usize] {
            visit(cell, token(class, (cell, &cells[cell as usize]), self.codes[cell as usize]));
        }
    }

    /// Identifies which members of a class are present.
    #[inline]
    pub fn class_key(&mut self, class: u32) -> u128 {
        if class as usize >= self.dictionary.classes.len() {
            self.dictionary.catch_up();
        }
        if self.dictionary.classes[class as usize].version != self.version {
            let mut key = 0u128;
            self.each_of_class(class, |_, token| key = key.wrapping_add(token));
            let class = &mut self.dictionary.classes[class as usize];
            (class.version, class.key) = (self.version, key);
        }
        self.dictionary.classes[class as usize].key
    }

    pub fn class_collection(&self, class: u32) -> Option<u32> {
        self.dictionary.classes.get(class as usize).map(|class| class.collection)
    }

    /// Logs that everything in a collection has been read.
    pub(super) fn read_all(&mut self, collection: u32) {
        self.log.read(Source::Class(collection));
    }

    /// Is it a view of a map whose entries are all positive integers? Reads only those that are not.
    pub fn is_bag(&mut self, value: Value) -> bool {
        if !view::is_sparse(value) || view::is_set(value) {
            return false;
        }
        let Ok(class) = self.dictionary.class(view::number(view::root(value)), NOT_COUNTS) else { return false };
        self.log.read(Source::Class(class));
        let mut is_bag = view::patches(value).all(|(_, entry)| entry.is_none() || is_count(entry));
        self.each_of_class(class, |_, token| is_bag &= token == 0);
        is_bag
    }

    /// The members of a set that pass the tests, and maybe some more.
    pub fn sift(&mut self, set: Value, tests: Value) -> Result<Value> {
        let view = owner(set);
        if let Some(named) = sieve::named_members(tests).filter(|named| named.items().len() <= NAMED_MEMBERS) {
            return set::filter(named, |member| Ok(self.get(view, member)?.is_some()));
        }
        if let (true, &[below, key, entry]) = (view.is(Form::Patch), view.items()) {
            let sifted = self.sift(below, tests)?;
            return if entry.is_none() {
                set::without(sifted, key)
            } else {
                set::union(sifted, set::of_sorted(&[key]))
            };
        }
        let collection = view::number(view);
        let Ok(class) = self.dictionary.class(collection, tests) else {
            let all = self.build(view)?;
            return Ok(if all.is(Form::Set) { all } else { function::domain(all) });
        };
        self.log.read(Source::Class(class));
        let mut cells = Cells::new();
        self.each_of_class(class, |cell, token| cells.extend((token != 0).then_some(cell)));
        let cells = self.sorted(cells);
        Ok(Value::build(Form::Set, cells.len(), |at| self.key(cells[at])))
    }

    /// The value that a view stands for. Any other value stays as it is.
    pub fn build(&mut self, value: Value) -> Result<Value> {
        let items = value.items();
        match value.form() {
            Form::Keys => self.sift(value, function::tuple(&[])),
            Form::View if items[0] == LEAF => Ok(self.open(value)),
            Form::View | Form::Patch if view::shape(value) == FIXED => {
                let domain = view::root(value).items()[1];
                function::try_on(domain, |at| match value.is(Form::View) {
                    true => self.build(items[2 + at]),
                    false => {
                        self.get(value, domain.items()[at]).and_then(|part| self.build(part.unwrap_or(Value::NONE)))
                    }
                })
            }
            Form::View => self.build_collection(view::number(value), items[0] == SET),
            Form::Patch if view::shape(value) == SET => {
                let below = self.build(items[0])?;
                if items[2].is_none() {
                    set::without(below, items[1])
                } else {
                    set::union(below, set::of_sorted(&items[1..2]))
                }
            }
            Form::Patch => {
                let (below, entry) = (self.build(items[0])?, self.build(items[2])?);
                let mut entries: Vec<_> = [(items[1], entry)].into_iter().chain(function::entries(below)).collect();
                if entry.is_none() {
                    entries.retain(|other| {
                        crate::value::digest::digest(other.0) != crate::value::digest::digest(items[1])
                    });
                }
                function::of(&mut entries)
            }
            _ => Ok(value),
        }
    }

    fn build_collection(&mut self, collection: u32, is_set: bool) -> Result<Value> {
        self.read_all(collection);
        if self.built[collection as usize].is_none() {
            let cells = self.member_cells(collection);
            let keys = Value::build(Form::Set, cells.len(), |at| self.key(cells[at]));
            let results = || cells.iter().map(|&cell| self.peek(cell)).collect::<Items>();
            self.built[collection as usize] = if is_set { keys } else { function::on(keys, &results()) };
        }
        Ok(self.built[collection as usize])
    }
}

/// The collection behind a view of a set or of a domain.
fn owner(set: Value) -> Value {
    if set.is(Form::Keys) { set.items()[0] } else { set }
}

#[inline(always)]
fn token(class: &mut Class, (cell, info): (Cell, &CellInfo), code: Code) -> u128 {
    if class.tests.is_none() || class.tests == NOT_COUNTS {
        let is_in = class.tests.is_none() || !is_count(info.values[code as usize]);
        return if is_in { info.token.wrapping_mul(code.into()) } else { 0 };
    }
    std::hint::select_unpredictable(class.has((cell, info), code), info.token, 0)
}
