//! Serialises a level's triangles as an indexed mesh.
//!
//! `Level` uses two forms. The plain form is hashed, recorded and cached. The packed form is a lossless compression of
//! the plain form, which the server sends to clients that download the level.

use std::hash::{BuildHasher, RandomState};

use hashbrown::HashTable;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

/// The most triangles in a mesh.
pub(super) const MAX_TRIANGLES: usize = 1_000_000;
/// The zlib compression level. Higher levels take several times as long on a large mesh, and save only a few per cent.
const DEFLATE_LEVEL: u8 = 3;
/// The size of one vertex in the plain form: three `f32`s.
const VERTEX_BYTES: usize = 12;

/// An indexed triangle mesh. The same triangles always give the same mesh.
pub(super) struct Mesh {
    /// The distinct vertices, in order of first use.
    vertices: Vec<[f32; 3]>,
    /// The indices in `vertices` of each triangle's three corners.
    pub(super) faces: Vec<[u32; 3]>,
}

/// The layout of the packed form: the vertex count, the triangle count, and four lists of numbers. The lists hold the
/// corner codes and the X, Y and Z differences. Each list is stored as four deflated byte planes, where plane n holds
/// byte n of every number.
type PackedMesh<'a> = (u32, u32, [[&'a [u8]; 4]; 4]);

impl Mesh {
    /// Builds a mesh from `triangles`, merging all corners whose coordinates have the same bits into one vertex.
    pub(super) fn weld(triangles: &[[[f32; 3]; 3]]) -> Mesh {
        // The hash is keyed, since a mesh may come from an untrusted server. The result does not depend on the hash.
        let (hasher, mut known) = (RandomState::new(), HashTable::with_capacity(3 * triangles.len()));
        let mut vertices: Vec<[f32; 3]> = Vec::new();
        let mut index_of = |corner: [f32; 3]| {
            let bits_at = |&index: &u32| vertices[index as usize].map(f32::to_bits);
            let (bits, next) = (corner.map(f32::to_bits), vertices.len() as u32);
            let entry = known.entry(
                hasher.hash_one(bits),
                |index| bits_at(index) == bits,
                |index| hasher.hash_one(bits_at(index)),
            );
            let index = *entry.or_insert(next).get();
            vertices.extend((index == next).then_some(corner));
            index
        };
        let faces = triangles.iter().map(|triangle| triangle.map(&mut index_of)).collect();
        Mesh { vertices, faces }
    }

    /// Returns the corners of each triangle, or `None` if a face has an index past the last vertex.
    pub(super) fn triangles(&self) -> Option<Vec<[[f32; 3]; 3]>> {
        let vertex = |index: u32| self.vertices.get(index as usize).copied();
        self.faces.iter().map(|&[a, b, c]| Some([vertex(a)?, vertex(b)?, vertex(c)?])).collect()
    }

    /// Serialises the mesh in the plain form.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(&(&self.vertices, &self.faces)).unwrap_or_default()
    }

    /// Parses the plain form, or returns `None` if the bytes are damaged. The faces' indices are not checked until
    /// [`triangles`](Self::triangles) is called.
    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Mesh> {
        postcard::from_bytes(bytes).ok().map(|(vertices, faces)| Mesh { vertices, faces })
    }

    /// Compresses `bytes`, the plain form of a mesh that [`weld`](Self::weld) made, without loss.
    ///
    /// A corner is seldom far from the previous corner, either in the vertex list or in space, so each corner is
    /// delta-coded against the previous corner. Code 0 introduces a new vertex, whose coordinates are stored as
    /// differences too. Any other code is 1 plus the difference in index. The function reads `bytes` in place, since a
    /// parsed copy would be a quarter of a server's peak memory. Returns `None` if `bytes` is not in the plain form.
    pub(super) fn pack(bytes: &[u8]) -> Option<Vec<u8>> {
        let (vertex_count, rest) = postcard::take_from_bytes::<usize>(bytes).ok()?;
        let (vertices, rest) = rest.split_at_checked(vertex_count.checked_mul(VERTEX_BYTES)?)?;
        let (face_count, faces) = postcard::take_from_bytes::<usize>(rest).ok()?;
        let corners = || {
            let first = postcard::take_from_bytes::<u32>(faces).ok();
            std::iter::successors(first, |&(_, rest)| postcard::take_from_bytes(rest).ok()).map(|(index, _)| index)
        };
        // This yields each corner's index, the previous corner's index, and whether the corner's vertex is new.
        let steps = || {
            corners().scan((0, 0), |(previous, vertices_seen), index| {
                let is_new = index == *vertices_seen;
                *vertices_seen += u32::from(is_new);
                Some((index, std::mem::replace(previous, index), is_new))
            })
        };
        let codes = || steps().map(|(index, previous, is_new)| if is_new { 0 } else { 1 + zigzag(index, previous) });
        let axis = |axis: usize| {
            let bits = move |index: u32| u32::from_le_bytes(vertices.as_chunks().0[3 * index as usize + axis]);
            let new_vertices = steps().filter(|&(.., is_new)| is_new);
            new_vertices
                .map(move |(index, previous, _)| zigzag(bits(index), if index == 0 { 0 } else { bits(previous) }))
        };
        let mut packed = postcard::to_stdvec(&(vertex_count, face_count)).ok()?;
        deflate_planes(&mut packed, codes);
        (0..3).for_each(|number| deflate_planes(&mut packed, || axis(number)));
        Some(packed)
    }

    /// Decompresses the output of [`pack`](Self::pack). Returns `None` if the bytes are damaged or claim too many
    /// triangles.
    pub(super) fn unpack(packed: &[u8]) -> Option<Mesh> {
        let (vertex_count, face_count, [codes, x, y, z]): PackedMesh<'_> = postcard::from_bytes(packed).ok()?;
        let (vertex_count, corner_count) = (vertex_count as usize, (face_count as usize).checked_mul(3)?);
        if corner_count > 3 * MAX_TRIANGLES || vertex_count > corner_count {
            return None;
        }
        let axes =
            [inflate_planes(x, vertex_count)?, inflate_planes(y, vertex_count)?, inflate_planes(z, vertex_count)?];
        let mut corners = inflate_planes(codes, corner_count)?;
        let mut previous = 0;
        let mut vertices: Vec<[f32; 3]> = Vec::with_capacity(vertex_count);
        // The loop replaces each corner's code with the corner's vertex index.
        for corner in &mut corners {
            if let Some(difference) = corner.checked_sub(1) {
                previous = Some(unzigzag(difference, previous)).filter(|&index| (index as usize) < vertices.len())?;
            } else {
                let from = vertices.get(previous as usize).copied().unwrap_or_default();
                let new = vertices.len();
                let coordinate =
                    |axis: usize| Some(f32::from_bits(unzigzag(*axes[axis].get(new)?, from[axis].to_bits())));
                vertices.push([coordinate(0)?, coordinate(1)?, coordinate(2)?]);
                previous = new as u32;
            }
            *corner = previous;
        }
        Some(Mesh { vertices, faces: corners.as_chunks().0.into() })
    }
}

/// Returns the wrapping difference `value - base` in zigzag encoding, which turns a small difference of either sign
/// into a small number.
fn zigzag(value: u32, base: u32) -> u32 {
    let difference = value.wrapping_sub(base).cast_signed();
    ((difference << 1) ^ (difference >> 31)).cast_unsigned()
}

/// Reverses [`zigzag`]: returns the value whose difference from `base` was encoded as `code`.
fn unzigzag(code: u32, base: u32) -> u32 {
    base.wrapping_add((code >> 1) ^ (code & 1).wrapping_neg())
}

/// Appends four deflated byte planes to `packed`, each after its length. `numbers` is called once for each plane, so
/// that a large mesh needs no second copy.
fn deflate_planes<I: Iterator<Item = u32>>(packed: &mut Vec<u8>, numbers: impl Fn() -> I) {
    for plane in 0..4 {
        let bytes: Vec<u8> = numbers().map(|number| number.to_le_bytes()[plane]).collect();
        let deflated = compress_to_vec_zlib(&bytes, DEFLATE_LEVEL);
        packed.extend(postcard::to_stdvec(&deflated.len()).unwrap_or_default());
        packed.extend(deflated);
    }
}

/// Inflates four byte planes and joins them into numbers. Returns `None` unless each plane has exactly `count` bytes.
fn inflate_planes(planes: [&[u8]; 4], count: usize) -> Option<Vec<u32>> {
    let mut numbers = vec![0; count];
    for (plane, deflated) in planes.into_iter().enumerate() {
        let bytes =
            decompress_to_vec_zlib_with_limit(deflated, count + 1).ok().filter(|inflated| inflated.len() == count)?;
        numbers.iter_mut().zip(bytes).for_each(|(number, byte)| *number |= u32::from(byte) << (8 * plane));
    }
    Some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    /// Returns random triangles that share vertices, with awkward coordinates such as -0.0 among them.
    fn random_triangles(rng: &mut Rng) -> Vec<[[f32; 3]; 3]> {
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
            let triangles = random_triangles(&mut Rng::new(seed));
            let (mesh, bits) = (Mesh::weld(&triangles), |triangles: &[[[f32; 3]; 3]]| format!("{triangles:?}"));
            let unpacked = Mesh::unpack(&Mesh::pack(&mesh.to_bytes()).unwrap()).unwrap();
            assert_eq!(unpacked.to_bytes(), mesh.to_bytes());
            assert_eq!(bits(&unpacked.triangles().unwrap()), bits(&triangles));
        }
    }

    #[test]
    fn damaged_bytes_and_false_counts_are_refused_without_a_panic() {
        let (mut rng, packed) =
            (Rng::new(1), Mesh::pack(&Mesh::weld(&random_triangles(&mut Rng::new(1))).to_bytes()).unwrap());
        assert!((0..packed.len()).all(|cut| Mesh::unpack(&packed[..cut]).is_none()));
        // These planes are well formed, but they hold random codes and the counts may not match them.
        let unpacked = (0..2000).filter_map(|_| {
            let counts = [3, 3, 3, 9, u32::MAX];
            let mut packed = postcard::to_stdvec(&[(); 2].map(|()| counts[rng.below(5) as usize])).unwrap();
            let codes = [(); 9].map(|()| [0, 1, 1, 1, 2, 3, u32::MAX][rng.below(7) as usize]);
            deflate_planes(&mut packed, || codes.into_iter());
            (0..3).for_each(|_| deflate_planes(&mut packed, || 0..3));
            Mesh::unpack(&packed)
        });
        let accepted = unpacked.inspect(|mesh| assert!(mesh.triangles().is_some())).count();
        assert!((1..200).contains(&accepted), "{accepted}");
    }
}
