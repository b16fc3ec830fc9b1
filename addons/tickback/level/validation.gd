@tool
extends RefCounted
## Validates a baked level by loading the level with the server's own code.
##
## [TickbackBaker] calls [method run] after writing a level file. The server loads a level only as
## part of a config (the server's TOML file), so the validation loads a config that uses the level.

const Native := preload("../native.gd")
const ServerFiles := preload("../server_files.gd")


## Validates the level file at [param path], and appends the findings to [param errors] and
## [param warnings]. Each of the project's configs that names the file is loaded. If no config names
## the file, a config is generated to suit [param markers], which are the level's spawns, flags,
## pickups and so on.
static func run(
	path: String,
	markers: Array[TickbackMarker],
	errors: PackedStringArray,
	warnings: PackedStringArray
) -> void:
	var host: RefCounted = Native.create("Host")
	var configs: PackedStringArray = _find_configs_using(path.get_file())
	for config: String in configs:
		_record_result(host, host.load_config(ServerFiles.real_path(config)), errors, warnings)
	if configs.is_empty():
		var folder: String = ServerFiles.real_path(path).get_base_dir()
		var text: String = _make_config(path.get_file(), markers)
		_record_result(host, host.parse_config(folder, text), errors, warnings)


# Appends `problem`, the error from loading a config, to `errors`. If `problem` is empty, appends
# the warnings of `host`, the native server object that loaded the config, to `warnings`.
static func _record_result(
	host: RefCounted, problem: String, errors: PackedStringArray, warnings: PackedStringArray
) -> void:
	if problem:
		errors.append(problem)
	else:
		warnings.append_array(host.warnings())


# Returns the paths of the project's configs that mention the level file `file_name`.
static func _find_configs_using(file_name: String) -> PackedStringArray:
	var found: PackedStringArray = []
	# Matches the file's name at the end of a quoted path, outside a comment.
	var mention_regex: RegEx = RegEx.create_from_string("(?m)^[^#]*[\"'/]\\Q%s\\E[\"']" % file_name)
	for path: String in ServerFiles.list():
		if (
			path.get_extension() == "toml"
			and mention_regex.search(FileAccess.get_file_as_string(path))
		):
			found.append(path)
	return found


# Returns the text of a minimal config for the level file `file_name`. The config has the mode, the
# teams and the weapons that `markers` need.
static func _make_config(file_name: String, markers: Array[TickbackMarker]) -> String:
	var teams: int = 0
	var mode: String = "arena"
	var weapons: Dictionary = {}
	for marker: TickbackMarker in markers:
		if marker is TickbackSpawn and marker.team >= 0:
			teams = maxi(maxi(teams, 2), marker.team + 1)
		elif marker is TickbackFlag:
			mode = "ctf"
		elif marker is TickbackPickup:
			weapons.merge({marker.weapon: true, marker.ammo_for: true})
	weapons.erase("")
	var text: String = "[room.level]\nmap = %s\nmode = '%s'\n" % [JSON.stringify(file_name), mode]
	text += "teams = %d\n" % (2 if mode == "ctf" else teams)
	for weapon: String in weapons.keys() if weapons else ["rifle"]:
		text += "[[room.level.weapon]]\nname = %s\nreserve = 100\n" % JSON.stringify(weapon)
	return text
