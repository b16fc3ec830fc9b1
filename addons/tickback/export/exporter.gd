@tool
extends EditorExportPlugin
## The export plugin that adds to an exported game the files that its [TickbackServer], the server
## that runs inside the game's process, needs.
##
## Godot exports only resources, and neither a config (the server's TOML file) nor a map (a level
## file that a config names) is a resource. Other configs in the project may hold a dedicated
## server's secrets, so a file is packed only if an exported script, scene or config refers to the
## file. The plugin prints the name of each file that it packs. In the functions below,
## [code]referrer[/code] is the path of the referring file, and appears only in messages.

const Native := preload("../native.gd")
const ServerFiles := preload("../server_files.gd")
const StringFinder := preload("string_finder.gd")

var _string_finder: StringFinder = StringFinder.new()
# The set of the project's configs and baked levels that no exported file has referred to yet.
var _unreferenced_files: Dictionary = {}
# The set of files that have already been packed or left out, so that no map is handled twice.
var _handled_files: Dictionary = {}
# The patterns in the export preset's exclude filter.
var _exclude_patterns: PackedStringArray = []


# Returns a name that sorts before "GDScript". Godot calls export plugins in the order of their
# names, and Godot's own "GDScript" plugin hides each script that it compiles from later plugins.
func _get_name() -> String:
	return "Add tickback's server files"


# Lists the project's configs and levels, and reads the exclude filter, as an export starts.
func _export_begin(_features: PackedStringArray, _debug: bool, _to: String, _flags: int) -> void:
	_unreferenced_files.clear()
	_handled_files.clear()
	for path: String in ServerFiles.list():
		_unreferenced_files[path] = true
	_exclude_patterns = _read_exclude_filter().split(",", false)


# Packs every config and map that the file at `path` refers to. Godot calls this method for each
# file that it exports. The load_config() and parse_config() of the native server object, "Host",
# return an error message, so an empty result means success.
func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if path.begins_with("res://addons/tickback/"):
		return
	if _unreferenced_files.erase(path):
		# The preset includes this file, so Godot packs the file. A config also needs its maps.
		_handled_files[path] = true
		var host: RefCounted = Native.create("Host")
		if host and not host.load_config(ServerFiles.real_path(path)):
			_pack_maps(host, path)
	for text: String in _string_finder.in_file(path):
		# The string may itself be the text of a config, if it has these two keys.
		if "room" in text and "map" in text:
			_pack_maps_of_config_text(text, path)
		var referenced_path: String = ServerFiles.resolve(text).simplify_path()
		if not _unreferenced_files.erase(referenced_path):
			continue
		if referenced_path.get_extension() == "toml":
			_pack_config(referenced_path, path)
		else:
			_pack_map(referenced_path, path)


# Packs the config at `path` and its maps, unless the config is excluded or does not load.
func _pack_config(path: String, referrer: String) -> void:
	if _is_excluded(path):
		print("tickback: left out %s, which the preset excludes" % path)
		return
	var host: RefCounted = Native.create("Host")
	var problem: String = host.load_config(ServerFiles.real_path(path)) if host else Native.MISSING
	if problem:
		push_warning(
			"tickback: did not add %s, which does not load as a config: %s" % [path, problem]
		)
		return
	_pack(path, referrer)
	_pack_maps(host, path)


# Packs the maps of `text`, if `text` parses as a config. Most of the strings passed here are not
# configs, so a parse error is ignored.
func _pack_maps_of_config_text(text: String, referrer: String) -> void:
	var host: RefCounted = Native.create("Host")
	if host and not host.parse_config(ServerFiles.real_path("res://"), text):
		_pack_maps(host, referrer)


# Packs every map file of the config that `host`, a native server object, has loaded.
func _pack_maps(host: RefCounted, referrer: String) -> void:
	for file: String in host.map_files():
		_pack_map(ProjectSettings.localize_path(file), referrer)


# Packs the map file at `path`, or warns that the file is excluded or outside the project.
func _pack_map(path: String, referrer: String) -> void:
	if _handled_files.has(path):
		return
	_handled_files[path] = true
	if not path.begins_with("res://"):
		push_warning("tickback: %s needs %s, which is outside the project" % [referrer, path])
	elif _is_excluded(path):
		push_warning("tickback: %s needs %s, which the preset excludes" % [referrer, path])
	else:
		_pack(path, referrer)


# Adds the file at `path` to the pack. A file with an unusual extension also gets a marker file, by
# which the exported game finds the file.
func _pack(path: String, referrer: String) -> void:
	print("tickback: packed %s, for %s" % [path, referrer])
	add_file(path, FileAccess.get_file_as_bytes(path), false)
	if path.get_extension() not in ServerFiles.EXTENSIONS:
		add_file(path + ServerFiles.MARK, PackedByteArray(), false)


# Returns whether the preset's exclude filter matches `path`. As in Godot's own filter, a pattern
# ignores case and may omit the "res://".
func _is_excluded(path: String) -> bool:
	for untrimmed_pattern: String in _exclude_patterns:
		var pattern: String = untrimmed_pattern.strip_edges()
		if path.matchn(pattern) or path.trim_prefix("res://").matchn(pattern):
			return true
	return false


# Returns the export preset's exclude filter, as patterns separated by commas.
func _read_exclude_filter() -> String:
	if has_method("get_export_preset"):
		return call("get_export_preset").get_exclude_filter()
	# Before 4.4, Godot does not say which preset it is exporting, so every preset's filter applies.
	var presets: ConfigFile = ConfigFile.new()
	var filters: PackedStringArray = []
	if presets.load("res://export_presets.cfg") == OK:
		for section: String in presets.get_sections():
			filters.append(presets.get_value(section, "exclude_filter", ""))
	return ",".join(filters)
