@tool
extends RefCounted
## Finds the string literals in a script, a scene or a resource, and ignores comments.
##
## The export plugin uses the strings to learn which configs and levels a game refers to.

## The extensions of the files that are searched as text.
const TEXT_EXTENSIONS: PackedStringArray = ["gd", "cs", "tscn", "tres"]
## How many levels of strings within strings are searched. A scene's string can be a built-in
## script, and that script's string can be the text of a config.
const MAX_NESTING: int = 3
## A regular expression that matches either a comment (of GDScript, TOML or C#) or a string literal.
## For a string literal, group 1 is the text between the quotes.
const TOKEN: String = (
	r"(?s)(?:#|//)[^\n]*+|/\*.*?\*/"
	+ r'|(?|"{3}(.*?)"{3}|"((?:[^"\\]++|\\.)*+)"|'
	+ r"'{3}(.*?)'{3}|'((?:[^'\\\n]++|\\.)*+)')"
)

var _token_regex: RegEx = RegEx.create_from_string(TOKEN)


## Returns the strings in the file at [param path], including strings that are quoted inside other
## strings. Returns an empty array for a type of file that cannot be searched.
func in_file(path: String) -> PackedStringArray:
	if path.get_extension() in TEXT_EXTENSIONS:
		return _find_in_text(FileAccess.get_file_as_string(path), MAX_NESTING)
	return (
		_find_in_binary_scene(load(path)) if path.get_extension() == "scn" else PackedStringArray()
	)


# Returns the string literals in `text`, and searches each literal in turn, to a depth of
# `levels_left`.
func _find_in_text(text: String, levels_left: int) -> PackedStringArray:
	var found: PackedStringArray = []
	if levels_left == 0:
		return found
	for token: RegExMatch in _token_regex.search_all(text):
		var contents: String = token.get_string(1).c_unescape()
		if contents:
			found.append(contents)
			found.append_array(_find_in_text(contents, levels_left - 1))
	return found


# Returns the string properties of the nodes in `scene`, and the literals quoted inside them.
func _find_in_binary_scene(scene: PackedScene) -> PackedStringArray:
	var found: PackedStringArray = []
	if not scene:
		return found
	var state: SceneState = scene.get_state()
	for node: int in state.get_node_count():
		for property: int in state.get_node_property_count(node):
			var value: Variant = state.get_node_property_value(node, property)
			if value is String:
				found.append(value)
				found.append_array(_find_in_text(value, MAX_NESTING - 1))
	return found
