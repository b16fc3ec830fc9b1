//! Reads numbers out of buffers. An accessor's range is checked when it is opened; elements are decoded on demand,
//! so a large accessor that many primitives share costs nothing extra.

use std::borrow::Cow;
use std::cell::Cell;

use super::MAX_SPARSE_ENTRIES;
use super::document::{Document, Sparse, Whole};
use super::error::{Cause, Result, item};

/// One that could not be read matters only if geometry is in it. Its cause is taken when it does.
type Buffer<'a> = std::result::Result<Cow<'a, [u8]>, Cell<Option<Cause>>>;

/// A document with the bytes of its buffers.
pub(super) struct Data<'a> {
    pub(super) document: &'a Document,
    buffers: Vec<Buffer<'a>>,
    sparse_left: Cell<usize>,
}

/// An accessor whose elements have `N` numbers.
pub(super) struct Reader<'a, const N: usize> {
    pub(super) count: usize,
    /// `None` stands for zeros.
    dense: Option<Column<'a, N>>,
    /// Rising indices, and the elements that replace those.
    sparse: Option<(Vec<usize>, Column<'a, N>)>,
    /// The integer that stands for 1, if they are normalised.
    unit: Option<f64>,
}

/// Elements at a fixed stride. `bytes` holds every one of them.
struct Column<'a, const N: usize> {
    bytes: &'a [u8],
    stride: usize,
    number: Number,
}

#[derive(Clone, Copy)]
enum Number {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl<'a> Data<'a> {
    pub(super) fn new(document: &'a Document, buffers: Vec<Result<Cow<'a, [u8]>>>) -> Self {
        let buffers = buffers.into_iter().map(|buffer| buffer.map_err(|cause| Cell::new(Some(cause)))).collect();
        Data { document, buffers, sparse_left: Cell::new(MAX_SPARSE_ENTRIES) }
    }

    pub(super) fn indices(&self, index: Whole) -> Result<Reader<'_, 1>> {
        let accessor = item(&self.document.accessors, index.0, "accessor")?;
        if accessor.normalized || Number::unsigned(accessor.component_type).is_none() {
            return Err(Cause::Damaged(format!("accessor {} holds indices that are not unsigned integers", index.0)));
        }
        self.reader(index)
    }

    pub(super) fn reader<const N: usize>(&self, Whole(index): Whole) -> Result<Reader<'_, N>> {
        let accessor = item(&self.document.accessors, index, "accessor")?;
        let damaged = |fault: String| Cause::Damaged(format!("accessor {index} {fault}"));
        let shape = if N == 1 { "SCALAR".into() } else { format!("VEC{N}") };
        if accessor.shape != shape {
            return Err(damaged(format!("is not a {shape}")));
        }
        let number =
            Number::of(accessor.component_type).ok_or_else(|| damaged("has an unknown componentType".into()))?;
        let entries = accessor.sparse.as_ref().map_or(0, |sparse| sparse.count.0);
        self.sparse_left.set(self.sparse_left.get().checked_sub(entries).ok_or(Cause::TooSparse)?);
        let sparse_views = accessor.sparse.iter().flat_map(|it| [it.indices.buffer_view, it.values.buffer_view]);
        accessor
            .buffer_view
            .into_iter()
            .chain(sparse_views)
            .find_map(|view| self.why_unread(view))
            .map_or(Ok(()), Err)?;
        let count = accessor.count.0;
        let dense = accessor.buffer_view.map(|view| self.column(view, accessor.byte_offset, count, number));
        let sparse = accessor.sparse.as_ref().map(|sparse| self.sparse(sparse, count, number));
        Ok(Reader {
            count,
            dense: dense.transpose().map_err(damaged)?,
            sparse: sparse.transpose().map_err(damaged)?,
            unit: number.largest().filter(|_| accessor.normalized),
        })
    }

    fn why_unread(&self, view: Whole) -> Option<Cause> {
        self.buffers.get(self.document.buffer_views.get(view.0)?.buffer.0)?.as_ref().err()?.take()
    }

    fn sparse<const N: usize>(&self, sparse: &Sparse, of: usize, number: Number) -> Part<(Vec<usize>, Column<'_, N>)> {
        let Sparse { count: Whole(count), indices, values } = sparse;
        let index_type = Number::unsigned(indices.component_type).ok_or("has sparse indices of the wrong type")?;
        let column = self.column::<1>(indices.buffer_view, indices.byte_offset, *count, index_type)?;
        let replaced: Vec<usize> = (0..*count).map(|entry| column.get(entry)[0] as usize).collect();
        if !replaced.is_sorted_by(|a, b| a < b) || replaced.last().is_some_and(|&last| last >= of) {
            return Err("has sparse indices out of order or out of range".into());
        }
        Ok((replaced, self.column(values.buffer_view, values.byte_offset, *count, number)?))
    }

    fn column<const N: usize>(&self, view: Whole, offset: Whole, count: usize, number: Number) -> Part<Column<'_, N>> {
        let name = format!("buffer view {}", view.0);
        let view =
            self.document.buffer_views.get(view.0).ok_or_else(|| format!("uses {name}, which does not exist"))?;
        let buffer = self.buffers.get(view.buffer.0).and_then(|buffer| buffer.as_ref().ok());
        let bytes = buffer.and_then(|buffer| buffer.get(view.byte_offset.0..)?.get(..view.byte_length.0));
        let bytes = bytes.ok_or_else(|| format!("uses {name}, which is not inside a buffer"))?;
        let size = N * number.size();
        let stride = if view.byte_stride.0 == 0 { size } else { view.byte_stride.0 };
        if stride < size {
            return Err(format!("has elements longer than the stride of {name}"));
        }
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = bytes.get(offset.0..).and_then(|bytes| bytes.get(..length));
        Ok(Column { bytes: bytes.ok_or_else(|| format!("runs past the end of {name}"))?, stride, number })
    }
}

/// A part of an accessor, or the end of a sentence about what is wrong with it.
type Part<T> = std::result::Result<T, String>;

impl<const N: usize> Reader<'_, N> {
    /// `None` past the end.
    pub(super) fn get(&self, index: usize) -> Option<[f64; N]> {
        if index >= self.count {
            return None;
        }
        let replaced = self.sparse.as_ref().and_then(|(at, values)| Some(values.get(at.binary_search(&index).ok()?)));
        let raw = replaced.or_else(|| Some(self.dense.as_ref()?.get(index))).unwrap_or([0.0; N]);
        Some(self.unit.map_or(raw, |unit| raw.map(|number| (number / unit).max(-1.0))))
    }
}

impl<const N: usize> Column<'_, N> {
    fn get(&self, index: usize) -> [f64; N] {
        std::array::from_fn(|part| self.number.decode(&self.bytes[index * self.stride + part * self.number.size()..]))
    }
}

impl Number {
    fn of(component_type: Whole) -> Option<Number> {
        match component_type.0 {
            5120 => Some(Number::I8),
            5121 => Some(Number::U8),
            5122 => Some(Number::I16),
            5123 => Some(Number::U16),
            5125 => Some(Number::U32),
            5126 => Some(Number::F32),
            _ => None,
        }
    }

    fn unsigned(component_type: Whole) -> Option<Number> {
        Number::of(component_type).filter(|number| matches!(number, Number::U8 | Number::U16 | Number::U32))
    }

    fn size(self) -> usize {
        match self {
            Number::I8 | Number::U8 => 1,
            Number::I16 | Number::U16 => 2,
            Number::U32 | Number::F32 => 4,
        }
    }

    fn largest(self) -> Option<f64> {
        match self {
            Number::I8 => Some(i8::MAX.into()),
            Number::U8 => Some(u8::MAX.into()),
            Number::I16 => Some(i16::MAX.into()),
            Number::U16 => Some(u16::MAX.into()),
            Number::U32 | Number::F32 => None,
        }
    }

    fn decode(self, b: &[u8]) -> f64 {
        match self {
            Number::I8 => b[0].cast_signed().into(),
            Number::U8 => b[0].into(),
            Number::I16 => i16::from_le_bytes([b[0], b[1]]).into(),
            Number::U16 => u16::from_le_bytes([b[0], b[1]]).into(),
            Number::U32 => u32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
            Number::F32 => f32::from_le_bytes([b[0], b[1], b[2], b[3]]).into(),
        }
    }
}
