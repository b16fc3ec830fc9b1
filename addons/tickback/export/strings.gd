@tool
extends RefCounted
## Finds the strings that a script, a scene or a resource holds. Comments are not searched.

const TEXT_EXTENSIONS: PackedStringArray = ["gd", "cs", "tscn", "tres"]
## A scene's string can be a built-in script, and that script's string can be the text of a config.
const MAX_NESTING: int = 3
## A comment of GDScript, TOML or C#, or else a string, whose contents are then the only group.
const TOKEN: String = (
	r"(?s)(?:#|//)[^\n]*+|/\*.*?\*/"
	+ r'|(?|"{3}(.*?)"{3}|"((?:[^"\\]++|\\.)*+)"|'
	+ r"'{3}(.*?)'{3}|'((?:[^'\\\n]++|\\.)*+)')"
)

var _token: RegEx = RegEx.create_from_string(TOKEN)


## The strings in a file, and the strings that are quoted inside those.
func in_file(path: String) -> PackedStringArray:
	if path.get_extension() in TEXT_EXTENSIONS:
		return _in_text(FileAccess.get_file_as_string(path), MAX_NESTING)
	return _in_binary_scene(load(path)) if path.get_extension() == "scn" else PackedStringArray()


func _in_text(text: String, nesting: int) -> PackedStringArray:
	var found: PackedStringArray = []
	if nesting == 0:
		return found
	for token: RegExMatch in _token.search_all(text):
		var contents: String = token.get_string(1).c_unescape()
		if contents:
			found.append(contents)
			found.append_array(_in_text(contents, nesting - 1))
	return found


func _in_binary_scene(scene: PackedScene) -> PackedStringArray:
	var found: PackedStringArray = []
	if not scene:
		return found
	var state: SceneState = scene.get_state()
	for node: int in state.get_node_count():
		for property: int in state.get_node_property_count(node):
			var value: Variant = state.get_node_property_value(node, property)
			if value is String:
				found.append(value)
				found.append_array(_in_text(value, MAX_NESTING - 1))
	return found
