@tool
extends RefCounted
## Makes the library's classes by name, so that the scripts load, and explain, if it is missing.

const MISSING: String = (
	"tickback's library is not loaded. Restart the editor if the add-on is new. Otherwise "
	+ "addons/tickback/bin has no build for this system: see addons/tickback/BUILDING.md."
)


static func create(kind: String) -> RefCounted:
	var full_name: String = "TickbackNative" + kind
	return ClassDB.instantiate(full_name) if ClassDB.class_exists(full_name) else null
