extends "check.gd"
## Compiles every script. The project's settings make an untyped declaration an error.

var _count: int = 0


func _run() -> void:
	_compile("res://")
	figure("scripts", _count)


func _compile(folder: String) -> void:
	for file: String in DirAccess.get_files_at(folder):
		if file.get_extension() == "gd":
			_count += int(load(folder.path_join(file)) != null)
	for child: String in DirAccess.get_directories_at(folder):
		if not child.begins_with("."):
			_compile(folder.path_join(child))
