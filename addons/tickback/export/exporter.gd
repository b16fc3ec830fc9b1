@tool
extends EditorExportPlugin
## Adds to an exported game the files that its TickbackServer needs, and prints the name of each.
##
## Godot exports resources alone, and neither a config nor a level is one. Other configs in the
## project may hold a dedicated server's secrets, so a file is packed only if the game names it.

const Native := preload("../native.gd")
const ServerFiles := preload("../server_files.gd")
const Strings := preload("strings.gd")

var _strings: Strings = Strings.new()
## The project's configs and baked levels that no exported file has named yet, as a set.
var _unnamed: Dictionary = {}
## The files that have been packed or left out, as a set.
var _decided: Dictionary = {}
var _exclude_patterns: PackedStringArray = []


## Godot calls export plugins in the order of their names, and its own, "GDScript", hides each
## script that it compiles from the plugins that come after it.
func _get_name() -> String:
	return "Add tickback's server files"


func _export_begin(_features: PackedStringArray, _debug: bool, _to: String, _flags: int) -> void:
	_unnamed.clear()
	_decided.clear()
	for path: String in ServerFiles.list():
		_unnamed[path] = true
	_exclude_patterns = _read_exclude_filter().split(",", false)


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if path.begins_with("res://addons/tickback/"):
		return
	if _unnamed.erase(path):
		# The preset includes this file, so Godot packs it. If it is a config, it needs its maps too.
		_decided[path] = true
		var host: RefCounted = Native.create("Host")
		if host and not host.load_config(ServerFiles.real_path(path)):
			_pack_maps(host, path)
	for text: String in _strings.in_file(path):
		if "room" in text and "map" in text:
			_pack_maps_of_config_text(text, path)
		var named: String = ServerFiles.resolve(text).simplify_path()
		if not _unnamed.erase(named):
			continue
		if named.get_extension() == "toml":
			_pack_config(named, path)
		else:
			_pack_map(named, path)


func _pack_config(path: String, named_by: String) -> void:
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
	_pack(path, named_by)
	_pack_maps(host, path)


## Most strings that come here are not configs, and for those there is nothing to pack.
func _pack_maps_of_config_text(text: String, named_by: String) -> void:
	var host: RefCounted = Native.create("Host")
	if host and not host.parse_config(ServerFiles.real_path("res://"), text):
		_pack_maps(host, named_by)


func _pack_maps(host: RefCounted, named_by: String) -> void:
	for file: String in host.map_files():
		_pack_map(ProjectSettings.localize_path(file), named_by)


func _pack_map(path: String, named_by: String) -> void:
	if _decided.has(path):
		return
	_decided[path] = true
	if not path.begins_with("res://"):
		push_warning("tickback: %s needs %s, which is outside the project" % [named_by, path])
	elif _is_excluded(path):
		push_warning("tickback: %s needs %s, which the preset excludes" % [named_by, path])
	else:
		_pack(path, named_by)


func _pack(path: String, named_by: String) -> void:
	print("tickback: packed %s, for %s" % [path, named_by])
	add_file(path, FileAccess.get_file_as_bytes(path), false)
	if path.get_extension() not in ServerFiles.EXTENSIONS:
		add_file(path + ServerFiles.MARK, PackedByteArray(), false)


## As in Godot's own filter, a pattern ignores case, and may leave out the "res://".
func _is_excluded(path: String) -> bool:
	for padded: String in _exclude_patterns:
		var pattern: String = padded.strip_edges()
		if path.matchn(pattern) or path.trim_prefix("res://").matchn(pattern):
			return true
	return false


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
