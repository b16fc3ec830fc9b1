@tool
extends RefCounted
## Has the server's own code check a baked level.

const Native := preload("../native.gd")
const ServerFiles := preload("../server_files.gd")


## It uses each of the project's configs that names the file, or else one made to fit the markers.
static func run(
	path: String,
	markers: Array[TickbackMarker],
	errors: PackedStringArray,
	warnings: PackedStringArray
) -> void:
	var host: RefCounted = Native.create("Host")
	var configs: PackedStringArray = _configs_that_name(path.get_file())
	for config: String in configs:
		_note(host, host.load_config(ServerFiles.real_path(config)), errors, warnings)
	if configs.is_empty():
		var folder: String = ServerFiles.real_path(path).get_base_dir()
		var text: String = _config_for(path.get_file(), markers)
		_note(host, host.parse_config(folder, text), errors, warnings)


static func _note(
	host: RefCounted, problem: String, errors: PackedStringArray, warnings: PackedStringArray
) -> void:
	if problem:
		errors.append(problem)
	else:
		warnings.append_array(host.warnings())


static func _configs_that_name(file: String) -> PackedStringArray:
	var found: PackedStringArray = []
	var quoted: RegEx = RegEx.create_from_string("(?m)^[^#]*[\"'/]\\Q%s\\E[\"']" % file)
	for path: String in ServerFiles.list():
		if path.get_extension() == "toml" and quoted.search(FileAccess.get_file_as_string(path)):
			found.append(path)
	return found


static func _config_for(file: String, markers: Array[TickbackMarker]) -> String:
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
	var text: String = "[room.level]\nmap = %s\nmode = '%s'\n" % [JSON.stringify(file), mode]
	text += "teams = %d\n" % (2 if mode == "ctf" else teams)
	for weapon: String in weapons.keys() if weapons else ["rifle"]:
		text += "[[room.level.weapon]]\nname = %s\nreserve = 100\n" % JSON.stringify(weapon)
	return text
