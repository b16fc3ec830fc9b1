class_name TickbackData
extends RefCounted
## The base of the values that tickback gives to a game.
##
## Lengths are in metres, times in seconds and angles in radians, unless a name says otherwise. A
## missing number is -1, and a missing name is empty.


func _init(record: Dictionary = {}) -> void:
	for key: String in record:
		assert(key in self, "The add-on's scripts and its library are of different versions.")
		set(key, _convert(key, record[key]))


func _to_string() -> String:
	var fields: Dictionary = {}
	for property: Dictionary in get_property_list():
		if property["usage"] & PROPERTY_USAGE_SCRIPT_VARIABLE:
			fields[property["name"]] = get(property["name"])
	return str(fields)


func _convert(_key: String, value: Variant) -> Variant:
	return value


static func _fill(list: Array, kind: GDScript, records: Array) -> Array:
	for record: Dictionary in records:
		list.append(kind.new(record))
	return list
