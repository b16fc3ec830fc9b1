//! A level's triangles as bytes: the plain form that is hashed, recorded and cached, and the packed form for downloads.

use std::hash::{BuildHasher, RandomState};

use hashbrown::HashTable;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

/// The most triangles in a mesh.
pub(super) const MAX_TRIANGLES: usize = 1_000_000;
/// Higher levels take several times as long on a large mesh, and save a few parts in a hundred.
const DEFLATE_LEVEL: u8 = 3;

/// Vertices in order of first use, and faces. The same triangles always give the same mesh.
pub(super) struct Mesh {
    vertices: Vec<[f32; 3]>,
    pub(super) faces: Vec<[u32; 3]>,
}

/// The numbers of vertices and of triangles, and then the byte planes of the corners' codes and of each axis.
type Packed<'a> = (u32, u32, [[&'a [u8]; 4]; 4]);

impl Mesh {
    /// Makes one vertex of all the corners that have the same bits.
    pub(super) fn weld(triangles: &[[[f32; 3]; 3]]) -> Mesh {
        // The hash is keyed, since a mesh may come from a stranger. The result does not depend on it.
        let (hasher, mut known) = (RandomState::new(), HashTable::with_capacity(3 * triangles.len()));
        let mut vertices: Vec<[f32; 3]> = Vec::new();
        let mut index_of = |corner: [f32; 3]| {
            let bits_at = |&index: &u32| vertices[index as usize].map(f32::to_bits);
            let (bits, next) = (corner.map(f32::to_bits), vertices.len() as u32);
            let entry = known.entry(hasher.hash_one(bits), |it| bits_at(it) == bits, |it| hasher.hash_one(bits_at(it)));
            let index = *entry.or_insert(next).get();
            vertices.extend((index == next).then_some(corner));
            index
        };
        let faces = triangles.iter().map(|triangle| triangle.map(&mut index_of)).collect();
        Mesh { vertices, faces }
    }

    /// `None` if an index is past the last vertex.
    pub(super) fn triangles(&self) -> Option<Vec<[[f32; 3]; 3]>> {
        let vertex = |index: u32| self.vertices.get(index as usize).copied();
        self.faces.iter().map(|&[a, b, c]| Some([vertex(a)?, vertex(b)?, vertex(c)?])).collect()
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(&(&self.vertices, &self.faces)).unwrap_or_default()
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Mesh> {
        postcard::from_bytes(bytes).ok().map(|(vertices, faces)| Mesh { vertices, faces })
    }

    /// Codes each corner against the one before, which is seldom far away in the list or in space, and deflates each
    /// byte of those differences apart. It loses nothing of a mesh that [`weld`](Self::weld) made, and reads that
    /// mesh's `bytes` in place, since a copy would be a quarter of a server's peak memory.
    pub(super) fn pack(bytes: &[u8]) -> Option<Vec<u8>> {
        let (vertex_count, rest) = postcard::take_from_bytes::<usize>(bytes).ok()?;
        let (vertices, rest) = rest.split_at_checked(vertex_count.checked_mul(12)?)?;
        let (face_count, faces) = postcard::take_from_bytes::<usize>(rest).ok()?;
        let corners = || {
            let first = postcard::take_from_bytes::<u32>(faces).ok();
            std::iter::successors(first, |&(_, rest)| postcard::take_from_bytes(rest).ok()).map(|(index, _)| index)
        };
        // Each corner's index, the index before it, and whether its vertex is new.
        let steps = || {
            corners().scan((0, 0), |(last, seen), index| {
                let is_new = index == *seen;
                *seen += u32::from(is_new);
                Some((index, std::mem::replace(last, index), is_new))
            })
        };
        let codes = || steps().map(|(index, last, is_new)| if is_new { 0 } else { 1 + zigzag(index, last) });
        let axis = |axis: usize| {
            let bits = move |index: u32| u32::from_le_bytes(vertices.as_chunks().0[3 * index as usize + axis]);
            let news = steps().filter(|&(.., is_new)| is_new);
            news.map(move |(index, last, _)| zigzag(bits(index), if index == 0 { 0 } else { bits(last) }))
        };
        let mut packed = postcard::to_stdvec(&(vertex_count, face_count)).ok()?;
        put_planes(&mut packed, codes);
        (0..3).for_each(|number| put_planes(&mut packed, || axis(number)));
        Some(packed)
    }

    /// The mesh that [`pack`](Self::pack) gave these bytes for.
    pub(super) fn unpack(packed: &[u8]) -> Option<Mesh> {
        let (vertex_count, face_count, [codes, x, y, z]): Packed<'_> = postcard::from_bytes(packed).ok()?;
        let (vertex_count, corner_count) = (vertex_count as usize, (face_count as usize).checked_mul(3)?);
        if corner_count > 3 * MAX_TRIANGLES || vertex_count > corner_count {
            return None;
        }
        let axes = [inflate(x, vertex_count)?, inflate(y, vertex_count)?, inflate(z, vertex_count)?];
        let (mut corners, mut last) = (inflate(codes, corner_count)?, 0);
        let mut vertices: Vec<[f32; 3]> = Vec::with_capacity(vertex_count);
        for corner in &mut corners {
            if let Some(difference) = corner.checked_sub(1) {
                last = Some(unzigzag(difference, last)).filter(|&index| (index as usize) < vertices.len())?;
            } else {
                let (from, new) = (vertices.get(last as usize).copied().unwrap_or_default(), vertices.len());
                let moved = |axis: usize| Some(f32::from_bits(unzigzag(*axes[axis].get(new)?, from[axis].to_bits())));
                vertices.push([moved(0)?, moved(1)?, moved(2)?]);
                last = new as u32;
            }
            *corner = last;
        }
        Some(Mesh { vertices, faces: corners.as_chunks().0.into() })
    }
}

/// `value - base`, wrapping, with small differences of either sign as small numbers.
fn zigzag(value: u32, base: u32) -> u32 {
    let difference = value.wrapping_sub(base).cast_signed();
    ((difference << 1) ^ (difference >> 31)).cast_unsigned()
}

fn unzigzag(code: u32, base: u32) -> u32 {
    base.wrapping_add((code >> 1) ^ (code & 1).wrapping_neg())
}

/// It asks for the numbers once for each plane, so that a large mesh needs no second copy.
fn put_planes<I: Iterator<Item = u32>>(packed: &mut Vec<u8>, numbers: impl Fn() -> I) {
    for plane in 0..4 {
        let bytes: Vec<u8> = numbers().map(|number| number.to_le_bytes()[plane]).collect();
        let deflated = compress_to_vec_zlib(&bytes, DEFLATE_LEVEL);
        packed.extend(postcard::to_stdvec(&deflated.len()).unwrap_or_default());
        packed.extend(deflated);
    }
}

fn inflate(planes: [&[u8]; 4], count: usize) -> Option<Vec<u32>> {
    let mut numbers = vec![0; count];
    for (plane, deflated) in planes.into_iter().enumerate() {
        let bytes = decompress_to_vec_zlib_with_limit(deflated, count + 1).ok().filter(|it| it.len() == count)?;
        numbers.iter_mut().zip(bytes).for_each(|(number, byte)| *number |= u32::from(byte) << (8 * plane));
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    /// Triangles whose corners are drawn from a pool with the awkward numbers in it.
    fn soup(rng: &mut Rng) -> Vec<[[f32; 3]; 3]> {
        let mut number = || match rng.below(4) {
            0 => [0.0, -0.0, f32::MIN_POSITIVE, -4000.0][rng.below(4) as usize],
            _ => 8000.0 * rng.unit() - 4000.0,
        };
        let pool: Vec<[f32; 3]> = (0..300).map(|_| [number(), number(), number()]).collect();
        (0..1 + rng.below(200)).map(|_| [(); 3].map(|()| pool[rng.below(300) as usize])).collect()
    }

    #[test]
    fn a_packed_mesh_comes_back_bit_for_bit() {
        for seed in 0..100 {
            let triangles = soup(&mut Rng::new(seed));
            let (mesh, bits) = (Mesh::weld(&triangles), |it: &[[[f32; 3]; 3]]| format!("{it:?}"));
            let unpacked = Mesh::unpack(&Mesh::pack(&mesh.to_bytes()).unwrap()).unwrap();
            assert_eq!(unpacked.to_bytes(), mesh.to_bytes());
            assert_eq!(bits(&unpacked.triangles().unwrap()), bits(&triangles));
        }
    }

    #[test]
    fn damaged_or_boastful_bytes_are_refused_without_a_panic() {
        let (mut rng, packed) = (Rng::new(1), Mesh::pack(&Mesh::weld(&soup(&mut Rng::new(1))).to_bytes()).unwrap());
        assert!((0..packed.len()).all(|cut| Mesh::unpack(&packed[..cut]).is_none()));
        // Well-formed planes of random codes, for counts that may not be theirs.
        let unpacked = (0..2000).filter_map(|_| {
            let counts = [3, 3, 3, 9, u32::MAX];
            let mut packed = postcard::to_stdvec(&[(); 2].map(|()| counts[rng.below(5) as usize])).unwrap();
            let codes = [(); 9].map(|()| [0, 1, 1, 1, 2, 3, u32::MAX][rng.below(7) as usize]);
            put_planes(&mut packed, || codes.into_iter());
            (0..3).for_each(|_| put_planes(&mut packed, || 0..3));
            Mesh::unpack(&packed)
        });
        let whole = unpacked.inspect(|mesh| assert!(mesh.triangles().is_some())).count();
        assert!((1..200).contains(&whole), "{whole}");
    }
}
