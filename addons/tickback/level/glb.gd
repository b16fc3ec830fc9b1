@tool
extends RefCounted
## Builds a binary glTF (GLB) file, which is the format of a baked level.
##
## [TickbackBaker] adds a flat list of nodes, and then asks for the bytes. A node's mesh holds only
## triangle positions, with no indices, normals or materials.

## The first four bytes of a GLB file, "glTF", as a little-endian integer.
const MAGIC: int = 0x46546c67
## The type code of the chunk that holds the JSON document.
const JSON_CHUNK: int = 0x4e4f534a
## The type code of the chunk that holds the vertex data.
const BINARY_CHUNK: int = 0x004e4942
## The glTF component type for a 32-bit float.
const FLOAT: int = 5126
const _VERSION: int = 2
const _HEADER_BYTES: int = 12
const _FLOAT_BYTES: int = 4
const _VERTEX_BYTES: int = 3 * _FLOAT_BYTES
const _CHUNK_ALIGNMENT_BYTES: int = 4

var _nodes: Array[Dictionary] = []
var _meshes: Array[Dictionary] = []
var _accessors: Array[Dictionary] = []
# The X, Y and Z of every vertex of every mesh.
var _coordinates: PackedFloat32Array = []


## Adds [param node], a glTF node, to the file. If [param faces] is not empty, the node gets a mesh
## of those triangles, with three vertices for each triangle.
func add(node: Dictionary, faces: PackedVector3Array = []) -> void:
	_nodes.append(node)
	if faces.is_empty():
		return
	var accessor: Dictionary = {"bufferView": 0, "componentType": FLOAT, "type": "VEC3"}
	accessor.merge({"byteOffset": _coordinates.size() * _FLOAT_BYTES, "count": faces.size()})
	var bounds: AABB = AABB(faces[0], Vector3.ZERO)
	# Copy each coordinate separately, because a Vector3 holds doubles in some builds of Godot.
	for vertex: Vector3 in faces:
		_coordinates.append_array([vertex.x, vertex.y, vertex.z])
		bounds = bounds.expand(vertex)
	accessor["min"] = [bounds.position.x, bounds.position.y, bounds.position.z]
	accessor["max"] = [bounds.end.x, bounds.end.y, bounds.end.z]
	node["mesh"] = _meshes.size()
	_meshes.append({"primitives": [{"attributes": {"POSITION": _accessors.size()}}]})
	_accessors.append(accessor)


## Returns the whole file: the header, the JSON chunk and the binary chunk.
func to_bytes() -> PackedByteArray:
	var vertex_data: PackedByteArray = _coordinates.to_byte_array()
	var document: Dictionary = {
		"asset": {"version": "2.0", "generator": "tickback's Godot add-on"},
		"scene": 0,
		"scenes": [{"nodes": range(_nodes.size())}],
		"nodes": _nodes,
		"meshes": _meshes,
		"accessors": _accessors,
		"bufferViews":
		[{"buffer": 0, "byteLength": vertex_data.size(), "byteStride": _VERTEX_BYTES}],
		"buffers": [{"byteLength": vertex_data.size()}],
	}
	var json: PackedByteArray = JSON.stringify(document).to_utf8_buffer()
	var padding: String = " ".repeat(posmod(-json.size(), _CHUNK_ALIGNMENT_BYTES))
	json.append_array(padding.to_utf8_buffer())
	var chunks: PackedByteArray = _encode_words([json.size(), JSON_CHUNK]) + json
	chunks += _encode_words([vertex_data.size(), BINARY_CHUNK]) + vertex_data
	return _encode_words([MAGIC, _VERSION, _HEADER_BYTES + chunks.size()]) + chunks


# Returns `words` as bytes, four for each integer.
func _encode_words(words: PackedInt32Array) -> PackedByteArray:
	return words.to_byte_array()
