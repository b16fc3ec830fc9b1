@tool
extends RefCounted
## Creates objects of the classes in tickback's native library (the GDExtension).
##
## The add-on's scripts never name a native class directly. The scripts therefore still load when
## the library is missing, and can report [constant MISSING] instead of a parse error.

## The error message to show when [method create] returns null.
const MISSING: String = (
	"tickback's library is not loaded. Restart the editor if the add-on is new. Otherwise "
	+ "addons/tickback/bin has no build for this system: see addons/tickback/BUILDING.md."
)


## Returns a new object of the class whose name is [code]TickbackNative[/code] followed by
## [param kind], or null if the library is not loaded.
static func create(kind: String) -> RefCounted:
	var full_name: String = "TickbackNative" + kind
	return ClassDB.instantiate(full_name) if ClassDB.class_exists(full_name) else null
