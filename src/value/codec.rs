//! Built values as bytes. Each value opens with a variable-length number, whose low three bits tell what it is.
//! Checkpoints hold the portable form: a change here needs a new checkpoint format.

use super::{Form, Heap, Value, function, set};

const SCALAR: u128 = 0;
const HEAP_ID: u128 = 1;
const STRING: u128 = 2;
const MODEL_VALUE: u128 = 3;
const OBJECTS: [Form; 4] = [Form::BigInt, Form::Set, Form::Tuple, Form::Function];

#[inline(always)]
fn write_head(tag: u128, number: u64, out: &mut Vec<u8>) {
    let mut rest = u128::from(number) << 3 | tag;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

#[inline(always)]
fn read_head(bytes: &mut &[u8]) -> Option<(u128, u64)> {
    let mut head = 0;
    for shift in (0..70).step_by(7) {
        let byte = *bytes.split_off_first()?;
        head |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some((head & 7, (head >> 3) as u64));
        }
    }
    None
}

/// Appends `value`; `None` if a part of it is lazy. Unless `PORTABLE`, only its own heap can read it.
pub fn write<const PORTABLE: bool>(value: Value, out: &mut Vec<u8>) -> Option<()> {
    if let Some(number) = value.as_int() {
        write_head(SCALAR, (number << 1 ^ number >> 63) as u64 + 2, out);
    } else if !PORTABLE && let Some(id) = value.id() {
        write_head(HEAP_ID, id.into(), out);
        return value.is_built().then_some(());
    } else if let Some(symbol) = value.as_symbol() {
        write_head(if symbol.is_model_value { MODEL_VALUE } else { STRING }, symbol.text.len() as u64, out);
        out.extend_from_slice(symbol.text.as_bytes());
    } else if value.is_object() {
        let tag = 4 + OBJECTS.iter().position(|&form| value.is(form))?;
        write_head(tag as u128, value.items().len() as u64, out);
        return value.items().iter().try_for_each(|&item| write::<PORTABLE>(item, out));
    } else {
        write_head(SCALAR, u64::from(value == Value::TRUE), out);
    }
    Some(())
}

/// Takes a value off the front of `bytes`. A `PORTABLE` one is sorted anew, as another run may order symbols otherwise.
pub fn read<const PORTABLE: bool>(bytes: &mut &[u8], heap: &Heap) -> Option<Value> {
    let (tag, number) = read_head(bytes)?;
    match tag {
        SCALAR if number < 2 => Some(Value::bool(number == 1)),
        SCALAR => Some(Value::int(((number - 2) >> 1) as i64 ^ -((number & 1) as i64))),
        HEAP_ID => heap.get(number as usize).filter(|_| !PORTABLE),
        STRING | MODEL_VALUE => {
            let text = std::str::from_utf8(bytes.split_off(..number as usize)?).ok()?;
            Some(if tag == STRING { heap.string(text) } else { heap.model_value(text) })
        }
        _ if number > bytes.len() as u64 => None,
        _ if PORTABLE && OBJECTS[tag as usize - 4] == Form::Function => {
            let size = read_head(bytes).filter(|&(_, size)| size + 1 == number)?.1;
            let mut list = || (0..size).map(|_| read::<PORTABLE>(bytes, heap)).collect::<Option<Vec<_>>>();
            function::of(&mut list()?.into_iter().zip(list()?).collect::<Vec<_>>()).ok()
        }
        _ => {
            let item = |_| read::<PORTABLE>(bytes, heap).ok_or(());
            let object = Value::try_build(OBJECTS[tag as usize - 4], number as usize, item).ok()?;
            if PORTABLE && object.is(Form::Set) { set::of(&mut object.items().to_vec()).ok() } else { Some(object) }
        }
    }
}
