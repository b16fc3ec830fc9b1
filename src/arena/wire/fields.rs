//! Delta compression for small structs. A *field list* is a struct's fields as an array of 32-bit numbers. Only the
//! numbers that differ from a baseline are sent.
//!
//! A type lists its fields once, in `FieldList::visit`, and that one list serves both encoding and decoding.

use super::bits::{BitReader, BitWriter};
use crate::arena::movement::state::Buttons;
use crate::protocol::Malformed;

/// The order of the Exp-Golomb code for a count of unchanged numbers. Order 0 codes a count of 0 in one bit.
const SKIP_ORDER: u32 = 0;

/// A value that travels as one 32-bit number.
pub(super) trait Field: Sized {
    fn to_number(&self) -> i32;
    /// Returns `None` if the type has no value for `number`.
    fn from_number(number: i32) -> Option<Self>;
}

macro_rules! integer_fields {
    ($($integer:ty),*) => {$(
        impl Field for $integer {
            fn to_number(&self) -> i32 {
                (*self).into()
            }

            fn from_number(number: i32) -> Option<Self> {
                number.try_into().ok()
            }
        }
    )*};
}

integer_fields!(u8, u16, i16, i32, bool);

impl Field for u32 {
    fn to_number(&self) -> i32 {
        self.cast_signed()
    }

    fn from_number(number: i32) -> Option<u32> {
        Some(number.cast_unsigned())
    }
}

macro_rules! optional_fields {
    ($($integer:ty),*) => {$(
        /// `None` is sent as 0, and `Some(n)` as `n + 1`.
        impl Field for Option<$integer> {
            fn to_number(&self) -> i32 {
                self.map_or(0, |value| i32::from(value) + 1)
            }

            fn from_number(number: i32) -> Option<Self> {
                if number == 0 { Some(None) } else { number.wrapping_sub(1).try_into().ok().map(Some) }
            }
        }
    )*};
}

optional_fields!(u8, u16);

impl Field for Buttons {
    fn to_number(&self) -> i32 {
        self.bits().cast_signed()
    }

    /// Returns `None` if `number` has a bit that stands for no button.
    fn from_number(number: i32) -> Option<Buttons> {
        Buttons::from_bits(number.cast_unsigned())
    }
}

/// A callback that receives each field of a struct in turn, and either copies the field or overwrites it.
pub(super) trait Visitor {
    fn field(&mut self, field: &mut impl Field);

    #[inline]
    fn fields(&mut self, fields: &mut [impl Field]) {
        fields.iter_mut().for_each(|field| self.field(field));
    }
}

/// A struct that travels as a field list of `COUNT` numbers. The struct has at most `COUNT` fields.
pub(super) trait FieldList<const COUNT: usize>: Copy {
    /// Shows `visitor` each field. The order is part of the protocol.
    fn visit(&mut self, visitor: &mut impl Visitor);

    /// Returns each field's number.
    #[inline]
    fn to_numbers(mut self) -> [i32; COUNT] {
        let mut numbers = [0; COUNT];
        self.visit(&mut FieldsToNumbers(numbers.iter_mut()));
        numbers
    }

    /// Sets each field from its number. Fails if a number is not valid for its field. If the struct has fewer than
    /// `COUNT` fields, the spare numbers must be 0.
    fn set_numbers(&mut self, numbers: [i32; COUNT]) -> Result<(), Malformed> {
        let mut setter = NumbersToFields { numbers: numbers.iter(), result: Ok(()) };
        self.visit(&mut setter);
        if setter.numbers.any(|&spare| spare != 0) { Err(Malformed) } else { setter.result }
    }
}

/// Stores each field's number in the next element of an array.
struct FieldsToNumbers<'a>(std::slice::IterMut<'a, i32>);

impl Visitor for FieldsToNumbers<'_> {
    #[inline]
    fn field(&mut self, field: &mut impl Field) {
        *self.0.next().expect("a field list has no more fields than its count") = field.to_number();
    }
}

/// Sets each field from the next number of an array.
struct NumbersToFields<'a> {
    numbers: std::slice::Iter<'a, i32>,
    /// Becomes an error if a number is missing, or is not valid for its field.
    result: Result<(), Malformed>,
}

impl Visitor for NumbersToFields<'_> {
    fn field(&mut self, field: &mut impl Field) {
        match self.numbers.next().and_then(|&number| Field::from_number(number)) {
            Some(value) => *field = value,
            None => self.result = Err(Malformed),
        }
    }
}

/// Writes how `new` differs from `old`. Each changed number is written as a true flag, the count of unchanged numbers
/// since the previous change, and the difference in a variable-length signed code. A false flag ends the list.
#[inline]
pub(super) fn put_changes(bits: &mut BitWriter<'_>, new: &[i32], old: &[i32]) {
    let mut skipped = 0;
    for (new, old) in new.iter().zip(old) {
        if new == old {
            skipped += 1;
        } else {
            bits.put_flag(true);
            bits.put_unsigned(std::mem::take(&mut skipped), SKIP_ORDER);
            bits.put_nonzero(new.wrapping_sub(*old));
        }
    }
    bits.put_flag(false);
}

/// Applies the changes that `put_changes` wrote to the fields of `value`, which must hold the sender's baseline. Fails
/// if the bits run out, or if a change does not fit the struct.
pub(super) fn take_changes<const COUNT: usize>(
    bits: &mut BitReader<'_>,
    value: &mut impl FieldList<COUNT>,
) -> Result<(), Malformed> {
    if !bits.take_flag()? {
        return Ok(());
    }
    let mut numbers = value.to_numbers();
    let mut remaining = numbers.iter_mut();
    loop {
        let skipped = usize::try_from(bits.take_unsigned(SKIP_ORDER)?).map_err(|_| Malformed)?;
        let number = remaining.nth(skipped).ok_or(Malformed)?;
        *number = number.wrapping_add(bits.take_nonzero()?);
        if !bits.take_flag()? {
            return value.set_numbers(numbers);
        }
    }
}
