@tool
extends RefCounted
## Writes binary glTF: nodes side by side, some with bare triangles.

const MAGIC: int = 0x46546c67
const JSON_CHUNK: int = 0x4e4f534a
const BINARY_CHUNK: int = 0x004e4942
const FLOAT: int = 5126

var _nodes: Array[Dictionary] = []
var _meshes: Array[Dictionary] = []
var _accessors: Array[Dictionary] = []
var _numbers: PackedFloat32Array = []


func add(node: Dictionary, faces: PackedVector3Array = []) -> void:
	_nodes.append(node)
	if faces.is_empty():
		return
	var accessor: Dictionary = {"bufferView": 0, "componentType": FLOAT, "type": "VEC3"}
	accessor.merge({"byteOffset": _numbers.size() * 4, "count": faces.size()})
	var box: AABB = AABB(faces[0], Vector3.ZERO)
	# Number by number, since a Vector3 has doubles in some builds of Godot.
	for corner: Vector3 in faces:
		_numbers.append_array([corner.x, corner.y, corner.z])
		box = box.expand(corner)
	accessor["min"] = [box.position.x, box.position.y, box.position.z]
	accessor["max"] = [box.end.x, box.end.y, box.end.z]
	node["mesh"] = _meshes.size()
	_meshes.append({"primitives": [{"attributes": {"POSITION": _accessors.size()}}]})
	_accessors.append(accessor)


func to_bytes() -> PackedByteArray:
	var data: PackedByteArray = _numbers.to_byte_array()
	var document: Dictionary = {
		"asset": {"version": "2.0", "generator": "tickback's Godot add-on"},
		"scene": 0,
		"scenes": [{"nodes": range(_nodes.size())}],
		"nodes": _nodes,
		"meshes": _meshes,
		"accessors": _accessors,
		"bufferViews": [{"buffer": 0, "byteLength": data.size(), "byteStride": 12}],
		"buffers": [{"byteLength": data.size()}],
	}
	var text: PackedByteArray = JSON.stringify(document).to_utf8_buffer()
	text.append_array(" ".repeat(posmod(-text.size(), 4)).to_utf8_buffer())
	var chunks: PackedByteArray = _words([text.size(), JSON_CHUNK]) + text
	chunks += _words([data.size(), BINARY_CHUNK]) + data
	return _words([MAGIC, 2, 12 + chunks.size()]) + chunks


func _words(words: PackedInt32Array) -> PackedByteArray:
	return words.to_byte_array()
