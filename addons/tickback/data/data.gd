class_name TickbackData
extends RefCounted
## The base class of the plain data objects that tickback passes to a game.
##
## The add-on's nodes build these objects from the dictionaries that the native library returns.
## Lengths are in metres, times in seconds and angles in radians, unless a name says otherwise. A
## missing number is -1, and a missing name is an empty string.


# Copies each entry of `record`, a dictionary from the native library, to the property of that name.
func _init(record: Dictionary = {}) -> void:
	for key: String in record:
		assert(key in self, "The add-on's scripts and its library are of different versions.")
		set(key, _convert_field(key, record[key]))


func _to_string() -> String:
	var fields: Dictionary = {}
	for property: Dictionary in get_property_list():
		if property["usage"] & PROPERTY_USAGE_SCRIPT_VARIABLE:
			fields[property["name"]] = get(property["name"])
	return str(fields)


# Returns the value to store in the property `_key`. A subclass overrides this method to turn nested
# dictionaries into data objects.
func _convert_field(_key: String, value: Variant) -> Variant:
	return value


# Appends to `list` one new `data_class` object for each dictionary in `records`. Returns `list`.
static func _append_records(list: Array, data_class: GDScript, records: Array) -> Array:
	for record: Dictionary in records:
		list.append(data_class.new(record))
	return list
