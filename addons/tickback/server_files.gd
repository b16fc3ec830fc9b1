@tool
extends RefCounted
## The project's configs and levels. The server reads real files, and an exported game has a pack.

const EXTENSIONS: PackedStringArray = ["toml", "level"]
## In a pack, a file of any other kind that the server reads has an empty file beside it, with this
## added to its name.
const MARK: String = ".tickback"
const UNPACKED: String = "user://tickback"
const MAX_DEPTH: int = 16


## All of them under a folder. As in the editor, a folder with a .gdignore is left out.
static func list(folder: String = "res://", depth: int = 0) -> PackedStringArray:
	var found: PackedStringArray = []
	if depth > MAX_DEPTH or FileAccess.file_exists(folder.path_join(".gdignore")):
		return found
	for file: String in DirAccess.get_files_at(folder):
		if file.get_extension() in EXTENSIONS or file.ends_with(MARK):
			found.append(folder.path_join(file.trim_suffix(MARK)))
	for child: String in DirAccess.get_directories_at(folder):
		if not child.begins_with("."):
			found.append_array(list(folder.path_join(child), depth + 1))
	return found


## Turns a uid:// path, or a relative one, into a res:// path. Any other path stays as it is.
static func resolve(path: String) -> String:
	if path.begins_with("uid://"):
		var id: int = ResourceUID.text_to_id(path)
		return ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else path
	return "res://".path_join(path) if path.is_relative_path() else path


## Whether this is an exported game, and its pack lacks the file that the path names.
static func is_missing_from_pack(path: String) -> bool:
	return _is_in_pack(resolve(path)) and not FileAccess.file_exists(resolve(path))


## Where the system has a file or a folder. What is in a pack is copied out first.
static func real_path(path: String) -> String:
	path = resolve(path)
	if _is_in_pack(path):
		for file: String in list():
			_unpack(file)
		DirAccess.make_dir_recursive_absolute(UNPACKED)
		path = _unpacked(path)
	return ProjectSettings.globalize_path(path)


static func _is_in_pack(path: String) -> bool:
	return path.begins_with("res://") and FileAccess.file_exists("res://project.binary")


static func _unpacked(path: String) -> String:
	return UNPACKED.path_join(path.trim_prefix("res://"))


static func _unpack(path: String) -> void:
	var copy: String = _unpacked(path)
	if FileAccess.file_exists(copy) and FileAccess.get_sha256(copy) == FileAccess.get_sha256(path):
		return
	DirAccess.make_dir_recursive_absolute(copy.get_base_dir())
	var problem: String = write(copy, FileAccess.get_file_as_bytes(path))
	if problem:
		push_error(problem)


## Replaces a file whole or not at all. Returns what went wrong, if anything did.
static func write(path: String, bytes: PackedByteArray) -> String:
	var part: String = "%s.%d.part" % [path, OS.get_process_id()]
	var file: FileAccess = FileAccess.open(part, FileAccess.WRITE)
	var error: Error = FileAccess.get_open_error()
	if file:
		file.store_buffer(bytes)
		file.close()
		var is_whole: bool = FileAccess.get_file_as_bytes(part) == bytes
		error = DirAccess.rename_absolute(part, path) if is_whole else ERR_FILE_CANT_WRITE
		if error:
			DirAccess.remove_absolute(part)
	return "%s cannot be written: %s" % [path, error_string(error)] if error else ""
