@tool
extends RefCounted
## Finds the project's server configs and levels, and gives the embedded server (the one inside the
## game's process) real paths to them.
##
## The server reads files through the operating system, so the server cannot see inside an exported
## game's pack (the PCK file). In an exported game, this script copies the files out to
## [constant UNPACKED] first. [TickbackServer], [TickbackBaker] and the export plugin use this
## script.

## The extensions of server configs and baked levels.
const EXTENSIONS: PackedStringArray = ["toml", "level"]
## The suffix of a marker file. The server may need a file with another extension, such as a glTF
## map. The export plugin then packs an empty marker beside that file, so that [method list] finds
## the file.
const MARK: String = ".tickback"
## The folder to which an exported game copies the server's files.
const UNPACKED: String = "user://tickback"
## The deepest level of nested folders that [method list] searches.
const MAX_DEPTH: int = 16


## Returns the path of every config, level and marked file under [param folder]. As in the editor,
## hidden folders and folders with a [code].gdignore[/code] are skipped. [param depth] counts the
## levels of recursion.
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


## Returns a [code]uid://[/code] path or a relative path as a [code]res://[/code] path. Any other
## path is returned unchanged.
static func resolve(path: String) -> String:
	if path.begins_with("uid://"):
		var id: int = ResourceUID.text_to_id(path)
		return ResourceUID.get_id_path(id) if ResourceUID.has_id(id) else path
	return "res://".path_join(path) if path.is_relative_path() else path


## Returns whether this is an exported game whose pack lacks the file at [param path].
static func is_missing_from_pack(path: String) -> bool:
	return _is_in_pack(resolve(path)) and not FileAccess.file_exists(resolve(path))


## Returns the operating system's path for the file or folder at [param path]. If [param path] is
## inside an exported game's pack, this function first copies all the server's files out of the
## pack.
static func real_path(path: String) -> String:
	path = resolve(path)
	if _is_in_pack(path):
		for file: String in list():
			_unpack(file)
		DirAccess.make_dir_recursive_absolute(UNPACKED)
		path = _get_unpacked_path(path)
	return ProjectSettings.globalize_path(path)


# Returns whether `path` points into an exported game's pack. Only a pack has project.binary.
static func _is_in_pack(path: String) -> bool:
	return path.begins_with("res://") and FileAccess.file_exists("res://project.binary")


# Returns the path to which the packed file at `path` is copied.
static func _get_unpacked_path(path: String) -> String:
	return UNPACKED.path_join(path.trim_prefix("res://"))


# Copies the file at `path` out of the pack, unless an identical copy already exists.
static func _unpack(path: String) -> void:
	var copy_path: String = _get_unpacked_path(path)
	if (
		FileAccess.file_exists(copy_path)
		and FileAccess.get_sha256(copy_path) == FileAccess.get_sha256(path)
	):
		return
	DirAccess.make_dir_recursive_absolute(copy_path.get_base_dir())
	var problem: String = write(copy_path, FileAccess.get_file_as_bytes(path))
	if problem:
		push_error(problem)


## Replaces the file at [param path] with [param bytes] atomically, so a failure leaves the old file
## intact. Returns an error message, or an empty string on success.
static func write(path: String, bytes: PackedByteArray) -> String:
	var temporary_path: String = "%s.%d.part" % [path, OS.get_process_id()]
	var file: FileAccess = FileAccess.open(temporary_path, FileAccess.WRITE)
	var error: Error = FileAccess.get_open_error()
	if file:
		file.store_buffer(bytes)
		file.close()
		var is_complete: bool = FileAccess.get_file_as_bytes(temporary_path) == bytes
		error = ERR_FILE_CANT_WRITE
		if is_complete:
			error = DirAccess.rename_absolute(temporary_path, path)
		if error:
			DirAccess.remove_absolute(temporary_path)
	return "%s cannot be written: %s" % [path, error_string(error)] if error else ""
