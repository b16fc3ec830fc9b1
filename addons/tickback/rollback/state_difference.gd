extends RefCounted
## Names the first value that differs between two saved states of a rollback game.

## How many levels of nested arrays and dictionaries are searched.
const MAX_NESTING: int = 64


## Returns the first nested value that differs between [param first] and [param second], as its
## path and its two values in text. Returns an empty array if the two are equal. [param path] names
## the two values, which are [param nesting] levels deep in their states.
static func find(
	first: Variant, second: Variant, path: String = "state", nesting: int = 0
) -> PackedStringArray:
	if var_to_bytes(first) == var_to_bytes(second):
		return []
	var is_alike: bool = typeof(first) == typeof(second) and get_keys(first) == get_keys(second)
	if is_alike and nesting < MAX_NESTING:
		for key: Variant in get_keys(first):
			var found: PackedStringArray = find(
				first[key], second[key], get_child_path(path, key), nesting + 1
			)
			if found:
				return found
	return [path, var_to_str(first), var_to_str(second)]


## Returns the keys of a dictionary, the indices of any kind of array, or nothing for another value.
static func get_keys(value: Variant) -> Array:
	if value is Dictionary:
		return value.keys()
	# The packed array types all follow TYPE_ARRAY in Variant.Type.
	return range(value.size()) if typeof(value) >= TYPE_ARRAY else []


## Returns [param path] with the subscript [param key] added, such as
## [code]state["fighters"][/code].
static func get_child_path(path: String, key: Variant) -> String:
	return "%s[%s]" % [path, var_to_str(key)]
