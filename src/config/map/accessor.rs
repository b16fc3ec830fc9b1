//! Reads numbers from a glTF file's buffers through its accessors, which are typed arrays such as a mesh's positions.
//!
//! The map loader opens an accessor with `AccessorData::reader`, which checks the accessor's whole range. Elements are
//! then decoded on demand, so a large accessor that many primitives share costs nothing extra.

use std::borrow::Cow;
use std::cell::Cell;

use super::MAX_SPARSE_ENTRIES;
use super::document::{Document, Sparse, WholeNumber};
use super::error::{Cause, Result, look_up};

/// A buffer's bytes, or the reason that it could not be read. An unreadable buffer is an error only if it holds
/// geometry, and the first accessor that needs the buffer then takes the reason out of the cell.
type Buffer<'a> = std::result::Result<Cow<'a, [u8]>, Cell<Option<Cause>>>;

/// A glTF document together with the bytes of its buffers.
pub(super) struct AccessorData<'a> {
    pub(super) document: &'a Document,
    buffers: Vec<Buffer<'a>>,
    /// The number of sparse entries that this load may still read, which bounds the work that a hostile file can cause.
    sparse_entries_left: Cell<usize>,
}

/// An opened accessor whose elements each have `N` numbers.
pub(super) struct AccessorReader<'a, const N: usize> {
    /// The number of elements.
    pub(super) count: usize,
    /// The stored elements. If unset, every element is zero unless `sparse` replaces it.
    dense: Option<StridedElements<'a, N>>,
    /// The indices of the replaced elements in rising order, and the elements that replace them.
    sparse: Option<(Vec<usize>, StridedElements<'a, N>)>,
    /// The stored integer that stands for 1, if the accessor holds normalised integers.
    normalisation_divisor: Option<f64>,
}

/// A run of elements that start `stride` bytes apart. `bytes` has been checked to hold every element.
struct StridedElements<'a, const N: usize> {
    bytes: &'a [u8],
    stride: usize,
    component: ComponentType,
}

/// The type in which each number of an element is stored.
#[derive(Clone, Copy)]
enum ComponentType {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl<'a> AccessorData<'a> {
    pub(super) fn new(document: &'a Document, buffers: Vec<Result<Cow<'a, [u8]>>>) -> Self {
        let buffers = buffers.into_iter().map(|buffer| buffer.map_err(|cause| Cell::new(Some(cause)))).collect();
        AccessorData { document, buffers, sparse_entries_left: Cell::new(MAX_SPARSE_ENTRIES) }
    }

    /// Opens the accessor at `index` as a mesh's vertex indices, which must be unsigned integers.
    pub(super) fn indices(&self, index: WholeNumber) -> Result<AccessorReader<'_, 1>> {
        let accessor = look_up(&self.document.accessors, index.0, "accessor")?;
        if accessor.normalized || ComponentType::unsigned(accessor.component_type).is_none() {
            return Err(Cause::Damaged(format!("accessor {} holds indices that are not unsigned integers", index.0)));
        }
        self.reader(index)
    }

    /// Opens the accessor at `index`, and checks that its elements have `N` numbers and lie inside their buffers.
    pub(super) fn reader<const N: usize>(&self, WholeNumber(index): WholeNumber) -> Result<AccessorReader<'_, N>> {
        let accessor = look_up(&self.document.accessors, index, "accessor")?;
        let damaged = |fault: String| Cause::Damaged(format!("accessor {index} {fault}"));
        let shape = if N == 1 { "SCALAR".into() } else { format!("VEC{N}") };
        if accessor.shape != shape {
            return Err(damaged(format!("is not a {shape}")));
        }
        let component = ComponentType::from_code(accessor.component_type)
            .ok_or_else(|| damaged("has an unknown componentType".into()))?;
        let entries = accessor.sparse.as_ref().map_or(0, |sparse| sparse.count.0);
        self.sparse_entries_left.set(self.sparse_entries_left.get().checked_sub(entries).ok_or(Cause::TooSparse)?);
        let sparse_views =
            accessor.sparse.iter().flat_map(|sparse| [sparse.indices.buffer_view, sparse.values.buffer_view]);
        for view in accessor.buffer_view.into_iter().chain(sparse_views) {
            if let Some(cause) = self.take_buffer_error(view) {
                return Err(cause);
            }
        }
        let count = accessor.count.0;
        let dense = accessor.buffer_view.map(|view| self.open_elements(view, accessor.byte_offset, count, component));
        let sparse = accessor.sparse.as_ref().map(|sparse| self.open_sparse(sparse, count, component));
        Ok(AccessorReader {
            count,
            dense: dense.transpose().map_err(damaged)?,
            sparse: sparse.transpose().map_err(damaged)?,
            normalisation_divisor: component.max_value().filter(|_| accessor.normalized),
        })
    }

    /// Takes the reason that the buffer behind `view` could not be read, if there is such a reason.
    fn take_buffer_error(&self, view: WholeNumber) -> Option<Cause> {
        self.buffers.get(self.document.buffer_views.get(view.0)?.buffer.0)?.as_ref().err()?.take()
    }

    /// Reads the indices of a sparse accessor that has `element_count` elements, and opens the replacement values.
    fn open_sparse<const N: usize>(
        &self,
        sparse: &Sparse,
        element_count: usize,
        component: ComponentType,
    ) -> PartResult<(Vec<usize>, StridedElements<'_, N>)> {
        let Sparse { count: WholeNumber(count), indices, values } = sparse;
        let index_type =
            ComponentType::unsigned(indices.component_type).ok_or("has sparse indices of the wrong type")?;
        let elements = self.open_elements::<1>(indices.buffer_view, indices.byte_offset, *count, index_type)?;
        let replaced: Vec<usize> = (0..*count).map(|entry| elements.get(entry)[0] as usize).collect();
        if !replaced.is_sorted_by(|a, b| a < b) || replaced.last().is_some_and(|&last| last >= element_count) {
            return Err("has sparse indices out of order or out of range".into());
        }
        Ok((replaced, self.open_elements(values.buffer_view, values.byte_offset, *count, component)?))
    }

    /// Opens `count` elements that start `offset` bytes into the buffer view `view`.
    fn open_elements<const N: usize>(
        &self,
        view: WholeNumber,
        offset: WholeNumber,
        count: usize,
        component: ComponentType,
    ) -> PartResult<StridedElements<'_, N>> {
        let name = format!("buffer view {}", view.0);
        let view =
            self.document.buffer_views.get(view.0).ok_or_else(|| format!("uses {name}, which does not exist"))?;
        let buffer = self.buffers.get(view.buffer.0).and_then(|buffer| buffer.as_ref().ok());
        let bytes = buffer.and_then(|buffer| buffer.get(view.byte_offset.0..)?.get(..view.byte_length.0));
        let bytes = bytes.ok_or_else(|| format!("uses {name}, which is not inside a buffer"))?;
        let size = N * component.size();
        let stride = if view.byte_stride.0 == 0 { size } else { view.byte_stride.0 };
        if stride < size {
            return Err(format!("has elements longer than the stride of {name}"));
        }
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = bytes.get(offset.0..).and_then(|bytes| bytes.get(..length));
        Ok(StridedElements { bytes: bytes.ok_or_else(|| format!("runs past the end of {name}"))?, stride, component })
    }
}

/// The result of opening one part of an accessor. The error is the end of a sentence that starts "accessor 3".
type PartResult<T> = std::result::Result<T, String>;

impl<const N: usize> AccessorReader<'_, N> {
    /// Returns the element at `index`, or `None` if `index` is past the end. Normalised integers are scaled to the
    /// range from -1 or 0 to 1.
    pub(super) fn get(&self, index: usize) -> Option<[f64; N]> {
        if index >= self.count {
            return None;
        }
        let replaced =
            self.sparse.as_ref().and_then(|(indices, values)| Some(values.get(indices.binary_search(&index).ok()?)));
        let raw = replaced.or_else(|| Some(self.dense.as_ref()?.get(index))).unwrap_or([0.0; N]);
        Some(self.normalisation_divisor.map_or(raw, |divisor| raw.map(|value| (value / divisor).max(-1.0))))
    }
}

impl<const N: usize> StridedElements<'_, N> {
    /// Decodes the element at `index`, which must be in range.
    fn get(&self, index: usize) -> [f64; N] {
        std::array::from_fn(|part| {
            self.component.decode(&self.bytes[index * self.stride + part * self.component.size()..])
        })
    }
}

impl ComponentType {
    /// Returns the type for glTF's `componentType`, which is an OpenGL constant.
    fn from_code(component_type: WholeNumber) -> Option<ComponentType> {
        match component_type.0 {
            5120 => Some(ComponentType::I8),
            5121 => Some(ComponentType::U8),
            5122 => Some(ComponentType::I16),
            5123 => Some(ComponentType::U16),
            5125 => Some(ComponentType::U32),
            5126 => Some(ComponentType::F32),
            _ => None,
        }
    }

    /// Returns the type for glTF's `componentType`, if that type is an unsigned integer.
    fn unsigned(component_type: WholeNumber) -> Option<ComponentType> {
        ComponentType::from_code(component_type)
            .filter(|component| matches!(component, ComponentType::U8 | ComponentType::U16 | ComponentType::U32))
    }

    /// Returns the size of one number in bytes.
    fn size(self) -> usize {
        match self {
            ComponentType::I8 | ComponentType::U8 => 1,
            ComponentType::I16 | ComponentType::U16 => 2,
            ComponentType::U32 | ComponentType::F32 => 4,
        }
    }

    /// Returns the value that stands for 1 in a normalised accessor, or `None` if this type cannot be normalised.
    fn max_value(self) -> Option<f64> {
        match self {
            ComponentType::I8 => Some(i8::MAX.into()),
            ComponentType::U8 => Some(u8::MAX.into()),
            ComponentType::I16 => Some(i16::MAX.into()),
            ComponentType::U16 => Some(u16::MAX.into()),
            ComponentType::U32 | ComponentType::F32 => None,
        }
    }

    /// Decodes one little-endian number from the start of `bytes`.
    fn decode(self, bytes: &[u8]) -> f64 {
        match self {
            ComponentType::I8 => bytes[0].cast_signed().into(),
            ComponentType::U8 => bytes[0].into(),
            ComponentType::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
            ComponentType::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            ComponentType::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
            ComponentType::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        }
    }
}
